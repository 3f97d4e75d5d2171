"""The client's requests that have no reply yet, by id."""

import asyncio
import weakref
from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import UNSET

from effectcheck.core.call import Call
from effectcheck.engine.listener import Read
from effectcheck.entrances.mcp.tool_call import ToolCall
from effectcheck.protocols.mcp.messages import Head, key_of, loosely

State = Literal["waiting", "sent", "cancelled", "answered"]

MAX_CANCELLED = 1000
"""Of one session. Past it the oldest keeps its verdict, and a late reply to it passes with none."""

_MAX_GUARDED = 64
_SHARED_ID = "another request in flight has the same id, so their replies cannot be told apart"


class Request:
    __slots__ = ("__weakref__", "asked", "doubt", "head", "raw", "read", "state", "tool_call")

    def __init__(self, head: Head) -> None:
        self.head = head
        self.state: State = "sent"
        self.doubt = ""
        self.raw = b""
        """Of a short `tools/call`, which may be a read that inference can repeat."""
        self.tool_call: ToolCall | None = None
        self.read: Read | None = None
        self.asked: Call | None = None
        """Of `tools/list`: who asked."""

    def unanswered(self) -> None:
        if self.read:
            self.read.ended()


class OpenRequests:
    def __init__(self) -> None:
        self._open: dict[Any, list[Request]] = {}
        self._cancelled: dict[Any, Request] = {}
        self._guarded: dict[Any, ToolCall] = {}

    def __len__(self) -> int:
        return len(self._open)

    def add(self, head: Head) -> Request:
        request = Request(head)
        if head.id is not UNSET:
            requests = self._open.setdefault(key := key_of(head.id), [])
            requests.append(request)
            self._guarded.pop(key, None)
            for other in (requests[0], request) if len(requests) > 1 else ():
                other.doubt = _SHARED_ID
                if other.tool_call:
                    other.tool_call.mutation.distrust(_SHARED_ID)
        return request

    def among(self, keys: Iterable[Any] | None = None, state: State | None = None) -> list[Request]:
        lists = self._open.values() if keys is None else (self._open.get(key, ()) for key in keys)
        return [request for requests in lists for request in requests if state in (None, request.state)]

    def answered_by(self, reply_id: Any) -> list[Request]:
        """The requests that a client would take a reply with this id to be for."""
        key = key_of(reply_id)
        if key not in self._open and key not in self._cancelled:
            key = loosely(reply_id)
        return self._open.get(key) or ([self._cancelled.pop(key)] if key in self._cancelled else [])

    def forget(self, request: Request) -> None:
        key = key_of(request.head.id)
        requests = self._open.get(key)
        if requests and request in requests:
            requests.remove(request)
            if not requests:
                del self._open[key]
            if request.tool_call and request.tool_call.mutation.guarded:
                if len(self._guarded) >= _MAX_GUARDED:
                    del self._guarded[next(iter(self._guarded))]
                self._guarded[key] = request.tool_call

    def cancel_late(self, key: Any) -> None:
        """A cancellation crossed the answer, so the client ignores that, and the retry guard must know."""
        if tool_call := self._guarded.pop(key, None):
            tool_call.mutation.caller_left()

    def cancel(self, request: Request) -> None:
        """One that was sent is remembered for a while, since its reply may come all the same."""
        if request.tool_call:
            request.tool_call.abandon()
        if request.state == "answered":
            return
        self.forget(request)
        request.unanswered()
        if request.state == "sent":
            if len(self._cancelled) >= MAX_CANCELLED:
                del self._cancelled[next(iter(self._cancelled))]
            self._cancelled[key_of(request.head.id)] = request
        request.state = "cancelled"

    def expire(self, keys: Iterable[Any], seconds: float, unless: Callable[[], object]) -> None:
        """Stop remembering those of these that were cancelled, since each holds all that its call was and saw."""

        def check(key: Any, request: "weakref.ref[Request]") -> None:
            if key not in self._cancelled or self._cancelled[key] is not request():  # its id may be another's by now
                return
            if unless():
                self.expire([key], seconds, unless)
            else:
                del self._cancelled[key]

        for key in keys:
            if request := self._cancelled.get(key):
                asyncio.get_running_loop().call_later(seconds, check, key, weakref.ref(request))
