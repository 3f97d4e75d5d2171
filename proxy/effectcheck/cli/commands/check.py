"""Validate a config.

Prints every problem with its line, its cause and a fix, and exits with 2 if there is one.
A likely slip in a valid config gets a warning, and the exit code stays 0.
"""

import argparse
import json

from effectcheck.authoring.slips import slips
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from, config_path
from effectcheck.cli.tables import counted, note, safe
from effectcheck.config.settings import retention_warning


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "watch")
    parser.add_argument("--schema", action="store_true", help="Print the JSON Schema of a config, for editors.")


def run(arguments: argparse.Namespace) -> int:
    if arguments.schema:
        from effectcheck.config.schema import config_schema

        print(json.dumps(config_schema(), indent=2))
        return 0
    if (path := config_path(arguments)) is None:
        raise UsageError("there is no config to check; give one with -c FILE")
    config = config_from(arguments)
    for slip in slips(config, path):
        note(f"{slip.file}:{slip.line}: warning: {slip.cause}")
        note(f"  fix: {slip.fix}")
    if warning := retention_warning(config.settings):
        note(f"{path}: warning: {warning}")
    for pack in config.own_packs.values():
        if pack.missing_extra:
            note(f"{pack.path}: warning: it cannot look, since {pack.missing_extra}")
    counts = {
        "source": sum(source.kind != "tool" for source in config.sources.values()),
        "rule": len(config.rules),
        "obligation": len(config.obligations),
    }
    parts = [counted(number, noun) for noun, number in counts.items()]
    parts += [f"the pack {name} with {counted(len(pack.rules), 'rule')}" for name, pack in config.own_packs.items()]
    print(safe(f"{path} is valid: {', '.join(parts)}"))
    return 0
