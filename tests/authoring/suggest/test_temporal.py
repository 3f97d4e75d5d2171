"""The unedited draft for Temporal, from its reflection."""

import re

import grpc
import pytest

from tests.authoring.suggest.temporal_reads import NO_READ, NOT_IMPLEMENTED, READS
from tests.authoring.suggest.temporal_scenes import scenes
from tests.authoring.suggest.temporal_server import HERE, MEMO, running_temporal, short
from tests.authoring.suggest.trials import DOCS, Write, measure

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    with running_temporal() as server, server.drafted(tmp_path_factory.mktemp("proxy")):
        yield server


def status(temporal, method, body):
    return temporal.send(Write(method, HERE | body), "")[0]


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
    assert re.search(rf"^\| Temporal[^|]*\| \d+ of {len(writes)} \|", DOCS.read_text(), re.MULTILINE)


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


def test_a_start_that_keeps_the_running_workflow_raises_no_alarm(temporal):
    temporal.start("kept")
    start = {"workflow_id": "kept", "workflow_type": {"name": "Other"}, "task_queue": {"name": "q"}, "memo": MEMO}
    start["workflow_id_conflict_policy"] = "WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING"
    assert status(temporal, "StartWorkflowExecution", start) == "UNKNOWN"


def test_a_cancel_that_comes_too_late_raises_no_alarm(temporal):
    temporal.start("late")
    temporal.call("TerminateWorkflowExecution", **HERE, **(address := {"workflow_execution": {"workflow_id": "late"}}))
    assert status(temporal, "RequestCancelWorkflowExecution", address) == "UNKNOWN"


def test_bad_binaries_that_temporal_echoes_and_does_not_keep_are_caught(temporal):
    """It stores them only if the same call changes something else."""
    temporal.call("RegisterNamespace", namespace="bad", workflow_execution_retention_period="172800s")
    update = {"namespace": "bad", "config": {"bad_binaries": {"binaries": {"abc": {"reason": "Crashes"}}}}}
    assert status(temporal, "UpdateNamespace", update) == "FAILED"
    assert temporal.call("DescribeNamespace", namespace="bad")["config"]["bad_binaries"] == {}
    assert status(temporal, "UpdateNamespace", update | {"update_info": {"description": "New"}}) == "VERIFIED"
