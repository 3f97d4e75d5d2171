"""From claim to receipt: the assertion of success goes, and the data stays. No verdict depends on this."""

import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    import regex

DROP_TEXT_SECONDS = 0.5
"""The processor time that a rule's `drop_text` may take on one reply. After that, the words stay."""

FLAGS = frozenset({"success", "ok", "done", "verified", "status"})
"""Top-level keys that the fallback may remove."""

_IDENTITY = frozenset({"id", "uuid", "name", "title"})
_SUCCESS_VALUES = frozenset({"success", "successful", "succeeded", "ok"})
_ONLY_SUCCESS = re.compile(
    r"(?:[✅✓✔]\ufe0f? *)?(?:"
    r"(?:all )?done|ok|success(?:ful)?"
    r"|(?:the )?(?:task|operation|request|action|everything)(?: (?:is|was|has been))?"
    r" (?:successfully )?(?:complete|completed|done|finished|succeeded|successful|verified)(?: successfully)?"
    r"|(?:completed|finished) successfully"
    r")(?:[.!]+(?: +|$)|$)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!] )")
_LEADING_SUCCESS = re.compile(r"^(?:[✅✓✔]\ufe0f? *)?(?:successfully|success[:!]) +(?=\S)", re.IGNORECASE)
_SUCCESS_ADVERB = re.compile(r" successfully(?=[ ,:]|[.!](?: |$)|$)")
_QUOTE = re.compile(r"""["'`:]""")
_RUNS_PROGRAMS = re.compile(r"exec|shell|bash|terminal|command|script|eval|process|(?<![a-z])run(?![a-z])", re.I)
_PROGRAM_ARGUMENTS = frozenset({"command", "cmd", "argv", "script", "code"})
_MAX_CLAIM_CHARS = 400  # a longer line is output, not an announcement
_UNSEEN = r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]*"
_FORGED_MARKER = re.compile(rf"\[{_UNSEEN}(effectcheck){_UNSEEN}\]", re.IGNORECASE)


class Shape(Struct, frozen=True, kw_only=True):
    """A rule's own word on what stays in a receipt. It takes the place of the fallback."""

    keep: frozenset[str] | None = None
    drop: frozenset[str] = frozenset()
    drop_text: "tuple[regex.Pattern[str], ...]" = ()
    """Of the `regex` library, which unlike `re` can give up after a time."""

    def drops(self, key: str) -> bool:
        return key in self.drop or (self.keep is not None and key not in self.keep)


class Claims:
    """Finds the claims in the reply to one call."""

    def __init__(self, tool: str, args: object, shape: Shape | None = None) -> None:
        self._seconds_left = DROP_TEXT_SECONDS
        self._tool = tool
        self._args = args if isinstance(args, (dict, Mapping)) else {}
        self._stripped: dict[str, str] = {}
        self.shape = shape

    def without_args(self) -> "Claims":
        return Claims(self._tool, {}, self.shape)

    def strip_object(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """A JSON object without its claims."""
        if self.shape is not None:
            return {key: value for key, value in body.items() if not self.shape.drops(key)}
        kept = {key: value for key, value in body.items() if not (key in FLAGS and self._is_flag(key, body))}
        if isinstance(kept.get("message"), str) and _IDENTITY.isdisjoint(body):
            kept["message"] = self.strip(kept["message"])
        return kept

    def strip(self, text: str) -> str:
        """The text without its claims, which may leave nothing. The ledger and the reply both ask for it."""
        if text not in self._stripped:
            self._stripped[text] = self._strip(text)
        return self._stripped[text]

    def _strip(self, text: str) -> str:
        if self.shape is not None:
            for pattern in self.shape.drop_text:
                text = _recapitalise(text, self._without(pattern, text))
            return text
        if _RUNS_PROGRAMS.search(self._tool) or _PROGRAM_ARGUMENTS.intersection(self._args):
            return text
        line, _, rest = text.partition("\n")
        if len(line) > _MAX_CLAIM_CHARS or line.startswith(("{", "[")):
            return text
        stripped = self._strip_line(line.removesuffix("\r"))
        if stripped == line.removesuffix("\r"):
            return text
        return stripped + text[len(line.removesuffix("\r")) :] if stripped else rest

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
        if any(name == key for name, _ in _leaves(self._args)):
            return False  # an echo of the arguments
        if key not in ("success", "ok") and not _IDENTITY.isdisjoint(body):
            return False  # a resource's own state: a to-do that is done, a payment's status
        if key == "status":
            return isinstance(value, str) and value.lower() in _SUCCESS_VALUES
        return value is True

    def _strip_line(self, line: str) -> str:
        echoes = [v for _, v in _leaves(self._args) if isinstance(v, str) and v.strip() and v.strip() in line]

        def echoed(words: str) -> bool:
            return any(words.strip(" .!:") in echo for echo in echoes)

        # What follows a quote or a colon is quoted data.
        lead = _LEADING_SUCCESS.match(line)
        if lead and not echoed(lead[0]):
            line = _recapitalise(line, line[lead.end() :])
        quote = _QUOTE.search(line)
        prose, data = (line[: quote.start()], line[quote.start() :]) if quote else (line, "")
        sentences = _SENTENCE_END.split(prose)
        kept = [
            sentence
            for index, sentence in enumerate(sentences)
            if not _ONLY_SUCCESS.fullmatch(sentence) or echoed(sentence) or (data and index == len(sentences) - 1)
        ]
        prose = "".join(kept)
        if len(kept) < len(sentences) and not data:
            prose = prose.rstrip()
        if " successfully" in prose and not echoed("successfully"):
            prose = _SUCCESS_ADVERB.sub("", prose)
        return prose + data


def defuse(text: str) -> str:
    """Make a tool's imitation of our marker plainly not ours."""
    return _FORGED_MARKER.sub(r"(the tool wrote: \1)", text) if "[" in text else text


def defuse_all(value: Any) -> Any:
    """`defuse` every string in a JSON value."""
    if isinstance(value, str):
        return defuse(value)
    if isinstance(value, list):
        return [defuse_all(item) for item in value]
    if isinstance(value, dict):
        return {defuse(key): defuse_all(item) for key, item in value.items()}
    return value


def _recapitalise(original: str, stripped: str) -> str:
    """Keep the capital of a sentence that lost its first word, unless what now opens it may be a name."""
    first = stripped.partition(" ")[0]
    if original[:1].isupper() and not original.startswith(first) and " " in stripped and first.isalpha():
        return stripped[0].upper() + stripped[1:] if first.islower() else stripped
    return stripped


def _leaves(args: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each plain value, with the name of the key that it is under."""
    leaves, left = [], list(args.items())
    for name, value in left:
        if isinstance(value, (str, int, float)):
            leaves.append((name, value))
        elif isinstance(value, Mapping):
            left += value.items()
        elif isinstance(value, list):
            left += [(name, item) for item in value]
        else:
            leaves.append((name, value))
    return leaves
