"""The desktop-commander pack. The real server calls home, so it runs with no network."""

import base64
import json
import re
import shutil

import pytest

from tests.support import install
from tests.support.losing import Losing
from tests.support.processes import wait_until

FINISHED = "Process started with PID 7\n✅ Process 7 has finished execution"
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256))).decode()
FILES = {
    "app.py": b"A = 1\nB = 1\n",
    "dos.ini": b"\xef\xbb\xbfa=1\r\nb=2\r\n",
    "mixed.txt": b"a\r\nb\nc\n",
    "latin.txt": "café au lait\nsize = 1\n".encode("latin-1"),
    "my notes.txt": b"call Sam\n",
    "docs/precious.txt": b"precious\n",
}
WORKBOOKS = """
import xlsxwriter
for name in ("book", "chart"):
    with xlsxwriter.Workbook(f"{name}.xlsx") as book:
        sheet = book.add_worksheet("Q1")
        sheet.write_row("A1", ["item", "units"], book.add_format({"bold": True, "border": 1, "bg_color": "#FFFF00"}))
        sheet.write_row("A2", ["milk", 2, "=B2*2"])
        sheet.set_column("A:A", 22)
        sheet.freeze_panes(1, 0)
        if name == "chart":
            chart = book.add_chart({"type": "bar"})
            chart.add_series({"values": "=Q1!$B$2"})
            sheet.insert_chart("E2", chart)
"""
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home").resolve()


@pytest.fixture(scope="module")
def server(home):
    settings = {"telemetryEnabled": False, "allowedDirectories": [str(home / "other"), str(home / "work")]}
    (home / ".claude-server-commander").mkdir()
    (home / ".claude-server-commander" / "config.json").write_text(json.dumps(settings))
    (home / "work").mkdir()
    program = install.npm("@wonderwhy-er/desktop-commander@0.3.5") / "node_modules/.bin/desktop-commander"
    unshare = install.program("unshare", "It keeps the server off the network.")
    env = {"HOME": str(home), "DESKTOP_COMMANDER_DISABLE_TELEMETRY": "1"}
    with Losing([unshare, "-rn", program, "--no-onboarding"], home, cwd=home / "work", env=env) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    """By XlsxWriter, whose files are laid out as Excel's are. The server cannot open a chart of openpyxl's."""
    folder = tmp_path_factory.mktemp("workbooks")
    install.run(install.venv("xlsxwriter==3.3.7") / "bin" / "python", "-c", WORKBOOKS, cwd=folder)
    return folder


@pytest.fixture
def proxy(server, home, workbooks):
    for entry in (home / "work").iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    (home / "work" / "docs").mkdir()
    for name, content in FILES.items():
        (home / "work" / name).write_bytes(content)
    shutil.copytree(workbooks, home / "work", dirs_exist_ok=True)
    return server


def edit(path, old, new, **more):
    return "edit_block", {"file_path": path, "old_string": old, "new_string": new, **more}


def command(text):
    return "start_process", {"command": text, "timeout_ms": 20_000}


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("write_file", {"path": "new.md", "content": "Error: none\r\n✅ Zürich"}),
        ("write_file", {"path": "~/work/app.py", "content": "x\n" * 60, "mode": "rewrite"}),
        ("write_file", {"path": "app.py", "content": "B = 1\n", "mode": "append"}),
        ("write_file", {"path": "new.log", "content": "x", "mode": "append"}),
        ("write_file", {"path": "logo.svg", "content": "<svg/>"}),
        ("write_file", {"path": "logo.PNG", "content": PNG}),
        ("write_file", {"path": "plan.docx", "content": "# Plan\n\nA < B & C\r\n\tDone\n"}),
        ("write_file", {"path": "new.xlsx", "content": '[["day", "n"], ["2024-01-31", 1.5, null, true, "=B2*2"]]'}),
        ("write_file", {"path": "book.xlsx", "content": '{"Z": [["007"]], "A": [[], [2]]}', "mode": "rewrite"}),
        ("write_file", {"path": "book.xlsx", "content": '[["tea", 3], ["", 4]]', "mode": "append"}),
        ("edit_block", {"file_path": "book.xlsx", "range": "Q1!A2:B2", "content": [["2024-01-31", "=1+1"]]}),
        ("edit_block", {"file_path": "book.xlsx", "range": "Q1!B1", "content": "[[null]]"}),
        command("rm ~/work/*.txt"),
        edit("app.py", "A = 1", "A = '$&'"),
        edit("app.py", "= 1", "= 2", expected_replacements=2, range="", content=""),
        edit("app.py", "A = 1\n", ""),
        edit("dos.ini", "a=1\nb=2", "a=1\nx=0\nb=3"),
        edit("mixed.txt", "c", "d"),
        ("move_file", {"source": "docs", "destination": "manual"}),
        ("create_directory", {"path": "a/b/c"}),
        ("set_config_value", {"key": "fileReadLineLimit", "value": "500"}),
        ("set_config_value", {"key": "fileWriteLineLimit", "value": 70}),
        ("set_config_value", {"key": "blockedCommands", "value": ["sudo", "mkfs"]}),
        command("rm ~/work/app.py"),
        command("cd ~/work && rm -rf docs/ 2>&1"),
        command("mkdir -p ~/work/a/b"),
        command("cd ~/work && mv 'my notes.txt' docs"),
        command("cd ~/work && mv app.py dos.ini"),
        command("cd ~/work && mv docs manual"),
        command("cp ~/work/app.py ~/work/app.bak"),
        command("cd ~/work/docs && cp ../app.py ."),
        command("mkdir -p a b && touch a/x && echo 'A = 2' >> app.py && chmod +x app.py && ls -l"),
    ],
    ids=lambda value: str(value)[:70],
)
def test_a_write_is_failed_when_it_is_lost_and_verified_when_it_lands(proxy, tool, args):
    if args.get("path", "").endswith((".docx", ".xlsx")):  # the server loads its libraries after it starts
        wait_until(
            lambda: not proxy.call(tool, **{**args, "path": f"first-{args['path']}", "mode": "rewrite"}).is_error,
            "it has loaded",
        )
    proxy.lost_then_sent(tool, FINISHED, **args)


@pytest.mark.parametrize(
    ("tool", "args", "reason", "says"),
    [
        ("move_file", {"source": "app.py", "destination": "docs/precious.txt"}, "collateral", "the move destroyed it"),
        (*edit("app.py", "A = 2", "A = 3"), "tool_error", ""),
        (*edit("app.py", "nothing like it", "x"), "tool_error", ""),
        (*edit("app.py", "= 1", "= 2"), "tool_error", ""),
        (*edit("latin.txt", "size = 1", "size = 2"), "collateral", "latin.txt has your edit"),
        ("write_file", {"path": "a.png", "content": f"data:image/png;base64,{PNG}"}, "mismatch", "does not hold"),
        ("edit_block", {"file_path": "chart.xlsx", "range": "Q1!A2", "content": [["tea"]]}, "collateral", "the chart"),
        ("write_file", {"path": "app.py", "content": "x"}, "tool_error", ""),
        ("write_file", {"path": "~/outside.txt", "content": "x"}, "tool_error", ""),
        (*command("rm ~/work/docs 2>/dev/null"), "mismatch", "docs is still there"),
        (*command("mkdir ~/work/a/b"), "mismatch", "a/b does not exist"),
        (*command("cp ~/work/docs ~/work/copy"), "mismatch", "copy does not exist"),
        (*command("mv ~/work/app.py ~/work/none/app.py"), "mismatch", "app.py is still there"),
    ],
    ids=lambda value: str(value)[:70],
)
def test_a_fault_of_the_real_server_is_caught(proxy, tool, args, reason, says):
    reply = proxy.call(tool, **args)
    assert (reply.status, reply.reason, reply.is_error) == ("FAILED", reason, True), reply.texts
    assert says in reply.verdict["summary"]


def test_a_command_that_is_still_at_work_or_only_reads_raises_no_alarm(proxy):
    tool, args = command("rm -r ~/work/docs")
    assert proxy.lost(tool, "⏳ Process is running.", **args).reason == "undecidable"
    assert proxy.call(tool, **command("rm -f ~/work/missing")[1]).reason == "no_match"
    assert proxy.call(tool, **command("grep -n 'A = 1' app.py")[1]).verdict is None


@pytest.mark.parametrize("tool", ["kill_process", "force_terminate"])
def test_a_process_must_be_gone(proxy, tool):
    started = proxy.call("start_process", command="sleep 60", timeout_ms=200)
    proxy.lost_then_sent(tool, pid=int(re.search(r"PID (\d+)", started.texts[0])[1]))
