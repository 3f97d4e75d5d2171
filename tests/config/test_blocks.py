"""A rule's `effect` is expanded when the config is loaded, and a mistake in it is named with its line and a fix."""

import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from effectcheck.config import plugins
from effectcheck.config.load import load
from effectcheck.config.packs import installed
from effectcheck.config.reader import ConfigError
from effectcheck.config.schema import config_schema
from effectcheck.core.observer import Blocks

GOOD = """\
version: 1
sources:
  work: {kind: file, root: .}
  web: {kind: http, url: "http://127.0.0.1:9"}
rules:
  - name: edit
    match: {tool: edit}
    effect:
      is: file_edited
      from: work
      path: "{{ args.file }}"
      old: "{{ args.find }}"
      new: "{{ args.put }}"
      matches: all
    preserve: [after.file.size > 0]
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "cause", "fix"),
    [
        ("file_edited", "file_edit", 9, "there is no block file_edit", "did you mean file_edited?"),
        ("      is: file_edited\n", "", 8, "names the block, is missing", "file_written"),
        ("from: work", "from: web", 10, "which is of the kind http", "`kind: file`"),
        ("from: work", "from: wrok", 10, "there is no source wrok", "did you mean work?"),
        ("path:", "pth:", 11, "unknown key", "did you mean path?"),
        ('      path: "{{ args.file }}"\n', "", 8, "the key path is missing", "add it"),
        ('      new: "{{ args.put }}"\n', "", 8, "an input is missing", "give `edits`, or `old` and `new`"),
        ('new: "{{ args.put }}"', "edits: []", 12, "does not go with", "give `edits`, or `old` and `new`"),
        ("matches: all", "matches: al", 14, "not allowed", "did you mean all?"),
        ("args.find", "args.find +", 12, "Syntax error", "CEL"),
        ("args.find", "result.text", 12, "`result` cannot be used", "`args`"),
        ("after.file.size > 0", "'name(after.file.path) == args.a'", 15, "undeclared reference", "known function"),
        ("preserve: [after.file.size > 0]", "observe: {file: {from: work, path: a}}", 15, "uses this name", "rename"),
    ],
)
def test_a_mistake_in_an_effect_gets_its_line_its_cause_and_a_fix(tmp_path, old, new, line, cause, fix):
    (tmp_path / "c.yaml").write_text(GOOD.replace(old, new, 1))

    with pytest.raises(ConfigError) as raised:
        load(tmp_path / "c.yaml")

    (problem,) = raised.value.problems
    assert (problem.line, cause in problem.cause, fix in problem.fix) == (line, True, True), problem


@pytest.mark.parametrize("value", ["null", "5", ".inf", "[a]", "{a: b}", "''", '"}} $x \\\\ \\" \\0"', "'{{ 1 }}'"])
@pytest.mark.parametrize("key", ["effect", "is", "from", "path", "old", "matches"])
def test_an_odd_value_loads_or_is_a_config_error_at_the_effect(tmp_path, key, value):
    head, _, tail = GOOD.partition(f" {key}:")
    tail = tail[tail.index("\n    preserve" if key == "effect" else "\n") :]
    (tmp_path / "c.yaml").write_text(
        f"{head} {key}: {value}{tail}".replace("    preserve: [after.file.size > 0]\n", "")
    )
    try:
        (rule,) = load(tmp_path / "c.yaml").rules
    except ConfigError as error:
        assert {problem.line for problem in error.problems} <= set(range(8, 15))
    else:
        assert (rule.postcondition is None) == ((key, value) == ("effect", "null"))


def test_another_observer_offers_blocks_as_the_manual_shows(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/observers.md").read_text()
    example = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], example)
    monkeypatch.setattr(plugins, "observer_kinds", lambda: ["shelf", "tool"])
    monkeypatch.setattr(plugins, "observer", {"shelf": example["ShelfObserver"], "tool": plugins.observer("tool")}.get)
    (tmp_path / "c.yaml").write_text("""
        version: 1
        sources: {shelf: {kind: shelf, path: shelf}}
        rules: [{name: a, match: {tool: a}, effect: {is: key_stored, from: shelf, key: k, value: "{{ args.v }}"}}]
    """)

    def load_with(name, blocks):
        (tmp_path / name).write_text(blocks)
        example["ShelfObserver"].blocks = Blocks(tmp_path / name)
        return load(tmp_path / "c.yaml")

    blocks = re.search(r"```yaml\n(.*?)```", page, re.S)[1]
    postcondition = load_with("good.yaml", blocks).rules[0].postcondition
    (witness,), ((_, warning),) = postcondition.witnesses, postcondition.warnings
    assert warning.text({}) == "k held another value."
    assert [each.that.text for each in witness.expectations] == ["after.entry.text == args.v"]
    assert witness.expectations[0].otherwise.text({}) == "k does not hold your value."
    with pytest.raises(ConfigError, match=r"bad\.yaml cannot be read"):
        load_with("bad.yaml", blocks.replace("required", "requires"))


def test_the_schema_knows_each_block_and_its_inputs():
    schema = config_schema()
    jsonschema.validate(YAML(typ="safe").load(GOOD), schema)
    for old, new in (("file_edited", "file_edit"), ("path:", "pth:"), ("matches: all", "matches: al")):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(YAML(typ="safe").load(GOOD.replace(old, new)), schema)


def test_the_filesystem_pack_keeps_the_names_and_texts_by_which_the_gate_knows_a_stored_write():
    rules = {rule.name: rule for rule in installed.load("filesystem").rules}
    (write,), (edit,) = (rules[f"filesystem/{name}_file"].postcondition.witnesses for name in ("write", "edit"))

    assert [probe.name for probe in (*write.probes, *edit.probes)] == ["file", "file"]
    assert {expectation.that.text for expectation in (*write.expectations, *edit.expectations)} >= {
        "after.file.sha256 == sha256(args.content)",
        "after.file.exists && has_edits(before.file.bytes, args.edits, after.file.bytes)",
        'edit_fault(before.file.bytes, args.edits, after.file.bytes) == ""',
        'after.file.traits == before.file.traits || lost_traits(before.file.traits, after.file.traits) == ""',
    }
