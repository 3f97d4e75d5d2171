"""Files in a test's own home folder, and commands that run in this process."""

import json

from effectcheck.cli.main import main

VARIABLES = (
    *("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
    *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
)
"""Those that move a client's files out of the home folder."""


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((data if isinstance(data, str) else json.dumps(data, indent=2)).encode())
    return path


def run(*argv):
    return main([str(word) for word in argv])
