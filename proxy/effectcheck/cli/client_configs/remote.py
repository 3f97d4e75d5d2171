"""Turns the entry of a remote server into that of a proxy in front of it, and back.

Headers move to the entry's variables. There the client still expands what they hold, and no process list shows them.
"""

import re

from effectcheck.cli.client_configs.entries import URL_KEYS, LeftAlone, Proxy, ServerEntry, value_of, values_of
from effectcheck.cli.client_configs.nodes import Node, Splice, listed, quoted
from effectcheck.core.call import HEADER_NAME
from effectcheck.core.redact import keys_in, secrets_in_url

UNWRAP_AS = "--unwrap-as"
"""Its value is what the entry would not show otherwise: the key that held the URL, and the `type` if it had one."""
BRIDGE = ("npx", "-y", "mcp-remote@0.18.3")

_URL_VARIABLE = "EFFECTCHECK_UPSTREAM"
_KINDS = ("", "http", "sse", "streamable-http", "streamableHttp", "streamable_http", "remote")
_LOGIN_KEYS = (
    *("oauth", "oauth_resource", "scopes", "auth", "authProviderType"),
    *("headersHelper", "http_headers_helper", "bearer_token"),
)
EXPANDED = re.compile(r"\$\w|\$\{|\{(?:env|file):")
"""How a variable starts, in one client or another."""
_CREDENTIAL = re.compile("auth|key|token|secret|passw|cookie|credential", re.IGNORECASE)


def check_wrappable(entry: ServerEntry) -> None:
    """Raises `LeftAlone`, with the reason, if a proxy cannot be put in front of this remote server."""
    document, url = entry.document, entry.document.string(entry.node, entry.url_key)
    if entry.kind not in _KINDS or not (re.match("https?://", url) or EXPANDED.match(url)):
        raise LeftAlone("it is reached neither by stdio nor by HTTP")
    if len(entry.keys.keys() & {*URL_KEYS, "command", "args"}) > 1:
        raise LeftAlone("it has a URL and also a command, args or another URL; remove what is not used")
    if re.match("[^/]*//[^/]*@", url):
        raise LeftAlone("its URL has a user or a password; move them to a header")
    for key in _LOGIN_KEYS:
        if key in entry.keys and document.literal(entry.keys[key]) not in ("false", "null"):
            raise LeftAlone(f"the client logs in to it (see its {key}), and that login cannot be carried over")
    headers = [*_headers(entry).items(), *document.members(entry.keys.get("env_http_headers")).items()]
    is_list = (table := entry.keys.get(_headers_key(entry))) and table.items
    if is_list or not all(HEADER_NAME.fullmatch(name) and value.string is not None for name, value in headers):
        raise LeftAlone("one of its headers is not a name with a text")
    if len({_variable(name) for name, _ in headers}) < len(headers):
        raise LeftAlone("two of its headers have nearly the same name")


def wrap(proxy: Proxy, entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    document, node, url = entry.document, entry.node, entry.keys[entry.url_key]
    headers, address = _headers(entry), url.string or ""
    bearer = document.string(node, "bearer_token_env_var")
    passed = _passed(entry)
    is_private = "?" in address or EXPANDED.search(address) or keys_in("/".join(address.split("/")[3:]))
    variables = {_URL_VARIABLE: url} if is_private else {}
    undo = f"{UNWRAP_AS}={entry.url_key},{entry.kind}".rstrip(",")

    if not _needs_bridge(proxy, entry, address):
        server = [] if is_private else ["--upstream", address]
        server += [f"--header-env={name}={_variable(name)}" for name in headers]
        server += [f"--header-env={name}={variable}" for name, variable in passed.items()]
        server += [f"--bearer-env={bearer}", undo] if bearer else [undo]
    elif headers or passed or is_private:
        raise LeftAlone(
            "it needs a login, and the bridge would show its headers, or a key in its URL, in the process list"
        )
    else:
        server = [undo, "--", *BRIDGE, address]
    argv = [proxy.command, "proxy", *proxy.options_over([]), *server]

    splices = [*document.renaming(node, url, "command"), *_retyping(entry, "local" if entry.is_opencode else "stdio")]
    splices.append((url.start, url.end, listed(argv) if entry.is_opencode else quoted(argv[0])))
    added, gone = {} if entry.is_opencode else {"args": listed(argv[1:])}, ["env_http_headers"]
    if headers and not variables and entry.env_key not in entry.keys:
        table = entry.keys[_headers_key(entry)]
        splices += document.renaming(node, table, entry.env_key)
        splices += [s for name, value in headers.items() for s in document.renaming(table, value, _variable(name))]
    else:
        gone.append(_headers_key(entry))
        if variables := variables | {_variable(name): value for name, value in headers.items()}:
            added[entry.env_key] = document.table({k: document.literal(v) for k, v in (entry.env | variables).items()})
            gone.append(entry.env_key)
    # Codex gives a server only those of its own variables that `env_vars` names.
    if bearer:
        splices += _exchanging(entry, "bearer_token_env_var", "env_vars", listed([bearer, *passed.values()]))
    elif passed:
        added["env_vars"] = listed(passed.values())
    return argv, [*splices, document.adding(node, url, added), *_removing(entry, gone)]


def unwrap(entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    document, node, command, env = entry.document, entry.node, entry.keys["command"], dict(entry.env)
    url_key, _, kind = value_of(entry.options, UNWRAP_AS).partition(",")
    in_env = env.pop(_URL_VARIABLE, None)
    bridged = [word for word in entry.argv[entry.argv.index("--") :] if "://" in word] if "--" in entry.argv else [""]
    address = value_of(entry.options, "--upstream") or (in_env and in_env.string) or "".join(bridged[:1])
    if not address or url_key not in URL_KEYS or values_of(entry.options, "--header"):
        raise LeftAlone("its proxy's options are no longer those that wrap gave it; edit it by hand")
    sources = dict(each.partition("=")[::2] for each in values_of(entry.options, "--header-env"))
    headers = {name: env.pop(variable) for name, variable in sources.items() if variable in env}
    passed = {name: quoted(variable) for name, variable in sources.items() if name not in headers}
    bearer = value_of(entry.options, "--bearer-env")
    if (passed or bearer) and not entry.is_codex:
        raise LeftAlone(f"the variable of one of its headers is not in its {entry.env_key}; edit it by hand")

    splices = [*document.renaming(node, command, url_key), *(_retyping(entry, kind) if kind else ())]
    splices.append(document.replacing(command.start, command.end, quoted(address)))
    added = {"type": quoted(kind)} if kind and "type" not in entry.keys else {}
    added |= {"env_http_headers": document.table(passed)} if passed else {}
    # Codex refuses a remote server that has any of a process's keys.
    gone = ["args", *([] if kind else ["type"]), *(["cwd"] if entry.is_codex else [])]
    kept = {} if entry.is_codex else {name: value for name, value in env.items() if not name.startswith("EFFECTCHECK_")}
    if headers or kept:
        table, staying = entry.keys[entry.env_key], (headers or kept).values()
        splices += document.removing(table, [value for value in entry.env.values() if value not in staying])
    else:
        gone.append(entry.env_key)
    if headers:
        splices += document.renaming(node, table, _headers_key(entry))
        splices += [splice for name, value in headers.items() for splice in document.renaming(table, value, name)]
        added |= {entry.env_key: document.table({k: document.literal(v) for k, v in kept.items()})} if kept else {}
    if bearer and "env_vars" in entry.keys:
        splices += _exchanging(entry, "env_vars", "bearer_token_env_var", quoted(bearer))
    else:
        added |= {"bearer_token_env_var": quoted(bearer)} if bearer else {}
        gone.append("env_vars")
    return [address.partition("?")[0]], [*splices, document.adding(node, command, added), *_removing(entry, gone)]


def _needs_bridge(proxy: Proxy, entry: ServerEntry, url: str) -> bool:
    """A client starts a login whenever a server asks for one, so with no credential in sight only the server can tell.

    Raises `LeftAlone`.
    """
    headers = {name: value.string or "" for name, value in _headers(entry).items()}
    from_variables = {name: value for name, value in headers.items() if EXPANDED.search(value)} | _passed(entry)
    names = " ".join(
        [*entry.keys.keys() & {"bearer_token_env_var"}, *headers, *from_variables, *from_variables.values()]
    )
    has_credential = _CREDENTIAL.search(names)
    never_logs_in = entry.document.literal(entry.keys.get("oauth")) == "false"
    if proxy.login == "none" or has_credential or never_logs_in or secrets_in_url(url):
        return False
    unknown = "so whether it needs a login is not known; if it needs none, add --login none"
    if EXPANDED.search(url):
        raise LeftAlone(f"its URL holds a variable, {unknown}")
    from effectcheck.entrances.remote.login import has_login

    try:
        if not has_login(url, {name: value for name, value in headers.items() if name not in from_variables}):
            return False
    except ConnectionError as error:
        raise LeftAlone(f"{error}, {unknown}") from None
    if from_variables:
        raise LeftAlone("it has a login; if one of its headers is a credential for that, add --login none")
    if proxy.login != "bridge":
        raise LeftAlone("it has a login, which the client keeps to itself; give it a token, or add --login bridge")
    return True


def _headers_key(entry: ServerEntry) -> str:
    return "http_headers" if entry.is_codex else "headers"


def _headers(entry: ServerEntry) -> dict[str, Node]:
    return entry.document.members(entry.keys.get(_headers_key(entry)))


def _passed(entry: ServerEntry) -> dict[str, str]:
    """Codex's headers that come from variables, with the name of each variable."""
    headers = entry.document.members(entry.keys.get("env_http_headers"))
    return {name: value.string or "" for name, value in headers.items()}


def _variable(header: str) -> str:
    return "EFFECTCHECK_HEADER_" + re.sub(r"\W", "_", header).upper()


def _retyping(entry: ServerEntry, kind: str) -> list[Splice]:
    return [(node.start, node.end, quoted(kind))] if (node := entry.keys.get("type")) else []


def _exchanging(entry: ServerEntry, key: str, new_key: str, literal: str) -> list[Splice]:
    value = entry.keys[key]
    return [*entry.document.renaming(entry.node, value, new_key), (value.start, value.end, literal)]


def _removing(entry: ServerEntry, keys: list[str]) -> list[Splice]:
    return entry.document.removing(entry.node, [entry.keys[key] for key in keys if key in entry.keys])
