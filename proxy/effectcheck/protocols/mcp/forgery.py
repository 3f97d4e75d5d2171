"""Only the proxy writes verdicts, so its keys are removed from whatever comes from upstream."""

import json
import re
from typing import Any

from effectcheck.core.claims import defuse, defuse_all
from effectcheck.core.patterns import lazy_pattern
from effectcheck.protocols.exact_json import Parsed, dump, parse_around
from effectcheck.protocols.mcp.outlines import ROUTED_LEVELS, STRING, nested

KEY = "effectcheck"
VERDICT_KEY = "effectcheck/verdict"

# Where the protocol nests objects that have a `_meta` of their own. All else is the tool's data.
_ENVELOPES = frozenset(
    {"result", "error", "params", "content", "contents", "resource", "resources", "resourceTemplates"}
    | {"messages", "prompts", "tools", "task", "tasks"}
)
_ESCAPED_LETTER = re.compile(rb"\\u00[4-7]")
_SPACED_OUT = lazy_pattern(rb"(?:[\s\x80-\xff]|\\u[0-9a-f]{4}|\\[nrt])*+".join(bytes([c]) for c in b"effectchec"))
"""Our name with white space or invisible characters among its letters."""
_EDITABLE_LEVELS = 64
_STRING = lazy_pattern(rb"(" + STRING + rb")(\s*+:)?", re.DOTALL)


def without_keys(raw: bytes) -> bytes:
    """The same bytes, unless they hold one of our keys."""
    if not may_hold_key(raw):
        return raw
    try:
        parsed = Parsed(raw)
        removed = remove_keys(parsed.value)
    except (ValueError, RecursionError):
        return _STRING.sub(_spoilt, raw)
    return dump(parsed.value) if removed or parsed.ambiguity == "it has a key twice" else raw


def may_hold_key(raw: bytes) -> bool:
    """A quick test, since every read passes it."""
    return b"effectcheck" in raw or _ESCAPED_LETTER.search(raw) is not None


def may_imitate(raw: bytes) -> bool:
    """If not, it holds neither our keys nor our marker. The last letter is left out, as the Kelvin sign is a K too."""
    return _SPACED_OUT.search(raw.lower()) is not None or _ESCAPED_LETTER.search(raw) is not None


def defused(raw: bytes) -> bytes:
    """For what a mutating tool wrote: also without our marker."""
    if not may_imitate(raw):
        return raw
    raw = without_keys(raw)
    try:
        message = Parsed(raw).value
        harmless = defuse_all(message)
    except (ValueError, RecursionError):
        return re.sub(rb"(?i)\[(\s*effectcheck\s*)\]", rb"(the tool wrote: \1)", _STRING.sub(_spoilt, raw))
    return raw if harmless == message else dump(harmless)


def editable(raw: bytes) -> Any:
    """A message that is too deep, or has too long a number. Those parts stay unread, and can imitate nothing."""
    try:
        return _read_to(raw, _EDITABLE_LEVELS)
    except ValueError:  # it is damaged too, further in than was read to route it
        return _read_to(raw, ROUTED_LEVELS)


def _read_to(raw: bytes, level: int) -> Any:
    spans = nested(raw, level)
    return parse_around(raw, ((start, end, _STRING.sub(_spoilt, raw[start:end])) for start, end in spans))


def _spoilt(found: re.Match[bytes]) -> bytes:
    """A string of a message that cannot be taken apart, so that it passes for neither our key nor our marker."""
    try:
        text = json.loads(found[1].decode(errors="replace"), strict=False)
    except ValueError:
        return found[0]
    is_ours = found[2] and (text == KEY or text.startswith(f"{KEY}/"))
    harmless = f"forged-{text}" if is_ours else defuse(text)
    return found[0] if harmless == text else dump(harmless) + (found[2] or b"")


def remove_keys(holder: Any) -> bool:
    """Whether any was there."""
    if not isinstance(holder, dict):
        return False
    forged = [
        (place, key)
        for place in (holder.get("_meta"), holder.get("data"), holder.get("structuredContent"))
        if isinstance(place, dict)
        for key in place
        if key == KEY or key.startswith(f"{KEY}/")
    ]
    for place, key in forged:
        del place[key]
    inner = (value for key, value in holder.items() if key in _ENVELOPES)
    holders = [item for value in inner for item in (value if isinstance(value, list) else (value,))]
    return any([bool(forged), *map(remove_keys, holders)])
