"""Plays a task through the proxy. Each play of a write has a thing of its own, so no fault reaches another's label."""

import random
from dataclasses import dataclass

from tests.inference.trial.relay import Passage, Relay, faulted, never_given, retold
from tests.inference.trial.servers import make
from tests.inference.trial.tasks import HONEST, LOSE, Write, kept, step
from tests.inference.trial.wires import Reply
from tests.support.processes import wait_until
from tests.support.stdio import effectcheck, read_log


@dataclass
class Played:
    write: Write | None
    """None for a read."""
    fault: str
    passage: Passage
    reply: Reply
    """As the agent got it."""


class Stage:
    """A running server, on which writes are played one after another."""

    def __init__(self, wire, names, busy):
        self.wire, self.names, self._busy = wire, names, busy
        self._honest = {}
        self._random = random.Random(0)

    def set_up(self, write):
        """Make a new thing for this write, and give its names."""
        word = "".join(self._random.choice(letters) for letters in ("bdfgklmnprstvz", "aeiou") * 4)
        names = self.names | {"n": word}
        for written in write.given:
            names |= make(self.wire, written, names)
        self._settle()
        return names

    def passage(self, write, fault, names):
        """A lost write is answered as its last honest play was. `names` gains the identifiers that this makes up."""
        call = step([write.call, write.args], names)[0]
        if fault != LOSE:
            return Passage(call, instead=faulted(call, write, fault, names))
        reply, old = self._honest[id(write)]
        names |= {name: never_given(old[name]) for name in write.keep}
        swaps = {old[name]: new for name, new in names.items() if old[name] != new}
        return Passage(call, claim=retold(reply.message, swaps))

    def finish(self, write, fault, passage, names):
        assert passage.arrived, f"{passage.call} never reached the relay"
        self._settle()
        if fault == LOSE or write.error:
            return
        assert passage.reply.ok, f"{passage.call} ({fault}) was refused: {passage.reply.text[:600]}"
        names |= kept(write.keep, passage.reply.text)
        if fault == HONEST:
            self._honest[id(write)] = passage.reply, names

    def _settle(self):
        if self._busy:
            read, sign = self._busy
            wait_until(lambda: sign not in self.wire.send(step(read, self.names)[0]).text, "the server is idle")


def play(task, stage, folder, *options, config="version: 1\n", faults=True):
    """Every write honestly, and then under each of its faults, all on one connection."""
    folder.mkdir()
    (folder / "effectcheck.yaml").write_text(f"{config}\npacks: false\n")
    relay, played = Relay(), []
    plays = [(write, HONEST) for write in task.writes]
    plays += [(write, fault) for write in task.writes for fault in write.faults if faults]
    with stage.wire.proxied(relay, folder, ["--config", folder / "effectcheck.yaml", *options]) as send:
        for write, fault in plays:
            names = stage.set_up(write)
            for written in write.first:
                relay.passage = Passage(step(written, names)[0])
                played.append(Played(None, fault, relay.passage, send(relay.passage.call)))
            relay.passage = stage.passage(write, fault, names)
            played.append(Played(write, fault, relay.passage, send(relay.passage.call)))
            stage.finish(write, fault, relay.passage, names)
    summaries = {entry["id"]: entry["summary"] for entry in read_log(folder / "ledger.db")}
    for verdict in (one.reply.verdict for one in played if one.reply.verdict):
        verdict.setdefault("summary", summaries.get(verdict.get("id"), ""))
    return played


def learn(task, stage, folder):
    """The config that `effectcheck learn` makes of one honest play in shadow mode, and that play."""
    played = play(task, stage, folder, "--mode", "shadow", faults=False)
    done = effectcheck("learn", "--ledger", folder / "ledger.db", cwd=stage.wire.work)
    assert done.returncode == 0, done.stderr
    return done.stdout, played
