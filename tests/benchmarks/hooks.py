"""Each hook as a client runs it, beside a bare start of Python, in a workspace of 20,000 files."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from effectcheck_observers.watch.folder import FolderWatcher
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import median, spread, table
from tests.benchmarks.watching_folders import EDITED, project
from tests.support.hooks import Agent, ending_residents, told
from tests.support.stdio import read_log

BARE, LOOK = "A bare start of Python", "A warm look at the folder, in process"
MOST = 5
"""Times a bare start. Around a command, the look at the folder comes on top."""


async def hooks(rounds, files=20_000):
    walls = defaultdict(list)
    with project(files) as work, tempfile.TemporaryDirectory() as home, ending_residents(home):
        environ = {"HOME": home, "PATH": os.environ["PATH"]}
        agent, watcher, ids = Agent(work), FolderWatcher(str(work)), itertools.count()

        def run(name, argv, data=b""):
            started = time.perf_counter()
            done = subprocess.run(argv, input=data, cwd=work, env=environ, capture_output=True, check=True)
            walls[name].append((time.perf_counter() - started) * 1000)
            return done.stdout

        def hook(name, moment, **fields):
            argv = [Path(sys.executable).with_name("effectcheck"), "hook", moment]
            return json.loads(run(name, argv, json.dumps(agent.payload(moment, **fields)).encode()) or "{}")

        def call(names, tool, args, leaves):
            fields = {"tool_name": tool, "tool_input": args, "tool_use_id": f"call-{next(ids)}"}
            hook(names[0], "before", **fields)
            agent.put(leaves)
            return told(hook(names[1], "after", **fields))

        agent.put({EDITED: b"round = 0\n"})
        call(["The first hook of a session, before a command", ""], "Bash", {"command": "ls"}, {})
        state = await watcher.look(None, time.monotonic() + 600)
        for number in range(rounds):
            run(BARE, [sys.executable, "-c", ""])
            old, new = f"round = {number}\n", f"round = {number + 1}\n"
            edit = {"file_path": EDITED, "old_string": old, "new_string": new}
            call(["Before an edit", "After an edit"], "Edit", edit, {EDITED: new.encode()})
            said = call(["Before a command", "After a command"], "Bash", {"command": "./run"}, {"out": new.encode()})
            if "did not name it: out" not in said:
                raise WrongReply(said)
            started = time.perf_counter()
            state = await watcher.look(state, time.monotonic() + 600)
            walls[LOOK].append((time.perf_counter() - started) * 1000)
            hook("The stop", "stop")
        verdicts = read_log(Path(home, ".local/state/effectcheck/ledger.db"), "--limit", str(3 * rounds))
        if [entry["status"] for entry in verdicts if entry["tool"] == "Edit"] != ["VERIFIED"] * rounds:
            raise WrongReply("an edit was not VERIFIED")
    return _table(walls, files)


def _table(walls, files):
    rows = [[name, median(walls[name]), "", "", ""] for name in (BARE, LOOK)]
    for name in ("Before an edit", "After an edit", "Before a command", "After a command"):
        has_look = "command" in name
        rounds = zip(walls[name], walls[LOOK], walls[BARE], strict=True)
        ratios = [(wall - look * has_look) / bare for wall, look, bare in rounds]
        met = "yes" if statistics.median(ratios) <= MOST else "no"
        rows.append([name, median(walls[name]), spread(ratios) + ", without the look" * has_look, MOST, met])
    for name in ("The first hook of a session, before a command", "The stop"):
        rows.append([name, median(walls[name]), "", "", ""])
    return table([f"{files:,} files", "Wall ms", "Times a bare start", "Target", "Met"], rows)
