"""Show which of a server's tools are reads, covered by a rule, or uncovered, and whether each source is in reach.

  effectcheck inspect [-c FILE] -- COMMAND...
  effectcheck inspect [-c FILE] --upstream URL     an MCP endpoint, or grpc://HOST:PORT

It calls no mutating tool. Exits with 1 if a source cannot be reached.
"""

import argparse
import asyncio

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_headers, add_settings, config_from
from effectcheck.cli.tables import table


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "watch", "upstream", "descriptors", "upstream_ca", "upstream_cert", "upstream_key")
    add_headers(parser)


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.authoring.coverage import OUT_OF_REACH, UNCOVERED, survey
    from effectcheck.authoring.mcp_client import CannotConnect

    config = config_from(arguments)
    if not arguments.server and not config.settings.upstream:
        raise UsageError("there is nothing to inspect; give a server's command after --, or --upstream")
    if not arguments.server and not config.settings.upstream.startswith(("http://", "https://", "grpc://", "grpcs://")):
        raise UsageError("--upstream must start with http://, https://, grpc:// or grpcs://")
    try:
        tools, sources = asyncio.run(survey(config, arguments.server, arguments.header))
    except CannotConnect as error:
        raise UsageError(str(error)) from None
    print("\n".join(table([("TOOL", "IS", "RULES"), *tools])))
    if sources:
        print("", *table([("SOURCE", "IS", "WHY"), *sources]), sep="\n")
    if uncovered := sum(state == UNCOVERED for _, state, _ in tools):
        print(f"\n{uncovered} uncovered: their calls will be UNKNOWN. `effectcheck suggest` drafts rules.")
    return int(any(state == OUT_OF_REACH for _, state, _ in sources))
