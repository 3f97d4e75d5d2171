"""Tells every signal of the controller's work. This is the one place where telemetry's faults are contained."""

import logging
from collections.abc import Sequence
from typing import Any

from effectcheck.config.load import Config
from effectcheck.core.call import Call, Receipt
from effectcheck.core.records import Entry, Standing
from effectcheck.core.verdict import Status
from effectcheck.engine.listener import CallListener, Listener, LookReport

log = logging.getLogger(__name__)

_reported: set[tuple[type, str, type]] = set()


class Signal(Listener):
    """Logs, metrics or traces."""

    async def settle(self) -> None:
        """End the work that it has on the event loop."""

    def close(self) -> None:
        """Send what is left. It may block."""


class Signals(Listener):
    def __init__(self, signals: Sequence[Signal]) -> None:
        self.signals = signals
        self.hears_reads = any(signal.hears_reads for signal in signals)

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        call_listeners = []
        for signal in self.signals:
            try:
                call_listeners.append(signal.for_call(call, route, mutation=mutation))
            except Exception as error:
                _report(signal, "for_call", error)
        return _CallListeners(call_listeners)

    def for_gate(self, run: str) -> CallListener:
        return _CallListeners(_tell(self.signals, "for_gate", run))

    def stood(self, run: str, standing: Standing) -> None:
        _tell(self.signals, "stood", run, standing)

    def ledger_failed(self) -> None:
        _tell(self.signals, "ledger_failed")

    def reloaded(self, config: Config | None) -> None:
        _tell(self.signals, "reloaded", config)


class _CallListeners(CallListener):
    """Every call comes through here, so each loop is written out."""

    def __init__(self, call_listeners: list[CallListener]) -> None:
        self._call_listeners = call_listeners
        for call_listener in call_listeners:
            if call_listener.trace_id:
                self.trace, self.trace_id, self.span_id = (
                    call_listener.trace,
                    call_listener.trace_id,
                    call_listener.span_id,
                )

    def looked(self, look: LookReport) -> None:
        for call_listener in self._call_listeners:
            try:
                call_listener.looked(look)
            except Exception as error:
                _report(call_listener, "looked", error)

    def forwarded(self) -> None:
        for call_listener in self._call_listeners:
            try:
                call_listener.forwarded()
            except Exception as error:
                _report(call_listener, "forwarded", error)

    def replied(self, receipt: Receipt) -> None:
        for call_listener in self._call_listeners:
            try:
                call_listener.replied(receipt)
            except Exception as error:
                _report(call_listener, "replied", error)

    def judged(self, entry: Entry) -> None:
        for call_listener in self._call_listeners:
            try:
                call_listener.judged(entry)
            except Exception as error:
                _report(call_listener, "judged", error)

    def gated(self, status: Status, standings: list[Standing]) -> None:
        _tell(self._call_listeners, "gated", status, standings)

    def end(self) -> None:
        for call_listener in self._call_listeners:
            try:
                call_listener.end()
            except Exception as error:
                _report(call_listener, "end", error)


def _tell(hearers: Sequence[object], event: str, *arguments: Any) -> list[Any]:
    answers = []
    for hearer in hearers:
        try:
            answers.append(getattr(hearer, event)(*arguments))
        except Exception as error:
            _report(hearer, event, error)
    return answers


def _report(hearer: object, event: str, error: Exception) -> None:
    if (fault := (type(hearer), event, type(error))) not in _reported:
        _reported.add(fault)
        log.error("telemetry failed with %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG))
