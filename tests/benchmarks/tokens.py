"""The characters that the proxy adds to what a model reads, on the real Redis server."""

import io
import json
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from redis import Redis

from tests.benchmarks.measure import Row
from tests.support import install, servers
from tests.support.cases import PATIENT
from tests.support.stdio import MARKER, Client, proxy_argv

TASK = [
    ("hgetall", {"name": "user"}),
    ("hset", {"name": "user", "key": "plan", "value": "pro"}),
    ("get", {"key": "flag"}),
    ("set", {"key": "flag", "value": "on"}),
    ("rpush", {"name": "jobs", "value": "mail"}),
    ("sadd", {"name": "paying", "value": "user"}),
    ("expire", {"name": "session", "expire_seconds": 600}),
    ("delete", {"key": "cache"}),
    ("lrange", {"name": "jobs", "start": 0, "stop": -1}),
    ("smembers", {"name": "paying"}),
    ("set", {"key": "flag", "value": "on"}),  # it is already so
    ("hset", {"name": "flag", "key": "by", "value": "me"}),  # an error
    ("set", {"key": "price", "value": '{"amount":1.10}'}),  # a false success: the server rewrites the JSON
]


def play(folder, *, proxied):
    """The list of tools, and the replies."""
    with servers.redis(folder) as port, Redis(port=port) as db:
        db.mset({"flag": "off", "session": "abc", "cache": "old"})
        db.hset("user", mapping={"name": "Ana", "plan": "free"})
        argv = [install.venv("redis-mcp-server==0.5.1") / "bin/redis-mcp-server", "--url", f"redis://127.0.0.1:{port}"]
        argv = proxy_argv(argv, folder / "ledger.db", *PATIENT) if proxied else argv
        with Client(argv, env={"HOME": str(folder)}) as client:
            client.initialize()
            return client.tools(), [client.call(tool, **args) for tool, args in TASK]


def added(reply):
    return sum(len(text) for text in reply.texts if text.startswith(MARKER))


async def tokens(_rounds):
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        plain_tools, plain = play(Path(folder), proxied=False)
        tools, replies = play(Path(folder), proxied=True)
    own = sum(len(text) for reply in plain for text in reply.texts)
    listed, plain_listed = len(json.dumps(tools)), len(json.dumps(plain_tools))
    verified = [added(reply) for reply in replies if reply.status == "VERIFIED"]
    return [
        Row("Added to a task's replies", "the server's text", [sum(map(added, replies))], [own], "characters"),
        Row("The longest VERIFIED", "80 characters", [max(verified)], [80], "characters", 1),
        Row("Added to `tools/list`", "the server's list", [listed - plain_listed], [plain_listed], "characters"),
    ]
