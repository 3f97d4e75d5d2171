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
"""How long a reply is awaited that may come on another stream than its request's."""

_CLOSING_SECONDS = 0.1
_MAX_REPLAYS = 32
_MAX_REPLAY_BYTES = 2**20
_MIN_TTL_SECONDS = 1  # many servers say 0, which would put a listing before every call
_USUAL_TTL_SECONDS = 60


class Unanswered(dict[Any, Any]):
    """The ids of one POST's requests that have no reply yet, by their keys."""

    timer: asyncio.TimerHandle | None = None


class Conversation:
    """A `Session`, and what HTTP adds to it: a reply may come on any of its streams, and more than once."""

    def __init__(self, session: Session, *, has_own_streams: bool) -> None:
        self.session = session
        self.has_own_streams = has_own_streams
        """Whether it has streams other than the response to a POST."""
        self.send_on_stream: Callable[..., Awaitable[None]] | None = None
        """Set only for HTTP+SSE, whose clients read every reply from the stream, and none from a POST."""
        self.streams = 0
        """How many GET streams are open."""
        self.last_stream = 0.0
        """When the last of its GET streams ended, on the loop's clock."""
        self.dropped_streams: WeakSet[ClientResponse] = WeakSet()
        """Streams that the client has dropped, and that are still read for the sake of a verdict."""
        self._unanswered: dict[Any, Unanswered] = {}
        self._replays: dict[bytes, asyncio.Future[bytes | None]] = {}

    @property
    def is_idle(self) -> bool:
        """Whether it could be forgotten with no reply or task left unjudged."""
        tasks = self.session.catalog.tasks.values() if self.has_own_streams else ()
        return not self.session.open_requests and all(task.is_over for task in tasks)

    def replies_elsewhere(self, status: int) -> bool:
        """Whether a response with this status only says that the reply will come on a stream."""
        return 200 <= status < 300 if self.send_on_stream else self.has_own_streams and status == 202

    def expect(self, data: bytes) -> Unanswered:
        """Note the requests in a POST. Each is removed from the result when its reply comes."""
        unanswered = Unanswered()
        for head in heads_in(data):
            if head.method == "notifications/cancelled" and head.params:
                if other := self._unanswered.get(key := key_of(head.params.request_id)):
                    self._remove(other, key)
            elif head.method is not None and head.id is not UNSET:
                key = key_of(head.id)
                unanswered[key], self._unanswered[key] = head.id, unanswered
        return unanswered

    def give_up(self, unanswered: Unanswered) -> list[Any]:
        """Expect these no longer. Returns their keys."""
        keys = list(unanswered)
        for key in keys:
            self._remove(unanswered, key)
        return keys

    def abandon(self, unanswered: Unanswered) -> None:
        self.session.abandon(self.give_up(unanswered))

    def expect_elsewhere(self, unanswered: Unanswered, seconds: float) -> None:
        """Await these replies on other streams, until the client has had none open for `seconds`."""
        loop = asyncio.get_running_loop()
        until, seconds = loop.time() + MAX_WAIT_SECONDS, max(seconds, 1)

        def check() -> None:
            if loop.time() < until and (self.streams or loop.time() < self.last_stream + seconds):
                unanswered.timer = loop.call_later(seconds, check)
            else:
                keys = list(unanswered)
                self.abandon(unanswered)
                self.expire_without_stream(keys)

        unanswered.timer = unanswered.timer or loop.call_later(seconds, check)

    def expire_without_stream(self, keys: list[Any]) -> None:
        """Forget these abandoned requests once the client has no stream that a late reply could come on."""
        self.session.expire(keys, MAX_WAIT_SECONDS, unless=lambda: self.streams)

    async def close_dropped_streams(self) -> None:
        """Call this before opening a stream. A server may refuse it or leave it empty while an old one is open."""
        if self.dropped_streams:
            while self.dropped_streams:
                self.dropped_streams.pop().close()
            await asyncio.sleep(_CLOSING_SECONDS)

    def note_replies(self, data: bytes, on: Unanswered | None = None) -> None:
        """Mark the requests that `data` answers. If it came in response to a POST, `on` has that POST's requests."""
        for head in heads_in(data) if self._unanswered or on else ():
            if head.method is None and head.is_reply:
                for key in (key_of(head.id), loosely(head.id)):
                    if unanswered := (on if on and key in on else self._unanswered.get(key)):
                        self._remove(unanswered, key)
                        break

    def from_event(self, event: Event, on: Unanswered | None = None) -> bytes | Later | None:
        """The data that the client gets, or None if it does not get the event."""
        data = event.data
        if not data or event.name not in (b"", b"message"):
            return forgery.defused(data)
        digest = hashlib.blake2b(event.id + b"\n" + data, digest_size=16).digest() if event.id else b""
        if on is None and digest in self._replays:
            return _replayed(self._replays[digest])
        try:
            outcome = self.session.from_server(data)
        except NotJson:
            return forgery.defused(data)
        self.note_replies(data, on)
        if isinstance(outcome, bytes | None) or not digest:
            return outcome
        # A client that missed the event asks for it again, and must get the verdict again.
        judged = self._replays[digest] = asyncio.ensure_future(outcome)
        judged.add_done_callback(self._trim_replays)
        return _replayed(judged)

    def _remove(self, unanswered: Unanswered, key: Any) -> None:
        del unanswered[key]
        if self._unanswered.get(key) is unanswered:
            del self._unanswered[key]
        if unanswered.timer and not unanswered:
            unanswered.timer.cancel()

    def _trim_replays(self, _: object) -> None:
        size = 0
        for age, (digest, judged) in enumerate(reversed(list(self._replays.items()))):
            if judged.done():
                size += 0 if judged.cancelled() or judged.exception() else len(judged.result() or b"")
                if age >= _MAX_REPLAYS or (age and size > _MAX_REPLAY_BYTES):
                    del self._replays[digest]


async def _replayed(judged: "asyncio.Future[bytes | None]") -> bytes | None:
    return await asyncio.shield(judged)


class Conversations:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._kept: OrderedDict[Hashable, Conversation] = OrderedDict()
        self._catalogs: OrderedDict[Hashable, ExpiringCatalog] = OrderedDict()
        self._endpoints: dict[Hashable, Conversation] = {}

    def of(self, incoming: Incoming) -> Conversation:
        """The conversation that the request belongs to, which may be a new one."""
        if at_endpoint := self.at_endpoint(incoming):
            return at_endpoint
        caller = _caller(incoming)
        key = _key(incoming, caller)
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if incoming.headers.get(SESSION_ID):
            return self._keep(key, Conversation(Session(self._verifier), has_own_streams=True))
        return Conversation(Session(self._verifier, self._catalog((caller, incoming.query))), has_own_streams=False)

    def resumable(self, incoming: Incoming, conversation: Conversation, event_id: bytes) -> None:
        """Keep a conversation that has no session id under its last event's id, which a resuming client sends."""
        if not conversation.has_own_streams:
            self._keep((_caller(incoming), None, event_id.decode(errors="surrogateescape")), conversation)

    def knows(self, incoming: Incoming) -> bool:
        return _key(incoming, _caller(incoming)) in self._kept

    def end_session(self, incoming: Incoming) -> None:
        if ended := self._kept.pop(_key(incoming, _caller(incoming)), None):
            ended.session.abandon()

    def at_endpoint(self, incoming: Incoming) -> Conversation | None:
        """An HTTP+SSE conversation is found by its secret URL alone, as its stream often carries no credential."""
        return self._endpoints.get(_endpoint(incoming.path, incoming.query)) if self._endpoints else None

    def open_endpoint(self, path: str, query: str) -> Conversation:
        conversation = self._endpoints[_endpoint(path, query)] = Conversation(
            Session(self._verifier), has_own_streams=True
        )
        return conversation

    def close_endpoint(self, path: str, query: str, conversation: Conversation) -> None:
        if self._endpoints.get(_endpoint(path, query)) is conversation:
            del self._endpoints[_endpoint(path, query)]

    def _keep(self, key: Hashable, conversation: Conversation) -> Conversation:
        if len(self._kept) >= MAX_CONVERSATIONS:
            idle = (key for key, other in self._kept.items() if other.is_idle)
            self._kept.pop(next(idle, next(iter(self._kept)))).session.abandon()
        self._kept[key] = conversation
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
    """A key of credentials and path. Cookies tend to change, so they count only if there is no other credential."""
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
