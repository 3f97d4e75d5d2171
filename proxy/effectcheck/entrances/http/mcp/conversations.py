"""Which `Session` a request belongs to. Callers with different credentials never share one, or its tools."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote
from weakref import WeakSet

from aiohttp import ClientResponse
from msgspec import UNSET

from effectcheck.core.redact import is_secret_name
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.mcp.catalog import Catalog, ExpiringCatalog
from effectcheck.entrances.mcp.session import Later, Session
from effectcheck.protocols.http.events import Event
from effectcheck.protocols.http.recognition import SESSION_ID, heads_in
from effectcheck.protocols.mcp import forgery
from effectcheck.protocols.mcp.messages import NotJson, key_of, loosely

MAX_CONVERSATIONS = 4096
MAX_WAIT_SECONDS = 600
"""For a reply that may come on another stream than its request's."""

_CLOSING_SECONDS = 0.1
_MAX_REPLAYS = 32
_MAX_REPLAY_BYTES = 2**20
_MIN_TTL_SECONDS = 1  # many servers say 0, which would put a listing before every call
_USUAL_TTL_SECONDS = 60


class Awaited(dict[Any, Any]):
    """The ids of one POST's requests that have no reply yet, by their keys."""

    timer: asyncio.TimerHandle | None = None


class Conversation:
    """A `Session`, and what HTTP adds to it: a reply may come on any of its streams, and more than once."""

    def __init__(self, session: Session, *, lasting: bool) -> None:
        self.session = session
        self.lasting = lasting
        """Whether it has streams other than the response to a POST."""
        self.tell: Callable[[bytes], Awaitable[None]] | None = None
        """Of HTTP+SSE: sends a message on the stream, since the client reads no reply from a POST."""
        self.streams = 0
        """How many GET streams are open."""
        self.last_stream = 0.0
        """When the last of its GET streams ended, on the loop's clock."""
        self.orphans: WeakSet[ClientResponse] = WeakSet()
        """Streams that the client has dropped, and that are still read for the sake of a verdict."""
        self._awaited: dict[Any, Awaited] = {}
        self._replays: dict[bytes, asyncio.Future[bytes | None]] = {}

    @property
    def is_idle(self) -> bool:
        """Whether it could be forgotten with no reply or task left unjudged."""
        tasks = self.session.catalog.tasks.values() if self.lasting else ()
        return not self.session.open_requests and all(task.is_over for task in tasks)

    def replies_elsewhere(self, status: int) -> bool:
        """Whether a response with this status only says that the reply will come on a stream."""
        return 200 <= status < 300 if self.tell else self.lasting and status == 202

    def expect(self, data: bytes) -> Awaited:
        """What this returns is emptied as the replies come."""
        awaited = Awaited()
        for head in heads_in(data):
            if head.method == "notifications/cancelled" and head.params:
                if other := self._awaited.get(key := key_of(head.params.request_id)):
                    self._strike(other, key)
            elif head.method is not None and head.id is not UNSET:
                awaited[key_of(head.id)] = head.id
                self._awaited[key_of(head.id)] = awaited
        return awaited

    def give_up(self, awaited: Awaited) -> list[Any]:
        """Expect these no longer. Returns their keys."""
        keys = list(awaited)
        for key in keys:
            self._strike(awaited, key)
        return keys

    def abandon(self, awaited: Awaited) -> None:
        self.session.abandon(self.give_up(awaited))

    def expect_elsewhere(self, awaited: Awaited, seconds: float) -> None:
        """Until the client has had no stream for this long. A reply that comes later still revises the verdict."""
        loop = asyncio.get_running_loop()
        until, seconds = loop.time() + MAX_WAIT_SECONDS, max(seconds, 1)

        def check() -> None:
            if loop.time() < until and (self.streams or loop.time() < self.last_stream + seconds):
                awaited.timer = loop.call_later(seconds, check)
            else:
                keys = list(awaited)
                self.abandon(awaited)
                self.expire_unheard(keys)

        awaited.timer = awaited.timer or loop.call_later(seconds, check)

    def expire_unheard(self, keys: list[Any]) -> None:
        """Let go of those that were abandoned, but not while the client has a stream that their reply may come on."""
        self.session.expire(keys, MAX_WAIT_SECONDS, unless=lambda: self.streams)

    async def make_way(self) -> None:
        """The client opens a stream. A server may refuse it, or leave it empty, while the one before is open."""
        if self.orphans:
            while self.orphans:
                self.orphans.pop().close()
            await asyncio.sleep(_CLOSING_SECONDS)

    def heard(self, data: bytes, on: Awaited | None = None) -> None:
        """Note the replies in what the server sent. `on` is of the POST that it came as a response to."""
        for head in heads_in(data) if self._awaited or on else ():
            if head.method is None and head.is_reply:
                for key in (key_of(head.id), loosely(head.id)):
                    if awaited := (on if on and key in on else self._awaited.get(key)):
                        self._strike(awaited, key)
                        break

    def from_event(self, event: Event, on: Awaited | None = None) -> bytes | Later | None:
        """The data that the client gets, or None if it does not get the event."""
        data = event.data
        if not data or event.name not in (b"", b"message"):
            return forgery.defused(data)
        mark = hashlib.blake2b(event.id + b"\n" + data, digest_size=16).digest() if event.id else b""
        if on is None and mark in self._replays:
            return _replayed(self._replays[mark])
        try:
            outcome = self.session.from_server(data)
        except NotJson:
            return forgery.defused(data)
        self.heard(data, on)
        if isinstance(outcome, bytes | None) or not mark:
            return outcome
        # A client that missed the event asks for it again, and must get the verdict again.
        judged = self._replays[mark] = asyncio.ensure_future(outcome)
        judged.add_done_callback(self._trim_replays)
        return _replayed(judged)

    def _strike(self, awaited: Awaited, key: Any) -> None:
        del awaited[key]
        if self._awaited.get(key) is awaited:
            del self._awaited[key]
        if awaited.timer and not awaited:
            awaited.timer.cancel()

    def _trim_replays(self, _: object) -> None:
        size = 0
        for age, (mark, judged) in enumerate(reversed(list(self._replays.items()))):
            if judged.done():
                size += 0 if judged.cancelled() or judged.exception() else len(judged.result() or b"")
                if age >= _MAX_REPLAYS or (age and size > _MAX_REPLAY_BYTES):
                    del self._replays[mark]


async def _replayed(judged: "asyncio.Future[bytes | None]") -> bytes | None:
    return await asyncio.shield(judged)


class Conversations:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._lasting: OrderedDict[Hashable, Conversation] = OrderedDict()
        self._catalogs: OrderedDict[Hashable, ExpiringCatalog] = OrderedDict()
        self._endpoints: dict[Hashable, Conversation] = {}

    def of(self, incoming: Incoming) -> Conversation:
        """Its own, or a new one."""
        if at_endpoint := self.at_endpoint(incoming):
            return at_endpoint
        caller = _caller(incoming)
        key = _key(incoming, caller)
        if key in self._lasting:
            self._lasting.move_to_end(key)
            return self._lasting[key]
        if incoming.headers.get(SESSION_ID):
            return self._keep(key, Conversation(Session(self._verifier), lasting=True))
        return Conversation(Session(self._verifier, self._catalog((caller, incoming.query))), lasting=False)

    def resumable(self, incoming: Incoming, conversation: Conversation, event_id: bytes) -> None:
        """With no session, only the id of its last event leads back to it."""
        if not conversation.lasting:
            self._keep((_caller(incoming), None, event_id.decode(errors="surrogateescape")), conversation)

    def knows(self, incoming: Incoming) -> bool:
        return _key(incoming, _caller(incoming)) in self._lasting

    def end_session(self, incoming: Incoming) -> None:
        if ended := self._lasting.pop(_key(incoming, _caller(incoming)), None):
            ended.session.abandon()

    def at_endpoint(self, incoming: Incoming) -> Conversation | None:
        """Of HTTP+SSE. The endpoint is the secret here, and a client's stream often carries no credential."""
        return self._endpoints.get(_endpoint(incoming.path, incoming.query)) if self._endpoints else None

    def open_endpoint(self, path: str, query: str) -> Conversation:
        conversation = self._endpoints[_endpoint(path, query)] = Conversation(Session(self._verifier), lasting=True)
        return conversation

    def close_endpoint(self, path: str, query: str, conversation: Conversation) -> None:
        if self._endpoints.get(_endpoint(path, query)) is conversation:
            del self._endpoints[_endpoint(path, query)]

    def _keep(self, key: Hashable, conversation: Conversation) -> Conversation:
        if len(self._lasting) >= MAX_CONVERSATIONS:
            idle = (key for key, other in self._lasting.items() if other.is_idle)
            self._lasting.pop(next(idle, next(iter(self._lasting)))).session.abandon()
        self._lasting[key] = conversation
        return conversation

    def _catalog(self, key: Hashable) -> Catalog:
        if key not in self._catalogs:
            if len(self._catalogs) >= MAX_CONVERSATIONS:
                for tool_call in self._catalogs.popitem(last=False)[1].tasks.values():
                    tool_call.abandon()
            self._catalogs[key] = ExpiringCatalog(self._verifier, _MIN_TTL_SECONDS, _USUAL_TTL_SECONDS)
        self._catalogs.move_to_end(key)
        self._catalogs[key].refresh()
        return self._catalogs[key]


def _caller(incoming: Incoming) -> Hashable:
    """Its credentials and its path. Cookies count only where there is nothing else, as they tend to change."""
    if not any(map(_is_credential, incoming.headers)):
        return b"", incoming.path.rstrip("/")
    secrets = [(name.lower(), value) for name, value in incoming.headers.items() if _is_credential(name)]
    credentials = sorted([pair for pair in secrets if pair[0] != "cookie"] or secrets)
    return hashlib.sha256(repr(credentials).encode()).digest(), incoming.path.rstrip("/")


@lru_cache(256)
def _is_credential(header: str) -> bool:
    return is_secret_name(header) and not header.lower().startswith("mcp-")


def _key(incoming: Incoming, caller: Hashable) -> Hashable:
    session_id = incoming.headers.get(SESSION_ID) or None
    return caller, session_id, None if session_id else incoming.headers.get("Last-Event-ID")


def _endpoint(path: str, query: str) -> Hashable:
    return unquote(path).rstrip("/"), tuple(sorted(parse_qsl(query, keep_blank_values=True)))
