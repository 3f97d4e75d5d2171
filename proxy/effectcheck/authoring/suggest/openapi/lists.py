"""Writes whose effect shows only in a list."""

from dataclasses import replace

from effectcheck.authoring.quoting import cel, select
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.names import IDS, stem, words
from effectcheck.authoring.suggest.openapi.keys import key_in
from effectcheck.authoring.suggest.openapi.operations import Operation
from effectcheck.authoring.suggest.openapi.pages import has_pages, left_out, may_go_on, on_a_later_page, says_it_goes_on
from effectcheck.authoring.suggest.openapi.readable import Readable
from effectcheck.authoring.suggest.openapi.routes import Route
from effectcheck.authoring.suggest.shapes import Path, Shape

_NO_LIST = "!after.all.exists"
"""Some servers answer 404 for a list that is empty."""


def added(route: Route, read: Operation, listing: Path, readable: Readable) -> Rule:
    write, item = route.write, read.reply.at(listing).item
    if not (is_it := _has_the_returned_id(route, read, item)):
        raise Unpaired(f"only {read} shows it, and its reply has no id to find it by")
    rule = Rule(f"{read} lists the new thing, by the returned id.", [], route.all(read), [])
    fields = readable.fields(route, item, rule) if write.body and write.body.fields else Fields()
    as_sent = f"{is_it}\n  && {checks.differences(fields, 'create', seen='item')}" if fields.places else is_it
    before, after = _both(listing)
    rule.expect = [
        f"{after}.exists(item, {as_sent})\n  || !{after}.exists(item, {is_it}) && {left_out(read, listing)}",
        f"{after}.exists(item, {is_it} && ({before} == null || !(item in {before})))\n  || "
        + checks.undecidable("it was not new to the list"),
    ]
    if read.form.endswith("{}"):  # such a list is a filter, and is empty for a key in a form that only the write takes
        rule.expect[0] += f"\n  || size({after}) == 0 && {checks.undecidable('it may be listed under another key')}"
    return replace(rule, unchecked=checks.unchecked(fields), otherwise=checks.NOT_THERE)


def _has_the_returned_id(route: Route, read: Operation, item: Shape) -> str:
    """A test of `item`, unless the reply is another thing, such as its parent or its first version."""
    write = route.write
    own, new = key_in(item, "id", read.noun), key_in(write.reply, "id", read.noun, like=write.body)
    parent = route.api.reads.get(write.form.rpartition("/")[0])
    if not own or not new or (parent and parent.reply is write.reply):
        return ""
    returned, shown = (shape.at(key[:-1]).fields.keys() for shape, key in ((write.reply, new), (item, own)))
    is_another = len(returned - shown) > len(returned & shown) > 1 and not shown <= returned
    return "" if is_another else f"{select('item', own)} == {select('result.json', new)}"


def removed(route: Route, read: Operation, listing: Path) -> Rule:
    query, is_it = _member(route, read, listing)
    before, after = _both(listing)
    was_listed, is_gone = checks.leaves_list(before, after, is_it)
    # A further page would have filled the gap.
    is_shorter = f"size({after}) < size({before}) && !{says_it_goes_on(listing, 'after')}"
    expect = [
        f"{_NO_LIST} || {is_gone}",
        f"{_NO_LIST} || {after}.exists(item, {is_it})\n  || {is_shorter}\n  || !({on_a_later_page(read, listing)})",
        f"{was_listed} || {checks.undecidable('it was not listed before either')}",
    ]
    target = f"{was_listed}\n  || {may_go_on(read, listing, 'before')}"
    why = f"{read} no longer lists it."
    return Rule(why, [checks.ALONG], route.all(read, **query), expect, target=target, otherwise=checks.STILL_THERE)


def emptied(route: Route, read: Operation, listing: Path) -> Rule:
    before, after = _both(listing)
    doubt = f"{after} != {before}\n  && " + checks.undecidable(
        "some are left, which the caller may not be allowed to delete"
    )
    if "reset" in words(route.write.identifier):
        doubt = checks.undecidable("what is left may be the default")
    return Rule(
        f"{read} is empty afterwards.",
        ["a call with a filter, which is not covered"],
        route.all(read),
        [f"{_NO_LIST} || size({after}) == 0 && !({on_a_later_page(read, listing)})\n  || {doubt}"],
        when=[f"args.all(name, name in {cel([*route.names, *sorted(route.api.credential_query)])})"],
        target=f"before.all.exists && size({before}) > 0",
        otherwise=checks.STILL_THERE,
    )


def _member(route: Route, read: Operation, listing: Path) -> tuple[dict[str, str], str]:
    """The query that narrows the list, and the test for the item that the write's path names."""
    name, item = route.write.parameters[-1], read.reply.at(listing).item
    query = {name: route.values[-1]} if name in read.query else {}
    key = key_in(item, name, read.noun) or ((name,) if query and item.is_open else None)
    if key is None:
        raise Unpaired(f"{read} lists such things, but not by {name}")
    return query, f"string({select('item', key)}) == {route.values[-1]}"


def _both(listing: Path) -> tuple[str, str]:
    """The list before the call, and after it."""
    return select("before.all.json", listing), select("after.all.json", listing)


def listing_of(read: Operation) -> Path | None:
    """Where the reply has its list of things, if that is all that it is."""
    if read.reply.kind == "list":
        return ()
    lists = [name for name, shape in read.reply.fields.items() if shape.kind == "list"]
    named = [name for name in lists if stem(name) in (read.noun, ("data",), ("item",), ("result",), ("value",))]
    if not named and len(lists) == 1 and read.noun and stem(lists[0])[-len(read.noun) :] == read.noun:
        named = lists if has_pages(read) else []  # as `asset_events` is for `/assets/events`
    return (named[0],) if len(named) == 1 and not IDS & read.reply.fields.keys() else None
