"""Show which of a server's tools are reads, covered by a rule, or uncovered, and whether each source is in reach.

  effectcheck inspect [-c FILE] -- COMMAND...
  effectcheck inspect [-c FILE] --upstream URL     an MCP endpoint, or grpc://HOST:PORT

For each uncovered tool, it says what inference found in the calls that the ledger holds.
It calls no mutating tool. Exits with 1 if a source cannot be reached.
"""

import argparse
import asyncio
from contextlib import aclosing

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_headers, add_settings, config_from
from effectcheck.cli.tables import note, table
from effectcheck.config.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "ledger", "watch", "upstream", "descriptors", "upstream_ca", "upstream_cert", "upstream_key")
    add_headers(parser)


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.authoring.coverage import OUT_OF_REACH, UNCOVERED, survey
    from effectcheck.authoring.mcp_client import CannotConnect

    config = config_from(arguments)
    if not arguments.server and not config.settings.upstream:
        raise UsageError("there is nothing to inspect; give a server's command after --, or --upstream")
    if not arguments.server and not config.settings.upstream.startswith(("http://", "https://", "grpc://", "grpcs://")):
        raise UsageError("--upstream must start with http://, https://, grpc:// or grpcs://")
    found = asyncio.run(_found(config.settings))
    try:
        tools, sources, packs = asyncio.run(survey(config, arguments.server, arguments.header, found["http"]))
    except CannotConnect as error:
        raise UsageError(str(error)) from None
    print("\n".join(table([("TOOL", "IS", "RULES"), *tools])))
    if sources:
        print("", *table([("SOURCE", "IS", "WHY"), *sources]), sep="\n")
    if packs:
        print("", *table([("PACK", "IS", "WHY"), *packs]), sep="\n")
    if uncovered := [name for name, state, _ in tools if state == UNCOVERED]:
        said = found["mcp"] | found["grpc"] | found["http"]
        if rows := [(name, said[name]) for name in uncovered if name in said]:
            print("", *table([("TOOL", "WHAT INFERENCE FOUND"), *rows]), sep="\n")
        how = "get inferred verdicts, and `effectcheck learn` makes rules from those calls"
        how = how if config.settings.infer else "will be UNKNOWN. `effectcheck suggest` drafts rules"
        print(f"\n{len(uncovered)} uncovered, {len(rows)} with recorded calls. Their calls {how}.")
    return int(any(state == OUT_OF_REACH for _, state, _ in sources))


async def _found(settings: Settings) -> dict[str, dict[str, str]]:
    """What inference has found for each tool, by wire and name. Other upstreams' routes and methods are left out."""
    from effectcheck.authoring.learn import found_for, recent_tools
    from effectcheck.engine.ledger import LedgerError
    from effectcheck.ledger import open_ledger

    found: dict[str, dict[str, str]] = {"mcp": {}, "grpc": {}, "http": {}}
    try:
        async with aclosing(open_ledger(settings, create=False)) as ledger:
            tools = await recent_tools(ledger)
    except LedgerError as error:
        note(f"What inference found is left out: {error}")
        return found
    for tool in tools:
        if not tool.source or tool.source["url"].rstrip("/") == settings.upstream.rstrip("/"):
            found[tool.wire][tool.name] = found_for(tool)
    return found
