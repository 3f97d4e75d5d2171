"""Headers on their way through."""

import re

from multidict import CIMultiDict, MultiMapping

HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade"}
)

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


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


def pairs_of(headers: MultiMapping[str]) -> list[tuple[str, str]]:
    return [(name.lower(), value) for name, value in headers.items()]


def drop_framing(headers: CIMultiDict[str]) -> None:
    """Remove what described the bytes of a body that has been replaced."""
    for name in ("Content-Length", "Content-Encoding", "Content-Digest", "Content-MD5", "Digest", "Repr-Digest"):
        headers.popall(name, None)
