"""Which `Host` and `Origin` a request may carry.

This guards against DNS rebinding, in which a web page makes its own name resolve to this machine. The proxy replaces
an allowed `Host` with the upstream's. It must not do so for any other, or the upstream's own check would be blind.
"""

import ipaddress
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from aiohttp import web

from effectcheck.config.settings import Settings
from effectcheck.entrances.http.outgoing import json_response
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.mcp.messages import REFUSED, error_reply

UNKNOWN_HOST = "the proxy is not known by this Host; name it with --allow-host"
_UNKNOWN_ORIGIN = "this Origin may not call an MCP server; name it with --allow-origin"

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", re.ASCII)


def mcp_refusal(request: web.BaseRequest, settings: Settings) -> web.Response | None:
    """The answer to an MCP request whose `Host` or `Origin` is not allowed."""
    if not host_is_allowed(request.headers.get("Host", "localhost"), settings):
        return json_response(421, dump(error_reply(None, REFUSED, UNKNOWN_HOST)))
    if "Origin" in request.headers and not _origin_is_allowed(request.headers["Origin"], settings):
        return json_response(403, dump(error_reply(None, REFUSED, _UNKNOWN_ORIGIN)))
    return None


def host_is_allowed(host: str, settings: Settings) -> bool:
    assert settings.listen
    if not settings.allow_host and not _is_loopback(settings.listen.host):
        return True  # it is open to the network, under names that only the operator knows
    return host_is_known(host, settings)


def host_is_known(host: str, settings: Settings) -> bool:
    """Whether it is certainly the proxy's own name."""
    assert settings.listen
    name = _name_in(host)
    if name is None:
        return False
    if _is_loopback(name) or _address(name) or name == settings.listen.host.lower():
        return True
    return _listed(name, settings.allow_host) or _listed(host.lower(), settings.allow_host)


def _origin_is_allowed(origin: str, settings: Settings) -> bool:
    scheme, _, authority = origin.lower().partition("://")
    local = scheme in ("http", "https") and _is_loopback(_name_in(authority) or "")
    return local or _listed(origin.lower(), settings.allow_origin)


def _listed(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern.lower().removesuffix("/")) for pattern in patterns)


@lru_cache(256)
def _name_in(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority.lower())
    return found[1] or found[2] if found else None


@lru_cache(256)
def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else f".{name}".endswith(".localhost")


@lru_cache(256)
def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
