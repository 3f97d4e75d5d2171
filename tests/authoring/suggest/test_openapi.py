"""Drafts from OpenAPI 3, run against a small API with the habits that the real services here do not have."""

import itertools

import pytest
from aiohttp import web

from tests.authoring.suggest.trials import suggest
from tests.support.http import network_proxy, serving

SPEC = """
openapi: 3.1.0
servers: [{url: "https://{host}/{base}", variables: {host: {default: example.com}, base: {default: v2}}}]
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Shop-Key}}
  schemas:
    Ticket:
      allOf:
        - properties: {id: {type: integer, readOnly: true}, score: {type: integer, description: "Output only."}}
        - properties:
            title: {type: [string, "null"]}
            status: {enum: [open, closed]}
            tags: {type: array, items: {type: string}, uniqueItems: true}
            pin: {type: string, writeOnly: true}
            parent: {$ref: "#/components/schemas/Ticket"}
  requestBodies:
    Ticket: {content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
paths:
  /tickets:
    post:
      parameters: [{name: dry_run, in: query}]
      requestBody: {$ref: "#/components/requestBodies/Ticket"}
      responses: {201: {headers: {Location: {}}}}
  /tickets/{id}:
    get:
      responses:
        200:
          content:
            application/json:
              schema: {properties: {status: {type: string}, data: {$ref: "#/components/schemas/Ticket"}}}
    put: {requestBody: {$ref: "#/components/requestBodies/Ticket"}, responses: {202: {}, 204: {}}}
    patch:
      requestBody: {content: {application/merge-patch+json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
    delete: {}
  /tickets/{id}/close: {post: {}}
  /tickets/{id}/remind: {post: {}}
  /tickets/trash: {delete: {}}
"""
VERIFIED, FAILED = ("VERIFIED", "observed"), ("FAILED", "mismatch")
UNDECIDABLE, NO_RULE = ("UNKNOWN", "undecidable"), ("UNKNOWN", "no_rule")


def shop():
    """The header `Habit` tells it how to behave."""
    tickets, numbers = {}, itertools.count(1)

    async def handle(request):
        habit, key = request.headers.get("Habit"), request.match_info.get("id") or str(next(numbers))
        if request.headers.get("X-Shop-Key") != "k" or (request.method == "GET" and key not in tickets):
            raise web.HTTPNotFound
        if request.method == "GET":
            return web.json_response({"status": "ok", "data": tickets[key]})
        sent = await request.json() if request.can_read_body else {}
        sent = {name: sorted(value) if name == "tags" else value for name, value in sent.items() if name != "pin"}
        if habit in ("lose", "later", "job") or "dry_run" in request.query:
            pass
        elif habit == "mark":
            tickets[key]["deleted"] = True
        elif request.method == "DELETE":
            del tickets[key]
        elif request.path.endswith("/close"):
            tickets[key]["status"] = "closed"
        else:
            whole = (tickets[key] if request.method == "PATCH" else {"status": "open"}) | sent
            tickets[key] = {name: value for name, value in whole.items() if value is not None} | {"score": 0}
        where = f"{request.url.origin()}/v2/{'jobs' if habit == 'job' else 'tickets'}/{key}"
        return web.Response(status=202 if habit == "later" else 204, headers={"Location": where})

    app = web.Application()
    for path in ("/v2/tickets", "/v2/tickets/{id}", "/v2/tickets/{id}/{verb}"):
        app.router.add_route("*", path, handle)
    return app


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "spec.yaml").write_text(SPEC)
    with serving(shop()) as url:
        draft = suggest("--openapi", folder / "spec.yaml", "--upstream", url)
        with network_proxy(url, folder, config=draft, options=["--follow-up", "1s", "--no-infer"]) as running:
            running.draft = draft
            yield running


def send(proxy, method, path, body=None, habit=None):
    return proxy.request(method, path, json=body, headers={"X-Shop-Key": "k", **({"Habit": habit} if habit else {})})


@pytest.fixture
def ticket(proxy):
    made = send(proxy, "POST", "/v2/tickets", {"title": "Old", "tags": ["b", "a"], "pin": "1", "score": 9})
    assert made.verdict == VERIFIED
    return made.headers["Location"].removeprefix(proxy.url)


@pytest.mark.parametrize(
    ("method", "suffix", "body", "habit", "verdict"),
    [
        ("PUT", "", {"title": "New", "status": "open", "tags": ["b", "a"]}, None, VERIFIED),
        ("PUT", "", {"title": "New"}, "lose", FAILED),
        ("PUT", "", {"title": "Old"}, "lose", UNDECIDABLE),
        ("PUT", "", {"title": "New"}, "later", ("UNKNOWN", "pending")),
        ("PATCH", "", {"title": None}, None, VERIFIED),
        ("PATCH", "", {"title": None}, "lose", FAILED),
        ("PATCH", "", {"pin": "2"}, "lose", UNDECIDABLE),
        ("DELETE", "", None, None, VERIFIED),
        ("DELETE", "", None, "lose", FAILED),
        ("DELETE", "", None, "mark", UNDECIDABLE),
        ("POST", "/close", None, None, VERIFIED),
        ("POST", "/close", None, "lose", FAILED),
        ("POST", "/remind", None, "lose", NO_RULE),
    ],
)
def test_a_write_gets_its_verdict(proxy, ticket, method, suffix, body, habit, verdict):
    assert send(proxy, method, ticket + suffix, body, habit).verdict == verdict


def test_a_create_is_found_by_location_unless_that_leads_elsewhere(proxy):
    assert send(proxy, "POST", "/v2/tickets", {"title": "x"}, "lose").verdict == FAILED
    assert send(proxy, "POST", "/v2/tickets", {"title": "x"}, "job").verdict == UNDECIDABLE


def test_a_dry_run_and_a_narrower_route_are_not_covered(proxy):
    assert send(proxy, "POST", "/v2/tickets?dry_run=1", {"title": "x"}).verdict == NO_RULE
    assert send(proxy, "DELETE", "/v2/tickets/trash", habit="lose").verdict == NO_RULE


def test_the_draft_says_why_and_what_it_leaves_out(proxy):
    assert "# GET /v2/tickets/{id} reads the new thing, by Location. Not checked: id, score, pin," in proxy.draft
    assert "#   POST /v2/tickets/{id}/remind: it is an action" in proxy.draft
    assert "mode" not in proxy.draft
