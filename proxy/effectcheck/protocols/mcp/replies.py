"""A tool's reply as a receipt, and the verdict in its three places.

A reply here is any object with a `result` or an `error`: a JSON-RPC response, or the state of a task.
"""

import json
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from effectcheck.core.call import NO_REPLY, Receipt, Reply
from effectcheck.core.claims import Claims, defuse_all
from effectcheck.core.delivery import Delivery
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Reason, Verdict
from effectcheck.protocols.exact_json import Parsed, dump, escaped_like, parse_object
from effectcheck.protocols.mcp import messages
from effectcheck.protocols.mcp.forgery import KEY, VERDICT_KEY, defused, editable, may_imitate, remove_keys
from effectcheck.protocols.mcp.messages import section
from effectcheck.protocols.mcp.schemas import OutputSchema

_GAVE_UP_WAITING = (-32001, 408, messages.NO_REPLY)
"""The errors with which the SDKs, and this proxy, say that a server behind them did not reply."""
_TOO_DEEP = Unavailable("the reply is nested too deeply to read, or has too long a number")


class CallReply:
    """A message that may hold the outcome of a mutating `tools/call`. It is a `ToolReply`."""

    def __init__(self, raw: bytes, schema: OutputSchema) -> None:
        self._raw = raw
        self._schema = schema
        try:
            self.message, self._whole = Parsed(raw).value, True
        except ValueError:
            self.message, self._whole = editable(raw), False
        self.key: str | None = None
        """Where the message has the outcome, if that is in the state of a task."""
        self.kind: Reply | None = None
        """Overrides what the reply says of itself, where the transport knows better."""

    @property
    def outcome(self) -> dict[str, Any]:
        return section(self.message, self.key) if self.key else section(self.message)

    def receipt(self) -> Receipt:
        receipt = NO_REPLY if self.kind is Reply.NONE else receipt_of(self.outcome)
        if self.kind or not self._whole:
            return replace(receipt, reply=self.kind or receipt.reply, json=receipt.json if self._whole else _TOO_DEEP)
        return receipt

    def marked(self, delivery: Delivery) -> bytes:
        try:
            return self._marked(delivery)
        except RecursionError:  # it could be parsed, but is too deep to edit, or the call's arguments are
            self.message = editable(self._raw)
            return self._marked(replace(delivery, claims=delivery.claims.without_args()))

    def unmarked(self) -> bytes:
        return defused(self._raw)

    def _marked(self, delivery: Delivery) -> bytes:
        reply = without_imitations(self.outcome) if may_imitate(self._raw) else self.outcome
        deliver(reply, delivery, self._schema)
        return dump({**self.message, self.key: reply} if self.key else reply)


def receipt_of(reply: dict[str, Any]) -> Receipt:
    if reply.get("error") is not None:
        error = section(reply, "error")
        code = error.get("code") if isinstance(error.get("code"), int) else None
        kind = Reply.NONE if code in _GAVE_UP_WAITING else Reply.ERROR
        return Receipt(reply=kind, text=str(error.get("message", "")), json=error.get("data"), status=code)
    result = section(reply, "result")
    text = "\n".join([block["text"] for block in _text_blocks(result)])
    data = result.get("structuredContent")
    if data is None and text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
    return Receipt(reply=Reply.ERROR if result.get("isError") else Reply.OK, text=text, json=data)


def with_texts(raw: bytes, texts: list[str]) -> bytes:
    """The reply with more of the server's own words at its end."""
    message = editable(raw) if texts else {}
    if not isinstance(content := section(message, "result").get("content"), list):
        return raw
    content += map(_text, defuse_all(texts))
    return dump(message)


def without_imitations(reply: dict[str, Any]) -> dict[str, Any]:
    """A copy that has nothing which could pass for a verdict."""
    reply = {key: defuse_all(value) if key in ("result", "error") else value for key, value in reply.items()}
    remove_keys(reply)
    result = _result_of(reply) if reply.get("error") is None else {}
    rewritten = {}
    for block in _text_blocks(result):
        original = block["text"]
        _rewrite_object(block, lambda body: {key: value for key, value in body.items() if key != KEY})
        rewritten[original] = block["text"]
    data = section(result, "structuredContent")  # it often repeats a text
    data.update({key: rewritten.get(value, value) for key, value in data.items() if isinstance(value, str)})
    return reply


def deliver(reply: dict[str, Any], delivery: Delivery, schema: OutputSchema) -> None:
    """Make it the reply that the agent gets. What its receipt holds is not touched."""
    if isinstance(reply.get("error"), dict):
        _mark_error(reply["error"], delivery.verdict)
    elif reply.get("error") is None:
        _mark_result(_result_of(reply), delivery, schema)


def _result_of(reply: dict[str, Any]) -> dict[str, Any]:
    """Where it has no list of content, what stood there becomes text."""
    if not isinstance(reply.get("result"), dict):
        reply["result"] = {"content": [_text(dump(reply.get("result")).decode())]}
    result: dict[str, Any] = reply["result"]
    if not isinstance(content := result.get("content"), list):
        result["content"] = [] if content is None else [_text(dump(content).decode())]
    return result


def _mark_error(error: dict[str, Any], verdict: Verdict) -> None:
    if isinstance(error.get("data"), dict | None):
        error["data"] = {**section(error, "data"), VERDICT_KEY: verdict.for_agent()}
    if verdict.reason in (Reason.LANDED_DESPITE_ERROR, Reason.NO_REPLY):
        # A model is shown only the message, and would repeat the call.
        error["message"] = f"{error.get('message', '')}\n{verdict.line}"


def _mark_result(result: dict[str, Any], delivery: Delivery, schema: OutputSchema) -> None:
    verdict, fails = delivery.verdict, delivery.fails and not result.get("isError")
    mirrored = fails and _is_mirrored(result)
    if delivery.strips:
        _strip_claims(result, delivery.claims, schema)
    if fails:
        result["isError"] = True
        # Some runtimes would show the model only `structuredContent`, and some would hold it to the schema.
        if (data := result.pop("structuredContent", None)) not in (None, {}) and not mirrored:
            result["content"].append(_text(dump(data).decode()))
    result["content"].insert(0 if result.get("isError") else len(result["content"]), _text(delivery.line))
    if isinstance(result.get("structuredContent"), dict) and schema.open:
        beside = verdict.brief() | ({"summary": ""} if delivery.brief else {})
        result["structuredContent"] = {**result["structuredContent"], KEY: beside}
    result["_meta"] = {**section(result, "_meta"), VERDICT_KEY: verdict.for_agent()}


def _strip_claims(result: dict[str, Any], claims: Claims, schema: OutputSchema) -> None:
    rewritten: dict[str, str] = {}
    for index, block in enumerate(_text_blocks(result)):
        original = block["text"]
        if claims.shape or not index:  # the fallback looks only at the opening
            if not _rewrite_object(block, claims.strip_object):
                block["text"] = claims.strip(original)
            rewritten[original] = block["text"]
        if original and not block["text"]:
            result["content"] = [other for other in result["content"] if other is not block]
    data = result.get("structuredContent")
    if not isinstance(data, dict) or not schema.open:
        return
    kept = claims.strip_object(data)
    result["structuredContent"] = stripped = {}
    for key, value in data.items():
        if key in schema.constrained and key in kept:
            stripped[key] = value
        elif key in kept or key in schema.required:
            stripped[key] = rewritten.get(value, kept.get(key, value)) if isinstance(value, str) else value


def _rewrite_object(block: dict[str, Any], change: Any) -> bool:
    """If a block's text is a JSON object, change that. The text stays as it is when the object does."""
    body = parse_object(block["text"])
    if body is not None and (changed := change(body)) != body:
        with suppress(RecursionError):
            block["text"] = escaped_like(block["text"].encode(errors="surrogatepass"), dump(changed)).decode()
    return body is not None


def _is_mirrored(result: dict[str, Any]) -> bool:
    """Whether the text blocks already say all that `structuredContent` does."""
    data = result.get("structuredContent")
    if not isinstance(data, dict):
        return False
    texts = [block["text"] for block in _text_blocks(result)]
    return all(value in texts for value in data.values()) or any(parse_object(text) == data for text in texts)


def _text_blocks(result: dict[str, Any]) -> list[dict[str, Any]]:
    content = result.get("content")
    return [
        block
        for block in (content if isinstance(content, list) else ())
        if isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str)
    ]


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
