"""Finds the ids in a URL that a reply gives."""

import re
from urllib.parse import unquote, urlsplit

from effectcheck.core.observation import Undecidable


def path_parameters(url: str, route: str) -> dict[str, str]:
    """The parameters of a route that the URL's path ends with."""
    pieces = re.split(r"\{([^{}/*]+)(\*?)\}", route.rstrip("/"))
    groups = ["(.+?)" if star else "([^/]+)" for star in pieces[2::3]]
    pattern = "".join(re.escape(text) + group for text, group in zip(pieces[::3], [*groups, ""], strict=True))
    try:
        if found := re.search(pattern + r"/?\Z", "/" + urlsplit(url).path):
            return {name: unquote(raw, errors="strict") for name, raw in zip(pieces[1::3], found.groups(), strict=True)}
    except ValueError:
        raise Undecidable("the URL is malformed, or has an escape that is not UTF-8") from None
    raise Undecidable(f"the URL does not lead to {route}")
