"""Which calls a learned rule covers. One that may mean something else than the recorded ones is left to inference."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from effectcheck.authoring.learn.arguments import Argument, Key, for_each, root_of
from effectcheck.authoring.learn.recorded import Recorded
from effectcheck.authoring.quoting import cel, has, select
from effectcheck.compare.field_names import holds_a_secret, is_of_the_request, moves_with_each_write
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action
from effectcheck.core.redact import REDACTED

_STEERS = re.compile(
    r"(?:\w*mode|operation|op|action|method|command|force|confirm|recursive|overwrite|permanent(?:ly)?|hard|cascade"
    r"|dryrun|validateonly|create(?:parents|dirs|directories|ifmissing)|if(?:not)?exists|existok"
    r"|append|upsert|merge|replace(?:all)?|encoding|wait|(?:output|response)format|verbose)"
)
"""Names of arguments that choose how a tool works."""
_SAYS_WHERE = re.compile(
    r"(?:project|workspace|vault|repo|working|base)?(?:root|cwd|dir|directory)|(?:project|workspace|vault|namespace"
    r"|database|db|tenant|collection|table|index)(?:name|id|uid|path)?|tag"
)
_FREE_TEXT = re.compile(r".*(?:reason|message|comment|note|text|body|content|description|title|summary|value)s?")
_COUNTS_FROM_THE_START = re.compile(r".*(?:index|position|line|offset).*")
_FORMS = ("[0-9]+", "[0-9a-fA-F-]{36}")
_OF_THE_API = "[_$]"
"""A word of a path that starts so, such as `_search`, is commonly an action and not a thing."""


def steering(call: Recorded) -> dict[str, Any]:
    """The arguments that choose what the tool does. Each choice gets a rule of its own."""
    return {
        name: value
        for name, value in call.sent.items()
        if _STEERS.fullmatch(letters(name)) and (isinstance(value, bool) or re.fullmatch(r"[\w-]{1,40}", str(value)))
    }


def steers_as(call: Recorded, choices: dict[str, Any]) -> Iterator[str]:
    for name, value in choices.items():
        yield f"{has(root_of(call), name)} && {select('args', [name])} == {cel(value)}"


def is_no_value(argument: Argument, action: Action) -> bool:
    """Whether nobody would expect to find it stored."""
    name = letters(argument.name)
    is_an_option = _STEERS.fullmatch(name) or (isinstance(argument.value, bool) and action is Action.REMOVE)
    return bool(is_an_option or _SAYS_WHERE.fullmatch(name) or is_of_the_call(argument) or argument.value is None)


def is_of_the_call(argument: Argument) -> bool:
    name = argument.name
    return is_of_the_request(name) or moves_with_each_write(name) or letters(name) in ("version", "timeout")


def as_recorded(arguments: Sequence[Argument], *, numbers_too: bool = False) -> str:
    """A condition that limits the rule to the recorded values of an argument that is stored nowhere.

    With another value, the call may have its effect elsewhere.
    """
    first, name = arguments[0], letters(arguments[0].name)

    def may_steer(value: Any) -> bool:
        if isinstance(value, str):
            is_free = _FREE_TEXT.fullmatch(name) or len(value.split()) > 1 or len(value) > 200
            return not is_free and REDACTED not in value
        return (
            value is None
            or isinstance(value, int | float if numbers_too else bool)
            or bool(type(value) is int and _COUNTS_FROM_THE_START.fullmatch(name))
        )

    values = list({repr(argument.value): argument.value for argument in arguments}.values())
    if holds_a_secret(first.name) or is_of_the_call(first) or not all(map(may_steer, values)) or len(values) > 5:
        return ""
    return for_each(f"{first.expression} in {cel(values)}", first.frames, ())


def are_different(added: Iterable[Argument], removed: Iterable[Argument]) -> Iterator[str]:
    """A call that puts one value in place of another may be sent the same one twice, and then removes nothing."""
    for new, old in product(added, removed):
        if len(new.key) == len(old.key) == 1 and new.key != old.key:
            yield for_each(f"string({new.expression}) != string({old.expression})", (*new.frames, *old.frames), ())


def unlike(call: Recorded) -> str:
    """A condition that a call has not exactly the arguments of this one."""
    root = root_of(call)
    tests = [f"size({root}) == {len(call.sent)}", *(has(root, name) for name in sorted(call.sent))]
    return f"!({' && '.join(tests)})"


def only(holder: Argument, names: Iterable[str], given: Sequence[Key] = ()) -> str:
    """A condition that a map has no other keys than these."""
    known = sorted(names)
    condition = f"{holder.expression}.all(name, name in {cel(known)})" if known else f"size({holder.expression}) == 0"
    return for_each(condition, holder.frames, given)


def parameters_as_recorded(recorded: Sequence[Recorded]) -> Iterator[str]:
    """`/tickets/{id}` must not take `/tickets/search`, if the ids were all numbers."""
    route = recorded[0].route
    for name in re.findall(r"\{(\w+)\}", str(route or "")):
        parameter, words = select("args", [name]), [str(call.args[name]) for call in recorded]
        if form := next((form for form in _FORMS if all(re.fullmatch(form, word) for word in words)), None):
            yield f"string({parameter}).matches({cel(f'^{form}$')})"
            continue
        if not any(re.match(_OF_THE_API, word) for word in words):
            yield f"!string({parameter}).matches({cel(f'^{_OF_THE_API}')})"
        if route and (taken := [word for own, word in route.taken if own == name]):
            yield f"!({parameter} in {cel(taken)})"


def echo_of(arguments: Sequence[Argument]) -> str:
    """A condition that an argument repeats another one, as `confirm_path` does `path`. Empty if a call did not."""

    def twins(argument: Argument) -> set[str]:
        others = argument.parent.children if argument.parent and argument.is_plain and not argument.is_item else ()
        is_akin = (one for one in others if one is not argument and letters(one.name) in letters(argument.name))
        return {one.expression for one in is_akin if one.value == argument.value}

    first, shared = arguments[0], set.intersection(*map(twins, arguments))
    return for_each(f"{first.expression} == {min(shared)}", first.frames, ()) if shared else ""
