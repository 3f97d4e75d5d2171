"""The memory pack against the real server: the cases kept as data beside this file, and the search for its file."""

import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.support import cases, install
from tests.support.stdio import Client, Proxy

CASES = cases.load(Path(__file__).with_name("memory_cases.yaml"))
VARIANTS = cases.load(Path(__file__).with_name("memory_variants.yaml"))
PACKAGE = "@modelcontextprotocol/server-memory"
START = '{"type":"entity","name":"Billing","entityType":"service","observations":["port 80"]}'
DB = {"name": "Db", "entityType": "service", "observations": ["tls"]}
# An older release is one more install, so its cases are left to the slow run.
MARKED = [pytest.param(case, marks=[pytest.mark.slow] if case.version < "2026" else []) for case in CASES + VARIANTS]
PRELUDE = """
line() { printf '\\n%s' "$1" >>memory.jsonl; }
entity() { line '{"type":"entity","name":"'$1'","entityType":"service","observations":[]}'; }
relation() { line '{"type":"relation","from":"'$1'","to":"'$2'","relationType":"uses"}'; }
stored() { grep -q "$1" memory.jsonl; }
"""


def modules(version):
    return install.npm(f"{PACKAGE}@{version}") / "node_modules"


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Plays a case on a fresh file, on one long-lived server for each release."""
    scratch = tmp_path_factory.mktemp("memory").resolve()
    file = scratch / "memory.jsonl"

    @cache
    def connect(version, direct):
        argv, env = [modules(version) / ".bin/mcp-server-memory"], {"MEMORY_FILE_PATH": str(file)}
        ledger = scratch / "ledger.db"
        client = Client(argv, env=env) if direct else Proxy(argv, ledger=ledger, options=cases.PATIENT, env=env)
        stack.enter_context(client).initialize()
        return client

    def play(case, *, direct=False):
        file.unlink(missing_ok=True)
        file.write_text(START)
        cases.bash(case.setup, scratch, PRELUDE)
        return cases.play(case, connect(case.version, direct), scratch, PRELUDE)[-1]

    with ExitStack() as stack:
        yield play


@pytest.mark.parametrize("case", MARKED, ids=str)
def test_case_gets_its_verdict(case, play):
    reply = play(case)

    assert (reply.status or "none") in case.want
    assert b"success" not in reply.raw or reply.status == "UNKNOWN"  # which takes no reply's place
    assert "does not hold" not in "".join(reply.texts), "each fault has a sentence of its own"


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in CASES + VARIANTS if case.kind != "race"], ids=str)
def test_case_is_true_without_the_proxy(case, play):
    assert play(case, direct=True).is_error == (case.kind == "refused")


def own_copy(tmp_path, version="2026.8.31"):
    """The folder of the server's script, in a copy, since its default file lies there."""
    package = shutil.copytree(modules(version) / PACKAGE, tmp_path / "node_modules" / PACKAGE)
    (package / "node_modules").symlink_to(modules(version))
    (package / "dist/index.js").chmod(0o755)
    (tmp_path / "node_modules/.bin").mkdir()
    (tmp_path / "node_modules/.bin/mcp-server-memory").symlink_to(package / "dist/index.js")
    return package / "dist"


def create_db(argv, tmp_path, **env):
    """With no inference, which would take over where the pack cannot look."""
    with Proxy(
        argv, ledger=tmp_path / "ledger.db", options=[*cases.PATIENT, "--no-infer"], cwd=tmp_path, env=env
    ) as proxy:
        proxy.initialize()
        return proxy.call("create_entities", entities=[DB])


@pytest.mark.parametrize(
    ("version", "wrapper", "kept_in"),
    [
        ("2026.8.31", ["npx", "--offline", "--no", "mcp-server-memory"], "memory.jsonl"),
        ("2026.8.31", ["env", "MEMORY_FILE_PATH=mine.jsonl", "node_modules/.bin/mcp-server-memory"], "mine.jsonl"),
        pytest.param(
            "2025.4.25", ["node", f"node_modules/{PACKAGE}/dist/index.js"], "memory.json", marks=pytest.mark.slow
        ),
    ],
    ids=["by default, under npx", "by a relative path that a wrapper sets", "under its older name"],
)
def test_the_file_is_found_beside_the_script(version, wrapper, kept_in, tmp_path):
    folder = own_copy(tmp_path, version)

    assert create_db(wrapper, tmp_path).status == "VERIFIED"
    assert "Db" in (folder / kept_in).read_text()


@pytest.mark.slow
def test_a_release_that_ignores_the_variable_is_followed(tmp_path):
    folder = own_copy(tmp_path, "0.6.2")

    assert create_db(["node", folder / "index.js"], tmp_path, MEMORY_FILE_PATH=f"{tmp_path}/x").status == "VERIFIED"
    assert "Db" in (folder / "memory.json").read_text()


def test_a_path_that_node_loads_from_a_file_is_unknown(tmp_path):
    (tmp_path / "settings").write_text(f"MEMORY_FILE_PATH={tmp_path}/graph.jsonl\n")

    reply = create_db(["node", "--env-file=settings", own_copy(tmp_path) / "index.js"], tmp_path)

    assert (reply.status, reply.reason) == ("UNKNOWN", "unavailable")
    assert "Db" in (tmp_path / "graph.jsonl").read_text()


def test_another_program_that_ignores_the_variable_is_unknown(tmp_path):
    (tmp_path / "unused.jsonl").write_text(START)
    folder = own_copy(tmp_path)
    code = (folder / "index.js").read_text().replace("MEMORY_FILE_PATH", "GRAPH_PATH")
    (folder / "fork.js").write_text(code)

    reply = create_db(["node", folder / "fork.js"], tmp_path, MEMORY_FILE_PATH=f"{tmp_path}/unused.jsonl")

    assert (reply.status, reply.reason) == ("UNKNOWN", "unavailable")


def test_a_server_behind_a_container_client_is_unknown(tmp_path):
    (tmp_path / "docker").symlink_to(shutil.which("sh"))  # stands in for the client, which stays the parent
    script = own_copy(tmp_path) / "index.js"

    reply = create_db([tmp_path / "docker", "-c", 'node "$0"; true', script], tmp_path)

    assert (reply.status, reply.reason) == ("UNKNOWN", "unavailable")
    assert "container" in reply.verdict["summary"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("return;", "mismatch"),
        ("graph.entities.shift();", "collateral"),
        ("graph.entities.at(-1).observations.push('extra');", "collateral"),
        ("graph.entities.at(-1).observations.push('tls');", "collateral"),
        ("graph.entities.push(graph.entities[0]);", "collateral"),
    ],
    ids=[
        "saves nothing",
        "loses another entity",
        "stores more than it was sent",
        "doubles what it was sent",
        "doubles another entity",
    ],
)
def test_a_fault_in_saving_is_caught_whatever_the_tools_say(fault, reason, tmp_path):
    (tmp_path / "graph.jsonl").write_text(START)
    script = own_copy(tmp_path) / "index.js"
    script.write_text(script.read_text().replace("async saveGraph(graph) {", f"async saveGraph(graph) {{ {fault}"))

    reply = create_db(["node", script], tmp_path, MEMORY_FILE_PATH=f"{tmp_path}/graph.jsonl")

    assert (reply.status, reply.reason) == ("FAILED", reason)


@pytest.mark.slow
def test_a_fork_that_reads_the_variable_is_judged(tmp_path):
    (tmp_path / "graph.jsonl").write_text(START)
    folder = own_copy(tmp_path)
    fork = shutil.copy(folder / "index.js", folder / "fork.js")

    assert create_db(["node", fork], tmp_path, MEMORY_FILE_PATH=f"{tmp_path}/graph.jsonl").status == "VERIFIED"
