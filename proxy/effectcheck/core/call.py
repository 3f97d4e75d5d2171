"""A call and its receipt, in terms that fit every protocol."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, Literal, Protocol

from msgspec import Struct

from effectcheck.core.observation import Unavailable

WireName = Literal["mcp", "http", "grpc"]
TRACE_KEYS = ("traceparent", "tracestate", "baggage")


class Reply(Enum):
    """How a call ended, by the tool's own word."""

    OK = "ok"
    ACCEPTED = "accepted"  # a 202, or an operation that is not done: the work may not have begun
    ERROR = "error"  # the effect may have landed all the same
    REFUSED = "refused"  # HTTP 4xx and its gRPC kin: the call did not run
    NONE = "none"  # no reply, or a gateway's word that there was none
    UNSENT = "unsent"  # the upstream could not be reached, so the call did not run


class Receipt(Struct, frozen=True, kw_only=True):
    """What the tool answered. It helps to find the thing that was written, and is never evidence."""

    reply: Reply
    text: str | Unavailable = ""
    json: Any = None
    status: int | str | None = None
    headers: Mapping[str, str] = {}
    error_by_words: bool = False
    """It is taken for an error only by its words: it has no flag, and no rule says so."""

    def as_data(self) -> dict[str, Any]:
        """The receipt as an expression sees it."""
        return {
            "text": self.text,
            "json": self.json,
            "is_error": self.reply not in (Reply.OK, Reply.ACCEPTED),
            "status": self.status,
            "headers": self.headers,
        }


NO_REPLY = Receipt(reply=Reply.NONE)
RECEIPT_FIELDS = frozenset(Receipt(reply=Reply.OK).as_data())


class ToolServer(Protocol):
    """The MCP server behind the proxy, reached as the caller reaches it and unseen by the caller."""

    @property
    def tools(self) -> Mapping[str, Mapping[str, Any]]:
        """Its tool definitions by name. The mapping is replaced, never changed, when the server's set-up changes."""

    async def read(self, tool: str, arguments: Mapping[str, Any]) -> Receipt:
        """Call a read tool. Raises `Undecidable` for one that may mutate."""


class Caller(Struct, frozen=True, kw_only=True):
    """What a look may borrow from the call. It is never recorded."""

    server: ToolServer | None = None
    headers: Sequence[tuple[str, str]] = ()
    """The call's HTTP headers or gRPC text metadata, with lower-case names."""


class Call(Struct, frozen=True, kw_only=True):
    wire: WireName
    tool: str
    """An MCP tool's name, `METHOD /raw/path` with no query, or `package.Service/Method`."""
    args: Mapping[str, Any] | Unavailable
    """Unavailable when they cannot be read. So may one value be."""
    mutates: bool
    """The protocol's own view, which a rule overrides."""
    writes: bool = False
    """The protocol says outright that it writes, by its method or an annotation. `mutates` may be only a guess."""
    doubt: str = ""
    """Why the tool may read the whole call differently, as with a key given twice. It is then never VERIFIED."""
    streamed: bool = False
    """More request messages may follow the one that `args` holds."""
    more_input: Any = None
    """What else the tool is given, beyond `args` and the headers. The retry guard tells calls apart by it."""
    caller: Caller = Caller()
    run: str | None = None
    """The run that the caller asks for."""
    deadline: float | None = None
    """When the caller gives up, on the clock of `time.monotonic`."""
    trace: Mapping[str, str] = {}
    """The caller's W3C trace context, under `TRACE_KEYS`."""
    attributes: Mapping[str, str | int] = {}
    """Facts of the wire for telemetry, under their OpenTelemetry names."""


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_READING_VERB = re.compile("get|list|read|search|find|describe|show|view|inspect|lookup|count|stat")
_WRITING_VERB = re.compile(
    "add|append|apply|approve|assign|cancel|clear|close|complete|create|delete|drop|edit|exec|execute|increment"
    "|insert|mark|modify|move|pop|purge|push|put|rebuild|remove|rename|reorder|replace|reset|save|send|share|sort"
    "|subscribe|sync|toggle|update|upload|upsert|write"
)
_VERB_OR_NOUN = re.compile("archive|build|merge|patch|run|set|start|stop")
_ANSWERS_WITH_DATA = re.compile(
    "[blr]*pop|dequeue|take|receive|consume|claim|next|poll|fetch|[hm]?get(?:all)?|read|query|select|search"
    "|ask|call|invoke|request|toggle|verify|check|validate|test"
    "|run|exec|execute|shell|bash|powershell|terminal|commands?|scripts?|eval|evaluate|process"
)
_PROGRAM_ARGUMENTS = frozenset({"command", "cmd", "argv", "script", "code"})


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def plainly_writes(name: str) -> bool:
    words = words_in(name)
    return any(map(_WRITING_VERB.fullmatch, words)) or words[:1] in (["set"], ["patch"], ["archive"])


def answers_with_data(name: str, args: Mapping[str, Any]) -> bool:
    """Whether the reply may be a stored value, a finding or a program's output, and not the tool's own report."""
    words = words_in(name)
    reads = any(map(_READING_VERB.fullmatch, words[:1]))
    return reads or any(map(_ANSWERS_WITH_DATA.fullmatch, words)) or not _PROGRAM_ARGUMENTS.isdisjoint(args)


def plainly_reads(name: str) -> bool:
    """Whether a name leaves no doubt: `get_user` and `slack_list_users` do; `get_or_create` and `list_push` do not.

    A read that is taken for a write costs an UNKNOWN. A write that is taken for a read is never seen.
    """
    words = words_in(name)
    if not words or {"and", "or", "then"}.intersection(words):
        return False
    if words[0] in ("get", "describe") or name.startswith("Watch"):  # gRPC's word for a stream of changes
        return True
    if any(map(_WRITING_VERB.fullmatch, words)):
        return False
    of_many = len(words) > 2 and words[-1].endswith("s")
    if any(map(_VERB_OR_NOUN.fullmatch, words)):
        return words[0] == "list" and of_many and words[1] != "set"  # list_merge_requests
    if _READING_VERB.fullmatch(words[0]):
        return True
    # After a prefix, most of these words may be nouns, as in mailing_list_join.
    second = words[1] if len(words) > 1 else ""
    return second in ("get", "describe") or (of_many and second in ("list", "read", "search", "find"))
