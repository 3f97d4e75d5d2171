"""What a later process needs to evaluate a postcondition again: its arguments, its receipt and its look before.

Unlike the rest of a record, a value here is kept whole or not at all. One that is left out reads as
unavailable, so a snapshot can cost a verdict and cannot falsify one.
"""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck.config.cel.reads import Trie, trie_of
from effectcheck.config.rules import Source
from effectcheck.core.observation import Absent, Found, Unavailable
from effectcheck.core.observer import Observer
from effectcheck.core.redact import Redactor
from effectcheck.engine.checks import Seen
from effectcheck.engine.evaluation import Evaluation, Observers, own_observer

MAX_VALUE_BYTES = 4 * 2**20

_ALWAYS_KEPT = frozenset({"sha256"})


class _KeptLook(Struct, omit_defaults=True):
    found: bool | None
    """None for a look that failed."""
    cause: str = ""
    values: dict[str, Any] = {}
    absent: dict[str, str] = {}
    unavailable: dict[str, str] = {}


class Snapshot(Struct, omit_defaults=True):
    name: str
    before: list[dict[str, _KeptLook]]
    """Per witness."""
    args: _KeptLook | None = None
    result: _KeptLook | None = None
    sources: dict[str, tuple[Any, str]] = {}
    """The settings and the folder of each source that a pack located."""
    digest: str = ""
    """For a rule of the user's: of its sources and queries, to notice that they were edited since."""
    conditions: list[str] = []
    """For a rule of the user's: its expressions."""
    watched: dict[str, bytes] = {}
    """For an obligation that reads `changes`: the state of each watched source."""
    not_watched: dict[str, str] = {}
    """Why that of the others could not be kept."""

    def arguments(self) -> Mapping[str, Any] | Unavailable:
        return _fields(self.args) if self.args and self.args.found else Unavailable("the arguments were not kept")

    def receipt(self) -> Mapping[str, Any]:
        return _fields(self.result) if self.result else {}

    def restore(self, evaluation: Evaluation) -> None:
        """Give the evaluation its look before."""
        for kept, (_, pairs) in zip(self.before, evaluation.witnesses, strict=False):
            for pair in pairs:
                if pair.probe.name in kept:
                    pair.before = _observation(kept[pair.probe.name])
        if evaluation.footprint and (self.watched or self.not_watched):
            failed = {name: Unavailable(cause) for name, cause in self.not_watched.items()}
            evaluation.footprint.baselines = {**self.watched, **failed}

    def observers(self, opened: list[Observer]) -> Observers:
        """Those that are made here are added to `opened`, for the caller to close."""

        def observer(source: Source) -> Observer | Unavailable:
            if source.observer or source.name not in self.sources:
                return own_observer(source)
            settings, folder = self.sources[source.name]
            try:
                settings = msgspec.convert(settings, source.plugin.Source, dec_hook=lambda kind, value: kind(value))
                opened.append(source.plugin(settings, Path(folder)))
            except (ValueError, TypeError):
                return own_observer(source)
            return opened[-1]

        return observer


def read(data: bytes | None) -> list[Snapshot]:
    return msgspec.msgpack.decode(data, type=list[Snapshot]) if data else []


def digest_of_looks(evaluation: Evaluation, source_digests: Mapping[str, str]) -> str:
    """A digest of where a rule looks for one call."""
    looks = [
        (
            pair.probe.name,
            pair.probe.source.digest or source_digests.get(pair.probe.source.name, pair.probe.source.kind),
            Redactor().value(msgspec.to_builtins(pair.query, enc_hook=str)),
        )
        for pair in evaluation.pairs
    ]
    return hashlib.sha256(ascii(looks).encode()).hexdigest()[:16]


class SnapshotWriter:
    """Takes snapshots, leaving out secrets, and with `record: digests` all values."""

    def __init__(self, redactor: Redactor, *, values: bool, source_digests: Mapping[str, str] | None = None) -> None:
        self._source_digests = source_digests
        self._redactor = redactor
        self._values = values

    def whole(self, evaluations: Sequence[Evaluation]) -> bytes:
        return msgspec.msgpack.encode([self._snapshot(evaluation) for evaluation in evaluations])

    def baseline(self, evaluation: Evaluation) -> bytes:
        """Of an obligation: only what it reads of `before`."""
        before = []
        for witness, pairs in evaluation.witnesses:
            read = trie_of({path for e in witness.expectations for path in e.that.reads.paths}).get("before", {})
            before.append(
                {
                    pair.probe.name: self._keep(pair.before, None if read is None else read[pair.probe.name])
                    for pair in pairs
                    if read is None or pair.probe.name in read
                }
            )
        states = (evaluation.footprint and evaluation.footprint.baselines) or {}
        snapshot = Snapshot(evaluation.postcondition.name, before)
        snapshot.watched = {name: state for name, state in states.items() if isinstance(state, bytes)}
        snapshot.not_watched = {name: state.cause for name, state in states.items() if isinstance(state, Unavailable)}
        return msgspec.msgpack.encode([snapshot])

    def may_keep(self, name: str, value: Any) -> bool:
        return self._values and self._redactor.leaves_alone({name: value})

    def _snapshot(self, evaluation: Evaluation) -> Snapshot:
        args = evaluation.args
        located = {
            pair.probe.source.name: (msgspec.to_builtins(observer.source, enc_hook=_plain), str(observer.folder))
            for pair in evaluation.pairs
            if pair.probe.source.observer is None and type(observer := pair.observer) is pair.probe.source.plugin
        }
        snapshot = Snapshot(
            name=evaluation.postcondition.name,
            before=[{p.probe.name: self._keep(p.before) for p in pairs} for _, pairs in evaluation.witnesses],
            args=self._keep(args if isinstance(args, Unavailable) else Found(args)),
            result=self._keep(Found(evaluation.result)),
            sources={name: source for name, source in located.items() if not self._why_not_kept(name, source)},
        )
        # Only the located sources of a built-in pack have neither, and its rules cannot be edited.
        sources = (pair.probe.source for pair in evaluation.pairs)
        if self._source_digests is not None and all(source.observer or source.digest for source in sources):
            snapshot.digest = digest_of_looks(evaluation, self._source_digests)
            snapshot.conditions = [e.that.text for witness, _ in evaluation.witnesses for e in witness.expectations]
        return snapshot

    def _keep(self, seen: Seen | None, read: Trie | None = None) -> _KeptLook:
        if not isinstance(seen, Found | Absent):
            cause = seen.cause if isinstance(seen, Unavailable) else str(seen or "it was not looked at")
            return _KeptLook(None, self._redactor.text(cause))
        kept = _KeptLook(isinstance(seen, Found), seen.cause if isinstance(seen, Absent) else "")
        for name, value in _pruned(seen.fields, read).items():
            if isinstance(value, Absent):
                kept.absent[name] = self._redactor.text(value.cause)
            elif cause := value.cause if isinstance(value, Unavailable) else self._why_not_kept(name, value):
                kept.unavailable[name] = self._redactor.text(cause)
            else:
                kept.values[name] = value
        return kept

    def _why_not_kept(self, name: str, value: Any) -> str:
        if not self._values and name not in _ALWAYS_KEPT:
            return f"the earlier {name} was not kept, since the ledger records only digests"
        try:
            if len(msgspec.msgpack.encode(value)) > MAX_VALUE_BYTES:
                return f"the earlier {name} was too large to keep"
            if not self._redactor.leaves_alone({name: value}):
                return f"the earlier {name} was not kept, since it may hold a secret"
        except (TypeError, ValueError, OverflowError, RecursionError):
            return f"the earlier {name} could not be kept"
        return ""


def _plain(value: Any) -> Any:
    if isinstance(value, Path | float):
        return str(value) if isinstance(value, Path) else float(value)
    return None


def _pruned(value: Any, read: Trie | None) -> Any:
    if read is None or not isinstance(value, Mapping):
        return value
    return {key: _pruned(value[key], below) for key, below in read.items() if key in value}


def _fields(kept: _KeptLook) -> dict[str, Any]:
    return {
        **kept.values,
        **{name: Absent(cause) for name, cause in kept.absent.items()},
        **{name: Unavailable(cause) for name, cause in kept.unavailable.items()},
    }


def _observation(kept: _KeptLook) -> Seen:
    if kept.found is None:
        return Unavailable(kept.cause)
    return Found(_fields(kept)) if kept.found else Absent(kept.cause, _fields(kept))
