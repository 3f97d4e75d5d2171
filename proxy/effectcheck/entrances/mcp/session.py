"""The MCP messages between one client and the server, whatever carries them.

A transport passes each message through `from_client` or `from_server`. Those answer at once for all that
is only relayed, and with a coroutine when a call has to be looked at.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import partial
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from effectcheck.core.call import Call, Caller, Receipt, Reply
from effectcheck.core.errors import Busy, Refused
from effectcheck.engine.mutation import Mutation
from effectcheck.engine.verifier import MAX_MUTATIONS, Verifier
from effectcheck.entrances.mcp import listing, status
from effectcheck.entrances.mcp.catalog import Catalog
from effectcheck.entrances.mcp.order import RequestOrder
from effectcheck.entrances.mcp.requests import OpenRequests, Request
from effectcheck.entrances.mcp.tool_call import ToolCall
from effectcheck.entrances.mcp.upstream import OWN_ID, Link, Upstream
from effectcheck.protocols.exact_json import Parsed, dump
from effectcheck.protocols.mcp import forgery, messages
from effectcheck.protocols.mcp.calls import arguments_in, call_of
from effectcheck.protocols.mcp.messages import Head, NotJson, error_reply, key_of, peek, section
from effectcheck.protocols.mcp.replies import receipt_of

log = logging.getLogger(__name__)

MAX_OPEN_REQUESTS = 100_000
LATE_REPLY_SECONDS = 60
"""How long the reply to a call that the client has cancelled is still judged. Most servers send none."""

_ROOTS_SECONDS = 1.0
_MAX_NEWS = 100
_MAX_READ_BYTES = 4096
_QUESTIONS = ("elicitation/create", "sampling/createMessage")

Later = Coroutine[Any, Any, bytes | None]


class Step(Struct, frozen=True, kw_only=True):
    """What to do with a client's message, at once. With nothing set, it was cancelled while it waited."""

    forward: bytes | None = None
    """Send this upstream, once."""
    trace: Mapping[str, str] = {}
    """The trace context that `forward` now carries, for a transport that has headers."""
    answer: bytes | None = None
    """Give the client this, and send nothing upstream."""
    refused: Refused | None = None
    """Why `answer` is an error, for a transport that has statuses of its own."""
    parts: list[bytes] | None = None
    """A batch that holds mutations: pass each part through `from_client`, and join the replies."""


class Session:
    """Request ids are unique within it, so clients that share no session each need one of their own."""

    def __init__(self, verifier: Verifier, catalog: Catalog | None = None, *, ordered: bool = False) -> None:
        """It is `ordered` if its requests come on one stream."""
        self.catalog = catalog or Catalog(verifier)
        self._news: deque[str] = deque(maxlen=_MAX_NEWS)
        """What looks were told in the agent's place, until the next verdict takes it along."""
        self.held_reads = 0
        """How many requests wait only to keep their place."""
        self._verifier = verifier
        self._requests = OpenRequests()
        self._ordered = ordered
        self._order = RequestOrder()
        self._client_info: dict[str, Any] = {}
        self._own: dict[str, asyncio.Future[bytes]] = {}

    @property
    def open_requests(self) -> int:
        return len(self._requests)

    @property
    def has_open_mutations(self) -> bool:
        return any(r.tool_call or r.state == "waiting" for r in self._requests.among())

    def from_client(self, raw: bytes, link: Link, *, busy: bool = False) -> Step | Coroutine[Any, Any, Step] | None:
        """None says to forward the message as it is. `busy` refuses a call that would have to be looked at."""
        try:
            head = peek(raw)
        except NotJson:
            if not messages.names_call(raw):
                return None
            # A more lenient parser upstream would run it, unseen.
            return Step(answer=dump(error_reply(None, messages.PARSE_ERROR, "the call is not valid JSON")))
        if isinstance(head, list):
            return self._batch(head, link)
        if head.method is None:
            self._order.answered(key_of(head.id))
            if b'"roots"' in raw:
                if (roots := messages.roots_in(raw)) is not None:
                    self.catalog.roots = roots
                # The server takes them up some time after it gets them.
                self.catalog.renew()
                asyncio.get_running_loop().call_later(_ROOTS_SECONDS, self.catalog.renew)
            return None
        if head.method == "notifications/cancelled" and head.params:
            key = key_of(head.params.request_id)
            self.abandon([key])
            self.expire([key], LATE_REPLY_SECONDS)
            self._requests.cancel_late(key)
            return None
        needs_work = head.method == "tools/call" and self._needs_work(head)
        if needs_work and busy:
            return _refusal(head, Busy(MAX_MUTATIONS))
        if head.id is not UNSET and len(self._requests) >= MAX_OPEN_REQUESTS:
            return _refusal(head, Busy(MAX_OPEN_REQUESTS))
        request = self._requests.add(head)
        if head.method == "initialize":
            self._client_info = section(messages.loads(raw), "params", "clientInfo")
        elif head.method == "tools/call" and len(raw) <= _MAX_READ_BYTES:
            request.raw = raw
        elif head.method == "tools/list":
            request.asked = self._call(section(messages.loads(raw), "params"), link, head)
        if not needs_work and not (self._order and _keeps_its_place(head) and self.held_reads < MAX_MUTATIONS):
            return None
        request.state = "waiting"
        if self._ordered:
            self._order.join(request)
        self.held_reads += not needs_work
        return self._prepare(request, raw, link if needs_work else None)

    def from_server(self, raw: bytes, kind: Reply | None = None) -> bytes | Later | None:
        """What the client gets, which is `raw` itself when nothing changes, or None. Raises `NotJson`.

        `kind` is the transport's word on a reply, where it knows better: that it is a refusal, or no reply at all.
        """
        head = peek(raw)
        if isinstance(head, list):
            return self._batch_of_replies(raw, head)
        # With both a method and a result, a client may still take it for the reply.
        if not head.is_reply or (head.method is not None and not self._requests.among([key_of(head.id)])):
            return self._server_speaks(raw, head)
        if isinstance(head.id, str) and head.id.startswith(OWN_ID):
            if (answered := self._own.get(head.id)) and not answered.done():
                answered.set_result(raw)
            return None
        requests = self._requests.answered_by(head.id)
        if not requests:
            return forgery.defused(raw)
        for request in requests:
            if request.state == "cancelled" and kind is None and not head.result:
                kind = Reply.NONE  # some servers answer the cancellation with an error, while the tool runs on
            if request.state in ("sent", "cancelled"):
                return self._reply(request, raw, kind)
        return None  # it comes before its call was sent, or after its call was answered

    async def fail(self, cause: str) -> list[bytes]:
        """The server will answer none of the requests that were sent. These errors do, each with its verdict."""
        for answered in self._own.values():
            if not answered.done():
                answered.set_exception(ConnectionError(cause))
        replies = [
            self._reply(request, dump(error_reply(request.head.id, messages.NO_REPLY, cause)), Reply.NONE)
            for request in self._requests.among(None, "sent")
        ]
        return [reply for reply in await asyncio.gather(*map(_resolved, replies)) if reply]

    async def pass_unread(self, request_id: Any, cause: str) -> Mutation | None:
        """The client gets this request's reply as it comes. Returns the mutation that it is for, judged."""
        for request in self._requests.answered_by(request_id)[:1]:
            self._requests.forget(request)
            if request.read:
                request.read.ended(Receipt(reply=Reply.OK))
            if request.tool_call:
                await request.tool_call.on_unread(cause)
                return request.tool_call.mutation
        return None

    async def withdraw(self, keys: Iterable[Any]) -> None:
        """These requests did not run, as when they were redirected. They get no verdict."""
        for request in self._requests.among(keys, "sent"):
            self._requests.forget(request)
            request.unanswered()
            if request.tool_call:
                await request.tool_call.mutation.called_off()

    def abandon(self, keys: Iterable[Any] | None = None) -> None:
        """The caller of these requests, or of all, is gone. A reply that still comes revises the verdict."""
        for request in self._requests.among(keys):
            self._requests.cancel(request)
            self._order.leave(request)

    def expire(self, keys: Iterable[Any], seconds: float, unless: Callable[[], object] = bool) -> None:
        """After this time, no reply is awaited to those of these requests that have been abandoned."""
        self._requests.expire(keys, seconds, unless)

    def _needs_work(self, head: Head) -> bool:
        name = head.params.name if head.params else None
        catalog, verifier = self.catalog, self._verifier
        return isinstance(name, str) and (
            not catalog.complete
            or catalog.mutates(name)
            or verifier.listener.hears_reads
            or verifier.has_rules_for("mcp", name, catalog.tools)
            or name == status.NAME
        )

    def _batch(self, parts: list[bytes], link: Link) -> Step | None:
        heads = [head for part in parts if part.startswith(b"{") and isinstance(head := peek(part), Head)]
        held = self._order and any(map(_keeps_its_place, heads))
        if held or any(head.method == "tools/call" and self._needs_work(head) for head in heads):
            return Step(parts=parts)
        for part in parts:
            if part.startswith(b"{"):
                self.from_client(part, link)
        return None

    def _call(self, params: dict[str, Any], link: Link, head: Head, doubt: str = "") -> Call:
        meta = section(params, "_meta")
        server = Upstream(self._verifier, self.catalog, link, self._own, meta)
        roots, reads, pass_on = self.catalog.roots, self.catalog.reads, self._news.append
        caller = Caller(server=server, headers=link.headers, roots=roots, reads=reads, pass_on=pass_on)
        call = call_of(head, params, caller, link.attributes)
        state = self.catalog.rounds.answers_before(params.get("requestState"))
        more_input = [link.endpoint, {**call.more_input, "requestState": state}]
        client = (section(meta, messages.CLIENT_INFO) or self._client_info).get("name")
        client = client[:64] if isinstance(client, str) else ""
        return replace(call, doubt=doubt, deadline=link.deadline, more_input=more_input, mcp_client=client)

    async def _prepare(self, request: Request, raw: bytes, link: Link | None) -> Step:
        """With no link, there is nothing to look at."""
        try:
            step = await (self._step(request, raw, link) if link else self._read(request, raw, None))
        except Refused as refusal:
            step = _refusal(request.head, refusal)
        except asyncio.CancelledError:
            self._requests.forget(request)
            raise
        except Exception as error:
            log.error(
                "a call could not be prepared: %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG)
            )
            step = Step(forward=raw)  # it costs the verdict, and not the call
        finally:
            self.held_reads -= link is None
            if self._order:
                self._order.leave(request)
        if step.forward is None:
            self._requests.forget(request)
        else:
            request.state = "sent"
        return Step() if step.answer and request.head.id is UNSET else step

    async def _read(self, request: Request, raw: bytes, call: Call | None) -> Step:
        await self._order.reach_front(request)
        if request.state == "cancelled":
            return Step()
        if call is None or not self._verifier.listener.hears_reads or request.head.id is UNSET:
            return Step(forward=raw)
        request.read = self._verifier.begin_read(call)
        return _forward(raw, request.read.trace, call.doubt)

    async def _step(self, request: Request, raw: bytes, link: Link) -> Step:
        verifier, head = self._verifier, request.head
        assert head.params
        try:
            parsed = Parsed(raw, exact=False)
            message, doubt = (
                parsed.value,
                parsed.ambiguity and f"the tool may read the call differently: {parsed.ambiguity}",
            )
        except ValueError as error:
            message, doubt = {}, f"the call cannot be read: {error}"
        params = section(message, "params")
        name = head.params.name
        if not self.catalog.complete and name != status.NAME:
            await Upstream(verifier, self.catalog, link, self._own, section(params, "_meta")).list_tools()
        call = self._call(params, link, head, doubt)
        if name == status.NAME:
            await self._order.reach_front(request)
            self._order.leave(request)
            return Step(answer=dump(messages.result_reply(message, await status.answer(verifier, call))))
        if request.state == "cancelled":
            return Step()
        plan = verifier.plan(call)
        if plan is None:
            return await self._read(request, raw, call)
        if len(self._order) > 1:
            await self._order.follow_reads(request)
        paused = self.catalog.rounds.resumed(call, params)
        mutation = paused or await verifier.begin(plan)
        request.tool_call = tool_call = ToolCall(mutation, params, self.catalog, self._news)
        if mutation.is_inferred and len(self._order) > 1:
            await self._order.reach_front(request)
        if request.state == "waiting" and not mutation.duplicate:
            await mutation.forwarded(call)  # a later round waits for its turn here
        if mutation.duplicate:
            if request.state != "waiting":
                mutation.caller_left()  # this answer is lost too
            return Step(answer=tool_call.answer_to_repeat(message))
        if request.state != "waiting":
            await mutation.called_off()
            return Step()
        if request.doubt or (paused and doubt):
            mutation.distrust(request.doubt or doubt)
        if head.id is UNSET:
            mutation.caller_left()  # a notification gets no reply, though it may run
        return _forward(raw, mutation.trace, doubt)

    def _server_speaks(self, raw: bytes, head: Head) -> bytes | Later:
        if head.method == "notifications/tools/list_changed":
            self.catalog.changed()
        elif head.method == "notifications/cancelled" and head.params:
            # From 2026 on this ends a subscription. Before, the id is of the server's own request.
            for request in self._requests.among([key_of(head.params.request_id)]):
                if request.head.method == "subscriptions/listen":
                    self._requests.forget(request)
            self._order.answered(key_of(head.params.request_id))
        elif head.method in ("notifications/tasks", "notifications/tasks/status") and (task := self._task(head)):
            return task.on_task(raw, "params")
        elif head.method in ("notifications/progress", "notifications/message"):
            return forgery.defused(raw)
        elif head.method in _QUESTIONS:
            self._order.make_way(key_of(head.id))
        return forgery.without_keys(raw)

    def _task(self, head: Head) -> ToolCall | None:
        return self.catalog.tasks.get(key_of(head.params.task_id)) if head.params else None

    def _reply(self, request: Request, raw: bytes, kind: Reply | None) -> bytes | Later:
        work: Coroutine[Any, Any, bytes]
        if request.tool_call:
            work = request.tool_call.on_reply(raw, kind)
        elif request.asked:
            work = listing.relayed(raw, request.head, request.asked, self.catalog, self._verifier)
        elif self.catalog.tasks and kind is None and (task := self._task(request.head)):
            method = request.head.method
            work = (
                task.on_reply(raw)
                if method == "tasks/result"
                else task.on_task(raw, "result", cancels=method == "tasks/cancel")
            )
        else:
            self._requests.forget(request)
            if request.raw and request.head.params and isinstance(name := request.head.params.name, str):
                self.catalog.reads.add(name, partial(arguments_in, request.raw), raw)
            if request.read:
                receipt = receipt_of(messages.loads(raw))
                request.read.ended(Receipt(reply=kind or receipt.reply, status=receipt.status))
            return forgery.defused(raw) if request.doubt else forgery.without_keys(raw)
        request.state = "answered"
        return self._answer(request, work, raw)

    async def _answer(self, request: Request, work: Coroutine[Any, Any, bytes], raw: bytes) -> bytes:
        try:
            return await work
        except Exception as error:
            log.error(
                "a reply was relayed as it came: %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG)
            )
            return forgery.defused(raw)
        finally:
            self._requests.forget(request)

    def _batch_of_replies(self, raw: bytes, parts: list[bytes]) -> bytes | Later:
        replies = [self.from_server(part) if part.startswith(b"{") else part for part in parts]
        if all(reply is part for reply, part in zip(replies, parts, strict=True)):
            return raw

        async def joined() -> bytes | None:
            kept = [reply for reply in await asyncio.gather(*map(_resolved, replies)) if reply]
            return raw if kept == parts else messages.join(kept) if kept else None

        return joined()


def _keeps_its_place(head: Head) -> bool:
    return head.id is not UNSET and head.method not in (None, "ping")


def _refusal(head: Head, refusal: Refused) -> Step:
    if head.id is UNSET:
        return Step()  # a notification is never answered
    return Step(answer=dump(error_reply(head.id, messages.REFUSED, str(refusal))), refused=refusal)


def _forward(raw: bytes, trace: Mapping[str, str], doubt: str) -> Step:
    return Step(forward=messages.with_trace(raw, trace) if trace and not doubt else raw, trace=trace)


async def _resolved(reply: bytes | Later | None) -> bytes | None:
    return reply if isinstance(reply, bytes | None) else await reply
