"""The pack for the official MCP memory server. It reads the server's file, and holds the graph to the README."""

from effectcheck.core.pack import PackCode
from effectcheck_observers.file.traits import lost_traits
from effectcheck_observers.packs import lists
from effectcheck_observers.packs.arguments import takes
from effectcheck_observers.packs.memory import facts
from effectcheck_observers.packs.memory.observer import MemoryFile, locate

CODE = PackCode(
    sources={"memory": MemoryFile},
    locate=locate,
    functions=lambda: {**lists.FUNCTIONS, **facts.FUNCTIONS, "takes": takes, "lost_traits": lost_traits},
)
