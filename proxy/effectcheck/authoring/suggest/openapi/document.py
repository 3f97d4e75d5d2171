"""Reads a spec, and the files beside it that it refers to. Nothing is fetched from another host."""

import http.client
import re
from collections.abc import Sequence
from pathlib import Path
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import yaml
from jsonpointer import JsonPointer

from effectcheck.authoring.suggest.draft import BadDescription
from effectcheck.authoring.suggest.shapes import resolve
from effectcheck.core import documents

_MAX_BYTES = 128 * 1024 * 1024
_MAX_FILES = 5000
_MAX_REDIRECTS = 5
_MAX_NESTING = 200
_SECONDS = 60
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

Place = tuple[str, ...]


class Document:
    """Every method raises `BadDescription`."""

    def __init__(self, location: str, headers: Sequence[tuple[str, str]] = (), tls: SSLContext | None = None) -> None:
        self._remote = location.startswith(("http://", "https://"))
        self._url = location if self._remote else Path(location).absolute().as_uri()
        self._name = _public(location) if self._remote else location
        self._headers, self._tls = dict(headers), tls
        self._files: dict[str, Any] = {}
        self._references: dict[int, tuple[str, Place]] = {}
        self.dangling: dict[int, BadDescription] = {}
        """The references that were found to lead to nothing. One slip in a spec should not cost all of its rules."""
        self.root: Any = self._file(self._url)

    def broken(self, place: Place, cause: str, url: str = "") -> BadDescription:
        return BadDescription(f"{self._name_of(url or self._url)}#{JsonPointer.from_parts(place).path}: {cause}")

    def follow(self, node: dict[str, Any]) -> Any:
        """What its `$ref` leads to, or None if that is on another host or is not there."""
        if id(node) not in self._references:
            return None
        base, place = self._references[id(node)]
        try:
            url, fragment = urldefrag(urljoin(base, node["$ref"]))
        except ValueError:
            raise self.broken((*place, "$ref"), "it is not a URL", base) from None
        if urlsplit(url)[:2] != urlsplit(self._url)[:2] or fragment[:1] not in ("", "/"):
            return None
        target = resolve(self._file(url), unquote(fragment))
        if target is None:
            self.dangling[id(node)] = self.broken((*place, "$ref"), f"{node['$ref']} leads to nothing", base)
        return target

    def mapping(self, node: Any, place: Place) -> dict[str, Any]:
        """With references followed. It still has `$ref` if one leads to another host, nowhere or in a circle."""
        passed = set()
        while isinstance(node, dict) and "$ref" in node and id(node) not in passed:
            passed.add(id(node))
            target = self.follow(node)
            node = node if target is None else target
        if node is not None and not isinstance(node, dict):
            raise self.broken(place, "it must be a mapping")
        return node or {}

    def _name_of(self, url: str) -> str:
        return self._name if url == self._url else _public(url) if self._remote else url2pathname(urlsplit(url).path)

    def _file(self, url: str) -> Any:
        if url not in self._files:
            name = self._name_of(url)
            if len(self._files) >= _MAX_FILES:
                raise BadDescription(f"{self._name}: it refers to over {_MAX_FILES:,} files")
            try:
                self._files[url] = _parse(self._fetch(url) if self._remote else _read(url, first=not self._files))
            except documents.Malformed as error:
                raise BadDescription(f"{name}:{error.line}: {error.cause}") from None
            except (OSError, ValueError, http.client.HTTPException) as error:
                cause = getattr(error, "strerror", None) or error
                raise BadDescription(f"{name} cannot be read: {cause}") from None
            self._note_references(url)
        return self._files[url]

    def _note_references(self, url: str) -> None:
        waiting: list[tuple[Any, Place]] = [(self._files[url], ())]
        passed = set()  # an alias may be used many times, or within itself
        while waiting:
            node, place = waiting.pop()
            if isinstance(node, dict | list) and id(node) not in passed:
                passed.add(id(node))
                if isinstance(node, dict) and isinstance(node.get("$ref"), str):
                    self._references[id(node)] = url, place
                for key, item in node.items() if isinstance(node, dict) else enumerate(node):
                    if isinstance(item, dict | list):
                        waiting.append((item, (*place, str(key))))

    def _fetch(self, url: str) -> bytes:
        for _ in range(_MAX_REDIRECTS):
            parts = urlsplit(url)
            if parts[:2] != urlsplit(self._url)[:2]:
                raise ValueError(f"it redirects to another server; give {_public(url)} if you mean that one")
            if parts.scheme == "https":
                connection: Any = http.client.HTTPSConnection(parts.netloc, timeout=_SECONDS, context=self._tls)
            else:
                connection = http.client.HTTPConnection(parts.netloc, timeout=_SECONDS)
            try:
                target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
                connection.request("GET", target, headers={"Accept": "application/json, */*", **self._headers})
                response = connection.getresponse()
                if response.status == 200:
                    return _bounded(response.read(_MAX_BYTES + 1))
                if not 300 <= response.status < 400 or not response.getheader("Location"):
                    hint = "; give a credential with --header" if response.status in (401, 403) else ""
                    raise ValueError(f"the server answered {response.status}{hint}")
                url = urljoin(url, response.getheader("Location"))
            finally:
                connection.close()
        raise ValueError("it redirects too often")


def _read(url: str, *, first: bool) -> bytes:
    path = Path(url2pathname(urlsplit(url).path))
    if not first and path.exists() and not path.is_file():
        raise ValueError("it is not a regular file")
    with path.open("rb") as file:
        return _bounded(file.read(_MAX_BYTES + 1))


def _bounded(data: bytes) -> bytes:
    if len(data) > _MAX_BYTES:
        raise ValueError(f"it is over {_MAX_BYTES:,} bytes")
    return data


def _public(url: str) -> str:
    """Without the parts that may hold a credential."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)


def _parse(data: bytes) -> Any:
    text = documents.decode(data)
    if text.lstrip().startswith("{"):
        try:
            return documents.parse_json(text)
        except documents.Malformed:
            if re.match(r'\s*\{\s*"', text):
                raise
    try:
        return _yaml(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        raise documents.Malformed(cause, mark.line + 1 if mark else 1) from None
    except yaml.YAMLError as error:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        raise documents.Malformed(str(error).partition("\n")[0], line) from None


class _Loader(yaml.CBaseLoader):
    """With libyaml, which is fast. Every scalar but true, false and null stays text, as `200` must."""

    def construct_scalar(self, node: Any) -> Any:
        return node.value if node.style else _WORDS.get(node.value.lower(), node.value)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        found = {}
        for key, value in node.value:
            if not isinstance(key.value, str) or key.value in found:
                raise documents.Malformed("this key is given twice, or is not plain text", key.start_mark.line + 1)
            found[key.value] = self.construct_object(value)
        bases = found.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            found = base | found if isinstance(base, dict) else found
        return found


def _yaml(text: str) -> Any:
    depth = 0
    for event in yaml.parse(text, _Loader):  # libyaml's builder has no limit of its own, and would crash
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_NESTING:
            raise documents.Malformed("it is nested too deeply", event.start_mark.line + 1 if event.start_mark else 1)
    found = [document for document in yaml.load_all(text, _Loader) if document is not None]
    if len(found) != 1:
        raise documents.Malformed("it holds several YAML documents" if found else "it is empty")
    return found[0]
