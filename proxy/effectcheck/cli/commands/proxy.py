"""Stand between an agent and a tool, and check each mutation.

  effectcheck proxy [OPTIONS] -- COMMAND...                                   a stdio MCP server
  effectcheck proxy [OPTIONS] --listen HOST:PORT --upstream http://HOST:PORT  MCP or any HTTP API
  effectcheck proxy [OPTIONS] --listen HOST:PORT --upstream grpc://HOST:PORT  any gRPC service

Each option is also a config key, and a variable such as EFFECTCHECK_MODE.
"""

import argparse
import gc
import os
import sys

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.config.settings import Settings

_IN_A_TERMINAL = (
    "effectcheck: waiting for an MCP client on stdin. "
    "Put this command in your client's config, or run `effectcheck wrap`. Ctrl-C stops."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (-- COMMAND... | --listen HOST:PORT --upstream URL)"
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.cli.signals import defer_signals
    from effectcheck.entrances.stdio.child import CannotStart, Child

    gc.disable()  # until it serves: what a start makes is kept, so searching it for cycles is time lost
    try:
        config = config_from(arguments)
        _check(config.settings, arguments)
        # Ahead of the remaining imports, so that the server starts while the proxy does.
        child = Child(arguments.server, config.settings.control_token) if arguments.server else None
        defer_signals()
        if child and os.isatty(0):
            print(_IN_A_TERMINAL, file=sys.stderr)
        from effectcheck.cli.serving import serve

        return serve(config, child, lambda: config_from(arguments))
    except CannotStart as error:
        print(f"effectcheck: {error}", file=sys.stderr)
        return error.code
    finally:
        gc.enable()


def _check(settings: Settings, arguments: argparse.Namespace) -> None:
    if arguments.server and (arguments.listen or arguments.upstream):
        raise UsageError("give a server's command or --listen and --upstream, not both")
    if not arguments.server and bool(settings.listen) != bool(settings.upstream):
        raise UsageError("--listen needs --upstream URL" if settings.listen else "--upstream needs --listen HOST:PORT")
    if not arguments.server and not settings.listen:
        raise UsageError("there is nothing to proxy; give a server's command after --, or --listen and --upstream")
    if not arguments.server and not settings.upstream.startswith(("http://", "https://", "grpc://", "grpcs://")):
        raise UsageError("--upstream must start with http://, https://, grpc:// or grpcs://")
    if settings.control and not settings.control_token:
        raise UsageError("--control needs a token; set EFFECTCHECK_CONTROL_TOKEN")
