from types import SimpleNamespace

import pytest

from effectcheck.authoring.learn.routes import routes_of


@pytest.mark.parametrize(
    ("tool", "seen", "route"),
    [
        ("PUT /shop/tea", {"_id": "tea"}, "PUT /shop/{shop_name}"),
        ("PUT /api/profile", {"id": 7}, "PUT /api/profile"),
        ("POST /api/user", {"name": "user"}, "POST /api/user"),
    ],
)
def test_a_word_is_a_parameter_if_the_thing_goes_by_it(tool, seen, route):
    entry = SimpleNamespace(intent=SimpleNamespace(tool=tool), observations={"after": seen})

    assert list(map(str, routes_of([entry]))) == [route]
