"""The three kinds of witness that inference has: a read of the server's own, the named files, and a watched source."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.answers import compare_answers
from effectcheck.compare.inferred.files import File, compare_files
from effectcheck.compare.inferred.terms import Aim, Comparison, Field, Grade, Remark, Sent, Trace
from effectcheck.compare.inferred.watched import compare_changes
from effectcheck.config.rules import Probe, Source
from effectcheck.core.actions import Action
from effectcheck.core.claims import leaves
from effectcheck.core.observation import Absent, Found, Unavailable, Undecidable
from effectcheck.core.observer import HAS_MORE
from effectcheck.core.records import InferredLook
from effectcheck.engine.checks import Seen
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.inference.candidates import Candidate
from effectcheck.engine.inference.memory import MAX_FRUITLESS, LookHistory, Memory, ToolHistory
from effectcheck.engine.looks import LookPair
from effectcheck.engine.plan import Plan
from effectcheck.engine.watched_sources import WatchedSource

_FIELDS = {
    "tool": frozenset({"text", "json", HAS_MORE}),
    "http": frozenset({"text", "json", HAS_MORE}),
    "grpc": frozenset({"json", HAS_MORE}),
    "file": frozenset({"bytes", "fingerprint"}),
}


class Witness(ABC):
    pairs: Sequence[LookPair] = ()
    reveal = False
    is_of_the_thing = False
    """It looks at the very thing that the call names."""
    is_second_hand = False
    """It is the server's own word."""
    fits = True
    """The same as `Candidate.fits`."""
    is_late = False
    """The receipt led to it, so it has no look before."""

    def __init__(self, name: str, history: ToolHistory) -> None:
        self.name = name
        self.comparison = Comparison(grade=Grade.NOTHING)
        self.obstacle = ""
        """Why it could not look, or compare."""
        self._history = history.looks.of(name, LookHistory)

    def compare(self, sent: Sent) -> None:
        try:
            self.comparison, self.obstacle = self._compare(sent), ""
        except Undecidable as error:
            self.comparison, self.obstacle = Comparison(grade=Grade.NOTHING), str(error)
        except RecursionError:
            self.comparison, self.obstacle = Comparison(grade=Grade.NOTHING), "the data is nested too deeply"

    def learn(self, sent: Sent) -> None:
        self._history.note(self.comparison, sent)

    def misses(self) -> list[Trace]:
        """The texts that it does not show, though it has shown those of the same arguments before."""
        return [trace for trace in self.comparison.traces if not trace.is_there and self._history.usually_shows(trace)]

    def keep_if_trusted(self) -> None:  # noqa: B027 (only a read has anything to go by)
        """No look has shown the call's effect. A tool that never works must not outlast the look that says so."""

    @abstractmethod
    def _compare(self, sent: Sent) -> Comparison:
        """Raises `Undecidable`."""

    @abstractmethod
    def recorded(self, redacted: Callable[[Any], Any]) -> Iterator[InferredLook]: ...

    def _record(self, kind: str, redacted: Callable[[Any], Any], **more: Any) -> InferredLook:
        found = self.comparison
        sides = {name: redacted(side) for name in ("before", "after") if (side := getattr(found, name)) is not UNSET}
        known = {"thing": redacted(found.thing), "places": redacted(found.places), **sides, **more}
        return InferredLook(name=self.name, kind=kind, shows=found.grade.name.lower(), changed=found.changed, **known)

    def _with_history(self, aim: Aim) -> Aim:
        history = self._history
        return replace(aim, has_moved=history.has_moved, has_held=history.has_held, places=history.places)


class ReadWitness(Witness):
    reveal = is_second_hand = True

    def __init__(self, candidate: Candidate, source: Source, history: ToolHistory, memory: Memory) -> None:
        super().__init__(candidate.name, history)
        self.pairs = [_pair(candidate, source)]
        self.is_of_the_thing = candidate.aim.at_one_thing
        self.fits = candidate.fits
        self._candidate = candidate
        self._memory = memory
        aim = candidate.aim
        self._read = f"GET {sorted(aim.nouns)} {aim.at_one_thing}" if candidate.kind == "http" else aim.label

    def _compare(self, sent: Sent) -> Comparison:
        pair, aim = self.pairs[0], self._with_history(self._candidate.aim)
        aim = replace(aim, known_fields=aim.known_fields.union(self._memory.fields.get(self._read, ())))
        after = _seen(pair.after, aim.label)
        if self.is_late:
            return compare_answers(sent, aim, None, after)
        return compare_answers(sent, aim, _seen(pair.before, aim.label), after)

    def learn(self, sent: Sent) -> None:
        super().learn(sent)
        self._history.has_shown |= self.is_of_the_thing and bool(self.comparison.changed)
        if self.pairs[0].timed_out:  # such as a stream, which would hold up each call for the whole budget
            self._history.tries += MAX_FRUITLESS
        self._memory.note_fields(self._read, self.comparison.fields)
        if self.comparison.changed and not sent.crowded and self._candidate.kind != "http":
            self._memory.moving.is_first(self._candidate.aim.label)

    def keep_if_trusted(self) -> None:
        candidate = self._candidate
        self._history.has_shown |= candidate.kind == "http" or candidate.aim.label in self._memory.moving

    def recorded(self, redacted: Callable[[Any], Any]) -> Iterator[InferredLook]:
        candidate = self._candidate
        yield self._record(
            candidate.kind, redacted, query=redacted(candidate.template), address=sorted(candidate.aim.address)
        )


class FilesWitness(Witness):
    NAME = "the files that it names"

    is_of_the_thing = True

    def __init__(self, looks: Sequence[tuple[Candidate, Source]], history: ToolHistory, memory: Memory) -> None:
        super().__init__(self.NAME, history)
        self.pairs = [_pair(*look) for look in looks]
        self._candidates = [candidate for candidate, _ in looks]
        self._memory = memory

    def _compare(self, sent: Sent) -> Comparison:
        files = []
        for candidate, pair in zip(self._candidates, self.pairs, strict=True):
            (name,) = candidate.aim.address
            before, after = (_content(_seen(side, "the file")) for side in (pair.before, pair.after))
            is_output = self._history.has_moved or candidate.query["path"] in self._memory.outputs
            files.append(File(Field(name, name, sent.args[name]), before, after, is_output))
        found = compare_files(sent, files)
        # A relative path may lead elsewhere for the server, until a file has been seen to move with its calls.
        is_a_guess = any(candidate.aim.may_lag for candidate in self._candidates) and not self._memory.outputs
        return Comparison(grade=Grade.NOTHING, changed=False) if is_a_guess and not found.changed else found

    def learn(self, sent: Sent) -> None:
        super().learn(sent)
        for candidate, pair in zip(self._candidates, self.pairs, strict=True):
            if pair.before != pair.after and not sent.crowded:
                self._memory.outputs.is_first(candidate.query["path"])

    def recorded(self, redacted: Callable[[Any], Any]) -> Iterator[InferredLook]:
        for candidate, pair in zip(self._candidates, self.pairs, strict=True):
            root = pair.probe.source.observer.source.root  # type: ignore[union-attr]
            sides = {"before": isinstance(pair.before, Found), "after": isinstance(pair.after, Found)}
            yield self._record(
                "file", redacted, query=candidate.template, root=root, address=[*candidate.aim.address], **sides
            )


class WatchWitness(Witness):
    def __init__(self, footprint: Footprint, source: WatchedSource, history: ToolHistory, plan: Plan) -> None:
        super().__init__(source.name, history)
        self.reveal = source.watch.reveal == "values"
        self.is_a_database = source.watch.subject[0] != "file"
        self.has_given_up = history.has_given_up(source.name)
        self._footprint = footprint
        self._source = source
        self._plan = plan

    @property
    def has_moved(self) -> bool:
        """Whether this tool's calls have changed the source before."""
        return self._history.has_moved

    def _compare(self, sent: Sent) -> Comparison:
        changes = self._footprint.by_source[self.name]
        if isinstance(changes, Unavailable):
            raise Undecidable(changes.cause)
        aim, intention = self._with_history(Aim(label=self.name)), self._plan.intention
        found = compare_changes(sent, aim, self._plan.call.tool, changes, is_opaque=intention.is_opaque)
        if not changes and self._should_move(sent):
            words = (
                "Nothing that is watched has changed."
                if self._source.watch.reveal != "nothing"
                else "What you sent was not seen."
            )
            found.grade, found.remarks = Grade.UNCHANGED, [Remark(words, words)]
        return found

    def _should_move(self, sent: Sent) -> bool:
        if not self._plan.intention.is_opaque:
            return not self.has_given_up
        if sent.wording.action is Action.OTHER or self.is_a_database:
            return sent.wording.action is not Action.OTHER and self.is_a_database and "command" not in sent.args
        # A program may have been told to work elsewhere.
        root = "/" + "/".join(self._source.watch.subject[1:])
        paths = [
            path
            for _, value in leaves(sent.args)
            for path in re.findall(r"(?<![^\s'\"=])(?:/|~|\.\./|\$)[^\s'\"]*", str(value))
        ]
        is_here = all(f"{os.path.normpath(path)}/".startswith(f"{root}/") or path == "/dev/null" for path in paths)
        return is_here and (
            sent.wording.verb not in ("insert", "update", "delete", "create", "drop", "replace") or self.has_moved
        )

    def recorded(self, redacted: Callable[[Any], Any]) -> Iterator[InferredLook]:
        yield self._record("watch", redacted)


def _pair(candidate: Candidate, source: Source) -> LookPair:
    fields = _FIELDS[candidate.kind]
    probe = Probe(
        name=candidate.name,
        source=source,
        parameters=candidate.query,
        query_type=source.plugin.Query,
        known_fields=fields,
        needs_result=False,
        read_before=True,
        fields_before=fields,
        fields_after=fields,
        paths=frozenset(),
        compared=None,
    )
    assert source.observer
    pair = LookPair(probe, source.observer)
    pair.aim({})
    return pair


def _seen(seen: Seen | None, label: str) -> Found | Absent:
    if isinstance(seen, Found | Absent):
        return seen
    raise Undecidable(seen.cause if isinstance(seen, Unavailable) else str(seen or f"{label} was not looked at"))


def _content(seen: Found | Absent) -> Any:
    if isinstance(seen, Absent):
        return MISSING
    content = seen.fields["bytes"] if isinstance(seen.fields["bytes"], bytes) else seen.fields["fingerprint"]
    if isinstance(content, Unavailable):
        raise Undecidable(content.cause)
    return content
