"""All that differs between coding agents: how each is known, its tools, its answers, and where its hooks are set up."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

Moment = Literal["before", "after", "stop"]

TEXT, PLAIN_TEXT, EVENT = "<text>", "<text without values>", "<event>"
"""What an answer is filled in with."""


# The kinds of tool. Each field names the argument that holds it.


class Write(Struct, frozen=True):
    path: str
    content: str


class Edit(Struct, frozen=True):
    path: str
    old: str
    new: str
    every_match: str = ""
    edits: str = ""
    """A list, where one call makes several edits. Its items have the other arguments."""


class Patch(Struct, frozen=True):
    """Any number of files, between `*** Begin Patch` and `*** End Patch`."""

    text: str


class Delete(Struct, frozen=True):
    path: str


class Shell(Struct, frozen=True):
    command: str
    folder: str = ""


class Unchecked(Struct, frozen=True):
    """It writes, but its arguments do not say what must come of it."""


Tool = Write | Edit | Patch | Delete | Shell | Unchecked
Answer = Mapping[str, Any]


class Answers(Struct, frozen=True, kw_only=True):
    tell: Answer
    """After a call: the model gets the text beside the tool's result."""
    fail: Answer
    """After a call: the model gets the text as the call's error."""
    hold: Answer
    """At the stop: the model gets the text, and goes on."""
    notify: Answer
    """The user gets the text. Where this is empty, it goes only to stderr."""
    needs_json: bool = False
    """Empty output may be taken for a broken hook."""


class Setup(Struct, frozen=True, kw_only=True):
    folders: tuple[str, ...]
    """The user's folder for this client is the first of these whose variable is set."""
    file: str
    """In that folder. One that ends in .js is a plugin."""
    project_files: tuple[str, ...] = ()
    """Where a project may have hooks of its own."""
    more_files: tuple[str, ...] = ()
    """Patterns for the other files in the user's folder whose hooks it runs, such as those of its plugins."""
    more_project_files: tuple[str, ...] = ()
    root: Mapping[str, Any] = {}
    """What the file needs beside `hooks`."""
    grouped: bool = True
    """Whether an event lists groups, each with a matcher and its `hooks`, and not the hooks themselves."""
    matches: bool = True
    """Whether a matcher spares the hook the calls of other tools."""
    ticks_a_second: int = 1
    """The unit of `timeout`."""
    stop_keys: Mapping[str, Any] = {}
    shared: bool = False
    """Other clients run the hooks in this file too, so its commands must not name a client."""
    users_step: str = ""
    """What only the user can do before the hooks run."""


class Client(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    events: Mapping[Moment, str]
    failure_event: str = ""
    """It comes in place of the event after, when the tool fails."""
    edit_event: str = ""
    """It comes after an edit too, and is where users run a formatter."""
    tool_aliases: tuple[str, ...] = ()
    """Other names by which a hook's matcher may pick its file tool."""
    known_by: tuple[str, ...] = ()
    """Keys of a payload, or names of events, that no client further down the table sends."""
    tools: Mapping[str, Tool]
    mcp_prefix: str
    """A pattern for the start of an MCP tool's name. Such a call is its proxy's to judge."""
    script_call_prefix: str = ""
    """The start of the id of a call that a script makes. The model may never see its result."""
    says_if_held: bool = True
    """Whether `stop_hook_active` is false only at the first stop of a turn."""
    cut_short: tuple[str, ...] = ()
    """The values of a stop's `status` which say that it was not the agent that chose to stop."""
    is_editor: bool = False
    """It may format a file as it saves it, or save the user's own changes with it."""
    trims_lines: bool = False
    """It may drop the spaces at the ends of the lines that it is sent."""
    path_marks: tuple[str, ...] = ()
    """It may take one of these off the start of a path."""
    edits_in_parallel: bool = False
    """If not, an edit that is still open when the next call begins has most likely failed."""
    own_files: tuple[str, ...] = ()
    """What it writes to in the workspace while a command runs."""
    answers: Answers
    setup: Setup


_CONTEXT = {"hookSpecificOutput": {"hookEventName": EVENT, "additionalContext": TEXT}}
_PLAIN_CONTEXT = {"hookSpecificOutput": {"hookEventName": EVENT, "additionalContext": PLAIN_TEXT}}
_BLOCK = {"decision": "block", "reason": TEXT}
_MESSAGE = {"systemMessage": TEXT}
_USUAL_ANSWERS = Answers(tell=_CONTEXT, fail=_BLOCK, hold=_BLOCK, notify=_MESSAGE)
_USUAL_EVENTS: Mapping[Moment, str] = {"before": "PreToolUse", "after": "PostToolUse", "stop": "Stop"}

_CURSOR = Client(
    name="cursor",
    title="Cursor",
    events={"before": "preToolUse", "after": "postToolUse", "stop": "stop"},
    failure_event="postToolUseFailure",
    edit_event="afterFileEdit",
    known_by=("cursor_version", "conversation_id", "workspace_roots"),
    tools={
        "Write": Write("file_path", "content"),
        "Delete": Delete("file_path"),
        "Shell": Shell("command", "working_directory"),
    },
    mcp_prefix="MCP:",
    says_if_held=False,
    cut_short=("aborted", "error"),
    is_editor=True,
    answers=Answers(
        tell={"additional_context": TEXT},
        fail={"additional_context": TEXT},
        hold={"followup_message": TEXT},
        notify={},
        needs_json=True,
    ),
    setup=Setup(
        folders=("$HOME/.cursor",),
        file="hooks.json",
        project_files=(".cursor/hooks.json",),
        root={"version": 1},
        grouped=False,
        stop_keys={"loop_limit": None},  # --max-blocks is the limit
    ),
)

_GEMINI = Client(
    name="gemini",
    title="Gemini CLI",
    events={"before": "BeforeTool", "after": "AfterTool", "stop": "AfterAgent"},
    known_by=("BeforeTool", "AfterTool", "AfterAgent"),
    tools={
        "write_file": Write("file_path", "content"),
        "replace": Edit("file_path", "old_string", "new_string", every_match="allow_multiple"),
        "run_shell_command": Shell("command", "dir_path"),
    },
    mcp_prefix="mcp_",
    says_if_held=False,
    path_marks=("@",),
    answers=_USUAL_ANSWERS,
    setup=Setup(
        folders=("$GEMINI_CLI_HOME/.gemini", "$HOME/.gemini"),
        file="settings.json",
        project_files=(".gemini/settings.json",),
        more_files=("extensions/*/hooks/hooks.json",),
        ticks_a_second=1000,
        users_step="Gemini CLI runs hooks only in a folder that you have trusted. Answer its prompt when it asks.",
    ),
)

_CODEX = Client(
    name="codex",
    title="Codex",
    events=_USUAL_EVENTS,
    tool_aliases=("Edit", "Write"),
    known_by=("turn_id",),
    tools={"apply_patch": Patch("command"), "Bash": Shell("command")},
    mcp_prefix="mcp__",
    script_call_prefix="exec-",
    # Context becomes a developer message. It is also all that gets past a script which catches the error.
    answers=Answers(tell=_PLAIN_CONTEXT, fail=_BLOCK | _PLAIN_CONTEXT, hold=_BLOCK, notify=_MESSAGE),
    setup=Setup(
        folders=("$CODEX_HOME", "$HOME/.codex"),
        file="hooks.json",
        project_files=(".codex/hooks.json",),
        more_files=("config.toml",),
        more_project_files=(".codex/config.toml",),
        users_step="Codex silently skips hooks that you have not trusted. Start it, and trust them with /hooks.",
    ),
)

_VSCODE = Client(
    name="vscode",
    title="VS Code",
    events=_USUAL_EVENTS,
    known_by=("timestamp", "hookEventName"),
    tools={
        "create_file": Write("filePath", "content"),
        "replace_string_in_file": Edit("filePath", "oldString", "newString"),
        "multi_replace_string_in_file": Edit("filePath", "oldString", "newString", edits="replacements"),
        "apply_patch": Patch("input"),
        "run_in_terminal": Shell("command"),
        "insert_edit_into_file": Unchecked(),
        "edit_notebook_file": Unchecked(),
        "editFiles": Unchecked(),
    },
    mcp_prefix="mcp_",
    is_editor=True,
    answers=Answers(
        tell=_CONTEXT,
        fail=_BLOCK,
        # Its own harness reads the inner decision, and the Copilot runtime the outer one.
        hold=_BLOCK | {"hookSpecificOutput": {"hookEventName": "Stop", **_BLOCK}},
        notify=_MESSAGE,
    ),
    setup=Setup(
        folders=("$HOME/.copilot",),
        file="hooks/effectcheck.json",
        project_files=(".github/hooks/effectcheck.json",),
        more_files=("hooks/*.json", "../.claude/settings.json"),
        more_project_files=(".github/hooks/*.json", ".claude/settings*.json"),
        grouped=False,
        matches=False,
    ),
)

_OPENCODE = Client(
    name="opencode",
    title="opencode",
    events={"before": "tool.execute.before", "after": "tool.execute.after", "stop": "session.stop"},
    known_by=("tool.execute.before", "tool.execute.after", "session.stop"),
    tools={
        "write": Write("filePath", "content"),
        "edit": Edit("filePath", "oldString", "newString", every_match="replaceAll"),
        "apply_patch": Patch("patchText"),
        "bash": Shell("command", "workdir"),
    },
    mcp_prefix=".+_",
    edits_in_parallel=True,
    answers=_USUAL_ANSWERS,
    setup=Setup(folders=("$XDG_CONFIG_HOME/opencode", "$HOME/.config/opencode"), file="plugins/effectcheck.js"),
)

_CLAUDE_CODE = Client(
    name="claude-code",
    title="Claude Code",
    events=_USUAL_EVENTS,
    failure_event="PostToolUseFailure",
    tools={
        "Write": Write("file_path", "content"),
        "Edit": Edit("file_path", "old_string", "new_string", every_match="replace_all"),
        "MultiEdit": Edit("file_path", "old_string", "new_string", every_match="replace_all", edits="edits"),
        "Bash": Shell("command"),
        "NotebookEdit": Unchecked(),
    },
    mcp_prefix="mcp__",
    trims_lines=True,
    own_files=(".claude/settings.local.json",),
    answers=_USUAL_ANSWERS,
    setup=Setup(
        folders=("$CLAUDE_CONFIG_DIR", "$HOME/.claude"),
        file="settings.json",
        project_files=(".claude/settings.json", ".claude/settings.local.json"),
        more_files=("plugins/cache/*/*/*/hooks/hooks.json",),
        shared=True,
        users_step="Claude Code runs hooks only in a folder that you have trusted. Review them with /hooks.",
    ),
)

CLIENTS = {client.name: client for client in (_CURSOR, _GEMINI, _CODEX, _VSCODE, _OPENCODE, _CLAUDE_CODE)}


def client_of(payload: Mapping[str, Any], name: str | None = None) -> Client:
    """The one that is named, or else the one that sends such payloads."""
    if name in CLIENTS:
        return CLIENTS[name]
    marks = {*payload, str(payload.get("hook_event_name"))}
    return next((client for client in CLIENTS.values() if marks.intersection(client.known_by)), _CLAUDE_CODE)
