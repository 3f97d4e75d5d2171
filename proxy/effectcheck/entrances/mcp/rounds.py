"""Links a round that asks for input to the request that answers it."""

from typing import Any, TypeVar

from msgspec.structs import replace

from effectcheck.core.call import Call, Caller
from effectcheck.core.fingerprints import fingerprint
from effectcheck.engine.mutation import Mutation

T = TypeVar("T")

MAX_QUESTIONS = 1000
"""Of one server. Past it the oldest is judged when `follow_up` ends, and its next round as a new call."""


class Rounds:
    def __init__(self) -> None:
        self._paused: dict[str, Mutation] = {}
        """A call that is forgotten here is still judged, when its pause is over."""
        self._answers: dict[str, Any] = {}
        """By `requestState`, the answers that the caller had given when the server made that state."""

    def answers_before(self, state: Any) -> Any:
        """A state differs from one attempt to the next, so the retry guard compares the answers that it stands for."""
        return self._answers.get(state, state) if isinstance(state, str) else state

    def asked(self, call: Call, question: dict[str, Any] | None, paused: Mutation | None) -> None:
        """`question` is the result that asks for input, or None for the error that asks the user to visit a URL."""
        state = question and question.get("requestState")
        if isinstance(state, str):
            _keep(self._answers, state, call.more_input)
        if paused:
            _keep(self._paused, _key(call, state, answers=question is not None), paused)

    def resumed(self, call: Call, params: dict[str, Any]) -> Mutation | None:
        """The paused call that this request goes on with."""
        if not self._paused:
            return None
        answers = "inputResponses" in params or "requestState" in params
        return self._paused.pop(_key(call, params.get("requestState"), answers=answers), None)


def _key(call: Call, state: Any, *, answers: bool) -> str:
    return fingerprint(replace(call, more_input=state, caller=Caller()), call.run, answers)


def _keep(kept: dict[str, T], key: str, value: T) -> None:
    if len(kept) >= MAX_QUESTIONS:
        del kept[next(iter(kept))]
    kept[key] = value
