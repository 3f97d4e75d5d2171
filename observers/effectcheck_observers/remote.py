"""Asks a sidecar that serves `effectcheck.v1.Observer`. A thing is absent only if it answers `absent`."""

import json
import time
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Unavailable, Undecidable
from effectcheck.core import documents
from effectcheck.core.observer import Subject
from effectcheck.network.grpc.client import Endpoint, EndpointObserver, why_unavailable
from effectcheck.v1.observer_pb2 import ObserveRequest, ObserveResponse

_METHOD = "/effectcheck.v1.Observer/Observe"
_MAX_CAUSE_CHARS = 200


class RemoteQuery(Struct):
    query: dict[str, Any] = {}


class RemoteObserver(EndpointObserver):
    Source = Endpoint
    Query = RemoteQuery
    fields = frozenset({"json"})

    def subject(self, query: RemoteQuery) -> Subject:
        return ("remote", self.connection.target, _as_json(query))

    async def observe(self, query: RemoteQuery, look: Look) -> Observation:
        request = ObserveRequest(query=_as_json(query)).SerializeToString()
        metadata, seconds = tuple(self.metadata(look)), look.deadline - time.monotonic()
        try:
            async with self.connection.channel() as channel:
                raw: bytes | None = await channel.unary_unary(_METHOD)(request, metadata=metadata, timeout=seconds)
            return _observation(ObserveResponse.FromString(raw or b""))
        except grpc.aio.AioRpcError as error:
            return why_unavailable(error)
        except DecodeError:
            return Unavailable("the observer's answer is not an ObserveResponse")


def _as_json(query: RemoteQuery) -> str:
    try:
        return json.dumps(query.query, sort_keys=True, allow_nan=False)
    except (TypeError, ValueError):
        raise Undecidable("the query holds a value that JSON cannot, such as bytes") from None


def _observation(response: ObserveResponse) -> Observation:
    if response.HasField("absent"):
        return Absent()
    if not response.HasField("found"):
        return Unavailable(response.unavailable.cause[:_MAX_CAUSE_CHARS] or "the observer did not say what it saw")
    if not response.found.json:
        return Found({"json": Unavailable("the observer gave no json")})
    try:
        return Found({"json": documents.parse_json(response.found.json)})
    except documents.Malformed:
        return Unavailable("the observer's json cannot be read")
