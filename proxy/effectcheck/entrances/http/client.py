"""Pooled connections to the upstream. A request that may mutate is sent once, whatever becomes of its connection."""

import asyncio
import os
import ssl
from functools import lru_cache

import aiohttp
from aiohttp import ClientHandlerType, ClientRequest, ClientResponse
from multidict import CIMultiDict
from yarl import URL

from effectcheck.config.settings import Settings
from effectcheck.core.errors import CannotServe
from effectcheck.entrances.http.bodies import Body
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.network import tls
from effectcheck.protocols.http.headers import end_to_end, is_only_chunked
from effectcheck.protocols.http.links import Links

MAX_HEADER_BYTES = 2**16
MAX_HEADERS = 512

_ADDED_BY_AIOHTTP = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_CONNECT_SECONDS = 10
# Servers close an idle connection after as little as 2 s, and a mutation that meets the close cannot be sent again.
_IDLE_SECONDS = 1.5


class NoReply(ConnectionError):
    """The upstream may have got the request. The caller may read the message."""


class NotSent(NoReply):
    """The upstream got nothing."""


class Client:
    def __init__(self, settings: Settings, through: str | None = None) -> None:
        """`through` is the URL of a forward proxy. Raises `CannotServe`."""
        self.url = _checked(settings.upstream)
        self.attributes: dict[str, str | int] = {
            "network.transport": "tcp",
            "server.address": self.url.host or "",
            "server.port": self.url.port or 0,
            "url.scheme": self.url.scheme,
        }
        self._authority = self.url.host_port_subcomponent or ""
        self.links = Links(self.url)
        context = tls.for_upstream(settings)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=context or False),
            proxy=through,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def close(self) -> None:
        await self._session.close()

    async def forward(self, incoming: Incoming, *, once: bool = True) -> ClientResponse:
        return await self.send(incoming.method, incoming.target, incoming.headers, incoming.body, once=once)

    async def send(
        self, method: str, target: str, headers: CIMultiDict[str], body: Body, *, once: bool = True
    ) -> ClientResponse:
        """Raises `NoReply`. Use the response in `async with`."""
        if self._session.closed:
            raise NotSent("the proxy is stopping")
        needs_guard = method != "POST" and (once or body.rest)  # aiohttp never repeats a POST
        try:
            response = await self._session.request(
                method,
                _url(self.url.scheme, self._authority, target),
                headers=headers,
                data=body.chunks() if body.rest else body.start or None,
                allow_redirects=False,
                skip_auto_headers=[name for name in _ADDED_BY_AIOHTTP if name not in headers] or None,
                middlewares=(_without_retry,) if needs_guard else None,
            )
        except aiohttp.ConnectionTimeoutError:
            raise NotSent(f"the upstream cannot be reached: no connection after {_CONNECT_SECONDS} s") from None
        except aiohttp.ClientConnectorError as error:
            raise NotSent(f"the upstream cannot be reached: {cause_of(error.os_error)}") from None
        except aiohttp.ClientHttpProxyError as error:
            raise NotSent(f"the upstream cannot be reached: the forward proxy answered {error.status}") from None
        except aiohttp.ClientResponseError:
            raise NoReply("the upstream's reply is not valid HTTP") from None
        except aiohttp.ClientError:
            raise NoReply("the upstream closed the connection before it replied") from None
        if response.status == 101 and "Upgrade" not in headers:
            response.close()
            raise NoReply("the upstream switched to a protocol that was not asked for")
        if "Transfer-Encoding" in response.headers:
            if not is_only_chunked(response.headers):
                response.close()
                raise NoReply("the upstream's reply has a transfer coding other than chunked")
            _end_with_connection(response)
        return response

    def headers_for_caller(self, response: ClientResponse, incoming: Incoming) -> CIMultiDict[str]:
        """Without the proxy's own headers, and with links to the upstream turned into links to the proxy."""
        passed = end_to_end(response.headers)
        if "effectcheck" not in "".join(passed).lower() and not self.links.may_need_translating(passed):
            return passed
        self.links.warn_of_loop(passed.get("Location", ""), incoming.target)
        headers, origin = CIMultiDict[str](), incoming.origin
        for name, value in passed.items():
            if not (lower := name.lower()).startswith(("effectcheck-", "effectcheck_")):
                headers.add(name, self.links.header_for_caller(lower, value, origin))
        return headers


@lru_cache(maxsize=32)
def _url(scheme: str, authority: str, target: str) -> URL:
    """Cached, since every call to an MCP server has the same one, and a `URL` keeps what aiohttp works out from it."""
    path, _, query = target.partition("?")
    return URL.build(scheme=scheme, authority=authority, path=path, query_string=query, encoded=True)


async def _without_retry(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
    """On these errors aiohttp would send a PUT or a DELETE a second time, and it has no switch for that."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


def _end_with_connection(response: ClientResponse) -> None:
    """At a malformed chunk aiohttp closes the connection, but leaves the reader of the body waiting for good."""
    if response.connection is None or response.connection.protocol is None:
        return
    closed, body = response.connection.protocol.closed, response.content

    def break_off(_: object = None) -> None:
        if not body.is_eof() and body.exception() is None:
            body.set_exception(aiohttp.ClientPayloadError("the body broke off"))

    if closed is None:
        break_off()
        return

    def forget() -> None:
        closed.remove_done_callback(break_off)

    closed.remove_done_callback(_ignore)  # a pooled connection has it already
    closed.add_done_callback(_ignore)
    closed.add_done_callback(break_off)
    body.on_eof(forget)


def _ignore(closed: "asyncio.Future[None]") -> object:
    return closed.cancelled() or closed.exception()


def _checked(upstream: str) -> URL:
    try:
        url = URL(upstream)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise CannotServe("--upstream is not a URL such as http://127.0.0.1:9000")
    if url.user or url.password:
        raise CannotServe("--upstream holds a user or a password; callers bring their own credentials")
    if url.raw_path_qs != "/":
        raise CannotServe(f"--upstream has a path, but callers' paths are kept as they are; give {url.origin()}")
    return url


def cause_of(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    number = getattr(error, "errno", None)
    return (os.strerror(number) if number and number > 0 else getattr(error, "strerror", "") or "no connection").lower()
