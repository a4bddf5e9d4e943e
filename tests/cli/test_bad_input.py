"""One clear message, with the mend and the right exit status."""

import shutil

import pytest

from gitloop.limits import ARTIFACT_BYTES, DATA_BYTES
from tests.support import specs

CONFIG, POLICY = ".gitloop/config.yaml", "version: 1\nid: one\n"


@pytest.fixture
def repo(sandbox):
    return sandbox.governed(hooks=False)


def cannot_run(repo, command, rule, said, mend, **options):
    result = repo.gitloop(*command.split(), code=2, **options)
    message, hint = result.err.splitlines()
    assert result.out == ""
    assert message.startswith("gitloop: ") and message.endswith(f"[{rule}]") and said in message
    assert hint.startswith("hint: ") and mend in hint
    reply = repo.json(*command.split(), code=2, **options)
    assert (reply["ok"], reply["error"], len(reply["findings"])) == (False, rule, 1)


@pytest.mark.parametrize(
    ("more", "rule", "said", "mend"),
    [
        ("tests: [pytest\n", "bad-yaml", "config.yaml:3: not valid YAML", "quotes"),
        ("base:\xa0main\nafk: false\n", "bad-yaml", "config.yaml:3: not valid YAML", "no-break space"),
        ("exmept: []\n", "unknown-key", "config.yaml:3: unknown key `exmept`", "did you mean `exempt`?"),
        ("enforce: maybe\n", "bad-value", "config.yaml:3: `enforce` needs one of", "block, warn"),
        ("defaultLoop: adhok\n", "unknown-loop", "config.yaml: `defaultLoop`", "did you mean `adhoc`?"),
        ("tests: &a [x]\nsetup: *a\n", "bad-yaml", "config.yaml:3: anchors and aliases", "write the value out"),
        (
            f"tests: {'[' * 40}{']' * 40}\n",
            "too-large",
            "config.yaml:3: YAML is nested past the limit of 32",
            "flatten",
        ),
        ("#" * DATA_BYTES, "too-large", "4 MiB", ""),
    ],
    ids=["syntax", "pasted", "key", "value", "loop", "alias", "depth", "size"],
)
def test_a_policy_that_cannot_be_read(sandbox, more, rule, said, mend):
    repo = sandbox.governed(hooks=False, files={CONFIG: POLICY + more})
    cannot_run(repo, "start login", rule, said, mend)
    assert not (repo.path / "docs").exists()


def test_an_unknown_item_or_nothing_to_judge_is_no_pass(repo):
    cannot_run(repo, "check --all", "nothing-judged", "docs/specs/", "gitloop start")
    cannot_run(repo, "check --all --fail-on block", "nothing-judged", "docs/specs/", "gitloop start")
    cannot_run(repo, "check", "unknown-item", "names one work item", "gitloop start")
    repo.gitloop("start", "login")
    for command in ("check", "next", "complete", "approve", "status", "log", "graph show"):
        cannot_run(repo, f"{command} logn", "unknown-item", "docs/specs/logn/", "did you mean `login`?")
    cannot_run(repo, "start ../login", "bad-item-id", "../login", "letters")


def test_a_missing_base_a_shallow_clone_and_a_missing_ssh_keygen(repo, tmp_path):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    repo.commit()
    cannot_run(repo, "check --base dev", "missing-base", "`dev`", "git fetch origin dev")
    alone = repo.clone("alone", "alice", "--single-branch", hooks=False)
    cannot_run(alone, "check --base origin/main", "missing-base", "`origin/main`", "git fetch origin ")
    shallow = repo.clone("shallow", "alice", "--depth=1", "--no-single-branch", hooks=False)
    cannot_run(shallow, "check --base origin/main", "shallow-clone", "too shallow", "git fetch --unshallow")

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    only_git = {"PATH": str(tmp_path / "bin")}
    assert repo.json("check", "--recompute", env=only_git) == repo.json("check", "--recompute")
    cannot_run(repo, "select --yes", "missing-program", "ssh-keygen", "OpenSSH", env=only_git)
    assert repo.git("status", "--porcelain").out == ""

    repo.git("branch", "-D", "main")
    cannot_run(repo, "next", "missing-base", "`main`", "git fetch origin main")


def test_a_bad_file_blocks_its_own_item_alone(repo):
    good, state = specs.ARTIFACTS["requirements.md"], "work-item-state.json"
    bad = {
        "front": ("requirements.md", good.replace("draft", "a: b"), "front-matter", "not valid YAML"),
        "large": ("requirements.md", good + "x" * ARTIFACT_BYTES, "too-large", "2 MiB"),
        "deep": ("requirements.md", good + "\n" + "> " * 200 + "x\n", "too-large", "100"),
        "latin": ("requirements.md", (good + "é").encode("latin-1"), "encoding", "UTF-8"),
        "cut": (state, '{"version": 1,', "bad-json", "not valid JSON"),
        "empty": (state, "", "missing-key", "version"),
        "huge": (state, " " * (DATA_BYTES + 1), "too-large", "4 MiB"),
        "newer": (state, '{"version": 2, "item": "newer", "loop": "x", "pointer": "x", "more": 1}', "version", "newer"),
    }
    for item in ("good", *bad):
        repo.draft(item, "requirements.md")
    for item, (name, content, _, _) in bad.items():
        repo.write(f"docs/specs/{item}/{name}", content)

    found = {
        item["id"]: item["findings"] + item["nodes"][2]["findings"]
        for item in repo.json("check", "--all", code=1)["items"]
    }
    assert found.pop("good") == []
    for item, (name, _, rule, said) in bad.items():
        (finding,) = found[item]
        assert (finding["rule"], finding["path"]) == (rule, f"docs/specs/{item}/{name}")
        assert said in finding["message"] and finding["hint"]
    assert repo.gitloop("status").out.startswith("unreadable\n  cut    see `gitloop next cut`\n")
    assert repo.json("complete", "cut")["result"] == "refused"
    cannot_run(repo, "start cut", "bad-json", state, "delete it and run `gitloop start cut`")
    cannot_run(repo, "start newer", "version", state, "upgrade gitloop")
    repo.remove(f"docs/specs/cut/{state}")
    assert repo.json("start", "cut", code=0)["pointer"] == "phase-selection"
