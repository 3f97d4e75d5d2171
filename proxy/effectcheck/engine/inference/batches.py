"""A call that writes several things, where the server's read takes one at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from effectcheck.compare.inferred.terms import Comparison, Grade, Sent
from effectcheck.core.actions import Action, identifier_kind
from effectcheck.core.records import InferredLook
from effectcheck.engine.inference.candidates import Candidate
from effectcheck.engine.inference.memory import ToolHistory
from effectcheck.engine.inference.witnesses import ReadWitness, Witness


class ReadOfOne(NamedTuple):
    candidate: Candidate
    args: Mapping[str, Any]
    """The call's, as if it wrote only this thing."""


def reads_for_each(
    sent: Sent, others: Iterable[Candidate], room: int, reads_for: Callable[[Sent], Iterable[Candidate]]
) -> list[ReadOfOne]:
    """A read for each of the first things, and for the last. Empty if one of the `others` asks for them all."""
    batch = _batch_in(sent)
    if not batch or room < 2 or any(_asks_by(one, batch) for one in others):
        return []
    items, reads = sent.args[batch], []
    for item in items if len(items) <= room else [*items[: room - 1], items[-1]]:
        args = {**sent.args, batch: [item]}
        found = [one for one in reads_for(replace(sent, args=args)) if one.fits and _asks_by(one, batch)]
        if not found:
            return []
        best = max(found, key=lambda one: one.rank)
        reads.append(ReadOfOne(replace(best, name=f"{best.name} (for each)"), args))
    # Of two records for one thing, only the later would show.
    return reads if len({repr(read.candidate.query) for read in reads}) == len(reads) else []


def _batch_in(sent: Sent) -> str:
    """The one argument that lists several things, or their identifiers. Empty if there is none."""
    lists = {name: value for name, value in sent.args.items() if isinstance(value, list) and len(value) > 1}
    # The bare ids that a new thing is sent are those of other things.
    takes_ids = sent.wording.action is not Action.CREATE
    names = [
        name for name, items in lists.items() if isinstance(items[0], dict) or (takes_ids and identifier_kind(name))
    ]
    return names[0] if len(names) == 1 else ""


def _asks_by(candidate: Candidate, batch: str) -> bool:
    return candidate.aim.at_one_thing and any(path.partition(".")[0] == batch for path in candidate.aim.address)


class BatchWitness(Witness):
    """One read for each of the things. It can vouch for the call only if it has read them all."""

    reveal = is_of_the_thing = is_second_hand = True

    def __init__(self, reads: Sequence[tuple[ReadWitness, Mapping[str, Any]]], history: ToolHistory) -> None:
        """Each read comes with the call's arguments for its thing."""
        super().__init__(reads[0][0].name, history)
        self.pairs = [pair for read, _ in reads for pair in read.pairs]
        self._reads = reads

    def _compare(self, sent: Sent) -> Comparison:
        for read, args in self._reads:
            read.compare(replace(sent, args=args))
        found = [read.comparison for read, _ in self._reads]
        grades = {one.grade for one in found}
        worst = max(grades)
        if worst is Grade.HOLDS and Grade.UNCHANGED in grades:
            worst = Grade.WRONG  # it worked for one thing, and not for another
        elif worst is Grade.HOLDS and (len(grades) > 1 or len(found) < len(sent.args[_batch_in(sent)])):
            worst = Grade.PARTLY
        remarks = [remark for one in sorted(found, key=lambda one: -one.grade) for remark in one.remarks]
        # The things themselves tell the redactor which of their values are secrets.
        things = [side for one in found for side in (one.before, one.after) if side is not UNSET]
        return Comparison(grade=worst, changed=any(one.changed for one in found), remarks=remarks, after=things)

    def recorded(self, redacted: Callable[[Any], Any]) -> Iterator[InferredLook]:
        """Nothing, since a rule that was learned from these looks would check only the first few things."""
        return iter(())
