"""Finds the cluster that the wrapped server uses. A look at another would falsify every verdict."""

import asyncio
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from effectcheck.core import documents
from effectcheck.core.call import Caller, Reply, ToolServer
from effectcheck.core.observer import Observer
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck_observers.kubernetes import login as logins
from effectcheck_observers.kubernetes.login import Login, Target
from effectcheck_observers.packs.kubernetes.objects import ServerObjects

_VIEW = "configuration_view"


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    from effectcheck.config.packs.processes import find_server

    process, is_server = find_server(launch, lambda one: Path(one.argv[0]).name.startswith("kubernetes-mcp-server"))
    login = login_of(process)
    try:
        await asyncio.to_thread(logins.require_client)
    except ValueError as error:
        raise OutOfReach(str(error)) from None
    theirs = None if login.service_account else await _reported_target(caller.server)
    if theirs is None and not is_server:
        raise OutOfReach("the server's own process was not found, and it does not say which cluster it uses")
    if theirs is not None and theirs != _own_target(login):
        raise OutOfReach("the server uses another cluster or namespace than the kubeconfig that the proxy can read")
    return {"cluster": ServerObjects(login, process.cwd)}


def login_of(launch: Launch) -> Login:
    """As the server chooses: a flag, then its config files, then a pod's service account, then kubectl's default."""
    settings = _settings(launch)
    provider = _flag(launch, "--cluster-provider") or settings.get("cluster_provider_strategy")
    if provider not in (None, "", "disabled", "in-cluster", "kubeconfig"):
        raise OutOfReach("the pack knows only clusters from a kubeconfig or a pod's service account")
    if path := _flag(launch, "--kubeconfig") or settings.get("kubeconfig"):
        return Login(kubeconfigs=(launch.cwd / path,))
    if logins.in_pod(launch.environ):
        return Login(service_account=logins.POD_ACCOUNT)
    return Login(kubeconfigs=logins.default_kubeconfigs(launch.environ, launch.cwd))


def _flag(launch: Launch, name: str) -> str:
    value = ""
    for word, following in zip(launch.argv, [*launch.argv[1:], ""], strict=True):
        if word == name or word.startswith(f"{name}="):
            value = following if word == name else word.partition("=")[2]
    return value


def _settings(launch: Launch) -> dict[str, Any]:
    main = _flag(launch, "--config") or launch.environ.get("K8S_MCP_CONFIG_PATH")
    drop_ins = _flag(launch, "--config-dir")
    if not main and not drop_ins:
        return {}
    files = [launch.cwd / main] if main else []
    folder = (files[0].parent if main else launch.cwd) / (drop_ins or "conf.d")
    files += sorted(file for file in folder.glob("*.toml") if not file.name.startswith("."))
    try:
        return {key: value for file in files for key, value in tomllib.loads(file.read_text("utf-8-sig")).items()}
    except (OSError, ValueError):
        raise OutOfReach("the proxy cannot read the server's config file") from None


async def _reported_target(server: ToolServer | None) -> Target | None:
    if server is None or _VIEW not in server.tools:
        return None
    receipt = await server.read(_VIEW, {"minified": True})
    if receipt.reply is Reply.OK and isinstance(receipt.text, str):
        with suppress(documents.Malformed, LookupError, TypeError, AttributeError):
            view = documents.parse_yaml(receipt.text.encode())[0]
            namespace = view["contexts"][0]["context"].get("namespace") or "default"
            return Target(view["clusters"][0]["cluster"]["server"].rstrip("/"), namespace)
    return None


def _own_target(login: Login) -> Target:
    try:
        return logins.target(login, "")
    except Exception:  # the library raises many types, and its messages may quote credentials
        raise OutOfReach("the proxy cannot read the server's kubeconfig") from None
