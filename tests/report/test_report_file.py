"""Where `report` writes, and what it puts in the file."""

import pytest

from tests.report.scene import content, items, marks
from tests.support.batches import BatchRepo, task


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


def test_an_item_on_another_branch_is_judged_there(sandbox):
    repo = sandbox.governed(hooks=False).designed()
    repo.gitloop("complete")
    repo.gitloop("complete")
    repo.commit()
    assert items(repo)["login"]["command"] == "gitloop approve login"
    repo.git("switch", "-q", "main")
    repo.git("branch", "work/no-item")
    assert [one["command"] for one in items(repo).values()] == ["git switch work/login && gitloop approve login"]
    repo.git("worktree", "add", "-q", "../over there", "work/login")
    assert items(repo)["login"]["command"] == "cd '../over there' && gitloop approve login"
    repo.write("../over there/docs/specs/login/work-item-state.json", "{")
    assert items(repo)["login"]["group"] == "unreadable"


@pytest.mark.parametrize("spoil", [lambda path: path.mkdir(), lambda path: path.symlink_to("gone")])
def test_a_ledger_that_is_no_file_costs_no_item(sandbox, spoil):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    (repo.path / ".git/gitloop/runs").mkdir()
    spoil(repo.path / ".git/gitloop/runs/run-x.json")
    found = content(repo.gitloop("report", "-o", "-").out)
    (finding,) = found["batches"][0]["findings"]
    assert (finding["rule"], finding["path"], len(found["items"])) == ("io-error", ".git/gitloop/runs/run-x.json", 1)
