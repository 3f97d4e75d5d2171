"""Finds the ids in a URL that a reply gives."""

import re
from urllib.parse import unquote

from effectcheck.core.observation import Undecidable


def path_parameters(url: str, route: str) -> dict[str, str]:
    """The parameters of a route that the URL's path ends with."""
    pieces = re.split(r"\{([^{}/*]+)(\*?)\}", route.rstrip("/"))
    groups = ["(.+?)" if star else "([^/]+)" for star in pieces[2::3]]
    pattern = "".join(re.escape(text) + group for text, group in zip(pieces[::3], [*groups, ""], strict=True))
    found = re.search(pattern + "/?$", "/" + re.split("[?#]", url)[0])
    if not found:
        raise Undecidable(f"the URL does not lead to {route}")
    return dict(zip(pieces[1::3], map(unquote, found.groups()), strict=True))
