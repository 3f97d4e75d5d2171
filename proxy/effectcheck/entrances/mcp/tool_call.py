"""One mutating `tools/call`, from its request to its verdict, however the reply arrives."""

import asyncio
from typing import Any

from msgspec.structs import replace

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import Claims
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Mode, Status, Verdict
from effectcheck.engine.mutation import NO_REPLY, Mutation
from effectcheck.entrances.mcp.catalog import Catalog
from effectcheck.protocols.exact_json import Parsed, dump
from effectcheck.protocols.mcp import forgery
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION, key_of, result_reply, section
from effectcheck.protocols.mcp.replies import deliver, receipt_of, without_imitations

_ELICITATION_REQUIRED = -32042  # the client is to visit a URL, and call again
_TASK_SECONDS = 3600
_FETCH_SECONDS = 2
_NOT_FETCHED = Unavailable("the task's result was not asked for")
_TOO_DEEP = Unavailable("the reply is nested too deeply to read, or has too long a number")


class ToolCall:
    def __init__(self, mutation: Mutation, params: dict[str, Any], catalog: Catalog) -> None:
        self.mutation = mutation
        self.verdict: Verdict | None = None
        self._catalog = catalog
        self._stateless = PROTOCOL_VERSION in section(params, "_meta")
        self._wants_task = "task" in params
        self._judging = asyncio.Lock()
        self._giving_up: asyncio.Task[None] | None = None
        self._given_up = False
        self._task_cancelled = False
        self._tentative = False
        """Whether a task's result would revise the verdict. An error may be that of `tasks/result` itself."""

    @property
    def is_over(self) -> bool:
        """Whether it has been judged, with a reply or without."""
        return self._given_up or self.verdict is not None

    def abandon(self) -> None:
        """The client will not get the reply."""
        self._stop_timer()
        if self.verdict is None:
            self._given_up = True
            self.mutation.abandon()

    def answer_to_repeat(self, request: dict[str, Any]) -> bytes:
        """What the retry guard says in place of the tool. It has no data to offer, which a schema may not allow."""
        mutation = self.mutation
        assert mutation.duplicate
        room = self._catalog.room(mutation.call.tool)
        fits = room.open and not room.required
        result = {"content": [], "structuredContent": {}} if fits else {"content": [], "isError": True}
        reply = result_reply(request, result)
        deliver(reply, mutation.duplicate, mutation.mode, mutation.claims, room)
        return dump(reply)

    async def on_reply(self, raw: bytes, kind: Reply | None = None) -> bytes:
        """The reply to the call, or to `tasks/result`. `kind` overrides what it says of itself."""
        reply, whole = _read(raw)
        if "error" in reply and section(reply, "error").get("code") == _ELICITATION_REQUIRED:
            return await self._interim(raw)
        task: dict[str, Any] = {}
        if self._wants_task:
            task = section(reply, "result", "task")
        if self._stateless:
            result = section(reply, "result")
            if result.get("resultType") == "input_required":
                return await self._interim(raw)
            task = result if result.get("resultType") == "task" else task
        if self._task_cancelled and "result" not in reply:
            kind = Reply.NONE  # the error only says so, and the work may run on
        if "taskId" not in task:
            return await self._judged(raw, reply, whole, None, kind)
        self._wants_task = False
        self._catalog.add_task(key_of(task["taskId"]), self)
        self.mutation.release()
        ttl = task.get("ttl", task.get("ttlMs"))
        seconds = ttl / 1000 if isinstance(ttl, int | float) and 0 < ttl < 2**40 else _TASK_SECONDS
        self._give_up_after(seconds, NO_REPLY)
        return await self.on_task(raw, "result")

    async def on_unread(self, cause: str) -> None:
        """The reply cannot be read. It may be an error, or only an interim one, so no look can settle the call."""
        unread = Unavailable(cause)
        self.mutation.distrust(cause)
        self.verdict = await self.mutation.finish(Receipt(reply=Reply.OK, text=unread, json=unread))

    async def on_task(self, raw: bytes, key: str) -> bytes:
        """A message with the task's state under `key`. From 2026 on that state holds the outcome."""
        message, whole = _read(raw)
        state = section(message, key)
        if state.get("status") in ("completed", "failed") and (state.get("result") or state.get("error")):
            return await self._judged(raw, message, whole, key, None)
        if state.get("status") == "cancelled":
            self._task_cancelled = True
            self.abandon()
        elif state.get("status") in ("completed", "failed"):
            # The outcome is in `tasks/result`, which the client may never ask for.
            ended = Receipt(reply=Reply.OK if state["status"] == "completed" else Reply.ERROR, text=_NOT_FETCHED)
            self._give_up_after(_FETCH_SECONDS, ended)
        return forgery.defused(raw)

    async def _interim(self, raw: bytes) -> bytes:
        await self.mutation.withdraw()
        return forgery.defused(raw)

    def _give_up_after(self, seconds: float, receipt: Receipt) -> None:
        """An open task holds up the gate, so it is judged in the end even if nobody asks about it."""

        async def later() -> None:
            await asyncio.sleep(seconds)
            async with self._judging:
                if self.verdict is None:
                    verdict = await self.mutation.finish(receipt)
                    self.verdict, self._given_up = None if receipt is NO_REPLY else verdict, True
                    self._tentative = verdict.status is Status.UNKNOWN

        self._stop_timer()
        self._giving_up = asyncio.create_task(later())

    def _stop_timer(self) -> None:
        if self._giving_up and not self._judging.locked():
            self._giving_up.cancel()

    async def _judged(
        self, raw: bytes, message: dict[str, Any], whole: bool, key: str | None, kind: Reply | None
    ) -> bytes:
        mutation, reply = self.mutation, message[key] if key else message
        async with self._judging:
            if self._giving_up:
                self._giving_up.cancel()
            if self.verdict is None or (self._tentative and "result" in reply):
                receipt = Receipt(reply=kind) if kind is Reply.NONE else receipt_of(reply)
                if kind or not whole:
                    receipt = replace(receipt, reply=kind or receipt.reply, json=receipt.json if whole else _TOO_DEEP)
                self.verdict = await mutation.finish(receipt)
                self._tentative = "result" not in reply
        if mutation.mode is Mode.SHADOW:
            return forgery.defused(raw)
        try:
            return self._delivered(raw, message, key, mutation.claims)
        except RecursionError:  # it could be parsed, but is too deep to edit, or the call's arguments are
            claims = Claims(mutation.call.tool, {}, mutation.claims.shape)
            return self._delivered(raw, forgery.editable(raw), key, claims)

    def _delivered(self, raw: bytes, message: dict[str, Any], key: str | None, claims: Claims) -> bytes:
        assert self.verdict
        reply = message[key] if key else message
        if forgery.may_imitate(raw):
            reply = without_imitations(reply)
        deliver(reply, self.verdict, self.mutation.mode, claims, self._catalog.room(self.mutation.call.tool))
        return dump({**message, key: reply} if key else reply)


def _read(raw: bytes) -> tuple[dict[str, Any], bool]:
    """A message, and whether that is all of it."""
    try:
        return Parsed(raw).value, True
    except ValueError:
        return forgery.editable(raw), False
