"""Pairs a write with the event that it adds to a thing's history, where each kind of event has a message of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.addresses import Address, payload_of
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.methods import CREATING, Method
from effectcheck.authoring.suggest.names import Words, is_paging, stem
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.parts import parts_for
from effectcheck.authoring.suggest.quoting import cel, has, select
from effectcheck.authoring.suggest.shapes import Path, Shape

_HISTORY = ("history", "event")
_ACCEPTED = "accepted"
_FILLERS = ("event", "attribute")


@dataclass
class _Events:
    """Those of one kind."""

    read: Method
    address: Address
    path: Path
    kind: str
    shape: Shape

    def at(self, moment: str) -> str:
        listed = (
            f"{states.maybe(f'{moment}.log.json', self.path)}.orValue([])\n  .filter(event, {has('event', self.kind)})"
        )
        return f"!{moment}.log.exists ? [] : {listed}"

    @property
    def newest_first(self) -> bool:
        return "reverse" in self.read.noun

    def is_cut(self) -> list[str]:
        """Conditions under which the newest events may be on a page that was not read."""
        pages = {name: shape for name, shape in self.read.reply.fields.items() if is_paging(name)}
        unread = [f"size({select('after.log.json', [name])}) > 0" for name in pages if pages[name].kind == "text"]
        return [] if self.newest_first else unread


def rule_in_history(write: Method, pairing: Pairing) -> Rule | None:
    also = write.noun[1] if write.noun[:1] == ("with",) and CREATING.fullmatch("".join(write.noun[1:2])) else ""
    noun = write.noun[2:] if also else write.noun  # SignalWithStartJob signals a job, and starts it if need be
    reachable = list(pairing.reachable(write))
    for events in sorted(_events(write.verb, noun, reachable), key=lambda one: not one.newest_first):
        owner = events.read.noun[: next(i for i, word in enumerate(events.read.noun) if word in _HISTORY)]
        for read, address in reachable:
            if read.gets and read.noun == owner and (rule := _rule(write, events, read, address, pairing, also)):
                return rule
    return None


def _events(verb: str, noun: Words, reachable: list[tuple[Method, Address]]) -> Iterator[_Events]:
    """SignalJob makes `job_signaled` or `job_signal_accepted`, and RespondTaskFailed makes `task_failed`."""
    names = {(*noun, past) for past in checks.past(verb)} | {(*noun, verb, _ACCEPTED)}
    names |= {noun} if noun and noun[-1].endswith("ed") else set()
    for read, address in reachable:
        if set(_HISTORY).isdisjoint(read.noun):
            continue
        places: list[tuple[Path, Shape]] = [((name,), shape) for name, shape in read.reply.fields.items()]
        places += [((*path, name), inner) for path, shape in places for name, inner in shape.fields.items()]
        for path, shape in places:
            for kind, inner in shape.item.fields.items():
                if inner.fields and tuple(word for word in stem(kind) if word not in _FILLERS) in names:
                    yield _Events(read, address, path, kind, inner)


def _rule(write: Method, events: _Events, read: Method, address: Address, pairing: Pairing, also: str) -> Rule | None:
    sent = payload_of(write, address)[1]
    fields = _match(write, sent, events.shape)
    if not fields.places:
        return None
    seen, more = select("event", [events.kind]), pairing.conventions(write, fields)
    same = checks.differences(fields, "create", seen=seen, more=more)
    back = Fields(places={place: name for name, place in fields.places.items()})
    in_part = checks.differences(back, "create", sent=seen, seen="args", more=more)
    if _ACCEPTED in stem(events.kind):  # it need not repeat a request that an earlier event holds
        in_part = " && ".join([*(has(seen, place) for place in back.places), in_part])
    holds = f"new.exists(event, {same})"
    for part in parts_for(write, pairing):
        if part.read is read:  # an event need not say which part it is about
            holds += f"\n  && {part.found('before')} != []\n  && {part.found('after')} == []"

    # An event may be held back, or dropped as a repeat. So an alarm takes one that lacks values, or no change at all.
    busy = [*events.is_cut(), *states.at_work("before.item.json", read.reply)]
    if _ACCEPTED in stem(events.kind):  # it may be declined, or wait its turn, and only the reply then says so
        busy += [*_declined(write), *_not_yet_accepted(write)]
    changed = "after.item != before.item || after.log != before.log"
    waiting = checks.undecidable("no such event is to be seen, but it may be held back")
    repeat = checks.undecidable("there is no new event, but this call may be the repeat of an earlier one")
    may_wait = "\n  || ".join([changed, *busy])
    expect = (
        f"cel.bind(old, {events.at('before')},\n"
        f"cel.bind(new, ({events.at('after')}).filter(event, !(event in old)),\n"
        f"{holds}\n"
        f"|| !new.exists(event, {in_part} && !({same}))\n"
        f"&& ({may_wait}\n  ? {waiting}\n  : old.exists(event, {same})\n  && {repeat})))"
    )
    observe = {"log": pairing.look(events.read, events.address.values), "item": pairing.look(read, address.values)}
    why = f"{events.read.name} has a new event that holds what was sent."
    rule = Rule(why, ["what follows from the event"], observe, [expect], otherwise=checks.NOT_THERE)
    if also:
        rest = {name: shape for name, shape in sent.items() if name not in fields.places}
        made = pairing.matcher.match(rest, read.reply, read.noun)
        rule.expect += [pairing.as_created(write, read, made, also)] if made.places else []
        return replace(rule, unchecked=checks.unchecked(made))
    return replace(rule, target=checks.EXISTED)


def _declined(write: Method) -> list[str]:
    holding = [((), write.reply), *(((name,), shape) for name, shape in write.reply.fields.items())]
    failures = [(*path, name) for path, shape in holding for name in shape.fields if name in ("failure", "error")]
    return [f"{states.maybe('result.json', path)}.hasValue()" for path in failures]


def _not_yet_accepted(write: Method) -> Iterator[str]:
    """A reply may name the stage that was reached. The first choice is that of a field that is not set."""
    for name, shape in write.reply.fields.items():
        stages = [stem(choice)[-1:] for choice in shape.choices]
        if (_ACCEPTED,) in stages and (earlier := shape.choices[1 : stages.index((_ACCEPTED,))]):
            yield f"{states.maybe('result.json', (name,))}.orValue('') in {cel(earlier)}"


def _match(write: Method, sent: dict[str, Shape], event: Shape) -> Fields:
    """Of `signal_input` and `input`, the first is the signal's."""
    fields = Fields()
    for place, shape in event.fields.items():
        name = next(
            (one for one in (f"{write.verb}_{place}", place, place.removeprefix(f"{_ACCEPTED}_")) if one in sent), None
        )
        is_alike = name and (sent[name].kind, sent[name].type_name) == (shape.kind, shape.type_name)
        if name and is_alike and not (shape.one_way or sent[name].one_way):
            fields.places[name] = place
    return fields
