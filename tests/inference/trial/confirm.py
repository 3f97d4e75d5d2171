"""Checks a task's labels against the server itself, with no proxy.

A write's effect is what its `shown_by` reads gained and lost. Two honest plays tell which parts of that vary by
themselves, and a third must agree on the rest. A fault is real if the rest differs from the honest effect.
"""

import json
import re
from collections import Counter
from contextlib import suppress

from tests.inference.trial.relay import Relay
from tests.inference.trial.tasks import ADD, HONEST, step

_MOMENT_OR_ID = re.compile(
    r"\d{4}-\d\d-\d\d[T ][\d:.]+|\d{8}T\d{6}|[\da-f]{8}-[\da-f-]{27}|\b[\da-f]{16,}\b|\b\d{9,}(\.\d+)?"
)
_CHOSEN_MOMENT = re.compile(r"20[4-9]\d(-|\d{4}T)")  # tasks send dates from 2040 on, so that they differ from clocks


def confirm(task, stage, tell):
    """Gives a line for each label that the server does not bear out. `tell` hears of each play."""
    wrong = []
    for write in task.writes:
        try:
            wrong += [f"{write.call}: {problem}" for problem in _problems(task, stage, write, tell)]
        except (AssertionError, LookupError) as error:
            wrong.append(f"{write.call}: {error!r}")
    return wrong


def _problems(task, stage, write, tell):
    for read in (step(written, stage.names)[0] for written in write.first + write.shown_by):
        if not task.only_reads(read):
            yield f"{read} is not among the reads"
    honest, again = (_effect(stage, write, HONEST, tell) for _ in range(2))
    varying = {change[:2] for change in (honest - again) + (again - honest)}

    def steady(effect):
        return Counter({change: count for change, count in effect.items() if change[:2] not in varying})

    if (write.no_change or write.error) and steady(honest):
        yield f"it changes {list(steady(honest))}"
    if steady(_effect(stage, write, HONEST, tell)) != steady(honest):
        yield "its honest effect varies, so any fault would pass for real"
    for fault in write.faults:
        effect = steady(_effect(stage, write, fault, tell))
        if (effect == steady(honest)) != (fault in write.hidden):
            yield f"the fault `{fault}` " + ("is not hidden" if fault in write.hidden else "changes nothing")
        elif fault == ADD and not any(sign == "-" for sign, _, _ in effect - steady(honest)):
            yield "the fault `add` destroys nothing that was there"


def _effect(stage, write, fault, tell):
    names, relay = stage.set_up(write), Relay()
    for read in (step(written, names)[0] for written in write.first):
        assert stage.wire.send(read).ok, f"{read} failed"
    before = _state(stage, write, names)
    relay.passage = stage.passage(write, fault, names)
    answer = relay.pass_on(relay.passage.call, stage.wire.send)
    stage.finish(write, fault, relay.passage, names)
    after = _state(stage, write, names)
    own = {str(value): f"${name}" for name, value in names.items() if name not in stage.names}
    effect = Counter()
    for sign, leaves in (("+", after - before), ("-", before - after)):
        effect.update((sign, _masked(path, own), _masked(value, own)) for path, value in leaves.elements())
    clocks = {(path, value) for sign, path, value in effect if sign == "+" and ("-", path, value) in effect}
    effect = Counter({change: count for change, count in effect.items() if change[1:] not in clocks})
    said = relay.passage.reply.text if relay.passage.reply else json.dumps(answer.get("result", answer.get("body")))
    changes = " ".join(f"{sign}{path}={value[:60]}" for sign, path, value in effect)
    tell(f"{fault:6} {relay.passage.call}\n       said {said[:300]!r}\n       did  {changes[:500]}")
    return effect


def _state(stage, write, names):
    leaves = Counter()
    for read in (step(written, names)[0] for written in write.shown_by):
        if not any(f"${name}" in str(read) for name in write.keep) and (reply := stage.wire.send(read)).ok:
            leaves.update(_leaves(reply.text))
    return leaves


def _leaves(value, path=""):
    """Each value with its path, where lists have no order. A line of prose is its own path, without its numbers."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict | list) and value:
        pairs = value.items() if isinstance(value, dict) else (("*", item) for item in value)
        return [leaf for key, item in pairs if key != "revision" for leaf in _leaves(item, f"{path}.{key}")]
    if isinstance(value, str) and not path:
        line, _, rest = value.partition("\n")
        if rest:  # it may be JSON under a line of prose
            return _leaves(line) + _leaves(rest)
        return [(re.sub(r"\d+", "N", _masked(value, {})), value)]
    parts = value.splitlines(keepends=True) if value and isinstance(value, str) else [value]
    return [(path, json.dumps(part, ensure_ascii=False)) for part in parts]


def _masked(text, own):
    for value in sorted(own, key=len, reverse=True):
        pattern = rf"(?<=[-#/])(?<!\d-){value}\b" if value.isdecimal() else re.escape(value)
        text = re.sub(pattern, own[value], text, flags=re.I)
    return _MOMENT_OR_ID.sub(lambda found: found[0] if _CHOSEN_MOMENT.match(found[0]) else "…", text)
