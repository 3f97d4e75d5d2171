"""The pack for kubernetes-mcp-server: what was applied is on the object, and what was deleted is gone."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from effectcheck.core.pack import Pack, ToolShape
from effectcheck_observers.kubernetes.login import require_client
from effectcheck_observers.packs.kubernetes import locate
from effectcheck_observers.packs.kubernetes.functions import FUNCTIONS
from effectcheck_observers.packs.kubernetes.objects import ServerObjects


def _functions() -> Mapping[str, Callable[..., Any]]:
    # This runs when the tools are listed, so the client's slow import takes nothing from a call's budget.
    with suppress(ValueError):  # `locate` says what to install
        require_client()
    return FUNCTIONS


_OBJECT = ("apiVersion", "kind", "name")
_WHERE = ("namespace", "context")

PACK = Pack(
    describe="kubernetes-mcp-server: applies, deletes, scales and new pods, checked on the API server",
    rules=Path(__file__).with_name("rules.yaml"),
    tools={
        "resources_create_or_update": ToolShape(("resource",), ("context",)),
        "resources_delete": ToolShape(_OBJECT, (*_WHERE, "gracePeriodSeconds")),
        "resources_get": ToolShape(_OBJECT, _WHERE),
        "resources_scale": ToolShape(_OBJECT, (*_WHERE, "scale")),
        "pods_delete": ToolShape(("name",), _WHERE),
        "pods_get": ToolShape(("name",), _WHERE),
        "pods_run": ToolShape(("image",), (*_WHERE, "name", "port")),
    },
    min_tools=3,
    sources={"cluster": ServerObjects},
    locate=locate.locate,
    functions=_functions,
)
