"""Reads the shell commands that say in full what they do to files, and that mean the same in every POSIX shell."""

import os
import re
import shlex
from typing import Any, NamedTuple

from effectcheck.core.patterns import lazy_pattern

MAX_PATHS = 64

_WORD = r"""(?:~/|[\w./+*-])[\w@%+=:,./*-]*|'(?!~)[^']*'|"(?!~)[^"$`\\!]*\""""
_TOKEN = lazy_pattern(rf"[ \t]*(2>(?:/dev/null|&1)(?=[ &|]|\Z)|&&|\|(?!\|)|>>?|(?!\d+>)(?:{_WORD})(?=[ \t&|>]|\Z))")
_HEREDOC = lazy_pattern(r"([^\n<]*)<< ?(['\"])(\w+)\2([^\n]*)\n(.*)", re.DOTALL)
_FLAGS = {"rm": "fRrv", "rmdir": "v", "mkdir": "pv", "touch": "", "chmod": "", "mv": "fv", "cp": "afpRrv"}
_READERS = ("cat", "df", "diff", "du", "echo", "find", "grep", "head", "ls", "pwd", "stat", "tail", "wc")
_FIND_ACTS = lazy_pattern(r"-(delete|exec|ok|fls|fprint)")
_GLOB = lazy_pattern(r"([^'\"*<>]*/)?(?!\.\*|\.\.\*)[^'\"/<>]*\*[^'\"/<>]*")
_MODE = lazy_pattern(r"0?[0-7]{3}|[ua]?\+x")


class Step(NamedTuple):
    program: str
    """Or `>` or `>>`, for a text that is written to a file."""
    paths: list[str]
    text: str = ""
    """That text, or the mode for chmod."""


class _NotPlain(Exception):
    pass


def file_command(command: Any) -> str:
    """`writes` for a command that the block `command_ran` can check, `reads` for one that changes nothing, else ``."""
    found = steps_of(command)
    return "" if found is None else "writes" if found else "reads"


def steps_of(command: Any) -> list[Step] | None:
    """What the command writes, in order. None unless it is plain. A list is a program with its arguments."""
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    try:
        steps = _steps(*_tokens_and_heredoc(str(command)))
    except _NotPlain:
        return None
    return steps if sum(len(step.paths) for step in steps) <= MAX_PATHS else None


def _tokens_and_heredoc(command: str) -> tuple[list[str], str | None]:
    if not (found := _HEREDOC.fullmatch(command)):
        return _tokens(command.rstrip("\n")), None
    lines = found[5].rstrip("\n").split("\n")
    if found[3] in lines[:-1] or lines[-1] != found[3]:
        raise _NotPlain
    return [*_tokens(found[1]), "<<", *_tokens(found[4])], "".join(line + "\n" for line in lines[:-1])


def _tokens(line: str) -> list[str]:
    tokens, at, line = [], 0, line.rstrip(" \t")
    while at < len(line):
        if not (found := _TOKEN.match(line, at)):
            raise _NotPlain
        tokens.append(found[1])
        at = found.end()
    return [token for token in tokens if not token.startswith("2>")]


def _steps(tokens: list[str], heredoc: str | None) -> list[Step]:
    steps, folder, may_stop = [], "", False
    for part in _split(tokens, "&&"):
        if part[0] == "cd" and len(part) == 2:
            folder = _path(part[1], folder)
        elif all(map(_only_reads, _split(part, "|"))):
            may_stop = True  # a read may rightly fail, and what follows it is then not run
        elif may_stop or "|" in part:
            raise _NotPlain
        else:
            steps.append(_step(part, folder, heredoc))
    if any("*" in path for step in steps for path in step.paths) and any(step.program != "rm" for step in steps):
        raise _NotPlain  # another step may make or move something that the glob fits
    return steps


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        parts.append([]) if token == separator else parts[-1].append(token)
    if not all(parts):
        raise _NotPlain
    return parts


def _only_reads(tokens: list[str]) -> bool:
    acts = tokens[0] == "find" and any(_FIND_ACTS.match(token.strip("'\"")) for token in tokens)
    return tokens[0] in _READERS and not acts and {">", ">>"}.isdisjoint(tokens)


def _step(tokens: list[str], folder: str, heredoc: str | None) -> Step:
    match tokens:
        case ["cat", ">" | ">>" as how, path, "<<"] | ["cat", "<<", ">" | ">>" as how, path] if heredoc is not None:
            return Step(how, [_path(path, folder)], heredoc)
        case ["echo", *words, ">" | ">>" as how, path]:
            text = " ".join(map(_literal, words))
            if "\\" in text or re.match(r"-[neE]*( |\Z)", text) or any(word[0] == "~" for word in words):
                raise _NotPlain  # shells differ on these
            return Step(how, [_path(path, folder)], text + "\n")
        case ["chmod", mode, *paths] if paths and _MODE.fullmatch(mode):
            return Step("chmod", [_path(path, folder) for path in paths], mode)
        case [program, *words] if program in _FLAGS and program != "chmod":
            while words and words[0][0] == "-" and words[0][1:] and set(words[0][1:]) <= set(_FLAGS[program]):
                del words[0]
            paths = [_path(word, folder, may_glob=program == "rm") for word in words]
            sources = paths[:-1] if program in ("mv", "cp") else []
            # `cp -r a/ b` copies the folder on Linux, and only what is in it on macOS.
            is_vague = any(re.search(r"(^|/)\.\.?/*\Z", path) or (program, path[-1]) == ("cp", "/") for path in sources)
            if len(paths) > (program in ("mv", "cp")) and not is_vague:
                return Step(program, paths)
    raise _NotPlain


def _literal(token: str) -> str:
    if token[0] in "'\"":
        return token[1:-1]
    if "*" in token or token[0] in "<>":
        raise _NotPlain
    return token


def _path(token: str, folder: str, *, may_glob: bool = False) -> str:
    """A `*` in the result is always a glob."""
    is_glob = may_glob and _GLOB.fullmatch(token)
    word = token if is_glob else _literal(token)
    if not word or word[0] == "-" or ("*" in word and not is_glob):
        raise _NotPlain
    return word if word.startswith("~/") else os.path.join(folder, word)
