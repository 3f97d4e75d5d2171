"""The parts of the kubernetes pack that need no cluster."""

import subprocess
import sys
from pathlib import Path

import pytest

from effectcheck import Undecidable
from effectcheck.config.packs import installed, processes
from effectcheck.core.call import Caller, Receipt, Reply
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck_observers.packs.kubernetes import locate
from effectcheck_observers.packs.kubernetes.functions import (
    apply_faults,
    controller_of,
    deleted_with,
    is_gone,
    lost_fields,
)
from effectcheck_observers.packs.kubernetes.objects import concealed
from tests.support.kubernetes import Cluster


class Server:
    """Reports this kubeconfig as its own, if there is one."""

    def __init__(self, view=None):
        self.tools = {"configuration_view": {}} if view else {}
        self._view = view

    async def read(self, tool, arguments):
        return Receipt(reply=Reply.OK, text=self._view)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Of a program whose name does not show it to be the server."""
    launch = Launch(["wrapper", "--kubeconfig", str(Cluster(tmp_path, 1).kubeconfig)], {}, tmp_path)
    monkeypatch.setattr(processes, "find_server", lambda given, is_server: (given, is_server(given)))
    return launch


def test_the_rules_compile_and_cover_each_tool_that_writes():
    pack = installed.load("kubernetes")
    rules, tools = pack.rules, pack.signature.tools
    covered = {tool for tool in tools for rule in rules if rule.postcondition and rule.match.names("mcp", tool)}
    assert covered == {tool for tool in tools if not tool.endswith("_get")}


def test_the_packs_module_loads_no_heavy_library():
    script = "import sys, effectcheck_observers.packs.kubernetes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"aiohttp", "kubernetes_asyncio", "psutil"}.intersection(loaded)


@pytest.mark.parametrize(
    ("argv", "environ", "files"),
    [
        (["--kubeconfig", "a"], {"KUBECONFIG": "b"}, ["a"]),
        (["--kubeconfig=a", "--config", "main.toml"], {}, ["a"]),
        (["--config", "main.toml"], {"KUBECONFIG": "b"}, ["from-main"]),
        (["--config-dir", "more"], {"K8S_MCP_CONFIG_PATH": "main.toml"}, ["from-drop-in"]),
        ([], {"KUBECONFIG": "a:/b"}, ["a", "/b"]),
        ([], {"HOME": "/home/ada"}, ["/home/ada/.kube/config"]),
    ],
)
def test_the_kubeconfig_is_the_one_that_the_server_chooses(tmp_path, argv, environ, files):
    (tmp_path / "more").mkdir()
    (tmp_path / "main.toml").write_text('kubeconfig = "from-main"')
    (tmp_path / "more/10.toml").write_text('kubeconfig = "from-drop-in"')
    login = locate.login_of(Launch(["server", *argv], environ, tmp_path))
    assert login.kubeconfigs == tuple(tmp_path / file for file in files)


@pytest.mark.parametrize("argv", [["--cluster-provider", "kcp"], ["--config", "missing.toml"]])
def test_a_set_up_that_cannot_be_followed_is_out_of_reach(tmp_path, argv):
    with pytest.raises(OutOfReach):
        locate.login_of(Launch(["server", *argv], {}, tmp_path))


async def test_the_server_must_confirm_the_cluster(launch):
    view = Path(launch.argv[-1]).read_text()
    assert set(await locate.locate(Caller(server=Server(view)), launch)) == {"cluster"}
    for other in (view.replace(":1", ":2"), view.replace("default", "other")):
        with pytest.raises(OutOfReach, match="another cluster or namespace"):
            await locate.locate(Caller(server=Server(other)), launch)
    with pytest.raises(OutOfReach, match="does not say which cluster"):
        await locate.locate(Caller(server=Server()), launch)


async def test_a_missing_extra_says_what_to_install(launch, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes_asyncio", None)
    with pytest.raises(OutOfReach, match=r"^[^\n]*pip install [^\n]*kubernetes-asyncio>=[^\n]*$"):
        await locate.locate(Caller(server=Server()), launch)


def test_an_object_is_gone_when_it_is_absent_or_replaced():
    first = {"metadata": {"uid": "1"}}
    assert is_gone(first, None)
    assert is_gone(first, {"metadata": {"uid": "2"}})
    assert not is_gone(first, first)
    with pytest.raises(Undecidable, match=r"a finalizer keeps it \(example.com/hold\)"):
        is_gone(first, {"metadata": {"uid": "1", "deletionTimestamp": "now", "finalizers": ["example.com/hold"]}})


def test_a_secret_is_compared_without_keeping_its_values():
    notes = {"kubectl.kubernetes.io/last-applied-configuration": "d2lucw=="}
    head = {"apiVersion": "v1", "kind": "Secret"}
    live = concealed({**head, "metadata": {"name": "a", "annotations": notes}, "data": {"word": "d2lucw=="}})
    manifest = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {word: %s}"
    assert "d2lucw" not in str(live)
    assert apply_faults(manifest % "wins", [live], []) == ""
    assert apply_faults(manifest % "other", [live], []) == "in Secret a, data.word has another value"


def test_a_key_that_an_apply_drops_is_named_without_its_value():
    head = {"apiVersion": "v1", "kind": "Secret"}
    before = concealed({**head, "metadata": {"name": "a", "resourceVersion": "1"}, "data": {"x": "MQ==", "y": "MQ=="}})
    after = concealed({**head, "metadata": {"name": "a", "resourceVersion": "2"}, "data": {"x": "Mg=="}})
    manifest = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {x: '2'}}"
    assert lost_fields(manifest, [before], [after]) == "data.y of Secret a"
    assert lost_fields(manifest, [None], [after]) == ""


def test_what_follows_a_deletion_is_known_by_kind_and_by_owner():
    owners = [{"kind": "ConfigMap", "name": "a"}, {"kind": "ReplicaSet", "name": "web-1", "controller": True}]
    assert deleted_with({"apiVersion": "v1", "kind": "Namespace"}) == "everything in the namespace"
    assert deleted_with({"apiVersion": "example.com/v1", "kind": "Namespace"}) == ""
    assert controller_of({"metadata": {"ownerReferences": owners}}) == "ReplicaSet web-1"
