"""Why a port cannot be served, or a call is turned away."""


class CannotServe(Exception):
    """A setting does not work, such as an address in use or a key that cannot be read. The message names it."""


class Refused(Exception):
    """The call must not be forwarded. The caller may read the message."""


class Busy(Refused):
    """Refused only for now, since too many calls are in flight."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the call was not sent, since {limit:,} are in flight already; it is safe to try again")
