"""Where a violated check compared two digests, the texts behind them say more. They are read only after a failure."""

import asyncio
import logging

from msgspec.structs import replace

from effectcheck.config.rules import Expectation
from effectcheck.core import excerpts
from effectcheck.core.judge import Finding
from effectcheck.core.observation import Found
from effectcheck.core.observer import Look, Observer
from effectcheck.core.verdict import Check, Outcome
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.looks import LookContext, LookPair

log = logging.getLogger(__name__)

_FIELDS = frozenset({"sha256", "bytes"})
_MAX_SECONDS = 0.5


async def with_texts(evaluation: Evaluation, finding: Finding, deadline: float, context: LookContext) -> Finding:
    """A finding of a failure, with other evidence at most. Its status stays."""
    evidence, now = [], context.clock.monotonic()
    deadline = now + min(_MAX_SECONDS, (deadline - now) / 2)
    for found, (witness, pairs) in zip(finding.evidence, evaluation.witnesses, strict=True):
        checks = list(found.checks)
        for index, (check, expectation) in enumerate(zip(found.checks, witness.expectations, strict=False)):
            if check.outcome is Outcome.VIOLATED:
                try:
                    checks[index] = await _check(check, expectation, evaluation, pairs, deadline, context)
                except Exception as error:  # the digests are still evidence
                    log.debug("the text behind a digest could not be read: %s", type(error).__name__)
        evidence.append(replace(found, checks=tuple(checks)))
    return replace(finding, evidence=tuple(evidence))


async def _check(
    check: Check,
    expectation: Expectation,
    evaluation: Evaluation,
    pairs: list[LookPair],
    deadline: float,
    context: LookContext,
) -> Check:
    sides = expectation.that.sides
    content = sides and sides[0].argument_of("sha256")
    if not sides or not content:
        return check
    pair = next((pair for pair in pairs if ("after", pair.probe.name, "sha256") in sides[1].reads.paths), None)
    if pair is None or not isinstance(pair.observer, Observer) or not pair.observer.fields >= _FIELDS:
        return check
    sent = content.value(evaluation.data(pairs))
    if not isinstance(pair.after, Found):
        return replace(check, expected=context.redactor.value(sent))
    async with asyncio.timeout(deadline - context.clock.monotonic()):
        seen = await pair.observer.observe(pair.query, Look(_FIELDS, deadline, context.caller))
    # Another digest would mean that the file has changed since it was judged.
    if not isinstance(seen, Found) or seen.fields["sha256"] != check.observed:
        return check
    if not isinstance(held := seen.fields["bytes"], bytes):
        return check
    expected, observed = excerpts.both(sent, held, context.redactor)
    return replace(check, expected=expected, observed=observed)
