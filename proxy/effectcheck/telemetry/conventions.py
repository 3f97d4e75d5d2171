"""Names and attributes of spans, by OpenTelemetry's MCP, HTTP, RPC and GenAI conventions, and OpenInference's.

They are spelled out here because the conventions' own constants move between packages.
"""

import re
from collections.abc import Mapping, Set

from effectcheck.core.call import Call, Receipt, Reply, WireName
from effectcheck.core.verdict import Status, Verdict, Watched
from effectcheck.engine.listener import LookReport

Attributes = dict[str, str | int | float | bool]

KIND = "openinference.span.kind"
EVALUATION = "gen_ai.evaluation.result"

_METHODS = frozenset({"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"})
_STATUS_KEYS = {"mcp": "rpc.status_code", "grpc": "rpc.status_code", "http": "http.response.status_code"}
_GRPC_FAULTS = frozenset({"UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"})
_PARAMETER = re.compile(r"\{[^{}]*\}")


def known_methods(environ: Mapping[str, str]) -> Set[str]:
    names = environ.get("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", "").replace(",", " ").split()
    return frozenset(names) or _METHODS


def of_call(call: Call, tool: str, route: str, methods: Set[str], *, values: bool) -> tuple[str, Attributes]:
    """A span's name and attributes. `tool` is redacted, and `route` is empty unless a rule gave one."""
    if call.wire == "mcp":
        mcp = {"mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
        return f"tools/call {tool}", {**call.attributes, **mcp}
    if call.wire == "grpc":
        return tool, {**call.attributes, "rpc.system.name": "grpc", "rpc.method": tool}
    method, _, path = tool.partition(" ")
    attributes: Attributes = {**call.attributes, "http.request.method": method, "url.path": path}
    name = method
    if method not in methods:
        name = "HTTP"
        attributes |= {"http.request.method": "_OTHER", "http.request.method_original": method}
    if route:
        template = attributes["http.route"] = route.rpartition(" ")[2]
        name = f"{name} {template}"
        if template != path and not values:
            del attributes["url.path"]  # its parameters are arguments
    return name, attributes


def of_upstream(wire: WireName, of_its_call: Attributes) -> Attributes:
    attributes = {**of_its_call, KIND: "CHAIN"}
    if wire == "http":
        scheme, host, port = (attributes[key] for key in ("url.scheme", "server.address", "server.port"))
        host = f"[{host}]" if ":" in str(host) else host
        path = attributes.get("url.path") or _PARAMETER.sub("REDACTED", str(attributes.get("http.route", "")))
        attributes["url.full"] = f"{scheme}://{host}:{port}{path}"
    return attributes


def of_reply(wire: WireName, receipt: Receipt) -> Attributes:
    """It has `error.type` unless the tool says that all went well."""
    attributes: Attributes = {}
    if receipt.status is not None:
        attributes[_STATUS_KEYS[wire]] = receipt.status if wire == "http" else str(receipt.status)
    if receipt.reply not in (Reply.OK, Reply.ACCEPTED):
        unnamed = "no_reply" if receipt.reply in (Reply.NONE, Reply.UNSENT) else "tool_error"
        attributes["error.type"] = unnamed if receipt.status is None else str(receipt.status)
    return attributes


def is_servers_fault(wire: WireName, receipt: Receipt) -> bool:
    """Whether a call that did not go well is an error on a SERVER span, as a caller's mistake is not."""
    if wire == "grpc" and receipt.status is not None:
        return receipt.status in _GRPC_FAULTS
    return receipt.reply is not Reply.REFUSED


def of_look(look: LookReport) -> Attributes:
    return {
        KIND: "EVALUATOR",
        "effectcheck.source.kind": look.kind,
        "effectcheck.look.moment": look.moment,
        "effectcheck.look.result": look.result,
        **({"error.type": look.fault} if look.fault else {}),
    }


def of_gate(status: Status, met: int, total: int) -> Attributes:
    return {
        "effectcheck.status": status.value,
        "effectcheck.scope": "obligation",
        "effectcheck.layer.goal": status.value,
        "effectcheck.obligations.met": met,
        "effectcheck.obligations.total": total,
    }


def of_verdict(verdict: Verdict) -> Attributes:
    layers = verdict.layers
    return {
        "effectcheck.id": verdict.id,
        "effectcheck.run": verdict.run,
        "effectcheck.status": str(verdict.status),
        "effectcheck.scope": verdict.scope,
        "effectcheck.reason": str(verdict.reason),
        "effectcheck.basis": verdict.basis,
        "effectcheck.layer.transport": layers.transport,
        "effectcheck.layer.operation": layers.operation,
        "effectcheck.layer.content": str(layers.content),
        "effectcheck.layer.goal": str(layers.goal),
        **_of_changes(verdict.watched),
    }


def _of_changes(watched: tuple[Watched, ...]) -> Attributes:
    """Only counts, and none if a source could not be compared."""
    if not watched or any(source.cause for source in watched):
        return {}
    return {
        "effectcheck.changes.added": sum(source.added for source in watched),
        "effectcheck.changes.changed": sum(source.changed for source in watched),
        "effectcheck.changes.removed": sum(source.removed for source in watched),
    }


def of_evaluation(name: str, status: Status, explanation: str) -> Attributes:
    """UNKNOWN has no score, so that no average counts it as a pass or a failure."""
    attributes: Attributes = {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.label": str(status)}
    if explanation:
        attributes["gen_ai.evaluation.explanation"] = explanation
    if status is not Status.UNKNOWN:
        attributes["gen_ai.evaluation.score.value"] = float(status is Status.VERIFIED)
    return attributes
