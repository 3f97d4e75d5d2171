"""One call as the page shows it: a row of the timeline, and what opens under the row."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import UNSET, structs

from effectcheck.core.changes import in_words
from effectcheck.core.records import Entry
from effectcheck.core.redact import REDACTED
from effectcheck.core.verdict import Check, Evidence, Looked
from effectcheck.core.watcher import Change
from effectcheck.page.diff import diff, shown, visible

Data = dict[str, Any]

_HINT_CHARS = 80
_BYTES = re.compile(r"""b(['"])(?:(?!\1)[^\\]|\\[\\'nrtx])*\1""")


def row(entry: Entry) -> Data:
    verdict, intent = entry.verdict, entry.intent
    return {
        "id": verdict.id,
        "started": intent.started,
        "run": verdict.run,
        "tool": verdict.tool,
        "hint": _hint(intent.args),
        "status": verdict.status,
        "scope": verdict.scope,
        "reason": verdict.reason,
        "revision": verdict.revision,
        "layers": structs.asdict(verdict.layers),
    }


def details(revisions: Sequence[Entry]) -> Data:
    """`revisions` are a call's verdicts, oldest first."""
    entry = revisions[-1]
    verdict, intent = entry.verdict, entry.intent
    facts = {
        "Call": verdict.id,
        "Protocol": intent.wire,
        "Mode": intent.mode,
        "Scope": verdict.scope,
        "Changed": {True: "yes", False: "no", None: "not known"}[verdict.changed],
        "Took": f"{(revisions[0].ended - intent.started) * 1000:,.0f} ms" if entry.ended > intent.started else "",
        "Trace": intent.trace_id,
        "Reply": "never reached the caller" if entry.reply_lost else "",
    }
    return {
        "summary": visible(verdict.summary),
        "facts": [(name, fact) for name, fact in facts.items() if fact],
        "args": None if intent.args is None else shown(intent.args),
        "claim": _reply(entry.claim),
        "receipt": _reply(entry.receipt),
        "evidence": witnesses(verdict.evidence, entry.observations),
        "watched": [visible(source.in_words) for source in verdict.watched],
        "changes": list(map(_change, verdict.changes or ())),
        "revisions": [
            {"at": e.ended, "status": e.verdict.status, "reason": e.verdict.reason, "summary": e.verdict.summary}
            for e in (revisions if len(revisions) > 1 else ())
        ],
    }


def witnesses(evidence: Sequence[Evidence], observations: Any = None) -> list[Data]:
    """Those that do not hold come first."""
    seen = {name: iter(looks) for name, looks in (observations or {}).items()}
    found = []
    for witness in evidence:
        name = witness.obligation or witness.rule or ""
        found.append(
            {
                "kind": "obligation" if witness.obligation else "rule",
                "name": name,
                "outcome": witness.outcome,
                "looks": list(map(_look, witness.looks)),
                "checks": sorted(map(_check, witness.checks), key=_holds),
                "fields": list(_fields(next(seen.get(name, iter(())), {}))),
            }
        )
    return sorted(found, key=_holds)


def _change(change: Change) -> Data:
    """A row's `diff` has only the columns that differ."""
    data: Data = {"source": visible(change["source"]), "words": visible(in_words(change))}
    before, after = (change.get(side) for side in ("before", "after"))
    if isinstance(before, dict) and isinstance(after, dict):
        columns = change.get("columns") or ()
        data["diff"] = diff(*({name: row[name] for name in columns if name in row} for row in (before, after)))
    elif before or after:
        data["diff"] = [("-" if before else "+", "", shown(before or after), "")]
    return data


def _holds(item: Data) -> bool:
    return bool(item["outcome"] == "holds")


def _hint(args: Any) -> str:
    """The first short text among the arguments, which is most often the path or the name of the thing."""
    for value in args.values() if isinstance(args, dict) else ():
        if isinstance(value, str) and 0 < len(value) <= _HINT_CHARS and value.isprintable() and value != REDACTED:
            return value
    return ""


def _reply(reply: Any) -> str | None:
    if not isinstance(reply, dict):
        return None if reply is None else visible(str(reply))  # a digest
    text, data = reply.get("text"), reply.get("json")
    parts = [f"status {reply['status']}"] if "status" in reply else []
    if isinstance(text, str) and not (data is not None and text.lstrip().startswith(("{", "["))):
        parts.append(visible(text))
    if data is not None and not (isinstance(data, dict) and list(data.values()) == [text]):
        parts.append(shown(data))
    return "\n".join(parts)


def _look(look: Looked) -> Data:
    return {
        "name": look.name,
        "source": look.source,
        "kind": f"{look.kind}, second-hand" if look.second_hand else look.kind,
        "query": "" if look.query is None else shown(look.query),
    }


def _check(check: Check) -> Data:
    data: Data = {
        "expression": visible(" ".join(check.expression.split())),
        "outcome": check.outcome,
        "words": visible(check.message or check.cause),
    }
    if check.expected is not UNSET and check.observed is not UNSET:
        data["diff"] = diff(check.expected, check.observed)
    elif check.expected is not UNSET or check.observed is not UNSET:
        sides = (("-", check.expected), ("+", check.observed))
        data["diff"] = [(sign, "", "(nothing)" if value is UNSET else shown(value), "") for sign, value in sides]
    return data


def _fields(seen: Any) -> Iterator[Data]:
    """What was read of each thing, before and after. A side is None where that field was not read."""
    before, after = _flat(seen.get("before", {})), _flat(seen.get("after", {}))
    for name in before | after:
        old, new = (shown(side[name]) if name in side else None for side in (before, after))
        if old is None or new is None or old == new:
            yield {"name": name, "sides": [old, new]}
        else:
            yield {"name": name, "diff": diff(before[name], after[name])}


def _flat(things: Data) -> Data:
    flat: Data = {}
    for name, fields in things.items():
        if isinstance(fields, dict):
            flat |= {f"{name}.{key}": _as_text(value) if key == "bytes" else value for key, value in fields.items()}
        else:
            flat[name] = f"({fields})"  # why there was no observation
    return flat


def _as_text(stored: Any) -> Any:
    """The ledger keeps bytes as a Python literal, which hides their lines."""
    if isinstance(stored, str) and _BYTES.fullmatch(stored):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(stored).decode(errors="backslashreplace")
    return stored
