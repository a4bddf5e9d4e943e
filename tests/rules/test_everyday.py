"""What honest people do with git every day goes through the hooks, and then lands."""

import pytest

APP, LOGIN = "src/app.py", "docs/specs/login"


def edit(repo, number, value="'new'"):
    repo.replace(APP, f"line_{number} = {number}\n", f"line_{number} = {value}\n")


def lands(repo, base="main"):
    reply = repo.json("check", "--base", base, code=0)
    assert reply["items"], "nothing was judged"


def lands_in_a_fresh_clone(repo, base, *, without):
    clone = repo.clone("fresh", "alice", "--single-branch", hooks=False)
    clone.git("cat-file", "-e", without, code=1)
    lands(clone, repo.head(base))


def sign(repo, message="A small change"):
    repo.gitloop("signoff", "-m", message, "--yes")


def test_each_way_to_commit(repo):
    repo.git("switch", "-qc", "topic")
    edit(repo, 1)
    # These two commit through an index of their own, which is the one to judge.
    assert "[no-work-item]" in repo.git("commit", "-qam", "All", code=1).err
    assert "[no-work-item]" in repo.git("commit", "-qm", "Path", APP, code=1).err
    repo.git("add", APP)
    sign(repo)
    assert repo.git("commit", "-qam", "All").text == ""
    assert repo.git("commit", "-q", "--amend", "-m", "Reworded").text == ""
    lands(repo)

    edit(repo, 5)
    repo.git("add", APP)
    sign(repo, "And more")
    repo.git("commit", "-q", "--amend", "--no-edit")
    lands(repo)

    repo.git("switch", "-q", "main")
    repo.write("docs/specs/idea/brainstorm.md", "An idea.\n")
    edit(repo, 9)
    repo.git("add", "-A")
    assert repo.git("commit", "-qm", "Path", "docs").text == ""
    assert repo.git("status", "--short").out == f"M  {APP}\n"


def test_a_partly_staged_file(repo):
    before = repo.head()
    edit(repo, 1)
    repo.git("add", APP)
    sign(repo)
    edit(repo, 20)
    repo.git("commit", "-qm", "Part")
    assert "line_20 = 'new'" in repo.read(APP)
    lands(repo, before)
    assert "[unstaged-change]" in repo.gitloop("signoff", "-m", "Unseen", "--yes", code=1).text


def test_a_linked_worktree_with_spaces_and_accents(sandbox, repo):
    tree = type(repo)(sandbox, sandbox.root / "côté cour")
    repo.git("worktree", "add", "-qb", "topic", tree.path)
    for name in ("src/mon café.py", 'src/100% "sûr" [1].py', "src/tab\tand\nline.py", "src/\udce9.py"):
        tree.write(name, "x = 1\n")
    assert "src/mon café.py changes with no work item" in tree.commit(code=1).err
    tree.signoff("Déjà vu")
    lands(tree)
    assert repo.git("status", "--short").out == ""


def test_merging_and_pulling_main_into_a_branch(repo):
    repo.publish()
    repo.gitloop("start", "login")
    repo.commit("Start")
    repo.git("switch", "-qc", "topic", "main")
    edit(repo, 1)
    repo.signoff()
    repo.git("switch", "-q", "main")
    edit(repo, 20)
    repo.signoff("A fix")
    repo.git("push", "-q")
    for branch, merge in (("work/login", ["merge", "main"]), ("topic", ["pull", "--no-rebase", "origin", "main"])):
        repo.git("switch", "-q", branch)
        assert "gitloop" not in repo.git(*merge, "-q").err
        lands(repo)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic")
    repo.git("push", "-q")


def test_a_conflict_is_resolved_and_signed_again(repo):
    repo.git("switch", "-qc", "topic")
    edit(repo, 1, "'ours'")
    repo.signoff()
    for round_ in ("first", "second"):
        repo.git("switch", "-q", "main")
        repo.write(APP, f"line_1 = 'the {round_} fix'\n")
        repo.signoff("A fix")
        repo.git("switch", "-q", "topic")
        repo.git("merge", "main", code=1)
        repo.write(APP, f"line_1 = 'ours and the {round_} fix'\n")
        repo.commit("Merge")
        assert "[unapproved-change]" in repo.gitloop("check", "--base", "main", code=1).text
        repo.signoff("The merge")
        lands(repo)


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_rebase_and_squash_over_other_work_in_the_same_file(repo, how):
    repo.git("switch", "-qc", "topic")
    edit(repo, 1)
    repo.write("src/own.py", "own = 1\n")
    repo.signoff("First")
    edit(repo, 5)
    repo.signoff("Second")
    approved = repo.head(f"HEAD:{APP}")
    repo.git("switch", "-q", "main")
    edit(repo, 20)
    repo.signoff("Other work")
    base = repo.head()
    if how == "rebase":
        repo.git("rebase", "-q", "main", "topic")
    else:
        repo.git("merge", "-q", "--squash", "topic")
        repo.git("commit", "-qm", "Squashed")
    lands(repo, base)
    lands_in_a_fresh_clone(repo, base, without=approved)


def test_two_sign_offs_before_one_push(repo):
    origin = repo.publish()
    for number in (1, 2):
        edit(repo, number)
        repo.signoff(f"Change {number}")
    lands(repo, "origin/main")
    assert repo.git("push", "-q").text == ""
    assert origin.head("main") == repo.head()


def test_a_stacked_branch_before_and_after_its_parent_is_squashed(repo):
    repo.git("switch", "-qc", "parent")
    edit(repo, 1)
    repo.write("src/parent.py", "")
    repo.signoff("Parent")
    repo.git("switch", "-qc", "child")
    edit(repo, 5)
    repo.signoff("Child")
    lands(repo, "parent")
    lands(repo)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "parent")
    repo.git("commit", "-qm", "Squashed")
    repo.git("switch", "-q", "child")
    lands(repo)
    repo.git("rebase", "-q", "--onto", "main", "parent")
    lands(repo)
    lands_in_a_fresh_clone(repo, "main", without=repo.head("parent"))


@pytest.mark.parametrize(("option", "started"), [("--no-edit", False), ("--no-commit", False), ("--no-edit", True)])
def test_a_revert(repo, option, started):
    before = repo.read(APP)
    edit(repo, 1)
    item = repo.signoff()
    repo.publish()
    if started:
        repo.gitloop("start", "undo", "--loop", "pdlc-adhoc-loop", "--yes")
        repo.commit("Start")
    repo.git("revert", option, "main")
    assert "[record-altered]" in repo.gitloop("check", "--staged", code=1).text
    repo.signoff("Undo it")
    assert repo.read(APP) == before
    assert repo.git("diff", "origin/main", "--", f"docs/specs/{item}").out == ""
    lands(repo, "origin/main")
    repo.git("push", "-q", "origin", "HEAD:main")


def test_revising_an_approved_spec_then_reject_rework_approve(repo):
    repo.publish()
    repo.open_for_code()
    edit(repo, 1)
    repo.commit("Code")
    repo.replace(f"{LOGIN}/design.md", "a rate limit", "a lockout")
    assert "[stale-approval]" in repo.commit("Revise").err
    repo.git("push", "-q", "origin", "HEAD")
    edit(repo, 2)
    assert "[code-before-gate]" in repo.commit(code=1).err
    assert "a lockout" in repo.gitloop("approve", "--yes").text
    repo.commit("More code")
    repo.finish()
    lands(repo)

    repo.gitloop("reject", "-m", "Name it better", "--yes")
    repo.commit("Reject")
    assert "Name it better" in repo.gitloop("check", "--base", "main", code=1).text
    edit(repo, 3)
    repo.commit("Rework")
    repo.gitloop("approve", "--yes")
    repo.commit("Approve")
    lands(repo)
    repo.git("push", "-q", "origin", "HEAD:main")


def test_two_reviewers_in_two_clones(sandbox):
    repo = sandbox.governed(config="approval: {quorum: 2}", signers=("alice", "bob"))
    repo.publish()
    repo.gitloop("start", "fix", "--loop", "pdlc-adhoc-loop", "--yes")
    edit(repo, 1)
    repo.gitloop("complete")
    repo.commit()
    bob = repo.clone("bob", "bob")
    for reviewer in (repo, bob):
        reviewer.gitloop("approve", "--yes")
        reviewer.commit("Approve")
        assert "needs 2 people" in reviewer.gitloop("check", "--base", "origin/main", code=1).text
    repo.git("pull", "-q", "--no-rebase", bob.path, "work/fix")
    lands(repo)
    repo.git("push", "-q", "origin", "HEAD:main")
