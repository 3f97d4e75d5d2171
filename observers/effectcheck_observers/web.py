"""What the `http` and `browser` sources share."""

import re
from urllib.parse import quote, unquote

from effectcheck import Undecidable


def as_segment(data: str) -> str:
    """Call data as one segment of a path."""
    if not data:
        raise Undecidable("a value of the call is empty, so the path would name something else")
    try:
        return quote(data, safe="", errors="surrogateescape")
    except UnicodeEncodeError:
        raise Undecidable("a value of the call is not valid text") from None


def has_dot_segment(path: str) -> bool:
    """Escaped dots and slashes count too, since some servers undo escapes before they resolve `..`."""
    return not {".", ".."}.isdisjoint(re.split(r"[/\\]", unquote(path)))
