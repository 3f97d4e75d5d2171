"""A hook's input that is too long. tests/entrances/hook has a process that hangs, and calls that never end."""

from effectcheck_launcher.hook import MAX_INPUT_BYTES
from tests.support.hooks import Agent, ending_residents, residents, told


def test_too_long_an_event_is_not_judged_and_its_call_goes_through(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with ending_residents():
        answer = Agent(tmp_path).hook("after", tool_name="Bash", tool_response="x" * MAX_INPUT_BYTES)
        assert not residents(tmp_path)
    assert "over the limit of 64 MiB" in answer["systemMessage"]
    assert "UNKNOWN" in told(answer) and "decision" not in answer
