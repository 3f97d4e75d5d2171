"""Rules for a method that answers with a `google.longrunning.Operation`, and has its effect when that is done."""

from dataclasses import replace

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.kinds import rule_of_any_kind
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.shapes import Shape

_POLL = ("google.longrunning.Operations", "GetOperation")
_FAILED = "Its operation ended with an error."


def rule_for(write: Method, pairing: Pairing, match: dict[str, str]) -> Rule:
    """Raises `Unpaired`."""
    # The `name` in its reply is the operation's, and not the thing's.
    rule = rule_of_any_kind(replace(write, reply=Shape("object", type_name=write.reply.type_name)), pairing, match)
    rule.why += " Until its operation is done, a missing effect is pending."
    # A thing is there while it is being made, and may stay, unusable, if that fails.
    rule.also["!has(result.json.error)"] = _FAILED
    if poll := next((read for read in pairing.reads if (read.service, read.name) == _POLL), None):
        rule.observe["operation"] = pairing.look(poll, {"name": "result.json.name"})
        rule.also["result.json.done || after.operation.json.done"] = "Its operation is not done."
        rule.also["result.json.done || !has(after.operation.json.error)"] = _FAILED
    elif not write.deletes:
        doubt = checks.undecidable("its operation cannot be followed, since no GetOperation is described")
        rule.also[f"result.json.done || {doubt}"] = ""
    return rule
