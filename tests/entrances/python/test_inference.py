"""With no config, the functions that are marked as reads show what a write did."""

import asyncio
import enum
import sqlite3
import uuid
from pathlib import Path

import pydantic
import pytest


@pytest.fixture
def verifier(verifier_of):
    return verifier_of(None, budget="20s")


@pytest.fixture(params=[True, False], ids=["kept", "lost"])
def keeps(request):
    return request.param


@pytest.fixture
def due(keeps):
    return "VERIFIED observed" if keeps else "UNKNOWN suspect"


def test_a_read_is_filled_from_the_write_and_the_caller_gets_the_very_value(verifier, said, keeps, due):
    tickets, reply = {1: {"id": 1, "priority": "low"}}, {"success": True}

    @verifier.tool(reads=True)
    async def ticket(id):
        await asyncio.sleep(0)
        return tickets.get(id)

    @verifier.tool
    async def triage(id, priority):
        tickets[id] |= {"priority": priority} if keeps else {}
        return reply

    assert asyncio.run(triage(1, "high")) is reply
    assert said(verifier) == [due]
    assert keeps or 'You sent priority "high". ticket still shows "low".' in verifier.verdicts()[0].summary


def test_a_read_that_the_agent_made_is_repeated_only_in_its_run(verifier, said, keeps, due):
    tickets = [{"id": 41, "priority": "low"}]

    @verifier.tool(reads=True)
    def board(archived: bool):
        return tickets

    @verifier.tool
    def triage(id: int, priority: str):
        tickets[0] |= {"priority": priority} if keeps else {}

    board(False)
    with verifier.run("another"):
        triage(41, "urgent")
        assert said(verifier) == ["UNKNOWN no_rule"]
    triage(41, "high")
    assert said(verifier) == [due]


class Priority(enum.Enum):
    LOW = "low"
    HIGH = "high"


class Ticket(pydantic.BaseModel):
    id: uuid.UUID
    title: str
    priority: Priority = Priority.LOW


def test_methods_that_create_change_and_delete_models(verifier, said, keeps, due):
    class Desk(dict):
        @verifier.tool(reads=True)
        def get_ticket(self, id: uuid.UUID):
            return self[id]

        @verifier.tool
        def create_ticket(self, title: str):
            made = Ticket(id=uuid.uuid4(), title=title)
            self.update({made.id: made} if keeps else {})
            return made

        @verifier.tool
        def update_ticket(self, id: uuid.UUID, priority: Priority):
            self[id].priority = priority if keeps else Priority.LOW

        @verifier.tool
        def delete_ticket(self, id: uuid.UUID):
            self.pop(id if keeps else None, None)

    old = Ticket(id=uuid.uuid4(), title="The printer is on fire")
    desk = Desk({old.id: old})
    desk.create_ticket("The lift is stuck")
    desk.update_ticket(old.id, Priority.HIGH)
    desk.delete_ticket(old.id)
    assert said(verifier) == [due] * 3


def test_a_connection_is_not_a_value_that_was_sent_but_any_other_object_may_be(verifier, said, db, keeps, due):
    db.row_factory = sqlite3.Row
    db.execute("INSERT INTO notes VALUES ('a', 'old')")

    @verifier.tool(reads=True)
    def get_note(connection, key):
        return connection.execute("SELECT * FROM notes WHERE key = ?", [key]).fetchone()

    @verifier.tool
    def update_note(connection, key, text, attachment=None):
        connection.execute("UPDATE notes SET text = ? WHERE key = ? AND ?", [text, key, keeps])

    update_note(db, "a", "new")
    with open(__file__) as attachment:
        update_note(db, "a", "newer", attachment)
    assert said(verifier) == [due, "UNKNOWN no_rule"]


@pytest.mark.parametrize("watched", [".", "notes"])
def test_a_relative_path_starts_at_the_working_folder(verifier_of, said, watched, keeps, due):
    Path("notes").mkdir()
    verifier = verifier_of(None, watch=watched, budget="20s")

    @verifier.tool
    def write_file(path, content):
        Path(path).write_text(content if keeps else content[:5])

    write_file("notes/a.txt", "All of these words")
    assert said(verifier) == [due]


def test_a_function_that_is_not_marked_as_a_read_is_never_called_to_look(verifier, said):
    called = []

    @verifier.tool
    def get_ticket(id):
        called.append(id)

    @verifier.tool
    def update_ticket(id, priority): ...

    update_ticket(1, "high")
    assert (said(verifier), called) == (["UNKNOWN no_rule"], [])
