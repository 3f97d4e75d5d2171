"""A response as a receipt, and the verdict in its headers and its body."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from multidict import MultiMapping

from effectcheck.core.call import NO_REPLY, Receipt, Reply
from effectcheck.core.claims import defuse, defuse_all
from effectcheck.core.delivery import Delivery
from effectcheck.core.errors import Busy, Refused
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Reason, Verdict
from effectcheck.protocols.exact_json import Parsed, dump, parse_object
from effectcheck.protocols.http.bodies import is_json, media_type
from effectcheck.protocols.http.events import event_of
from effectcheck.protocols.mcp.forgery import KEY, may_hold_key, may_imitate, remove_keys

FAILED_DEPENDENCY = 424
VERDICT_EVENT = KEY.encode()

_SERVERS_OWN_ERRORS = (FAILED_DEPENDENCY, 500, 501, 505, 506, 507, 508, 510)
"""Any other 5xx may be a gateway's, which lost the server while the write goes on. A 424 may be an effectcheck's."""
_GAVE_UP_WAITING = (408, 444, 460, 499)
_MAX_SUMMARY = 1024
_JSON = {"Content-Type": "application/json"}


class Answer(Struct, frozen=True):
    """What the caller gets: the proxy's own response, or the changes to the upstream's."""

    status: int
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    """None keeps the upstream's."""


def reply_of(status: int) -> Reply:
    if status < 400:
        return Reply.ACCEPTED if status == 202 else Reply.OK
    if status in _SERVERS_OWN_ERRORS:
        return Reply.ERROR
    return Reply.REFUSED if status < 500 and status not in _GAVE_UP_WAITING else Reply.NONE


def asks_to_resend(status: int, method: str) -> bool:
    """Then the call did not run. After a 301, clients turn a POST into a GET, so that write is lost."""
    return status in (307, 308) or (status == 301 and method != "POST")


def verdict_headers(verdict: Mapping[str, Any]) -> dict[str, str]:
    return {f"Effectcheck-{name.title()}": str(verdict[name]) for name in ("status", "scope", "reason", "id")}


def in_short(verdict: Verdict) -> dict[str, str]:
    return {**verdict.brief(), "reason": verdict.reason.value, "id": verdict.id}


def own_error(status: int, cause: str) -> Answer:
    return Answer(status, _JSON, dump({"error": f"effectcheck: {cause}"}))


def refusal(refused: Refused) -> Answer:
    return own_error(503 if isinstance(refused, Busy) else 403, str(refused))


def own_verdict(status: int, fields: dict[str, Any], verdict: Verdict) -> Answer:
    """For a call that the upstream did not answer."""
    short = in_short(verdict)
    return Answer(status, _JSON | verdict_headers(short), dump({**fields, KEY: short}))


class Response(Struct, frozen=True):
    """The upstream's response to a mutation. It is a `ToolReply`."""

    status: int
    headers: MultiMapping[str]
    content: bytes | Unavailable
    """The body, decompressed."""
    ongoing: bool = False
    """The body is still coming. The work may go on for as long, so a missing effect is only pending."""
    edit_uncovered: bool = False
    """Whether the body gains the verdict even where no rule covers the call."""

    def receipt(self) -> Receipt:
        text: str | Unavailable
        if isinstance(self.content, Unavailable):
            text = json = self.content
        else:
            text, json = self.content.decode(errors="replace"), None
            with suppress(ValueError):
                parsed = Parsed(self.content, exact=False)
                json = Unavailable(f"the reply is odd: {parsed.ambiguity}") if parsed.ambiguity else parsed.value
        joined = {name.lower(): ", ".join(self.headers.getall(name)) for name in self.headers}
        reply = reply_of(self.status)
        reply = Reply.ACCEPTED if self.ongoing and reply is Reply.OK else reply
        return Receipt(reply=reply, text=text, json=json, status=self.status, headers=joined)

    def marked(self, delivery: Delivery) -> Answer:
        short = in_short(delivery.verdict)
        fails = delivery.fails and 200 <= self.status < 300
        if fails and self.content == b"":
            return own_verdict(FAILED_DEPENDENCY, {}, delivery.verdict)
        body = self._body(delivery if delivery.covered or self.edit_uncovered else None)
        headers = verdict_headers(short)
        if delivery.verdict.reason is Reason.SUSPECT:  # the body stays as it is, so the fact has no other place
            headers["Effectcheck-Summary"] = (
                short["summary"].encode("ascii", "backslashreplace")[:_MAX_SUMMARY].decode()
            )
        return Answer(FAILED_DEPENDENCY if fails else self.status, headers, body)

    def unmarked(self) -> Answer:
        return Answer(self.status, body=self._body(None))

    def _body(self, delivery: Delivery | None) -> bytes | None:
        """The edited body, or None to leave it. With no delivery, it is edited only if it imitates a verdict."""
        data, media = self.content, media_type(self.headers)
        if isinstance(data, Unavailable) or not (delivery or may_imitate(data)):
            return None
        if is_json(media) or (media in ("", "text/plain") and parse_object(data.decode(errors="replace")) is not None):
            return _edited_json(data, delivery)
        if media and not media.startswith("text/") and not media.endswith(("/xml", "+xml", "/x-ndjson")):
            return None
        text = defuse(data.decode(errors="surrogateescape"))
        if delivery and delivery.strips and delivery.claims.shape and media == "text/plain":
            text = delivery.claims.strip(text)
        edited = text.encode(errors="surrogateescape")
        return None if edited == data else edited


def _edited_json(data: bytes, delivery: Delivery | None) -> bytes | None:
    with suppress(ValueError, RecursionError):
        parsed = Parsed(data)
        body = defuse_all(parsed.value)
        if isinstance(body, dict):
            body.pop(KEY, None)
            maybe_mcp = "jsonrpc" in body  # one that could not be read as MCP, whose clients allow no key of ours here
            if maybe_mcp:
                remove_keys(body)
            if delivery and not parsed.ambiguity and (delivery.covered or not maybe_mcp):
                kept = delivery.claims.strip_object(body) if delivery.strips else body
                body = {**kept, KEY: in_short(delivery.verdict)}
        if body != parsed.value:
            return dump(body)
    return None


class NoResponse(Struct, frozen=True):
    """The `ToolReply` of a mutation whose upstream broke off, or could not be reached."""

    cause: str
    sent: bool = True

    def receipt(self) -> Receipt:
        return NO_REPLY if self.sent else Receipt(reply=Reply.UNSENT)

    def marked(self, delivery: Delivery) -> Answer:
        return own_verdict(502, {"error": f"effectcheck: {self.cause}"}, delivery.verdict)

    def unmarked(self) -> Answer:
        return own_error(502, self.cause)


class EndOfEvents(Struct, frozen=True):
    """The `ToolReply` of a mutation that was answered with an event stream. Its message is one more event."""

    last: Response | None
    """With the data of the last event as its content. None if the stream broke off."""
    edit_uncovered: bool = False

    def receipt(self) -> Receipt:
        return replace(self.last.receipt(), text=Unavailable("the reply is a stream")) if self.last else NO_REPLY

    def marked(self, delivery: Delivery) -> bytes:
        """A typed client may fail on an event that it does not know, as it may on a changed body."""
        if not delivery.covered and not self.edit_uncovered:
            return b""
        return event_of(VERDICT_EVENT, dump(in_short(delivery.verdict)))

    def unmarked(self) -> bytes:
        return b""


def without_forged_verdict(content: bytes | Unavailable) -> bytes | None:
    """The JSON body of a call that gets no verdict, if it has to change."""
    if isinstance(content, bytes) and may_hold_key(content):
        with suppress(ValueError, RecursionError):
            body = Parsed(content).value
            if isinstance(body, dict) and isinstance(body.get(KEY), dict):
                del body[KEY]
                return dump(body)
    return None
