"""A look asks a read for data and for all that the call may have written, and passes nothing else."""

import pytest

from effectcheck.compare.inferred.terms import Sent
from effectcheck.core.actions import wording_of
from effectcheck.engine.inference.switches import value_that_shows_more

FLAG = {"type": "boolean"}


@pytest.mark.parametrize(
    ("tool", "parameter", "schema", "due"),
    [
        ("update_task", "response_format", {"enum": ["markdown", "json"]}, "json"),
        ("complete_task", "include_completed", FLAG, True),
        ("complete_task", "status", {"enum": ["open", "all"]}, "all"),
        ("delete_task", "include_archived", FLAG, None),
        ("add_comment", "include_comments", FLAG, True),
        ("update_task", "include_comments", FLAG, None),
        ("set_password", "include_password", FLAG, None),
        ("update_task", "mark_seen", FLAG, None),
        ("create_task", "limit", {"default": 20, "maximum": 40}, 40),
        ("create_task", "limit", {"default": 500}, None),
    ],
)
def test_an_optional_parameter_of_a_list(tool, parameter, schema, due):
    sent = Sent(wording=wording_of(tool), args={"id": 7})

    assert value_that_shows_more(parameter, schema, sent, is_of_many=True) == due
