"""Checks the fields of an update that take things out of a list or a map, such as `remove_labels`."""

from dataclasses import replace

from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import stem
from effectcheck.authoring.suggest.quoting import select
from effectcheck.authoring.suggest.shapes import Path, Shape

_REMOVING = (("remove",), ("unset",), ("delete",))


def removals(sent: dict[str, Shape], read: Method) -> dict[str, Path]:
    """For each such field of a message, the one place that it takes from."""
    held = [
        (*path, name)
        for path, holder in holders(read.reply, read.noun)
        for name, shape in holder.fields.items()
        if shape.type_name.startswith("map<") or shape.item.is_scalar
    ]
    found = {
        name: [path for path in held if stem(path[-1]) == stem(name)[1:]]
        for name, shape in sent.items()
        if read.service and stem(name)[:1] in _REMOVING and shape.item.is_scalar
    }
    return {name: places[0] for name, places in found.items() if len(places) == 1}


def with_removals(rule: Rule, sent: dict[str, Shape], places: dict[str, Path]) -> Rule:
    if not places:
        return rule
    given = {name: states.is_given("args", name, shape) for name, shape in sent.items()}
    removes, more = (" || ".join(given[name] for name in sent if (name in places) is side) for side in (True, False))
    expect = [f"{checks.EXISTS} && ({removes})\n  && !({more})\n|| ({one})" for one in rule.expect]
    for name, place in places.items():
        held = f"{states.maybe('after.item.json', place)}.orValue([])"
        expect.append(f"!{checks.EXISTS} || !{select('args', [name])}.exists(one, one in {held})")
    return replace(rule, expect=expect)
