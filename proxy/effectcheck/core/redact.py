"""Keeps secrets out of what is stored and shown, and stored values bounded."""

import codecs
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from effectcheck.core.observation import Absent, Unavailable
from effectcheck.core.patterns import lazy_pattern

REDACTED = "[redacted]"
MAX_TEXT_CHARS = 4096
MAX_VALUES = 500
MAX_DEPTH = 16
_MAX_NAME_CHARS = 64
_MIN_SECRET_CHARS = 6  # a shorter one would be found in ordinary words

_NAMES = (
    r"passw(?:or)?d|passphrase|secret|token(?!s|iz|[-_]?(?:count|limit|type|usage))|credential|authorization|cookie"
    r"|(?:api|access|private|signing|encryption)[-_]?key"
)
_COOKIE_VALUE = lazy_pattern(r'=\s*"?([^;"\s]{12,})')
_SECRET_NAME = lazy_pattern(_NAMES, re.IGNORECASE)
_HINTS = (
    *("pass", "secret", "token", "credential", "auth", "cookie", "key", "bearer", "://"),
    *("sk-", "k_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "xox", "akia", "eyj"),
)
"""Whatever `_SECRET_TEXT` finds holds one of these, in lower case."""
_SECRET_TEXT = lazy_pattern(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"
    r"|\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|xox[a-z]-|AKIA)[\w-]{12,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?P<url>://[^\s/:@]*:)[^\s/@]+(?=@)"
    r"|(?P<scheme>\bBearer )[\w.~+/=-]{8,}"
    rf"""|(?P<name>(?i:{_NAMES})\w{{0,20}}\\?["']?[ \t]*(?:=(?!=)|:)[ \t]*)"""
    r"""(?:"[^"\n]*"|'[^'\n]*'|\\?"?(?:Basic |Bearer )?[^\s"'&,;]+)"""
)
_SURROGATE = lazy_pattern("[\ud800-\udfff]")


def as_text(value: str | bytes | bytearray) -> str:
    """Bytes as the text that they hold. A byte that is no part of a character stands for itself."""
    if isinstance(value, str):
        return value
    if value.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeDecodeError):
            return f"(UTF-16, {'little' if value[0] == 0xFF else 'big'}-endian)\n{value.decode('utf-16')}"
    return value.decode(errors="surrogateescape")


def _escape(surrogate: re.Match[str]) -> str:
    code = ord(surrogate[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


def _has_a_hint(text: str) -> bool:
    """Many times quicker than any pattern."""
    return any(map(text.lower().__contains__, _HINTS))


def is_secret_name(name: str) -> bool:
    return not (len(name) <= _MAX_NAME_CHARS and _is_ordinary(name)) and _SECRET_NAME.search(name) is not None


@lru_cache(maxsize=4096)
def _is_ordinary(name: str) -> bool:
    """Whether it can neither name a secret nor have the form of one. The same few keys come in call after call."""
    return name.isascii() and not _has_a_hint(name) and not _SECRET_NAME.search(name)


@lru_cache(maxsize=256)
def _is_plain(text: str) -> bool:
    """What a call sends comes again in its reply and its observations."""
    return text.isascii() and not _has_a_hint(text)


def _is_small_and_plain(fields: dict[Any, Any]) -> bool:
    """Most arguments and observations are a few short texts and numbers, with nothing to redact or cut."""
    if len(fields) >= 16:
        return False
    for key, item in fields.items():
        if type(key) is not str or len(key) > _MAX_NAME_CHARS or not _is_ordinary(key):
            return False
        if not (len(item) <= MAX_TEXT_CHARS and _is_plain(item) if type(item) is str else type(item) in (int, bool)):
            return False
    return True


def secrets_in_headers(headers: Iterable[tuple[str, str]]) -> list[str]:
    """A credential, also without its scheme, and the value of each cookie that is long enough to be one."""
    values = [value for name, value in headers if is_secret_name(name)]
    return [part for value in values for part in (value, value.rpartition(" ")[2], *_COOKIE_VALUE.findall(value))]


def secrets_in_url(url: str) -> list[str]:
    found = re.findall(r"://[^/:@]*:([^/@]+)@", url)
    found += [value for name, value in re.findall(r"[?&]([^=&]+)=([^&#]+)", url) if is_secret_name(name)]
    return [*found, *map(unquote, found)]


def keys_in(text: str) -> list[str]:
    """The words that may be keys, in a text that has no name to tell by, such as a URL's path."""
    return [word for word in re.findall(r"[^\s/?&=]{16,}", text) if re.search(r"\d", word)]


class Redactor:
    """Removes known secrets, the values of keys with secret names, and text that has the form of a secret."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= _MIN_SECRET_CHARS}
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def knowing(self, *values: Any) -> "Redactor":
        """One that also knows the secrets among these values, since tools echo them in other places."""
        found: list[str] = []
        for value in values:
            _find_secrets(value, False, 0, found)
        return Redactor([*self._secrets, *found]) if found else self

    def text(self, text: str) -> str:
        """Redacted, bounded, and valid as UTF-8."""
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        if len(text) <= MAX_TEXT_CHARS and _is_plain(text):
            return text
        length = len(text)
        text = text[: 2 * MAX_TEXT_CHARS]  # room to recognise a secret that lies across the cut
        if _has_a_hint(text):
            text = _SECRET_TEXT.sub(lambda m: (m["url"] or m["scheme"] or m["name"] or "") + REDACTED, text)
        if length > MAX_TEXT_CHARS:
            text = f"{text[:MAX_TEXT_CHARS]}… ({length:,} characters)"
        return text if text.isascii() else _SURROGATE.sub(_escape, text)

    def ahead_of_secret(self, text: str, cut: int) -> int:
        """`cut`, or the start of a secret that lies across it, whose parts would not be recognised alone."""
        starts = [text.find(s, max(0, cut - len(s) + 1), cut + len(s) - 1) for s in self._secrets]
        if (block := text.rfind("-----BEGIN ", 0, cut)) > text.rfind("-----END ", 0, cut):
            starts.append(block)
        low, high = max(0, cut - MAX_TEXT_CHARS), cut + MAX_TEXT_CHARS
        if 0 < cut < len(text) and _has_a_hint(text[low:high]):
            starts += [one.start() for one in _SECRET_TEXT.finditer(text, low, high) if one.start() < cut < one.end()]
        return min([start for start in starts if start >= 0], default=cut)

    def value(self, value: Any) -> Any:
        """A redacted and bounded copy that JSON can hold."""
        if type(value) is dict and not self._secrets and _is_small_and_plain(value):
            return value.copy()
        return self._value(value, 0, [MAX_VALUES, 16 * MAX_TEXT_CHARS])

    def leaves_alone(self, value: Any) -> bool:
        """Whether all of a value, however long, is plain data with no secret in it."""
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, str):
            formed = _has_a_hint(value) and _SECRET_TEXT.search(value)
            return not formed and not any(secret in value for secret in self._secrets)
        if isinstance(value, Mapping):
            return all(self.leaves_alone([key, item]) and not _hides(key, item) for key, item in value.items())
        if isinstance(value, list | tuple):
            return all(map(self.leaves_alone, value))
        return value is None or isinstance(value, int | float)

    def _value(self, value: Any, depth: int, room: list[int]) -> Any:
        """`room` is how many more values, and how many more characters, may be kept."""
        room[0] -= 1
        if isinstance(value, (str, bytes, bytearray)):
            text = self.text(as_text(value))
            room[1] -= len(text)
            return text
        if isinstance(value, dict):
            return self._items(value, len(value), depth, room)
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float):
            return float(value)
        if isinstance(value, (list, tuple)):
            return list(self._items(dict(enumerate(value[:MAX_VALUES])), len(value), depth, room).values())
        if isinstance(value, Mapping):
            return self._items(value, len(value), depth, room)
        if isinstance(value, Absent | Unavailable):
            return f"({value.cause})"
        return self.text(repr(value))

    def _items(self, items: Mapping[Any, Any], count: int, depth: int, room: list[int]) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        for key, item in items.items():
            if room[0] <= 0 or room[1] <= 0 or depth >= MAX_DEPTH:
                copy["…"] = f"… ({count - len(copy)} more)"
                break
            if not isinstance(key, str):
                copy[str(key)] = self._value(item, depth + 1, room)
            elif len(key) <= _MAX_NAME_CHARS and _is_ordinary(key) and not self._secrets:
                copy[key] = self._value(item, depth + 1, room)
            else:
                copy[self.text(key)] = REDACTED if _hides(key, item) else self._value(item, depth + 1, room)
        return copy


def _hides(key: Any, item: Any) -> bool:
    return isinstance(key, str) and is_secret_name(key) and not isinstance(item, bool | None)


def _find_secrets(value: Any, secret: bool, depth: int, found: list[str]) -> None:
    if isinstance(value, str):
        if secret:
            found.append(value)
    elif depth < MAX_DEPTH and isinstance(value, dict):
        for key, item in value.items():
            _find_secrets(item, secret or is_secret_name(str(key)), depth + 1, found)
    elif depth < MAX_DEPTH and isinstance(value, list):
        for item in value[:MAX_VALUES]:
            _find_secrets(item, secret, depth + 1, found)
