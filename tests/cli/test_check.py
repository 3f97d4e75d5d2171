"""`effectcheck check` warns of slips that load."""

from pathlib import Path

import pytest

from effectcheck.cli.main import main

SLIPS = """\
version: 1
sources:
  work: {kind: file, root: ./data}
rules:
  - name: save
    match: {http: "PUT /notes/:title"}
    observe:
      braces: {from: work, path: "{{ args.folder }}/{args.title}.md"}
      bare: {from: work, path: args.title}
      honest: {from: work, path: args.json}
    expect: [after.braces.exists, after.bare.exists, after.honest.exists]
  - {name: custom-method, match: {http: "POST /v1/notes:search"}, reads: true}
obligations:
  - name: summary
    describe: It exists
    witnesses:
      - {observe: {inside: {from: work, path: ../data/x}}, expect: [after.inside.exists]}
      - {observe: {outside: {from: work, path: ../x}}, expect: [after.outside.exists]}
"""
WARNINGS = """\
c.yaml:6: warning: rules[0].match.http: :title matches only itself
  fix: for a parameter, write {title}
c.yaml:8: warning: rules[0].observe.braces.path: {args.title} is taken as plain text
  fix: for call data, write "{{ args.title }}"
c.yaml:9: warning: rules[0].observe.bare.path: args.title is taken as plain text
  fix: for call data, write "{{ args.title }}"
c.yaml:18: warning: obligations[0].witnesses[1].observe.outside: it can never be looked at: \
the path leads outside the folders that may be looked at
  fix: correct it, or its source
"""


def test_a_slip_that_loads_gets_a_warning_with_its_line_and_the_config_stays_valid(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("c.yaml").write_text(SLIPS)

    assert main(["check", "-c", "c.yaml"]) == 0

    assert capsys.readouterr() == ("c.yaml is valid: 1 source, 2 rules, 1 obligation\n", WARNINGS)


PACK = """\
version: 1
server:
  tools: {save_note: [name, text], remove_note: [name], titles: []}
sources:
  notes: {kind: file, root: '{{ setting(server, "--dir", "notes") }}'}
rules:
  - name: save
    match: {tool: save_note}
    effect: {is: file_written, from: notes, path: "{{ args.name }}.md", content: "{{ args.text }}"}
  - name: remove
    match: {tool: remove_note}
    effect: {is: file_deleted, from: notes, path: "{{ args.name }}.md"}
"""


def check(tmp_path, capsys, pack, config="version: 1\npacks: {notes: ./notes.yaml}\n"):
    (tmp_path / "notes.yaml").write_text(pack)
    (tmp_path / "c.yaml").write_text(config)
    return main(["check", "-c", str(tmp_path / "c.yaml")]), *capsys.readouterr()


@pytest.mark.parametrize("pack", [PACK, PACK.replace("args.text", 'args.text + args.?footer.orValue(\\"\\")')])
def test_a_sound_pack_is_counted_and_gets_no_warning(tmp_path, capsys, pack):
    code, out, err = check(tmp_path, capsys, pack)

    assert (code, err) == (0, "")
    assert out.endswith("0 obligations, the pack notes with 2 rules\n")


@pytest.mark.parametrize(
    ("right", "slip", "warning"),
    [
        ("{{ args.text }}", "args.text", "9: warning: rules[0].effect.content: args.text is taken as plain text"),
        ("args.text", "args.body", "7: warning: rules[0]: args.body is not an argument of its tool"),
        ("args.text", "args.?txt.orValue('')", "7: warning: rules[0]: args.txt is not an argument of its tool"),
        ("tool: save_note", "tool: save_nte", "8: warning: rules[0].match.tool: save_nte is not in server.tools"),
    ],
)
def test_a_slip_in_a_pack_gets_one_warning_with_the_packs_line(tmp_path, capsys, right, slip, warning):
    code, _, err = check(tmp_path, capsys, PACK.replace(right, slip))

    assert (code, err.count("warning")) == (0, 1)
    assert f"notes.yaml:{warning}" in err


@pytest.mark.parametrize("config", [PACK, "version: 1\npacks: [notes.yaml]\n", "version: 1\npacks: ./notes.yaml\n"])
def test_a_pack_that_is_named_in_the_wrong_way_is_shown_the_right_one(tmp_path, capsys, config):
    code, _, err = check(tmp_path, capsys, PACK, config)

    assert (code, err.count("fix:")) == (2, 1)
    assert "packs: {NAME: ./FILE.yaml}" in err


def test_a_pack_whose_extra_is_missing_gets_a_warning(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("effectcheck.core.extras.requirements", lambda: {"xlsx": ["a-package-that-is-not-installed"]})

    code, _, err = check(tmp_path, capsys, f"{PACK}extra: xlsx\n")

    assert code == 0 and "warning: it cannot look, since the extra `xlsx` is not installed" in err
