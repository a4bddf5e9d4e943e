"""Where `report` writes, and what it puts in the file."""

import pytest

from tests.report.scene import content, items, marks
from tests.support.batches import BatchRepo, task
from tests.support.flows import definitions


def test_it_writes_in_the_git_directory_and_replaces_only_a_report(sandbox):
    repo = sandbox.governed(hooks=False)
    default = repo.path / ".git/gitloop/report.html"
    assert (
        repo.gitloop("report", cwd="src").out == f"wrote a report of 0 items and 0 batches\nopen {default.as_uri()}\n"
    )
    assert repo.git("status", "--porcelain", "--ignored").out == ""

    repo.gitloop("start", "login")
    repo.write("empty.html", "")
    repo.write("crlf.html", "\ufeff" + default.read_text().replace("\n", "\r\n"))
    for name in (default, "new/folder/index.html", "empty.html", "crlf.html"):
        assert repo.json("report", "-o", name, code=0)["items"] == 1
        assert content(repo.read(name))["items"][0]["id"] == "login"
    assert content(repo.json("report", "-o", "-")["html"])["branch"] == "work/login"

    repo.write("mine.html", "<!doctype html>\n<p>Mine")
    (repo.path / "link.html").symlink_to("empty.html")
    for name in ("mine.html", "link.html", "src"):
        assert repo.json("report", "-o", name, code=2)["error"] == "not-a-report"
    assert repo.read("mine.html").endswith("Mine") and (repo.path / "link.html").is_symlink()


def test_each_decision_shows_what_it_is_worth(sandbox):
    repo = sandbox.governed(hooks=False, signers=("alice", "bob")).designed()
    repo.be("bob").gitloop("reject", "--yes", "-m", "No")
    assert marks(repo) == [("alice", "current"), ("bob", "unanswered")]
    repo.be("alice").gitloop("approve", "--yes")
    repo.write("docs/specs/login/design.md", repo.read("docs/specs/login/design.md") + "\n## More\n\nText.\n")
    assert marks(repo)[1:] == [("bob", "answered"), ("alice", "stale")]
    repo.gitloop("approve", "--yes")
    assert marks(repo)[2:] == [("alice", "superseded"), ("alice", "current")]
    max(repo.path.glob("docs/specs/login/records/*-approve.yaml.sig")).unlink()
    assert marks(repo)[2:] == [("alice", "stale"), ("alice", "untrusted")]


def test_an_edit_of_the_code_makes_the_closing_approval_stale(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "fix")
    repo.write("src/app.py", "fixed = True\n")
    item = repo.signoff()
    assert marks(repo, item) == [("alice", "current")]
    repo.write("src/app.py", "fixed = False\n")
    assert marks(repo, item) == [("alice", "stale")]


def test_a_delegation_is_marked_until_the_code_moves_on(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true\ntests: ['true']")
    project.start("--afk", "--quiet-time", "0")
    assert [(one["kind"], one["state"]) for one in items(project)["a"]["approvals"]] == [("delegation", "delegated")]
    project.git("reset", "-q", "--hard", project.git("rev-list", "--max-parents=0", "HEAD").out.strip())
    assert marks(project, "a") == [("alice", "delegated")]
    project.worktree("a").write("a.txt", "more\n")
    assert marks(project, "a") == [("alice", "inert")]


def at_design_approval(repo):
    repo.designed().gitloop("complete")
    repo.gitloop("complete")
    repo.commit()
    return repo


def test_an_item_on_another_branch_is_judged_there(sandbox):
    repo = at_design_approval(sandbox.governed(hooks=False))
    assert items(repo)["login"]["command"] == "gitloop review login"
    repo.gitloop("approve", "--yes")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("branch", "work/no-item")
    claim = "gitloop complete login --node tasks-breakdown"
    assert [one["command"] for one in items(repo).values()] == [f"git switch work/login && {claim}"]
    repo.git("worktree", "add", "-q", "../over there", "work/login")
    assert items(repo)["login"]["command"] == f"cd '../over there' && {claim}"
    repo.write("../over there/docs/specs/login/work-item-state.json", "{")
    assert items(repo)["login"]["group"] == "unreadable"


def test_a_reviewers_clone_has_what_waits_on_the_remote(sandbox):
    repo = at_design_approval(sandbox.governed(hooks=False, signers=("alice", "bob")))
    repo.git("switch", "-qc", "bot/bump", "main")
    repo.write("src/app.py", "bumped = True\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    found = content(repo.clone("reviewer", "bob", hooks=False).gitloop("report", "-o", "-").out)
    (item,) = found["items"]
    assert (item["waitsFor"], item["branch"], item["command"]) == ("human", "origin/work/login", "gitloop review login")
    assert item["spec"]["count"] == 3
    assert found["withoutItems"] == [{"branch": "origin/bot/bump", "command": "gitloop review origin/bot/bump"}]


def test_a_side_branchs_old_copy_does_not_hide_the_item(sandbox):
    repo = sandbox.governed(hooks=False).designed()
    repo.git("branch", "side")
    repo.gitloop("approve", "--yes")
    repo.commit()
    repo.git("switch", "-q", "side")
    assert [(one["branch"], one["due"]) for one in items(repo).values()] == [("work/login", "tasks-breakdown")]


def test_a_local_copy_and_a_fetched_one_that_differ_are_both_shown(sandbox):
    author = sandbox.governed(hooks=False).designed()
    author.git("switch", "-q", "main")
    other = author.clone("other", hooks=False)
    for repo, name in ((author, "tasks.md"), (other, "brainstorm.md")):
        repo.git("switch", "-q", "work/login")
        repo.draft("login", name)
        repo.commit()
    other.git("fetch", "-q")
    found = items(other)
    assert (len(found), {one["branch"] for one in found.values()}) == (2, {"work/login", "origin/work/login"})


def test_a_persons_feedback_has_their_name(sandbox):
    repo = sandbox.governed(hooks=False, signers=("alice", "bob"), files=definitions(always_human_appraise=True))
    repo.gitloop("start", "fog", "--flow", "poem", "--goal", "Fog", "--yes")
    repo.write("poems/fog.md", "one\ntwo\nthree\n")
    repo.git("add", "-A")
    for _ in range(3):
        repo.gitloop("complete")
    repo.be("bob").gitloop("feedback", "add", "--file", "poems/fog.md", "--text", "Too short", "--yes")
    (thread,) = items(repo)["fog"]["feedback"]
    assert [move["signer"] for move in thread["history"]] == ["bob@example.com"]


@pytest.mark.parametrize("spoil", [lambda path: path.mkdir(), lambda path: path.symlink_to("gone")])
def test_a_ledger_that_is_no_file_costs_no_item(sandbox, spoil):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    (repo.path / ".git/gitloop/runs").mkdir()
    spoil(repo.path / ".git/gitloop/runs/run-x.json")
    found = content(repo.gitloop("report", "-o", "-").out)
    (finding,) = found["batches"][0]["findings"]
    assert (finding["rule"], finding["path"], len(found["items"])) == ("io-error", ".git/gitloop/runs/run-x.json", 1)
