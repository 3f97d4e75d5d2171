"""Has a wrapped server use the ledger that the shell's commands read.

A client passes few variables to its servers, and neither XDG_STATE_HOME nor EFFECTCHECK_LEDGER is among them.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from effectcheck.cli.client_configs import servers
from effectcheck.config.load import state_folder
from effectcheck.config.reader import ConfigError, read_document

_CHOOSING_VARIABLES = {"EFFECTCHECK_LEDGER", "EFFECTCHECK_CONFIG", "XDG_STATE_HOME"}


def from_variables() -> str:
    """The shell's ledger, or "" if it is the one that a server finds with no variable."""
    if named := os.environ.get("EFFECTCHECK_LEDGER"):
        return named if "://" in named else str(Path(os.path.expanduser(named)).absolute())
    return "" if state_folder() == state_folder({}) else str(state_folder().absolute() / "ledger.db")


def wrap(ledger: str, proxy: servers.Proxy, entry: servers.ServerEntry) -> tuple[list[str], list[servers.Splice]]:
    """Wrap the entry with `--ledger`, unless the user has chosen another ledger for it."""
    options = entry.argv[: entry.argv.index("--")] if "--" in entry.argv and "proxy" in entry.argv[:4] else []
    variables = entry.document.members(entry.keys.get("env")).keys()
    if _value(options, "--ledger") not in ("", ledger) or variables & _CHOOSING_VARIABLES:
        return servers.wrap(proxy, entry)
    config = proxy.options.get("--config") or _value(options, "--config", "-c")
    if config and not os.environ.get("EFFECTCHECK_LEDGER") and _may_name_ledger(Path(config)):
        # A flag beats the config, so one that an earlier `wrap` added has to go.
        return servers.wrap(replace(proxy, options={**proxy.options, "--ledger": ""}), entry)
    return servers.wrap(replace(proxy, options={**proxy.options, "--ledger": ledger}), entry)


def _value(words: Sequence[str], *flags: str) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return ""


def _may_name_ledger(config: Path) -> bool:
    try:
        return bool(read_document(config, None)[1].get("ledger"))
    except ConfigError:
        return True
