"""Whether a click, a key or another action had its effect.

Each function takes the page before and after. It gives what is surely wrong, or an empty text if the effect was seen.
Between the two it raises `Undecidable`: a click does not say what it is meant to do.
"""

from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any

from effectcheck.core.observation import Undecidable
from effectcheck_observers.tab.signs import Data, Step, plain_errors, quoted, writes_among

_QUESTIONS = ("confirm", "prompt", "beforeunload", "file chooser")


def click_fault(before: Data, after: Data, plain: bool) -> str:
    """A `plain` click is a single one, with the left button and no key held."""
    if asks(before, after):
        return ""
    step = Step(before, after)
    id, was = _aimed(before)
    name = quoted(was["label"])
    if step.navigated:
        return _arrival_fault(step, was, submits=was["submits"])
    now = _element(after, id)
    if was["kind"] == "option" and plain:
        return step.refusal(submits=False) if now["checked"] else f"{name} is not selected."
    if not step.events("pointerdown", "click", on=id):
        if after["focus"] == id != before["focus"]:
            raise Undecidable(f"{name} took the focus, but the page hides its clicks")
        elsewhere = step.events("pointerdown")
        where = f"landed on {quoted(elsewhere[-1]['label'])}, and not on" if elsewhere else "did not reach"
        if step.is_still or not (elsewhere or step.writes or step.changed("url", "stored", "entries")):
            return f"The click {where} {name}."
        raise Undecidable(f"the page changed, but the click {where} {name}")
    if was["kind"] == "toggle" and plain and now["connected"]:
        return _toggle_fault(step, was, now)
    if was["kind"] in ("text", "editor", "select", "picker") and after["focus"] == id:
        return ""
    if was["submits"] and plain:
        return submit_fault(step, step.events("pointerdown", "click", on=id)[-1], was)
    return _response_fault(step, was, now)


def key_fault(before: Data, after: Data, key: str) -> str:
    if asks(before, after):
        return ""
    step, was = Step(before, after), _element(before, before["focus"])
    submits = key == "Enter" and (was["submits"] or (was["form"] is not None and _is_one_line(was)))
    if step.navigated:
        return _arrival_fault(step, was, submits=submits)
    if not (pressed := step.events("keydown")):
        # A frame of another site keeps its keys to itself, and so does the open list of a select or a picker.
        if step.is_still and was["kind"] not in ("select", "picker") and was["type"] != "iframe":
            return "The key did not reach the page."
        raise Undecidable("the key was not seen to reach the page")
    if submits and step.events("submit", "invalid"):
        return submit_fault(step, pressed[-1], was)
    now = _element(after, before["focus"])
    if key not in ("Enter", "Space", " ") and (step.changed("focus", "scroll") or was != now):
        return step.refusal(submits=False)
    return _response_fault(step, was, now)


def enter_fault(step: Step, id: str) -> str:
    """What went wrong with the Enter that follows typed text, or nothing."""
    was = _element(step.before, id)
    if step.navigated:
        return _arrival_fault(step, was, submits=True)
    if step.events("submit", "invalid"):
        return submit_fault(step, step.events("keydown")[-1], was)
    if fault := step.refusal(submits=True):
        return fault
    step.raise_doubts()
    if not step.responded:
        raise Undecidable("the text was entered, but the page shows no response to Enter")
    return ""


def submit_fault(step: Step, cause: Data, was: Data) -> str:
    if fault := step.refusal(submits=True):
        return fault
    if cause["form_kept"] and not (step.writes or step.changed("url", "stored")):
        if rejected := [event for event in step.events("invalid") if event["number"] > cause["number"]]:
            reasons = (f"{quoted(event['label'])}: {quoted(event['message'])}" for event in rejected[:3])
            return f"The form was not sent, since it is not valid. {'; '.join(reasons)}."
        if text := step.new_objection("error", "alert"):
            return f"The form was not sent. The page says {quoted(text)}."
        step.raise_doubts()
        if not step.requests:
            raise Undecidable(f"after {quoted(was['label'])} the form is as it was, and nothing was sent or stored")
    step.raise_doubts()
    for text in plain_errors(step.after):
        raise Undecidable(f"the page still says {quoted(text)}")
    if not step.responded and not (step.sent and not cause["form_kept"]):
        raise Undecidable("the page shows no sign that it took the form")
    return ""


def drag_fault(before: Data, after: Data) -> str:
    step, (id, was), (goal, _) = Step(before, after), _aimed(before), _aimed(before, 1)
    if step.is_still and not step.events("pointerdown"):
        return f"The drag did not reach {quoted(was['label'])}."
    if fault := step.refusal(submits=False):
        return fault
    if goal in was["within"] or goal not in _element(after, id)["within"]:
        raise Undecidable(f"{quoted(was['label'])} was not seen to move into its target")
    step.raise_doubts()
    return ""


def upload_fault(before: Data, after: Data, paths: list[Any]) -> str:
    if before["dialog"] and before["dialog"] == after["dialog"]:
        return "The file chooser is still open."
    if before["dialog"]:
        step, given = None, _since_dialog(after, "change")
    else:
        step = Step(before, after)
        given = step.events("change")
    names = [PureWindowsPath(path).name for path in paths]
    if not names:
        return ""
    held = [event["files"] for event in given if event["files"]][-1:]
    if step and not held and not step.navigated:
        held = list(filter(None, [_element(after, _aimed(before)[0])["files"]]))
        if step.is_still and not step.events("pointerdown") and held != [names]:
            return "The page was given no file."
    if held != [names]:
        raise Undecidable("no field of the page was seen to take these files")
    if step and not (fault := step.refusal(submits=False)):
        step.raise_doubts()
    return fault if step else ""


def dialog_fault(before: Data, after: Data, text: str, reply: str) -> str:
    if not before["dialog"]:
        raise Undecidable("no dialog was open")
    if after["dialog"] == before["dialog"] and after["dialog"]["message"] not in reply:
        return "The dialog is still open."
    _since_dialog(after)
    if text and not after["mentions"]:
        raise Undecidable("the dialog is closed, but the page does not show your text")
    return ""


def asks(before: Data, after: Data) -> bool:
    """Whether the action opened a dialog that waits for an answer. That is all its effect so far."""
    return bool(not before["dialog"] and after["dialog"] and after["dialog"]["kind"] in _QUESTIONS)


def _since_dialog(after: Data, *types: str) -> list[Data]:
    """The events since the last click. A dialog hid the page before, so any sign of trouble may be new."""
    step = Step(*[after] * 2)
    step.writes = writes_among(after["requests"])[-1:]
    if fault := step.refusal(submits=False):
        raise Undecidable(f"the page's last request failed. {fault}")
    for text in [*plain_errors(after), *(text for mark, text in after["marked"] if mark == "error")]:
        raise Undecidable(f"the page says {quoted(text)}")
    clicked = max((event["number"] for event in after["events"] if event["type"] == "pointerdown"), default=0)
    return [event for event in after["events"] if event["type"] in types and event["number"] > clicked]


def _toggle_fault(step: Step, was: Data, now: Data) -> str:
    if fault := step.refusal(submits=False):
        return fault
    if now["checked"] == ("radio" in was["type"] or not was["checked"]):
        return ""
    state = f"{quoted(was['label'])} is {'still' if now['checked'] else 'not'} checked"
    if step.changed("words"):  # it may ask first, or use the box for the next row
        raise Undecidable(f"the page changed, but {state}")
    return f"{state}."


def _response_fault(step: Step, was: Data, now: Data) -> str:
    if fault := step.refusal(submits=False):
        return fault
    step.raise_doubts()
    switched = now["connected"] and (was["states"] != now["states"] or was["checked"] != now["checked"])
    if switched or step.changed("theme"):
        return ""
    if not step.responded and not step.changed("entries"):
        raise Undecidable(f"the input reached {quoted(was['label'])}, but the page shows no response")
    left, field = (_element(page, step.before["focus"]) for page in (step.before, step.after))
    if not step.responded and step.changed("focus") and field.get("value") not in (left.get("value"), "", None):
        raise Undecidable(f"the page rewrote {quoted(field['label'])} as {quoted(field['value'])} when it was left")
    # A form need not be a <form>, and its objection may be in any language.
    kept = not (step.requests or step.changed("url", "stored", "entries"))
    if kept and was["kind"] in ("button", "text") and _follows_typing(step.before, was):
        raise Undecidable("the page changed, but its fields are as they were, and nothing was sent or stored")
    return ""


def _arrival_fault(step: Step, was: Data, *, submits: bool) -> str:
    """What went wrong with an action that led to another page, or nothing."""
    after = step.after
    if not after["url"].startswith(("http", "file")):
        raise Undecidable("the browser could not load the next page")
    if not after["referred"] and after["url"] != was["href"] and not after["url"].startswith("file"):
        raise Undecidable("another page is open, but nothing shows that this call led there")
    if fault := step.refusal(submits=submits):
        return fault
    if after["status"] >= 400:
        raise Undecidable(f"the next page has the status {after['status']}")
    came_back = was["form"] in after["forms"] and step.writes and not after["redirected"]
    if came_back and (text := step.new_objection("error")):
        return f"The site sent the form back, and says {quoted(text)}."
    if after["asks_to_log_in"] and (step.writes or after["redirected"]):
        raise Undecidable("the next page asks for a password")
    if was["kind"] == "link" and not step.writes and not after["redirected"]:
        return ""
    step.raise_doubts()
    if came_back or not step.changed("text", "stored"):
        raise Undecidable("the same page came back, with no sign that the site took the action")
    return ""


def _follows_typing(page: Data, element: Data) -> bool:
    """Whether a field was filled since the last click on something that is neither a field nor this element."""
    clicks = (event for event in page["events"] if event["type"] == "click" and event.get("value") == "")
    last = max((e["number"] for e in clicks if not e["form_kept"] and e["label"] != element["label"]), default=0)
    return any(event["type"] == "input" and event["number"] > last + 1 for event in page["events"])


def _is_one_line(element: Data) -> bool:
    return element["kind"] in ("text", "picker", "toggle") and element["type"] != "textarea"


def _aimed(before: Data, index: int = 0) -> tuple[str, Data]:
    id = before["aimed"][index]
    return id, _element(before, id)


def _element(page: Data, id: str) -> Data:
    if id not in page["elements"]:
        raise Undecidable("the element was not found on the page")
    element: Data = page["elements"][id]
    return element


FUNCTIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (click_fault, key_fault, drag_fault, upload_fault, dialog_fault, asks)
}
