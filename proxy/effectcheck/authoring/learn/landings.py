"""The ways in which one call's values may have reached the places of one answer. Each is only a guess so far."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from effectcheck.authoring.learn.arguments import Argument, Frame, Key, arguments_of, dotted, frames_of
from effectcheck.authoring.learn.lines import pattern_that_starts_with, patterns_for
from effectcheck.authoring.learn.places import Place, Places, path_of
from effectcheck.authoring.learn.recorded import CUT, RecordedLook
from effectcheck.authoring.learn.scope import is_of_the_call
from effectcheck.authoring.quoting import cel
from effectcheck.compare.answers import PAGE_SIZES
from effectcheck.compare.field_names import is_servers_own, is_unordered
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.compare.likeness import Likeness, letters
from effectcheck.compare.paths import is_same_key
from effectcheck.compare.stored import likeness_at, likeness_of
from effectcheck.core.actions import Action, identifier_kind, wording_of
from effectcheck.core.documents import Malformed, parse_json
from effectcheck.core.observation import Undecidable
from effectcheck.core.redact import REDACTED

BEFORE, AFTER = "\0before", "\0after"
"""They stand for the answers, until it is known how a rule will reach those."""

_FORMS: dict[str, Callable[[Any], Any]] = {
    "{}.trim()": str.strip,
    "{}.lowerAscii()": str.lower,
    "{}.upperAscii()": str.upper,
    '{}.replace("#", "")': lambda text: text.replace("#", ""),
    '{}.join(", ")': lambda items: ", ".join(list.copy(items)),
    '{}.join(",")': lambda items: ",".join(list.copy(items)),
    '{}.split(",").map(word, word.trim())': lambda text: re.split(r"\s*,\s*", text) if "," in text else text,
    "base64.encode(bytes({}))": lambda text: base64.b64encode(text.encode()).decode(),
    "parse_json({})": lambda text: parse_json(text) if text.startswith(("{", "[")) else text,
}
"""What servers commonly make of a value, in CEL and in Python. Python raises an error where the form does not apply."""
_BEFORE_A_VALUE = r"[#@/]?"
_AFTER_A_VALUE = r"(?:[T ]00:00(?::00[.0]*)?(?:Z|\+00:?00)?|\.[a-z]{1,4}|/|\n)?"
"""What servers complete a value with: the midnight of a date, the ending of a file's name, or a closing sign."""
_GAPS = ("", " ", "\n", "\n\n")


@dataclass(frozen=True)
class Landing:
    """One way in which an argument may have reached a place. Those of two calls are equal if their checks are."""

    key: Key
    """Of the argument."""
    check: str
    """In CEL, with BEFORE and AFTER in it, and without its frames."""
    frames: tuple[Frame, ...]
    steps: tuple[str, ...]
    """The path to the place, each step in CEL."""
    kind: Literal["set", "added", "removed", "changed", "entry"] = "set"
    """`changed` is worked out from the old value. `entry` is the key of a new entry in a map."""
    also: tuple[Key, ...] = ()
    """The other arguments that it accounts for."""
    is_own_name: bool = False
    """The field has the argument's name."""
    is_key: bool = field(default=False, compare=False)
    """The argument is itself a step of the path, as the label is that a call adds."""
    is_field: bool = field(default=False, compare=False)
    item: tuple[str, ...] = field(default=(), compare=False)
    """As in `Place`."""
    argument: Argument | None = field(default=None, compare=False)
    part: Part | None = field(default=None, compare=False)
    rank: tuple[int, ...] = field(default=(), compare=False)
    """The lowest is the likeliest. It starts with whether the place stayed as it was."""

    @property
    def has_moved(self) -> bool:
        return not self.rank[0]


class Landings:
    """Tries each argument of one call against each place of one look."""

    def __init__(self, look: RecordedLook) -> None:
        self.look = look
        self.sent = arguments_of(look.call)
        self.places = Places(look, self.sent)
        self._action = look.call.action
        self.found = [landing for argument in self.sent.walk() for landing in self._of(argument)]
        self.found += list(self._namesakes_that_differ())

    def _of(self, argument: Argument) -> Iterator[Landing]:
        if argument.value == REDACTED:
            return
        for place in self.places.of.values():
            part = place.part
            if argument in place.chosen_by and (part.new is MISSING or part.old is MISSING):
                yield self._member(argument, place)
            elif argument not in place.used and all(map(argument.goes_with, place.used)):
                if not (part.is_item and place.chosen_by) or _is_fields_for(argument, place):
                    yield from self._stored(argument, place)
                if part.has_changed and argument.is_plain:
                    yield from self._worked_out(argument, place)
                if isinstance(part.new, str) and part.has_changed and ("\n" in part.new or not place.steps):
                    yield from self._in_a_line(argument, place)
                    yield from self._line_gone(argument, place)

    def _landing(self, argument: Argument, place: Place, check: str, rank: int, **more: Any) -> Landing:
        more = {"steps": place.steps, "is_field": place.is_field, "is_own_name": _is_own(argument, place), **more}
        others = tuple(one.key for one in (*place.used, *more.pop("beside", ())) if one is not argument)
        # An id that a server writes once as 4 and once as "4" has not moved.
        is_as_before = not place.part.has_changed or is_same_key(place.part.old, place.part.new)
        return Landing(
            key=argument.key,
            check=check if more.get("kind") == "removed" else if_listed(place.item, check),
            item=place.item,
            frames=frames_of(argument, place.used),
            also=others,
            is_key=argument in place.used,
            argument=argument,
            part=place.part,
            rank=(is_as_before, not more["is_own_name"], rank, len(place.steps), bool(place.item)),
            **more,
        )

    def _member(self, argument: Argument, place: Place) -> Landing:
        """The argument is the key of an item or an entry that the call added or removed."""
        if place.part.new is MISSING:
            return self._landing(argument, place, f"values_at({AFTER}, {place.path}) == []", 0, kind="removed")
        if not place.part.is_item:
            return self._landing(argument, place, f"values_at({AFTER}, {place.path}) != []", 9, kind="entry")
        last = place.chosen_by[-1]
        # The check compares the very field that finds the item, so it fails only if the item is missing.
        # Unlike `values_at`, it cannot tell when the list may have a next page.
        field = re.search(rf'"([\w.$-]+)": {re.escape(last.expression)}}}$', place.steps[-1])
        if not field and isinstance(place.part.new, dict):
            return self._landing(argument, place, f"values_at({AFTER}, {place.path}) != []", 0, kind="added")
        inner = map(cel, field[1].split(".")) if field else ()
        check = f"is_equivalent({last.expression}, {AFTER}, {path_of((*place.steps, *inner))})"
        return self._landing(argument, place, check, 0, kind="added")

    def _stored(self, argument: Argument, place: Place) -> Iterator[Landing]:
        """The place holds the value, as it was sent or in another form."""
        part, is_own = place.part, _is_own(argument, place)
        if not is_own and not (part.has_changed and _is_telling(argument, part)):
            return
        is_new = any(holder.old is MISSING for holder in part.upwards() if holder is not part)
        adds = self._action in (Action.ADD, Action.CREATE) or wording_of(argument.name).action is Action.ADD
        if isinstance(argument.value, list) and adds and not is_new:
            return  # it was added to a list that happened to be empty
        if self._action is Action.REMOVE and not part.has_changed:
            return
        for rank, (text, value) in enumerate(_forms_of(argument)):
            # The order of tags and the like means nothing. And a flag may be stored as 1, but so may any count.
            exactly = [False] * (not (isinstance(value, list) and is_unordered(argument.name)))
            for loosely in exactly + [True] * (is_own or not isinstance(value, bool)):
                if _is_same(argument.name, value, part.new, loosely=loosely):
                    check = f"{_function(loosely)}({text}, {AFTER}, {place.path})"
                    yield self._landing(argument, place, check, 2 * rank + loosely)
        if is_own and part.has_changed and (completed := _completed(argument, part.new)):
            # A later caller may send the value complete.
            checks = (f"is_stored({text}, {AFTER}, {place.path})" for text in (completed, argument.expression))
            yield self._landing(argument, place, " || ".join(checks), 19)

    def _worked_out(self, argument: Argument, place: Place) -> Iterator[Landing]:
        """The ways in which the new value may follow from the old: a sum, a longer text, or a replacement."""
        old, new, value, sent = place.part.old, place.part.new, argument.value, argument.expression
        earlier, wanted = f"values_at({BEFORE}, {place.path})", {}
        if type(old) in (int, float) and type(value) is int and not is_servers_own(place.part.name):
            sums = {f"sum({earlier} + [{sent}])": old + value, f"sum({earlier} + [-{sent}])": old - value}
            wanted = sums if value != 1 or self._action is Action.ADJUST else {}  # any counter may rise by 1
        elif isinstance(old, str) and isinstance(value, str) and old:
            earlier += '.join("")'
            yield from self._replaced(argument, place, earlier)
            for gap in _GAPS:
                glue = f" + {cel(gap)} + " if gap else " + "
                wanted[earlier + glue + sent] = old + gap + value
                wanted[earlier + glue + sent + ' + "\\n"'] = old + gap + value + "\n"
                wanted[sent + glue + earlier] = value + gap + old
        # If the old value was 0, adding and setting look the same. Then the tool's verb decides which is likelier.
        rank = -1 if self._action in (Action.ADJUST, Action.ADD) else 20
        for text in (text for text in wanted if wanted[text] == new):
            check = f"is_stored({text}, {AFTER}, {place.path})"
            yield self._landing(argument, place, check, rank, kind="changed", is_own_name=False)

    def _replaced(self, argument: Argument, place: Place, earlier: str) -> Iterator[Landing]:
        """The new text is the old one, with this value in place of another argument's."""
        old, new = place.part.old, place.part.new
        for other in argument.parent.children if argument.parent and not argument.indexes else ():
            gone = other.value if other.is_plain and isinstance(other.value, str) else old
            if old.count(gone) == 1 and new == old.replace(gone, argument.value) != argument.value:
                edited = f"{earlier}.replace({other.expression}, {argument.expression})"
                check = (
                    f"(size({earlier}.split({other.expression})) == 2 ? is_stored({edited}, {AFTER}, {place.path})"
                    ' : undecidable("the old text is not in just one place"))'
                )
                yield self._landing(argument, place, check, -1, kind="changed", is_own_name=False, beside=[other])

    def _in_a_line(self, argument: Argument, place: Place) -> Iterator[Landing]:
        """In a text that lists many things, a line may be another's. Only a new thing's name tells which is its own."""
        value, sent, text = argument.value, argument.expression, place.part.new
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value, sent = ", ".join(value), f'{sent}.join(", ")'
        elif isinstance(value, str) and value != value.strip():
            value, sent = value.strip(), f"{sent}.trim()"
        if type(value) not in (str, int, float) or value in ("", text):
            return
        is_a_list = "{{" not in repr(self.look.query)
        if is_a_list and not (self._is_a_new_name(argument) and str(value) not in str(place.part.old)):
            return
        if self.look.is_aimed_by(argument.name) and len(argument.key) == 1 and place.part.old is not MISSING:
            return  # the look is of this thing already, and the rest of the line is the thing's own
        others = [str(one.value) for one in self.sent.walk() if one.is_plain and one.parent is not argument]
        old = place.part.old if isinstance(place.part.old, str) else ""
        for pattern in patterns_for(str(value), text, others):
            is_new = likeness_at(value, old, [pattern], loosely=True) is not Likeness.SAME
            is_own, steps = letters(argument.name) in letters(pattern), (*place.steps, cel(pattern))
            kind = "added" if is_a_list or argument.is_item or self._action is Action.ADD else "set"
            for loosely in (False, True) if is_new or is_own else ():
                if likeness_at(value, text, [pattern], loosely=loosely) is Likeness.SAME:
                    check = f"{_function(loosely)}({sent}, {AFTER}, {path_of(steps)})"
                    if is_a_list:
                        is_full = f"size(values_at({AFTER}, {path_of(steps)})) in {cel(PAGE_SIZES)}"
                        check = f'({is_full} && undecidable("the list may have a next page")) || {check}'
                    more = {"steps": steps, "is_own_name": is_own and not is_a_list, "is_field": True, "kind": kind}
                    yield self._landing(argument, place, check, 30 + loosely + 2 * (not is_new), **more)

    def _is_a_new_name(self, argument: Argument) -> bool:
        is_a_name = identifier_kind(argument.name) or letters(argument.name) in ("title", "subject")
        return bool(is_a_name) and isinstance(argument.value, str) and self._action in (Action.CREATE, Action.ADD)

    def _line_gone(self, argument: Argument, place: Place) -> Iterator[Landing]:
        """The call removed the line of a list that started with this value."""
        old, new, value = place.part.old, place.part.new, str(argument.value)
        if self._action is not Action.REMOVE or not argument.is_plain or not isinstance(old, str):
            return
        if (pattern := pattern_that_starts_with(value, old)) and not pattern_that_starts_with(value, new):
            steps = (*place.steps, cel(pattern))
            check = f"!is_stored({argument.expression}, {AFTER}, {path_of(steps)})"
            more = {"steps": steps, "is_own_name": False, "is_field": True, "kind": "removed"}
            yield self._landing(argument, place, check, 30, **more)

    def _namesakes_that_differ(self) -> Iterator[Landing]:
        """The fields of the written thing that have an argument's name, but not its value. They may show a bug."""
        homes = {one.part.parent for one in self.found if one.part and one.part.has_changed and one.is_field}
        homes |= {one.part for one in self.found if one.kind == "added"}
        look = self.look.inferred
        for argument in self.sent.walk() if self._action is not Action.REMOVE else ():
            if REDACTED in repr(argument.value) or _is_added_to(argument, self._action):
                continue
            is_suspect = look.shows != "partly" and dotted(argument.key) in look.places
            for place in self.places.of.values():
                part = place.part
                if not _is_own(argument, place) or argument in place.used or CUT in repr(part.new):
                    continue
                is_home = part.parent in homes or (is_suspect and part.parent and part.parent.new == look.after)
                is_sent_back = is_of_the_call(argument) and argument.value == part.old
                if is_home and not is_sent_back and all(map(argument.goes_with, place.used)):
                    yield self._landing(argument, place, f"is_stored({argument.expression}, {AFTER}, {place.path})", 50)


def if_listed(item: tuple[str, ...], check: str) -> str:
    """A list may leave a thing out, as one of open tickets does a closed one. That says nothing of the call."""
    unseen = f'values_at({AFTER}, {path_of(item)}) == [] && undecidable("the list does not show it")'
    return f"({unseen}) || {check}" if item else check


def _forms_of(argument: Argument) -> Iterator[tuple[str, Any]]:
    """The value as it was sent, and then in each other form that it may be stored in, with the expression for that."""
    yield argument.expression, argument.value
    for form, apply in _FORMS.items():
        with suppress(TypeError, AttributeError, UnicodeError, Malformed):
            if (value := apply(argument.value)) != argument.value:
                yield form.format(argument.expression), value


def _completed(argument: Argument, stored: Any) -> str:
    """An expression for the stored text, if that is the sent one with something around it. Else empty."""
    if not (isinstance(stored, str) and isinstance(argument.value, str) and argument.value not in ("", stored)):
        return ""
    found = re.fullmatch(f"({_BEFORE_A_VALUE}){re.escape(argument.value)}({_AFTER_A_VALUE})", stored)
    terms = [found[1] and cel(found[1]), argument.expression, found[2] and cel(found[2])] if found else []
    return " + ".join(filter(None, terms))


def _is_fields_for(argument: Argument, item: Place) -> bool:
    """Whether it is a map of fields for an item that other arguments pick out."""
    return isinstance(argument.value, dict) and set(argument.walk()).isdisjoint(item.chosen_by)


def _function(loosely: bool) -> str:
    return "is_equivalent" if loosely else "is_stored"


def _is_added_to(argument: Argument, action: Action) -> bool:
    return action is Action.ADJUST or (action is Action.ADD and isinstance(argument.value, list))


def _is_own(argument: Argument, place: Place) -> bool:
    name = letters(argument.name)
    is_same_name = letters(place.part.key or "") in (name, name.removeprefix("new"))
    return place.is_field and is_same_name and not argument.is_item


def _is_telling(argument: Argument, part: Part) -> bool:
    """Whether it means anything that a field of another name holds this value."""
    value = argument.value
    is_in_a_new_thing = any(holder.old is MISSING for holder in part.upwards() if holder is not part)
    if is_empty(value) or (is_servers_own(part.name) and not identifier_kind(argument.name)):
        return False
    if isinstance(value, dict):
        return isinstance(part.new, dict) and value.keys() <= part.new.keys()
    is_akin = letters(argument.name) in letters(part.name) or letters(part.name) in letters(argument.name)
    return not is_in_a_new_thing or (is_akin and part.name != "") or value not in (0, 1)


def _is_same(name: str, sent: Any, seen: Any, *, loosely: bool) -> bool:
    try:
        return likeness_of(name, sent, seen, loosely=loosely) is Likeness.SAME
    except Undecidable:
        return False
