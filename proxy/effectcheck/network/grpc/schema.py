"""What is known of one server's methods: from a descriptor set, and else by reflection, a service at a time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from effectcheck.core.observation import Unavailable
from effectcheck.network.grpc.connection import Connection
from effectcheck.network.grpc.descriptor_set import read_set
from effectcheck.network.grpc.reflection import NoSchema, Reflection
from effectcheck.protocols.grpc.data import Reading, to_data
from effectcheck.protocols.grpc.descriptors import Method, methods_in
from effectcheck.protocols.grpc.metadata import Metadata

MAX_DECODED_BYTES = 16 * 1024 * 1024
MAX_DECODED_VALUES = 1_000_000

_FRESH_SECONDS = 60
_RETRY_SECONDS = 2
_MAX_SERVICES = 1024
_MAX_PACKED_TYPES = 256


class _Service:
    def __init__(self) -> None:
        self.methods: dict[str, Method] = {}
        self.packed_types: set[str] = set()
        """Message types that were seen inside an `Any`. The service's own files need not import them."""
        self.files: object = None
        self.failure: NoSchema | None = None
        self.asked_at = float("-inf")
        self.loading: asyncio.Task[None] | None = None

    @property
    def age(self) -> float:
        return time.monotonic() - self.asked_at


class Schema:
    """Raises `ValueError` for a descriptor set that cannot be used. Names are `package.Service/Method`."""

    def __init__(self, connection: Connection, descriptors: Path | None = None) -> None:
        self._connection = connection
        self._given = read_set(descriptors) if descriptors else {}
        self._services: dict[str, _Service] = {}

    def known(self, name: str, metadata: Callable[[], Metadata]) -> Method | None:
        """The method if it is known already. A missing or old description is fetched in the background."""
        if name in self._given:
            return self._given[name]
        service = self._service(name)
        if service.age > (_RETRY_SECONDS if service.failure and not service.failure.lasting else _FRESH_SECONDS):
            self._load(name, service, metadata())
        return service.methods.get(name)

    async def method(self, name: str, metadata: Metadata = ()) -> Method:
        """Raises `NoSchema`. Reflection is asked with this metadata, which may hold a credential."""
        if method := self.known(name, lambda: metadata):
            return method
        service = self._service(name)
        if service.loading:
            await asyncio.shield(service.loading)
        # The server may be back or be newer, or this credential may be better than the last.
        doubtful = service.age > _RETRY_SECONDS or (service.failure and not service.failure.lasting)
        if name not in service.methods and doubtful:
            await asyncio.shield(self._load(name, service, metadata))
        if name not in service.methods:
            raise NoSchema(str(service.failure or f"the server's reflection does not know {name}"))
        return service.methods[name]

    async def decode(self, method: Method, raw: bytes, metadata: Metadata = (), *, response: bool) -> Any:
        """A request or a response as plain data, or `Unavailable`."""
        data, unknown = _decode(method, raw, response)
        if not unknown or method.name in self._given:
            return data
        service = self._service(method.name)
        if not unknown <= service.packed_types and len(unknown | service.packed_types) <= _MAX_PACKED_TYPES:
            if service.loading:
                await asyncio.shield(service.loading)
            service.packed_types |= unknown
            self._load(method.name, service, metadata)
        if service.loading:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(service.loading), _RETRY_SECONDS)
        return _decode(service.methods.get(method.name, method), raw, response)[0]

    async def close(self) -> None:
        if loading := [service.loading for service in self._services.values() if service.loading]:
            for task in loading:
                task.cancel()
            await asyncio.wait(loading)

    def _service(self, name: str) -> _Service:
        key = name.rpartition("/")[0]
        if key not in self._services:
            if len(self._services) >= _MAX_SERVICES:  # callers choose the names, so their number needs a limit
                del self._services[min(self._services, key=lambda other: bool(self._services[other].methods))]
            self._services[key] = _Service()
        return self._services[key]

    def _load(self, name: str, service: _Service, metadata: Metadata) -> "asyncio.Task[None]":
        if service.loading is None:
            service.loading = asyncio.create_task(self._reflect(name.rpartition("/")[0], service, metadata))
        return service.loading

    async def _reflect(self, symbol: str, service: _Service, metadata: Metadata) -> None:
        """If reflection fails, the methods that were known before are kept."""
        try:
            files = await Reflection(self._connection, metadata).files([symbol, *service.packed_types])
            methods = methods_in(files) if files != service.files else {}
            if any(name.startswith(f"{symbol}/") for name in methods):  # an error comes as an answer with no file
                service.methods, service.files = methods, files
            service.failure = None
        except NoSchema as failure:
            service.failure = failure
        except ValueError as error:
            service.failure = NoSchema(f"the server's reflection is not complete: {error}")
        finally:
            service.asked_at, service.loading = time.monotonic(), None


def _decode(method: Method, raw: bytes, response: bool) -> tuple[Any, set[str]]:
    """The data, and the names of the types in an `Any` that have no description."""
    kind, word = (method.response, "response") if response else (method.request, "request")
    if len(raw) > MAX_DECODED_BYTES:
        return Unavailable(f"the {word} is over {MAX_DECODED_BYTES:,} bytes"), set()
    reading = Reading(MAX_DECODED_VALUES)
    try:
        return to_data(kind.FromString(raw), reading), reading.unknown_types
    except (DecodeError, RecursionError):
        return Unavailable(f"the {word} is not a valid {kind.DESCRIPTOR.full_name}"), set()
