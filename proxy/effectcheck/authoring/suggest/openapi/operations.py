"""The operations of a spec, in the same terms for Swagger 2 and OpenAPI 3."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from effectcheck.authoring.suggest.names import Words, stem, without, words
from effectcheck.authoring.suggest.openapi.document import Document, Place
from effectcheck.authoring.suggest.shapes import Schemas, Shape

PARAMETER = re.compile(r"\{([^{}/]+)\}")

_METHODS = ("get", "post", "put", "patch", "delete")
_USUAL_CREDENTIALS = ("Authorization", "Cookie", "X-API-Key")
_HEADER_NAME = re.compile(r"[\w.-]+", re.ASCII)
_BORROWED = re.compile(r"(?!(if-.*|range|accept.*|content-.*|host|connection|prefer|.*fields?)\Z)[\w.-]+", re.I | re.A)
_ELSEWHERE = "it is described by a reference to another host, which is not fetched, or by a circular one"
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


@dataclass
class Parameter:
    shape: Shape
    required: bool
    description: str = ""
    default: str = ""
    spans: bool = False
    """It may hold slashes."""


@dataclass(eq=False)
class Operation:
    method: str
    path: str
    """With the base."""
    identifier: str = ""
    in_path: dict[str, Parameter] = field(default_factory=dict)
    query: dict[str, Parameter] = field(default_factory=dict)
    body: Shape | None = None
    body_types: list[str] = field(default_factory=list)
    reply: Shape = field(default_factory=Shape)
    reply_types: list[str] = field(default_factory=list)
    statuses: set[str] = field(default_factory=set)
    has_location: bool = False
    flaw: str = ""
    """Why a part of its description cannot be had."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def name(self) -> str:
        return " ".join(words(self.identifier)) if self.identifier.isascii() and self.identifier else str(self)

    @cached_property
    def form(self) -> str:
        """The same for two paths that differ only in the names of their parameters."""
        return PARAMETER.sub("{}", self.path).rstrip("/")

    @cached_property
    def parameters(self) -> list[str]:
        return PARAMETER.findall(self.path)

    @cached_property
    def noun(self) -> Words:
        parts = reversed(self.form.split("/"))
        return stem(next((part for part in parts if "{" not in part), ""))

    @property
    def options(self) -> dict[str, Shape]:
        """The parameters of its query, and the fields of its body."""
        return {name: one.shape for name, one in self.query.items()} | (self.body.fields if self.body else {})

    @property
    def sends_json(self) -> bool:
        return any("json" in kind for kind in self.body_types)

    @property
    def answers_json(self) -> bool:
        return not self.reply_types or any("json" in kind or "*" in kind for kind in self.reply_types)


class Api:
    """Raises `BadDescription`."""

    def __init__(self, document: Document, base: str) -> None:
        self._document, self._root = document, document.root
        version = self._root.get("openapi", self._root.get("swagger")) if isinstance(self._root, dict) else None
        if not re.match(r"[23](\.|$)", str(version)):
            raise document.broken((), "it is not Swagger 2 or OpenAPI 3, which start with `swagger` or `openapi`")
        self._schemas = Schemas(document.follow)
        self._base = base
        self.credential_headers = set(_USUAL_CREDENTIALS)
        self.credential_query: set[str] = set()
        self._read_security()
        operations = []
        for path, entry in document.mapping(self._root.get("paths"), ("paths",)).items():
            if path.startswith("x-"):
                continue
            if not path.startswith("/"):
                raise document.broken(("paths", path), "a path must start with /")
            item = document.mapping(entry, ("paths", path))
            operations += [self._operation(path, item, method) for method in _METHODS if method in item]
        self.reads = {read.form: read for read in reversed(operations) if read.method == "GET" and not read.flaw}
        self.flawed_reads = {read.form: read for read in operations if read.method == "GET" and read.flaw}
        self.writes = [operation for operation in operations if operation.method != "GET"]

    def read_of(self, write: Operation) -> Operation | None:
        """The GET of the same path. `/comments/{post_id}` is not that of `/comments/{id}`, though they look alike."""
        read = self.reads.get(write.form)
        if read is None or not write.form.endswith("{}"):
            return read
        names = {without(stem(one.parameters[-1]), write.noun) for one in (read, write)}
        return read if len(names) == 1 else None

    def member_of(self, write: Operation) -> Operation | None:
        """The GET of one thing in the collection that it writes to, which may be named in the singular there."""
        parent, _, last = write.form.rpartition("/")
        read = self.reads.get(write.form + "/{}") or self.reads.get(f"{parent}/{'-'.join(stem(last))}/{{}}")
        return read if read and read.reply.kind != "list" else None

    def only_updates(self, write: Operation) -> bool:
        """Whether a PUT needs its thing to be there: it may answer 404, and such things are made by POST."""
        collection = write.form.removesuffix("/{}")
        is_made = any((other.method, other.form) == ("POST", collection) for other in self.writes)
        return is_made and "404" in write.statuses and "201" not in write.statuses

    def _read_security(self) -> None:
        mapping, place = self._document.mapping, ("components", "securitySchemes")
        schemes = mapping(self._root.get("components"), place[:1]).get(place[1])
        for name, entry in mapping(schemes or self._root.get("securityDefinitions"), place).items():
            scheme = mapping(entry, (*place, name))
            if scheme.get("in") == "query":
                self.credential_query.add(str(scheme.get("name")))
            elif scheme.get("in") == "header" and _HEADER_NAME.fullmatch(str(scheme.get("name"))):
                self.credential_headers.add(str(scheme.get("name")))

    def _operation(self, path: str, item: dict[str, Any], method: str) -> Operation:
        place = ("paths", path, method)
        spec = self._document.mapping(item[method], place)
        operation = Operation(method.upper(), self._base_of(spec, item) + path, str(spec.get("operationId") or ""))
        form: dict[str, Any] = {}
        at: Place
        for holder, at in ((item, place[:2]), (spec, place)):
            listed = holder.get("parameters") or []
            if not isinstance(listed, list):
                raise self._document.broken((*at, "parameters"), "it must be a list")
            for index, entry in enumerate(listed):
                self._add_parameter(operation, form, entry, (*at, "parameters", str(index)))
        if form:
            operation.body = self._schemas.shape({"type": "object", "properties": form})
        operation.body_types = _texts(spec.get("consumes", self._root.get("consumes")))
        operation.reply_types = _texts(spec.get("produces", self._root.get("produces")))
        if "requestBody" in spec:
            at = (*place, "requestBody")
            operation.body, operation.body_types = self._content(operation, spec["requestBody"], at)
        self._add_responses(operation, self._document.mapping(spec.get("responses"), (*place, "responses")), place)
        return operation

    def _base_of(self, *holders: dict[str, Any]) -> str:
        if self._base:
            return self._base
        servers = next((one["servers"] for one in (*holders, self._root) if one.get("servers")), None)
        url = str(self._root.get("basePath") or "")
        if isinstance(servers, list):
            server = self._document.mapping(servers[0], ("servers", "0"))
            url = str(server.get("url") or "")
            for name, entry in self._document.mapping(server.get("variables"), ("servers", "0", "variables")).items():
                default = self._document.mapping(entry, ("servers", "0", "variables", name)).get("default")
                url = url.replace("{" + name + "}", str(default or ""))
        path = re.sub(r"^([^/]*//[^/]*|[^/]*[.:{][^/]*)", "", url).strip("/")
        return f"/{path}" if path else ""

    def _add_parameter(self, operation: Operation, form: dict[str, Any], entry: Any, place: Place) -> None:
        reference = self._document.mapping(entry, place).get("$ref")
        if str(reference).rpartition("/")[2] in operation.parameters:  # the path says all that is needed of it
            return
        spec = self._part(operation, entry, place)
        if "$ref" in spec:
            return
        name, where = spec.get("name"), spec.get("in")
        if not isinstance(name, str) or not isinstance(where, str):
            raise self._document.broken(place, "a parameter needs `name` and `in`")
        parameter = Parameter(self._schemas.shape(spec.get("schema", spec)), spec.get("required") is True)
        parameter.description = str(spec.get("description") or "")
        schema = self._document.mapping(spec["schema"], place) if isinstance(spec.get("schema"), dict) else spec
        parameter.default = "" if schema.get("default") in (None, []) else str(schema["default"])
        if where == "path":
            named = words(name)[-1:] in (("path",), ("filepath",)) or parameter.shape.format == "path"
            parameter.spans = named or True in (spec.get("x-multi-segment"), spec.get("allowReserved"))
            operation.in_path[name] = parameter
        elif where == "query":
            operation.query[name] = parameter
        elif where == "body":
            operation.body = self._shape(operation, spec.get("schema"), (*place, "schema"))
        elif where == "formData":
            form[name] = spec
        elif where == "header" and operation.method == "GET" and _BORROWED.fullmatch(name):
            self.credential_headers.add(name)  # such as a tenant, without which the read would find nothing

    def _add_responses(self, operation: Operation, responses: dict[str, Any], place: Place) -> None:
        operation.statuses = set(responses)
        for status in sorted(responses, key=lambda status: (status == "202", status), reverse=True):
            if status.startswith("2"):
                at = (*place, "responses", status)
                response = self._document.mapping(responses[status], at)
                if "$ref" in response and id(response) not in self._document.dangling:
                    continue  # one that is described elsewhere is as one that is not described
                headers = self._document.mapping(response.get("headers"), (*at, "headers"))
                operation.has_location |= "location" in map(str.lower, headers)
                shape, types = self._content(operation, response, at)
                if "schema" in response:
                    shape = self._shape(operation, response["schema"], (*at, "schema"))
                operation.reply, operation.reply_types = shape or operation.reply, types or operation.reply_types

    def _content(self, operation: Operation, entry: Any, place: Place) -> tuple[Shape | None, list[str]]:
        holder = self._part(operation, entry, place)
        content = self._document.mapping(holder.get("content"), (*place, "content"))
        usable = [kind for kind in content if re.search(r"json|\*/\*", kind) or kind.startswith(_FORMS)]
        if not usable:
            return Shape(kind="text") if content else None, list(content)
        kind = min(usable, key=lambda kind: ("json-patch" in kind, "json" not in kind))
        at = (*place, "content", kind)
        schema = self._document.mapping(content[kind], at).get("schema")
        return self._shape(operation, schema, (*at, "schema")), list(content)

    def _shape(self, operation: Operation, schema: Any, place: Place) -> Shape:
        if not isinstance(schema, bool):
            self._part(operation, schema, place)
        return self._schemas.shape(schema)

    def _part(self, operation: Operation, entry: Any, place: Place) -> dict[str, Any]:
        part = self._document.mapping(entry, place)
        if "$ref" in part:
            operation.flaw = str(self._document.dangling.get(id(part), _ELSEWHERE))
        return part


def _texts(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
