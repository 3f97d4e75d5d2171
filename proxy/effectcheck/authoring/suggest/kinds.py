"""Chooses the rule for a gRPC method or an MCP tool, and keeps out the calls that it would misjudge."""

import re
from collections.abc import Iterator

from effectcheck.authoring.quoting import cel, has, select
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Rule, Unpaired
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.listings import rule_from_listing
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import is_dry_run, words
from effectcheck.authoring.suggest.pairing import Pairing

_PLACE = re.compile(
    r"old (text|str|string|content)|find( text)?|section|heading|(start |end )?line( \w+)?|offset|append|prepend"
)
_MODES = ("mode", "operation", "action")
_ADDING = (("add",), ("append",), ("increment",), ("increase",))
_NO_REPLACEMENT = "(?i)append|prepend|insert|find|section|incr|decr|subtract|adjust|delta|relative|(^|_)add$"


def rule_of_any_kind(write: Method, pairing: Pairing, match: dict[str, str]) -> Rule:
    """Raises `Unpaired`."""
    try:
        rule = pairing.rule_for(write)
    except Unpaired:
        if not (found := rule_from_listing(write, pairing)):
            raise
        rule = found
    rule.match = match
    rule.when += [checks.unless_dry_run(name) for name in write.args.fields if is_dry_run(name)]
    rule.when += _unless_it_edits(write, pairing) if write.stores and not write.creates else []
    return rule


def _unless_it_edits(write: Method, pairing: Pairing) -> Iterator[str]:
    """What is sent for one place in a text, or to be appended or added, is not what will be read."""
    reads = pairing.reads_of(write)
    own = {name for read in reads for _, thing in holders(read.reply, read.noun) for name in thing.fields}
    own |= {name for read in reads for name in read.args.required}
    for name, shape in write.args.fields.items():
        unsent, value = f"!{has('args', name)}", select("args", [name])
        offers_to_add = name not in own and any(words(choice)[-1:] in _ADDING for choice in shape.choices)
        if shape.kind == "text" and (name in _MODES or offers_to_add):
            replaces = f"!{value}.matches({cel(_NO_REPLACEMENT)})"
            if re.search(_NO_REPLACEMENT, str(write.defaults.get(name))):
                yield f"{has('args', name)} && {value} != null && {replaces}"
            else:
                yield f"{unsent} || {value} == null || {replaces}"
        elif name not in own and _PLACE.fullmatch(" ".join(words(name))):
            if name in write.args.required and shape.kind != "flag":
                raise Unpaired(f"it takes {name}, so it may change only a part of a text")
            yield f'{unsent} || {value} in [null, false, ""{", 0" * bool(write.service)}]'
