"""The pack for mcp-server-git. It holds each tool to what the git command of its name would have done."""

from pathlib import Path

from effectcheck.core.pack import Pack, ToolShape
from effectcheck_observers.packs.git.functions import FUNCTIONS
from effectcheck_observers.packs.git.observer import ServerRepositories, locate

PACK = Pack(
    describe="mcp-server-git: add, commit, reset, branch and checkout, checked in the repository",
    rules=Path(__file__).with_name("rules.yaml"),
    tools={
        "git_add": ToolShape(("repo_path", "files")),
        "git_commit": ToolShape(("repo_path", "message")),
        "git_reset": ToolShape(("repo_path",)),
        "git_create_branch": ToolShape(("repo_path", "branch_name"), ("base_branch",)),
        "git_checkout": ToolShape(("repo_path", "branch_name")),
        "git_init": ToolShape(("repo_path",)),
        "git_status": ToolShape(("repo_path",)),
        "git_diff_unstaged": ToolShape(("repo_path",), ("context_lines",)),
        "git_diff_staged": ToolShape(("repo_path",), ("context_lines",)),
        "git_diff": ToolShape(("repo_path", "target"), ("context_lines",)),
        "git_log": ToolShape(("repo_path",), ("max_count", "start_timestamp", "end_timestamp")),
        "git_show": ToolShape(("repo_path", "revision")),
        "git_branch": ToolShape(("repo_path", "branch_type"), ("contains", "not_contains")),
    },
    min_tools=4,
    sources={"git": ServerRepositories},
    locate=locate,
    functions=lambda: FUNCTIONS,
)
