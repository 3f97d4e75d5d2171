"""The kinds of rule for a gRPC method or an MCP tool, in the order in which they are tried."""

import re
from collections.abc import Iterator

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.customs import rule_by_custom
from effectcheck.authoring.suggest.draft import Rule, Unpaired
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.histories import rule_in_history
from effectcheck.authoring.suggest.members import rule_for_members
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import is_dry_run, words
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.parts import rule_for_part
from effectcheck.authoring.suggest.quoting import cel, has, select
from effectcheck.authoring.suggest.stores import rule_in_store

_PLACE = re.compile(
    r"old (text|str|string|content)|find( text)?|section|heading|(start |end )?line( \w+)?|offset|append|prepend"
)
_MANNER = ("mode", "operation", "action")
_ADDING = (("add",), ("append",), ("increment",), ("increase",))
_NO_REPLACEMENT = "(?i)append|prepend|insert|find|section|incr|decr|subtract|adjust|delta|relative|(^|_)add$"


def rule_of_any_kind(write: Method, pairing: Pairing, match: dict[str, str]) -> Rule:
    """Raises `Unpaired`."""
    try:
        rule = rule_for_members(write, pairing) or pairing.rule_for(write)
    except Unpaired:
        # Of a message, a field that is not set is known to be a zero. Parts and histories rest on that.
        kinds = (rule_in_store, rule_for_part, rule_in_history) if write.service else (rule_in_store, rule_by_custom)
        if not (found := next(filter(None, (kind(write, pairing) for kind in kinds)), None)):
            raise
        rule = found
    rule.match = match
    rule.when += [checks.unless_dry_run(name) for name in write.args.fields if is_dry_run(name)]
    rule.when += _unless_spliced(write, pairing) if write.stores and not write.creates else []
    return rule


def _unless_spliced(write: Method, pairing: Pairing) -> Iterator[str]:
    """What is sent for one place in a text, or to be appended or added, is not what will be read."""
    reads = pairing.reads_of(write)
    own = {name for read in reads for _, thing in holders(read.reply, read.noun) for name in thing.fields}
    own |= {name for read in reads for name in read.args.required}
    for name, shape in write.args.fields.items():
        unsent, value = f"!{has('args', name)}", select("args", [name])
        offers_to_add = name not in own and any(words(choice)[-1:] in _ADDING for choice in shape.choices)
        if shape.kind == "text" and (name in _MANNER or offers_to_add):
            replaces = f"!{value}.matches({cel(_NO_REPLACEMENT)})"
            if re.search(_NO_REPLACEMENT, str(write.defaults.get(name))):
                yield f"{has('args', name)} && {value} != null && {replaces}"
            else:
                yield f"{unsent} || {value} == null || {replaces}"
        elif name not in own and _PLACE.fullmatch(" ".join(words(name))):
            if name in write.args.required and shape.kind != "flag":
                raise Unpaired(f"it takes {name}, so it may change only a part of a text")
            yield f'{unsent} || {value} in [null, false, ""{", 0" * bool(write.service)}]'
