"""Compares a call with the answers of one read, whatever their form."""

from typing import Any

from msgspec.structs import replace

from effectcheck.compare.answers import data_in, says_nothing_is_there
from effectcheck.compare.field_names import is_a_scope
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.prose import compare_prose
from effectcheck.compare.inferred.records import compare_records
from effectcheck.compare.inferred.renames import compare_rename
from effectcheck.compare.inferred.terms import Aim, Comparison, Grade, Remark, Sent, fields_of, is_key
from effectcheck.compare.inferred.traces import traces_of
from effectcheck.compare.patching import as_merge_patch
from effectcheck.core.actions import Action
from effectcheck.core.observation import Absent, Found, Unavailable, Undecidable
from effectcheck.core.observer import HAS_MORE

MAX_ANSWER_CHARS = 2**20


def compare_answers(sent: Sent, aim: Aim, before: Found | Absent | None, after: Found | Absent) -> Comparison:
    """Raises `Undecidable`."""
    sides = [side for side in (before, after) if isinstance(side, Found)]
    aim = replace(aim, has_more=aim.has_more or any(side.fields.get(HAS_MORE) is True for side in sides))
    old, new = NOT_SEEN if before is None else _data(before), _data(after)
    texts = [
        side.fields.get("text") if isinstance(side, Found) else MISSING if side else NOT_SEEN
        for side in (before, after)
    ]
    found = _compare(sent, aim, old, new, texts)
    if found.grade is not Grade.HOLDS and found.changed is not False:
        found.traces = traces_of(sent, aim, old, new)
    # A read that cannot be given the call's branch or project stands still for that reason.
    unused = (field for field in fields_of(sent.args) if field.path not in {*aim.address, *aim.filters, *found.places})
    is_elsewhere = any(is_a_scope(one.name) and is_key(one.value) and one.value != sent.default(one) for one in unused)
    if is_elsewhere and aim.at_one_thing and found.changed is False and found.grade in (Grade.UNCHANGED, Grade.WRONG):
        return Comparison(grade=Grade.NOTHING, changed=False)
    return found


def _compare(sent: Sent, aim: Aim, old: Any, new: Any, texts: list[Any]) -> Comparison:
    # A stored text may itself be JSON, or say that something is missing.
    is_the_text = isinstance(new, dict | list) and any(
        isinstance(value, str) and (value == texts[1] or (_may_hold_data(value) and data_in({"text": value}) == new))
        for value in sent.args.values()
    )
    if is_the_text or not any(isinstance(side, dict | list) for side in (old, new)):
        values = {name: value for name, value in sent.args.items() if name == "body"} if is_the_text else {}
        return compare_prose(replace(sent, args=values or sent.args), aim, *(texts if is_the_text else (old, new)))
    old, new = (_as_data(side, sent, aim) for side in (old, new))
    if isinstance(new, str) or isinstance(old, str) or _only_words_differ(old, new, texts):
        return compare_prose(sent, aim, *texts)
    if {type(old), type(new)} == {dict, list}:  # some servers give a list of one as its item
        old, new = (side if isinstance(side, list) else [side] for side in (old, new))
    if isinstance(patch := sent.args.get("body"), list) and sent.wording.verb == "patch" and _is_json_patch(patch):
        sent = replace(sent, args=as_merge_patch(patch, old))
    found = compare_rename(sent, aim, old, new) or compare_records(sent, aim, old, new)
    was_and_stays = isinstance(old, dict | list) and old and new and sent.wording.action is not Action.REMOVE
    if found.grade is Grade.HOLDS and was_and_stays and _has_lost_words(texts):
        found.grade, found.remarks = Grade.DOUBTFUL, [Remark(*[f"{aim.label} has lost words around its data."] * 2)]
    return found


def _data(seen: Found | Absent) -> Any:
    if isinstance(seen, Absent):
        return MISSING
    text, data = seen.fields.get("text", ""), seen.fields.get("json")
    if isinstance(text, Unavailable) or (isinstance(data, Unavailable) and not text):
        raise Undecidable(text.cause if isinstance(text, Unavailable) else data.cause)  # type: ignore[union-attr]
    if len(text) > MAX_ANSWER_CHARS:
        raise Undecidable(f"the answer is over {MAX_ANSWER_CHARS:,} characters")
    found = data_in({"text": text, "json": None if isinstance(data, Absent | Unavailable) else data})
    return MISSING if text.strip() == "null" else found


def _as_data(side: Any, sent: Sent, aim: Aim) -> Any:
    """The answer in a form that can be compared.

    A text that says "nothing found" becomes MISSING, and a lone thing from a read of many becomes a list of one.
    """
    if says_nothing_is_there(side) or _only_says_not_found(side, sent):
        return MISSING
    return [side] if isinstance(side, dict) and "id" in side and not aim.at_one_thing else side


def _may_hold_data(text: str) -> bool:
    return "{" in text or "[" in text


def _only_says_not_found(data: Any, sent: Sent) -> bool:
    """As `{"error": "Ticket 7 not found", "ticket_id": 7}` does. A thing may have an `error` too, beside more."""
    if not isinstance(data, dict) or not isinstance(error := data.get("error"), str):
        return False
    asked_for = [str(value) for value in sent.args.values() if is_key(value) and str(value) in error]
    others = (value for name, value in data.items() if name != "error" and value is not False)
    return bool(asked_for) and "not found" in error.lower() and all(str(value) in asked_for for value in others)


def _only_words_differ(old: Any, new: Any, texts: list[Any]) -> bool:
    """Whether the data is as it was, and the prose around it is not. The data may then be only part of a document."""
    if old != new or not all(isinstance(text, str) for text in texts) or texts[0] == texts[1]:
        return False
    return _words_around(texts[0]) != _words_around(texts[1])


def _has_lost_words(texts: list[Any]) -> bool:
    """One or two may go with a count, as in "Found 2 tickets" and "Found 1 ticket"."""
    if not all(isinstance(text, str) for text in texts) or texts[0][:1] + texts[0][-1:] in ("{}", "[]"):
        return False
    return len(set(_words_around(texts[0])) - set(_words_around(texts[1]))) > 2


def _words_around(text: str) -> list[str]:
    """A word with a digit is left out. It may be a time or a nonce, which each answer has anew."""
    start = min(place for place in (text.find("{"), text.find("["), len(text)) if place >= 0)
    around = f"{text[:start]} {text[max(text.rfind('}'), text.rfind(']')) + 1 :]}"
    return [word for word in around.split() if not any(map(str.isdigit, word))]


def _is_json_patch(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and item.keys() >= {"op", "path"} for item in items)
