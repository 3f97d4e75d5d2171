"""The gate's answer, as the Python API gives it."""

from msgspec import Struct

from effectcheck.core.verdict import Reason, Status


class _Standing(Struct, frozen=True):
    name: str
    status: Status
    summary: str


class _FailedWrite(Struct, frozen=True):
    id: str
    tool: str
    status: Status
    reason: Reason
    summary: str


class _Suspect(Struct, frozen=True):
    id: str
    tool: str
    summary: str


class Gate(Struct, frozen=True):
    """The gate's answer, which may be shown to the agent. It is true only when VERIFIED."""

    run: str
    status: Status
    summary: str
    obligations: list[_Standing]
    failed_writes: list[_FailedWrite]
    unfinished_writes: int
    suspects: list[_Suspect] = []

    def __bool__(self) -> bool:
        return self.status is Status.VERIFIED
