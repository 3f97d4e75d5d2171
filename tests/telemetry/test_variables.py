"""The `OTEL_*` variables mean what OpenTelemetry's specification says, also where Python's SDK would differ."""

import pytest

from effectcheck.telemetry import otlp
from effectcheck.telemetry.environment import follows_trace_context
from tests.support import certificates
from tests.telemetry.collector import Collector
from tests.telemetry.rig import Caller, notes

OTLP = "OTEL_EXPORTER_OTLP_"
QUEUE, BATCH = "OTEL_BSP_MAX_QUEUE_SIZE", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE"


@pytest.mark.parametrize("protocol", ["grpc", "http/protobuf"])
@pytest.mark.parametrize(
    ("given", "seconds", "compression"),
    [
        ({"TIMEOUT": "", "TRACES_COMPRESSION": " "}, 10, "NoCompression"),
        ({"TIMEOUT": "2500", "COMPRESSION": "None"}, 2.5, "NoCompression"),
        ({"TIMEOUT": "2500", "TRACES_TIMEOUT": "30", "COMPRESSION": "gzip"}, 30, "Gzip"),
        ({"TIMEOUT": "0", "COMPRESSION": "gzip", "TRACES_COMPRESSION": "none"}, 2147483.647, "NoCompression"),
    ],
)
def test_the_exporter_is_given_what_the_specification_means(protocol, given, seconds, compression, monkeypatch, caplog):
    for name, value in given.items():
        monkeypatch.setenv(OTLP + name, value)

    options = otlp.exporter_options(protocol, "traces")

    assert (options["timeout"], options["compression"].name) == (seconds, compression)
    assert not caplog.messages


@pytest.mark.parametrize("protocol", ["grpc", "http/protobuf"])
def test_a_value_that_is_not_valid_is_named_and_ignored(tmp_path, protocol):
    malformed = {
        QUEUE: "-1",
        BATCH: "0",
        "OTEL_BSP_SCHEDULE_DELAY": "5s",
        "OTEL_SPAN_LINK_COUNT_LIMIT": "many",
        "OTEL_METRIC_EXPORT_INTERVAL": "0",
        f"{OTLP}TIMEOUT": "10s",
        f"{OTLP}COMPRESSION": "zstd",
        "OTEL_SDK_DISABLED": "1",
    }
    empty = {OTLP + name: "" for name in ("INSECURE", "TRACES_ENDPOINT", "TRACES_HEADERS", "TRACES_TIMEOUT")}
    with Collector() as collector:
        env = collector.env(protocol, **malformed, **empty, OTEL_EXPORTER_OTLP_HEADERS="x-team=books")
        with notes(tmp_path, env=env) as proxy:
            proxy.call("save_note", title="n", body="x")

    assert collector.spans and "effectcheck.verdicts" in collector.metrics
    assert collector.headers.count(("x-team", "books")) == len(collector.requests)
    for name, value in malformed.items():
        assert f"{name} is ignored, since {value!r} is not a value that it takes" in proxy.stderr


def test_the_sampler_and_the_limits_apply(tmp_path):
    settings = {"OTEL_TRACES_SAMPLER": "always_on", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "4"}
    with Collector() as collector, notes(tmp_path, env=collector.env(**settings)) as proxy:
        Caller(flags="00").call(proxy, "save_note", title="n", body="x")

        assert collector.span(kind="SERVER").has({"effectcheck.status": "VERI"})


@pytest.mark.parametrize(("protocol", "compression"), [("grpc", "none"), ("http/protobuf", "gzip")])
def test_both_signals_arrive_over_mutual_tls_under_settings_that_the_sdk_alone_refuses(tmp_path, protocol, compression):
    tls = certificates.make(tmp_path / "tls")
    settings = {
        f"{OTLP}CERTIFICATE": str(tls.ca),
        f"{OTLP}CLIENT_CERTIFICATE": str(tls.client_cert),
        f"{OTLP}CLIENT_KEY": str(tls.client_key),
        "REQUESTS_CA_BUNDLE": str(certificates.make(tmp_path / "other").ca),
        QUEUE: "100",
        f"{OTLP}COMPRESSION": compression,
        f"{OTLP}TRACES_CERTIFICATE": "",
        f"{OTLP}TIMEOUT": "0",
        "OTEL_METRIC_EXPORT_TIMEOUT": "0",
        "OTEL_SPAN_EVENT_COUNT_LIMIT": "many",
        "OTEL_PROPAGATORS": "none",
    }
    caller = Caller()
    with Collector(tls) as collector, notes(tmp_path, env=collector.env(protocol, **settings)) as proxy:
        reply = caller.call(proxy, "save_note", title="n", body="x")
        span = collector.span(kind="SERVER")

    assert "effectcheck.verdicts" in collector.metrics
    assert (("content-encoding", "gzip") in collector.headers) == (compression == "gzip")
    assert (span.parent, reply.result["came_with"]) == ("", caller.context)


@pytest.mark.parametrize(
    ("names", "follows"), [("", True), ("b3, TraceContext", True), ("b3", True), ("none", False), ("baggage", False)]
)
def test_a_propagator_that_we_lack_is_ignored(names, follows, caplog):
    assert follows_trace_context({"OTEL_PROPAGATORS": names}) == follows
    assert ("b3 is not supported" in caplog.text) == ("b3" in names)
