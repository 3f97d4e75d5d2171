"""Writes that put things which they name into a list, or take them out, as `POST /groups/{id}/users` does."""

from dataclasses import dataclass

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.names import stem, without
from effectcheck.authoring.suggest.openapi import lists
from effectcheck.authoring.suggest.openapi.operations import Operation
from effectcheck.authoring.suggest.openapi.pages import left_out
from effectcheck.authoring.suggest.openapi.routes import Route
from effectcheck.authoring.suggest.quoting import cel, has, select
from effectcheck.authoring.suggest.shapes import Shape
from effectcheck.compare.likeness import REFERENCES


@dataclass
class _Held:
    read: Operation
    item: Shape
    before: str
    after: str

    @property
    def keys(self) -> list[str]:
        return [name for name in REFERENCES if self.item.at((name,)).is_scalar]

    def keys_for(self, name: str) -> list[str]:
        """Those that a parameter or a field of this name may give. One member's `number` may be another's `id`."""
        if named := [key for key in self.keys if stem(name)[-1:] == (key,)]:
            return named
        if sum(self.item.at((key,)).kind == "number" for key in self.keys) > 1:
            return []
        has_a_login = not {"login", "username"}.isdisjoint(self.keys)  # then its name is only for show
        return [key for key in self.keys if not (has_a_login and key == "name")]

    def is_one(self, keys: list[str], same: str = "string(%s) == string(one)") -> str:
        """A test of whether `one` names `item`."""
        if self.item.is_scalar:
            return same % "item"
        return f"{cel(keys)}.exists(key,\n    key in item && item[key] != null && {same % 'item[key]'})"


def membership(route: Route) -> Rule | None:
    """The list has a GET of its own, or is a field of the thing that it belongs to."""
    write, values = route.write, _values(route)
    # One that cannot be undone may do something to a thing that is listed already, such as to run it.
    held = _held(route) if values and route.api.can_be_undone(write) else None
    if held is None:
        return None
    keys = held.keys_for(next(iter(write.body.fields), "") if write.body else write.parameters[-1])
    if not (held.item.is_scalar or keys):
        return None
    if write.form.endswith("{}") and held.keys and len(without(stem(write.parameters[-1]), write.noun)) > 1:
        return None  # `/members/{user_id}` does not name a member by its own id
    read, before, after = held.read, held.before, held.after
    is_one = held.is_one(keys)
    if write.method == "DELETE":
        rule = lists.left(route, read, before, after, f"{values}.exists(one, {is_one})")
        all_were = f"{values}.all(one, {before}.exists(item, {is_one}))"
        rule.expect[-1] = f"{all_were}\n  || {checks.undecidable('one of them was not listed before either')}"
        return rule
    alike = held.is_one(held.keys, 'differences({"it": one}, {"it": %s}, {}) == []')
    listed, nearly = (f"{values}.all(one, {after}.exists(item, {test}))" for test in (is_one, alike))
    grew = f"size({after}) >= size({before}) + size({values})"
    doubt = checks.undecidable("it may be listed under another name")
    expect = [f"{listed}\n  || ({grew}\n  || {nearly})\n  && {doubt}\n  || {left_out(read, after)}"]
    if write.method == "POST":  # it may be meant to add the same thing once more
        expect.append(f"{after} != {before} || " + checks.undecidable("the list is as it was"))
    why = f"{read} lists what it names."
    return Rule(why, ["what else the list holds"], route.all(read), expect, otherwise=checks.NOT_THERE)


def _values(route: Route) -> str:
    """An expression for the list of what the call names, if it says nothing else."""
    write, body = route.write, route.write.body
    if write.form.endswith("/{}"):
        return f"[{route.values[-1]}]" if body is None and write.method in ("PUT", "DELETE") else ""
    if body is None or write.method not in ("POST", "DELETE"):
        return ""
    sent = {"body": body} if body.kind == "list" else body.fields
    if len(sent) != 1:
        return ""
    [(name, shape)] = sent.items()
    if body.kind != "list" and without(stem(name), write.noun) not in ((), *((one,) for one in REFERENCES)):
        return ""
    if shape.kind == "list" and not shape.item.fields:
        return select("args", [name])
    return f"[{select('args', [name])}]" if shape.is_scalar else ""


def _held(route: Route) -> _Held | None:
    form, reads = route.write.form.removesuffix("/{}"), route.api.reads
    if own := reads.get(form):
        listing = lists.listing_of(own)
        return None if listing is None else _Held(own, own.reply.at(listing).item, *lists.both(listing))
    parent = reads.get(form.rpartition("/")[0])
    for path, holder in holders(parent.reply, parent.noun) if parent else ():
        for name, shape in holder.fields.items():
            if parent and shape.kind == "list" and stem(name) == route.write.noun and not shape.write_only:
                # An empty list may be left out, or be a null.
                before, after = (
                    f"({has(one, name)} && {select(one, [name])} != null ? {select(one, [name])} : [])"
                    for one in lists.both(path)
                )
                return _Held(parent, shape.item, before, after)
    return None
