"""A write's path as a rule's route, and a read's path as its look."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from effectcheck.authoring.quoting import cel, has, hole, select
from effectcheck.authoring.suggest.checks import Write
from effectcheck.authoring.suggest.draft import Looks, Unpaired
from effectcheck.authoring.suggest.names import IDS, KEYS, is_dry_run, words
from effectcheck.authoring.suggest.openapi.operations import PARAMETER, Api, Operation
from effectcheck.authoring.suggest.shapes import Shape
from effectcheck.config.match import Pattern

SOURCE = "api"

_ANY = "\ue000"  # stands for a parameter's value, and is in no real path
_SHAPES_THE_REPLY = re.compile(r".*(field|select|expand|include|exclude|embed|pretty|view|callback|version).*|_.*")
_API_VERSION = re.compile(r"api.?version", re.IGNORECASE)
_FORMS_OF_CONTENT = ("format", "encoding", "type", "locale", "language")


class Route:
    """Raises `Unpaired`."""

    def __init__(self, write: Operation, api: Api) -> None:
        self.write, self.api = write, api
        self.diverting: list[str] = []
        """Fields with which a call may have its effect where, or when, the looks would not see it."""
        self.names = [self._own_name(name, index) for index, name in enumerate(write.parameters)]
        """Each parameter's name in `args`, where the body and the query have theirs too."""
        self.values = [select("args", [name]) for name in self.names]
        self.text = f"{write.method} {template(write, self.names)}"
        try:
            self._pattern = Pattern.route(self.text)
        except ValueError:
            raise Unpaired("its path cannot be written as a route") from None

    @property
    def kind(self) -> Write:
        """Of a write that changes a thing."""
        types = self.write.body_types
        if any("merge-patch" in one for one in types) and "application/json" not in types:
            return "merge"
        return "replace" if self.write.method == "PUT" else "update"

    def without_data(self, thing: Shape) -> list[str]:
        """The arguments that name the thing or steer the call. One in the query that the thing shows holds data."""
        body = self.write.body.fields if self.write.body else {}
        options = [name for name in self.write.query if name not in thing.fields and name not in body]
        dry_runs = [name for name in self.write.options if is_dry_run(name)]
        return [*self.names, *options, *dry_runs, *sorted(self.api.credential_query)]

    def _own_name(self, name: str, index: int) -> str:
        body = self.write.body
        own = re.sub(r"\W", "_", name, flags=re.ASCII)
        shared = body is not None and (name in body.fields or not body.fields or body.is_open)
        if own != name or name in self.write.parameters[:index]:
            return f"url_{own}_{index}"
        return f"url_{own}" if (shared and words(name)[:1] != ("url",)) or name in self.write.query else own

    def exceptions(self) -> list[str]:
        """Conditions that keep out the calls of narrower routes, as `/users/me` is to `/users/{id}`."""
        found = []
        for other in self.api.writes:
            if other.method != self.write.method or other.form == self.write.form:
                continue
            fit = self._pattern.fit("http", f"{other.method} {PARAMETER.sub(_ANY, other.path)}")
            values = zip(self.values, fit.groups(), strict=True) if fit else ()
            tests = [_is_not(value, text) for value, text in values if text != _ANY]
            found += [" || ".join(tests)] if tests else []
        return list(dict.fromkeys(found))

    def item(self, read: Operation, values: Sequence[str] | None = None) -> Looks:
        """`values` fill the read's parameters, in order. By default the write's own do."""
        self.diverting += [name for name in self._scopes(read) if name not in self.diverting]
        return {"item": self._look(read, self.values if values is None else values)}

    def all(self, read: Operation, **query: str) -> Looks:
        return {"all": self._look(read, self.values[: len(read.parameters)], **query)}

    def _scopes(self, read: Operation) -> list[str]:
        """Sent fields that the read does not show, but speaks of in its query, as of a branch or a workspace."""
        spoken = {
            word
            for name, parameter in read.query.items()
            if parameter.shape.kind == "text" and not parameter.required and name not in self.write.query
            if name not in _FORMS_OF_CONTENT and not _SHAPES_THE_REPLY.fullmatch(name.lower())
            for word in words(f"{name} {parameter.description}")
        } - KEYS
        sent = self.write.body.fields if self.write.body else {}
        unshown = [name for name, shape in sent.items() if shape.kind == "text" and name not in read.reply.fields]
        return [name for name in unshown if spoken.intersection([one for one in words(name) if one not in KEYS][-1:])]

    def _look(self, read: Operation, values: Sequence[str], **query: str) -> dict[str, Any]:
        if re.search(r"[?#]", read.path):
            raise Unpaired("the path of its read holds a query")
        entry: dict[str, Any] = {"from": SOURCE}
        pieces = [_quoted(piece) for piece in PARAMETER.split(read.path)[::2]]
        last = read.in_path.get(read.parameters[-1]) if read.parameters else None
        if last and last.spans and read.parameters[-1] == "path" and pieces[-2][-1:] == "/" and pieces[-1][:1] in "/":
            rest = [part for part in PARAMETER.split(read.path)[-1].split("/") if part]
            segments = f'{values[-1]}.split("/")' + (f" + {cel(rest)}" if rest else "")
            entry |= {"path": _filled(pieces[:-1], values[:-1]), "segments": hole(segments)}
        else:
            entry["path"] = _filled(pieces, values)
        asked = self._query(read) | {name: hole(value) for name, value in query.items()}
        return entry | {"query": asked} if asked else entry

    def _query(self, read: Operation) -> dict[str, str]:
        """What the write was given, and the read needs to show the same thing in the same form."""
        sent = self.write.body.fields if self.write.body else {}
        credentials = self.api.credential_query
        query = {name: _if_given(name) for name in sorted(credentials)}
        for name, parameter in read.query.items():
            # In `args`, a body's list or map would be taken for the query's flag of the same name.
            shared = name in self.write.query and sent.get(name, Shape()).kind not in ("list", "object")
            if parameter.required and (shared or name in sent):
                query[name] = hole(select("args", [name]))
            elif parameter.required and name not in credentials:
                raise Unpaired(f"{read} needs the parameter {name}, which the write does not have")
            elif shared and (_API_VERSION.fullmatch(name) or not _SHAPES_THE_REPLY.fullmatch(name.lower())):
                if read.form.endswith("{}") or self.write.method != "DELETE":  # else it is a filter
                    query[name] = _if_given(name)
            elif name in sent and name in _FORMS_OF_CONTENT and parameter.shape.choices:
                query[name] = _if_given(name, f" && {select('args', [name])} in {cel(parameter.shape.choices)}")
        return query


def template(operation: Operation, names: Sequence[str]) -> str:
    pieces = PARAMETER.split(operation.path)
    stars = ["*" * (name in operation.in_path and operation.in_path[name].spans) for name in pieces[1::2]]
    holes = ["{" + name + star + "}" for name, star in zip(names, stars, strict=True)]
    return "".join(re.sub(r"\s", lambda c: quote(c[0]), a) + b for a, b in zip(pieces[::2], [*holes, ""], strict=True))


def is_id(name: str, operation: Operation) -> bool:
    """By its name, or else by its form."""
    shape = operation.in_path[name].shape if name in operation.in_path else Shape()
    if "or" in words(name):
        return False
    return not IDS.isdisjoint(words(name)[-1:]) or shape.format == "uuid" or shape.kind == "number"


def _filled(pieces: Sequence[str], values: Sequence[str]) -> str:
    return "".join(piece + value for piece, value in zip(pieces, [*map(hole, values), ""], strict=True))


def _quoted(text: str) -> str:
    """With no brace and no `$`, it is no template and no variable."""
    return quote(text, safe="%/:@!&'()*+,;=", errors="replace")


def _if_given(name: str, condition: str = "") -> str:
    return hole(f"{has('args', name)}{condition} ? [{select('args', [name])}] : []")


def _is_not(value: str, text: str) -> str:
    if _ANY not in text:
        return f"{value} != {cel(text)}"
    pattern = ".+".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", part) for part in text.split(_ANY))
    return f"!{value}.matches({cel(f'^{pattern}$')})"
