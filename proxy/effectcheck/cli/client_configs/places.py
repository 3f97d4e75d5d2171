"""Where each client keeps its servers and its hooks: the user's own files, then the project's in the working folder."""

import os
import sys
from pathlib import Path

from effectcheck.protocols.hook.clients import CLIENTS
from effectcheck.protocols.hook.setup import hooks_file


def places() -> dict[str, list[Path]]:
    """The files that may list each client's servers.

    A client's first file is in a folder that the client makes, or else in the home folder.
    """
    home, project = Path.home(), Path.cwd()
    config = _variable("XDG_CONFIG_HOME", home / ".config")
    settings = home / "Library/Application Support" if sys.platform == "darwin" else config
    code, codex = settings / "Code/User", _variable("CODEX_HOME", home / ".codex")
    opencode = [config / "opencode", home / ".opencode", _variable("OPENCODE_CONFIG_DIR", config / "opencode")]
    opencode += [project, project / ".opencode"]
    return {
        "claude-desktop": [settings / "Claude/claude_desktop_config.json"],
        "claude-code": [_variable("CLAUDE_CONFIG_DIR", home) / ".claude.json", project / ".mcp.json"],
        "codex": [codex / "config.toml", *sorted(codex.glob("*.config.toml")), project / ".codex/config.toml"],
        "cursor": [home / ".cursor/mcp.json", project / ".cursor/mcp.json"],
        "gemini": [_variable("GEMINI_CLI_HOME", home) / ".gemini/settings.json", project / ".gemini/settings.json"],
        "opencode": [
            config / "opencode/config.json",
            _variable("OPENCODE_CONFIG", config / "opencode/opencode.json"),
            *(folder / name for folder in opencode for name in ("opencode.json", "opencode.jsonc")),
        ],
        "vscode": [
            code / "mcp.json",
            *sorted(code.glob("profiles/*/mcp.json")),
            project / ".vscode/mcp.json",
            project / ".mcp.json",
        ],
        "windsurf": [home / ".codeium/windsurf/mcp_config.json", home / ".codeium/mcp_config.json"],
    }


def hook_places(name: str) -> list[Path]:
    """Empty for a client that has no hooks."""
    if not (client := CLIENTS.get(name)):
        return []
    return [hooks_file(client, os.environ), *(Path.cwd() / file for file in client.setup.project_files)]


def is_installed(name: str) -> bool:
    """Whether this user has run the client, going by what it leaves behind."""
    first = places()[name][0]
    signs = {first, first.parent, *(file.parent for file in hook_places(name)[:1])} - {Path.home()}
    return any(map(os.path.exists, signs))


def existing(paths: list[Path]) -> list[Path]:
    """Each file once, however many names it has."""
    return list({os.path.realpath(path): path for path in paths if os.path.exists(path)}.values())


def _variable(name: str, otherwise: Path) -> Path:
    return Path(os.environ.get(name) or otherwise)
