"""An audit's periods and rows."""

import csv
import io
import os

import pytest

from gitloop.git.repository import Repository
from gitloop.rules.evidence.history import History, audited_tip
from tests.benchmarks.importing import Importer, Signoffs, landed_items
from tests.support.batches import BatchRepo, task
from tests.support.proof import APP, branch, edit, slip

ALICE, BOB = "alice@example.com", "bob@example.com"


def table(repo, *options, code=None):
    return list(csv.DictReader(io.StringIO(repo.gitloop("audit", "--format", "csv", *options, code=code).out)))


def landed(repo, *options, code=0, **more):
    return [(row["commit"], row["verdict"]) for row in repo.json("audit", *options, code=code, **more)["changes"]]


def dated(repo, date):
    """Gives the last commit another date, and returns its id."""
    repo.git("commit", "-q", "--amend", "--no-edit", "--allow-empty", env={"GIT_COMMITTER_DATE": date})
    return repo.head()


def approved_on(repo, line, date):
    edit(repo, line)
    repo.signoff()
    return dated(repo, date), "approved"


@pytest.fixture
def repo(sandbox):
    repo = sandbox.governed(config="exempt: ['*.md']", signers=("alice", "bob"), hooks=False)
    dated(repo, "2024-12-01T00:00:00Z")
    return repo


def test_a_row_says_who_approved_what_and_how(sandbox):
    repo = sandbox.governed(config="approval: {quorum: 2}\nexempt: ['*.md']", signers=("alice", "bob"), hooks=False)
    set_up = repo.head()
    repo.designed()
    repo.gitloop("force", "--to", "implementation", "--reason", "Deadline", "--yes")
    repo.gitloop("approve", "--node", "design-approval", "--yes")
    repo.draft("login", "tasks.md")
    edit(repo, 1)
    repo.write("README.md", "Log in.\n")
    repo.finish()
    repo.be("bob").gitloop("approve", "--yes")
    repo.commit()
    repo.gitloop("land", "--squash")
    repo.git("switch", "-q", "main")
    squash = repo.head()
    repo.write("src/door.py", "")
    bypass = slip(repo)

    rows = table(repo, code=1)
    assert [(row["commit"], row["item"], row["verdict"], row["paths"]) for row in rows] == [
        (set_up, "", "set-up", f".gitloop/allowed_signers; .gitloop/config.yaml; {APP}"),
        (squash, "login", "approved", APP),
        (squash, "", "exempt", "README.md"),
        (bypass, "", "breach", "src/door.py"),
    ]
    login, breach = rows[1], rows[3]
    assert (login["loop"], login["approvers"], login["how"]) == ("pdlc-work-item-loop", f"{ALICE}; {BOB}", "key; key")
    assert login["forces"] == f"to implementation (forced by {ALICE}: Deadline)"
    assert "self-review" in login["skips"] and login["skips"].endswith(f"(skipped by {ALICE})")
    assert (breach["enforced"], breach["rules"], breach["from"]) == ("true", "no-work-item; unapproved-change", squash)
    (approver, _) = repo.json("audit")["changes"][1]["approvers"]
    assert approver["key"] == repo.run("ssh-keygen", "-lf", sandbox.key("alice")).out.split()[1]


def test_a_spec_that_lands_ahead_an_empty_commit_and_a_delegation_are_rows(sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]), config="afk: true\ntests: ['true']")
    project.start("--afk", "--quiet-time", "0")
    project.designed().gitloop("land")
    project.git("switch", "-q", "main")
    slip(project, "Nothing")
    rows = [(row["item"], row["verdict"], row["approvers"], row["delegation"]) for row in table(project, code=0)]
    assert rows[1:] == [("a", "delegated", "", f"{ALICE} (key)"), ("login", "draft", "", ""), ("", "empty", "", "")]


def test_no_cell_starts_a_formula(repo):
    names = ["=1+1", "@SUM(A1)", 'a;"=2', "b\n=3", "c,=4"]
    for name in names:
        repo.write(name, "")
    repo.signoff(' -2+3, "quoted"\n=4\x1b[2J')
    text = repo.gitloop("audit", "--format", "csv").out
    row = table(repo)[-1]
    assert row["paths"] == "'=1+1; '@SUM(A1); a;'\"=2; b\\n=3; c,=4"
    assert row["goal"].lstrip() == '\'-2+3, "quoted"\\n=4\\x1b[2J'
    for separator in ",;\t":
        cells = [cell for cells in csv.reader(io.StringIO(text), delimiter=separator) for cell in cells]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert repo.json("audit")["changes"][-1]["paths"] == names


def test_a_day_is_whole_and_in_utc_and_a_landing_is_not_cut(repo):
    last_second = approved_on(repo, 1, "2025-04-01T01:59:59+02:00")
    edit(repo, 2)
    slip(repo, "The code, a quarter before its approval")
    code = dated(repo, "2025-03-31T23:59:59Z")
    repo.signoff("The approval", "--base", last_second[0])
    across = dated(repo, "2025-04-01T00:00:00Z"), "approved"
    repo.git("tag", "2025-03-31", "main")

    far_east = {"TZ": "Pacific/Kiritimati"}
    assert landed(repo, "--since", "2025-03-31", "--until", "2025-03-31", env=far_east) == [last_second]
    assert landed(repo, "--since", "2025-04-01", "--until", "9999-12-31", env=far_east) == [across]
    assert landed(repo, "--since", "2025-01-01", "--until", "2025-04-01T02:00+02:00") == [last_second]
    assert landed(repo, "--since", "2025-04-01T02:00+02:00") == [across]
    assert landed(repo, "--since", "2025-01-01", "--until", "refs/tags/2025-03-31") == [last_second, across]
    assert landed(repo, "--since", last_second[0], "--until", code) == [across]
    assert [row["time"] for row in table(repo)[1:]] == ["2025-03-31T23:59:59Z", "2025-04-01T00:00:00Z"]


def test_a_false_date_takes_no_landing_out_of_every_period(repo):
    first = approved_on(repo, 1, "2025-02-01T00:00:00Z")
    edit(repo, 2)
    slip(repo)
    backdated = dated(repo, "2001-01-01T00:00:00Z"), "breach"
    second = approved_on(repo, 3, "2025-04-02T00:00:00Z")
    future = approved_on(repo, 4, "2099-01-01T00:00:00Z")
    third = approved_on(repo, 5, "2025-05-01T00:00:00Z")
    assert landed(repo, "--since", "2025-01-01", "--until", "2025-03-31", code=1) == [first, backdated]
    assert landed(repo, "--since", "2025-04-01", "--until", "2025-06-30") == [second, future, third]


def test_a_period_with_no_landing_is_empty_and_a_wrong_one_is_an_error(repo):
    approved_on(repo, 1, "2025-02-01T00:00:00Z")
    branch(repo, "side")
    slip(repo)
    for period in (["--since", "2025-03-01"], ["--until", "2020-01-01"]):
        assert table(repo, *period, code=0) == []
        assert repo.gitloop("audit", *period).out.splitlines() == [
            "notice: nothing landed on main in that period  [nothing-judged]",
            "main: 0 commits, 0 landed items, 0 breaches",
        ]
    mistakes = {
        "--since 2025-02-30": "`2025-02-30` is not a date",
        "--until yesterday": "neither a date nor a commit",
        "--since 2025-02-02 --until 2025-02-01": "does not come after",
        "--since main~ --until main~": "does not come after",
        "--until side": "is not in the history of main",
    }
    for options, said in mistakes.items():
        result = repo.gitloop("audit", "--format", "csv", *options.split(), code=2)
        assert said in result.err and "hint: " in result.err and not result.out


def untidy_history(repo):
    """Long quiet runs, with bypasses and with approvals that pass only together with their neighbours."""
    signoffs, history, files = Signoffs(repo), Importer(repo), {}

    def write(path, text):
        old, files[path] = files.get(path), text.encode()
        return {path: (old, files[path])}

    def land(name, edits, *, code=True):
        history.commit(name, signoffs.files(name, edits) | ({path: files[path] for path in edits} if code else {}))

    for number in range(60):
        if number in (14, 45, 47):
            history.commit("Bypass", {f"src/door_{number}.py": b"open\n"})
        if number == 28:
            late = write("src/late.py", "approved after it came\n")
            history.commit("Early", {"src/late.py": files["src/late.py"]})
        if number == 32:
            land("late", late, code=False)
        land(f"item-{number}", write(f"src/module_{number % 7}.py", f"version = {number}\n"))
    return history.finish()


def test_a_landing_that_is_judged_among_its_neighbours_is_the_one_that_a_whole_audit_finds(repo):
    untidy_history(repo)
    with Repository.discover(str(repo.path), repo.sandbox.env) as opened:

        def history():
            return History(opened, *audited_tip(opened, None))

        whole, backwards = history(), history()
        everything = range(len(whole.line))
        landings = whole.landings(everything, lambda index: None)
        assert [len(one.commits) for one in landings if len(one.commits) > 1] == [6]
        assert sum(bool(one.findings) for one in landings) == 3
        for index in reversed(everything):
            assert backwards.landing_at(index) == whole.landing_at(index)
        for index in (4, 16, 31, 33, 37, 52):
            assert history().landing_at(index) == whole.landing_at(index)

        judged = []
        history().landings(everything[-1:], judged.append)
        assert len(set(judged)) == 10


@pytest.mark.parametrize("commits_a_job", [3, 16])
def test_an_audit_on_several_cores_is_the_same_as_on_one(repo, monkeypatch, commits_a_job):
    untidy_history(repo)

    def audit():
        reply = repo.json("audit", code=1)
        # These commits are dated ahead of the clock, so their times are taken to be now.
        return reply | {"changes": [change | {"time": None} for change in reply["changes"]]}

    alone = audit()
    assert len(alone["breaches"]) == 3
    settle, judges = History._settle, repo.sandbox.root / "judges"

    def noting_the_process(self, *arguments):
        with judges.open("a") as file:
            file.write(f"{os.getpid()}\n")
        settle(self, *arguments)

    monkeypatch.setattr(History, "_settle", noting_the_process)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    monkeypatch.setattr("gitloop.rules.evidence.history._COMMITS_WORTH_A_PROCESS", 10)
    monkeypatch.setattr("gitloop.rules.evidence.history._COMMITS_A_JOB", commits_a_job)
    assert audit() == alone
    assert len(set(judges.read_text().split())) > 1


def test_a_shallow_clone_answers_only_for_what_it_can_know(sandbox):
    repo = landed_items(sandbox.governed(hooks=False), 14)
    shallow = repo.clone("shallow", "alice", "--depth=16", hooks=False)
    (origin,) = shallow.json("blame", "src/module_13.py", code=0)["origins"]
    assert (origin["verdict"], origin["commit"], origin["items"][0]["item"]) == ("approved", repo.head(), "item-13")
    for path in ("src/module_4.py", APP):
        assert shallow.json("blame", path, code=2)["error"] == "shallow-clone"
    assert repo.clone("tip", "alice", "--depth=1").json("blame", APP, code=2)["error"] == "shallow-clone"
    assert shallow.json("audit", "--since", "2020-01-01", code=2)["error"] == "shallow-clone"


def test_rows_under_a_guard_and_owners(sandbox):
    config = f"guard: [src/]\nowners: [{{paths: [{APP}], signers: [{BOB}]}}]"
    repo = sandbox.governed(config=config, signers=("alice", "bob"), hooks=False)
    repo.write("elsewhere.py", "x = 1\n")
    edit(repo, 1)
    repo.be("bob").signoff()
    edit(repo, 2)
    repo.be("alice").signoff()
    rows = [(row["verdict"], row["approvers"], row["paths"]) for row in table(repo, code=1)[1:]]
    assert sorted(rows[:2]) == [("approved", BOB, APP), ("exempt", "", "elsewhere.py")]
    assert {verdict for verdict, *_ in rows[2:]} == {"breach"}
    assert [line["verdict"] for line in repo.json("blame", f"{APP}:1-2", code=1)["lines"]] == ["approved", "breach"]


def test_later_commits_take_no_bypass_and_no_exempt_change_out_of_its_period(repo):
    march, commits = ("--since=2025-03-01", "--until=2025-03-31"), []
    for path, date in (("notes.md", "2025-03-10"), ("src/a.py", "2025-03-15"), ("src/b.py", "2025-05-20")):
        repo.write(path, "x = 1\n")
        slip(repo)
        commits.append(dated(repo, f"{date}T12:00:00Z"))
    approved = approved_on(repo, 1, "2025-06-01T12:00:00Z")
    assert landed(repo, *march, code=1) == [(commits[0], "exempt"), (commits[1], "breach")]
    assert landed(repo, "--since=2025-04-01", code=1) == [(commits[2], "breach"), approved]
    assert landed(repo, "--since=2025-05-21") == [approved]
    assert repo.json("blame", "src/a.py")["origins"][0]["time"] == "2025-03-15T12:00:00Z"


def test_an_item_of_which_nothing_landed_as_approved_is_no_approved_row(repo):
    branch(repo, "fix")
    edit(repo, 1)
    item = repo.signoff()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "fix")
    edit(repo, 20)
    slip(repo)
    rows = [(row["verdict"], row["item"], row["approvers"], row["paths"]) for row in table(repo, code=1)[1:]]
    assert rows == [("breach", item, ALICE, APP)]
