"""Reads a remote server's responses."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from aiohttp import ClientError, ClientResponse

from effectcheck.entrances.http.bodies import Body, events_in
from effectcheck.entrances.remote.endpoint import Unanswered
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES, Unreadable, coding_of, media_type
from effectcheck.protocols.http.events import EVENT_STREAM, Event, Unfinished
from effectcheck.protocols.http.headers import writable

_LEAST_PAUSE_SECONDS = 0.05


@dataclass
class Place:
    """How far a stream has come, and how long to wait before asking for the rest."""

    last_id: bytes = b""
    pause_seconds: float = 1

    @property
    def headers(self) -> dict[str, str]:
        return {"Last-Event-ID": writable(self.last_id.decode(errors="surrogateescape"))} if self.last_id else {}


def is_stream(response: ClientResponse) -> bool:
    return response.status == 200 and media_type(response.headers) == EVENT_STREAM


async def events_of(response: ClientResponse, place: Place) -> AsyncIterator[Event]:
    """The events with data, until the stream ends or breaks off. Raises `Unanswered` if it cannot be read."""
    try:
        async for event in events_in(Body(rest=response.content), coding_of(response.headers)):
            if event.retry_ms is not None:
                place.pause_seconds = max(event.retry_ms / 1000, _LEAST_PAUSE_SECONDS)
            if event.id is not None and type(event) is not Unfinished:  # one that was cut short must come again
                place.last_id = event.id
            if event.data:
                yield event
    except ClientError:
        return
    except Unreadable as error:
        raise Unanswered(str(error)) from None


async def body_of(response: ClientResponse) -> bytes:
    try:
        body = await Body.read(response.content, MAX_MESSAGE_BYTES)
        return body.decoded(coding_of(response.headers), MAX_MESSAGE_BYTES)
    except ClientError:
        raise Unanswered("the server's reply broke off") from None
    except Unreadable as error:
        raise Unanswered(str(error)) from None
