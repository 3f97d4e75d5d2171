"""When a value that is seen counts as the one that was sent. With no rule to go by, this is strict."""

import re
from collections.abc import Collection
from math import hypot
from typing import Any

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.compare.likeness import Likeness, as_number, as_time
from effectcheck.core.actions import Action, Wording, nouns_in

SAME, SIMILAR, OTHER = Likeness
ADDING = (Action.CREATE, Action.ADD, Action.ADJUST)

_HUGE = 1e100
_WRITINGS = frozenset({"note", "comment", "text", "body", "content", "log"})
_STAND_INS = frozenset({"me", "self", "none", "null", "auto", "default", "now", "today", "tomorrow", "latest"})


def is_appended(old: Any, sent: Any, new: Any, verb: str) -> bool:
    """Whether the new text is the old one joined to the sent one, with at most a space or a blank line between."""
    if not (isinstance(old, str) and isinstance(sent, str) and isinstance(new, str) and sent):
        return False
    first, last = (sent, old) if verb == "prepend" else (old, sent)
    return any(new == first + gap + last for gap in ("", " ", "\n", "\n\n"))


def could_be_added_to(place: Part) -> bool:
    """Whether its old value is a number, a list or a piece of writing. A word or a date can only be replaced."""
    if isinstance(value := place.old, str) and value:
        return (len(value.split()) > 1 and as_time(value) is None) or not _WRITINGS.isdisjoint(nouns_in(place.name))
    return type(value) in (int, float, list) and bool(value)


def is_a_preview(sent: Any, seen: Any) -> bool:
    """Lists often show only the start of a text, with dots or cut to a round length."""
    if not (isinstance(sent, str) and isinstance(seen, str)):
        return False
    start = seen.removesuffix("...").removesuffix("…")
    is_cut = start != seen or (len(seen) >= 40 and len(seen) % 10 == 0)
    return is_cut and bool(start) and sent.startswith(start.rstrip())


def holds(part: Part, value: Any, wording: Wording) -> bool:
    if wording.action in ADDING and not is_empty(part.old):
        return is_appended(part.old, value, part.new, wording.verb)
    return type(part.new) is type(value) and part.new == value


def more_strictly(found: Likeness, sent: Any, old: Any, new: Any, *, zero_is_unset: bool) -> Likeness:
    if found is SAME and type(sent) is not type(new) and not {type(sent), type(new)} <= {int, float}:
        # A store may keep every value as a text, but one that had the sent type there does not.
        return SIMILAR if type(old) is type(sent) or (isinstance(sent, bool) and isinstance(new, str)) else SAME
    lost_zeros = isinstance(sent, str) and sent.isdigit() and sent.lstrip("0") == new  # as a postcode may
    is_nulled = new is None and sent in (0, False) and not zero_is_unset
    return OTHER if found is SIMILAR and (is_nulled or lost_zeros or _is_reworded(sent, new)) else found


def _is_reworded(sent: Any, seen: Any) -> bool:
    """A server may change case and spacing, but not the words of a phrase."""
    if not (isinstance(sent, str) and isinstance(seen, str)) or re.search(r"[<&{\[\d*•]", sent + seen):
        return False
    return len(seen.split()) > 1 and sent.casefold().split() != seen.casefold().split()


def is_a_stand_in(sent: Any) -> bool:
    return isinstance(sent, str) and sent.lower().lstrip("@") in _STAND_INS


def is_other_form(sent: Any, seen: Any) -> bool:
    """A server may turn `tomorrow` into a date, a name into an id, or a level into its word."""
    if is_a_stand_in(sent):
        return True
    if is_empty(seen) or is_empty(sent) or isinstance(sent, dict | list):
        return False
    if as_number(sent) is not None and as_number(seen) is not None:
        return _has_many_decimals(seen) and not _has_many_decimals(sent)  # the server has worked it out
    is_in_words = as_time(seen) is not None and as_time(sent) is None
    return is_in_words or (isinstance(sent, str) != isinstance(seen, str) and not isinstance(seen, dict | list))


def _has_many_decimals(number: Any) -> bool:
    return type(number) is float and round(number, 8) != number


def may_be_reworked(sent: Any, seen: Any, choices: Collection[Any]) -> bool:
    """Whether a server may have made this of the value on purpose. `choices` are those that the tool offers."""
    if isinstance(sent, list) and isinstance(seen, list) and len(sent) == 1 and isinstance(sent[0], str):
        return [word.strip() for word in sent[0].split(",")] == seen
    if isinstance(sent, str) and isinstance(seen, str) and sent and seen:
        is_a_reference = " " not in seen and any(map(str.isdigit, seen)) and not any(map(str.isdigit, sent))
        is_parsed = sent.startswith(f"{seen} ") and re.search(r"\s[#@+!]\w", sent[len(seen) :]) is not None
        # A text may be put under a heading or into a path, or get a file's ending. `dark` as `darker` is another word.
        is_wrapped = sent in seen and not re.fullmatch(r"[\w-]+", seen.removeprefix(sent))
        return is_wrapped or is_a_reference or is_parsed or (bool(choices) and seen not in choices)
    pairs = list(zip(sent, seen, strict=False)) if isinstance(sent, list) and isinstance(seen, list) else [(sent, seen)]
    if not pairs or not all(type(one) in (int, float) and abs(one) < _HUGE for pair in pairs for one in pair):
        return False
    if isinstance(sent, list):  # a vector, made to have a length of one
        return all(type(one) in (int, float) and abs(one) <= 1 for one in seen) and abs(hypot(*seen) - 1) < 1e-3
    is_in_a_finer_unit = bool(sent) and (seen / sent in (60, 100) or seen / sent >= 1000)
    return seen == -sent or is_in_a_finer_unit
