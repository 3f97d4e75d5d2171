"""The pack for the official MCP filesystem server. It holds each tool to what its description promises."""

from pathlib import Path

from effectcheck.core.pack import Pack, ToolShape
from effectcheck_observers.packs.arguments import takes
from effectcheck_observers.packs.filesystem.disk import ServerDisk, locate

PACK = Pack(
    describe="@modelcontextprotocol/server-filesystem: writes, edits, moves and new folders, checked on the disk",
    rules=Path(__file__).with_name("rules.yaml"),
    tools={
        "write_file": ToolShape(("path", "content")),
        "edit_file": ToolShape(("path", "edits"), ("dryRun",)),
        "move_file": ToolShape(("source", "destination")),
        "create_directory": ToolShape(("path",)),
        "directory_tree": ToolShape(("path",), ("excludePatterns",)),
        "list_allowed_directories": ToolShape(),
    },
    min_tools=3,
    sources={"disk": ServerDisk},
    locate=locate,
    functions=lambda: {"takes": takes},
)
