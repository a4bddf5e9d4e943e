"""Work for a release branch is reviewed and landed as that, and not as work for the base."""

from tests.support.proof import APP, edit, signed_by
from tests.support.team import waiting

RELEASES = "protected: ['release/*']\napproval: {quorum: 2}"


def test_a_fix_for_a_release_does_not_land_on_the_base_unasked(team):
    repo = team(RELEASES)
    repo.git("switch", "-qc", "release/1")
    repo.write("VERSION", "1.0.1\n")
    signed_by(repo, "alice", "bob", message="Release")
    repo.git("switch", "-qc", "hot")
    edit(repo, 1)
    signed_by(repo, "alice", "bob")
    main = repo.head("main")
    assert "`gitloop land hot --base release/1`" in repo.gitloop("land", code=1).text
    repo.gitloop("land", "hot", "--base", "release/1")
    assert repo.head("main") == main
    repo.gitloop("land", "release/1")
    assert repo.git("show", "main:VERSION").out == "1.0.1\n"


def test_a_first_backport_that_conflicts_waits_for_its_second_person(team):
    repo = team(RELEASES)
    repo.git("switch", "-q", "main")
    repo.git("branch", "release/1")
    edit(repo, 1)
    signed_by(repo, "alice", "bob", message="Earlier")
    edit(repo, 2)
    item = signed_by(repo, "alice", "bob", message="Fix")
    repo.git("switch", "-qc", "backport", "release/1")
    repo.git("cherry-pick", "main", code=1)
    repo.git("restore", "--source=release/1", "--staged", "--worktree", APP)
    edit(repo, 2)
    repo.git("add", "-A")
    assert "for a backport of this one, give --base" in repo.gitloop("approve", item, "--yes", code=1).text
    repo.gitloop("approve", item, "--yes", "--base=release/1")
    repo.commit()
    assert waiting(repo.be("bob")) == [(item, "backport", "review")]
    repo.gitloop("review", "backport", "--approve", "--yes")
    repo.gitloop("land", "--base=release/1")
