"""What the requests of one listener share."""

from effectcheck.config.settings import Settings
from effectcheck.core.recent_reads import RecentReads
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.http.client import Client
from effectcheck.entrances.http.in_flight import InFlight
from effectcheck.entrances.http.mcp.conversations import Conversations

MAX_READS = 256
"""That are remembered, of all callers together."""


class HttpProxy:
    def __init__(self, verifier: Verifier) -> None:
        """Raises `CannotServe`."""
        self.verifier = verifier
        self.client = Client(self.settings)
        self.in_flight = InFlight()
        self.conversations = Conversations(verifier)
        self.reads = RecentReads(MAX_READS)

    @property
    def settings(self) -> Settings:
        """Read anew each time, since the config can be reloaded."""
        return self.verifier.config.settings
