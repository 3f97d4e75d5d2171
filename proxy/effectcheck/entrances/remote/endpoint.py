"""A remote server's URL and headers. The headers go to that origin and to no other."""

import urllib.request
from collections.abc import Mapping, Sequence

from aiohttp import ClientResponse
from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from effectcheck.config.settings import Settings
from effectcheck.core.call import Reply
from effectcheck.core.errors import CannotServe
from effectcheck.entrances.http.bodies import Body
from effectcheck.entrances.http.client import Client, NoReply, NotSent
from effectcheck.protocols.http.events import EVENT_STREAM
from effectcheck.protocols.http.headers import drop_framing, end_to_end


class Unanswered(ConnectionError):
    """A message has no reply from the server. The client may read the cause."""

    def __init__(self, cause: str, kind: Reply = Reply.NONE) -> None:
        super().__init__(cause)
        self.kind = kind


class Endpoint:
    def __init__(self, settings: Settings, headers: Sequence[tuple[str, str]]) -> None:
        """Raises `CannotServe`."""
        try:
            self._url = URL(settings.upstream)
            origin = str(self._url.origin())
        except ValueError:
            raise CannotServe("--upstream is not a URL such as https://tools.example/mcp") from None
        if self._url.user or self._url.password:
            raise CannotServe("--upstream holds a user or a password; give an Authorization header with --header-env")
        self._client = Client(replace(settings, upstream=origin), _forward_proxy(self._url))
        self.attributes = self._client.attributes
        self.target = self._url.raw_path_qs
        self._headers = end_to_end(CIMultiDict(headers))
        self._headers.setdefault("User-Agent", "effectcheck")  # some gateways refuse a request that has none
        drop_framing(self._headers)

    async def post(self, message: bytes, headers: Mapping[str, str], target: str = "") -> ClientResponse:
        """It is sent once. Raises `Unanswered`, as the other requests do."""
        usual = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
        return await self._send("POST", target, {**usual, **headers}, message)

    async def get(self, headers: Mapping[str, str], target: str = "") -> ClientResponse:
        return await self._send("GET", target, {"Accept": EVENT_STREAM, **headers})

    async def delete(self, headers: Mapping[str, str]) -> ClientResponse:
        return await self._send("DELETE", "", headers)

    async def close(self) -> None:
        await self._client.close()

    def target_of(self, link: str) -> str:
        """The path and query of a link that the server gave. Raises `Unanswered` if it leads elsewhere."""
        try:
            url = self._url.join(URL(self.target, encoded=True)).join(URL(link))
            elsewhere = (url.scheme, url.host, url.port) != (self._url.scheme, self._url.host, self._url.port)
            cause = f"the server points to {url.origin()}, which is not sent its headers; correct --upstream"
        except ValueError:
            elsewhere, cause = True, "the server points to something that is not a URL"
        if elsewhere:
            raise Unanswered(cause, Reply.REFUSED)
        return url.raw_path_qs

    async def _send(self, method: str, target: str, own: Mapping[str, str], body: bytes = b"") -> ClientResponse:
        headers = self._headers.copy()
        headers.update(own)
        headers["Accept-Encoding"] = "identity"
        try:
            return await self._client.send(method, target or self.target, headers, Body(body))
        except NoReply as error:
            raise Unanswered(str(error), Reply.UNSENT if isinstance(error, NotSent) else Reply.NONE) from None


def _forward_proxy(url: URL) -> str | None:
    """The proxy that `HTTPS_PROXY` and `NO_PROXY` choose, since the client would have heeded them too."""
    if url.host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
