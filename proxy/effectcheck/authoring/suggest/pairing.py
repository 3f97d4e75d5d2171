"""Pairs a gRPC method or an MCP tool with the one that reads the same thing, by their names and their fields."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from effectcheck.authoring.quoting import cel, select
from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.addresses import Address, address_of, data_of, names_the_thing, payload_of
from effectcheck.authoring.suggest.draft import Looks, Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields, Matcher
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import IDS, KEYS, is_paging, past, stem, words
from effectcheck.authoring.suggest.shapes import Path, Shape
from effectcheck.compare.field_names import moves_with_each_write

_ASPECT = re.compile("config|content|data|detail|field|info|metadata|option|profile|property|setting")
"""A word after a noun that names no other thing."""
_UPSERTS = ("upsert", "save")


class Pairing:
    """A subclass says how its protocol looks, and what it can tell of a thing that is absent."""

    def __init__(self, reads: Sequence[Method]) -> None:
        self.reads = reads
        self.matcher = Matcher()

    def look(self, read: Method, values: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def exists(self, read: Method, moment: str) -> str:
        return f"{moment}.item.exists"

    def is_found(self, read: Method, address: Address) -> str:
        """The expectation that the thing is there afterwards."""
        return self.exists(read, "after")

    def knows_absence(self, read: Method) -> bool:
        return True

    def answers_anyway(self, read: Method) -> bool:
        """Whether `exists` may hold of a thing that is not there."""
        return False

    def deletion(self, read: Method, observe: Looks) -> Rule:
        return states.deletion(read.name, read.reply, read.noun, observe)

    def content(self, read: Method, moment: str) -> str:
        return f"{moment}.item.json"

    def more_of_how(self, write: Method, fields: Fields) -> dict[str, str]:
        """Further keys for `differences()`."""
        raise NotImplementedError

    def fields(self, write: Method, address: Address, thing: Shape) -> Fields:
        """Where the thing shows the data that the write sends."""
        root, sent = payload_of(write, address)
        given = {name: shape for name, shape in write.args.at(root).fields.items() if (*root, name) not in address.used}
        # An argument with a name such as `force` holds data after all, if the thing has it too.
        held = [name for name in thing.fields if not moves_with_each_write(name)]
        sent = {name: shape for name, shape in given.items() if name in sent or name in held}
        fields = self.matcher.match(sent, thing, write.noun)
        fields.exempt += sorted(".".join(path[len(root) :]) for path in address.used if path[: len(root)] == root)
        fields.exempt += [name for name in given if name not in sent]
        return fields

    def account_for_arguments(self, rule: Rule, write: Method, address: Address, thing: Shape) -> Rule:
        data = {} if write.deletes else data_of(write, address)
        used = sorted(".".join(path) for path in address.used)
        fields = Fields(skip=list(data), exempt=[name for name in write.args.fields if name not in data] + used)
        fields.exempt += [name for name, shape in data.items() if shape.is_one_way]
        if rule.may_change:
            fields.let_follow(thing, write.noun)
        fields.zeros = {shape.zero for shape in data.values()} - {""}
        more = {key: value for key, value in self.more_of_how(write, fields).items() if key == "unset"}
        checks.account_for_arguments(rule, fields, more)
        return rule

    def rule_for(self, write: Method) -> Rule:
        """Raises `Unpaired`."""
        reason = None
        for read in self.reads_of(write):
            try:
                return self._rule(write, read)
            except Unpaired as error:
                reason = reason or error
        raise reason or Unpaired("no read is named after the same thing")

    def reads_beside(self, write: Method) -> list[Method]:
        """The reads with the same prefix as the write: in its own service first, then in the same vendor's others."""
        maker, prefix = write.service.split(".")[:-1][:2], words(write.name)[: write.prefix]
        near = [one for one in self.reads if one.service.split(".")[:-1][:2] == maker]
        near = [one for one in near if words(one.name)[: one.prefix] == prefix]
        return sorted(near, key=lambda read: read.service != write.service)

    def reachable(self, write: Method) -> Iterator[tuple[Method, Address]]:
        """The Gets and Lists that the write gives the arguments of."""
        for read in self.reads_beside(write):
            if read.gets or read.verb == "list":
                with suppress(Unpaired):
                    yield read, address_of(write, read)

    def reads_of(self, write: Method) -> list[Method]:
        """The best first. An update may be named after a part of the thing, as UpdateUserEmail is."""
        if write.is_batch:
            return []  # a Get would not tell its things from those that were there
        partly = write.updates or write.verb == "set"

        def fits(read: Method) -> bool:
            if not read.gets or _is_many(read, write) or any(map(_is_page, read.args.fields)):
                return False
            if not read.noun:
                return not write.noun  # `get` beside `set`
            if partly and read.noun in (write.noun[: len(read.noun)], stem(write.name)[: write.prefix]):
                return True
            return read.noun == write.noun

        return sorted(filter(fits, self.reads_beside(write)), key=lambda read: -len(read.noun))

    def _rule(self, write: Method, read: Method) -> Rule:
        named = _thing_named_by(write, read)
        if named and write.may_top_up and {path[0] for path in named.used} <= write.args.required:
            raise Unpaired("it may add to the amount of a thing that is there already")
        # StartMachine(name) changes the state of a thing, where StartJob(name, input) makes one.
        starts = named and write.verb == "start" and not self.fields(write, named, read.reply).places
        if starts and (rule := self._change_of_state(write, read)):
            return rule
        address = address_of(write, read, creates=write.creates)
        if "branch" in write.args.fields and ("path",) in address.used and ("branch",) not in address.used:
            raise Unpaired(f"it may name a branch, which {read.name} cannot be given")
        if write.stores or (not write.deletes and states.takes_the_flag(write.verb, write.args)):
            rule = self._store(write, read, address)
            rule.when += [f'{select("args", [name])} != ""' for name in address.needs]
            if write.verb in _UPSERTS:
                self._allow_a_chosen_key(rule, write, read, address)
            return self.account_for_arguments(rule, write, address, read.reply)
        # What is destroyed may stay, in the state DESTROYED.
        if (write.verb == "destroy" or not write.deletes) and (rule := self._change_of_state(write, read)):
            return rule
        if not write.deletes:
            raise Unpaired(f"what {read.name} should show after `{write.verb}` is not known")
        return self._delete(write, read, address)

    def _delete(self, write: Method, read: Method, address: Address) -> Rule:
        if not address.names_one:
            raise Unpaired(f"{read.name} takes no id, so it may answer though the thing is gone")
        sent = payload_of(write, address)[1]
        for name, shape in sent.items():
            if shape.kind == "list" or (shape.is_scalar and (name in write.args.required or _picks(name))):
                raise Unpaired(f"it takes {name}, so it may delete only a part of the thing")
        rule = self.deletion(read, {"item": self.look(read, address.values)})
        if write.verb == "remove" and (homes := [name for name, shape in sent.items() if shape.is_scalar]):
            rule.when.append(f"!({checks.any_given(homes)})")  # then it may only be taken out of something
        return self.account_for_arguments(rule, write, address, read.reply)

    def _allow_a_chosen_key(self, rule: Rule, write: Method, read: Method, address: Address) -> None:
        """With no key, or an id that it does not know, an upsert may make a thing under a key of the server's."""
        keys = [name for name, shape in read.args.fields.items() if shape.is_scalar and names_the_thing(name, read)]
        given = {name: address.values[name] for name in keys if isinstance(address.values.get(name), str)}
        if write.service:
            rule.when += [f'!(dyn({value}) in ["", 0])' for value in given.values()]
        is_optional = any(len(path) == 1 and path[0] not in write.args.required for path in address.used)
        if (write.service or is_optional) and any(IDS.intersection(stem(name)) for name in given):
            either = f"{self.exists(read, 'before')} || {self.exists(read, 'after')}"
            doubt = checks.undecidable("nothing has that id, but the server may have chosen another")
            rule.expect = [f"!({either})\n  ? {doubt}\n  : ({one})" for one in rule.expect]

    def _change_of_state(self, write: Method, read: Method) -> Rule | None:
        address = address_of(write, read)
        if read.args.fields and not address.values:
            return None
        observe = {"item": self.look(read, address.values)}
        rule = states.change_of_state(write.verb, read.name, read.reply, read.noun, observe)
        return rule and self.account_for_arguments(rule, write, address, read.reply)

    def _store(self, write: Method, read: Method, address: Address) -> Rule:
        root, sent = payload_of(write, address)
        fields = self.fields(write, address, read.reply)
        _require_the_same_thing(write, read, sent, fields)
        observe = {"item": self.look(read, address.values)}
        by_own_key = any(names_the_thing(name, read) for name in address.values)
        if not fields.places and not (write.creates and by_own_key and self.knows_absence(read)):
            raise Unpaired(f"{read.name} shows none of the fields that it sends")
        if write.creates and (address.from_reply or not self.answers_anyway(read)):
            fields.skip += sorted(".".join(path) for path in address.used if len(path) > 1)  # the server may choose it
            expect = [self.is_found(read, address)]
            if fields.places:
                expect.append(self._as_created(write, read, fields))
            elif not address.from_reply:
                expect.append(f"!({self.exists(read, 'before')}) || {checks.undecidable(checks.WAS_THERE)}")
            if not self.knows_absence(read) and not write.args.required & fields.places.keys():
                raise Unpaired(f"{read.name} may answer though there is no such thing")
            return Rule(f"{read.name} reads the new thing.", checks.unchecked(fields), observe, expect)
        by_name = any(IDS.isdisjoint(stem(path[-1])[-1:]) for path in address.used)
        if by_name and write.verb == "rename":
            raise Unpaired(f"it changes the name by which {read.name} finds the thing")
        rule = Rule(f"{read.name} reads the same thing.", checks.unchecked(fields), observe, [], accounts_for=[*root])
        fields.let_follow(read.reply, write.noun)
        same, exists = self._as_changed(write, read, fields, root), self.is_found(read, address)
        if write.creates:
            return replace(rule, expect=[same])
        if not write.updates and write.stores:
            verbatim = _verbatim(write, fields) if not read.reply.fields else ""
            return replace(rule, expect=[f"{verbatim}\n|| ({exists})\n&& {same}"] if verbatim else [exists, same])
        if by_name and (names := [name for name in sent if sent[name].is_scalar and _may_rename(name, address)]):
            doubt = checks.undecidable(f"it is no longer found, but {names[0]} may have renamed it")
            expect = [f"{self.exists(read, 'after')} ? {same}\n  : {doubt}"]
        else:
            expect = [same] if read.service else [exists, same]
        return replace(rule, expect=expect, target=self.exists(read, "before"))

    def _as_created(self, write: Method, read: Method, fields: Fields) -> str:
        """A reply such as `started: false` says that an older thing was kept, which need not be like the new one."""
        more = self.more_of_how(write, fields)
        same = checks.differences(fields, "create", seen=self.content(read, "after"), more=more)
        for name in sorted(past(write.verb)):
            if write.reply.at((name,)).kind == "flag":
                doubt = checks.undecidable("one was there already, and it is not as this call describes it")
                return f"{same}\n|| !{select('result.json', [name])} && {self.exists(read, 'after')} && {doubt}"
        return same

    def _as_changed(self, write: Method, read: Method, fields: Fields, root: Path) -> str:
        base, more = select("args", root), self.more_of_how(write, fields)
        seen = self.content(read, "after")
        before = f"{self.exists(read, 'before')} ? {self.content(read, 'before')} : null"
        replaces = write.stores and not (write.updates or write.creates)
        # With no sign of absence, only a value that is read back is proof, and that is what an update asks for.
        whole = replaces and (bool(read.service) or (read.noun == write.noun and not self.answers_anyway(read)))
        kind: checks.Write = "replace" if whole else "update"
        return checks.differences(fields, kind, sent=base, seen=seen, before=before, more=more)


def _thing_named_by(write: Method, read: Method) -> Address | None:
    """The one thing that the call's own arguments name, and that may therefore be there already."""
    with suppress(Unpaired):
        return address if (address := address_of(write, read)).names_one else None
    return None


def _require_the_same_thing(write: Method, read: Method, sent: dict[str, Shape], fields: Fields) -> None:
    """The `text` of UpdateNoteComment is not the `text` that GetNote shows."""
    part = {word for word in write.noun if word not in read.noun and not _ASPECT.fullmatch(word)}
    if not part or not fields.places:
        return
    hidden = [name for name in sent if fields.partial or name in fields.skip]
    has_own_key = any(part.intersection(stem(name)[:-1]) and stem(name)[-1] in KEYS | {"index"} for name in hidden)
    named = {word for pair in fields.places.items() for path in pair for word in stem(path)}
    if (has_own_key and len(sent) > 1) or part.isdisjoint(named):
        raise Unpaired(f"{read.name} reads the whole, and the fields that it sends may be those of a part")


def _verbatim(write: Method, fields: Fields) -> str:
    """A read may give the one value as it was stored, be that JSON or words such as `not found`."""
    needed = [name for name in fields.places if name in write.args.required]
    sends_no_more = f"args.all(name, name in {cel(needed + fields.exempt)} || args[name] == null)"
    return f"after.item.text == {select('args', needed)} && {sends_no_more}" if len(needed) == 1 else ""


def _is_many(read: Method, write: Method) -> bool:
    """get_comments reads a list, or a page of one, and not what create_comment makes."""

    def plurals(method: Method) -> set[str]:
        return {word for word in words(method.name) if (word,) != stem(word) == read.noun[-1:]}

    return plurals(read) != plurals(write)


def _is_page(name: str) -> bool:
    return is_paging(name) and stem(name)[-1] not in IDS | {"name", "slug", "title"}  # a wiki has a `page_id`


def _picks(name: str) -> bool:
    return stem(name) in (("field",), ("key",), ("section",), ("path",), ("line",), ("index",))


def _may_rename(name: str, address: Address) -> bool:
    keys = {word for path in address.used for word in stem(path[-1])}
    last = stem(name)[-1:]
    return bool(last) and last[0] in (KEYS | {"title"} | keys)
