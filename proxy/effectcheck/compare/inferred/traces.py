"""Which of the texts that a call sent have turned up anywhere in an answer.

Finding one proves nothing. But if an argument turns up after a tool's other calls, and not after this one, it is lost.
"""

import re
from typing import Any

from effectcheck.compare.field_names import holds_a_secret
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.sameness import is_a_stand_in
from effectcheck.compare.inferred.terms import Aim, Remark, Sent, Trace, quotable, shown
from effectcheck.compare.likeness import as_time, letters
from effectcheck.core.claims import leaves

_ESCAPED = re.compile(r"""[&<>"'\\\n\t]|[^\x00-\x7f]""")
"""A read may spell these with letters, as in `&amp;`."""
_SHORTEST = 3
_LONGEST = 200
_LONGEST_IN_A_LIST = 40
"""Reads cut long texts short, and lists do so sooner."""
_MAX_TEXTS = 50


def traces_of(sent: Sent, aim: Aim, before: Any, after: Any) -> list[Trace]:
    """A text that was there before tells nothing, since the call may be meant to keep it or to take it away."""
    longest = _LONGEST if aim.at_one_thing else _LONGEST_IN_A_LIST
    values = quotable({name: value for name, value in sent.args.items() if name not in aim.address | aim.filters})
    texts = [(name, text) for name, text in values if _is_telling(name, text, longest)]
    if after is MISSING or aim.may_lag or not 0 < len(texts) <= _MAX_TEXTS:
        return []
    old, new = _all_letters(before), _all_letters(after)
    traces = []
    for name, text in texts:
        count, earlier = new.count(letters(text)), old.count(letters(text))
        if count > earlier or not count + earlier:
            words = f"You sent {name} {shown(text)}. {aim.label} does not show it."
            # A server may keep `v2` as it is, and work out what `newest` means.
            kind = f"{name} {any(map(str.isdigit, text))}"
            traces.append(Trace(kind, text, bool(count), Remark(words, words)))
    # A list that shows none of the texts may be a page without the thing.
    return traces if aim.at_one_thing or any(trace.is_there for trace in traces) else []


def _is_telling(name: str, text: Any, longest: int) -> bool:
    if not isinstance(text, str) or len(text) > longest or len(letters(text)) < _SHORTEST:
        return False
    return not (holds_a_secret(name) or _ESCAPED.search(text) or is_a_stand_in(text) or as_time(text))


def _all_letters(answer: Any) -> str:
    if answer is MISSING or answer is NOT_SEEN:
        return ""
    return " ".join(letters(f"{name}{value}") for name, value in leaves({"": answer}))
