"""The recorded calls of each tool, with what their looks saw."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from effectcheck.authoring.learn.routes import Route, routes_of
from effectcheck.authoring.quoting import cel, hole, select
from effectcheck.compare.answers import data_in
from effectcheck.compare.field_names import is_a_scope
from effectcheck.compare.likeness import letters
from effectcheck.compare.set_fields import set_fields
from effectcheck.config.match import Pattern
from effectcheck.core.actions import Action, identifier_kind
from effectcheck.core.call import Call, WireName
from effectcheck.core.observation import Absent, Found, as_data
from effectcheck.core.observer import HAS_MORE
from effectcheck.core.records import Entry, Inferred, InferredLook
from effectcheck.core.redact import REDACTED
from effectcheck.core.verdict import Reason

CUT = "… ("
"""Opens each mark by which the ledger says that it left something out."""

_NO_EVIDENCE = (Reason.OVERLAPPED, Reason.NO_REPLY, Reason.INTERRUPTED, Reason.TOOL_ERROR)
_ASKS_FOR_A_PAGE = re.compile(r"[a-z_]*(?:limit|per_page|size)")
_PICKS_THINGS = re.compile(r"q|query|search|term|text|filter|where|pattern|cursor|after|before|since|page|offset")
_LEAVES_NOTHING_OUT = ("all", "any", "full", "json", "*")


@dataclass(frozen=True, eq=False)
class RecordedLook:
    """What one look saw around one call."""

    call: "Recorded"
    inferred: InferredLook
    query: dict[str, Any]
    before: Found | Absent | None
    after: Found | Absent
    is_partial: bool = False
    """The ledger kept only a part of the answer, so what is missing from it proves nothing."""
    is_filtered: bool = False
    """It has a fixed option, such as `status: open`, that may keep a new thing out of its answer."""
    has_more: bool = False
    """An answer said that it was only a first page. A rule would have to read the others too."""

    @property
    def key(self) -> str:
        """The same for each call at which this look was taken."""
        return json.dumps([self.inferred.kind, self.inferred.root, self.query], sort_keys=True)

    @property
    def has_effect(self) -> bool:
        """Whether the answer changed by more than its clocks."""
        return self.data("before") != self.data("after") and self.inferred.changed is not False

    @property
    def has_vanished(self) -> bool:
        return isinstance(self.before, Found) and isinstance(self.after, Absent)

    def is_aimed_by(self, argument: str) -> bool:
        return hole(select("args", [argument])) in repr(self.query)

    def data(self, moment: str) -> Any:
        seen = getattr(self, moment)
        if not isinstance(seen, Found):
            return None
        return seen.fields.get("text") if self.inferred.kind == "file" else data_in(as_data(seen))


@dataclass(eq=False)
class Recorded:
    entry: Entry
    inferred: Inferred
    args: dict[str, Any]
    """As a rule gets them, with the parameters of its route."""
    route: Route | None = None

    @property
    def id(self) -> str:
        return self.entry.intent.id

    @property
    def wire(self) -> WireName:
        return self.entry.intent.wire

    @property
    def action(self) -> Action:
        return Action(self.inferred.action)

    @cached_property
    def sent(self) -> dict[str, Any]:
        return set_fields(self.args) if self.wire == "grpc" else self.args

    @cached_property
    def result(self) -> dict[str, Any]:
        claim = self.entry.claim if isinstance(self.entry.claim, dict) else {}
        return {"text": "", "json": None, "status": None, "is_error": False, "headers": {}} | claim

    @property
    def is_evidence(self) -> bool:
        """Whether it claimed success, and its looks can be laid to it."""
        verdict = self.entry.verdict
        return verdict.reason not in _NO_EVIDENCE and verdict.layers.operation == "OK" and "…" not in self.args

    @cached_property
    def looks(self) -> list[RecordedLook]:
        seen = (self.entry.observations or {}).get("inferred", [{"before": {}, "after": {}}])[0]
        taken = [look for witness in self.entry.verdict.evidence for look in witness.looks]
        found = []
        # A look may repeat an agent's own read. If that held `{{`, the agent's text would become an expression.
        for look in self.inferred.looks if all("{{" not in repr(look.query) for look in taken) else ():
            name = next((one for one in seen["after"] if look.address and one.endswith(f" {look.address[0]}")), "")
            sides = [seen[moment].get(name if look.kind == "file" else look.name) for moment in ("before", "after")]
            options: list[tuple[str, str]] = []
            query = self._in_general(look, next((one.query for one in taken if one.name == look.name), None), options)
            is_for_any_call = query and not any(_picks_things(name) for name, _ in options)
            if query and is_for_any_call and isinstance(sides[1], dict) and not isinstance(sides[0], str):
                is_filtered = any(value.lower() not in _LEAVES_NOTHING_OUT for _, value in options)
                has_more = any(side and side.get(HAS_MORE) is True for side in sides)
                found.append(RecordedLook(self, look, query, *_observations(look, sides), is_filtered, has_more))
        return found

    def _in_general(self, look: InferredLook, asked: Any, options: list[tuple[str, str]]) -> dict[str, Any] | None:
        """The look's query in a form that fits any call. `asked` is the query as it was sent.

        Each text in it that is none of the call's arguments is kept, and added to `options` with its name.
        """
        if not isinstance(look.query, dict) or REDACTED in repr(look.query):
            return None
        if look.kind == "http" and self.route:
            if "path" not in look.query or not isinstance(asked, dict):
                return None
            called = self.entry.intent.tool.partition(" ")[2]
            path = self.route.fill(look.query["path"], str(asked.get("path")), called)
            pairs = parse_qsl(path.partition("?")[2])
            options += [pair for pair in pairs if "{{" not in pair[1] and not _ASKS_FOR_A_PAGE.fullmatch(pair[0])]
            return {"path": path} if set(re.findall(r"\{\{ args\.(\w+)", path)) <= self.args.keys() else None
        return {
            key: self._from_args(key, value, options) if key in ("arguments", "request") else value
            for key, value in look.query.items()
        }

    def _from_args(self, name: str, value: Any, options: list[tuple[str, str]]) -> Any:
        if isinstance(value, dict):
            # In a nested map, such as a filter, any name may be a field that picks things.
            is_nested = name not in ("arguments", "request")
            return {key: self._from_args("filter" if is_nested else key, item, options) for key, item in value.items()}
        if isinstance(value, list):
            return [self._from_args(name, item, options) for item in value]
        if not isinstance(value, str) or not value or value.startswith("{{") or value.endswith("UNSPECIFIED"):
            return value
        if sent_as := next((own for own, given in reversed(self.args.items()) if given == value), None):
            return hole(select("args", [sent_as]))
        options.append((name, value))
        return value


def _picks_things(name: str) -> bool:
    """Whether a read with a fixed value of this name shows only the things that one agent cared about."""
    return bool(identifier_kind(name) or is_a_scope(name) or _PICKS_THINGS.fullmatch(letters(name)))


def _observations(look: InferredLook, sides: list[Any]) -> tuple[Any, Any, bool]:
    """The observations before and after, and whether the ledger kept only parts of them."""
    fields = [side and {key: side[key] for key in ("text", "json") if key in side} for side in sides]
    if look.kind == "file":
        fields = [side and {"text": side.get("bytes")} for side in sides]
    is_partial = CUT in repr([side.get("json") or side.get("text") for side in fields if side])
    if is_partial and all(isinstance(side.get("text"), str) and CUT not in side["text"] for side in fields if side):
        fields, is_partial = [side and {"text": side["text"], "json": _parsed(side["text"])} for side in fields], False
    elif is_partial and look.thing is not None and CUT not in repr([look.before, look.after]):
        fields = [{"text": "", "json": _around(thing, look.thing)} for thing in (look.before, look.after)]
    before, after = (
        None if side is None else Found(kept) if side.get("exists", True) else Absent()
        for side, kept in zip(sides, fields, strict=True)
    )
    return before, after, is_partial


def _parsed(text: str) -> Any:
    data = data_in({"text": text})
    return None if isinstance(data, str) else data


def _around(thing: Any, way: list[Any]) -> Any:
    """Rebuilds an answer that the ledger has cut, from the thing alone and the way to it."""
    if not way:
        return thing if isinstance(thing, dict | list) else None
    inner = _around(thing, way[1:])
    if isinstance(way[0], str):
        return {} if inner is None else {way[0]: inner}
    return [] if inner is None else [way[0] | inner if way[1:] and isinstance(inner, dict) else inner]


@dataclass
class Tool:
    """A tool, a method or a route."""

    name: str
    wire: WireName
    source: Any
    calls: list[Recorded] = field(default_factory=list)

    @property
    def match(self) -> dict[str, str]:
        if self.wire == "http":
            return {"http": self.name}
        return {"tool" if self.wire == "mcp" else "grpc": re.sub(r"[*?\[]", r"[\g<0>]", self.name)}


def tools_in(entries: Sequence[Entry]) -> list[Tool]:
    """The tools that these entries called, those with the most calls first."""
    tools: dict[str, Tool] = {}
    for call in _recorded(entries):
        name, source = str(call.route or call.entry.intent.tool), call.inferred.source
        tools.setdefault(cel([call.wire, name, repr(source)]), Tool(name, call.wire, source)).calls.append(call)
    return sorted(tools.values(), key=lambda tool: (-len(tool.calls), tool.name))


def _recorded(entries: Sequence[Entry]) -> Iterator[Recorded]:
    by_upstream = defaultdict(list)
    for entry in entries:
        if entry.inferred and entry.intent.wire == "http":
            by_upstream[repr(entry.inferred.source)].append(entry)
        elif entry.inferred and isinstance(entry.intent.args, dict):
            # A protobuf request has each of its fields, and a secret one is redacted even if it is empty.
            blank = {name: "" for name, value in entry.intent.args.items() if value == REDACTED}
            yield Recorded(entry, entry.inferred, entry.intent.args | (blank if entry.intent.wire == "grpc" else {}))
    for requests in by_upstream.values():
        for entry, route in zip(requests, routes_of(requests), strict=True):
            if entry.inferred and (args := _with_parameters(entry, route)) is not None:
                yield Recorded(entry, entry.inferred, args, route)


def _with_parameters(entry: Entry, route: Route) -> dict[str, Any] | None:
    if not isinstance(entry.intent.args, dict) or REDACTED in str(route) or "$" in str(route):
        return None
    try:
        pattern = Pattern.route(str(route))
    except ValueError:
        return None
    args = pattern.args(Call(wire="http", tool=entry.intent.tool, args=entry.intent.args, mutates=True))
    return (
        dict(args)
        if isinstance(args, dict) and all(isinstance(args[n], str | int) for n in pattern.parameters)
        else None
    )
