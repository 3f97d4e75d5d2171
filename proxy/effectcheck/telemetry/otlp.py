"""Sets up OpenTelemetry's SDK to send by OTLP.

The SDK would read the `OTEL_*` variables itself, but it refuses some values that the specification allows, and gives
up on a malformed one. Those variables are read here, and passed as arguments.
"""

import math
import os
import uuid
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.util.re import parse_env_headers

from effectcheck.telemetry.environment import Protocol, choice, number, otlp_option, otlp_variable

if TYPE_CHECKING:
    from opentelemetry.sdk.metrics.export import MetricReader

_NO_TIMEOUT_MILLISECONDS = 2**31 - 1
_COMPRESSIONS = {"none": "NoCompression", "gzip": "Gzip", "deflate": "Deflate"}


@cache
def resource() -> Resource:
    # Without an instance id, the counters of two proxies would overwrite each other.
    ours = {
        "service.name": "effectcheck",
        "service.version": version("effectcheck"),
        "service.instance.id": str(uuid.uuid4()),
    }
    return Resource.create(ours).merge(OTELResourceDetector().detect())


def tracer_provider(protocol: Protocol) -> TracerProvider:
    queue = number("OTEL_BSP_MAX_QUEUE_SIZE", 2048, least=1)
    batches = BatchSpanProcessor(
        _module(protocol, "trace_exporter").OTLPSpanExporter(**exporter_options(protocol, "traces")),
        max_queue_size=queue,
        max_export_batch_size=min(queue, number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512, least=1)),
        schedule_delay_millis=number("OTEL_BSP_SCHEDULE_DELAY", 5000),
        export_timeout_millis=_timeout("OTEL_BSP_EXPORT_TIMEOUT", 30_000),
    )
    provider = TracerProvider(resource=resource(), span_limits=_span_limits(), shutdown_on_exit=False)
    provider.add_span_processor(batches)
    return provider


def metric_reader(protocol: Protocol) -> "MetricReader":
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    return PeriodicExportingMetricReader(
        _module(protocol, "metric_exporter").OTLPMetricExporter(**exporter_options(protocol, "metrics")),
        export_interval_millis=number("OTEL_METRIC_EXPORT_INTERVAL", 60_000.0, least=1),
        export_timeout_millis=_timeout("OTEL_METRIC_EXPORT_TIMEOUT", 30_000),
    )


def exporter_options(protocol: Protocol, signal: str) -> dict[str, Any]:
    option = partial(otlp_option, os.environ, signal)
    timeout = _timeout(otlp_variable(os.environ, signal, "TIMEOUT"), 10_000)
    compression = _COMPRESSIONS[choice(os.environ, otlp_variable(os.environ, signal, "COMPRESSION"), *_COMPRESSIONS)]
    options: dict[str, Any] = {
        # The specification counts milliseconds, and Python's SDK seconds. A small number can only mean seconds.
        "timeout": timeout / 1000 if timeout >= 1000 else timeout,
        "headers": parse_env_headers(option("HEADERS"), liberal=True),
    }
    ca, key, certificate = files = [option(name) for name in ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE")]
    if protocol == "grpc":
        import grpc

        endpoint = option("ENDPOINT") or "http://localhost:4317"
        insecure = option("INSECURE").lower() == "true" if option("INSECURE") else endpoint.startswith("http://")
        if ca and (not insecure or endpoint.startswith("https://")):
            pems = [Path(file).read_bytes() if file else None for file in files]
            options["credentials"] = grpc.ssl_channel_credentials(*pems)
        return options | {"endpoint": endpoint, "insecure": insecure, "compression": grpc.Compression[compression]}

    from opentelemetry.exporter.otlp.proto.http import Compression

    endpoint = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT", "").strip()
    options["endpoint"] = endpoint or f"{(option('ENDPOINT') or 'http://localhost:4318').rstrip('/')}/v1/{signal}"
    options |= {"certificate_file": ca or True, "client_key_file": key, "client_certificate_file": certificate}
    if ca:
        # `requests` prefers REQUESTS_CA_BUNDLE to a session's own certificate, but not to a request's.
        session = options["session"] = import_module("requests").Session()
        session.request = partial(session.request, verify=ca)
    return options | {"compression": Compression[compression]}


def _module(protocol: Protocol, name: str) -> Any:
    return import_module(f"opentelemetry.exporter.otlp.proto.{protocol.partition('/')[0]}.{name}")


def _timeout(variable: str, default: float) -> float:
    """The timeout that a variable sets, in milliseconds. In the specification, 0 means that there is no limit."""
    return min(number(variable, float(default)) or math.inf, _NO_TIMEOUT_MILLISECONDS)


def _span_limits() -> SpanLimits:
    count = number("OTEL_ATTRIBUTE_COUNT_LIMIT", 128)
    length = number("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", 2**31 - 1)
    return SpanLimits(
        max_attributes=count,
        max_events=number("OTEL_SPAN_EVENT_COUNT_LIMIT", 128),
        max_links=number("OTEL_SPAN_LINK_COUNT_LIMIT", 128),
        max_span_attributes=number("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", count),
        max_event_attributes=number("OTEL_EVENT_ATTRIBUTE_COUNT_LIMIT", count),
        max_link_attributes=number("OTEL_LINK_ATTRIBUTE_COUNT_LIMIT", count),
        max_attribute_length=length,
        max_span_attribute_length=number("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", length),
    )
