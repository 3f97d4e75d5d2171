"""Text from a service or its callers, made harmless for each place where a drafted config puts it."""

import io
import re
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import RoundTripRepresenter

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RESERVED = re.compile(
    "as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package|return|true|var"
    "|void|while"
)


def cel(value: Any) -> str:
    """A literal. It has no `${`, which the loader could take for a variable."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(cel, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{cel(key)}: {cel(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return _escaped(value).replace("${", "\\u0024{")
    return "null" if value is None else str(value).lower()


def select(base: str, path: Iterable[str]) -> str:
    return base + "".join(f".{key}" if _is_name(key) else f"[{cel(key)}]" for key in path)


def has(base: str, key: str) -> str:
    return f"has({base}.{key})" if _is_name(key) else f"({cel(key)} in {base})"


def maybe(base: str, path: Iterable[str]) -> str:
    """An optional value, for where an object on the way may be missing."""
    return base + "".join(f".?{key}" if _is_name(key) else f"[?{cel(key)}]" for key in path)


def hole(expression: str) -> str:
    return "{{ " + expression + " }}"


def literal(text: str) -> str:
    """For a source or an `observe` entry, where variables are filled in."""
    return re.sub(r"\$(?=\{[A-Za-z_]\w*(:-[^}]*)?\})", "$$", text)


def is_plain_name(name: str) -> bool:
    """Whether it can stand in a config as it is, being no glob, template or variable."""
    return re.fullmatch(r"[\w.:/@+ -]+", name) is not None and name.isprintable()


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def _escaped(text: str) -> str:
    """The text as a CEL string in double quotes."""

    def escape(c: str) -> str:
        if c.isprintable():
            return "\\" + c if c in '\\"' else c
        if c == "\n":
            return "\\n"
        code = 0xFFFD if 0xD800 <= ord(c) < 0xE000 else ord(c)
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return '"' + "".join(map(escape, text)) + '"'


def _is_name(key: str) -> bool:
    return _NAME.fullmatch(key) is not None and not (_RESERVED.fullmatch(key) and key != "namespace")


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        """An expression of several lines becomes a block. In other texts, a line break is escaped."""
        is_block = "\n" in text and text.replace("\n", "").isprintable()
        style = "|" if is_block else None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Representer.add_representer(str, _Representer.represent_text)


def as_yaml(value: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.Representer, yaml.width = _Representer, 2**30  # a folded line may lose its spaces
    yaml.indent(sequence=4, offset=2)
    yaml.dump(value, text)
    return text.getvalue()
