"""The parts of expressions that are alike in every protocol.

`item` is the look at one thing, and `all` the look at a list of them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from effectcheck.authoring.quoting import cel, has, select
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.names import listed

Write = Literal["create", "replace", "update", "merge"]

EXISTS = "after.item.exists"
EXISTED = "before.item.exists"
ALONG = "what else went with it"
STILL_THERE = "What was to be deleted is still there."
NOT_THERE = "What was sent is not there as it was sent."
WAS_THERE = "it was there before, so the call may have done something else to it"
NO_LONGER_FOUND = 'undecidable("it is no longer found, so it may have been renamed or hidden")'

_COMPARES_ARGUMENTS = re.compile(r"differences\((args,|has\(args.body)")
_NEXT = "(?i)^(@odata.)?(next.*|has_?(more|next.*)|more|cursor|continu(e|ation.*)|(is_?)?truncated)$"
_TOTAL = "(?i)^(@odata.)?(count|total_?(count|size|items|entries|elements|records|results)?)$"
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
        **{key: _wrapped(paths) for key in ("skip", "sets", "exact", "maps") if (paths := getattr(fields, key))},
        "partial": "true" if fields.partial else "",
        "others_but": _wrapped(list(dict.fromkeys(fields.exempt))),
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
    exempt = [path for path in fields.skip if path in fields.exempt]
    return [listed(exempt)] if exempt and not fields.whole else []


def account_for_arguments(rule: Rule, fields: Fields, more: Mapping[str, str] | None = None) -> None:
    """Makes a rule that does not compare `args` undecidable for a call with an argument that it does not check.

    The rule for a change of state also requires that the thing keeps its other fields.
    """
    if any(_COMPARES_ARGUMENTS.search(one) for one in [*rule.expect, *rule.also]):
        return
    fields = replace(fields, exempt=[*fields.exempt, *rule.accounts_for])
    if not rule.may_change:
        rule.also[differences(replace(fields, skip=[]), None, seen="{}", more=more)] = ""
        return
    more = {**(more or {}), "may_change": cel(rule.may_change)}
    same = differences(fields, None, before=f"{EXISTED} ? before.item.json : null", more=more)
    rule.also[f"!{EXISTS} || {same}"] = ""


def says_there_is_more(body: str, size: str) -> str:
    """A test of whether a reply that holds a list has, at its top or in a part such as `meta`, a sign of more items.

    It goes by the reply itself, since descriptions often leave their paging out."""
    return (
        f"([{body}] + {body}.map(key, {body}[key])).exists(part, type(part) == map\n"
        f'    && part.exists(key, !(part[key] in [null, false, 0, "", "0"])\n'
        f"    && (key.matches({cel(_NEXT)})\n"
        f"    || key.matches({cel(_TOTAL)})\n    && int(part[key]) > {size})))"
    )


def leaves_list(before: str, after: str, is_it: str) -> tuple[str, str]:
    """The target and the expectation for an item that must leave a list."""
    doubt = undecidable("it is still listed, but changed, so it may be marked as deleted")
    changed = f"!{after}.exists(item, {is_it} && item in {before})"
    return f"{before}.exists(item, {is_it})", f"!{after}.exists(item, {is_it})\n  || {changed}\n  && {doubt}"


def unless_dry_run(name: str) -> str:
    return f'!{has("args", name)} || {select("args", [name])} in [false, "false", "0"]'


def any_given(names: list[str]) -> str:
    """Whether the call gives a text or a number for one of these arguments."""
    return " || ".join(f'{has("args", name)} && !({select("args", [name])} in [null, "", 0])' for name in names)


def undecidable(cause: str) -> str:
    return f"undecidable({cel(cause)})"
