"""Whether what a delete names was there, and is gone."""

from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.places import lists_beside
from effectcheck.compare.inferred.states import state_of
from effectcheck.compare.inferred.terms import Aim, Field, Remark, Sent, is_empty, is_key, mentions, plain_values, shown
from effectcheck.compare.inferred.things import Finder
from effectcheck.core.actions import identifier_kind, nouns_in
from effectcheck.core.claims import leaves

_INSTRUCTIONS = frozenset({"reason", "message", "comment", "note", "mode", "rev", "version", "sha"})
_OF_A_PART = frozenset({"unlink", "detach", "unassign", "clear"})
_FOR_GOOD = frozenset({"purge", "destroy", "erase"})


def _is_a_tombstone(thing: Part) -> bool:
    """Nothing is left of it but its id, and that it is deleted."""
    return isinstance(thing.new, dict) and len(thing.new) <= 3 and len(thing.new) < len(thing.old)


def _is_an_instruction(field: Field) -> bool:
    return field.name.lower() in _INSTRUCTIONS or field.name.lower().startswith("confirm")


def _asks_for_good(field: Field) -> bool:
    return field.value is True and field.name.lower().startswith(("hard", "perma", "purge"))


class Removal:
    """Compares one record of a delete call with what is gone from the answer."""

    def __init__(self, sent: Sent, aim: Aim, finder: Finder, differences: list[Part], fields: list[Field]) -> None:
        self.things: list[Part] = []
        """What the call removes, or removes from."""
        self.written: set[Part] = set()
        """What is gone as the call asked, or along with that."""
        self.faults: list[Remark] = []
        self.doubts: list[Remark] = []
        self.gaps: list[Field] = []
        self.is_whole = False
        self.should_show = False
        """Whether the look would have changed, had the call worked."""
        self._sent = sent
        self._aim = aim
        self._finder = finder
        self._fields = fields
        spread = [
            field._replace(value=item) for field in fields if isinstance(field.value, list) for item in field.value
        ]
        self._targets = [field for field in plain_values(fields + spread) if not _is_an_instruction(field)]
        if aim.keys and isinstance(finder.root.old, list) and all(map(is_key, finder.root.old)):
            self._targets.append(aim.keys[-1])  # the URL names an item of a list of plain values
        self._gone = [part for part in differences if part.is_gone]
        if finder.root.old is not NOT_SEEN:
            self._compare()

    def _compare(self) -> None:
        thing = self._finder.named(self._fields)
        holder = thing.part if thing else self._finder.root
        left = [field for field in self._targets if not self._leads_to(field, holder)]
        inner_nouns = self._sent.wording.nouns - self._finder.nouns_of(holder) - self._aim.nouns
        has_such_a_part = any(nouns_in(part.name) & inner_nouns for part in holder.children)
        beside = [part for part in lists_beside(holder, self._aim) if nouns_in(part.name) & inner_nouns]
        is_about = bool(thing) and self._finder.is_about(holder, self._fields)
        self.things = [holder] if thing else []
        if not left and not (thing and thing.keys) and (lists := self._emptied(holder)):
            self._of_many(lists)
        elif beside and left and holder.parent and not has_such_a_part:
            self._of_parts(holder.parent, left, inner_nouns)
        elif thing and is_about and not has_such_a_part and not self._shows_inside(holder, left):
            self._of_the_whole(holder, left)
        elif left or has_such_a_part:
            self._of_parts(holder, left, inner_nouns)
        was_there = any(not is_empty(value) for _, value in leaves({"": holder.old})) and holder.old is not MISSING
        self.should_show = bool(thing) and was_there and self._aim.has_moved and mentions(holder.old, left)

    def _emptied(self, holder: Part) -> list[Part]:
        """The lists that lost items, if the call names nothing in them: it may then mean any or all."""
        if holder.is_gone and self._aim.at_one_thing and not isinstance(holder.old, list):
            return []
        return list({part.parent: None for part in self._gone if part.is_item and part.parent})

    def _of_many(self, lists: list[Part]) -> None:
        self.things = self.things or lists
        self._accept([part for part in self._gone if part.parent in lists])
        is_named = all(self._finder.nouns_of(part) >= self._sent.wording.nouns for part in lists)
        self.is_whole = is_named and self._aim.at_one_thing and all(part.is_gone for part in lists)

    def _leads_to(self, field: Field, part: Part) -> bool:
        is_key_of_it = field.path in self._finder.keys_of(part, [field])
        return is_key_of_it or field.path in self._aim.address | self._aim.filters

    def _shows_inside(self, holder: Part, left: list[Field]) -> bool:
        """Whether a value names something in it, and is not just one more of its fields."""
        return any(self._names(field, part) for field in left for outer in holder.walk() for part in outer.children)

    def _of_the_whole(self, thing: Part, left: list[Field]) -> None:
        if is_empty(thing.old):
            return
        values = list(map(str, thing.old.values())) if isinstance(thing.old, dict) else []
        self.gaps = [field for field in left if str(field.value) not in values]
        state = None if thing.is_gone else state_of(thing, self._sent.wording)
        still_there = Remark(*[f"{self._aim.label} still shows it."] * 2)
        if thing.is_gone or (state and state.holds and state.part.has_changed):
            self._accept([thing if thing.is_gone or not state or _is_a_tombstone(thing) else state.part])
            self.gaps += [field for field in self._fields if self._asks_for_more(field, is_gone=thing.is_gone)]
            wording = self._sent.wording
            # To take a thing out of another is not to destroy it, and to purge it is more than to mark it.
            is_meant = wording.verb not in (_OF_A_PART if thing.is_gone else _FOR_GOOD)
            is_meant &= "from" not in wording.words
            nouns = self._finder.nouns_of(thing) | self._aim.nouns
            is_its_kind = not (nouns and wording.nouns) or bool(nouns & wording.nouns)
            self.is_whole = is_its_kind and not self.gaps and (not self._aim.has_more if thing.is_item else is_meant)
        elif not thing.has_changed and not self.gaps and not (state and state.holds):
            self.faults.append(still_there)
        elif not self.gaps and not (state and state.holds):  # it may only be archived, though lists now hide it
            (self.faults if any(map(_asks_for_good, self._fields)) else self.doubts).append(still_there)

    def _asks_for_more(self, field: Field, *, is_gone: bool) -> bool:
        """Whether a flag such as `cascade` asks for more than the removal.

        A flag such as `permanent` is satisfied once the thing's own read no longer finds it.
        """
        if field.value is not True or self._sent.default(field) is True:
            return False
        if _asks_for_good(field):
            return not (is_gone and self._aim.at_one_thing)
        return not is_gone if field.name.lower().startswith("force") else not self._sent.only_permits(field)

    def _of_parts(self, holder: Part, left: list[Field], nouns: frozenset[str]) -> None:
        """It removes items or entries from a thing, or empties the field that the tool's name has."""
        parts = [part for outer in holder.walk() for part in outer.children if not is_empty(part.old)]
        whole = [part for part in parts if part.is_item and self._has_all(part, left)]
        named = whole or [part for part in parts if any(self._names(field, part) for field in left)]
        if not whole and len(fitting := [p for p in named if nouns_in(p.name) & (nouns | self._left_nouns(left))]):
            named = fitting  # the same value may stand in another list too
        if not left:
            named = [part for part in holder.children if nouns_in(part.name) & nouns and not is_empty(part.old)]
        self.things = self.things or named[:1]
        self._accept([part for part in named if part.is_gone and not holder.is_gone])
        self.gaps = [] if whole else [field for field in left if not any(self._names(field, part) for part in named)]
        stayed = [part for part in named if not part.has_changed]
        self.is_whole = bool(named) and not self.gaps and all(part in self.written for part in named)
        self.is_whole &= not self._aim.has_more
        # Of equal items, a call may remove only the first.
        if stayed and not self.gaps and not any(part.old == other.old for part in stayed for other in self.written):
            what = shown(stayed[0].old[stayed[0].keyed_by] if stayed[0].keyed_by else stayed[0].old, stayed[0].name)
            hidden = f"{self._aim.label} still holds it."
            if whole or self._finder.is_about(holder, self._fields) or self._finder.is_about(stayed[0], self._fields):
                self.faults.append(Remark(f"{self._aim.label} still shows {what}.", hidden))

    def _left_nouns(self, left: list[Field]) -> frozenset[str]:
        return frozenset().union(*(nouns_in(field.name) for field in left))

    def _names(self, field: Field, part: Part) -> bool:
        if part.key is not None:
            is_its_value = part.old == field.value and bool(nouns_in(part.key) & self._sent.wording.nouns)
            return part.key == field.value or (is_its_value and not identifier_kind(part.key))
        if not isinstance(part.old, dict):
            return type(part.old) is type(field.value) and part.old == field.value
        is_of_its_kind = bool(self._finder.nouns_of(part) & nouns_in(field.name))
        keys = (value for name, value in part.old.items() if identifier_kind(str(name)))
        return self._finder.identifies([field], part) or (is_of_its_kind and field.value in keys)

    def _has_all(self, part: Part, left: list[Field]) -> bool:
        """An item with no key, such as a link between two things, is named by all of its fields."""
        if not isinstance(part.old, dict) or len(left) < 2:
            return False
        return all(part.old.get(field.name) == field.value for field in left)

    def _accept(self, parts: list[Part]) -> None:
        """Counts these parts as rightly removed, and the links to them too. An item with its own id is no mere link."""
        self.written.update(parts)
        for thing in (part for part in parts if isinstance(part.old, dict)):
            keys = [value for name, value in thing.old.items() if name in (thing.keyed_by, "id") and is_key(value)]
            nouns = self._finder.nouns_of(thing) | {"parent"}
            for part in (one for one in self._gone if not (isinstance(one.old, dict) and "id" in one.old)):
                fields = part.old.items() if isinstance(part.old, dict) else [(part.name, part.old)]
                refers = (name for name, value in fields if value in keys and name != part.keyed_by)
                is_elsewhere = part.parent is not thing.parent
                if any(nouns_in(name) & nouns or (is_elsewhere and isinstance(keys[0], str)) for name in refers):
                    self.written.add(part)
