"""Rules for a tool whose read has no schema. They look for a field by its usual name, and give up if there is none."""

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.addresses import payload_of
from effectcheck.authoring.suggest.draft import Rule
from effectcheck.authoring.suggest.methods import Method
from effectcheck.authoring.suggest.names import stem, words
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.quoting import cel, select

_DONE = ["complete", "completed", "done", "finished"]
_ENDS = {
    "complete": _DONE,
    "finish": _DONE,
    "close": ["closed"],
    "resolve": ["resolved"],
    "cancel": ["canceled", "cancelled"],
}
_NOT_YET = ["active", "in_progress", "open", "pending", "todo"]


def rule_by_custom(write: Method, pairing: Pairing) -> Rule | None:
    for read, address in pairing.reachable(write):
        if read.reply.fields or not (read.gets and address.names_one and read.noun):
            continue
        sent = payload_of(write, address)[1]
        if write.verb in _ENDS and read.noun == write.noun and not sent:
            name, (holds, is_wrong) = "status", _ended(_ENDS[write.verb])
        elif (
            (write.verb == "add" or write.deletes) and len(sent) == 1 and stem(given := next(iter(sent))) == write.noun
        ):
            if sent[given].kind != "text" or len(write.noun) != 1:
                continue
            name, (holds, is_wrong) = words(given)[0].removesuffix("s") + "s", _listed(write, select("args", [given]))
        else:
            continue
        thing, before = (pairing.content(read, moment) for moment in ("after", "before"))
        doubt = checks.undecidable(f"{read.name} does not plainly show whether its {name} changed so")
        expect = (
            f"cel.bind(now, {_field('after', thing, name)},\ncel.bind(was, {_field('before', before, name)},\n"
            f"  {holds}\n  || !(after.item == before.item && {is_wrong})\n  && {doubt}))"
        )
        observe = {"item": pairing.look(read, address.values)}
        why = f"{read.name} may show its {name}."
        return Rule(why, ["other fields"], observe, [expect], otherwise=f"Its {name} did not change.")
    return None


def _field(moment: str, thing: str, name: str) -> str:
    return f"{moment}.item.exists && type({thing}) == map\n  ? {thing}[?{cel(name)}].orValue(dyn(null)) : dyn(null)"


def _ended(states: list[str]) -> tuple[str, str]:
    """The condition that shows the effect, and that under which an answer that stands still is an alarm."""
    return f"now in {cel(states)}", f"now in {cel(_NOT_YET)}"


def _listed(write: Method, value: str) -> tuple[str, str]:
    lists = "type(now) == list && type(was) == list"
    if write.deletes:
        return f"{lists} && {value} in was && !({value} in now)", f"{lists} && {value} in now"
    # A text may hold several values, or be kept in another case.
    is_plain = f'{value}.matches("^[a-z0-9]+$") && now.all(one, type(one) == string && one.lowerAscii() != {value})'
    return f"{lists} && {value} in now", f"{lists}\n    && {is_plain}"
