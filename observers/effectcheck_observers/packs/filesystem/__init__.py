"""The pack for the official MCP filesystem server. It holds each tool to what its description promises."""

from effectcheck.core.pack import PackCode
from effectcheck_observers.packs.arguments import takes
from effectcheck_observers.packs.filesystem.disk import ServerDisk, locate

CODE = PackCode(
    sources={"disk": ServerDisk},
    locate=locate,
    functions=lambda: {"takes": takes},
)
