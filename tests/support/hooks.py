"""Plays a coding agent against `effectcheck hook`, with the payloads that its documentation gives."""

import itertools
import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.processes import PATIENCE_SECONDS
from tests.support.stdio import EFFECTCHECK

_USUAL_EVENTS = {"before": "PreToolUse", "after": "PostToolUse", "stop": "Stop"}
EVENTS = {
    "claude-code": _USUAL_EVENTS | {"failure": "PostToolUseFailure"},
    "codex": _USUAL_EVENTS,
    "vscode": _USUAL_EVENTS,
    "gemini": {"before": "BeforeTool", "after": "AfterTool", "stop": "AfterAgent"},
    "cursor": {"before": "preToolUse", "after": "postToolUse", "stop": "stop", "failure": "postToolUseFailure"},
    "opencode": {"before": "tool.execute.before", "after": "tool.execute.after", "stop": "session.stop"},
}
WRITES = {
    "claude-code": ("Write", {"file_path": "f", "content": "x\n"}),
    "codex": ("apply_patch", {"command": "*** Begin Patch\n*** Add File: f\n+x\n*** End Patch"}),
    "gemini": ("write_file", {"file_path": "f", "content": "x\n"}),
    "cursor": ("Write", {"file_path": "f", "content": "x\n"}),
    "vscode": ("create_file", {"filePath": "f", "content": "x\n"}),
    "opencode": ("write", {"filePath": "f", "content": "x\n"}),
}
SHELLS = {"gemini": "run_shell_command", "cursor": "Shell", "vscode": "run_in_terminal", "opencode": "bash"}


def as_process(argv, data, cwd):
    done = subprocess.run([EFFECTCHECK, *argv], input=data, cwd=cwd, capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Agent:
    def __init__(self, work: Path, client="claude-code", *, options=(), session="session-1", run=as_process):
        self.work, self.client, self.options, self.session, self._run = work, client, options, session, run
        self._ids = itertools.count()

    def hook(self, moment, *options, **fields):
        payload = self.payload(moment, **fields)
        argv = ["hook", "after" if moment == "failure" else moment, *map(str, (*self.options, *options))]
        return json.loads(self._run(argv, json.dumps(payload).encode(), self.work) or "{}")

    def payload(self, moment, **fields):
        common = {"session_id": self.session, "cwd": str(self.work)}
        own = {
            "claude-code": common | {"permission_mode": "default", "transcript_path": "/nowhere/t.jsonl"},
            "codex": common | {"permission_mode": "default", "turn_id": "turn-1", "model": "m"},
            "cursor": {"conversation_id": self.session, "cwd": "", "workspace_roots": [str(self.work)]},
            "opencode": common,
        }.get(self.client, common | {"timestamp": "2027-01-15T12:00:00.000Z"})
        return own | {"hook_event_name": EVENTS[self.client][moment]} | fields

    def begin(self, tool, args, **more):
        """Returns the fields with which to end the call."""
        call = {"tool_name": tool, "tool_input": args}
        call |= ({} if self.client == "gemini" else {"tool_use_id": f"call-{next(self._ids)}"}) | more
        assert self.hook("before", **call) == {}
        return call

    def end(self, call, moment="after", **more):
        return self.hook(moment, **{"tool_response": "Done."} | call | more)

    def call(self, tool, args, leaves=None, **more):
        """`leaves` has the bytes that the tool leaves in each file, or None where it leaves no file."""
        call = self.begin(tool, args)
        self.put(leaves or {})
        return self.end(call, **more)

    def put(self, files):
        for name, data in files.items():
            path = self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if data is None else path.write_bytes(data)

    def begin_shell(self, command):
        return self.begin(SHELLS.get(self.client, "Bash"), {"command": command})

    def shell(self, command, really=None):
        call = self.begin_shell(command)
        subprocess.run(really or command, shell=True, cwd=self.work, check=True)
        return self.end(call)

    def stop(self, *options, again=False):
        return self.hook("stop", *options, **({} if self.client == "cursor" else {"stop_hook_active": again}))


def told(answer):
    """What the model gets, in whichever form."""
    context = answer.get("hookSpecificOutput", {}).get("additionalContext")
    return answer.get("reason") or context or answer.get("additional_context") or answer.get("followup_message") or ""


def residents(state):
    """The resident processes of this state folder."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        *_, role, address = ["", "", *(process.info["cmdline"] or ())]
        if role == "hook-resident" and Path(address).is_relative_to(state):
            found.append(process)
    return found


@contextmanager
def ending_residents(state=None):
    try:
        yield
    finally:
        for process in residents(state or os.environ["XDG_STATE_HOME"]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
