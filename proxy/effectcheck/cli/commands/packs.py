"""List the packs: servers that get verdicts with no config."""

import argparse

from effectcheck.engine.packs import installed_packs, pack_rules


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    for name, pack in installed_packs().items():
        print(f"{name}\n  {pack.describe}")
        print("  rules: " + ", ".join(rule.name.partition("/")[2] for rule in pack_rules(name)))
    return 0
