"""Expectations against observations. Pure."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from effectcheck.config.cel.expression import Data, Expression, Lacking
from effectcheck.config.cel.reads import Trie
from effectcheck.config.cel.values import Unseen
from effectcheck.config.rules import Expectation
from effectcheck.config.template import Template, expressions_in
from effectcheck.core import excerpts, malformed
from effectcheck.core.observation import Absent, Found, Observation, Unavailable, Undecidable, as_data
from effectcheck.core.redact import Redactor, is_secret_name
from effectcheck.core.verdict import Check, Outcome

Seen = Observation | Undecidable

CANNOT_SAY = (Unseen, Lacking, Undecidable)


def check(expectation: Expectation, data: Data, redactor: Redactor) -> Check:
    that = expectation.that
    lacking = ""
    try:
        try:
            if that.holds(data):
                return Check(expression=that.text, outcome=Outcome.HOLDS, preserves=expectation.preserves)
        except Lacking as error:
            lacking = f"{error}."
            if that.sides and "after" not in that.sides[0].reads.variables:
                that.sides[0].value(data)  # if what is expected is missing too, nothing is known to be wrong
    except (Unseen, Undecidable) as error:
        undecided = unanswered(error, redactor, that.text, expectation.preserves)
        unparsed = _malformed(that, data)
        return replace(undecided, cause=" ".join([f"{undecided.cause}.", *unparsed])) if unparsed else undecided
    observed_things = (seen for moment in ("before", "after") for seen in data[moment].values())
    redactor = redactor.knowing(*(as_data(seen) for seen in observed_things if isinstance(seen, Found)))
    message, cause = _in_words(expectation, data)
    if unparsed := _malformed(that, data):
        cause = " ".join(filter(None, [cause, *unparsed]))
        if message or not lacking:  # `lacking` says it already
            message = " ".join(filter(None, [message, *unparsed]))
    expected, observed = _sides(that, data, redactor)
    return Check(
        expression=that.text,
        outcome=Outcome.VIOLATED,
        preserves=expectation.preserves,
        cause=redactor.text(cause),
        message=redactor.text(message or lacking),
        expected=expected,
        observed=observed,
    )


def unanswered(error: Exception, redactor: Redactor, expression: str = "", preserves: bool = False) -> Check:
    outcome = Outcome.UNAVAILABLE if isinstance(error, Unseen) else Outcome.UNDECIDABLE
    return Check(expression=expression, outcome=outcome, preserves=preserves, cause=redactor.text(str(error)))


def is_violated(expectation: Expectation, data: Data) -> bool:
    try:
        return not expectation.that.holds(data)
    except CANNOT_SAY as error:
        return isinstance(error, Lacking)


def differs(before: Seen | None, after: Seen | None, compared: Trie | None) -> bool | None:
    """Whether a thing changed, as far as the rule reads it. None if either look failed."""
    if not isinstance(before, (Found, Absent)) or not isinstance(after, (Found, Absent)):
        return None
    if type(before) is not type(after):
        return True
    return _differs(as_data(before), as_data(after), compared)


def _differs(before: Any, after: Any, compared: Trie | None) -> bool | None:
    if isinstance(before, Unavailable) or isinstance(after, Unavailable):
        return None
    if compared is None or not isinstance(before, (dict, Mapping)) or not isinstance(after, (dict, Mapping)):
        return bool(before != after)
    parts = {_differs(before.get(key, UNSET), after.get(key, UNSET), below) for key, below in compared.items()}
    return True if True in parts else None if None in parts else False


def warning(when: Expression, say: Template, data: Data, *, reveal: bool) -> str:
    """The sentence, if its condition is known to hold and the agent may read it."""
    with suppress(*CANNOT_SAY):
        if (reveal or not _shows_observations(say)) and when.holds(data):
            return say.text(data)
    return ""


def _malformed(that: Expression, data: Data) -> list[str]:
    """A sentence for each document that the expression reads, and that is there but cannot be parsed."""
    sentences, read = set(), {path[:3] for path in that.reads.paths if len(path) > 2}
    for moment, name, field in read:
        if (moment, name, "text") in read:
            continue  # the expression allows for a thing that is only text
        seen = data[moment].get(name) if moment in ("before", "after") else None
        if isinstance(seen, Found) and isinstance(value := seen.fields.get(str(field)), Absent):
            label = str(name) if moment == "after" else f"before.{name}"
            sentences.add(malformed.sentence(label, str(field), value.cause))
    return sorted(sentences - {""})


def _shows_observations(sentence: Template) -> bool:
    return any(expression.reads.variables & {"before", "after", "changes"} for expression in expressions_in(sentence))


def _in_words(expectation: Expectation, data: Data) -> tuple[str, str]:
    """The rule's own sentence, and the same again if it holds nothing that was observed."""
    if expectation.otherwise:
        with suppress(*CANNOT_SAY):
            text = expectation.otherwise.text(data)
            return text, "" if _shows_observations(expectation.otherwise) else text
    return "", ""


def _sides(that: Expression, data: Data, redactor: Redactor) -> tuple[Any, Any]:
    names_secret = any(isinstance(key, str) and is_secret_name(key) for path in that.reads.paths for key in path)
    if not that.sides or names_secret:
        return UNSET, UNSET
    values: list[Any] = [UNSET, UNSET]
    for index, side in enumerate(that.sides):
        with suppress(*CANNOT_SAY):
            values[index] = side.value(data)
    return excerpts.both(values[0], values[1], redactor)
