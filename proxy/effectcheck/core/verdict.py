"""The verdict and its evidence."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from effectcheck.core.changes import revealed
from effectcheck.core.claims import defuse_all

MARKER = "[effectcheck]"


class Status(StrEnum):
    """From best to worst."""

    VERIFIED = "VERIFIED"
    UNKNOWN = "UNKNOWN"
    FAILED = "FAILED"
    CONFLICT = "CONFLICT"

    @property
    def is_failure(self) -> bool:
        return self in _FAILURES


_FAILURES = (Status.FAILED, Status.CONFLICT)
_RANK = {status: rank for rank, status in enumerate(Status)}


def worst(statuses: Iterable[Status]) -> Status:
    """The worst status. No evidence at all is UNKNOWN."""
    return max(statuses, key=_RANK.__getitem__, default=Status.UNKNOWN)


class Reason(StrEnum):
    INTERRUPTED = "interrupted"
    OVERLAPPED = "overlapped"
    LANDED_DESPITE_ERROR = "landed_despite_error"
    TOOL_ERROR = "tool_error"
    NO_REPLY = "no_reply"
    NO_RULE = "no_rule"
    SUSPECT = "suspect"
    UNCONFIRMED = "unconfirmed"
    PENDING = "pending"
    WITNESSES_DISAGREE = "witnesses_disagree"
    MISMATCH = "mismatch"
    COLLATERAL = "collateral"
    OBLIGATION_UNMET = "obligation_unmet"
    UNAVAILABLE = "unavailable"
    UNDECIDABLE = "undecidable"
    NO_MATCH = "no_match"
    ALREADY_SO = "already_so"
    OBSERVED = "observed"


class Outcome(StrEnum):
    """Of one expression, or of a witness."""

    HOLDS = "holds"
    UNDECIDABLE = "undecidable"
    UNAVAILABLE = "unavailable"
    VIOLATED = "violated"


class Mode(StrEnum):
    """From the one that changes a reply least to the one that changes it most."""

    SHADOW = "shadow"
    ANNOTATE = "annotate"
    ENFORCE = "enforce"


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One expression, evaluated."""

    expression: str = ""
    outcome: Outcome
    preserves: bool = False
    """It guards against damage, rather than looks for the effect."""
    cause: str = ""
    """Why it could not be evaluated, or what is wrong in words that hold no observed value."""
    message: str = ""
    """What is wrong, in words. This and the next two may hold observed values."""
    expected: Any = UNSET
    observed: Any = UNSET


class Looked(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Where a witness looked, and whether the thing was there."""

    name: str
    source: str
    kind: str
    query: Any = None
    before: Literal["found", "absent", "unavailable"] | None = None
    after: Literal["found", "absent", "unavailable"] | None = None
    second_hand: bool = False


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What one witness of a rule or an obligation found."""

    rule: str | None = None
    obligation: str | None = None
    outcome: Outcome
    looks: tuple[Looked, ...] = ()
    checks: tuple[Check, ...] = ()
    reveal: bool = False
    """Whether every source that it looked at may be shown to the agent."""

    def concealed(self) -> "Evidence":
        """Without observed values. An obligation also loses its expressions, which may hold the answer."""
        looks = tuple(replace(look, query=None, before=None, after=None) for look in self.looks)
        checks = tuple(replace(c, message="", expected=UNSET, observed=UNSET) for c in self.checks)
        return replace(self, looks=looks, checks=() if self.obligation else checks, reveal=False)


class Watched(Struct, frozen=True, kw_only=True):
    """What was found in one watched source."""

    source: str
    reveal: Literal["nothing", "names", "values"]
    """What the agent may be shown of its changes."""
    added: int = 0
    changed: int = 0
    removed: int = 0
    cause: str = ""
    """Why its changes are not known."""

    @property
    def in_words(self) -> str:
        counts = [f"{getattr(self, kind):,} {kind}" for kind in ("added", "changed", "removed") if getattr(self, kind)]
        return f"{self.source}: {f'not known, as {self.cause}' if self.cause else ', '.join(counts) or 'no change'}"


class Layers(Struct, frozen=True, gc=False):
    transport: Literal["OK", "FAILED"]
    operation: Literal["OK", "FAILED", "UNKNOWN"]
    content: Status
    goal: Status


class Verdict(Struct, frozen=True, kw_only=True, gc=False):
    id: str
    run: str
    tool: str
    status: Status
    scope: Literal["request", "obligation"]
    reason: Reason
    changed: bool | None
    summary: str
    """For the agent, so it holds only what may be revealed."""
    layers: Layers
    evidence: tuple[Evidence, ...] = ()
    revision: int = 0
    """Counts the verdicts on this call that this one replaces."""
    changes: tuple[dict[str, Any], ...] | None = None
    """All that differs in the watched sources. None if that is not known, or is too much to list."""
    watched: tuple[Watched, ...] = ()
    basis: Literal["rule", "inferred"] = "rule"
    """Whether someone accepted its postcondition, or it was made from the call itself."""

    @property
    def line(self) -> str:
        return f"{MARKER} {self.status}{' (suspect)' if self.reason is Reason.SUSPECT else ''}: {self.summary}"

    def brief(self) -> dict[str, str]:
        """What goes beside the tool's own data."""
        return {"status": self.status.value, "scope": self.scope, "summary": self.summary}

    def for_agent(self) -> dict[str, Any]:
        """All that the agent may see, as plain data. The proxy reveals nothing that the tool would not."""
        if self.layers.operation != "OK":
            # Even which check held would answer a question that the tool declined.
            shown: tuple[Evidence, ...] = ()
        else:
            shown = tuple([e if e.reveal and not e.obligation else e.concealed() for e in self.evidence])
        data: dict[str, Any] = msgspec.to_builtins(replace(self, evidence=shown, changes=None, watched=()))
        reveals = {each.source: each.reveal for each in self.watched}
        # A list that left out one source would pass for the whole.
        if reveals and self.layers.operation == "OK" and "nothing" not in reveals.values():
            data["changes"] = None if self.changes is None else defuse_all(revealed(self.changes, reveals))
            data["watched"] = msgspec.to_builtins(self.watched)
        if self.status is not Status.VERIFIED:  # then the evidence quotes what was observed
            data["evidence"] = defuse_all(data["evidence"])
        return data
