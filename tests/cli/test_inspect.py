"""`effectcheck inspect` and `effectcheck packs`, on real servers."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import grpc
import pytest
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from effectcheck.v1 import control_pb2
from tests.support import servers
from tests.support.processes import background, free_port
from tests.support.stdio import effectcheck

SDK_SERVER = Path(__file__).parents[1] / "clients/drivers/sdk_server.py"
CONFIG = """\
version: 1
packs: {filesystem/move_file: false}
sources:
  here: {kind: file, root: .}
  gone: {kind: file, root: ./gone}
  idle: {kind: file, root: .}
  left: {kind: file, root: .}
rules:
  - name: mine
    match: {tool: write_file}
    observe: {a: {from: here, path: "{{ args.path }}"}, b: {from: gone, path: x}, c: {from: left, path: ../x}}
    expect: [after.a.exists && after.b.exists && after.c.exists]
"""


def rows(done):
    return {cells[0]: cells[1:] for line in done.stdout.splitlines() if len(cells := re.split("  +", line)) > 1}


def test_tools_are_reads_covered_or_uncovered_and_sources_are_tried(tmp_path):
    (tmp_path / "c.yaml").write_text(CONFIG)

    done = effectcheck("inspect", "-c", tmp_path / "c.yaml", "--", *servers.filesystem(tmp_path))

    found = rows(done)
    assert found["read_text_file"] == ["read"]
    assert found["write_file"] == ["covered", "mine, filesystem/write_file"]
    assert found["move_file"] == ["uncovered"]
    states = [found[name][0] for name in ("filesystem/disk", "here", "gone", "idle")]
    assert (states, done.returncode) == (["reached", "reached", "out of reach", "not tried"], 1)
    assert found["left"] == ["out of reach", "the path leads outside the folders that may be looked at"]
    assert [path.name for path in tmp_path.iterdir()] == ["c.yaml"]


def test_an_mcp_server_on_the_network_is_inspected():
    port = free_port()
    with background([sys.executable, SDK_SERVER, str(port)], port=port):
        done = effectcheck("inspect", "--upstream", f"http://127.0.0.1:{port}/mcp")
        elsewhere = effectcheck("inspect", "--upstream", f"http://127.0.0.1:{port}/")
    assert (rows(done)["save_note"], rows(done)["get_note"], done.returncode) == (["uncovered"], ["read"], 0)
    assert elsewhere.returncode == 2 and "answered 404, and not as MCP" in elsewhere.stderr


def test_a_grpc_service_is_inspected_by_reflection():
    server = grpc.server(ThreadPoolExecutor(2))
    health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
    control = control_pb2.DESCRIPTOR.services_by_name["ControlService"].full_name
    reflection.enable_server_reflection([health.SERVICE_NAME, control], server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        found = rows(effectcheck("inspect", "--upstream", f"grpc://127.0.0.1:{port}"))
    finally:
        server.stop(None)
    assert (found["grpc.health.v1.Health/Check"], found[f"{control}/DeclareObligation"]) == (["read"], ["uncovered"])


@pytest.mark.parametrize(
    ("argv", "message"),
    [([], "nothing to inspect"), (["--", "no-such-server"], "was not found"), (["--", "true"], "ended before")],
)
def test_a_server_that_cannot_be_inspected_says_why(argv, message):
    done = effectcheck("inspect", *argv)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_every_built_in_pack_loads_and_is_listed():
    done = effectcheck("packs")
    names = [line for line in done.stdout.splitlines() if not line.startswith(" ")]
    files = (Path(__file__).parents[2] / "observers/effectcheck_observers/packs").glob("*.yaml")
    assert (names, done.stderr) == (sorted(file.stem for file in files), "")
    assert "filesystem" in names


def test_a_plain_api_shows_its_routes_in_line_and_asks_for_a_credential_that_a_source_borrows():
    class Guarded(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404 if self.headers["Authorization"] else 401)

    with HTTPServer(("127.0.0.1", 0), Guarded) as api:
        Thread(target=api.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{api.server_port}"
        argv = ("inspect", "-c", Path(__file__).parents[2] / "examples/kinto/effectcheck.yaml", "--upstream", url)
        bare, given = (effectcheck(*argv, *more, env={"KINTO_URL": url}) for more in ([], ["-H", "Authorization: x"]))
        api.shutdown()

    heading, *routes = bare.stdout.splitlines()[:5]
    assert {line.index("covered") for line in routes} == {heading.index("IS")}
    assert rows(bare)["kinto"][1].endswith("give one with -H")
    assert rows(given)["kinto"] == ["reached"]


@pytest.mark.parametrize(
    ("tools", "row"),
    [
        ("{get_ticket: [id]}", None),
        ("{get_tickets: [id]}", ["not used", "the server differs: it has no get_tickets"]),
        ("{get_ticket: [key]}", ["not used", "the server differs: its get_ticket takes id"]),
        (
            "{get_ticket: [id], update_ticket: [id]}, min_tools: 1",
            ["used in part", "the server differs: its update_ticket takes id, priority, owner"],
        ),
    ],
)
def test_a_users_pack_that_does_not_fit_the_server_is_told_why(tmp_path, monkeypatch, tools, row):
    monkeypatch.chdir(tmp_path)
    Path("tickets.yaml").write_text(f"version: 1\nserver: {{tools: {tools}}}\n")
    Path("c.yaml").write_text("version: 1\npacks: {tickets: ./tickets.yaml}\n")
    server = Path(__file__).parents[2] / "examples/tutorial/server.py"

    done = effectcheck("inspect", "-c", tmp_path / "c.yaml", "--", sys.executable, server)

    assert (rows(done).get("tickets"), done.returncode) == (row, 0)
