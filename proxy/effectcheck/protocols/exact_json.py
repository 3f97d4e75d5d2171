"""JSON that is changed in one place and means the same in all others: no number is rounded, no string mended."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_LINE_SEPARATORS = {character.encode(): b"\\u%04x" % ord(character) for character in "\x85\u2028\u2029"}
_HTML_ESCAPES = (
    (b"<", b"\\u003c"),
    (b"<", b"\\u003C"),
    (b">", b"\\u003e"),
    (b">", b"\\u003E"),
    (b"&", b"\\u0026"),
    (b"'", b"\\u0027"),
    (b"</", b"<\\/"),
)


class _Literal(float):
    """A number that Python would write in another way, such as 1.10 or 0.1000000000000000000001."""

    text: str


def _literal(text: str) -> float:
    number = _Literal(text)
    number.text = text
    return number


def _number(text: str) -> float:
    number = float(text)
    return number if repr(number) == text and "e" not in text else _literal(text)


def _integer(text: str) -> float:
    return _literal(text) if text == "-0" else int(text)


class Parsed:
    """Raises `ValueError` for bytes that are not JSON."""

    __slots__ = ("ambiguity", "value")

    def __init__(self, raw: bytes, *, exact: bool = True) -> None:
        """Without `exact`, numbers are plain floats, fit for rules but not for `dump`."""
        self.ambiguity = ""
        """Why another parser may read the bytes differently."""
        try:
            self.value: Any = msgspec.json.decode(raw)
            # If encoding it again gives the same bytes, the fast parser has lost no key and no digit.
            if msgspec.json.encode(self.value) == msgspec.json.format(raw, indent=-1):
                return
        except (ValueError, RecursionError):
            pass
        self._parse_with_care(raw, exact)

    def _parse_with_care(self, raw: bytes, exact: bool) -> None:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text, self.ambiguity = raw.decode("utf-8-sig", "replace"), "it is not valid UTF-8"
        number, constant = (_number, _literal) if exact else (None, None)
        integer = _integer if exact and "-0" in text else None
        try:
            self.value = json.loads(
                text, object_pairs_hook=self._object, parse_float=number, parse_int=integer, parse_constant=constant
            )
        except RecursionError:
            raise ValueError("it is nested too deeply") from None

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            self.ambiguity = "it has a key twice"
        return mapping


def parse_object(text: str) -> dict[str, Any] | None:
    """The object that a text is, if it is one."""
    if text.lstrip().startswith("{"):
        try:
            parsed = Parsed(text.encode(errors="surrogatepass"))
        except ValueError:
            return None
        return None if parsed.ambiguity else dict(parsed.value)
    return None


def parse_around(raw: bytes, parts: Iterable[tuple[int, int, bytes]]) -> Any:
    """The value, with each part from a start to an end left unread. `dump` writes the given bytes in its place."""
    prefix = f"0.{int.from_bytes(os.urandom(16))}e"  # a number that the writer cannot have guessed
    unread: dict[str, str] = {}
    pieces, kept = [], 0
    for index, (start, end, part) in enumerate(parts):
        unread[f"{prefix}{index}"] = part.decode(errors="replace")
        pieces += [raw[kept:start], f" {prefix}{index} ".encode()]
        kept = end

    def number(text: str) -> float:
        literal = _Literal(text)
        literal.text = unread.get(text, text)
        return literal

    text = b"".join([*pieces, raw[kept:]]).decode("utf-8-sig", "replace")
    return json.loads(text, parse_float=number, parse_constant=number)


def _raw(number: Any) -> msgspec.Raw:
    return msgspec.Raw(number.text)


_ENCODER = msgspec.json.Encoder(enc_hook=_raw)


def dump(value: Any) -> bytes:
    """Compact JSON, on one line even for a reader that also ends lines at Unicode's separators."""
    try:
        data = _ENCODER.encode(value)
    except UnicodeEncodeError:
        return _escaped(value).encode()
    if not data.isascii():
        for separator, escape in _LINE_SEPARATORS.items():
            data = data.replace(separator, escape)
    return data


def escaped_like(original: bytes, edited: bytes) -> bytes:
    """Escape in edited JSON what its writer had escaped, since the reader may not cope with it raw."""
    if edited is original or b"\\" not in original:
        return edited
    if original.isascii() and not edited.isascii():
        edited = _NOT_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], edited.decode(errors="replace")).encode()
    for raw, escape in _HTML_ESCAPES:
        if raw not in original and escape in original:
            edited = edited.replace(raw, escape)
    return edited


def _escaped(value: Any) -> str:
    """Half of a surrogate pair can be written only as an escape."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_escaped(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_escaped, value)) + "]"
    return value.text if isinstance(value, _Literal) else json.dumps(value)
