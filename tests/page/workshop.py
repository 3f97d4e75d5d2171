"""A ledger of real work on files, rows and tickets, through the real proxy and the official filesystem server."""

import sqlite3
import sys
from contextlib import closing

from tests.page import desk_server
from tests.support import servers
from tests.support.losing import Losing
from tests.support.stdio import Proxy, effectcheck

DEEP = "a/very/long/way/down/through/many/folders/that/all/have/the/same/names"
ODD = "odd\u202e\n" + "name " * 20 + "<b>.txt"
LINES = "".join(f"строка {number}\n" for number in range(1, 2001))


def record(folder, ledger=None):
    """The run `shop` is closed after its work on files, and its name is then used for work that no rule covers."""
    folder, ledger = folder.resolve(), ledger or folder / "ledger.db"
    work = folder / "work"
    for name in (f"east/{DEEP}", f"west/{DEEP}", "src/drafts"):
        (work / name).mkdir(parents=True)
    for name, text in {"src/app.ini": "[app]\r\nopen=yes\r\n", "src/drafts/a.tmp": "", "src/drafts/b.tmp": ""}.items():
        (work / name).write_bytes(text.encode())
    (work / "Отчёт.txt").write_text("привет, мир\n")
    (work / "long.txt").write_text(LINES)
    (work / "long.ini").write_bytes(LINES.encode() + b"open=yes\r\nend\n")

    with Losing(servers.filesystem(work), folder, options=("--run", "shop", "--ledger", ledger)) as files:

        def write(name, content, *, lost=False):
            return (files.lost if lost else files.call)("write_file", path=str(work / name), content=content).status

        def edit(name):
            return files.call("edit_file", path=str(work / name), edits=[{"oldText": "yes", "newText": "no"}]).status

        statuses = [
            write(f"east/{DEEP}/notes.txt", "x"),
            write(f"west/{DEEP}/notes.txt", "x"),
            write(ODD, "its content"),
            write("Отчёт.txt", "привет, друг\n", lost=True),
            write("long.txt", LINES.replace("строка 1500\n", "строка 1500, новая\n"), lost=True),
            edit("long.ini"),
            edit("src/app.ini"),
            write("src/app.ini", "[app]\r\nopen=no\r\n"),
        ]
        assert statuses == ["VERIFIED"] * 3 + ["FAILED"] * 4 + ["VERIFIED"]
    effectcheck("runs", "close", "shop", "--ledger", ledger).check_returncode()

    with desk(folder, ledger, "--run", "shop") as tools:
        assert tools.call("update_ticket", id=7, title="Printer").status == "VERIFIED"
        assert tools.call("update_ticket", id=7, priority="high").reason == "suspect"
    with desk(folder, ledger, "--run", "shop", *watching(folder)) as tools:
        tools.call("refund", order=1)
        tools.call("tidy")
    return ledger


def watching(folder):
    """Makes a database, and gives the options that watch it and the folder `work`."""
    with closing(sqlite3.connect(folder / "shop.db")) as shop, shop:
        shop.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, status TEXT)")
        shop.executemany("INSERT INTO orders VALUES (?, ?, 'paid')", enumerate(["Ada", "<i>Bo</i>", "Cy"], 1))
    return "--watch", "work", "--watch", "sqlite:///shop.db"


def desk(folder, ledger, *options):
    options = (*options, "--budget", "20s")
    proxy = Proxy([sys.executable, "-S", desk_server.__file__], ledger=ledger, options=options, cwd=folder)
    proxy.initialize()
    proxy.tools()
    return proxy
