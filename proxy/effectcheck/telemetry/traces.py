"""Spans. A call's own is in the caller's trace, and under it are its looks, the upstream call and its revisions."""

import asyncio
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace.export import SpanExporter
from opentelemetry.trace import SpanContext, SpanKind, TraceFlags
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from effectcheck.config.load import Config
from effectcheck.core.call import Call, Receipt
from effectcheck.core.records import Entry, Standing
from effectcheck.core.verdict import Mode, Reason, Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.listener import CallListener, LookReport
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.views import Filter
from effectcheck.telemetry import conventions, otlp
from effectcheck.telemetry.conventions import KIND, Attributes
from effectcheck.telemetry.environment import follows_trace_context
from effectcheck.telemetry.recorder import Recorder, Span
from effectcheck.telemetry.signals import Signal

MAX_GATE_LINKS = 100
"""A gate's span links to this many of the run's latest calls."""

_MAX_NAME_CHARS = 256
_LINK_SECONDS = 5
_W3C = TraceContextTextMapPropagator()


class Traces(Signal):
    hears_reads = True

    def __init__(self, config: Config, ledger: Reader | None, exporter: SpanExporter) -> None:
        self.redactor = config.redactor
        self.values = config.settings.trace_values
        self.ledger = ledger
        self.propagates = follows_trace_context(os.environ)
        self.methods = conventions.known_methods(os.environ)
        self.linking: set[asyncio.Task[None]] = set()
        self.recorder = Recorder(otlp.resource(), exporter)

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _CallSpans(self, call, route, mutation)

    def for_gate(self, run: str) -> CallListener:
        return _GateSpans(self, run)

    def reloaded(self, config: Config | None) -> None:
        if config:
            self.redactor = config.redactor

    def context_in(self, carrier: Mapping[str, str]) -> Context:
        return _W3C.extract(carrier, Context()) if carrier and self.propagates else Context()

    async def settle(self) -> None:
        await asyncio.gather(*self.linking, return_exceptions=True)

    def close(self) -> None:
        self.recorder.close()


class _Spans(CallListener):
    """One span, and a child for each look."""

    def __init__(self, traces: Traces, span: Span) -> None:
        self._traces = traces
        self._recorder = traces.recorder
        self._span = span
        self._sampled = span.context.trace_flags.sampled

    def looked(self, look: LookReport) -> None:
        if not self._sampled:
            return
        attributes: Attributes = {
            KIND: "EVALUATOR",
            "effectcheck.source.kind": look.kind,
            "effectcheck.look.moment": look.moment,
            "effectcheck.look.result": look.result,
        }
        if look.fault:
            attributes["error.type"] = look.fault
        span = self._recorder.child(self._span, f"observe {look.source}", attributes)
        span.started = int(look.started * 1e9)
        self._recorder.end(span, int(look.ended * 1e9))


class _CallSpans(_Spans):
    def __init__(self, traces: Traces, call: Call, route: str, mutation: bool) -> None:
        redactor = traces.redactor.knowing(call.args) if call.wire == "http" else traces.redactor
        tool = redactor.text(call.tool)[:_MAX_NAME_CHARS]
        self._route = route if route != call.tool else ""
        name, attributes = conventions.of_call(call, tool, self._route, traces.methods, values=traces.values)
        self._tool = self._route or tool
        own = {**attributes, KIND: "TOOL", "tool.name": self._tool}
        span = traces.recorder.start(name, traces.context_in(call.trace), SpanKind.SERVER, own)
        super().__init__(traces, span)
        if traces.propagates and (transport := _transport(call)):
            span.add_link(transport, {})
        self._wire = call.wire
        self._mutation = mutation
        self._error: Any = None
        self._status: Attributes = {}
        self._in_flight = False
        # Made early, since its id goes into the request.
        self._upstream = traces.recorder.child(
            span, name, conventions.of_upstream(call.wire, attributes), SpanKind.CLIENT
        )
        context = span.context
        self.trace_id, self.span_id = f"{context.trace_id:032x}", f"{span.id:016x}"
        if traces.propagates:
            self.trace = {"traceparent": f"00-{self.trace_id}-{self._upstream.id:016x}-{context.trace_flags:02x}"}
            if context.trace_state:
                self.trace["tracestate"] = context.trace_state.to_header()
        if traces.values and self._sampled and not mutation:
            span.attributes.update(_input(traces.redactor.knowing(call.args).value(call.args)))

    def forwarded(self) -> None:
        self._in_flight = self._sampled
        self._upstream.started = time.time_ns()

    def replied(self, receipt: Receipt) -> None:
        if not self._in_flight:
            return
        self._in_flight = False
        self._status = conventions.of_reply(self._wire, receipt)
        self._upstream.attributes.update(self._status)
        self._error = self._status.pop("error.type", None)
        if self._error:
            self._upstream.fail(self._error)
            # A mutation's status is its verdict's.
            if not self._mutation and conventions.is_servers_fault(self._wire, receipt):
                self._span.fail(self._error)
        self._recorder.end(self._upstream)

    def judged(self, entry: Entry) -> None:
        verdict, values, span = entry.verdict, self._traces.values, self._span
        if not self._sampled or (span.ended and not verdict.revision):
            return  # a span that has ended belongs to the exporter's thread
        if verdict.revision:
            attributes: Attributes = {KIND: "EVALUATOR", "effectcheck.revision": verdict.revision}
            span = self._recorder.child(span, f"revision {self._tool}", attributes)
            span.add_link(self._span.context, {})
        elif self._wire == "http" and not self._route and any(witness.rule for witness in verdict.evidence):
            # The rule's route has no parameter, so it is the path itself.
            span.name = self._tool
            span.attributes["http.route"] = span.attributes["url.path"]
        span.attributes.update(conventions.of_verdict(verdict))
        if values:
            span.attributes.update(_values(entry))
        explanation = verdict.summary if values else str(verdict.reason)
        span.add_event(conventions.EVALUATION, conventions.of_evaluation("effectcheck", verdict.status, explanation))
        if verdict.status.is_failure:
            error = self._error if verdict.reason is Reason.TOOL_ERROR else None
            span.fail(error or verdict.reason.value, f"{verdict.status}: {explanation}")
            if entry.intent.mode is Mode.ENFORCE and not self._error:
                self._status = {}  # the caller gets an error in place of the upstream's status
        if verdict.revision:
            self._recorder.end(span)

    def end(self) -> None:
        if self._in_flight:
            self._in_flight = False
            self._recorder.end(self._upstream)
        if self._sampled and not self._span.ended:
            self._span.attributes.update(self._status)
            self._recorder.end(self._span)


class _GateSpans(_Spans):
    def __init__(self, traces: Traces, run: str) -> None:
        # A command has no headers. Its caller's context is in these variables.
        carrier = {name: os.environ.get(name.upper(), "") for name in ("traceparent", "tracestate")}
        attributes: Attributes = {KIND: "EVALUATOR", "effectcheck.run": run}
        span = traces.recorder.start("gate", traces.context_in(carrier), SpanKind.INTERNAL, attributes)
        super().__init__(traces, span)
        self._run = run

    def gated(self, status: Status, standings: list[Standing]) -> None:
        span, met = self._span, sum(standing.status is Status.VERIFIED for standing in standings)
        span.attributes.update(
            {
                "effectcheck.status": status.value,
                "effectcheck.scope": "obligation",
                "effectcheck.layer.goal": status.value,
                "effectcheck.obligations.met": met,
                "effectcheck.obligations.total": len(standings),
            }
        )
        for standing in standings:
            explanation = self._traces.redactor.text(standing.summary) if self._traces.values else ""
            evaluation = conventions.of_evaluation(standing.name, standing.status, explanation)
            span.add_event(conventions.EVALUATION, evaluation)
        if status.is_failure:
            span.fail("gate_failed", f"{status}: {met} of {len(standings)} obligations met")

    def end(self) -> None:
        if self._sampled:
            task = asyncio.create_task(self._link_and_end(time.time_ns()))
            self._traces.linking.add(task)
            task.add_done_callback(self._traces.linking.discard)

    async def _link_and_end(self, ended: int) -> None:
        """The calls may have passed through any proxy, so the ledger names their spans."""
        try:
            with suppress(LedgerError, TimeoutError):
                async with asyncio.timeout(_LINK_SECONDS):
                    for entry in await self._calls():
                        intent = entry.intent
                        if intent.trace_id and intent.span_id:
                            call = SpanContext(int(intent.trace_id, 16), int(intent.span_id, 16), True, TraceFlags(1))
                            self._span.add_link(call, {"effectcheck.id": intent.id})
        finally:
            self._recorder.end(self._span, ended)

    async def _calls(self) -> list[Entry]:
        ledger = self._traces.ledger
        runs = await ledger.runs(self._run, limit=1) if ledger else []
        if not ledger or not runs or runs[0].run.closed is not None:
            return []
        return (await ledger.entries(Filter(run_id=runs[0].run.id), limit=MAX_GATE_LINKS, newest_first=True)).entries


def _transport(call: Call) -> SpanContext | None:
    """An MCP call's parent is in `_meta`. The HTTP request that carried it may have a context of its own."""
    carried = dict(call.caller.headers).get("traceparent") if call.wire == "mcp" else None
    if carried is None or carried == call.trace.get("traceparent"):
        return None
    context = trace.get_current_span(_W3C.extract({"traceparent": carried}, Context())).get_span_context()
    return context if context.is_valid else None


def _input(arguments: Any) -> Mapping[str, str]:
    text = _json(arguments)
    return {"gen_ai.tool.call.arguments": text, "input.value": text, "input.mime_type": "application/json"}


def _values(entry: Entry) -> Mapping[str, str]:
    """What the ledger keeps, so it is redacted and bounded, and only digests where the ledger has only those."""
    result = _json(entry.claim)
    return {
        **_input(entry.intent.args),
        **({"gen_ai.tool.call.result": result} if entry.verdict.layers.operation == "OK" else {}),
        "output.value": result,
        "output.mime_type": "application/json",
        "effectcheck.summary": entry.verdict.summary,
        "effectcheck.evidence": _json(entry.verdict.evidence),
    }


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
