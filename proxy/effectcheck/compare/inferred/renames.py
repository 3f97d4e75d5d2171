"""Compares a call with a list, where it renames a thing that has no identifier but its name."""

from typing import Any

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.side_effects import SideEffects, may_be_cut_short
from effectcheck.compare.inferred.terms import Aim, Comparison, Field, Grade, Remark, Sent, fields_of, shown
from effectcheck.compare.inferred.upkeep import is_clock
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import nouns_in
from effectcheck.core.tool_names import words_in

_OLD = ("old", "source", "src", "from", "current")
_NEW = ("new", "dest", "destination", "dst", "target", "to")


def old_and_new_name(sent: Sent) -> tuple[Field, Field] | None:
    if sent.wording.verb != "rename":
        return None
    texts = [field for field in fields_of(sent.args) if isinstance(field.value, str) and words_in(field.name)]
    old, new = ([field for field in texts if words_in(field.name)[0] in words] for words in (_OLD, _NEW))
    old = old or [field for field in texts if field.name in ("name", *sent.wording.nouns)]
    return (old[0], new[0]) if len(old) == len(new) == 1 and old[0].value != new[0].value else None


def compare_rename(sent: Sent, aim: Aim, before: Any, after: Any) -> Comparison | None:
    """Compares a rename with a list. None if the call is no rename, or the list does not tell."""
    if not (names := old_and_new_name(sent) or _names_in_a_request(sent, aim)) or aim.may_lag:
        return None
    old, new = names
    root = Part(before, after)
    found = [item for item in _items(root) if isinstance(item.old, dict) and item.old[item.keyed_by] == old.value]
    found = [item for item in found if sent.wording.verb == "rename" or letters(item.keyed_by) == "name"]
    if len(found) != 1 or not sent.wording.nouns <= aim.nouns | nouns_in(found[0].name):
        return None
    if not found[0].is_gone:
        remark = Remark(*[f"{aim.label} still shows {shown(old.value)}."] * 2)
        return Comparison(grade=Grade.WRONG, changed=root.has_changed, remarks=[remark])
    expected = Part(_renamed(before, old.value, new.value), after)
    things = [item for item in _items(expected) if isinstance(item.new, dict) and item.new[item.keyed_by] == new.value]
    if not things:
        remark = Remark(*[f"{aim.label} shows neither {shown(old.value)} nor {shown(new.value)}."] * 2)
        is_sure = found[0].parent is not None and not may_be_cut_short(found[0].parent, aim)
        return Comparison(grade=Grade.WRONG if is_sure else Grade.PARTLY, changed=True, remarks=[remark])
    others = SideEffects(sent, aim, things, ())
    for part in expected.differences():
        if not is_clock(part, sent.now):
            others.consider(part)
    remarks = others.losses or others.possible_losses + others.alterations
    has_more = set(sent.args) - {old.path, new.path} - aim.address - aim.filters
    grade = Grade.WRONG if others.losses else Grade.DOUBTFUL if remarks else Grade.PARTLY if has_more else Grade.HOLDS
    return Comparison(grade=grade, changed=True, remarks=remarks, before=found[0].old, after=things[0].new)


def _names_in_a_request(sent: Sent, aim: Aim) -> tuple[Field, Field] | None:
    """A PATCH or a PUT renames the thing that its URL names, if it sends another name."""
    if sent.wording.verb not in ("patch", "put") or not aim.keys or aim.at_one_thing:
        return None
    new = [field for field in fields_of(sent.args) if letters(field.name) in ("name", "newname")]
    return (aim.keys[-1], new[0]) if len(new) == 1 and aim.keys[-1].value != new[0].value else None


def _items(root: Part) -> list[Part]:
    return [part for part in root.walk() if part.keyed_by]


def _renamed(data: Any, old: str, new: str) -> Any:
    """Whatever referred to the thing by its name is expected to follow."""
    if isinstance(data, dict):
        return {key: _renamed(value, old, new) for key, value in data.items()}
    if isinstance(data, list):
        return [_renamed(item, old, new) for item in data]
    return new if data == old else data
