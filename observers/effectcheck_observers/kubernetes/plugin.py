"""Runs a kubeconfig's credential plugin as client-go does.

The library's own runner would give the plugin the proxy's stdin, which carries the agent's messages. It also knows
no relative `command` and no `provideClusterInfo`, and goes on without credentials after an empty answer.
"""

import asyncio
import base64
import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

_SECONDS = 120
"""It may wait for a person to log in."""
_CLUSTER_KEYS = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
_EXTENSION = "client.authentication.k8s.io/exec"


async def credentials(user: Any, cluster: Any) -> tuple[dict[str, str], datetime | None]:
    """The keys to put in place of the user's `exec`, and when they expire. Both arguments are the library's nodes."""
    plugin = user.value["exec"]
    spec = {"interactive": False, **({"cluster": _described(cluster)} if plugin.get("provideClusterInfo") else {})}
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    env = {name: value for name, value in os.environ.items() if not name.startswith("EFFECTCHECK_")}
    env |= {one["name"]: one["value"] for one in plugin.get("env") or ()}
    command = Path(user.path).absolute().parent / plugin["command"] if "/" in plugin["command"] else plugin["command"]
    answer = await _output([command, *(plugin.get("args") or ())], env | {"KUBERNETES_EXEC_INFO": json.dumps(request)})
    status = json.loads(answer)["status"]
    keys = {"token": status["token"]} if status.get("token") else {}
    if status.get("clientCertificateData"):
        keys["client-certificate-data"] = base64.b64encode(status["clientCertificateData"].encode()).decode()
        keys["client-key-data"] = base64.b64encode(status["clientKeyData"].encode()).decode()
    if not keys:
        raise ValueError("the plugin gave no credentials")
    expiry = status.get("expirationTimestamp")
    return keys, datetime.fromisoformat(expiry) if expiry else None


def _described(cluster: Any) -> dict[str, Any]:
    given = cluster.value
    described = {key: given[key] for key in _CLUSTER_KEYS if key in given}
    if file := given.get("certificate-authority"):
        described["certificate-authority-data"] = base64.b64encode(
            (Path(cluster.path).parent / file).read_bytes()
        ).decode()
    extensions = {one["name"]: one["extension"] for one in given.get("extensions") or ()}
    return {**described, "config": extensions.get(_EXTENSION)}


async def _output(argv: list[Any], env: dict[str, str]) -> bytes:
    process = await asyncio.create_subprocess_exec(*map(str, argv), env=env, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    try:
        output, _ = await asyncio.wait_for(process.communicate(), _SECONDS)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise ValueError("the plugin failed")
    return output
