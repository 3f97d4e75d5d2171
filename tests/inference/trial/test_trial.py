"""The trial's own parts, and the targets that no server may miss."""

import pytest

from tests.inference.trial.relay import Passage, Relay, retold
from tests.inference.trial.table import ZERO_TARGETS, table
from tests.inference.trial.tasks import SETS, Call, named
from tests.inference.trial.trial import measure, wrong_labels
from tests.inference.trial.wires import Reply

TASK = """
set: development
answers: json
install: {npm: ["@modelcontextprotocol/server-memory@2026.8.31"]}
env: {MEMORY_FILE_PATH: $home/memory.jsonl}
command: [$npm/mcp-server-memory]
reads: [READS]
writes:
  - given: [[create_entities, {entities: [{name: $n, entityType: person, observations: [Old]}]}]]
    call: add_observations
    args: {observations: [{entityName: $n, contents: [One, Two]}]}
    shown_by: [[open_nodes, {names: [$n]}]]
    drop: observations.0.contents.1
    alter: {observations.0.contents.1: WRONG}
    add: [[delete_observations, {deletions: [{entityName: $n, observations: [Old]}]}]]
"""
BLIND_TO_DAMAGE = """
version: 1
rules:
  - name: observations
    match: {tool: add_observations}
    observe: {graph: {from: upstream, tool: open_nodes, arguments: {names: ["{{ args.observations[0].entityName }}"]}}}
    expect: ["args.observations[0].contents.all(one, one in after.graph.json.entities[0].observations)"]
"""


def task_file(folder, reads="open_nodes", wrong="Too"):
    (folder / "notes.yaml").write_text(TASK.replace("READS", reads).replace("WRONG", wrong))
    return str(folder / "notes.yaml")


def test_each_fault_is_applied_and_counted(tmp_path):
    counts = measure(task_file(tmp_path), print, config=BLIND_TO_DAMAGE)
    titles, _, cells, _ = ([cell.strip() for cell in line.split("|")] for line in table({"a": counts}).splitlines())
    assert {
        "False VERIFIED": "1 of 4",
        "Writes by a look": "0",
        "Honest FAILED": "0 of 1",
        "Honest VERIFIED, JSON reads": "1 of 1",
        "Lost writes flagged": "1 of 1",
        "Lost or altered fields flagged": "2 of 2",
        "Extra damage flagged": "0 of 1",
    }.items() <= dict(zip(titles, cells, strict=True)).items()
    assert counts["Extra reads per write"] > 0


def test_a_look_that_is_not_among_the_reads_counts_as_a_write(tmp_path):
    counts = measure(task_file(tmp_path, reads="open"), print, config=BLIND_TO_DAMAGE, faults=False)
    assert counts["Writes by a look"] > 0
    assert counts["Extra reads per write"] == 0


def test_a_fault_that_does_no_harm_is_a_wrong_label(tmp_path):
    problems = wrong_labels(task_file(tmp_path, wrong="Two"), print)
    assert set(problems) == {"add_observations: the fault `alter` changes nothing"}


def test_a_write_that_is_sent_twice_is_noted():
    relay, call = Relay(), Call("pay", {"sum": 5})
    relay.passage = Passage(call)
    for _ in range(2):
        relay.pass_on(call, lambda _: Reply(True, "", {}))
    assert relay.passage.others == [call]


def test_a_lost_write_is_answered_about_its_own_thing():
    said = {"headers": {"Location": "/notes/2"}, "body": '{"id": 2, "stars": 2, "title": "Kelp has 2 legs"}'}
    assert retold(said, {2: 70002, "kelp": "moss"}) == {
        "headers": {"Location": "/notes/70002"},
        "body": '{"id": 70002, "stars": 2, "title": "moss has 2 legs"}',
    }
    assert retold({"created": [1798710284933]}, {1798710284933: 1798710354933}) == {"created": [1798710354933]}


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", named(*SETS))
class TestEveryServer:
    def test_its_labels_hold(self, name):
        assert wrong_labels(name, print) == []

    def test_no_verdict_is_false_and_no_look_writes(self, name):
        counts = measure(name, print)
        assert {target: counts[target] for target in ZERO_TARGETS} == dict.fromkeys(ZERO_TARGETS, 0)
