"""The unedited draft for Temporal, from its reflection."""

import re
import uuid

import grpc
import pytest

from tests.authoring.suggest.temporal_reads import NO_READ, NOT_IMPLEMENTED, READS
from tests.authoring.suggest.temporal_scenes import SIGNAL, UPDATE, VALUES, scenes
from tests.authoring.suggest.temporal_server import HERE, MEMO, running_temporal, short
from tests.authoring.suggest.trials import DOCS, WHOLE, Write, measure

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    with running_temporal() as server, server.drafted(tmp_path_factory.mktemp("proxy")):
        yield server


def status(temporal, method, body, lost=""):
    return temporal.send(Write(method, HERE | body), lost)[0]


def change_rules(temporal, queue, verb, build, index=0, lost="", **rule):
    token = temporal.call("GetWorkerVersioningRules", **HERE, task_queue=queue)["conflict_token"]
    command = {f"{verb}_assignment_rule": {"rule_index": index, "rule": {"target_build_id": build, **rule}}}
    return status(
        temporal, "UpdateWorkerVersioningRules", {"task_queue": queue, "conflict_token": token} | command, lost
    )


def test_each_write_is_labelled_with_the_read_that_could_show_it(temporal):
    writes = {name for name, method in temporal.methods.items() if not method.reads}
    assert sorted([*READS, *NO_READ, *NOT_IMPLEMENTED]) == sorted(writes)
    assert all(temporal.methods[read].reads for read in READS.values())
    for name in NOT_IMPLEMENTED:
        with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
            temporal.call(name, **HERE)

    ruled = {short(name) for name in re.findall(r"grpc: (temporal[\w./]+)", temporal.draft)}
    print(f"\n{len(ruled & READS.keys())} of {len(READS)} have a rule, but not {sorted(READS.keys() - ruled)}")
    assert not ruled & NO_READ
    assert re.search(rf"^\| Temporal[^|]*\| {len(writes)} \| {len(READS)} \|", DOCS.read_text(), re.MULTILINE)


def test_honest_writes_are_verified_and_lost_ones_fail(temporal):
    measure("Temporal", temporal.draft, scenes(temporal), temporal.send)


def test_what_temporal_bounds_or_rewrites_raises_no_alarm(temporal):
    start = {"workflow_id": "odd", "workflow_type": {"name": "Ship"}, "task_queue": {"name": "q"}}
    timeouts = [{"workflow_execution_timeout": "60s", "workflow_run_timeout": "600s"}, {"workflow_task_timeout": "0s"}]
    plans = [
        {"spec": {"cron_string": ["0 12 * * MON"]}},
        {"spec": {"cron_string": ["@every 1h"], "interval": [{"interval": "60s"}]}},
        {"spec": {"calendar": [{"hour": "9"}]}, "policies": {"catchup_window": "5s"}},
    ]
    writes = [
        Write("StartWorkflowExecution", start | one | {"workflow_id": f"odd-{i}"}) for i, one in enumerate(timeouts)
    ]
    writes += [
        Write(
            "CreateSchedule",
            {"schedule_id": f"odd-{i}", "request_id": str(i), "schedule": plan | {"action": {"start_workflow": start}}},
        )
        for i, plan in enumerate(plans)
    ]
    assert "FAILED" not in [status(temporal, write.target, write.body) for write in writes]


def test_a_signal_that_is_held_back_or_repeated_raises_no_alarm(temporal):
    temporal.at_work("busy", busy=True)
    temporal.at_work("idle")
    for name, first in (("busy", "UNKNOWN"), ("idle", "VERIFIED")):
        signal = SIGNAL | {"workflow_execution": {"workflow_id": name}, "request_id": str(uuid.uuid4())}
        assert [status(temporal, "SignalWorkflowExecution", signal) for _ in range(2)] == [first, "UNKNOWN"]


def test_an_update_that_the_workflow_declines_raises_no_alarm(temporal):
    address = temporal.awaiting_an_update("declining", accept=False)
    assert status(temporal, "UpdateWorkflowExecution", address | UPDATE) == "UNKNOWN"


def test_an_update_that_waits_to_be_accepted_raises_no_alarm(temporal):
    temporal.at_work("waiting")
    update = HERE | UPDATE | {"workflow_execution": {"workflow_id": "waiting"}}
    claim = {"stage": "UPDATE_WORKFLOW_EXECUTION_LIFECYCLE_STAGE_ADMITTED"}  # as after 20 s with no worker
    assert temporal.send(Write("UpdateWorkflowExecution", update, claim=claim), WHOLE)[0] == "UNKNOWN"


@pytest.mark.parametrize(
    ("verb", "lost"), [("insert", "rule_index"), ("insert", "rule.percentage_ramp"), ("replace", "rule_index")]
)
def test_a_command_that_loses_a_field_is_not_verified(temporal, verb, lost):
    queue, ramp = f"{verb}-{lost}", {"percentage_ramp": {"ramp_percentage": 5}}
    assert [change_rules(temporal, queue, "insert", build) for build in "ab"] == ["VERIFIED"] * 2
    assert change_rules(temporal, queue, verb, "c", 1, f"{verb}_assignment_rule.{lost}", **ramp) == "UNKNOWN"


def test_an_older_item_that_holds_more_does_not_pass_for_its_replacement(temporal):
    assert change_rules(temporal, "more", "insert", "a", percentage_ramp={"ramp_percentage": 5}) == "VERIFIED"
    assert [change_rules(temporal, "more", "replace", "a", lost=lost) for lost in (WHOLE, "")] == [
        "UNKNOWN",
        "VERIFIED",
    ]


def test_an_earlier_signal_does_not_pass_for_a_lost_one(temporal):
    temporal.at_work("twice")
    signal = SIGNAL | {"workflow_execution": {"workflow_id": "twice"}}
    statuses = [status(temporal, "SignalWorkflowExecution", signal, lost) for lost in ("", "", WHOLE)]
    assert statuses == ["VERIFIED", "VERIFIED", "UNKNOWN"]


def test_a_signal_is_found_in_a_history_of_several_pages(temporal):
    temporal.at_work("long")
    address = {"workflow_execution": {"workflow_id": "long"}}
    for number in range(300):
        temporal.call("SignalWorkflowExecution", **HERE, **address, signal_name=f"s{number}")
    statuses = [status(temporal, "SignalWorkflowExecution", SIGNAL | address, lost) for lost in (WHOLE, "")]
    assert statuses == ["FAILED", "VERIFIED"]


def test_a_start_that_keeps_the_running_workflow_raises_no_alarm(temporal):
    temporal.at_work("kept")
    start = {"workflow_id": "kept", "workflow_type": {"name": "Other"}, "task_queue": {"name": "q"}, "memo": MEMO}
    start["workflow_id_conflict_policy"] = "WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING"
    assert status(temporal, "StartWorkflowExecution", start) == "UNKNOWN"
    assert status(temporal, "SignalWithStartWorkflowExecution", start | SIGNAL | {"signal_input": VALUES}) == "UNKNOWN"


def test_a_failure_that_is_retried_and_a_cancel_that_comes_too_late_raise_no_alarm(temporal):
    temporal.at_work("late")
    temporal.call("PollActivityTaskQueue", **HERE, task_queue={"name": "late"})
    failure = {"message": "Try again", "application_failure_info": {}}
    step = {"workflow_id": "late", "activity_id": "pack", "failure": failure}
    assert status(temporal, "RespondActivityTaskFailedById", step) == "UNKNOWN"
    temporal.call("TerminateWorkflowExecution", **HERE, **(address := {"workflow_execution": {"workflow_id": "late"}}))
    assert status(temporal, "RequestCancelWorkflowExecution", address) == "UNKNOWN"


def test_bad_binaries_that_temporal_echoes_and_does_not_keep_are_caught(temporal):
    """It stores them only if the same call changes something else."""
    temporal.call("RegisterNamespace", namespace="bad", workflow_execution_retention_period="172800s")
    update = {"namespace": "bad", "config": {"bad_binaries": {"binaries": {"abc": {"reason": "Crashes"}}}}}
    assert status(temporal, "UpdateNamespace", update) == "FAILED"
    assert temporal.call("DescribeNamespace", namespace="bad")["config"]["bad_binaries"] == {}
    assert status(temporal, "UpdateNamespace", update | {"update_info": {"description": "New"}}) == "VERIFIED"
