"""What reaches a validator, and what is made of its output and exit status."""

import os
import shlex

import pytest

from gitloop.actions.cycles.validators import validate
from gitloop.formats.globs import translate
from gitloop.git.snapshot import TreeEntry
from gitloop.loops.cycles.model import ArtefactType, Law, Validator
from gitloop.trust.path_rules import Globs
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.feedback import NewFeedback
from tests.support.flows import SHORT, Poem

TAG, BLOB = "law:short:lines", TreeEntry("100644", "0" * 40)
NAMES = ["a b.md", "café.md", "it's.md", '"q".md', "$(touch made).md", "`touch made`;*.md", "{pattern}.md", "\\1\n.md"]
ROW = '{"file": "a.md", "text": "long"}'


@pytest.fixture
def run(tmp_path):
    def run(command, files=("a.md",), deleted=(), timeout=60, **keys):
        law = Law("short", "", (Validator("short", "lines", command, **keys),))
        kind = ArtefactType("poem", Globs(("*.md",), tuple(translate("*.md"))), laws=(law,))
        steps = [Step(name, None, BLOB) for name in files] + [Step(name, BLOB, None) for name in deleted]
        return validate(kind, steps, str(tmp_path), timeout, lambda _: None)

    return run


def prints(*lines, code=0):
    return f"printf '%s\\n' {shlex.join(lines)}; exit {code}"


@pytest.mark.parametrize(
    "command",
    [
        r"printf '%s\0' {files} > got",
        r"""printf '%s\0' "{files}" > got""",
        r"printf '%s\0' '{files}' > got",
        r"""for name in {files}; do printf '%s\0' "$name"; done > got""",
        r"(printf '%s\0' {files})>got",
        r"printf '%s\0' {files}|cat > got",
    ],
)
def test_names_arrive_as_plain_arguments(run, tmp_path, command):
    assert run(command, [*NAMES, "\udce9.md", "-n.md"], deleted=["gone.md"]) == ([], [])
    assert os.fsdecode((tmp_path / "got").read_bytes()).split("\0") == [*NAMES, "\udce9.md", "./-n.md", ""]
    assert os.listdir(tmp_path) == ["got"]


def test_placeholders_are_whole_words_and_many_files_come_in_turns(run, tmp_path):
    (tmp_path / "a.md").touch()
    run("echo {pattern} --x={files} > got")
    assert (tmp_path / "got").read_text() == "*.md --x={files}\n"
    run("echo {files} | wc -w >> counts", [f"{number}.md" for number in range(501)])
    assert (tmp_path / "counts").read_text().split() == ["500", "1"]


def test_with_only_deletions_a_validator_of_files_is_skipped_and_any_other_runs(run):
    assert run("false {files}", [], deleted=["a.md"]) == ([], [])
    assert len(run("false", [], deleted=["a.md"]).remarks) == 1


@pytest.mark.parametrize(
    ("command", "output"),
    [("true", "json"), (prints("3 passed", "  {'cached': 1}"), "auto"), (prints(ROW), "text"), ("echo x >&2", "json")],
)
def test_exit_0_with_no_finding_passes(run, command, output):
    assert run(command, output=output) == ([], [])


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("exit 1", "Too long."),
        (r"printf '\033[31mFAILED\033[0m\r\n'; echo why >&2; exit 2", "Too long.\nFAILED\nwhy"),
        (prints("FAILED", "{'a': 1}", code=1), "Too long.\nFAILED\n{'a': 1}"),
        (prints('{"Action": "fail"}', code=1), 'Too long.\n{"Action": "fail"}'),
    ],
)
def test_plain_output_of_a_failure_is_one_finding(run, command, text):
    assert run(command, failure_means="Too long.") == ([NewFeedback("a.md", TAG, text)], [])


def test_a_failure_on_several_files_is_about_the_whole_change(run):
    assert run("exit 3", ["a.md", "b.md"]).remarks == [NewFeedback(".", TAG, "`exit 3` exited with status 3")]


@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize("output", ["auto", "json"])
def test_each_json_line_is_a_finding_whatever_the_status(run, output, code):
    full = '{"file": "./b.md", "text": "wide", "location": "4:1", "severity": "warning", "more": 1}'
    assert run(prints(f" {ROW}", "", f"\t{full}\r", code=code), output=output) == (
        [NewFeedback("a.md", TAG, "long"), NewFeedback("b.md", TAG, "[warning] b.md:4:1 — wide")],
        [],
    )


@pytest.mark.parametrize(
    ("command", "keys", "said"),
    [
        ("./absent", {}, "status 127"),
        ("touch plain; ./plain", {}, "status 126"),
        ("kill -9 $$", {}, "signal 9"),
        ("sh -c 'kill -9 $$'; exit $?", {}, "status 137"),
        (prints(ROW, code=127), {}, "status 127"),
        ("sleep 60", {"timeout": 0.05}, "timed out"),
        ("exit 1", {"output": "json"}, "reported nothing"),
        (prints("fine"), {"output": "json"}, "not JSON"),
        (prints("Error", code=1), {"output": "json"}, "not JSON"),
        (prints(ROW, "rubbish"), {}, "not JSON"),
        (prints(ROW[:20]), {}, "not JSON"),
        (prints(ROW[:20], code=1), {}, "not JSON"),
        (prints(f"[{ROW}]"), {}, "without `file` and `text`"),
        (prints('{"file": "a.md"}'), {}, "without `file` and `text`"),
        (prints('{"file": "a.md", "text": " "}'), {}, "without `file` and `text`"),
        (prints(ROW.replace("a.md", "a.py"), code=1), {}, "not of the type poem"),
    ],
)
def test_a_validator_that_breaks_gives_no_verdict(run, command, keys, said):
    remarks, (fault,) = run(command, **keys)
    assert (remarks, fault.rule) == ([], "validator-broken")
    assert said in fault.message


def test_a_broken_validator_costs_no_pass_and_awkward_names_come_from_git_intact(sandbox):
    poem = Poem.started(sandbox, validator='"$HOME/check" {files}', max_iterations=1)
    for name in NAMES:
        poem.write(f"poems/{name}", SHORT)
    assert poem.complete() == "quench:draft"
    assert "validator-broken" in poem.gitloop("complete", "--format", "json", code=None).rules
    assert (poem.stage, poem.feedback) == ("quench:draft", [])

    poem.write("../home/check", '#!/bin/sh\nprintf "%s\\0" "$@" > "$HOME/got"\n').chmod(0o755)
    assert poem.complete() == "appraise:draft"
    assert set(poem.read("../home/got").split("\0")) == {"", *(f"poems/{name}" for name in NAMES)}
