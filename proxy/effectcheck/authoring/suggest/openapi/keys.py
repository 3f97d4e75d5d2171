"""By what a thing is known: the field that a path's parameter takes its value from, and where a new thing is read."""

from dataclasses import dataclass

from effectcheck.authoring.quoting import cel, has, select
from effectcheck.authoring.suggest.draft import Unpaired
from effectcheck.authoring.suggest.fields import best_first, holders
from effectcheck.authoring.suggest.names import Words, stem, without, words
from effectcheck.authoring.suggest.openapi.operations import Operation
from effectcheck.authoring.suggest.openapi.routes import Route, is_id, template
from effectcheck.authoring.suggest.shapes import Path, Shape

_OF_A_JOB = frozenset({"done", "job", "task", "operation", "progress"})
_LINKS = ("self", "self_link", "selfLink", "href", "@id", "url", "uri")
_NAMES = ("slug", "login", "username", "handle", "key", "name")
_SYNONYMS = {"pk": "id", "index": "number", "num": "number"}


@dataclass
class Address:
    """Of a new thing."""

    values: list[str]
    """An expression for each parameter of its read."""
    origin: str


def key_in(
    thing: Shape, parameter: str, noun: Words, form: Shape | None = None, like: Shape | None = None
) -> Path | None:
    """`id` for `{petId}`. `form` is the parameter's. The fields of `like` tell the thing from its envelope."""
    name = stem(parameter)
    short = without(name, noun)
    last = short[0].removeprefix("".join(noun)) if len(short) == 1 else ""  # as in `{petname}`
    wanted = [name, short, (last,), (_SYNONYMS.get(last, ""),)]
    wanted += [("id",)] if name[-1:] == ("id",) and len(name) == 2 else []
    wanted += [(word,) for word in short] if "or" in short else []
    wanted += [("login",)] if name == ("username",) else []
    wanted += [("uuid",)] if form and form.format == "uuid" else []
    places = best_first(holders(thing, noun), like.fields) if like else list(holders(thing, noun))
    keys = [
        ((*path, key), stem(key))
        for path, holder in places
        for key, shape in holder.fields.items()
        if shape.kind in ("text", "number", "any") and (form is None or _can_fill(shape, form))
    ]
    return next((path for one in wanted if one for path, own in keys if one in (own, _short(own, noun))), None)


def _short(name: Words, noun: Words) -> Words:
    """`rule_id` is the `id` of a workflow rule, and `workflow_id` is not."""
    return without(name, noun) if set(noun[-1:]) <= set(name) else name


def name_in(thing: Shape, read: Operation) -> Path | None:
    """The only likely field for a parameter that says only what it names, as `{branch}` does."""
    name = read.parameters[-1]
    if is_id(name, read) or without(stem(name), read.noun):
        return None
    found = {key_in(thing, one, read.noun) for one in ("id", *_NAMES)} - {None}
    return found.pop() if len(found) == 1 else None


def new_address(route: Route, read: Operation, parents: list[str]) -> Address:
    """`parents` fill the first parameters of the read. Raises `Unpaired`."""
    write, name = route.write, read.parameters[-1]
    is_job = any(
        word in _OF_A_JOB - set(read.noun)
        for key in write.reply.fields.keys() - read.reply.fields.keys()
        for word in words(key)
    )
    reply = Shape() if is_job or _is_the_parent(write, read) else write.reply
    alone = len(parents) == len(read.parameters) - 1
    link = _link(write, reply)

    def by_url(url: str) -> list[str]:
        names = [*(f"p{index}" for index in range(len(read.parameters) - 1)), "key"]
        tail = template(read, names).rstrip("/").split("/")[len(parents) - len(names) - 1 :]
        return [
            *parents,
            *(f"path_parameters({url}, {cel('/' + '/'.join(tail))}).{one}" for one in names[len(parents) :]),
        ]

    def returned(key: Path) -> Address:
        return Address([*parents, select("result.json", key)], f"the returned {key[-1]}")

    key = _returned_key(write, read) if alone and reply is write.reply else None
    # `/profiles/{user_id}` is read by the user's id, and not by the profile's own.
    anothers = len(without(stem(name), read.noun)) > 1 and key is not None and stem(key[-1]) != stem(name)
    if anothers and write.body and name in write.body.fields:
        return Address([*parents, select("args", [name])], f"the {name} that was sent")
    if key and reply.fields:
        return returned(key)
    if write.has_location and not is_job:
        return Address(by_url("result.headers.location"), "Location")
    if key:
        located = by_url("result.headers.location")[-1]
        tried = [f"has(result.headers.location) ? {located}"]
        if reply.kind == "any" and key == ("id",):  # nothing is said of the reply, so it may have an envelope
            tried += [f"{has('result.json', name)} ? {select('result.json', [name])}"] * (name != "id")
            tried += ["!has(result.json.id) && has(result.json.data) ? result.json.data.id"]
        either = " : ".join([*tried, select("result.json", key)])
        return Address([*parents, f"({either})"], "Location or the returned id")
    callers = not is_id(name, read) or _is_the_parent(write, read)  # else the server may choose its own
    key = key_in(write.body, name, read.noun) if alone and write.body else None
    if key and (callers or _is_asked_for(key, write, read)):
        return Address([*parents, select("args", key)], f"the {key[-1]} that was sent")
    if alone and (key := name_in(reply, read)):
        return returned(key)
    if link:
        return Address(by_url(select("result.json", [link])), f"the returned {link}")
    raise Unpaired(f"neither its reply nor Location gives the {name} that {read} needs")


def _can_fill(field: Shape, parameter: Shape) -> bool:
    kinds = {"uuid" if shape.format == "uuid" else shape.kind for shape in (field, parameter)}
    return kinds != {"uuid", "number"}


def _is_asked_for(key: Path, write: Operation, read: Operation) -> bool:
    """A schema that is shared with the read requires an id whoever chooses it."""
    return write.body is not None and write.body is not read.reply and key[0] in write.body.required


def _is_the_parent(write: Operation, read: Operation) -> bool:
    """The reply is the thing that was added to, so its id is not the new thing's."""
    return write.reply is not read.reply and any(
        stem(name) == read.noun and shape.kind == "list" for name, shape in write.reply.fields.items()
    )


def _returned_key(write: Operation, read: Operation) -> Path | None:
    name = read.parameters[-1]
    form = read.in_path[name].shape if name in read.in_path else None
    if key := key_in(write.reply, name, read.noun, form, write.body):
        return key
    if not is_id(name, read) or without(stem(name), read.noun) not in (("id",), ()):
        return None
    # A reply of free form is taken to have an id. If it has none, the call is undecidable.
    places = [path for path, holder in holders(write.reply, read.noun) if holder.is_open or not holder.fields]
    own = "_id" if "_id" in read.reply.fields and "id" not in read.reply.fields else "id"
    free = (*places[0], own) if places and write.reply.kind in ("object", "any") else None
    return key_in(write.reply, "id", read.noun, form, write.body) or free


def _link(write: Operation, reply: Shape) -> str | None:
    """The field in which the reply links to itself. One that the call may send leads somewhere else."""
    sent = {name for name, shape in write.body.fields.items() if not shape.read_only} if write.body else set()
    return next((name for name in _LINKS if name not in sent and reply.at((name,)).kind == "text"), None)
