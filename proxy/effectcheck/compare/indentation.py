"""Carries a file's indentation over to new text, when the old text matched but for its spacing."""

from collections.abc import Sequence

SPACE = " \t\r\f\v\xa0\ufeff"


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(SPACE))]


def reindent(matched: Sequence[str], old: Sequence[str], new: Sequence[str]) -> tuple[list[str], frozenset[str]]:
    """The new lines as the file would indent them, and those, stripped, whose spacing is a guess.

    Each matched line shows what one indentation of the caller's stands for in the file.
    """
    pairs = [(indent(given), indent(real)) for given, real in zip(old, matched, strict=True) if given.strip(SPACE)]
    levels = dict(reversed(pairs))
    consistent = all(levels[given] == real for given, real in pairs)
    # Callers often start at the first word, and give the other lines their full indentation.
    starts_late = len(pairs) > 1 and not pairs[0][0] and all(given and given == real for given, real in pairs[1:])
    lines = []
    guessed = {"", *(f"{line.strip(SPACE)} " for line in matched if line != line.rstrip(SPACE))}
    for index, line in enumerate(new):
        given = indent(line)
        if given == line:
            lines.append(line)
            continue
        if all(ours == real for ours, real in pairs):
            real, sure = given, True
        elif starts_late:
            real, sure = (pairs[0][1] + given if index == 0 else given), (index == 0) != bool(given)
        elif consistent and given in levels:
            real, sure = levels[given], True
        elif (index_in_old := _old_line_for(index, old, new)) is not None:
            real, sure = indent(matched[index_in_old]), True
        else:
            real, sure = _nearest(given, levels), False
        lines.append(real + line[len(given) :])
        if not sure:
            guessed.add(line.strip(SPACE))
    return lines, frozenset(guessed)


def _old_line_for(index: int, old: Sequence[str], new: Sequence[str]) -> int | None:
    """The old line that a new one stands for, if it is plain which, and the caller left its indentation alone."""
    line = new[index]
    if old.count(line) == 1 == new.count(line):
        return old.index(line)
    in_place = len(old) == len(new) - (not new[-1]) and old[index].strip(SPACE) and indent(old[index]) == indent(line)
    return index if in_place else None


def _nearest(given: str, levels: dict[str, str]) -> str:
    if outer := [level for level in levels if given.startswith(level)]:
        level = max(outer, key=len)
        return levels[level] + given[len(level) :]
    level = min(levels, key=len)
    return levels[level][: max(0, len(levels[level]) - len(level) + len(given))]
