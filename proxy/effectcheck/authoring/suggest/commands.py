"""Rules for an update whose fields are commands, such as `pause` or `insert_rule`. A call must give just one."""

from collections.abc import Iterator

from effectcheck.authoring.suggest import checks, states
from effectcheck.authoring.suggest.addresses import is_steering
from effectcheck.authoring.suggest.draft import Looks, Rule
from effectcheck.authoring.suggest.fields import Fields, holders
from effectcheck.authoring.suggest.methods import CREATING, DELETING, REPLACING, Method
from effectcheck.authoring.suggest.names import Words, stem
from effectcheck.authoring.suggest.quoting import select
from effectcheck.authoring.suggest.shapes import Path, Shape

_BEFORE, _AFTER = "before.item.json", "after.item.json"


def rule_for_commands(write: Method, sent: dict[str, Shape], read: Method, observe: Looks) -> Rule | None:
    base, fields = "args", sent
    if list(sent) == [write.verb]:
        base, fields = select("args", sent), sent[write.verb].fields
    done = {name: test for name in fields if (test := _done(select(base, [name]), name, fields[name], read))}
    if not done or not read.service:
        return None
    given = {name: states.is_given(base, name, shape) for name, shape in fields.items()}
    reached = "\n  || ".join(f"{given[name]} && ({test})" for name, test in done.items())
    rule = checks.reaching(reached, f"{read.name} shows what its one command did.", observe, checks.EXISTED)
    rule.when = [f"[{', '.join(given[name] for name in done)}].exists_one(set, set)"]
    rule.when += [f"!({given[name]})" for name in fields if name not in done]
    flags = [name for name in done if fields[name].kind == "flag" and fields[name].keeps_zero]
    rule.when += [f"!{given[name]} || {select(base, [name])}" for name in flags]  # `pause: false` may unpause
    return rule


def _done(value: str, name: str, command: Shape, read: Method) -> str:
    """The condition that shows it, or nothing if the command is not understood in full."""
    if mark := states.mark_of(name, read.reply, read.noun):
        return mark.reached(_AFTER)
    verb, noun = "".join(stem(name)[:1]), stem(name)[1:]
    tests = {}
    for path, item in _lists(read):
        if command.kind == "text" and CREATING.fullmatch(verb):
            tests[path] = _among_texts(value, noun, path[-1], item)
        elif command.fields and stem(path[-1]) == noun:
            tests[path] = _among_items(value, verb, command, item)
    found = [(path, test) for path, test in tests.items() if test]
    if len(found) != 1:
        return ""
    [(path, test)] = found
    was, now = (f"{states.maybe(moment, path)}.orValue([])" for moment in (_BEFORE, _AFTER))
    return f"\n    cel.bind(was, {was},\n    cel.bind(now, {now},\n    {test}))"


def _lists(read: Method) -> Iterator[tuple[Path, Shape]]:
    for path, holder in holders(read.reply, read.noun):
        yield from (((*path, name), shape.item) for name, shape in holder.fields.items() if shape.kind == "list")


def _among_texts(value: str, noun: Words, name: str, item: Shape) -> str:
    """`add_new_label` adds to `labels`, which may be those of any one item of a list."""

    def is_named(other: str) -> bool:
        return f" {' '.join(stem(other))} " in f" {' '.join(noun)} "

    if item.kind == "text":
        return f"{value} in now" if is_named(name) else ""
    inner = [other for other, shape in item.fields.items() if shape.item.kind == "text" and is_named(other)]
    return f"now.exists(it, {value} in {select('it', inner)})" if len(inner) == 1 else ""


def _among_items(value: str, verb: str, command: Shape, item: Shape) -> str:
    """A command holds an item, or the fields that pick one. It may name a position."""
    fields = {name: shape for name, shape in command.fields.items() if not is_steering(name)}
    index = next((name for name in fields if stem(name)[-1:] == ("index",) and fields[name].kind == "number"), "")
    at = select(value, [index]) if fields.pop(index, None) else ""
    # An item may stand in an envelope, beside the time when it was added.
    forms = {"it": item} | {select("it", [name]): shape for name, shape in item.fields.items() if shape.fields}
    if DELETING.fullmatch(verb) and not (at and fields):
        test = _gone_from(at) if at else _gone(value, fields, forms)
    else:
        test = _put(value, verb, at, fields, forms)
    from_the_end = checks.undecidable("a position below 0 may count from the end")
    return f"{at} < 0 ? {from_the_end}\n    : {test}" if at and test else test


def _put(value: str, verb: str, at: str, fields: dict[str, Shape], forms: dict[str, Shape]) -> str:
    seen = [it for shape in fields.values() for it, form in forms.items() if form.type_name == shape.type_name]
    if len(seen) != 1 or len(fields) != 1:
        return ""
    sent = select(value, fields)
    same = checks.differences(Fields(whole=True), "create", sent=sent, seen=seen[0], more={"unset": "[]"})
    there = f"now != [] && [now[math.least({at}, size(now) - 1)]]" if at else "now"  # past the end is the end
    # An older item that holds more than was sent would pass for this one.
    if CREATING.fullmatch(verb):
        is_new = "size(now) > size(was)"
    elif REPLACING.fullmatch(verb):
        is_new = f"now != was || {there}.exists(it, {seen[0]} == {sent})"
    else:
        return ""
    doubt = checks.undecidable("one like it was there before, and no other is new")
    return f"{there}.exists(it,\n      {same})\n    && ({is_new}\n    || {doubt})"


def _gone_from(at: str) -> str:
    return f"{at} < size(was)\n    && now == was.slice(0, {at})\n    + was.slice({at} + 1, size(was))"


def _gone(value: str, keys: dict[str, Shape], forms: dict[str, Shape]) -> str:
    homes = [it for it, form in forms.items() if keys and keys.keys() <= form.fields.keys()]
    if len(homes) != 1 or not all(shape.is_scalar for shape in keys.values()):
        return ""
    is_it = " && ".join(f"{select(homes[0], [key])} == {select(value, [key])}" for key in keys)
    # The server may pick by fewer of these fields, or the list may leave the item out.
    unseen = checks.undecidable("no such item was listed before")
    return f"!now.exists(it, {is_it})\n    && (was.exists(it, {is_it})\n    || {unseen})"
