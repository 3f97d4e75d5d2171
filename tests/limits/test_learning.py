import sys

from tests.authoring.learn.desk import desk, learned

LESSONS = "effectcheck.authoring.learn.lessons"


def test_a_rule_is_learned_from_the_latest_calls_and_says_from_how_many(tmp_path, capsys, monkeypatch):
    with desk(tmp_path) as shadow:
        shadow.call("close_ticket", {"id": 1})
        for id in range(1, 5):
            shadow.call("update_ticket", {"id": id, "title": "New"})
    assert "close_ticket, from 1 call" in learned(tmp_path, capsys)
    monkeypatch.setattr(sys.modules[LESSONS], "MAX_CALLS", 4)
    monkeypatch.setattr(sys.modules[LESSONS], "MAX_CALLS_OF_A_TOOL", 3)

    text = learned(tmp_path, capsys)

    assert "update_ticket, from 3 calls" in text and "close_ticket" not in text
