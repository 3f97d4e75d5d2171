"""Temporal's development server, and a client for it that is made from its reflection."""

import asyncio
from contextlib import contextmanager

from effectcheck.authoring.suggest.grpc import reflect
from effectcheck.network.grpc.connection import Connection
from tests.authoring.suggest.services import Service
from tests.support import install
from tests.support.processes import background, free_port, wait_until

SWITCHES = (
    "frontend.enableServerVersionCheck=false",
    "frontend.workflowRulesAPIsEnabled=true",
    "frontend.maxWorkflowRulesPerNamespace=100",
    "frontend.WorkflowPauseEnabled=true",
    "activity.enableStandalone=true",
    "frontend.workerVersioningDataAPIs=true",
    "frontend.workerVersioningRuleAPIs=true",
    "frontend.MaxConcurrentBatchOperationPerNamespace=100",
    "frontend.MaxConcurrentAdminBatchOperationPerNamespace=100",
)
HERE = {"namespace": "default"}
MEMO = {"fields": {"team": {"metadata": {"encoding": "anNvbi9wbGFpbg=="}, "data": "ImEi"}}}


def short(name):
    return "Admin/" * ("AdminService" in name) + name.partition("/")[2]


class Temporal(Service):
    def __init__(self, port):
        described = asyncio.run(reflect(Connection(f"grpc://127.0.0.1:{port}"), ()))
        super().__init__(port, {short(name): one for name, one in described.items()})

    def start(self, name):
        self.call(
            "StartWorkflowExecution",
            **HERE,
            workflow_id=name,
            workflow_type={"name": "Ship"},
            task_queue={"name": name},
        )


@contextmanager
def running_temporal():
    program, port = install.conda("temporalio-cli=1.7.0", provides="temporal") / "bin" / "temporal", free_port()
    argv = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    argv += [item for switch in SWITCHES for item in ("--dynamic-config-value", switch)]
    with background(argv, port=port, env={"TEMPORAL_VERSION_CHECK_DISABLED": "1"}):
        server = Temporal(port)
        wait_until(lambda: server.answers("ListWorkflowExecutions", **HERE), "Temporal serves")
        with server.channel:
            yield server
