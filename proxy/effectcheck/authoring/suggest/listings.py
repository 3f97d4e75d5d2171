"""Pairs a write with a read that lists every thing of its kind, or every one under the parent that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from effectcheck.authoring.quoting import has, select
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.addresses import Address, is_own_key, payload_of
from effectcheck.authoring.suggest.draft import Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import IDS, KEYS, Words, is_paging, stem, without, words
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.shapes import Shape

_HOME = re.compile(r"\w+ (id|name)|parent|project|folder|list|workspace|namespace|collection|board")


@dataclass
class Listing:
    read: Method
    field: str
    noun: Words
    item: Shape
    look: dict[str, Any]
    address: Address

    def at(self, moment: str) -> str:
        return select(f"{moment}.all.json", [self.field])

    def unless_paged(self, moment: str) -> str:
        """The start of a condition that needs all of the list."""
        more = checks.says_there_is_more(f"{moment}.all.json", f"size({self.at(moment)})")
        return f"{more}\n  ? {checks.undecidable(f'{self.read.name} has more than one page')} :\n"

    def key_for(self, name: str) -> str | None:
        """The item's field that an argument such as `entityName` gives the value of."""
        short = without(stem(name), self.noun)
        found = [
            key for key, shape in self.item.fields.items() if shape.is_scalar and without(stem(key), self.noun) == short
        ]
        return found[0] if len(found) == 1 and len(short) == 1 and short[0] in KEYS else None

    def rule(self, what: str, unchecked: list[str], expect: str, target: str = "") -> Rule:
        observe, expect = {"all": self.look}, self.unless_paged("after") + expect
        otherwise = checks.STILL_THERE if what.startswith("no longer") else checks.NOT_THERE
        return Rule(f"{self.read.name} {what}.", unchecked, observe, [expect], target=target, otherwise=otherwise)


def _listings(write: Method, pairing: Pairing) -> Iterator[Listing]:
    """A read with a filter could leave the thing out. So could one with pages, unless it says that there are more."""
    unaddressed = [(read, Address()) for read in pairing.reads if not read.args.fields and not read.service]
    for read, address in [*unaddressed, *pairing.reachable(write)]:
        pages = [name for name in read.reply.fields if is_paging(name)]
        if read.service:
            tokens = [name for name in pages if words(name)[0] == "next" and read.reply.fields[name].kind == "text"]
            picks = any(shape.choices and "view" not in name for name, shape in read.args.fields.items())
            if picks or (not tokens and (pages or any(map(is_paging, read.args.fields)))):
                continue
        elif pages or read.args.fields.keys() - address.values.keys():
            continue
        look = pairing.look(read, address.values)
        for name, shape in read.reply.fields.items():
            if shape.kind == "list" and shape.item.fields:
                noun = read.noun if name in ("result", "items", "data") else stem(name)
                # ListOpenOrders and ListArchivedOrders each have only some of the orders.
                if read.verb != "list" or set(read.noun) <= {*noun, *stem(" ".join(address.values)), "all"}:
                    yield Listing(read, name, noun, shape.item, look, address)


def rule_from_listing(write: Method, pairing: Pairing) -> Rule | None:
    """None if no listing holds such things. Raises `Unpaired`."""
    for listing in _listings(write, pairing):
        root, sent = payload_of(write, listing.address)
        if root:
            continue
        batch = next(iter(sent)) if len(sent) == 1 and next(iter(sent.values())).kind == "list" else None
        own = replace(write.args, load_fields=sent.copy, required=write.args.required & sent.keys())
        things = _Things(select("args", [batch]), sent[batch].item) if batch else _Things("", own)
        if listing.noun == write.noun and (write.deletes or write.stores):
            if not batch and (lists := _lists_of_things(write, sent)):
                raise Unpaired(f"it takes more than its list of {lists[0]}, so what becomes of each is not clear")
            rule = _delete(listing, things, batch or "") if write.deletes else _save(write, listing, things, pairing)
            if batch and write.service and ("parent",) in listing.address.used:
                rule.when.append('args.parent != ""')  # each item may name its own
            rule.accounts_for = [batch] if batch else []
            return pairing.account_for_arguments(rule, write, listing.address, listing.item)
    return None


def _lists_of_things(write: Method, sent: dict[str, Shape]) -> list[str]:
    """The lists of a write that is named after many things."""
    lists = [name for name, shape in sent.items() if shape.kind == "list"]
    return lists if write.is_batch or words(write.name)[-1:] != stem(write.name)[-1:] else []


@dataclass
class _Things:
    """The things that a call is about: the items of its one list, or its arguments as one thing."""

    items: str
    shape: Shape

    @property
    def name(self) -> str:
        return "sent" if self.items else "args"

    def every(self, condition: str) -> str:
        return f"{self.items}.all(sent,\n  {condition})" if self.items else condition

    def some(self, condition: str) -> str:
        return f"{self.items}.exists(sent, {condition})" if self.items else condition

    @property
    def required(self) -> frozenset[str]:
        """A message does not say which of its fields it needs, and leaves none of its texts out."""
        plain = (name for name, shape in self.shape.fields.items() if shape.is_scalar and not shape.keeps_zero)
        return frozenset(plain) if self.shape.type_name else self.shape.required

    def keys(self, listing: Listing) -> dict[str, str]:
        return {
            name: key
            for name, shape in self.shape.fields.items()
            if shape.kind != "list"
            if (key := listing.key_for(name))
        }

    def is_it(self, keys: dict[str, str]) -> str:
        return " && ".join(f"{select('item', [key])} == {select(self.name, [name])}" for name, key in keys.items())


def _save(write: Method, listing: Listing, things: _Things, pairing: Pairing) -> Rule:
    adds = write.creates
    if things.items:
        fields = pairing.matcher.match(things.shape.fields, listing.item, listing.noun)
        fields.exempt += [name for name in things.shape.fields if (name,) in listing.address.used]  # as its `parent`
    else:
        fields = pairing.fields(write, listing.address, listing.item)
    given = {name: key for name, key in things.keys(listing).items() if name in things.required}
    ids = {} if adds and write.service else {name: key for name, key in given.items() if key in IDS}
    keys = ids or ({} if adds else dict(list(given.items())[:1]))
    if not fields.places.keys() - keys.keys() - IDS or not (adds or keys):
        raise Unpaired(f"{listing.read.name} lists such things, but not by the fields that it sends")
    own_keys = [name for name in listing.item.fields if is_own_key(name, listing.noun)]
    more, is_it, after = pairing.more_of_how(write, fields), things.is_it(keys), listing.at("after")
    earlier = f"{listing.at('before')}.filter(item, {is_it})"
    if adds:
        # The server may choose the key of a thing that is sent whole.
        whole = [name for name, place in fields.places.items() if not place]
        chosen = [key for key in own_keys if key in write.reply.fields or "parent" in write.args.fields]
        fields.skip += [f"{name}.{key}" for name in whole for key in chosen]
        same = checks.differences(fields, "create", sent=things.name, seen="item", more=more)
    else:
        fields.places = {name: place for name, place in fields.places.items() if name not in keys}
        fields.exempt += keys
        fields.let_follow(listing.item, listing.noun)
        before = f"{earlier} == [] ? null : {earlier}[0]"
        kind: checks.Write = "update" if write.updates else "replace"
        same = checks.differences(fields, kind, sent=things.name, seen="item", before=before, more=more)
    found = f"{after}.exists(item, {is_it}{' && ' * bool(keys)}{same})"
    new = f"{after}.exists(item, !(item in {listing.at('before')}) && {same})"
    if write.may_top_up and not things.items:
        doubt = checks.undecidable("none is new, but the call may have added to one that was there")
        before = listing.at("before")
        kept = f"({after} != {before} || {found})\n  && {doubt}"
        found = f"{listing.unless_paged('before')}size({after}) > size({before}) ? {new}\n  : {kept}"
    elif not keys and (set(own_keys) - set(fields.places.values()) or IDS.intersection(own_keys)):
        found = listing.unless_paged("before") + new  # each call makes a new one, so an earlier twin proves nothing
        found += _one_for_each(f"size({after}.filter(item, !(item in {listing.at('before')})))", things)
    elif adds and not own_keys:
        doubt = checks.undecidable("one like it was there before, and no other is new")
        grew = f"size({after}.filter(item, {same}))\n> size({listing.at('before')}.filter(item, {same}))"
        grew += _one_for_each(f"size({after}) - size({listing.at('before')})", things)
        found = f"{listing.unless_paged('before')}{grew}\n|| {found} && {doubt}"
    if not adds:  # as when a list of open tasks drops the one that is set to done
        doubt = checks.undecidable("it is no longer listed, so it cannot be compared")
        found += f"\n|| {earlier} != [] && !{after}.exists(item, {is_it})\n  && {doubt}"
    target = things.some(f"{earlier} != []") if write.updates else ""
    rule = listing.rule("lists what was sent", checks.unchecked(fields), things.every(found), target)
    at_most = f"size({listing.at('before')}) + {f'size({things.items})' if things.items else 1}"
    rule.also[f"size({after}) <= {at_most}\n|| {checks.undecidable('more are new than were sent')}"] = ""
    if adds and (homes := _other_homes(write, listing, fields)):
        rule.when.append(f"!({checks.any_given(homes)})")
    return rule


def _one_for_each(new: str, things: _Things) -> str:
    """The end of a condition, since one new thing does not show two that are alike."""
    doubt = checks.undecidable("fewer are new than were sent")
    return f"\n  && ({new} >= size({things.items})\n  || {doubt})" if things.items else ""


def _other_homes(write: Method, listing: Listing, fields: Fields) -> list[str]:
    """Arguments that may put the new thing in a list that the read does not ask for."""
    return [
        name
        for name, shape in write.args.fields.items()
        if shape.is_scalar and (name,) not in listing.address.used and name not in fields.places
        if _HOME.fullmatch(" ".join(stem(name))) and not is_own_key(name, listing.noun) and name != "request_id"
    ]


def _delete(listing: Listing, things: _Things, batch: str) -> Rule:
    if things.shape.is_scalar and (key := listing.key_for(batch)):
        is_it = f"{select('item', [key])} == sent"
    elif things.required and things.required <= listing.item.fields.keys():
        is_it = things.is_it({name: name for name in things.shape.fields if name in things.required})
    elif (keys := things.keys(listing)) and keys.keys() >= things.required > set():
        is_it = things.is_it({name: key for name, key in keys.items() if name in things.required})
    else:
        raise Unpaired(f"{listing.read.name} lists such things, but not by the fields that it sends")
    target, expect = checks.leaves_list(listing.at("before"), listing.at("after"), is_it)
    # A key in another form, or a thing that the list leaves out, is not listed afterwards either.
    unseen = checks.undecidable("one that it names was not listed before")
    expect = f"({expect})\n  && ({target}\n  || {unseen})"
    rule = listing.rule("no longer lists them", ["what else went with them"], things.every(expect), things.some(target))
    if not things.items and not any(is_own_key(name, listing.noun) for name in things.required):
        # It picks things by what they share, so any other argument may spare some.
        others = [name for name in things.shape.fields if name not in things.required]
        rule.when += [f'!{has("args", name)} || {select("args", [name])} in [null, ""]' for name in others]
    return rule
