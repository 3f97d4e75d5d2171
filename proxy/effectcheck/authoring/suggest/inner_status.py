"""Some gRPC services answer OK to every call, and say in a `status` of the reply whether it failed."""

from collections.abc import Iterator, Sequence

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import words
from effectcheck.authoring.suggest.quoting import cel
from effectcheck.authoring.suggest.shapes import Path, Shape
from effectcheck.authoring.suggest.states import maybe

_CODES = ("code", "error_code")
_TEXTS = ("message", "reason")
_FINE = {"ok", "success"}
_ABSENCE = "(?i)not found|no such|(not|n't) exist"


def minding_statuses(rule: Rule, write: Method, reads: Sequence[Method]) -> Rule:
    """A read that failed has only zeros, which would pass for a thing that is there."""
    by_name = {f"{read.service}/{read.name}": read for read in reads}
    for name, look in rule.observe.items():
        read = by_name[look["method"]]
        if failed := _failed(f"after.{name}.json", read.reply):
            instead = _after_a_failed_look(write, read, name)
            rule.expect = [f"after.{name}.exists && ({failed})\n? ({instead})\n: ({one})" for one in rule.expect]
    if failed := _failed("result.json", write.reply):
        rule.also[f"!({failed})\n|| {checks.undecidable('the status in its reply is an error')}"] = ""
    return rule


def _after_a_failed_look(write: Method, read: Method, look: str) -> str:
    doubt = checks.undecidable(f"the status in the reply of {read.name} is an error")
    texts = [path for path, shape in _status(read.reply) if path[-1] in _TEXTS and _is_string(shape)]
    if look != "item" or read.noun != write.noun or not texts or not (write.creates or write.deletes):
        return doubt
    is_absent = f'{maybe("after.item.json", texts[0])}.orValue("").matches({cel(_ABSENCE)})'
    if write.creates:
        return f"!{is_absent}\n  && {doubt}"
    return f"{is_absent}\n  && {checks.EXISTED} && !({_failed('before.item.json', read.reply)})\n  || {doubt}"


def _failed(base: str, reply: Shape) -> str:
    tests = []
    for path, shape in _status(reply):
        named = [choice for choice in shape.choices if _FINE.intersection(words(choice)[-1:])]
        fine: list[str] | list[int] = [0, 200] if shape.kind == "number" else named
        if path[-1] in _CODES and fine:
            tests.append(f"!({maybe(base, path)}.orValue({cel(fine[0])}) in {cel(fine)})")
    return "\n  || ".join(tests)


def _status(reply: Shape) -> Iterator[tuple[Path, Shape]]:
    """Its fields. The `status` of a thing that is its own reply is not that of the call."""
    if reply.type_name.endswith(".Status"):
        yield from (((name,), shape) for name, shape in reply.fields.items())
    elif reply.type_name.endswith(("Response", "Reply")):
        yield from ((("status", name), shape) for name, shape in reply.at(("status",)).fields.items())


def _is_string(shape: Shape) -> bool:
    return shape.kind == "text" and not shape.type_name
