"""The changes in watched sources: in words, and as far as the agent may see them."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from effectcheck.core.actions import identifier_kind
from effectcheck.core.claims import leaves
from effectcheck.core.tool_names import words_in
from effectcheck.core.watcher import Change

VALUE_KEYS = ("before", "after", "detail")
"""What a source that reveals only names keeps from the agent."""

NOT_ALLOWED = "Not allowed:"
"""It opens the sentence that names the changes which violate a condition."""

_MAX_NAMED = 5
_MAX_WORDS_CHARS = 160


def revealed(changes: Sequence[Change], reveals: Mapping[str, str]) -> list[Change]:
    """`reveals` says of each source `values`, `names` or `nothing`."""
    return [
        {key: value for key, value in change.items() if key not in VALUE_KEYS or reveals[change["source"]] == "values"}
        for change in changes
        if reveals[change["source"]] != "nothing"
    ]


def name_of(change: Change) -> str:
    """Such as `src/app.py`, `orders id=7` or `the table orders`."""
    if "path" in change:
        return str(change["path"])
    if isinstance(key := change.get("key"), dict) and key:
        return f"{change['table']} " + ", ".join(f"{column}={_shown(value)}" for column, value in key.items())
    return f"the table {change['table']}" if key is None else f"a row of {change['table']}"


def in_words(change: Change) -> str:
    what = change.get("detail") or (", ".join(change.get("columns") or ()) if change["kind"] == "changed" else "")
    name, what = (_cut(text) for text in (name_of(change), what))
    return f"{name} ({change['kind']}: {what})" if what else f"{name} ({change['kind']})"


def listed(changes: Sequence[Change], redacted: Callable[[Change], Change]) -> str:
    """A few of them, with what is gone first, and the number of the rest."""
    first = sorted(changes, key=lambda change: change["kind"] != "removed")[:_MAX_NAMED]
    rest = len(changes) - len(first)
    return "; ".join(in_words(redacted(change)) for change in first) + (f"; and {rest:,} more" if rest else "")


def not_named_by(tool: str, args: Mapping[str, Any], changes: Sequence[Change]) -> list[Change]:
    """The changes that the caller may not expect. A command names the files in it, and a statement its tables."""
    sent = [value for _, value in leaves(args) if isinstance(value, str | int | float)]
    text, values = "\n".join(map(str, sent)), {str(value) for value in sent} | set(tool.split("/"))
    tokens = set(re.findall(r"""[^\s'"`;,()<>|&=]+""", text)) | values
    endings = {"/".join(parts[start:]) for parts in (t.split("/")[-32:] for t in tokens) for start in range(len(parts))}
    words = {*re.findall(r"\w+", text.lower()), *words_in(tool)}

    # A server may keep each thing in a file that is called after it, as `plan.md` is for the note `plan`.
    keys = {str(value) for name, value in leaves(args) if identifier_kind(str(name)) in ("id", "key", "slug", "name")}
    stems = Counter(PurePosixPath(change["path"]).stem for change in changes if "path" in change)

    def is_named(change: Change) -> bool:
        if "path" in change:
            stem = PurePosixPath(change["path"]).stem
            return change["path"] in endings or (stem in keys and stems[stem] == 1)
        table = change["table"].rpartition(".")[2].lower()
        key = change.get("key")
        has_key = isinstance(key, dict) and bool(key) and {str(value) for value in key.values()} <= values
        if change["kind"] == "removed" and table not in words:
            return has_key and table.removesuffix("s") in words
        return table in words or has_key or (change["kind"] == "added" and table.removesuffix("s") in words)

    return [change for change in changes if not is_named(change)]


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda _: "?")


def _cut(text: str) -> str:
    return (
        text if len(text) <= _MAX_WORDS_CHARS else f"{text[: _MAX_WORDS_CHARS // 2]}…{text[-_MAX_WORDS_CHARS // 2 :]}"
    )
