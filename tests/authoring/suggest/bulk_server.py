"""An MCP server with batches and upserts. A batch loses what is named `stuck`."""

import base64
import itertools

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel


class NewTask(BaseModel):
    title: str


class Task(NewTask):
    id: str
    project: str = "home"


class Board(BaseModel):
    cards: list[NewTask]


class Note(BaseModel):
    id: int
    title: str | None
    body: str | None


server, ids = MCPServer("bulk"), itertools.count(1)
tasks, boards = [], {1: Board(cards=[NewTask(title="stuck")])}
notes = {100: Note(id=100, title="Milk", body="old")}
pages = {}


def drop(is_it):
    tasks[:] = [task for task in tasks if task.title == "stuck" or not is_it(task)]
    return "Done"


def found(things, key):
    if key not in things:
        raise ToolError("not found")
    return things[key]


@server.tool()
def plant(title: str, project: str = "home") -> str:
    tasks.append(Task(id=str(next(ids)), title=title, project=project))
    return tasks[-1].id


@server.tool()
def list_tasks() -> list[Task]:
    return tasks


@server.tool()
def bulk_create_tasks(new: list[NewTask]) -> str:
    return " ".join(plant(task.title) for task in new if task.title != "stuck")


@server.tool()
def batch_create_tasks(project: str, titles: list[str]) -> str:
    return " ".join(plant(title, project) for title in titles if title != "stuck")


@server.tool()
def bulk_delete_tasks(ids: list[str]) -> str:
    return drop(lambda task: task.id in [key.removeprefix("#") for key in ids])


@server.tool()
def batch_delete_tasks(ids: list[str], permanent: bool = False) -> str:
    return drop(lambda task: task.id in ids)


@server.tool()
def delete_tasks(project: str, containing: str = "") -> str:
    return drop(lambda task: task.project == project and containing in task.title)


@server.tool()
def get_cards(board_id: int) -> Board:
    return found(boards, board_id)


@server.tool()
def bulk_create_cards(board_id: int, cards: list[NewTask]) -> str:
    boards[board_id].cards += [card for card in cards if card.title != "stuck"]
    return "Done"


@server.tool()
def get_note(id: int) -> Note:
    return found(notes, id)


@server.tool()
def add_or_update_note(id: int | None = None, title: str | None = None, body: str | None = None) -> str:
    if id not in notes:
        id = next(ids)
        notes[id] = Note(id=id, title=title, body=body)
    elif body != "stuck":
        notes[id] = Note(id=id, title=title or notes[id].title, body=body or notes[id].body)
    return f"Saved note {id}"


@server.tool()
def get_page(path: str) -> dict[str, str]:
    return {"content": base64.b64encode(found(pages, ("main", path)).encode()).decode(), "encoding": "base64"}


@server.tool()
def create_or_update_page(path: str, content: str, branch: str = "main") -> str:
    pages[branch, path] = content
    return "Done"


server.run()
