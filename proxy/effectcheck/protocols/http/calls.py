"""From a request to a `Call`: its arguments, and any doubt that the upstream reads them as we do."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from email.message import Message
from email.parser import HeaderParser
from typing import Any
from urllib.parse import parse_qsl, unquote

from multidict import CIMultiDict

from effectcheck.core.call import TRACE_KEYS, Call, Caller
from effectcheck.core.observation import Unavailable
from effectcheck.core.recent_reads import RecentReads
from effectcheck.protocols.exact_json import Parsed
from effectcheck.protocols.http.bodies import Unreadable, is_json, media_type
from effectcheck.protocols.http.headers import pairs_of

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_OVERRIDES = ("X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override")
_ODD_PATH = re.compile(r"//|[\\;#]|/(?:\.|%2e){1,2}(?:/|$)", re.IGNORECASE)
_MAX_FIELDS = 10_000
_NOT_TEXT = Unavailable("it is not UTF-8 text")

Pairs = list[tuple[str, Any]]


class Request:
    """The head of a request."""

    __slots__ = ("headers", "method", "path", "query")

    def __init__(self, method: str, target: str, headers: CIMultiDict[str]) -> None:
        self.method = method
        self.path, _, self.query = target.partition("?")
        self.headers = headers

    @property
    def tool(self) -> str:
        return f"{self.method} {self.path}"


def mutates(request: Request) -> bool:
    return request.method not in _SAFE_METHODS or _overrides_method(request)


def call_of(
    request: Request,
    content: bytes | Unavailable | None,
    attributes: Mapping[str, str | int],
    reads: RecentReads | None = None,
) -> Call:
    """`content` is the body, decompressed. With None, the arguments are not read."""
    headers = request.headers
    args, doubt = ({}, "") if content is None else _arguments(request, content)
    return Call(
        wire="http",
        tool=request.tool,
        args=args,
        mutates=mutates(request),
        writes=request.method not in _SAFE_METHODS,
        query=request.query,
        more_input=_rest_of_body(headers, content),
        doubt=doubt and f"the server may read the call differently: {doubt}",
        caller=Caller(headers=pairs_of(headers), reads=reads),
        run=headers.get("Effectcheck-Run"),
        trace={name: ",".join(headers.getall(name)) for name in TRACE_KEYS if name in headers},
        attributes=attributes,
    )


def _rest_of_body(headers: CIMultiDict[str], content: bytes | Unavailable | None) -> bytes | str:
    """A multipart form also has the names and types of its files. Of any other body, only the type is not in `args`."""
    if media_type(headers) != MULTIPART or not isinstance(content, bytes):
        return media_type(headers)
    return hashlib.sha256(content.replace(content.lstrip().partition(b"\r\n")[0], b"")).digest()


def _overrides_method(request: Request) -> bool:
    if "method" in request.query and any(pair.startswith("_method=") for pair in unquote(request.query).split("&")):
        return True
    return any(name in request.headers for name in _OVERRIDES)


def _arguments(request: Request, content: bytes | Unavailable) -> tuple[Mapping[str, Any] | Unavailable, str]:
    doubt = ""
    if _overrides_method(request):
        doubt = "it asks for another method than its own"
    elif _ODD_PATH.search(request.path):
        doubt = "its path has an empty segment, a dot segment, a semicolon or a backslash"
    if isinstance(content, Unavailable):
        return content, doubt
    try:
        in_body, doubt_of_body = _body(request, content)
        return _merged([*in_body, *_form(request.query)]), doubt or doubt_of_body
    except Unreadable as error:
        return Unavailable(str(error)), doubt


def _merged(pairs: Pairs) -> dict[str, Any]:
    args: dict[str, Any] = {}
    for name, value in pairs:
        first = args.setdefault(name, value)
        # A query has only text, so its 7 is the body's 7.
        if first is not value and value not in (first, str(first).lower() if isinstance(first, int) else first):
            args[name] = Unavailable(f"the call gives {name} twice, with different values")
    return args


def _body(request: Request, data: bytes) -> tuple[Pairs, str]:
    """Raises `Unreadable`."""
    media = media_type(request.headers)
    if not data:
        return [], ""
    content_type = Message()
    content_type["Content-Type"] = request.headers.get("Content-Type", "")
    parsed = _json(data) if is_json(media) or data.lstrip()[:1] == b"{" else None
    doubt = parsed.ambiguity and f"its body is odd: {parsed.ambiguity}" if parsed else ""
    if content_type.get_content_charset("utf-8") not in ("utf-8", "utf8") and not data.isascii():
        doubt = "its body is not in UTF-8"
    if parsed and isinstance(parsed.value, dict):
        # Many servers read JSON under any type, and `curl -d` calls it a form.
        if media == FORM and b"&" in data and b"=" in data:
            doubt = "its body is both JSON and a form"
        as_text = [] if is_json(media) or media == FORM else [("body", _text(data))]
        return [*parsed.value.items(), *as_text], doubt
    if is_json(media):
        if parsed is None:
            raise Unreadable("the body is not valid JSON")
        return [("body", parsed.value)], doubt
    if media not in (FORM, MULTIPART):
        return [("body", _text(data))], doubt
    if media == FORM:
        pairs = _form(data.decode(errors="surrogateescape"))
    else:
        pairs = list(_parts(data, content_type.get_boundary("")))
    return pairs, "it asks for another method than its own" if "_method" in dict(pairs) else doubt


def _json(data: bytes) -> Parsed | None:
    try:
        return Parsed(data, exact=False)
    except ValueError:
        return None


def _text(data: bytes) -> str | Unavailable:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _NOT_TEXT


def _form(text: str) -> Pairs:
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape", max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Unreadable(f"the call has over {_MAX_FIELDS:,} fields") from None
    return [(name, _text(value.encode(errors="surrogateescape"))) for name, value in pairs]


def _parts(data: bytes, boundary: str) -> Iterator[tuple[str, Any]]:
    pieces = (b"\r\n" + data).split(b"\r\n--" + boundary.encode(errors="replace"), _MAX_FIELDS)
    if not boundary or len(pieces) < 2 or not pieces[-1].startswith(b"--"):
        raise Unreadable("the body is not a whole multipart form")
    for piece in pieces[1:-1]:
        head, blank, content = piece.partition(b"\r\n\r\n")
        headers = HeaderParser().parsestr(head.decode(errors="replace").lstrip())
        name = headers.get_param("name", header="Content-Disposition")
        if not blank or not isinstance(name, str):
            raise Unreadable("a part of the form has no name")
        plain = headers.get("Content-Transfer-Encoding", "binary").lower() in ("binary", "8bit", "7bit")
        yield name, _text(content) if plain else _NOT_TEXT
