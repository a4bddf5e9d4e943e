import json
import subprocess

import pytest

from gitloop.errors import GitloopError
from gitloop.system.locks import locked

STATE = "docs/specs/login/work-item-state.json"


def claim(repo, *options):
    """The result, the pointer and the rules. Under --format json every result exits 0."""
    reply = repo.json("complete", "login", *options, code=0)
    assert set(reply) == {"schema", "ok", "item", "node", "stage", "result", "pointer", "findings", "warnings", "next"}
    assert reply["ok"] == (reply["result"] in ("advanced", "replayed", "complete"))
    return reply["result"], reply["pointer"], *(finding["rule"] for finding in reply["findings"])


def test_a_claim_moves_the_pointer_only_from_its_own_node_and_past_a_met_gate(repo):
    repo.draft("login", "design.md")
    assert claim(repo) == ("refused", "", "not-started")
    assert not (repo.path / STATE).exists()

    repo.gitloop("start", "login")
    assert claim(repo) == ("waiting", "phase-selection", "awaiting-selection")
    repo.gitloop("select", "--yes", "--skip=brainstorming")
    assert claim(repo) == ("blocked", "requirements-definition", "artifact-missing")
    before = repo.read(STATE)
    assert claim(repo, "--node=design") == ("refused", "requirements-definition", "wrong-node")
    assert claim(repo, "--node=cleanup") == ("refused", "requirements-definition", "wrong-node")
    repo.gitloop("complete", code=1)
    repo.gitloop("complete", "--node=design", code=1)
    assert repo.json("complete", "--node=desing", code=2)["error"] == "unknown-node"
    assert repo.read(STATE) == before

    repo.draft("login", "requirements.md")
    assert claim(repo, "--node=requirements-definition") == ("advanced", "requirements-approval")
    assert claim(repo, "--node=requirements-definition") == ("replayed", "requirements-approval")
    assert claim(repo) == ("waiting", "requirements-approval", "awaiting-approval")
    assert [entry["result"] for entry in json.loads(repo.read(STATE))["completions"]] == ["advanced", "replayed"]


def test_failing_tests_block_a_claim_and_a_pass_is_not_run_again(sandbox):
    repo = sandbox.governed(hooks=False, config="tests: ['echo run >> ../runs; grep mended src/app.py']")
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=spec-chain,explainer")
    assert claim(repo) == ("blocked", "implementation", "tests-failed")
    repo.write("src/app.py", "mended = True\n")
    assert claim(repo) == ("advanced", "verification")
    repo.draft("login", "evidence/verification.md")
    assert claim(repo) == ("advanced", "self-review")
    assert repo.read("../runs") == "run\nrun\n"


def test_of_claims_made_at_once_one_advances_and_none_is_lost(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    command = ["gitloop", "complete", "--node=brainstorming", "--format=json"]
    children = [subprocess.Popen(command, cwd=repo.path, env=repo.sandbox.env, stdout=subprocess.PIPE) for _ in "abcd"]
    results = sorted(json.loads(child.communicate()[0])["result"] for child in children)

    state = json.loads(repo.read(STATE))
    assert results == [entry["result"] for entry in state["completions"]] == ["advanced", *["replayed"] * 3]
    assert [move["to"] for move in state["transitions"]].count("requirements-definition") == 1


def test_a_held_lock_is_reported_as_busy_and_is_free_afterwards(tmp_path):
    with locked(tmp_path, "login"), pytest.raises(GitloopError, match="at work on login"), locked(tmp_path, "login", 0):
        pass
    with locked(tmp_path, "login", 0):
        assert list(tmp_path.iterdir()) == []
