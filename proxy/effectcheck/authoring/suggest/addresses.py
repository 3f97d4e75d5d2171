"""Fills a read's arguments from those of a write. What is left of the write's is its data."""

import re
from dataclasses import dataclass, field
from typing import Any

from effectcheck.authoring.quoting import cel, has, hole, select
from effectcheck.authoring.suggest.draft import Unpaired
from effectcheck.authoring.suggest.fields import holders
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import IDS, KEYS, Words, is_dry_run, stem, without, words
from effectcheck.authoring.suggest.shapes import Path, Shape

_STEERING = re.compile(
    r"(request|idempotency|correlation|trace) (id|key)|(idempotency|conflict|client) token|(update|field|read) mask"
    r"|force|etag|allow missing|confirm|overwrite|expected (revision|version)"
)
_OPTION = re.compile(
    r".*(token|mask|page|filter|view|format|field|limit|offset|encoding|cursor|head|tail).*|timeout|(order|sort)_by"
)

_Place = tuple[str, Path, Shape]
"""An expression, a path from it, and the object that is there."""


@dataclass
class Address:
    """The read's arguments, as expressions."""

    values: dict[str, Any] = field(default_factory=dict)
    used: set[Path] = field(default_factory=set)
    names_one: bool = False
    from_reply: bool = False
    """So there is no look before."""
    needs: list[str] = field(default_factory=list)
    """Texts that a call may leave empty, for the server to choose."""


def address_of(write: Method, read: Method, *, creates: bool = False) -> Address:
    """Raises `Unpaired` unless the write gives all that the read needs, since a wrong look finds nothing."""
    if creates and write.service and not write.reply.fields and _is_named_by_the_server(write, read):
        return _under_its_parent(write, read)
    places = [("args", path, holder) for path, holder in holders(write.args, read.noun)]
    if creates:
        places = [("result.json", path, holder) for path, holder in holders(write.reply, read.noun)] + places
    filler = _Filler(write, read, places)
    address = filler.address
    address.values, missing = filler.fill(read.args)
    own = [name for name in missing if is_own_key(name, read.noun)]
    if creates and own and not address.names_one and not write.reply.fields and not write.service:
        address.values[own[0]] = _returned(own[0], read)
        address.names_one = address.from_reply = True
        missing.remove(own[0])
    needed = [name for name in missing if name in read.args.required or name not in own or not address.names_one]
    if needed:
        raise Unpaired(f"{read.name} needs {needed[0]}, which it does not give")
    if creates and not address.names_one:
        raise Unpaired(f"{read.name} takes no id of the new thing")
    return address


def data_of(write: Method, address: Address) -> dict[str, Shape]:
    """The arguments that neither name the thing nor steer the call."""
    return {
        name: shape
        for name, shape in write.args.fields.items()
        if (name,) not in address.used and not is_dry_run(name) and not _steers(name, write)
    }


def payload_of(write: Method, address: Address) -> tuple[Path, dict[str, Shape]]:
    """The place that a field mask's paths start from, and the fields there that hold data."""
    sent = data_of(write, address)
    things = [
        name for name, shape in sent.items() if shape.fields and (len(sent) == 1 or not without(stem(name), write.noun))
    ]
    if write.masks and len(things) == 1 and not write.creates:
        inner = sent[things[0]].fields
        return (things[0],), {name: inner[name] for name in inner if (things[0], name) not in address.used}
    return (), sent


def _steers(name: str, write: Method) -> bool:
    """Whether the argument says how to make the call, and is not to be kept."""
    if (
        name in write.masks
        or (write.service and name == "parent")
        or (write.deletes and name in ("reason", "identity"))
    ):
        return True
    return _STEERING.fullmatch(" ".join(words(name))) is not None


def as_template(values: dict[str, Any]) -> Any:
    """A key that starts with `?` is left out where the call leaves it out."""
    if any(key.startswith("?") for key in values):
        entries = (f"{'?' * key.startswith('?')}{cel(key.removeprefix('?'))}: {one}" for key, one in values.items())
        return hole("{" + ", ".join(entries) + "}")
    return {key: as_template(one) if isinstance(one, dict) else hole(one) for key, one in values.items()}


def is_own_key(name: str, noun: Words) -> bool:
    short = without(stem(name), noun)
    return not short or (len(short) == 1 and short[0] in KEYS) or short == ("id", "or", "name")


def names_the_thing(name: str, read: Method) -> bool:
    """A read that shows its only id, as DescribeBatch does a `job_id`, finds the thing by it."""
    ids = [other for other in read.args.fields if stem(other)[-1:] == ("id",)]
    own = [other for other in [*read.args.fields, *read.reply.fields] if is_own_key(other, read.noun)]
    is_only_id = ids == [name] and read.gets and name in read.reply.fields and not own
    return is_only_id or is_own_key(name, read.noun)


def _is_named_by_the_server(write: Method, read: Method) -> bool:
    """It ignores the `name` of a new resource, and makes one of the parent and the id that the caller chose."""
    own = write.args.fields.keys() - read.args.fields.keys()
    has_id_only = "_".join((*read.noun, "id")) in own and "name" not in write.args.fields
    return "parent" in own or (has_id_only and "name" in read.args.fields)


def _under_its_parent(write: Method, read: Method) -> Address:
    key = "_".join((*read.noun, "id"))
    if not (read.reply.collection and {"parent", key} <= write.args.fields.keys() and "name" in read.args.fields):
        raise Unpaired("the name of the new thing is neither in the call nor in its reply")
    name = f"args.parent + {cel(f'/{read.reply.collection}/')} + {select('args', [key])}"
    ignored = {(*path, "name") for path, holder in holders(write.args, read.noun) if path and "name" in holder.fields}
    return Address({"name": name}, {("parent",), (key,), *ignored}, names_one=True, needs=[key])


def _returned(name: str, read: Method) -> str:
    if "id" not in stem(name):
        raise Unpaired(f"its reply has no schema, so the {name} of the new thing cannot be found")
    convert = "int" if read.args.fields[name].kind == "number" else "string"
    return f"{convert}(id_in(result, {cel('_'.join(read.noun))}, args))"


class _Filler:
    def __init__(self, write: Method, read: Method, places: list[_Place]) -> None:
        self.address = Address()
        self._write, self._read, self._places = write, read, places

    def fill(self, request: Shape) -> tuple[dict[str, Any], list[str]]:
        """The values, and the names of those that are missing."""
        values: dict[str, Any] = {}
        missing = []
        for name, shape in request.fields.items():
            is_key = name in request.required or (shape.is_scalar and not _OPTION.fullmatch(name.lower()))
            names_one = names_the_thing(name, self._read)
            if shape.kind == "list" and names_one:
                missing.append(name)  # it reads only the things that are named
            if (shape.kind == "list" and name in missing) or not (is_key or (shape.fields and names_one)):
                continue
            if found := self._take(name, shape):
                base, path, holder = found
                optional = not request.type_name and name not in request.required and path[-1] not in holder.required
                if optional and base == "args" and len(path) == 1:
                    values["?" + name] = f"{has(base, path[0])} ? optional.of({select(base, path)}) : optional.none()"
                else:
                    values[name] = select(base, path)
                self.address.names_one |= names_one or name in request.required
            elif shape.type_name and shape.fields and all(inner.is_scalar for inner in shape.fields.values()):
                values[name], lacking = self.fill(shape)
                # What the server chooses, as it does a run's id, is left to it again.
                chosen = values[name] and set(lacking) <= self._write.reply.fields.keys()
                missing += [name] if lacking and not chosen else []
            elif names_one or name in request.required:
                missing.append(name)
            elif request.type_name and not shape.choices and (shape.kind == "text" or stem(name)[-1:] == ("id",)):
                missing.append(name)  # a message does not say which of its fields it needs
        return {name: value for name, value in values.items() if name not in missing}, missing

    def _take(self, name: str, shape: Shape) -> _Place | None:
        """Where the write has a value for this argument of the read, the surest first."""
        noun = self._read.noun
        short = without(stem(name), noun)

        def same_name(other: str) -> bool:
            return other == name

        def same_words(other: str) -> bool:
            return without(stem(other), noun) == short and bool(short or shape.type_name)

        def by_its_name(other: str) -> bool:
            """`topic` is a topic's `name`, unless topics have ids too."""
            things = (holder for reply in (self._read.reply, self._write.reply) for _, holder in holders(reply, noun))
            has_id = any(IDS.issuperset(without(stem(key), noun) or "-") for one in things for key in one.fields)
            return bool(self._read.service) and {stem(name), stem(other)} == {noun, ("name",)} and not has_id

        for fits in (same_name, same_words, by_its_name):
            found = [
                (base, (*path, other), holder)
                for base, path, holder in self._places
                for other, inner in holder.fields.items()
                if (shape.kind, shape.type_name) == (inner.kind, inner.type_name) and fits(other)
            ]
            if found:
                self.address.used |= {path for base, path, _ in found if base == "args"}
                self.address.from_reply |= found[0][0] != "args"
                return found[0]
        return None
