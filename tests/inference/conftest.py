import copy
from inspect import Parameter, Signature

import pytest

import effectcheck

TICKETS = {
    7: {"id": 7, "title": "Login fails", "priority": "low", "labels": ["web"], "archived": False, "updated_at": 1},
    8: {"id": 8, "title": "Typo", "priority": "high", "labels": [], "archived": True, "updated_at": 1},
}


class Desk:
    """A ticket store behind a verifier with no config. Each test says what its write really does."""

    def __init__(self, verifier):
        self.verifier = verifier
        self.tickets = copy.deepcopy(TICKETS)
        self.looks = []

    def offer(self, name, read, *parameters):
        """Add a read."""

        def counted(**arguments):
            self.looks.append(name)
            return copy.deepcopy(read(**arguments))

        self.verifier.tool(reads=True)(_named(name, counted, parameters))

    def call(self, tool, effect=lambda: None, reply="OK", /, **arguments):
        def write(**_):
            effect()
            return reply

        self.verifier.tool(_named(tool, write, arguments))(**arguments)
        return self.verifier.verdicts()[-1]


def _named(name, function, parameters):
    function.__name__ = name
    function.__signature__ = Signature([Parameter(one, Parameter.KEYWORD_ONLY) for one in parameters])
    return function


@pytest.fixture
def desk_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = []

    def make(**settings):
        made.append(effectcheck.Verifier(ledger=str(tmp_path / f"{len(made)}.db"), budget="20s", **settings))
        return Desk(made[-1])

    yield make
    for verifier in made:
        verifier.close()


@pytest.fixture
def desk(desk_of):
    desk = desk_of()
    desk.offer("get_ticket", lambda id: desk.tickets.get(id), "id")
    return desk
