"""The pack for mcp-server-git. It holds each tool to what the git command of its name would have done."""

from effectcheck.core.pack import PackCode
from effectcheck_observers.packs.git.functions import FUNCTIONS
from effectcheck_observers.packs.git.observer import ServerRepositories, locate

CODE = PackCode(
    sources={"git": ServerRepositories},
    locate=locate,
    functions=lambda: FUNCTIONS,
)
