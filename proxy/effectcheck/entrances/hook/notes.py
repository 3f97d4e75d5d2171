"""What must outlast a session's resident process. It is a file of lines, to which the stop adds too."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from effectcheck_launcher.hook import digest, private_folder


class McpCall(Struct, tag=True):
    """A call that a proxy may have judged."""

    tool: str
    at: float
    args: dict[str, str]
    """A digest of each argument that is short enough for the ledger to keep whole."""
    from_script: bool


class Root(Struct, tag=True):
    path: str


class Told(Struct, tag=True):
    """The model has been given this call's verdict."""

    call: str


class GivenUp(Struct, tag=True):
    """The user has been told that this failed write stays as it is."""

    call: str


Note = McpCall | Root | Told | GivenUp


class Notes:
    def __init__(self, session: str) -> None:
        self._path = Path(private_folder(), f"{digest(session)}.notes")

    def add(self, *notes: Note) -> None:
        if notes:
            with self._path.open("ab") as file:
                file.write(msgspec.json.Encoder().encode_lines(notes))

    def read(self) -> list[Note]:
        notes, decoder = [], msgspec.json.Decoder(Note)
        with suppress(FileNotFoundError):
            for line in self._path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):  # a line that a crash cut short
                    notes.append(decoder.decode(line))
        return notes
