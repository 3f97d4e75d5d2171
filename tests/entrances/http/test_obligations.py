"""An obligation is judged at a plain HTTP call."""

from tests.support.http import network_proxy

CONFIG = """\
version: 1
sources:
  api: {kind: http, url: "URL"}
obligations:
  - name: named
    describe: The ticket names the fault
    match: {http: "PUT /tickets/{id}"}
    observe: {ticket: {from: api, path: /tickets/KEY}}
    expect: ['after.ticket.json.title == "Paper jam"']
"""


def test_a_faithful_write_of_the_wrong_thing_fails_until_it_is_corrected(api, key, tmp_path):
    with network_proxy(api.url, tmp_path, config=CONFIG.replace("URL", api.url).replace("KEY", key)) as proxy:
        wrong, right = (proxy.request("PUT", f"/tickets/{key}", json={"title": t}) for t in ("Broken", "Paper jam"))

    assert (wrong.status, wrong.verdict) == (424, ("FAILED", "obligation_unmet"))
    assert "names the fault" in str(wrong.json) and "Paper jam" not in str(wrong.json)
    assert (right.status, right.json["effectcheck"]["scope"]) == (200, "obligation")
