"""The unedited draft for an app in Django REST framework: last slashes, slugs, decimals and nested writes."""

from pathlib import Path

import pytest

from tests.authoring.suggest.lossy import lossy_http, send_http
from tests.authoring.suggest.trials import Write, measure, suggest
from tests.support import install
from tests.support.http import network_proxy, request
from tests.support.processes import background, free_port

pytestmark = pytest.mark.slow

NEVER_MADE = {"id": 99999, "slug": "never-made", "url": "http://127.0.0.1/api/tags/99999/"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    python, port = install.venv("drf-spectacular==0.30.0") / "bin/python", free_port()
    argv = [python, Path(__file__).with_name("django_shop.py"), str(port)]
    with background(argv, port=port, cwd=tmp_path_factory.mktemp("shop")):
        yield f"http://127.0.0.1:{port}"


def scenes(url):
    def made(kind, key="id", **body):
        return request(url, "POST", f"/api/{kind}/", json=body).json[key]

    def write(method, path, body=None, readable=""):
        return Write(f"{method} /api/{path}/", body, readable.split(), NEVER_MADE)

    def tag(name):
        return int(made("tags", "url", name=name).split("/")[-2])

    def customer(name):
        return made("customers", name=name, born="1990-01-01", preferences={"mail": True})

    def product(name):
        return "products/" + made("products", "slug", title=name, notes="Old", price=1, tags=[tag(name)])

    def order(name):
        return f"orders/{made('orders', customer_id=customer(name), lines=[{'item': 'Old'}])}"

    def goods(name):
        return {"title": name, "price": 9.5, "in_stock": False, "tags": [tag(f"{name}a"), tag(f"{name}b")][::-1]}

    person = {"name": "Zoë", "password": "sesame", "born": "2000-02-29", "preferences": {"mail": False, "size": 0}}
    basket = {"due": "2030-01-01T08:00:00Z", "lines": [{"item": "Tea", "quantity": 2}, {"item": "Cup"}]}
    return [
        lambda n: write("POST", "tags", {"name": n}),
        lambda n: write("PUT", f"tags/{tag(n)}", {"name": f"{n}-new"}),
        lambda n: write("PATCH", f"tags/{tag(n)}", {"name": f"{n}-new"}),
        lambda n: write("DELETE", f"tags/{tag(n)}"),
        lambda n: write("POST", "customers", person, "born preferences preferences.size"),
        lambda n: write("POST", "customers", {"name": n, "email": "Zoe@Example.com"}, "email"),
        lambda n: write("PUT", f"customers/{customer(n)}", person, "born preferences.mail"),
        lambda n: write("PATCH", f"customers/{customer(n)}", {"name": "New", "born": None}, "name born"),
        lambda n: write("PATCH", f"customers/{customer(n)}", {"name": "New", "preferences": {}}, "preferences"),
        lambda n: write("DELETE", f"customers/{customer(n)}"),
        lambda n: write("POST", "products", goods(n), "price in_stock tags tags.0"),
        lambda n: write("POST", "products", {"title": n, "notes": "Two\nlines\n", "price": "3"}, "notes price"),
        lambda n: write("POST", "products", {"title": n, "warranty": "P30D"}, "warranty"),
        lambda n: write("PUT", product(n), goods(f"{n}-new"), "price tags"),
        lambda n: write("PATCH", product(n), {"price": "2.5", "notes": "", "tags": []}, "price notes tags"),
        lambda n: write("DELETE", product(n)),
        lambda n: write("POST", "orders", basket | {"customer_id": customer(n)}, "due lines.0.quantity customer_id"),
        lambda n: write("POST", "orders", {"window": "09:30"}, "window"),
        lambda n: write("PUT", order(n), basket, "due lines lines.1"),
        lambda n: write("PATCH", order(n), {"status": "shipped", "customer_id": customer(n)}, "status customer_id"),
        lambda n: write("POST", f"{order(n)}/ship"),
        lambda n: write("POST", f"{order(n)}/cancel"),
        lambda n: write("DELETE", order(n)),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(shop, tmp_path):
    with lossy_http(shop) as upstream:
        draft = suggest("--openapi", f"{shop}/schema/", "--upstream", upstream)
        with network_proxy(upstream, tmp_path, config=draft) as proxy:
            measure("Django", draft, scenes(shop), send_http(proxy, {}))
