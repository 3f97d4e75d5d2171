"""The arguments of an HTTP call, in a form."""

from contextlib import suppress
from urllib.parse import urlencode

from hypothesis import given
from hypothesis import strategies as st

from effectcheck.protocols.http.bodies import Unreadable
from effectcheck.protocols.http.calls import _form, _parts
from tests.properties.seeded import made_of, seeded

NAMES = made_of(*"a ;=&é", "name=", most=3).map("n{}n".format)
VALUES = made_of(*"a &=+%é\0", "\r\n", "\r\n\r\n", "--", "\r\n--edg", 'Content-Disposition: form-data; name="x"')


@seeded
@given(st.lists(st.tuples(NAMES, VALUES), min_size=1, max_size=3))
def test_a_form_gives_back_its_fields_in_either_encoding(fields):
    assert _form(urlencode(fields)) == fields
    parts = (f'--edge\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in fields)
    assert list(_parts(f"{''.join(parts)}--edge--\r\n".encode(), "edge")) == fields


@seeded
@given(made_of("\r\n", "\r\n\r\n", "--edge", "--", "Content-Disposition: form-data", "; name=", "; name*=", "a", '"'))
def test_any_bytes_are_a_multipart_form_or_unreadable(text):
    with suppress(Unreadable):
        assert all(isinstance(name, str) for name, _ in _parts(f"--edge\r\n{text}\r\n--edge--".encode(), "edge"))
