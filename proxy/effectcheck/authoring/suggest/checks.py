"""The expressions of drafted rules, and the rules that are alike in every protocol.

`item` is the look at one thing, and `all` the look at a list of them."""

import re
from collections.abc import Container, Mapping
from typing import Literal

from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.names import Words, listed, stem, words
from effectcheck.authoring.suggest.quoting import cel, has, select
from effectcheck.authoring.suggest.shapes import Path, Shape

Write = Literal["create", "replace", "update", "merge"]

EXISTS = "after.item.exists"
EXISTED = "before.item.exists"
UNSENT = "fields that were not sent"
ALONG = "what else went with it"
STILL_THERE = "What was to be deleted is still there."
NOT_THERE = "What was sent is not there as it was sent."
OUT_OF_SIGHT = 'undecidable("it is no longer found, so it may have been renamed or hidden")'

_CHANGED = 'differences(after.item.json, before.item.json, {"skip": ["request_id", "requestId"]}) != []'
"""Those two may be new in each answer."""
_AT_WORK = ("running", "deleting", "terminating")
_MARK = re.compile("(is )?(deleted|trashed)( at| on)?|(delete|deletion) time(stamp)?")
_UNDOES = {"resume": "pause", "reopen": "close"}
_WIDTH = 100


def differences(
    fields: Fields,
    write: Write | None,
    *,
    sent: str = "args",
    seen: str = "after.item.json",
    before: str = "",
    more: Mapping[str, str] | None = None,
) -> str:
    same_places = all(path == place for path, place in fields.places.items())
    how = {
        "write": cel(write) if write else "",
        "before": before,
        "fields": "" if fields.whole else _wrapped(list(fields.places) if same_places else fields.places),
        **{key: _wrapped(paths) for key in ("skip", "sets", "exact") if (paths := getattr(fields, key))},
        "partial": "true" if fields.partial else "",
        "others_but": "" if fields.others_but is None or fields.whole else _wrapped(fields.others_but),
        **(more or {}),
    }
    entries = [f"{cel(key)}: {value}" for key, value in how.items() if value]
    inline = "{" + ", ".join(entries) + "}"
    if len(sent + seen + inline) > _WIDTH - 20:
        inline = "{\n  " + ",\n  ".join(entries) + "\n}"
    return f"differences({sent}, {seen}, {inline}) == []"


def _wrapped(paths: list[str] | dict[str, str]) -> str:
    if len(whole := cel(paths)) <= _WIDTH - 15:
        return whole
    lines = [""]
    for entry in (f"{cel(key)}: {cel(paths[key])}" if isinstance(paths, dict) else cel(key) for key in paths):
        if lines[-1] and len(lines[-1] + entry) > _WIDTH:
            lines.append("")
        lines[-1] += f" {entry},"
    return "\n   ".join([whole[0], *lines]).removesuffix(",") + "\n  " + whole[-1]


def unchecked(fields: Fields) -> list[str]:
    return [listed(fields.skip), UNSENT] if fields.skip and not fields.whole else [UNSENT]


def deletion(read: str, thing: Shape, noun: Words, observe: Looks) -> Rule:
    """A thing that is still there but has changed may be marked as deleted, or be on its way out."""
    changed = _CHANGED if thing.kind == "object" else "after.item.text != before.item.text"
    if thing.kind == "any" and read.startswith("GET "):
        changed = f"(has(after.item.json) && type(after.item.json) == map\n  ? {_CHANGED} : {changed})"
    if marks := _marks(thing, noun):  # a second delete changes nothing
        changed = "(" + "\n  || ".join([changed, *marks]) + ")"
    doubt = undecidable("it is still there, but changed, so it may be marked as deleted")
    expect = f"!{EXISTS} || {changed}\n  && {doubt}"
    rule = Rule(f"{read} no longer finds it.", [ALONG], observe, [expect], target=EXISTED, otherwise=STILL_THERE)
    if any(_is_state(choice, _AT_WORK) for _, choice in _states(thing, noun)):
        rule.why += " It is a thing that runs, so it is given time to go."
        rule.settle = "5m"
    return rule


def left(list_path: Path, is_it: str) -> tuple[str, str]:
    """The target and the expectation for an item that must leave a list."""
    return left_between(select("before.all.json", list_path), select("after.all.json", list_path), is_it)


def left_between(before: str, after: str, is_it: str) -> tuple[str, str]:
    doubt = undecidable("it is still listed, but changed, so it may be marked as deleted")
    changed = f"!{after}.exists(item, {is_it} && item in {before})"
    return f"{before}.exists(item, {is_it})", f"!{after}.exists(item, {is_it})\n  || {changed}\n  && {doubt}"


def change_of_state(verb: str, read: str, thing: Shape, noun: Words, observe: Looks) -> Rule | None:
    """For `close`, if the thing has one state that is called closed. `unpause` leaves the one called paused."""
    base = _UNDOES.get(verb, verb.removeprefix("un"))
    found = [(path, choice) for path, choice in _states(thing, noun) if _is_state(choice, past(base))]
    if len(found) != 1:
        return None
    [(path, state)] = found
    before, after = (select(f"{moment}.item.json", path) for moment in ("before", "after"))
    why = f"{read} shows the state that it is named after."
    if base == verb:
        return reaching(f"{after} == {cel(state)}", why, observe, EXISTED)
    return reaching(f"{after} != {cel(state)}", why, observe, f"{EXISTED} && {before} == {cel(state)}")


def reaching(state: str, why: str, observe: Looks, target: str) -> Rule:
    """Only a thing that has not changed at all is an alarm, since one may pass through other states on its way."""
    on_its_way = undecidable("it has changed, but its state is not the expected one yet")
    expect = f"!{EXISTS} ? {OUT_OF_SIGHT}\n  : {state}\n  || {_CHANGED}\n  && {on_its_way}"
    return Rule(why, ["other fields"], observe, [expect], target=target, otherwise="Its state has not changed.")


def past(verb: str) -> set[str]:
    return {verb + "d", verb + "ed", verb + verb[-1:] + "ed"}


def _marks(thing: Shape, noun: Words) -> list[str]:
    """Tests of whether the thing says of itself that it is deleted."""
    seen = "after.item.json"
    fields = [
        f'{has(select(seen, path), name)} && !({select(seen, (*path, name))} in [null, false, 0, ""])'
        for path, holder in holders(thing, noun)
        for name in holder.fields
        if _MARK.fullmatch(" ".join(words(name)))
    ]
    states = [(path, choice) for path, choice in _states(thing, noun) if _is_state(choice, ("deleted", "trashed"))]
    return fields + [f"{select(seen, path)} == {cel(choice)}" for path, choice in states]


def _states(thing: Shape, noun: Words) -> list[tuple[Path, str]]:
    return [
        ((*path, name), choice)
        for path, holder in holders(thing, noun)
        for name, shape in holder.fields.items()
        for choice in shape.choices
        if stem(name) in (("state",), ("status",))
    ]


def _is_state(choice: str, names: Container[str]) -> bool:
    parts = words(choice)
    return bool(parts) and parts[-1] in names and (len(parts) == 1 or parts[-2] in ("state", "status"))


def unless_dry_run(name: str) -> str:
    return f'!{has("args", name)} || {select("args", [name])} in [false, "false", "0"]'


def undecidable(cause: str) -> str:
    return f"undecidable({cel(cause)})"
