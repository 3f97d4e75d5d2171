import json
import signal
import threading

import pytest

from tests.support.http import closed_port
from tests.support.processes import wait_until
from tests.support.stdio import effectcheck
from tests.telemetry.collector import Collector
from tests.telemetry.rig import Caller, notes


@pytest.fixture(scope="module")
def collector():
    with Collector() as running:
        yield running


@pytest.fixture(scope="module")
def proxy(collector, tmp_path_factory):
    env = collector.env(OTEL_EXPORTER_OTLP_HEADERS="x-team=books", OTEL_SERVICE_NAME="notes-proxy")
    with notes(tmp_path_factory.mktemp("notes"), env=env) as running:
        yield running


def test_a_false_success_is_an_error_in_the_callers_trace(proxy, collector):
    caller = Caller()
    reply = caller.call(proxy, "save_note", title="lost", body="x", fault="lose")

    span = collector.span(trace=caller.trace, parent=caller.span)
    assert (span.name, span.kind, span.failed) == ("tools/call save_note", "SERVER", True)
    assert span.raw.status.message == "FAILED: mismatch"
    assert span.has(
        {
            "mcp.method.name": "tools/call",
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "save_note",
            "network.transport": "pipe",
            "openinference.span.kind": "TOOL",
            "error.type": "mismatch",
            "effectcheck.id": reply.verdict["id"],
            "effectcheck.status": "FAILED",
            "effectcheck.scope": "request",
            "effectcheck.reason": "mismatch",
            "effectcheck.basis": "rule",
            "effectcheck.layer.transport": "OK",
            "effectcheck.layer.operation": "OK",
            "effectcheck.layer.content": "FAILED",
            "effectcheck.layer.goal": "UNKNOWN",
        }
    )
    ((name, evaluation),) = span.events
    assert name == "gen_ai.evaluation.result"
    assert evaluation == {
        "gen_ai.evaluation.name": "effectcheck",
        "gen_ai.evaluation.score.label": "FAILED",
        "gen_ai.evaluation.score.value": 0.0,
        "gen_ai.evaluation.explanation": "mismatch",
    }


def test_the_looks_and_the_upstream_call_are_its_children(proxy, collector):
    Caller().call(proxy, "save_note", title="first", body="x")  # it may also record the run's obligations
    caller = Caller()
    caller.context |= {"tracestate": "vendor=1", "baggage": "team=books"}
    reply = caller.call(proxy, "save_note", title="kept", body="x")

    span = collector.span(trace=caller.trace, parent=caller.span)
    before, upstream, after = collector.children(span)
    assert (before.name, upstream.kind, after.name) == ("observe notes", "CLIENT", "observe notes")
    assert before.has({"effectcheck.look.moment": "before", "effectcheck.look.result": "absent"})
    assert after.has({"effectcheck.look.moment": "after", "effectcheck.look.result": "found"})
    assert before.raw.end_time_unix_nano <= upstream.raw.start_time_unix_nano
    assert reply.result["came_with"] == {**caller.context, "traceparent": f"00-{caller.trace}-{upstream.id}-01"}
    assert not span.failed


@pytest.mark.parametrize(
    ("tool", "arguments", "status", "error"),
    [
        ("send_mail", {}, "UNKNOWN", None),
        ("save_row", {}, "UNKNOWN", None),
        ("save_twice", {}, "CONFLICT", "witnesses_disagree"),
        ("save_note", {"title": "full", "body": "x", "fault": "refuse"}, "FAILED", "tool_error"),
    ],
)
def test_only_failed_and_conflict_are_errors(proxy, collector, tool, arguments, status, error):
    caller = Caller()
    caller.call(proxy, tool, **arguments)

    span = collector.span(trace=caller.trace, parent=caller.span)
    assert span.has({"effectcheck.status": status, "error.type": error})
    assert span.failed == bool(error)
    assert ("gen_ai.evaluation.score.value" in span.events[0][1]) == (status != "UNKNOWN")


def test_a_read_has_a_span_and_no_verdict(proxy, collector):
    caller = Caller()
    caller.call(proxy, "get_note")

    span = collector.span(trace=caller.trace, parent=caller.span)
    assert [child.kind for child in collector.children(span)] == ["CLIENT"]
    assert not [key for key in span.attributes if key.startswith("effectcheck.")]


@pytest.mark.parametrize("context", [{}, {"traceparent": "nonsense"}, {"traceparent": f"00-{'0' * 32}-{'1' * 16}-01"}])
def test_a_call_without_a_usable_context_starts_a_trace(proxy, collector, context):
    reply = proxy.request("tools/call", {"name": "send_mail", "_meta": context})

    trace = reply.result["came_with"]["traceparent"].split("-")[1]
    assert collector.span(trace=trace, parent="").attributes["effectcheck.id"] == reply.verdict["id"]


def test_odd_text_in_a_call_costs_no_span(proxy, collector):
    caller = Caller()
    meta = {**caller.context, "tracestate": "\ud800\n", "io.modelcontextprotocol/protocolVersion": "\ud800"}
    proxy.request("tools/call", {"name": "save\0" + "é" * 5000, "_meta": meta})

    span = collector.span(trace=caller.trace, parent=caller.span)
    assert span.has({"effectcheck.status": "UNKNOWN"}) and len(span.name) < 300


def test_a_caller_that_is_not_sampled_gets_no_spans(proxy, collector):
    quiet, later = Caller(flags="00"), Caller()
    reply = quiet.call(proxy, "save_note", title="quiet", body="x")
    later.call(proxy, "get_note")

    collector.span(trace=later.trace, parent=later.span)
    assert reply.result["came_with"]["traceparent"].split("-")[1::2] == [quiet.trace, "00"]
    assert not [span for span in collector.spans if span.trace == quiet.trace]


def test_a_revision_is_a_span_linked_to_its_call(proxy, collector):
    caller = Caller()
    reply = caller.call(proxy, "save_slowly", title="late", body="x", fault="late")
    (proxy.folder / "now").touch()

    call = collector.span(trace=caller.trace, parent=caller.span)
    revision = collector.span(trace=caller.trace, name="revision save_slowly")
    assert call.has({"effectcheck.status": "UNKNOWN", "effectcheck.reason": "pending"})
    assert revision.has({"effectcheck.status": "VERIFIED", "effectcheck.id": reply.verdict["id"]})
    assert revision.links == [(call.trace, call.id)]


def test_a_gate_in_another_process_links_to_the_runs_calls(proxy, collector):
    caller, job = Caller(), Caller()
    caller.call(proxy, "save_note", title="plan", body="wait")
    call = collector.span(trace=caller.trace, parent=caller.span)

    env = collector.env(TRACEPARENT=job.context["traceparent"])
    done = effectcheck("gate", "-c", "effectcheck.yaml", "--ledger", proxy.ledger, cwd=proxy.folder, env=env)

    gate = collector.span(trace=job.trace, parent=job.span)
    assert (done.returncode, gate.name, gate.failed) == (1, "gate", True)
    assert (call.trace, call.id) in gate.links
    assert gate.events[0][1]["gen_ai.evaluation.name"] == "plan"
    assert "observe notes" in [child.name for child in collector.children(gate)]


def test_values_stay_out_and_the_standard_variables_apply(proxy, collector):
    caller = Caller()
    reply = caller.call(proxy, "save_note", title="marmalade", body="quince", fault="shout")

    span = collector.span(trace=caller.trace, parent=caller.span)
    assert "QUINCE" in reply.verdict["summary"]
    sent = b"".join(request.SerializeToString() for request in collector.requests).lower()
    assert b"quince" not in sent and b"marmalade" not in sent
    assert span.resource["service.name"] == "notes-proxy"
    assert ("x-team", "books") in collector.headers


def test_values_come_on_request_over_grpc_and_are_flushed_at_exit(tmp_path):
    with Collector() as collector:
        env = collector.env("grpc", OTEL_BSP_SCHEDULE_DELAY="3600000")
        with notes(tmp_path, "--trace-values", env=env) as proxy:
            proxy.call("save_note", title="jam", body="quince", fault="shout")
            proxy.call("get_note", title="jam", password="hunter2-hunter2")
            proxy.call("save_note", title="jam", body="quince", fault="refuse")
            assert not collector.requests
            assert proxy.close() == 0

    write, read, refused = [span for span in collector.spans if span.kind == "SERVER"]
    assert json.loads(write.attributes["gen_ai.tool.call.arguments"])["body"] == "quince"
    assert 'observed "QUINCE"' in write.attributes["effectcheck.summary"]
    assert "Successfully saved jam" in write.attributes["output.value"]
    assert write.has({"gen_ai.tool.call.result": write.attributes["output.value"]})
    assert refused.has({"gen_ai.tool.call.result": None}) and "disk is full" in refused.attributes["output.value"]
    assert json.loads(read.attributes["input.value"]) == {"title": "jam", "password": "[redacted]"}
    (point,) = collector.metrics["effectcheck.false_successes"].sum.data_points
    assert point.as_int == 1
    assert collector.metrics["effectcheck.added.duration"].histogram.data_points[0].count == 2


@pytest.mark.parametrize("protocol", ["grpc", "http/protobuf"])
def test_a_collector_that_hangs_costs_no_call_and_a_bounded_queue(tmp_path, protocol):
    with Collector() as collector:
        collector.awake.clear()
        limits = {"OTEL_BSP_MAX_QUEUE_SIZE": "16", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "8"}
        with notes(tmp_path, env=collector.env(protocol, OTEL_EXPORTER_OTLP_TIMEOUT="3600000", **limits)) as proxy:
            statuses = {proxy.call("save_note", title="n", body=str(n)).status for n in range(60)}
            last = Caller()
            last.call(proxy, "get_note")
            collector.awake.set()
            collector.span(trace=last.trace, parent=last.span)
            kept = len(collector.spans)

            collector.awake = threading.Event()
            proxy.call("get_note")
            proxy.process.send_signal(signal.SIGTERM)
            proxy.process.wait(60)  # the export would take an hour

    assert statuses == {"VERIFIED"}
    assert kept <= 16 + 8  # of over 240
    assert proxy.stderr.count("Queue full") == 1
    assert "did not take the last telemetry" in proxy.stderr


def test_a_collector_that_is_down_costs_no_call(tmp_path):
    with closed_port() as port:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_BSP_SCHEDULE_DELAY": "20"}
        with notes(tmp_path, env=env) as proxy:
            proxy.call("get_note")
            wait_until(lambda: "effectcheck: opentelemetry: " in proxy.stderr, "the export has failed")
            assert proxy.call("save_note", title="n", body="x").status == "VERIFIED"
            assert proxy.close() == 0


def test_with_no_variable_nothing_is_loaded_or_changed(tmp_path):
    caller = Caller()
    with notes(tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"}) as proxy:
        write = caller.call(proxy, "save_note", title="n", body="x")
        read = proxy.call("get_note")

    assert (write.result["came_with"], read.result["came_with"]) == (caller.context, {})
    imported = {line.rpartition("|")[2].strip() for line in proxy.stderr.splitlines()}
    ours = {name.rpartition(".")[2] for name in imported if name.startswith("effectcheck.telemetry.")}
    assert ours == {"logs", "signals", "stderr"}
    assert not imported & {"opentelemetry", "aiohttp", "grpc", "prometheus_client"}
    assert f"trace={caller.trace}" in proxy.stderr


def test_the_span_counts_the_changes_and_names_none(collector, tmp_path):
    caller = Caller()
    with notes(tmp_path, "--watch", ".", env=collector.env()) as watching:
        caller.call(watching, "save_note", title="salaries", body="x")
    span = collector.span(trace=caller.trace, parent=caller.span)
    assert span.has({f"effectcheck.changes.{kind}": n for kind, n in (("added", 1), ("changed", 0), ("removed", 0))})
    assert "salaries" not in str(span.raw)
