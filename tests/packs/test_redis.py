"""The redis pack, on the real redis-mcp-server and a real Redis."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from effectcheck.config.packs import installed
from effectcheck.core.call import Caller
from effectcheck.core.observation import Undecidable
from effectcheck.core.pack import Launch
from tests.support import install, servers
from tests.support.cases import PATIENT
from tests.support.losing import Losing
from tests.support.processes import wait_until
from tests.support.stdio import Client, effectcheck, proxy_argv

WITHOUT_THE_EXTRA = """
import importlib.metadata as metadata, sys
installed, sys.modules["redis"] = metadata.distributions, None
metadata.distributions = lambda **wanted: () if wanted == {"name": "redis"} else installed(**wanted)
from effectcheck.cli.main import main
sys.exit(main())
"""


def server(*options):
    return [install.venv("redis-mcp-server==0.5.1") / "bin" / "redis-mcp-server", *options]


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with servers.redis(tmp_path_factory.mktemp("redis")) as port:
        yield port


@pytest.fixture(scope="module")
def proxy(port, tmp_path_factory):
    with Losing(server("--url", f"redis://127.0.0.1:{port}/3"), tmp_path_factory.mktemp("proxy")) as proxy:
        yield proxy


@pytest.fixture(autouse=True)
def db(port):
    with Redis(port=port, db=3, decode_responses=True) as db:
        db.flushall()
        db.mset({"flag": "off", "json": '{"on": true}', "other": "precious"})
        db.set("session", "abc", ex=1000)
        db.hset("user", mapping={"name": "Ana", "plan": "free"})
        db.sadd("tags", "a", "b")
        db.zadd("rank", {"ana": 1, "bo": 2})
        db.rpush("jobs", "x", "y", "x", "z", "x")
        db.xadd("log", {"n": "1"}, id="5-0")
        db.xadd("log", {"n": "2"}, id="5-1")
        db.xgroup_create("log", "readers", id="0")
        db.xreadgroup("readers", "ana", {"log": ">"}, count=1)
        yield db


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("set", {"key": "flag", "value": "on"}),
        ("set", {"key": "new", "value": "Error: Zürich\r\n", "expiration": 60}),
        ("set", {"key": "flag", "value": "off", "expiration": "60"}),
        ("set", {"key": "new", "value": ""}),
        ("set", {"key": "new", "value": 5.0}),
        ("set", {"key": "new", "value": "1.10"}),
        ("set", {"key": "new", "value": True}),
        ("set", {"key": "new", "value": {"city": "Zürich", "ids": [1, None]}, "expiration": None}),
        ("set", {"key": "new", "value": '{"a": 1}', "expiration": 0}),
        ("set", {"key": "session", "value": "abc"}),
        ("set", {"key": "json", "value": {"on": 1}}),
        ("set_vector_in_hash", {"name": "user", "vector": [0.1, -2, 3e10]}),
        ("set_vector_in_hash", {"name": "new", "vector": [0, 2], "vector_field": "like text"}),
        ("xack", {"key": "log", "group_name": "readers", "entry_ids": ["4-0", "5"]}),
        ("delete", {"key": "user"}),
        ("rename", {"old_key": "session", "new_key": "new"}),
        ("expire", {"name": "flag", "expire_seconds": 600}),
        ("expire", {"name": "session", "expire_seconds": 990}),
        ("expire", {"name": "session", "expire_seconds": 0}),
        ("hset", {"name": "user", "key": "plan", "value": "pro"}),
        ("hset", {"name": "new", "key": "age", "value": 7, "expire_seconds": 60}),
        ("hdel", {"name": "user", "key": "plan"}),
        ("sadd", {"name": "tags", "value": "c", "expire_seconds": 60}),
        ("srem", {"name": "tags", "value": "a"}),
        ("zadd", {"key": "rank", "member": "ana", "score": 0.1}),
        ("zadd", {"key": "rank", "member": "cy", "score": 0, "expiration": 60}),
        ("zrem", {"key": "rank", "member": "bo"}),
        ("lpush", {"name": "jobs", "value": "x"}),
        ("rpush", {"name": "jobs", "value": 7, "expire": 60}),
        ("rpush", {"name": "new", "value": "mail:7", "expire": 0}),
        ("lpop", {"name": "jobs"}),
        ("rpop", {"name": "jobs"}),
        ("lrem", {"name": "jobs", "element": "x", "count": 0}),
        ("lrem", {"name": "jobs", "element": "x", "count": 2}),
        ("lrem", {"name": "jobs", "element": "x", "count": -1}),
        ("lrem", {"name": "jobs", "element": "y", "count": 9}),
        ("xadd", {"key": "log", "fields": {"n": 2, "by": "ana"}, "expiration": 60}),
        ("xadd", {"key": "log", "fields": {"n": "2"}}),
        ("xdel", {"key": "log", "entry_id": "5"}),
        ("xgroup_create", {"key": "new", "group_name": "mailers"}),
        ("xgroup_destroy", {"key": "log", "group_name": "readers"}),
    ],
    ids=str,
)
def test_a_write_is_failed_when_it_is_lost_and_verified_when_it_lands(proxy, tool, args):
    proxy.lost_then_sent(tool, **args)


@pytest.mark.parametrize(
    ("tool", "args", "reason", "says"),
    [
        ("set", {"key": "cfg", "value": '{"price":1.10,"city":"Zürich"}'}, "mismatch", "same JSON in other characters"),
        ("set", {"key": "user", "value": "x"}, "collateral", "user was a hash, and the call destroyed it"),
        ("rename", {"old_key": "flag", "new_key": "other"}, "collateral", "the rename destroyed it"),
        ("hset", {"name": "user", "key": "a", "value": "b", "expire_seconds": 0}, "mismatch", "user is gone"),
        ("sadd", {"name": "tags", "value": "c", "expire_seconds": 0}, "mismatch", "tags is gone"),
        ("rpush", {"name": "jobs", "value": "a", "expire": -1}, "mismatch", "jobs is gone"),
        ("zadd", {"key": "rank", "member": "cy", "score": 1, "expiration": -1}, "mismatch", "rank is gone"),
        ("hset", {"name": "flag", "key": "by", "value": "ana"}, "tool_error", ""),
        ("lpop", {"name": "flag"}, "tool_error", ""),
        ("json_set", {"name": "doc", "path": "$", "value": "x"}, "tool_error", ""),
        ("xreadgroup", {"key": "log", "group_name": "nobody", "consumer_name": "bo"}, "tool_error", ""),
        ("set", {"key": "flag", "value": "on", "expiration": -1}, "tool_error", ""),
        ("rename", {"old_key": "missing", "new_key": "other"}, "tool_error", ""),
        ("xgroup_create", {"key": "log", "group_name": "readers"}, "tool_error", ""),
    ],
    ids=str,
)
def test_a_fault_of_the_real_server_is_caught(proxy, tool, args, reason, says):
    reply = proxy.call(tool, **args)
    assert (reply.status, reply.reason, reply.is_error) == ("FAILED", reason, True), reply
    assert says in reply.verdict["summary"]


@pytest.mark.parametrize(
    ("tool", "args", "reason"),
    [
        ("set", {"key": "flag", "value": "off"}, "already_so"),
        ("hset", {"name": "user", "key": "plan", "value": "free"}, "already_so"),
        ("sadd", {"name": "tags", "value": "a"}, "already_so"),
        ("rename", {"old_key": "flag", "new_key": "flag"}, "already_so"),
        ("delete", {"key": "missing"}, "no_match"),
        ("expire", {"name": "missing", "expire_seconds": 5}, "no_match"),
        ("hdel", {"name": "user", "key": "age"}, "no_match"),
        ("lrem", {"name": "jobs", "element": "q", "count": 1}, "no_match"),
        ("lpop", {"name": "missing"}, "no_match"),
        ("xack", {"key": "log", "group_name": "readers", "entry_ids": ["5-1"]}, "no_match"),
        ("xreadgroup", {"key": "log", "group_name": "readers", "consumer_name": "ana", "stream_id": "0"}, None),
        ("set", {"key": "flag", "value": "on", "nx": True}, "undecidable"),
        ("smembers", {"name": "tags"}, None),
        ("type", {"key": "tags"}, None),
    ],
    ids=str,
)
def test_a_call_that_rightly_changes_nothing_raises_no_alarm(proxy, tool, args, reason):
    reply = proxy.call(tool, **args)
    assert (reply.reason, reply.is_error) == (reason, False), reply


def test_a_popped_value_reaches_the_agent_whatever_it_says(proxy, db):
    values = ["Error in job 7", "Task completed successfully."]
    db.rpush("results", *values, "")
    for value in values:
        reply = proxy.call("lpop", name="results")
        assert (reply.status, reply.texts[0]) == ("VERIFIED", value)
    assert "An empty text was popped" in proxy.call("rpop", name="results").verdict["summary"]


def test_an_entry_that_a_group_reads_must_become_pending(proxy):
    args = {"key": "log", "group_name": "readers", "consumer_name": "bo"}
    assert "'n': '2'" in proxy.lost_then_sent("xreadgroup", "[['log', [('5-1', {'n': '2'})]]]", **args).texts[0]
    assert proxy.call("xreadgroup", **args).status == "UNKNOWN"


def test_a_set_that_drops_an_expiry_says_so(proxy):
    reply = proxy.call("set", key="session", value="def")
    assert reply.status == "VERIFIED" and "had an expiry, and now has none" in reply.verdict["summary"]


def test_a_job_that_a_worker_takes_at_once_is_not_called_lost(proxy, db):
    with ThreadPoolExecutor() as pool:
        taken = pool.submit(db.blpop, ["queue"], 4)
        wait_until(lambda: db.info("clients")["blocked_clients"], "the worker waits")
        reply = proxy.call("rpush", name="queue", value="mail:7")
    assert (taken.result()[1], reply.status) == ("mail:7", "UNKNOWN")
    assert "another client wrote" in reply.verdict["summary"]


def test_a_write_to_a_large_key_is_decided(proxy, db):
    db.rpush("jobs", *range(50_000))
    db.hset("user", mapping=dict.fromkeys(range(50_000), "x"))
    proxy.lost_then_sent("rpush", name="jobs", value="last")
    proxy.lost_then_sent("hset", name="user", key="plan", value="pro")


def test_the_gate_sees_a_repair_from_another_process(proxy, db):
    failed = proxy.lost("set", key="repaired", value="on")

    def listed():
        report = json.loads(effectcheck("gate", "--json", "--ledger", proxy.ledger).stdout)
        return [write["status"] for write in report["failed_writes"] if write["id"] == failed.verdict["id"]]

    assert listed() == ["FAILED"]
    db.set("repaired", "on")
    assert listed() == []


def test_an_obligation_reads_whole_values_and_knows_the_limit(port, db, tmp_path):
    db.rpush("long", *range(10_001))
    db.setrange("large", 16 * 2**20, "x")
    expected = {
        "user": 'value == {"name": "Ana", "plan": "free"}',
        "tags": 'value == ["a", "b"]',
        "rank": 'value == {"ana": 1.0, "bo": 2.0}',
        "log": 'value[1] == {"id": "5-1", "fields": {"n": "2"}}',
        "session": "ttl > 900.0",
        "missing": 'value == "x"',
        "long": 'value[0] == "0"',
        "large": 'value != ""',
    }
    obligations = [
        {"name": key, "observe": {"it": {"from": "db", "key": key}}, "expect": [f"after.it.{condition}"]}
        for key, condition in expected.items()
    ]
    sources = {"db": {"kind": "redis", "url": f"redis://127.0.0.1:{port}/3"}}
    (tmp_path / "c.yaml").write_text(json.dumps({"version": 1, "sources": sources, "obligations": obligations}))
    report = json.loads(effectcheck("gate", "--json", "-c", tmp_path / "c.yaml", "--ledger", tmp_path / "l.db").stdout)
    unmet = {each["name"]: each["status"] for each in report["obligations"] if each["status"] != "VERIFIED"}
    assert (len(report["obligations"]), unmet) == (8, {"missing": "FAILED", "long": "UNKNOWN", "large": "UNKNOWN"})


def test_without_the_extra_a_write_falls_to_inference_and_the_agent_is_told_once(port, tmp_path):
    argv = proxy_argv(server("--url", f"redis://127.0.0.1:{port}/3"), tmp_path / "ledger.db", *PATIENT)
    with Client([sys.executable, "-c", WITHOUT_THE_EXTRA, *argv[1:]]) as proxy:
        proxy.initialize()
        proxy.tools()
        replies = [proxy.call("hset", name="user", key="plan", value=plan) for plan in ("pro", "team")]
        assert proxy.call("hset", name="flag", key="by", value="ana").reason == "tool_error"
    assert [(reply.status, reply.verdict["basis"]) for reply in replies] == [("VERIFIED", "inferred")] * 2
    assert ["'redis>=" in reply.texts[-1] for reply in replies] == [True, False]
    assert proxy.stderr.count("'redis>=") == 1


@pytest.mark.slow
def test_the_servers_flags_and_password_are_used_and_the_password_is_not_recorded(tmp_path):
    with servers.redis(tmp_path, "--requirepass", "open-sesame-4711") as port:
        argv = server("--port", str(port), "--db", "2", "--password", "open-sesame-4711")
        with Losing(argv, tmp_path) as proxy:
            proxy.lost_then_sent("set", key="flag", value="on")
    assert not any(b"sesame" in file.read_bytes() for file in tmp_path.glob("ledger.db*") if file.is_file())


@pytest.mark.parametrize(
    ("argv", "environ", "cause"), [(["--cluster-mode"], {}, "cluster"), ([], {"REDIS_HOST": "db"}, "with --url")]
)
async def test_settings_that_leave_the_place_in_doubt_give_no_source(tmp_path, monkeypatch, argv, environ, cause):
    monkeypatch.setattr("effectcheck.config.packs.processes.find_server", lambda launch, _: (launch, True))
    with pytest.raises(Undecidable, match=cause):
        await installed.load("redis").locate(Caller(), Launch(["redis-mcp-server", *argv], environ, tmp_path))


def test_a_source_that_is_out_of_reach_is_explained_once(port, tmp_path):
    argv = proxy_argv(server("--url", f"redis://127.0.0.1:{port}/3"), tmp_path / "ledger.db", "--no-infer")
    with Client([sys.executable, "-c", WITHOUT_THE_EXTRA, *argv[1:]]) as proxy:
        proxy.initialize()
        first, second = (proxy.call("set", key="flag", value=value) for value in ("a", "b"))
    assert "is not installed" in first.texts[-1] and second.texts[-1] == "[effectcheck] UNKNOWN"
    assert second.verdict["summary"] == first.verdict["summary"]
