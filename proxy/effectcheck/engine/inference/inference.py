"""The postcondition of one call that no rule covers: it chooses the looks, takes them, and weighs what they show."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from effectcheck.compare.inferred.terms import Grade, Sent
from effectcheck.core.actions import Action
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.judge import Finding
from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Subject
from effectcheck.core.records import Inferred
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.inference.batches import BatchWitness, reads_for_each
from effectcheck.engine.inference.candidates import Candidate, new_keys
from effectcheck.engine.inference.choice import most_promising
from effectcheck.engine.inference.filling import values_in
from effectcheck.engine.inference.http_reads import HttpReads
from effectcheck.engine.inference.memory import Memory, ToolHistory, source_keys
from effectcheck.engine.inference.named_files import files_named, names_a_file
from effectcheck.engine.inference.sent import sent_by
from effectcheck.engine.inference.tool_reads import ToolReads
from effectcheck.engine.inference.weighing import finding_of
from effectcheck.engine.inference.witnesses import FilesWitness, ReadWitness, WatchWitness, Witness
from effectcheck.engine.looks import LookContext, LookPair, look_at
from effectcheck.engine.plan import Plan

_PAUSE_SECONDS = 0.1
"""Ahead of a second look at a thing that has not moved, in case its read lags."""
_AFTER_ANY_OF = (Reply.OK, Reply.ACCEPTED, Reply.ERROR)


class Inference:
    def __init__(self, plan: Plan, memory: Memory, context: LookContext, footprint: Footprint | None) -> None:
        self._plan = plan
        self._memory = memory
        self._context = context
        self._footprint = footprint
        self._settings = plan.config.settings
        self._history: ToolHistory = memory.tools.of(plan.intention.name, ToolHistory)
        caller = plan.call.caller
        self._tools = caller.server.tools if caller.server else caller.methods
        self._sent = sent_by(plan.call, plan.intention, self._tools.get(plan.call.tool, {}), context.clock.now())
        self._witnesses: list[Witness] = []
        self._http: HttpReads | None = None
        self._digest = hash(repr((plan.call.tool, plan.call.args)))
        self._begun: int | None = None
        """How many writes had begun at its look before. None when it is not between its looks."""
        self._crowded = self._has_twin = False
        self.has_seen_change = False

    @property
    def writes(self) -> bool:
        """Whether the call is known to."""
        has_changed = self._history.has_changed and not self._plan.intention.is_opaque
        return self._plan.is_known_write or self.has_seen_change or has_changed

    @property
    def pairs(self) -> list[LookPair]:
        return [pair for witness in self._witnesses for pair in witness.pairs]

    @property
    def written(self) -> list[LookPair]:
        """The looks at the very thing that the call names or, with none, those that showed a change."""
        aimed = [witness for witness in self._witnesses if witness.is_of_the_thing]
        moved = [witness for witness in self._witnesses if witness.comparison.changed]
        return [pair for witness in aimed or moved for pair in witness.pairs]

    async def choose(self) -> None:
        """The looks that need no receipt."""
        sent, call = self._sent, self._plan.call
        self._history.calls += 1
        if sent is None:
            return
        if not self._plan.intention.is_opaque:
            files = await self._files(sent) if names_a_file(sent) else []
            self._witnesses += files
            if call.wire == "http":
                self._http = HttpReads(call, sent, self._settings.upstream)
                self._add(self._http.before(), self._settings.infer_looks)
            elif self._tools:
                reads, values = self._reads(), values_in(sent.args)
                earlier = call.caller.reads.newest_first() if call.caller.reads else ()
                reads.note(earlier)
                found = [
                    *reads.filled(sent, values, self._proven(), self._memory.moving),
                    *reads.repeated(sent, values, earlier),
                ]
                self._add_batch(sent, found)
                self._add(found, self._settings.infer_looks - len(self.pairs))
        if self._footprint:
            self._witnesses += [
                WatchWitness(self._footprint, source, self._history, self._plan) for source in self._footprint.sources
            ]

    def subjects(self) -> list[Subject]:
        """Only the thing that the call names. To take turns on a list would put all of its writers in one line."""
        aimed = [witness for witness in self._witnesses if witness.is_of_the_thing and self.writes]
        return [subject for pair in (aimed[0].pairs if aimed else ()) if (subject := pair.subject())]

    async def look_before(self, deadline: float) -> None:
        memory = self._memory
        self._crowded, self._has_twin = bool(memory.running), self._digest in memory.running
        memory.running[self._digest] += 1
        self._begun = memory.begun = memory.begun + 1
        await look_at(self.pairs, "before", deadline, self._context)

    def give_up(self) -> None:
        """The call is no longer what its looks were chosen for, or is over."""
        self._sent = None
        self._leave()

    async def look_after(
        self, receipt: Receipt, deadline: float, also: "asyncio.Future[None] | None"
    ) -> Finding | None:
        """None if there is nowhere to look. `also` is the look at the watched sources."""
        try:
            if self._sent is None or receipt.reply not in _AFTER_ANY_OF:
                return None
            sent = self._sent if receipt.reply is Reply.ERROR else self._with_receipt(self._sent, receipt)
            await look_at(self.pairs, "after", deadline, self._context)
            if also:
                await also
            finding = self._weigh(sent)
            if receipt.reply is not Reply.ERROR and await self._look_again(deadline):
                finding = self._weigh(sent)
            if receipt.reply is Reply.OK and finding:
                self._learn(replace(sent, crowded=self._crowded))
            return finding
        finally:
            self._leave()

    def recorded(self, receipt: Receipt, redacted: Callable[[Any], Any]) -> Inferred:
        intention = self._plan.intention
        wire = self._plan.call.wire
        source = source_keys(wire, self._settings) if wire in ("http", "grpc") else None
        looks = tuple(look for witness in self._witnesses for look in witness.recorded(redacted))
        return Inferred(
            name=intention.name,
            action=intention.wording.action,
            verb=intention.wording.verb,
            writes=self.writes,
            looks=looks,
            source=source and redacted(source),
            error_by_words=receipt.error_by_words,
        )

    async def _files(self, sent: Sent) -> list[Witness]:
        launch, watched = self._memory.launch, self._footprint.sources if self._footprint else ()
        roots = await self._memory.roots(self._plan.call.caller.roots)
        roots += ["/" + "/".join(source.watch.subject[1:]) for source in watched if source.watch.subject[0] == "file"]
        cwd = Path.cwd() if self._plan.call.caller.in_process else launch.cwd if launch else None
        named = files_named(sent, roots, cwd)[: self._settings.infer_looks] if roots else []
        if not named or self._history.has_given_up(FilesWitness.NAME):
            return []
        looks = [(candidate, self._memory.source("file", self._settings, root)) for root, candidate in named]
        return [FilesWitness(looks, self._history, self._memory)]

    def _reads(self) -> ToolReads:
        plan, kind = self._plan, "grpc" if self._plan.call.wire == "grpc" else "tool"
        return self._memory.servers.of(id(self._tools), lambda: ToolReads(self._tools, kind, plan.reads_by_rule))

    def _proven(self) -> set[str] | None:
        """Once a look has shown all that this tool was sent, no others are tried."""
        looks = self._history.looks
        if not any(look.has_held for look in looks.values()):
            return None
        return {name.partition(" (")[0] for name, look in looks.items() if look.has_shown}

    def _add(self, candidates: Iterable[Candidate], room: int) -> None:
        history, memory = self._history, self._memory
        chosen = most_promising(candidates, history, memory.moving, among=3 * self._settings.infer_looks)
        for candidate in chosen[: max(0, room)]:
            source = memory.source(candidate.kind, self._settings)
            self._witnesses.append(ReadWitness(candidate, source, history, memory))

    def _add_batch(self, sent: Sent, others: Sequence[Candidate]) -> None:
        memory, history = self._memory, self._history
        room = self._settings.infer_looks - len(self.pairs) - any(one.fits for one in others)
        reads = reads_for_each(sent, others, room, lambda one: self._reads().filled(one, values_in(one.args), None, ()))
        if reads and not history.has_given_up(reads[0].candidate.name):
            source = memory.source(reads[0].candidate.kind, self._settings)
            each = [(ReadWitness(read.candidate, source, history, memory), read.args) for read in reads]
            self._witnesses.append(BatchWitness(each, history))

    def _with_receipt(self, sent: Sent, receipt: Receipt) -> Sent:
        """Add the looks that the receipt leads to. They take the place of the least likely ones."""
        if self._plan.intention.is_opaque or any(
            isinstance(one, ReadWitness) and one.is_late for one in self._witnesses
        ):
            return sent
        if receipt.status == 201 and sent.wording.verb == "post":
            sent = replace(sent, wording=replace(sent.wording, action=Action.CREATE))
        for witness in self._witnesses if receipt.status == 201 else ():
            # Some APIs forbid a read of what is not there yet. The status says that the thing is new.
            witness.is_late |= any(isinstance(pair.before, Unavailable) for pair in witness.pairs)
        keys = [key for key in new_keys(sent, receipt) if not (self._http and self._http.is_in_the_url(key))]
        early = list(self._witnesses)
        room = max(1, self._settings.infer_looks - min(1, len(self.pairs)))
        if self._http:
            self._add(self._http.after(sent, receipt, keys), room)
        elif keys and self._tools:
            self._add(
                self._reads().filled(sent, [*keys, *values_in(sent.args)], self._proven(), self._memory.moving), room
            )
        for witness in self._witnesses[len(early) :]:
            witness.is_late = True
        for witness in reversed(early):
            if witness.pairs and len(self.pairs) > self._settings.infer_looks:
                self._witnesses.remove(witness)
        if keys and sent.wording.action is not Action.SET:
            self._has_twin |= not self._memory.made.is_first(hash((self._digest, keys[0].field.value)))
        new_id = keys[0].field if keys else self._http.id_in_location(receipt) if self._http else None
        self._sent = replace(sent, new_id=new_id)
        return self._sent

    def _weigh(self, sent: Sent) -> Finding | None:
        memory = self._memory
        self._crowded |= self._begun != memory.begun
        self._has_twin |= memory.running[self._digest] > 1
        sent = replace(sent, crowded=self._crowded, has_twin=self._has_twin, now=self._context.clock.now())
        for witness in self._witnesses:
            witness.compare(sent)
        self.has_seen_change = any(witness.comparison.changed for witness in self._witnesses) and not self._crowded
        return finding_of(self._witnesses, self._context, writes=self.writes) if self._witnesses else None

    async def _look_again(self, deadline: float) -> bool:
        """Whether it did. That is only where nothing has moved, and as far as the count of looks allows."""
        still: Sequence[Witness] = [
            one
            for one in self._witnesses
            if one.comparison.grade in (Grade.UNCHANGED, Grade.WRONG)
            and not one.comparison.changed
            and isinstance(one, ReadWitness)
        ]
        pairs, clock = [pair for witness in still for pair in witness.pairs], self._context.clock
        has_room = len(self.pairs) + len(pairs) <= self._settings.infer_looks
        if not (pairs and has_room and self.writes) or clock.monotonic() + 4 * _PAUSE_SECONDS > deadline:
            return False
        await clock.sleep(_PAUSE_SECONDS)
        first = [pair.after for pair in pairs]
        await look_at(pairs, "after", deadline, self._context)
        for pair, seen in zip(pairs, first, strict=True):
            pair.after = seen if pair.timed_out else pair.after
        return True

    def _learn(self, sent: Sent) -> None:
        self._history.has_changed |= self.has_seen_change
        for witness in self._witnesses:
            witness.learn(sent)
            if witness.comparison.grade is Grade.UNCHANGED and not self.has_seen_change:
                witness.keep_if_trusted()

    def _leave(self) -> None:
        if self._begun is not None:
            self._crowded |= self._begun != self._memory.begun
            self._begun = None
            self._memory.running[self._digest] -= 1
            if not self._memory.running[self._digest]:
                del self._memory.running[self._digest]
