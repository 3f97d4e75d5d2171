"""Pairs a write to a part of a thing, such as a pending step of a job, with the read of the whole."""

from collections.abc import Iterator
from dataclasses import dataclass

from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.addresses import Address, payload_of
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import IDS, is_paging, stem, without
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.quoting import select
from effectcheck.authoring.suggest.shapes import Path, Shape


@dataclass
class Part:
    read: Method
    address: Address
    path: Path
    shape: Shape
    key: str
    given_in: str
    """The write's argument that has the key."""

    def found(self, moment: str) -> str:
        """A list of it, or an empty one."""
        is_it = f"{select('part', [self.key])} == {select('args', [self.given_in])}"
        return f"{select(f'{moment}.item.json', self.path)}.filter(part, {is_it})"


def parts_for(write: Method, pairing: Pairing) -> Iterator[Part]:
    noun = write.noun[:1]

    def id_in(shape: Shape, taken: set[Path]) -> str:
        ids = [
            name for name in shape.fields if (name,) not in taken and IDS.issuperset(without(stem(name), noun) or "-")
        ]
        return ids[0] if len(ids) == 1 else ""

    for read, address in pairing.reachable(write):
        if not (read.gets and address.names_one) or any(map(is_paging, read.reply.fields)):
            continue
        for path, holder in holders(read.reply, read.noun):
            for name, shape in holder.fields.items():
                key, given_in = id_in(shape.item, set()), id_in(write.args, address.used)
                if noun and stem(name)[-1:] == noun and key and given_in:
                    yield Part(read, address, (*path, name), shape.item, key, given_in)


def rule_for_part(write: Method, pairing: Pairing) -> Rule | None:
    for part in parts_for(write, pairing):
        before, after = "was[0]", "now[0]"
        target = f"{checks.EXISTED} && {part.found('before')} != []"
        if write.updates or write.verb in ("set", "record") or states.takes_the_flag(write):
            root, sent = payload_of(write, Address(used=part.address.used | {(part.given_in,)}))
            fields = _match(write, sent, part, pairing)
            if not fields.places:
                continue
            more, unchecked = pairing.conventions(write, fields), checks.unchecked(fields)
            holds = checks.differences(
                fields, "update", sent=select("args", root), seen=after, before=before, more=more
            )
        elif len(write.noun) == 1 and (mark := states.mark_of(write.verb, part.shape, write.noun)):
            holds = f"{mark.reached(after)}\n  || now != was && {states.ON_ITS_WAY}"
            target += f"\n&& {part.found('before')}.all(it, {mark.on('it')})" if mark.undoes else ""
            unchecked = ["other fields"]
        else:
            continue
        gone = checks.undecidable(f"it is not in {part.path[-1]}, so its state cannot be seen")
        bound = f"cel.bind(was, {part.found('before')},\ncel.bind(now, after.item.exists ? {part.found('after')} : [],"
        expect = f"{bound}\n  now == [] ? {gone}\n  : {holds}))"
        observe = {"item": pairing.look(part.read, part.address.values)}
        rule = Rule(f"{part.read.name} shows it in {part.path[-1]}.", unchecked, observe, [expect], target=target)
        rule.when = [states.is_given("args", part.given_in, write.args.fields[part.given_in])]
        rule.otherwise = "It is not as the call should have left it."
        return rule
    return None


def _match(write: Method, sent: dict[str, Shape], part: Part, pairing: Pairing) -> Fields:
    """The `details` of a heartbeat are also found as `heartbeat_details`."""
    shown = part.shape.fields
    longer = {name: f"{write.noun[-1]}_{name}" for name in sent if name not in shown}
    longer = {name: other for name, other in longer.items() if other in shown and sent[name].type_name}
    fields = pairing.matcher.match({name: sent[name] for name in sent if name not in longer}, part.shape, write.noun)
    fields.places |= {name: other for name, other in longer.items() if shown[other].type_name == sent[name].type_name}
    return fields
