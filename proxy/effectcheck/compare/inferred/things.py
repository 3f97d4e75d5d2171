"""Finds the thing that a call wrote in a structured answer."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import Aim, Field, Sent, is_empty, is_key, mentions, plain_values
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identified_nouns, identifier_kind, nouns_in
from effectcheck.core.claims import leaves

_IDS = frozenset({"id", "uuid", "uid", "guid", "pk", "iid", "identifier"})
_ENVELOPES = frozenset({"data", "result", "results", "item", "items", "record", "doc", "document", "response", "value"})


class Certainty(IntEnum):
    NEW = 0  # it is new, and has some of the values
    NAME = 1  # it has the name that was sent, which another thing may have too
    ID = 2  # it has the id, or is what the look asked for


class Thing(NamedTuple):
    part: Part
    certainty: Certainty
    keys: frozenset[str] = frozenset()
    """The paths of the arguments that identify it, or the parts that hold it."""


class Finder:
    def __init__(self, sent: Sent, aim: Aim, root: Part) -> None:
        self._sent = sent
        self._aim = aim
        self.root = root
        self._maps = [part for part in root.walk() if isinstance(part.value, dict)]
        keys = [value for _, value in leaves(sent.args)] + [key.value for key in aim.keys]
        wanted = {str(key) for key in (*keys, sent.new_id and sent.new_id.value) if is_key(key)}
        self._holders: dict[str, list[tuple[Part, str]]] = {}
        """By the text of each value that was sent, the maps that have or had it, and under which name."""
        for part in self._maps:
            for name, value in (part.old if isinstance(part.old, dict) else part.value).items():
                if type(value) in (str, int) and str(value) in wanted:
                    self._holders.setdefault(str(value), []).append((part, str(name)))

    def find(self, fields: list[Field]) -> Thing | None:
        named, action = self.named(fields), self._sent.wording.action
        made = self._made(fields) if action not in (Action.MARK, Action.REMOVE, Action.ADJUST) else None
        if made and (action is not Action.SET or not (named and self.is_about(named.part, fields))):
            return made
        return named

    def named(self, fields: list[Field]) -> Thing | None:
        """The thing that has one of the call's identifiers, or else the one that the look asked for."""
        found = list(self._identified(fields))
        if not found:
            part = self._asked_for()
            return Thing(part, Certainty.ID) if part else None
        nouns, parts = self._sent.wording.nouns, {part for part, _, _ in found}

        def rank(part: Part, certainty: Certainty) -> tuple[Any, ...]:
            holders = list(part.upwards())
            nested = sum(holder in parts for holder in holders) if self._has_own_key(part, found) else 0
            is_an_entry = any(one is part and self._is_an_entry(one, key) for one, key, _ in found)
            return certainty, is_an_entry, bool(nouns & self.nouns_of(part)), nested, -len(holders)

        ranked = {part: rank(part, certainty) for part, _, certainty in sorted(found, key=lambda one: one[2])}
        best = [part for part in ranked if ranked[part] == max(ranked.values())]
        if len(best) > 1 and ranked[best[0]][0] is Certainty.NAME and self._sent.wording.action is Action.REMOVE:
            return None  # it may mean them all
        if len(best) > 1 and len(best := [part for part in best if part.has_changed]) != 1:
            return None  # look-alikes
        return Thing(best[0], ranked[best[0]][0], self._keys_of(best[0], found))

    def has_its_like(self, fields: list[Field]) -> bool:
        """Whether the receipt names an earlier thing with the same values, as a server that makes no doubles does."""
        new_id = self._sent.new_id
        holders = self._holders.get(str(new_id.value), ()) if new_id else ()
        return any(identifier_kind(name) in _IDS and mentions(part.new, fields) for part, name in holders)

    def identifies(self, fields: list[Field], part: Part) -> bool:
        return any(one is part for one, _, _ in self._identified(fields))

    def keys_of(self, part: Part, fields: list[Field]) -> frozenset[str]:
        return self._keys_of(part, list(self._identified(fields)))

    def nouns_of(self, part: Part) -> frozenset[str]:
        """What kind of thing it is, by its key or else by what the look asked for."""
        for holder in part.upwards():
            if holder.key is not None and holder.key.lower() not in _ENVELOPES:
                is_top = self._aim.at_one_thing and not part.is_item and not any(map(is_a_thing, _holders(holder)))
                return nouns_in(holder.key) | (self._aim.nouns if is_top else frozenset())
        return self._aim.nouns

    def is_about(self, part: Part, fields: list[Field]) -> bool:
        """Whether the call writes this thing, and not something that belongs to it and is kept elsewhere."""
        wording, nouns = self._sent.wording, self.nouns_of(part) | self._aim.nouns
        if self._aim.is_beside and not self._aim.has_held:
            return False
        children = [child for child in part.children if child.key not in self._aim.address]
        if wording.action is Action.CREATE and not is_empty(part.old):  # `last_run_at` is no place for a new run
            children = [child for child in children if isinstance(child.value, list | dict)]
        shown = [nouns_in(child.name) for child in children]
        if not wording.nouns - nouns.union(*shown) or self._aim.has_held:
            return True
        # Two tools may have two words for one thing. Then the call has only one identifier, of no other kind.
        keys = [key for key in plain_values(fields) if identifier_kind(key.name) in _IDS]
        is_plain = len(keys) == 1 and identified_nouns(keys[0].name) <= wording.nouns and not wording.nouns & nouns
        if is_plain and nouns and str(keys[0].value).isdigit() and not identified_nouns(keys[0].name):
            return False  # each kind of thing has a number 7
        is_plain &= self._aim.at_one_thing and not self._aim.is_foreign
        return is_plain and wording.action in (Action.SET, Action.MARK, Action.REMOVE)

    def _identified(self, fields: list[Field]) -> Iterator[tuple[Part, Field, Certainty]]:
        keys = [*plain_values(fields), *self._aim.keys]
        has_id = any(identifier_kind(key.name) in _IDS and self._is_own(key) for key in keys)
        has_id |= self._sent.new_id is not None and self.root.old is NOT_SEEN and self._aim.at_one_thing
        for key in keys:
            is_address = key.path in self._aim.address or key in self._aim.keys
            kind = identifier_kind(key.name)
            if key in self._aim.keys[-1:] and not self._aim.at_one_thing:  # a map may hold things by their names
                yield from ((part, key, Certainty.ID) for part in self._maps if part.key == key.value)
            for part, name in self._holders.get(str(key.value), ()):
                if not self._is_own_key(part, name) and not (is_address and letters(name) == letters(key.name)):
                    continue
                is_same_kind = identifier_kind(name) == kind or (is_address and self._aim.at_one_thing and kind in _IDS)
                of_another = identified_nouns(key.name) and not identified_nouns(key.name) & self.nouns_of(part)
                if letters(name) != letters(key.name) and (of_another or not is_same_kind or not kind):
                    continue
                if self._is_another(part):
                    continue
                if is_address or kind in _IDS or self._is_an_entry(part, key):
                    yield part, key, Certainty.ID
                elif not has_id and not self._aim.keys:  # beside an id, a name is a value
                    yield part, key, Certainty.NAME

    def _is_an_entry(self, part: Part, key: Field) -> bool:
        """Whether the part is an entry of a list that stands for a map, as in `[{"key": "team", "value": "red"}]`."""
        return self._aim.at_one_thing and key.name == part.keyed_by == "key"

    def _is_own(self, key: Field) -> bool:
        nouns = identified_nouns(key.name)
        return not nouns or bool(nouns & self._sent.wording.nouns and self._sent.wording.action is not Action.ADD)

    def _is_own_key(self, part: Part, name: str) -> bool:
        """Whether the field identifies this part, and not another thing as a comment's `ticket_id` does."""
        nouns = identified_nouns(name)
        return bool(identifier_kind(name)) and (not nouns or bool(nouns & self.nouns_of(part)))

    def _is_another(self, part: Part) -> bool:
        """Whether it is what a look by the receipt found, though it has not the receipt's id."""
        new_id = self._sent.new_id
        if new_id is None or part.old is not NOT_SEEN or not isinstance(part.value, dict):
            return False
        return str(part.value.get(new_id.name, new_id.value)) != str(new_id.value)

    def _has_own_key(self, part: Part, found: list[tuple[Part, Field, Certainty]]) -> bool:
        """Whether an identifier leads to it that leads to none of the parts which hold it."""
        holders = set(part.upwards()) - {part}
        return bool({key for one, key, _ in found if one is part} - {key for one, key, _ in found if one in holders})

    def _keys_of(self, part: Part, found: list[tuple[Part, Field, Certainty]]) -> frozenset[str]:
        holders = set(part.upwards())
        return frozenset(key.path for one, key, _ in found if one in holders)

    def _asked_for(self) -> Part | None:
        """The answer, out of its envelopes."""
        part = self.root
        if not self._aim.at_one_thing or is_empty(part.value):
            return None
        while inner := self._enveloped(part):
            part = inner
        return None if self._is_another(part) else part

    def _enveloped(self, part: Part) -> Part | None:
        if not isinstance(part.value, dict) or any(identifier_kind(str(name)) in _IDS for name in part.value):
            return None
        rest = [child for child in part.children if isinstance(child.value, dict)]
        inner = [child for child in rest if child.name.lower() in _ENVELOPES or nouns_in(child.name) & self._aim.nouns]
        if not inner and (new_id := self._sent.new_id):
            inner = [child for child in rest if child.value.get(new_id.name) == new_id.value]
        is_sent = len(inner) == 1 and inner[0].name in self._sent.args
        return inner[0] if len(inner) == 1 and not is_sent else None

    def _made(self, fields: list[Field]) -> Thing | None:
        """The new thing that has the receipt's id, or else the most of the values."""
        new_id = self._sent.new_id
        new = [part for part in self._maps if part.old is MISSING and (part.is_item or part.key is not None)]
        # A thing is an item of a list, or stands under its id. Any other new map is a field.
        new = [part for part in new if part.is_item or (new_id and part.key == str(new_id.value))]
        new = [part for part in new if not any(holder.is_item and holder.is_new for holder in _holders(part))]
        new = [part for part in new if not self._is_only_a_home(part, fields)]
        if new_id:
            for part in new:
                if str(new_id.value) in (part.key, str(part.new.get(new_id.name, part.new.get(part.keyed_by)))):
                    return Thing(part, Certainty.ID, self.keys_of(part, fields))
            new = [part for part in new if new_id.name not in part.new]
        values = {repr(field.value) for field in plain_values(fields) if field.path not in self._aim.address}
        scores = {part: len(values & {repr(value) for _, value in leaves(part.new)}) for part in new}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or not (scores[best] or self._is_the_only_candidate(best, new)):
            return None
        return Thing(best, Certainty.NEW, self.keys_of(best, fields))

    def _is_only_a_home(self, part: Part, fields: list[Field]) -> bool:
        """Whether the part only holds what the call made, like a collection that is created with its first record."""
        nouns = nouns_in(part.name) - self._sent.wording.nouns
        names = [field.value for field in fields if field.path in self._sent.args and nouns_in(field.name) & nouns]
        return bool(part.keyed_by) and part.new[part.keyed_by] in names and any("." in field.path for field in fields)

    def _is_the_only_candidate(self, part: Part, new: list[Part]) -> bool:
        return len(new) == 1 and not self._sent.crowded and bool(self.nouns_of(part) & self._sent.wording.nouns)


def is_a_thing(part: Part) -> bool:
    return part.is_item or (isinstance(part.value, dict) and "id" in part.value)


def _holders(part: Part) -> Iterator[Part]:
    return part.parent.upwards() if part.parent else iter(())


def way_to(part: Part) -> list[Any]:
    """The steps from the root of the answer to this part, in the form of `Comparison.thing`."""
    steps = [one for one in part.upwards() if one.parent][::-1]
    return [
        one.key if one.key is not None else {one.keyed_by: one.value[one.keyed_by]} if one.keyed_by else {}
        for one in steps
    ]
