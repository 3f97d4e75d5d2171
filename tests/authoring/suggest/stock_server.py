"""An MCP server whose numbers may be amounts to add. `lose` is as in loose_server.py."""

import copy
import functools
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field


class Item(BaseModel):
    name: str
    quantity: int


server = MCPServer("stock")
losing = []
world = {"items": {name: Item(name=name, quantity=5) for name in "abcdefgh"}, "bins": {"a": Item(name="a", quantity=5)}}


def write(function):
    @functools.wraps(function)
    def call(**arguments):
        earlier = copy.deepcopy(world)
        answer = function(**arguments)
        world.update(earlier if losing else {})
        return answer or "Done"

    return server.tool()(call)


@server.tool()
def lose(on: bool) -> str:
    losing[:] = [on] * on
    return "Done"


@server.tool()
def get_item(name: str) -> Item:
    if name not in world["items"]:
        raise ToolError(f"{name} not found")
    return world["items"][name]


@server.tool()
def list_bins() -> list[Item]:
    return list(world["bins"].values())


@write
def add_item(name: str, quantity: int) -> Item:
    world["items"].setdefault(name, Item(name=name, quantity=0)).quantity += quantity
    return world["items"][name]


@write
def add_bin(name: str, quantity: int) -> str:
    world["bins"].setdefault(name, Item(name=name, quantity=0)).quantity += quantity


@write
def update_item_quantity(name: str, quantity: int, how: Literal["set", "add"] = "add") -> str:
    world["items"][name].quantity = quantity + (world["items"][name].quantity if how == "add" else 0)


@write
def update_item(name: str, quantity: int) -> str:
    """Adds to the stock."""
    world["items"][name].quantity += quantity


@write
def change_item(name: str, quantity: Annotated[int, Field(description="Negative to take away")]) -> str:
    world["items"][name].quantity += quantity


@write
def set_item(name: str, quantity: int) -> str:
    """Add or replace an item."""
    world["items"][name] = Item(name=name, quantity=quantity)


@write
def remove_item(name: str, shelf_id: str | None = None) -> str:
    """From one shelf, which no read shows, or else for good."""
    if not shelf_id:
        del world["items"][name]


server.run()
