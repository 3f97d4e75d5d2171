"""What the words of a reply say of an error: that there is one though it has no flag, or that the call was refused."""

import re
from collections.abc import Mapping
from typing import Any

from effectcheck.core.actions import singular
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import leaves
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.tool_names import answers_with_data, words_in

_OPENS_AS_ERROR = lazy_pattern(
    r"\s*(?:❌ *)?\**(?:"
    r"(?:(?:api|database|http|internal|mcp|redis|runtime|sql|syntax|tool|validation) )?error"
    r"(?: -?\d+| (?:\w+ing|in|while)\b(?:(?! is | are | enabled| disabled| set to)[^:\n]){0,200})?:"
    r"|error - |\[error\]|(?-i:[A-Z]\w+Error):|exception:|fatal:|traceback \(most recent|an error occurred"
    r"|failed(?::| to )|could not |unable to |(?:permission|access) denied|http [45]\d\d\b)",
    re.IGNORECASE,
)
_NO_ERROR = lazy_pattern(r"\s*(?:error|failed):\s*(?:(?:none|null|false|0)\b|$)", re.IGNORECASE | re.MULTILINE)
_MEANS_NO_ERROR = ("0", "false", "no", "none", "null", "ok", "success")
_ERROR_KEYS = frozenset(
    {"ok", "success", "status", "error", "errors", "message", "code", "detail", "details", "reason"}
    | {"status_code", "statusCode", "isError", "request_id", "requestId", "trace_id", "traceId"}
)
_REFUSAL = lazy_pattern(
    r"\b(?:ENOENT|EACCES|EEXIST|denied|forbidden|not allowed|not found|no such|does not exist|already exists"
    r"|invalid (?:argument|param|input)|input validation|could not find|syntax error|constraint)",
    re.IGNORECASE,
)
_MAY_HAVE_RUN = lazy_pattern(
    r"time.{0,2}out|deadline|connection|gateway|upstream|response|reply|output|partial|interrupt|cancel"
    r"|\b(?:but|after|however|5\d\d)\b",
    re.IGNORECASE,
)
_NOT_FOUND = lazy_pattern(
    r"not[ _-]?found|(?:does not|doesn't|no longer) exists?|no such|(?:could not|couldn't|cannot|can't|unable to) find"
    r"|\bno \w+(?: \w+)? (?:found|with|named|matching|exists)|\bunknown(?= \w)(?! error)|\b404\b|KeyError|ENOENT",
    re.IGNORECASE,
)
_OF_THE_SERVER = lazy_pattern(r"\b(table|column|relation|database|host|module|command|method|function|session|route)\b")
"""If one of these is missing, the read itself is broken."""
_BESIDE_NOT_FOUND = frozenset({"error", "executing", "calling", "tool", "mcp", "message", "detail", "the", "was", "id"})
_END_OF_CLAUSE = lazy_pattern(r"[.;!,] |\n")
_REFUSED_BY_JSON_RPC = (-32600, -32601, -32602)


def is_unflagged_error(receipt: Receipt, tool: str, args: Mapping[str, Any]) -> bool:
    """Whether the reply to a write is an error in all but its flag. Data that looks like one is not."""
    body, text = receipt.json, receipt.text
    if isinstance(body, dict) and list(body) == ["result"] and isinstance(body["result"], str):
        text = body["result"]  # as MCP's Python SDK wraps a text
    if isinstance(body, dict) and (key := _key_of_error(body)):
        return not answers_with_data(tool, args) and all(name != key for name, _ in leaves(args))
    if not isinstance(text, str) or not (opening := _OPENS_AS_ERROR.match(text)) or _NO_ERROR.match(text):
        return False
    # The words may be what the call is about, as with a tool that files an error report.
    word = "error" if "error" in opening[0].lower() else opening[0].strip().lower()
    sent = [value.lower() for _, value in leaves(args) if isinstance(value, str)]
    echoed = any(opening[0].strip().lower() in value or value == word for value in sent)
    return not (echoed or word in tool.lower() or answers_with_data(tool, args))


def says_not_found(receipt: Receipt, tool: str, args: Mapping[str, Any]) -> bool:
    """Whether a read works, and says that the thing which it was asked for is not there."""
    body, text = receipt.json, receipt.text
    if isinstance(body, dict) and list(body) != ["result"]:
        if any(body.get(flag) is False for flag in ("found", "exists")):
            return True
        if receipt.reply is Reply.OK and not _key_of_error(body):
            return False
    elif isinstance(body, list):
        return False
    if (
        not isinstance(text, str)
        or not (found := _NOT_FOUND.search(text, 0, 1000))
        or _MAY_HAVE_RUN.search(found.string[:1000].replace(tool, ""))
    ):
        return False
    own = {singular(word) for name in (tool, *args) for word in words_in(name)}
    said = text[:1000].replace(tool, "")
    if any(word not in own for word in _OF_THE_SERVER.findall(said.lower())):
        return False
    names_it = any(str(value) in said for _, value in leaves(args) if value not in (None, ""))
    rest = {singular(word) for word in words_in(_NOT_FOUND.sub("", said))} - _BESIDE_NOT_FOUND
    if receipt.reply is Reply.OK and body is None and not _OPENS_AS_ERROR.match(text):  # it may be the stored text
        return len(text) < 200 and "\n" not in text.strip() and len(rest - own) <= 4 and (names_it or rest <= own)
    return names_it or bool(rest & own) or not rest or "404" in said


def is_refusal(receipt: Receipt) -> bool:
    """Whether an error plainly says that the tool turned the call down. After any other, work may be going on."""
    if receipt.reply is not Reply.ERROR:
        return False
    text = receipt.text if isinstance(receipt.text, str) else ""
    if _MAY_HAVE_RUN.search(text):
        return False
    if receipt.status not in (None, 200):  # a server that fails with a 500 has not refused
        return receipt.status in _REFUSED_BY_JSON_RPC
    # Whatever is told ahead of the refusal may have been done.
    return _REFUSAL.search(_END_OF_CLAUSE.split(text.strip(), maxsplit=1)[0]) is not None


def _key_of_error(body: dict[str, Any]) -> str:
    """Beside other data, `success: false` or `status: failed` may be the state of the thing that was stored."""
    only_report = all(key in _ERROR_KEYS or _is_void(value) or value == "error" for key, value in body.items())
    if only_report and body.get("isError") is True:
        return "isError"
    named = next((key for key in ("error", "errors") if _names_an_error(body.get(key))), "")
    for flag in ("ok", "success"):
        if body.get(flag) is False and (only_report or ((named or "message" in body) and next(iter(body)) == flag)):
            return flag
    if not only_report or True in (body.get("ok"), body.get("success")) or body.get("status") in ("ok", "success"):
        return ""
    has_failed = body.get("status") == "failed" and "message" in body  # alone, it is often the state of a job
    return "status" if has_failed or body.get("status") in ("error", "fail", "failure") else named


def _is_void(value: Any) -> bool:
    """Whether it is null or a map of nulls, as GraphQL's `data` is when there are `errors`."""
    return value is None or (isinstance(value, dict) and all(item is None for item in value.values()))


def _names_an_error(value: Any) -> bool:
    """Some APIs always send `error`, and fill it with a word or a code that means there is none."""
    value = value.get("code", value) if isinstance(value, dict) else value
    return bool(value) and str(value).lower() not in _MEANS_NO_ERROR
