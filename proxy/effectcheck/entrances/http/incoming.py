"""A caller's request, as the upstream will get it."""

import string
from collections.abc import Mapping
from urllib.parse import quote

from aiohttp import web

from effectcheck.core.observation import Unavailable
from effectcheck.entrances.http.bodies import Body
from effectcheck.protocols.http.bodies import READABLE_CODINGS, Unreadable, coding_of
from effectcheck.protocols.http.calls import Request
from effectcheck.protocols.http.headers import HOP_BY_HOP, drop_framing, end_to_end, writable

_VIA_1_0, _VIA_1_1 = "1.0 effectcheck", "1.1 effectcheck"
_NOT_FORWARDED = HOP_BY_HOP | {"expect", "host"}


class Incoming(Request):
    __slots__ = ("body", "request", "target")

    def __init__(self, request: web.BaseRequest) -> None:
        self.request = request
        self.target = request.raw_path if request.raw_path.startswith("/") else request.rel_url.raw_path_qs
        if not self.target.isascii():
            self.target = quote(self.target, safe=string.punctuation, errors="surrogateescape")
        self.body = Body(rest=request.content if request.body_exists else None)
        headers = end_to_end(request.headers, _NOT_FORWARDED)
        super().__init__(request.method, self.target, headers)
        headers["X-Forwarded-For"] = ", ".join([*headers.getall("X-Forwarded-For", ()), request.remote or "unknown"])
        headers.setdefault("X-Forwarded-Host", request.host)
        headers.setdefault("X-Forwarded-Proto", request.scheme)
        headers["Via"] = ", ".join([*headers.getall("Via", ()), _VIA_1_1 if request.version[1] else _VIA_1_0])

    def content(self) -> bytes | Unavailable:
        """The body, if it has been read whole."""
        try:
            return self.body.decoded(coding_of(self.headers))
        except Unreadable as error:
            return Unavailable(str(error))

    @property
    def origin(self) -> str:
        """The proxy, as the caller names it."""
        scheme = "https" if self.headers["X-Forwarded-Proto"].startswith("https") else self.request.scheme
        return writable(f"{scheme}://{self.request.host}")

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
