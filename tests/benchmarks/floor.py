"""The steps that no verified write can do without, and nothing else: `floor.py SERVER...`, on stdio.

It takes the turn in the ledger, looks, stores the intent, forwards, looks again and stores the verdict, with our own
observer and ledger. It has no rules, no redaction, no claims, no log and no time limit, and handles no fault.
"""

import asyncio
import gc
import subprocess
import sys
import time
from pathlib import Path

import msgspec

from effectcheck import Look
from effectcheck.config.settings import Settings
from effectcheck.core.records import Entry, Intent
from effectcheck.core.verdict import Layers, Mode, Reason, Status, Verdict
from effectcheck.engine.entries import new_id
from effectcheck.entrances.stdio.pipes import Reader, Writer
from effectcheck.ledger import open_ledger
from effectcheck_observers.file import FileObserver, FileQuery, FileSource

TEXT = frozenset({"text"})


async def relay(command):
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    to_server, to_client = Writer(server.stdin.fileno()), Writer(1)
    ledger, notes = open_ledger(Settings(ledger="ledger.db"), create=True), FileObserver(FileSource("notes"), Path())
    loop, awaited, tasks = asyncio.get_running_loop(), {}, set()

    def send(writer, line):
        writer.write(line)
        loop.call_soon(writer.flush)

    async def write(line, request):
        tool, args = request["params"]["name"], request["params"]["arguments"]
        query, look = FileQuery(f"{args['name']}.txt"), Look(TEXT, time.monotonic() + 5)
        call, subjects = {"id": new_id(time.time()), "run": "floor", "tool": tool}, (notes.subject(query),)
        await ledger.take_turn(call["id"], subjects, 1)
        before = await notes.observe(query, look)
        intent = Intent(**call, wire="mcp", started=time.time(), mode=Mode.ENFORCE, args=args, subjects=subjects)
        await ledger.begin(intent)

        send(to_server, line)
        reply = await awaited.setdefault(request["id"], loop.create_future())

        after = await notes.observe(query, look)
        status = Status.VERIFIED if after.fields["text"] == args["body"] else Status.FAILED
        found = {"status": status, "reason": Reason.OBSERVED, "layers": Layers("OK", "OK", status, Status.UNKNOWN)}
        verdict = Verdict(**call, **found, scope="request", changed=before != after, summary="")
        seen = [before.fields, after.fields]
        await ledger.finish(Entry(intent=intent, verdict=verdict, ended=time.time(), observations=seen))
        ledger.leave_turn(call["id"])
        reply["result"]["_meta"] = {"effectcheck/verdict": verdict}
        send(to_client, msgspec.json.encode(reply))

    def from_client(lines):
        for line in lines:
            if (request := msgspec.json.decode(line))["method"] == "tools/call":
                tasks.add(task := loop.create_task(write(line, request)))
                task.add_done_callback(tasks.discard)
            else:
                send(to_server, line)

    def from_server(lines):
        for line in lines:
            if waiting := awaited.pop((reply := msgspec.json.decode(line))["id"], None):
                waiting.set_result(reply)
            else:
                send(to_client, line)

    Reader(server.stdout.fileno(), from_server)
    await Reader(0, from_client).ended.wait()
    await ledger.close()


if __name__ == "__main__":
    gc.freeze()  # as the proxy does
    gc.set_threshold(10_000)
    asyncio.run(relay(sys.argv[1:]))
