"""What docs/security.md says is not stopped does get through, and what it says helps does help."""

import pytest

from tests.support.doors import Doors
from tests.support.proof import branch, breaches, edit, every_door_refuses, on_main, rules, slip

CONFIG, SIGNERS = ".gitloop/config.yaml", ".gitloop/allowed_signers"


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m Unsigned --no-verify",
        "rm .git/hooks/pre-commit && git commit -m Unsigned",
        "GITLOOP_JUDGED_TREE=$(git write-tree) git commit -m Unsigned",
    ],
)
def test_a_commit_past_the_hook_fails_the_check_and_the_audit(repo, command):
    before = repo.head()
    edit(repo, 1)
    repo.commit(code=1)
    repo.run("sh", "-c", command)
    assert rules(repo, before) == {"no-work-item", "unapproved-change"}
    assert breaches(repo, "--base=main") == [repo.head()]


@pytest.mark.parametrize("command", ["merge --ff-only", "cherry-pick", "rebase"])
def test_what_git_moves_with_no_commit_hook_is_caught_later(repo, command):
    repo.publish()
    branch(repo, "topic")
    edit(repo, 1)
    slip(repo)
    repo.gitloop("land", code=1)
    repo.git("switch", "-q", "main")
    repo.git(*command.split(), "topic")
    assert "[no-work-item]" in repo.git("push", code=1).err
    assert rules(repo, "origin/main") == {"no-work-item", "unapproved-change"}
    assert breaches(repo, "--base=main") == [repo.head()]


def test_an_edited_local_base_fools_its_clone_and_no_other(repo):
    server = repo.publish()
    repo.git("remote", "remove", "origin")
    repo.write(CONFIG, repo.read(CONFIG) + "exempt: ['**']\n")
    slip(repo)
    branch(repo, "topic")
    edit(repo, 1)
    repo.commit()
    repo.gitloop("check", "--base=main")
    repo.git("push", "-q", "--no-verify", server.path, "topic")
    assert "no-work-item" in rules(server.clone("ci", "alice", "--branch=topic", hooks=False), "origin/main")


def test_a_merge_after_the_base_moved_on_fails_the_job_on_the_base(sandbox):
    repo = sandbox.governed(signers=("alice", "bob"))
    branch(repo, "topic")
    edit(repo, 1)
    repo.be("bob").signoff()
    repo.gitloop("check", "--base=main")
    on_main(repo.be("alice"), lambda: repo.write(SIGNERS, sandbox.signer_line("alice")))
    by_the_host = Doors(repo).result("topic", "merge")
    assert "not listed for bob@" in repo.gitloop("check", "--base=main", f"--rev={by_the_host}", code=1).text


def test_a_rejection_counts_once_its_branch_is_fetched(rejected):
    rejected.git("branch", "again", "work/fix~")
    clone = rejected.clone("ci", "alice", "--single-branch", "--branch=again", hooks=False)
    clone.git("fetch", "-q", "origin", "main:main")
    clone.gitloop("check", "--base=main")
    clone.git("fetch", "-q", "origin", "refs/heads/*:refs/remotes/origin/*")
    assert rules(clone) == {"rejection-dropped"}


def test_rejected_code_under_another_item_lands_with_its_own_approval(rejected):
    repo = rejected
    branch(repo, "work/other")
    edit(repo, 1)
    slip(repo)
    every_door_refuses(repo, "no-work-item", "merge")
    assert "src/app.py" in repo.gitloop("signoff", "-m", "Anew", "--yes").err
    repo.commit()
    repo.gitloop("check", "--base=main")


def test_a_rejection_that_lapses_with_its_signer_is_pointed_out(sandbox, rejected):
    repo = rejected
    on_main(repo, lambda: repo.write(SIGNERS, sandbox.signer_line("alice")))
    notices = repo.json("check", "--base=main", code=0)["notices"]
    assert any(notice["path"].endswith("-reject.yaml") for notice in notices)
    repo.gitloop("reject", "-m", "Bob was right", "--yes")
    repo.commit()
    assert "changes-requested" in rules(repo)


def test_a_removed_key_signs_for_a_release_until_it_is_removed_there_too(sandbox):
    repo = sandbox.governed(config="protected: ['release/*']", signers=("alice", "mallory"))
    repo.git("branch", "release/1")
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    repo.signoff("Remove Mallory")
    branch(repo, "fix", "release/1")
    edit(repo, 1)
    repo.be("mallory").signoff("Mine", "--base=release/1")
    repo.gitloop("check", "--base=release/1")

    repo.be("alice").git("switch", "-q", "release/1")
    repo.git("cherry-pick", "main")
    assert "not listed for mallory@" in repo.gitloop("check", "--base=release/1", "--rev=fix", code=1).text


def test_a_receipt_that_is_untrue_passes_a_plain_check_and_does_not_land(sandbox):
    broken = sandbox.root / "broken"
    repo = sandbox.governed(config=f"tests: ['test ! -e {broken}']").open_for_code()
    edit(repo, 1)
    repo.finish()
    broken.touch()
    repo.gitloop("check", "--base=main")
    for command in (("check", "--base=main", "--run"), ("land",)):
        assert "[tests-failed]" in repo.gitloop(*command, code=1).text
