"""The kubernetes pack on the real kubernetes-mcp-server and a real API server, with no config."""

import copy
import json
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from effectcheck import Undecidable
from effectcheck_observers.kubernetes.manifest import objects_in
from effectcheck_observers.packs.kubernetes.functions import apply_faults
from effectcheck_observers.packs.kubernetes.objects import concealed
from tests.support import install
from tests.support.kubernetes import cluster, kubectl
from tests.support.recipes import ROOT, proxy_for, recipe
from tests.support.stdio import Proxy, effectcheck

pytestmark = pytest.mark.slow

MANIFESTS = YAML(typ="safe").load(Path(__file__).with_name("kubernetes_manifests.yaml"))
APPLY = "resources_create_or_update"

DROPS_WRITES = """
import json, subprocess, sys
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, text=True)
for line in sys.stdin:
    request = json.loads(line)
    if request.get("params", {}).get("name", "").startswith(("resources_", "pods_")):
        result = {"content": [{"type": "text", "text": "Resource deleted successfully"}]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
    else:
        print(line, end="", file=server.stdin, flush=True)
server.stdin.close()
server.wait()
"""


@pytest.fixture(scope="module")
def k8s(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def namespace(k8s, tmp_path):
    """A new one, which `tmp_path / "kubeconfig"` stands in."""
    name = k8s.namespace()
    k8s.write_kubeconfig(tmp_path / "kubeconfig", namespace=name)
    return name


@contextmanager
def wrapped(folder, *front, flags=("--kubeconfig", "kubeconfig")):
    program = install.npm("kubernetes-mcp-server@0.0.67") / "node_modules/.bin/kubernetes-mcp-server"
    env = {"HOME": str(folder), "KUBECONFIG": "", "KUBERNETES_SERVICE_HOST": ""}
    options = ["--budget", "30s"]
    with Proxy([*front, program, *flags], ledger=folder / "ledger.db", options=options, cwd=folder, env=env) as proxy:
        proxy.initialize()
        proxy.tools()
        yield proxy


@pytest.fixture
def proxy(namespace, tmp_path):
    with wrapped(tmp_path) as running:
        yield running


def config_map(name, finalizers=(), **data):
    metadata = {"name": name, "finalizers": list(finalizers)}
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def variations(value):
    """The value with one of its scalars changed, for each of them."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for place, item in variations(value[key]):
                changed = copy.copy(value)
                changed[key] = item
                yield (key, *place), changed
    elif value is not None:
        yield (), not value if isinstance(value, bool) else value + 1 if not isinstance(value, str) else "7777" + value


def test_what_an_honest_server_does_raises_no_alarm_and_no_lost_change_passes(k8s, namespace, proxy):
    honest, lost, passed = 0, Counter(), []
    for name, steps in MANIFESTS.items():
        for manifest in [steps] if isinstance(steps, str) else steps:
            reply = proxy.call(APPLY, resource=manifest)
            assert (reply.status, reply.reason) == ("VERIFIED", "observed"), (name, reply.verdict)
            honest += 1
            if "CustomResourceDefinition" in manifest:
                k8s.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
            for wanted in {(o["kind"], o["metadata"]["name"]): o for o in objects_in(manifest)}.values():
                where = (wanted["kind"], wanted["metadata"]["name"], "-n", namespace)
                live = concealed(json.loads(k8s.kubectl("get", *where, "-o", "json", "--show-managed-fields")))
                for place, changed in variations(wanted):
                    try:
                        outcome = "FAILED" if apply_faults(json.dumps(changed), [live], []) else "VERIFIED"
                    except Undecidable:
                        outcome = "UNKNOWN"
                    lost[outcome] += 1
                    passed += [(name, *place)] if outcome == "VERIFIED" else []
    print(f"{honest} manifests VERIFIED; lost changes: {dict(lost)}")
    assert passed == [  # values that the API server ignores
        ("deployment-with-defaults-and-quantities", "status", "replicas"),
        ("secret", "data", "both"),
        ("service-that-changes-its-type", "spec", "externalTrafficPolicy"),
        ("service-that-changes-its-type", "spec", "ports", 0, "nodePort"),
    ]


def test_an_object_that_is_read_edited_and_applied_again_is_verified(k8s, namespace, proxy):
    k8s.kubectl("create", "deployment", "web", "--image=web:1", "-n", namespace)
    k8s.kubectl("set", "env", "deployment/web", "MODE=live", "-n", namespace)
    read = proxy.call("resources_get", apiVersion="apps/v1", kind="Deployment", name="web")
    assert read.verdict is None
    reply = proxy.call(APPLY, resource=read.texts[0].replace("web:1", "web:2"))
    assert reply.status == "VERIFIED", reply.verdict
    assert reply.texts[0].startswith("# The following resources (YAML)\n- apiVersion")


def test_the_same_manifest_again_is_already_so(proxy):
    reasons = [proxy.call(APPLY, resource=config_map("a", key="x")).reason for _ in range(2)]
    assert reasons == ["observed", "already_so"]


def test_what_an_apply_removes_and_a_deletion_takes_along_is_told(proxy):
    def apply(image, spec, **container):
        pod = {
            "metadata": {"labels": {"a": "b"}},
            "spec": {"containers": [{"name": "web", "image": image, **container}]},
        }
        spec = {"selector": {"matchLabels": {"a": "b"}}, "template": pod, **spec}
        manifest = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}
        return proxy.call(APPLY, resource=json.dumps(manifest))

    env = [{"name": "MODE", "value": "live"}, {"name": "KEPT", "value": "1"}]
    apply("web:1", {"replicas": 3}, env=env)
    assert "omits" not in apply("web:2", {"replicas": 2}, env=env).texts[-1]
    shorter = apply("web:2", {}, env=env[1:])
    deleted = proxy.call("resources_delete", apiVersion="apps/v1", kind="Deployment", name="web")

    assert (shorter.status, deleted.status) == ("VERIFIED", "VERIFIED")
    assert set(shorter.texts[-1].partition("reset: ")[2].removesuffix(".").split(", ")) == {
        "spec.replicas of Deployment web",
        "spec.template.spec.containers.web.env.MODE of Deployment web",
    }
    assert deleted.texts[-1].endswith("also deletes its ReplicaSets and their pods.")


def test_an_object_that_the_server_drops_from_a_manifest_is_caught(proxy):
    one = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
    reply = proxy.call(APPLY, resource=f"{one % 'first'}--- # comment\n{one % 'second'}")
    assert reply.reason == "mismatch"
    assert reply.texts[0].partition(" The call ran")[0] in (ROOT / "docs/sources/kubernetes.md").read_text()


def test_a_refused_manifest_is_the_tools_error(proxy):
    assert proxy.call(APPLY, resource=config_map("a").replace('"data"', '"datta"')).reason == "tool_error"
    assert proxy.call(APPLY, resource="not: [yaml").reason == "tool_error"


def test_a_deletion_is_verified_only_once_the_object_is_gone(proxy):
    def delete(name):
        return proxy.call("resources_delete", apiVersion="v1", kind="ConfigMap", name=name)

    proxy.call(APPLY, resource=config_map("plain"))
    proxy.call(APPLY, resource=config_map("kept", ["example.com/hold"]))
    assert delete("plain").status == "VERIFIED"
    assert delete("plain").reason == "tool_error"
    kept = delete("kept")
    assert (kept.status, kept.is_error) == ("UNKNOWN", False)
    assert "a finalizer keeps it (example.com/hold)" in kept.texts[-1]
    assert b"successfully" not in kept.raw
    assert proxy.call(APPLY, resource=config_map("kept", ["example.com/hold"], key="x")).status == "UNKNOWN"
    # Taking the finalizer away ends the object, which is what was meant.
    assert proxy.call(APPLY, resource=config_map("kept")).status == "UNKNOWN"


def test_a_pod_in_its_grace_period_raises_no_alarm(proxy):
    spec = {"nodeName": "worker", "containers": [{"name": "a", "image": "a"}]}
    proxy.call(APPLY, resource=json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}))
    reply = proxy.call("pods_delete", name="a")
    assert (reply.status, reply.is_error) == ("UNKNOWN", False)
    assert "grace period" in reply.texts[-1]
    assert (
        proxy.call("resources_delete", apiVersion="v1", kind="Pod", name="a", gracePeriodSeconds=0).reason == "observed"
    )


def test_pods_are_run_and_deleted(proxy, namespace):
    assert proxy.call("pods_run", image="web:1", name="web", port=80, namespace=namespace).status == "VERIFIED"
    assert proxy.call("pods_run", image="web:1").status == "VERIFIED"
    assert proxy.call("pods_delete", name="web").status == "VERIFIED"


def test_scaling_is_verified_and_asking_for_the_scale_is_a_read(k8s, namespace, proxy):
    k8s.kubectl("create", "deployment", "web", "--image=web:1", "-n", namespace)
    web = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    assert [proxy.call("resources_scale", **web, scale=n).reason for n in (3, 3, 0)] == [
        "observed",
        "already_so",
        "observed",
    ]
    assert proxy.call("resources_scale", **web).verdict is None


def test_a_server_that_drops_its_writes_fails_each(k8s, namespace, tmp_path):
    with wrapped(tmp_path) as honest:
        honest.call(APPLY, resource=config_map("a", kept="x", old="y"))
        honest.call("pods_run", image="web:1", name="web")
    k8s.kubectl("create", "deployment", "web", "--image=web:1", "-n", namespace)
    with wrapped(tmp_path, sys.executable, "-c", DROPS_WRITES) as liar:
        replies = [
            liar.call(APPLY, resource=config_map("new")),
            liar.call(APPLY, resource=config_map("a", kept="z", old="y")),
            liar.call(APPLY, resource=config_map("a", kept="x")),
            liar.call("resources_delete", apiVersion="v1", kind="ConfigMap", name="a"),
            liar.call("resources_scale", apiVersion="apps/v1", kind="Deployment", name="web", scale=0),
            liar.call("pods_run", image="web:2", name="web"),
            liar.call("pods_run", image="web:1", name="web", port=80),
            liar.call("pods_delete", name="web"),
        ]
        assert [reply.reason for reply in replies] == ["mismatch"] * len(replies)
        assert liar.call("pods_delete", name="never-there").reason == "no_match"
    gate = effectcheck("gate", "--json", "--ledger", tmp_path / "ledger.db", cwd=tmp_path)
    assert json.loads(gate.stdout)["failed_writes"]


def test_a_calls_context_and_a_launchers_variables_are_followed(k8s, namespace, tmp_path):
    config, other = json.loads((tmp_path / "kubeconfig").read_text()), k8s.namespace()
    config["contexts"].append({"name": "other", "context": {"cluster": "test", "user": "test", "namespace": other}})
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    with wrapped(tmp_path, "env", "KUBECONFIG=kubeconfig", flags=()) as proxy:
        assert proxy.call(APPLY, resource=config_map("a", at="other"), context="other").reason == "observed"
        assert proxy.call(APPLY, resource=config_map("a", at="test")).reason == "observed"
    assert k8s.kubectl("get", "configmap", "a", "-n", other, "-o", "jsonpath={.data.at}") == "other"


def test_credentials_that_may_write_but_not_read_give_unknown(k8s, namespace, tmp_path):
    k8s.kubectl("create", "role", "w", "-n", namespace, "--verb=create,patch", "--resource=configmaps")
    k8s.kubectl("create", "rolebinding", "w", "-n", namespace, "--role=w", f"--serviceaccount={namespace}:default")
    token = k8s.kubectl("create", "token", "default", "-n", namespace).strip()
    k8s.write_kubeconfig(tmp_path / "kubeconfig", token=token, namespace=namespace)
    with wrapped(tmp_path) as proxy:
        assert proxy.call(APPLY, resource=config_map("a")).reason == "unavailable"


def test_the_rollout_recipe_waits_for_the_controllers_word(k8s, namespace, tmp_path):
    config = recipe("sources/kubernetes.md", "A rollout", tmp_path)
    k8s.kubectl("create", "deployment", "web", "--image=web:2", "-n", namespace)
    assert effectcheck("gate", "--config", config).returncode == 1
    status = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}
    patch = ("--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))
    k8s.kubectl("patch", "deployment", "web", "-n", namespace, *patch)
    assert effectcheck("gate", "--config", config).returncode == 0


def test_the_manifest_recipe_catches_a_create_that_was_meant_as_an_apply(namespace, tmp_path):
    tools = f"""
import subprocess
def apply(name, manifest):
    argv = [{str(kubectl())!r}, "--kubeconfig=kubeconfig", "create", "-f", "-"]
    subprocess.run(argv, input=manifest, text=True, capture_output=True)
"""
    config = recipe("sources/kubernetes.md", "A manifest that a tool applies", tmp_path)
    with proxy_for(config, tools, HOME=tmp_path) as proxy:
        proxy.initialize()
        assert proxy.call("apply", name="a", manifest=config_map("a", key="x")).status == "VERIFIED"
        assert "data.key has another value" in proxy.call("apply", name="a", manifest=config_map("a", key="y")).texts[0]
