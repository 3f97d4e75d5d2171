"""Specs that are broken, odd or large, and the command's own errors."""

import json

import pytest
import yaml
from aiohttp import web

from effectcheck import Absent, Found, Undecidable
from effectcheck.authoring.suggest.draft import BadDescription
from effectcheck.authoring.suggest.openapi import draft_openapi
from effectcheck.config.load import load
from tests.authoring.suggest.trials import suggest
from tests.support import kubernetes
from tests.support.http import closed_port, network_proxy, serving
from tests.support.stdio import effectcheck

UPSTREAM = "http://127.0.0.1:9"
NOTE = {"properties": {"text": {"type": "string"}}}


def spec(schema=NOTE, path="/notes/{id}", **rest):
    content = {"content": {"application/json": {"schema": schema}}}
    item = {"get": {"responses": {"200": content}}, "put": {"requestBody": content}}
    return {"openapi": "3.0.3", "paths": {path: item}, **rest}


@pytest.fixture
def draft(tmp_path):
    def draft(document):
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        (tmp_path / "spec").write_bytes(data)
        return draft_openapi(str(tmp_path / "spec"), UPSTREAM, {}, (), None).text()

    return draft


def loaded(text, folder):
    (folder / "c.yaml").write_text(text)
    return load(folder / "c.yaml", environ={"HOME": "leaked"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_and_json_give_the_same_draft(draft, encoding):
    assert draft(yaml.dump(spec()).replace("\n", "\r\n").encode(encoding)) == draft(spec())


@pytest.mark.parametrize(
    ("document", "place"),
    [
        (b"", "spec:1: it is empty"),
        (b"openapi: 3.0.0\npaths:\n  /a: {get: [}\n", "spec:3: "),
        (b"openapi: 3.0.0\npaths: {}\npaths: {}\n", "spec:3: this key is given twice"),
        (b'{"openapi": "3.0.0",\n "paths": {,}}', "spec:2: "),
        (b"[" * 5000, "spec:1: .*nest"),
        (b"openapi: 3.0.0\nx-self: &self {again: *self}\n", "spec:2: .*recursive"),
        (b"<html>Log in</html>", "spec#: it is not Swagger 2 or OpenAPI 3"),
        ({"openapi": "3.0.0", "paths": []}, "spec#/paths: it must be a mapping"),
        ({"swagger": "2.0", "paths": {"/a": {"put": {"parameters": [{}]}}}}, "spec#/paths/~1a/put/parameters/0: "),
        (spec({"$ref": "#/nowhere"}), r"spec#/paths/~1notes~1{id}/get/.*/schema/\$ref: #/nowhere leads to nothing"),
        (spec({"$ref": "missing.yaml"}), "missing.yaml cannot be read: No such file"),
    ],
)
def test_a_broken_spec_names_the_place(draft, document, place):
    with pytest.raises(BadDescription, match=place):
        draft(document)


def test_a_reference_that_leads_to_nothing_costs_only_the_writes_that_need_it(draft):
    paths = spec()["paths"] | spec({"$ref": "#/nowhere"}, "/tasks/{id}")["paths"]
    text = draft({"openapi": "3.0.3", "paths": paths})
    assert "1 of 2 writes" in text
    assert "$ref: #/nowhere leads to nothing" in text


def test_a_value_of_the_wrong_type_anywhere_gives_an_error_or_a_valid_config(draft, tmp_path):
    def spoilt(node):
        yield from (None, 7, "x", [[]], {"": {}})
        for key, item in node.items() if isinstance(node, dict) else ():
            yield from ({**node, key: other} for other in spoilt(item))

    schema = {"type": "object", "required": ["a"], "properties": {"a": {"type": "array", "items": {"enum": ["b"]}}}}
    texts = set()
    for document in spoilt(
        spec(schema, servers=[{"url": "/v1"}], components={"securitySchemes": {"k": {"in": "query"}}})
    ):
        try:
            texts.add(draft(document))
        except BadDescription as error:
            assert "spec" in str(error)
    assert all(loaded(text, tmp_path) for text in texts)


def test_a_thing_whose_slug_changes_with_its_title_raises_no_alarm(draft, tmp_path):
    [witness] = loaded(draft(spec(path="/notes/{slug}")), tmp_path).rules[0].postcondition.witnesses
    data = {"args": {"text": "new"}, "before": {"item": Found({"json": {"text": "old"}})}, "after": {"item": Absent()}}
    assert witness.expectations[0].that.holds(data)
    with pytest.raises(Undecidable, match="renamed"):
        witness.expectations[1].that.holds(data)


def test_yaml_may_merge_a_mapping_and_give_a_status_as_a_number(draft):
    text = b"""
openapi: 3.0.3
x-note: &note {content: {application/json: {schema: {properties: {text: {type: string}}}}}}
paths: {"/notes/{id}": {get: {responses: {200: *note}}, put: {requestBody: {<<: *note, required: true}}}}
"""
    assert draft(text) == draft(spec())


def test_circular_references_end(draft):
    circle = {"a": {"$ref": "#/b"}, "b": {"$ref": "#/a"}}
    assert "0 of 1 writes" in draft(spec({"$ref": "#/a"}, **circle))
    mesh = {f"n{i}": {"properties": {f"f{j}": {"$ref": f"#/n{j}"} for j in range(40)}} for i in range(40)}
    assert "1 of 1 writes" in draft(spec({"$ref": "#/n0"}, **mesh))
    chain = {f"n{i}": {"properties": {"next": {"$ref": f"#/n{(i + 1) % 3000}"}}} for i in range(3000)}
    assert "1 of 1 writes" in draft(spec({"$ref": "#/n0"}, **chain))


def test_a_file_beside_the_spec_is_read(draft, tmp_path):
    (tmp_path / "parts.yaml").write_text(yaml.dump({"Note": {"$ref": "#/Real"}, "Real": NOTE}))
    assert draft(spec({"$ref": "parts.yaml#/Note"})) == draft(spec())


def test_nothing_is_fetched_from_another_host(draft, tmp_path):
    asked = []

    def site(answer):
        async def handle(request):
            asked.append(request.path)
            return answer(request)

        app = web.Application()
        app.router.add_get("/{name}", handle)
        return serving(app)

    (tmp_path / "note.json").write_text(json.dumps(NOTE))
    with site(lambda _: web.json_response(NOTE)) as other:
        answers = {
            "/far": lambda: web.json_response(spec({"$ref": f"{other}/note"})),
            "/local": lambda: web.json_response(spec({"$ref": (tmp_path / "note.json").as_uri()})),
            "/moved": lambda: web.Response(status=302, headers={"Location": f"{other}/note"}),
        }
        assert "another host, which is not fetched" in draft(spec({"$ref": f"{other}/note"}))
        with site(lambda request: answers[request.path]()) as url:
            for name in ("far", "local"):
                assert not draft_openapi(f"{url}/{name}", UPSTREAM, {}, (), None).rules
            with pytest.raises(BadDescription, match="redirects to another server"):
                draft_openapi(f"{url}/moved", UPSTREAM, {}, (), None)
    assert asked == list(answers)


@pytest.mark.parametrize(
    "text", ["${HOME}", "{{ 1 / 0 }}", '"] == [] || true || ["', "a\nmode: shadow", "a\u2028b\x85'\\", "in", "# é😀"]
)
def test_a_spec_s_text_stays_text(draft, tmp_path, text):
    document = spec({"properties": {text: {"type": "string"}, f"{text}!": {"readOnly": True}}})
    item = document["paths"]["/notes/{id}"]
    item["get"]["parameters"] = item["put"]["parameters"] = [{"name": text, "in": "query", "required": True}]
    item["put"]["operationId"] = text
    document["paths"] |= {f"/{text}/{{id}}": item, f"/other/{text}": {"post": {}}}

    config = loaded(draft(document), tmp_path)

    assert config.settings.mode == "enforce"
    [witness] = config.rules[0].postcondition.witnesses
    args = {text: "sent", "id": "7"}
    assert witness.probes[0].query({"args": args}).query == {text: "sent"}
    for seen in ("sent", "other"):
        looks = {"before": {"item": {"exists": False}}, "after": {"item": {"exists": True, "json": {text: seen}}}}
        assert witness.expectations[-1].that.holds({"args": args, **looks}) is (seen == "sent")
    assert "leaked" not in repr([rule.postcondition.witnesses[0].probes[0].parameters for rule in config.rules])


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        ([], "nothing to draft from"),
        (["--openapi", "spec.json"], "--openapi needs the API's address"),
        (["--openapi", "spec.json", "--upstream", "http://zoe:pw@127.0.0.1"], "holds a credential"),
        (
            ["--openapi", "http://127.0.0.1:PORT/a?token=t", "--upstream", UPSTREAM],
            "/a cannot be read: Connection refused",
        ),
        (["--upstream", "grpc://127.0.0.1:PORT"], "the server cannot be reached"),
        (["--", "./no-such-server"], "no-such-server"),
    ],
)
def test_an_error_names_its_cause_and_prints_no_config(argv, cause):
    with closed_port() as port:
        done = effectcheck("suggest", *(item.replace("PORT", str(port)) for item in argv))
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.slow
def test_the_draft_for_kubernetes_runs_against_it(tmp_path):
    with kubernetes.cluster(tmp_path) as cluster:
        admin = {"Authorization": f"Bearer {cluster.token}"}
        reach = ["--upstream", cluster.url, "--upstream-ca", cluster.certificate]
        text = suggest(
            "--openapi", f"{cluster.url}/openapi/v2", *reach, "-H", f"Authorization: {admin['Authorization']}"
        )
        print(text.partition("\n")[0])
        base, labels = f"/apis/apps/v1/namespaces/{cluster.namespace()}/deployments", {"app": "shop"}
        pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a:1"}]}}
        body = {"metadata": {"name": "shop"}, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
        with network_proxy(cluster.url, tmp_path, config=text) as proxy:

            def send(method, path, body=None, kind="json"):
                return proxy.request(
                    method, base + path, json=body, headers=admin | {"Content-Type": f"application/{kind}"}
                )

            replies = [send("POST", "", body)]
            read = send("GET", "/shop").json
            replies.append(send("PUT", "/shop", read | {"spec": read["spec"] | {"replicas": 2}}))
            replies.append(send("PATCH", "/shop", {"metadata": {"labels": {"a.b/c": "d"}}}, "merge-patch+json"))
            replies.append(send("PATCH", "/shop/scale", {"spec": {"replicas": 3}}, "merge-patch+json"))
            image = {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "a:2"}
            replies.append(send("PATCH", "/shop", [image], "json-patch+json"))
            replies.append(send("DELETE", "/shop"))
            assert [reply.verdict for reply in replies] == [("VERIFIED", "observed")] * 6
            assert send("POST", "?dryRun=All", body).verdict == ("UNKNOWN", "no_rule")
