"""What `inspect` finds: how each tool would be treated, and whether each source answers."""

import time
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any

from effectcheck.authoring.mcp_client import CannotConnect, NotMcp, Server, connect
from effectcheck.config.cel.reads import Trie, trie_of
from effectcheck.config.load import Config
from effectcheck.config.rules import Probe
from effectcheck.config.settings import Settings
from effectcheck.config.template import expressions_in
from effectcheck.core.call import Caller, WireName
from effectcheck.core.observation import Absent, Found, Unavailable
from effectcheck.core.redact import Redactor
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import own_observer
from effectcheck.engine.listener import CallListener
from effectcheck.engine.looks import LookContext, LookPair
from effectcheck.engine.packs import MatchedPack, fits_of, unfit_packs
from effectcheck.engine.plan import candidates
from effectcheck.protocols.mcp.calls import may_mutate

UNCOVERED = "uncovered"
OUT_OF_REACH = "out of reach"

Row = tuple[str, str, str]
Headers = Sequence[tuple[str, str]]

_LOOK_SECONDS = 30
_PLACEHOLDER = "0"
_NO_CREDENTIAL = "; it borrows the caller's credential, so give one with -H"


async def survey(
    config: Config, argv: Sequence[str], headers: Headers, called: Iterable[str] = ()
) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows of the tools, the sources and the user's packs that do not fit. Raises `CannotConnect`.

    `called` has the routes of this upstream that were recorded with no rule.
    """
    async with AsyncExitStack() as stack:
        for observer in config.observers():
            stack.push_async_callback(observer.close)
        if not argv and config.settings.upstream.startswith("grpc"):
            methods = await _methods(config.settings, headers)
            tools = [_tool(config, [], "grpc", name, mutates) for name, mutates in methods.items()]
            return tools, await _sources(config, Caller(headers=headers)), []
        try:
            server = await stack.enter_async_context(
                connect(argv, config.settings.upstream, headers, _tls(config, argv))
            )
        except CannotConnect as error:
            if isinstance(error, NotMcp) and (routes := _routes(config, called)):
                return routes, await _sources(config, Caller(headers=headers)), []  # a plain API lists nothing
            raise
        fits = fits_of(config, server.tools)
        for fit in fits:
            stack.push_async_callback(fit.close)
        tools = [_tool(config, fits, "mcp", name, may_mutate(name, server.tools)) for name in server.tools]
        server.reads = {name for name, treated, _ in tools if treated == "read"}
        located = [row for fit in fits for row in await _located(fit, server)]
        sources = located + await _sources(config, Caller(server=server, headers=headers))
        return tools, sources, list(unfit_packs(config, server.tools))


def _tool(config: Config, fits: Sequence[MatchedPack], wire: WireName, name: str, mutates: bool) -> Row:
    rules = [rule for rule, _ in candidates(config, fits, wire, name)]
    checks = [rule.name for rule in rules if rule.postcondition]
    checks += [f"obligation {o.name}" for o in config.obligations if o.match.names(wire, name)]
    reading = [rule for rule in rules if rule.reads]
    if any(rule.match.when is None for rule in reading) or not (mutates or len(rules) > len(reading)):
        return name, "read", ", ".join(rule.name for rule in reading)
    return name, "covered" if checks else UNCOVERED, ", ".join([*checks, *(f"{r.name} (a read)" for r in reading)])


def _routes(config: Config, called: Iterable[str]) -> list[Row]:
    known = [
        (pattern.text, "read" if rule.reads else "covered" if rule.postcondition else UNCOVERED, rule.name)
        for rules in (config.rules, *(pack.rules for pack in config.own_packs.values()))
        for rule in rules
        for pattern in rule.match.patterns
        if pattern.wire == "http"
    ]
    return known + [(route, UNCOVERED, "") for route in called if all(route != row[0] for row in known)]


def _tls(config: Config, argv: Sequence[str]) -> Any:
    if argv:
        return None
    from effectcheck.core.errors import CannotServe
    from effectcheck.network.tls import for_upstream

    try:
        return for_upstream(config.settings)
    except CannotServe as error:
        raise CannotConnect(str(error)) from None


async def _methods(settings: Settings, headers: Headers) -> dict[str, bool]:
    """Whether each method mutates."""
    from effectcheck.network.grpc.connection import Connection
    from effectcheck.network.grpc.descriptor_set import read_set
    from effectcheck.network.grpc.reflection import NoSchema, Reflection
    from effectcheck.protocols.grpc.descriptors import methods_in

    try:
        if settings.descriptors:
            methods = read_set(settings.descriptors)
        else:
            ca, cert, key = settings.upstream_ca, settings.upstream_cert, settings.upstream_key
            connection = Connection(settings.upstream, ca=ca, cert=cert, key=key)
            try:
                reflection = Reflection(connection, headers)
                methods = methods_in(await reflection.files(await reflection.services()))
            finally:
                await connection.close()
    except (NoSchema, ValueError) as error:
        raise CannotConnect(str(error)) from None
    return {name: not method.reads for name, method in sorted(methods.items())}


async def _located(fit: MatchedPack, server: Server) -> list[Row]:
    observers = await fit.observers(Caller(server=server), server.launch, _LOOK_SECONDS)
    postconditions = (rule.postcondition for rule in fit.pack.rules if rule.postcondition)
    sources = {p.source.name: p.source for post in postconditions for w in post.witnesses for p in w.probes}
    return [
        (f"{fit.name}/{name}", *((OUT_OF_REACH, found.cause) if isinstance(found, Unavailable) else ("reached", "")))
        for name, found in ((name, observers(source)) for name, source in sources.items())
    ]


async def _sources(config: Config, caller: Caller) -> list[Row]:
    postconditions = [obligation.postcondition for obligation in config.obligations]
    postconditions += [rule.postcondition for rule in config.rules if rule.postcondition]
    probes = [probe for post in postconditions for witness in post.witnesses for probe in witness.probes]
    rows: list[Row] = []
    for name, source in config.sources.items():
        own = [probe for probe in probes if probe.source is source]
        if source.kind != "tool":
            rows.append((name, *await _try(own, caller)))
        elif own:
            asked = {probe.parameters["tool"] for probe in own}
            tools = caller.server.tools if caller.server else {}
            unusable = sorted(tool for tool in asked if tool not in tools)
            rows.append(
                (name, OUT_OF_REACH, f"the server has no {', '.join(unusable)}") if unusable else (name, "reached", "")
            )
    return rows


async def _try(probes: Sequence[Probe], caller: Caller) -> tuple[str, str]:
    """Take the rules' own looks, with a placeholder for call data, until one is answered."""
    outcome = ("not tried", "its looks need a real call" if probes else "nothing uses it")
    for probe in probes:
        pair = LookPair(probe, own_observer(probe.source))
        call_data = {path for expression in expressions_in(probe.parameters) for path in expression.reads.paths}
        pair.aim(_placeholders(trie_of(call_data)) if call_data else {})
        await pair.look(
            "after", time.monotonic() + _LOOK_SECONDS, LookContext(Redactor(), CallListener(), Clock(), caller)
        )
        if isinstance(pair.after, Found | Absent):
            return "reached", ""
        if isinstance(pair.after, Unavailable):
            borrows = not caller.headers and getattr(pair.observer, "needs_caller", False)
            outcome = (OUT_OF_REACH, pair.after.cause + (_NO_CREDENTIAL if borrows else ""))
            if pair.timed_out:
                break
        elif not call_data:
            outcome = (OUT_OF_REACH, str(pair.after))
    return outcome


def _placeholders(read: Trie | None) -> Any:
    return _PLACEHOLDER if read is None else {key: _placeholders(below) for key, below in read.items()}
