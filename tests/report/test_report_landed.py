"""What each decision of a landed item was worth on the day, however it landed."""

import pytest

from tests.report.scene import items, marks
from tests.support.specs import CODE

LANDINGS = {
    "merge": [("merge", "--no-ff", "-m", "Land", "work/fix")],
    "fast-forward": [("merge", "--ff-only", "work/fix")],
    "squash": [("merge", "--squash", "work/fix"), ("commit", "-m", "Land")],
}


def approve(repo, person, text):
    repo.write("src/app.py", CODE + text)
    repo.commit("Work", "--allow-empty")
    repo.be(person).signoff()


@pytest.mark.parametrize("way", LANDINGS)
def test_of_two_approvals_of_different_code_one_counted(sandbox, way):
    repo = sandbox.governed(hooks=False, signers=("alice", "bob"))
    repo.write("other.py", "")
    earlier, first = repo.signoff(), repo.head()
    repo.git("switch", "-qc", "work/fix")
    approve(repo, "bob", "one = 1\n")
    approve(repo, "alice", "one = 1\ntwo = 2\n")
    repo.git("switch", "-q", "main")
    for command in LANDINGS[way]:
        repo.git(*command)
    landing = repo.head()
    repo.write("src/app.py", "later = True\n")
    repo.signoff()

    found = items(repo)
    assert [found[name]["landing"]["commit"] for name in (earlier, "fix")] == [first, landing]
    assert items(repo) == found  # the second time, from the cache
    assert marks(repo, "fix") == [("bob", "stale"), ("alice", "counted")]
    assert [(file["path"], file["added"]) for file in found["fix"]["diff"]["files"]] == [("src/app.py", 2)]


def test_an_approval_that_git_merged_with_other_work_counted(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "work/fix")
    approve(repo, "alice", "last = 1\n")
    repo.git("switch", "-q", "main")
    repo.write("src/app.py", "first = 1\n" + CODE)
    repo.signoff()
    repo.git(*LANDINGS["merge"][0])
    assert marks(repo, "fix") == [("alice", "counted")]


def test_an_approval_of_other_code_than_was_pushed_did_not_count(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "work/fix")
    approve(repo, "alice", "one = 1\n")
    repo.write("src/app.py", "unread = True\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git(*LANDINGS["merge"][0])
    assert marks(repo, "fix") == [("alice", "stale")]


def test_records_are_verified_by_the_keys_of_their_day(sandbox):
    repo = sandbox.governed(hooks=False, signers=("alice", "bob"))
    repo.git("switch", "-qc", "work/fix")
    approve(repo, "bob", "one = 1\n")
    approve(repo, "alice", "one = 1\ntwo = 2\n")
    min(repo.path.glob("docs/specs/fix/records/*-approve.yaml.sig")).unlink()
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git(*LANDINGS["merge"][0])

    # Alice takes her own key off the list, in a commit before the one with her approval.
    repo.git("switch", "-qc", "work/leave")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("bob"))
    repo.commit()
    repo.signoff()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "work/leave")
    assert marks(repo, "fix") == [("bob", "untrusted"), ("alice", "counted")]
    assert marks(repo, "leave") == [("alice", "counted")]


def test_a_shallow_clone_names_no_commit_that_it_cannot_know(sandbox):
    repo = sandbox.governed(hooks=False)
    names = []
    for number in range(3):
        repo.write("src/app.py", f"number = {number}\n")
        names.append(repo.signoff())
    found = items(repo.clone("shallow", "alice", "--depth=2", hooks=False))
    assert [found[name]["approvals"][0]["state"] for name in names] == ["unjudged", "unjudged", "counted"]
    assert [found[name].get("landing", {}).get("commit") for name in names] == [None, None, repo.head()]
    assert [fault["rule"] for fault in found[names[0]]["faults"]] == ["shallow-clone"]


def test_a_branch_with_an_old_copy_or_none_shows_the_item_as_it_landed(sandbox):
    repo = sandbox.governed(hooks=False).open_for_code()
    repo.git("branch", "side")
    repo.git("branch", "older", "main")
    repo.finish()
    repo.gitloop("land")
    for branch in ("side", "older"):
        repo.git("switch", "-q", branch)
        assert marks(repo) == [("alice", "counted")] * 3
        assert "- [x] Check the password" in items(repo)["login"]["spec"]["files"][-1]["lines"]["new"]
