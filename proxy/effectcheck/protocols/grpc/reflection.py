"""Lets a client such as grpcurl print the verdict in a status's details. The upstream cannot describe that type."""

from collections import deque

from google.protobuf import struct_pb2
from google.protobuf.message import DecodeError
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from effectcheck.v1 import verdict_pb2


class VerdictReflection:
    """Follows one reflection stream, whose answers come in the order of its questions."""

    def __init__(self) -> None:
        self._ours: deque[bytes | None] = deque()

    def asked(self, raw: bytes) -> None:
        self._ours.append(_own_answer(raw))

    def answer(self, upstreams: bytes) -> bytes:
        return (self._ours.popleft() if self._ours else None) or upstreams


def _own_answer(raw: bytes) -> bytes | None:
    try:
        request = ServerReflectionRequest.FromString(raw)
    except DecodeError:
        return None
    if request.file_containing_symbol != verdict_pb2.Verdict.DESCRIPTOR.full_name:
        return None
    files = [module.DESCRIPTOR.serialized_pb for module in (verdict_pb2, struct_pb2)]
    answer = ServerReflectionResponse(
        original_request=request, file_descriptor_response={"file_descriptor_proto": files}
    )
    return bytes(answer.SerializeToString())
