"""Which of the possible looks a call gets. There is room for only a few, so what they have shown so far decides."""

from collections.abc import Collection, Iterable

from effectcheck.engine.inference.candidates import Candidate
from effectcheck.engine.inference.memory import LookHistory, ToolHistory

_UNTRIED = LookHistory()


def most_promising(
    candidates: Iterable[Candidate], history: ToolHistory, moving: Collection[str], *, among: int
) -> list[Candidate]:
    """The best first. `moving` has the reads that have changed with any tool's call.

    Only the `among` likeliest are ever tried, or a server with many reads would be searched for good.
    """

    def past(candidate: Candidate) -> LookHistory:
        return history.looks.get(candidate.name, _UNTRIED)

    def promise(candidate: Candidate) -> tuple[bool, bool, bool, int]:
        look = past(candidate)
        return look.has_held, look.has_shown, candidate.fits, 0 if look.has_shown else -look.tries

    unique: dict[str, Candidate] = {}
    for one in sorted(candidates, key=lambda one: (one.fits, one.rank), reverse=True):
        unique.setdefault(repr(one.query), one)
    likely = [one for one in list(unique.values())[:among] if not history.has_given_up(one.name)]
    if any(past(one).has_held for one in likely):
        likely = [one for one in likely if past(one).has_shown or one.is_repeat]
    elif any(one.fits and not past(one).tries for one in likely) or any(past(one).has_shown for one in likely):
        # A read of another name is tried only once those that fit by name have shown nothing.
        likely = [one for one in likely if one.fits or past(one).has_shown or one.aim.label in moving]
    return sorted(likely, key=promise, reverse=True)
