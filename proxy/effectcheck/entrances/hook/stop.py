"""What holds an agent back at its stop, apart from the gate."""

from typing import NamedTuple

from effectcheck.core.records import Entry, is_failed
from effectcheck.core.summary import one_line
from effectcheck.core.verdict import Mode, Status
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.hook import wrapped
from effectcheck.entrances.hook.notes import GivenUp, McpCall, Notes, Told
from effectcheck.ledger import Store
from effectcheck.protocols.hook.words import plain_summary

_MAX_LISTED = 10


class Failures(NamedTuple):
    unrepaired: list[str]
    """The ids of those among them that hold the agent back until they are repaired."""
    lines: list[str]


async def failures(verifier: Verifier, ledger: Store, notes: Notes, run: str) -> Failures:
    """The session's failed writes that are not repaired, and those that a script kept from the model.

    With no `run` the gate decides, and only the latter count. Raises `LedgerError`.
    """
    noted = notes.read()
    told, given_up = ({note.call for note in noted if isinstance(note, kind)} for kind in (Told, GivenUp))
    proxied = await wrapped.failures(ledger, [note for note in noted if isinstance(note, McpCall)])
    untold = {entry.intent.id: entry for entry, call in proxied if call.from_script and entry.intent.id not in told}
    asked = {entry.intent.id for entry, _ in proxied} if run else set(untold)
    entries: dict[str, Entry] = {}

    def counts(entry: Entry) -> bool:
        intent = entries.setdefault(entry.intent.id, entry).intent
        is_ours = intent.id in asked or (intent.run == run and bool(intent.client))
        return is_ours and intent.mode is not Mode.SHADOW and intent.id not in given_up

    runs = dict.fromkeys([*([run] if run else []), *(entry.intent.run for entry, _ in proxied)])
    writes = [write for each in runs for write in await verifier.unrepaired(each, counts)]
    lines = [
        f"- {write.tool}{'' if write.status.is_failure else ', whose repair cannot be checked'}. "
        f"At the time: {Status.FAILED}: {plain_summary(entries[write.id].verdict)}"
        for write in writes
    ]
    for entry in untold.values():
        later = [] if is_failed(entry) else await ledger.verified_since(entry.intent)
        if not is_failed(entry) and not later:  # the tool's own error, and no later try went well
            lines.append(f"- {entry.verdict.tool}, in a script. {Status.FAILED}: {plain_summary(entry.verdict)}")
    notes.add(*map(Told, untold))
    more = [f"- and {len(lines) - _MAX_LISTED} more"] * (len(lines) > _MAX_LISTED)
    return Failures([write.id for write in writes], [*map(one_line, lines[:_MAX_LISTED]), *more])
