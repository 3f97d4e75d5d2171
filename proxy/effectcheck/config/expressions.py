"""Compiles the conditions and templates of a config, and reports their mistakes with a line and a fix."""

from collections.abc import Collection
from typing import Any

from effectcheck.config.cel.expression import BadExpression, Expression, Language
from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.template import Template, expressions_in
from effectcheck.core.call import RECEIPT_FIELDS
from effectcheck.core.documents import Place


class ExpressionCompiler:
    """Each method takes the variables that may be used at that place, and gives None for what does not compile."""

    def __init__(self, reader: Reader, language: Language) -> None:
        self._reader = reader
        self.language = language

    def condition(self, text: str, place: Place, variables: Collection[str]) -> Expression | None:
        if text is INVALID or not text:
            return None
        try:
            expression = self.language.compile(text)
        except BadExpression as error:
            self._report(error, place, variables)
            return None
        if not expression.may_be_bool:
            self._reader.report(place, "it is not a condition", "compare it with something, as in `a == b`")
        self._check_variables(expression, place, variables)
        return expression

    def template(self, text: str, place: Place, variables: Collection[str]) -> Template | None:
        if text is INVALID or not text:
            return None
        try:
            template = Template.compile(text, self.language)
        except BadExpression as error:
            self._report(error, place, variables)
            return None
        for expression in expressions_in(template):
            self._check_variables(expression, place, variables)
        return template

    def templates(self, value: Any, place: Place, variables: Collection[str]) -> Any:
        """The same data, with a template for each text that holds an expression."""
        if isinstance(value, dict):
            return {key: self.templates(item, (*place, key), variables) for key, item in value.items()}
        if isinstance(value, list):
            return [self.templates(item, (*place, index), variables) for index, item in enumerate(value)]
        return self.template(value, place, variables) if isinstance(value, str) and "{{" in value else value

    def _report(self, error: BadExpression, place: Place, variables: Collection[str]) -> None:
        fix = "correct the CEL expression, whose operators are ==, !=, &&, || and !"
        if "undeclared reference" in str(error):
            fix = f"use a known function such as size() with all its arguments, true or false, or {_names(variables)}"
        self._reader.report(place, str(error), fix)

    def _check_variables(self, expression: Expression, place: Place, variables: Collection[str]) -> None:
        for name in expression.reads.variables.difference(variables):
            self._reader.report(place, f"`{name}` cannot be used here", f"use only {_names(variables)}")
        for variable, *path in expression.reads.paths:
            if variable == "result" and path and path[0] not in RECEIPT_FIELDS:
                self._reader.report(place, f"result has no field {path[0]}", choose(path[0], RECEIPT_FIELDS))


def _names(variables: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in variables) or "fixed values"
