"""What waits, and for whom."""

import shlex

from tests.support.sandbox import Repo
from tests.support.team import Team, waiting


def test_it_lists_worktrees_local_branches_and_every_remote_oldest_first(team, sandbox):
    for item in ("zebra", "local", "forked", "tree"):
        team.offer(item)
    bob = team.reviewer()
    bob.git("branch", "--no-track", "work/local", "origin/work/local")
    bob.git("worktree", "add", "-q", "../tree", "work/tree")
    bob.git("remote", "add", "fork", team.author.path)
    bob.git("fetch", "-q", "fork", "work/forked")
    for item in ("local", "forked"):
        bob.git("branch", "-qdr", f"origin/work/{item}")

    assert waiting(bob) == [
        ("zebra", "origin/work/zebra", "review"),
        ("local", "work/local", "review"),
        ("forked", "fork/work/forked", "review"),
        ("tree", "work/tree", "review"),
    ]
    items = bob.json("inbox")["items"]
    assert [item["since"] for item in items] == sorted(item["since"] for item in items)
    for item in items:
        bob.gitloop(*shlex.split(item["command"])[1:], "--approve", "--yes")
    assert waiting(bob, "--all") == []


def test_it_leaves_out_what_i_may_not_decide_or_have_decided(sandbox):
    team = Team(sandbox, "approval: {quorum: 2, signers: [bob@example.com, carol@example.com]}").offer()
    bob, carol, mallory = map(team.reviewer, ("bob", "carol", "mallory"))
    fix = [("fix", "origin/work/fix", "review")]
    assert (waiting(team.author), waiting(mallory), waiting(mallory, "--all"), waiting(bob)) == ([], [], fix, fix)
    assert "1 item waits for other people" in team.author.gitloop("inbox").out

    bob.gitloop("review", "--approve", "--yes", "--push")
    assert (waiting(bob), waiting(bob, "--all"), waiting(carol, "--fetch")) == ([], fix, fix)
    assert bob.json("review", "fix", "--approve", "--yes", code=1)["error"] == "nothing-to-sign"

    team.rework({"src/fix.py": "three = 3\n"})
    assert (waiting(bob), waiting(bob, "--fetch")) == ([], fix)


def test_a_side_branch_s_old_copy_neither_hides_the_item_nor_waits_in_its_place(team):
    team.offer()
    for side in ("aaa", "zzz"):
        team.author.git("push", "-q", "origin", f"HEAD:refs/heads/{side}")
    bob = team.reviewer()
    assert waiting(bob) == [("fix", "origin/work/fix", "review")]
    bob.gitloop("review", "--reject", "-m", "No", "--yes", "--push")
    assert waiting(bob) == []


def test_a_branch_that_has_carried_the_item_further_is_the_one(team):
    team.offer()
    bob = team.reviewer()
    bob.gitloop("review", "--reject", "-m", "No", "--yes", "--push")
    team.author.git("pull", "-q")
    team.author.git("switch", "-qc", "second-try")
    team.rework({"src/fix.py": "three = 3\n"})
    assert waiting(bob, "--fetch") == [("fix", "origin/second-try", "review")]


def test_copies_that_have_parted_are_both_listed_and_must_be_named(team):
    team.offer()
    bob = team.reviewer()
    bob.git("switch", "-q", "work/fix")
    bob.gitloop("reject", "-m", "Mine", "--yes")
    bob.write("src/fix.py", "mine = 1\n")
    bob.gitloop("complete")
    bob.commit()
    team.author.gitloop("reject", "-m", "Theirs", "--yes")
    team.rework({"src/fix.py": "theirs = 1\n"})
    commands = {item["command"] for item in bob.json("inbox", "--fetch")["items"]}
    assert commands == {"gitloop review work/fix", "gitloop review origin/work/fix"}
    assert bob.json("review", "fix", code=2)["error"] == "ambiguous-branch"


def test_an_item_that_has_landed_waits_no_more_on_its_old_branch(team):
    team.offer()
    bob = team.reviewer()
    team.author.gitloop("approve", "--yes")
    team.author.commit()
    team.author.gitloop("land", "--squash")
    team.author.git("push", "-q", "origin", "main")
    reply = bob.json("inbox", "--fetch")
    assert (reply["items"], reply["branchesWithoutItems"]) == ([], [])
    assert bob.json("review", "fix", code=1)["error"] == "item-landed"


def test_work_that_is_not_committed_is_listed_with_the_command_that_signs_it_in_place(team, sandbox):
    author = team.author
    author.git("worktree", "add", "-q", "-b", "work/login", "../login")
    Repo(sandbox, sandbox.root / "login").gitloop("start", "login")
    (item,) = author.json("inbox")["items"]
    assert item["command"] == "cd ../login && gitloop select login"
    assert author.json("review", "login", code=1)["error"] == "not-reviewable"
    assert "cd ../login" in author.gitloop("review").out


def test_a_remote_that_cannot_be_reached_is_said_and_hides_nothing(team):
    bob = team.reviewer()
    team.offer()
    bob.git("remote", "add", "gone", team.sandbox.root / "gone.git")
    reply = bob.json("inbox", "--fetch", code=2)
    assert ([item["id"] for item in reply["items"]], reply["notices"][0]["rule"]) == (["fix"], "fetch-failed")


def test_status_next_and_start_know_a_fetched_item_on_any_branch(team):
    team.author.git("switch", "-qc", "topic")
    team.author.gitloop("start", "login")
    bob = team.push().reviewer()
    assert bob.json("status")["otherBranches"] == ["origin/topic"]
    assert "`gitloop review login`" in bob.gitloop("next", "login", code=2).err
    refused = bob.gitloop("start", "login", code=1).err
    assert "[item-exists]" in refused and "`git switch topic`" in refused
    assert bob.git("branch", "--format=%(refname:short)").out == "main\n"


def test_a_commit_that_leaves_out_a_new_item_is_told_to_stage_it(repo):
    repo.git("switch", "-qc", "mine")
    repo.gitloop("start", "fix")
    repo.write("src/app.py", "x = 1\n")
    said = repo.git("commit", "-am", "Fix", code=1).err
    assert "git add :/docs/specs/fix" in said and "gitloop start" not in said


def test_someone_who_is_not_listed_is_told_why_nothing_waits(sandbox):
    repo = sandbox.governed(hooks=False).be("bob")
    for command in ("inbox", "review"):
        assert [notice["rule"] for notice in repo.json(command, code=0)["notices"]] == ["unlisted-key"]
    assert repo.be("alice").json("inbox")["notices"] == []
