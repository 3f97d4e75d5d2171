"""Compares what a call sent with what a read shows.

A field is as it was sent, or plainly is not, or differs in a way that an honest server and a faulty one could both
explain. The last is undecidable: neither an alarm nor a pass.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from effectcheck.compare.envelopes import envelope_of
from effectcheck.compare.field_names import (
    has_moved_on,
    holds_a_secret,
    is_operator,
    is_servers_own,
    moves_with_each_write,
)
from effectcheck.compare.how import MISSING, NOT_SEEN, How, at, below, is_within, member
from effectcheck.compare.likeness import Likeness, as_time, letters, likeness, may_follow, of_reference
from effectcheck.compare.list_items import leave_out_a_field
from effectcheck.compare.patching import as_merge_patch
from effectcheck.core.observation import Undecidable

SAME, SIMILAR, OTHER = Likeness

_MAX_PAIRS = 250_000
_LONGEST_SHOWN = 1000
_PART_DEPTH = 2
_THE_THING = ("", "data")
"""The paths at which a server keeps fields of its own, even in a free-form document."""


def differences(sent: Any, seen: Any, how: dict[str, Any]) -> list[str]:
    """The fields of `sent` that `seen` plainly does not hold. Raises `Undecidable` if there are only doubts."""
    try:
        settings = msgspec.convert(how, How)
    except msgspec.ValidationError as error:
        raise Undecidable(f"differences() cannot use its third argument: {error}") from None
    if isinstance(sent, list) and settings.write in ("update", "merge"):
        sent, settings.write = as_merge_patch(sent, settings.before), "merge"
    if not isinstance(sent, dict):
        raise Undecidable("differences() needs a map of what was sent")
    settings.mask += [re.sub("_([a-z])", lambda c: c[1].upper(), path) for path in settings.mask if "_" in path]
    if settings.write == "create":
        settings.before = None
    if settings.write in ("update", "merge") and any(map(is_operator, _keys(sent))):
        raise Undecidable("the call holds a $ operator, whose effect is not known")
    if envelope := envelope_of(sent, seen, settings.places.values(), partial=settings.partial):
        seen, settings.before = seen[envelope], settings.before and member(settings.before, envelope)

    found = _Comparison(settings, sent, seen, settings.before)
    if found.paths(OTHER):
        return found.paths(OTHER)
    if similar := found.paths(SIMILAR):
        raise Undecidable(f"{similar[0]} is not shown as it was sent, but the server may have its own form")
    if not found.results and settings.fields and "body" in sent.keys() - {*settings.fields, *settings.skip}:
        raise Undecidable("the body is not made of fields")
    if settings.others_but is not None:
        _require_whole_call(found, settings, sent, seen)
    if settings.write not in (None, "create") and settings.before is not None:
        _require_proof(found, settings, sent, seen)
    return []


def compare_values(
    name: str, sent: Any, seen: Any, *, in_any_order: bool = False, zero_is_unset: bool = False
) -> Likeness:
    """One field, where nothing describes the server. The maps in it may have gained defaults."""
    if _equal(sent, seen):
        return SAME
    how = How(others_but=set(), sets={name} if in_any_order else set(), unset=[] if zero_is_unset else None, fields=[])
    return _Comparison(how, {}, None, None).compare(name, sent, seen)


def _require_whole_call(found: "_Comparison", how: How, sent: dict[str, Any], seen: Any) -> None:
    """Each argument is accounted for, and no other field has lost its value."""
    listed = [*how.places, *(how.others_but or ())]
    for path, value in () if how.fields is None else _unlisted(sent, "", listed):
        if not how.is_sent(path, value) or (value is None and how.write in (None, "create")):
            continue
        if path == "id" and path not in how.skip and _is_from_the_route(value, seen, how):
            continue
        if path not in how.skip:
            raise Undecidable(f"the rule does not know the argument {path}")
        # The description gives it no place in the read, which may show it all the same.
        namesakes = dict(_namesakes(path.rpartition(".")[2], seen, "", _PART_DEPTH))
        if not namesakes or any(found.compare(path, value, one) for one in namesakes.values()):
            raise Undecidable(f"{path} is not shown as it was sent, but may be kept elsewhere or not at all")
        found.written |= namesakes.keys()
    if any(_lost_values(how, found.written | how.may_change, "", how.before, seen)):
        # The field's name is an observed value, so the cause cannot give it.
        raise Undecidable("a field that the call did not send has lost its value")


def _is_from_the_route(key: Any, seen: Any, how: How) -> bool:
    """The first release's drafts leave a route's `id` out of `others_but`. It is the thing's, or its parent's."""
    shown = map(str, seen.values() if isinstance(seen, dict) else ())
    return str(key) in shown or (how.write not in (None, "create") and member(seen, "id") is MISSING)


def _unlisted(sent: dict[Any, Any], parent: str, listed: list[str]) -> Iterator[tuple[str, Any]]:
    for key, value in sent.items():
        path = below(parent, key)
        if path in listed:
            continue
        if isinstance(value, dict) and any(is_within(one, [path]) for one in listed):
            yield from _unlisted(value, path, listed)
        else:
            yield path, value


def _namesakes(name: str, seen: Any, parent: str, depth: int) -> Iterator[tuple[str, Any]]:
    """The fields of this name in the thing and its parts. An object with an id is another thing."""
    for key, value in seen.items() if isinstance(seen, dict) else ():
        if letters(str(key)) == letters(name):
            yield below(parent, key), value
        elif depth and isinstance(value, dict) and "id" not in value:
            yield from _namesakes(name, value, below(parent, key), depth - 1)


def _lost_values(how: How, written: set[str], path: str, before: Any, seen: Any) -> Iterator[str]:
    if path in written or before is NOT_SEEN or _has_no_value(how, before) or _equal(before, seen):
        return
    if isinstance(before, dict):
        for key, value in before.items():
            yield from _lost_values(how, written, below(path, key), value, member(seen, key))
        return
    # What the server keeps itself may follow from what was sent, but may not go.
    is_servers = any(map(moves_with_each_write, path.split("."))) or _counts_up(path, before, seen)
    if _has_no_value(how, seen) or not (is_servers or is_within(path, how.skip & (how.others_but or set()))):
        yield path


def _require_proof(found: "_Comparison", how: How, sent: Any, seen: Any) -> None:
    """An update that holds may have been lost all the same, if what it changed is out of sight."""
    if not found.results and not (how.write == "replace" and not found.unread and how.before is not NOT_SEEN):
        raise Undecidable("the call sent nothing that can be read back")
    if found.unread and (how.before is NOT_SEEN or not any(_Comparison(how, sent, how.before, None).results.values())):
        raise Undecidable(f"{min(found.unread)} cannot be read back, and nothing else shows that the call took effect")
    if found.is_in_doubt:
        raise Undecidable("the call left out a field that had a value, and may have meant to keep it or to clear it")
    if found.left_over and how.before in (NOT_SEEN, seen):
        raise Undecidable("nothing changed, and the call may have been meant to clear a field that it left out")


class _Comparison:
    def __init__(self, how: How, sent: dict[str, Any], seen: Any, before: Any) -> None:
        self.results: dict[str, Likeness] = {}
        """By the path of each field that was compared."""
        self.written: set[str] = set()
        """The paths in `seen` that the call sent a value for."""
        self.unread = {path for path in how.skip if how.is_asked(path) and not how.is_empty(at(sent, path))}
        self.left_over = False
        """The read shows something that the call did not send, though it may have meant to replace the whole."""
        self.is_in_doubt = False
        """Under a drafted rule, a replacement or an item of a list leaves out a field that had a value."""
        self._how = how
        self._pairs = 0
        self._took_effect = False
        self._sent_back: set[str] = set()
        """Sent as they were before, and now otherwise. The server may work them out from what did change."""
        self._has_instructions = any(isinstance(at(sent, path), dict) for path in self.unread)
        """The call holds a whole object that cannot be read back, which may tell the server to set other values."""
        places = {str(key): str(key) for key in sent} if how.fields is None else how.places
        if isinstance(seen, str):
            self._in_text({path: at(sent, path) for path in places}, seen, before)
        elif how.fields is None and isinstance(seen, dict):
            self._members("", "", sent, seen, before)
        else:
            for path, place in places.items():
                self._field(path, place, at(sent, path), at(seen, place), at(before, place))
                if self.results.get(path) and self._is_explained(at(sent, path), place, seen, before):
                    self.results[path] = SIMILAR
        if self._took_effect:
            self.results |= dict.fromkeys(self._sent_back, SIMILAR)

    def paths(self, wanted: Likeness) -> list[str]:
        return sorted(path for path, found in self.results.items() if found is wanted)

    def _note(self, path: str, found: Likeness) -> None:
        self.results[path] = max(found, self.results.get(path, SAME))  # two paths are alike if a key has a dot

    def _members(self, path: str, place: str, sent: dict[Any, Any], seen: dict[Any, Any], before: Any) -> None:
        for key in {*sent, *seen}:
            inner, value = below(path, key), member(sent, key)
            if path and self._is_kept_in_another_list(key, sent, seen) and self._how.is_asked(inner):
                self._note(inner, SIMILAR)
            elif not path and key not in seen and inner not in self._how.skip and (value == "" or inner[:1] == "_"):
                self._note(inner, SIMILAR)  # it may be a query's `_xsrf` or cache buster, which `args` holds too
            else:
                self._field(inner, below(place, key), value, member(seen, key), member(before, key))
        # What an update leaves alone is no addition.
        merges = self._how.write in ("update", "merge") and not self._how.is_masked(path)
        if self._has_additions(path, sent, seen, before if merges else None):
            self._note(path or "the thing", SIMILAR)

    def _field(self, path: str, place: str, sent: Any, seen: Any, before: Any) -> None:
        how = self._how
        if how.is_masked(path):
            self.written.add(place)
        elif not how.is_sent(path, sent):
            replaces = how.write == "replace" or (how.unset is not None and not how.mask)
            if replaces and how.is_asked(path) and not how.is_empty(seen) and not is_servers_own(path):
                self.left_over = True
                self.is_in_doubt |= how.write == "replace" and how.answers_for(path) and seen == before
            return
        if how.is_exempt(path) or (path in how.skip and sent in (None, "")):
            return
        if how.is_masked(path) and how.is_empty(sent):
            is_gone = how.is_empty(seen) or ("*" in how.mask and is_servers_own(path))
            self._note(path, SAME if is_gone else OTHER if seen == before else SIMILAR)
        elif isinstance(sent, dict) and sent and path not in how.skip and (isinstance(seen, dict) or _is_absent(seen)):
            shown = seen if isinstance(seen, dict) else {}
            self._members(path, place, sent, shown, before)
            if _is_absent(seen) and how.write != "merge":  # even if it held only nulls
                self._note(path, SIMILAR)
            may_replace = how.is_masked(path) or (how.write in ("replace", "update") and how.is_exact(path))
            if may_replace and seen == before and self._extra_keys(path, sent, shown):
                self._note(path, SIMILAR)  # it may have been sent to take the others away
        else:
            self.written.add(place)
            self._value(path, sent, seen, before)
            if how.answers_for(path) and all(isinstance(one, list) for one in (sent, seen, before)):
                self.is_in_doubt |= leave_out_a_field(how, path, sent, seen, before)

    def _value(self, path: str, sent: Any, seen: Any, before: Any) -> None:
        """Compares one value, as far as the look before makes a difference more or less certain."""
        how, is_sent_back = self._how, _equal(sent, before)
        if is_sent_back and not how.is_empty(seen) and (has_moved_on(path, sent, seen) or _counts_up(path, sent, seen)):
            return  # it only says which state of the thing the caller saw
        found, is_unchanged = self.compare(path, sent, seen), before is not NOT_SEEN and before == seen
        clears = sent == "" or (sent is None and (how.write == "merge" or how.is_exact(path)))
        if found and clears and is_unchanged and not _has_no_value(how, seen):
            found = OTHER  # but to some servers, a null in any other update is a field that was not sent
        elif found is OTHER and not is_unchanged and before is not NOT_SEEN:
            was_instructed = self._has_instructions and not how.is_empty(seen)
            found = SIMILAR if was_instructed or may_follow(sent, before, seen) else OTHER
        self._note(path, found)
        self._took_effect |= found is SAME and before not in (NOT_SEEN, seen)
        if found is OTHER and is_sent_back and seen and type(seen) in (str, int, float):
            self._sent_back.add(path)

    def compare(self, path: str, sent: Any, seen: Any) -> Likeness:
        found = self._likeness(path, sent, seen)
        # A server may well keep another value for these, or none.
        is_own = is_servers_own(path) and not isinstance(sent, bool) and not _points_at_a_thing(path)
        is_secret = isinstance(sent, str | bytes) and holds_a_secret(path)
        return min(found, SIMILAR) if is_own or is_secret or path in self._how.skip else found

    def _likeness(self, path: str, sent: Any, seen: Any) -> Likeness:
        how = self._how
        self._pairs += 1
        if self._pairs > _MAX_PAIRS:
            raise Undecidable("there is too much data to compare")
        if _is_absent(seen):
            return self._of_nothing(path, sent, seen)
        if isinstance(sent, dict) and isinstance(seen, dict):
            return self._of_maps(path, sent, seen)
        if isinstance(sent, list) and isinstance(seen, list):
            return self._of_lists(path, sent, seen)
        if sent is None or sent == "":
            return SAME if sent == seen else SIMILAR  # the server may have a default for it
        if isinstance(sent, dict | list) or isinstance(seen, dict | list):
            if type(sent) not in (str, int) or not isinstance(seen, dict) or not seen:
                return OTHER if how.is_empty(seen) and not how.is_empty(sent) else SIMILAR
            found = of_reference(sent, seen)
        else:
            found = likeness(sent, seen)
        return max(found, SIMILAR) if how.is_exact(path) and sent != seen else found

    def _of_nothing(self, path: str, sent: Any, seen: Any) -> Likeness:
        how = self._how
        if sent is None:
            return SIMILAR if seen is MISSING and how.is_exact(path) and how.write == "create" else SAME
        if (how.partial and seen is MISSING) or sent == {}:
            return SIMILAR
        return OTHER if how.is_exact(path) or not how.is_empty(sent) else SIMILAR  # an empty value may be left out

    def _of_maps(self, path: str, sent: dict[Any, Any], seen: dict[Any, Any]) -> Likeness:
        """Compares two maps whole, with no look before. The items of a list are compared in this way."""
        worst = SIMILAR if self._has_additions(path, sent, seen, None) or (seen and not sent) else SAME
        for key, value in sent.items():
            if self._how.is_sent(inner := below(path, key), value) and not self._how.is_exempt(inner):
                worst = max(worst, self.compare(inner, value, member(seen, key)))
        return worst

    def _of_lists(self, path: str, sent: list[Any], seen: list[Any]) -> Likeness:
        if _equal(sent, seen):
            return SAME
        in_order = OTHER
        if len(sent) == len(seen):
            in_order = max(self._likeness(path, *pair) for pair in zip(sent, seen, strict=True))
            if in_order is SAME or (path in self._how.sets and self._are_same_in_any_order(path, sent, seen)):
                return SAME
        wanted, shown = ({repr(item): item for item in items} for items in (sent, seen))
        for key in wanted.keys() - shown.keys() if in_order is OTHER else ():
            if all(self._likeness(path, wanted[key], item) is OTHER for item in shown.values()):
                return OTHER
        # Every item is there. A server may sort a list, drop what is repeated, or add items of its own.
        return OTHER if len(shown) > len(wanted) and self._how.is_exact(path) else SIMILAR

    def _are_same_in_any_order(self, path: str, sent: list[Any], seen: list[Any]) -> bool:
        left = sorted(seen, key=repr)
        for item in sorted(sent, key=repr):  # so that equal items meet at the first try
            partner = next((i for i, other in enumerate(left) if self._likeness(path, item, other) is SAME), None)
            if partner is None:
                return False
            del left[partner]
        return True

    def _has_additions(self, path: str, sent: dict[Any, Any], seen: dict[Any, Any], kept: Any) -> bool:
        """`kept` is the map as it was before, if its keys may stay."""
        if self._how.has_defaults(path) and not self._how.is_masked(path):
            return False
        added = (key for key in self._extra_keys(path, sent, seen) if not self._how.is_exempt(below(path, key)))
        return any(member(kept, key) is MISSING for key in added)

    def _extra_keys(self, path: str, sent: dict[Any, Any], seen: dict[Any, Any]) -> list[Any]:
        is_callers = self._how.is_exact(path) and path not in _THE_THING
        return [key for key in seen.keys() - sent.keys() if is_callers or not is_servers_own(str(key))]

    def _in_text(self, values: dict[str, Any], text: str, before: Any) -> None:
        """Prose does not show where a value ends, and may leave a field out. So only the value alone proves it, and
        only a text that stands still is an alarm."""
        sent = {path: value for path, value in values.items() if value is not MISSING and path not in self._how.skip}
        shown = letters(text)
        for path, value in sent.items():
            has_a_place = letters(path) in shown or (len(sent) == 1 and self._how.write == "replace")
            words = value[:_LONGEST_SHOWN].split() if isinstance(value, str) and has_a_place else []
            is_lost = text == before and any(letters(word) not in shown for word in words)
            self._note(path, SAME if value == text else OTHER if is_lost else SIMILAR)
        if sent:
            self.written.add("")

    def _is_kept_in_another_list(self, key: Any, sent: dict[Any, Any], seen: dict[Any, Any]) -> bool:
        """A protobuf message may offer several lists for one thing, of which the server fills one."""
        if self._how.unset is None or not sent.get(key) or not isinstance(sent[key], list) or seen.get(key):
            return False
        return any(isinstance(item, list) and len(item) > len(sent.get(other) or ()) for other, item in seen.items())

    def _is_explained(self, sent: Any, place: str, seen: Any, before: Any) -> bool:
        """Whether the fields beside one that differs show a habit of the server's that would account for it."""
        holder, now, was = at(seen, place.rpartition(".")[0]), at(seen, place), at(before, place)
        if not isinstance(holder, dict):
            return False
        if now is MISSING and was is MISSING and self._how.unset is None:
            # A read that spells out its empty fields would show a lost one as empty, so this one may be input only.
            return sum(value is None or (type(value) is type(sent) and not value) for value in holder.values()) > 1
        # A start that has passed may be moved to the time of the write.
        stamps = (value for name, value in holder.items() if is_servers_own(str(name)) and name != place)
        is_new_time = now != was and as_time(now) is not None and "start" in letters(place)
        return is_new_time and any(as_time(stamp) and likeness(now, stamp) < OTHER for stamp in stamps)


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) is isinstance(other, bool)  # to Python, true is 1


def _is_absent(value: Any) -> bool:
    return value is MISSING or value is None


def _has_no_value(how: How, value: Any) -> bool:
    """Whether it counts as unset. A 0 and a false are values, except in protobuf."""
    return how.is_empty(value) and (how.unset is not None or not isinstance(value, int | float))


def _counts_up(path: str, old: Any, new: Any) -> bool:
    return path.lower().endswith("version") and type(old) is type(new) is int and new == old + 1


def _points_at_a_thing(path: str) -> bool:
    """Deep down, an id is the caller's choice, as in `order.owner.id`."""
    parent, _, name = path.rpartition(".")
    return name == "id" and parent not in _THE_THING


def _keys(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(item)
