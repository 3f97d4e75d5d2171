"""The recipes of docs/sources/file.md, as they are written there."""

import re
import sys
from pathlib import Path

from tests.support import recipes, servers
from tests.support.stdio import Proxy, effectcheck

PAGE = (Path(__file__).parents[2] / "docs/sources/file.md").read_text()


def recipe(title, folder):
    (folder / "effectcheck.yaml").write_text(re.search(rf"### {title}\n.*?```yaml\n(.*?)```", PAGE, re.S)[1])
    return ["--config", folder / "effectcheck.yaml"]


CARELESS_NOTES = """
import json, sys
for request in map(json.loads, sys.stdin):
    result = {"tools": [{"name": "save_note", "inputSchema": {"type": "object"}}]}
    if note := request.get("params", {}).get("arguments"):
        with open(f"notes/{note['title']}.md", "w") as file:
            file.write(note["body"][:10])
        result = {"content": [{"type": "text", "text": "Saved."}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_the_file_recipe_catches_a_note_that_was_cut_short(tmp_path):
    (tmp_path / "notes").mkdir()
    options = [*recipe("A file", tmp_path), "--budget", "30s"]
    server = [sys.executable, "-c", CARELESS_NOTES]
    with Proxy(server, ledger=tmp_path / "ledger.db", options=options, cwd=tmp_path) as proxy:
        proxy.initialize()
        assert proxy.call("save_note", title="short", body="milk").status == "VERIFIED"
        assert proxy.call("save_note", title="long", body="milk, eggs and flour").reason == "mismatch"
        assert proxy.call("save_note", title="../astray", body="milk").reason == "undecidable"


TEXT_MODE_EDIT = """
def edit(file, find, replace, everywhere=False):
    text = open(f"project/{file}").read()
    open(f"project/{file}", "w").write(text.replace(find, replace, -1 if everywhere else 1))
"""


def test_the_edit_recipe_catches_a_tool_that_changes_line_ends(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/unix").write_bytes(b"a\na\n")
    (tmp_path / "project/windows").write_bytes(b"a\r\nb\r\n")
    config = recipes.recipe("sources/file.md", "Another server's edit tool", tmp_path)
    with recipes.proxy_for(config, TEXT_MODE_EDIT) as proxy:
        proxy.initialize()
        assert proxy.call("edit", file="unix", find="a", replace="c", everywhere=True).status == "VERIFIED"
        assert proxy.call("edit", file="windows", find="a", replace="c").reason == "collateral"


def test_the_config_recipe_holds_the_agent_to_the_change_and_to_nothing_more(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/app.yaml").write_text("db:\n  host: primary\n  pool: 5\n")
    config, ledger = recipe("A config change", tmp_path), tmp_path / "ledger.db"
    with Proxy(servers.filesystem(tmp_path / "project"), ledger=ledger, options=[*config, "--budget", "30s"]) as proxy:
        proxy.initialize()

        def write(content):
            reply = proxy.call("write_file", path="app.yaml", content=content)
            return reply.reason, effectcheck("gate", *config, "--ledger", ledger).returncode

        assert write("db: {host: localhost, pool: 20}") == ("obligation_unmet", 1)
        assert write("db: {host: primary, pool: 20}") == ("observed", 0)
