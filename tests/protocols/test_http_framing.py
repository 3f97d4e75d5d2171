"""However bytes are cut into chunks, they mean the same."""

import gzip
import zlib
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effectcheck.entrances.http.bodies import Body
from effectcheck.protocols.http.bodies import Inflater, Unreadable
from effectcheck.protocols.http.events import Event, Splitter

BOM = b"\xef\xbb\xbf"
STREAM = (
    b"\xef\xbb\xbfdata: one\n\n: alive\r\n\r\nid: 2\r\ndata: tw\r\ndata:o\r\n\r\n"
    b":\nevent: x\rdata: thr\xc3\xa9e\r\rretry: 5\ndata: four\r\n\n"
)


def cut(data, places):
    edges = [0, *sorted(places), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


@settings(deadline=None, database=None)
@given(st.sets(st.integers(0, len(STREAM))))
def test_chunking_changes_neither_the_events_nor_their_bytes(places):
    splitter = Splitter()

    events = [event for chunk in cut(STREAM, places) for event in splitter.feed(chunk)]

    assert b"".join(event.raw for event in events) == STREAM.removeprefix(BOM)
    assert [(event.name, event.id, event.data) for event in events if event.data] == [
        (b"", None, b"one"),
        (b"", b"2", b"tw\no"),
        (b"x", None, "thrée".encode()),
        (b"", None, b"four"),
    ]


def test_an_id_with_a_nul_is_none_and_an_empty_one_is_one():
    assert [Event(raw).id for raw in (b"id: 1\nid: a\0\n\n", b"id\n\n", b"data\n\n")] == [b"1", b"", None]


@pytest.mark.parametrize("marks", [1, 2])
def test_a_byte_order_mark_cannot_hide_a_field_from_the_client_alone(marks):
    event = Event(BOM * marks + b"event: other\ndata: reply\n\n")

    assert (event.name, event.with_data(event.data)) == (b"other", b"event: other\ndata: reply\n\n")


def test_new_data_leaves_an_events_other_fields():
    event = Event(b"id: 7\r\ndata: a\r\nretry: 5\r\n\r\n")

    assert event.with_data(b"b\nc") == b"id: 7\nretry: 5\ndata: b\ndata: c\n\n"


TEXT = b"0123456789" * 100_000


@pytest.mark.parametrize(
    ("coding", "packed"),
    [
        ("gzip", gzip.compress(TEXT[:5]) + gzip.compress(TEXT[5:])),
        ("deflate", zlib.compress(TEXT)),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
    ],
    ids=["two members", "zlib", "bare"],
)
def test_a_compressed_body_is_read_whole_or_not_at_all(coding, packed):
    inflater = Inflater(coding)

    assert b"".join(piece for chunk in cut(packed, range(1, len(packed), 7)) for piece in inflater.feed(chunk)) == TEXT
    assert Body(packed).decoded(coding) == TEXT
    with pytest.raises(Unreadable, match="cut short"):
        Body(packed[:-3]).decoded(coding)
