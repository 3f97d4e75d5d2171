"""What a hook has to say, and the answer in which its client takes it."""

import json
import os
import re
from typing import Any

from msgspec import Struct

from effectcheck.core.summary import one_line
from effectcheck.core.verdict import MARKER, Outcome, Verdict
from effectcheck.protocols.hook.clients import EVENT, PLAIN_TEXT, TEXT, Answer, Client, Moment

PACK = "coding-agent"

_MAX_NAME_CHARS = 100
_QUOTED = re.compile(r'(?<=should be )"(?:[^"\\]|\\.)*"|(?<=but is )"(?:[^"\\]|\\.)*"')
_KNOWN_WORDS = (f"{PACK}/", "filesystem/")
"""The packs whose sentences quote a file only as `_QUOTED` finds it."""


class Words(Struct, frozen=True, kw_only=True):
    text: str = ""
    """For the model."""
    plain: str = ""
    """The same with no observed value, if `text` may hold one."""
    blocks: bool = False
    """The text is the call's error, or the reason why the agent may not stop."""
    notice: str = ""
    """For the user."""

    def __add__(self, more: "Words") -> "Words":
        return Words(
            text=_lines(self.text, more.text),
            plain=_lines(self.plain or self.text, more.plain or more.text),
            blocks=self.blocks or more.blocks,
            notice=_lines(self.notice, more.notice),
        )


def answer(client: Client, moment: Moment, event: str, words: Words) -> str:
    """What goes to stdout."""
    forms = client.answers
    parts: dict[str, Any] = {}
    if words.text:
        is_error = words.blocks and event != client.failure_event  # it is an error already
        form = forms.hold if moment == "stop" else forms.fail if is_error else forms.tell
        values = {TEXT: words.text, PLAIN_TEXT: words.plain or words.text, EVENT: event or client.events[moment]}
        parts |= _filled(form, values)
    if words.notice:
        parts |= _filled(forms.notify, {TEXT: words.notice})
    return json.dumps(parts) + "\n" if parts or forms.needs_json else ""


def of_trouble(moment: Moment, cause: str) -> Words:
    """The agent is not told the cause, since a config's errors may quote what it must not see."""
    unchecked = f"{MARKER} UNKNOWN: This call was not checked, since effectcheck is in trouble. Tell the user."
    return Words(text=unchecked * (moment == "after"), notice=f"effectcheck could not check this call: {cause}")


def of_verdict(verdict: Verdict, *, blocks: bool) -> Words:
    return Words(text=verdict.line, plain=f"{MARKER} {verdict.status}: {plain_summary(verdict)}", blocks=blocks)


def plain_summary(verdict: Verdict) -> str:
    """The summary without any file's content, or any other observed value."""
    revealing = [each for each in verdict.evidence if each.reveal and not (each.rule or "").startswith(_KNOWN_WORDS)]
    if not revealing and all(each.reveal != "values" for each in verdict.watched):
        return _QUOTED.sub("(not shown)", verdict.summary)
    unmet = [each for each in verdict.evidence if each.outcome is not Outcome.HOLDS]
    names = ", ".join(dict.fromkeys(each.rule or each.obligation or "" for each in unmet))
    causes = dict.fromkeys(check.cause for each in unmet if each.rule for check in each.checks if check.cause)
    opening = f"The call to {verdict.tool} has the reason {verdict.reason}{f', under {names}' * bool(names)}."
    return one_line(" ".join([opening, *list(causes)[:3], "Check the state before you go on."]))


def shown_name(path: str, root: str = "") -> str:
    """From the root, and short. A name with spaces is quoted, so that it does not read as our own words."""
    name = os.path.normpath(path).removeprefix(f"{root}/") if root else path
    if len(name) > _MAX_NAME_CHARS:
        name = f"…{name[-_MAX_NAME_CHARS:]}"
    return name if re.fullmatch(r"[\w./@+…-]+", name) else json.dumps(name, ensure_ascii=False)


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _filled(form: Answer, values: dict[str, str]) -> dict[str, Any]:
    return {key: _filled(it, values) if isinstance(it, dict) else values.get(it, it) for key, it in form.items()}
