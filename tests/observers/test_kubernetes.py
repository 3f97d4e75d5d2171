"""The kubernetes observer. The tests on a real API server are slow."""

import asyncio
import json
import shutil
import sys
import time

import msgspec
import pytest
from aiohttp import web

from effectcheck import Absent, Found, Look, Unavailable
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck_observers.kubernetes import KubernetesObserver, KubernetesSource
from effectcheck_observers.kubernetes.cluster import Reference
from effectcheck_observers.kubernetes.login import Login, target
from tests.support.http import serving
from tests.support.kubernetes import Cluster, cluster
from tests.support.processes import PATIENCE_SECONDS, free_port

SETTINGS = Reference("v1", "ConfigMap", "settings")


@pytest.fixture(scope="module")
def k8s(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.kubectl("create", "configmap", "settings", "--from-literal", "colour=green")
        yield running


@pytest.fixture
async def looker(tmp_path):
    """Makes a function that looks through one observer."""
    observers = []

    def make(**source):
        observers.append(observer := KubernetesObserver(KubernetesSource(**source), tmp_path))
        return lambda query: observer.observe(query, Look(observer.fields, time.monotonic() + PATIENCE_SECONDS))

    yield make
    for observer in observers:
        await observer.close()


def write_config(folder, source):
    path = folder / "effectcheck.yaml"
    path.write_text(json.dumps({"version": 1, "sources": {"cluster": {"kind": "kubernetes", **source}}}))
    return path


def test_a_missing_extra_is_a_config_error_that_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes_asyncio", None)
    with pytest.raises(ConfigError, match=r"not installed\n  fix: run `.*pip install .*kubernetes-asyncio>="):
        load(write_config(tmp_path, {"kubeconfig": "kubeconfig"}))


def test_two_ways_to_log_in_are_a_config_error(tmp_path):
    with pytest.raises(ConfigError, match="use one way"):
        load(write_config(tmp_path, {"kubeconfig": "kubeconfig", "service_account": "account"}))


@pytest.mark.parametrize(
    "fault", [{"name": ""}, {"name": ".."}, {"name": "a/status"}, {"namespace": "a/b"}, {"api_version": "v1/../x"}]
)
def test_call_data_cannot_lead_to_another_url(fault):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"api_version": "v1", "kind": "Pod", "name": "a", **fault}, Reference)


@pytest.mark.parametrize("text", [None, "", "users: [{token: a-secret", "[]", "current-context: other"])
async def test_a_kubeconfig_that_cannot_be_used_is_unavailable_and_never_quoted(looker, tmp_path, text):
    if text is not None:
        (tmp_path / "kubeconfig").write_text(text)
    seen = await looker(kubeconfig=tmp_path / "kubeconfig")(SETTINGS)
    assert seen == Unavailable("the kubeconfig or its context is missing or cannot be used")


async def test_an_api_server_that_is_down_is_unavailable(looker, tmp_path):
    down = Cluster(tmp_path, free_port())
    down.kubeconfig.write_text(down.kubeconfig.read_text().replace("https:", "http:"))
    assert await looker(kubeconfig=down.kubeconfig)(SETTINGS) == Unavailable("the API server cannot be reached")


def test_of_several_kubeconfigs_the_first_names_the_context(tmp_path):
    first, second = Cluster(tmp_path, 1).kubeconfig, tmp_path / "second"
    second.write_text(first.read_text().replace('"test"', '"other"').replace(":1", ":2"))
    assert target(Login((tmp_path / "missing", first, second)), "").server == "https://127.0.0.1:1"
    assert target(Login((first, second)), "other").server == "https://127.0.0.1:2"


@pytest.fixture
def with_plugin(looker, tmp_path):
    """Makes a look whose credentials come from a script. The server takes only the token `good`."""

    async def answer(request):
        if request.headers.get("Authorization") != "Bearer good":
            return web.json_response({}, status=403)
        return web.json_response(
            {"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": True}], "metadata": {}}
        )

    def make(script, **options):
        (tmp_path / "login").write_text(f"#!/bin/sh\ncd '{tmp_path}'; echo >>runs\n{script}\n")
        (tmp_path / "login").chmod(0o755)
        plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./login", **options}
        config = json.loads(Cluster(tmp_path, 1).kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": url}
        config["users"][0]["user"] = {"exec": plugin}
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        return looker(kubeconfig=tmp_path / "kubeconfig")

    app = web.Application()
    app.router.add_get("/{rest:.*}", answer)
    with serving(app) as url:
        yield make


def gives(**status):
    return f"echo '{json.dumps({'status': status})}'"


async def test_a_slow_plugin_goes_on_for_the_next_look(with_plugin, tmp_path):
    look = with_plugin(f"until [ -e go ]; do sleep 0.02; done; {gives(token='good')}")
    first = asyncio.create_task(look(SETTINGS))
    while not (tmp_path / "runs").exists():
        await asyncio.sleep(0.02)
    first.cancel()
    (tmp_path / "go").touch()

    assert [type(await look(SETTINGS)) for _ in range(2)] == [Found, Found]
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize(
    "first", [gives(), "exit 1", "echo", gives(token="old", expirationTimestamp="2020-01-01T00:00:00Z")]
)
async def test_a_plugin_that_gave_nothing_of_use_is_asked_again(with_plugin, first):
    look = with_plugin(f"if [ -e ran ]; then {gives(token='good')}; else touch ran; {first}; fi")

    assert [type(await look(SETTINGS)) for _ in range(2)] == [Unavailable, Found]


async def test_a_plugin_is_told_the_cluster_and_cannot_read_the_agents_messages(with_plugin, tmp_path):
    script = f'[ /dev/stdin -ef /dev/null ] && echo "$KUBERNETES_EXEC_INFO" >"$OUT" && {gives(token="good")}'

    look = with_plugin(script, provideClusterInfo=True, env=[{"name": "OUT", "value": "info"}])

    assert isinstance(await look(SETTINGS), Found)
    assert json.loads((tmp_path / "info").read_text())["spec"]["cluster"]["server"].startswith("http://127.0.0.1:")


@pytest.mark.slow
class TestOnARealServer:
    async def test_an_object_is_found_afresh_and_then_absent(self, k8s, looker):
        namespace = k8s.namespace()
        look = looker(kubeconfig=k8s.kubeconfig, namespace=namespace)
        assert isinstance(await look(SETTINGS), Absent)
        k8s.kubectl("create", "configmap", "settings", "-n", namespace, "--from-literal", "colour=red")
        assert (await look(SETTINGS)).fields["json"]["data"] == {"colour": "red"}
        assert isinstance((await look(SETTINGS)).fields["rolled_out"], Unavailable)
        elsewhere = await look(Reference("v1", "ConfigMap", "settings", "default"))
        assert elsewhere.fields["json"]["data"] == {"colour": "green"}
        k8s.kubectl("delete", "configmap", "settings", "-n", namespace)
        assert isinstance(await look(SETTINGS), Absent)

    @pytest.mark.parametrize("name", ["a?watch=true", "a#b", "it's; -x", "é"])
    async def test_an_odd_name_stays_a_name(self, k8s, looker, name):
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}}
        look, query = looker(kubeconfig=k8s.kubeconfig), Reference(role["apiVersion"], "ClusterRole", name)
        assert isinstance(await look(query), Absent)
        k8s.kubectl("create", "-f", "-", stdin=json.dumps(role))
        assert (await look(query)).fields["json"]["metadata"]["name"] == name

    @pytest.mark.parametrize("query", [Reference("v1", "ConfigMapp", "a"), Reference("example.com/v1", "Widget", "a")])
    async def test_a_kind_that_is_not_served_is_unavailable_and_not_absent(self, k8s, looker, query):
        assert "no such kind" in (await looker(kubeconfig=k8s.kubeconfig)(query)).cause

    async def test_a_refusal_is_unavailable_until_the_kubeconfig_is_mended(self, k8s, looker, tmp_path):
        look = looker(kubeconfig=k8s.write_kubeconfig(tmp_path / "kubeconfig", token="wrong"))
        assert await look(SETTINGS) == Unavailable("the API server did not accept the credentials")
        k8s.write_kubeconfig(tmp_path / "kubeconfig")
        assert isinstance(await look(SETTINGS), Found)

    async def test_a_certificate_from_another_authority_is_unavailable(self, k8s, looker, tmp_path):
        config = json.loads(k8s.kubeconfig.read_text())
        del config["clusters"][0]["cluster"]["certificate-authority"]
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        assert "certificate" in (await looker(kubeconfig=tmp_path / "kubeconfig")(SETTINGS)).cause

    async def test_an_expired_token_is_fetched_again_from_the_credential_plugin(self, k8s, looker, tmp_path):
        version = "client.authentication.k8s.io/v1"
        for name, token in (("first", "expired"), ("next", k8s.token)):
            answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
            (tmp_path / name).write_text(json.dumps(answer))
        plugin = {"apiVersion": version, "command": "sh", "args": ["-c", f"cd '{tmp_path}'; cat first; cp next first"]}
        config = json.loads(k8s.kubeconfig.read_text()) | {"users": [{"name": "test", "user": {"exec": plugin}}]}
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        assert isinstance(await looker(kubeconfig=tmp_path / "kubeconfig")(SETTINGS), Found)

    async def test_a_service_account_sees_what_its_role_allows(self, k8s, looker, tmp_path, monkeypatch):
        namespace = k8s.namespace()
        k8s.kubectl("create", "configmap", "settings", "-n", namespace)
        k8s.kubectl("create", "role", "reader", "-n", namespace, "--verb=get", "--resource=configmaps")
        k8s.kubectl(
            "create", "rolebinding", "r", "-n", namespace, "--role=reader", f"--serviceaccount={namespace}:default"
        )
        (tmp_path / "token").write_text(k8s.kubectl("create", "token", "default", "-n", namespace) + "\n")
        (tmp_path / "namespace").write_text(namespace)
        shutil.copy(k8s.certificate, tmp_path / "ca.crt")
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(k8s.port))
        look = looker(service_account=tmp_path)
        assert (await look(SETTINGS)).fields["json"]["metadata"]["namespace"] == namespace
        assert "does not let these credentials" in (await look(Reference("v1", "Secret", "none"))).cause

    async def test_an_object_that_a_finalizer_keeps_is_found_and_deleting(self, k8s, looker):
        metadata = {"name": "kept", "finalizers": ["example.com/hold"]}
        k8s.kubectl("create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}))
        k8s.kubectl("delete", "secret", "kept", "--wait=false")
        seen = await looker(kubeconfig=k8s.kubeconfig)(Reference("v1", "Secret", "kept"))
        assert isinstance(seen, Found)
        assert seen.fields["deleting"] is True
        assert seen.fields["rolled_out"] is False

    @pytest.mark.parametrize(
        ("kind", "done"),
        [
            ("Deployment", {"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}),
            ("StatefulSet", {"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}),
            ("DaemonSet", {"desiredNumberScheduled": 1, "updatedNumberScheduled": 1, "numberAvailable": 1}),
        ],
    )
    async def test_a_rollout_is_done_when_the_controller_says_so_of_this_spec(self, k8s, looker, kind, done):
        pod = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}
        spec = {"selector": {"matchLabels": {"app": "web"}}, "template": pod}
        workload = {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": spec}
        k8s.kubectl("create", "-f", "-", stdin=json.dumps(workload))
        look = looker(kubeconfig=k8s.kubeconfig)

        async def rolled_out(**status):
            k8s.kubectl(
                "patch", kind, "web", "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
            )
            return (await look(Reference("apps/v1", kind, "web"))).fields["rolled_out"]

        assert await rolled_out() is False
        assert await rolled_out(observedGeneration=1, **done) is True
        k8s.kubectl("set", "image", f"{kind}/web", "web=web:2")
        assert await rolled_out() is False
        for key in (key for key in done if "updated" in key or "vailable" in key):
            assert await rolled_out(observedGeneration=2, **{**done, key: 0}) is False
        assert await rolled_out(**done) is True
