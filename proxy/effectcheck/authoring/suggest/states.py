"""Rules for a write that is named after the state that it leaves a thing in, such as closed, locked or deleted."""

import re
from collections.abc import Container, Iterator

from effectcheck.authoring.quoting import cel, maybe
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.names import Words, past, stem, words
from effectcheck.authoring.suggest.shapes import Path, Shape

_OPPOSITES = {"resume": "pause", "reopen": "close", "disable": "enable", "enable": "disable", "deactivate": "activate"}
_ADJECTIVES = {"complete": {"done"}, "activate": {"active"}, "hide": {"hidden"}, "start": {"running", "active"}}
_ENDING = ("cancel", "stop", "abort", "kill")
_ENDED = {"stopped", "terminated", "aborted", "canceled", "cancelled", "killed", "failed", "timed out"}
_ENDED |= {"completed", "succeeded", "finished", "done", "continued as new"}
_AT_WORK = ("running", "deleting", "terminating")
_DELETED = re.compile("(is )?(deleted|trashed)( at| on)?|(delete|deletion) time(stamp)?")
_STATE = (("state",), ("status",))

_BEFORE, _AFTER = "before.item.json", "after.item.json"
_CHANGED = f'differences({_AFTER}, {_BEFORE}, {{"skip": ["request_id", "requestId"]}}) != []'
"""Those two may be new in each answer."""

_Values = dict[Path, list[str] | list[bool]]
"""For each field that can show a state, the values that do."""


def change_of_state(verb: str, read: str, thing: Shape, noun: Words, observe: Looks) -> Rule | None:
    """`close` must reach the status or flag that is called closed, and `reopen` must leave it."""
    rule = Rule(f"{read} shows the state that it is named after.", [], observe, [], target=checks.EXISTED)
    if state := _state_after(verb, thing, noun):
        reached = _is_in(state, _AFTER)
    elif state := _state_after(_OPPOSITES.get(verb, verb.removeprefix("un")), thing, noun):
        rule.target += f" && {_is_in(state, _BEFORE)}"
        reached = f"{rule.target}\n  && !{_is_in(state, _AFTER)}"
    else:
        return None
    if verb in _ENDING and (ended := _statuses(thing, noun, _ENDED)):
        rule.target += f"\n&& !{_is_in(ended, _BEFORE)}"  # what has ended cannot be stopped
        rule.settle = "10s"
    # Only a thing that has not changed at all is an alarm, since one may pass through other states on its way.
    on_its_way = checks.undecidable("it has changed, but its state is not the expected one yet")
    rule.expect = [f"!{checks.EXISTS} ? {checks.NO_LONGER_FOUND}\n  : {reached}\n  || {_CHANGED}\n  && {on_its_way}"]
    rule.otherwise, rule.may_change = "Its state has not changed.", [".".join(path) for path in state]
    return rule


def deletion(read: str, thing: Shape, noun: Words, observe: Looks) -> Rule:
    """A thing that is still there but has changed may be marked as deleted, or be on its way out."""
    changed = _CHANGED if thing.kind == "object" else "after.item.text != before.item.text"
    if thing.kind == "any" and read.startswith("GET "):
        changed = f"(has({_AFTER}) && type({_AFTER}) == map\n  ? {_CHANGED} : {changed})"
    marks = [
        f'!({maybe(_AFTER, path)}.orValue(dyn(null)) in [null, false, 0, ""])'
        for path, _ in _fields(thing, noun)
        if _DELETED.fullmatch(" ".join(words(path[-1])))
    ]
    if deleted := _statuses(thing, noun, ("deleted", "trashed")):
        marks.append(_is_in(deleted, _AFTER))
    if marks:  # a second delete changes nothing
        changed = "(" + "\n  || ".join([changed, *marks]) + ")"
    doubt = checks.undecidable("it is still there, but changed, so it may be marked as deleted")
    rule = Rule(
        f"{read} no longer finds it.", [checks.ALONG], observe, [f"!{checks.EXISTS} || {changed}\n  && {doubt}"]
    )
    rule.target, rule.otherwise = checks.EXISTED, checks.STILL_THERE
    if _statuses(thing, noun, _AT_WORK):
        rule.why += " It is a thing that runs, so it is given time to go."
        rule.settle = "5m"
    return rule


def takes_the_flag(verb: str, arguments: Shape) -> bool:
    """Whether the call says which way the state goes, as `pin_note(id, pinned)` does."""
    names = {*_names_after(verb), verb, "value", "undo", "on"}
    return any(_is_flag(name, shape, names) for name, shape in arguments.fields.items())


def _names_after(verb: str) -> set[str]:
    return past(verb) | {f"{verb} requested"} | _ADJECTIVES.get(verb, set())


def _state_after(verb: str, thing: Shape, noun: Words) -> _Values:
    names = _names_after(verb)
    flags: _Values = {path: [True] for path, shape in _fields(thing, noun) if _is_flag(path[-1], shape, names)}
    return flags | _statuses(thing, noun, names) if len(flags) < 2 else {}


def _is_flag(name: str, shape: Shape, names: set[str]) -> bool:
    return shape.kind == "flag" and " ".join(words(name)).removeprefix("is ") in names


def _statuses(thing: Shape, noun: Words, names: Container[str]) -> _Values:
    def bare(choice: str) -> str:
        """`running` for JOB_STATUS_RUNNING."""
        return re.sub(r".*\b(state|status) ", "", " ".join(words(choice)))

    own = {"run", "operation", "current", *noun}  # a `payment_status` is not that of the order
    return {
        path: choices
        for path, shape in _fields(thing, noun)
        if stem(path[-1])[-1:] in _STATE and own.issuperset(stem(path[-1])[:-1])
        if (choices := [choice for choice in shape.choices if bare(choice) in names])
    }


def _fields(thing: Shape, noun: Words) -> Iterator[tuple[Path, Shape]]:
    """The thing's own, and those of an object that holds its state."""
    for path, holder in holders(thing, noun):
        for name, shape in holder.fields.items():
            yield (*path, name), shape
            if stem(name) in _STATE:
                yield from (((*path, name, inner), one) for inner, one in shape.fields.items())


def _is_in(state: _Values, thing: str) -> str:
    tests = (f"{maybe(thing, path)}.orValue(dyn(null)) in {cel(values)}" for path, values in state.items())
    return "(" + "\n  || ".join(tests) + ")"
