"""Rules for a write that is named after the state that it leaves: a status, a flag, or the time when it was done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import Words, stem, words
from effectcheck.authoring.suggest.quoting import cel, has, select
from effectcheck.authoring.suggest.shapes import Path, Shape

ON_ITS_WAY = checks.undecidable("it has changed, but its state is not the expected one yet")

_UNDOES = {"resume": "pause", "reopen": "close", "disable": "enable"}
_SYNONYMS = {"complete": {"done"}, "activate": {"active"}, "start": {"running", "active", "in progress"}}
_ENDING = ("cancel", "stop", "abort", "kill")
_CUT_SHORT = {"stopped", "terminated", "aborted", "canceled", "cancelled", "killed", "failed"}
_OVER = _CUT_SHORT | {"completed", "succeeded", "finished", "done", "timed out", "continued as new"}
_STATE = (("state",), ("status",))
_BEFORE, _AFTER = "before.item.json", "after.item.json"


@dataclass
class Mark:
    """What shows that a verb was done to a thing."""

    on: Callable[[str], str]
    """The condition, for the thing that an expression gives."""
    undoes: bool = False

    def reached(self, thing: str) -> str:
        return f"!({self.on(thing)})" if self.undoes else self.on(thing)


def mark_of(verb: str, thing: Shape, noun: Words) -> Mark | None:
    if mark := _mark(verb, thing, noun):
        return mark
    base = _UNDOES.get(verb, verb.removeprefix("un"))
    undone = _mark(base, thing, noun)
    return undone and Mark(undone.on, undoes=True)


def _mark(verb: str, thing: Shape, noun: Words) -> Mark | None:
    names = checks.past(verb) | {f"{verb} requested"} | _SYNONYMS.get(verb, set())
    flags = [
        path
        for path, shape in _fields(thing, noun)
        if shape.kind == "flag" and " ".join(words(path[-1])).removeprefix("is ") in names
    ]
    found = _states(thing, noun, names)
    if not flags and not found and verb in _ENDING:
        found = _states(thing, noun, _CUT_SHORT)
    if len(flags) > 1 or not (flags or found):
        return None
    tests = [(path, ".orValue(false) == true") for path in flags] + _among(found)
    return Mark(lambda base: _any_of(base, tests))


def change_of_state(write: Method, read: Method, observe: Looks) -> Rule | None:
    verb, thing, noun = write.verb, read.reply, read.noun
    if verb not in _ENDING and (rule := checks.change_of_state(verb, read.name, thing, noun, observe)):
        return rule
    if not (mark := mark_of(verb, thing, noun)):
        return _stamped(write, read, observe)
    rule = _rule(read, observe, mark.reached(_AFTER))
    if mark.undoes:
        rule.target += f"\n&& ({mark.on(_BEFORE)})"
    elif verb in _ENDING and (over := _among(_states(thing, noun, _OVER))):
        rule.target += f"\n&& !({_any_of(_BEFORE, over)})"  # what has ended cannot be stopped
        rule.settle = "10s"
    return rule


def takes_the_flag(write: Method) -> bool:
    """`pin_note(id, pinned)` can unpin too."""
    names = checks.past(write.verb) | _SYNONYMS.get(write.verb, set()) | {write.verb, "value", "undo", "on"}
    flags = (name for name, shape in write.args.fields.items() if shape.kind == "flag")
    return any(" ".join(words(name)).removeprefix("is ") in names for name in flags)


def is_given(base: str, name: str, shape: Shape) -> str:
    """For protobuf, where a field that is not set is a zero or is left out."""
    value = select(base, [name])
    if shape.type_name.startswith("map<"):
        return f"{value} != {{}}"
    if shape.keeps_zero or shape.kind in ("any", "object"):
        return has(base, name)
    return f"{value} != {cel({'list': [], 'text': '', 'flag': False}.get(shape.kind, 0))}"


def any_named(names: list[str]) -> str:
    """Whether the call gives a text or a number for one of these arguments."""
    return " || ".join(f'{has("args", name)} && !({select("args", [name])} in [null, "", 0])' for name in names)


def maybe(base: str, path: Path) -> str:
    """A message on the way may not be set."""
    return base + "".join(f".?{key}" if select("", [key]) == f".{key}" else f"[?{cel(key)}]" for key in path)


def at_work(base: str, thing: Shape) -> list[str]:
    """Conditions under which a step of the thing is under way, and what it is told may have to wait."""
    steps = {name: shape for name, shape in thing.fields.items() if words(name)[:1] == ("pending",)}
    found = [((name, *path), one) for name in steps for path, one in _states(steps[name], (), {"started", "running"})]
    return [maybe(base, path) + test for path, test in _among(found)]


def _stamped(write: Method, read: Method, observe: Looks) -> Rule | None:
    """As a `purge_time` or an `archived_at` that is new, or a `reset_run_id` if it answers with a `run_id`."""
    verb = write.verb
    verbs = checks.past(verb) | {verb}
    made = {words(name) for name in write.reply.fields if words(name)[-1:] == ("id",)}
    stamps = [
        path
        for path, shape in _fields(read.reply, read.noun)
        for name in [tuple(word for word in words(path[-1]) if word != "last")]
        if shape.kind == "text" and name[1:] and name[0] in verbs and (name[-1] in ("time", "at") or name[1:] in made)
    ]
    if not stamps or verb in ("run", "schedule", "expire"):  # these name times that move by themselves
        return None

    def value(base: str, path: Path) -> str:
        return maybe(base, path) + '.orValue("")'

    is_new = "\n  || ".join(f'!({value(_AFTER, path)} in ["", null,\n    {value(_BEFORE, path)}])' for path in stamps)
    was_done = "\n  || ".join(f'!({value(_BEFORE, path)} in ["", null])' for path in stamps)
    again = checks.undecidable("it was done before, and nothing shows that it was done again")
    return _rule(read, observe, f"{is_new}\n  || ({was_done})\n  && {again}")


def _rule(read: Method, observe: Looks, reached: str) -> Rule:
    return checks.reaching(reached, f"{read.name} shows the state that it is named after.", observe, checks.EXISTED)


def _fields(thing: Shape, noun: Words) -> Iterator[tuple[Path, Shape]]:
    """With those of an object that holds its state."""
    for path, holder in holders(thing, noun):
        for name, shape in holder.fields.items():
            yield (*path, name), shape
            if stem(name) in _STATE:
                yield from (((*path, name, inner), one) for inner, one in shape.fields.items())


def _states(thing: Shape, noun: Words, names: set[str]) -> list[tuple[Path, str]]:
    def said(choice: str) -> str:
        parts = words(choice)
        start = max((i + 1 for i, word in enumerate(parts) if (word,) in _STATE), default=0)
        return " ".join(parts[start:])

    own = {"run", "operation", "current", *noun}
    return [
        (path, choice)
        for path, shape in _fields(thing, noun)
        if stem(path[-1])[-1:] in _STATE and own.issuperset(stem(path[-1])[:-1])
        for choice in shape.choices
        if said(choice) in names
    ]


def _among(found: list[tuple[Path, str]]) -> list[tuple[Path, str]]:
    places = dict.fromkeys(path for path, _ in found)
    return [(place, f'.orValue("") in {cel([choice for path, choice in found if path == place])}') for place in places]


def _any_of(base: str, tests: list[tuple[Path, str]]) -> str:
    return "\n  || ".join(maybe(base, path) + test for path, test in tests)
