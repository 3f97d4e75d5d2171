"""A response as a receipt, and the verdict in its headers and its body."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from aiohttp import web

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import defuse, defuse_all
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Mode, Verdict
from effectcheck.engine.mutation import Mutation
from effectcheck.entrances.http.bodies import MAX_BODY_BYTES, Unreadable, coding_of, is_json, media_type
from effectcheck.entrances.http.client import NoReply
from effectcheck.entrances.http.outgoing import BROKEN, STREAM_SECONDS, Outgoing, json_response
from effectcheck.protocols.exact_json import Parsed, dump, parse_object
from effectcheck.protocols.mcp.forgery import KEY, may_imitate, remove_keys

FAILED_DEPENDENCY = 424


def reply_of(status: int) -> Reply:
    if status < 400:
        return Reply.ACCEPTED if status == 202 else Reply.OK
    return Reply.REFUSED if status < 500 else Reply.NONE if status in (502, 504) else Reply.ERROR


def asks_to_resend(status: int, method: str) -> bool:
    """Then the call did not run. After a 301, clients turn a POST into a GET, so that write is lost."""
    return status in (307, 308) or (status == 301 and method != "POST")


def receipt_of(outgoing: Outgoing, data: bytes | Unavailable) -> Receipt:
    text: str | Unavailable
    if isinstance(data, Unavailable):
        text = json = data
    else:
        text, json = data.decode(errors="replace"), None
        with suppress(ValueError):
            parsed = Parsed(data, exact=False)
            json = Unavailable(f"the reply is odd: {parsed.ambiguity}") if parsed.ambiguity else parsed.value
    headers = outgoing.headers
    joined = {name.lower(): ", ".join(headers.getall(name)) for name in headers}
    return Receipt(reply=reply_of(outgoing.status), text=text, json=json, status=outgoing.status, headers=joined)


def content_of(outgoing: Outgoing) -> bytes | Unavailable:
    if outgoing.is_byte_range:
        return Unavailable("the reply is only a range of bytes")
    try:
        return outgoing.body.decoded(coding_of(outgoing.headers))
    except Unreadable as error:
        return Unavailable(f"the reply cannot be read: {error}")


def verdict_headers(verdict: Mapping[str, Any]) -> dict[str, str]:
    return {f"Effectcheck-{name.title()}": str(verdict[name]) for name in ("status", "scope", "reason", "id")}


def in_short(verdict: Verdict) -> dict[str, str]:
    return {**verdict.brief(), "reason": verdict.reason.value, "id": verdict.id}


def own_answer(status: int, fields: dict[str, Any], verdict: Verdict) -> web.Response:
    """For a call that the upstream did not answer."""
    short = in_short(verdict)
    return json_response(status, dump({**fields, KEY: short}), verdict_headers(short))


def deliver(outgoing: Outgoing, data: bytes | Unavailable, verdict: Verdict, mutation: Mutation, *, edit: bool) -> None:
    """Without `edit`, the body changes only if it imitates the proxy."""
    mode, short = mutation.mode, in_short(verdict)
    if mode is not Mode.SHADOW:
        outgoing.headers.update(verdict_headers(short))
    if mode is Mode.ENFORCE and verdict.status.is_failure and 200 <= outgoing.status < 300:
        outgoing.status = FAILED_DEPENDENCY
        if data == b"":
            data, outgoing.headers["Content-Type"] = b"{}", "application/json"
    if isinstance(data, Unavailable):
        return
    edit = edit and mode is not Mode.SHADOW
    if not edit and not may_imitate(data):
        return
    strip = edit and mode is Mode.ENFORCE and verdict.layers.operation == "OK"
    media = media_type(outgoing.headers)
    if is_json(media) or (media in ("", "text/plain") and parse_object(data.decode(errors="replace")) is not None):
        with suppress(ValueError, RecursionError):
            parsed = Parsed(data)
            body = defuse_all(parsed.value)
            if isinstance(body, dict):
                body.pop(KEY, None)
                if "jsonrpc" in body:  # perhaps MCP that could not be read, whose clients allow no key of ours here
                    remove_keys(body)
                    edit &= mutation.covered
                if edit and not parsed.ambiguity:
                    body = {**(mutation.claims.strip_object(body) if strip else body), KEY: short}
            if body != parsed.value:
                outgoing.replace_body(dump(body))
    elif not media or media.startswith("text/") or media.endswith(("/xml", "+xml", "/x-ndjson")):
        text = defuse(data.decode(errors="surrogateescape"))
        text = mutation.claims.strip(text) if strip and mutation.claims.shape and media == "text/plain" else text
        if (changed := text.encode(errors="surrogateescape")) != data:
            outgoing.replace_body(changed)


async def relay_unjudged(outgoing: Outgoing) -> web.StreamResponse:
    """As it is, but for a verdict in a JSON object. Raises `NoReply`."""
    json = is_json(media_type(outgoing.headers))
    if json or outgoing.upstream.content.is_eof():
        try:
            await outgoing.read(MAX_BODY_BYTES, STREAM_SECONDS)
        except BROKEN:
            raise NoReply("the upstream's reply broke off") from None
    if json:
        _remove_forged_verdict(outgoing)
    return await outgoing.send()


def _remove_forged_verdict(outgoing: Outgoing) -> None:
    data = content_of(outgoing)
    if isinstance(data, bytes) and may_imitate(data):
        with suppress(ValueError, RecursionError):
            body = Parsed(data).value
            if isinstance(body, dict) and isinstance(body.get(KEY), dict):
                del body[KEY]
                outgoing.replace_body(dump(body))
