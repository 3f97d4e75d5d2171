import logging

import pytest

from effectcheck.core.call import Call
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.telemetry.environment import otlp_protocol
from effectcheck.telemetry.labels import MAX_TOOLS, OTHER, ToolLabels, generalised
from effectcheck.telemetry.signals import Signals
from tests.telemetry.collector import Collector
from tests.telemetry.rig import notes

ENDPOINT = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector:4318"}


@pytest.mark.parametrize(
    ("environ", "traces", "metrics"),
    [
        ({}, None, None),
        ({"OTEL_SERVICE_NAME": "shop", "OTEL_EXPORTER_OTLP_ENDPOINT": " "}, None, None),
        (ENDPOINT, "http/protobuf", "http/protobuf"),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector:4317/"}, "grpc", "grpc"),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://phoenix:6006/v1/traces"}, "http/protobuf", None),
        ({**ENDPOINT, "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL": "grpc"}, "http/protobuf", "grpc"),
        ({**ENDPOINT, "OTEL_METRICS_EXPORTER": "none"}, "http/protobuf", None),
        ({**ENDPOINT, "OTEL_TRACES_EXPORTER": "console"}, None, "http/protobuf"),
        ({**ENDPOINT, "OTEL_SDK_DISABLED": "TRUE"}, None, None),
        ({"OTEL_TRACES_EXPORTER": "console, otlp"}, "http/protobuf", None),
    ],
)
def test_the_standard_variables_decide_what_is_sent(environ, traces, metrics):
    assert (otlp_protocol("traces", environ), otlp_protocol("metrics", environ)) == (traces, metrics)


def test_variables_that_do_not_work_cost_only_their_signal(tmp_path):
    with Collector() as collector:
        env = collector.env("grpc", OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="http://[")
        with notes(tmp_path, env=env) as proxy:
            assert proxy.call("save_note", title="n", body="x").status == "VERIFIED"

    assert "traces are off, since their OTEL_* settings do not work: " in proxy.stderr
    assert "effectcheck.verdicts" in collector.metrics


def test_a_signals_fault_reaches_neither_the_call_nor_the_other_signals(caplog):
    ended = []

    class Faulty(Listener, CallListener):
        def for_call(self, call, route, *, mutation):
            return self

        def end(self):
            raise KeyError("a fault")

    class Sound(Faulty):
        def end(self):
            ended.append(True)

    class Stillborn(Listener):
        def for_call(self, call, route, *, mutation):
            raise KeyError("a fault")

    signals = Signals([Stillborn(), Faulty(), Sound()])
    with caplog.at_level(logging.ERROR):
        for _ in range(3):
            signals.for_call(Call(wire="mcp", tool="save", args={}, mutates=True), "save", mutation=True).end()

    assert len(ended) == 3
    assert caplog.messages == ["telemetry failed with KeyError"] * 2


def test_made_up_names_cannot_crowd_out_a_covered_tool():
    labels = ToolLabels()
    flood = {labels.of(f"tool-{number}", covered=False) for number in range(5000)}

    assert len(flood) == MAX_TOOLS + 1
    assert labels.of("save_note", covered=True) == labels.of("save_note", covered=False) == "save_note"
    assert labels.of("line\nbreak", covered=True) == OTHER
    assert len(labels.of("x" * 10_000, covered=True)) == 100


@pytest.mark.parametrize(
    ("tool", "label"),
    [
        ("POST /v2/orders/17/pay", "POST /v2/orders/*/pay"),
        ("PUT /users/ada%40example.com/", "PUT /users/*/"),
        ("DELETE /keys/3f2a9c1e-0b7d", "DELETE /keys/*"),
    ],
)
def test_a_path_loses_its_ids(tool, label):
    assert generalised(tool) == label
