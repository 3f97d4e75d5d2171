"""From claim to receipt: the assertion of success goes, and the data stays. No verdict depends on this."""

import re
import time
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.tool_names import answers_with_data, plainly_writes, runs_a_program, words_in

if TYPE_CHECKING:
    import regex

DROP_TEXT_SECONDS = 0.5
"""The processor time that a rule's `drop_text` may take on one reply. After that, the words stay."""

FLAGS = frozenset({"success", "ok", "done", "verified", "status"})
"""Top-level keys that may go with no rule, even from a schema's required ones."""

_ENVELOPE = FLAGS | {"result", "message", "data", "code"}
"""A body with no other keys reports on the call. Any other may be a resource, whose `status` is its own state."""
_STORING_VERBS = frozenset({"add", "create", "delete", "edit", "save", "update"})
_EMPTY: tuple[object, ...] = (None, "", {}, [])
_SUCCESS_VALUES = frozenset({"success", "successful", "succeeded", "ok"})
_TICK = r"(?:[✅✓✔]\ufe0f? *)"
_WRITTEN = (
    "added|appended|applied|closed|committed|created|deleted|edited|inserted|modified|moved|removed|renamed"
    "|replaced|saved|sent|set|stored|updated|uploaded|written|wrote"
)
_ONLY_SUCCESS = lazy_pattern(
    r"(?:(?:all )?done|ok|success(?:ful)?"
    r"|(?:the )?(?:task|operation|request|action|everything)(?: (?:is|was|has been))?"
    r" (?:successfully )?(?:complete|completed|done|finished|succeeded|successful|verified)(?: successfully)?"
    r"|(?:completed|finished) successfully"
    r"|(?:(?:the |your )?(?P<thing>[a-z]+)(?: (?:was|were|has been|have been))? )?"
    rf"(?:successfully )?(?:{_WRITTEN})(?: successfully)?"
    r")(?:[.!]+(?: +|$)|$)",
    re.IGNORECASE,
)
_ANY_THING = frozenset({"change", "data", "document", "entry", "file", "item", "record", "row"})
_SENTENCE_END = lazy_pattern(r"(?<=[.!] )")
_LEADING_SUCCESS = lazy_pattern(rf"^(?:{_TICK}?(?:successfully|success[:!]) +|{_TICK})(?=\S)", re.IGNORECASE)
_SUCCESS_ADVERB = lazy_pattern(r" successfully(?=[ ,:]|[.!](?: |$)|$)")
_WRITING = lazy_pattern(rf"\b(?:{_WRITTEN})\b", re.IGNORECASE)
_MIXED_OUTCOME = lazy_pattern(r"error|fail|skip|\b(?:not|but|only)\b|\d of \d|\d successfully,", re.IGNORECASE)
_BULLET = lazy_pattern(r"^(?:\d+[.)]|\[x\]|\W)+")
_QUOTE = lazy_pattern(r"""["'`:]""")
_MAX_CLAIM_CHARS = 400  # a longer line is output, not an announcement
_UNSEEN = r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]*"
_FORGED_MARKER = lazy_pattern(rf"[\[\uff3b]{_UNSEEN}({_UNSEEN.join('effectcheck')}){_UNSEEN}[\]\uff3d]", re.IGNORECASE)


class Shape(Struct, frozen=True, kw_only=True):
    """A rule's own word on what stays in a receipt. It takes the place of the usual stripping."""

    keep: frozenset[str] | None = None
    drop: frozenset[str] = frozenset()
    drop_text: "tuple[regex.Pattern[str], ...]" = ()
    """Of the `regex` library, which unlike `re` can give up after a time."""

    def drops(self, key: str) -> bool:
        return key in self.drop or (self.keep is not None and key not in self.keep)


class Claims:
    """Finds the claims in the reply to one call. When in doubt it keeps the words, since they may be data."""

    def __init__(
        self, tool: str, args: object, shape: Shape | None = None, *, writes: bool = True, decided: bool = True
    ) -> None:
        """`writes` says that the call is known to write, and `decided` that its verdict replaces a claim."""
        self.shape = shape
        self._tool = tool
        self._args = args if isinstance(args, (dict, Mapping)) else {}
        self._is_report = writes and _answers_with_a_report(tool, self._args, decided=decided)
        """With no rule's word, only a tool's own report on a write has claims."""
        self._decided = decided
        self._seconds_left = DROP_TEXT_SECONDS
        self._stripped: dict[str, str] = {}

    def without_args(self) -> "Claims":
        return Claims(self._tool, {}, self.shape, writes=self._is_report, decided=self._decided)

    def strip_object(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """A JSON object without its claims. It is left empty only where a verdict takes their place."""
        if self.shape is not None:
            kept = {key: value for key, value in body.items() if not self.shape.drops(key)}
        elif self._is_report:
            kept = {key: value for key, value in body.items() if not self._is_flag(key, body)}
            message, had_flag = kept.get("message"), len(kept) < len(body)
            if isinstance(message, str) and (had_flag or (_ENVELOPE.issuperset(body) and self._may_claim(message))):
                kept["message"] = self._strip_opening(message)
        else:
            return dict(body)
        return kept if self._decided or any(value not in _EMPTY for value in kept.values()) else dict(body)

    def strip(self, text: str) -> str:
        """A text without its claims. It is left empty only where a verdict takes their place."""
        if text not in self._stripped:  # the ledger and the reply both ask
            stripped = text
            for pattern in self.shape.drop_text if self.shape else ():
                stripped = _recapitalise(stripped, self._without(pattern, stripped))
            if self.shape is None and self._is_report and self._may_claim(text):
                stripped = self._strip_opening(text)
            self._stripped[text] = stripped if self._decided or stripped.strip() else text
        return self._stripped[text]

    @cached_property
    def _sent_lines(self) -> set[str]:
        texts = [value for _, value in leaves(self._args) if isinstance(value, str)]
        return {line.strip() for text in texts for line in text.split("\n")} - {""}

    def _may_claim(self, text: str) -> bool:
        """Under UNKNOWN, a text that speaks of no write may be a stored value, or somebody's answer."""
        return self._decided or _WRITING.search(text, 0, _MAX_CLAIM_CHARS) is not None

    def _strip_opening(self, text: str) -> str:
        line, _, rest = text.partition("\n")
        if rest.strip() and (not self._decided or self._shows_what_was_sent(rest)):
            return text  # it may be a document or a program's output, from its first line on
        line = line.removesuffix("\r")
        is_heading = bool(rest.strip()) and line.isalpha()  # as of a table with one column
        if len(line) > _MAX_CLAIM_CHARS or line.startswith(("{", "[")) or is_heading:
            return text
        stripped = self._strip_line(line)
        return stripped + text[len(line) :] if stripped or not line else rest

    def _shows_what_was_sent(self, text: str) -> bool:
        """Whether a line is one that was sent, perhaps behind a bullet or a check box."""
        lines = [line.strip() for line in text.split("\n")]
        return any(line in self._sent_lines or _BULLET.sub("", line) in self._sent_lines for line in lines)

    def _without(self, pattern: "regex.Pattern[str]", text: str) -> str:
        started = time.process_time()
        try:
            return pattern.sub("", text, timeout=self._seconds_left) if self._seconds_left > 0 else text
        except TimeoutError:
            return text
        finally:
            self._seconds_left -= time.process_time() - started

    def _is_flag(self, key: str, body: Mapping[str, Any]) -> bool:
        value = body[key]
        if key in ("status", "result"):
            asserts = isinstance(value, str) and value.lower() in _SUCCESS_VALUES
        else:
            asserts = key in FLAGS and value is True
        if not asserts:
            return False
        sent = leaves(self._args)
        if any(name == key or (value is not True and item == value) for name, item in sent):
            return False  # an echo of the arguments
        if key in ("done", "verified"):
            return FLAGS.issuperset(body)  # beside anything else, they are that thing's state
        values = {item for _, item in sent if _is_text_or_number(item)}
        echoes = sum(_is_text_or_number(item) and item in values for item in body.values())
        if key in ("status", "result"):
            return _ENVELOPE.issuperset(body) and not echoes
        if next(iter(body)) == key or len(body) == 2:  # a report may name the thing written, but a record says more
            return echoes <= 1 and len(body.keys() - _ENVELOPE) <= 2
        return not echoes and len(body) <= 3

    def _strip_line(self, line: str) -> str:
        echoes = [sent for sent in self._sent_lines if sent in line]

        def echoed(words: str) -> bool:
            return any(words.strip(" .!:") in echo for echo in echoes)

        lead = _LEADING_SUCCESS.match(line)
        if lead and not echoed(lead[0]):
            line = _recapitalise(line, line[lead.end() :])
        # What follows a quote or a colon is quoted data, and the sentence that leads up to it stays.
        quote = _QUOTE.search(line)
        prose, data = (line[: quote.start()], line[quote.start() :]) if quote else (line, "")
        sentences = _SENTENCE_END.split(prose)
        kept = [
            sentence
            for index, sentence in enumerate(sentences)
            if not self._only_asserts(sentence) or echoed(sentence) or (data and index == len(sentences) - 1)
        ]
        prose = "".join(kept)
        if len(kept) < len(sentences) and not data:
            prose = prose.rstrip()
        if " successfully" in prose and _WRITING.search(prose) and not _MIXED_OUTCOME.search(line):
            prose = prose if echoed("successfully") else _SUCCESS_ADVERB.sub("", prose)
        return prose + data

    def _only_asserts(self, sentence: str) -> bool:
        """`File saved` says only that the call worked. `Draft saved` says more, unless the tool's name has `draft`."""
        found = _ONLY_SUCCESS.fullmatch(sentence)
        if not found or not found["thing"]:
            return bool(found)
        return not {found["thing"].lower(), found["thing"].lower()[:-1]}.isdisjoint(
            [*_ANY_THING, *words_in(self._tool)]
        )


def _answers_with_a_report(tool: str, args: Mapping[str, Any], *, decided: bool) -> bool:
    """Whether a call that writes is answered with a report on that, and not with data or a program's output."""
    if "code" in args and _stores(tool) and _is_one_word(args["code"]):  # a coupon's, and no program
        args = {name: value for name, value in args.items() if name != "code"}
    return _name_promises_a_report(tool, decided) and not runs_a_program(args)


@lru_cache(maxsize=256)
def _name_promises_a_report(tool: str, decided: bool) -> bool:
    words = words_in(tool)
    # An annotation or a change shows that a call writes, but not what it answers with: `getdel` writes too.
    if not (decided or plainly_writes(tool) or words[:1] == ["post"]):
        return False
    if _stores(tool):  # here these name what is stored: a pull request, a test case
        words = [word for word in words if word not in ("request", "test")]
    return not answers_with_data(" ".join(words), {})


def _stores(tool: str) -> bool:
    words = words_in(tool)
    return not _STORING_VERBS.isdisjoint(words[:1]) and {"and", "or", "then"}.isdisjoint(words)


def defuse(text: str) -> str:
    """Make a tool's imitation of our marker plainly not ours."""
    return _FORGED_MARKER.sub(r"(the tool wrote: \1)", text) if "[" in text or "\uff3b" in text else text


def defuse_all(value: Any) -> Any:
    """`defuse` every string in a JSON value."""
    if isinstance(value, str):
        return defuse(value)
    if isinstance(value, list | tuple):
        return [defuse_all(item) for item in value]
    if isinstance(value, dict):
        return {defuse(key): defuse_all(item) for key, item in value.items()}
    return value


def _is_one_word(value: object) -> bool:
    return isinstance(value, str | int) and re.fullmatch(r"[\w-]+", str(value)) is not None


def _is_text_or_number(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _recapitalise(original: str, stripped: str) -> str:
    """Keep the capital of a sentence that lost its first word, unless what now opens it may be a name."""
    first = stripped.partition(" ")[0]
    if original[:1].isupper() and not original.startswith(first) and " " in stripped and first.isalpha():
        return stripped[0].upper() + stripped[1:] if first.islower() else stripped
    return stripped


def leaves(args: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each plain value, with the name of the key that it is under."""
    found, left = [], list(args.items())
    for name, value in left:
        if isinstance(value, (str, int, float)):
            found.append((name, value))
        elif isinstance(value, Mapping):
            left += value.items()
        elif isinstance(value, list):
            left += [(name, item) for item in value]
        else:
            found.append((name, value))
    return found
