"""The server's own reads that may show a call's effect: MCP tools, gRPC methods, or functions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from effectcheck.compare.answers import PAGE_SIZES
from effectcheck.compare.inferred.renames import old_and_new_name
from effectcheck.compare.inferred.terms import Aim, Sent
from effectcheck.compare.likeness import as_time, letters
from effectcheck.core.actions import Action, identifier_kind, nouns_in, wording_of
from effectcheck.core.call import Tools
from effectcheck.core.recent_reads import RecentRead
from effectcheck.core.tool_names import is_short_read, word_set, words_in
from effectcheck.engine.inference.candidates import Candidate, Value
from effectcheck.engine.inference.filling import (
    FILTERS,
    NEVER_PASSED_ON,
    OF_THE_WHOLE,
    Filling,
    Read,
    closeness_of,
    read_of,
)
from effectcheck.engine.inference.safety import Safety, has_a_reading_verb, is_a_plain_overview, safety_of
from effectcheck.engine.inference.switches import sizes_a_page

_FIGURES = word_set("count stat statistic metric")


class ToolReads:
    """Of one server, as it is now set up."""

    def __init__(self, tools: Tools, kind: str, reads_by_rule: Callable[[str], bool | None]) -> None:
        """`reads_by_rule` is None for a tool that a rule takes for a write."""
        self.tools = tools
        self._kind = kind
        self._reads: dict[str, Read] = {}
        self._used: dict[str, RecentRead] = {}
        """The agent's own latest call of each read."""
        names = {tool: tool.rpartition("/")[2] for tool in tools}
        openings = {tuple(words_in(name)[:1]) for name in names.values()}
        self._prefix = nouns_in(" ".join(*openings)) if len(openings) == 1 else frozenset()
        """A word that every tool's name starts with says nothing of what one is about."""
        known = set(map(str.lower, names.values()))
        for tool, name in names.items():
            by_rule = reads_by_rule(tool)
            if not by_rule and "show" in words_in(name) and name.lower().replace("show", "hide") in known:
                continue  # beside `hide_column`, a `show_column` is no read
            if by_rule is not None and (safety := safety_of(name, tools[tool], reads_by_rule=by_rule)):
                self._reads[tool] = read_of(tool, name, tools[tool], safety)
        self._mentions = Counter(noun for name in names.values() for noun in nouns_in(name))
        """The more tools name a kind of thing, the likelier it is to hold what the others write."""
        self._written = {
            nouns - self._prefix
            for nouns in (wording_of(names[tool]).nouns for tool in names.keys() - self._reads.keys())
        }

    def note(self, earlier: Sequence[RecentRead]) -> None:
        self._used |= {one.tool: replace(one, answer=b"") for one in reversed(earlier) if one.tool in self._reads}

    def filled(
        self, sent: Sent, values: Sequence[Value], only: Collection[str] | None, moving: Collection[str]
    ) -> Iterator[Candidate]:
        """The reads whose required parameters the values fill. `moving` has those that have changed with any call."""
        unfiltered = [one for one in values if one.field.path.partition(".")[0] not in FILTERS]
        by_receipt = any(value.from_receipt for value in values)
        for read in self._reads.values():
            if only is not None and read.tool not in only:
                continue
            filling = Filling(read, sent, values, self._used.get(read.tool))
            if by_receipt != filling.uses_receipt or not (found := self._candidate(read, sent, filling, moving)):
                continue
            yield found
            # A write that ignores its filter harms just those things which the filter hides.
            if not filling.filters.isdisjoint(FILTERS) and (
                whole := self._candidate(read, sent, Filling(read, sent, unfiltered, self._used.get(read.tool)), moving)
            ):
                yield replace(whole, name=f"{read.tool} (with no filter)", rank=found.rank)

    def _candidate(self, read: Read, sent: Sent, filling: Filling, moving: Collection[str]) -> Candidate | None:
        is_foreign = not filling.is_specific and self._is_foreign(read, sent)
        # A new comment's id 1 is not that of ticket 1.
        may_hold_it = filling.has_identifier and not filling.uses_receipt and _may_write_a_field(sent)
        # With the `queue` of `drain_queue`, a read of jobs shows what is in that queue.
        named = (nouns_in(path) for path in filling.address if not identifier_kind(path))
        may_hold_it |= any(nouns & sent.wording.nouns for nouns in named)
        if not filling.is_complete or (is_foreign and not may_hold_it):
            return None
        is_an_overview = self._needs_no_identifier(read, sent) and has_a_reading_verb(read.label)
        if not filling.has_identifier and not is_an_overview:
            return None
        is_narrowed = any(_narrows(name, value, sent) for name, value in filling.borrowed.items())
        is_of_one = (filling.has_identifier and not is_narrowed) or _is_of_the_only_one(read, sent)
        aim = Aim(
            label=read.label,
            nouns=read.nouns,
            at_one_thing=is_of_one and not read.is_of_many,
            address=frozenset(filling.address),
            filters=frozenset(filling.filters),
            may_lag=read.may_lag or filling.has_search_words,
            has_more=is_narrowed,
            known_fields=read.shows,
            is_beside=self._is_beside(read, sent),
            is_foreign=is_foreign,
        )
        extra = len(read.nouns - sent.wording.nouns - OF_THE_WHOLE)
        # In a short name, the first letter stands for the kind of data.
        is_akin = is_short_read(read.label) and read.label[0] == sent.wording.verb[:1]
        # Only a list shows a thing under its old name and under its new one.
        is_well_aimed = read.is_of_many if old_and_new_name(sent) else aim.at_one_thing
        usual = read.label in moving, -extra, self._mentions[read.head], bool(OF_THE_WHOLE & read.nouns)
        return Candidate(
            name=f"{read.tool} (by the receipt)" if filling.uses_receipt else read.tool,
            kind=self._kind,
            query=self._query(read, filling.arguments),
            template=self._query(read, filling.template),
            aim=aim,
            fits=bool((read.nouns & sent.wording.nouns) - self._prefix) or read.nouns == sent.wording.nouns,
            rank=(not aim.may_lag, is_well_aimed, filling.score, not aim.is_beside, is_akin, usual),
        )

    def repeated(self, sent: Sent, values: Sequence[Value], earlier: Sequence[RecentRead]) -> Iterator[Candidate]:
        """The agent's own reads whose arguments or answer held one of the call's identifiers."""
        keys = {str(one.field.value): one for one in values if identifier_kind(one.field.name)}
        # To a list, a time is one end of a range, and not the place where things are kept.
        plain = (one for one in values if not identifier_kind(one.field.name))
        scopes = {one.field.path: one for one in plain if not as_time(one.field.value)}
        seen: set[str] = set()
        for recent in earlier if keys else ():
            read = self._reads.get(recent.tool)
            if read is None or read.tool in seen or self._is_foreign(read, sent):
                continue
            arguments = dict(recent.arguments())
            used = {
                name: keys[str(value)]
                for name, value in arguments.items()
                if str(value) in keys and closeness_of(name, keys[str(value)].field.name, read, sent)
            }
            in_answer = self._needs_no_identifier(read, sent) and any(
                key.encode(errors="replace") in recent.answer for key in keys
            )
            required = read.schema.get("required") or ()
            shared = {name: scopes[name] for name in arguments if name in scopes and name in required}
            if any(arguments[name] != one.field.value for name, one in shared.items()):
                continue  # it read another project or collection
            others = {name: value for name, value in arguments.items() if name not in used | shared}
            if not (used or in_answer) or any(
                NEVER_PASSED_ON.fullmatch(letters(name)) for name in others if not read.is_a_search
            ):
                continue
            seen.add(read.tool)
            aim = Aim(
                label=read.label,
                nouns=read.nouns,
                at_one_thing=bool(used) and not read.is_of_many and not any(map(identifier_kind, others)),
                address=frozenset(value.field.path for value in (used | shared).values()),
                may_lag=read.is_a_search,
                has_more=any(_narrows(name, value, sent) for name, value in others.items()),
                known_fields=read.shows,
                is_beside=self._is_beside(read, sent),
            )
            template = arguments | {name: f"{{{{ {value.expression} }}}}" for name, value in (used | shared).items()}
            yield Candidate(
                name=f"{read.tool} (as the agent called it)",
                kind=self._kind,
                query=self._query(read, arguments),
                template=self._query(read, template),
                aim=aim,
                fits=bool(used or read.nouns & sent.wording.nouns),
                rank=(not (aim.may_lag or aim.has_more), aim.at_one_thing, 3 * len(used)),
                is_repeat=True,
            )

    def _needs_no_identifier(self, read: Read, sent: Sent) -> bool:
        """With no annotation, the agent must have called it, and its name must be as plain as `list_tickets`."""
        if read.safety is Safety.ALWAYS:
            return True
        return read.tool in self._used and is_a_plain_overview(read.label, sent.wording.nouns | self._prefix)

    def _is_beside(self, read: Read, sent: Sent) -> bool:
        own = sent.wording.nouns - self._prefix
        words = words_in(read.label)
        is_a_report = not own and len(words) > 1 and read.nouns - self._prefix and not has_a_reading_verb(read.label)
        # `get_linked_notes` gives other notes than the one that it is asked for.
        is_of_others = read.head in own and read.head not in words and read.nouns - own - self._prefix - OF_THE_WHOLE
        if is_a_report or is_of_others or (read.nouns - own) & _FIGURES:
            return True
        return bool(read.head and read.head not in own and read.head not in self._prefix and read.nouns & own)

    def _is_foreign(self, read: Read, sent: Sent) -> bool:
        """Whether it reads another kind of thing, which other tools write. Its id 7 is then not the call's."""
        own, other = sent.wording.nouns - self._prefix, read.nouns - self._prefix
        if not own or not other or own & other:
            return False
        return any(nouns & other for nouns in self._written) or any(own & one.nouns for one in self._reads.values())

    def _query(self, read: Read, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if self._kind == "grpc":
            return {"method": read.tool, "request": arguments}
        return {"tool": read.tool, "arguments": arguments, "absent": "*"}


def _narrows(name: str, value: Any, sent: Sent) -> bool:
    """Whether this argument of a read may hide what the call did."""
    if type(value) is int:  # a list of a usual page size is taken for a page anyway
        return value > 0 and not (sizes_a_page(name) and value in PAGE_SIZES)
    is_harmless = str(value).lower() in ("all", "json") or (as_time(value) and sent.wording.action is Action.REMOVE)
    return isinstance(value, str) and not is_harmless


def _is_of_the_only_one(read: Read, sent: Sent) -> bool:
    """As `get_settings` is for `update_settings`. Neither has an id, since there is nothing to tell apart."""
    has_an_id = any(identifier_kind(name) not in ("", "key", "name") for name in sent.args)
    has_an_id |= "status" in read.nouns and "status" in sent.args and len(sent.args) > 1  # that of something else
    is_its_read = is_a_plain_overview(read.label, sent.wording.nouns) and not read.is_of_many
    return is_its_read and sent.wording.action is Action.SET and not has_an_id


def _may_write_a_field(sent: Sent) -> bool:
    """As `add_label` and `set_priority` do. Their `id` is then that of the thing which has the field."""
    arguments = nouns_in(" ".join(name for name in sent.args if not identifier_kind(name)))
    wording = sent.wording
    return (
        wording.action in (Action.ADD, Action.ADJUST, Action.OTHER)
        or wording.verb == "set"
        or bool(wording.nouns & arguments)
    )
