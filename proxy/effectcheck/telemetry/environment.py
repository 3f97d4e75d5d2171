"""Reads the standard `OTEL_*` variables. One that is empty counts as unset, and so does one that is not valid."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, TypeVar

log = logging.getLogger(__name__)

Protocol = Literal["grpc", "http/protobuf"]
Number = TypeVar("Number", int, float)

_IGNORED = "%s is ignored, since %r is not a value that it takes"


def otlp_protocol(signal: str, environ: Mapping[str, str]) -> Protocol | None:
    """How `traces` or `metrics` are to be sent. None if they are not."""
    if choice(environ, "OTEL_SDK_DISABLED", "false", "true") == "true":
        return None
    variable = f"OTEL_{signal.upper()}_EXPORTER"
    exporters = _names(environ, variable)
    if unknown := exporters - {"otlp", "none"}:
        log.warning("%s: %s is not supported; use otlp or none", variable, ", ".join(sorted(unknown)))
    endpoint, protocol = otlp_option(environ, signal, "ENDPOINT"), otlp_option(environ, signal, "PROTOCOL").lower()
    if not ("otlp" in exporters if exporters else endpoint or protocol):
        return None
    # SDKs differ in their default, so people leave it out and expect the usual port to work.
    if protocol == "grpc" or (not protocol and endpoint.rstrip("/").endswith(":4317")):
        return "grpc"
    if protocol not in ("", "http/protobuf"):
        log.warning("the OTLP protocol %s is not supported, so %s are sent as http/protobuf", protocol, signal)
    return "http/protobuf"


def follows_trace_context(environ: Mapping[str, str]) -> bool:
    """Whether W3C Trace Context is read and passed on. Baggage needs no propagator, since it is relayed as it came."""
    names = _names(environ, "OTEL_PROPAGATORS")
    if unknown := names - {"tracecontext", "baggage", "none"}:
        log.warning("OTEL_PROPAGATORS: %s is not supported, and is relayed as it came", ", ".join(sorted(unknown)))
    return "tracecontext" in names or not names - unknown


def otlp_variable(environ: Mapping[str, str], signal: str, option: str) -> str:
    """The name of the signal's own variable if that is set, and otherwise of the one for all signals."""
    own = f"OTEL_EXPORTER_OTLP_{signal.upper()}_{option}"
    return own if environ.get(own, "").strip() else f"OTEL_EXPORTER_OTLP_{option}"


def otlp_option(environ: Mapping[str, str], signal: str, option: str) -> str:
    return environ.get(otlp_variable(environ, signal, option), "").strip()


def choice(environ: Mapping[str, str], variable: str, default: str, *others: str) -> str:
    text = environ.get(variable, "").strip().lower()
    if text and text not in (default, *others):
        log.warning(_IGNORED, variable, environ[variable])
    return text if text in others else default


def number(variable: str, default: Number, *, least: int = 0) -> Number:
    if text := os.environ.get(variable, "").strip():
        with suppress(ValueError):
            if (value := type(default)(text)) >= least:
                return value
        log.warning(_IGNORED, variable, text)
    return default


def _names(environ: Mapping[str, str], variable: str) -> set[str]:
    return {name.strip() for name in environ.get(variable, "").lower().split(",")} - {""}
