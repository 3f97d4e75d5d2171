"""Compares what a call sent with what a read shows.

A field is as it was sent, or plainly is not, or differs in a way that an honest server and a lost write could both
explain. The last is undecidable: neither an alarm nor a pass.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from effectcheck.compare.envelopes import envelope_of
from effectcheck.compare.field_names import (
    is_digest,
    is_key,
    is_operator,
    is_secret,
    is_servers_own,
    is_start,
    lists_people,
)
from effectcheck.compare.leftovers import in_doubt
from effectcheck.compare.likeness import (
    Likeness,
    is_duration,
    is_later,
    letters,
    likeness,
    may_follow,
    of_reference,
    times_said,
)
from effectcheck.compare.patching import as_merge_patch
from effectcheck.core.observation import Undecidable

_MISSING: Any = type("Missing", (), {})()
_UNKNOWN: Any = type("Unknown", (), {})()

_MAX_PAIRS = 250_000
_LONGEST_SHOWN = 1000


class How(msgspec.Struct, forbid_unknown_fields=True):
    """The keys are described in docs/suggest.md."""

    before: Any = _UNKNOWN
    fields: list[str] | dict[str, str] | None = None
    skip: set[str] = set()
    sets: set[str] = set()
    exact: set[str] = set()
    write: Literal["create", "replace", "update", "merge"] | None = None
    partial: bool = False
    unset: list[str] | None = None
    mask: list[str] = []
    others_but: set[str] | None = None


def differences(sent: Any, seen: Any, how: dict[str, Any]) -> list[str]:
    """The fields of `sent` that `seen` plainly does not hold."""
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
    places = settings.fields if isinstance(settings.fields, dict) else {path: path for path in settings.fields or ()}
    if envelope := envelope_of(sent, seen, places.values(), partial=settings.partial):
        seen, settings.before = seen[envelope], settings.before and _at(settings.before, envelope)
    found = _Comparison(settings, sent, seen, settings.before)
    if found.other:
        return sorted(found.other)
    if found.unsure:
        raise Undecidable(f"{min(found.unsure)} is not shown as it was sent, but the server may have its own form")
    if settings.others_but is not None:
        _require_no_other_loss(settings, [*places, *settings.others_but], sent, seen)
    if not found.compared and settings.fields and "body" in sent.keys() - {*settings.fields, *settings.skip}:
        raise Undecidable("the body is not made of fields")
    if settings.write not in (None, "create") and settings.before is not None:
        _require_proof(found, settings, sent, seen)
    return []


def _require_no_other_loss(how: How, listed: Iterable[str], sent: dict[str, Any], seen: Any) -> None:
    def holds(name: str, value: Any, now: Any, was: Any) -> bool:
        alone = How(fields=[name], unset=how.unset, mask=how.mask)
        return _Comparison(alone, {name: value}, {name: now}, {name: was}).holds

    known = {path.partition(".")[0] for path in listed}
    others = {str(name): value for name, value in sent.items() if name not in known}
    if lost := min(in_doubt(others, seen, how.before, holds), default=None):
        raise Undecidable(f"{lost} is not shown as it was sent, but the server may not be meant to keep it")


def _require_proof(found: "_Comparison", how: How, sent: Any, seen: Any) -> None:
    """An update that holds may have been lost all the same, if what it changed is out of sight."""
    if not found.compared and not (how.write == "replace" and not found.unread and how.before is not _UNKNOWN):
        raise Undecidable("the call sent nothing that can be read back")
    if found.unread and (how.before is _UNKNOWN or _Comparison(how, sent, how.before, None).holds):
        raise Undecidable(f"{min(found.unread)} cannot be read back, and nothing else shows that the call took effect")
    if found.left_over and how.before in (_UNKNOWN, seen):
        raise Undecidable("nothing changed, and the call may have been meant to clear a field that it left out")


class _Comparison:
    def __init__(self, how: How, sent: dict[str, Any], seen: Any, before: Any) -> None:
        self.other: set[str] = set()
        self.unsure: set[str] = set()
        self._how = how
        self.unread = {path for path in how.skip if self._is_asked(path) and not self._is_empty(_at(sent, path))}
        self.compared = False
        self.left_over = False
        """The read shows something that the call did not send, though it may have meant to replace the whole."""
        self._pairs = 0
        self._took_effect = False
        self._followed: set[str] = set()
        """Sent as they were before, and now otherwise. The server may work them out from what did change."""
        self._steered = any(isinstance(_at(sent, path), dict) for path in self.unread)
        """The call holds a whole object that cannot be read back, which may tell the server to set other values."""
        self._replaces = how.write == "replace" or (how.unset is not None and not how.mask)
        listed = [str(key) for key in sent] if how.fields is None else how.fields
        fields = listed if isinstance(listed, dict) else {path: path for path in listed}
        if isinstance(seen, str):
            self._in_text({path: _at(sent, path) for path in fields}, seen, before)
        elif how.fields is None and isinstance(seen, dict):
            self._members("", sent, seen, before)
        else:
            for path, place in fields.items():
                self._field(path, _at(sent, path), _at(seen, place), _at(before, place))
                hidden = how.unset is None and _is_never_shown(_at(sent, path), place, seen, before)
                if path in self.other and (hidden or _is_put_off(_at(sent, path), place, seen, before)):
                    self.other.remove(path)
                    self.unsure.add(path)
        if self._took_effect:
            self.other -= self._followed
            self.unsure |= {path for path in self._followed if not is_digest(path)}

    @property
    def holds(self) -> bool:
        return not self.other and not self.unsure

    def _members(self, prefix: str, sent: dict[Any, Any], seen: dict[Any, Any], before: Any) -> None:
        for key in {*sent, *seen}:
            earlier = before.get(key, _MISSING) if isinstance(before, dict) else _below(before)
            value, path = sent.get(key, _MISSING), f"{prefix}{key}"
            if prefix and self._was_rewritten(value, key, sent, seen) and self._is_asked(path):
                self.unsure.add(path)
            elif not prefix and key not in seen and (value == "" or path.startswith("_")):
                self.unread.add(path)  # as a query's `_xsrf` or cache buster is, which `args` holds too
            else:
                self._field(path, value, seen.get(key, _MISSING), earlier)

    def _field(self, path: str, sent: Any, seen: Any, before: Any) -> None:
        if not self._is_asked(path):
            return
        cleared = path in self._how.mask or ("*" in self._how.mask and "." not in path)
        if path in self._how.skip:
            self.unread |= set() if self._is_empty(sent) else {path}
        elif cleared and self._is_empty(sent):
            gone = self._is_empty(seen) or is_servers_own(path)
            self._note(path, Likeness.SAME if gone else Likeness.OTHER if seen == before else Likeness.UNSURE)
        elif self._is_unsent(path, sent):
            self.left_over |= self._replaces and not self._is_empty(seen) and not is_servers_own(path)
        elif isinstance(sent, dict) and (isinstance(seen, dict) or (sent and seen in (None, _MISSING))):
            self._members(f"{path}.", sent, seen if isinstance(seen, dict) else {}, before)
            more = (
                [key for key in seen.keys() - sent.keys() if not self._is_empty(seen[key])]
                if isinstance(seen, dict)
                else []
            )
            self.compared |= not sent and not seen and not self._is_empty(before) and before is not _UNKNOWN
            self.left_over |= bool(more) and (cleared or not sent)
            as_a_whole = self._how.write in ("replace", "update") and (not sent or self._is_exact(path))
            if as_a_whole and seen == before and any(not is_servers_own(str(key)) for key in more):
                self.unsure.add(path)  # it may have been sent to take the others away
        elif is_secret(path, sent) and sent != seen:
            self.unread.add(path)
        elif is_servers_own(path) and not isinstance(sent, bool) and not (seen is _MISSING and self._is_exact(path)):
            if sent != seen == before and not is_key(path):
                self.unread.add(path)
        else:
            found = self._since(path, sent, seen, before)
            self._note(path, found)
            self._took_effect |= found is Likeness.SAME and before not in (_UNKNOWN, seen)
            if found is Likeness.OTHER and sent == before and seen and type(seen) in (str, int, float):
                self._followed.add(path)

    def _note(self, path: str, found: Likeness) -> None:
        self.compared = True
        if found is Likeness.OTHER:
            self.other.add(path)
        elif found is not Likeness.SAME:
            self.unsure.add(path)

    def _since(self, path: str, sent: Any, seen: Any, before: Any) -> Likeness:
        """The likeness, as far as the look before makes it more or less certain."""
        found, unchanged = self._likeness(path, sent, seen), before is _UNKNOWN or before == seen
        if found is Likeness.LIKE:
            if before is not _UNKNOWN and unchanged and self._clears(path, sent):
                return Likeness.OTHER
            kept = isinstance(sent, list) and isinstance(before, list) and self._keeps_others(path, sent, seen, before)
            moved = isinstance(sent, list) and isinstance(seen, list) and _is_reordered(sent, before, seen)
            return Likeness.UNSURE if unchanged or kept or moved else Likeness.SAME
        if found is Likeness.OTHER and not unchanged:
            if path.lower().endswith("version") and type(sent) is type(seen) is int and seen == sent + 1:
                return Likeness.SAME  # a lock, counted up by the write
            if isinstance(seen, str) and isinstance(before, str) and before and seen == f"{before}{sent}":
                return Likeness.UNSURE  # appended
            if may_follow(sent, before, seen):
                return Likeness.UNSURE
            if not self._is_empty(seen) and (self._steered or (is_duration(sent) and is_duration(seen))):
                return Likeness.UNSURE  # servers keep a duration within bounds of their own
        return found

    def _clears(self, path: str, sent: Any) -> bool:
        """Some servers take a null as a field that was not sent."""
        return sent == "" or (sent is None and (self._how.write == "merge" or self._is_exact(path)))

    def _keeps_others(self, path: str, sent: list[Any], seen: Any, before: list[Any]) -> bool:
        if not isinstance(seen, list) or len(seen) <= len(sent):
            return False
        others = (item for item in seen if all(self._likeness(path, own, item) > Likeness.LIKE for own in sent))
        return any(item in before for item in others)

    def _likeness(self, path: str, sent: Any, seen: Any) -> Likeness:
        self._pairs += 1
        if self._pairs > _MAX_PAIRS:
            raise Undecidable("there is too much data to compare")
        if seen is _MISSING or seen is None:
            return self._of_nothing(path, sent, seen)
        if sent is None or sent == "":
            return Likeness.SAME if self._is_empty(seen) and seen not in (0, False) else Likeness.LIKE  # a default
        if isinstance(sent, dict) and isinstance(seen, dict):
            return self._of_maps(path, sent, seen)
        if isinstance(sent, list) and isinstance(seen, list):
            return self._of_lists(path, sent, seen)
        if isinstance(sent, str | int) and not isinstance(sent, bool) and isinstance(seen, dict) and seen:
            return of_reference(sent, seen)
        if isinstance(sent, str) and isinstance(seen, list) and len(seen) == 1:
            return Likeness.LIKE if likeness(sent, str(seen[0])) is Likeness.SAME else Likeness.UNSURE  # from a form
        if isinstance(sent, dict | list) or isinstance(seen, dict | list):
            return Likeness.OTHER if self._is_empty(seen) and not self._is_empty(sent) else Likeness.UNSURE
        return likeness(sent, seen)

    def _of_nothing(self, path: str, sent: Any, seen: Any) -> Likeness:
        if sent is None or sent == {}:
            return Likeness.SAME
        if self._how.partial and seen is _MISSING:
            return Likeness.UNSURE
        if self._is_exact(path) or not self._is_empty(sent):
            return Likeness.OTHER
        return Likeness.UNSURE if sent in (0, False) and self._how.unset is None else Likeness.SAME  # left out as zero

    def _of_maps(self, path: str, sent: dict[Any, Any], seen: dict[Any, Any]) -> Likeness:
        """Within a list, where an item has no look before of its own."""
        worst = Likeness.SAME
        for key, value in sent.items():
            inner = f"{path}.{key}"
            if inner in self._how.skip or self._is_unsent(inner, value) or is_secret(inner, value):
                continue
            found = self._likeness(inner, value, seen.get(key, _MISSING))
            worst = max(worst, min(found, Likeness.LIKE) if is_servers_own(inner) and key != "id" else found)
        return worst

    def _of_lists(self, path: str, sent: list[Any], seen: list[Any]) -> Likeness:
        if sent == seen and repr(sent) == repr(seen):  # to Python, true is 1
            return Likeness.SAME
        if len(sent) == len(seen):
            in_order = max(self._likeness(path, *pair) for pair in zip(sent, seen, strict=True))
            if in_order <= Likeness.LIKE:
                return in_order
        wanted, shown = ({repr(item): item for item in items} for items in (sent, seen))
        worst = Likeness.SAME if path in self._how.sets else Likeness.LIKE
        for key in wanted.keys() - shown.keys():
            each = (self._likeness(path, wanted[key], item) for item in shown.values())
            if (worst := max(worst, min(each, default=Likeness.OTHER))) is Likeness.OTHER:
                return worst
        if len(seen) < len(sent) and path not in self._how.sets:
            return Likeness.UNSURE  # a repeated item is gone, which is right only in a set
        if len(shown) > len(wanted):
            if self._is_exact(path):
                return Likeness.OTHER
            return max(worst, Likeness.LIKE if len(shown) - len(wanted) <= _may_add(path, seen) else Likeness.UNSURE)
        return Likeness.UNSURE if len(shown) < len(wanted) else worst

    def _in_text(self, values: dict[str, Any], text: str, before: Any) -> None:
        """A read that answers in prose may leave any field out, so only a text that stands still is an alarm."""
        sent = {path: value for path, value in values.items() if value is not _MISSING and path not in self._how.skip}
        texts = [value for value in sent.values() if isinstance(value, str)]
        old, shown = "" if before is None else before, letters(text)
        for path, value in sent.items():
            is_new = isinstance(value, str) and len(value) >= 3 and isinstance(old, str) and value not in old
            # Once more for each other value that holds it.
            is_new = is_new and times_said(value, text) >= sum(times_said(value, one) for one in texts)
            self._note(path, Likeness.SAME if value == text or is_new else Likeness.UNSURE)
            has_a_place = letters(path) in shown or (len(sent) == 1 and self._how.write == "replace")
            words = value[:_LONGEST_SHOWN].split() if isinstance(value, str) and has_a_place else []
            if text == before and any(letters(word) not in shown for word in words):
                self.other.add(path)

    def _was_rewritten(self, value: Any, key: Any, sent: dict[Any, Any], seen: dict[Any, Any]) -> bool:
        """A message may offer several lists for one thing, of which the server fills one."""
        if self._how.unset is None or not value or not isinstance(value, list) or seen.get(key):
            return False
        return any(isinstance(item, list) and len(item) > len(sent.get(other) or ()) for other, item in seen.items())

    def _is_asked(self, path: str) -> bool:
        mask = self._how.mask
        return not mask or any(one in ("*", path) or _is_under(one, path) or _is_under(path, one) for one in mask)

    def _is_exact(self, path: str) -> bool:
        return any(one in ("", path) or _is_under(path, one) for one in self._how.exact)

    def _is_unsent(self, path: str, value: Any) -> bool:
        if value is _MISSING:
            return True
        return self._how.unset is not None and self._is_empty(value) and not self._is_exact(path)

    def _is_empty(self, value: Any) -> bool:
        unset = self._how.unset
        if isinstance(value, dict) and unset is not None:
            return all(map(self._is_empty, value.values()))
        if isinstance(value, str) and unset is not None:
            return value in ("", "0s", *unset) or value.endswith("UNSPECIFIED")
        return value is _MISSING or not value


def _is_never_shown(sent: Any, place: str, seen: Any, before: Any) -> bool:
    """A read that spells out its empty fields would show a lost one as empty. One that it omits may be input only."""
    holder = _at(seen, place.rpartition(".")[0])
    if not isinstance(holder, dict) or _at(seen, place) is not _MISSING or _at(before, place) is not _MISSING:
        return False
    return sum(value is None or (type(value) is type(sent) and not value) for value in holder.values()) > 1


def _is_put_off(sent: Any, place: str, seen: Any, before: Any) -> bool:
    """A start that has passed may be moved to the time of the write, which the thing's own stamp shows."""
    holder, start = _at(seen, place.rpartition(".")[0]), _at(seen, place)
    if not is_start(place) or start == _at(before, place) or not is_later(start, sent):
        return False
    stamps = [value for name, value in holder.items() if is_servers_own(str(name))] if isinstance(holder, dict) else []
    return any(isinstance(stamp, str) and likeness(start, stamp) <= Likeness.LIKE for stamp in stamps)


def _is_reordered(sent: list[Any], before: Any, seen: list[Any]) -> bool:
    """The call changed nothing but the order, and the read shows a third one."""
    if not isinstance(before, list) or sent in (before, seen):
        return False
    return sorted(map(repr, sent)) == sorted(map(repr, before))


def _at(value: Any, path: str) -> Any:
    """By a dotted path, whose last key may have dots of its own."""
    if not path:
        return value
    if not isinstance(value, dict):
        return _below(value)
    key, _, rest = (path, "", "") if path in value else path.partition(".")
    return _at(value.get(key, _MISSING), rest)


def _below(value: Any) -> Any:
    return _UNKNOWN if value is _UNKNOWN else _MISSING


def _is_under(path: str, parent: str) -> bool:
    return path.startswith(parent + ".")


def _keys(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(item)


def _may_add(path: str, seen: list[Any]) -> int:
    """A server adds the caller to people, and a part or two of its own. Other values may be a lost list's default."""
    return 2 if all(isinstance(item, dict) for item in seen) else int(lists_people(path))
