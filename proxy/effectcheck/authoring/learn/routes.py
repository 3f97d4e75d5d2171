"""Makes routes of the paths that were called. Inference sees one path at a time, and here all are known."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from effectcheck.core.actions import identifier_kind, singular
from effectcheck.core.claims import leaves
from effectcheck.core.records import Entry
from effectcheck.core.routes import is_a_verb, route_of
from effectcheck.core.tool_names import words_in

_NAMED_BY = ("id", "name", "slug", "key", "username", "login", "path")
_MIN_NEW_WORDS = 3
_NO_IDENTIFIER = re.compile(r"[-_~]|\d\.\d")
"""Inside a path, these are a separator and a version."""


class Route(NamedTuple):
    method: str
    segments: tuple[str, ...]
    """A parameter is in braces."""
    guessed: tuple[str, ...] = ()
    """The parameters that no thing was seen to go by. They are parameters only since their words kept changing."""
    taken: tuple[tuple[str, str], ...] = ()
    """Each parameter and word that together would spell another recorded route, as `search` in `/tickets/{id}` does."""

    def __str__(self) -> str:
        return f"{self.method} {'/'.join(self.segments)}"

    def fill(self, template: str, looked_at: str, called: str) -> str:
        """A look's path for any call: where the URL `looked_at` runs along the called path, this route stands for it.

        The rest is taken from `template`, which is how inference would write that URL.
        """
        start: list[str] = []
        for own, word, seen in zip(
            self.segments, called.split("/"), looked_at.partition("?")[0].split("/"), strict=False
        ):
            if seen != word and not seen.startswith(f"{word}."):  # a read may add a format, as in `/orders.json`
                break
            start.append(("{{ args." + own[1:-1] + " }}" if _is_parameter(own) else word) + seen.removeprefix(word))
        path, mark, query = template.partition("?")
        return "/".join([*start, *path.split("/")[len(start) :]]) + mark + query


def routes_of(entries: Sequence[Entry]) -> list[Route]:
    """The route of each call. The words are decided from left to right, among the paths that agree so far."""
    routes = list(map(_first_guess, entries))
    names = [{str(value).lower() for value in _names_in(entry.observations)} for entry in entries]
    for index in range(1, max((len(route.segments) for route in routes), default=0)):
        rivals = defaultdict(list)
        for number, route in enumerate(routes):
            if len(route.segments) > index and _may_be_a_name(route.segments[index]):
                rivals[route.segments[:index]].append(number)
        for numbers in rivals.values():
            found = _parameters_at(index, [(routes[number], names[number]) for number in numbers])
            for number in numbers:
                if (word := routes[number].segments[index]) in found:
                    routes[number] = _with_parameter(routes[number], index, is_guessed=found[word])
    distinct = set(routes)
    final = {route: route._replace(taken=_taken(route, distinct)) for route in distinct}
    return [final[route] for route in routes]


def _parameters_at(index: int, calls: Sequence[tuple[Route, set[str]]]) -> dict[str, bool]:
    """The words at this place of the paths that are names of things, each with whether that is only a guess."""
    words = Counter(route.segments[index] for route, _ in calls)
    named = [route for route, names in calls if unquote(route.segments[index]).lower() in names]
    if len({route.segments[index] for route in named}) > 1:
        return dict.fromkeys(words, False)
    # One thing may go by a word of the API by chance. The first words are the API's, unless they end a PUT or the like.
    found = {
        route.segments[index]: False
        for route in named
        if index > 2 or (index == len(route.segments) - 1 == 2 and route.method != "POST")
    }
    last = {route.segments[index] for route, _ in calls if _may_end_in_a_name(route, index)}
    found |= dict.fromkeys(last, False) if len(last) >= _MIN_NEW_WORDS else {}
    # An API's own words come again and again. Where most calls bring a new one, the next call is likely to do so too.
    once = [route for route, _ in calls if words[route.segments[index]] == 1]
    ways_on = Counter((route.method, route.segments[index + 1 :]) for route in once if route.segments[index + 1 :])
    if len(once) >= _MIN_NEW_WORDS and 2 * len(once) > len(calls) and max(ways_on.values(), default=0) > 1:
        return dict.fromkeys(words, True) | found
    return found


def _first_guess(entry: Entry) -> Route:
    """Inference takes what follows a plural for an id. In `/users/name/ana` it is not."""
    args = entry.intent.args if isinstance(entry.intent.args, dict) else {}
    method, _, template = route_of(entry.intent.tool, args).partition(" ")
    segments = template.split("/")
    for index, word in enumerate(entry.intent.tool.partition(" ")[2].split("/")[:-1]):
        if _NO_IDENTIFIER.fullmatch(word):
            segments[index] = word
        elif _is_parameter(segments[index]) and word in _NAMED_BY and _may_be_a_name(segments[index + 1]):
            segments[index : index + 2] = word, "{by_" + word + "}"
    return Route(method, tuple(segments))


def _with_parameter(route: Route, index: int, *, is_guessed: bool) -> Route:
    """The parameter is named after the word before it, as in `/shop/{shop_name}`."""
    before, after = route.segments[:index], route.segments[index + 1 :]
    noun = "_".join(words_in(before[-1].strip("{}").removesuffix("_id")))
    is_fit = noun.isidentifier() and noun.isascii() and "name" not in noun and f"{{{noun}_name}}" not in route.segments
    name = f"{noun}_name" if is_fit else f"name_{index}"
    return route._replace(segments=(*before, f"{{{name}}}", *after), guessed=(*route.guessed, *[name] * is_guessed))


def _taken(route: Route, others: set[Route]) -> tuple[tuple[str, str], ...]:
    found = set()
    for other in others:
        if other.method == route.method and len(other.segments) == len(route.segments):
            pairs = [pair for pair in zip(route.segments, other.segments, strict=True) if pair[0] != pair[1]]
            words = [(own[1:-1], word) for own, word in pairs if not _is_parameter(word)]
            if words and all(_is_parameter(own) for own, _ in pairs):
                found.add(words[-1])
    return tuple(sorted(found))


def _names_in(observations: Any) -> list[Any]:
    return [value for name, value in leaves(observations or {}) if identifier_kind(name) in _NAMED_BY]


def _is_parameter(segment: str) -> bool:
    return segment.startswith("{") and segment.endswith("}")


def _may_be_a_name(segment: str) -> bool:
    return segment[:1].isalnum() and "{" not in segment and singular(segment) == segment and not is_a_verb(segment)


def _may_end_in_a_name(route: Route, index: int) -> bool:
    """What follows a thing's id is a part of that thing, such as its `avatar`."""
    is_of_a_thing = route.method in ("PUT", "PATCH", "DELETE") and index == len(route.segments) - 1
    return is_of_a_thing and index > 2 and "{" not in route.segments[index - 1]
