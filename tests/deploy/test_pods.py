"""The rendered commands, variables and configs work as real processes, with no root and nowhere else to write.

No kubelet, Service or container engine takes part, so read-only mounts, seccomp and resource limits are not tested.
"""

import json
import subprocess
from collections import Counter
from functools import partial

import psutil
import pytest

from tests.deploy import images
from tests.deploy.load import HttpCaller, Load
from tests.deploy.manifests import EXAMPLE, chart, kustomized
from tests.deploy.pods import POD_IP, Pod
from tests.support.http import request
from tests.support.processes import PATIENCE_SECONDS, wait_until

PATIENT = {"EFFECTCHECK_BUDGET": "20s"}
TOO_LONG = "The orders of the last week add up as follows. Total: 42"


def put(pod, name, text, **headers):
    return request(pod.url(8080), "PUT", f"/notes/{name}", json={"text": text}, headers=headers)


def is_open(host, port):
    try:
        request(f"http://{host}:{port}", "GET", "/")
    except ConnectionRefusedError:
        return False
    return True


def verdicts(container):
    code, output = container.exec("effectcheck", "log", "--json")
    assert code == 0, output
    return [json.loads(line) for line in output.splitlines()]


def serves_beside_its_tool(pod):
    proxy, tool = pod["effectcheck"], pod["tool"]
    proxy.start()
    proxy.wait_for("startupProbe")
    assert proxy.passes("readinessProbe") and proxy.passes("livenessProbe")  # though the tool has yet to start
    assert psutil.Process(proxy.process.pid).uids().effective != 0

    tool.start()
    tool.wait_for("readinessProbe")
    assert not is_open(POD_IP, pod.ports[9000])
    assert put(pod, "short", "Total: 42", Host="notes.shop.svc:80").verdict == ("VERIFIED", "observed")
    assert (put(pod, "long", TOO_LONG).status, put(pod, "report", "Total: 42").status) == (424, 200)
    assert proxy.exec("effectcheck", "gate")[0] == 0


def test_the_chart_s_sidecar_serves_under_the_service_s_names_and_follows_its_config_map(pod_of):
    config = (EXAMPLE / "effectcheck.yaml").read_text()
    rendered = partial(chart, "tool", secrets=["tokens"])
    with pod_of(rendered(config=config + "budget: ${BUDGET}\n"), secrets={"tokens": {"BUDGET": "20s"}}) as pod:
        serves_beside_its_tool(pod)
        assert put(pod, "a", "x", Host="notes.shop.svc.cluster.local").status == 200
        assert put(pod, "a", "x", Host="notes.shop.svc.example").status >= 400
        assert {verdict["run"] for verdict in verdicts(pod["effectcheck"])} == {"shop.notes"}

        pod.update(rendered(config=config + "budget: 20s\nmode: annotate\n")["ConfigMap"])
        wait_until(lambda: put(pod, "long", TOO_LONG).status == 200, "the new mode is in force")


def test_the_kustomize_example_serves_through_its_old_service(pod_of):
    manifests = kustomized()
    assert manifests["Service"]["spec"]["ports"] == [{"port": 9000, "targetPort": 8080}]
    with pod_of(manifests, secrets={"effectcheck": PATIENT}) as pod:
        serves_beside_its_tool(pod)


def test_beside_an_agent_the_proxy_is_on_loopback_and_sees_a_tool_s_volume(pod_of):
    with pod_of(chart("agent", env=PATIENT)) as pod:
        serve = ["python", "/app/notes.py", "0.0.0.0", "9000", "/data"]
        elsewhere = {"name": "elsewhere", "image": "effectcheck-example", "command": serve}
        elsewhere["volumeMounts"] = [{"name": "shared", "mountPath": "/data"}]
        pod.neighbour(elsewhere).start()
        wait_until(lambda: is_open(POD_IP, pod.ports[9000]), "the tool listens")
        pod.start()
        wait_until(lambda: "Task complete." in pod["agent"].output(), "the agent has written")
        assert '"status":"VERIFIED"' in pod["agent"].output().replace(" ", "")
        assert not is_open(POD_IP, pod.ports[8080])


def ends_at_the_gate(pod_of, text):
    """The gate's exit code and output, for an obligation that also needs what the proxy recorded of `before`."""
    config = (EXAMPLE / "effectcheck.yaml").read_text() + "      - after.note.exists && !before.note.exists\n"
    with pod_of(chart("job", agent={"args": [text]}, config=config, env=PATIENT)) as pod:
        pod.start()
        assert "Task complete." in pod["agent"].output()
        code = pod["gate"].process.wait(PATIENCE_SECONDS)
        pod.delete()
        assert pod["effectcheck"].process.returncode == 0
        return code, pod["gate"].output().partition(":")[0]


@pytest.mark.parametrize(("text", "ending"), [("Total: 42", (0, "VERIFIED")), (TOO_LONG, (1, "FAILED"))])
def test_a_job_ends_as_its_gate_does_whatever_the_agent_says(pod_of, text, ending):
    assert ends_at_the_gate(pod_of, text) == ending


def test_a_rollout_fails_no_call_of_callers_that_keep_their_connections(pod_of):
    manifests = chart("tool", env=PATIENT, shutdown={"delaySeconds": 1, "graceSeconds": 4})
    with pod_of(manifests) as old, pod_of(manifests) as new:
        for pod in (old, new):
            pod.start()
            pod["tool"].wait_for("readinessProbe")
        endpoints = [old]
        with Load(partial(HttpCaller, lambda: endpoints[-1].url(8080))) as load:
            load.goes_on()
            endpoints.append(new)
            old.delete()
            load.goes_on()

        assert Counter(load.outcomes.values()) == {"VERIFIED": len(load.outcomes)}
        assert old["effectcheck"].process.returncode == 0
        recorded = [len(verdicts(pod["effectcheck"])) for pod in (old, new)]
        assert all(recorded) and sum(recorded) == len(load.outcomes)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_dockerfile_s_steps_make_an_install_that_runs_a_job(node):
    programs = images.built(node / "built")
    assert ends_at_the_gate(partial(Pod, programs=programs, folder=node), "Total: 42") == (0, "VERIFIED")
    check = "import asyncpg, grpc, kubernetes_asyncio, importlib.util as u; assert not u.find_spec('pytest')"
    subprocess.run([programs / "python", "-c", check], check=True)
