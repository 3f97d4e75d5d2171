"""An MCP server written as people write them: texts for answers, errors that are not flagged, and loose names.

While `lose` is on, it answers as usual and changes nothing.
"""

import copy
import functools
import json
from typing import Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel


class Machine(BaseModel):
    name: str
    state: Literal["running", "stopped"] = "stopped"
    pinned: bool = False
    archived: bool = False
    remark: str = ""


class Chore(BaseModel):
    id: int
    text: str
    done: bool = False


class Remark(BaseModel):
    text: str


class Page(BaseModel):
    title: str
    body: str


server = MCPServer("loose")
losing = []
world = {
    "projects": {},
    "stories": [],
    "tickets": {1: {"id": 1, "status": "open", "tags": ["a", "B"]}, 2: {"id": 2, "status": "open"}},
    "pages": {"Old": Page(title="Old", body="Hi"), "Plan": Page(title="Plan", body="Buy milk")},
    "machines": {"a": Machine(name="a", pinned=True), "b": Machine(name="b")},
    "chores": {1: Chore(id=1, text="Dust"), 2: Chore(id=2, text="Mop")},
    "remarks": [Remark(text="Hi")],
    "cards": {"a": {"front": "x", "back": "y"}},
}


def write(function):
    @functools.wraps(function)
    def call(**arguments):
        earlier = copy.deepcopy(world)
        answer = function(**arguments)
        world.update(earlier if losing else {})
        return answer or "Done"

    return server.tool()(call)


def find(kind, key):
    if key not in world[kind]:
        raise ToolError(f"{key} not found")
    return world[kind][key]


@server.tool()
def lose(on: bool) -> str:
    losing[:] = [on] * on
    return "Done"


@write
def create_project(name: str, description: str = "") -> str:
    world["projects"][name] = description


@server.tool()
def get_project(name: str) -> str:
    return (
        f"Project '{name}': '{world['projects'][name]}'" if name in world["projects"] else f"Project '{name}' not found"
    )


@write
def create_story(title: str, priority: str = "low") -> str:
    world["stories"].append(f"Title: {title}\nPriority: {'low' if 'load' in title else priority}")
    return f"Created story #{len(world['stories'])}: {title}"


@server.tool()
def get_story(story_id: int) -> str:
    return dict(enumerate(world["stories"], 1)).get(story_id, f"No story with id {story_id}")


@write
def update_ticket(ticket_id: int, status: str) -> str:
    world["tickets"][ticket_id]["status"] = status


@server.tool(structured_output=False)
def get_ticket(ticket_id: int) -> str:
    return json.dumps({"status": "success", "data": find("tickets", ticket_id)})


@write
def update_page(title: str, new_title: str | None = None, body: str | None = None) -> str:
    page = world["pages"].pop(title)
    world["pages"][new_title or title] = Page(title=new_title or title, body=body or page.body)


@server.tool()
def get_page(title: str) -> Page:
    return find("pages", title)


@write
def edit_page(title: str, old_text: str, body: str) -> str:
    world["pages"][title].body = world["pages"][title].body.replace(old_text, body)


@write
def save_page(title: str, body: str, mode: str = "replace") -> str:
    page = world["pages"][title]
    page.body = f"{page.body}\n{body}" if mode == "append" else body


@write
def update_page_comment(title: str, comment_id: int, body: str) -> str:
    """Changes a comment, which the page does not show."""


@write
def start_machine(name: str) -> str:
    world["machines"][name].state = "running"


@write
def pin_machine(name: str, pinned: bool = True) -> str:
    world["machines"][name].pinned = pinned


@write
def archive_machine(name: str, remark: str = "") -> str:
    """Forgets the remark."""
    world["machines"][name].archived = True


@write
def add_machine(name: str, pool: str) -> str:
    """Adds a machine that exists to a pool."""


@server.tool()
def get_machine(name: str) -> Machine:
    return find("machines", name)


@write
def update_chore(id: int, done: bool | None = None, reminder: str | None = None) -> str:
    world["chores"][id].done = bool(done)


@write
def add_chore(text: str, list_name: str = "") -> str:
    if not list_name:
        world["chores"][key] = Chore(id=(key := len(world["chores"]) + 1), text=text)


@write
def add_remark(text: str) -> str:
    world["remarks"].append(Remark(text=text))


@server.tool()
def list_remarks() -> list[Remark]:
    return world["remarks"]


@server.tool()
def list_chores() -> list[Chore]:
    return [chore for chore in world["chores"].values() if not chore.done]


@write
def update_profile(name: str, email: str) -> str:
    """Keeps the email where no read shows it."""


@server.tool()
def get_profile(name: str) -> str:
    return f"{name} joined in May"


@write
def delete_card(key: str, side: str) -> str:
    """Deletes one side, if there is such a side."""
    world["cards"][key].pop(side, None)


@server.tool()
def get_card(key: str) -> dict[str, str]:
    return find("cards", key)


server.run()
