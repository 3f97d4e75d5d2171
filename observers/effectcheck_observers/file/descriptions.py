"""Says how a document changed, in its own terms: `Sheet1!B4: 12 to 14`."""

import difflib
import itertools
import json
import operator
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from effectcheck.core.documents import Malformed, Unreadable, parse_json
from effectcheck.core.redact import Redactor, is_secret_name
from effectcheck_observers.file.content import OverLimit
from effectcheck_observers.file.formats.delimited import read_csv
from effectcheck_observers.file.formats.trees import read_toml, read_yaml
from effectcheck_observers.file.formats.word import read_docx
from effectcheck_observers.file.formats.workbook import read_xlsx

MAX_BYTES = 1024 * 1024
MAX_SECONDS = 2
MAX_SHOWN = 3

_MAX_YAML_BYTES = 128 * 1024  # its parser is slow, and cannot be interrupted
_MAX_CHARS = 60
_MAX_ALIGNED = 250_000  # old items times new items
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")
_NOTHING: Any = object()


class _Difference(NamedTuple):
    place: str
    old: Any
    new: Any
    secret: bool = False


def _tree(old: Any, new: Any, place: str = "", secret: bool = False) -> Iterator[_Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        secret = secret or _names_a_secret(old.get("name"), new.get("name"))  # as in {name: API_KEY, value: ...}
        for key in old | new:
            below = f"{place}.{key}" if place else key
            yield from _tree(old.get(key, _NOTHING), new.get(key, _NOTHING), below, secret or is_secret_name(key))
    elif isinstance(old, list) and isinstance(new, list):
        for index, was, now in _aligned(old, new):
            before = new[max(index - 1, 0) : index]  # as in ["--token", ...]
            yield from _tree(was, now, f"{place}[{index}]", secret or _names_a_secret(*before))
    elif repr(old) != repr(new):  # 1 is not true
        yield _Difference(place or "the document", old, new, secret)


def _csv(old: list[dict[str, str]], new: list[dict[str, str]]) -> Iterator[_Difference]:
    if not old and not new:
        raise Unreadable("only the header can differ, and rows do not show it")
    if old and new and old[0].keys() != new[0].keys():
        yield _Difference("columns", list(old[0]), list(new[0]))
        shared = [name for name in old[0] if name in new[0]]
        old, new = ([{name: row[name] for name in shared} for row in rows] for rows in (old, new))
    for index, was, now in _aligned(old, new):
        if _NOTHING in (was, now):
            yield _Difference(f"row {index + 1}", was, now)
            continue
        labelled = _names_a_secret(*was.values(), *now.values())
        for name in was:
            if was[name] != now[name]:
                yield _Difference(f"row {index + 1}, {name}", was[name], now[name], labelled or is_secret_name(name))


def _xlsx(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Difference]:
    if old["sheets"] != new["sheets"]:
        yield _Difference("sheets", old["sheets"], new["sheets"])
    for sheet in new["sheets"]:
        was, now = old["cells"].get(sheet, {}), new["cells"][sheet]
        # A label such as "Password" may head a column or start a row.
        labels = (address for cells in (was, now) for address, value in cells.items() if _names_a_secret(value))
        secret = {part for address in labels for part in _ADDRESS.findall(address)[0]}
        for address in was | now:
            one, other = was.get(address, _NOTHING), now.get(address, _NOTHING)
            if one != other or isinstance(one, bool) != isinstance(other, bool):
                hidden = is_secret_name(sheet) or not secret.isdisjoint(_ADDRESS.findall(address)[0])
                yield _Difference(f"{sheet}!{address}", one, other, hidden)
        if old["merged"].get(sheet, []) != new["merged"][sheet]:
            yield _Difference(f"merged cells of {sheet}", old["merged"].get(sheet, []), new["merged"][sheet])


def _docx(old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Difference]:
    parts = {"paragraphs": "paragraph", "text_boxes": "text box"}
    for part, word in (parts | {name: name[:-1] for name in ("headers", "footers", "notes", "comments")}).items():
        for index, was, now in _aligned(old[part], new[part]):
            yield _Difference(f"{word} {index + 1}", was, now)
    if old["paragraphs"] == new["paragraphs"]:
        for index, (was, now) in enumerate(zip(old["styles"], new["styles"], strict=True)):
            if was != now:
                yield _Difference(f"style of paragraph {index + 1}", was, now)
    for table, was, now in _aligned(old["tables"], new["tables"]):
        if _NOTHING in (was, now):
            yield _Difference(f"table {table + 1}", was, now)
            continue
        secret = _names_a_secret(*itertools.chain(*was, *now))
        for row, one, other in _aligned(was, now):
            yield _Difference(f"table {table + 1}, row {row + 1}", one, other, secret)
    if old["text"] != new["text"] and sorted(old["text"]) == sorted(new["text"]) and old | {"text": new["text"]} == new:
        yield _Difference("the place of a table", old["text"], new["text"], secret=True)


class _Format(NamedTuple):
    read: Callable[[bytes, float], Any]
    compare: Callable[[Any, Any], Iterator[_Difference]]
    same: str = "the same data, written differently"
    max_bytes: int = MAX_BYTES


_YAML = _Format(lambda data, _: read_yaml(data), _tree, max_bytes=_MAX_YAML_BYTES)
_CSV = _Format(read_csv, _csv, "the same rows, written differently")
_XLSX = _Format(read_xlsx, _xlsx, "the same cells; formatting and charts were not compared")
_FORMATS = {
    ".json": _Format(lambda data, _: parse_json(data), _tree),
    ".toml": _Format(lambda data, _: read_toml(data), _tree),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".csv": _CSV,
    ".tsv": _CSV,
    ".xlsx": _XLSX,
    ".xlsm": _XLSX,
    ".docx": _Format(read_docx, _docx, "the same text; formatting and pictures were not compared"),
}


def is_document(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _FORMATS


def describe(path: str, old: bytes, new: bytes, redactor: Redactor | None = None) -> str:
    """The first few differences, and the number of the rest. Empty if they cannot be told. Call it in a thread."""
    kind = _FORMATS.get(os.path.splitext(path)[1].lower())
    if kind is None or old == new or max(len(old), len(new)) > kind.max_bytes:
        return ""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        found = kind.compare(kind.read(old, deadline), kind.read(new, deadline))
        shown = [_words(difference, redactor or Redactor()) for difference in itertools.islice(found, MAX_SHOWN)]
        more = sum(1 for _ in found)
    except (Malformed, OverLimit, RecursionError):
        return ""
    words = "; ".join(shown + [f"and {more:,} more"] * bool(more)) or kind.same
    return words.encode(errors="backslashreplace").decode()  # JSON can hold half of a surrogate pair


def _aligned(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[int, Any, Any]]:
    """The items that differ, each with its index in the new list, or in the old one if it was removed."""
    one, other = [repr(item) for item in old], [repr(item) for item in new]
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    one, other = one[start : len(one) - end], other[start : len(other) - end]
    if len(one) * len(other) <= _MAX_ALIGNED:
        spans = [span[1:] for span in difflib.SequenceMatcher(None, one, other).get_opcodes() if span[0] != "equal"]
    else:
        spans = [(0, len(one), 0, len(other))]
    for old_from, old_to, new_from, new_to in spans:
        for i, j in itertools.zip_longest(range(old_from, old_to), range(new_from, new_to)):
            if i is None or j is None or one[i] != other[j]:
                was, now = _NOTHING if i is None else old[start + i], _NOTHING if j is None else new[start + j]
                yield start + (j if j is not None else i), was, now


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(operator.eq, one, other)))


def _names_a_secret(*values: Any) -> bool:
    return any(isinstance(value, str) and is_secret_name(value) for value in values)


def _words(difference: _Difference, redactor: Redactor) -> str:
    place = _cut(json.dumps(redactor.text(difference.place), ensure_ascii=False)[1:-1])
    values = [value for value in (difference.old, difference.new) if value is not _NOTHING]
    texts = [json.dumps(value, ensure_ascii=False) for value in values]
    verb = "added" if difference.old is _NOTHING else "removed" if difference.new is _NOTHING else "changed"
    if difference.secret or _names_a_secret(*texts) or not redactor.leaves_alone(values):
        return f"{place}: {verb}"
    if len(texts) == 1:
        return f"{place}: {verb} {_cut(texts[0])}"
    # Of long texts, show the part where they start to differ.
    skipped = _shared_start(texts[0], texts[1]) - _MAX_CHARS // 3
    if skipped > 0 and max(map(len, texts)) > _MAX_CHARS:
        texts = ["…" + text[skipped:] for text in texts]
    return f"{place}: {_cut(texts[0])} to {_cut(texts[1])}"


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARS else text[: _MAX_CHARS - 1] + "…"
