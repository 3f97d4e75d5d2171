"""What a page did between two looks, and the signs that it turned an action down. Pure."""

import json
import re
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from effectcheck.core.observation import Undecidable

Data = dict[str, Any]

_COMPLAINT = re.compile(
    r"\b(?:errors?|fail(?:ed|ure)|invalid|incorrect|required|denied|rejected|refused|declined|forbidden|unauthori[sz]ed"
    r"|expired|unavailable|wrong|sorry|oops|unable|cannot|can.t|could(?: not|n.t)|must|missing|try again|out of stock"
    r"|too (?:short|long|many|few|large|small|weak)|already (?:exists|taken|in use|registered|used)|is taken"
    r"|(?:not|n.t) (?:a )?(?:valid|allowed|found|saved|sent|match|available|enough|permitted)|insufficient|at least"
    r"|please (?:enter|fill|select|choose|provide|correct|check|fix|accept|agree|log|sign))\b",
    re.IGNORECASE,
)
_REASSURANCE = re.compile(
    r"(?<!not )(?<!n.t )(?<!be )\b(?:saved|sent|added|created|updated|success\w*|thanks?|(?:no|0) errors?)\b",
    re.IGNORECASE,
)
_WAITING = re.compile(r"^\w+ing\b.{0,40}(?:…|\.\.\.)$|\bplease wait\b", re.IGNORECASE)
_COUNTS_VISITS = re.compile(r"/(?:analytics|beacon|collect|heartbeat|logs?|metrics|ping|rum|telemetry|track\w*)\b")
_READING = ("GET", "HEAD", "OPTIONS")
_AN_ANSWER = (401, 404)
"""Pages ask questions to which these are ordinary answers."""
_MAX_LINE_CHARS = 200
_MAX_SIGNS = 200
_MAX_QUOTED_CHARS = 100


def signs_in(text: str) -> Data:
    """The lines that sound like an objection, and those that say that the page is still at work."""
    lines = [line for line in text.split("\n") if len(line) <= _MAX_LINE_CHARS]
    return {
        "complaints": list(filter(_COMPLAINT.search, lines))[:_MAX_SIGNS],
        "waits": list(filter(_WAITING.search, lines))[:_MAX_SIGNS],
    }


def writes_among(requests: list[Data]) -> list[Data]:
    return [request for request in requests if request["method"] not in _READING]


def quoted(text: str) -> str:
    return json.dumps(text[:_MAX_QUOTED_CHARS] + "…" * (len(text) > _MAX_QUOTED_CHARS), ensure_ascii=False)


def content(thing: Data) -> str:
    """The value of an element, or the value that an event's element had at the time."""
    return str(thing.get("password", thing.get("value")))


class Step:
    """The page before an action and after it. Raises `Undecidable` if the two cannot be compared."""

    def __init__(self, before: Data, after: Data) -> None:
        if dialog := before["dialog"] or after["dialog"]:
            raise Undecidable(f"a dialog is open, which says {quoted(dialog['message'])}")
        if before["top"] != after["top"]:
            raise Undecidable("the element is in a frame of another site, which can no longer be seen")
        self.before, self.after = before, after
        self.navigated: bool = before["document"] != after["document"]
        last = max((request["number"] for request in before["requests"]), default=0)
        self.requests = [request for request in after["requests"] if request["number"] > last]
        self.writes = writes_among(self.requests)

    def events(self, *types: str, on: str = "") -> list[Data]:
        """Oldest first."""
        new = (event for event in self.after["events"] if event["number"] > self.before["count"])
        return [event for event in new if event["type"] in types and (not on or on in event["on"])]

    def changed(self, *parts: str) -> bool:
        return any(self.before[part] != self.after[part] for part in parts)

    @property
    def shows_more(self) -> bool:
        """Whether the page shows or stores something else than it did, apart from its fields."""
        return self.changed("url", "words", "stored") or (self.changed("text") and (self._input("redrew") or self.sent))

    @property
    def responded(self) -> bool:
        """Whether that is the input's doing. A notice that fades, or a feed, changes the page too."""
        return self.shows_more and (self.changed("url", "stored") or bool(self.requests) or self._input("stirred"))

    def _input(self, did: str) -> bool:
        return any(event[did] for event in self.events("pointerdown", "click", "keydown"))

    @property
    def sent(self) -> bool:
        return any(200 <= (request["status"] or 0) < 400 for request in self.writes)

    @property
    def is_still(self) -> bool:
        return not (self.navigated or self.shows_more or self.writes or self.changed("entries"))

    def refusal(self, *, submits: bool) -> str:
        """Why the site surely did not take the action. Raises `Undecidable` if that is open or in doubt."""
        own = [request for request in self.requests if _site(request["url"]) == _site(self.before["url"])]
        for request in self.writes:
            what, status = f"{request['method']} {urlsplit(request['url']).path}", request["status"]
            if not status and not submits and request not in own:
                continue  # most likely a counter of visits, which is slow or blocked
            if status is None:
                raise Undecidable(f"{what} has no answer yet")
            if status == 0:  # a page that is left cuts its requests off, and some that are blocked only count visits
                if not self.sent or (request in own and not self.navigated):
                    raise Undecidable(f"{what} got no answer")
            elif status >= 400:
                if request in own and self._is_the_only_way(request) and (submits or status not in _AN_ANSWER):
                    return f"The site answered {what} with {status}."
                raise Undecidable(f"the site answered {what} with {status}")
        if broken := next((each for each in own if (each["status"] or 0) >= 500), None):
            raise Undecidable(f"the site answered GET {urlsplit(broken['url']).path} with {broken['status']}")
        return ""

    def _is_the_only_way(self, request: Data) -> bool:
        """Whether the action stands or falls with this request. A page also sends some for reasons of its own."""
        failed_before = {each["url"] for each in self.before["requests"] if (each["status"] or 0) >= 400}
        for_itself = request["url"] in failed_before or _COUNTS_VISITS.search(urlsplit(request["url"]).path)
        return not (self.sent or self.changed("stored") or for_itself)

    def new(self, part: str) -> list[Any]:
        before, after = (Counter(map(json.dumps, page[part])) for page in (self.before, self.after))
        return [json.loads(item) for item in after - before]

    def raise_doubts(self) -> None:
        """Raises `Undecidable` at any sign that the page did not take the action."""
        errors = [text for mark, text in self.new("marked") if mark == "error" and any(map(str.isalpha, text))]
        for text in [*(text for text in self.new("complaints") if not self._is_echo(text)), *errors]:
            raise Undecidable(f"the page now says {quoted(text)}")
        for text in self.new("waits"):
            raise Undecidable(f"the page is not done, and says {quoted(text)}")
        for label in self.new("invalid"):
            raise Undecidable(f"the page now marks {quoted(label)} as invalid")
        emptied = self._emptied()
        kept = self.requests or self.changed("url", "stored") or any(each["echoed"] for each in emptied)
        if emptied and not kept:
            raise Undecidable(f"{quoted(emptied[0]['label'])} was emptied, but its text was not sent, stored or shown")

    def _emptied(self) -> list[Data]:
        """The last input into each field that has just lost its text."""
        fields, new = self.after["elements"], self.events("input")
        empty = {id for id, now in fields.items() if now["kind"] == "text" and now.get("value") == ""}
        had_text = {id for id, was in self.before["elements"].items() if was.get("value")}
        typed = (event for event in self.after["events"] if event["type"] == "input" and event.get("value"))
        return [event for event in typed if (empty if event in new else empty & had_text).intersection(event["on"])]

    def new_objection(self, *marks: str) -> str:
        """A new text that can only mean that the page turned the action down."""
        fresh = (text for mark, text in self.new("marked") if mark in marks and text in self.after["complaints"])
        return next((text for text in fresh if not (_REASSURANCE.search(text) or self._is_echo(text))), "")

    def _is_echo(self, line: str) -> bool:
        """Whether it sounds like an objection only by what was typed, as a task named "Fix the error" does."""
        for thing in [*self.before["elements"].values(), *self.before["events"], *self.after["events"]]:
            if " " in (typed := " ".join(thing.get("value", "").split())):
                line = line.replace(typed, "")
        return not _COMPLAINT.search(line)


def plain_errors(page: Data) -> list[str]:
    """What the page both words and marks as an error."""
    return [text for _, text in page["marked"] if text in page["complaints"]]


def _site(url: str) -> list[str]:
    return (urlsplit(url).hostname or "").split(".")[-2:]
