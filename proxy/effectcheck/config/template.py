"""Values with `{{ expression }}` in them. Call data fills a parameter, and never becomes config."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from effectcheck.config.cel.expression import BadExpression, Data, Expression, Language
from effectcheck.core.observation import Undecidable

Escape = Callable[[str], str]


class Template(Struct, frozen=True):
    parts: tuple[str | Expression, ...]
    sources: tuple[str, ...]
    """The expressions among the parts, as they were written."""

    @classmethod
    def compile(cls, text: str, language: Language) -> "Template":
        parts: list[str | Expression] = []
        sources = []
        while "{{" in text:
            literal, _, text = text.partition("{{")
            expression, end = _first_expression(text, language)
            parts += [literal, expression]
            sources.append(text[:end].strip())
            text = text[end + len("}}") :]
        return cls(tuple(part for part in (*parts, text) if part != ""), tuple(sources))

    def value(self, data: Data, escape: Escape | None = None) -> Any:
        """An expression that is the whole value keeps its type, unless it must be escaped."""
        if len(self.parts) == 1 and isinstance(self.parts[0], Expression) and escape is None:
            return self.parts[0].value(data)
        return self.text(data, escape)

    def text(self, data: Data, escape: Escape | None = None) -> str:
        return "".join(
            part if isinstance(part, str) else (escape or str)(as_text(part.value(data), f"`{part.text}`"))
            for part in self.parts
        )


def _first_expression(text: str, language: Language) -> tuple[Expression, int]:
    """The first expression, and where it ends. It may itself hold `}}`, so each `}}` is tried until it compiles."""
    first_error = None
    end = -1
    while (end := text.find("}}", end + 1)) >= 0:
        try:
            return language.compile(text[:end]), end
        except BadExpression as error:
            first_error = first_error or error
    raise first_error or BadExpression("{{ is never closed by }}")


def as_text(value: Any, what: str) -> str:
    """A value as a part of a text. `what` names it in the error."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # JSON and protobuf's Struct do not tell 7 from 7.0
    if isinstance(value, int | float):
        return str(value)
    raise Undecidable(f"{what} is not a text or a number, so it cannot be part of a text")


def fill(value: Any, data: Data, escape: Escape | None = None) -> Any:
    """Plain data from data that holds templates."""
    if isinstance(value, Template):
        return value.value(data, escape)
    if isinstance(value, dict):
        return {key: fill(item, data, escape) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, data, escape) for item in value]
    return value


def templates_in(value: Any) -> Iterator[Template]:
    if isinstance(value, Template):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from templates_in(item)


def expressions_in(value: Any) -> Iterator[Expression]:
    return (part for template in templates_in(value) for part in template.parts if isinstance(part, Expression))
