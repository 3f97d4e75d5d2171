"""A call from the ledger, as a case."""

import io
from typing import Any

import msgspec

from effectcheck.authoring.cases.keys import CallKeys, Case, Observed, ResultKeys
from effectcheck.authoring.cases.play import long_name
from effectcheck.core.records import Entry


def case_of(entry: Entry) -> Case:
    """Raises `ValueError` for a call whose values were not kept."""
    intent, verdict = entry.intent, entry.verdict
    if not isinstance(intent.args, dict) or entry.observations is None:
        raise ValueError("its values were not recorded, as with `record: digests` or an interrupted call")
    claim = entry.claim if isinstance(entry.claim, dict) else {}
    before, after = (_observed(entry.observations, moment) for moment in ("before", "after"))
    return Case(
        name=f"{intent.tool} {intent.id}",
        call=CallKeys(args=intent.args, **{"tool" if intent.wire == "mcp" else intent.wire: intent.tool}),
        result=ResultKeys(reply=_reply(entry, claim.get("status")), **claim),
        before=before,
        after=after,
        changes=None if verdict.changes is None else list(verdict.changes),
        want=verdict.status.value,
        reason=verdict.reason,
    )


def as_yaml(case: Case) -> str:
    """One item of `cases`."""
    from ruamel.yaml import YAML

    yaml, text = YAML(), io.StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 2**30  # a folded line may lose its spaces
    yaml.dump({"cases": [msgspec.to_builtins(case)]}, text)
    return text.getvalue().partition("\n")[2]


def _reply(entry: Entry, status: Any) -> Any:
    layers = entry.verdict.layers
    if layers.operation == "OK":
        return "accepted" if status == 202 else "ok"
    return "none" if layers.transport == "FAILED" else "error" if entry.verdict.evidence else "refused"


def _observed(observations: dict[str, list[dict[str, Any]]], moment: str) -> Observed:
    seen = [
        (long_name(rule, index, name), name, _brief(value))
        for rule, witnesses in observations.items()
        for index, witness in enumerate(witnesses)
        for name, value in witness[moment].items()
    ]
    clashing = {name for _, name, value in seen for _, other, theirs in seen if name == other and value != theirs}
    return {long if name in clashing else name: value for long, name, value in seen}


def _brief(value: Any) -> Any:
    if not isinstance(value, dict) or not value["exists"]:
        return None if value == {"exists": False} else value
    return {field: item for field, item in value.items() if field != "exists"}
