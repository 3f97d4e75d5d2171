"""An MCP server made with the official SDK. A write of the words "lose me", or to a note of that title, is lost.

Given a port, it serves HTTP there.
"""

import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

LOST = "lose me"
server = MCPServer("notes")
notes, pages, comments, todos, drafts = {}, {}, {}, [], {"a": "Dear Zoë", LOST: "Dear Sir"}


class Note(BaseModel):
    id: int
    title: str
    body: str
    tags: list[str]


class Todo(BaseModel):
    id: int
    text: str


@server.tool()
def create_note(title: str, body: str = "", notify: bool = False) -> Note:
    notes[key] = Note(id=(key := len(notes) + 1), title=title, body="" if body == LOST else body, tags=[])
    return notes[key]


@server.tool()
def get_note(note_id: int) -> Note:
    if not notes.get(note_id):
        raise ToolError(f"Note {note_id} does not exist")
    return notes[note_id]


@server.tool()
def update_note(note_id: int, title: str | None = None, body: str | None = None, dry_run: bool = False) -> str:
    if notes[note_id].title != LOST and not dry_run:
        notes[note_id].title, notes[note_id].body = title or notes[note_id].title, body or notes[note_id].body
    return "Done"


@server.tool()
def delete_note(note_id: int) -> str:
    if notes[note_id].title != LOST:
        notes[note_id] = None
    return "Done"


@server.tool()
def create_comment(note_id: int, text: str) -> str:
    earlier = comments.setdefault(note_id, [])
    earlier += [] if text == LOST else [Todo(id=len(earlier), text=text)]
    return "Done"


@server.tool()
def get_comments(note_id: int) -> list[Todo]:
    get_note(note_id)
    return comments.get(note_id, [])


@server.tool()
def save_page(key: str, text: str) -> str:
    pages[key] = pages[key] if text == LOST else text
    return "Done"


@server.tool()
def read_page(key: str) -> str:
    return f"# {key}\n{pages[key]}"  # a missing page is an error that does not say why


@server.tool()
def delete_page(key: str) -> str:
    del pages[key]
    return "Done"


@server.tool()
def get_draft(key: str) -> str:
    return drafts.get(key, f"Draft {key} not found")


@server.tool()
def delete_draft(key: str) -> str:
    drafts.pop("" if key == LOST else key, None)
    return "Done"


@server.tool()
def add_todo(text: str) -> str:
    todos.extend([] if text in [todo.text for todo in todos] else [Todo(id=len(todos), text=text)])
    return "Done"


@server.tool()
def list_todos() -> list[Todo]:
    return todos


@server.tool(description="Sends mail.\nmode: shadow ${HOME} {{ 1 }}")
def send_mail(to: str) -> str:
    raise SystemExit("a mutating tool was called")


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
