"""One write or more for each rule of Temporal's draft."""

import uuid

from tests.authoring.suggest.temporal_server import HERE, MEMO
from tests.authoring.suggest.trials import Write
from tests.support.processes import wait_until


def scenes(server):
    def made(method, body, read="", **address):
        server.call(method, **body)
        if read:
            wait_until(lambda: server.answers(read, **address), f"{read} finds it")
        return address

    def namespace(name):
        words = {"description": "Orders", "owner_email": "zoe@example.com", "data": {"team": "sales"}}
        return {"namespace": name, "workflow_execution_retention_period": "172800s", **words}

    def a_namespace(name):
        return made("RegisterNamespace", namespace(name), "DescribeNamespace", namespace=name)

    def workflow(name):
        what = {"workflow_type": {"name": "Ship"}, "task_queue": {"name": "q"}, "workflow_execution_timeout": "3600s"}
        return {"workflow_id": name, "memo": MEMO, **what}

    def a_workflow(name):
        made("StartWorkflowExecution", HERE | workflow(name))
        return HERE | {"workflow_execution": {"workflow_id": name}}

    def a_paused_workflow(name):
        made("PauseWorkflowExecution", address := HERE | a_workflow(name)["workflow_execution"])
        return address

    def a_version(name):
        version = HERE | {"deployment_version": {"deployment_name": name, "build_id": "b1"}, "identity": "zoe"}
        made("SetWorkerDeploymentRampingVersion", a_deployment(name) | {"build_id": "b1", "allow_no_pollers": True})
        made("SetWorkerDeploymentRampingVersion", deployment(name) | {"ignore_missing_task_queues": True})
        return version

    def a_closed_workflow(name):
        made("TerminateWorkflowExecution", address := a_workflow(name))
        return address

    def schedule(name, notes="Nightly", every="86400s"):
        plan = {"spec": {"interval": [{"interval": every}]}, "action": {"start_workflow": workflow(name)}}
        plan["state"] = {"notes": notes, "paused": True}
        return HERE | {"schedule_id": name, "schedule": plan, "request_id": str(uuid.uuid4())}

    def a_schedule(name):
        return made("CreateSchedule", schedule(name), "DescribeSchedule", **HERE, schedule_id=name)

    def endpoint(name, queue="q"):
        return {"name": name, "target": {"worker": HERE | {"task_queue": queue}}, "description": MEMO["fields"]["team"]}

    def an_endpoint(name):
        found = server.call("CreateNexusEndpoint", spec=endpoint(name))["endpoint"]
        return {"id": found["id"], "version": found["version"]}

    def rule(name):
        spec = {"id": name, "activity_start": {"predicate": "ActivityType = 'a'"}, "actions": [{"activity_pause": {}}]}
        return HERE | {"spec": spec, "description": "Hold"}

    def activity(name):
        what = {"activity_type": {"name": "Pack"}, "task_queue": {"name": "q"}, "start_to_close_timeout": "60s"}
        return HERE | what | {"activity_id": name, "heartbeat_timeout": "10s"}

    def an_activity(name):
        return made("StartActivityExecution", activity(name), **HERE, activity_id=name)

    def deployment(name):
        return HERE | {"deployment_name": name, "identity": "zoe"}

    def a_deployment(name):
        made("CreateWorkerDeployment", deployment(name) | {"request_id": name})
        return deployment(name)

    def some_entries(name):
        entries = dict.fromkeys("ab", MEMO["fields"]["team"])
        made("UpdateWorkerDeploymentVersionMetadata", (version := a_version(name)) | {"upsert_entries": entries})
        return version

    def batch(name):
        return HERE | {
            "job_id": f"job-{name}",
            "reason": "Tidy",
            "executions": [a_workflow(name)["workflow_execution"]],
        }

    never = str(uuid.uuid4())
    return [
        lambda name: Write("RegisterNamespace", namespace(name), ["description", "owner_email", "data"]),
        lambda name: Write(
            "UpdateNamespace",
            a_namespace(name)
            | {
                "update_info": {"description": "Refunds", "data": {"tier": "1"}},
                "config": {"workflow_execution_retention_ttl": "259200s"},
            },
            ["update_info.description", "update_info.data", "config"],
        ),
        lambda name: Write("DeprecateNamespace", a_namespace(name)),
        lambda name: Write("DeleteNamespace", a_namespace(name)),
        lambda name: Write(
            "StartWorkflowExecution", HERE | workflow(name), ["memo", "workflow_execution_timeout"], {"run_id": never}
        ),
        lambda name: Write(
            "UpdateWorkflowExecutionOptions",
            a_workflow(name)
            | {"workflow_execution_options": {"priority": {"priority_key": 2}}, "update_mask": "priority"},
            ["workflow_execution_options.priority"],
        ),
        lambda name: Write("PauseWorkflowExecution", HERE | a_workflow(name)["workflow_execution"]),
        lambda name: Write("UnpauseWorkflowExecution", a_paused_workflow(name)),
        lambda name: Write("TerminateWorkflowExecution", a_workflow(name)),
        lambda name: Write("DeleteWorkflowExecution", a_closed_workflow(name)),
        lambda name: Write("CreateSchedule", schedule(name) | {"memo": MEMO}, ["schedule.state.notes", "memo"]),
        lambda name: Write(
            "UpdateSchedule",
            a_schedule(name) | schedule(name, "Hourly", "3600s"),
            ["schedule.state.notes", "schedule.spec.interval"],
        ),
        lambda name: Write("DeleteSchedule", a_schedule(name)),
        lambda name: Write(
            "CreateNexusEndpoint", {"spec": endpoint(name)}, ["spec.description"], {"endpoint": {"id": never}}
        ),
        lambda name: Write(
            "UpdateNexusEndpoint", an_endpoint(name) | {"spec": endpoint(name, "r")}, ["spec.description"]
        ),
        lambda name: Write("DeleteNexusEndpoint", an_endpoint(name)),
        lambda name: Write("CreateWorkflowRule", rule(name), ["description"], {"rule": {"spec": {"id": name}}}),
        lambda name: Write(
            "DeleteWorkflowRule", made("CreateWorkflowRule", rule(name), "DescribeWorkflowRule", **HERE, rule_id=name)
        ),
        lambda name: Write("StartActivityExecution", activity(name), ["heartbeat_timeout"], {"run_id": never}),
        lambda name: Write("TerminateActivityExecution", an_activity(name)),
        lambda name: Write("DeleteActivityExecution", an_activity(name)),
        lambda name: Write("CreateWorkerDeployment", deployment(name) | {"request_id": name}),
        lambda name: Write("SetWorkerDeploymentManager", a_deployment(name) | {"manager_identity": "zoe"}),
        lambda name: Write(
            "SetWorkerDeploymentCurrentVersion", a_deployment(name) | {"build_id": "b1", "allow_no_pollers": True}
        ),
        lambda name: Write(
            "SetWorkerDeploymentRampingVersion",
            a_deployment(name) | {"build_id": "b1", "percentage": 12.5, "allow_no_pollers": True},
            ["percentage"],
        ),
        lambda name: Write("DeleteWorkerDeployment", a_deployment(name)),
        lambda name: Write(
            "UpdateWorkerDeploymentVersionMetadata",
            a_version(name) | {"upsert_entries": {"a": MEMO["fields"]["team"], "b": MEMO["fields"]["team"]}},
            ["upsert_entries.b"],
        ),
        lambda name: Write(
            "UpdateWorkerDeploymentVersionMetadata",
            some_entries(name) | {"upsert_entries": {"c": MEMO["fields"]["team"]}, "remove_entries": ["a"]},
            ["remove_entries"],
        ),
        lambda name: Write(
            "UpdateWorkerDeploymentVersionMetadata", some_entries(name) | {"remove_entries": ["a", "b"]}
        ),
        lambda name: Write("DeleteWorkerDeploymentVersion", a_version(name) | {"skip_drainage": True}),
        lambda name: Write(
            "UpdateTaskQueueConfig",
            HERE
            | {
                "task_queue": name,
                "task_queue_type": "TASK_QUEUE_TYPE_ACTIVITY",
                "update_queue_rate_limit": {"rate_limit": {"requests_per_second": 2.5}, "reason": "Load"},
                "set_fairness_weight_overrides": {"a": 2},
            },
            ["update_queue_rate_limit", "set_fairness_weight_overrides"],
        ),
        lambda name: Write(
            "CreateWorkerDeploymentVersion",
            HERE | {"deployment_version": {"deployment_name": a_deployment(name)["deployment_name"], "build_id": "b1"}},
        ),
        lambda name: Write("RequestCancelWorkflowExecution", a_workflow(name)),
        lambda name: Write("RequestCancelActivityExecution", an_activity(name)),
        lambda name: Write("StartBatchOperation", batch(name) | {"signal_operation": {"signal": "pay"}}),
    ]
