import pytest

from tests.support.sandbox import Repo


def fix(repo, branch, line, value="0"):
    """A signed-off edit of one line, on a branch of its own from main."""
    repo.git("switch", "-q", "-c", branch, "main")
    repo.replace("src/app.py", f"line_{line} = {line}\n", f"line_{line} = {value}\n")
    return repo.signoff(f"Change line {line}")


def everything(repo):
    return repo.git("for-each-ref").out, repo.git("status", "--porcelain").out, repo.git("worktree", "list").out


@pytest.mark.parametrize("how", ["--merge", "--squash"])
def test_a_branch_that_is_behind_lands_and_its_tests_run_on_the_merge(sandbox, how):
    seen = sandbox.root / "seen"
    repo = sandbox.governed(config=f"tests: ['cp src/app.py {seen}']\nsetup: ['touch {seen}.prepared']")
    fix(repo, "work/first", 2)
    fix(repo, "work/second", 28)
    repo.gitloop("land", "first", how)
    reply = repo.json("land", how, code=0)

    assert reply["commit"] == repo.head("main")
    assert len(repo.git("log", "-1", "--format=%P", "main").out.split()) == (1 if how == "--squash" else 2)
    assert "line_2 = 0" in seen.read_text() and "line_28 = 0" in seen.read_text()
    assert seen.with_suffix(".prepared").exists()
    assert repo.json("check", "second")["items"][0]["landed"]
    assert "has all of work/second already" in repo.gitloop("land").out
    repo.gitloop("audit")


def test_the_base_may_be_checked_out_in_another_worktree_whose_work_is_kept(repo, sandbox):
    repo.git("worktree", "add", "-q", "--detach", sandbox.root / "side by side")
    linked = Repo(sandbox, sandbox.root / "side by side")
    fix(linked, "work/fix", 3)
    repo.write("notes.txt", "mine")
    repo.replace("src/app.py", "line_30", "line_thirty")
    before = everything(repo)

    assert "base-busy" in linked.gitloop("land", "--format", "json", code=1).rules
    assert everything(repo) == before and "line_thirty" in repo.read("src/app.py")

    repo.git("restore", "src/app.py")
    linked.gitloop("land")
    assert "line_3 = 0" in repo.read("src/app.py")
    assert repo.git("status", "--porcelain").out == "?? notes.txt\n"


def test_every_failure_leaves_everything_as_it_was(sandbox):
    repo = sandbox.governed(config='tests: [\'! (grep -q "line_2 = 0" src/app.py && grep -q "_28 = 0" src/app.py)\']')
    fix(repo, "work/first", 2)
    fix(repo, "work/conflicting", 2, "1")
    fix(repo, "work/incompatible", 28)
    fix(repo, "work/tampered", 15)
    repo.write("src/extra.py", "")
    repo.commit()
    fix(repo, "work/dirty", 20)
    repo.gitloop("land", "first")
    repo.write("src/app.py", "half done")
    before = everything(repo)

    for item, rule in [
        ("conflicting", "merge-conflict"),
        ("incompatible", "tests-failed"),
        ("tampered", "unapproved-change"),
        ("dirty", "uncommitted-change"),
    ]:
        assert rule in repo.gitloop("land", item, "--format", "json", code=1).rules
        assert everything(repo) == before
    assert "did you mean `work/first`" in repo.gitloop("land", "frist", code=2).err
    assert repo.gitloop("land", "main", "--format", "json", code=2).rules == {"usage"}


def test_it_lands_on_what_was_fetched_and_the_result_can_be_pushed(repo):
    origin = repo.publish()
    other = origin.clone("other")
    fix(other, "work/theirs", 2)
    other.gitloop("land")
    other.git("push", "-q", "origin", "main")
    fix(repo, "work/ours", 15)
    fix(repo, "work/more", 28)
    repo.git("fetch", "-q")

    repo.gitloop("land", "ours", "--squash")
    repo.gitloop("land", "more")
    repo.git("push", "-q", "origin", "main")
    assert origin.git("show", "main:src/app.py").out.count(" = 0") == 3


def test_a_key_that_reached_only_the_local_base_lands_nothing(repo, sandbox):
    repo.publish()
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("alice") + sandbox.signer_line("mallory"))
    repo.commit("Let me in", "--no-verify")
    repo.be("mallory").git("switch", "-q", "-c", "work/mine")
    repo.write("src/new.py", "")
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "Mine", "--yes", "--base", "main")
    repo.commit("Mine", "--no-verify")

    assert "unpushed commits" in repo.gitloop("land", code=1).err


def test_a_base_that_is_locked_rebased_or_moved_meanwhile_is_left_alone(sandbox):
    during = sandbox.root / "during the tests"
    during.write_text("")
    repo = sandbox.governed(config=f"tests: ['sh \"{during}\"']", hooks=False)
    repo.commit("Second", "--allow-empty")
    repo.git("worktree", "add", "-q", "--detach", sandbox.root / "linked")
    linked = Repo(sandbox, sandbox.root / "linked")
    fix(linked, "work/fix", 3)
    before = everything(repo)

    lock = repo.write(".git/refs/heads/main.lock", "")
    assert "main.lock" in linked.gitloop("land", code=1).err
    lock.unlink()
    assert everything(repo) == before

    repo.git("rebase", "-q", "--exec=false", "HEAD~", code=1)
    assert "main is being rebased" in linked.gitloop("land", code=1).err
    repo.git("rebase", "--abort")
    assert everything(repo) == before

    earlier = repo.head("main~")
    during.write_text(f"git update-ref refs/heads/main {earlier}")
    assert "main moved during the landing" in linked.gitloop("land", code=1).err
    assert repo.head() == earlier and "line_3 = 3" in repo.read("src/app.py")


def test_a_fetched_branch_lands_in_a_clone_that_has_no_local_base(sandbox):
    repo = sandbox.governed(hooks=False)
    fix(repo, "work/fix", 3)
    repo.git("switch", "-q", "-c", "other", "main")
    clone = repo.clone("clone", hooks=False)
    for name in ("fix", "work/fix", "origin/work/fix"):
        clone.git("tag", name, "origin/main")
    before = everything(clone)
    for options, rule in [
        (["--base", "HEAD"], "usage"),
        (["--base", "other~0"], "usage"),
        (["--base", "origin/main"], "missing-base"),
        (["--pr", "7"], "unknown-branch"),
    ]:
        assert clone.gitloop("land", "fix", *options, "--format", "json", code=2).rules == {rule}
    assert everything(clone) == before

    assert "next: push main" in clone.gitloop("land", "fix").out
    assert clone.head("main^2") == repo.head("work/fix")
    assert clone.head("main@{upstream}") == repo.head("main")
