"""Evaluates the rules of a write that failed, or was never seen to land, against the world as it is now.

Only the conditions that the write was judged by can show that it is repaired. Where they cannot be evaluated, or the
config has changed them, the answer is UNKNOWN.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.rules import Postcondition
from effectcheck.core.observer import Observer
from effectcheck.core.records import Entry, is_failed
from effectcheck.core.redact import REDACTED
from effectcheck.core.verdict import Check, Outcome, Reason, Status, worst
from effectcheck.engine import snapshot
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.ledger import Ledger
from effectcheck.engine.listener import CallListener
from effectcheck.engine.looks import LookContext

UNHEARD = CallListener()
"""For looks that belong to no call's trace."""


async def from_record(entry: Entry, config: Config, context: LookContext, seconds: float) -> Status:
    kept = {each.name: each for each in snapshot.read(entry.snapshot or entry.intent.snapshot)}
    opened: list[Observer] = []

    def evaluation(name: str) -> Evaluation | None:
        return _restored(kept[name], entry, config, context, opened) if name in kept else None

    try:
        return await _status(entry, list(kept), evaluation, context, seconds)
    finally:
        for observer in opened:
            await observer.close()


async def from_memory(entry: Entry, originals: Sequence[Evaluation], context: LookContext, seconds: float) -> Status:
    """The proxy that judged the write still has what its record leaves out, such as secrets and the caller."""
    by_name = {original.postcondition.name: original for original in originals}

    def evaluation(name: str) -> Evaluation | None:
        original = by_name[name]
        observers = {pair.probe.source.name: pair.observer for pair in original.pairs}
        postcondition = _still_owed(original.postcondition, entry)
        copy = Evaluation(postcondition, original.args, context, lambda source: observers[source.name])
        copy.doubt, copy.footprint = original.doubt, original.footprint and original.footprint.for_recheck()
        for pair, earlier in zip(copy.pairs, original.pairs, strict=True):
            pair.before = earlier.before
        copy.receive(original.result)
        return copy

    return await _status(entry, list(by_name), evaluation, context, seconds)


async def given_later_calls(status: Status, entry: Entry, config: Config, ledger: Ledger) -> Status:
    """The status, corrected by later calls for the two kinds of missing effect whose repair no look can show."""
    if entry.verdict.reason is not Reason.MISMATCH:
        return status
    if status is Status.VERIFIED and _only_counts(entry, config):
        # A list that is one longer may be so by another call's item.
        later = await ledger.verified_since(entry.intent)
        return Status.UNKNOWN if later and all(other.args != entry.intent.args for other in later) else status
    if status is not Status.VERIFIED and _made_nothing(entry) and REDACTED not in repr(entry.intent.args):
        # The repeat of a lost create gets a new id, so the first one's stays absent.
        later = await ledger.verified_since(entry.intent)
        return Status.VERIFIED if any(other.args == entry.intent.args for other in later) else status
    return status


def _only_counts(entry: Entry, config: Config) -> bool:
    """Whether a condition that was not met asks for some change since `before`, whatever the call sent."""
    for rule in config.rules:
        owed = {check.expression for check in _checks(entry, rule.name) if check.outcome is Outcome.VIOLATED}
        witnesses = rule.postcondition.witnesses if rule.postcondition and not rule.has_block else ()
        asked = (each.that for witness in witnesses for each in witness.expectations if not each.preserves)
        if any(that.text in owed and that.reads.variables == {"before", "after"} for that in asked):
            return True
    return False


def _made_nothing(entry: Entry) -> bool:
    """Whether it was looked for only after the call, by its reply, and was not there."""
    looks = [look for witness in entry.verdict.evidence if witness.rule for look in witness.looks]
    return bool(looks) and entry.intent.args is not None and all((k.before, k.after) == (None, "absent") for k in looks)


async def _status(
    entry: Entry, rules: list[str], evaluation: Callable[[str], Evaluation | None], context: LookContext, seconds: float
) -> Status:
    evidence = entry.verdict.evidence
    if is_failed(entry):
        rules = list({witness.rule for witness in evidence if witness.rule and witness.outcome is Outcome.VIOLATED})
    if not rules:
        # With an answer from the tool, only an obligation was in doubt, and that has a line of its own at the gate.
        answered = entry.verdict.layers.operation == "OK" and not any(witness.rule for witness in evidence)
        return Status.VERIFIED if answered or is_failed(entry) else Status.UNKNOWN
    statuses = []
    for each in map(evaluation, rules):
        if each is None:
            statuses.append(Status.UNKNOWN)
        else:
            budget = max(each.postcondition.budget or 0, seconds)
            statuses.append((await each.look_after(context.clock.monotonic() + budget)).status)
    return worst(statuses)


def _restored(
    kept: snapshot.Snapshot, entry: Entry, config: Config, context: LookContext, opened: list[Observer]
) -> Evaluation | None:
    pack = config.pack(kept.name.partition("/")[0]) if "/" in kept.name else None
    of_pack = pack.rules if pack else ()
    rules = (*config.rules, *of_pack) if kept.digest else (*of_pack, *config.rules)
    rule = next((rule for rule in rules if rule.name == kept.name), None)
    if rule is None or rule.postcondition is None:
        return None
    whole = Evaluation(rule.postcondition, kept.arguments(), context)
    whole.receive(kept.receipt())
    may_be_edited = kept.digest or not rule.pack or rule.pack in config.own_packs
    if may_be_edited and not _is_unchanged(whole, kept, entry, config):
        return None
    evaluation = Evaluation(_still_owed(rule.postcondition, entry), kept.arguments(), context, kept.observers(opened))
    kept.restore(evaluation)
    evaluation.receive(kept.receipt())
    return evaluation


def _is_unchanged(evaluation: Evaluation, kept: snapshot.Snapshot, entry: Entry, config: Config) -> bool:
    """Whether a rule of the user's still looks where it did, and still has each condition that was not met."""
    conditions = {each.that.text for witness, _ in evaluation.witnesses for each in witness.expectations}
    owed = {check.expression for check in _checks(entry, kept.name) if check.outcome is Outcome.VIOLATED}
    if not is_failed(entry):
        owed.update(kept.conditions)
    same_looks = not kept.digest or kept.digest == snapshot.digest_of_looks(evaluation, config.source_digests)
    return owed <= conditions and same_looks and len(kept.before) == len(evaluation.witnesses)


def _still_owed(postcondition: Postcondition, entry: Entry) -> Postcondition:
    """The postcondition without the conditions that held when the write failed. Later honest work may change those."""
    if not is_failed(entry):
        return postcondition  # it had not landed, so what held then says nothing
    checks = _checks(entry, postcondition.name)
    held = {check.expression for check in checks if check.outcome is Outcome.HOLDS}
    held -= {check.expression for check in checks if check.outcome is not Outcome.HOLDS}
    if entry.verdict.reason is Reason.TOOL_ERROR:  # the agent knows that the effect is missing, so only damage is owed
        held |= {check.expression for check in checks if not check.preserves}
    witnesses = []
    for witness in postcondition.witnesses:
        left = [each for each in witness.expectations if each.that.text not in held]
        witnesses.append(replace(witness, expectations=tuple(left) or witness.expectations))
    return replace(postcondition, witnesses=tuple(witnesses))


def _checks(entry: Entry, rule: str) -> list[Check]:
    return [check for witness in entry.verdict.evidence if witness.rule == rule for check in witness.checks]
