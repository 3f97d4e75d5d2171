"""From a call's live data to its records: redacted, bounded, and with `record: digests` only digests."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from effectcheck.core.call import Receipt
from effectcheck.core.changes import NOT_ALLOWED
from effectcheck.core.claims import Claims
from effectcheck.core.excerpts import fields_of_both
from effectcheck.core.observation import Absent, Found, Unavailable, as_data
from effectcheck.core.observer import Subject
from effectcheck.core.records import Standing
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Evidence, Status, Verdict
from effectcheck.engine.checks import Seen
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.looks import LookPair

_BASE32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_PAIRS = [first + second for first in _BASE32 for second in _BASE32]
_last_id = 0
_ONLY_DIGESTS = "The details hold values, and only digests are recorded."
_NAMES = ("source", "kind", "table", "columns")
"""The parts of a change that come from a config or a schema, and not from the data."""


def new_id(now: float) -> str:
    """A ULID. Those of one process only ever rise."""
    global _last_id
    fresh = int(now * 1000) << 80 | int.from_bytes(os.urandom(10)) >> 1
    # A random step, since verifiers on two threads, or on two sides of a fork, may start from the same last id.
    number = _last_id = max(_last_id + 1 + fresh % 2**48, fresh)
    return "".join([_PAIRS[number >> shift & 1023] for shift in range(120, -1, -10)])


class RecordFilter:
    """Makes the values of one call fit for the ledger."""

    def __init__(self, redactor: Redactor, *, values: bool) -> None:
        self._redactor = redactor
        self.values = values

    def value(self, value: Any) -> Any:
        # Redacted first, since a digest of a short secret can be reversed.
        redacted = self._redactor.value(value)
        return redacted if self.values else _digest(redacted)

    def subjects(self, subjects: Sequence[Subject]) -> tuple[Subject, ...]:
        """Part by part, so that a prefix stays a prefix. A subject may hold a source's password."""
        return tuple([tuple(map(_short_digest, subject)) for subject in subjects])

    def reply(self, receipt: Receipt, claims: Claims | None) -> tuple[Any, Any]:
        """The tool's reply, with its claims and without."""
        parts = {"text": receipt.text, "json": receipt.json, "status": receipt.status}
        claim = self._redactor.value({name: part for name, part in parts.items() if part not in (None, "")})
        if not self.values:
            return _digest(claim), None
        stripped = dict(claim)
        text = claim.get("text")
        if claims and isinstance(text, str):
            stripped["text"] = claims.strip(text)
        if claims and isinstance(body := claim.get("json"), dict):
            mirror = {key: stripped["text"] for key, item in body.items() if text is not None and item == text}
            stripped["json"] = {key: mirror.get(key, item) for key, item in claims.strip_object(body).items()}
        return claim, stripped

    def observations(self, evaluations: Sequence[Evaluation], inferred: Sequence[LookPair] = ()) -> Any:
        if not self.values:
            return None
        if inferred:
            return {"inferred": [self._looks(inferred)]}
        return {i.postcondition.name: [self._looks(pairs) for _, pairs in i.witnesses] for i in evaluations}

    def verdict(self, verdict: Verdict) -> Verdict:
        if self.values:
            return verdict
        summary = f"{verdict.reason}. {_ONLY_DIGESTS}"
        plain = verdict.status is Status.VERIFIED or not verdict.evidence
        changes = verdict.changes and tuple(
            {key: value if key in _NAMES or value is None else _digest(value) for key, value in change.items()}
            for change in verdict.changes
        )
        summary = verdict.summary if plain and not verdict.watched else summary
        return replace(verdict, evidence=self.evidence(verdict.evidence), summary=summary, changes=changes)

    def standing(self, standing: Standing) -> Standing:
        if not self.values and NOT_ALLOWED in standing.summary:
            standing = replace(standing, summary=f"Not met. {_ONLY_DIGESTS}")
        return replace(standing, evidence=self.evidence(standing.evidence))

    def evidence(self, evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        if self.values:
            return evidence
        return tuple(
            replace(
                witness,
                looks=tuple(replace(look, query=_digest(look.query)) for look in witness.looks),
                checks=tuple(
                    replace(c, cause="", message="", expected=_digest(c.expected), observed=_digest(c.observed))
                    for c in witness.checks
                ),
            )
            for witness in evidence
        )

    def _looks(self, pairs: Sequence[LookPair]) -> dict[str, Any]:
        before, after = {}, {}
        for pair in pairs:
            name = pair.probe.name
            if isinstance(pair.before, Found) and isinstance(pair.after, Found):
                before[name], after[name] = fields_of_both(_fields(pair.before), _fields(pair.after), self._redactor)
                continue
            if pair.before:
                before[name] = self._seen(pair.before)
            if pair.after:
                after[name] = self._seen(pair.after)
        return {"before": before, "after": after}

    def _seen(self, seen: Seen) -> Any:
        """Its fields, or why there are none."""
        if not isinstance(seen, (Found, Absent)):
            return self._redactor.text(seen.cause if isinstance(seen, Unavailable) else str(seen))
        return self._redactor.value(_fields(seen))


def _fields(seen: Found | Absent) -> dict[str, Any]:
    return {name: value for name, value in as_data(seen).items() if not isinstance(value, Absent)}


def _digest(value: Any) -> Any:
    return value if value is UNSET else f"sha256:{hashlib.sha256(ascii(value).encode()).hexdigest()}"


@lru_cache(maxsize=64)
def _short_digest(part: str) -> str:
    """Most subjects open with the same parts."""
    return str(_digest(part)[7:23])
