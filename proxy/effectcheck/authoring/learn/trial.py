"""Runs checks and whole rules on recorded calls, also with their effects dropped, altered and added to."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from effectcheck.authoring.cases.faults import Fault, faults_in
from effectcheck.authoring.learn.draft import Draft
from effectcheck.authoring.learn.recorded import Recorded, RecordedLook
from effectcheck.config.cel.expression import Expression, Lacking, Language
from effectcheck.config.compiler import Compiler
from effectcheck.config.keys import RuleKeys
from effectcheck.config.reader import Reader
from effectcheck.config.rules import Rule
from effectcheck.config.sources import declare_source
from effectcheck.core.documents import parse_yaml
from effectcheck.core.observation import Absent, Found
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Outcome, Status
from effectcheck.engine.checks import CANNOT_SAY
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.listener import CallListener
from effectcheck.engine.looks import LookContext

LOOK = "thing"
"""The name of a learned rule's observation."""

_MAX_FAULTS = 60


@cache
def _language() -> Language:
    return Language()


@lru_cache(maxsize=1024)
def compiled(text: str) -> Expression:
    return _language().compile(text)


def value_of(text: str, look: RecordedLook) -> Any:
    """Evaluates an expression on a recorded look. Raises one of `CANNOT_SAY`."""
    looks = {"before": {LOOK: look.before or Absent()}, "after": {LOOK: look.after}}
    return compiled(text).value({"args": look.call.args, "result": look.call.result, **looks})


def outcome_of(text: str, look: RecordedLook) -> Outcome:
    try:
        holds = value_of(text, look)
    except CANNOT_SAY as error:
        holds = False if isinstance(error, Lacking) else None
    if holds is None or (not holds and look.is_partial):
        return Outcome.UNDECIDABLE
    return Outcome.HOLDS if holds else Outcome.VIOLATED


class Trial:
    def __init__(self, draft: Draft) -> None:
        """It reads the rule from its text, as the proxy will. Raises `ConfigError`."""
        reader = Reader("the learned rule", Path(), {}, {})
        source = declare_source(reader, draft.source_name, draft.source)
        keys = reader.read(parse_yaml(draft.text().encode())[0][0], RuleKeys, ())
        (self._rule,) = Compiler(reader, {draft.source_name: source}).rules([keys])
        reader.check()

    def covers(self, call: Recorded) -> bool:
        try:
            return self._rule.match.when is None or self._rule.match.when.holds({"args": call.args})
        except CANNOT_SAY:
            return True

    def status(self, look: RecordedLook, after: Found | Absent | None = None) -> Status:
        return _status(self._rule, look, after or look.after)

    def misses(self, looks: Sequence[RecordedLook]) -> list[str]:
        """The faults, other than a lost write, with which it would still say VERIFIED."""
        found = (
            what for look in looks for what, after in _spoiled(look) if self.status(look, after) is Status.VERIFIED
        )
        return list(dict.fromkeys(found))


def _status(rule: Rule, look: RecordedLook, after: Found | Absent) -> Status:
    assert rule.postcondition
    evaluation = Evaluation(rule.postcondition, look.call.args, LookContext(Redactor(), CallListener(), Clock()))
    evaluation.result = look.call.result
    for pair in evaluation.pairs:
        pair.before, pair.after = look.before, after
    finding = evaluation.finding(settled=True, failed=False)
    return Status.UNKNOWN if finding.no_target or (look.is_partial and finding.status.is_failure) else finding.status


def _spoiled(look: RecordedLook) -> Iterator[tuple[str, Found | Absent]]:
    before, after = look.data("before"), look.data("after")
    if isinstance(after, dict | list):
        values = {name: value for name, value in look.call.sent.items() if not look.is_aimed_by(name)}
        faults = [*islice(faults_in(after, before, values), _MAX_FAULTS), *_extras(after)]
    else:
        faults = [Fault((), f"{after}\n\nOne more: x", "added to")] if after else []
    for fault in faults:
        spoiled = fault.apply(after)
        name = ".".join(step for step in fault.path if isinstance(step, str)) or "the answer"
        fields = {"text": spoiled, "json": None} if isinstance(spoiled, str) else {"text": "", "json": spoiled}
        yield fault.what if fault.what.startswith("an ") else f"{name} {fault.what}", Found(fields)


def _extras(after: Any) -> Iterator[Fault]:
    if isinstance(after, dict):
        yield Fault((), {**after, "one more key": "x"}, "an extra field")
    else:
        yield Fault((), [*after, {"one more": "x"}], "an extra item")
