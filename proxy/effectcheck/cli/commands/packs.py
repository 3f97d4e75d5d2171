"""List the packs: the built-in ones, which need no config, and those that a config names."""

import argparse

from effectcheck.cli.options import config_from
from effectcheck.cli.tables import safe
from effectcheck.config.packs import installed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--config", metavar="FILE", help="The config file.")


def run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments, judges=False)

    def marked(name: str, shown: str) -> str:
        return shown if config.uses(name) else f"{shown} (off)"

    for pack in filter(None, map(config.pack, dict.fromkeys([*installed.names(), *config.own_packs]))):
        rules = (marked(rule.name, rule.name.partition("/")[2]) for rule in pack.rules)
        print(marked(pack.name, pack.name))
        if pack.describe:
            print(f"  {safe(pack.describe)}")
        if pack.missing_extra:
            print(f"  It cannot look, since {pack.missing_extra}")
        print(safe(f"  rules: {', '.join(rules)}"))
    return 0
