"""What `doctor` finds out about one client, from its files and from the ledgers that they name."""

import asyncio
import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from pathlib import Path

from effectcheck.cli.client_configs import hooks, servers
from effectcheck.cli.client_configs.entries import (
    LeftAlone,
    ServerEntry,
    entries_in,
    value_of,
    values_of,
    words_of_program,
)
from effectcheck.cli.client_configs.files import ConfigFile
from effectcheck.cli.client_configs.nodes import Document
from effectcheck.cli.client_configs.places import existing, hook_places
from effectcheck.cli.client_configs.remote import EXPANDED
from effectcheck.cli.shell_ledger import CHOOSING_VARIABLES
from effectcheck.cli.tables import local_time
from effectcheck.cli.wrapping import cause_of
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.config.settings import Settings
from effectcheck.core.documents import Malformed
from effectcheck.core.records import Intent
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import open_ledger
from effectcheck.protocols.hook import setup
from effectcheck.protocols.hook.clients import CLIENTS, Client

MAX_CALLS_READ = 2000
"""Of each ledger, to find the last call of each client."""

_HOOK_SWITCHES = {
    "claude-code": ("disableAllHooks", "true"),
    "codex": ("features.hooks", "false"),
    "gemini": ("hooksConfig.enabled", "false"),
}
"""The setting that turns all of a client's hooks off."""
_MCP_CLIENTS = {
    **{name: name for name in ("claude-code", "codex", "cursor", "gemini", "opencode", "windsurf")},
    "claude-ai": "claude-desktop",
    "visual studio code": "vscode",
}
"""A word in the name that each client gives a server."""
_NEVER, _UNKNOWN = "never", "unknown"


class Ledgers:
    """Reads each once, and makes none."""

    def __init__(self) -> None:
        self._calls: dict[str, list[Intent]] = {}
        self.of_shell = ledger_of([], os.environ)
        """The one that `log` and `gate` read."""

    def location(self, ledger: str) -> str:
        """Where the ledger is, without any password."""
        return open_ledger(Settings(ledger=ledger), create=False).location if "://" in ledger else ledger

    def latest(self, ledger: str) -> list[Intent]:
        """Newest first. Raises `LedgerError`."""

        async def read() -> list[Intent]:
            async with aclosing(open_ledger(Settings(ledger=ledger), create=False)) as store:
                return [each.intent for each in (await store.entries(limit=MAX_CALLS_READ, newest_first=True)).entries]

        if ledger not in self._calls:
            self._calls[ledger] = asyncio.run(read())
        return self._calls[ledger]


def ledger_of(options: Sequence[str], environ: Mapping[str, str]) -> str:
    """That of a command with these options, or "" if only the client can tell. Raises `ConfigError`."""
    ledger = value_of(options, "--ledger") or environ.get("EFFECTCHECK_LEDGER", "")
    config = value_of(options, "--config") or environ.get("EFFECTCHECK_CONFIG", "")
    path = Path(os.path.expanduser(config))
    is_hidden = EXPANDED.search(config) or not (path.is_absolute() or path.exists())  # in the client's own folder
    if EXPANDED.search(ledger) or (is_hidden and not ledger):
        return ""
    ledger = load(
        path if config and not is_hidden else None, {"ledger": ledger} if ledger else {}, environ, judges=False
    ).settings.ledger
    return ledger if "://" in ledger else os.path.abspath(os.path.expanduser(ledger))


class Checkup:
    def __init__(self, name: str, server_files: Sequence[Path], ledgers: Ledgers) -> None:
        self.rows: list[tuple[str, str, str, str]] = []
        """For each server and for the hooks: its name, its state, its ledger and the last call."""
        self.gaps: list[str] = []
        """Each says what to do."""
        self.is_broken = False
        self._name, self._ledgers = name, ledgers
        self._used: set[str] = set()
        self._documents: dict[Path, Document] = {}
        for path in server_files:
            with self._reading(path):
                for entry in entries_in(self._document(path)):
                    self._check_server(entry, path)
        if client := CLIENTS.get(name):
            self._check_hooks(client)
        elif not self.rows and not self.gaps:
            self.gaps.append("It has no MCP servers, so there is nothing to wrap.")
        self._check_ledgers()

    def _check_server(self, entry: ServerEntry, path: Path) -> None:
        wrap = f"effectcheck wrap {shlex.join([str(path), '--only', entry.name])}"
        literal = {key: entry.document.literal(entry.keys.get(key)) for key in ("enabled", "disabled")}
        if literal["enabled"] == "false" or literal["disabled"] == "true":
            self.rows.append((entry.label, "switched off", "", ""))
        elif entry.bounds:
            # A client passes few variables on, but a config may need others that this shell has too.
            environ = {name: value for name, value in os.environ.items() if name not in CHOOSING_VARIABLES}
            environ |= {name: value.string or "" for name, value in entry.env.items()}
            self._check_program(entry.argv[0], entry.label, wrap)
            ledger = self._ledger(entry.label, entry.options, environ)
            last = self._last_call(ledger, self._is_from_servers)
            self.rows.append((entry.label, "wrapped", self._ledgers.location(ledger) or _UNKNOWN, last))
            if last == _NEVER:
                self.gaps.append("No write through its servers is on record. Restart the client, and have it make one.")
        elif entry.mentions_proxy:
            self.rows.append((entry.label, "wrapped by hand", _UNKNOWN, _UNKNOWN))
        else:
            self.rows.append((entry.label, "not wrapped", "", ""))
            try:
                servers.check_wrappable(entry)
                self.gaps.append(f"{entry.label} is not wrapped. Run `{wrap}`.")
            except LeftAlone as why:
                self.gaps.append(f"{entry.label} cannot be wrapped: {why}.")

    def _check_hooks(self, client: Client) -> None:
        found, install = list[hooks.Hook](), f"effectcheck wrap --hooks {client.name}"
        for path in existing(hook_places(client.name)):
            with self._reading(path):
                is_plugin = setup.is_plugin(client)
                found += (
                    hooks.hooks_in_plugin(ConfigFile(path).text or "")
                    if is_plugin
                    else hooks.hooks_in(self._document(path))
                )
        if missing := [moment for moment in client.events if moment not in {hook.moment for hook in found}]:
            what = (
                f"It has no hook for {' and '.join(missing)}" if found else "Its own edits and commands are unchecked"
            )
            self.gaps.append(f"{what}. Run `{install}`.")
        if not found:
            self.rows.append(("hooks", "not installed", "", ""))
            return
        for hook in found:
            self._check_program(hook.argv[0] if words_of_program(hook.argv) else "", "a hook", install)
        ledger, *_ = [self._ledger("a hook", hook.options, os.environ) for hook in found]
        if len({str([values_of(hook.options, flag) for flag in hooks.SHARED_FLAGS]) for hook in found}) > 1:
            self.gaps.append(
                "Its hooks differ in their config, run or ledger, so the stop may miss calls. Make them agree."
            )
        last = self._last_call(ledger, lambda intent: intent.client == client.name)
        state = "partly installed" if missing else "installed"
        if switch := self._switch_that_is_off():
            state = "switched off"
            self.gaps.append(f"The client runs no hooks, because of {switch}. Remove that if you want them.")
        elif last == _NEVER and "after" not in missing:
            self.gaps.append(f"Its hooks have recorded nothing. {client.setup.users_step or 'Restart the client.'}")
        self.rows.append(("hooks", state, self._ledgers.location(ledger) or _UNKNOWN, last))

    def _switch_that_is_off(self) -> str:
        key, off = _HOOK_SWITCHES.get(self._name, ("", "no value"))
        for path, document in self._documents.items():
            with self._reading(path):
                node = document.root
                for name in key.split("."):
                    node = document.members(node).get(name)
                if document.literal(node) == off:
                    return f"{key} in {path}"
        return ""

    def _check_program(self, program: str, user: str, remedy: str) -> None:
        if program and not EXPANDED.search(program) and not shutil.which(os.path.expanduser(program)):
            remedy += "" if os.path.isabs(program) else " --command PATH"
            self._break(f"{program}, which {user} starts, was not found. Run `{remedy}`.")

    def _check_ledgers(self) -> None:
        if len(self._used) > 1:
            self.gaps.append(
                "It uses more than one ledger, and a stop or a gate reads only one. Give `wrap` one --ledger."
            )
        for ledger in sorted(self._used - {self._ledgers.of_shell}):
            where = shlex.quote(self._ledgers.location(ledger))
            self.gaps.append(
                f"This shell reads another ledger. To see these calls, run `effectcheck log --ledger {where}`."
            )

    def _ledger(self, user: str, options: Sequence[str], environ: Mapping[str, str]) -> str:
        try:
            ledger = ledger_of(options, environ)
        except ConfigError as error:
            self._break(f"The config of {user} does not load here. Correct it: {str(error).splitlines()[0]}")
            return ""
        self._used |= {ledger} - {""}
        return ledger

    def _last_call(self, ledger: str, is_wanted: Callable[[Intent], bool]) -> str:
        if not ledger:
            return _UNKNOWN
        try:
            calls = self._ledgers.latest(ledger)
        except LedgerError as error:
            self._break(f"A ledger cannot be read. Repair it, or give `wrap` another with --ledger: {error}")
            return _UNKNOWN
        if last := next(filter(is_wanted, calls), None):
            is_sure = last.client or _client_named(last.mcp_client)
            return local_time(last.started) + ("" if is_sure else ", perhaps another client's")
        return _NEVER if len(calls) < MAX_CALLS_READ else f"none since {local_time(calls[-1].started)}"

    def _is_from_servers(self, intent: Intent) -> bool:
        return intent.wire == "mcp" and not intent.client and _client_named(intent.mcp_client) in ("", self._name)

    def _document(self, path: Path) -> Document:
        if path not in self._documents:
            file = ConfigFile(path)
            self._documents[path] = file.parsed(file.text)
        return self._documents[path]

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (Malformed, OSError) as error:
            self._break(f"{cause_of(path, error)}. Correct the file.")

    def _break(self, gap: str) -> None:
        self.gaps.append(gap)
        self.is_broken = True


def _client_named(mcp_client: str) -> str:
    return next((name for word, name in _MCP_CLIENTS.items() if word in mcp_client.lower()), "")
