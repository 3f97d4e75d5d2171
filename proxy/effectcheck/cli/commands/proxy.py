"""Stand between an agent and a tool, and check each write.

  effectcheck proxy [OPTIONS] -- COMMAND...                                   a stdio MCP server
  effectcheck proxy [OPTIONS] --upstream https://HOST/PATH                    a remote MCP server, served on stdio
  effectcheck proxy [OPTIONS] --listen HOST:PORT --upstream http://HOST:PORT  MCP or any HTTP API
  effectcheck proxy [OPTIONS] --listen HOST:PORT --upstream grpc://HOST:PORT  any gRPC service

Except for those for a remote server, each option is also a config key and a variable, such as EFFECTCHECK_MODE.
"""

import argparse
import gc
import os
import re
import sys

from msgspec.structs import replace

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_headers, add_settings, config_from
from effectcheck.cli.tables import note
from effectcheck.config.load import Config
from effectcheck.config.settings import Settings
from effectcheck.core.call import HEADER_NAME
from effectcheck.core.redact import keys_in, secrets_in_headers, secrets_in_url

_IN_A_TERMINAL = (
    "effectcheck: waiting for an MCP client on stdin. "
    "Put this command in your client's config, or run `effectcheck wrap`. Ctrl-C stops."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (-- COMMAND... | [--listen HOST:PORT] --upstream URL)"
    add_settings(parser)
    remote = parser.add_argument_group("for a remote server")
    add_headers(remote)
    remote.add_argument(
        "--header-env",
        action="append",
        type=_header_and_variable,
        default=[],
        metavar="NAME=VARIABLE",
        help="A header whose value is in a variable, where no process list shows it.",
    )
    remote.add_argument("--bearer-env", metavar="VARIABLE", help="A variable that holds a bearer token.")
    remote.add_argument("--unwrap-as", metavar="KEY[,TYPE]", help="Written by `wrap`, and read only by `unwrap`.")


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.cli.signals import defer_signals
    from effectcheck.entrances.stdio.child import CannotStart, Child

    # uvloop starts programs by `fork`, and gRPC's handlers for that can abort the child, which would read as the
    # program's own failure. gRPC reads this as it is imported. Programs get `os.environ`, which `putenv` leaves alone.
    os.putenv("GRPC_ENABLE_FORK_SUPPORT", "0")
    gc.disable()  # until it serves: what a start makes is kept, so searching it for cycles is time lost
    try:
        headers = _headers(arguments)
        config = _config(arguments, headers)
        _check(config.settings, arguments)
        # Ahead of the remaining imports, so that the server starts while the proxy does.
        child = Child(arguments.server, config.settings.control_token) if arguments.server else None
        defer_signals()
        if (child or not config.settings.listen) and os.isatty(0):
            print(_IN_A_TERMINAL, file=sys.stderr)
        from effectcheck.cli.serving import serve

        return serve(config, child, headers, lambda: _config(arguments, headers))
    except CannotStart as error:
        print(f"effectcheck: {error}", file=sys.stderr)
        return error.code
    finally:
        gc.enable()


def _header_and_variable(text: str) -> tuple[str, str]:
    name, _, variable = text.partition("=")
    if not HEADER_NAME.fullmatch(name) or not re.fullmatch(r"[\w.-]+", variable):
        raise argparse.ArgumentTypeError("expected a header's name and a variable's, as in X-Api-Key=MY_KEY")
    return name.lower(), variable


def _headers(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    """The headers that the flags give, with lower-case names. A later one replaces an earlier one of its name."""
    headers = dict(arguments.header)
    for name, variable in arguments.header_env:
        if value := _variable(variable):
            headers[name] = value
        else:
            note(f"effectcheck: the variable {variable} is not set, so the header {name} is not sent")
    if arguments.bearer_env:
        if not (token := _variable(arguments.bearer_env)):
            raise UsageError(f"--bearer-env: the variable {arguments.bearer_env} is not set")
        headers["authorization"] = f"Bearer {token}"
    return list(headers.items())


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()).isprintable():
        raise UsageError(f"the variable {name} holds a line break or another character that no header can")
    return value


def _config(arguments: argparse.Namespace, headers: list[tuple[str, str]]) -> Config:
    """A server may echo its credentials, so the redactor must know them."""
    config = config_from(arguments)
    if arguments.server or config.settings.listen:
        return config
    url = config.settings.upstream
    written = " ".join([*url.split("/", 3)[3:], *(value for _, value in headers)])
    secrets = [*secrets_in_headers(headers), *secrets_in_url(url), *keys_in(written)]
    return replace(config, redactor=config.redactor.knowing({"secret": secrets}))


def _check(settings: Settings, arguments: argparse.Namespace) -> None:
    if arguments.server and (arguments.listen or arguments.upstream):
        raise UsageError("give a server's command or --listen and --upstream, not both")
    if (arguments.server or settings.listen) and (arguments.header or arguments.header_env or arguments.bearer_env):
        raise UsageError("headers are only for --upstream with no --listen; other callers bring their own")
    if not arguments.server and settings.listen and not settings.upstream:
        raise UsageError("--listen needs --upstream URL")
    if not arguments.server and not settings.upstream:
        raise UsageError("there is nothing to proxy; give a server's command after --, or --upstream")
    if not arguments.server and not settings.listen and settings.upstream.startswith("grpc"):
        raise UsageError("--upstream needs --listen HOST:PORT for a gRPC service")
    if not arguments.server and not settings.upstream.startswith(("http://", "https://", "grpc://", "grpcs://")):
        raise UsageError("--upstream must start with http://, https://, grpc:// or grpcs://")
    if settings.control and not settings.control_token:
        raise UsageError("--control needs a token; set EFFECTCHECK_CONTROL_TOKEN")
