"""What the engine and a protocol exchange about one reply."""

from typing import Protocol, TypeVar

from msgspec import Struct

from effectcheck.core.call import Receipt
from effectcheck.core.claims import Claims
from effectcheck.core.verdict import MARKER, Mode, Verdict

Message_co = TypeVar("Message_co", covariant=True)


class Delivery(Struct, frozen=True):
    """A verdict, and how it may change the reply. The mode is never shadow."""

    verdict: Verdict
    mode: Mode
    claims: Claims
    covered: bool = True
    """Whether a rule or an obligation matches the call."""
    brief: bool = False
    """The agent is told only the status: the call may be a read, or it has had the same words in this run."""

    @property
    def line(self) -> str:
        return f"{MARKER} {self.verdict.status}" if self.brief else self.verdict.line

    @property
    def strips(self) -> bool:
        """Whether the reply loses its claims. An error keeps all its words."""
        return self.mode is Mode.ENFORCE and self.verdict.layers.operation == "OK"

    @property
    def fails(self) -> bool:
        """Whether the reply must reach the caller as an error. Only a rule or an obligation makes it one."""
        return self.mode is Mode.ENFORCE and self.verdict.status.is_failure and self.covered


class ToolReply(Protocol[Message_co]):
    """How a call ended, in the terms of its protocol."""

    def receipt(self) -> Receipt: ...

    def marked(self, delivery: Delivery) -> Message_co:
        """The message for the caller, with the verdict in it."""

    def unmarked(self) -> Message_co:
        """The message with no verdict, not even a forged one: for shadow mode, and after a fault of ours."""
