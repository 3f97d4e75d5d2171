"""Settings. Each is a config key, a flag and an `EFFECTCHECK_<NAME>` variable, made from this one list."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from effectcheck.core.seconds import Seconds
from effectcheck.core.verdict import Mode


class Address:
    """Where to listen: `HOST:PORT`, with an IPv6 host in brackets."""

    def __init__(self, host: str, port: int) -> None:
        self.host = host
        self.port = port

    @classmethod
    def parse(cls, value: Any) -> "Address":
        found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", str(value).strip())
        if not found or int(found[3]) > 65535:
            raise ValueError("expected HOST:PORT, such as 127.0.0.1:8080")
        return cls(found[1] or found[2], int(found[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def doc(description: str, metavar: str | None = None) -> Meta:
    return Meta(description=description, extra={"metavar": metavar})


File = Path | None


class Settings(Struct, kw_only=True, forbid_unknown_fields=True):
    mode: Annotated[Mode, doc("How a verdict changes the reply. Default: enforce.")] = Mode.ENFORCE
    run: Annotated[
        str, doc("The name of this task's calls. Default: made from the config's folder, or the working folder.", "ID")
    ] = ""
    caller_runs: Annotated[bool, doc("Let a caller name its run, which then belongs to its credential.")] = False
    close_idle_after: Annotated[
        Seconds | None,
        doc("Close a run that has had no call for this long, if a strict gate passes it. Default: never.", "TIME"),
    ] = None

    watch: Annotated[
        list[str],
        doc(
            "List all that each write changes in this folder, sqlite:///FILE or postgresql:// URL. Repeatable.", "PLACE"
        ),
    ] = []

    infer: Annotated[bool, doc("Look for the effect of a write that no rule covers. Default: true.")] = True
    infer_looks: Annotated[
        int, Meta(ge=1, le=16), doc("How many looks to take before such a write, and after. Default: 3.", "COUNT")
    ] = 3

    budget: Annotated[Seconds, doc("The time for all the looks of one call. Default: 2s.", "TIME")] = Seconds(2)
    turn_wait: Annotated[
        Seconds, doc("How long a write waits for an earlier one to the same thing. Default: 2s.", "TIME")
    ] = Seconds(2)
    follow_up: Annotated[
        Seconds, doc("How long to keep looking for the effect of a pending or unanswered call. Default: 30s.", "TIME")
    ] = Seconds(30)
    grace: Annotated[
        Seconds, doc("How long calls, then a wrapped server, get to finish at shutdown. Default: 20s.", "TIME")
    ] = Seconds(20)

    ledger: Annotated[
        str, doc("Where verdicts are stored: a file, or postgresql://... Default: in the user's state folder.", "PATH")
    ] = ""
    record: Annotated[
        Literal["values", "digests"],
        doc("What the ledger keeps of arguments, replies and observations. Default: values."),
    ] = "values"
    durable: Annotated[bool, doc("Sync each record to disk, so that a power cut loses none.")] = False
    retention: Annotated[
        Seconds | None,
        doc(
            "Drop a run's records this long after it was closed, as in 30d. A bare 30 is seconds. Default: never.",
            "TIME",
        ),
    ] = None

    listen: Annotated[Address | None, doc("Where callers reach the proxy.", "HOST:PORT")] = None
    upstream: Annotated[str, doc("The server behind the proxy: http, https, grpc or grpcs://HOST:PORT.", "URL")] = ""
    strip: Annotated[
        Literal["covered", "all"], doc("Which HTTP bodies lose their claims. Default: those that a rule covers.")
    ] = "covered"
    allow_host: Annotated[list[str], doc("A name by which callers reach the proxy, beyond loopback.", "HOST")] = []
    allow_origin: Annotated[list[str], doc("A web origin that may call an MCP server.", "ORIGIN")] = []
    keep_host: Annotated[bool, doc("Send an HTTP upstream the caller's Host header, not its own.")] = False
    descriptors: Annotated[File, doc("A descriptor set, for a gRPC service without reflection.", "FILE")] = None
    tls_cert: Annotated[File, doc("The listener's certificate chain, in PEM. Turns TLS on.", "FILE")] = None
    tls_key: Annotated[File, doc("The key of that certificate.", "FILE")] = None
    tls_client_ca: Annotated[File, doc("Require callers' certificates, signed by this CA.", "FILE")] = None
    upstream_ca: Annotated[File, doc("The CA that signed the upstream's certificate.", "FILE")] = None
    upstream_cert: Annotated[File, doc("A client certificate to show to the upstream.", "FILE")] = None
    upstream_key: Annotated[File, doc("The key of that certificate.", "FILE")] = None

    health: Annotated[Address | None, doc("Serve /healthz, /readyz and /metrics here.", "HOST:PORT")] = None
    control: Annotated[
        Address | None, doc("Serve the control API here. It needs EFFECTCHECK_CONTROL_TOKEN.", "HOST:PORT")
    ] = None
    control_token: Annotated[str, doc("The bearer token of the control API. It has no flag.")] = ""

    log_format: Annotated[Literal["text", "json"], doc("The form of the log on stderr. Default: text.")] = "text"
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], doc("The lowest level that is logged. Default: info.")
    ] = "info"
    trace_values: Annotated[bool, doc("Put arguments, observed values and summaries in traces and logs.")] = False


def retention_warning(settings: Settings) -> str:
    """Most people who write a bare number mean days, and what is pruned is gone."""
    if not settings.retention or not getattr(settings.retention, "bare", False):
        return ""
    number = f"{settings.retention:.10g}"
    return (
        f"retention {number} has no unit, so it means {number} seconds, after which a closed run is deleted for good; "
        f"write {number}d for days, or {number}s for seconds"
    )
