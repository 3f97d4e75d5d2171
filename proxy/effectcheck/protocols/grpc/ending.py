"""How a call ended: as a receipt for the judge, and with the verdict in it for the caller."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from grpc import StatusCode
from msgspec import Struct
from msgspec.structs import replace

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import Claims, defuse
from effectcheck.core.delivery import Delivery
from effectcheck.core.errors import Busy, Refused
from effectcheck.core.verdict import Reason, Verdict
from effectcheck.protocols.grpc import metadata
from effectcheck.protocols.grpc.data import to_message
from effectcheck.protocols.grpc.descriptors import Method
from effectcheck.protocols.grpc.metadata import Metadata
from effectcheck.v1 import verdict_pb2

DETAILS = "grpc-status-details-bin"

_MAX_TRAILER_BYTES = 8192 - 256  # past 8 KB a client fails the call; the rest is for what gRPC itself adds
_MAX_SUMMARY_BYTES = 1000
_AS_IT_IS = "".join(map(chr, range(0x20, 0x7F))).replace("%", "")
_NO_REPLY = frozenset({StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED})
_ERRORS = frozenset({StatusCode.UNKNOWN, StatusCode.INTERNAL, StatusCode.DATA_LOSS})
_RESET = re.compile(r"(?:Stream removed|Received RST_STREAM|Received http2 header with status: (?:5..|408))\b")
"""grpcio's words for a stream that ended with no status. It then makes one up, which may look like a refusal."""
_REPLY_TOO_LARGE = re.compile(r"sen[dt] message larger than max", re.IGNORECASE)


class Ending(Struct, frozen=True):
    code: StatusCode
    message: str = ""
    trailers: Metadata = ()
    headers: Metadata = ()
    """The initial metadata, unless the caller already has it."""
    response: bytes | None = None
    """The response, unless the caller already has it."""
    sent: bool = True
    """False if the call is known not to have left the proxy."""

    @property
    def reply(self) -> Reply:
        if self.code is StatusCode.OK:
            return Reply.OK
        if self.code in _NO_REPLY or _RESET.match(self.message):
            return Reply.NONE
        # The other codes are those that HTTP gateways give as a 4xx, and UNIMPLEMENTED.
        return Reply.ERROR if self.code in _ERRORS or _REPLY_TOO_LARGE.search(self.message) else Reply.REFUSED

    @property
    def fits(self) -> bool:
        return metadata.size([*self.trailers, ("grpc-message", quote(self.message, _AS_IT_IS))]) <= _MAX_TRAILER_BYTES


def own(code: StatusCode, cause: str) -> Ending:
    """The proxy's own answer to a call that it did not send."""
    return Ending(code, f"effectcheck: {cause}", sent=False)


def refusal(refused: Refused) -> Ending:
    return own(
        StatusCode.RESOURCE_EXHAUSTED if isinstance(refused, Busy) else StatusCode.PERMISSION_DENIED, str(refused)
    )


def without_forgery(ending: Ending) -> Ending:
    """Without a verdict in the details. It may be another proxy's, but that cannot be told."""
    if not any(isinstance(value, bytes) and b"effectcheck.v1." in value for _, value in ending.trailers):
        return ending

    def remove(status: Any) -> None:
        kept = [detail for detail in status.details if not detail.TypeName().startswith("effectcheck.v1.")]
        del status.details[:]
        status.details.extend(kept)

    return _with_details(ending, remove)


def defused(response: bytes, method: Method | None) -> bytes:
    """A mutation's response, with no imitation of our marker in its text."""
    message = _parsed(response, method) if b"effectcheck" in response.lower() else None
    return message.SerializePartialToString() if message is not None and _defuse(message) else response


def reworded(ending: Ending, message: str) -> Ending:
    """Clients check that the message in the details is the same."""
    if message == ending.message:
        return ending
    changed = _with_details(replace(ending, message=message), lambda status: setattr(status, "message", message))
    return changed if changed.fits or not ending.fits else replace(ending, message=defuse(ending.message))


def marked(ending: Ending, verdict: Mapping[str, Any]) -> Ending:
    """The ending with the verdict's trailers, unless they would pass the size limit and so fail the call."""
    trailers = [(metadata.PREFIX + key, str(verdict[key])) for key in ("status", "scope", "reason", "id")]
    changed = replace(ending, trailers=(*ending.trailers, *trailers))
    return changed if changed.fits or not ending.fits else ending


class CallEnding(Struct, frozen=True):
    """How a mutation ended. It is a `ToolReply`."""

    ending: Ending
    reply: Reply
    data: Any
    """The last response, decoded."""
    method: Method | None

    def receipt(self) -> Receipt:
        ending, reply = self.ending, self.reply
        if not ending.sent:
            return Receipt(reply=Reply.UNSENT)
        if reply is Reply.NONE:
            return Receipt(reply=reply, status=ending.code.name)
        if reply is Reply.OK and self.method and self.method.is_long_running:
            reply = _reply_of_operation(self.data)
        headers = {key: value for key, value in (*ending.headers, *ending.trailers) if isinstance(value, str)}
        return Receipt(reply=reply, text=ending.message, json=self.data, status=ending.code.name, headers=headers)

    def marked(self, delivery: Delivery) -> Ending:
        ending, verdict, method = self.unmarked(), delivery.verdict, self.method
        if ending.code is not StatusCode.OK:
            ending = marked(ending, _brief(verdict))
            # A model is often shown only the message, and would repeat the call.
            warn = verdict.reason in (Reason.LANDED_DESPITE_ERROR, Reason.NO_REPLY)
            return reworded(ending, f"{ending.message}\n{verdict.line}") if warn else ending
        strips = delivery.strips and delivery.claims.shape is not None
        receipt = _parsed(ending.response, method) if strips or delivery.fails else None
        if receipt is not None and method and method.is_long_running and _has_failed(receipt):
            return marked(ending, _brief(verdict))  # its client raises that error, with the service's own code
        if receipt is not None and strips and _strip(receipt, delivery.claims):
            ending = replace(ending, response=receipt.SerializeToString())
        if delivery.fails:
            return as_error(replace(ending, code=StatusCode.FAILED_PRECONDITION, response=None), verdict, receipt)
        return marked(ending, _brief(verdict))

    def unmarked(self) -> Ending:
        ending = reworded(self.ending, defuse(self.ending.message))
        return replace(ending, response=ending.response and defused(ending.response, self.method))


def as_error(ending: Ending, verdict: Verdict, receipt: Message | None = None) -> Ending:
    """With the verdict and the receipt in the details. What does not fit goes: evidence first, then large fields."""
    ending = replace(ending, trailers=tuple(item for item in ending.trailers if item[0] != DETAILS))
    shown = {**verdict.for_agent(), "summary": _shortened(verdict.summary)}
    message = to_message(verdict_pb2.Verdict, shown)
    line = replace(verdict, summary=message.summary).line
    left_out: list[str] = []
    while True:
        text = line + (f" Too large for the receipt: {_shortened(', '.join(left_out), 200)}." if left_out else "")
        details = [_packed(detail) for detail in (message, receipt) if detail is not None]
        status = Status(code=ending.code.value[0], message=text, details=details)
        trailers = (*ending.trailers, (DETAILS, status.SerializeToString()))
        answer = replace(ending, message=text, trailers=trailers)
        if answer.fits and (whole := marked(answer, shown)) is not answer:
            return whole
        if message.evidence or message.HasField("changes"):
            message.ClearField("evidence" if message.evidence else "changes")
        elif metadata.size(ending.trailers) > _MAX_TRAILER_BYTES // 4:
            ending = replace(ending, trailers=())
        elif receipt is not None and (fields := [pair for pair in receipt.ListFields() if not pair[0].is_extension]):
            largest = max(fields, key=lambda pair: _weight(pair[1]))[0]
            left_out.append(largest.name)
            receipt.ClearField(largest.name)
        elif receipt is not None:
            receipt = None
        else:
            return marked(replace(ending, message=line, trailers=()), shown)


def _reply_of_operation(operation: Any) -> Reply:
    """One that cannot be decoded is not known to be done."""
    if not isinstance(operation, dict) or not operation.get("done"):
        return Reply.ACCEPTED
    return Reply.ERROR if "error" in operation else Reply.OK


def _has_failed(operation: Message) -> bool:
    return {"done", "error"} <= {field.name for field, _ in operation.ListFields()}


def _brief(verdict: Verdict) -> dict[str, str]:
    return {**verdict.brief(), "reason": verdict.reason, "id": verdict.id}


def _with_details(ending: Ending, change: Callable[[Any], None]) -> Ending:
    def changed(value: Any) -> Any:
        try:
            status = Status.FromString(value)
        except DecodeError:
            return value
        change(status)
        return status.SerializeToString()

    return replace(ending, trailers=tuple((k, changed(v) if k == DETAILS else v) for k, v in ending.trailers))


def _parsed(response: bytes | None, method: Method | None) -> Message | None:
    try:
        return method.response.FromString(response) if method and response is not None else None
    except DecodeError:
        return None


def _defuse(message: Message) -> bool:
    """Returns whether anything changed."""
    changed = False
    for field, value in message.ListFields():
        places: Any = enumerate(value) if field.is_repeated else [(None, value)]
        for place, item in list(value.items() if isinstance(value, Mapping) else places):
            if isinstance(item, Message):
                changed |= _defuse(item)
            elif isinstance(item, str) and not field.is_extension and (text := defuse(item)) != item:
                changed = True
                if place is None:
                    setattr(message, field.name, text)
                else:
                    value[place] = text
    return changed


def _strip(response: Message, claims: Claims) -> bool:
    """Clear what the rule names. Returns whether anything changed."""
    changed = False
    for field, value in response.ListFields():
        reads_as_false = field.type == FieldDescriptor.TYPE_BOOL and not field.has_presence and not field.is_repeated
        if field.is_extension:
            continue
        if claims.shape and claims.shape.drops(field.name) and not reads_as_false and not field.is_required:
            response.ClearField(field.name)
            changed = True
        elif isinstance(value, str) and (text := claims.strip(value)) != value:
            setattr(response, field.name, text)
            changed = True
    return changed


def _packed(message: Message) -> Packed:
    url = f"type.googleapis.com/{message.DESCRIPTOR.full_name}"
    return Packed(type_url=url, value=message.SerializePartialToString())


def _weight(value: Any) -> int:
    if isinstance(value, Message):
        return value.ByteSize()
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, int | float):
        return 8
    return sum(map(_weight, [*value, *value.values()] if isinstance(value, Mapping) else value))


def _shortened(text: str, limit: int = _MAX_SUMMARY_BYTES) -> str:
    """Its end stays, since a summary ends with what to do next."""
    raw = text.encode()
    if len(raw) <= limit:
        return text
    return f"{raw[: limit * 3 // 4].decode(errors='ignore')} … {raw[-limit // 4 :].decode(errors='ignore')}"
