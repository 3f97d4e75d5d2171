"""Passes the events of one stream to the client."""

import asyncio
from typing import Self

from effectcheck.entrances.http.mcp.conversations import Conversation, Unanswered
from effectcheck.entrances.http.outgoing import Outgoing
from effectcheck.entrances.mcp.session import Later
from effectcheck.protocols.http.events import Event, Unfinished
from effectcheck.protocols.http.recognition import heads_in


class EventRelay:
    """A reply that is being judged holds up no other event: its own read-back may be among them."""

    def __init__(self, outgoing: Outgoing) -> None:
        self.last_id = b""
        self.outgoing = outgoing
        self._judging: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if self._judging and kind is not asyncio.CancelledError:
                await asyncio.gather(*self._judging)
        finally:
            for task in self._judging:
                task.cancel()  # the verdict is then reached in the background

    @property
    def is_judging(self) -> bool:
        return bool(self._judging)

    async def pass_on(self, event: Event, conversation: Conversation, on: Unanswered | None = None) -> None:
        if type(event) is Unfinished:  # it would run into the proxy's own next event
            if not heads_in(event.data):
                return
            event = Event(event.raw + b"\n\n")
        if event.id is not None:
            self.last_id = event.id
        outcome = conversation.from_event(event, on)
        if isinstance(outcome, bytes):
            await self.outgoing.write(event.with_data(outcome))
        elif outcome is not None:
            task = asyncio.create_task(self._later(event, outcome))
            self._judging.add(task)
            task.add_done_callback(self._judging.discard)
            await asyncio.sleep(0)  # a task that is cancelled before it starts would leave its call unjudged

    async def _later(self, event: Event, outcome: Later) -> None:
        if data := await outcome:
            await self.outgoing.write(event.with_data(data))
