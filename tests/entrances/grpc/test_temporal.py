"""A real Temporal server, which knows nothing of us, called by grpcurl and by Temporal's own client."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import install
from tests.support.grpc import grpcurl, proxy
from tests.support.processes import PATIENCE_SECONDS, background, free_port, wait_until
from tests.support.recipes import recipe

ROOT = Path(__file__).parents[3]
CONFIG = (ROOT / "examples/temporal/effectcheck.yaml").read_text()
SERVICE = "temporal.api.workflowservice.v1.WorkflowService"


def run(*argv):
    """The exit code, and all that was printed."""
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE_SECONDS)
    return done.returncode, done.stdout


def call(port, method, **request):
    return run(grpcurl(), "-v", "-plaintext", "-d", json.dumps(request), f"127.0.0.1:{port}", f"{SERVICE}/{method}")


@pytest.fixture(scope="module")
def program():
    return install.conda("temporalio-cli=1.7.0", provides="temporal") / "bin" / "temporal"


@pytest.fixture(scope="module")
def temporal(program):
    port = free_port()
    argv = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    with background([*argv, "--dynamic-config-value", "frontend.enableServerVersionCheck=false"], port=port):
        wait_until(lambda: call(port, "ListWorkflowExecutions", namespace="default")[0] == 0, "Temporal serves")
        yield port


@pytest.fixture(scope="module")
def port(temporal, tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("temporal"), {"TEMPORAL_PORT": str(temporal)}
    with proxy(f"grpc://127.0.0.1:{temporal}", folder, config=CONFIG, env=env) as running:
        yield running.port


def test_the_docs_show_a_rule_of_the_example(tmp_path):
    sources, rule = recipe("grpc.md", "An example: Temporal", tmp_path).read_text().split("rules:\n")
    assert CONFIG.startswith(sources) and rule in CONFIG


def test_reflection_answers_as_it_does_directly(temporal, port):
    for question in (["list"], ["describe", SERVICE]):
        direct = run(grpcurl(), "-plaintext", f"127.0.0.1:{temporal}", *question)
        assert direct[0] == 0
        assert run(grpcurl(), "-plaintext", f"127.0.0.1:{port}", *question) == direct


def test_a_namespace_is_registered_and_updated(port):
    namespace = {"namespace": "shop", "description": "Orders", "workflow_execution_retention_period": "86400s"}
    code, output = call(port, "RegisterNamespace", **namespace)
    assert code == 0 and "effectcheck-status: VERIFIED" in output and "effectcheck-reason: observed" in output

    code, output = call(port, "UpdateNamespace", namespace="default", update_info={"data": {"team": "sales"}})
    assert code == 0 and "effectcheck-status: VERIFIED" in output

    code, output = call(port, "RegisterNamespace", **namespace)
    assert "Code: AlreadyExists" in output and "effectcheck-reason: tool_error" in output
    assert "NamespaceAlreadyExistsFailure" in output

    code, output = call(port, "DescribeNamespace", namespace="shop")
    assert code == 0 and "effectcheck" not in output


def test_a_start_that_is_answered_ok_but_started_nothing_fails(port):
    def start(kind):
        return call(
            port,
            "StartWorkflowExecution",
            namespace="default",
            workflow_id="order-7",
            workflow_type={"name": kind},
            task_queue={"name": "orders"},
            workflow_id_conflict_policy="WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING",
        )

    assert "effectcheck-status: VERIFIED" in start("Ship")[1]
    code, output = start("Refund")
    assert code != 0 and "Code: FailedPrecondition" in output
    assert 'expected "Refund", observed "Ship"' in output
    assert '"reason": "mismatch"' in output and '"runId"' in output  # grpcurl can print both details


def test_temporals_own_client_works(program, port):
    common = ["--address", f"127.0.0.1:{port}", "--disable-config-file", "--disable-config-env"]
    code, output = run(program, "workflow", "start", "--type", "Pack", "--task-queue", "q", "-w", "order-8", *common)
    assert code == 0, output
    code, output = run(program, "workflow", "describe", "-w", "order-8", *common)
    assert code == 0 and "Pack" in output
