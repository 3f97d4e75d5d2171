"""Draft a config, by pairing each write of a service with the read that shows its effect.

  effectcheck suggest --openapi FILE_OR_URL --upstream http://HOST:PORT  an HTTP API
  effectcheck suggest --upstream grpc://HOST:PORT [--descriptors FILE]   a gRPC service
  effectcheck suggest --upstream http://HOST:PORT/mcp                    an MCP server
  effectcheck suggest -- COMMAND...                                      a stdio MCP server

The config goes to stdout. No mutating tool is called.
"""

import argparse
import sys
from urllib.parse import urlsplit

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_headers, add_settings, config_from
from effectcheck.cli.tables import safe
from effectcheck.config.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--openapi", metavar="FILE_OR_URL", help="A Swagger 2 or OpenAPI 3 spec, in JSON or YAML.")
    add_settings(parser, "upstream", "descriptors", "upstream_ca", "upstream_cert", "upstream_key")
    add_headers(parser)


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.authoring.suggest.describe import draft_for
    from effectcheck.authoring.suggest.draft import BadDescription

    settings = config_from(arguments, judges=False).settings
    _check(settings, arguments)
    try:
        draft = draft_for(settings, openapi=arguments.openapi, server=arguments.server, headers=arguments.header)
    except BadDescription as error:
        raise UsageError(safe(str(error))) from None
    sys.stdout.buffer.write(draft.text().encode())  # a config is UTF-8, whatever the terminal is
    print(f"{draft.tally}." + " The others are listed at the end." * bool(draft.unpaired), file=sys.stderr)
    return 0


def _check(settings: Settings, arguments: argparse.Namespace) -> None:
    if arguments.server:
        if arguments.openapi or arguments.upstream or arguments.descriptors:
            raise UsageError("give a server's command or --upstream, not both")
        return
    if not arguments.openapi and not settings.upstream:
        if settings.descriptors:
            return
        raise UsageError("there is nothing to draft from; give --upstream, or a server's command after --")
    try:
        url = urlsplit(settings.upstream)
        whole = bool(url.hostname) and url.port != 0
    except ValueError:
        whole = False
    if arguments.openapi and not (whole and url.scheme in ("http", "https")):
        raise UsageError("--openapi needs the API's address, such as --upstream http://127.0.0.1:9000")
    if not whole or url.scheme not in ("http", "https", "grpc", "grpcs"):
        raise UsageError("--upstream must be http, https, grpc or grpcs://HOST:PORT")
    if "@" in url.netloc:
        raise UsageError("--upstream holds a credential, which would end up in the config; give it with --header")
    if arguments.descriptors and url.scheme.startswith("http"):
        raise UsageError("--descriptors needs a grpc:// upstream")
