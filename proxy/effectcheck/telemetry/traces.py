"""Spans. A call's own is in the caller's trace, and under it are its looks, the upstream call and its revisions.

Only OpenTelemetry's API is used here, so the provider may be anyone's. Whoever made it also shuts it down.
"""

import asyncio
import os
import time
from collections import UserDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from opentelemetry import trace
from opentelemetry.context import Context, get_current
from opentelemetry.trace import Link, Span, SpanContext, SpanKind, StatusCode, TraceFlags, TracerProvider
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from effectcheck.config.load import Config
from effectcheck.core.call import Call, Receipt
from effectcheck.core.records import Entry, Standing
from effectcheck.core.verdict import Mode, Reason, Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.listener import CallListener, Listener, LookReport
from effectcheck.telemetry import conventions
from effectcheck.telemetry.conventions import KIND, Attributes
from effectcheck.telemetry.environment import follows_trace_context
from effectcheck.telemetry.signals import RunRecords

MAX_GATE_LINKS = 100
"""A gate's span links to this many of the run's latest calls."""

_MAX_NAME_CHARS = 256
_LINK_SECONDS = 5
_W3C = TraceContextTextMapPropagator()


class Traces(Listener):
    hears_reads = True

    def __init__(self, config: Config, ledger: RunRecords | None, provider: TracerProvider) -> None:
        self.tracer = provider.get_tracer("effectcheck")
        self.redactor = config.redactor
        self.values = config.settings.trace_values
        self.ledger = ledger
        self.propagates = follows_trace_context(os.environ)
        self.methods = conventions.known_methods(os.environ)
        self.linking: set[asyncio.Task[None]] = set()

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _CallSpans(self, call, route, mutation)

    def for_gate(self, run: str) -> CallListener:
        return _GateSpans(self, run)

    def reloaded(self, config: Config | None) -> None:
        if config:
            self.redactor = config.redactor

    def context_in(self, carrier: Mapping[str, str]) -> Context:
        return _W3C.extract(carrier, Context()) if carrier and self.propagates else Context()

    async def finish(self) -> None:
        """Wait until every gate's span has its links."""
        await asyncio.gather(*self.linking, return_exceptions=True)


class HostTraces(Traces):
    """Spans go to the process's own provider, whenever that is set, and under the current span."""

    def __init__(self, config: Config, ledger: RunRecords) -> None:
        super().__init__(config, ledger, trace.get_tracer_provider())

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        unset = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
        return CallListener() if unset else super().for_call(call, route, mutation=mutation)

    def context_in(self, carrier: Mapping[str, str]) -> Context:
        return get_current()


class _Spans(CallListener):
    """One span, and a child for each look."""

    def __init__(self, traces: Traces, span: Span) -> None:
        self._traces = traces
        self._span = span
        self._inside = trace.set_span_in_context(span, Context())
        self._sampled = span.is_recording()

    def looked(self, look: LookReport) -> None:
        if self._sampled:
            name, attributes, started = f"observe {look.source}", conventions.of_look(look), int(look.started * 1e9)
            span = self._traces.tracer.start_span(name, self._inside, attributes=attributes, start_time=started)
            span.end(int(look.ended * 1e9))


class _MadeAtFirstRead(UserDict[str, str]):
    def __init__(self, make: Callable[[], dict[str, str]]) -> None:
        self._make = make

    @cached_property
    def data(self) -> dict[str, str]:  # type: ignore[override]
        return self._make()


class _CallSpans(_Spans):
    def __init__(self, traces: Traces, call: Call, route: str, mutation: bool) -> None:
        redactor = traces.redactor.knowing(call.args) if call.wire == "http" else traces.redactor
        tool = redactor.text(call.tool)[:_MAX_NAME_CHARS]
        self._route = route if route != call.tool else ""
        self._tool = self._route or tool
        self._name, attributes = conventions.of_call(call, tool, self._route, traces.methods, values=traces.values)
        own = {**attributes, KIND: "TOOL", "tool.name": self._tool}
        links = _transport_links(call) if traces.propagates else []
        span = traces.tracer.start_span(self._name, traces.context_in(call.trace), SpanKind.SERVER, own, links)
        super().__init__(traces, span)
        self._wire = call.wire
        self._mutation = mutation
        self._upstream_attributes = conventions.of_upstream(call.wire, attributes)
        self._error: Any = None
        self._status: Attributes = {}
        self._in_flight = False
        if (context := span.get_span_context()).is_valid:
            self.trace_id, self.span_id = f"{context.trace_id:032x}", f"{context.span_id:016x}"
        if traces.propagates:
            # It holds the id of the upstream call's span, which must not start until the looks before are over.
            self.trace = _MadeAtFirstRead(self._upstream_context)
        if traces.values and self._sampled and not mutation:
            span.set_attributes(_input(traces.redactor.knowing(call.args).value(call.args)))

    @cached_property
    def _upstream(self) -> Span:
        return self._traces.tracer.start_span(self._name, self._inside, SpanKind.CLIENT, self._upstream_attributes)

    def _upstream_context(self) -> dict[str, str]:
        carrier: dict[str, str] = {}
        with suppress(Exception):  # an entrance calls this directly, and a provider's fault must not fail the call
            _W3C.inject(carrier, trace.set_span_in_context(self._upstream, Context()))
        return carrier

    def forwarded(self) -> None:
        self._in_flight = self._upstream.is_recording()

    def replied(self, receipt: Receipt) -> None:
        if not self._in_flight:
            return
        self._in_flight = False
        self._status = conventions.of_reply(self._wire, receipt)
        self._error = self._status.pop("error.type", None)
        self._upstream.set_attributes(self._status)
        if self._error:
            _fail(self._upstream, self._error)
            # A mutation's status is its verdict's.
            if not self._mutation and conventions.is_servers_fault(self._wire, receipt):
                _fail(self._span, self._error)
        self._upstream.end()

    def judged(self, entry: Entry) -> None:
        verdict, values, span = entry.verdict, self._traces.values, self._span
        if verdict.revision and self._sampled:
            attributes: Attributes = {KIND: "EVALUATOR", "effectcheck.revision": verdict.revision}
            name, links = f"revision {self._tool}", [Link(span.get_span_context())]
            span = self._traces.tracer.start_span(name, self._inside, attributes=attributes, links=links)
        elif not span.is_recording():
            return
        elif self._wire == "http" and not self._route and any(witness.rule for witness in verdict.evidence):
            # The rule's route has no parameter, so it is the path itself.
            span.update_name(self._tool)
            span.set_attribute("http.route", self._upstream_attributes["url.path"])
        span.set_attributes(conventions.of_verdict(verdict))
        if values:
            span.set_attributes(_values(entry))
        explanation = verdict.summary if values else verdict.reason.value
        span.add_event(conventions.EVALUATION, conventions.of_evaluation("effectcheck", verdict.status, explanation))
        if verdict.status.is_failure:
            error = self._error if verdict.reason is Reason.TOOL_ERROR else None
            _fail(span, error or verdict.reason.value, f"{verdict.status}: {explanation}")
            if entry.intent.mode is Mode.ENFORCE and not self._error:
                self._status = {}  # the caller gets an error in place of the upstream's status
        if verdict.revision:
            span.end()

    def end(self) -> None:
        if self._in_flight:
            self._in_flight = False
            self._upstream.end()
        if self._span.is_recording():
            self._span.set_attributes(self._status)
            self._span.end()


class _GateSpans(_Spans):
    def __init__(self, traces: Traces, run: str) -> None:
        # A command has no headers. Its caller's context is in these variables.
        carrier = {name: os.environ.get(name.upper(), "") for name in ("traceparent", "tracestate")}
        attributes: Attributes = {KIND: "EVALUATOR", "effectcheck.run": run}
        super().__init__(traces, traces.tracer.start_span("gate", traces.context_in(carrier), attributes=attributes))
        self._run = run

    def gated(self, status: Status, standings: list[Standing]) -> None:
        span, met = self._span, sum(standing.status is Status.VERIFIED for standing in standings)
        span.set_attributes(conventions.of_gate(status, met, len(standings)))
        for standing in standings:
            explanation = self._traces.redactor.text(standing.summary) if self._traces.values else ""
            evaluation = conventions.of_evaluation(standing.name, standing.status, explanation)
            span.add_event(conventions.EVALUATION, evaluation)
        if status.is_failure:
            _fail(span, "gate_failed", f"{status}: {met} of {len(standings)} obligations met")

    def end(self) -> None:
        if self._sampled:
            task = asyncio.create_task(self._link_and_end(time.time_ns()))
            self._traces.linking.add(task)
            task.add_done_callback(self._traces.linking.discard)

    async def _link_and_end(self, ended: int) -> None:
        """The run's calls may have passed through other proxies, so their spans are looked up in the ledger."""
        ledger = self._traces.ledger
        try:
            with suppress(LedgerError, TimeoutError):
                async with asyncio.timeout(_LINK_SECONDS):
                    run = await ledger.find_run(self._run) if ledger else None
                    for entry in await ledger.latest_calls(run, MAX_GATE_LINKS) if ledger and run else ():
                        intent = entry.intent
                        if intent.trace_id and intent.span_id:
                            call = SpanContext(int(intent.trace_id, 16), int(intent.span_id, 16), True, TraceFlags(1))
                            self._span.add_link(call, {"effectcheck.id": intent.id})
        finally:
            self._span.end(ended)


def _fail(span: Span, error: str, description: str = "") -> None:
    span.set_attribute("error.type", error)
    span.set_status(StatusCode.ERROR, description)


def _transport_links(call: Call) -> list[Link]:
    """An MCP call's parent is in `_meta`. The HTTP request that carried it may have a context of its own."""
    carried = dict(call.caller.headers).get("traceparent") if call.wire == "mcp" else None
    if carried is None or carried == call.trace.get("traceparent"):
        return []
    context = trace.get_current_span(_W3C.extract({"traceparent": carried}, Context())).get_span_context()
    return [Link(context)] if context.is_valid else []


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
