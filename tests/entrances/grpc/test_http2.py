"""Upstreams that fail below gRPC, played frame by frame."""

import asyncio
from contextlib import asynccontextmanager, suppress

import grpc
import pytest
from grpc import StatusCode

from effectcheck.config.settings import Settings
from effectcheck.core.call import Reply
from effectcheck.entrances.grpc.upstream import Upstream
from effectcheck.network.grpc import connection
from tests.support.processes import PATIENCE_SECONDS

DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY = 0, 1, 3, 4, 7


def frame(kind, stream=0, payload=b"", flags=0):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


@asynccontextmanager
async def upstream_that(answers):
    """`answers` gives the bytes that follow a whole request, or None to hang up. No ping is answered."""
    opened = []

    async def serve(reader, writer):
        with suppress(EOFError, OSError, asyncio.CancelledError):
            await reader.readexactly(len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
            writer.write(frame(SETTINGS) + frame(SETTINGS, flags=1))
            while True:
                head = await reader.readexactly(9)
                await reader.readexactly(int.from_bytes(head[:3]))
                kind, ends, stream = head[3], head[4] & 1, int.from_bytes(head[5:])
                opened.extend([stream] * (kind == HEADERS))
                if kind == DATA and ends:
                    if (answer := answers(stream)) is None:
                        break
                    writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        upstream = Upstream(Settings(upstream=f"grpc://127.0.0.1:{server.sockets[0].getsockname()[1]}"))
        try:
            yield lambda: upstream.unary("a.B/Save", b"x", (), PATIENCE_SECONDS), opened
        finally:
            await upstream.close()


def reset(code):
    return lambda stream: frame(RST_STREAM, stream, code.to_bytes(4))


ENDS = {
    "no-error": reset(0),
    "internal-error": reset(2),
    "refused-stream": reset(7),
    "cancel": reset(8),
    "enhance-your-calm": reset(11),
    "inadequate-security": reset(12),
    "goaway": lambda _: frame(GOAWAY, payload=bytes(8)),
    "end-without-a-status": lambda stream: frame(DATA, stream, flags=1),
    "hang-up": lambda _: None,
}


@pytest.mark.parametrize("end", ENDS)
async def test_a_call_that_ends_without_a_status_has_no_reply_and_is_not_sent_again(end):
    async with upstream_that(ENDS[end]) as (call, opened):
        ending = await call()
    assert (ending.reply, len(opened)) == (Reply.NONE, 1), ending


async def test_an_upstream_that_falls_silent_is_given_up(monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.2)
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    async with upstream_that(lambda _: b"") as (call, _):
        ending = await call()
    assert (ending.code, ending.sent) == (StatusCode.UNAVAILABLE, True)


async def test_streams_that_fill_a_connection_hold_up_no_other_call_and_it_is_sent_once():
    saved = []

    async def watch(request, context):
        yield b"open"
        await asyncio.Event().wait()

    async def save(request, context):
        saved.append(request)
        return b"saved"

    methods = {"Watch": grpc.unary_stream_rpc_method_handler(watch), "Save": grpc.unary_unary_rpc_method_handler(save)}
    handlers = [grpc.method_handlers_generic_handler("a.B", methods)]
    server = grpc.aio.server(handlers=handlers, options=[("grpc.max_concurrent_streams", 2)])
    upstream = Upstream(Settings(upstream=f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"))
    await server.start()
    try:
        async with upstream.connection.channel() as channel:
            watches = [channel.unary_stream("/a.B/Watch")(b"", timeout=PATIENCE_SECONDS) for _ in range(24)]
            assert [await one.read() for one in watches] == [b"open"] * 24
            ending = await upstream.unary("a.B/Save", b"x", (), PATIENCE_SECONDS)
    finally:
        await upstream.close()
        await server.stop(None)
    assert (ending.code, saved) == (StatusCode.OK, [b"x"])
