"""Text from a service's description, made harmless for each place where a draft puts it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RESERVED = re.compile(
    "as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package|return|true|var"
    "|void|while"
)
_PLAIN = re.compile(r"[A-Za-z_/][\w./-]*|[0-9]+[sm]", re.ASCII)
_YAML_WORD = re.compile("true|false|null|yes|no|on|off|y|n", re.IGNORECASE)
_WIDTH = 120


def cel(value: Any) -> str:
    """A literal. It has no `${`, which the loader could take for a variable."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(cel, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{cel(key)}: {cel(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return _escaped(value).replace("${", "\\u0024{")
    return str(value).lower()


def select(base: str, path: Iterable[str]) -> str:
    return base + "".join(f".{key}" if _is_name(key) else f"[{cel(key)}]" for key in path)


def has(base: str, key: str) -> str:
    return f"has({base}.{key})" if _is_name(key) else f"({cel(key)} in {base})"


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


def yaml_lines(mapping: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        head = f"{indent}{_flow(key)}:"
        if isinstance(value, str) or not value or len(line := f"{head} {_flow(value)}") <= _WIDTH:
            yield from _scalar(head, value, indent)
        elif isinstance(value, dict):
            yield head
            yield from yaml_lines(value, indent + "  ")
        elif isinstance(value, list):
            yield head
            for item in value:
                if isinstance(item, dict):
                    first, *rest = yaml_lines(item, indent + "    ")
                    yield from (f"{indent}  - {first.lstrip()}", *rest)
                else:
                    yield from _scalar(f"{indent}  -", item, indent + "  ")
        else:
            yield line


def _scalar(head: str, value: Any, indent: str) -> list[str]:
    """Only an expression has line breaks, since those of a service's text are escaped."""
    if isinstance(value, str) and "\n" in value:
        return [f"{head} |-", *(f"{indent}  {line}" for line in value.split("\n"))]
    return [f"{head} {_flow(value)}"]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if "\n" in value:
        return _escaped(value).ljust(_WIDTH)  # too long for any line, so it is given a block
    if _PLAIN.fullmatch(value) and not _YAML_WORD.fullmatch(value):
        return value
    return "'" + value.replace("'", "''") + "'" if value.isprintable() else _escaped(value)


def _escaped(text: str) -> str:
    """In double quotes, with escapes that YAML and CEL share."""

    def escape(c: str) -> str:
        if c.isprintable():
            return "\\" + c if c in '\\"' else c
        code = 0xFFFD if 0xD800 <= ord(c) < 0xE000 else ord(c)
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return '"' + "".join(map(escape, text)) + '"'


def _is_name(key: str) -> bool:
    return _NAME.fullmatch(key) is not None and not (_RESERVED.fullmatch(key) and key != "namespace")
