"""Reads a resource with GET, or with a POST that the config calls a read. Call data can only fill single values."""

import json
import re
import ssl
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
from msgspec import UNSET, Struct, UnsetType
from multidict import CIMultiDict
from yarl import URL

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core import documents
from effectcheck.core.call import HEADER_NAME
from effectcheck.core.fingerprints import is_borrowed
from effectcheck.core.observer import Subject
from effectcheck_observers.answers import unless_an_error
from effectcheck_observers.pages import Sign, read_on
from effectcheck_observers.web import as_segment, has_dot_segment, is_a_part, not_the_resource

MAX_BODY_BYTES = 16 * 1024 * 1024
"""After decompression. Past it the body is unavailable, since a part could be mistaken for the whole."""

_MAX_REDIRECTS = 5
_MAX_ERROR_BYTES = 64 * 1024
_BODY = frozenset({"text", "json"})
_FRESH = {"Cache-Control": "no-cache, no-store, max-age=0", "Pragma": "no-cache"}
_ESCAPED_LINK = re.compile(r"(?:https?%3A)?%2F")
_PAGE_PARAMETERS = {
    "next_page_token": "page_token",
    "nextPageToken": "pageToken",
    "next_cursor": "cursor",
    "nextCursor": "cursor",
    "cursor": "cursor",
    "continue": "continue",
    "next_page": "page",
    "x-next-page": "page",
    "next_offset": "offset",
}
"""The parameter that takes each token. Any other would be a guess, and might filter the list instead."""
_URL_PUNCTUATION = "%/?:@!$&'()*+,;="
_NOT_GRAPHQL_SYNTAX = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\r\n]*', re.DOTALL)
_GRAPHQL_WRITE = re.compile(r"(?:\A|\})[\s,\ufeff]*mutation\b[^{}]*\{")

Scalar = str | int | float | bool


class HttpSource(Struct):
    url: str
    headers: dict[str, str] = {}
    caller_headers: list[str] = []
    """Headers to borrow from the call, such as Authorization. `*` is all that are not about the write itself."""
    post_paths: list[str] = []
    """The paths at which a POST only reads, such as /graphql. `*` stands for one segment."""
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None


class HttpQuery(Struct):
    path: str = ""
    segments: list[str] = []
    """Added to the path one by one, for a name that has slashes of its own."""
    query: dict[str, Scalar | list[Scalar]] = {}
    body: dict[str, Any] | list[Any] | UnsetType = UNSET
    """Sent as JSON, which makes the look a POST."""


def _as_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


class HttpObserver(Observer):
    Source = HttpSource
    Query = HttpQuery
    fields = frozenset({"status", "headers", "text", "json"})
    whole = frozenset({"body"})
    escapes = {"path": as_segment}
    source: HttpSource

    def __init__(self, source: HttpSource, folder: Path) -> None:
        super().__init__(source, folder)
        try:
            self._base = URL(source.url)
        except ValueError:
            self._base = URL()
        if self._base.scheme not in ("http", "https") or not self._base.host:
            raise ValueError("url is not an HTTP URL; write one such as http://127.0.0.1:9000")
        if not all(map(HEADER_NAME.fullmatch, [*source.headers, *source.caller_headers])):
            raise ValueError("a header's name is empty, or holds a space or a colon; write one such as Authorization")
        if any(re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value.strip()) for value in source.headers.values()):
            raise ValueError("a header's value holds a line break or a control character; remove it")
        if source.key and not source.cert:
            raise ValueError("key is given without cert; add the certificate")
        self._tls = self._tls_context() if source.ca or source.cert else None
        self._session: aiohttp.ClientSession | None = None

    @property
    def needs_caller(self) -> bool:
        return bool(self.source.caller_headers)

    def subject(self, query: HttpQuery) -> Subject:
        url = self._url(query)
        asked = [f"?{url.raw_query_string}"] if url.raw_query_string != self._base.raw_query_string else []
        asked += filter(None, [self._body(url, query)])
        return ("http", str(url.origin()), *filter(None, url.raw_path.split("/")), *asked)

    async def observe(self, query: HttpQuery, look: Look) -> Observation:
        url = first = self._url(query)
        body = self._body(url, query)

        async def next_page(sign: Sign) -> Observation | None:
            nonlocal url
            if sign.kind == "link" and (link := self._on_this_source(url, sign.value)):
                # The source's own parameters may hold a credential, which a link leaves out.
                url = link.extend_query([pair for pair in self._base.query.items() if pair[0] not in link.query])
            elif sign.kind == "token" and sign.at[-1] in _PAGE_PARAMETERS:
                url = first.update_query({_PAGE_PARAMETERS[sign.at[-1]]: str(sign.value)})
            else:
                return None
            return await self._ask(url, look)

        named = first.path.rstrip("/").rpartition("/")[2]
        seen = await read_on(await self._ask(url, look, body), look, None if body else next_page, first.query, named)
        if isinstance(seen, Found):  # the body may have been read only to find an error or more pages
            unread = {"json"} - look.fields if look.fields & _BODY else _BODY
            return Found({name: value for name, value in seen.fields.items() if name not in unread})
        return seen

    async def _ask(self, url: URL, look: Look, body: str | None = None) -> Observation:
        method, headers = "POST" if body else "GET", self._headers(look)
        if body:
            headers["Content-Type"] = "application/json"
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
                cookie_jar=aiohttp.DummyCookieJar(),  # one caller's cookie must not reach another's look
                timeout=aiohttp.ClientTimeout(),
            )
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                async with self._session.request(
                    method, url, headers=headers, data=body, allow_redirects=False
                ) as response:
                    if body and response.status in (404, 410):  # that is of the endpoint, not of what was asked for
                        return Unavailable(f"the server answered {response.status}")
                    if body or (moved := self._moved_to(url, response)) is None:
                        return await _observation(response, look)
                    url = moved
        except aiohttp.ClientSSLError:
            return Unavailable("TLS with the server failed")
        except aiohttp.ClientConnectorError:
            return Unavailable("the server cannot be reached")
        except aiohttp.ClientError:
            return Unavailable("the server's answer broke off, or is not HTTP")
        return Unavailable("the server redirects too often")

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    def _tls_context(self) -> ssl.SSLContext:
        ca, cert, key = (path and self.folder / path for path in (self.source.ca, self.source.cert, self.source.key))
        try:
            context = ssl.create_default_context(cafile=ca)
            if cert:
                context.load_cert_chain(cert, key, password="")
        except OSError as error:
            raise ValueError(f"ca, cert or key cannot be used: {error.strerror}; name files in PEM") from None
        return context

    def _url(self, query: HttpQuery) -> URL:
        if _ESCAPED_LINK.match(query.path):
            raise Undecidable("a value is a whole path or URL, but in `path` it is one segment; use `segments`")
        path, _, written = quote(query.path, safe=_URL_PUNCTUATION).partition("?")
        path = f"{self._base.raw_path.rstrip('/')}/{path.removeprefix('/')}" if path else self._base.raw_path
        if query.segments:
            path = "/".join([path.removesuffix("/"), *map(as_segment, query.segments)])
        if has_dot_segment(path):
            raise Undecidable("the path has a segment . or .., so it would name something else")
        pairs = [
            (name, _as_text(value))
            for name, values in query.query.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        try:
            asked = urlencode(pairs, quote_via=quote, errors="surrogateescape")
        except UnicodeEncodeError:
            raise Undecidable("a value of the call is not valid text") from None
        return URL.build(
            scheme=self._base.scheme,
            authority=self._base.raw_authority,
            path=path,
            query_string="&".join(filter(None, (self._base.raw_query_string, written, asked))),
            encoded=True,
        )

    def _body(self, url: URL, query: HttpQuery) -> str | None:
        """None for a GET."""
        if query.body is UNSET:
            return None
        segments = url.raw_path.removeprefix(self._base.raw_path.rstrip("/")).strip("/").split("/")
        allowed = (path.strip("/").split("/") for path in self.source.post_paths)
        if not any(len(path) == len(segments) and all(map(fnmatchcase, segments, path)) for path in allowed):
            raise Undecidable("a look with a body is a POST, and the source's post_paths does not list its path")
        for request in query.body if isinstance(query.body, list) else [query.body]:
            document = request.get("query") if isinstance(request, dict) else None
            if isinstance(document, str) and _GRAPHQL_WRITE.search(_NOT_GRAPHQL_SYNTAX.sub(" ", document)):
                raise Undecidable("the body is a GraphQL mutation, which a look never sends")
        try:
            return json.dumps(query.body, allow_nan=False)
        except (TypeError, ValueError):
            raise Undecidable("a value in the body cannot be written as JSON") from None

    def _headers(self, look: Look) -> CIMultiDict[str]:
        headers = CIMultiDict({"Accept": "application/json, */*;q=0.8", "User-Agent": "effectcheck"})
        headers.update({name: value.strip() for name, value in self.source.headers.items()})
        borrowed = {name.lower() for name in self.source.caller_headers}
        given = look.caller.headers if look.caller else ()
        headers.update([(name, value) for name, value in given if is_borrowed(name, borrowed)])
        headers.update(_FRESH)
        return headers

    def _moved_to(self, url: URL, response: aiohttp.ClientResponse) -> URL | None:
        """Where the same thing is, on this source. A temporary redirect may lead to a login page instead."""
        if response.status not in (301, 302, 307, 308) or "Location" not in response.headers:
            return None
        moved = self._on_this_source(url, response.headers["Location"])
        same = moved and (response.status in (301, 308) or moved.raw_path.rstrip("/") == url.raw_path.rstrip("/"))
        return moved if same else None

    def _on_this_source(self, url: URL, link: str) -> URL | None:
        """Where a link in the answer from `url` leads, unless it leaves the source's own URL."""
        try:
            target = url.join(URL(quote(link, safe=_URL_PUNCTUATION + "[]"), encoded=True))
            if (target.scheme, target.raw_host, target.port) != (url.scheme, url.raw_host, url.port):
                return None
        except ValueError:
            return None
        inside = f"{target.raw_path}/".startswith(self._base.raw_path.rstrip("/") + "/")
        return target if inside and not has_dot_segment(target.raw_path) else None


async def _observation(response: aiohttp.ClientResponse, look: Look) -> Observation:
    status = response.status
    if 300 <= status < 400:
        return Unavailable("the server redirects elsewhere")
    if not (200 <= status < 300 or status in (404, 410)):
        return Unavailable(f"the server answered {status}")
    headers = {name.lower(): ", ".join(response.headers.getall(name)) for name in response.headers}
    if cause := not_the_resource(status, headers):
        return Unavailable(cause)
    # A header's name has no case, so a rule may spell it as it likes.
    spelled = {str(path[1]) for path in look.paths if len(path) > 1 and path[0] == "headers"}
    headers |= {name: headers[name.lower()] for name in spelled if name.lower() in headers}
    fields: dict[str, Any] = {"status": status, "headers": headers}
    if status in (404, 410):
        return Absent(fields=fields)  # without its body: an error that echoes the id must not pass for the thing
    if not look.fields & _BODY and not _may_be_an_error(response):
        return Found(fields)
    limit = MAX_BODY_BYTES if look.fields & _BODY else _MAX_ERROR_BYTES
    if is_a_part(status, headers):
        return Found(fields | dict.fromkeys(("text", "json"), Unavailable("the server sent only a part of the body")))
    if status in (204, 205):
        return Found({**fields, "text": "", "json": Unavailable(f"the server answered {status}, which has no body")})
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > limit:
            too_large = Unavailable(f"the body is over {limit:,} bytes")
            return Found({**fields, "text": too_large, "json": too_large})
    try:
        fields["text"] = body.decode(response.charset or "utf-8")
    except (UnicodeError, LookupError):
        fields["text"] = Unavailable("the body is not text in the character set that the server names")
    return unless_an_error({**fields, "json": _json(fields["text"], bytes(body), response.content_type)}, look)


def _may_be_an_error(response: aiohttp.ClientResponse) -> bool:
    """Whether to read a body that no rule needs. One of unknown length may be a stream that never ends."""
    if response.content_length is None:
        return response.content_type == "application/json"
    return response.content_length <= _MAX_ERROR_BYTES


def _json(text: str | Unavailable, body: bytes, content_type: str) -> Any:
    try:
        return documents.parse_json(text.removeprefix("\ufeff") if isinstance(text, str) and "\0" not in text else body)
    except documents.Unreadable as error:
        return Unavailable(f"the body cannot be read as JSON: {error.cause}")
    except documents.Malformed:
        if content_type == "text/html":
            return Unavailable("the server answered with a web page, not JSON")  # such as one to log in
        return Absent("the body is not JSON")
