"""Sorts the calls of a tool into groups that do the same, since one rule can only be true of such a group."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from effectcheck.authoring.learn import scope
from effectcheck.authoring.learn.arguments import arguments_of
from effectcheck.authoring.learn.draft import Draft
from effectcheck.authoring.learn.effects import Effects
from effectcheck.authoring.learn.recorded import RecordedLook, Tool
from effectcheck.authoring.learn.rule import RuleWriter
from effectcheck.core.actions import Action, identifier_kind


def rule_for(tool: Tool, looks: Sequence[RecordedLook]) -> Draft | None:
    """A rule from one look at several calls, or None if the look shows no effect of them.

    A call may do something else than the others if it has a flag that is stored nowhere, or if it renames its thing.
    Such calls get a rule only once no others are left.
    """
    effects = Effects(looks)
    by_flags = defaultdict(list)
    for look in looks:
        by_flags[frozenset(_flags_in(look, effects).items())].append(look)
    for flags, alike in sorted(by_flags.items(), key=lambda pair: len(pair[0])):
        is_a_switch = len(flags) == 1 and all(_values_in(look) == dict(flags) for look in alike)
        moved = [look for look in alike if look.has_vanished and look.call.action is Action.SET and not is_a_switch]
        renaming = {name for look in moved for name in _values_in(look)}
        renaming = set(filter(identifier_kind, renaming)) or renaming
        draft = None
        if others := [look for look in alike if look not in moved and renaming.isdisjoint(look.call.sent)]:
            own = effects if len(others) == len(looks) else Effects(others)
            draft = RuleWriter(tool, own, dict(flags) if is_a_switch else {}).draft()
        elif len(renaming) == 1 and len(moved) == len(alike):
            draft = RuleWriter(tool, Effects(moved), {}).renaming(*renaming)
        if draft:
            return draft
    return None


def _values_in(look: RecordedLook) -> dict[str, Any]:
    """The arguments that say neither where to look, nor how to write, nor which revision the caller knows."""
    arguments = (one for one in arguments_of(look.call).children if one.name not in scope.steering(look.call))
    return {one.name: one.value for one in arguments if not (look.is_aimed_by(one.name) or scope.is_of_the_call(one))}


def _flags_in(look: RecordedLook, effects: Effects) -> dict[str, bool]:
    values = _values_in(look)
    return {name: value for name, value in values.items() if isinstance(value, bool) and (name,) in effects.unplaced}
