"""JSON, YAML and TOML, which all read as nested maps and lists."""

import datetime
from typing import Any

from effectcheck.core import documents
from effectcheck.core.documents import Malformed, Unreadable
from effectcheck.core.patterns import lazy_pattern

# The library takes quadratic time and memory over the parts of one dotted key.
_LONG_KEY = lazy_pattern(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}""")
_LINE = lazy_pattern(r"\(at line (\d+), column \d+\)$")


def read_yaml(data: bytes) -> Any:
    parsed = documents.parse_yaml(data, keep_tags=True)
    found = [document for document in parsed if document is not None]  # a stray `---` adds none
    return found if len(found) > 1 else next(iter(found), None)


def read_toml(data: bytes) -> Any:
    import tomllib

    text = documents.decode(data)
    if _LONG_KEY.search(text):
        raise Unreadable("a key has over 64 parts")
    try:
        return _with_dates_as_text(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        line = _LINE.search(str(error))
        raise Malformed("it breaks the syntax", int(line[1]) if line else text.rstrip().count("\n") + 1) from None
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    except ValueError:
        raise Unreadable("a number is too long") from None


def _with_dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_dates_as_text(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    return value
