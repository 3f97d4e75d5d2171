"""Plays a case through the real rules and judge, and again with its effect altered, added to and taken away."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl

from msgspec import Struct

from effectcheck.authoring.cases.faults import Fault, faults_in
from effectcheck.authoring.cases.keys import Case, Observed, ResultKeys
from effectcheck.config.load import Config
from effectcheck.config.match import Args
from effectcheck.config.reader import Reader, choose
from effectcheck.core.call import Call, Receipt, Reply, WireName
from effectcheck.core.documents import Place
from effectcheck.core.judge import Facts, judge
from effectcheck.core.observation import Absent, Found, Unavailable
from effectcheck.core.summary import describe_check
from effectcheck.core.tool_names import plainly_reads
from effectcheck.core.verdict import Outcome, Status
from effectcheck.engine.checks import Seen, differs
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.listener import CallListener
from effectcheck.engine.looks import LookContext, LookPair
from effectcheck.engine.plan import candidates, concerns, make_plan

_MAX_FAULTS = 200


class Played(Struct, frozen=True, kw_only=True):
    status: str
    reason: str = ""
    details: list[str] = []
    tried: frozenset[str] = frozenset()
    """The rules that held, and so could be tried without their effect."""
    blind: frozenset[str] = frozenset()
    """Those of them that held all the same."""
    misses: list[tuple[str, str]] = []
    """A rule, and a fault in its effect with which it still held."""

    def is_as_wanted(self, case: Case) -> bool:
        return self.status == case.want and case.reason in (None, self.reason)


def long_name(postcondition: str, witness: int, name: str) -> str:
    """For where two witnesses or rules observe different things under one name."""
    return f"{postcondition}/{witness + 1}/{name}"


def play(config: Config, case: Case, reader: Reader, place: Place) -> Played:
    """A name or a field that the rules do not know is reported to the reader."""
    call = _call(case)
    plan = make_plan(config, lambda tool: list(candidates(config, [], call.wire, tool)), call)
    if plan is None:
        return Played(status="read")
    result = case.result or ResultKeys()
    headers = {name.lower(): value for name, value in result.headers.items()}
    receipt = plan.understand(
        Receipt(reply=Reply(result.reply), text=result.text, json=result.json, status=result.status, headers=headers)
    )
    context, evaluations = LookContext(config.redactor, CallListener(), Clock()), []
    for matched in plan.rules:
        if matched.rule.postcondition:
            evaluations.append(Evaluation(matched.rule.postcondition, matched.args, context))
            evaluations[-1].doubt = matched.doubt
    evaluations += [Evaluation(o.postcondition, {}, context) for o in config.obligations if concerns(o, call)]
    for evaluation in evaluations:
        evaluation.receive(receipt.as_data())
        evaluation.changes = Unavailable("the case gives no `changes`") if case.changes is None else case.changes
    for moment, given in (("before", case.before), ("after", case.after)):
        _show(evaluations, moment, given, reader, (*place, moment))

    failed = receipt.reply in (Reply.ERROR, Reply.NONE)
    findings = (
        () if receipt.reply is Reply.REFUSED else tuple(i.finding(settled=True, failed=failed) for i in evaluations)
    )
    decision = judge(
        Facts(
            reply=receipt.reply,
            error_by_words=receipt.error_by_words,
            findings=findings,
            obligations=len(config.obligations),
        )
    )
    checks = [check for finding in findings for witness in finding.evidence for check in witness.checks]
    held = [
        i
        for i, found in zip(evaluations, findings, strict=False)
        if found.status is Status.VERIFIED and not found.no_target
    ]
    return Played(
        status=decision.status,
        reason=decision.reason,
        details=[
            describe_check(c) if c.outcome is Outcome.VIOLATED else c.cause
            for c in checks
            if c.outcome is not Outcome.HOLDS
        ],
        tried=frozenset(evaluation.postcondition.name for evaluation in held),
        misses=[(evaluation.postcondition.name, miss) for evaluation in held for miss in _misses(evaluation)],
        blind=frozenset(evaluation.postcondition.name for evaluation in held if _holds_without_effect(evaluation)),
    )


def _call(case: Case) -> Call:
    wire: WireName = "mcp" if case.call.tool else "http" if case.call.http else "grpc"
    target, _, query = case.call.http.partition("?")
    tool = case.call.tool or target or case.call.grpc
    reads = tool.startswith(("GET ", "HEAD ", "OPTIONS ")) if wire == "http" else plainly_reads(tool.rpartition("/")[2])
    return Call(
        wire=wire, tool=tool, args=dict(parse_qsl(query, keep_blank_values=True)) | case.call.args, mutates=not reads
    )


def _named(evaluations: list[Evaluation]) -> Iterator[tuple[tuple[str, str], LookPair]]:
    for evaluation in evaluations:
        for index, (_, pairs) in enumerate(evaluation.witnesses):
            for pair in pairs:
                yield (long_name(evaluation.postcondition.name, index, pair.probe.name), pair.probe.name), pair


def _show(evaluations: list[Evaluation], moment: str, given: Observed, reader: Reader, place: Place) -> None:
    known = {name for names, _ in _named(evaluations) for name in names}
    for name in given.keys() - known if evaluations else ():
        reader.report((*place, name), "no matching rule observes this", choose(name, known))
    for names, pair in _named(evaluations):
        key = next((name for name in names if name in given), None)
        seen: Seen | None
        if moment == "before" and (pair.probe.needs_result or key is None):
            seen = None
        elif key is None:
            seen = Unavailable(f"the case gives no after.{pair.probe.name}")
        else:
            seen = _observation(given[key], pair, reader, (*place, key))
        setattr(pair, moment, pair.obstacle or seen)


def _observation(given: dict[str, object] | str | None, pair: LookPair, reader: Reader, place: Place) -> Seen:
    if not isinstance(given, dict):
        return Absent() if given is None else Unavailable(given)
    known = pair.probe.source.plugin.fields
    for field in given.keys() - {"exists", *known}:
        reader.report(
            (*place, field), f"a {pair.probe.source.kind} observation has no such field", choose(field, known)
        )
    fields = {field: value for field, value in given.items() if field != "exists"}
    return Found(fields) if given.get("exists", True) else Absent(fields=fields)


def _misses(evaluation: Evaluation) -> list[str]:
    """The faults that the rule lets pass. Looks that saw the same get each fault together, as they would in life."""
    honest = {pair: pair.after for pair in evaluation.pairs if isinstance(pair.after, Found)}
    missed = []
    for pair, after in honest.items():
        twins = [other for other in honest if honest[other].fields == after.fields]
        for fault in islice(_faults(pair, after, evaluation.args), _MAX_FAULTS) if pair is twins[0] else ():
            for twin in twins:
                twin.after = Found(fault.apply(dict(after.fields)))
            if evaluation.finding(settled=True, failed=False).status is Status.VERIFIED:
                missed.append(f"{'.'.join(map(str, (pair.probe.name, *fault.path)))} {fault.what}")
        for twin in twins:
            twin.after = honest[twin]
    return missed


def _faults(pair: LookPair, after: Found, args: Args) -> Iterator[Fault]:
    """A source's fields follow from each other, as a file's text and digest do. So those that the rule reads count."""
    read = after.fields.keys() & (pair.probe.compared or {})
    fields = {name: value for name, value in after.fields.items() if name in read or not read}
    return faults_in(fields, pair.before.fields if isinstance(pair.before, Found) else None, args)


def _holds_without_effect(evaluation: Evaluation) -> bool:
    """Put the world back as it was before. Where the case shows no change, turn presence and absence around."""
    changed = any(pair.before and differs(pair.before, pair.after, None) for pair in evaluation.pairs)
    for pair in evaluation.pairs:
        if changed and pair.before:
            pair.after = pair.before
        else:
            pair.after = Absent() if isinstance(pair.after, Found) else Found({})
    if isinstance(evaluation.changes, list):
        evaluation.changes = [] if evaluation.changes else Unavailable("the case shows no change to take away")
    return evaluation.finding(settled=True, failed=False).status is Status.VERIFIED
