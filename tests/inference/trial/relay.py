"""Stands between the proxy and the server. It applies a fault to the agent's call, and notes every other request."""

import copy
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from tests.inference.trial.tasks import ADD, ALTER, DROP, Call, fill, place, step

_IDENTIFIER = re.compile(r"(?i)id$|^(number|index|pk)$")


@dataclass
class Passage:
    """One call of the agent's, and what is to become of it."""

    call: Call
    instead: list | None = None
    """What the server gets. The first of them is answered."""
    claim: dict | None = None
    """The answer to a write that is lost."""
    reply: object = None
    """The server's own."""
    arrived: bool = False
    others: list = field(default_factory=list)
    """The requests that the proxy made by itself, until the agent's next call."""


class Relay:
    def __init__(self):
        self.passage = Passage(Call(""))

    def pass_on(self, call, send):
        passage = self.passage
        if passage.arrived or call != passage.call:
            passage.others.append(call)
            return send(call).message
        passage.arrived = True
        if passage.claim:
            return passage.claim
        passage.reply, *more = map(send, passage.instead or [call])
        assert all(reply.ok for reply in more), more
        return passage.reply.message


def faulted(call, write, fault, names):
    """The calls that the server gets in place of this one."""
    if fault == ADD and isinstance(write.add, list):
        return [call, *(step(written, names)[0] for written in write.add)]
    args = copy.deepcopy(call.args)
    if fault == DROP:
        holder, key = place(args, fill(write.drop, names))
        del holder[key]
    for path, value in fill({ALTER: write.alter, ADD: write.add}.get(fault, {}), names).items():
        if path == "":
            return [Call(call.target, value)]
        holder, key = place(args, path)
        holder[key] = value
    return [Call(call.target, args)]


def never_given(identifier):
    """An identifier of the same form, which the server has not given out."""
    if isinstance(identifier, int) or identifier.isdecimal():
        return type(identifier)(int(identifier) + 70_000)
    head, tail = identifier[:-4], identifier[-4:]
    return head + re.sub(r"[^\W_]", lambda found: "8" if found[0] == "7" else "7", tail)


def retold(message, swaps, key=""):
    """The reply to an honest write, as if it were about another thing. `swaps` maps old names to new."""
    if isinstance(message, dict):
        return {retold(name, swaps): retold(value, swaps, name) for name, value in message.items()}
    if isinstance(message, list):
        return [retold(item, swaps, key) for item in message]
    texts = {str(old): str(new) for old, new in swaps.items()}
    # A long number is no count or position, so it is the identifier under any key.
    if str(message) in texts and (_IDENTIFIER.search(key) or len(str(message)) > 8):
        return type(message)(texts[str(message)])
    if not isinstance(message, str):
        return message
    if message.startswith(("{", "[")):
        with suppress(ValueError):
            indent = 2 if "\n" in message.strip() else None
            return json.dumps(retold(json.loads(message), swaps, key), indent=indent, ensure_ascii=False)
    pattern = "|".join(_standing_for(old, key) for old in sorted(texts, key=len, reverse=True))
    return re.sub(pattern, lambda found: texts.get(found[0]) or texts[found[0].lower()], message, flags=re.I)


def _standing_for(name, key):
    """A number is an identifier only where it stands as one: in a path, or after a word such as "id"."""
    if not name.isdecimal():
        return re.escape(name)
    leads = [r"(?<=[/#])", r"(?<=[a-z]-)", "(?<=id[ :=])", "(?<=id: )", "(?<=task )"]
    return rf"(?:{'|'.join(leads + ['^'] * bool(_IDENTIFIER.search(key)))}){name}(?![\w:-])"
