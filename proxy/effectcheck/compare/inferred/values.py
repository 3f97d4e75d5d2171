"""Compares the values that a call sent with the thing that it wrote."""

import json
import os
import re
from typing import Any

from effectcheck.compare.answers import data_in
from effectcheck.compare.comparing import compare_values
from effectcheck.compare.field_names import (
    holds_a_secret,
    is_operator,
    is_servers_own,
    is_unordered,
    moves_with_each_write,
)
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.operators import change_named_by, edit_of_a_text, is_an_instruction, values_after
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.places import (
    OF_MANY_THINGS,
    Search,
    is_at_the_wrong_end,
    is_under_a_longer_name,
    lists_beside,
)
from effectcheck.compare.inferred.sameness import (
    ADDING,
    could_be_added_to,
    is_a_preview,
    is_appended,
    is_other_form,
    may_be_reworked,
    more_strictly,
)
from effectcheck.compare.inferred.terms import (
    Aim,
    Field,
    Remark,
    Sent,
    fields_of,
    is_empty,
    mentions,
    shown,
)
from effectcheck.compare.inferred.things import Certainty, Thing
from effectcheck.compare.likeness import Likeness, letters, may_follow
from effectcheck.core.actions import Action, identifier_kind

SAME, SIMILAR, OTHER = Likeness

_MOST_FAULTS = 2
"""Where more values than this differ in a new thing, it is likelier that the read has its own words and units."""
_OF_THE_CALLER = re.compile("author|actor|agent|user|by")
"""These may say who makes the change."""
_INSTRUCTION = re.compile(r"reason|message|comment|note|mode|format|encoding|timeout|ttl|.*(request|idempotency).*")


class Values:
    """Compares the values of one record that the call sent with one thing in the answer."""

    def __init__(self, sent: Sent, aim: Aim, thing: Thing, nouns: frozenset[str], *, is_about: bool) -> None:
        self.faults: list[Remark] = []
        self.stale: list[Remark] = []
        """Differences that are faults only if nothing at all has changed."""
        self.doubts: list[Remark] = []
        self.gaps: list[Field] = []
        """What the look does not show."""
        self.written: set[Part] = set()
        self.places: dict[str, str] = {}
        self.proofs = 0
        """How many values are there, identifiers aside."""
        self.fresh = 0
        """How many of those were not there before."""
        self._sent = sent
        self._aim = aim
        self._thing = thing
        self._is_about = is_about
        self._action = sent.wording.action
        self._is_new = is_empty(thing.part.old)
        self._is_sure = self._is_new or (is_about and self._action in (Action.SET, Action.MARK)) or aim.has_held
        self._search = Search(sent, aim, thing.part, nouns)
        self._homeless: list[Field] = []
        """The arguments for which the thing has no field of their name."""

    def compare(self, fields: list[Field]) -> None:
        thing = self._thing.part
        if edit := edit_of_a_text(fields, thing, self._sent.wording.nouns):
            used, expected, place = edit
            fields = [field for field in fields if field not in used]
            self._value(expected, place)
            if not all(identifier_kind(field.name) or field.path in self._aim.address for field in fields):
                self.faults, self.doubts = [], self.faults + self.doubts  # another argument may say how to edit
        self._members(fields, thing, in_own_map=False)
        for field in sorted(self._homeless, key=lambda one: bool(identifier_kind(one.name))):
            if not self._is_key_of_a_place(field) and not self._elsewhere(field, fields):
                self.gaps.append(field)
        self.gaps = [field for field in self.gaps if not self._is_key_of_a_place(field)]
        for field in self.gaps:
            if self._is_sure and self._would_be_shown(field, fields):
                self._differs(field, Part(NOT_SEEN, MISSING), self.faults)
        if self._is_new and len(self.faults + self.doubts) > _MOST_FAULTS and not self._aim.has_held:
            self.faults, self.doubts = [], self.faults + self.doubts
        if not self._is_new and any(identifier_kind(field.name) for field in self.gaps) and not self._aim.has_held:
            # The look may be of a namesake in another project or collection.
            self.stale, self.faults = [], self.faults if self.fresh else []

    def _members(self, fields: list[Field], holder: Part, *, in_own_map: bool) -> None:
        for field in fields:
            if field.path in self._thing.keys or self._is_unsent(field):
                continue
            if field.path in self._aim.address:
                self._check_address(field)
                continue
            place = holder.field(letters(field.name)) if in_own_map else self._search.namesake(field)
            if place is not None and _is_sent_back(field, place):
                continue
            if is_operator(field.name) and (members := values_after(field.name, field.value, holder)):
                self._members(fields_of(members, field.path), holder, in_own_map=in_own_map)
            elif is_operator(field.name):
                self.gaps.append(field._replace(value=None))
            elif isinstance(field.value, dict) and field.value and self._is_wrapper(field, place):
                self._members(fields_of(field.value, field.path), holder, in_own_map=in_own_map)
            elif place is None and self._action is Action.SET and (change := change_named_by(field, fields, holder)):
                self._value(*change)
            elif field.path in self._aim.filters and (place is None or self._only_filters(field, place)):
                continue
            elif place is not None or in_own_map:
                self._value(field, place or Part(MISSING, MISSING, holder, field.name))
            elif (
                not (is_empty(field.value) and (self._is_new or self._action is not Action.SET))
                and field.value != self._sent.default(field)
                and not _may_be_a_precondition(field)
                and not self._sent.only_permits(field)
            ):
                self._homeless.append(field)

    def _is_unsent(self, field: Field) -> bool:
        """Some clients send a null, or the empty default, for each argument that they leave out."""
        is_the_default = is_empty(field.value) and field.value == self._sent.default(field)
        return is_the_default or (field.value is None and self._is_new)

    def _is_wrapper(self, field: Field, place: Part | None) -> bool:
        """Whether its members are the thing's own fields, as those of `data` or `updates` often are."""
        if place is None or place in self._thing.part.upwards():
            return True
        names = list(map(letters, map(str, field.value)))
        return sum(map(bool, map(self._thing.part.field, names))) > sum(map(bool, map(place.field, names))) + 1

    def _only_filters(self, field: Field, place: Part) -> bool:
        return not place.has_changed and place.new is not MISSING and str(field.value).endswith(str(place.new))

    def _check_address(self, field: Field) -> None:
        """The look was made with it, which does not say that the thing has it."""
        place = self._thing.part.field(letters(field.name))
        if place and self._thing.certainty is not Certainty.NAME and identifier_kind(field.name) != "id":
            sent, seen = (letters(str(value)) for value in (field.value, place.new))
            if isinstance(place.new, str) and isinstance(field.value, str) and sent not in seen and seen not in sent:
                self.gaps.append(field._replace(value=None))

    def _value(self, field: Field, place: Part) -> None:
        sent, old, new = field.value, place.old, place.new
        if isinstance(sent, dict) and (data := _map_in(new)):
            self.written.add(place)
            remarks = self.faults if self._is_sure and sent.keys() <= data.keys() else self.doubts
            return self._found(field, place) if _are_equal(data, sent) else self._differs(field, place, remarks)
        if is_an_instruction(sent, old) and sent != new and not self._is_new:
            self.written.add(place)
            if self._aim.has_moved and not place.has_changed:
                self._differs(field, place, self.stale)
            return self.gaps.append(field._replace(value=None))
        if isinstance(sent, dict) and sent and (isinstance(new, dict) or is_empty(new)):
            if sent == new and self._sent.wording.verb not in ("update", "patch", "edit", "modify", "add"):
                return self._found(field, place)  # it takes the place of all that the map held
            return self._members(fields_of(sent, field.path), place, in_own_map=True)
        if isinstance(new, list) and not isinstance(sent, list) and not is_empty(sent):
            sent = [sent]
        if self._action in ADDING and not self._is_new and not is_empty(old):
            return self._addition(field, sent, place)
        if self._sent.may_add and type(sent) in (int, float) and old and old is not NOT_SEEN and old is not MISSING:
            self.written.add(place)
            return self.gaps.append(field._replace(value=None))
        is_set = is_unordered(field.name)
        found = compare_values(field.name, sent, new, in_any_order=is_set, zero_is_unset=self._sent.zero_is_unset)
        found = more_strictly(found, sent, old, new, zero_is_unset=self._sent.zero_is_unset)
        if found is SAME or (is_empty(sent) and is_empty(new)):
            return self._found(field, place)
        if self._action is not Action.SET and not self._is_new and self._elsewhere(field, []):
            return None
        self.written.add(place)
        self._note_place(field, place)
        is_untouched = old is not NOT_SEEN and not place.has_changed and not self._is_new
        if holds_a_secret(field.name) or (is_a_preview(sent, new) and not self._aim.at_one_thing):
            self.gaps.append(field._replace(value=None))
        elif is_untouched and self._is_sure and _is_worked_out(field):
            self._differs(field, place, self.faults)
        elif is_untouched and (found is OTHER or type(sent) is not type(new) or isinstance(sent, list)):
            clears = is_empty(sent) and self._sent.wording.verb == "patch" and not self._sent.parameters
            is_sure = self._is_sure and (found is OTHER or clears) and not is_other_form(sent, new)
            is_sure = is_sure and not _OF_THE_CALLER.fullmatch(letters(field.name))
            if self._is_sure or not OF_MANY_THINGS.fullmatch(letters(field.name)):
                self._differs(field, place, self.faults if is_sure else self.stale)
            self.gaps += [] if is_sure else [field._replace(value=None)]
        else:
            is_sure = self._is_sure or (self._is_about and place.has_changed and not could_be_added_to(place))
            is_sure = is_sure and found is OTHER and not is_other_form(sent, new)
            is_sure = is_sure and (self._is_new or not may_follow(sent, old, new))
            if field.path not in self._aim.places:  # it has never been seen to be stored as it was sent
                is_sure = is_sure and not may_be_reworked(sent, new, self._sent.choices(field))
                is_sure = is_sure and not is_under_a_longer_name(field, place)
            self._differs(field, place, self.faults if is_sure else self.doubts)
        return None

    def _addition(self, field: Field, sent: Any, place: Part) -> None:
        """The thing had a value there, which must stay."""
        old, new = place.old, place.new
        if isinstance(sent, list) and isinstance(new, list):
            gained = [item for item in place.children if item.old is MISSING]
            for value in sent:
                item = next((one for one in gained if compare_values(field.name, value, one.new) is SAME), None)
                if item:
                    gained.remove(item)
                    self._found(field, item)
                elif not any(compare_values(field.name, value, one) is SAME for one in new):
                    is_absent = all(compare_values(field.name, value, one) is OTHER for one in new)
                    self._differs(field, place, self.faults if is_absent else self.doubts)
                    break
            self._note_place(field, place)
        elif not place.has_changed:
            is_of_the_thing = self._action is Action.CREATE or identifier_kind(field.name)
            if not self._elsewhere(field, []) and not (old == sent and is_of_the_thing):
                self.gaps.append(field._replace(value=None))
        elif is_appended(old, sent, new, self._sent.wording.verb) and self._action is Action.ADD:
            self._found(field, place)
        else:
            self.written.add(place)
            replaces = new == sent and self._sent.wording.verb in ("create", "insert", "append", "prepend")
            words = f"{field.name} was {shown(old, field.name)}, and is now {shown(new, field.name)}."
            is_sure = replaces or (self._aim.has_held and self._sent.wording.verb in ("append", "prepend"))
            (self.faults if is_sure else self.doubts).append(Remark(words, f"An earlier {field.name} has changed."))

    def _elsewhere(self, field: Field, fields: list[Field]) -> bool:
        """Whether it is there exactly, under another name: in a part that is new, or that the call names."""
        parts = [part for part in self._search.open_to_a_value(fields) if part not in self.written]
        values = [field.value]
        if isinstance(field.value, list) and not any(part.new == field.value for part in parts):
            values = field.value
        found = []
        for value in values:
            part = self._search.holding(field, value, parts, fields)
            if part is None and self._action is Action.ADD and self._search.has_had(value):
                continue
            if part is None:
                return self._is_altered(field, parts)
            parts.remove(part)
            found.append(part)
        for part in found:
            self._found(field, part)
        return bool(values)

    def _is_altered(self, field: Field, parts: list[Part]) -> bool:
        """Whether a new text starts as the one that was sent does, and then goes another way."""
        sent = field.value
        named = [
            part
            for part in parts
            if part.has_changed and type(part.new) is type(sent) and self._search.is_named_by_the_tool(part)
        ]
        if self._is_about and len(named) == len(self._homeless) == 1 and not identifier_kind(field.name):
            is_other = compare_values(field.name, sent, named[0].new) is OTHER and not may_follow(
                sent, named[0].old, named[0].new
            )
            self.written.add(named[0])
            self._differs(field, named[0], self.faults if is_other else self.doubts)
            return True
        if not isinstance(sent, str) or not self._is_sure or not self._aim.at_one_thing or identifier_kind(field.name):
            return False
        for part in parts:
            if isinstance(part.new, str) and not part.new.endswith(("...", "…")):
                shared = len(os.path.commonprefix([sent, part.new]))  # noqa: RUF071 (texts, not paths)
                if shared > max(4, len(sent) / 2) and compare_values(field.name, sent, part.new) is OTHER:
                    self.written.add(part)
                    self._differs(field, part, self.faults)
                    return True
        return False

    def _is_key_of_a_place(self, field: Field) -> bool:
        """Whether the argument's value is a key in the answer, as when `key` and `value` set one entry of a map."""
        holders = (holder for part in (*self.written, self._thing.part) for holder in part.upwards())
        return isinstance(field.value, str) and any(holder.key == field.value for holder in holders)

    def _would_be_shown(self, field: Field, fields: list[Field]) -> bool:
        """Whether a value that the thing has no field for is lost, and was not an instruction."""
        name, thing = letters(field.name), self._thing.part
        if not field.value or holds_a_secret(field.name) or is_servers_own(field.name):
            return False
        if name == "key" and "value" in self._sent.args and not self._is_new:
            return False
        others = thing.parent.children if thing.is_item and thing.parent else []
        is_known = name in self._aim.known_fields and not self._aim.has_more  # a filter may choose the fields
        if is_known or field.path in self._aim.places or any(other.field(name) for other in others[:100]):
            return True
        if isinstance(field.value, bool) or _INSTRUCTION.fullmatch(name) or identifier_kind(field.name):
            return False
        if isinstance(field.value, list) and field.path in self._sent.parameters:
            return False  # a tool may take it apart
        # A store with no schema shows what it was sent, and nothing of its own but an id and clocks.
        there = [part for part in thing.children if part.new is not MISSING]
        own = [part for part in there if not is_servers_own(part.name) and not part.name.startswith("_")]
        sent = {letters(one.name) for one in fields} | {letters(path.rpartition(".")[2]) for path in self.places}
        is_put = self._sent.wording.verb == "put"
        is_mirror = len(own) > (not is_put) and all(letters(part.name) in sent for part in own)
        is_the_thing = self._aim.at_one_thing and self._thing.certainty is Certainty.ID
        return is_mirror and (self._is_new or is_put) and is_the_thing

    def _found(self, field: Field, place: Part) -> None:
        self.written.add(place)
        self._note_place(field, place)
        verb = self._sent.wording.verb
        if verb in ("append", "prepend") and place.is_item and is_at_the_wrong_end(place, verb):
            self.doubts.append(Remark(*[f"{self._aim.label} does not show it at that end of the list."] * 2))
        if self._action is Action.OTHER and place.has_changed and could_be_added_to(place):
            self.gaps.append(field._replace(value=None))  # an unknown verb may mean that
        if place.old == place.new and place in lists_beside(self._thing.part, self._aim):
            self.gaps.append(field._replace(value=None))  # it may be a list of what there is to choose from
        if not (is_empty(field.value) and is_empty(place.old)):
            self.proofs += 1
            self.fresh += place.old is NOT_SEEN or place.has_changed

    def _note_place(self, field: Field, place: Part) -> None:
        """`remove_labels` changes the labels, but a later call must not be taken to set them to its value."""
        if not _is_worked_out(field):
            self.places[field.path] = place.path_in(self._thing.part)

    def _has_turned_up(self, field: Field) -> bool:
        """Whether its text is new somewhere in the answer, which may then be laid out in a way of its own."""
        *_, answer = self._thing.part.upwards()
        is_telling = isinstance(field.value, str) and len(field.value) > 3
        return is_telling and mentions(answer.new, [field]) and not mentions(answer.old, [field])

    def _differs(self, field: Field, place: Part, remarks: list[Remark]) -> None:
        name, label = field.name, self._aim.label
        if place.new is MISSING and remarks is self.faults and self._has_turned_up(field):
            remarks = self.doubts
        still = "still " * (place.old is not NOT_SEEN and not place.has_changed and not self._is_new)
        secret = next(filter(holds_a_secret, field.path.split(".")), name)
        seen = "does not show it" if place.new is MISSING else f"{still}shows {shown(place.new, secret)}"
        is_worked_out = _is_worked_out(field) or "$" in field.path
        sent = f"You {'asked for' if is_worked_out else 'sent'} {name} {shown(field.value, secret)}."
        sides = () if holds_a_secret(secret) else (field.value, None if place.new is MISSING else place.new)
        remarks.append(Remark(f"{sent} {label} {seen}.", f"{sent} {label} does not hold that.", *sides))


def _map_in(value: Any) -> dict[str, Any] | None:
    """The map, if the value is the text of its JSON."""
    is_json = isinstance(value, str) and value.strip().startswith("{") and value.strip().endswith("}")
    return data if is_json and isinstance(data := data_in({"text": value}), dict) else None


def _are_equal(one: Any, other: Any) -> bool:
    """As JSON, in which true is not 1."""
    return json.dumps(one, sort_keys=True, default=repr) == json.dumps(other, sort_keys=True, default=repr)


def _is_worked_out(field: Field) -> bool:
    """Whether it is the value that an argument should lead to, under the name of its place."""
    return not field.path.endswith(field.name) or field.path.removesuffix(field.name)[-1:] not in ("", ".")


def _may_be_a_precondition(field: Field) -> bool:
    """A revision says which state the caller saw. A checksum may as well be a value to store."""
    return moves_with_each_write(field.name) and letters(field.name) not in ("checksum", "hash", "digest")


def _is_sent_back(field: Field, place: Part) -> bool:
    """A revision or a clock that is sent as it was only says which state of the thing the caller saw."""
    moves = moves_with_each_write(field.name) or letters(field.name) == "version"
    return moves and field.value == place.old and not is_empty(place.new)
