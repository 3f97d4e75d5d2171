"""Has a wrapped server or a hook use the ledger that the shell's commands read.

A client passes few variables to its servers, and neither XDG_STATE_HOME nor EFFECTCHECK_LEDGER is among them.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from effectcheck.cli.client_configs.entries import Proxy, value_of
from effectcheck.config.load import state_folder
from effectcheck.config.reader import ConfigError, read_document

CHOOSING_VARIABLES = {"EFFECTCHECK_LEDGER", "EFFECTCHECK_CONFIG", "XDG_STATE_HOME"}


def from_variables() -> str:
    """The shell's ledger, or "" if it is the one that a server finds with no variable."""
    if named := os.environ.get("EFFECTCHECK_LEDGER"):
        return named if "://" in named else str(Path(os.path.expanduser(named)).absolute())
    return "" if state_folder() == state_folder({}) else str(state_folder().absolute() / "ledger.db")


def given_to(proxy: Proxy, ledger: str, options: Sequence[str], variables: Iterable[str] = ()) -> Proxy:
    """The proxy with `--ledger` added, unless its options or variables show that the user has chosen a ledger."""
    if not ledger or value_of(options, "--ledger") not in ("", ledger) or CHOOSING_VARIABLES.intersection(variables):
        return proxy
    config = proxy.options.get("--config") or value_of(options, "--config")
    if config and not os.environ.get("EFFECTCHECK_LEDGER") and _may_name_ledger(Path(config)):
        ledger = ""  # a flag beats the config, so one that an earlier `wrap` added has to go
    return replace(proxy, options={**proxy.options, "--ledger": ledger})


def _may_name_ledger(config: Path) -> bool:
    try:
        return bool(read_document(config, None)[1].get("ledger"))
    except ConfigError:
        return True
