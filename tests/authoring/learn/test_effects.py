"""Each kind of effect is learned from one call. Then an honest call is VERIFIED, and the same call, lost, is FAILED."""

import base64
import copy
from contextlib import contextmanager

import pytest

from effectcheck import Verifier
from effectcheck.authoring.learn.layout import in_lines
from tests.authoring.learn.desk import learned

CARD = {"title": "Old", "due": None, "data": "", "labels": ["a", "z"], "uses": 1, "phase": "live", "pinned_at": None}
CARD |= {"links": [], "tags": [{"key": "stage", "value": "draft"}], "owner": "ana"}


@contextmanager
def under_learned_rules(folder, capsys, read, play, recorded):
    with Verifier(ledger=folder / "shadow.db", budget="20s", mode="shadow") as verifier:
        verifier.tool(read, reads=True)
        for call in recorded:
            play(verifier, *call)
    (config := folder / "learned.yaml").write_text(learned(folder, capsys).replace("settle: 1s", "settle: 0s"))
    with Verifier(config, ledger=folder / "later.db", budget="20s", mode="annotate") as verifier:
        verifier.tool(read, reads=True)
        yield lambda *call: play(verifier, *call)


def learning(folder, capsys, tool, *recorded):
    """Gives `play(arguments, effect)` under the learned rules. An effect gives the fields to change, or None."""
    cards = {}

    def get_card(id):
        return copy.deepcopy(cards.get(id))

    def play(verifier, arguments, effect):
        def write(id, **_):
            fields = effect(arguments)
            cards[id] = None if fields is None else cards[id] | fields
            return "Done."

        write.__name__, id = tool, f"c{len(cards)}"
        cards[id] = {"id": id, **CARD}
        verifier.tool(write)(id=id, **{name: id if value == "ID" else value for name, value in arguments.items()})
        return verifier.verdicts()[-1].status

    return under_learned_rules(folder, capsys, get_card, play, recorded)


def lost(_):
    return {}


def encoded(sent):
    return {"data": base64.b64encode(sent["text"].encode()).decode()}


@pytest.mark.parametrize(
    ("tool", "first", "later", "effect"),
    [
        ("update_card", {"text": "red"}, {"text": "pink"}, encoded),
        ("update_card", {"labels": "b, c"}, {"labels": "d, e"}, lambda sent: {"labels": sent["labels"].split(", ")}),
        ("update_card", {"due": "2041-05-01"}, {"due": "2041-06-02"}, lambda sent: {"due": sent["due"] + "T00:00:00Z"}),
        ("update_card", {"delete": True}, None, lambda _: None),
        ("update_card", {"clear_owner": True}, None, lambda _: {"owner": None}),
        ("archive_card", {}, None, lambda _: None),
        ("archive_card", {}, None, lambda _: {"phase": "archived"}),
        ("pin_card", {}, None, lambda _: {"pinned_at": "2026-01-02T03:04:05Z"}),
        ("increment_card", {}, None, lambda _: {"uses": 2}),
        ("clear_card", {}, None, lambda _: {"tags": [], "uses": 0}),
        ("delete_card", {"confirm_id": "ID"}, None, lambda _: None),
    ],
)
def test_an_effect_is_learned(tmp_path, capsys, tool, first, later, effect):
    with learning(tmp_path, capsys, tool, (first, effect)) as play:
        assert [play(later or first, effect), play(later or first, lost)] == ["VERIFIED", "FAILED"]


def test_calls_of_other_shapes_do_not_spoil_each_others_checks(tmp_path, capsys):
    calls = [
        ({"title": "New"}, lambda sent: sent),
        ({"links": "c1"}, lambda _: {"links": ["c1"]}),
        ({"delete": True}, lambda _: None),
    ]
    with learning(tmp_path, capsys, "update_card", *calls) as play:
        assert [play(*call) for call in calls] == ["VERIFIED"] * 3
        assert [play(arguments, lost) for arguments, _ in calls] == ["FAILED"] * 3


def test_calls_that_no_one_rule_fits_get_a_rule_for_each_set_of_arguments(tmp_path, capsys):
    calls = [({}, lambda _: {"is_sent": True}), ({"due": "Monday"}, dict)]
    with learning(tmp_path, capsys, "send_card", *calls) as play:
        assert [play(*call) for call in calls] == ["VERIFIED"] * 2
        assert [play(arguments, lost) for arguments, _ in calls] == ["FAILED"] * 2


def test_a_flag_that_is_stored_nowhere_is_not_taken_for_a_count_or_for_done(tmp_path, capsys):
    call = {"title": "New", "notify": True}, lambda sent: {"title": "New", "views": 1}
    with learning(tmp_path, capsys, "update_card", call) as play:
        assert [play(*call), play(call[0], lambda _: {"title": "New", "views": 7})] == ["UNKNOWN"] * 2


def test_a_list_that_is_added_to_must_keep_its_items(tmp_path, capsys):
    sent = {"title": "New", "tags": [{"key": "gpu", "value": "none"}]}
    honest = sent, lambda sent: sent | {"tags": CARD["tags"] + sent["tags"]}
    with learning(tmp_path, capsys, "update_card", honest) as play:
        assert [play(*honest), play(sent, lambda sent: sent)] == ["VERIFIED", "UNKNOWN"]


def test_a_thing_that_is_made_in_a_state_which_its_list_hides_is_not_failed(tmp_path, capsys):
    cards = []

    def played(config, **fields):
        def list_cards():
            return [dict(card) for card in cards if card["status"] == "open" and not card["hidden"]]

        def create_card(**_):
            cards.append({"id": f"c{len(cards)}", "hidden": False, **fields})
            return {"id": cards[-1]["id"]}

        with Verifier(config, ledger=tmp_path / "shadow.db", budget="20s", mode="annotate") as verifier:
            verifier.tool(list_cards, reads=True)
            verifier.tool(create_card)(**fields)
            verdict = verifier.verdicts()[-1]
            return verdict.basis, verdict.status

    played(None, title="One", status="open")
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys))

    assert played(config, title="Two", status="open") == ("rule", "VERIFIED")
    assert played(config, title="Three", status="done") == ("inferred", "UNKNOWN")
    assert played(config, title="Four", status="open", hidden=True) == ("inferred", "UNKNOWN")


def test_a_long_check_is_broken_into_lines_but_never_inside_a_text():
    text = '"' + 'a || (b, \\" ' * 10 + '"'

    assert in_lines(f"!has(args.a) || is_stored(args.a, {text})").splitlines() == [
        "!has(args.a)",
        "|| is_stored(",
        "  args.a,",
        f"  {text}",
        ")",
    ]


def test_a_list_that_a_call_has_shortened_must_be_shortened_again(tmp_path, capsys):
    with learning(tmp_path, capsys, "update_card", ({"labels": ["c"]}, dict)) as play:
        assert [play({"labels": ["a"]}, dict), play({"labels": ["a"]}, lost)] == ["VERIFIED", "FAILED"]


def test_a_state_that_may_hang_on_a_number_is_asked_only_of_that_number(tmp_path, capsys):
    with learning(tmp_path, capsys, "report_card", ({"progress": 100}, lambda _: {"done": True})) as play:
        assert [play({"progress": 100}, lost), play({"progress": 50}, lost)] == ["FAILED", "UNKNOWN"]
        assert play({}, lost) == "UNKNOWN"


def test_a_list_that_happened_to_be_emptied_need_not_be_emptied_again(tmp_path, capsys):
    with learning(tmp_path, capsys, "remove_from_card", ({"index": 0}, lambda _: {"tags": []})) as play:
        assert play({"index": 0}, lambda _: {"tags": [{"key": "next", "value": "one"}]}) == "UNKNOWN"


def listing(folder, capsys, shown, *recorded):
    """Like `learning`, for a server whose only read is a list. `shown` makes its answer from the cards by their ids."""
    cards = {f"c-{word}": {"title": word, "done": False} for word in ("one", "two", "six", "ten")}

    def list_cards():
        return shown(copy.deepcopy(cards))

    def play(verifier, tool, arguments, effect=None):
        def write(**_):
            (effect or lost)(cards)
            return "Done."

        write.__name__ = tool
        verifier.tool(write)(**arguments)
        return verifier.verdicts()[-1].status

    return under_learned_rules(folder, capsys, list_cards, play, recorded)


def as_items(cards):
    return [{"id": id, **card} for id, card in cards.items()]


def as_prose(cards):
    return "Cards:\n" + "\n".join(f"- {id}: {card['title']}" for id, card in cards.items())


def test_a_state_is_learned_in_the_item_that_a_call_picks(tmp_path, capsys):
    def completing(id):
        return "complete_card", {"id": id}, lambda cards: cards[id].update(done=True)

    with listing(tmp_path, capsys, as_items, completing("c-one")) as play:
        assert [play(*completing("c-two")[:2]), play(*completing("c-two"))] == ["FAILED", "VERIFIED"]


def test_a_call_may_leave_out_the_argument_that_leads_to_another_change(tmp_path, capsys):
    def titling(id, parent=None):
        def effect(cards):
            cards[id]["title"] = "New"
            if parent:
                cards[id]["parent_id"], cards[parent]["has_parts"] = parent, True

        return "update_card", {"id": id, "title": "New"} | ({"parent_id": parent} if parent else {}), effect

    with listing(tmp_path, capsys, as_items, titling("c-one", "c-two")) as play:
        assert play(*titling("c-six")) == "VERIFIED"


def test_an_argument_whose_name_says_that_it_adds_may_not_replace(tmp_path, capsys):
    def linking(id, *left):
        return "update_card", {"id": id, "add_links": [left[-1]]}, lambda cards: cards[id].update(links=list(left))

    with listing(tmp_path, capsys, as_items, linking("c-one", "red")) as play:
        assert play(*linking("c-one", "red", "blue")) == "VERIFIED"
        assert play(*linking("c-one", "pink")) != "VERIFIED"


def test_a_read_with_an_agents_filter_checks_the_things_in_it_but_no_new_one(tmp_path, capsys):
    cards = [{"id": "c-one", "title": "Old", "colour": "red"}]

    def list_cards(colour):
        return [dict(card) for card in cards if card["colour"] == colour]

    def update_card(id, title):
        cards[0]["title"] = title

    def create_card(title, parent_id):
        cards.append({"id": "c-two", "title": title, "colour": "red", "parent_id": parent_id})

    with Verifier(ledger=tmp_path / "shadow.db", budget="20s", mode="shadow") as verifier:
        verifier.tool(list_cards, reads=True)("red")
        verifier.tool(update_card)("c-one", "New")
        verifier.tool(create_card)("Other", "c-one")

    text = learned(tmp_path, capsys)
    assert "colour: red" in text and "tool: update_card" in text
    assert "# create_card (1 call): No look showed its effect" in text


def test_a_line_that_comes_or_goes_in_a_list_in_prose_is_learned(tmp_path, capsys):
    def creating(title):
        return "create_card", {"title": title}, lambda cards: cards.update({f"c-{len(cards)}": {"title": title}})

    def deleting(id):
        return "delete_card", {"id": id}, lambda cards: cards.pop(id)

    with listing(tmp_path, capsys, as_prose, creating("Buy tea"), deleting("c-one")) as play:
        for call in (deleting("c-two"), creating("Pay rent")):
            assert [play(*call[:2]), play(*call)] == ["FAILED", "VERIFIED"]
        assert [play(*creating("Pay rent")[:2]), play(*deleting("c-none")[:2])] == ["UNKNOWN"] * 2


def test_an_item_that_moves_between_lists_is_expected_only_if_it_was_in_the_first(tmp_path, capsys):
    def move(sent):
        return {"labels": [one for one in CARD["labels"] if one != sent["label"]], "links": [sent["label"]]}

    with learning(tmp_path, capsys, "add_card", ({"label": "a"}, move)) as play:
        assert [play({"label": "z"}, move), play({"label": "z"}, lost)] == ["VERIFIED", "FAILED"]
        assert play({"label": "q"}, lost) == "UNKNOWN"


def test_a_delete_that_has_been_seen_to_only_mark_its_thing_may_do_so_again(tmp_path, capsys):
    def retire(_):
        return {"phase": "retired"}

    with learning(tmp_path, capsys, "delete_card", ({}, lambda _: None), ({}, retire)) as play:
        assert [play({}, effect) for effect in (lambda _: None, retire, lost)] == ["VERIFIED", "UNKNOWN", "FAILED"]
