"""Which fields of an HTTP write's body its read shows."""

import re
from dataclasses import replace

from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.fields import Fields, Matcher
from effectcheck.authoring.suggest.names import is_dry_run, words
from effectcheck.authoring.suggest.openapi.operations import Api, Operation
from effectcheck.authoring.suggest.openapi.routes import Route
from effectcheck.authoring.suggest.shapes import Shape

_BODY_IS_FIELDS = '!has(args.body) || type(args.body) == string && !args.body.startsWith("{")'
_COMMAND = re.compile("op|change ?type|destroy|delete|remove")
_MAY_BE_A_COMMAND = ("operation", "action")


class Readable:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.matcher = Matcher()

    def fields(self, route: Route, seen: Shape, rule: Rule) -> Fields:
        """If fields of any name are compared, the rule is narrowed to calls that send fields."""
        write, body = route.write, route.write.body
        assert body
        sent = body.fields or (seen.fields if body.kind != "text" else {})
        sent = {name: shape for name, shape in sent.items() if not is_dry_run(name)}
        owned, others = self._owners(write, sent)
        if write.method == "PATCH":
            others += [name for name in owned if _holds_commands(sent[name])]
            owned = [name for name in owned if name not in others]
        fields = self.matcher.match({name: sent[name] for name in owned}, seen, write.noun)
        fields.exempt += route.without_data(seen) + [name for name in others if sent[name].is_one_way]
        fields.skip += others + [name for name in write.query if name not in [*sent, *fields.exempt]]
        if not sent and {seen.kind, body.kind} <= {"object", "any"}:
            fields.partial = "any" in (seen.kind, body.kind)
            fields.exact = [] if fields.partial else [""]
        elif not (body.is_open and seen.is_open) or any(path != place for path, place in fields.places.items()):
            return fields
        rule.when.append(_BODY_IS_FIELDS)
        return replace(fields, whole=True, skip=[*fields.skip, *route.without_data(seen)])

    def _owners(self, write: Operation, sent: dict[str, Shape]) -> tuple[list[str], list[str]]:
        """Where a part of a thing has a path of its own and takes the whole thing, each path writes only its part."""
        reads = self._api.reads

        def is_part(whole: str, part: str) -> bool:
            own = reads.get(f"{whole}/{part}")
            return whole in reads and own is not None and bool(own.reply.fields) and own.reply is reads[whole].reply

        parent, _, last = write.form.rpartition("/")
        if parent.endswith("{}") and last != "{}" and is_part(parent, last):
            owned = [name for name in sent if name.lower() == last.lower()]
        else:
            item = write.form + "/{}" if write.method == "POST" else write.form
            owned = [name for name in sent if not is_part(item, name)]
        return owned, [name for name in sent if name not in owned]


def _holds_commands(sent: Shape) -> bool:
    """Each item of the list says what is to be done with it, so it may be sent to be taken out."""
    return any(
        _COMMAND.fullmatch(" ".join(words(name)))
        or (name in _MAY_BE_A_COMMAND and any(_COMMAND.fullmatch(choice.lower()) for choice in shape.choices))
        for name, shape in sent.item.fields.items()
    )
