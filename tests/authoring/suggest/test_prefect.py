"""The unedited draft for Prefect's server: OpenAPI 3.1 from FastAPI, with upserts and many nullable fields."""

from uuid import uuid4

import pytest

from tests.authoring.suggest.lossy import lossy_http, send_http
from tests.authoring.suggest.trials import Write, measure, suggest
from tests.support import install
from tests.support.http import network_proxy, request
from tests.support.processes import background, free_port, is_listening, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # each fault waits a second for its effect

QUIET = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1", "PREFECT_SERVER_UI_ENABLED": "false"}
NEVER_MADE = {"id": str(uuid4()), "name": "never-made"}
TAGS, VALUES = ["b", "a"], {"size": 0, "who": {"name": "Zoë"}}
ALARM = {"trigger": {"type": "event", "posture": "Reactive", "within": 30}, "actions": [{"type": "do-nothing"}]}


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("prefect"), free_port()
    argv = [install.venv("prefect==3.9.1") / "bin/prefect", "server", "start", "--no-services"]
    argv += ["--host", "127.0.0.1", "--port", str(port)]
    with background(argv, cwd=folder, env=QUIET | {"PREFECT_HOME": str(folder)}):
        wait_until(lambda: is_listening(port), "Prefect has set up its database", 300)
        yield f"http://127.0.0.1:{port}"


def scenes(url):
    def call(path, body):
        reply = request(url, "POST", f"/api/{path}", json=body)
        assert reply.status < 300, reply.body
        return reply.json

    def write(method, path, body=None, readable="", claim=NEVER_MADE):
        return Write(f"{method} /api/{path}", body, readable.split(), claim)

    def made(kind, by="id", **body):
        return f"{kind.rstrip('/')}/{call(kind, body)[by]}"

    def flow(name):
        return call("flows/", {"name": name, "tags": ["old"]})["id"]

    def run(name):
        return made("flow_runs/", flow_id=flow(name), parameters={"size": 1, "old": True})

    def deployment(name, **more):
        return made("deployments/", name=name, flow_id=flow(name), description="Old", **more)

    def schedule(name):
        path = f"{deployment(name)}/schedules"
        return f"{path}/{call(path, [{'schedule': {'cron': '0 0 * * *'}}])[0]['id']}"

    def pool(name):
        return made("work_pools/", "name", name=name, type="process")

    def queue(name):
        return made(f"{pool(name)}/queues", "name", name=name)

    def variable(name):
        return made("variables/", name=name, value={"old": 1}, tags=["old"])

    def limit(name):
        return made("v2/concurrency_limits/", "name", name=name, limit=1)

    def alarm(name):
        return made("automations/", name=name, **ALARM)

    def kind(name):
        return call("block_types/", {"name": name, "slug": name})["id"]

    def block(name):
        fields = {"title": name, "secret_fields": ["pin"]}
        owner = {"block_type_id": kind(name)}
        schema = call("block_schemas/", {"fields": fields, **owner})["id"]
        return {"name": name, "block_schema_id": schema, "data": {"host": "a", "port": 1}, **owner}

    def given(path):
        call(f"{path}/input", {"key": "answer", "value": "42"})
        return f"{path}/input/answer"

    hourly = [{"schedule": {"interval": 3600}, "active": False}]
    return [
        lambda n: write("POST", "flows/", {"name": n, "tags": TAGS, "labels": {"team": "a"}}, "tags labels"),
        lambda n: write("PATCH", f"flows/{flow(n)}", {"tags": TAGS}, "tags.0"),
        lambda n: write("DELETE", f"flows/{flow(n)}"),
        lambda n: write("POST", "flow_runs/", {"flow_id": flow(n), "name": n, "parameters": VALUES}, "parameters.size"),
        lambda n: write("POST", "flow_runs/", {"flow_id": flow(n), "state": {"type": "SCHEDULED"}}, "state"),
        lambda n: write("PATCH", run(n), {"name": "New", "parameters": VALUES}, "name parameters.who"),
        lambda n: write("POST", f"{run(n)}/input", {"key": "answer", "value": "42"}),
        lambda n: write("DELETE", given(run(n))),
        lambda n: write("DELETE", run(n)),
        lambda n: write("POST", "task_runs/", {"task_key": n, "dynamic_key": "0", "name": n, "tags": TAGS}, "name"),
        lambda n: write("PATCH", made("task_runs/", task_key=n, dynamic_key="0"), {"name": "New"}),
        lambda n: write("POST", "deployments/", {"name": n, "flow_id": flow(n), "schedules": hourly}, "schedules"),
        lambda n: write("POST", "deployments/", {"name": n, "flow_id": flow(n), "version": "1.10"}, "version"),
        lambda n: write("PATCH", deployment(n), {"description": None, "paused": True}, "description paused"),
        lambda n: write("PATCH", deployment(n), {"version": "2", "concurrency_limit": 3}, "version"),
        lambda n: write("POST", f"{deployment(n)}/pause_deployment"),
        lambda n: write("POST", f"{deployment(n, paused=True)}/resume_deployment"),
        lambda n: write("DELETE", schedule(n)),
        lambda n: write("DELETE", deployment(n)),
        lambda n: write("PUT", "saved_searches/", {"name": n, "filters": []}),
        lambda n: write("POST", "concurrency_limits/", {"tag": n, "concurrency_limit": 2}),
        lambda n: write("DELETE", made("concurrency_limits/", tag=n, concurrency_limit=2)),
        lambda n: write("POST", "v2/concurrency_limits/", {"name": n, "limit": 2, "active": False}, "active"),
        lambda n: write("PATCH", limit(n), {"limit": 5, "slot_decay_per_second": 0.1}, "limit"),
        lambda n: write("PATCH", limit(n), {"name": f"{n}-new"}),
        lambda n: write("DELETE", limit(n)),
        lambda n: write("POST", "block_types/", {"name": n, "slug": n, "logo_url": "https://example.com"}, "logo_url"),
        lambda n: write("PATCH", f"block_types/{kind(n)}", {"description": "New"}),
        lambda n: write("POST", "block_documents/", block(n), "data.port"),
        lambda n: write("PATCH", made("block_documents/", **block(n)), {"data": {"port": 2, "pin": "7"}}, "data.port"),
        lambda n: write("DELETE", made("block_documents/", **block(n))),
        lambda n: write("POST", "work_pools/", {"name": n, "type": "process", "is_paused": True}, "is_paused"),
        lambda n: write("PATCH", pool(n), {"description": "New", "concurrency_limit": 0}, "concurrency_limit"),
        lambda n: write("DELETE", pool(n)),
        lambda n: write("POST", f"{pool(n)}/queues", {"name": "a b", "priority": 5}, "priority"),
        lambda n: write("PATCH", queue(n), {"name": "new", "is_paused": True}, "name is_paused"),
        lambda n: write("DELETE", queue(n)),
        lambda n: write("POST", "artifacts/", {"key": n, "type": "table", "data": [VALUES]}, "data data.0.size"),
        lambda n: write("PATCH", made("artifacts/", key=n, data="Old"), {"data": "New", "description": "A"}, "data"),
        lambda n: write("POST", "variables/", {"name": n, "value": VALUES, "tags": TAGS}, "value.size tags"),
        lambda n: write("PATCH", variable(n), {"value": False, "tags": []}, "value tags"),
        lambda n: write("PATCH", variable(n) and f"variables/name/{n}", {"name": f"{n}_new", "value": 1}, "name"),
        lambda n: write("DELETE", variable(n)),
        lambda n: write("POST", "automations/", {"name": n, "enabled": False, **ALARM}, "enabled trigger.within"),
        lambda n: write("PUT", alarm(n), {"name": "New", "description": "Why", **ALARM}, "description"),
        lambda n: write("PATCH", alarm(n), {"enabled": False}),
        lambda n: write("DELETE", alarm(n)),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(prefect, tmp_path):
    with lossy_http(prefect) as upstream:
        draft = suggest("--openapi", f"{upstream}/api/openapi.json", "--upstream", f"{upstream}/api")
        with network_proxy(upstream, tmp_path, config=draft) as proxy:
            measure("Prefect", draft, scenes(prefect), send_http(proxy, {}), workers=1)
