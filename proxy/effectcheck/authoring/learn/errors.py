"""How a tool's errors look, where it does not flag them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from effectcheck.authoring.learn.draft import calls
from effectcheck.authoring.learn.recorded import Recorded
from effectcheck.authoring.learn.trial import compiled
from effectcheck.authoring.quoting import cel
from effectcheck.core.verdict import Reason
from effectcheck.engine.checks import CANNOT_SAY

_OPENING = re.compile(r"\W{0,4}(?:[a-z]+ ){0,2}(?:error|fail(?:ed|ure)|exception|invalid|cannot|unable)\b:?", re.I)
"""Up to its word for an error, since a success may start with the same noun."""


def errors_of(recorded: Sequence[Recorded]) -> tuple[str, str]:
    """`error_when`, if one tells each recorded error from each success, and a sentence about it."""
    errors = [call for call in recorded if call.entry.verdict.reason is Reason.TOOL_ERROR]
    unflagged = [call for call in errors if call.inferred.error_by_words]
    if not unflagged:
        return "", f"It flags its errors ({calls(len(errors))})." if errors else ""
    signs = [
        sign
        for sign in dict.fromkeys(next(_signs(call.result), "") for call in unflagged)
        if sign and not any(_holds(sign, call) for call in recorded if call.is_evidence)
    ]
    if not all(any(_holds(sign, call) for sign in signs) for call in unflagged):
        return "", f"Its errors have no flag, and are known by the common error words ({calls(len(unflagged))})."
    return " || ".join(signs), f"Its errors have no flag, so `error_when` says how they look ({calls(len(unflagged))})."


def _signs(result: dict[str, Any]) -> Iterator[str]:
    body = result["json"] if isinstance(result["json"], dict) else {}
    for key in ("ok", "success", "isError", "status", "error", "errors"):
        value, given = body.get(key), f"result.json != null && has(result.json.{key})"
        if value is (key == "isError") or (key == "status" and value in ("error", "fail", "failed", "failure")):
            yield f"{given} && result.json.{key} == {cel(value)}"
        elif key.startswith("error") and value:
            yield f'{given} && !(result.json.{key} in [null, false, "", [], {{}}])'
    if (
        isinstance(result["text"], str)
        and (opening := _OPENING.match(result["text"]))
        and result["text"][0] not in "[{"
    ):
        yield f"result.text.startsWith({cel(opening[0])})"


def _holds(sign: str, call: Recorded) -> bool:
    try:
        return compiled(sign).holds({"args": call.args, "result": call.result})
    except CANNOT_SAY:
        return False
