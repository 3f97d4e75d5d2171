"""What the `http` and `browser` sources share."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from effectcheck import Undecidable

_CACHE_REPORT = re.compile(r"(.+-)?cache(-(status|result|remote))?")
"""Such as Cache-Status, X-Cache, CF-Cache-Status and X-Vercel-Cache."""
_HIT = re.compile(r"(?<![a-z])(hit|stale|updating|cached)(?![a-z]|-for-)")
_REVALIDATED = re.compile(r"refresh_?hit")


def as_segment(data: str) -> str:
    """Call data as one segment of a path."""
    if not data:
        raise Undecidable("a value of the call is empty, so the path would name something else")
    try:
        return quote(data, safe="", errors="surrogateescape")
    except UnicodeEncodeError:
        raise Undecidable("a value of the call is not valid text") from None


def has_dot_segment(path: str) -> bool:
    """Escaped dots and slashes count too, since some servers undo escapes before they resolve `..`."""
    return not {".", ".."}.isdisjoint(re.split(r"[/\\]", unquote(path)))


def not_the_resource(status: int, headers: Mapping[str, str]) -> str:
    """Why an answer may not show the resource as it is now, if it says so. Header names are in lower case."""
    if status == 202:
        return "the server answered 202, so it has not worked out the answer yet"
    if status == 203 or re.search(r"(^|,)\s*214 ", headers.get("warning", "")):
        return "a proxy says that it changed the server's answer"
    return "a cache answered in place of the server" if _is_from_a_cache(headers) else ""


def is_a_part(status: int, headers: Mapping[str, str]) -> bool:
    """Whether the body is only a range of the resource, or a difference from an earlier version."""
    if found := re.search(r"(\d{1,18})-(\d{1,18})/(\d{1,18})", headers.get("content-range", "")):
        first, last, total = map(int, found.groups())
        return total > 0 and (first > 0 or last + 1 < total)
    return status in (206, 226)


def _is_from_a_cache(headers: Mapping[str, str]) -> bool:
    reports = [value for name, value in headers.items() if _CACHE_REPORT.fullmatch(name)]
    # A key or a host's name may hold any word, and `fwd=stale` means that the cache asked the server.
    report = re.sub(r'(key|detail|fwd)=("[^"]*"|[^;,]*)|hit=\?0| from [^,]*', r"\1", ",".join(reports).lower())
    report += ",".join(re.findall(r'cache;\s*desc="?(\w+)', headers.get("server-timing", "").lower()))
    varnish = [entry.split() for entry in headers.get("x-varnish", "").split(",") if entry]
    if (
        _HIT.search(_REVALIDATED.sub("miss", report))
        or any(len(ids) > 1 for ids in varnish)  # the second is that of the request which filled the cache
        or re.search(r"[1-9]", headers.get("age", "") + headers.get("x-cache-hits", ""))
        or re.search(r"(^|,)\s*11[0-3] ", headers.get("warning", ""))
    ):
        return True
    # Only caches send Age, but some send 0 with a fresh answer too. Then something else must say that it is one.
    may_be_stored = not re.search(r"no-store|no-cache|private|max-age=0", headers.get("cache-control", ""))
    return "age" in headers and may_be_stored and not (report or varnish)
