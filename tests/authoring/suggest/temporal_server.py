"""Temporal's development server, and a client for it that is made from its reflection."""

import asyncio
import threading
from contextlib import contextmanager, suppress

import grpc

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

    def at_work(self, name, *, busy=False):
        """Starts a workflow on a queue of its own. Its worker schedules one activity, or is busy with its task."""
        what = {"workflow_type": {"name": "Ship"}, "task_queue": {"name": name}, "workflow_task_timeout": "120s"}
        self.call("StartWorkflowExecution", **HERE, **what, workflow_id=name)
        task = self.take(name)
        step = {"activity_id": "pack", "activity_type": {"name": "Pack"}, "task_queue": {"name": name}}
        command = {"schedule_activity_task_command_attributes": step | {"start_to_close_timeout": "600s"}}
        if not busy:
            self.answer(task, command | {"command_type": "COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK"})

    def take(self, queue):
        return self.call("PollWorkflowTaskQueue", **HERE, task_queue={"name": queue})["task_token"]

    def answer(self, task, *commands):
        self.call("RespondWorkflowTaskCompleted", **HERE, task_token=task, commands=list(commands))

    def awaiting_an_update(self, name, *, accept=True):
        """Starts a workflow, whose worker answers the next update."""
        self.at_work(name)
        threading.Thread(target=self._answer_update, args=(name, accept), daemon=True).start()
        return HERE | {"workflow_execution": {"workflow_id": name}}

    def _answer_update(self, queue, accept):
        with suppress(grpc.RpcError, ValueError):  # a lost update never comes
            task = self.call("PollWorkflowTaskQueue", **HERE, task_queue={"name": queue})
            [asked] = task.get("messages", [])
            request = {key: value for key, value in asked["body"].items() if key != "@type"}
            word, kind = ("accepted", "Acceptance") if accept else ("rejected", "Rejection")
            body = {"@type": f"type.googleapis.com/temporal.api.update.v1.{kind}", f"{word}_request": request}
            body |= {
                f"{word}_request_message_id": asked["id"],
                f"{word}_request_sequencing_event_id": asked["event_id"],
            }
            body |= {} if accept else {"failure": {"message": "Too late"}}
            answer = {"id": word, "protocol_instance_id": asked["protocol_instance_id"], "body": body}
            self.call("RespondWorkflowTaskCompleted", **HERE, task_token=task["task_token"], messages=[answer])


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
