"""The caller knows the proxy's address and the upstream knows its own, so each is translated into the other."""

import logging
import re
from functools import cache

from multidict import CIMultiDict, MultiMapping
from yarl import URL

from effectcheck.protocols.exact_json import dump, parse_object

log = logging.getLogger(__name__)

OAUTH_METADATA = "/.well-known/oauth-"

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NAMING_THE_PROXY = ("Origin", "Referer", "Destination")
_COOKIE_DOMAIN = re.compile(r";\s*domain\s*=\s*\.?([^;\s]+)\s*", re.IGNORECASE)
_TOKENS_NAME_THE_PROXY = (
    "OAuth metadata now names the proxy as the resource, so clients ask for tokens for the proxy's URL. If the issuer "
    "or the server refuses those, set the server's public URL to the proxy's, or try --keep-host"
)
_CANNOT_LOG_IN = (
    "the server's OAuth metadata names another address than the one that the client dialled, so the client may "
    "refuse to log in. Set the server's public URL to the proxy's, or try --keep-host"
)
_WANTS_HTTPS = "the upstream redirects a request to itself over https, which loops; give --upstream an https:// URL"


class Links:
    """Translates links between the two addresses. `proxy` is always the proxy's origin as the caller names it."""

    def __init__(self, upstream: URL) -> None:
        self._upstream = upstream
        self._origin = str(upstream.origin())
        host = upstream.host_subcomponent or ""
        hosts = "|".join(map(re.escape, _LOOPBACK if host in _LOOPBACK else [host]))
        port = f"(?::{upstream.port})?" if upstream.is_default_port() else f":{upstream.port}"
        # A link begins a value, or follows the < of `Link`, the url= of `Refresh` or the field of an OAuth challenge.
        start = r"""^|(?<=<)|(?<=[; ]url=)|(?<=resource_metadata=)|(?<=resource_metadata=")"""
        self._own = re.compile(rf"""(?:{start})(?:https?:)?//(?:{hosts}){port}(?=[/?#>"]|$)""", re.IGNORECASE)

    def may_need_translating(self, headers: MultiMapping[str]) -> bool:
        return "Set-Cookie" in headers or "//" in "".join(headers.values())

    def header_for_caller(self, name: str, value: str, proxy: str) -> str:
        """`name` is in lower case."""
        if name == "set-cookie":
            return _COOKIE_DOMAIN.sub(lambda found: self._cookie_domain(found, proxy), value)
        return value if name == "access-control-allow-origin" else self._for_caller(value, proxy)

    def translate_request(self, headers: CIMultiDict[str], proxy: str) -> None:
        """A server compares these headers with its own name: against forged requests, and for WebDAV's MOVE."""
        for name in _NAMING_THE_PROXY:
            if f"{headers.get(name)}/".startswith(f"{proxy}/"):
                headers[name] = self._origin + headers[name].removeprefix(proxy)

    def warn_of_loop(self, location: str, target: str) -> None:
        if self._upstream.scheme == "http" and location.startswith("https:") and self._own.sub("", location) == target:
            _warn_once(_WANTS_HTTPS)

    def oauth_metadata(self, data: bytes, proxy: str) -> bytes | None:
        """The edited document, if it needs an edit. A client refuses one that does not name the URL that it dialled.

        That name is `resource` in RFC 9728 and `issuer` in RFC 8414. The login itself still goes where it went before.
        """
        metadata = parse_object(data.decode(errors="replace")) or {}
        key = "resource" if "resource" in metadata else "issuer"
        if not isinstance(named := metadata.get(key), str) or f"{named}/".startswith(f"{proxy}/"):
            return None
        translated = self._for_caller(named, proxy)
        # An issuer that repeats its name at the end of a login would contradict the edit (RFC 9207).
        if translated == named or metadata.get("authorization_response_iss_parameter_supported"):
            _warn_once(_CANNOT_LOG_IN)
            return None
        _warn_once(_TOKENS_NAME_THE_PROXY)
        return dump(metadata | {key: translated})

    def _for_caller(self, text: str, proxy: str) -> str:
        return self._own.sub(lambda _: proxy, text)

    def _cookie_domain(self, attribute: re.Match[str], proxy: str) -> str:
        """A client refuses a cookie for the upstream's domain. With no domain, it keeps it for the proxy's host."""
        domain, proxy_host = f".{attribute[1].lower()}", re.sub(r"^https?://|:\d+$", "", proxy.lower())
        is_upstreams = f".{self._upstream.raw_host}".endswith(domain) and not f".{proxy_host}".endswith(domain)
        return "" if is_upstreams else attribute[0]


def has_links(request_headers: MultiMapping[str]) -> bool:
    return any(map(request_headers.__contains__, _NAMING_THE_PROXY))


@cache
def _warn_once(message: str) -> None:
    log.warning(message)
