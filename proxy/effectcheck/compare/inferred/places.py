"""Where in a thing an argument belongs, by its name or else by its value."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from effectcheck.compare.field_names import is_servers_own, is_unordered
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.sameness import holds
from effectcheck.compare.inferred.terms import Aim, Field, Sent, is_empty, plain_values
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identifier_kind, nouns_in, singular, stem
from effectcheck.core.tool_names import words_in

OF_MANY_THINGS = re.compile("body|text|content|message|title|name|description|amount|quantity|date|type|value|url")
"""A call may send these for something else than the thing that it names, such as a reply to it."""

_DEPTH = 2
_MAX_COMPARED = 20
_SHORTEST_ROOT = 4


class Search:
    """Looks through one thing for the places of a call's arguments. `nouns` say what the thing is."""

    def __init__(self, sent: Sent, aim: Aim, thing: Part, nouns: frozenset[str]) -> None:
        self._sent = sent
        self._aim = aim
        self._thing = thing
        self._nouns = nouns
        self._action = sent.wording.action
        self._is_new = is_empty(thing.old)
        self._of_a_part = sent.wording.nouns - nouns - aim.nouns
        """The words of the tool's name that are not for the thing, such as `comment` in `add_ticket_comment`."""
        self._guessed: set[type] = set()
        """The types of the values that were found under a name which has nothing to do with theirs."""

    def namesake(self, field: Field) -> Part | None:
        """The field with this argument's name. Among several, the tool's name decides, and then the values do."""
        thing = self._thing
        words = [*self._of_a_part, *words_in(field.name)[:-1], self._sent.wording.verb]
        found = _namesakes(field, thing, self._nouns, self._aim, words + words_in(field.path)[:-1])
        if (known := self._aim.places.get(field.path)) and "." in known and not thing.field(letters(field.name)):
            found = [place for place in found if place.path_in(thing) == known]
        if len(found) > 1:
            named = [place for place in found if place.parent and is_akin(place.parent.name, words)]
            found = named or found
        place = max(found, key=lambda one: (one.new == field.value, one.has_changed), default=None)
        if place and isinstance(field.value, dict) and field.name not in field.value:
            place = place.field(letters(field.name)) or place  # the outer one is an envelope of the same name
        names_an_entry = field.name == "key" and "value" in self._sent.args and not self._is_new
        if place and names_an_entry and field.value not in (place.old, place.new):
            return None
        return None if place and self._is_for_an_item(field, place) else place

    def open_to_a_value(self, fields: list[Field]) -> Iterator[Part]:
        """The parts in which a value may count under another name: those that are new, or that the call names."""
        thing = self._thing
        said = {letters(str(field.value)) for field in plain_values(fields)}
        nouns = self._sent.wording.nouns - self._nouns
        parts = [thing] if not isinstance(thing.value, dict | list) else []
        for holder in thing.walk():
            if holder.old is not NOT_SEEN or not any(one.is_item for one in holder.upwards() if one is not thing):
                parts += holder.children
        for part in parts:
            is_named = part is thing or letters(part.name) in said or bool(nouns_in(part.name) & nouns)
            if is_named and not part.is_item and (self._action is Action.SET or part.has_changed):
                yield part
            elif is_servers_own(part.name) and not part.parent.is_item if part.parent else False:
                continue
            elif part.old is NOT_SEEN:
                if part.name not in self._sent.parameters and (not part.is_item or part.parent is not thing):
                    yield part
            elif part.is_new and (part.is_item or part.name not in self._sent.parameters):
                yield part
            elif self._action is Action.ADD and isinstance(part.old, str) and str(part.new).startswith(part.old):
                yield from [part] if part.has_changed else []

    def holding(self, field: Field, value: Any, parts: list[Part], fields: list[Field]) -> Part | None:
        """The one of these parts that has exactly this value of the argument, and may be meant for it."""
        if self._is_new and (isinstance(value, bool) or value in (0, 1)):
            return None  # it may be a default
        holding = [one for one in parts if holds(one, value, self._sent.wording)]
        meant = next((one for one in holding if self._is_meant(field, one, fields)), None)
        return meant or next((one for one in holding if self._may_guess(field, one)), None)

    def has_had(self, value: Any) -> bool:
        """Whether it was in a list that the call adds to, and still is."""
        thing, nouns = self._thing, self._sent.wording.nouns
        lists = [thing, *(part for part in thing.children if nouns_in(part.name) & nouns)]
        return any(
            isinstance(side, list) and value in side
            for part in lists
            for side in [part.new]
            if isinstance(part.old, list) and value in part.old
        )

    def is_named_by_the_tool(self, part: Part) -> bool:
        """Whether the tool's name says that its one value goes there."""
        is_named = bool(nouns_in(part.name) & (self._sent.wording.nouns - self._nouns))
        if self._action is Action.ADD:
            return part.is_item and (is_named or part.parent is self._thing)
        return self._action is Action.SET and is_named and not self._is_new

    def _is_for_an_item(self, field: Field, place: Part) -> bool:
        """The `body` of a new comment is not that of its ticket."""
        adds = self._action in (Action.ADD, Action.CREATE) and not self._is_new and bool(self._of_a_part)
        return adds and not self._is_akin(place) and OF_MANY_THINGS.fullmatch(letters(field.name)) is not None

    def _is_akin(self, place: Part) -> bool:
        """Whether the tool's name leads to that place in the thing."""
        return is_akin(place.path_in(self._thing), [*self._of_a_part, self._sent.wording.verb])

    def _is_meant(self, field: Field, place: Part, fields: list[Field]) -> bool:
        """Whether anything in the call leads to that place, beside the value."""
        thing, said = self._thing, {letters(str(one.value)) for one in plain_values(fields)}
        if place is thing or (place.is_item and place.parent is thing) or letters(place.name) in said:
            return True
        words = [*words_in(field.name), *self._of_a_part, self._sent.wording.verb]
        return is_akin(place.name, words) and not self._is_for_an_item(field, place)

    def _may_guess(self, field: Field, place: Part) -> bool:
        """Only in what the call has made, and only once for a type, since two such values could have been swapped."""
        is_a_common_word = isinstance(field.value, str) and field.value.isalpha() and field.value.islower()
        is_made = self._is_new or self._is_akin(place) or (self._action is Action.ADD and not self._of_a_part)
        if not is_made or type(field.value) in self._guessed or (is_a_common_word and not identifier_kind(field.name)):
            return False
        self._guessed.add(type(field.value))
        return True


def _namesakes(field: Field, thing: Part, nouns: frozenset[str], aim: Aim, words: list[str]) -> list[Part]:
    """The nearest fields of its name, in the thing or in its sections. `words` may pick one of several alike."""
    levels = [[thing]]
    for _ in range(_DEPTH):
        levels.append([part for holder in levels[-1] for part in _own_sections(holder, words)])
    if thing.key is not None and thing.parent:  # its envelope may hold more of it
        beside = [part for part in sections_of(thing.parent) if not _are_of_one_kind(part, thing)]
        levels += [[thing.parent] if isinstance(field.value, dict) else [], beside]
    for name in _spellings(field, nouns, aim):
        for level in levels:
            if found := [place for holder in level if (place := holder.field(name))]:
                return found
        if found := [part for part in lists_beside(thing, aim) if letters(part.name) == name]:
            return found
    return []


def _own_sections(holder: Part, words: list[str]) -> list[Part]:
    """Maps that are alike are things in a map by names. A value in one of those says nothing of the call's thing."""
    sections = sections_of(holder)
    return [
        part
        for part in sections
        if is_akin(part.name, words)
        or not any(_are_of_one_kind(part, other) for other in sections[:_MAX_COMPARED] if other is not part)
    ]


def _are_of_one_kind(one: Part, other: Part) -> bool:
    """Whether two maps have mostly the same fields."""
    if not isinstance(other.value, dict):
        return False
    return 2 * len(one.value.keys() & other.value.keys()) >= max(len(one.value), len(other.value), 1)


def lists_beside(thing: Part, aim: Aim) -> list[Part]:
    """A read of one thing may give its lists next to it, as in `{"ticket": {...}, "labels": [...]}`."""
    if not aim.at_one_thing or not thing.parent or any(one.is_item for one in thing.upwards()):
        return []
    return [part for part in thing.parent.children if isinstance(part.value, list)]


def sections_of(thing: Part) -> list[Part]:
    """The maps in it. One with an id or a key is another thing."""
    maps = (part for part in thing.children if part.key is not None and isinstance(part.value, dict))
    return [part for part in maps if {"id", "uuid", "key"}.isdisjoint(part.value)]


def is_akin(name: str, words: Iterable[str]) -> bool:
    """Whether a field's name shares a root with one of the words, as `assignee` does with `assign`."""
    roots = [stem(singular(word)).removeprefix("un") for word in words]
    return any(
        own == root or (min(len(own), len(root)) >= _SHORTEST_ROOT and (own.startswith(root) or root.startswith(own)))
        for own in map(stem, nouns_in(name))
        for root in roots
    )


def is_at_the_wrong_end(item: Part, verb: str) -> bool:
    """Whether an appended item stands before an older item, or a prepended item after one."""
    items = [one for one in item.parent.children if one.new is not MISSING] if item.parent else []
    beyond = items[items.index(item) :] if verb == "append" else items[: items.index(item)]
    return not is_unordered(item.name) and any(one.old not in (MISSING, NOT_SEEN) for one in beyond)


def is_under_a_longer_name(field: Field, namesake: Part) -> bool:
    """Whether the value went to a field beside its namesake, as `attempts` may go to `max_attempts`."""
    beside = namesake.parent.children if namesake.parent else []
    return any(
        part.new == field.value and part.new != part.old and set(words_in(field.name)) < set(words_in(part.name))
        for part in beside
    )


def _spellings(field: Field, nouns: frozenset[str], aim: Aim) -> Iterator[str]:
    yield letters(field.name)
    if known := aim.places.get(field.path):
        yield letters(known.rpartition(".")[2])
    words = words_in(field.name)
    if len(words) > 1 and (words[0] in ("new", "is") or (words[0] in nouns and words[-1] != "id")):
        words = words[1:]
        yield "".join(words)
    if len(words) > 1 and singular(words[-1]) in ("id", "name"):
        words = [*words[:-2], words[-2] + "s" * words[-1].endswith("s")]
        yield "".join(words)
    if words and not identifier_kind(words[-1]):
        yield from ("".join(words) + ending for ending in ("s", "id", "date", "at", "text"))
        yield from (opening + "".join(words) for opening in ("is", "can"))
