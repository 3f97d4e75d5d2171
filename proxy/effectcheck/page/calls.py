"""What opens under a call's row: the claim, the receipt and the evidence."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import UNSET

from effectcheck.core.records import Entry
from effectcheck.core.redact import REDACTED, Redactor, as_text
from effectcheck.core.verdict import Check, Evidence, Looked, Outcome, Reason, Verdict
from effectcheck.ledger.subjects import subjects_of
from effectcheck.page import changes
from effectcheck.page.diff import Data, diff, shown, visible

_MAX_SUBJECTS = 12
_MAX_DEPTH = 3
_LITERAL = re.compile(
    r"""b(['"])((?:(?!\1)[^\\]|\\[\\'nrt]|\\x[0-9a-f]{2})*)(?:\1|\\?x?\w?(… \([\d,]+ characters\)))"""
)
_ALIKE = "They differ only in a part that is redacted, or was not kept."


def has_no_rule(entry: Entry) -> bool:
    return entry.verdict.basis == "inferred" or entry.verdict.reason is Reason.NO_RULE


def details(revisions: Sequence[Entry]) -> Data:
    """`revisions` are a call's verdicts, oldest first."""
    entry = revisions[-1]
    verdict, intent = entry.verdict, entry.intent
    aimed_at = entry.touched or intent.touched
    observations = entry.observations if aimed_at else _without_literals(entry.observations)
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
        "evidence": witnesses(_telling(verdict), observations, inferred=verdict.basis == "inferred"),
        "subjects": [name for name in subjects_of(entry) if name in aimed_at or not verdict.watched][:_MAX_SUBJECTS],
        "watched": changes.of_call(entry),
        "no_rule": has_no_rule(entry),
        "revisions": [
            {"at": e.ended, "status": e.verdict.status, "reason": e.verdict.reason, "summary": e.verdict.summary}
            for e in (revisions if len(revisions) > 1 else ())
        ],
    }


def _telling(verdict: Verdict) -> list[Evidence]:
    """Inference has a witness for each watched source. One that saw no change, where another did, would mislead."""
    if verdict.basis == "rule" or not verdict.changes:
        return list(verdict.evidence)
    watchers = [witness for witness in verdict.evidence if not witness.looks]
    moved = {change["source"] for change in verdict.changes}
    still = [witness for witness, each in zip(watchers, verdict.watched, strict=False) if each.source not in moved]
    return [each for each in verdict.evidence if each.outcome is not Outcome.UNDECIDABLE or each not in still]


def witnesses(evidence: Sequence[Evidence], observations: Any = None, *, inferred: bool = False) -> list[Data]:
    """Those that do not hold come first."""
    seen = {name: iter(looks) for name, looks in (observations or {}).items()}
    shared: Data = next(seen["inferred"], {}) if inferred and "inferred" in seen else {}
    found = []
    for witness in evidence:
        name = witness.obligation or witness.rule or ""
        observed: Data = next(seen.get(name, iter(())), {})
        if inferred:  # its witnesses' looks are recorded together
            names = {look.name for look in witness.looks}
            observed = {when: {n: each for n, each in looks.items() if n in names} for when, looks in shared.items()}
        found.append(
            {
                "kind": "inferred" if inferred else "obligation" if witness.obligation else "rule",
                "name": "" if inferred else name,
                "outcome": _outcome(witness.outcome, inferred),
                "looks": list(map(_look, witness.looks)),
                "checks": sorted((_check(check, inferred) for check in witness.checks), key=_holds),
                "fields": list(_fields(observed)),
            }
        )
    return sorted(found, key=_holds)


def _outcome(outcome: Outcome, inferred: bool) -> str:
    """A guess is never shown as a failure."""
    return (
        {Outcome.VIOLATED: "suspect", Outcome.UNDECIDABLE: "unconfirmed"}.get(outcome, outcome) if inferred else outcome
    )


def _holds(item: Data) -> bool:
    return bool(item["outcome"] == "holds")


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


def _check(check: Check, inferred: bool) -> Data:
    data: Data = {
        "expression": "" if inferred else visible(" ".join(check.expression.split())),
        "outcome": _outcome(check.outcome, inferred),
        "words": visible(check.message or check.cause or (check.expression if inferred else "")),
    }
    if check.expected == "" and isinstance(check.observed, str) and check.observed and check.observed in check.message:
        return data  # a pack's `fault(...) == ""`, whose sides only repeat its words
    if check.expected is not UNSET and check.observed is not UNSET:
        data["diff"] = lines = diff(check.expected, check.observed)
        if check.outcome is Outcome.VIOLATED and not any(line[0] in "-+" for line in lines):
            lines.append(("…", _ALIKE if _is_partial(check.expected) else "As text, they are the same.", "", ""))
    elif check.expected is not UNSET or check.observed is not UNSET:
        sides = (("-", check.expected), ("+", check.observed))
        data["diff"] = [(sign, "", "(nothing)" if value is UNSET else _value(value), "") for sign, value in sides]
    return data


def _is_partial(value: Any) -> bool:
    return any(mark in str(value) for mark in (REDACTED, "… ("))


def _value(value: Any) -> str:
    return visible(value) if isinstance(value, str) and "\n" in value else shown(value)


def _fields(seen: Any) -> Iterator[Data]:
    """What was read of each thing, before and after. A side is None where that field was not read."""
    before, after = _flat(seen.get("before", {})), _flat(seen.get("after", {}))
    for name in before | after:
        old, new = (_value(side[name]) if name in side else None for side in (before, after))
        if old is None or new is None:
            yield {"name": name, "sides": [old, new]}
        elif old == new:
            yield {"name": name, "sides": [old], "partial": _is_partial(old)}
        else:
            yield {"name": name, "diff": diff(before[name], after[name])}


def _flat(things: Data) -> Data:
    flat: Data = {}
    for name, fields in things.items():
        if isinstance(fields, dict):
            for key, value in fields.items():
                flat.update(_with_lines_apart(f"{name}.{key}", value, 0))
        else:
            flat[name] = f"({fields})"  # why there was no observation
    return flat


def _with_lines_apart(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Splits a value so that each text of many lines stands alone. As JSON it would be one long line."""
    if isinstance(value, dict | list) and depth < _MAX_DEPTH and "\\n" in repr(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _with_lines_apart(f"{name}.{key}", item, depth + 1)
    else:
        yield name, value


def _without_literals(stored: Any, key: str = "") -> Any:
    """The first release kept bytes as a Python literal, and gave a cut one the length of that literal."""
    if isinstance(stored, dict):
        return {name: _without_literals(item, name) for name, item in stored.items()}
    if isinstance(stored, list):
        return list(map(_without_literals, stored))
    if key == "bytes" and isinstance(stored, str) and (found := _LITERAL.fullmatch(stored)):
        with suppress(ValueError, SyntaxError):
            text = Redactor().text(as_text(ast.literal_eval(f"b{found[1]}{found[2]}{found[1]}")))
            return f"{text}… (a longer text)" if found[3] else text
    return stored
