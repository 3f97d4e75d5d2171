"""What else differs between the two looks, beside what the call sent."""

import re
from collections.abc import Collection
from datetime import UTC

from effectcheck.compare.answers import PAGE_SIZES
from effectcheck.compare.field_names import is_servers_own, moves_with_each_write
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.states import is_state_field, stems_of
from effectcheck.compare.inferred.terms import Aim, Remark, Sent, is_empty, shown
from effectcheck.compare.inferred.things import is_a_thing
from effectcheck.compare.likeness import as_time, letters
from effectcheck.core.actions import Action, identifier_kind, nouns_in, stem
from effectcheck.core.claims import leaves
from effectcheck.core.tool_names import word_set, words_in

_OF_THE_READ = word_set("took elapsed delta age uptime")
_COUNT_UP = word_set("version revision seq sequence")
_MEASURES = word_set("count num size length len bytes characters chars")
_FIGURE = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_REPLACING = ("put", "replace")
"""What these leave out may lawfully go."""
_CLOCK_SECONDS = 120
_WIDEST_ZONE_SECONDS = 14 * 3600
_SOMETHING_ELSE = "Something else was changed or lost."


def is_clock(part: Part, now: float) -> bool:
    """A field that each write moves, or one that has become the present time."""
    if moves_with_each_write(part.name):
        return not part.is_gone
    if time := as_time(part.new):
        gap = abs(time.replace(tzinfo=time.tzinfo or UTC).timestamp() - now)
        if time.tzinfo is None and gap <= _WIDEST_ZONE_SECONDS:  # it is in the server's own zone
            gap = min(gap % 1800, -gap % 1800)
        return gap < _CLOCK_SECONDS and len(part.new) > len("2000-01-01")
    return type(part.new) in (int, float) and any(abs(part.new / 1000**n - now) < _CLOCK_SECONDS for n in range(4))


def may_be_cut_short(items: Part, aim: Aim) -> bool:
    """Many reads give only the first page of a list, and do not say so."""
    return aim.has_more or (isinstance(items.new, list) and len(items.new) in PAGE_SIZES)


def described(part: Part) -> str:
    """One difference, in a few words."""
    holder = next((one for one in part.upwards() if one.is_item and one is not part and one.keyed_by), None)
    name = part.name or "the answer"
    name += f" of {holder.keyed_by} {shown(holder.value[holder.keyed_by])}" if holder else ""
    if part.is_item:
        item = f"{part.keyed_by} {shown(part.value[part.keyed_by])}" if part.keyed_by else shown(part.value, name)
        return f"{name} {'gained' if is_empty(part.old) else 'lost'} {item}"
    if is_empty(part.old):
        return f"{name} is now {shown(part.new, name)}"
    return f"{name} was {shown(part.old, name)}, and is now {'empty' if part.is_gone else shown(part.new, name)}"


class SideEffects:
    """`things` are what the call wrote, and `written` the parts that it accounts for."""

    def __init__(self, sent: Sent, aim: Aim, things: Collection[Part], written: Collection[Part]) -> None:
        self.losses: list[Remark] = []
        self.possible_losses: list[Remark] = []
        """Gone, but perhaps for a good reason."""
        self.alterations: list[Remark] = []
        self._sent = sent
        self._aim = aim
        self._things = things
        self._written = written
        self._holders = {holder for part in written for holder in part.upwards()}
        whole = [part for part in written if not any(holder.is_item for holder in part.upwards())]
        self._envelopes = {holder for part in whole if part.is_gone for holder in part.upwards()}
        """They went along with their one thing."""
        self._is_in_a_list = all(any(one.is_item for one in thing.upwards()) for thing in things)
        self._lists = {part.parent for part in written if part.is_item and part.is_new}
        texts = [value for _, value in leaves(sent.args) if isinstance(value, str) and len(value) < 2**16]
        self._texts = [text for text in map(letters, texts) if len(text) > 2]
        states = [part for part in written if is_state_field(part) and part.has_changed]
        said = [word for part in states for side in (part.old, part.new) for word in words_in(str(side))]
        said += [word for part in written if isinstance(part.new, bool) for word in words_in(part.name)]
        self._states = stems_of(sent.wording) | set(map(stem, said)) - {"is"}

    def consider(self, part: Part) -> None:
        holders = list(part.upwards())
        if any(holder in self._written for holder in holders) or self._is_counter(part) or self._sums_up(part):
            return
        if identifier_kind(part.name) and str(part.old) == str(part.new):
            return
        if part in self._envelopes or (part in self._holders and part.is_new) or (part.is_new and not part.new):
            return
        is_inside = any(holder in self._things for holder in holders)
        if is_inside and not part.is_item and self._follows(part):
            return
        remark = Remark(f"The call did not name it, but {described(part)}.", _SOMETHING_ELSE)
        if self._is_lost(part):
            if part.is_item and part.parent and self._may_be_pushed_out(part.parent):
                # A page with the newest first drops its last item. Any other may as well be lost.
                is_last = part.old is part.parent.old[-1] and len(part.parent.old) > 2
                is_plain = is_last and (part.parent.children[0].is_new or self._aim.has_more)
                self.possible_losses += [] if is_plain else [remark]
                return
            is_sure = (
                (is_inside or not self._sent.crowded)
                and not self._aim.may_lag
                and (part.is_item or not is_servers_own(part.name))
            )
            is_sure &= not (is_inside and self._sent.wording.verb in _REPLACING)
            if self._is_named(part):
                self.alterations.append(remark)
            else:
                (self.losses if is_sure and not self._may_be_meant(part) else self.possible_losses).append(remark)
        elif part.is_item and is_empty(part.old):
            # An entry in a history is no harm. One more item beside the call's own may be.
            is_beside = part.parent in self._lists or (is_inside and not isinstance(part.new, dict))
            if is_beside and (is_inside or not self._sent.crowded):
                self.alterations.append(remark)
        elif is_inside or not self._sent.crowded:
            self.alterations.append(remark)

    def _is_lost(self, part: Part) -> bool:
        if self._sent.zero_is_unset and part.old and (not part.new or str(part.new).endswith("UNSPECIFIED")):
            return True
        return part.is_gone

    def _is_named(self, part: Part) -> bool:
        """By the tool's name, as `clear_tags` names the tags."""
        return not part.is_item and bool(nouns_in(part.name) & (self._sent.wording.nouns - self._aim.nouns))

    def _may_be_meant(self, part: Part) -> bool:
        """All that belongs to a thing goes or moves with it. And a delete may name an item in a way of its own."""
        wording = self._sent.wording
        if part.parent is None:
            is_all_named = all(path in self._aim.address for path in self._sent.args)
            return wording.verb in ("move", "rename") or (wording.action is Action.REMOVE and is_all_named)
        is_the_only_one = part.is_item and sum(one.is_gone for one in part.parent.children) == 1 and not self._written
        return wording.action is Action.REMOVE and is_the_only_one and bool(nouns_in(part.name) & wording.nouns)

    def _is_counter(self, part: Part) -> bool:
        words = words_in(part.name)
        if part.is_item or not words or not {type(part.old), type(part.new)} <= {int, float}:
            return False
        if not _OF_THE_READ.isdisjoint(words) or (not _COUNT_UP.isdisjoint(words) and part.new > part.old):
            return True
        counts_things = words[-1].endswith("s") and abs(part.new - part.old) == 1 and not identifier_kind(part.name)
        is_a_measure = counts_things or not _MEASURES.isdisjoint(words)
        if not any(holder in self._things for holder in part.upwards()):
            return is_a_measure or words[0] == "total"
        # In the thing itself, a `size` may as well be one of its values. It follows only a text or a list.
        measured = [one for one in self._written if one.is_item or isinstance(one.value, str | list | dict)]
        return is_a_measure and any(one.is_gone or (one.has_changed and part.new != 0) for one in measured)

    def _sums_up(self, part: Part) -> bool:
        """A figure beside a list that the call changed, as in `"open": 3` or `"Found 3 tickets"`."""
        if not self._is_in_a_list or part.is_gone or any(map(is_a_thing, part.upwards())):
            return False
        return _FIGURE.sub("0", str(part.old)) == _FIGURE.sub("0", str(part.new))

    def _follows(self, part: Part) -> bool:
        """From the new state, as `closed_by` does, or from a text that was sent, as a slug or a URL does."""
        if any(not self._states.isdisjoint(map(stem, words_in(one.name))) for one in part.upwards()):
            return True
        if not isinstance(part.new, str) or len(part.new) > 2**17:
            return False
        now, before = letters(re.sub("<[^<>]*>", "", part.new)), letters(str(part.old))
        is_derived = not {"slug", "url", "uri", "link", "html", "full", "path", "rendered"}.isdisjoint(
            words_in(part.name)
        )
        return is_derived and any(text in now and text not in before for text in self._texts)

    def _may_be_pushed_out(self, items: Part) -> bool:
        has_room = self._sent.wording.action is Action.REMOVE or len(items.old) != len(items.value)
        return not has_room and may_be_cut_short(items, self._aim)
