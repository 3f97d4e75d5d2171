"""The built-in source `submitted`: observations that were handed in through the control API."""

from msgspec import Struct

from effectcheck.core.observation import Absent, Found, Observation, Unavailable
from effectcheck.core.observer import Look, Observer
from effectcheck.core.records import Submission


class SubmittedSource(Struct):
    submissions: list[Submission] = []
    now: float = 0


class SubmittedQuery(Struct):
    witness: str


class SubmittedObserver(Observer):
    Source = SubmittedSource
    Query = SubmittedQuery
    fields = frozenset({"text", "json"})
    second_hand = True

    async def observe(self, query: SubmittedQuery, look: Look) -> Observation:
        submission = next((s for s in self.source.submissions if s.witness == query.witness), None)
        if submission is None:
            return Unavailable(f"{query.witness} has submitted nothing since the run's last write")
        if submission.expires <= self.source.now:
            return Unavailable(f"what {query.witness} submitted has expired")
        if submission.fields is None:
            return Absent(f"{query.witness} says that it does not exist")
        missing = {name: Unavailable(f"{query.witness} submitted no {name}") for name in self.fields}
        return Found({**missing, **submission.fields})
