"""A rule's `warn` tells the agent of what else happened, and leaves the status alone."""

import pytest

from effectcheck.core.call import Reply

RULE = """
rules:
  - name: put
    match: {tool: put}
    observe: {it: {from: %s, key: a}}
    expect: [after.it.json == args.value]
    warn:
      - {when: before.it.exists, say: "It held {{ before.it.json }}."}
      - {when: before.it.json == "old", say: A value was replaced.}
"""


@pytest.mark.parametrize(
    ("source", "world", "ending"),
    [
        ("shelf", {"a": "old"}, ". It held old. A value was replaced."),
        ("hidden", {"a": "old"}, "request. A value was replaced."),
        ("shelf", {}, "request."),
    ],
)
async def test_a_warning_follows_the_summary_as_far_as_its_source_reveals(rig, source, world, ending):
    rig.start(RULE % source)
    rig.world.update(world)
    verdict = await rig.call(writes={"a": "new"}, value="new")
    assert verdict.status == "VERIFIED"
    assert verdict.summary.endswith(ending)


async def test_a_tool_s_error_gets_no_warning(rig):
    rig.start(RULE % "shelf")
    rig.world["a"] = "old"
    assert "old" not in (await rig.call(reply=Reply.ERROR, value="new")).summary
