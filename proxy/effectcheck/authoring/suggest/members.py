"""Pairs a write that adds or removes plain values, such as tags, with the read of the list or map that holds them."""

from dataclasses import replace

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.addresses import Address, payload_of
from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import is_paging, stem, without
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.quoting import select
from effectcheck.authoring.suggest.shapes import Path, Shape

_ADDING = ("add", "grant", "attach", "assign")
_REMOVING = ("revoke", "detach", "unassign")


def rule_for_members(write: Method, pairing: Pairing) -> Rule | None:
    """None unless a read takes all of the write's other arguments, and needs no more."""
    removes = write.deletes or write.verb in _REMOVING
    if not write.noun or not (removes or write.verb in _ADDING):
        return None
    for read, address in pairing.reachable(write):
        if any(map(is_paging, [*read.args.fields, *read.reply.fields])):
            continue
        name = _holding_them(write, read, address, pairing)
        if name and (places := _places(write, read, shape := write.args.fields[name], removes=removes)):
            values = f"[{select('args', [name])}]" if shape.is_scalar else select("args", [name])
            return _rule(read, values, places, {"item": pairing.look(read, address.values)}, removes=removes)
    return None


def _holding_them(write: Method, read: Method, address: Address, pairing: Pairing) -> str:
    """The argument with the values. It may be the name of a thing of which no read shows more."""
    sent = {name: shape for name, shape in payload_of(write, address)[1].items() if shape.kind != "flag"}
    if not (address.names_one or read.noun == write.noun):
        return ""
    if len(sent) == 1 and stem(name := next(iter(sent)))[-1:] == write.noun[-1:]:
        return name
    names = [name for name in sent if without(stem(name), write.noun) == ("name",)]
    shown = any(pairing.matcher.match(sent, one.reply, write.noun).places for one in pairing.reads_of(write))
    return names[0] if names and read.service and not read.args.fields and not shown else ""


def _places(write: Method, read: Method, sent: Shape, *, removes: bool) -> list[Path]:
    is_plain = sent.is_scalar or (sent.kind == "list" and sent.item.is_scalar)

    def fits(name: str, held: Shape) -> bool:
        if stem(name)[-1:] != write.noun[-1:] or not set(write.noun) <= {*read.noun, *stem(name)}:
            return False
        if held.type_name.startswith("map<"):
            return is_plain if removes else held.type_name == sent.type_name
        return is_plain and held.kind == "list" and held.item.is_scalar

    return [
        (*path, name)
        for path, holder in holders(read.reply, read.noun)
        for name, held in holder.fields.items()
        if fits(name, held) and (held.type_name or name in holder.required or read.service)
    ]


def _rule(read: Method, values: str, places: list[Path], observe: Looks, *, removes: bool) -> Rule:
    is_map = read.reply.at(places[0]).kind == "object"

    def each(moment: str) -> list[str]:
        return [select(f"{moment}.item.json", place) for place in places]

    def any_in(moment: str) -> str:
        return f"{values}.exists(one, {' || '.join(f'one in {held}' for held in each(moment))})"

    rule = Rule(f"{read.name} {'no longer ' * removes}shows them.", ["what else changed"], observe, [])
    if removes:
        target = f"{checks.EXISTED} && {any_in('before')}"
        return replace(rule, expect=[f"!{any_in('after')}"], target=target, otherwise=checks.STILL_THERE)
    sent, fields = f'{{"added": {values}}}', Fields(whole=True)
    tests = [checks.differences(fields, "create", sent=sent, seen=f'{{"added": {held}}}') for held in each("after")]
    expect = "\n|| ".join(tests)
    if not is_map:  # to differences(), an older "1.1" would pass for "1.10"
        doubt = checks.undecidable("it is shown only in another form")
        expect = (
            " || ".join(f"{values}.all(one, one in {held})" for held in each("after")) + f"\n|| ({expect})\n&& {doubt}"
        )
    return replace(rule, expect=[expect], otherwise=checks.NOT_THERE)
