"""Telemetry inside another program, which keeps its own logging and its own OpenTelemetry."""

import logging
import os

from opentelemetry import metrics, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from effectcheck import telemetry
from effectcheck.config.load import load
from effectcheck.core.call import Call
from effectcheck.telemetry.traces import Traces
from tests.telemetry.collector import Collector

CALL = Call(wire="mcp", tool="save", args={}, mutates=True)


def global_settings():
    loggers = [(list(logger.handlers), logger.level) for logger in map(logging.getLogger, ("", "effectcheck"))]
    return loggers, logging.logThreads, dict(os.environ), trace.get_tracer_provider(), metrics.get_meter_provider()


async def test_listening_exports_and_changes_no_global_setting(monkeypatch):
    with Collector() as collector:
        for name, value in collector.env(OTEL_BSP_MAX_QUEUE_SIZE="100").items():
            monkeypatch.setenv(name, value)
        before = global_settings()

        async with telemetry.listen(load(None, {})) as listener:
            listener.for_call(CALL, "save", mutation=True).end()
            assert global_settings() == before

    assert [span.name for span in collector.spans] == ["tools/call save"]


def test_spans_go_to_the_provider_that_is_given():
    kept, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(kept))

    call = Traces(load(None, {}), None, provider).for_call(CALL, "save", mutation=True)
    call.forwarded()
    call.end()

    upstream, own = kept.get_finished_spans()
    assert call.trace["traceparent"].startswith(f"00-{own.context.trace_id:032x}-{upstream.context.span_id:016x}-")


def test_a_provider_that_does_nothing_leaves_the_call_as_it_is():
    call = Traces(load(None, {}), None, trace.NoOpTracerProvider()).for_call(CALL, "save", mutation=True)

    assert (dict(call.trace), call.trace_id) == ({}, "")
