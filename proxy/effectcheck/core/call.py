"""A call and its receipt, in terms that fit every protocol."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, Literal, Protocol

from msgspec import Struct

from effectcheck.core.observation import Unavailable
from effectcheck.core.recent_reads import RecentReads

WireName = Literal["mcp", "http", "grpc"]
Tools = Mapping[str, Mapping[str, Any]]
"""The definitions of a server's tools, by name."""
TRACE_KEYS = ("traceparent", "tracestate", "baggage")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Reply(StrEnum):
    """How a call ended, by the tool's own word."""

    OK = "ok"
    ACCEPTED = "accepted"  # a 202, or an operation that is not done: the work may not have begun
    ERROR = "error"  # the effect may have landed all the same
    REFUSED = "refused"  # HTTP 4xx and its gRPC kin: the call did not run
    NONE = "none"  # no reply, or a gateway's word that there was none
    UNSENT = "unsent"  # the upstream could not be reached, so the call did not run


class Receipt(Struct, frozen=True, kw_only=True, gc=False):
    """What the tool answered. It helps to find the thing that was written, and is never evidence."""

    reply: Reply
    text: str | Unavailable = ""
    json: Any = None
    status: int | str | None = None
    headers: Mapping[str, str] = {}
    is_nothing: bool = False
    """A Python function returned None. From a read, that says that the thing is not there."""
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
    def tools(self) -> Tools:
        """Its tool definitions by name. The mapping is replaced, never changed, when the server's set-up changes."""

    async def read(self, tool: str, arguments: Mapping[str, Any]) -> Receipt:
        """Call a read tool. Raises `Undecidable` for one that may mutate."""


class Caller(Struct, frozen=True, kw_only=True):
    """What a look may borrow from the call. It is never recorded."""

    server: ToolServer | None = None
    headers: Sequence[tuple[str, str]] = ()
    """The call's HTTP headers or gRPC text metadata, with lower-case names."""
    reads: RecentReads | None = None
    """The reads that came before it, on its connection."""
    methods: Tools = {}
    """For gRPC, the service's methods, described as MCP describes tools."""
    roots: Sequence[str] = ()
    """The folders that its client gave the MCP server."""
    pass_on: Callable[[str], None] = lambda _: None
    """Takes news that the server gives only once, and gave to a look. The agent gets it with the call's reply."""
    in_process: bool = False
    """The tool is a function of this process, so it has our working folder."""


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
    query: str = ""
    """For HTTP, what follows the `?` of its URL."""
    doubt: str = ""
    """Why the tool may read the whole call differently, as with a key given twice. It is then never VERIFIED."""
    streamed: bool = False
    """More request messages may follow the one that `args` holds."""
    more_input: Any = None
    """What else the tool is given, beyond `args` and the headers. The retry guard tells calls apart by it."""
    caller: Caller = Caller()
    client: str = ""
    """The coding agent whose hooks report the call."""
    run: str | None = None
    """The run that the caller asks for."""
    mcp_client: str = ""
    """What an MCP client calls itself."""
    deadline: float | None = None
    """When the caller gives up, on the clock of `time.monotonic`."""
    trace: Mapping[str, str] = {}
    """The caller's W3C trace context, under `TRACE_KEYS`."""
    attributes: Mapping[str, str | int] = {}
    """Facts of the wire for telemetry, under their OpenTelemetry names."""
