"""The pack for kubernetes-mcp-server: what was applied is on the object, and what was deleted is gone."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from effectcheck.core.pack import PackCode
from effectcheck_observers.kubernetes.login import require_client
from effectcheck_observers.packs.kubernetes import locate
from effectcheck_observers.packs.kubernetes.functions import FUNCTIONS
from effectcheck_observers.packs.kubernetes.objects import ServerObjects


def _functions() -> Mapping[str, Callable[..., Any]]:
    # This runs when the tools are listed, so the client's slow import takes nothing from a call's budget.
    with suppress(ValueError):  # `locate` says what to install
        require_client()
    return FUNCTIONS


CODE = PackCode(
    sources={"cluster": ServerObjects},
    locate=locate.locate,
    functions=_functions,
)
