"""Compares a call with a structured answer: finds each thing that it wrote, and weighs what is there."""

from typing import Any

from effectcheck.compare.field_names import is_servers_own
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.removals import Removal
from effectcheck.compare.inferred.side_effects import SideEffects, described, may_be_cut_short
from effectcheck.compare.inferred.states import has_failed, may_have_ended, state_of
from effectcheck.compare.inferred.terms import (
    Aim,
    Comparison,
    Field,
    Grade,
    Remark,
    Sent,
    fields_of,
    is_empty,
    is_key,
    mentions,
    shown,
)
from effectcheck.compare.inferred.things import Certainty, Finder, Thing, way_to
from effectcheck.compare.inferred.upkeep import is_clock, was_made_earlier
from effectcheck.compare.inferred.values import Values
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identified_nouns, identifier_kind, nouns_in

MAX_RECORDS = 200

_MAX_LISTED = 3
_IDEMPOTENT = ("add", "create", "attach", "link", "register", "mkdir")
_ON_SOME_ITEMS = (Action.CREATE, Action.ADD, Action.REMOVE)
_UPDATING = ("update", "patch", "edit", "modify", "change", "replace")


def compare_records(sent: Sent, aim: Aim, before: Any, after: Any) -> Comparison:
    """`before` and `after` are the answers, MISSING for "not found", and NOT_SEEN for no look before."""
    return _Records(sent, aim, Part(before, after)).conclude()


class _Records:
    def __init__(self, sent: Sent, aim: Aim, root: Part) -> None:
        self._sent = sent
        self._aim = aim
        self._root = root
        self._action = sent.wording.action
        self._finder = Finder(sent, aim, root)
        self._differences = [part for part in root.differences() if not is_clock(part, sent.now)]
        self._result = Comparison(
            grade=Grade.NOTHING, changed=None if root.old is NOT_SEEN else bool(self._differences)
        )
        self._things: list[Part] = []
        self._written: set[Part] = set()
        self._faults: list[Remark] = []
        self._doubts: list[Remark] = []
        self._stale: list[Remark] = []
        """What is wrong, if nothing at all has changed."""
        self._gaps: list[Field] = []
        self._is_whole = "and" not in sent.wording.words
        """Whether each record is shown to be there. Of a tool that does two things, only one is looked for."""
        self._is_fresh = False

    def conclude(self) -> Comparison:
        records = self._records()
        if len(records) > MAX_RECORDS:
            return self._graded(Grade.PARTLY, [Remark(*[f"The call has over {MAX_RECORDS} records."] * 2)])
        for fields in records:
            self._removal(fields) if self._action is Action.REMOVE else self._write(fields)
        others = SideEffects(self._sent, self._aim, self._things, self._written, has_gaps=bool(self._gaps))
        for part in self._differences if self._things else ():
            others.consider(part)
        for thing in self._things:
            others.consider_order(thing)
        if self._action is Action.OTHER and not self._is_whole:  # to take something away may be its job
            others.losses, others.possible_losses = [], []
        if self._aim.is_a_guess and self._aim.is_beside and not self._aim.has_held:
            self._doubts, self._faults = self._doubts + self._faults, []
            others.possible_losses, others.losses = others.possible_losses + others.losses, []
        if (faults := self._faults + others.losses) and not self._aim.may_lag:
            return self._graded(Grade.WRONG, faults)
        stands_still = not self._differences and self._stale and not self._aim.may_lag
        # Where some of what was sent is not found, it may be what altered the rest.
        unexplained = others.losses + others.possible_losses + others.alterations * self._is_whole
        if (self._doubts and not stands_still) or unexplained:
            return self._graded(Grade.DOUBTFUL, self._doubts + unexplained)
        if self._is_whole and not faults and not self._doubts and (self._is_fresh or self._may_be_already_so()):
            self._result.changed = None if self._result.changed is None else self._is_fresh
            return self._graded(Grade.HOLDS, [])
        if stands_still:
            return self._graded(Grade.UNCHANGED, self._doubts or self._stale)
        return self._graded(Grade.PARTLY if self._things or self._differences else Grade.NOTHING, self._what_is_seen())

    def _records(self) -> list[list[Field]]:
        """One for each thing that the call writes, each with the arguments that all share."""
        fields = fields_of(self._sent.args)
        lists = [field for field in fields if self._is_batch(field)]
        if len(lists) != 1:
            return [fields]
        batch, shared = lists[0], [field for field in fields if field is not lists[0]]
        thing = self._finder.named(shared)
        has_a_place = thing and any(nouns_in(part.name) & nouns_in(batch.name) for part in thing.part.children)
        is_address = any(path.partition(".")[0] == batch.path for path in self._aim.address)
        if thing and not is_address and (has_a_place or thing.part.field(letters(batch.name))):
            keeps_the_rest = self._action in _ON_SOME_ITEMS or self._sent.wording.verb == "upsert"
            if not (isinstance(batch.value[0], dict) and keeps_the_rest) or is_empty(thing.part.old):
                return [fields]
        if isinstance(batch.value[0], dict):
            return [[*shared, *fields_of(item, batch.path)] for item in batch.value]
        return [[*shared, batch._replace(value=key)] for key in batch.value]

    def _is_batch(self, field: Field) -> bool:
        if not isinstance(field.value, list) or not field.value:
            return False
        if all(isinstance(item, dict) for item in field.value):
            return True
        nouns = self._sent.wording.nouns
        is_own = bool(identifier_kind(field.name)) and identified_nouns(field.name) <= nouns
        is_own |= self._action is Action.REMOVE and nouns_in(field.name) == nouns
        return is_own and self._action is not Action.CREATE and all(map(is_key, field.value))

    def _write(self, fields: list[Field]) -> None:
        thing = self._finder.find(fields)
        if thing is None or is_empty(thing.part.new):
            self._is_whole = False
            self._not_there(thing, fields)
            return
        part, is_about = thing.part, self._finder.is_about(thing.part, fields)
        values = Values(self._sent, self._aim, thing, self._finder.nouns_of(part), is_about=is_about)
        values.compare(fields)
        if is_empty(part.old) and self._action in (Action.CREATE, Action.ADD) and part in self._things:
            self._is_whole = False  # one new thing does not stand for two records
        self._note(part, values.places)
        self._written |= values.written | ({part} if part.is_new else set())
        self._faults += values.faults
        self._doubts += values.doubts
        self._stale += values.stale
        self._gaps += values.gaps
        has_state = self._state(part, is_about)
        is_fresh = values.fresh > 0 or part.is_new or bool(has_state and self._is_fresh)
        self._is_fresh |= is_fresh
        is_shown = values.proofs or has_state or (part.is_new and self._action is not Action.OTHER)
        if values.gaps or not is_shown or (self._action is Action.MARK and not has_state) or not self._can_prove(thing):
            self._is_whole = False
        # A value that was there anyway proves nothing of a call that does more than set it.
        if not is_fresh and not (self._action in (Action.SET, Action.MARK) and is_about):
            self._is_whole = False
        # An id that the thing does not show may be that of something inside it, which the look leaves out.
        is_about &= not any(identifier_kind(gap.name) == "id" and not identified_nouns(gap.name) for gap in values.gaps)
        # To save a thing under a path writes a copy elsewhere.
        is_about &= self._sent.wording.verb != "save" or not any(identifier_kind(gap.name) for gap in values.gaps)
        should_show = (is_about and self._action is not Action.OTHER) or self._aim.has_moved
        if should_show and part.old is not NOT_SEEN and self._has_something_to_show(thing, values, has_state):
            self._stale += [] if self._stale else [self._unchanged()]

    def _has_something_to_show(self, thing: Thing, values: Values, has_state: bool | None) -> bool:
        if has_state or may_have_ended(thing.part, self._sent.wording):
            return False
        if self._action is Action.OTHER and values.proofs and not values.gaps:
            return False  # it may only set values, which were so already
        if self._action is Action.SET:
            return any(field.value is not None for field in values.gaps) and not values.proofs
        if any(gap.value is True for gap in values.gaps):
            return False  # a switch such as `skip_existing` may ask for that
        # To add what is there already does nothing to a set, or to a thing that goes by the name which was sent.
        is_a_look_alike = thing.certainty is Certainty.NAME and identifier_kind(thing.part.keyed_by) == "id"
        shown_of_it = self._root.new if self._aim.at_one_thing else thing.part.new
        lacks_some = not mentions(shown_of_it, [gap for gap in values.gaps if not self._sent.choices(gap)])
        verb = self._sent.wording.verb
        lists = [value for value in self._sent.args.values() if isinstance(value, list) and all(map(is_key, value))]
        adds_members = verb == "post" and 0 < len(lists) == len(self._sent.args)
        return is_a_look_alike or lacks_some or not (verb.endswith(_IDEMPOTENT) or adds_members)

    def _can_prove(self, thing: Thing) -> bool:
        if is_empty(thing.part.old) and has_failed(thing.part):
            return False
        if self._sent.wording.verb == "move" and thing.part.is_new and not any(p.is_gone for p in self._differences):
            return False  # it may be a copy
        if thing.part.old is NOT_SEEN:  # only of a new thing is it known that it has lost nothing
            if was_made_earlier(thing.part, self._sent.now):
                return False
            is_update = self._sent.wording.verb in _UPDATING or self._action in (Action.MARK, Action.ADJUST)
            return self._sent.writes and not is_update and not self._sent.has_twin
        if thing.part.is_new and self._sent.wording.verb in _UPDATING and not self._aim.at_one_thing:
            return False  # it may only have come into view
        return thing.certainty is not Certainty.NEW or not self._sent.has_twin

    def _state(self, thing: Part, is_about: bool) -> bool | None:
        state = state_of(thing, self._sent.wording) if self._action in (Action.MARK, Action.OTHER) else None
        if state is None or (self._action is Action.OTHER and not (state.holds and state.part.has_changed)):
            return None
        self._written.add(state.part)
        self._result.places[""] = state.part.path_in(thing)
        self._is_fresh |= state.holds and state.part.has_changed
        if not state.holds and is_about:
            words = f"{self._aim.label} {'' if state.part.has_changed else 'still '}shows {state.part.name}"
            hidden = f"{self._aim.label} does not show the state that you asked for."
            # Where something else has moved, the server may have taken the call in its own way.
            is_sure = state.part.has_changed or not self._differences or self._aim.has_held
            (self._faults if is_sure else self._doubts).append(Remark(f"{words} {shown(state.part.new)}.", hidden))
        return state.holds

    def _not_there(self, thing: Thing | None, fields: list[Field]) -> None:
        aim, wording, root = self._aim, self._sent.wording, self._root
        if thing and thing.part.is_gone:
            # A new name or state may take a thing out of a look.
            self._note(thing.part, {})
            self._written.add(thing.part)
            is_plain = not any(identifier_kind(f.name) for f in fields if f.path not in thing.keys | aim.address)
            if aim.at_one_thing and aim.has_held and is_plain and wording.verb in _UPDATING:
                self._faults.append(Remark(*[f"{aim.label} no longer finds it."] * 2))
            return
        if self._action in (Action.ADJUST, Action.MARK) and not aim.at_one_thing:
            return
        if self._finder.has_its_like(fields):
            return
        if aim.at_one_thing and is_empty(root.new) and aim.should_show(wording):
            self._stale.append(Remark(*[f"{aim.label} does not find it."] * 2))
        elif (not aim.at_one_thing and root.old is not NOT_SEEN and self._action is not Action.SET) or aim.has_held:
            lists = [part for part in root.walk() if isinstance(part.new, list) and not part.is_item]
            lists = [part for part in lists if aim.has_moved or wording.nouns & self._finder.nouns_of(part)]
            if lists and not any(may_be_cut_short(part, aim) for part in lists):
                remark = Remark(*[f"{aim.label} does not show it."] * 2)
                (self._faults if self._things and not self._sent.crowded else self._stale).append(remark)

    def _removal(self, fields: list[Field]) -> None:
        removal = Removal(self._sent, self._aim, self._finder, self._differences, fields)
        for part in removal.things:
            self._note(part, {})
        self._written |= removal.written
        self._faults += removal.faults
        self._doubts += removal.doubts
        self._stale += [self._unchanged()] * removal.should_show
        self._gaps += removal.gaps
        self._is_whole &= removal.is_whole
        self._is_fresh |= bool(removal.written)

    def _may_be_already_so(self) -> bool:
        verb = self._sent.wording.verb
        if verb == "put" and any(map(self._has_more_than_was_sent, self._things)):
            return False  # the call may have been meant to remove that
        return self._action in (Action.SET, Action.MARK) and verb != "post" and not self._aim.may_lag

    def _has_more_than_was_sent(self, thing: Part) -> bool:
        holders = {holder for part in self._written for holder in part.upwards()}
        others = (part for part in thing.children if part not in holders and not is_empty(part.new))
        return any(not is_servers_own(part.name) and not identifier_kind(part.name) for part in others)

    def _unchanged(self) -> Remark:
        return Remark(*[f"{self._aim.label} shows no change."] * 2)

    def _note(self, part: Part, places: dict[str, str]) -> None:
        result = self._result
        if not self._things:
            result.thing, result.after = way_to(part), None if part.new is MISSING else part.new
            if part.old is not NOT_SEEN:
                result.before = None if part.old is MISSING else part.old
        self._things.append(part)
        result.places |= places
        result.fields |= {letters(child.key) for child in part.children if child.key is not None}

    def _what_is_seen(self) -> list[Remark]:
        label, remarks = self._aim.label, []
        if names := list(dict.fromkeys(field.name for field in self._gaps)):
            remarks.append(Remark(*[f"{label} does not show {', '.join(names[:_MAX_LISTED])} as it was sent."] * 2))
        if self._differences:
            more = len(self._differences) - _MAX_LISTED
            listed = "; ".join(map(described, self._differences[:_MAX_LISTED])) + f"; and {more:,} more" * (more > 0)
            remarks.append(Remark(f"In {label}, {listed}."))
        elif self._things and self._root.old is not NOT_SEEN and not remarks:
            remarks.append(Remark(self._unchanged().words))
        return remarks

    def _graded(self, grade: Grade, remarks: list[Remark]) -> Comparison:
        self._result.grade, self._result.remarks = grade, remarks
        return self._result
