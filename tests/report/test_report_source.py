"""Which source code and which output of the tests a report holds."""

import stat

from tests.report.scene import content, items
from tests.support import specs


def paths(part):
    return [file["path"] for file in part["files"]]


def test_no_code_that_is_not_committed_is_in_it(sandbox):
    repo = sandbox.governed(hooks=False, config="exempt: [NOTES.txt]").open_for_code()
    repo.write("src/app.py", "committed = True\n")
    repo.write("NOTES.txt", "A note\n")
    repo.commit()
    repo.write("src/app.py", "password = 'SECRET'\n")
    repo.write("staged.py", "SECRET\n")
    repo.git("add", "staged.py")
    repo.write(".git/info/exclude", "brainstorm.md\n")
    for path in (".env", "docs/specs/login/notes.md", "docs/specs/login/brainstorm.md"):
        repo.write(path, "SECRET\n")
    repo.write("docs/specs/login/tasks.md", specs.TASKS_DONE)

    html = repo.gitloop("report", "-o", "-").out
    (item,) = content(html)["items"]
    assert "SECRET" not in html and "committed = True" in html
    assert (paths(item["diff"]), item["uncommitted"]) == (["src/app.py", "NOTES.txt"], 3)
    assert [(file["path"].rpartition("/")[2], file["remarks"]) for file in item["spec"]["files"]] == [
        *(("requirements.md", []), ("design.md", []), ("testing-plan.md", []), ("tasks.md", ["not committed"]))
    ]


def test_the_room_goes_to_items_in_flight_and_then_to_the_newest(sandbox):
    repo = sandbox.governed(hooks=False)

    def sign_off(name, day):
        for number in range(12):
            repo.write(f"{name}/{number}.txt", f"{name} {'x' * 250_000}\n")
        repo.write(f"{name}/large.txt", f"{name}\n" * 100_000)
        item = repo.signoff(name)
        repo.git("commit", "-q", "--amend", "--no-edit", env={"GIT_COMMITTER_DATE": f"2030-01-0{day}T00:00:00Z"})
        return item

    oldest, newest = sign_off("oldest", 2), sign_off("the-newest", 3)
    repo.git("switch", "-qc", "work/waiting")
    sign_off("waiting", 1)
    found = items(repo)
    assert ["files" in found[name]["diff"] for name in (oldest, newest, "waiting")] == [False, True, True]

    left_out, large = found[oldest]["diff"], found[newest]["diff"]["files"][-1]
    assert (left_out["count"], left_out["size"]) == (13, 12 * 250_008 + 700_000)
    assert "oldest/large.txt" in repo.run(*left_out["command"].split(), "--stat").out
    assert (large["fold"], repo.run(*large["command"].split()).out) == ("large", "the-newest\n" * 100_000)


def test_a_failure_of_the_tests_is_shown_while_it_is_about_the_code(sandbox):
    repo = sandbox.governed(
        hooks=False, config="tests: ['test -e ../mended || { echo 90 is not $((99 + 1)); false; }']"
    )
    repo.open_for_code().write("docs/specs/login/tasks.md", specs.TASKS_DONE)
    repo.write("src/new.py", "new = 1\n")

    def output():
        return (items(repo)["login"]["failedTests"] or {}).get("output")

    repo.gitloop("complete", code=1)
    repo.commit()
    kept = repo.path / ".git/gitloop/failed-tests/login.json"
    assert (output(), stat.S_IMODE(kept.stat().st_mode)) == ("90 is not 100", 0o600)
    repo.git("grep", "90 is not 100", code=1)
    for path in ("src/new.py", "src/untracked.py"):
        repo.write(path, "new = 2\n")
        assert output() is None
        repo.git("stash", "-qu")
    assert output() == "90 is not 100"

    whole = kept.read_bytes()
    for damaged in (b"[]", whole[:20]):
        kept.write_bytes(damaged)
        assert output() is None
    kept.write_bytes(whole)
    repo.write("../mended", "")
    repo.gitloop("complete")
    assert output() is None
