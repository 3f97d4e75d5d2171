"""How telemetry hears of the engine's work. These base classes hear nothing. No method may block or raise."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from effectcheck.config.load import Config
from effectcheck.core.call import NO_REPLY, Call, Receipt
from effectcheck.core.records import Entry, Standing
from effectcheck.core.verdict import Status


class LookReport(Struct, frozen=True, kw_only=True):
    """One look at one source. Times are Unix seconds."""

    source: str
    kind: str
    moment: Literal["before", "after"]
    result: Literal["found", "absent", "unavailable", "undecidable"]
    fault: str = ""
    """`timeout`, or the type of the exception that the observer raised."""
    started: float
    ended: float


class CallListener:
    """Follows one call, or one check of the gate."""

    trace: Mapping[str, str] = {}
    """The W3C trace context to send upstream in place of the caller's. Empty leaves the call as it is."""
    trace_id = ""
    span_id = ""

    def looked(self, look: LookReport) -> None:
        pass

    def forwarded(self) -> None:
        """The call is about to go upstream."""

    def replied(self, receipt: Receipt) -> None:
        """Of a read, only `reply` and `status` are filled in."""

    def judged(self, entry: Entry) -> None:
        """For the first verdict this comes before `end`, and for each revision after it."""

    def gated(self, status: Status, standings: list[Standing]) -> None:
        pass

    def end(self) -> None:
        """The caller is about to get its answer, or will get none."""


class Read:
    """A read on its way upstream. It gets no verdict, and only telemetry hears of it."""

    def __init__(self, listener: CallListener) -> None:
        self.trace = listener.trace
        self._listener: CallListener | None = listener
        listener.forwarded()

    def ended(self, receipt: Receipt = NO_REPLY) -> None:
        """Only the first report counts."""
        listener, self._listener = self._listener, None
        if listener:
            listener.replied(receipt)
            listener.end()


class Listener:
    hears_reads = False
    """Unless this is set, a read is relayed with no `CallListener`, and is often not even parsed."""

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        """`route` is the route of a rule that matched an HTTP call, and otherwise the same as `call.tool`."""
        return CallListener()

    def for_gate(self, run: str) -> CallListener:
        return CallListener()

    def stood(self, run: str, standing: Standing) -> None:
        """An obligation was declared, which leaves it UNKNOWN, or was judged."""

    def ledger_failed(self) -> None:
        pass

    def reloaded(self, config: Config | None) -> None:
        """A changed config was taken, or with None refused."""
