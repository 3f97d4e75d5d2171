"""`wrap` and `unwrap` on servers that have a URL."""

import json
import tomllib

import pytest
from aiohttp import web

from tests.cli.wrap.home import put, run
from tests.entrances.http.notes import RULES, Notes
from tests.entrances.http.test_oauth import protected
from tests.support.http import serving
from tests.support.processes import free_port
from tests.support.stdio import EFFECTCHECK, Client

URL = "https://127.0.0.1:1/mcp"
AUTHORIZATION = "EFFECTCHECK_HEADER_AUTHORIZATION"
CODEX = f"""[mcp_servers.s] # mine
url = "{URL}"
bearer_token_env_var = "TOKEN" # from the vault
required = true

[mcp_servers.s.http_headers]
X-Region = 'hunter2'
"""


@pytest.fixture(scope="module")
def notes():
    notes = Notes()
    with notes.serving() as notes.url:
        yield notes


@pytest.fixture
def file(home):
    return home / "mcp.json"


def entry_of(file):
    return json.loads(file.read_text())["mcpServers"]["s"]


def wrap(file, entry, *options):
    assert run("wrap", "-y", put(file, {"mcpServers": {"s": entry}}), *options) == 0
    return entry_of(file)


def edit(file, change):
    """As a client does, which writes the whole file anew."""
    change(entry := entry_of(file))
    file.write_text(json.dumps({"mcpServers": {"s": entry}}, sort_keys=True))


@pytest.mark.parametrize(
    ("entry", "form"),
    [
        ({"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${TOKEN:-hunter2}"}}, "url,http"),
        ({"type": "sse", "url": URL, "headers": {"Authorization": "Bearer ${input:hunter2}"}}, "url,sse"),
        ({"headers": {"Authorization": "Bearer ${env:hunter2}"}, "url": URL}, "url"),
        ({"httpUrl": URL, "headers": {"Authorization": "Bearer $hunter2"}, "timeout": 5}, "httpUrl"),
        ({"serverUrl": URL, "headers": {"Authorization": "Bearer hunter2"}}, "serverUrl"),
    ],
)
def test_a_header_moves_to_a_variable_as_it_was_written_and_back(file, capsys, entry, form):
    args = ["proxy", "--upstream", URL, f"--header-env=Authorization={AUTHORIZATION}", f"--unwrap-as={form}"]
    expected = {"command": EFFECTCHECK, "args": args, "env": {AUTHORIZATION: entry["headers"]["Authorization"]}}
    expected |= {key: value for key, value in {"type": "stdio", "timeout": 5}.items() if key in entry}
    assert wrap(file, entry) == expected

    file.write_text(file.read_text() + "// added later")
    assert run("unwrap", "-y", file) == 0
    assert file.read_text() == json.dumps({"mcpServers": {"s": entry}}, indent=2) + "// added later"
    assert "hunter2" not in capsys.readouterr().out


def test_opencode_gets_its_own_form(file):
    entry = {"type": "remote", "url": URL, "headers": {"API_KEY": "{env:KEY}"}, "enabled": True}
    assert run("wrap", "-y", put(file, {"mcp": {"s": entry}})) == 0
    options = ["--upstream", URL, "--header-env=API_KEY=EFFECTCHECK_HEADER_API_KEY", "--unwrap-as=url,remote"]
    assert json.loads(file.read_text())["mcp"]["s"] == {
        "type": "local",
        "command": [EFFECTCHECK, "proxy", *options],
        "environment": {"EFFECTCHECK_HEADER_API_KEY": "{env:KEY}"},
        "enabled": True,
    }
    file.write_text(file.read_text() + "\n")
    assert (run("unwrap", "-y", file), json.loads(file.read_text())) == (0, {"mcp": {"s": entry}})


def test_codex_is_told_to_pass_on_the_variable_with_the_token(home):
    file = put(home / ".codex/config.toml", CODEX)
    assert run("wrap", "-y") == 0
    entry = tomllib.loads(file.read_text())["mcp_servers"]["s"]
    assert "--bearer-env=TOKEN" in entry.pop("args")
    env = {"EFFECTCHECK_HEADER_X_REGION": "hunter2"}
    assert entry == {"command": EFFECTCHECK, "env_vars": ["TOKEN"], "required": True, "env": env}

    file.write_text(file.read_text() + 'EFFECTCHECK_BUDGET = "5s"\n\n[features]\n')
    assert (run("unwrap", "-y"), file.read_text()) == (0, CODEX + "\n[features]\n")


@pytest.mark.parametrize(
    "original",
    [
        CODEX + "\n[mcp_servers.s.env_http_headers] # theirs\n'X-Team' = 'TEAM'\n",
        '{"servers": {"s": {"headers": {}, "url": "https:\\/\\/127.0.0.1:1/?token=abc"}}}',
        '{"servers": {"s": {"env": {}, "url": "https://127.0.0.1:1", "headers": {"X-Key": "k"}}}}',
    ],
)
def test_what_the_text_cannot_tell_still_comes_back_to_the_byte(home, original):
    file = put(home / ("config.toml" if original.startswith("[") else "mcp.json"), original)
    for options in ([], ["--mode", "shadow"], ["--mode", "enforce"], ["--mode", "shadow"]):
        assert run("wrap", "-y", file, *options) == 0
    assert "--mode=shadow" in file.read_text()
    assert (run("unwrap", "-y", file), file.read_text()) == (0, original)


@pytest.mark.parametrize(
    "url", [f"{URL}?k=hunter2", "https://127.0.0.1:1/${env:hunter2}/mcp", "${hunter2}", f"{URL}/hunter2-0123456789"]
)
def test_a_url_that_may_hold_a_key_stays_out_of_the_arguments(file, url):
    wrapped = wrap(file, {"url": url}, "--login", "none")
    assert "hunter2" not in str(wrapped["args"]) and wrapped["env"] == {"EFFECTCHECK_UPSTREAM": url}
    edit(file, lambda entry: None)
    assert (run("unwrap", "-y", file), entry_of(file)) == (0, {"url": url})


def test_the_user_s_later_edits_outlast_unwrap(file):
    wrap(file, {"url": URL, "headers": {"Authorization": "old"}, "env": {"MINE": "1"}})

    def change(entry):
        entry["env"] |= {AUTHORIZATION: "new", "EFFECTCHECK_BUDGET": "5s"}
        entry |= {"type": "stdio", "timeout": 5, "args": [*entry["args"], "--mode", "shadow"]}

    edit(file, change)
    assert run("unwrap", "-y", file) == 0
    assert entry_of(file) == {"url": URL, "headers": {"Authorization": "new"}, "env": {"MINE": "1"}, "timeout": 5}


@pytest.mark.parametrize(
    "change", [lambda e: e.pop("env"), lambda e: e["args"].pop(), lambda e: e["args"].extend(["-H", "X-Mine: 1"])]
)
def test_an_entry_that_cannot_be_undone_without_loss_is_left_to_the_user(file, capsys, change):
    wrap(file, {"url": URL, "headers": {"Authorization": "old"}})
    edit(file, change)
    edited = file.read_text()
    assert (run("unwrap", "-y", file), file.read_text()) == (0, edited)
    assert "edit it by hand" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"url": URL, "oauth": {"clientId": "a"}}, "see its oauth"),
        ({"url": URL, "auth": {"CLIENT_ID": "a"}}, "see its auth"),
        ({"httpUrl": URL, "authProviderType": "google_credentials"}, "cannot be carried over"),
        ({"type": "http", "url": URL, "headersHelper": "./token"}, "cannot be carried over"),
        ({"type": "ws", "url": URL}, "neither by stdio nor by HTTP"),
        ({"url": 7}, "neither a stdio server nor one with a URL"),
        ({"url": URL, "command": "x"}, "also a command"),
        ({"url": "https://me:pw@127.0.0.1:1"}, "move them to a header"),
        ({"url": URL, "headers": {"A b": "c"}}, "not a name with a text"),
        ({"url": URL, "headers": ["A: b"]}, "not a name with a text"),
        ({"url": URL, "headers": {"a-b": "1", "A_B": "2"}}, "nearly the same name"),
        ({"url": "https://${HOST}/mcp"}, "holds a variable"),
        ({"url": "http://[/mcp"}, "not valid"),
    ],
)
def test_what_would_break_is_left_alone_with_the_reason(file, capsys, entry, why):
    assert wrap(file, entry) == entry
    assert why in capsys.readouterr().out


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/sse"])
def test_a_server_that_has_no_login_is_wrapped_and_its_entry_works(file, notes, home, path):
    config = put(home / "rules.yaml", RULES + "budget: 20s\n")
    entry = wrap(file, {"url": notes.url + path, "headers": {"X-Team": "blue"}}, "-c", config)
    with Client([entry["command"], *entry["args"]], env=entry["env"]) as client:
        client.initialize()
        assert client.call("save_note", title="a", text="Buy milk", fault="truncate").status == "FAILED"
    assert notes.reads[-1]["x-team"] == "blue"


def anonymous_until_a_call():
    async def answer(request):
        is_metadata = request.path == "/.well-known/oauth-protected-resource"
        return web.json_response({"resource": "x"} if is_metadata else {"jsonrpc": "2.0", "id": 1, "result": {}})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    return app


@pytest.mark.parametrize("app", [lambda: protected(resource_metadata=False), anonymous_until_a_call])
def test_a_server_with_a_login_is_left_alone_unless_the_bridge_is_asked_for(file, capsys, app):
    with serving(app()) as origin:
        entry = {"type": "http", "url": f"{origin}/mcp"}
        assert wrap(file, entry) == entry
        assert "it has a login" in capsys.readouterr().out
        args = wrap(file, entry, "--login", "bridge")["args"]
    assert args[:5] == ["proxy", "--unwrap-as=url,http", "--", "npx", "-y"] and args[-1] == entry["url"]
    edit(file, lambda entry: None)
    assert (run("unwrap", "-y", file), entry_of(file)) == (0, entry)


def test_a_header_from_a_variable_is_not_taken_for_a_credential(file, notes, capsys):
    entry = {"headers": {"X-Team": "${TEAM}"}}
    assert "command" in wrap(file, {**entry, "url": f"{notes.url}/mcp"})
    with serving(protected(resource_metadata=True)) as origin:
        assert "command" not in wrap(file, {**entry, "url": f"{origin}/mcp"})
    assert "if one of its headers is a credential" in capsys.readouterr().out


def test_a_server_that_does_not_say_is_wrapped_only_on_the_user_s_word(file, notes, capsys):
    for url, why in ((f"http://127.0.0.1:{free_port()}", "connection refused"), (f"{notes.url}/none", "answered 404")):
        assert wrap(file, {"url": url}) == {"url": url}
        assert f"{why}, so whether it needs a login is not known" in capsys.readouterr().out
        assert url in wrap(file, {"url": url}, "--login", "none")["args"]
