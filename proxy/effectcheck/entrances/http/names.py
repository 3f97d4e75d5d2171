"""Which `Host` and `Origin` a request may carry.

The upstream sees its own name in place of a `Host` that is allowed here. Any other may be that of a web page whose
name was made to resolve to this machine, and must not be hidden from it.
"""

import ipaddress
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from effectcheck.config.settings import Settings

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?", re.ASCII)


def host_is_allowed(host: str, settings: Settings) -> bool:
    assert settings.listen
    if not settings.allow_host and not _is_loopback(settings.listen.host):
        return True  # it is open to the network, under names that only the operator knows
    name = _name_in(host)
    if name is None:
        return False
    if _is_loopback(name) or _address(name) or name == settings.listen.host.lower():
        return True
    return _listed(name, settings.allow_host) or _listed(host.lower(), settings.allow_host)


def origin_is_allowed(origin: str | None, settings: Settings) -> bool:
    if origin is None:
        return True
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
