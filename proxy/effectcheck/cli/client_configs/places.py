"""Where each client keeps its servers: the user's own files, then those of the project in the working folder."""

import os
import sys
from pathlib import Path


def places() -> dict[str, list[Path]]:
    home, project = Path.home(), Path.cwd()
    if sys.platform == "darwin":
        settings = home / "Library/Application Support"
    else:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    code = settings / "Code/User"
    return {
        "claude-desktop": [settings / "Claude/claude_desktop_config.json"],
        "claude-code": [Path(os.environ.get("CLAUDE_CONFIG_DIR") or home) / ".claude.json", project / ".mcp.json"],
        "cursor": [home / ".cursor/mcp.json", project / ".cursor/mcp.json"],
        "vscode": [
            code / "mcp.json",
            *sorted(code.glob("profiles/*/mcp.json")),
            project / ".vscode/mcp.json",
            project / ".mcp.json",
        ],
    }
