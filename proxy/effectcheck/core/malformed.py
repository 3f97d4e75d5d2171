"""The sentence which says that a document cannot be parsed. It quotes nothing, so the agent may always read it."""

import re

_FORMATS = ("json", "yaml", "toml", "csv", "xlsx", "docx")
_SENTENCE = re.compile(r"\S+ is not valid (?:JSON|YAML|TOML|CSV|XLSX|DOCX)(?: \(line \d+\))?\.")


def sentence(name: str, field: str, cause: str) -> str:
    """Says that a file cannot be parsed, if `field` names a format. Only the line number is taken from `cause`."""
    if field not in _FORMATS:
        return ""
    line = re.search(r"\(line \d+", cause)
    return f"{name} is not valid {field.upper()}{f' {line[0]})' if line else ''}."


def sentences_in(text: str) -> list[str]:
    return _SENTENCE.findall(text)
