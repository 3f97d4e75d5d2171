"""Makes routes of the paths that were called. Inference sees one path at a time, and here all are known."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

from effectcheck.core.actions import identifier_kind, singular
from effectcheck.core.claims import leaves
from effectcheck.core.records import Entry
from effectcheck.core.routes import is_a_verb, template_of
from effectcheck.core.tool_names import words_in

_NAMED_BY = ("id", "name", "slug", "key", "username", "login", "path")


class Route(NamedTuple):
    method: str
    segments: tuple[str, ...]
    """A parameter is in braces."""

    def __str__(self) -> str:
        return f"{self.method} {'/'.join(self.segments)}"

    def fill(self, template: str, called: str) -> str:
        """A look's path, with this route's parameters as far as it runs along the called path."""
        pieces = template.partition("?")[0].split("/")
        theirs = template_of(called).replace("{", "{{ args.").replace("}", " }}").split("/")
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(pieces, theirs, strict=False))))
        own = ["{{ args." + one[1:-1] + " }}" if one.startswith("{") else one for one in self.segments[:shared]]
        return "/".join(own) + template.removeprefix("/".join(pieces[:shared]))


def routes_of(entries: Sequence[Entry]) -> list[Route]:
    """A word is a parameter if a thing goes by it, or if several stand in its place at the end of a PUT or the like."""
    routes = list(map(_first_guess, entries))
    words, of_things = defaultdict(set), set()
    for entry, route in zip(entries, routes, strict=True):
        names = {str(value).lower() for value in _names_in(entry.observations)}
        for end, segment in enumerate(route.segments, 1):
            # The first words of a path are the API's own, unless the request is to the very thing.
            is_deep = end > 3 or (end == len(route.segments) == 3 and route.method != "POST")
            if is_deep and _may_be_a_name(segment) and unquote(segment).lower() in names:
                of_things.add(route.segments[:end])
        if _may_end_in_a_name(route):
            words[route.segments[:-1]].add(route.segments)
    of_things = of_things.union(*(ends for ends in words.values() if len(ends) > 2))
    return [_with_names(route, of_things) for route in routes]


def _first_guess(entry: Entry) -> Route:
    """Inference takes what follows a plural for an id. In `/users/name/ana` it is not."""
    method, _, path = entry.intent.tool.partition(" ")
    segments = template_of(path).split("/")
    for index, word in enumerate(path.split("/")[:-1]):
        if segments[index].startswith("{") and word in _NAMED_BY and _may_be_a_name(segments[index + 1]):
            segments[index : index + 2] = word, "{by_" + word + "}"
    return Route(method, tuple(segments))


def _with_names(route: Route, of_things: set[tuple[str, ...]]) -> Route:
    segments = list(route.segments)
    for index in range(len(segments)):
        if route.segments[: index + 1] in of_things:
            noun = "_".join(words_in(segments[index - 1].strip("{}").removesuffix("_id")))
            is_fit = noun.isidentifier() and noun.isascii() and f"{{{noun}_name}}" not in segments
            segments[index] = f"{{{noun}_name}}" if is_fit else f"{{name_{index}}}"
    return route._replace(segments=tuple(segments))


def _names_in(observations: Any) -> list[Any]:
    return [value for name, value in leaves(observations or {}) if identifier_kind(name) in _NAMED_BY]


def _may_be_a_name(segment: str) -> bool:
    return segment != "" and "{" not in segment and singular(segment) == segment and not is_a_verb(segment)


def _may_end_in_a_name(route: Route) -> bool:
    """What follows a thing's id is a part of that thing, such as its `avatar`."""
    *above, last = route.segments
    is_of_a_thing = route.method in ("PUT", "PATCH", "DELETE")
    return is_of_a_thing and len(above) > 2 and "{" not in above[-1] and _may_be_a_name(last)
