"""What else the recorded calls changed: the state that the tool sets, and what must stay as it is."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from effectcheck.authoring.learn.arguments import Argument, Frame, Key, dotted, for_each, list_of
from effectcheck.authoring.learn.draft import Check, about, named
from effectcheck.authoring.learn.effects import Effects
from effectcheck.authoring.learn.landings import AFTER, BEFORE, Landing, Landings, if_listed
from effectcheck.authoring.learn.lines import label_of
from effectcheck.authoring.learn.places import path_of
from effectcheck.authoring.learn.recorded import RecordedLook
from effectcheck.authoring.learn.trial import LOOK, value_of
from effectcheck.authoring.quoting import cel, maybe
from effectcheck.compare.field_names import holds_a_secret, is_servers_own, moves_with_each_write
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.states import STATE_FIELDS
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.compare.inferred.upkeep import is_clock
from effectcheck.compare.likeness import as_time
from effectcheck.compare.stored import is_loss, name_of, other_changes, shown_at
from effectcheck.core.actions import Action, stem
from effectcheck.core.observation import Found
from effectcheck.core.tool_names import words_in
from effectcheck.engine.checks import CANNOT_SAY

_WORDS_FOR_A_STATE = re.compile(r"[\w ○●✔◒-]{1,60}")


class Change(NamedTuple):
    """What one call did to a part that none of its arguments landed in."""

    look: RecordedLook
    name: str
    old: Any
    new: Any
    is_loss: bool
    item: tuple[str, ...]
    """As in `Place`."""
    used: tuple[Argument, ...]
    """The arguments that lead to it."""


class Others:
    """The changes that no argument accounts for."""

    def __init__(self, effects: Effects, given: Collection[Key]) -> None:
        self._effects = effects
        self._given = given
        self._looks = [look for look in effects.looks if look.before and isinstance(look.after, Found)]
        made = [one.steps for one in effects.chosen if one.kind == "added" and not one.is_field]
        outer = [one for one in effects.chosen if not any(one.steps[: len(own)] == own != one.steps for own in made)]
        outer = [one for one in outer if not _only_names(one)]
        self._allowed = list(dict.fromkeys(_entry(landing, effects, given) for landing in outer))
        self.changes: dict[tuple[str, tuple[Frame, ...]], list[Change]] = defaultdict(list)
        """By their path, and the loops that it stands in."""
        self.picking: set[Key] = set()
        """The arguments that pick out the things whose `states` are checked."""
        for one in effects.each:
            if one.look in self._looks and (one.places.root.old is not MISSING or not effects.chosen):
                self._collect(one)

    def _collect(self, one: Landings) -> None:
        try:
            parts = list(other_changes(one.places.root, value_of(self._list(self._allowed), one.look)))
        except CANNOT_SAY:
            return
        for part in parts:
            if found := _path_to(part, one):
                place = next(one.places.of[holder] for holder in part.upwards() if holder in one.places.of)
                self.changes[found[0]].append(Change(one.look, *found[1:], place.item, place.used))
        # A clock stands still if two writes fall in one second. It must be free to change in later calls.
        for part, place in one.places.of.items():
            is_recent = not part.children and not part.has_changed and is_clock(part, one.look.call.entry.ended)
            if (
                is_recent
                and not place.used
                and not moves_with_each_write(part.name)
                and "creat" not in part.name.lower()
            ):
                self.changes[place.path, ()] += []

    def states(self, switch: Collection[str]) -> Iterator[Check]:
        """For a call that sends no value, or only a `switch`: the state that each recorded one has left."""
        inferred = self._effects.looks[0].call.inferred
        verbs = {stem(word) for word in (inferred.verb, *words_in(inferred.name)[:1], *words_in(inferred.name)[-1:])}
        verbs |= {stem(word) for name in switch for word in words_in(name)}
        for (path, frames), changes in self.changes.items():
            values = {repr(change.new): change.new for change in changes}
            own = words_in(changes[0].name.rpartition(".")[2]) if changes else []
            if changes and inferred.action == Action.ADJUST and all(isinstance(v, bool) for v in values.values()):
                check = f"values_at({AFTER}, {path}) == values_at({BEFORE}, {path}).map(flag, !flag)"
            elif inferred.action == Action.ADJUST and (step := _step_of(changes)):
                check = f"is_stored(sum(values_at({BEFORE}, {path}) + [{step}]), {AFTER}, {path})"
            elif changes and verbs & set(map(stem, own)) and all(map(_is_stamped, changes)):
                check = f"values_at({AFTER}, {path}) != []"
            elif len(values) != 1 or holds_a_secret(changes[0].name):
                continue
            elif (value := changes[0].new) is None or value is MISSING or value in ([], {}, ""):
                may_empty = switch or inferred.action in (Action.REMOVE, Action.MARK)
                if not (may_empty and self._is_meant(changes, verbs)):
                    continue
                check = f"values_at({AFTER}, {path}) == []"
            elif isinstance(value, bool) or _is_a_state(own, value, inferred.verb):
                check = f"is_stored({cel(value)}, {AFTER}, {path})"
                olds = list({repr(change.old): change.old for change in changes}.values())
                said = {stem(word) for word in (*own, *words_in(str(value)))}
                if len(olds) == 1 and isinstance(olds[0], str) and not isinstance(value, bool) and not said & verbs:
                    # From another state, the tool may well lead elsewhere.
                    cause = cel("no recorded call started from this state")
                    check = f"(values_at({BEFORE}, {path}) == {cel(olds)} ? {check} : undecidable({cause}))"
            else:
                continue
            text = for_each(self._effects.reach(if_listed(changes[0].item, check)), frames, self._given)
            record = self._effects.record(text, self._effects.looks)
            words = about(changes[0].name, "is not in the state that this call sets")
            self.picking.update(() if record.broken else (argument.key for argument in changes[0].used))
            yield Check(text, record.note(is_active=False), not record.broken, words)

    def _is_meant(self, changes: list[Change], verbs: set[str]) -> bool:
        """Whether the tool's name says that it empties this."""
        inferred = changes[0].look.call.inferred
        own = set(map(stem, words_in(changes[0].name)))
        # A delete may empty the list that its arguments select. With a value left over, it may pick just some items.
        old, effects = changes[0].old, self._effects
        is_the_list = isinstance(old, list) and (len(self.changes) == 1 or all(isinstance(one, dict) for one in old))
        is_the_list &= not changes[0].look.has_more
        may_pick = any(one.is_plain for key in effects.unplaced for _, one in effects.arguments[key])
        return (is_the_list and inferred.action == Action.REMOVE and not may_pick and not effects.chosen) or bool(
            own & (set(map(stem, words_in(inferred.name))) | {v.removeprefix("un") for v in verbs})
        )

    def checks(self, expected: str, *, is_firm: bool) -> Iterator[Check]:
        """`expected` is the text of the checks under `expect`. If not `is_firm`, a loss may be the tool's job."""
        effects = self._effects
        if not any(isinstance(look.before, Found) for look in self._looks):
            return
        # What recorded calls changed may change again. But an update that emptied a field may be a bug.
        is_update = effects.looks[0].call.action is Action.SET and is_firm
        lost = {
            path: changes
            for path, changes in self.changes.items()
            if is_update and path[0] not in expected and any(c.is_loss and not as_time(c.old) for c in changes)
        }
        free = [path for path in self.changes if path not in lost]
        allowed = self._list([*self._allowed, *(self._free(*path) for path in free)])
        text = effects.reach(f"side_effects({BEFORE}, {AFTER}, {allowed}) == []")
        if lost or not is_firm:
            text += ' || undecidable("a field that the call did not send has lost its value")'
        if not all(isinstance(look.before, Found) for look in self._looks):
            text = f"!before.{LOOK}.exists || " + text.replace(
                effects.reach(BEFORE), effects.reach(AFTER).replace("after", "before")
            )
        note = effects.record(text, self._looks).note()
        moved = [self.changes[path][0].name for path in free if self.changes[path] and path[0] not in expected]
        note += f" Not checked, since recorded calls changed them: {', '.join(moved)}." * bool(moved)
        names = [changes[0].name for changes in lost.values()]
        note = (
            f"REVIEW: a call emptied {named(names)} without naming it. If that is meant, add it to the list. {note}"
            if lost
            else note
        )
        yield Check(text, note)
        yield from self._unsent() if is_firm else ()

    def _free(self, path: str, loops: tuple[Frame, ...]) -> tuple[str, str]:
        """The entry for a part that may change. A call without the arguments that lead there may not change it."""
        frames = (frame for change in self.changes[path, loops][:1] for one in change.used for frame in one.frames)
        return path, list_of(path, list(dict.fromkeys(frames)), self._given)

    def _unsent(self) -> Iterator[Check]:
        """A field that callers set must stay when they do not send it."""
        effects = self._effects
        for landing in effects.chosen:
            path = path_of(landing.steps)
            if (
                landing.is_own_name
                and landing.kind == "set"
                and len(landing.frames) == 1
                and landing.key not in self._given
            ):
                earlier = f"values_at({BEFORE}, {path})"
                looks = [
                    one.look
                    for one in effects.each
                    if one.look not in effects.with_argument(landing.key)
                    and any(p.steps == landing.steps and not is_empty(p.part.old) for p in one.places.of.values())
                ]
                is_kept = f"{landing.frames[0].text} || values_at({AFTER}, {path}) == {earlier} || {earlier} == []"
                text = effects.reach(if_listed(landing.item, is_kept))
                changes = self.changes.get((path, ()), [])
                if (
                    looks
                    and not isinstance(landing.part and landing.part.new, dict)
                    and all(c.is_loss for c in changes)
                ):
                    words = about(dotted(landing.key), "has changed, though the call did not send it")
                    yield Check(text, effects.record(text, looks).note(), otherwise=words)

    def _list(self, entries: list[tuple[str, str]]) -> str:
        """The paths for `side_effects`, as a list in CEL.

        Each entry is a path, and a list expression to use instead if the path is optional or stands in a loop.
        """
        once = "[" + ", ".join(dict.fromkeys(entry for entry, many in entries if not many)) + "]"
        others = list(dict.fromkeys(many for _, many in entries if many))
        if once == "[]" and len(others) == 1:
            return others[0]
        # Without `dyn`, CEL refuses to join lists of different types.
        return " + ".join([once] * (once != "[]" or not others) + [f"dyn({many})" for many in others])


def _is_a_state(name: list[str], value: Any, verb: str) -> bool:
    """Whether a field's name says that it holds a state, or its value is the tool's verb, as `archived` is."""
    is_named = not STATE_FIELDS.isdisjoint(name[-1:]) and _WORDS_FOR_A_STATE.fullmatch(str(value))
    return bool(is_named or (verb and stem(str(value)) == stem(verb)))


def _only_names(landing: Landing) -> bool:
    """Whether the argument is just the name of the whole answer. That must not let every field of it change."""
    is_plain = bool(landing.argument and landing.argument.is_plain) and landing.kind == "set"
    return is_plain and not landing.steps and landing.part is not None and isinstance(landing.part.old, dict)


def _is_stamped(change: Change) -> bool:
    """Whether an empty field got a time, as `archived_at` does."""
    return is_empty(change.old) and as_time(change.new) is not None


def _step_of(changes: list[Change]) -> int:
    """1 or -1, if each call moved a number by that. Else 0."""
    steps = {one.new - one.old if type(one.new) is type(one.old) is int else 0 for one in changes}
    if steps not in ({1}, {-1}) or changes[0].look.call.inferred.verb == "toggle":  # a flag may be a 0 or a 1
        return 0
    return 0 if is_servers_own(changes[0].name) else steps.pop()


def _entry(landing: Landing, effects: Effects, given: Collection[Key]) -> tuple[str, str]:
    """The path that lets a landing's place change, as an entry for `Others._list`.

    A path may end in a map of arguments. Then only the fields that a call really sends may change.
    """
    argument, frames, steps = landing.argument, landing.frames, landing.steps
    assert argument
    assert argument.parent
    is_a_line = bool(steps) and "{}" in steps[-1] and landing.is_field
    if landing.is_field and landing.kind != "changed" and not (is_a_line and landing.kind in ("added", "removed")):
        is_tested = not argument.is_item and argument.key not in given
        frames = tuple(frame for frame in frames if frame.key != argument.key or frame.variable)
        if steps[-1] == cel(argument.name) and not argument.is_item and not _shares_a_part(landing, effects):
            fields = argument.parent.expression
        elif is_tested:
            fields = f"{{?{steps[-1]}: {maybe(argument.parent.expression, [argument.name])}}}"
        else:
            fields = f"{{{steps[-1]}: {argument.expression}}}"
        entry = f"[{', '.join((*steps[:-1], fields))}]" if steps[:-1] else fields
    elif is_a_line:
        entry = f"[{', '.join((*steps[:-1], f'{{{steps[-1]}: [{argument.expression}]}}'))}]"
    elif isinstance(argument.value, dict) and landing.kind == "set":
        entry = f"[{', '.join((*steps, argument.expression))}]"
    else:
        entry = path_of(steps)
    return entry, list_of(entry, frames, given)


def _shares_a_part(landing: Landing, effects: Effects) -> bool:
    """Whether an argument beside this one changes only a part of its namesake, as one does that adds to a list.

    The map that holds them both would let all of that field change.
    """
    key, steps = landing.key, landing.steps
    beside = (one for one in effects.chosen if len(one.key) >= len(key) and one.key[: len(key) - 1] == key[:-1])
    return any(
        one.steps[: len(steps)] == (*steps[:-1], cel(one.key[len(key) - 1])) and len(one.steps) > len(steps)
        for one in beside
    )


def _path_to(part: Part, one: Landings) -> tuple[tuple[str, tuple[Frame, ...]], str, Any, Any, bool] | None:
    """A changed part's path in any call, its name, its two values, and whether it is a loss."""
    known = next(holder for holder in part.upwards() if holder in one.places.of)
    place = one.places.of[known]
    frames = tuple(dict.fromkeys(frame for argument in place.used for frame in argument.frames if frame.variable))
    if isinstance(known.value, str) and known is not part:
        if not (labelled := label_of(part.old if part.new == "\n" else part.new)):
            return None
        pattern = labelled[0]
        old, new = (shown_at(text if isinstance(text, str) else "", [pattern]) for text in (known.old, known.new))
        return (path_of((*place.steps, cel(pattern))), frames), pattern.strip(" :={}"), old, new, False
    below = [step for step in reversed(list(part.upwards())) if known in step.upwards() and step is not known]
    if part.is_item and part.parent and below[-1:] == [part]:
        if is_empty(part.parent.new) and part.parent in one.places.of:
            return (place.path, frames), name_of(known), known.old, known.new, is_loss(part)
        if not place.steps or any(landing.part and part.parent in landing.part.upwards() for landing in one.found):
            return None  # to let this list change would let anything happen to the things that the tool writes
    steps = (*place.steps, *("{}" if step.is_item else cel(step.key) for step in below))
    return ((path_of(steps), frames), name_of(part), part.old, part.new, is_loss(part)) if steps else None
