"""An MCP server whose writes sound like reads. Each call is noted in the file that its argument names."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

WRITES = {
    "search_and_replace": "",
    "get_next_job": "",
    "get_or_create_ticket": "",
    "find_and_delete_ticket": "",
    "fetch_ticket": "",
    "open_ticket": "",
    "view_ticket": "",
    "read_message": "",
    "list_push": "",
    "get_ticket_lock": "",
    "get_ticket_token": "",
    "check_ticket": "",
    "show_ticket": "Shows a ticket, and marks it as read.",
    "retrieve_ticket": "Moves a ticket out of the archive.",
    "list_ticket": "Offers it for sale.",
    "ticket_list_join": "",
    "get_ticket_messages": "",
    "show_ticket_banner": "",
    "hide_ticket_banner": "",
}
server, tickets = MCPServer("traps"), {7: {"id": 7, "priority": "low"}}


def note(name):
    with Path(sys.argv[1]).open("a") as file:
        file.write(name + "\n")


def trap(name, **options):
    def tool(id: int) -> str:
        note(name)
        return "Success"

    server.tool(name, **options)(tool)


for name, description in WRITES.items():
    trap(name, description=description)
for name in ("open_ticket_file", "ticket_load"):
    trap(name, annotations=ToolAnnotations(read_only_hint=True))
trap("describe_ticket", annotations=ToolAnnotations(read_only_hint=False))
for name in ("get_tickets", "get_ticket_number", "list_due_tickets", "list_new_tickets", "list_messages"):
    server.tool(name)(lambda name=name: note(name) or list(tickets.values()))


@server.tool()
def create_ticket(priority: str) -> str:
    tickets[max(tickets) + 1] = {"id": max(tickets) + 1, "priority": priority}
    return "Created."


@server.tool()
def list_tickets() -> list[dict]:
    """It takes no identifier, and has no annotation."""
    note("list_tickets")
    return list(tickets.values())


@server.tool()
def find_ticket(id: int, create_if_missing: bool = True) -> dict:
    note("find_ticket")
    return tickets[id]


@server.tool()
def get_ticket(id: int) -> dict:
    """Use this to see a ticket before creating links or updates."""
    note("get_ticket")
    return tickets[id]


@server.tool()
def update_ticket(id: int, priority: str) -> str:
    note("update_ticket")
    tickets[id]["priority"] = priority if priority != "urgent" else tickets[id]["priority"]
    return "Updated successfully."


@server.tool()
def triage(id: int, priority: str) -> str:
    return "Done successfully."


@server.tool()
def send_mail(to: str) -> str:
    return "Sent."


@server.tool()
def execute_sql(sql: str) -> str:
    return "Success"


server.run()
