"""A ticket store whose tools are honest, unless a test spoils what a call leaves behind."""

import copy
from contextlib import contextmanager

import effectcheck
from effectcheck.cli.main import main


def ticket(id, **fields):
    usual = {"title": f"Ticket {id}", "priority": "low", "owner": "web", "labels": ["old"], "votes": 3}
    return {"id": id, **usual, "notes": "Seen.", "status": "open", "updated_at": 1} | fields


class Desk:
    def __init__(self, verifier):
        self.verifier = verifier
        self.tickets = {id: ticket(id) for id in range(1, 10)}
        verifier.tool(reads=True)(self.get_ticket)

    def get_ticket(self, id):
        return copy.deepcopy(self.tickets.get(id))

    def create_ticket(self, title, priority="low"):
        id = max(self.tickets) + 100
        self.tickets[id] = ticket(id, title=title.strip(), priority=priority)
        return {"id": id}

    def update_ticket(self, id, **fields):
        if id not in self.tickets:
            return {"ok": False, "error": "no such ticket"}
        self.tickets[id] |= {name: value.strip() for name, value in fields.items()}
        self.tickets[id]["updated_at"] += 1
        return {"ok": True}

    def add_label(self, id, label):
        self.tickets[id]["labels"] = sorted({*self.tickets[id]["labels"], label})

    def remove_label(self, id, label):
        self.tickets[id]["labels"] = [one for one in self.tickets[id]["labels"] if one != label]

    def increment_ticket_votes(self, id, by):
        self.tickets[id]["votes"] += by

    def append_note(self, id, text):
        self.tickets[id]["notes"] += "\n" + text

    def close_ticket(self, id):
        self.tickets[id]["status"] = "closed"

    def delete_ticket(self, id):
        self.tickets.pop(id, None)

    def call(self, tool, arguments, spoil=None):
        """`spoil` gets the ticket as it was and as it should be, and gives what is left instead."""

        def write(**_):
            old = copy.deepcopy(self.tickets)
            reply = getattr(self, tool)(**arguments)
            if spoil:
                id = arguments.get("id") or reply["id"]
                left = spoil(old.get(id), self.tickets.pop(id, None))
                self.tickets |= {id: left} if left else {}
            return reply or "Done."

        write.__name__ = tool
        self.verifier.tool(write)(**arguments)
        return self.verifier.verdicts()[-1]


@contextmanager
def desk(folder, config=None, mode="annotate"):
    """With no config, it records in the ledger that `learned` reads."""
    ledger = folder / ("later.db" if config else "shadow.db")
    with effectcheck.Verifier(config, ledger=ledger, mode=mode if config else "shadow", budget="20s") as verifier:
        yield Desk(verifier)


def learned(folder, capsys, *options):
    capsys.readouterr()
    assert main(["learn", "--ledger", str(folder / "shadow.db"), *options]) == 0
    return capsys.readouterr().out
