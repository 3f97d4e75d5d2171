"""From a kubeconfig or a service account to a client. The library reads credentials; the choices are kubectl's."""

import importlib
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck.core import extras
from effectcheck_observers.kubernetes import plugin

POD_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Login(Struct, frozen=True):
    """Either kubeconfig files, to be merged, or the folder of a service account."""

    kubeconfigs: tuple[Path, ...] = ()
    service_account: Path | None = None

    def version(self) -> list[bytes]:
        """Differs once the files do, as after `kubectl config use-context` or a token's rotation."""
        files = [self.service_account / "token"] if self.service_account else self.kubeconfigs
        return [file.read_bytes() for file in files if file.is_file()]


class Target(Struct, frozen=True):
    """Where a context leads."""

    server: str
    namespace: str


def require_client() -> None:
    """The import takes about a second, which is better spent now than in a look."""
    try:
        importlib.import_module("kubernetes_asyncio")
    except ImportError:
        raise ValueError(extras.not_installed("kubernetes")) from None


def default_kubeconfigs(environ: Mapping[str, str], cwd: Path) -> tuple[Path, ...]:
    listed = [cwd / path for path in environ.get("KUBECONFIG", "").split(os.pathsep) if path]
    return tuple(listed or [Path(environ.get("HOME") or Path.home()) / ".kube/config"])


def in_pod(environ: Mapping[str, str]) -> bool:
    return bool(environ.get("KUBERNETES_SERVICE_HOST")) and (POD_ACCOUNT / "token").is_file()


def default_login() -> Login:
    files = default_kubeconfigs(os.environ, Path.cwd())
    if in_pod(os.environ) and not any(file.is_file() for file in files):
        return Login(service_account=POD_ACCOUNT)
    return Login(kubeconfigs=files)


def target(login: Login, context: str) -> Target:
    """Of a kubeconfig, without running its credential plugin."""
    config, name = _merged(login, context)
    chosen = config["contexts"].get_with_name(name)["context"].value
    server = config["clusters"].get_with_name(chosen["cluster"])["cluster"]["server"]
    return Target(server.rstrip("/"), chosen.get("namespace") or "default")


async def connect(login: Login, context: str) -> tuple[Any, str, datetime | None]:
    """A client, its default namespace, and when its credentials expire. The text of an error may quote them."""
    from kubernetes_asyncio.client import ApiClient, Configuration
    from kubernetes_asyncio.config.incluster_config import InClusterConfigLoader
    from kubernetes_asyncio.config.kube_config import KubeConfigLoader

    settings, expiry = Configuration(), None
    # Python 3.13 would refuse the CA of many a cluster that Go, and so kubectl, accepts.
    settings.disable_strict_ssl_verification = True
    if folder := login.service_account:
        InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt")).load_and_set(settings)
        namespace = (folder / "namespace").read_text().strip() if (folder / "namespace").exists() else "default"
    else:
        config, name = _merged(login, context)
        chosen = config["contexts"].get_with_name(name)["context"].value
        entry = config["users"].get_with_name(chosen.get("user"), safe=True)
        if entry and (entry.value.get("user") or {}).get("exec"):
            cluster = config["clusters"].get_with_name(chosen["cluster"])["cluster"]
            keys, expiry = await plugin.credentials(entry["user"], cluster)
            entry.value["user"] = {**entry.value["user"], **keys}
            del entry.value["user"]["exec"]
        await KubeConfigLoader(config, name, config_base_path=None).load_and_set(settings)
        namespace = chosen.get("namespace") or "default"
    if token := settings.api_key.get("BearerToken"):
        settings.refresh_api_key_hook = None  # `Login.version` notices a new token
        settings.api_key["BearerToken"] = token.strip()  # a token's file may end in a newline
    return ApiClient(settings), namespace, expiry


def _merged(login: Login, context: str) -> tuple[Any, str]:
    from kubernetes_asyncio.config.kube_config import KubeConfigMerger

    files = [str(file) for file in login.kubeconfigs if file.is_file() and file.stat().st_size]
    if not files:
        raise FileNotFoundError
    merger = KubeConfigMerger(os.pathsep.join(files))
    config: Any = merger.config
    # The first file to name a current context wins, where the library would take the last.
    current = next(filter(None, (one.get("current-context") for one in merger.config_files.values())), "")
    if not (name := context or current):
        (name,) = (one["name"] for one in config.value["contexts"])
    return config, name
