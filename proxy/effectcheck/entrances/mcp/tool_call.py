"""One mutating `tools/call`: it tells the engine what each message about the call means."""

import asyncio
from collections import deque
from typing import Any

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.life import IN_FLIGHT, State
from effectcheck.core.observation import Unavailable
from effectcheck.engine.mutation import Mutation
from effectcheck.entrances.mcp.catalog import Catalog
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION, key_of, result_reply, section
from effectcheck.protocols.mcp.replies import CallReply, with_texts

_ELICITATION_REQUIRED = -32042  # the client is to visit a URL, and call again
_TASK_SECONDS = 3600
_FETCH_SECONDS = 2
_NOT_FETCHED = Unavailable("the task's result was not asked for")


class ToolCall:
    def __init__(self, mutation: Mutation, params: dict[str, Any], catalog: Catalog, news: deque[str]) -> None:
        self.mutation = mutation
        self._news = news
        self._catalog = catalog
        self._stateless = PROTOCOL_VERSION in section(params, "_meta")
        self._wants_task = "task" in params
        self._task_cancelled = False
        self._judged: set[str] = set()
        """Which of `error` and `result` has been judged. A client may ask for a task's outcome many times."""
        self._judging = asyncio.Lock()

    @property
    def is_over(self) -> bool:
        return self.mutation.state not in IN_FLIGHT

    def abandon(self) -> None:
        """The client will not get the reply, unless it has had it."""
        if not self._judged or self._judging.locked():
            self.mutation.caller_left()

    def answer_to_repeat(self, request: dict[str, Any]) -> bytes:
        """What the retry guard says in place of the tool. It has no data to offer, which a schema may not allow."""
        schema = self._catalog.output_schema(self.mutation.call.tool)
        fits = schema.open and not schema.required
        result = {"content": [], "structuredContent": {}} if fits else {"content": [], "isError": True}
        return self.mutation.deliver(self._read(dump(result_reply(request, result))))

    async def on_reply(self, raw: bytes, kind: Reply | None = None) -> bytes:
        """The reply to the call, or to `tasks/result`. `kind` overrides what it says of itself."""
        reply = self._read(raw)
        result = section(reply.message, "result")
        result_type = result.get("resultType") if self._stateless else None
        if result_type == "input_required" or section(reply.message, "error").get("code") == _ELICITATION_REQUIRED:
            await self.mutation.asked()
            paused = None if self.mutation.state is State.WITHDRAWN else self.mutation
            self._catalog.rounds.asked(self.mutation.call, result if result_type else None, paused)
            return reply.unmarked()
        task = result if result_type == "task" else section(result, "task") if self._wants_task else {}
        if "taskId" not in task:
            # After a cancellation an error only confirms that, and the work may run on.
            reply.kind = Reply.NONE if self._task_cancelled and "result" not in reply.message else kind
            return await self._answer(reply)
        self._wants_task = False
        self._catalog.add_task(key_of(task["taskId"]), self)
        # An open task holds up the gate, so it is judged in the end even if nobody asks about it.
        ttl = task.get("ttl", task.get("ttlMs"))
        await self.mutation.interim(ttl / 1000 if isinstance(ttl, int | float) and 0 < ttl < 2**40 else _TASK_SECONDS)
        return await self.on_task(raw, "result")

    async def on_unread(self, cause: str) -> None:
        """The reply cannot be read. It may be an error, or only an interim one, so no look can settle the call."""
        unread = Unavailable(cause)
        self.mutation.distrust(cause)
        await self.mutation.ended(Receipt(reply=Reply.OK, text=unread, json=unread))

    async def on_task(self, raw: bytes, key: str, *, cancels: bool = False) -> bytes:
        """A message with the task's state under `key`. From 2026 on that state holds the outcome.

        `cancels` says that it answers `tasks/cancel`. From 2026 on that answer is empty, and no other need follow.
        """
        reply = self._read(raw)
        reply.key = key
        status = reply.outcome.get("status")
        if status == "cancelled" or (cancels and key in reply.message and status not in ("completed", "failed")):
            self._task_cancelled = True
            await self.mutation.interim(0)
        elif status in ("completed", "failed"):
            if reply.outcome.get("result") or reply.outcome.get("error"):
                return await self._answer(reply)
            # The outcome is in `tasks/result`, which the client may never ask for.
            ended = Receipt(reply=Reply.OK if status == "completed" else Reply.ERROR, text=_NOT_FETCHED)
            await self.mutation.interim(_FETCH_SECONDS, ended)
        return reply.unmarked()

    def _read(self, raw: bytes) -> CallReply:
        return CallReply(raw, self._catalog.output_schema(self.mutation.call.tool))

    async def _answer(self, reply: CallReply) -> bytes:
        """An error may be that of `tasks/result` itself, so a result that follows it is judged too."""
        kind = "result" if "result" in reply.outcome else "error"
        async with self._judging:
            if self._judged & {kind, "result"}:
                return self.mutation.deliver(reply)
            self._judged.add(kind)
            earlier = self._take_news("Before this call, the server reported:")
            answer = await self.mutation.answer(reply)
            return with_texts(answer, earlier + self._take_news("After this call, the server reported:"))

    def _take_news(self, heading: str) -> list[str]:
        news = self._news
        return ["\n".join([heading, *(news.popleft() for _ in range(len(news)))])] if news else []
