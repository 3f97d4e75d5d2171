"""Each hook as a client runs it, beside a bare start of Python, in a workspace of 20,000 files."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from effectcheck_observers.watch.folder import FolderWatcher
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import Row
from tests.benchmarks.watching import EDITED, project
from tests.support.hooks import Agent, ending_residents, told
from tests.support.stdio import read_log

BARE, LOOK = "A bare start of Python", "A warm look at the folder, in process"


async def hooks(rounds, files=20_000):
    walls, rounds = defaultdict(list), 3 * rounds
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
        call(["", ""], "Bash", {"command": "ls"}, {})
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
        verdicts = read_log(Path(home, ".local/state/effectcheck/ledger.db"), "--limit", str(3 * rounds))
        if [entry["status"] for entry in verdicts if entry["tool"] == "Edit"] != ["VERIFIED"] * rounds:
            raise WrongReply("an edit was not VERIFIED")
    return _rows(walls)


def _rows(walls):
    """Each is of the slower hook, before or after. Around a command, the look at the folder is allowed on top."""
    edit = list(map(max, walls["Before an edit"], walls["After an edit"]))
    command = map(max, walls["Before a command"], walls["After a command"])
    beyond_the_look = [wall - look for wall, look in zip(command, walls[LOOK], strict=True)]
    return [
        Row("Hook on an edit, wall time", "starting Python", edit, walls[BARE], "ms", 5),
        Row("Hook on a command, less its look", "starting Python", beyond_the_look, walls[BARE], "ms", 5),
    ]
