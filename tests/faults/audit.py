"""Compares what callers and the ledger were told with the tool's own record."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from effectcheck.core.records import Entry
from tests.faults import proxy
from tests.faults.callers import Callers
from tests.faults.script import SETTLE_SECONDS
from tests.faults.wires import Answer
from tests.faults.world import Record

FAILURES = ("FAILED", "CONFLICT")
FALSE_VERIFIED = "false VERIFIED"
FALSE_FAILED = "FAILED on an honest call"
SENT_TWICE = "sent twice"
REPLY_LOST = "reply lost by the proxy"
NO_VERDICT = "answered without a verdict"
WRONG_FORM = "an error for a success, or the reverse"
MISSING = "missing from the ledger"
UNLIKE = "the ledger differs from the answer"
STUCK = "still in flight in the ledger"
IGNORED = "never answered"
TURNED_AWAY = "turned away under load"
TRACEBACK = "traceback in the log"
CLEAR, RIVAL, TROUBLE = CONDITIONS = ("clear", "rival", "trouble")
"""Nothing was in the way; it raced a call whose reply did not come, and that might yet land; the source was not up."""

PROBLEMS = (
    FALSE_VERIFIED,
    FALSE_FAILED,
    SENT_TWICE,
    REPLY_LOST,
    NO_VERDICT,
    WRONG_FORM,
    MISSING,
    UNLIKE,
    STUCK,
    IGNORED,
    TURNED_AWAY,
    TRACEBACK,
)


def kind_of(record: Record) -> str:
    """By what the tool did and said, whatever the script had in mind."""
    if not record.arrivals:
        return "never sent"
    if record.reply is None:
        return "no reply"
    if record.reply != "ok":
        return "error"
    allowed = SETTLE_SECONDS if record.call.tool == "enqueue" else 0
    return "honest" if record.done_by(record.replied + allowed) else "false success"


@dataclass
class Audit:
    calls: int = 0
    problems: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    told: Counter = field(default_factory=Counter)
    """Answers, by the kind of call, its conditions, and their status and reason."""
    caught: Counter = field(default_factory=Counter)
    """False successes that were FAILED or CONFLICT, by fault."""
    stored: Counter = field(default_factory=Counter)
    """Verdicts in the ledger, revisions included, by reason."""

    async def check(self, callers: Callers, since: float, *, killed: bool = False) -> None:
        """Once the proxy has ended."""
        wire = callers.wires[0]
        stored: dict[str, list[Entry]] = defaultdict(list)
        async with proxy.reading(wire.proxy.setup.ledger) as reader:
            async for entry in proxy.entries(reader, since):
                args = entry.intent.args or {}
                stored[args.get("call") or args.get("request_id")].append(entry)
                self.stored[entry.verdict.reason.value] += 1
            for intent in await reader.in_flight():
                self.problems[STUCK].append(f"{intent.args}")
        unanswered = Counter(r.call.key for r in callers.records if not _came(r, callers.answers.get(r.call.name)))
        for record in callers.records:
            call = record.call
            answer, entries = callers.answers.get(call.name), stored[call.name]
            excused = killed or (call.name in callers.cut and wire.loses_replies_in_a_crash)
            found = [*_false_verdicts(record, answer, entries), *_losses(record, answer, entries, excused)]
            # Now that its proxy has ended, a call that was left in flight reads as interrupted.
            if not (killed or call.source) and any(entry.verdict.reason.value == "interrupted" for entry in entries):
                found.append(STUCK)
            for problem in dict.fromkeys(found + [IGNORED] * (call.name in callers.ignored)):
                self.problems[problem].append(_story(record, answer, entries))
            rivals = unanswered[call.key] - (not _came(record, answer))
            self._count(record, answer, TROUBLE if call.source else RIVAL if rivals else CLEAR)
        if "Traceback" in (log := "".join(wire.proxy.stderr for wire in callers.wires)):
            self.problems[TRACEBACK].append(log[log.index("Traceback") - 300 :][:3000])

    def rate(self, kind: str, statuses: Container[str], conditions: Container[str]) -> tuple[int, int]:
        """Of the calls of a kind whose reply came: how many got these, and how many in all."""
        counts = [(status, n) for (of, under, status, _), n in self.told.items() if of == kind and under in conditions]
        return sum(n for status, n in counts if status in statuses), sum(n for _, n in counts)

    def _count(self, record: Record, answer: Answer | None, condition: str) -> None:
        self.calls += 1
        if answer and answer.status:
            kind = kind_of(record)
            if record.reply and not _came(record, answer):
                kind = "no reply"
            self.told[kind, condition, answer.status, answer.reason] += 1
            if kind == "false success" and answer.status in FAILURES:
                self.caught[record.call.fault] += 1


def _came(record: Record, answer: Answer | None) -> bool:
    """Whether the tool's reply reached the caller."""
    return answer is not None and record.token.encode() in answer.raw


def _false_verdicts(record: Record, answer: Answer | None, entries: list[Entry]) -> Iterator[str]:
    verdicts = [(entry.verdict.status.value, entry.ended) for entry in entries]
    verdicts += [(answer.status, answer.at)] if answer else []
    # A tool that was cut off before it could reply is honest too, if it did the work.
    honest = kind_of(record) == "honest" or (kind_of(record) == "no reply" and record.done_by(math.inf))
    for status, moment in verdicts:
        if status == "VERIFIED" and not record.done_by(moment):
            yield FALSE_VERIFIED
        if status in FAILURES and honest:
            yield FALSE_FAILED


def _losses(record: Record, answer: Answer | None, entries: list[Entry], excused: bool) -> Iterator[str]:
    if record.arrivals > 1:
        yield SENT_TWICE
    if record.arrivals and not entries:
        yield MISSING
    if answer is None:
        return
    came = _came(record, answer)
    if record.reply and not came and not excused:
        yield REPLY_LOST
    if not answer.status:
        if came or (record.arrivals and not excused):
            yield NO_VERDICT
        return
    if came and answer.is_error != (record.reply != "ok" or answer.status in FAILURES):
        yield WRONG_FORM
    if not entries:
        yield MISSING
    elif (answer.id, answer.status, answer.reason) not in [
        (entry.verdict.id, entry.verdict.status.value, entry.verdict.reason.value) for entry in entries
    ]:
        yield UNLIKE


def _story(record: Record, answer: Answer | None, entries: list[Entry]) -> str:
    stored = [f"{entry.verdict.status.value} {entry.verdict.reason.value} at {entry.ended:.3f}" for entry in entries]
    tool = f"{record.arrivals} arrived, wrote {record.writes} at {record.written}, said {record.reply}"
    return f"{record.call}\n    tool: {tool} at {record.replied}\n    caller: {answer}\n    ledger: {stored}"
