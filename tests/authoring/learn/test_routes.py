from types import SimpleNamespace

import pytest

from effectcheck.authoring.learn.routes import routes_of


def routes(*calls):
    """Each call is a method and a path, perhaps with what its look saw and with its arguments."""
    calls = [[*([call] if isinstance(call, str) else call), {}, {}][:3] for call in calls]
    return routes_of(
        [
            SimpleNamespace(intent=SimpleNamespace(tool=tool, args=args), observations={"after": seen})
            for tool, seen, args in calls
        ]
    )


@pytest.mark.parametrize(
    ("tool", "seen", "route"),
    [
        ("PUT /shop/tea", {"_id": "tea"}, "PUT /shop/{shop_name}"),
        ("PUT /api/profile", {"id": 7}, "PUT /api/profile"),
        ("POST /api/user", {"name": "user"}, "POST /api/user"),
        ("PUT /shop", {"name": "shop"}, "PUT /shop"),
    ],
)
def test_a_word_is_a_parameter_if_the_thing_goes_by_it(tool, seen, route):
    assert str(routes((tool, seen))[0]) == route


def test_the_first_word_is_a_parameter_once_two_things_go_by_it():
    found = routes(("PUT /shop", {"db_name": "shop"}), ("DELETE /blog", {"db_name": "blog"}), "PUT /wiki/_security")

    assert list(map(str, found)) == ["PUT /{name_1}", "DELETE /{name_1}", "PUT /{name_1}/_security"]


def test_a_word_that_is_new_in_most_calls_is_guessed_to_be_a_parameter():
    once = ["POST /db/tea/-/insert", "POST /db/cup/-/insert", "POST /db/pot/-/drop"]

    assert (str(routes(*once)[0]), routes(*once)[0].guessed) == ("POST /db/{db_name}/-/insert", ("db_name",))
    assert str(routes(*once, *once)[0]) == "POST /db/tea/-/insert"


def test_neither_a_version_nor_an_action_is_a_parameter():
    (route,) = routes(("POST /api/2.0/runs/log-metric", {}, {"run_id": "a1"}))

    assert str(route) == "POST /api/2.0/runs/log-metric"


def test_a_parameter_does_not_take_the_word_of_another_route():
    assert routes("POST /tickets/a1", "POST /tickets/search")[0].taken == (("ticket_id", "search"),)


def test_a_look_keeps_the_format_that_it_adds_to_the_called_path():
    route = routes("POST /db/tea/7/-/update", "POST /db/cup/7/-/update", "POST /db/pot/-/drop")[0]

    assert route.fill("/db/{{ args.id }}", "/db/tea.json", "/db/tea/7/-/update") == "/db/{{ args.db_name }}.json"
