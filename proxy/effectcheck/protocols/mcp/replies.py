"""A tool's reply as a receipt, and the verdict in its three places.

A reply here is any object with a `result` or an `error`: a JSON-RPC response, or the state of a task.
"""

import json
from contextlib import suppress
from typing import Any

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import Claims, defuse_all
from effectcheck.core.verdict import Mode, Reason, Verdict
from effectcheck.protocols.exact_json import dump, parse_object
from effectcheck.protocols.mcp.forgery import KEY, VERDICT_KEY, remove_keys
from effectcheck.protocols.mcp.messages import section
from effectcheck.protocols.mcp.schemas import OutputSchema


def receipt_of(reply: dict[str, Any]) -> Receipt:
    if reply.get("error") is not None:
        error = section(reply, "error")
        code = error.get("code") if isinstance(error.get("code"), int) else None
        return Receipt(reply=Reply.ERROR, text=str(error.get("message", "")), json=error.get("data"), status=code)
    result = section(reply, "result")
    text = "\n".join([block["text"] for block in _text_blocks(result)])
    data = result.get("structuredContent")
    if data is None and text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
    return Receipt(reply=Reply.ERROR if result.get("isError") else Reply.OK, text=text, json=data)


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


def deliver(reply: dict[str, Any], verdict: Verdict, mode: Mode, claims: Claims, room: OutputSchema) -> None:
    """Make it the reply that the agent gets, in any mode but shadow. What its receipt holds is not touched."""
    if isinstance(reply.get("error"), dict):
        _mark_error(reply["error"], verdict)
    elif reply.get("error") is None:
        _mark_result(_result_of(reply), verdict, mode, claims, room)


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


def _mark_result(result: dict[str, Any], verdict: Verdict, mode: Mode, claims: Claims, room: OutputSchema) -> None:
    if mode is Mode.ENFORCE:
        fails = verdict.status.is_failure and not result.get("isError")
        mirrored = fails and _is_mirrored(result)
        if verdict.layers.operation == "OK":
            _strip_claims(result, claims, room)
        if fails:
            result["isError"] = True
            # Some runtimes would show only this, and some would hold it to the schema.
            if (data := result.pop("structuredContent", None)) not in (None, {}) and not mirrored:
                result["content"].append(_text(dump(data).decode()))
    result["content"].insert(0 if result.get("isError") else len(result["content"]), _text(verdict.line))
    if isinstance(result.get("structuredContent"), dict) and room.open:
        result["structuredContent"] = {**result["structuredContent"], KEY: verdict.brief()}
    result["_meta"] = {**section(result, "_meta"), VERDICT_KEY: verdict.for_agent()}


def _strip_claims(result: dict[str, Any], claims: Claims, room: OutputSchema) -> None:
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
    if not isinstance(data, dict) or not room.open:
        return
    kept = claims.strip_object(data)
    result["structuredContent"] = stripped = {}
    for key, value in data.items():
        if key in room.constrained and key in kept:
            stripped[key] = value
        elif key in kept or key in room.required:
            stripped[key] = rewritten.get(value, kept.get(key, value)) if isinstance(value, str) else value


def _rewrite_object(block: dict[str, Any], change: Any) -> bool:
    """If a block's text is a JSON object, change that. The text stays as it is when the object does."""
    body = parse_object(block["text"])
    if body is not None and (changed := change(body)) != body:
        with suppress(RecursionError):
            block["text"] = dump(changed).decode()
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
