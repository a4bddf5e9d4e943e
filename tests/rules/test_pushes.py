"""The push rule, and the change that brings the policy."""

import pytest

APP = "src/app.py"


def add_policy(repo):
    repo.write(".gitloop/config.yaml", "version: 1\nid: fresh\nbase: main\n")
    repo.write(".gitloop/allowed_signers", repo.sandbox.signer_line("alice"))
    repo.write("Makefile", "check:\n")
    repo.gitloop("hooks", "install")


@pytest.fixture
def existing(sandbox):
    """A repository from before the policy."""
    repo = sandbox.empty()
    repo.write(APP, "old = 1\n")
    repo.commit("Old work")
    return repo


def test_several_refs_a_tag_and_a_deletion(repo):
    origin = repo.publish()
    repo.git("switch", "-qc", "good")
    repo.write(APP, "good\n")
    repo.signoff()
    repo.git("switch", "-qc", "unsigned", "main")
    repo.write(APP, "bad\n")
    repo.commit("Code", "--no-verify")
    repo.write("docs/specs/idea/notes.md", "A tip that only edits a spec.\n")
    repo.commit("Notes")
    repo.git("tag", "-am", "A tag", "v1")
    said = repo.git("push", "-q", "origin", "good", "unsigned", code=1).err
    assert "push to unsigned refused" in said and "push to good" not in said
    assert "push to main refused" in repo.git("push", "-q", "origin", "unsigned:main", code=1).err
    assert repo.git("push", "-q", "origin", "good", "good:main", "v1", "HEAD:refs/notes/x").text == ""
    assert repo.git("push", "-q", "origin", ":good", ":v1").text == ""
    assert origin.git("for-each-ref", "--format=%(refname)").out.split() == ["refs/heads/main", "refs/notes/x"]


def test_a_protected_branch_is_not_deleted_rewound_or_changed_unsigned(sandbox):
    repo = sandbox.governed(config="protected: ['release/*']")
    repo.write(APP, "signed\n")
    repo.signoff()
    repo.publish()
    repo.git("push", "-q", "origin", "main:release/1")
    assert "[branch-deleted]" in repo.git("push", "origin", ":release/1", code=1).err
    assert "[branch-rewound]" in repo.git("push", "-f", "origin", "main~:refs/heads/main", code=1).err
    repo.write(APP, "unsigned\n")
    repo.commit("Code", "--no-verify")
    for branch in ("release/1", "release/2"):
        assert "[no-work-item]" in repo.git("push", "origin", f"main:{branch}", code=1).err


def test_the_first_commit_and_the_first_push(sandbox):
    repo, origin = sandbox.empty(), sandbox.empty("origin.git", "--bare")
    add_policy(repo)
    repo.write(APP, "first = 1\n")
    assert "[set-up]" in repo.commit("First").err
    repo.write(APP, "second = 2\n")
    assert "[no-work-item]" in repo.commit(code=1).err
    repo.signoff()
    repo.gitloop("check", "--base", "0" * 40)
    repo.write(APP, "third = 3\n")
    repo.commit("Unsigned", "--no-verify")
    assert "[no-work-item]" in repo.git("push", origin.path, "main", code=1).err
    repo.git("push", "-q", origin.path, "main~:refs/heads/main")


@pytest.mark.parametrize("branch", ["main", "adopt"])
def test_set_up_in_an_existing_repository(existing, branch):
    existing.publish()
    existing.git("switch", "-qC", branch)
    add_policy(existing)
    assert "[set-up]" in existing.commit("Set up").err
    assert "[set-up]" in existing.gitloop("check", "--base", "origin/main").text
    existing.git("push", "-q", "origin", branch)


def test_code_does_not_ride_on_the_set_up(existing):
    existing.git("switch", "-qc", "adopt")
    add_policy(existing)
    existing.write(APP, "smuggled = 1\n")
    assert "[no-work-item]" in existing.commit(code=1).err
    existing.commit("Set up", "--no-verify")
    findings = existing.json("check", "--base", "main", code=1)["findings"]
    assert {finding["path"] for finding in findings} == {APP}


def test_a_branch_from_before_the_policy_cannot_bring_its_own(sandbox, existing):
    existing.git("branch", "release/1")
    existing.write(".gitloop/config.yaml", "version: 1\nid: real\nbase: main\nprotected: ['release/*']\n")
    existing.write(".gitloop/allowed_signers", sandbox.signer_line("alice"))
    existing.commit("Set up")
    existing.be("mallory").git("switch", "-qc", "topic", "release/1")
    existing.write(".gitloop/config.yaml", "version: 1\nid: own\nbase: main\n")
    existing.write(".gitloop/allowed_signers", sandbox.signer_line("mallory"))
    existing.commit("Another policy")
    existing.write(APP, "changed\n")
    existing.signoff("Mine", "--base", "HEAD")
    assert "[untrusted-record]" in existing.gitloop("check", "--base", "release/1", code=1).text
