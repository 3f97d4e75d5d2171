"""Whether a thing is in the state that a verb names, as `archived: true` or `status: "closed"` says."""

from typing import NamedTuple

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.places import sections_of
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.core.actions import Action, Wording, nouns_in, stem
from effectcheck.core.tool_names import words_in

STATE_FIELDS = frozenset({"status", "state", "stage", "phase"})
_BESIDE_A_FLAG = frozenset({"is", "at", "on", "date", "time", "was"})
_ENDED = frozenset({"don", "complet", "clos", "resolv", "finish"})
_SAME = {"reopen": "open", "complet": "don", "finish": "don", "don": "complet", "remov": "delet", "del": "delet"}
_SAME |= {"start": "progres"}
_OPPOSITE = {"reopen": "clos", "enabl": "disabl", "disabl": "enabl", "deactiv": "activ", "resum": "paus"}
_OPPOSITE |= {"restor": "archiv", "clos": "open"}


class State(NamedTuple):
    holds: bool
    part: Part


def state_of(thing: Part, wording: Wording) -> State | None:
    """Whether the thing is in the state that the verb names.

    None if it has no field for that. If several fields speak of it, all must agree.
    """
    wanted, unwanted = _stems(wording)
    nouns = {noun for noun in wording.nouns if stem(noun) not in wanted | unwanted}
    if any(nouns_in(part.name) & nouns for part in thing.children if isinstance(part.value, list | bool)):
        return None  # the call is about that part of it
    found = []
    for part in _fields(thing):
        words = set(words_in(part.name))
        names = set(map(stem, words - _BESIDE_A_FLAG))
        is_flag = isinstance(part.value, bool) or part.value in (0, 1) or bool(words & _BESIDE_A_FLAG)
        if len(names) == 1 and names <= wanted | unwanted and is_flag:
            found.append(State((bool(part.new) and not is_empty(part.new)) is (names <= wanted), part))
        elif is_state_field(part) and isinstance(part.new, str):
            now, before = (_last_stem(value) for value in (part.new, part.old))
            if now in wanted | unwanted or before in unwanted:
                found.append(State(now not in unwanted and (now in wanted or not wanted & {before}), part))
    # A time that was never set says less than a flag or a status does.
    found = [state for state in found if not is_empty(state.part.value)] or found
    return min(found, key=lambda state: (state.holds, not state.part.has_changed), default=None)


def may_have_ended(thing: Part, wording: Wording) -> bool:
    """Servers have many words for an end, so a call that asks for one may have found the thing as it asked."""
    states = {_last_stem(part.new) for part in _fields(thing) if is_state_field(part)}
    return not _ENDED.isdisjoint(states) and not _ENDED.isdisjoint(_stems(wording)[0])


def has_failed(thing: Part) -> bool:
    """Whether its state says so, as that of a message which could not be sent does."""
    return any(is_state_field(part) and _last_stem(part.new) in ("fail", "error") for part in _fields(thing))


def is_state_field(part: Part) -> bool:
    return not STATE_FIELDS.isdisjoint(words_in(part.name)[-1:])


def stems_of(wording: Wording) -> set[str]:
    wanted, unwanted = _stems(wording)
    return wanted | unwanted


def _fields(thing: Part) -> list[Part]:
    """The thing's own fields, and those of its nested maps that are not things themselves."""
    return [part for holder in (thing, *sections_of(thing)) for part in holder.children if part.key is not None]


def _stems(wording: Wording) -> tuple[set[str], set[str]]:
    """The states that it asks for, and those that it ends."""
    if wording.verb in ("mark", "unmark", "set"):
        words = [word for word in wording.words[wording.words.index(wording.verb) + 1 :] if word != "as"][-1:]
    elif wording.action is Action.OTHER:
        words = [*wording.words[:1], *wording.words[1:][-1:]]
    else:
        words = [wording.verb] if wording.action in (Action.MARK, Action.REMOVE) else []
    wanted = {stem(word) for word in words}
    unwanted = {word[2:] for word in wanted if word.startswith("un")} | {_OPPOSITE.get(word, "") for word in wanted}
    wanted |= {_SAME.get(word, word) for word in wanted}
    negated = wording.verb == "unmark" or "not" in wording.words
    return (unwanted - {""}, wanted) if negated else (wanted, unwanted - {""})


def _last_stem(value: object) -> str:
    """The stem of a state such as `closed` or `TICKET_STATE_CLOSED`. Empty for `pending_close` or `not closed`."""
    words = words_in(value) if isinstance(value, str) else []
    is_plain = len(words) == 1 or (len(words) > 1 and words[-2] in STATE_FIELDS) or words == ["in", "progress"]
    return stem(words[-1]) if is_plain else ""
