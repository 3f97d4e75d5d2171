"""Messages as the data that rules read, and back."""

import pytest
from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from hypothesis import given, settings
from hypothesis import strategies as st

from effectcheck import Unavailable
from effectcheck.protocols.grpc.data import Reading, to_data, to_message
from tests.support.grpc import Ticket

INT64 = st.integers(-(2**63), 2**63 - 1)
TEXT = st.sampled_from(["", "a", "7", "é\0😀"])
JSON = st.recursive(
    st.none() | st.booleans() | TEXT | st.floats(allow_nan=False, allow_infinity=False).map(lambda x: x + 0.0),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
FIELDS = {
    "id": INT64,
    "title": TEXT,
    "count": st.integers(0, 2**64 - 1),
    "state": st.integers(0, 5),
    "blob": st.binary(),
    "weight": st.floats(width=32, allow_nan=False),
    "dry_run": st.booleans(),
    "tags": st.lists(TEXT, max_size=3),
    "seats": st.dictionaries(INT64, TEXT, max_size=3),
    "parent": st.sampled_from([Ticket(), Ticket(id=1)]),
    "limit": st.fixed_dictionaries({"value": INT64}),
    "extra": st.dictionaries(TEXT, JSON, max_size=3),
    "mask": st.just({"paths": ["dry_run"]}),
}


@settings(deadline=None, derandomize=True, database=None)
@given(st.fixed_dictionaries({}, optional=FIELDS))
def test_a_message_survives_the_round_trip(fields):
    ticket = Ticket(**fields)
    assert to_message(Ticket, to_data(ticket)) == ticket


def test_zeros_are_values_and_what_is_unset_is_left_out():
    zeros = {"id": 0, "title": "", "count": 0, "state": "NEW", "blob": b"", "weight": 0.0, "tags": [], "seats": {}}
    assert to_data(Ticket()) == zeros
    assert to_data(Ticket(dry_run=False, limit={})) == zeros | {"dry_run": False, "limit": 0}


def test_values_read_as_people_write_them():
    data = {
        "weight": 0.1,
        "due": "2030-01-01T00:00:00Z",
        "ttl": "1.500s",
        "extra": {"n": 7},
        "attachment": {"@type": "type.googleapis.com/google.protobuf.Int64Value", "value": 2**60 + 1},
    }
    seen = to_data(to_message(Ticket, data))
    assert {key: seen[key] for key in data} == data
    assert isinstance(seen["extra"]["n"], int)


def test_a_value_is_converted_where_nothing_is_lost():
    given = {"id": "9007199254740993", "count": 7.0, "title": 7, "blob": "é", "dryRun": True, "parent": None}
    assert to_message(Ticket, given) == Ticket(id=2**53 + 1, count=7, title="7", blob="é".encode(), dry_run=True)


@pytest.mark.parametrize(
    "data",
    [
        {"id": 7.5},
        {"id": 2.0**60},
        {"id": 2**63},
        {"id": True},
        {"id": "1_0"},
        {"count": -1},
        {"title": ["secret"]},
        {"title": "\ud800"},
        {"state": "secret"},
        {"tags": "secret"},
        {"parent": "secret"},
        {"due": "secret"},
        {"dry_run": 1},
    ],
    ids=repr,
)
def test_any_other_value_is_refused_without_being_quoted(data):
    with pytest.raises(ValueError, match=rf"^Ticket\.{next(iter(data))} ") as refusal:
        to_message(Ticket, data)
    assert "secret" not in str(refusal.value)


def test_null_leaves_a_struct_unset():
    assert to_message(Ticket, {"extra": None}) == Ticket()


def test_a_field_goes_by_its_json_name_too_and_a_oneof_takes_one():
    fields = [
        {"name": name, "number": number, "type": "TYPE_STRING", "json_name": name.upper(), "oneof_index": 0}
        for number, name in enumerate(["id", "mail"], 1)
    ]
    file = FileDescriptorProto(
        name="a", message_type=[{"name": "By", "field": fields, "oneof_decl": [{"name": "key"}]}]
    )
    kind = message_factory.GetMessages([file])["By"]
    assert to_message(kind, {"MAIL": "a", "id": None}) == kind(mail="a")
    with pytest.raises(ValueError, match="beside another field of its oneof"):
        to_message(kind, {"id": "7", "mail": "a"})


def test_a_list_for_which_there_is_no_room_is_unavailable_and_the_rest_is_read():
    data = to_data(Ticket(id=7, tags=["a"] * 11, extra={"few": [1], "many": [1] * 11}), Reading(10))
    too_many = Unavailable("the message holds over 10 values")
    assert (data["id"], data["tags"], data["extra"]) == (7, too_many, {"few": [1], "many": too_many})
