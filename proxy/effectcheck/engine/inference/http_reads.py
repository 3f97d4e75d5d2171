"""The GETs that may show the effect of an HTTP write. They go to the same upstream, with the caller's credentials."""

from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin, urlsplit

from msgspec.structs import replace

from effectcheck.compare.field_names import moves_with_each_write
from effectcheck.compare.inferred.terms import Aim, Field, Sent
from effectcheck.core.actions import Action, identified_nouns, identifier_kind, nouns_in
from effectcheck.core.call import Call, Receipt
from effectcheck.core.claims import leaves
from effectcheck.core.redact import is_secret_name
from effectcheck.core.routes import ends_in_an_action, ends_in_its_name, nouns_of, segments_of, template_of
from effectcheck.core.tool_names import plainly_reads, words_in
from effectcheck.engine.inference.candidates import Candidate, Value
from effectcheck.engine.inference.filling import NEVER_PASSED_ON, values_in
from effectcheck.engine.inference.safety import is_plainly_a_resource, is_repeatable, is_safe_to_get, safety_of

_LEVELS_UP = 2
_LABEL_CHARS = 60
_SEARCHES = frozenset({"q", "query", "search"})


class HttpReads:
    def __init__(self, call: Call, sent: Sent, upstream: str) -> None:
        self._call = call
        self._sent = sent
        self._upstream = upstream
        self._method, _, self._path = call.tool.partition(" ")
        self._is_an_action = ends_in_an_action(self._path, sent.args)
        segments = segments_of(self._path)[: -1 if self._is_an_action else None]
        self._keys = tuple(Field("", one.parameter, one.value) for one in segments if one.parameter)
        self._earlier: dict[str, str] = {}
        """By its path, the latest URL that this caller has read nearby."""
        near, credentials = self._path[: len(self._path) // 3].rpartition("/")[0], _credentials(call.caller.headers)
        for read in call.caller.reads.newest_first() if call.caller.reads else ():
            path = read.tool.partition("?")[0].rstrip("/").removesuffix(".json")
            is_near = path.startswith(near) and path not in self._earlier
            if is_near and is_safe_to_get(path) and _credentials(read.headers()) == credentials:
                self._earlier[path] = read.tool

    def before(self) -> Iterator[Candidate]:
        """The call's own URL and its parents. A GET of one that the caller has not read may run something."""
        path, segments = self._path.rstrip("/"), segments_of(self._path)
        yield from self._beside(values_in(self._sent.args))
        if self._method in ("PUT", "PATCH", "DELETE") and not self._is_an_action and is_safe_to_get(path):
            pairs = parse_qsl(self._call.query, keep_blank_values=True, errors="surrogateescape")
            kept = [pair for pair in pairs if not moves_with_each_write(pair[0])]  # it would ask for the old revision
            query = self._call.query if kept == pairs else urlencode(kept, errors="surrogateescape")
            yield self._candidate(self._path, query, rank=3, is_own=True)
        elif url := self._as_read(path):
            yield self._candidate(*url.partition("?")[::2], rank=2)
        asked = {path}
        for level in range(len(segments) - 1):
            path = path[: path.rindex(segments[-1 - level].text) - 1].removesuffix("/-")
            is_the_nearest_thing = len(asked) == 1 and bool(segments[-2 - level].parameter)
            is_near = level < _LEVELS_UP or (self._method == "POST" and is_the_nearest_thing)
            if is_near and (url := self._as_read(path, is_a_parent=True)):
                asked.add(path)
                yield self._candidate(*url.partition("?")[::2], rank=1 - level)
        yield from self._of_its_identifiers(asked)

    def _of_its_identifiers(self, asked: set[str]) -> Iterator[Candidate]:
        """Other URLs that the caller has read, and that hold a name or an id which the call has."""
        given = [*(Value(key, f"args.{key.name}") for key in self._keys[-1:]), *values_in(self._sent.args)]
        # Each kind of thing has a number 7.
        names = {text: one for one in given if isinstance(text := one.field.value, str) and not text.isdigit()}
        names = {text: one for text, one in names.items() if len(text) > 3 and identifier_kind(one.field.name)}
        for path, url in self._earlier.items() if names and self._method == "POST" else ():
            held = next((one for one in reversed(segments_of(path)) if one.value in names), None)
            if held and path not in asked and "?" not in url and is_plainly_a_resource(path):
                value, found = names[held.value], self._candidate(*url.partition("?")[::2], rank=-_LEVELS_UP)
                aim = replace(
                    found.aim, is_beside=True, is_a_guess=True, address=frozenset({value.field.path}), keys=()
                )
                route = path.replace(f"/{held.text}", f"/{{{{ {value.expression} }}}}")
                yield replace(found, name=f"GET {route}", aim=aim, template={"path": route}, fits=False)

    def after(self, sent: Sent, receipt: Receipt, keys: Sequence[Value]) -> Iterator[Candidate]:
        """Where the receipt says that a new thing is."""
        if self._method != "POST" or receipt.status == 202:  # then `Location` is that of a job
            return
        yield from self._beside([*keys, *values_in(sent.args)]) if keys else ()
        is_known = any(path.rpartition("/")[0] == self._path.rstrip("/") for path in self._earlier)
        is_a_create = sent.wording.action is Action.CREATE and (is_known or self._echoes(receipt))
        if path := self._location(receipt):
            if path.rstrip("/") != self._path.rstrip("/"):
                # Servers often get the base of a relative URL wrong.
                is_sure = receipt.headers["location"].startswith(("/", "http"))
                yield self._new(path, "Location", {"segments": "{{ location }}"}, is_sure=is_sure)
        elif not is_known and not all(map(is_repeatable, sent.wording.nouns)):
            return  # a new secret may be shown only once
        elif not self._is_an_action and (is_a_create or (is_known and keys and sent.wording.action is Action.OTHER)):
            slash = "/" * self._path.endswith("/")
            for value in [*keys, *self._names()]:
                path = f"{self._path.rstrip('/')}/{quote(str(value.field.value), safe='')}{slash}"
                template = {"path": f"{_in_a_rule(self._path).rstrip('/')}/{{{{ {value.expression} }}}}{slash}"}
                if str(value.field.value).strip(".") and is_safe_to_get(path):
                    yield self._new(path, value.field.name, template, is_sure=is_known and value in keys[:1])

    def is_in_the_url(self, key: Value) -> bool:
        """Whether the receipt only repeats the id of a parent, such as the `project_id` of a new `projectRun`."""
        return any(one.name == key.field.name and one.value == str(key.field.value) for one in self._keys)

    def id_in_location(self, receipt: Receipt) -> Field | None:
        """The last segment of `Location`, unless the call chose it."""
        last = unquote(self._location(receipt).rstrip("/").rpartition("/")[2])
        chosen = [str(value) for _, value in leaves(self._sent.args)] + [one.value for one in segments_of(self._path)]
        return Field("", "location", last) if last and last not in chosen and receipt.status == 201 else None

    def _as_read(self, path: str, *, is_a_parent: bool = False) -> str:
        """The URL by which the caller has read this path, or would, having read others of its route. Else empty."""
        if path in self._earlier:
            return self._earlier[path]
        route, last = template_of(path), path.rpartition("/")[2]
        # `/jobs/7` says nothing of `/jobs/drain`. And a query may be what kept a read from marking its thing as read.
        others = (url for other, url in self._earlier.items() if "?" not in url and template_of(other) == route)
        url = next(others, "") if route != path and (is_a_parent or any(map(str.isdigit, last))) else ""
        ending = next((one for one in ("/", ".json") if url.endswith(one)), "")
        return path + ending if url and is_plainly_a_resource(path) else ""

    def _beside(self, values: Sequence[Value]) -> Iterator[Candidate]:
        """Sibling routes that the caller has read, with this call's id: `/tickets/get?id=7` for `/tickets/update`."""
        family, by_receipt = _family(self._path), any(one.from_receipt for one in values)
        own = {one.field.path or one.field.name: one for one in reversed(values) if _is_plain(one.field.value)}
        for path, url in self._earlier.items():
            name = path[len(family) + 1 :]
            if _family(path) != family or not plainly_reads(name) or not safety_of(name, {}, reads_by_rule=False):
                continue
            asked = [key for key, _ in parse_qsl(url.partition("?")[2], keep_blank_values=True)]
            used = {key: own[key] for key in asked if key in own and not NEVER_PASSED_ON.fullmatch(key)}
            if not used or len(used) < len(asked) or by_receipt != any(one.from_receipt for one in used.values()):
                continue
            aim = Aim(
                label=_label(path),
                nouns=nouns_of(family) | nouns_in(name),
                at_one_thing={"list", "search", "find"}.isdisjoint(words_in(name)),
                address=frozenset(one.field.path for one in used.values()),
                may_lag="search" in name,
                is_beside=not nouns_in(name) <= nouns_of(family) | self._sent.wording.nouns,
            )
            query = urlencode({key: one.field.value for key, one in used.items()}, errors="surrogateescape")
            template = "&".join(f"{key}={{{{ {one.expression} }}}}" for key, one in used.items())
            yield Candidate(
                name=f"GET {template_of(path)}" + " (by the receipt)" * by_receipt,
                kind="http",
                query={"path": f"{path}?{query}"},
                template={"path": f"{_in_a_rule(path)}?{template}"},
                aim=aim,
                rank=(3 * aim.at_one_thing,),
            )

    def _names(self) -> list[Value]:
        """Some things go by the name or the id that their creator chose."""
        values = [one for one in values_in(self._sent.args) if _is_plain(one.field.value)]
        own = [one.field.name for one in values if identifier_kind(one.field.name) == "id"]
        own = [name for name in own if identified_nouns(name) == self._sent.wording.nouns]
        paths = [f"{holder}{name}" for name in ("id", *own, "key", "slug", "name") for holder in ("", "data.")]
        return [one for path in paths for one in values if one.field.path == path][:1]

    def _echoes(self, receipt: Receipt) -> bool:
        """Whether the reply is the new thing, and not the outcome of an action."""
        if receipt.status == 201:
            return True
        texts = [value for _, value in leaves(self._sent.args) if isinstance(value, str) and value.isascii()]
        return isinstance(receipt.text, str) and any(f'"{text}"' in receipt.text for text in texts)

    def _location(self, receipt: Receipt) -> str:
        headers = dict(self._call.caller.headers)
        hosts = ("", urlsplit(self._upstream).netloc, headers.get("x-forwarded-host"), headers.get("host"))
        try:
            target = urlsplit(urljoin(self._path, receipt.headers.get("location", "")))
        except ValueError:
            return ""
        is_here = "location" in receipt.headers and target.netloc in hosts and receipt.status in (200, 201, 204)
        return target.path if is_here and is_safe_to_get(target.path) else ""

    def _new(self, path: str, by: str, template: dict[str, str], *, is_sure: bool) -> Candidate:
        nouns = self._sent.wording.nouns
        aim = Aim(label=_label(path), nouns=nouns, at_one_thing=True, keys=self._keys, is_a_guess=not is_sure)
        if by == "Location":
            route = template_of(path.rstrip("/").rpartition("/")[0]) + "/{new}"
            last = f'path_parameters(result.headers.location, "{route.rpartition("}")[0].rpartition("}")[2]}}}").new'
            template = {
                "path": f"{_in_a_rule(route.removesuffix('/{new}'))}/{{{{ {last} }}}}{'/' * path.endswith('/')}"
            }
        name = f"GET the new thing, by its {by}"
        return Candidate(name=name, kind="http", query={"path": path}, template=template, aim=aim, rank=(is_sure,))

    def _candidate(self, path: str, query: str, *, rank: int, is_own: bool = False) -> Candidate:
        route = path if is_own else path.removesuffix(".json")
        segments, names = segments_of(route), [name for name, _ in parse_qsl(query, keep_blank_values=True)]
        is_a_list = not segments or (not segments[-1].parameter and nouns_of(route) != {segments[-1].text.lower()})
        is_a_list &= not ends_in_its_name(route, self._sent.args)
        is_narrowed = not is_own and any(not is_secret_name(name) for name in names)
        # With these, the call names a thing inside what this URL leads to.
        below = self._keys[sum(bool(segment.parameter) for segment in segments) :]
        aim = Aim(
            label=_label(path),
            nouns=nouns_of(route),
            at_one_thing=is_own or not (is_a_list or below),
            is_a_guess=not is_own and route.rstrip("/") not in self._earlier,
            filters=frozenset(names if is_own else ()),
            keys=below or self._keys,
            may_lag=is_narrowed and not _SEARCHES.isdisjoint(names),
            has_more=is_narrowed,
        )
        asked = "&".join(f"{name}={{{{ args[{name!r}] }}}}" for name in names) if is_own else query
        return Candidate(
            name=f"GET {template_of(path)}",
            kind="http",
            query={"path": f"{path}?{query}".removesuffix("?")},
            template={"path": f"{_in_a_rule(path)}?{asked}".removesuffix("?")},
            aim=aim,
            rank=(rank,),
            is_repeat=not is_own,
        )


def _family(path: str) -> str:
    """What `/tickets/get` and `/tickets/update` share, or `/tickets.get` and `/tickets.update`."""
    return path[: max(path.rfind("/"), path.rfind("."))]


def _label(path: str) -> str:
    return f"GET {path}" if len(path) <= _LABEL_CHARS else f"GET …{path[-_LABEL_CHARS:]}"


def _in_a_rule(path: str) -> str:
    """The path as a rule would give it, with `{{ args.NAME }}` in place of each identifier."""
    return template_of(path).replace("{", "{{ args.").replace("}", " }}")


def _is_plain(value: object) -> bool:
    return type(value) is int or (isinstance(value, str) and 0 < len(value) <= 200 and "/" not in value)


def _credentials(headers: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if is_secret_name(name) or name.endswith(("-key", "-user"))]
