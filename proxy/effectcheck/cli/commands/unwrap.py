"""Take the proxy out of an MCP client's config again.

Shows the change, asks, and keeps a backup. Edits that were made since `wrap` stay.
"""

import argparse

from effectcheck.cli import wrapping
from effectcheck.cli.client_configs import servers


def configure(parser: argparse.ArgumentParser) -> None:
    wrapping.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return wrapping.run(arguments, servers.unwrap)
