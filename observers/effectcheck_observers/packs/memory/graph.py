"""Reads the memory file as the server does: UTF-8, a JSON record on each line that is not blank.

Of the entities that the call names:

facts        their types and observations, and the relations from or to them
relations    only those relations
doubled      the names and relations that are stored more than once
repeated     the observations that are stored more than once
missing      the names that no entity has

Of the whole file:

rest         a digest of all other facts, in any order
extras       lines, and fields of records, that are no part of the graph, each under the fact that it belongs to
undecodable  the facts that hold bytes which are not UTF-8, with U+FFFD for those, as the server shows them
replaced     the facts that really hold U+FFFD
traits, attributes    what a write must keep of the file itself
"""

import asyncio
import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from effectcheck import Absent, Found, Look, Observation, Unavailable
from effectcheck_observers.file import FileObserver, FileQuery, FileSource
from effectcheck_observers.file.traits import attributes_at, traits_at
from effectcheck_observers.packs.memory import facts
from effectcheck_observers.packs.memory.observer import Question, Store

_KEYS = {"entity": {"type", "name", "entityType", "observations"}, "relation": {"type", "from", "to", "relationType"}}
_ON_THE_LOOP_BYTES = 16 * 1024


async def observe(store: Store, question: Question, look: Look) -> Observation:
    path = os.path.realpath(store.path)
    disk = FileObserver(FileSource(os.path.dirname(path)), Path("/"))
    seen = await disk.observe(FileQuery(path), Look(frozenset({"bytes"}), look.deadline))
    if isinstance(seen, Unavailable):
        return seen
    if isinstance(seen, Absent) and not store.official:
        return Unavailable("there is no file at MEMORY_FILE_PATH, so this server may keep its graph elsewhere")
    data = seen.fields["bytes"] if isinstance(seen, Found) else b""
    if not isinstance(data, bytes):
        return Unavailable(f"the memory file cannot be read: {data.cause}")
    of_the_file = {"traits": traits_at(store.path), "attributes": attributes_at(path)}
    graph = _Graph(question, store.official)
    fields = graph.read(data) if len(data) <= _ON_THE_LOOP_BYTES else await asyncio.to_thread(graph.read, data)
    if isinstance(fields, Unavailable):
        return fields
    # A deletion from an empty graph may create the file. It is absent before and after, so that is still no match.
    return Found(fields | of_the_file) if data else Absent("the graph is empty", fields | of_the_file)


class _Graph:
    def __init__(self, question: Question, official: bool) -> None:
        self._names = set(question.names)
        self._official = official
        self._missing = {*question.names, *question.ends}
        self._facts: list[str] = []
        self._rest: list[str] = []
        self._identities: Counter[str] = Counter()
        self._extras: set[str] = set()
        self._undecodable: set[str] = set()
        self._replaced: set[str] = set()

    def read(self, data: bytes) -> dict[str, Any] | Unavailable:
        for number, line in enumerate(data.split(b"\n"), 1):
            try:
                self._add(line)
            except (ValueError, RecursionError, AttributeError, facts.Misshapen):
                return Unavailable(f"line {number} of the memory file is not an entity or a relation in JSON")
        return {
            "facts": sorted(set(self._facts)),
            "relations": sorted(fact for fact in self._identities if fact.startswith("relation ")),
            "doubled": sorted(identity for identity, count in self._identities.items() if count > 1),
            "repeated": facts.repeated(self._facts),
            "missing": sorted(map(facts.quote, self._missing)),
            "rest": hashlib.sha256("\n".join(sorted(self._rest)).encode(errors="surrogatepass")).hexdigest(),
            "extras": sorted(self._extras),
            "undecodable": sorted(self._undecodable),
            "replaced": sorted(self._replaced),
        }

    def _add(self, line: bytes) -> None:
        text = _text(line, errors="replace")
        if not text:
            return
        record = json.loads(text)
        kind = record.get("type")
        if kind not in ("entity", "relation"):
            if not self._official:
                raise facts.Misshapen
            self._extras.add(f"a line of type {json.dumps(kind)}")
            return
        found = _facts_of(record)
        if record.keys() != _KEYS[kind]:
            self._extras.add(found[0])
        if any("\ufffd" in fact for fact in found):
            exact = _facts_of(json.loads(_text(line, errors="surrogateescape")))
            for shown, stored in zip(found, exact, strict=True):
                if "\ufffd" in shown:
                    (self._replaced if shown == stored else self._undecodable).add(shown)
        if kind == "entity":
            self._missing.discard(record["name"])
        if self._names.isdisjoint([record["name"]] if kind == "entity" else [record["from"], record["to"]]):
            self._rest += found
        else:
            self._facts += found
            self._identities[f"entity {facts.quote(record['name'])}" if kind == "entity" else found[0]] += 1


def _text(line: bytes, errors: str) -> str:
    return line.decode(errors=errors).strip().removeprefix("\ufeff")


def _facts_of(record: dict[str, Any]) -> list[str]:
    return [facts.relation(record)] if record["type"] == "relation" else facts.of_entities([record])
