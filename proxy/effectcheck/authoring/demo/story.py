"""What the demo does and prints. Each verdict comes from the proxy, and each claim from its ledger."""

import asyncio
import json
import os
import shutil
import sys
import textwrap
from contextlib import aclosing
from pathlib import Path
from typing import Any

from effectcheck.authoring.demo.client import Client, connected
from effectcheck.config.settings import Settings
from effectcheck.ledger import open_ledger

_FILES = {"app.ini": b"a=1\r\nb=2\r\nc=3\r\n", "menu.txt": b"caf\xe9\nprice=3\n", "draft": b"new", "report": b"final"}
_CALLS: list[tuple[str, str, dict[str, Any]]] = [
    ("Write a note", "write_file", {"path": "note.txt", "content": "Call the bank.\n"}),
    ("Write a note with accents", "write_file", {"path": "note.txt", "content": "Réunion à Genève\n"}),
    ("Edit a Windows file", "edit_file", {"path": "app.ini", "edits": [{"oldText": "b=2", "newText": "b=9"}]}),
    ("Edit a Latin-1 file", "edit_file", {"path": "menu.txt", "edits": [{"oldText": "=3", "newText": "=4"}]}),
    ("Move onto a name in use", "move_file", {"source": "draft", "destination": "report"}),
]
_TICKET_CALLS: list[tuple[str, str, dict[str, Any]]] = [
    ("Rename a ticket", "update_ticket", {"id": 7, "title": "Login fails on Safari"}),
    ("Raise its priority", "update_ticket", {"id": 7, "priority": "high"}),
    ("Add a label", "add_label", {"id": 7, "label": "urgent"}),
]
_RUNS = 9
_COLOURS = {"VERIFIED": "32", "FAILED": "31", "CONFLICT": "31", "UNKNOWN": "33"}


class Story:
    def __init__(self, folder: Path, ledger: Path) -> None:
        self._folder = folder
        self._ledger = ledger
        self._options = ("--ledger", str(ledger), "--budget", "20s")

    def with_no_rule(self) -> None:
        print("1. A ticket server that effectcheck has no rule for, behind `effectcheck proxy` with no config.\n")
        with connected("tickets", self._folder, *self._options, "--run", "demo") as client:
            for title, tool, arguments in _TICKET_CALLS:
                self._show(title, client.call(tool, arguments))

    def with_a_pack(self) -> None:
        print("2. A file server with the tools of a well-known one, for which effectcheck has rules.\n")
        for name, data in _FILES.items():
            (self._folder / name).write_bytes(data)
        with connected("files", self._folder, *self._options, "--run", "demo") as client:
            for title, tool, arguments in _CALLS:
                self._show(title, client.call(tool, arguments))

    def the_wrong_sum(self) -> None:
        print(f"3. {_RUNS} runs each read orders.json and write its total to summary.json. Every write works.")
        print("   One obligation in a config says what the total must be.\n")
        config = shutil.copy(Path(__file__).with_name("effectcheck.yaml"), self._folder)
        passed = 0
        self._write_orders(1)  # ahead of the proxy, whose start is that of run 1
        with connected(
            "files", self._folder, *self._options, "-c", config, "--run", "demo-1", "--caller-runs"
        ) as client:
            for number in range(1, _RUNS + 1):
                run = f"demo-{number}"
                self._write_orders(number)
                orders = json.loads(client.call("read_text_file", {"path": "orders.json"}, run)["content"][0]["text"])
                amounts = [order["amount"] for order in orders]
                total = sum(amounts[:-1] if number == _RUNS else amounts)  # the model's slip
                result = client.call("write_file", _summary(total), run)
                status = _gate(client, run)
                passed += status == "VERIFIED"
                print(f"   run {number}: wrote {total:>3}   gate: {_coloured(status)}")
            print(f"\n   The gate passed {passed} of {_RUNS}.\n")
            self._show(f"Run {_RUNS} left an order out", result, layers=True)
            self._show(f"Run {_RUNS} tries again", client.call("write_file", _summary(sum(amounts)), run), layers=True)
            print(f"   The gate now says {_coloured(_gate(client, run))}, and the ledger keeps the failure.")

    def _write_orders(self, run: int) -> None:
        (self._folder / "orders.json").write_text(json.dumps([{"amount": n * run} for n in (12, 30, 7)]))

    def _show(self, title: str, result: dict[str, Any], *, layers: bool = False) -> None:
        verdict = result["_meta"]["effectcheck/verdict"]
        print(f"   {title}")
        print(f"     the tool said     {asyncio.run(self._claim(verdict['id']))}")
        reason = " (suspect)" if verdict["reason"] == "suspect" else ""
        lines = textwrap.wrap(f"{verdict['status']}{reason}: {verdict['summary']}", 76)
        seen = ("\n" + " " * 23).join(lines).replace(verdict["status"], _coloured(verdict["status"]), 1)
        print(f"     effectcheck saw   {seen}")
        if layers:
            print(" " * 23 + ", ".join(f"{layer} {status}" for layer, status in verdict["layers"].items()))
        print()

    async def _claim(self, call: str) -> str:
        async with aclosing(open_ledger(Settings(ledger=str(self._ledger)), create=False)) as ledger:
            return str((await ledger.revisions(call))[-1].claim["text"])


def _summary(total: int) -> dict[str, str]:
    return {"path": "summary.json", "content": json.dumps({"total": total})}


def _gate(client: Client, run: str) -> str:
    return str(client.call("effectcheck_status", {}, run)["structuredContent"]["status"])


def _coloured(status: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR")
    return status if plain else f"\033[1;{_COLOURS[status]}m{status}\033[0m"
