"""Drafts for published MCP servers that have no pack, or have it off."""

import json
import sys

import pytest

from tests.authoring.suggest import lossy
from tests.authoring.suggest.trials import WHOLE, Write, measure, suggest
from tests.support import install, servers
from tests.support.processes import background, free_port
from tests.support.stdio import Proxy

pytestmark = pytest.mark.slow


def program(package, name):
    return install.venv(package, "mcp<2") / "bin" / name


def trial(service, server, scenes, folder):
    """A write that is lost is answered with its claim, as a text."""
    env = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "XDG_DATA_HOME": str(folder)}
    draft = suggest("--", *server, env=env, cwd=folder)
    (folder / "c.yaml").write_text(draft + "packs: false\n")
    options = ["-c", folder / "c.yaml", "--budget", "20s"]

    def send(write, fault):
        text = write.claim if isinstance(write.claim, str) else json.dumps(write.claim)
        told = {"lossy/body": write.with_fault(fault)} if fault not in ("", WHOLE) else {}
        told |= {"lossy/claim": {"content": [{"type": "text", "text": text}]}} if fault == WHOLE else {}
        reply = client.request("tools/call", {"name": write.target, "arguments": write.body, "_meta": told})
        return reply.status, reply.reason

    def made(tool, /, **arguments):
        return client.request("tools/call", {"name": tool, "arguments": arguments}).texts[0]

    relay = [sys.executable, lossy.__file__, *server]
    with Proxy(relay, ledger=folder / "l.db", options=options, env=env, cwd=folder) as client:
        client.initialize()
        measure(service, draft, scenes(made), send, workers=1)


def test_tasks_whose_ids_come_in_prose(tmp_path):
    def scenes(made):
        def a_task(name):
            return {"id": int(made("task_create", name=name, desc="Was not found").split()[-1])}

        task = {"desc": "See ID: 1", "tags": ["home"], "priority": "high"}
        return [
            lambda name: Write("task_create", task | {"name": name}, list(task), "Task created with ID: 9999"),
            lambda name: Write(
                "task_update", a_task(name) | {"desc": "New", "status": "completed"}, ["desc", "status"]
            ),
            lambda name: Write("task_delete", a_task(name)),
        ]

    trial("mcp-todo", [program("mcp-todo==0.0.4", "mcp-todo")], scenes, tmp_path)


def test_tools_that_answer_with_json_in_a_text(tmp_path):
    def scenes(made):
        def a(kind, key, **fields):
            return {key: json.loads(made(kind, **fields))["name" if key == "name" else "id"]}

        def a_project(name):
            return a("project_register", "name", name=name, path=str(tmp_path), description="Old")

        def a_template(name):
            return a("template_create", "id_or_name", name=name, template="Hi", description="Old")

        return [
            lambda name: Write(
                "todo_create", {"text": name, "project": a_project(name)["name"]}, ["project"], {"id": "f" * 32}
            ),
            lambda name: Write(
                "todo_update", a("todo_create", "id", text=name) | {"text": "New", "status": "in_progress"}, ["status"]
            ),
            lambda name: Write("todo_delete", a("todo_create", "id", text=name)),
            lambda name: Write(
                "project_register", {"name": name, "path": str(tmp_path), "description": "found"}, ["description"]
            ),
            lambda name: Write("project_update", a_project(name) | {"description": "New", "path": ""}),
            lambda name: Write("project_remove", a_project(name)),
            lambda name: Write(
                "template_create",
                {"name": name, "template": "Hi", "description": "Hi"},
                ["description"],
                {"id": "f" * 32},
            ),
            lambda name: Write("template_update", a_template(name) | {"template": "Bye", "description": ""}),
            lambda name: Write("template_delete", a_template(name)),
        ]

    server = program("agent-toolkit-mcp-server==0.4.0", "agent-toolkit-mcp-server")
    trial("agent-toolkit", [server], scenes, tmp_path)


def test_tasks_that_come_in_an_envelope(tmp_path):
    def scenes(made):
        task = {"priority": "high", "due": "2031-01-02"}
        return [
            lambda name: Write("add_task", task | {"title": name}, list(task), {"task": {"id": 9999}}),
        ]

    trial("Cadence", [program("cadence-todo==0.2.41", "cadence"), "mcp"], scenes, tmp_path)


def test_a_store_whose_tools_are_bare_verbs(tmp_path):
    def scenes(made):
        def a_key(name):
            made("set", key=name, value="Old")
            return {"key": name}

        return [
            lambda name: Write("set", {"key": name, "value": name}),
            lambda name: Write("set", a_key(name) | {"value": "Key a does not exist"}),
            lambda name: Write("set", a_key(name) | {"value": "New"}),
            lambda name: Write("delete", a_key(name)),
        ]

    redis, port = install.conda("redis-server", provides="redis-server") / "bin/redis-server", free_port()
    server = [program("redis-mcp-server==0.5.1", "redis-mcp-server"), "--url", f"redis://127.0.0.1:{port}/0"]
    with background([redis, "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port=port, cwd=tmp_path):
        trial("Redis MCP", server, scenes, tmp_path)


def test_the_filesystem_server(tmp_path):
    def scenes(made):
        def a_file(name):
            (tmp_path / name).write_text("Old\n")
            return {"path": str(tmp_path / name)}

        texts = ["New\n", "", '{"content": 1}', "New\r\n"]
        fresh = [lambda name: Write("write_file", {"path": str(tmp_path / name), "content": "no such file"})]
        return fresh + [lambda name, text=text: Write("write_file", a_file(name) | {"content": text}) for text in texts]

    trial("Filesystem server", servers.filesystem(tmp_path), scenes, tmp_path)
