"""Passes each event of the engine to every signal: logs, metrics and traces. Their faults are contained here."""

import logging
from collections.abc import Sequence
from typing import Any, Protocol

from effectcheck.config.load import Config
from effectcheck.core.call import Call, Receipt
from effectcheck.core.records import Entry, Run, Standing
from effectcheck.core.verdict import Status
from effectcheck.engine.listener import CallListener, Listener, LookReport

log = logging.getLogger(__name__)

_reported: set[tuple[type, str, type]] = set()


class RunRecords(Protocol):
    """What telemetry reads from a ledger. Each method may raise `LedgerError`."""

    async def find_run(self, name: str) -> Run | None: ...

    async def obligation_statuses(self, run: Run) -> list[Status]: ...

    async def latest_calls(self, run: Run, limit: int) -> list[Entry]: ...


class Signals(Listener):
    def __init__(self, signals: Sequence[Listener]) -> None:
        self.signals = signals
        self.hears_reads = any(signal.hears_reads for signal in signals)

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _CallListeners(_tell(self.signals, "for_call", call, route, mutation=mutation))

    def for_gate(self, run: str) -> CallListener:
        return _CallListeners(_tell(self.signals, "for_gate", run))

    def stood(self, run: str, standing: Standing) -> None:
        _tell(self.signals, "stood", run, standing)

    def ledger_failed(self) -> None:
        _tell(self.signals, "ledger_failed")

    def reloaded(self, config: Config | None) -> None:
        _tell(self.signals, "reloaded", config)


class _CallListeners(CallListener):
    def __init__(self, listeners: list[CallListener]) -> None:
        self._listeners = [listener for listener in listeners if type(listener) is not CallListener]
        for listener in self._listeners:
            if listener.trace_id:
                self.trace, self.trace_id, self.span_id = listener.trace, listener.trace_id, listener.span_id

    def looked(self, look: LookReport) -> None:
        _tell(self._listeners, "looked", look)

    def forwarded(self) -> None:
        _tell(self._listeners, "forwarded")

    def replied(self, receipt: Receipt) -> None:
        _tell(self._listeners, "replied", receipt)

    def judged(self, entry: Entry) -> None:
        _tell(self._listeners, "judged", entry)

    def gated(self, status: Status, standings: list[Standing]) -> None:
        _tell(self._listeners, "gated", status, standings)

    def end(self) -> None:
        _tell(self._listeners, "end")


def _tell(listeners: Sequence[object], event: str, *arguments: Any, **options: Any) -> list[Any]:
    """Returns the answers of those that did not raise. Each kind of fault is logged only once."""
    answers = []
    for listener in listeners:
        try:
            answers.append(getattr(listener, event)(*arguments, **options))
        except Exception as error:
            if (fault := (type(listener), event, type(error))) not in _reported:
                _reported.add(fault)
                log.error("telemetry failed with %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG))
    return answers
