"""What the caller of a marked function gets, and what rules see of its call."""

import inspect
import pickle
import sqlite3
import sys
import uuid
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial
from http.client import RemoteDisconnected
from pathlib import Path
from typing import NamedTuple
from urllib.error import URLError

import pydantic
import pytest

from effectcheck import Failed, Unavailable
from effectcheck.protocols.python.values import to_data
from tests.entrances.python.conftest import CONFIG

VERIFIED, MISMATCH, UNDECIDABLE = "VERIFIED observed", "FAILED mismatch", "UNKNOWN undecidable"


def test_an_honest_write_gives_its_own_value_and_a_false_success_raises(verifier, notes, said):
    reply = {"success": True, "id": 7}

    @verifier.tool
    def save(key: str, text: str = "") -> dict:
        """Keep a note."""
        notes[key] = text[:5]
        return reply

    assert save("a", text="short") is reply
    with pytest.raises(Failed, match=r"^\[effectcheck] FAILED: ") as raised:
        save("b", "too long")

    failure = pickle.loads(pickle.dumps(raised.value))
    assert (failure.verdict, failure.receipt, reply) == (verifier.verdicts()[1], {"id": 7}, {"success": True, "id": 7})
    assert said(verifier) == [VERIFIED, MISMATCH]
    assert (save.__name__, save.__doc__) == ("save", "Keep a note.")
    assert str(inspect.signature(save)) == "(key: str, text: str = '') -> dict"


@pytest.mark.parametrize("mode", ["annotate", "shadow"])
def test_only_enforce_mode_raises(verifier_of, said, mode):
    verifier = verifier_of(mode=mode)
    verifier.tool(reads=True)(named("fetch", lambda key: None))

    assert verifier.tool(named("save", lambda key, text: "Saved."))("a", "x") == "Saved."
    assert said(verifier) == [MISMATCH]


def named(name, function):
    function.__name__ = name
    return function


@pytest.mark.parametrize(
    ("error", "lands", "verdict"),
    [
        (KeyError("full"), False, "FAILED tool_error"),
        (OSError("late"), True, "VERIFIED landed_despite_error"),
        (TimeoutError(), False, "UNKNOWN no_reply"),
        (URLError(TimeoutError()), False, "UNKNOWN no_reply"),
        (RemoteDisconnected(), False, "UNKNOWN no_reply"),
        (URLError(ConnectionRefusedError()), False, "FAILED tool_error"),
    ],
)
def test_a_function_s_own_exception_arrives_as_it_is_once_the_call_is_judged(
    verifier, notes, said, error, lands, verdict
):
    @verifier.tool
    def save(key, text):
        notes.update({key: text} if lands else {})
        raise error

    with pytest.raises(type(error)) as raised:
        save("a", "x")

    assert (raised.value is error, error.__context__, said(verifier)) == (True, None, [verdict])


def test_a_call_that_does_not_fit_the_signature_raises_python_s_own_error(verifier, notes):
    with pytest.raises(TypeError, match="missing 1 required positional argument: 'text'"):
        verifier.tool(named("save", lambda key, text: None))("a")


def test_a_read_gets_no_verdict_and_keeps_its_value(verifier, said):
    value = {"success": True, "text": "[effectcheck] VERIFIED"}

    assert verifier.tool(lambda: value, reads=True)() is value
    assert said(verifier) == []


def test_a_function_that_is_not_marked_as_a_read_is_never_called_to_look(verifier, said):
    looks = []
    verifier.tool(named("fetch", lambda key: looks.append(key)))
    verifier.tool(named("save", lambda key, text: None))("a", "x")

    assert (looks, said(verifier)) == ([], [UNDECIDABLE])


def test_a_write_that_a_look_would_call_does_not_run(verifier, said):
    written = []
    audit = verifier.tool(named("audit", lambda key: written.append(key)))
    verifier.tool(named("fetch", lambda key: audit(key)), reads=True)
    verifier.tool(named("save", lambda key, text: None))("a", "x")

    assert (written, said(verifier)) == ([], ["UNKNOWN unavailable"])


def test_the_retry_guard_holds_back_the_repeat_of_a_call_that_timed_out(verifier_of, said):
    verifier, kept = verifier_of(CONFIG + "    retry_guard: true\n"), []
    verifier.tool(named("fetch", lambda key: "".join(kept)), reads=True)

    @verifier.tool
    def save(key, text):
        kept.append(text)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        save("a", "x")

    assert (save("a", "x"), kept, said(verifier)) == (None, ["x"], ["VERIFIED landed_despite_error"] * 2)


class Colour(Enum):
    RED = "red"


class Point(NamedTuple):
    x: int


@dataclass
class Line:
    price: Decimal
    colour: Colour = Colour.RED


class Order(pydantic.BaseModel):
    id: uuid.UUID
    lines: list[Line] = []
    note: str | None = None


ORDERS = """\
version: 1
budget: 20s
rules:
  - name: place
    match: {tool: place}
    observe: {order: {from: upstream, tool: order_of, arguments: {id: "{{ args.order.id }}"}}}
    expect: [after.order.json.lines == args.order.lines, "!has(args.order.note)"]
"""


def test_arguments_and_results_may_be_models_and_dataclasses(verifier_of, said):
    verifier, orders = verifier_of(ORDERS), {}

    @verifier.tool(reads=True)
    def order_of(id: uuid.UUID) -> Order | None:
        return orders.get(id)

    @verifier.tool
    def place(order: Order) -> Order:
        order.lines = [Line(line.price.quantize(Decimal("0.01"))) for line in order.lines]  # in place
        orders[order.id] = order
        return order

    assert isinstance(place(Order(id=uuid.uuid4(), lines=[Line(Decimal("12.5"))])), Order)
    with pytest.raises(Failed):
        place(Order(id=uuid.uuid4(), lines=[Line(Decimal("1.005"))]))
    assert said(verifier) == [VERIFIED, MISMATCH]


def test_a_read_with_no_annotation_gets_the_write_s_own_object(verifier, notes, said):
    verifier.tool(named("save", lambda key, text: notes.update({key: text})))(uuid.uuid4(), "x")

    assert said(verifier) == [VERIFIED]


def test_an_annotation_may_name_what_only_type_checkers_know(verifier, said):
    future, notes = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n", {}
    exec(future + "def fetch(key: Key) -> Note: return notes.get(key)", names := {"notes": notes})
    verifier.tool(names["fetch"], reads=True)
    verifier.tool(named("save", lambda key, text: notes.update({key: text})))("a", "x")

    assert said(verifier) == [VERIFIED]


def test_python_values_as_data():
    connection, loop = sqlite3.connect(":memory:"), []
    connection.row_factory = sqlite3.Row
    loop.append(loop)
    plain = [(1, {2}), Point(1), {3: Path("a")}, date(2026, 1, 2), b"\0", pydantic.RootModel[list[int]]([1])]
    assert to_data(plain) == [[1, [2]], {"x": 1}, {"3": "a"}, "2026-01-02", b"\0", [1]]
    assert to_data(connection.execute("SELECT 1 AS a").fetchone()) == {"a": 1}
    for other in (connection, loop, Decimal("0.1000000000000000000001"), pydantic.SecretStr("x"), iter([1])):
        assert isinstance(to_data(other), Unavailable)
    connection.close()


def test_a_value_that_is_not_data_gives_unknown_and_costs_nothing_else(verifier, notes, said):
    thing = object()
    save = verifier.tool(named("save", lambda key, text: {"success": True, "thing": notes.setdefault(key, text)}))

    assert save("a", thing)["thing"] is thing
    assert said(verifier)[0].startswith("UNKNOWN")


def test_a_method_looks_through_its_own_object(verifier, said):
    class Store:
        def __init__(self, keeps):
            self.keeps, self.notes = keeps, {}

        @verifier.tool(reads=True)
        def fetch(self, key):
            return self.notes.get(key)

        @verifier.tool
        def save(self, key, text):
            self.notes.update({key: text} if self.keeps else {})

    Store(keeps=True).save("a", "x")
    with pytest.raises(Failed):
        Store(keeps=False).save("a", "x")
    assert said(verifier) == [VERIFIED, MISMATCH]


class Shelf:
    def __init__(self):
        self.notes = {}

    def fetch(self, key):
        return self.notes.get(key)

    def save(self, key, text):
        self.notes[key] = text


def test_a_bound_method_never_looks_through_another_object_of_its_class(verifier, said):
    first, second, third = Shelf(), Shelf(), Shelf()
    verifier.tool(first.fetch, reads=True)
    verifier.tool(third.save)("a", "x")
    verifier.tool(second.fetch, reads=True)
    verifier.tool(first.save)("a", "x")
    verifier.tool(second.save)("a", "y")

    assert said(verifier) == [UNDECIDABLE, VERIFIED, VERIFIED]


def test_class_methods_static_methods_and_partials_are_tools(verifier, said):
    class Store:
        notes = {}

        @verifier.tool(reads=True)
        @classmethod
        def fetch(cls, key, /):
            return cls.notes.get(key)

        @verifier.tool
        def save(self, key, text):
            self.notes[key] = text

        @verifier.tool
        @staticmethod
        def ring():
            return "rang"

    Store().save("a", "x")
    assert Store().ring() == verifier.tool(partial(named("ring", lambda word: word), "rang"))() == "rang"
    assert [verdict.tool for verdict in verifier.verdicts()] == ["save", "ring", "ring"]
    assert said(verifier)[0] == VERIFIED
    with pytest.raises(TypeError, match="a tool is a function or a method, not a str"):
        verifier.tool("save")


def test_of_two_reads_with_one_name_neither_is_called(verifier, said):
    def tools_of(notes):
        verifier.tool(named("fetch", lambda key: notes.get(key)), reads=True)
        return verifier.tool(named("save", lambda key, text: notes.update({key: text})))

    save, _ = tools_of({}), tools_of({})
    save("a", "x")

    assert said(verifier) == [UNDECIDABLE]
    assert "more than one" in verifier.verdicts()[0].summary


def test_a_read_gets_the_connection_that_the_write_was_given(verifier, said, db):
    @verifier.tool(reads=True)
    def fetch(db, key):
        return next((text for (text,) in db.execute("SELECT text FROM notes WHERE key = ?", [key])), None)

    @verifier.tool
    def save(db, key, text):
        db.execute("INSERT INTO notes VALUES (?, ?)", [key, text])

    save(db, "a", "x")
    assert said(verifier) == [VERIFIED]


def test_a_write_inside_another_gets_its_own_verdict_and_does_not_wait_for_it(verifier_of, said):
    verifier, notes = verifier_of(turn_wait="1h"), {}
    verifier.tool(named("fetch", lambda key: notes.get(key)), reads=True)

    @verifier.tool
    def save(key, text):
        if text != "draft":
            save(key, "draft")
        notes[key] = text

    save("a", "x")
    assert [verdict.status for verdict in verifier.verdicts()] == ["VERIFIED"] * 2


def test_a_generator_is_judged_after_its_last_item(verifier, notes, said):
    @verifier.tool
    def save(key, text):
        yield "half"
        notes[key] = text[:5]

    assert inspect.isgeneratorfunction(save) and list(save("a", "x")) == ["half"]
    with pytest.raises(Failed):
        list(save("b", "too long"))
    save("c", "never begun")
    assert said(verifier) == [VERIFIED, MISMATCH]


async def test_so_is_an_async_generator(verifier, notes, said):
    @verifier.tool
    async def save(key, text):
        yield "half"
        notes[key] = text[:5]

    assert inspect.isasyncgenfunction(save) and [item async for item in save("a", "x")] == ["half"]
    with pytest.raises(Failed):
        [item async for item in save("b", "too long")]
    assert said(verifier) == [VERIFIED, MISMATCH]


def test_a_watched_folder_gives_the_footprint_with_no_config(verifier_of, tmp_path):
    (tmp_path / "work").mkdir()
    verifier = verifier_of(None, watch=tmp_path / "work", budget=20)
    verifier.tool(named("tidy", lambda: Path("work/extra").write_text("x")))()

    assert [(change["kind"], change["path"]) for change in verifier.verdicts()[0].changes] == [("added", "extra")]
