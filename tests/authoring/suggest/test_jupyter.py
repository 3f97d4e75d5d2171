"""The unedited draft for Jupyter Server, whose paths have slashes in them and whose files can be renamed."""

import base64
import uuid

import pytest

from tests.authoring.suggest.lossy import lossy_http, send_http
from tests.authoring.suggest.trials import Write, measure, suggest
from tests.support import install
from tests.support.http import network_proxy, request
from tests.support.processes import background, free_port

pytestmark = pytest.mark.slow

TOKEN = uuid.uuid4().hex
OWNER = {"Authorization": f"token {TOKEN}"}
CELL = {"cell_type": "code", "id": "a", "source": "1 + 1", "metadata": {}, "outputs": [], "execution_count": None}
NOTEBOOK = {"cells": [CELL], "metadata": {"title": "Sums"}, "nbformat": 4, "nbformat_minor": 5}


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory):
    folder, home, port = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("home"), free_port()
    program = install.venv("jupyter_server==2.21.3", "ipykernel") / "bin" / "jupyter-server"
    argv = [program, "--ip=127.0.0.1", f"--port={port}", "--allow-root", "--FileContentsManager.delete_to_trash=False"]
    with background(argv, port=port, cwd=folder, env={"JUPYTER_TOKEN": TOKEN, "HOME": str(home)}):
        yield f"http://127.0.0.1:{port}"


def scenes(url):
    def do(method, path, /, **body):
        response = request(url, method, path, json=body, headers=OWNER)
        assert response.status < 300, response.body
        return response.json

    def folder(name):
        do("PUT", f"/api/contents/{name}", type="directory")
        return f"/api/contents/{name}"

    def file(name):
        do("PUT", path := f"{folder(name)}/a%20b.txt", type="file", format="text", content="old")
        return path

    def session(name):
        return {"path": f"{name}.ipynb", "name": name, "type": "notebook", "kernel": {"name": "python3"}}

    def saved(name):
        return f"{file(name)}/checkpoints/" + do("POST", f"/api/contents/{name}/a%20b.txt/checkpoints")["id"]

    def configured(name):
        do("PATCH", f"/api/config/{name}", theme="light", font={"size": 10}, wrap=True)
        return f"/api/config/{name}"

    text = {"type": "file", "format": "text", "content": "Zoë\n"}
    binary = {"type": "file", "format": "base64", "content": base64.b64encode(bytes(range(256))).decode()}
    never_made = {"id": str(uuid.uuid4()), "name": "never-made", "path": "never-made"}
    return [
        lambda name: Write(f"PUT /api/contents/{name}", {"type": "directory"}),
        lambda name: Write(f"PUT {folder(name)}/new.txt", text),
        lambda name: Write(f"PUT {file(name)}", text),
        lambda name: Write(f"PUT {folder(name)}/a.bin", binary),
        lambda name: Write(
            f"PUT {folder(name)}/a.ipynb",
            {"type": "notebook", "format": "json", "content": NOTEBOOK},
            ["content.metadata.title", "content.cells.0"],
        ),
        lambda name: Write(f"POST {folder(name)}", {"type": "directory"}, ["type"], never_made),
        lambda name: Write(f"POST {folder(name)}", {"type": "file", "ext": ".py"}, [], never_made),
        lambda name: Write(f"PATCH {file(name)}", {"path": f"{name}/c.txt"}, ["path"]),
        lambda name: Write(f"DELETE {file(name)}"),
        lambda name: Write(f"POST {file(name)}/checkpoints", claim={"id": "checkpoint"}),
        lambda name: Write(f"DELETE {saved(name)}"),
        lambda name: Write(
            f"PATCH {configured(name)}",
            {"theme": "dark", "font": {"size": 12}, "wrap": None},
            ["theme", "font", "wrap"],
        ),
        lambda name: Write("POST /api/sessions", session(name), ["name"], never_made),
        lambda name: Write(
            "PATCH /api/sessions/" + do("POST", "/api/sessions", **session(name))["id"],
            {"name": "renamed", "path": f"{name}-2.ipynb"},
            ["name", "path"],
        ),
        lambda name: Write("DELETE /api/sessions/" + do("POST", "/api/sessions", **session(name))["id"]),
        lambda name: Write("POST /api/kernels", {"name": "python3"}, [], never_made),
        lambda name: Write("DELETE /api/kernels/" + do("POST", "/api/kernels")["id"]),
        lambda name: Write("DELETE /api/terminals/" + do("POST", "/api/terminals", name=name)["name"]),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(jupyter, tmp_path):
    with lossy_http(jupyter) as upstream:
        credential = f"Authorization: {OWNER['Authorization']}"
        draft = suggest("--openapi", f"{upstream}/api/spec.yaml", "--upstream", upstream, "-H", credential)
        assert TOKEN not in draft
        with network_proxy(upstream, tmp_path, config=draft) as proxy:
            measure("Jupyter Server", draft, scenes(jupyter), send_http(proxy, OWNER), workers=2)
