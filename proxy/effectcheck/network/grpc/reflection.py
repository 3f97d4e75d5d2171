"""Asks a server to describe itself. Versions v1 and v1alpha differ only in their names."""

import asyncio
from collections.abc import Iterable
from typing import Any

import grpc
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from effectcheck.network.grpc.connection import Connection
from effectcheck.protocols.grpc.metadata import Metadata

METHODS = tuple(f"grpc.reflection.{version}.ServerReflection/ServerReflectionInfo" for version in ("v1", "v1alpha"))

_SECONDS = 30
_MAX_FILES = 5000


class NoSchema(Exception):
    """The messages of a method cannot be understood. The agent may read why."""

    def __init__(self, cause: str, *, lasting: bool = True) -> None:
        super().__init__(cause)
        self.lasting = lasting
        """Whether asking again, or with another credential, would give the same."""


class Reflection:
    """Every method raises `NoSchema`."""

    def __init__(self, connection: Connection, metadata: Metadata = ()) -> None:
        self._connection = connection
        self._metadata = tuple(metadata)
        self._methods = METHODS

    async def services(self) -> list[str]:
        answer = await self._ask(list_services="*")
        return sorted(service.name for service in answer.list_services_response.service)

    async def files(self, symbols: Iterable[str]) -> dict[str, FileDescriptorProto]:
        """The files that define these symbols, and what those import, as far as the server knows them."""
        files: dict[str, FileDescriptorProto] = {}
        asked: set[str] = set()
        questions = [{"file_containing_symbol": symbol} for symbol in symbols]
        while questions and len(asked) < _MAX_FILES:
            for answer in await asyncio.gather(*(self._ask(**question) for question in questions)):
                try:
                    found = map(FileDescriptorProto.FromString, answer.file_descriptor_response.file_descriptor_proto)
                    files.update({file.name: file for file in found})
                except DecodeError:
                    raise NoSchema("the server's reflection gives a broken descriptor") from None
            missing = {name for file in files.values() for name in file.dependency} - files.keys() - asked
            asked |= missing
            questions = [{"file_by_filename": name} for name in missing]
        return files

    async def _ask(self, **question: str) -> Any:
        request = ServerReflectionRequest(**question).SerializeToString()
        code = grpc.StatusCode.UNIMPLEMENTED
        for method in self._methods:
            try:
                answer = await self._exchange(method, request)
            except grpc.aio.AioRpcError as error:
                # A server that guards its methods one by one may refuse the version that it does not have.
                code = code if error.code() is grpc.StatusCode.UNIMPLEMENTED else error.code()
            else:
                self._methods = (method,)
                return answer
        if code is grpc.StatusCode.UNIMPLEMENTED:
            raise NoSchema("the server has no reflection, so it needs a descriptor set in `descriptors`")
        if code is grpc.StatusCode.UNAVAILABLE:
            raise NoSchema("the server cannot be reached", lasting=False)
        raise NoSchema(f"the server's reflection answered {code.name}", lasting=False)

    async def _exchange(self, method: str, request: bytes) -> Any:
        async with self._connection.channel() as channel:
            call = channel.unary_stream(f"/{method}")(request, metadata=self._metadata, timeout=_SECONDS)
            try:
                async for answer in call:
                    return ServerReflectionResponse.FromString(answer)
            except DecodeError:
                pass
            finally:
                call.cancel()
        raise NoSchema("the server's reflection gives no valid answer")
