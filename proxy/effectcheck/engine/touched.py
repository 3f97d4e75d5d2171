"""Names what a call's looks were aimed at, so that all calls on one thing can be found. No verdict rests on it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from effectcheck.core import subject_names
from effectcheck.core.observation import Absent, Found
from effectcheck.core.observer import Observer, Subject
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.redact import Redactor
from effectcheck.engine.checks import differs
from effectcheck.engine.looks import LookPair

_MAX_NAMES = 100
_TABLE = r"""((?:\w+|"[^"]+"|`[^`]+`)(?:\.(?:\w+|"[^"]+"|`[^`]+`))?)"""
_READ = lazy_pattern(rf"\bFROM\s+{_TABLE}", re.IGNORECASE)
_WRITTEN = lazy_pattern(
    r"\b(?:INTO|DELETE\s+FROM|UPDATE(?:\s+OR\s+\w+)?|TRUNCATE(?:\s+TABLE)?|TABLE(?:\s+IF(?:\s+NOT)?\s+EXISTS)?)"
    rf"\s+(?:ONLY\s+)?(?!(?:SET|CASCADE|RESTRICT|NO|OF|ON)\b){_TABLE}",
    re.IGNORECASE,
)
_TEXT_OR_COMMENT = lazy_pattern(r"'[^']*'|--.*")
_KEY = lazy_pattern(r"\b(\w+)\s*=\s*:(\w+)")


def touched(pairs: Iterable[LookPair], redactor: Redactor) -> dict[str, str]:
    """The name of each subject, with what the looks show has become of it. That is empty if they do not tell."""
    found: dict[str, str] = {}
    for pair in pairs:
        if pair.query is None or not isinstance(pair.observer, Observer):
            continue
        with suppress(Exception):  # the look itself reports an observer's fault
            names = _names(pair, pair.named or pair.observer.subject(pair.query), redactor)[:_MAX_NAMES]
            kind = _kind(pair) if len(names) == 1 else ""
            for name in map(redactor.text, names):
                if found.get(name, "") in ("", "unchanged"):
                    found[name] = kind
    return found


def _kind(pair: LookPair) -> str:
    if pair.after is None:
        return ""
    kinds = {(Absent, Found): "added", (Found, Absent): "removed"}
    changed = {True: "changed", False: "unchanged", None: ""}[differs(pair.before, pair.after, pair.probe.compared)]
    return kinds.get((type(pair.before), type(pair.after)), changed)  # type: ignore[arg-type]


def _names(pair: LookPair, subject: Subject, redactor: Redactor) -> list[str]:
    query = pair.query
    if subject[0] == "file" and len(paths := getattr(query, "paths", ())) > 1:
        return list(paths)
    if subject[0] in ("file", "git", "http", "browser"):
        return [subject_names.of_place(subject)]
    if subject[0] == "kubernetes":
        return ["/".join(subject)]
    if subject[0] == "sql" and hasattr(query, "statement"):
        tables = _WRITTEN.findall(_TEXT_OR_COMMENT.sub("", query.statement))
        return list(dict.fromkeys(_table(subject, name) for name in tables)) or [subject_names.of_place(subject)]
    asked: dict[str, Any] = redactor.value(msgspec.to_builtins(query, enc_hook=str))
    if subject[0] == "sql":
        read, params = _READ.search(query.query), asked["params"]
        key = {column: params[name] for column, name in _KEY.findall(query.query) if name in params}
        return [subject_names.of_record(_table(subject[:-2], read[1]), key)] if read else []
    if subject[0] in ("tool", "grpc"):
        return [subject_names.of_record(subject[-2], asked.get("arguments") or asked.get("request"))]
    return [subject_names.of_record(pair.probe.source.name, {name: value for name, value in asked.items() if value})]


def _table(database: Subject, name: str) -> str:
    return subject_names.of_table(subject_names.of_place(database), re.sub('["`]', "", name))
