"""Decides what each request is: a WebSocket, MCP, a plain read or a plain write. A read does the least work."""

from functools import partial

from aiohttp import web

from effectcheck.core.call import Receipt
from effectcheck.core.errors import Busy, Refused
from effectcheck.engine.verifier import MAX_OPEN_CALLS
from effectcheck.entrances.http.allowed_hosts import UNKNOWN_HOST, host_is_allowed, host_is_known, mcp_refusal
from effectcheck.entrances.http.bodies import Body
from effectcheck.entrances.http.client import NoReply
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import Conversation
from effectcheck.entrances.http.mcp.post import PostRelay
from effectcheck.entrances.http.mcp.stream import StreamRelay
from effectcheck.entrances.http.outgoing import Outgoing, error_response, own_response
from effectcheck.entrances.http.proxy import HttpProxy
from effectcheck.entrances.http.tunnel import is_websocket, tunnel
from effectcheck.entrances.http.writes import Write
from effectcheck.protocols.http import calls, replies
from effectcheck.protocols.http.bodies import (
    MAX_BODY_BYTES,
    MAX_MESSAGE_BYTES,
    Unreadable,
    coding_of,
    is_json,
    media_type,
)
from effectcheck.protocols.http.headers import is_only_chunked, pairs_of, writable
from effectcheck.protocols.http.links import OAUTH_METADATA, has_links
from effectcheck.protocols.http.recognition import SESSION_ID, has_mcp_headers, is_mcp

_SMALL_BYTES = 2**20
_HOP_METHODS = frozenset({"CONNECT", "OPTIONS", "TRACE"})


async def respond(proxy: HttpProxy, request: web.BaseRequest) -> web.StreamResponse:
    incoming, settings = Incoming(request), proxy.settings
    if not host_is_allowed(request.headers.get("Host", "localhost"), settings):
        if settings.allow_host or settings.upstream_cert:
            return error_response(421, UNKNOWN_HOST)
        incoming.headers["Host"] = writable(request.host)  # the upstream decides, as it did with no proxy
    elif settings.keep_host and "Host" in request.headers:
        incoming.headers["Host"] = writable(request.host)
    elif has_links(incoming.headers) and host_is_known(request.host, settings):
        proxy.client.links.translate_request(incoming.headers, incoming.origin)
    if proxy.in_flight.requests > MAX_OPEN_CALLS:
        return own_response(replies.refusal(Busy(MAX_OPEN_CALLS)))
    if (request.method in _HOP_METHODS or "Transfer-Encoding" in request.headers) and (
        answer := _for_this_hop(incoming)
    ) is not None:
        return answer
    if "Expect" in request.headers and request.version >= (1, 1) and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    known_as_mcp = has_mcp_headers(incoming.headers) or proxy.conversations.at_endpoint(incoming) is not None
    if known_as_mcp and (refused := mcp_refusal(request, settings)) is not None:
        return refused
    try:
        if is_websocket(request):
            return await tunnel(proxy.client, proxy.in_flight, incoming)
        # A route that a rule names is plain HTTP, or a caller could slip past the rule by dressing a call as MCP.
        if proxy.verifier.has_rules_for("http", incoming.tool):
            await _read_body(incoming, MAX_BODY_BYTES)
            return await _call(proxy, incoming)
        if not calls.mutates(incoming):
            resumes = "Last-Event-ID" in incoming.headers and proxy.conversations.knows(incoming)
            listens = incoming.method == "GET" and (known_as_mcp or resumes)
            return await _read(proxy, incoming, proxy.conversations.of(incoming) if listens else None)
        return await _write_without_rule(proxy, incoming, known_as_mcp)
    except NoReply as error:
        return error_response(502, str(error))


def _for_this_hop(incoming: Incoming) -> web.Response | None:
    """The proxy's own answer, to a request that must go no further."""
    if incoming.method == "CONNECT":
        return error_response(405, "this is a reverse proxy; call it in place of the server")
    if not is_only_chunked(incoming.request.headers):
        return error_response(501, "the only transfer coding that can be relayed is chunked")
    hops = incoming.headers.get("Max-Forwards", "")
    if incoming.method in _HOP_METHODS and hops.isascii() and hops.isdigit() and len(hops) < 10:
        if not int(hops):
            return web.Response() if incoming.method == "OPTIONS" else error_response(501, "TRACE is only relayed")
        incoming.headers["Max-Forwards"] = str(int(hops) - 1)
    return None


async def _write_without_rule(proxy: HttpProxy, incoming: Incoming, known_as_mcp: bool) -> web.StreamResponse:
    headers, length = incoming.headers, incoming.request.content_length
    if incoming.method == "DELETE" and SESSION_ID in headers and proxy.conversations.knows(incoming):
        response = await _relay(proxy, incoming, None)
        if response.status < 300 or response.status == 404:
            proxy.conversations.end_session(incoming)
        return response
    media = media_type(headers)
    may_be_mcp = incoming.method == "POST" and (known_as_mcp or is_json(media))
    small = length is not None and length <= _SMALL_BYTES
    if may_be_mcp or small or is_json(media) or media == calls.FORM or proxy.verifier.config.obligations:
        await _read_body(incoming, MAX_MESSAGE_BYTES if known_as_mcp else MAX_BODY_BYTES)
    if incoming.method == "POST":
        try:
            data = incoming.body.decoded(coding_of(headers), MAX_MESSAGE_BYTES)
        except Unreadable:
            data = b""  # it passes as plain HTTP, with UNKNOWN
        if is_mcp(headers, data, known_as_mcp=known_as_mcp):
            refused = None if known_as_mcp else mcp_refusal(incoming.request, proxy.settings)
            return await PostRelay(proxy, incoming, data).respond() if refused is None else refused
    return await _call(proxy, incoming)


async def _read_body(incoming: Incoming, limit: int) -> None:
    if incoming.body.rest and (incoming.request.content_length or 0) <= limit:
        incoming.body = await Body.read(incoming.body.rest, limit)


async def _call(proxy: HttpProxy, incoming: Incoming) -> web.StreamResponse:
    plan = proxy.verifier.plan(calls.call_of(incoming, incoming.content(), proxy.client.attributes, proxy.reads))
    if plan is None:
        return await _read(proxy, incoming, None)
    try:
        mutation = await proxy.verifier.begin(plan)
    except Refused as refused:
        return own_response(replies.refusal(refused))
    if mutation.duplicate:
        return own_response(replies.own_verdict(200, {}, mutation.duplicate))
    await mutation.forwarded()
    write = Write(proxy.client, plan.config.settings, incoming, mutation)
    return await proxy.in_flight.run_shielded(write.carry_out(), write.caller_left)


async def _read(proxy: HttpProxy, incoming: Incoming, conversation: Conversation | None) -> web.StreamResponse:
    if conversation or not proxy.verifier.listener.hears_reads:
        return await _relay(proxy, incoming, conversation)
    read = proxy.verifier.begin_read(calls.call_of(incoming, None, proxy.client.attributes))
    incoming.replace_trace(read.trace)
    try:
        response = await _relay(proxy, incoming, None)
        read.ended(Receipt(reply=replies.reply_of(response.status), status=response.status))
        return response
    finally:
        read.ended()


async def _relay(proxy: HttpProxy, incoming: Incoming, conversation: Conversation | None) -> web.StreamResponse:
    """Raises `NoReply`."""
    is_metadata = OAUTH_METADATA in incoming.target and incoming.method == "GET"
    if conversation or is_metadata or "text/event-stream" in incoming.headers.get("Accept", ""):
        incoming.ask_for_readable()
    if conversation:
        await conversation.close_dropped_streams()
    response = await proxy.client.forward(incoming, once=calls.mutates(incoming))
    outgoing = Outgoing(proxy.client, incoming, response)
    if outgoing.is_event_stream:
        return await StreamRelay(proxy, incoming, outgoing, conversation).relay()
    if incoming.method == "GET" and response.status in (200, 304) and not calls.mutates(incoming):
        proxy.reads.add(incoming.target, headers=partial(pairs_of, incoming.headers))
    async with response:
        if conversation and response.ok and "event-stream" in outgoing.headers.get("Content-Type", "").lower():
            raise NoReply("the upstream's event stream is in a form that cannot be read")
        if is_metadata and response.status == 200:
            await outgoing.edit(lambda data: proxy.client.links.oauth_metadata(data, incoming.origin))
        return await outgoing.send_unjudged()
