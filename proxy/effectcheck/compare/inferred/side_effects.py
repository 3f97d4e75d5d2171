"""What else differs between the two looks, beside what the call sent."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile

from effectcheck.compare.answers import PAGE_SIZES
from effectcheck.compare.field_names import is_servers_own, is_unordered
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.places import is_akin
from effectcheck.compare.inferred.states import is_state_field, stems_of
from effectcheck.compare.inferred.terms import Aim, Remark, Sent, is_empty, is_key, shown
from effectcheck.compare.inferred.things import is_a_thing
from effectcheck.compare.inferred.upkeep import differ_only_in_figures, goes_with_a_state, is_a_log_entry, is_counter
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identifier_kind, nouns_in, singular, stem, wording_of
from effectcheck.core.claims import leaves
from effectcheck.core.tool_names import word_set, words_in

_REPLACING = word_set("put replace set upsert save write store")
"""What these leave out of a whole thing may lawfully go."""
_MADE_OF_A_TEXT = word_set("slug url uri link html full path rendered")
_DERIVED = word_set("display full prefixed qualified sort")
_SOMETHING_ELSE = "Something else was changed or lost."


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
    """`things` are what the call wrote, and `written` the parts that it accounts for.

    A difference is harmless only if it surely follows from the call, and a loss only if it hardly can.
    """

    def __init__(
        self, sent: Sent, aim: Aim, things: Collection[Part], written: Collection[Part], *, has_gaps: bool = False
    ) -> None:
        """`has_gaps` says that some of what was sent was not found, and so may be what changed the rest."""
        self._has_gaps = has_gaps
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
        self._keys = {str(one[key]) for part in things if isinstance(one := part.value, dict) for key in _keys(part)}
        states = [part for part in written if is_state_field(part) and part.has_changed]
        flags = [part for part in written if isinstance(part.new, bool)]
        said = [word for part in states for side in (part.old, part.new) for word in words_in(str(side))]
        said += [word for part in flags for word in words_in(part.name)]
        self._states = stems_of(sent.wording) | set(map(stem, said)) - {"is"}
        self._moves_on = bool(states) or sent.wording.action is Action.MARK or sent.wording.verb in ("move", "toggle")
        """It puts the thing into another state or place."""

    @cached_property
    def _values(self) -> list[str | int]:
        """Those that the call sent. Most calls change nothing else, and so never need them."""
        return [value for _, value in leaves(self._sent.args) if is_key(value) and len(str(value)) < 2**16]

    @cached_property
    def _texts(self) -> list[str]:
        return [text for value in self._values if isinstance(value, str) and len(text := letters(value)) > 2]

    @cached_property
    def _words(self) -> set[str]:
        return _words_of(self._values)

    def consider(self, part: Part) -> None:
        holders = list(part.upwards())
        is_inside = any(holder in self._things for holder in holders)
        if any(holder in self._written for holder in holders) or self._is_harmless(part, is_inside=is_inside):
            return
        remark = Remark(f"The call did not name it, but {described(part)}.", _SOMETHING_ELSE)
        is_ours = is_inside or not self._sent.crowded
        if not self._is_lost(part):
            self.alterations += [remark] if is_ours and not self._is_a_harmless_item(part, is_inside=is_inside) else []
        elif part.is_item and part.parent and self._may_be_pushed_out(part.parent):
            # A page with the newest first drops its last item. Any other may as well be lost.
            is_last = part.old is part.parent.old[-1] and len(part.parent.old) > 2
            is_plain = is_last and (part.parent.children[0].is_new or self._aim.has_more)
            self.possible_losses += [] if is_plain else [remark]
        elif self._is_named(part):
            self.alterations.append(remark)
        elif not is_ours or self._aim.may_lag or self._may_be_meant(part) or self._may_follow(part, is_inside):
            self.possible_losses.append(remark)
        else:
            self.losses.append(remark)

    def consider_order(self, thing: Part) -> None:
        """Notes each list of plain values whose order has changed. Pairing the items by value would hide that."""
        for part in thing.children:
            if type(part.old) is type(part.new) is list and part.has_changed and not is_unordered(part.name):
                is_plain = all(map(is_key, part.old)) and not any(item.has_changed for item in part.children)
                if is_plain and part not in self._holders:
                    self.alterations.append(Remark(f"The order of {part.name} has changed.", _SOMETHING_ELSE))

    def _is_harmless(self, part: Part, *, is_inside: bool) -> bool:
        if is_counter(part, self._written, is_in_the_thing=is_inside) or self._sums_up(part):
            return True
        if identifier_kind(part.name) and str(part.old) == str(part.new):
            return True
        if part in self._envelopes or (part in self._holders and part.is_new) or (part.is_new and not part.new):
            return True
        if is_inside:
            return not part.is_item and (self._follows(part) or self._mirrors(part))
        return self._is_the_other_end(part)

    def _mirrors(self, part: Part) -> bool:
        """Whether it repeats a text that the call replaced, as `display_name` may repeat the name."""
        if not isinstance(part.old, str) or _DERIVED.isdisjoint(words_in(part.name)):
            return False
        texts = (one for one in self._written if type(one.old) is type(one.new) is str and len(one.old) > 2)
        return any(part.new == part.old.replace(one.old, one.new, 1) for one in texts)

    def _is_the_other_end(self, part: Part) -> bool:
        """Whether another thing, which the call names, has lost its link to this one, as this one has lost its own."""
        other = part.parent.parent if part.is_item and part.parent else None
        if other is None or not part.is_gone or str(part.old) not in self._keys or not other.keyed_by:
            return False
        key = other.value[other.keyed_by]
        # A list of the same name holds the link in the other direction, which is a link of its own.
        lists = (one for one in self._written if isinstance(one.old, list) and one.name != part.name)
        return any(item.is_gone and item.old == key for one in lists for item in one.children)

    def _is_a_harmless_item(self, part: Part, *, is_inside: bool) -> bool:
        """A new entry in a history, or a new thing of another kind. One more beside the call's own may be harm."""
        if not part.is_item or not is_empty(part.old) or part.parent in self._lists:
            return False
        return not is_inside or is_a_log_entry(part, self._sent.now)

    def _is_lost(self, part: Part) -> bool:
        if self._sent.zero_is_unset and part.old and (not part.new or str(part.new).endswith("UNSPECIFIED")):
            return True
        return part.is_gone

    def _is_named(self, part: Part) -> bool:
        """Whether the tool's name mentions this part, as `clear_tags` mentions the tags."""
        return not part.is_item and bool(nouns_in(part.name) & (self._sent.wording.nouns - self._aim.nouns))

    def _may_be_meant(self, part: Part) -> bool:
        """All that belongs to a thing goes or moves with it. And a delete may name an item in a way of its own."""
        wording = self._sent.wording
        if part.parent is None:
            is_all_named = all(path in self._aim.address for path in self._sent.args)
            return wording.verb in ("move", "rename") or (wording.action is Action.REMOVE and is_all_named)
        is_the_only_one = part.is_item and sum(one.is_gone for one in part.parent.children) == 1 and not self._written
        return wording.action is Action.REMOVE and is_the_only_one and bool(nouns_in(part.name) & wording.nouns)

    def _may_follow(self, part: Part, is_inside: bool) -> bool:
        """Whether an honest server could have a reason for this loss."""
        wording = self._sent.wording
        if (not part.is_item and is_servers_own(part.name)) or self._is_hinted_at(part) or _is_a_window(part):
            return True
        if self._has_gaps and _is_rewritten(part):
            return True
        if not is_inside:
            is_advice = not any(map(is_a_thing, part.parent.upwards() if part.parent else ())) and is_key(part.old)
            return self._refers_to_the_thing(part) or (is_advice and self._aim.at_one_thing)
        if wording.verb in _REPLACING and (wording.verb in ("put", "replace") or wording.nouns <= self._aim.nouns):
            return True
        if any(holder.new == value for holder in part.upwards() for value in self._maps_sent()):
            return True  # the map may be meant to take the place of the old one
        # With its state go the marks of that state, but no text that someone wrote.
        return self._moves_on and is_key(part.old) and len(str(part.old).split()) == 1

    def _maps_sent(self) -> list[object]:
        return [value for value in self._sent.args.values() if isinstance(value, dict) and value]

    def _is_hinted_at(self, part: Part) -> bool:
        """Whether the call hints that this part will go.

        The hint may be its verb, as `unassign` is for `assignee`, an argument such as `clear_due`, or the item itself.
        """
        if is_akin(part.name, [self._sent.wording.verb]):
            return True
        if part.is_item and isinstance(part.old, str) and _words_of([part.old]) <= self._words:
            return True
        if part.keyed_by and any(key.value == str(part.old[part.keyed_by]) for key in self._aim.keys[-1:]):
            return any(map(identifier_kind, self._sent.args))  # it is the thing itself, which may have a new name
        if part.keyed_by and self._sent.args.get(part.keyed_by, MISSING) == part.old[part.keyed_by]:
            return self._sent.wording.action is not Action.REMOVE  # as a quantity of 0 takes an item out
        for name, value in self._sent.args.items():
            words = words_in(name)
            if wording_of(name).action is Action.REMOVE or "replace" in words:
                values = [one for _, one in leaves({name: value})]
                if is_akin(part.name, words) or part.old in values or part.name in values:
                    return True
        return False

    def _refers_to_the_thing(self, part: Part) -> bool:
        """Whether it may go with a thing that is removed or moved: a child, a link, or the thing in its old place."""
        if not self._moves_on and self._sent.wording.action is not Action.REMOVE:
            return False
        held = [value for thing in self._things for _, value in leaves({"": thing.old})]
        if isinstance(part.old, str) and part.old in held:
            return True  # a list of all tags drops one that only this thing had
        named = leaves({part.name: part.old})
        values = [str(value) for path, value in named if isinstance(value, str) or _may_be_a_reference(path, part)]
        return any(value.partition(".")[0] in self._keys or value in self._keys for value in values)

    def _sums_up(self, part: Part) -> bool:
        """A figure beside a list that the call changed, as in `"open": 3` or `"Found 3 tickets"`."""
        if not self._is_in_a_list or part.is_gone or any(map(is_a_thing, part.upwards())):
            return False
        return differ_only_in_figures(part)

    def _follows(self, part: Part) -> bool:
        """Whether it follows from the new state, as `closed_by` does, or from a sent text, as a slug does."""
        inside = takewhile(lambda one: one not in self._things, part.upwards())
        if any(goes_with_a_state(one.name, self._states) for one in inside):
            return True
        if isinstance(part.new, bool) and words_in(part.name)[:1] == ["has"]:
            is_added = self._sent.wording.action is not Action.REMOVE
            return part.new is is_added and bool(nouns_in(part.name) & self._sent.wording.nouns)
        if is_state_field(part) and isinstance(part.new, str) and self._names_the_state(part.new):
            return True
        if not isinstance(part.new, str) or len(part.new) > 2**17 or _MADE_OF_A_TEXT.isdisjoint(words_in(part.name)):
            return False
        now, before = letters(re.sub("<[^<>]*>", "", part.new)), letters(str(part.old))
        return any(text in now and text not in before for text in self._texts)

    def _names_the_state(self, state: str) -> bool:
        """Whether the tool's name has it, as `set_blocker` has `blocked`."""
        wording = self._sent.wording
        # `set_approver` and `set_publish_date` only fill in a field of that name.
        taken = self._aim.nouns | nouns_in(" ".join(self._sent.args))
        words = [word for word in wording.words if not word.startswith("un") and singular(word) not in taken]
        is_named = tuple(words_in(state)) == wording.words or (state.isalpha() and is_akin(state, words))
        return is_named and wording.action in (Action.SET, Action.ADD, Action.OTHER)

    def _may_be_pushed_out(self, items: Part) -> bool:
        has_room = self._sent.wording.action is Action.REMOVE or len(items.old) != len(items.value)
        return not has_room and may_be_cut_short(items, self._aim)


def _words_of(values: Collection[object]) -> set[str]:
    return {word for value in values for word in re.findall(r"\w+", str(value)) or [str(value)]}


def _keys(thing: Part) -> list[str]:
    return [name for name in (thing.keyed_by, "id") if name in thing.value]


def _may_be_a_reference(path: str, part: Part) -> bool:
    """Most numbers are amounts, and equal an id only by chance."""
    name = path.rpartition(".")[2]
    return is_key(part.old) or bool(identifier_kind(name)) or "parent" in words_in(name)


def _is_rewritten(item: Part) -> bool:
    """Whether it is a piece of writing in a list that has gained another, as a list of lines does with an edit."""
    is_writing = item.is_item and isinstance(item.old, str) and len(item.old.split()) > 1
    return is_writing and item.parent is not None and any(one.is_new for one in item.parent.children)


def _is_a_window(item: Part) -> bool:
    """Whether it dropped off one end of a list that gained an item at the other, as the latest events do."""
    items = item.parent
    if not (item.is_item and items and isinstance(items.new, list) and len(items.new) == len(items.old) > 2):
        return False
    return bool(items.old[:-1] == items.new[1:] or items.old[1:] == items.new[:-1])
