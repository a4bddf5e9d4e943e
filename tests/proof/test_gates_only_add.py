"""With every gate broken so that it passes anything, the merge rule still refuses what no quorum signed."""

import pytest

from gitloop.trust.edits.approved_change import ApprovedChange
from tests.support.proof import APP, break_the_gates, edit, refusal, slip

PEOPLE = ("alice", "bob", "carol")
FOLDER = "docs/specs/fix"
SIGNERS = ".gitloop/allowed_signers"


@pytest.fixture
def repo(sandbox):
    repo = sandbox.governed(
        config="approval: {quorum: 2, signers: [alice@example.com, bob@example.com]}", signers=PEOPLE
    )
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    edit(repo, 1)
    repo.write(f"{FOLDER}/contract.yaml", "limit: 1\n")
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "Fix", "--yes")
    slip(repo, "Alice has signed")
    return repo


def second_signature(repo):
    repo.be("bob").gitloop("approve", "--yes")
    slip(repo, "Bob has signed")


def unapproved(repo):
    return {path for rule, path in refusal(repo) if rule == "unapproved-change"}


def test_a_signed_change_passes(repo, monkeypatch):
    second_signature(repo)
    break_the_gates(monkeypatch)
    repo.gitloop("check", "--base=main")


def test_the_gates_are_broken(repo, monkeypatch):
    """Otherwise the tests below would show nothing of the core."""
    break_the_gates(monkeypatch)
    monkeypatch.setattr(ApprovedChange, "uncovered", lambda self: [])
    repo.gitloop("check", "--base=main")


def test_one_signature_is_not_two(repo, monkeypatch):
    break_the_gates(monkeypatch)
    assert unapproved(repo) == {APP, f"{FOLDER}/contract.yaml"}


def rejected(repo):
    repo.gitloop("reject", "-m", "No", "--yes")


def signature_spoilt(repo):
    for record in repo.path.glob(f"{FOLDER}/records/*-approve.yaml"):
        repo.write(record, record.read_text().replace("comment: ''", "comment: edited"))


def key_added(repo):
    repo.write(SIGNERS, repo.read(SIGNERS) + repo.sandbox.signer_line("mallory"))


@pytest.mark.parametrize(
    ("deed", "path"),
    [
        (lambda repo: edit(repo, 2), APP),
        (lambda repo: repo.write("src/more.py", ""), "src/more.py"),
        (lambda repo: repo.git("restore", "--source=main", APP), APP),
        (lambda repo: repo.write(f"{FOLDER}/contract.yaml", "limit: 2\n"), f"{FOLDER}/contract.yaml"),
        (lambda repo: repo.write(f"{FOLDER}/run.py", ""), f"{FOLDER}/run.py"),
        (lambda repo: repo.write(f"{FOLDER}/.claude/notes.md", ""), f"{FOLDER}/.claude/notes.md"),
        (lambda repo: (repo.path / FOLDER / "design.md").symlink_to("contract.yaml"), f"{FOLDER}/design.md"),
        (rejected, APP),
        (signature_spoilt, APP),
        (key_added, SIGNERS),
    ],
)
def test_nothing_rides_on_an_approval(repo, monkeypatch, deed, path):
    second_signature(repo)
    deed(repo)
    slip(repo)
    break_the_gates(monkeypatch)
    assert path in unapproved(repo)


def test_a_signer_whom_the_rule_does_not_name_counts_for_nothing(repo, monkeypatch):
    monkeypatch.setattr("gitloop.actions.signing.session.SigningSession.require_admitted", lambda self, node: None)
    repo.be("carol").gitloop("approve", "--yes")
    slip(repo)
    break_the_gates(monkeypatch)
    assert APP in unapproved(repo)


def test_a_skip_counts_for_nothing_where_the_policy_requires_the_approval(sandbox, monkeypatch):
    repo = sandbox.governed()
    repo.gitloop("start", "quick")
    for module in ("actions.steer", "verdict.selection"):
        monkeypatch.setattr(f"gitloop.{module}.why_kept", lambda *arguments: None)
    repo.gitloop("select", "--skip=spec-chain,review-chain,explainer,verification,human-approval", "--yes")
    edit(repo, 1)
    slip(repo)
    assert unapproved(repo) == {APP}
