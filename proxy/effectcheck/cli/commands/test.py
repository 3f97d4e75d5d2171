"""Run a config's rules against small cases, with no servers, and find rules that cannot fail.

The cases of effectcheck.yaml are in effectcheck.cases.yaml. Exits with 1 if a case gets another verdict than it
wants, or a rule would still say VERIFIED with the effect taken away. A rule that would say so with the effect
altered or added to gets a note.
"""

import argparse
import asyncio
from pathlib import Path

from effectcheck.authoring.cases.export import as_yaml, case_of
from effectcheck.authoring.cases.keys import Case, beside, read_cases
from effectcheck.authoring.cases.play import play
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import safe
from effectcheck.config.load import Config
from effectcheck.config.reader import Reader
from effectcheck.ledger import open_ledger


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "watch", "ledger")
    parser.add_argument("--cases", type=Path, metavar="FILE", help="The cases, if they are not beside the config.")
    parser.add_argument("--add", metavar="ID", help="First add this call from the ledger as a case.")


def run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments)
    if config.path is None:
        raise UsageError("there are no rules to test; give a config with -c FILE")
    path = arguments.cases or beside(config.path)
    if arguments.add:
        _add(path, asyncio.run(_recorded(config, arguments.add)))
    if not path.exists():
        raise UsageError(f"{path} does not exist; write it, or start it from a call in the ledger with --add ID")
    reader, cases = read_cases(path)
    if not cases:
        raise UsageError(f"{path} has no cases")
    played = [play(config, case, reader, ("cases", index)) for index, case in enumerate(cases)]
    reader.check()

    failures = 0
    for case, result in zip(cases, played, strict=True):
        problems = [
            f"the rule {name} cannot fail: it holds with the effect taken away" for name in sorted(result.blind)
        ]
        if not result.is_as_wanted(case):
            wanted, got = f"{case.want} {case.reason or ''}".strip(), f"{result.status} {result.reason}".strip()
            problems[:0] = [f"wanted {wanted}, got {got}", *result.details]
        failures += bool(problems)
        misses = (miss for miss in result.misses if miss[0] not in result.blind)
        lines = [*problems, *(f"note: the rule {name} also holds with {fault}" for name, fault in misses)]
        print(safe(f"{'FAIL' if problems else 'ok  '} {case.name}"), *(safe(f"       {i}") for i in lines), sep="\n")
    tried = frozenset[str]().union(*(result.tried for result in played))
    if untried := [rule.name for rule in config.rules if rule.postcondition and rule.name not in tried]:
        print(safe(f"No case shows these rules holding: {', '.join(untried)}"))
    print(f"{len(cases) - failures} of {len(cases)} passed")
    return int(failures > 0)


async def _recorded(config: Config, call: str) -> Case:
    ledger = open_ledger(config.settings, create=False)
    try:
        revisions = await ledger.revisions(call)
    finally:
        await ledger.close()
    if not revisions:
        raise UsageError(f"the ledger has no call {safe(call)}; `effectcheck log` lists their ids")
    try:
        case = case_of(revisions[-1])
    except ValueError as error:
        raise UsageError(f"{call} cannot become a case: {error}") from None
    trial = Reader("", Path(), {}, None)
    if not play(config, case, trial, ()).is_as_wanted(case) or trial.problems:
        causes = "Values may have been redacted or cut, the call may have been pending, or its rule was a pack's."
        print(f"This case does not play as it was recorded. {causes}")
    return case


def _add(path: Path, case: Case) -> None:
    """Appends text, so that the file keeps its comments. It is left alone unless that gives one more case."""
    from effectcheck.core.documents import Malformed, decode, parse_yaml

    count = len(read_cases(path)[1]) if path.exists() else 0
    old = decode(path.read_bytes()) if path.exists() else "version: 1\ncases:\n"
    item = as_yaml(case)
    for lines in (item, "".join(line[2:] if line.strip() else line for line in item.splitlines(keepends=True))):
        text = old + ("" if old.endswith("\n") else "\n") + lines
        try:
            if len(parse_yaml(text.encode())[0]["cases"]) == count + 1:
                path.write_text(text, encoding="utf-8", newline="")
                return
        except (Malformed, TypeError, KeyError):
            continue
        except OSError as error:
            raise UsageError(f"{path} cannot be written: {error.strerror}") from None
    raise UsageError(f"{path} does not end in its list of cases, so add this yourself:\n{item}")
