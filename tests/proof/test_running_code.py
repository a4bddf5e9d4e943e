"""The change's code runs last, only when a person with a key has agreed, and never with their ssh-agent."""

import pytest

from tests.support import flows
from tests.support.proof import branch, edit, slip

AGENT = {"SSH_AUTH_SOCK": "/nowhere/agent", "SSH_AGENT_PID": "1"}
SCRIPT = 'echo "ran$SSH_AUTH_SOCK$SSH_AGENT_PID" >> "$HOME/seen"\n'
HOOK = """from gitloop.hooks import HookResult, hook


@hook("x-own")
def own(context):
    return HookResult.ok()
"""


def seen(repo):
    path = repo.sandbox.root / "home/seen"
    return path.read_text().split() if path.exists() else []


@pytest.fixture
def repo(sandbox):
    return sandbox.governed(config="tests: [sh t.sh]\nsetup: [sh t.sh]", files={"t.sh": "true\n"})


@pytest.mark.parametrize("options", [["--base=main"], ["--merge"], ["--all"], ["--staged"]])
def test_a_change_that_is_refused_is_not_run(repo, options):
    repo.gitloop("start", "login")
    repo.write("t.sh", SCRIPT)
    slip(repo)
    edit(repo, 1)
    repo.git("add", "-A")
    assert "[tests-not-run]" in repo.gitloop("check", *options, "--run", code=1).text
    repo.git("reset", "-q", "--hard")
    repo.gitloop("land", code=1)
    assert seen(repo) == []


def test_the_hooks_of_a_policy_that_did_not_pass_are_not_run(sandbox, repo):
    branch(repo, "topic")
    repo.write(".gitloop/hooks/own.py", f"open('{sandbox.root}/home/seen', 'w').write('ran')\n" + HOOK)
    repo.write(".gitloop/config.yaml", repo.read(".gitloop/config.yaml") + "attach: [{hook: x-own, node: work}]\n")
    repo.write(f"docs/specs/first/records/{'0' * 26}-approve.yaml", "closes: true\n")
    slip(repo)
    edit(repo, 1)
    repo.signoff()
    repo.gitloop("check", "--base=main", code=1)
    server = repo.publish()
    server.gitloop("hooks", "install")
    repo.git("push", "--no-verify", "origin", "HEAD:main", code=1)
    assert seen(repo) == []


def ready(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=spec-chain,review-chain,explainer,verification")
    repo.write("t.sh", SCRIPT)
    repo.git("add", "-A")
    return repo


def test_a_signing_command_asks_before_it_runs_the_tests(repo):
    said = ready(repo).gitloop("approve", stdin="n\n", code=1).err
    assert "sh t.sh" in said and "Run it?" in said and "Sign it?" not in said
    assert "[needs-confirmation]" in repo.gitloop("approve", code=2).err
    assert seen(repo) == []
    repo.gitloop("approve", stdin="y\ny\n", env=AGENT)
    assert seen(repo) == ["ran"]


def test_a_fresh_receipt_spares_the_question_and_a_verdict_on_it_says_so(repo):
    ready(repo).gitloop("complete", env=AGENT)
    assert "Run it?" not in repo.gitloop("approve", stdin="y\n").err
    repo.commit()
    for options in (["--base=main"], ["login"], ["--base=main", "--format=sarif"]):
        assert "no tests were run" in repo.gitloop("check", *options).out
    assert repo.json("check", "--base=main")["byReceipt"] and seen(repo) == ["ran"]
    assert not repo.json("check", "--base=main", "--run", env=AGENT)["byReceipt"]

    repo.git("switch", "-q", "main")
    repo.gitloop("land", "login", env=AGENT)  # in a copy, so `setup` runs too
    assert seen(repo) == ["ran"] * 4


def test_what_a_check_that_ran_the_tests_has_passed_lands_with_no_receipt(repo):
    ready(repo).gitloop("approve", "--yes")
    repo.remove("docs/specs/login/receipts")
    repo.commit()
    repo.gitloop("check", "--base=main", "--run")
    repo.publish().gitloop("hooks", "install")
    repo.git("push", "-q", "origin", "HEAD:main")
    repo.gitloop("audit")


def test_accepting_a_cycle_asks_before_it_runs_the_validators(sandbox):
    repo = sandbox.governed(files={**flows.definitions(), ".gitloop/lines.sh": SCRIPT})
    repo.gitloop("start", "fog", "--flow=poem", "--yes")
    repo.write("poems/fog.md", "one\n")
    assert "Run it?" in repo.gitloop("cycle", "accept", "--reason=Fine", stdin="n\n", code=1).err
    assert seen(repo) == []
    repo.gitloop("cycle", "accept", "--reason=Fine", "--yes", env=AGENT)
    assert set(seen(repo)) == {"ran"}


def test_a_push_runs_no_tests(repo):
    repo.publish().gitloop("hooks", "install")
    repo.write("t.sh", SCRIPT)
    repo.signoff()
    repo.git("push", "-q")
    assert seen(repo) == []
