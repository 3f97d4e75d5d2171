"""JSON and YAML as plain data, read the same however they were saved."""

import json
import re
import warnings
from typing import Any

MAX_YAML_NODES = 1_000_000
"""Counted with aliases expanded."""

STRAY_BYTE = re.compile("[\udc80-\udcff]")
"""A byte that is not UTF-8, as `surrogateescape` leaves it in a text."""

_STANDARD_TAG = "tag:yaml.org,2002:"
_VARIABLE = r"\b(?:after|before|args|result)\b"
_NEGATION = re.compile(rf"""![!\s]*(?:[\w.]*\(|{_VARIABLE})|!["'\[]|! +\w[^#\n]*{_VARIABLE}""")

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


class Malformed(ValueError):
    """The bytes are not a document of this kind."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(f"line {line}: {cause}")
        self.cause = cause
        self.line = line


class Unreadable(Malformed):
    """The bytes may be a document, but readers would differ on what it says, or it is over a limit."""


def decode(data: bytes, *, exact: bool = False) -> str:
    """The one test of whether bytes are text: UTF-8, UTF-16 or UTF-32, with no stray byte. Raises `Unreadable`.

    `exact` is for free text, where a NUL is a character and no sign of UTF-16, and a UTF-8 byte order mark stays.
    """
    if exact and data.isascii():
        return data.decode()
    encoding = json.detect_encoding(data)
    if exact and encoding not in ("utf-16", "utf-32"):  # these two are known by their mark
        encoding = "utf-8"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"the text is not {encoding.removesuffix('-sig').upper()}; save it as UTF-8", line) from None


def parse_json(data: bytes | str) -> Any:
    try:
        return _STRICT_JSON.decode(data if isinstance(data, str) else decode(data))
    except json.JSONDecodeError as error:
        raise Malformed(error.msg, error.lineno) from None
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    except Malformed:
        raise
    except ValueError:
        raise Unreadable("a number is too long") from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise Unreadable("an object has the same key twice")
    return mapping


_STRICT_JSON = json.JSONDecoder(object_pairs_hook=_unique_keys)


def parse_yaml(data: bytes, lines: dict[Place, int] | None = None, *, keep_tags: bool = False) -> list[Any]:
    """Each document of a YAML stream. For a file of ours, give `lines`, which is filled with the line of each place.

    With `keep_tags`, `!Ref x` reads as `{"!Ref": "x"}`, and a tagged mapping gains its tag as a key.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    yaml = YAML(typ="safe", pure=True)
    text = decode(data)
    if lines is not None:
        yaml.Scanner = _scanner_of_conditions(text)
    try:
        builder = _Builder(yaml.constructor, lines, keep_tags)
        with warnings.catch_warnings(action="ignore"):  # the library's warnings quote the document
            return [builder.build(node, ()) for node in yaml.compose_all(text)]
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        raise Malformed(cause, mark.line + 1 if mark else 1) from None
    except YAMLError as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise Malformed(str(error).partition("\n")[0], line) from None
    except RecursionError:
        raise Unreadable("it is nested too deeply, or an alias contains itself") from None
    except Malformed:
        raise
    except (AssertionError, OverflowError, ValueError):
        raise Unreadable("it has a %YAML version or an escape that is not supported") from None


def _scanner_of_conditions(text: str) -> type:
    """Reads an unquoted `!a && b` as the condition that it is. YAML would see a tag, an anchor and the text `b`."""
    from ruamel.yaml.scanner import Scanner

    class ConditionScanner(Scanner):
        def fetch_tag(self) -> None:
            if _NEGATION.match(text, self.reader.index):
                self.fetch_plain()
            else:
                super().fetch_tag()

    return ConditionScanner


class _Builder:
    """Builds from YAML nodes, so that dates stay text, no tag runs code, and aliases stay bounded."""

    _TYPED = frozenset(_STANDARD_TAG + name for name in ("null", "bool", "int", "float"))

    def __init__(self, constructor: Any, lines: dict[Place, int] | None, keep_tags: bool) -> None:
        self._constructor = constructor
        self._lines = lines
        self._keep_tags = keep_tags
        self._nodes = 0

    def build(self, node: Any, place: Place) -> Any:
        value = self._value(node, place)
        if not self._keep_tags or node.tag.startswith(_STANDARD_TAG):
            return value
        return {**value, node.tag: None} if node.id == "mapping" else {node.tag: value}

    def _value(self, node: Any, place: Place) -> Any:
        line = node.start_mark.line + 1
        self._nodes += 1
        if self._nodes > MAX_YAML_NODES:
            raise Unreadable(f"it expands to over {MAX_YAML_NODES:,} values", line)
        if self._lines is not None:
            self._lines.setdefault(place, line)
        if node.id == "sequence":
            return [self.build(item, (*place, index)) for index, item in enumerate(node.value)]
        if node.id == "mapping":
            return self._mapping(node, place)
        try:
            return self._constructor.construct_object(node) if node.tag in self._TYPED else node.value
        except (ValueError, LookupError):
            raise Malformed("a value does not fit its tag", line) from None

    def _mapping(self, node: Any, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: list[Any] = []
        for key, value in node.value:
            line = key.start_mark.line + 1
            if key.id != "scalar":
                raise Unreadable("a key is not plain text; quote a value that starts with {{", line)
            if key.tag == _STANDARD_TAG + "merge":
                merged += value.value if value.id == "sequence" else [value]
                continue
            if key.value in mapping:
                raise Unreadable("this key is given twice; remove one", line)
            if self._lines is not None:
                self._lines.setdefault((*place, key.value), line)
            mapping[key.value] = self.build(value, (*place, key.value))
        for base in merged:
            if base.id != "mapping":
                raise Malformed("only a mapping can be merged with <<", base.start_mark.line + 1)
            mapping = {**self.build(base, place), **mapping}
        return mapping
