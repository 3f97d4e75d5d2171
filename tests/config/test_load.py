"""A config is read strictly, and each mistake is named with its line and a fix."""

import jsonschema
import pytest
from ruamel.yaml import YAML

from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.config.schema import config_schema
from tests.support.stdio import effectcheck

GOOD = """\
version: 1
budget: 3s
sources:
  work: {kind: file, root: ./data, reveal: true}
rules:
  - name: save-note
    match: {tool: save_note}
    observe:
      note: {from: work, path: "notes/{{ args.title }}.md"}
    expect:
      - after.note.text == args.body
obligations:
  - name: café
    observe:
      out: {from: work, path: out.json}
    expect:
      - after.out.exists
"""
EXPECT = "after.note.text == args.body"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "effectcheck.yaml"


@pytest.mark.parametrize(
    ("old", "new", "line", "cause", "fix"),
    [
        ("version: 1", "version: 2", 1, "newer than this effectcheck", "upgrade"),
        ("version: 1\n", "", 1, "version is missing", "version: 1"),
        ("budget: 3s", "budgit: 3s", 2, "unknown key", "did you mean budget?"),
        ("budget: 3s", "budget: soon", 2, "is not valid", "500ms"),
        ("budget: 3s", "budget: 3s\nbudget: 4s", 3, "given twice", "remove one"),
        ("budget: 3s", "mode: enforced", 2, "not allowed", "did you mean enforce?"),
        ("budget: 3s", "packs: {filesytem: false}", 2, "no such pack", "filesystem"),
        ("kind: file", "kind: fiel", 4, "no observer fiel", "did you mean file?"),
        ("root: ./data", "root: '${NOWHERE}'", 4, "NOWHERE is not set", "set it"),
        ("reveal: true", "reveal: on", 4, "expected true or false", "true or false"),
        ("    match", "\tmatch", 7, "cannot start any token", "indent with spaces"),
        ("version: 1", "version:\xa01", 2, "mapping values are not allowed", "no-break spaces"),
        ("{tool: save_note}", "{}", 7, "names no call", "add `tool`"),
        ("{tool: save_note}", "{http: /notes}", 7, "not a method and a path", "POST /tickets"),
        ("{tool: save_note}", "{tool: a, when: after.note.exists}", 7, "`after` cannot be used", "`args`"),
        ("note: {from: work", "note: {from: wrok", 9, "no source wrok", "did you mean work?"),
        ("{{ args.title }}", "{{ args.title", 9, "never closed", "CEL"),
        ("{tool: save_note}", "save_note", 7, "expected a mapping", "keys such as tool"),
        ("path: out.json}", "path: {{ args.p }}}", 15, "not plain text", "quote a value"),
        (EXPECT, "after.note.text = args.body", 11, "Syntax error", "=="),
        (EXPECT, "len(after.note.text) > 0", 11, "undeclared reference", "size()"),
        (EXPECT, "after.note.text ==", 11, "Syntax error", "CEL"),
        (EXPECT, "after.note.text == arg.body", 11, "undeclared reference to 'arg.body'", "`args`"),
        (EXPECT, "after.nota.text == args.body", 11, "after.nota is not observed", "did you mean note?"),
        (EXPECT, "after.note.txt == args.body", 11, "no field txt", "did you mean text?"),
        (EXPECT, "args.body != ''", 10, "never reads `after`", "after.NAME"),
        (EXPECT, "after.note.text == result.text", 10, "only with `result`", "`args`"),
        (EXPECT, "args[after.note.text] == 1", 10, "only as a key or an index", "after.NAME itself"),
        (EXPECT, f"{EXPECT} || after.note.text == result.text", 10, "only with `result`", "`args`"),
        ("version: 1", "%YAML 1.3\n---\nversion: 1", 1, "not supported", "correct"),
        ("after.out.exists", "after.out.text == args.body", 17, "`args` cannot be used", "`before`"),
        ("{from: work, path: out.json}", "{from: upstream, tool: get}", 15, "gate has none", "of its own"),
        ("out.json", "'${API_TOKEN}'", 13, "stored in the ledger", "move the secret"),
    ],
)
def test_a_mistake_gets_its_line_its_cause_and_a_fix(path, old, new, line, cause, fix):
    path.write_text(GOOD.replace(old, new, 1))

    with pytest.raises(ConfigError) as raised:
        load(path, environ={"API_TOKEN": "s3cr3t-value"})

    (problem,) = raised.value.problems
    assert (problem.file, problem.line) == (str(path), line)
    assert cause in problem.cause
    assert fix in problem.fix


def test_check_prints_all_errors_at_once_and_exits_with_2(path):
    path.write_text(GOOD.replace("budget", "budgit").replace("after.out", "after.in"))

    done = effectcheck("check", "-c", path)

    assert done.returncode == 2
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == [f"{path}:2", "  fix", f"{path}:17", "  fix"]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.encode("utf-16-be"),
        GOOD.replace("\n", "\r\n").encode(),
        ("---\n" + GOOD.replace("\n", "  \n\n")).encode(),
    ],
    ids=["BOM", "UTF-16", "UTF-16 with no BOM", "CRLF", "other spacing"],
)
def test_a_config_reads_the_same_however_it_was_saved(path, saved):
    path.write_text(GOOD)
    plain = load(path)
    path.write_bytes(saved)

    config = load(path)

    assert config.settings == plain.settings
    assert [(o.name, o.digest) for o in config.obligations] == [(o.name, o.digest) for o in plain.obligations]


def test_a_config_in_another_encoding_says_so(path):
    path.write_bytes(GOOD.encode("latin-1"))
    with pytest.raises(ConfigError, match=r":13: the text is not UTF-8"):
        load(path)


def test_a_variable_fills_a_value_and_is_never_yaml(path):
    path.write_text("version: 1\nrun: ${NAME}\nbudget: ${SLOW:-4s}\nledger: $${kept}.db\n")

    settings = load(path, environ={"NAME": "a\nmode: shadow"}).settings

    assert (settings.run, settings.mode, settings.budget) == ("a\nmode: shadow", "enforce", 4)
    assert settings.ledger == str(path.parent / "${kept}.db")


def test_projects_in_folders_of_one_name_get_runs_of_their_own(tmp_path):
    for parent in "ab":
        (tmp_path / parent / "shop").mkdir(parents=True)
        (tmp_path / parent / "shop/c.yaml").write_text("version: 1")
    first, second = (load(tmp_path / parent / "shop/c.yaml").settings.run for parent in "ab")
    assert first.startswith("shop") and first != second


def test_a_flag_beats_a_variable_which_beats_the_config(path):
    path.write_text("version: 1\nrun: written\n")

    def run(*flags, **env):
        return effectcheck("gate", "--json", "-c", path, *flags, env=env).stdout

    assert '"written"' in run()
    assert '"variable"' in run(EFFECTCHECK_RUN="variable")
    assert '"flag"' in run("--run", "flag", EFFECTCHECK_RUN="variable")


def test_the_schema_accepts_a_good_config_and_rejects_a_misspelt_one():
    schema = config_schema()
    jsonschema.validate(YAML(typ="safe").load(GOOD), schema)
    for old, new in (("budget", "budgit"), ("root:", "rot:"), ("match:", "matches:")):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(YAML(typ="safe").load(GOOD.replace(old, new)), schema)


@pytest.mark.parametrize(
    "condition",
    [
        "!after.note.exists",
        "! after.note.exists",
        "!(after.note.size == 0)",
        "!has(after.note.text) == args.keep",
        "!before.note.exists && after.note.exists",
        "!after.note.exists || after.note.size == 0",
        "!!before.note.exists && after.note.exists",
        "!math.isNaN(args.size) && after.note.exists",
        "![0].exists(n,n==args.size) && after.note.exists",
        '!"a".matches(after.note.text)',
        "! true == after.note.exists",
    ],
)
def test_an_unquoted_negation_is_not_lost_as_a_yaml_tag(path, condition):
    path.write_text(GOOD.replace(EXPECT, f"{condition}  # gone"))

    (witness,) = load(path).rules[0].postcondition.witnesses

    assert [expectation.that.text for expectation in witness.expectations] == [condition]


@pytest.mark.parametrize("tagged", ["!!str after.note.exists", "!cel after.note.exists", "! 'after.note.exists'"])
def test_a_real_yaml_tag_is_no_negation(path, tagged):
    path.write_text(GOOD.replace(EXPECT, tagged))

    (witness,) = load(path).rules[0].postcondition.witnesses

    assert [expectation.that.text for expectation in witness.expectations] == ["after.note.exists"]
