"""Small specs, and their drafts played with no server."""

import json
from pathlib import Path

from effectcheck.authoring.cases.keys import CallKeys, Case, ResultKeys
from effectcheck.authoring.cases.play import play
from effectcheck.authoring.suggest.openapi import draft_openapi
from effectcheck.config.load import load
from effectcheck.config.reader import Reader

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
THING = {"$ref": "#/thing"}


def record(**fields):
    return {"type": "object", "properties": fields}


def many(item):
    return {"type": "array", "items": item}


def operation(body=None, reply=None, *, status="200", kind="application/json", path=None, query=None):
    found = {"responses": {status: {} if reply is None else {"content": {"application/json": {"schema": reply}}}}}
    found |= {} if body is None else {"requestBody": {"content": {kind: {"schema": body}}}}
    given = [(where, *item) for where, some in (("path", path), ("query", query)) for item in (some or {}).items()]
    listed = [{"in": w, "name": n, "schema": s, "description": s.get("description")} for w, n, s in given]
    return found | {"parameters": listed}


class Drafted:
    def __init__(self, folder, thing, paths):
        (folder / "spec").write_text(json.dumps({"openapi": "3.1.0", "thing": thing, "paths": paths}))
        (folder / "c.yaml").write_text(draft_openapi(str(folder / "spec"), "http://127.0.0.1:9", {}, (), None).text())
        self.config = load(folder / "c.yaml", environ={})

    def look(self, reply, **args):
        """The path that the first rule reads."""
        data = {"args": args, "result": {"json": reply, "headers": {}}}
        return self.config.rules[0].postcondition.witnesses[0].probes[0].query(data).path

    def verdict(self, call, args, before, after, *, reply=None, headers=None):
        """Every look finds the same."""
        names = [probe.name for probe in self.config.rules[0].postcondition.witnesses[0].probes]
        seen = [None if one is None else {"json": one, "headers": headers or {}} for one in (before, after)]
        case = Case(
            name="",
            call=CallKeys(http=call, args=args),
            result=ResultKeys(json=reply, status=200),
            before=dict.fromkeys(names, seen[0]),
            after=dict.fromkeys(names, seen[1]),
            want="VERIFIED",
        )
        played = play(self.config, case, Reader("", Path(), {}, None), ())
        return played.reason if played.status == "UNKNOWN" else played.status
