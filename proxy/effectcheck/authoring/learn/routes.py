"""Makes routes of the paths that were called. Inference sees one path at a time, and here all are known."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from effectcheck.core.actions import identifier_kind, singular
from effectcheck.core.claims import leaves
from effectcheck.core.records import Entry
from effectcheck.core.routes import is_a_verb, template_of

_NAMED_BY = ("id", "name", "slug", "key", "username", "login", "path")


class Route(NamedTuple):
    method: str
    segments: tuple[str, ...]
    """A parameter is in braces."""

    def __str__(self) -> str:
        return f"{self.method} {'/'.join(self.segments)}"

    def fill(self, template: str, called: str) -> str:
        """A look's path, with a hole for each segment of the called path that only this route takes for a parameter."""
        pieces = re.split(r"/(?![^{]*\}\})", template)
        for index, (piece, own, raw) in enumerate(zip(pieces, self.segments, called.split("/"), strict=False)):
            if own.startswith("{") and piece.partition("?")[0] == raw:
                pieces[index] = "{{ args." + own[1:-1] + " }}" + piece.removeprefix(raw)
        return "/".join(pieces)


def routes_of(entries: Sequence[Entry]) -> list[Route]:
    """A word is a parameter if the thing goes by it, or if several stand in its place at the end of a PUT or the like."""
    routes = [_by_its_thing(entry) for entry in entries]
    words = defaultdict(set)
    for route in filter(_may_end_in_a_name, routes):
        words[route.segments[:-1]].add(route.segments[-1])
    return [
        route._replace(segments=(*route.segments[:-1], f"{{name{len(route.segments) - 1}}}"))
        if _may_end_in_a_name(route) and len(words[route.segments[:-1]]) > 2
        else route
        for route in routes
    ]


def _by_its_thing(entry: Entry) -> Route:
    method, _, path = entry.intent.tool.partition(" ")
    segments = template_of(path).split("/")
    names = {str(value).lower() for value in _names_in(entry.observations)}
    for index, segment in enumerate(segments):
        if index > 2 and _may_be_a_name(segment) and unquote(segment).lower() in names:
            segments[index] = f"{{name{index}}}"
    return Route(method, tuple(segments))


def _names_in(observations: Any) -> list[Any]:
    return [value for name, value in leaves(observations or {}) if identifier_kind(name) in _NAMED_BY]


def _may_be_a_name(segment: str) -> bool:
    return segment != "" and "{" not in segment and singular(segment) == segment and not is_a_verb(segment)


def _may_end_in_a_name(route: Route) -> bool:
    """What follows a thing's id is a part of that thing, such as its `avatar`."""
    *above, last = route.segments
    is_of_a_thing = route.method in ("PUT", "PATCH", "DELETE")
    return is_of_a_thing and len(above) > 2 and "{" not in above[-1] and _may_be_a_name(last)
