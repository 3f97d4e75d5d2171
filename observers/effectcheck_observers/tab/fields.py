"""Whether fields hold what was entered, given that pages may write it in their own way. As in `actions`."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from effectcheck.core.observation import Undecidable
from effectcheck_observers.tab.actions import enter_fault
from effectcheck_observers.tab.signs import Data, Step, content, quoted

_AMOUNT = re.compile(r"[$€£¥]? ?(-?(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?) ?[$€£¥%]?")
_UNIT = re.compile("[$€£¥%]")
_SPACING = re.compile(r"[\s()]|(?<=[\w)\s])[-/]")
"""What masks put between the parts of a number. A point or a leading minus would change its value."""
_SECRET_NAME = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+")
_CHECKED = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MAX_FAULTS = 3


def fill_fault(before: Data, after: Data, values: list[Any], how: str, then: str) -> str:
    """`how` is `fill`, `type` (key by key, meant to replace) or `insert` (at the caret). `then` is a key, or empty."""
    step = Step(before, after)
    faults, doubts = [], []
    for id, sent in zip(_ids(step), values, strict=True):
        try:
            faults.append(_field_fault(step, id, sent, how, then))
        except Undecidable as doubt:
            doubts.append(doubt)
    if any(faults):
        return " ".join(list(filter(None, faults))[:_MAX_FAULTS])
    if doubts:
        raise doubts[0]
    if then == "Enter":
        return enter_fault(step, _ids(step)[0])
    fault = step.refusal(submits=False)
    if fault and any(after["elements"][id]["kind"] in ("text", "editor") for id in _ids(step)):
        raise Undecidable(f"the text is there, but a request failed. {fault}")  # it may only have been a check
    return fault


def fill_note(before: Data, after: Data, values: list[Any]) -> str:
    """What the page made of the entries, and which earlier ones it emptied."""
    step = Step(before, after)
    sent, notes = dict(zip(_ids(step), values, strict=True)), []
    for id, now in after["elements"].items():
        was, held = before["elements"].get(id), now.get("value")
        if now["kind"] != "text" or held is None or not now["connected"]:
            continue
        if isinstance(sent.get(id), str) and held != sent[id] and _is_restyled(sent[id], held):
            notes.append(f"The page wrote {quoted(now['label'])} as {quoted(held)}.")
        elif id not in sent and was and was.get("value") and not held and not step.events("keydown", "submit"):
            notes.append(f"The page emptied {quoted(now['label'])}.")
    return " ".join(notes[:_MAX_FAULTS])


def _ids(step: Step) -> list[str]:
    """A field may appear only once an earlier one is filled. With no target, keys go to the focus."""
    ids = [first or second for first, second in zip(step.before["aimed"], step.after["aimed"], strict=True)]
    return ids or [step.before["focus"]]


def _field_fault(step: Step, id: str, sent: Any, how: str, then: str) -> str:
    was, now = step.before["elements"].get(id), step.after["elements"].get(id)
    if step.navigated and was and then == "Enter":
        return _fault_before_leaving(step, was, sent)
    if now is None or not (now["connected"] or then):
        raise Undecidable("the field is no longer on the page")
    name = quoted(now["label"])
    if now["kind"] == "select" and how == "fill":
        return _choice_fault(step, id, now, [sent] if isinstance(sent, str) else sent)
    if not isinstance(sent, str):
        raise Undecidable(f"the value for {name} is not a text")
    if now["kind"] == "toggle" and how == "fill":
        if sent.lower() not in _CHECKED:
            raise Undecidable(f"only true or false says whether {name} should be checked")
        state = f"{name} is {'still' if now['checked'] else 'not'} checked."
        return "" if now["checked"] == _CHECKED[sent.lower()] else state
    if now["kind"] not in ("text", "editor", "picker"):
        takes_keys = now["kind"] == "select" or now["type"] == "iframe" or "-" in now["type"] or step.after["draws"]
        if how == "insert" and sent and step.is_still and not takes_keys:
            return "No field had the focus, so the text went nowhere."
        raise Undecidable(f"{name} is not a field that can be read")
    if how != "fill" and ("\t" in sent or ("\n" in sent and now["type"] != "textarea")):
        raise Undecidable("the text holds a key that may leave the field")
    if then == "Enter":  # the page may have emptied the field since
        pressed = [event for event in step.events("keydown") if event["enter"]]
        if not pressed and step.is_still:
            return f"{name} was not filled, and Enter did not reach the page."
        if not pressed:
            raise Undecidable("Enter was not seen to reach the page")
        if id in pressed[-1]["on"]:
            now = now | {key: pressed[-1][key] for key in ("value", "password") if key in pressed[-1]}
    return _text_fault(step, id, was or now | {"value": "", "password": ""}, now, sent, how)


def _choice_fault(step: Step, id: str, now: Data, sent: list[Any]) -> str:
    """An option is named by its value or by its label."""
    wanted = [{value, " ".join(value.split())} for value in sent]
    missing = [value for value, forms in zip(sent, wanted, strict=True) if all(map(forms.isdisjoint, now["chosen"]))]
    surplus = [option for option in now["chosen"] if all(forms.isdisjoint(option) for forms in wanted)]
    if not missing and not surplus:
        return ""
    chosen = ", ".join(quoted(option[1]) for option in now["chosen"]) or "nothing"
    state = f"{quoted(now['label'])} has {chosen} selected" + (f", and not {quoted(missing[0])}" if missing else "")
    if len(sent) == 1 and step.events("change", on=id) and (step.shows_more or step.sent):
        raise Undecidable(f"the page responded, but {state}")  # a menu of actions goes back to its first entry
    return f"{state}."


def _text_fault(step: Step, id: str, was: Data, now: Data, sent: str, how: str) -> str:
    name, hidden = quoted(now["label"]), "password" in now
    old, held, sent = (_lines(text, now) for text in (content(was), content(now), sent))
    arrived = step.events("input", on=id)
    state = f"{name} is empty" if not held else f"{name} holds {'other text' if hidden else quoted(held)}"
    if how != "fill" and sent and not arrived and held == old:
        return _lost(step, id, state)
    if how == "insert" and old:
        start, end = was["selection"] if was["selection"][0] >= 0 else (len(old), len(old))
        if now["kind"] == "editor" and sent in held and held.replace(sent, "", 1).split() == old.split():
            return ""
        if not old.isascii() and start < len(old):
            raise Undecidable(f"{state}, and where the text should have gone is not known")
        sent, old = old[:start] + sent + old[end:], ""
    if held in (sent, f"<secret>{sent}</secret>") or (not hidden and arrived and _is_restyled(sent, held)):
        return _unheard(state, arrived) if now["unheard"] else ""
    if not arrived and held == old:
        if _is_restyled(sent, held):
            raise Undecidable(f"{state}, as it did before, and your text was not seen to arrive")
        return _lost(step, id, state)
    if how == "type" and old and sent in held:
        raise Undecidable(f"{state}, since typing key by key keeps what a field held")
    if now["kind"] == "editor" or now["boxed"] or (now["kind"] == "picker" and now["type"] != "range"):
        raise Undecidable(state)
    if now["type"] == "range":
        return f"{state}, which is the nearest that it allows."
    if 0 <= now["limit"] < len(sent.encode("utf-16-le", "replace")) // 2 and held and sent.startswith(held):
        return f"{state}: it takes only {now['limit']} characters, and you sent {len(sent)}."
    if held in (old + sent, sent + old) and _core(old) and not re.fullmatch(r"\+\d+\W*|.*[-/:@#]", old):
        return f"{state}: your text was added to what it held."
    kept, whole = _core(held), _core(sent)
    # A field for tags moves text out of itself, and a mask may leave out a country code or a leading zero.
    moved = whole.endswith(kept) and (step.changed("words") or (kept.isdecimal() and whole.isdecimal()))
    if kept != whole and not moved and _is_within(kept, whole) and not _is_date(sent):
        part = "which is only a part of" if held else "and does not hold"
        return f"{state}, {part} what you sent.{_strays(step, id)}"
    if (one := _amount(sent)) is not None and _amount(held) not in (None, one):
        return f"{state}, which is another number than you sent."
    if held == old and not (moved or _is_date(sent) or _is_within(whole, kept) or _amount(sent) is not None):
        return f"{state}: the page put its old text back."
    raise Undecidable(f"{state}, which may be the page's way to write what you sent")


def _lost(step: Step, id: str, state: str) -> str:
    if step.changed("words") and step.events("keydown", "change", on=id):  # code editors take the keys for themselves
        raise Undecidable(f"the page changed, but {state}")
    return f"{state}: your text did not go into it.{_strays(step, id)}"


def _unheard(state: str, arrived: list[Data]) -> str:
    """React does not notice a value that a script sets, and drops it when it next draws the field."""
    if arrived and not arrived[-1]["by_hand"]:
        return f"{state}, but React did not notice, so the page goes on with the old value. Type it key by key."
    raise Undecidable(f"{state}, but React has another value for it")


def _strays(step: Step, id: str) -> str:
    others = [event for event in step.events("input") if not set(event["on"]) & {id, *step.before["aimed"]}]
    return f" Text went into {quoted(others[-1]['label'])}." if others else ""


def _fault_before_leaving(step: Step, was: Data, sent: str) -> str:
    """The field is gone with its page, so only the next page can show what it held."""
    asked = [value for _, value in parse_qsl(urlsplit(step.after["url"]).query)]
    if sent in asked or step.after["mentions"] > step.before["mentions"]:
        return ""
    # A server may put a secret in the place of its name, and a mask may drop spacing.
    if 0 <= was["limit"] < len(_core(sent)) and not _SECRET_NAME.fullmatch(sent):
        return f"{quoted(was['label'])} takes only {was['limit']} characters, and you sent {len(sent)}."
    if fault := step.refusal(submits=True):
        return fault
    raise Undecidable("the form led to another page, which does not show your text")


def _is_restyled(sent: str, held: str) -> bool:
    """Whether it is the same value with other spacing or grouping of digits."""
    if (amount := _amount(sent)) is not None and _amount(held) is not None:
        return amount == _amount(held) and set(_UNIT.findall(sent)) <= set(_UNIT.findall(held) or sent)
    if sent.strip() == held.strip():
        return True
    is_code = sum(map(str.isdecimal, sent)) * 3 >= len(_core(sent)) > 0
    return is_code and _SPACING.sub("", sent) == _SPACING.sub("", held) and _same_groups(sent, held)


def _same_groups(sent: str, held: str) -> bool:
    """1/12/2024 is not 11/2/2024, and 1/2 is not 12."""
    ours, theirs = re.findall(r"\w+", sent), re.findall(r"\w+", held)
    return len(ours) == 1 or ours == theirs or (len(_core(sent)) > 8 and not _is_date(sent))


def _is_date(text: str) -> bool:
    return re.match(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b(?![-/.])|\d{1,2}/\d{4}$|\d{1,2}:\d\d", text) is not None


def _amount(text: str) -> Decimal | None:
    found = _AMOUNT.fullmatch(text.strip())
    return Decimal(found[1].replace(",", "")) if found else None


def _core(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_within(part: str, whole: str) -> bool:
    rest = iter(whole)
    return all(character in rest for character in part)


def _lines(text: str, element: Data) -> str:
    """An editor has its own ideas of blank lines and spaces."""
    return " ".join(text.split()) if element["kind"] == "editor" else re.sub(r"\r\n?", "\n", text)


FUNCTIONS: dict[str, Callable[..., Any]] = {"fill_fault": fill_fault, "fill_note": fill_note}
