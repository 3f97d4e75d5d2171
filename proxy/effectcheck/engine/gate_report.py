"""The gate's answer, as data and in words."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.core.records import Gap, Standing
from effectcheck.core.summary import one_line
from effectcheck.core.verdict import Reason, Status

MAX_WRITES_TOLD = 10
"""A model is told the latest, and how many there are. `effectcheck gate` lists them all."""


class FailedWrite(Struct, frozen=True, kw_only=True):
    id: str
    tool: str
    reason: Reason
    summary: str
    """What the agent was told at the time."""
    status: Status
    """Of its postcondition now. UNKNOWN if that cannot be evaluated again, or the write may yet land."""


class Suspect(Struct, frozen=True, kw_only=True):
    id: str
    tool: str
    summary: str
    """What the agent was told at the time. With no rule, there is nothing to check again."""


class GateReport(Struct, frozen=True, kw_only=True):
    """All but the evidence in `obligations` may be shown to the agent."""

    run: str
    status: Status
    summary: str
    obligations: list[Standing]
    failed_writes: list[FailedWrite]
    unfinished_writes: int
    gaps: tuple[Gap, ...]
    suspects: tuple[Suspect, ...] = ()
    """The latest ones. The summary counts them all."""
    carried_over: bool = False
    """Whether `before` may be that of an earlier task. The summary then says so."""
    late_before: bool = False
    """Whether a source was down at the start of the run. The summary says that too."""

    def for_agent(self) -> "GateReport":
        """This report with only the latest failed writes, since every word costs the model tokens."""
        if len(self.failed_writes) <= MAX_WRITES_TOLD:
            return self
        summary = f"{self.summary} Of {len(self.failed_writes):,} open writes, the latest {MAX_WRITES_TOLD} are listed."
        return replace(self, summary=summary, failed_writes=self.failed_writes[-MAX_WRITES_TOLD:])

    def as_data(self) -> dict[str, Any]:
        """Plain data, with no expected value in it."""
        return {
            "run": self.run,
            "status": self.status.value,
            "summary": self.summary,
            "obligations": [{"name": o.name, "status": o.status.value, "summary": o.summary} for o in self.obligations],
            "failed_writes": [
                {"id": w.id, "tool": w.tool, "status": w.status.value, "reason": w.reason.value, "summary": w.summary}
                for w in self.failed_writes
            ],
            "suspects": [{"id": s.id, "tool": s.tool, "summary": s.summary} for s in self.suspects],
            "unfinished_writes": self.unfinished_writes,
            "gaps": [{"since": g.since, "until": g.until, "calls": g.calls, "cause": g.cause} for g in self.gaps],
        }

    def lines(self) -> list[str]:
        """The same in words."""
        lines = [
            f"{self.status}: {self.summary}",
            *(f"- {o.status} {o.name}: {o.summary}" for o in self.obligations),
            *(f"- {w.status} write {w.id} ({w.tool}). At the time: {w.summary}" for w in self.failed_writes),
            *(f"- Suspect call {s.id} ({s.tool}). At the time: {s.summary}" for s in self.suspects),
            *map(_gap_line, self.gaps),
        ]
        return list(map(one_line, lines))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _gap_line(gap: Gap) -> str:
    calls = f"{counted(gap.calls, 'call')} not stored in time, as " if gap.calls else ""
    return f"- A gap in the record: {calls}{gap.cause}"
