"""A caller's request, as the upstream will get it."""

import re
import string
from collections.abc import Mapping
from urllib.parse import quote

from aiohttp import web
from multidict import CIMultiDict, MultiMapping

from effectcheck.entrances.http.bodies import READABLE_CODINGS, Body

HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade"}
)

_VIA_1_0, _VIA_1_1 = "1.0 effectcheck", "1.1 effectcheck"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NOT_FORWARDED = HOP_BY_HOP | {"expect", "host"}


def writable(value: str) -> str:
    """aiohttp refuses control characters, and drops bytes that are not UTF-8. Those are taken for Latin-1."""
    raw = _CONTROL.sub(" ", value).encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def end_to_end(headers: MultiMapping[str], dropped: frozenset[str] = HOP_BY_HOP) -> CIMultiDict[str]:
    """A copy that can be sent on, without the headers that are meant for this hop alone."""
    copy, names = CIMultiDict(headers), set(map(str.lower, headers))
    repeats = len(names) < len(copy.items())
    for name in (*dropped & names, *(_tokens(headers, "Connection") if "connection" in names else ())):
        copy.popall(name, None)
    if not repeats and "".join(copy.values()).isprintable():
        return copy
    spellings: dict[str, str] = {}  # of a repeated header, aiohttp's client keeps only the values under one spelling
    return CIMultiDict([(spellings.setdefault(name.lower(), name), writable(value)) for name, value in copy.items()])


def is_only_chunked(headers: MultiMapping[str]) -> bool:
    """aiohttp undoes no other transfer coding, and the header that names it is not passed on."""
    return {"chunked", "identity"}.issuperset(_tokens(headers, "Transfer-Encoding"))


def _tokens(headers: MultiMapping[str], name: str) -> list[str]:
    return ",".join(headers.getall(name, ())).lower().replace(",", " ").split()


class Incoming:
    __slots__ = ("body", "headers", "method", "path", "query", "request", "target")

    def __init__(self, request: web.BaseRequest) -> None:
        self.request = request
        self.method = request.method
        self.target = request.raw_path if request.raw_path.startswith("/") else request.rel_url.raw_path_qs
        if not self.target.isascii():
            self.target = quote(self.target, safe=string.punctuation, errors="surrogateescape")
        self.path, _, self.query = self.target.partition("?")
        self.body = Body(rest=request.content if request.body_exists else None)
        self.headers = headers = end_to_end(request.headers, _NOT_FORWARDED)
        headers["X-Forwarded-For"] = ", ".join([*headers.getall("X-Forwarded-For", ()), request.remote or "unknown"])
        headers.setdefault("X-Forwarded-Host", request.host)
        headers.setdefault("X-Forwarded-Proto", request.scheme)
        headers["Via"] = ", ".join([*headers.getall("Via", ()), _VIA_1_1 if request.version[1] else _VIA_1_0])

    @property
    def tool(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def origin(self) -> str:
        """The proxy, as the caller names it."""
        scheme = "https" if self.headers["X-Forwarded-Proto"].startswith("https") else self.request.scheme
        return f"{scheme}://{self.request.host}"

    def replace_body(self, data: bytes) -> None:
        self.body = Body(data)
        drop_framing(self.headers)

    def ask_for_readable(self) -> None:
        """Accept only those of the caller's compressions that the proxy can read."""
        if offered := ",".join(self.headers.popall("Accept-Encoding", ())):
            kept = [item for item in offered.split(",") if item.partition(";")[0].strip().lower() in READABLE_CODINGS]
            self.headers["Accept-Encoding"] = ",".join(kept).strip() or "identity"

    def replace_trace(self, trace: Mapping[str, str]) -> None:
        if trace:
            self.headers.popall("tracestate", None)
            self.headers.update(trace)


def pairs_of(headers: MultiMapping[str]) -> list[tuple[str, str]]:
    return [(name.lower(), value) for name, value in headers.items()]


def drop_framing(headers: CIMultiDict[str]) -> None:
    """Remove what described the bytes of a body that has been replaced."""
    for name in ("Content-Length", "Content-Encoding", "Content-Digest", "Content-MD5", "Digest", "Repr-Digest"):
        headers.popall(name, None)
