"""The keys of a config file. The loader and the JSON Schema are both made from these."""

from typing import Annotated, Any, Literal

from msgspec import Struct, field

from effectcheck.config.settings import Settings, doc
from effectcheck.core.seconds import Seconds
from effectcheck.core.verdict import Mode

FORMAT_VERSION = 1


class Keys(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class SourceKeys(Keys, kw_only=True):
    """The keys that every source has. Its observer adds others."""

    kind: Annotated[str, doc("Which observer looks at it.")]
    reveal: Annotated[bool, doc("Whether the agent may be shown what is observed here.")] = False
    eventual: Annotated[bool, doc("Writes may show late: a missing effect is pending, not FAILED.")] = False


class MatchKeys(Keys, kw_only=True):
    tool: Annotated[str | list[str], doc("MCP tool names, or globs.")] = []
    http: Annotated[str | list[str], doc("Routes, such as POST /tickets/{id}/close.")] = []
    grpc: Annotated[str | list[str], doc("Methods, such as shop.v1.Tickets/Close, or globs.")] = []
    when: Annotated[str, doc("A further condition on args, in CEL.")] = ""


class ExpectationKeys(Keys, kw_only=True):
    that: Annotated[str, doc("The condition, in CEL.")]
    otherwise: Annotated[str, doc("What to say when it is violated. May hold {{ expressions }}.")] = field(
        default="", name="else"
    )


class WitnessKeys(Keys, kw_only=True):
    observe: Annotated[
        dict[str, dict[str, Any]], doc("What to look at, by name: a source in `from`, and its query.")
    ] = {}
    expect: Annotated[list[str | ExpectationKeys], doc("What shows that the effect is there.")] = []
    preserve: Annotated[list[str | ExpectationKeys], doc("What shows that nothing else was damaged.")] = []


class PostconditionKeys(WitnessKeys, kw_only=True):
    name: str
    witnesses: Annotated[list[WitnessKeys], doc("Several independent looks, in place of observe and expect.")] = []
    settle: Annotated[Seconds, doc("How long to keep looking until the postcondition holds.")] = Seconds(0)
    budget: Annotated[Seconds | None, doc("The time for the looks, in place of the usual budget.")] = None


class ReceiptKeys(Keys, kw_only=True):
    keep: Annotated[list[str] | None, doc("The only top-level fields that stay.")] = None
    drop: Annotated[list[str], doc("Top-level fields that go.")] = []
    drop_text: Annotated[list[str], doc("Regular expressions for the words that go from a text.")] = []


class WarningKeys(Keys, kw_only=True):
    when: Annotated[str, doc("The condition, in CEL.")]
    say: Annotated[str, doc("What to tell the agent. May hold {{ expressions }}.")]


class RuleKeys(PostconditionKeys, kw_only=True):
    match: MatchKeys
    effect: Annotated[dict[str, Any] | None, doc("A building block in `is`, its source in `from`, and its inputs.")] = (
        None
    )
    reads: Annotated[bool, doc("The matched calls change nothing, and get no verdict.")] = False
    mode: Annotated[Mode | None, doc("The mode for the matched calls.")] = None
    receipt: Annotated[ReceiptKeys | None, doc("What stays of the tool's reply.")] = None
    error_when: Annotated[str, doc("When a reply that is not flagged is an error all the same, in CEL.")] = ""
    target: Annotated[str, doc("Whether there was something to update or delete, in CEL over before.")] = ""
    warn: Annotated[list[WarningKeys], doc("What else the agent should know. It never changes the status.")] = []
    subject: Annotated[str, doc("What calls take turns on. Default: each thing that is observed.")] = ""
    retry_guard: Annotated[bool, doc("Do not forward the repeat of a call that landed but lost its reply.")] = False


class ObligationKeys(PostconditionKeys, kw_only=True):
    describe: Annotated[str, doc("What is required, in words. The agent is told this.")] = ""
    match: Annotated[MatchKeys | None, doc("The calls at which it is judged, besides at the gate.")] = None


class ConfigKeys(Settings, kw_only=True):
    """An effectcheck config."""

    version: Literal[1]
    sources: Annotated[dict[str, dict[str, Any]], doc("Where observers may look.")] = {}
    rules: list[RuleKeys] = []
    obligations: list[ObligationKeys] = []
    packs: Annotated[
        bool | dict[str, bool | str],
        doc("false switches off all packs. A mapping gives a pack's file by its path, or false for PACK or PACK/RULE."),
    ] = True


class AskKeys(Keys, kw_only=True):
    tool: str
    arguments: dict[str, Any] = {}


class ServerKeys(Keys, kw_only=True):
    tools: Annotated[dict[str, list[str]], doc("Its tools, with their arguments. An optional one ends in `?`.")] = {}
    min_tools: Annotated[int | None, doc("How many of them a server must have. Default: three, or all.")] = None
    process: Annotated[str, doc("A regular expression for a word of its command, if it must run on this machine.")] = ""
    ask: Annotated[dict[str, AskKeys], doc("Reads of its own that say where its sources are, by name.")] = {}


class PackKeys(Keys, kw_only=True):
    """An effectcheck pack."""

    version: Literal[1]
    describe: Annotated[str, doc("The server, and what is checked, for `effectcheck packs`.")] = ""
    extra: Annotated[str, doc("The extra of effectcheck that its looks need.")] = ""
    fallback: Annotated[bool, doc("Its rules stand back from a call that a config's rule checks.")] = False
    server: Annotated[ServerKeys, doc("How to know the server.")] = field(default_factory=ServerKeys)
    sources: Annotated[dict[str, dict[str, Any]], doc("As in a config. May hold {{ expressions }} over server.")] = {}
    rules: list[RuleKeys] = []
