"""The pack for the official MCP memory server. It reads the server's file, and holds the graph to the README."""

from pathlib import Path

from effectcheck.core.pack import Pack, ToolShape
from effectcheck_observers.file.traits import lost_traits
from effectcheck_observers.packs import lists
from effectcheck_observers.packs.arguments import takes
from effectcheck_observers.packs.memory import facts
from effectcheck_observers.packs.memory.observer import MemoryFile, locate

PACK = Pack(
    describe="@modelcontextprotocol/server-memory: entities, relations and observations, checked in its file",
    rules=Path(__file__).with_name("rules.yaml"),
    tools={
        "create_entities": ToolShape(("entities",)),
        "create_relations": ToolShape(("relations",)),
        "add_observations": ToolShape(("observations",)),
        "delete_entities": ToolShape(("entityNames",)),
        "delete_observations": ToolShape(("deletions",)),
        "delete_relations": ToolShape(("relations",)),
        "open_nodes": ToolShape(("names",)),
    },
    min_tools=5,
    sources={"memory": MemoryFile},
    locate=locate,
    functions=lambda: {**lists.FUNCTIONS, **facts.FUNCTIONS, "takes": takes, "lost_traits": lost_traits},
)
