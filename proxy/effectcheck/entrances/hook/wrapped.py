"""Finds, in the ledger, the verdicts that proxies gave this session's MCP calls. A hook never judges those itself."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from effectcheck.core.records import Entry
from effectcheck.core.redact import REDACTED
from effectcheck.core.verdict import MARKER, Mode, Status
from effectcheck.entrances.hook.notes import McpCall
from effectcheck.ledger import Filter, Store
from effectcheck.protocols.hook.events import Event
from effectcheck.protocols.hook.words import plain_summary
from effectcheck_launcher.hook import digest

MAX_TOLD = 5
"""At one time."""

_MAX_COMPARED_CHARS = 200
_MAX_WAIT_SECONDS = 3600
"""Between a hook and its call, the user may be asked for consent."""


def note_of(event: Event) -> McpCall:
    return McpCall(_plain(event.tool), time.time(), _digests(event.args), event.is_from_script)


async def failures(ledger: Store, calls: Sequence[McpCall]) -> list[tuple[Entry, McpCall]]:
    """The FAILED and CONFLICT verdicts, each with its call. Raises `LedgerError`."""
    found = []
    for status in (Status.FAILED, Status.CONFLICT) if calls else ():
        async for entry in ledger.all_entries(Filter(status=status, since=calls[0].at)):
            call = next((call for call in reversed(calls) if _is_of(entry, call)), None)
            if call and entry.intent.mode is not Mode.SHADOW:
                found.append((entry, call))
    return found


def line_of(entry: Entry) -> str:
    return (
        f"{MARKER} {entry.verdict.status} in your earlier call to {entry.verdict.tool}: {plain_summary(entry.verdict)}"
    )


def _is_of(entry: Entry, call: McpCall) -> bool:
    intent = entry.intent
    if intent.client or not 0 <= intent.started - call.at < _MAX_WAIT_SECONDS:
        return False
    recorded = _digests(intent.args) if isinstance(intent.args, dict) else {}
    same_args = all(recorded[name] == call.args[name] for name in recorded.keys() & call.args.keys())
    return same_args and call.tool.endswith(f"_{_plain(intent.tool)}")


def _plain(name: str) -> str:
    """Clients put the server's name ahead of a tool's, and replace its punctuation."""
    return re.sub("[^a-z0-9]", "_", name.lower())


def _digests(args: Mapping[str, Any]) -> dict[str, str]:
    texts = {ascii(name): ascii(value) for name, value in args.items()}
    return {
        name: digest(text) for name, text in texts.items() if len(text) < _MAX_COMPARED_CHARS and REDACTED not in text
    }
