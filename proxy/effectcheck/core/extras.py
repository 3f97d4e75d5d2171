"""The extras of effectcheck, and how to add one to this installation."""

import re
import shlex
import sys
from functools import cache
from importlib.util import find_spec

_OF_AN_EXTRA = re.compile(r"""(.+?) *; extra == ['"](.+)['"]""")
_PACKAGE = re.compile(r"[\w.-]+")


@cache
def requirements() -> dict[str, list[str]]:
    """What each extra installs."""
    from importlib.metadata import requires

    extras: dict[str, list[str]] = {}
    for found in filter(None, map(_OF_AN_EXTRA.fullmatch, requires("effectcheck") or ())):
        extras.setdefault(found[2], []).append(found[1])
    return extras


def is_installed(extra: str) -> bool:
    from importlib.metadata import distributions

    return all(any(distributions(name=_PACKAGE.findall(each)[0])) for each in requirements()[extra])


def not_installed(extra: str) -> str:
    """The cause and its fix. The command needs no clone, and works in the environments of uv and pipx too."""
    python = sys.executable
    install = [python, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "--python", python]
    return f"the extra `{extra}` is not installed; run `{shlex.join([*install, *requirements().get(extra, ())])}`"
