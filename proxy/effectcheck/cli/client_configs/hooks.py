"""Puts effectcheck's hooks into a client's file, behind the user's own, and takes them out again.

They go last because Codex remembers which hooks it trusts by their places in the list.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from effectcheck.cli.client_configs.entries import Change, Proxy, values_of, words_of_program
from effectcheck.cli.client_configs.jsonc import Json
from effectcheck.cli.client_configs.nodes import Document, Node, Splice, applied, quoted
from effectcheck.core.documents import Unreadable
from effectcheck.protocols.hook import setup
from effectcheck.protocols.hook.clients import CLIENTS, Client

ProxyFor = Callable[[Sequence[str]], Proxy]
"""What to write for a hook that has these options so far."""

_COMMAND = re.compile(r"effectcheck\S* +hook +(before|after|stop)\b")
_SHELL_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""", re.DOTALL)
SHARED_FLAGS = ("--config", "--ledger", "--run", "--watch")
"""The hooks of one client must agree on these, or the stop would not see the calls."""
_USERS_OWN = "it is your own; give it the same options as the others"


@dataclass
class Hook:
    """A hook that starts effectcheck, whoever wrote it."""

    event: str
    moment: str
    argv: list[str]
    is_ours: bool = True
    """Whether `wrap` wrote it."""
    node: Node | None = None
    as_written: dict[str, str] = field(default_factory=dict)
    """Its words with their quotes, under which the shell may expand a variable."""

    @property
    def options(self) -> list[str]:
        return self.argv[self.argv.index("hook") + 2 :] if "hook" in self.argv else []

    def joined(self, words: Sequence[str]) -> str:
        return " ".join(self.as_written.get(word) or shlex.quote(word) for word in words)


def hooks_in(document: Document) -> list[Hook]:
    """Raises `Unreadable`."""
    found = []
    for event, items in _events(document).items():
        for node in (hook for item in items.items or () for hook in _hooks_of(document, item)):
            if match := _COMMAND.search(command := document.string(node, "command")):
                words = [("".join(shlex.split(word)), word) for word in _SHELL_WORD.findall(command)]
                hook = Hook(event, match[1], [word for word, _ in words], node=node, as_written=dict(words))
                hook.is_ours = words_of_program(hook.argv) == 1 and hook.argv[1] == "hook"
                found.append(hook)
    # A stop hook is also of use alone, as the gate of a user who wrote it by hand. That must outlast `unwrap`.
    has_company = any(hook.is_ours and hook.moment != "stop" for hook in found)
    for hook in found:
        hook.is_ours &= hook.moment != "stop" or (has_company and _is_as_installed(document, hook))
    return found


def hooks_in_plugin(text: str) -> list[Hook]:
    return [Hook(moment, moment, argv) for moment, argv in setup.plugin_commands(text).items()]


def install(text: str, client: Client, proxy_for: ProxyFor) -> list[Change]:
    """One change for each event. Raises `Malformed`."""
    if setup.is_plugin(client):
        return _install_plugin(text, client, proxy_for)
    document = Json(text)
    if document.root is None:
        end, start = document.line_end, text.removeprefix("\ufeff")
        filled = text + (end if start and not start.endswith("\n") else "") + "{}" + end
        made = install(filled, client, proxy_for)
        whole = applied(filled, [splice for change in made for splice in change.splices])
        return _with_splices([replace(change, splices=()) for change in made], [(0, len(text), whole)])
    present = hooks_in(document)
    model = next(iter(present), Hook("", "", []))
    shared = list(_shared_options(model.options))
    proxy, made, missing = proxy_for(shared), [], {}
    for event, item in setup.entries(client, [proxy.command]).items():
        if there := [hook for hook in present if hook.event == event]:
            made += [_update(document, hook, proxy_for(hook.options)) for hook in there]
            continue
        hook = _only_hook(item)
        hook["command"] = f"{hook['command']} {model.joined(proxy.options_over(shared))}".rstrip()
        missing[event] = item
        made.append(Change(f"the hook {event}", after=shlex.split(hook["command"])))
    return _with_splices(made, _adding(document, document.root, client, missing))


def remove(document: Document) -> list[Change]:
    present = hooks_in(document) if isinstance(document, Json) else []
    made = [
        Change(f"the hook {hook.event}", hook.argv, left_alone="" if hook.is_ours else "it is your own")
        for hook in present
    ]
    ours = [hook.node for hook in present if hook.is_ours]

    def is_emptied(node: Node) -> bool:
        """Whether it holds our hooks and no others."""
        return node in ours or (bool(inner := parts(node)) and all(map(is_emptied, inner)))

    def parts(node: Node) -> list[Node]:
        members = document.members(node)
        return (
            list(members.values()) if node is events else node.items or [v for k, v in members.items() if k == "hooks"]
        )

    def removing(node: Node) -> Iterator[Splice]:
        yield from document.removing(node, list(filter(is_emptied, parts(node))))
        for part in parts(node):
            yield from () if is_emptied(part) else removing(part)

    events = document.members(document.root).get("hooks")
    return _with_splices(made, list(removing(document.root))) if ours and document.root else made


def remove_plugin(text: str) -> list[Change]:
    return _with_splices([Change(f"the hook {h.event}", h.argv) for h in hooks_in_plugin(text)], [(0, len(text), "")])


def _install_plugin(text: str, client: Client, proxy_for: ProxyFor) -> list[Change]:
    old = {hook.moment: hook for hook in hooks_in_plugin(text)}
    if text and not old:
        return [Change("the plugin", left_alone="wrap did not write it; move it away")]
    model = next(iter(old.values()), None)
    options = model.options[2 if model.options[:1] == ["--client"] else 0 :] if model else []
    proxy = proxy_for(options)
    command = proxy.command_for(model.argv[0]) if model else proxy.command
    new = setup.plugin(client, [command], proxy.options_over(options))
    if new == text:
        return [Change("the plugin", left_alone="it is already installed")]
    made = [Change(f"the hook {h.event}", old[h.moment].argv if old else (), h.argv) for h in hooks_in_plugin(new)]
    return _with_splices(made, [(0, len(text), new)])


def _update(document: Document, hook: Hook, proxy: Proxy) -> Change:
    label, options = f"the hook {hook.event}", proxy.options_over(hook.options)
    argv = [proxy.command_for(hook.argv[0]), "hook", hook.moment, *options]
    if not hook.is_ours:
        return Change(label, left_alone="it is your own" if options == hook.options else _USERS_OWN)
    if argv == hook.argv:
        return Change(label, left_alone="it is already installed")
    command = document.members(hook.node)["command"]
    return Change(label, hook.argv, argv, [(command.start, command.end, quoted(hook.joined(argv)))])


def _adding(document: Json, root: Node, client: Client, missing: dict[str, Any]) -> list[Splice]:
    """Raises `Unreadable`."""
    top, events = document.members(root), _events(document)
    if root.members is None or ("hooks" in top and top["hooks"].members is None):
        raise Unreadable("it is not an object with an object under `hooks`")
    if wrong := [event for event in missing if event in events and events[event].items is None]:
        raise Unreadable(f"hooks.{wrong[0]} is not a list")
    new_events = {event: [item] for event, item in missing.items() if event not in events}
    new_keys = {key: value for key, value in client.setup.root.items() if key not in top}
    return [
        *(document.appending(events[event], [item]) for event, item in missing.items() if event in events),
        *([document.appending(top["hooks"], new_events)] if "hooks" in top else []),
        document.appending(root, new_keys | ({} if "hooks" in top else {"hooks": new_events})),
    ]


def _with_splices(made: list[Change], splices: Sequence[Splice]) -> list[Change]:
    """The hooks of a file share what holds them, so the first change carries the edits for all."""
    return [replace(first, splices=[*first.splices, *splices]) for first in made[:1]] + made[1:]


def _events(document: Document) -> dict[str, Node]:
    return document.members(document.members(document.root).get("hooks"))


def _hooks_of(document: Document, item: Node) -> list[Node]:
    group = document.members(item).get("hooks")
    return (group.items or []) if group else [item]


def _only_hook(item: dict[str, Any]) -> dict[str, Any]:
    hook: dict[str, Any] = item["hooks"][0] if "hooks" in item else item
    return hook


def _shared_options(options: list[str]) -> Iterator[str]:
    for index, word in enumerate(options):
        if any(values_of([word], flag) for flag in SHARED_FLAGS):
            yield from options[index : index + (1 if "=" in word else 2)]


def _is_as_installed(document: Document, stop: Hook) -> bool:
    """`wrap` names the client. Where clients share a file it cannot, and its time limit is the sign."""
    shared = [setup.entries(client, [""]).get(stop.event) for client in CLIENTS.values() if client.setup.shared]
    limits = {str(_only_hook(item)["timeout"]) for item in shared if item}
    return "--client" in stop.argv or document.literal(document.members(stop.node).get("timeout")) in limits
