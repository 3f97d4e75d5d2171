"""Writes that are named after what becomes of a thing, as `POST /tickets/{id}/close` is."""

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.names import stem, without, words
from effectcheck.authoring.suggest.openapi.operations import Operation
from effectcheck.authoring.suggest.openapi.readable import Readable
from effectcheck.authoring.suggest.openapi.routes import Route
from effectcheck.authoring.suggest.quoting import has, select
from effectcheck.core.redact import is_secret_name

_OPPOSITES = {"resume": "pause", "reopen": "close", "disable": "enable", "enable": "disable", "deactivate": "activate"}
_DEFERS = frozenset({"when", "at", "after", "delay", "schedule", "scheduled"})
_SETS = ("set", "update", "change")
_ADJECTIVES = {"activate": "active", "hide": "hidden"}


def action(route: Route, name: str, thing: Operation) -> Rule | None:
    """A DELETE undoes what it is named after."""
    said = [word for word in words(name) if not set(stem(word)) <= set(thing.noun)]
    if len(said) != 1:
        return None
    write, observe = route.write, route.item(thing)
    options = [*write.query, *(write.body.fields if write.body else ())]
    route.diverting += [name for name in options if _DEFERS.intersection(words(name))]
    verb = f"un{said[0]}" if write.method == "DELETE" else said[0]
    return (
        checks.change_of_state(verb, str(thing), thing.reply, thing.noun, observe)
        or _flag(verb, thing, observe, wanted=True)
        or _flag(_OPPOSITES.get(verb, verb.removeprefix("un")), thing, observe, wanted=False)
    )


def field_set_by(write: Operation, name: str, thing: Operation) -> str | None:
    """`status` for `PUT /tickets/{id}/status`, if the body and the thing both have it."""
    if write.body is None or write.method == "DELETE":
        return None
    own = without(stem(name), _SETS)
    for field, shape in write.body.fields.items():
        if stem(field) == own and any(field in holder.fields for _, holder in holders(thing.reply, thing.noun)):
            # A bare POST of a number or a text may add to what is there.
            sets = write.method != "POST" or own != stem(name) or shape.choices or shape.kind == "flag"
            return field if sets else None
    return None


def whole_field(route: Route, name: str, thing: Operation, readable: Readable) -> Rule | None:
    """For `PUT /groups/{id}/settings`, if the body is the very value of the thing's `settings`."""
    write, body = route.write, route.write.body
    places = [
        (*path, field)
        for path, holder in holders(thing.reply, thing.noun)
        for field, shape in holder.fields.items()
        if words(field) == words(name) and body and shape.kind == body.kind != "any" and not shape.one_way
    ]
    if body is None or len(places) != 1 or not write.sends_json or is_secret_name(name):
        return None
    if write.method != "PUT" and (write.method, body.kind) != ("PATCH", "object"):  # else it may add to the field
        return None
    [place] = places
    rule = Rule(f"{thing} shows the field that it is named after.", ["other fields"], route.item(thing), [])
    before, after = (select(f"{moment}.item.json", place[:-1]) for moment in ("before", "after"))
    if body.kind == "object":
        fields = readable.fields(route, thing.reply.at(place), rule)
        before, after = (
            f"({has(one, place[-1])} && {select(one, place[-1:])} != null ? {select(one, place[-1:])} : {{}})"
            for one in (before, after)
        )
    else:
        fields = Fields({"body": place[-1]}, sets=["body"] * body.is_set)
    rule.expect, rule.target = [checks.differences(fields, route.kind, seen=after, before=before)], checks.EXISTED
    return rule if fields.places or fields.whole else None


def _flag(verb: str, thing: Operation, observe: Looks, *, wanted: bool) -> Rule | None:
    names = {(*prefix, word) for word in (*checks.past(verb), _ADJECTIVES.get(verb)) for prefix in ((), ("is",))}
    found = [
        (path, name)
        for path, holder in holders(thing.reply, thing.noun)
        for name, shape in holder.fields.items()
        if shape.kind == "flag" and words(name) in names
    ]
    if len(found) != 1:
        return None
    [(path, name)] = found
    before, after = (select(f"{moment}.item.json", path) for moment in ("before", "after"))
    flag, target = select(after, [name]), checks.EXISTED
    if wanted:
        reached = f"{has(after, name)} && {flag} == true"
    else:  # some servers leave a false out
        target += f" && {has(before, name)} && {select(before, [name])} == true"
        reached = f"{target}\n  && (!{has(after, name)} || {flag} == false)"
    return checks.reaching(reached, f"{thing} shows the flag that it is named after.", observe, target)
