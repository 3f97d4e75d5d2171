"""Compares a call with an answer that is only text. That proves a value only if the value is the whole text."""

from collections import Counter
from typing import Any

from effectcheck.compare.answers import data_in
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.files import edits_in
from effectcheck.compare.inferred.sameness import is_appended
from effectcheck.compare.inferred.terms import (
    Aim,
    Comparison,
    Field,
    Grade,
    Remark,
    Sent,
    fields_of,
    is_empty,
    quotable,
    shown,
)
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identifier_kind
from effectcheck.core.tool_names import words_in

_MAX_LINES = 2
_NOT_TO_STORE = frozenset({"operation", "op", "mode", "action", "find", "search", "old"})


def compare_prose(sent: Sent, aim: Aim, before: Any, after: Any) -> Comparison:
    """`before` and `after` are texts, MISSING for "not found", and NOT_SEEN for no look before."""
    changed = None if before is NOT_SEEN else before != after
    result = Comparison(grade=Grade.PARTLY, changed=changed, thing=[], after=None if after is MISSING else after)
    if before is not NOT_SEEN:
        result.before = None if before is MISSING else before
    values = [field for field in fields_of(sent.args) if _is_a_value(field, sent, aim)]
    action, agrees = sent.wording.action, aim.should_show(sent.wording)
    is_exact = aim.at_one_thing and not aim.may_lag and len(values) == 1 and not identifier_kind(values[0].name)
    if is_exact and agrees and _is_the_value(values[0].value, before, after, sent):
        result.grade, result.places = Grade.HOLDS, {values[0].path: ""}
    elif action is Action.REMOVE and aim.at_one_thing and after is MISSING and isinstance(before, str):
        is_named = agrees and all(isinstance(field.value, bool) for field in values)
        result.grade = Grade.HOLDS if is_named else Grade.PARTLY
        result.remarks = [] if is_named else [Remark(f"{aim.label} no longer finds it.")]
    elif (
        is_exact
        and (aim.has_held or (agrees and _is_rewritten(values[0].value, after)))
        and action is Action.SET
        and isinstance(after, str)
        and isinstance(values[0].value, str)
    ):
        is_close = letters(after) == letters(values[0].value) and changed is not False
        result.grade = Grade.DOUBTFUL if is_close else Grade.WRONG
        result.remarks = [_differs(values[0], aim, after, still=changed is False)]
    elif changed and all(isinstance(side, str) and "\n" not in side for side in (before, after)):
        result.remarks = [Remark(f"{aim.label} showed {shown(before)}, and now shows {shown(after)}.")]
    elif changed:
        result.remarks = [Remark(f"In {aim.label}, {_diff(before, after)}.")]
        left = [edit["old"] for edit in edits_in(values) if edit["old"] not in edit["new"]]
        result.remarks += [Remark(f"It still holds {shown(old)}.") for old in left if old in str(after)]
        if aim.at_one_thing and action is not Action.REMOVE and not left:
            result.remarks += _unseen(values, after)
    elif agrees and not aim.may_lag and _should_differ(sent, aim, values, before, after):
        result.grade = Grade.UNCHANGED
        words = f"{aim.label} does not find it." if after is MISSING else f"{aim.label} shows no change."
        result.remarks = [Remark(words, words)]
    elif after is MISSING or not aim.at_one_thing:
        result.grade, result.thing = Grade.NOTHING, None
    else:
        result.remarks = [Remark(f"{aim.label} shows {'no change' if changed is False else shown(after)}.")]
        result.remarks += _unseen(values, after) if changed is None else []
    return result


def _is_a_value(field: Field, sent: Sent, aim: Aim) -> bool:
    return field.path not in aim.address | aim.filters and field.value not in (None, sent.default(field))


def _is_the_value(value: Any, before: Any, after: Any, sent: Sent) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    action = sent.wording.action
    if before is NOT_SEEN:
        return after == str(value) and sent.new_id is not None and action in (Action.CREATE, Action.ADD)
    if action is Action.ADD and is_appended(before, value, after, sent.wording.verb):
        return True
    return after == str(value) and (action is Action.SET or (is_empty(before) and action is not Action.REMOVE))


def _is_rewritten(value: Any, after: Any) -> bool:
    """Whether it is the same JSON as the text that was sent, in another spelling."""
    if not (isinstance(value, str) and isinstance(after, str)):
        return False
    data = data_in({"text": after})
    return isinstance(data, dict | list) and data == data_in({"text": value})


def _should_differ(sent: Sent, aim: Aim, values: list[Field], before: Any, after: Any) -> bool:
    action = sent.wording.action
    if after is MISSING:
        return aim.at_one_thing and action is not Action.REMOVE
    if before is NOT_SEEN or aim.has_more:
        return False
    text = letters(after)
    words = [letters(str(value)) for _, value in _to_store(values) if value is not None]
    if sent.wording.verb in ("move", "rename") and not aim.has_moved:
        return False  # the old identifier may lead to it still
    if action is Action.REMOVE:
        keys = [letters(str(key.value)) for key in aim.keys]
        return all(word in text for word in words + keys) and bool(aim.at_one_thing or words)
    if action is Action.MARK:
        return letters(sent.wording.verb)[:4] not in text and (aim.at_one_thing or aim.has_moved)
    if action is Action.SET:  # it may be so already
        return any(word not in text for word in words) and (aim.at_one_thing or aim.has_moved)
    if sent.wording.verb.endswith(("add", "create", "mkdir")):  # that does nothing if it is there already
        return any(word not in text for word in words)
    return True


def _differs(field: Field, aim: Aim, after: str, *, still: bool) -> Remark:
    sent = f"You sent {field.name} {shown(field.value, field.name)}."
    words = f"{sent} {aim.label} {'still ' * still}shows {shown(after, field.name)}."
    return Remark(words, f"{sent} {aim.label} does not hold that.", field.value, after)


def _to_store(values: list[Field]) -> list[tuple[str, Any]]:
    return quotable({one.path: one.value for one in values if _NOT_TO_STORE.isdisjoint(words_in(one.name)[:1])})


def _unseen(values: list[Field], after: Any) -> list[Remark]:
    text = letters(str(after))
    unseen = [shown(one, name) for name, one in _to_store(values) if isinstance(one, str) and letters(one) not in text]
    return [Remark(f"It does not show {', '.join(unseen[:_MAX_LINES])}.")] if unseen else []


def _diff(before: Any, after: Any) -> str:
    """The lines that came and went."""
    old, new = (
        Counter(line.strip() for line in text.splitlines() if line.strip()) if isinstance(text, str) else Counter()
        for text in (before, after)
    )
    said = []
    for lines, word in ((old - new, "gone"), (new - old, "new")):
        if lines:
            more = f" and {len(lines) - _MAX_LINES:,} more lines" * (len(lines) > _MAX_LINES)
            said.append(f"{word}: {', '.join(map(shown, list(lines)[:_MAX_LINES]))}{more}")
    return "; ".join(said) or "only spacing or order differs"
