"""Pairs each HTTP write with the GET that shows its effect."""

import re
from dataclasses import replace

from effectcheck.authoring.quoting import cel, has, select
from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.draft import Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.names import Words, is_dry_run, listed, stem, words
from effectcheck.authoring.suggest.openapi import lists
from effectcheck.authoring.suggest.openapi.keys import key_in, name_in, new_address
from effectcheck.authoring.suggest.openapi.operations import Api, Operation
from effectcheck.authoring.suggest.openapi.pages import has_pages
from effectcheck.authoring.suggest.openapi.readable import Readable
from effectcheck.authoring.suggest.openapi.routes import Route, is_id
from effectcheck.authoring.suggest.shapes import Shape

_DEFERS = frozenset({"when", "at", "after", "delay", "schedule", "scheduled"})
_FILTERS = ("where", "filter")
_REMOVES = re.compile("remove|delete|destroy|permanent(ly)?|hard( delete)?")
_SETS = frozenset({"update", "write", "set", "configure", "edit", "modify", "upsert", "replace"})
_BODY_IS_A_PATCH = "has(args.body) && type(args.body) == list"


class Pairing:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._readable = Readable(api)

    def rule_for(self, write: Operation) -> Rule:
        """Raises `Unpaired`."""
        if flaw := write.flaw or self._api.flawed_reads.get(write.form, write).flaw:
            raise Unpaired(flaw)
        if write.body is None and write.method != "DELETE" and write.query:
            write = replace(write, body=Shape("object", write.options.copy))
        route = Route(write, self._api)
        rule = {"POST": self._post, "DELETE": self._delete}.get(write.method, self._update)(route)
        checks.account_for_arguments(rule, _arguments_of(route))
        rule.match = {"http": route.text}
        dry_runs = [checks.unless_dry_run(name) for name in write.options if is_dry_run(name)]
        rule.when = [*route.exceptions(), *dry_runs, *(f"!{has('args', name)}" for name in route.diverting), *rule.when]
        rule.unchecked += [f"a call with {listed(route.diverting)}, which is not covered"] if route.diverting else []
        if "202" in write.statuses:
            rule.why += " After a 202, a missing effect is pending."
        return rule

    def _post(self, route: Route) -> Rule:
        write = route.write
        same, member = self._api.read_of(write), self._api.member_of(write)
        names_one = write.form.endswith("{}") and same is not None and lists.listing_of(same) is None
        listing = lists.listing_of(same) if same else None
        if member and not names_one:
            if write.body and write.body.kind == "list":
                raise Unpaired("it writes many things at once")
            return self._create(route, member, route.values)
        if same and listing is not None and write.reply.fields:
            return lists.added(route, same, listing, self._readable)
        if same and names_one and write.has_location and write.reply is same.reply:
            return self._create(route, same, route.values[:-1])
        if same and _sets_fields(write, same):
            return self._change(route, same, route.values)
        if same and names_one and "201" in write.statuses:
            return self._create_here(route, same)
        return self._action(route, "it is an action, or creates something that no GET reads")

    def _action(self, route: Route, otherwise: str) -> Rule:
        """The rule for an action such as `POST /tickets/{id}/close`. A DELETE undoes what it is named after."""
        write = route.write
        parent, _, name = write.form.replace("}:", "}/").rpartition("/")
        thing = self._api.reads.get(parent) if parent.endswith("{}") and "{" not in name else None
        said = [word for word in words(name) if thing and not set(stem(word)) <= set(thing.noun)]
        if not thing or len(said) != 1 or (write.body and states.takes_the_flag(said[0], write.body)):
            raise Unpaired(otherwise)
        verb = f"un{said[0]}" if write.method == "DELETE" else said[0]
        if not (rule := states.change_of_state(verb, str(thing), thing.reply, thing.noun, route.item(thing))):
            raise Unpaired(otherwise)
        route.diverting += [name for name in write.options if _DEFERS.intersection(words(name))]
        fields = _arguments_of(route)
        fields.let_follow(thing.reply, thing.noun)
        checks.account_for_arguments(rule, fields)
        return rule

    def _create(self, route: Route, read: Operation, parents: list[str]) -> Rule:
        address = new_address(route, read, parents)
        rule = Rule(f"{read} reads the new thing, by {address.origin}.", [], route.item(read, address.values), [])
        return self._as_sent(route, read, rule)

    def _create_here(self, route: Route, read: Operation) -> Rule:
        """To a thing that is there already, such a call may add something else, as a reply to a thread."""
        rule = Rule(f"{read} reads the new thing.", [], route.item(read), [])
        return self._as_sent(route, read, rule, f"{checks.EXISTED} ? {checks.undecidable(checks.WAS_THERE)}\n  : ")

    def _as_sent(self, route: Route, read: Operation, rule: Rule, guard: str = "") -> Rule:
        """The new thing is there, and holds what was sent. `guard` is the start of a conditional."""
        body = route.write.body
        rule.expect = [guard + checks.EXISTS]
        if body and body.kind != "list" and read.answers_json:
            fields = self._readable.fields(route, read.reply, rule)
            if fields.places or fields.whole or fields.skip:
                rule.expect.append(checks.differences(fields, "create", seen=guard + "after.item.json"))
            rule.unchecked = checks.unchecked(fields)
        return rule

    def _update(self, route: Route) -> Rule:
        write = route.write
        read, member = self._api.read_of(write), self._api.member_of(write)
        if member and write.body and not (read and lists.listing_of(read) is None):
            if any(name.lower() in _FILTERS for name in write.query):
                raise Unpaired("it writes to all that a filter selects")
            key = key_in(write.body, member.parameters[-1], member.noun)
            if key is None and write.method == "PUT" and write.reply is member.reply and write.body.fields:
                return self._create(route, member, route.values)
            if key is None:
                raise Unpaired("it writes to a collection, and its body has no id of one member")
            return self._change(route, member, [*route.values, select("args", key)])
        if read is None:
            return self._action(route, "its path has no GET")
        return self._change(route, read, route.values)

    def _change(self, route: Route, read: Operation, values: list[str]) -> Rule:
        write = route.write
        creates = write.method == "PUT"
        rule = Rule(f"{read} reads the same thing.", [], route.item(read, values), [])
        if write.body is None or ("204" in read.statuses and "200" not in read.statuses):
            if not creates or not read.form.endswith("{}"):
                raise Unpaired("it sends nothing to compare")
            new = (
                [f"!{checks.EXISTED} || {checks.undecidable(checks.WAS_THERE)}"]
                if read.reply.fields or write.body
                else []
            )
            return replace(rule, expect=[checks.EXISTS, *new])
        patches = _takes_json_patch(write)
        if patches and write.body.kind == "list":
            write = route.write = replace(write, body=read.reply)
        assert write.body
        before = "before.item.exists ? before.item.json : null"
        if "201" in write.statuses and "403" in read.statuses:  # it may refuse to say that a thing is absent
            before = "result.status != 201 && " + before
        if write.body.kind not in ("object", "any") or _is_a_list_of_others(write.body, read):
            return replace(rule, expect=[self._whole_body(route, read)], unchecked=["headers"], accounts_for=["body"])
        if not read.answers_json:
            raise Unpaired(f"{read} does not answer in JSON")
        fields = self._readable.fields(route, read.reply, rule)
        if not fields.places and not fields.whole:
            raise Unpaired(f"{read} shows none of the fields that it sends")
        seen = self._wherever_it_went(route, read, values, fields, rule)
        sent = "args"
        if patches and all(path == place for path, place in fields.places.items()):
            sent = f"{_BODY_IS_A_PATCH} ? args.body : args"
            rule.when = [f"{_BODY_IS_A_PATCH} || {one}" for one in rule.when]
        mask = next((name for name in write.query if words(name) == ("update", "mask")), None)
        more = {"mask": f'{has("args", mask)} ? {select("args", [mask])}.split(",") : []'} if mask else {}
        rule.unchecked = checks.unchecked(fields)
        fields.let_follow(read.reply, read.noun)
        rule.expect = [checks.differences(fields, route.kind, sent=sent, seen=seen, before=before, more=more)]
        if creates and not self._api.only_updates(write):
            moved = " || after.renamed.exists" * ("renamed" in rule.observe)
            rule.expect.insert(0, f"{checks.EXISTS}{moved} || {checks.EXISTED}")
        else:
            rule.target = checks.EXISTED
        return rule

    def _whole_body(self, route: Route, read: Operation) -> str:
        write = route.write
        assert write.body
        sent = write.body.fields or {"body": write.body}
        shown = read.reply
        is_json = shown.kind == "list" or (write.sends_json and "application/json" in read.reply_types)
        if write.method == "PUT" and is_json and [shape.kind for shape in sent.values()] == [shown.kind]:
            [name] = sent
            fields = self._readable.matcher.match(sent, Shape(load_fields=lambda: {name: shown}), ())
            fields.exempt += route.without_data(Shape())
            if fields.places:
                before, after = (f"{{{cel(name)}: {one}.item.json}}" for one in ("before", "after"))
                return checks.differences(
                    fields, "replace", seen=after, before=f"{checks.EXISTED} ? dyn({before}) : null"
                )
        if write.method == "PUT" and not read.answers_json and set(write.body_types) == set(read.reply_types):
            return "after.item.text == args.body"
        raise Unpaired(f"{read} shows its body in another form")

    def _wherever_it_went(self, route: Route, read: Operation, values: list[str], fields: Fields, rule: Rule) -> str:
        """An update may hide the thing, or change the name by which it is read, or an id that is made from that."""
        name = read.parameters[-1] if read.form.endswith("{}") else ""
        by_id, replaces = not name or is_id(name, read), route.write.method == "PUT"
        seen = f"{checks.EXISTS} ? after.item.json"
        known_by = "name" if "name" in words(name) and "or" in words(name) else name
        shown = None if by_id or replaces else key_in(read.reply, known_by, read.noun) or name_in(read.reply, read)
        keys = [sent for sent, place in fields.places.items() if sent == name or (place,) == shown]
        if not by_id and keys and "." not in keys[0]:
            key = f"({has('args', keys[0])} ? {select('args', keys[:1])} : {values[-1]})"
            rule.observe["renamed"] = route.item(read, [*values[:-1], key])["item"]
            seen += " : after.renamed.exists ? after.renamed.json"
        return f"{seen}\n  : {checks.NO_LONGER_FOUND}"

    def _delete(self, route: Route) -> Rule:
        write, reads = route.write, self._api.reads
        read = self._api.read_of(write)
        if not write.form.endswith("{}"):
            if read and (listing := lists.listing_of(read)) is not None:
                return lists.emptied(route, read, listing)
            return self._action(
                route, "it deletes no one thing by its id, and what a GET should show then is not known"
            )
        collection = reads.get(write.form.removesuffix("/{}"))
        # A server that may answer 403 for what is gone can still be asked to list it.
        by_list = collection and (not read or ("403" in read.statuses and write.parameters[-1] in collection.query))
        if collection and by_list and (listing := lists.listing_of(collection)) is not None:
            return lists.removed(route, collection, listing)
        if read is None:
            raise Unpaired("no GET reads the thing or lists it")
        listing = lists.listing_of(read)
        # A thing with a list in it, as a cart with its items, is not deleted by being emptied.
        if listing is not None and (not listing or stem(listing[0]) == read.noun or has_pages(read)):
            return lists.emptied(route, read, listing)
        thing = read.reply if read.answers_json else Shape()
        rule = states.deletion(str(read), thing, read.noun, route.item(read))
        if flag := _flag_that_removes(write):
            given = f'{has("args", flag)} && {select("args", [flag])} in [true, "true", "1"]'
            rule.expect[0] += f"\n  || !({given}) && {checks.undecidable(f'without {flag}, it may be meant to stay')}"
        return rule


def _arguments_of(route: Route) -> Fields:
    """The arguments to skip or exempt in a rule that compares none. Those of a delete hold no data."""
    write = route.write
    exempt = [name for name, shape in write.options.items() if shape.is_one_way or write.method == "DELETE"]
    return Fields(skip=list(write.body.fields if write.body else ()), exempt=route.without_data(Shape()) + exempt)


def _sets_fields(write: Operation, read: Operation) -> bool:
    """Whether a POST stores its body in the thing that its path reads. A read with no schema cannot tell."""
    if write.body is None or "201" in write.statuses:
        return False
    says_so = not _SETS.isdisjoint(set(words(write.identifier)) - set(words(write.path)))
    return _resembles(write.body, read.reply, write.noun) or (says_so and write.body.kind == "object")


def _flag_that_removes(write: Operation) -> str | None:
    """Without it, a DELETE only stops the thing or puts it aside."""
    flags = (name for name, shape in write.options.items() if shape.kind == "flag")
    return next((name for name in flags if _REMOVES.fullmatch(" ".join(words(name)))), None)


def _is_a_list_of_others(body: Shape, read: Operation) -> bool:
    """A read whose items are like the body may be of one thing, and be described wrongly."""
    return read.reply.kind == "list" and (_is_only_a_list(body) or not _resembles(body, read.reply.item, read.noun))


def _is_only_a_list(body: Shape) -> bool:
    return [shape.kind for shape in body.fields.values()] == ["list"]


def _takes_json_patch(write: Operation) -> bool:
    assert write.body
    named = any("json-patch" in kind for kind in write.body_types)
    return write.method == "PATCH" and (named or {"op", "path"} <= write.body.item.fields.keys())


def _resembles(body: Shape, thing: Shape, noun: Words) -> bool:
    shown = {name for _, holder in holders(thing, noun) for name in holder.fields}
    return 2 * len(shown & body.fields.keys()) > len(body.fields)
