"""The control API as gRPC."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha import reflection

from effectcheck.control.service import MAX_REQUEST_BYTES, Rejected, Service
from effectcheck.protocols.grpc.data import to_data, to_message
from effectcheck.v1 import control_pb2

_SERVICE = control_pb2.DESCRIPTOR.services_by_name["ControlService"]
_MAX_MESSAGE_CHARS = 2000  # it travels in a trailer


def server_of(service: Service) -> grpc.aio.Server:
    methods = {
        "DeclareObligation": service.declare_obligation,
        "SubmitObservation": service.submit_observation,
        "CheckGate": service.check_gate,
        "GetVerdict": service.get_verdict,
        "ListVerdicts": service.list_verdicts,
    }

    async def follow(request: Any, context: Any) -> None:
        async with _answering(service, context):
            batches = service.follow_verdicts(to_data(request))
            await context.send_initial_metadata(())  # tells the client that nothing from here on is missed
            async for batch in batches:
                for item in batch:
                    await context.write(to_message(control_pb2.FollowVerdictsResponse, item).SerializeToString())

    handlers = {name: _unary(service, name, method) for name, method in methods.items()}
    handlers["FollowVerdicts"] = grpc.unary_stream_rpc_method_handler(
        follow, control_pb2.FollowVerdictsRequest.FromString
    )
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler(_SERVICE.full_name, handlers)],
        options=[("grpc.max_receive_message_length", MAX_REQUEST_BYTES)],
    )
    reflection.enable_server_reflection([_SERVICE.full_name], server)
    return server


def _unary(service: Service, name: str, method: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
    described = _SERVICE.methods_by_name[name]

    async def handle(request: Any, context: Any) -> bytes:
        async with _answering(service, context):
            data = await method(to_data(request))
        return to_message(GetMessageClass(described.output_type), data).SerializeToString()

    return grpc.unary_unary_rpc_method_handler(handle, GetMessageClass(described.input_type).FromString)


@asynccontextmanager
async def _answering(service: Service, context: Any) -> AsyncIterator[None]:
    try:
        service.authenticate(dict(context.invocation_metadata()).get("authorization", ""))
        yield
    except Rejected as error:
        await context.abort(grpc.StatusCode[error.code], str(error)[:_MAX_MESSAGE_CHARS])
