"""Chooses the checks under `expect`: for each argument, the way of landing that the recorded calls bear out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from effectcheck.authoring.learn.arguments import Argument, Key, for_each
from effectcheck.authoring.learn.draft import calls, named
from effectcheck.authoring.learn.landings import AFTER, BEFORE, Landing, Landings
from effectcheck.authoring.learn.recorded import RecordedLook
from effectcheck.authoring.learn.trial import LOOK, compiled, outcome_of
from effectcheck.compare.answers import data_in
from effectcheck.compare.how import MISSING
from effectcheck.core.observation import Found
from effectcheck.core.verdict import Outcome

_MAX_TRIED = 8


class Record(NamedTuple):
    """How a check did on the calls that it applies to, by their ids."""

    held: list[str]
    broken: list[str]
    undecided: list[str]

    def note(self, *, is_active: bool = True) -> str:
        words = f"It held in {calls(len(self.held))}." if self.held else ""
        if self.undecided:
            words = f"{words} It could not tell in {named(self.undecided)}.".lstrip()
        if self.broken and is_active:
            return f"REVIEW: broken by {named(self.broken)}. If that is no bug of the tool, remove this check. {words}"
        return f"Switched off, since it was broken by {named(self.broken)}. {words}" if self.broken else words


class Effects:
    """Where each argument landed, across the calls at which one look was taken."""

    def __init__(self, looks: Sequence[RecordedLook]) -> None:
        self.looks = looks
        self.each = [Landings(look) for look in looks]
        self.arguments: dict[Key, list[tuple[RecordedLook, Argument]]] = defaultdict(list)
        self._candidates: dict[Key, dict[Landing, Landing]] = defaultdict(dict)
        for one in self.each:
            for argument in one.sent.walk():
                self.arguments[argument.key].append((one.look, argument))
            for landing in sorted(one.found, key=lambda landing: landing.rank):
                known = self._candidates[landing.key].setdefault(landing, landing)
                self._candidates[landing.key][landing] = min(known, landing, key=lambda each: each.rank)
        self.address = _read_by(looks[0].query)
        """The arguments that say where to look."""
        self.chosen: dict[Landing, Record] = {}
        """The best landing of each argument. These become the checks."""
        self.switched_off: dict[Landing, Record] = {}
        """The best landings that a recorded call broke. These become comments."""
        self.opened: list[Key] = [()]
        """The maps and lists whose members are taken one by one."""
        self._choose(())
        covered = {key for landing in self.chosen for key in (landing.key, *landing.also)}
        self.unplaced = [
            key
            for key in self.arguments
            if key[:-1] in self.opened and key not in (*self.opened, *covered) and not self._is_address(key)
        ]
        """The arguments that no check and no look accounts for."""

    def reach(self, text: str) -> str:
        """The check, with its BEFORE and AFTER marks replaced by the expressions that read the two answers."""
        found = [side for look in self.looks for side in (look.before, look.after) if isinstance(side, Found)]
        kind, is_new = self.looks[0].inferred.kind, any(not isinstance(look.before, Found) for look in self.looks)
        is_json = kind != "tool" and all(_is_plain_json(side) for side in found)
        for mark, moment in ((BEFORE, "before"), (AFTER, "after")):
            plain = f"{moment}.{LOOK}.{'text' if kind == 'file' else 'json'}"
            if kind == "file":
                plain = f"(before.{LOOK}.exists ? {plain} : dyn(null))" if is_new and mark == BEFORE else plain
            elif not is_json or (is_new and mark == BEFORE):
                plain = f"data_in({moment}.{LOOK})"  # which is null for a thing that is not there
            text = text.replace(mark, plain)
        return text

    def record(self, text: str, looks: Sequence[RecordedLook]) -> Record:
        outcomes = {look.call.id: outcome_of(text, look) for look in looks}
        kinds = (Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNDECIDABLE)
        return Record(*([call for call in outcomes if outcomes[call] is kind] for kind in kinds))

    def with_argument(self, key: Key) -> list[RecordedLook]:
        return list(dict.fromkeys(look for look, _ in self.arguments[key]))

    def _choose(self, parent: Key) -> None:
        """Chooses for each member of `parent`. A map or a list that has no sound landing as a whole is opened."""
        keys = [key for key in self.arguments if key[:-1] == parent]
        # A value that changed something comes first, since its check accounts for the keys that lead to it.
        for key in sorted(
            keys, key=lambda key: min((one.rank for one in self._candidates[key].values()), default=(9,))
        ):
            best = self._best(key)
            is_whole = not any(other[:-1] == key for other in self.arguments)
            if best and self._is_needless(best[0]):
                continue
            if best and best[1].held and not best[1].broken and (is_whole or not best[1].undecided):
                self.chosen[best[0]] = best[1]
            elif not is_whole and not (best and best[0].is_own_name and self._stays_whole(key)):
                self.opened.append(key)
                self._choose(key)
            elif best:
                (self.chosen if best[0].is_own_name or best[0].kind == "removed" else self.switched_off)[best[0]] = (
                    best[1]
                )

    def _stays_whole(self, key: Key) -> bool:
        """A list is taken item by item only where the tool has been seen to add to one that had items."""
        is_a_list = any(isinstance(argument.value, list) for _, argument in self.arguments[key])
        inner = [one for other in self._candidates if other[: len(key)] == key for one in self._candidates[other]]
        lists = [one.part.parent for one in inner if one.kind == "added" and one.part and one.part.parent]
        grown = [items for items in lists if all(item.new is not MISSING for item in items.children)]
        return is_a_list and not any(isinstance(items.old, list) and items.old for items in grown)

    def _best(self, key: Key) -> tuple[Landing, Record] | None:
        """Tries the likeliest landings of an argument on each call that sent it."""
        tried = [
            (landing, self.record(for_each(self.reach(landing.check), landing.frames, ()), self.with_argument(key)))
            for landing in sorted(self._candidates[key].values(), key=lambda one: one.rank)[:_MAX_TRIED]
        ]

        def merit(landing: Landing, record: Record) -> tuple[object, ...]:
            # If a value has once moved its namesake, a call in which it did not is likely to be a bug.
            is_a_bug = landing.is_own_name and record.held and landing.has_moved
            return (
                bool(record.broken) and not is_a_bug,
                (not record.held, not (record.held and landing.has_moved)),
                -len(record.held),
                landing.rank,
            )

        return min(tried, key=lambda pair: merit(*pair), default=None)

    def _is_needless(self, landing: Landing) -> bool:
        """Whether the look, or another check, already stands for the argument."""
        others = [one for one in self.chosen if landing.key in one.also]
        if any(one.check == landing.check for one in self.chosen) or (others and landing.kind == "entry"):
            return True
        is_a_value = landing.kind != "set" or (landing.is_own_name and landing.has_moved)
        is_a_key = self._is_address(landing.key) or bool(others)
        return is_a_key and not is_a_value and not any(other[:-1] == landing.key for other in self.arguments)

    def _is_address(self, key: Key) -> bool:
        return any(key[: len(path)] == path for path in self.address)


def _is_plain_json(seen: Found) -> bool:
    """Whether the answer's data is its `json` as it stands, with no envelope that `data_in` would take off."""
    return isinstance(seen.fields.get("json"), dict | list) and data_in(dict(seen.fields)) == seen.fields["json"]


def _read_by(query: object) -> set[Key]:
    """The arguments that fill the `{{ }}` of a look."""
    holes = re.findall(r"\{\{ (.*?) \}\}", "\n".join(_texts(query)))
    paths = {path for text in holes for path in compiled(text).reads.paths if path[0] == "args" and path[1:]}
    # A loop reads its list, but only the members that it names say where to look.
    paths = {path for path in paths if not any(other != path and other[: len(path)] == path for other in paths)}
    return {tuple(step if isinstance(step, str) else None for step in path[1:]) for path in paths}


def _texts(value: object) -> list[str]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return [str(value)] if items is None else [text for item in items for text in _texts(item)]
