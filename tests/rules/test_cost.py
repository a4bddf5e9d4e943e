"""What a long history may not add, counted in programs started and in files read. `make bench` has the times."""

import shutil

from tests.benchmarks.importing import landed_items, signoff_commits


def programs_started(repo, *arguments):
    """With no ssh-keygen to start."""
    folder, trace = repo.path.with_suffix(".bin"), repo.path.with_suffix(".trace")
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    repo.gitloop(*arguments, env={"PATH": str(folder), "GIT_TRACE": str(trace)})
    return trace.read_text().count("built-in: git")


def test_an_audit_starts_no_more_programs_for_more_landings(sandbox):
    short, long = (landed_items(sandbox.governed(f"items-{count}", hooks=False), count) for count in (10, 40))
    assert programs_started(long, "audit") == programs_started(short, "audit")


def test_a_long_audit_says_how_far_it_is(sandbox):
    assert "audited 102 of 102 commits" in signoff_commits(sandbox.governed(hooks=False), 100).gitloop("audit").err


def test_a_range_starts_no_more_programs_for_more_signoffs(sandbox):
    short, long = (signoff_commits(sandbox.governed(f"of-{n}", hooks=False), n, paths=1, branch="x") for n in (30, 60))
    assert programs_started(long, "check", "--base", "main") == programs_started(short, "check", "--base", "main")


def test_status_counts_what_has_landed_as_it_would_list_it(sandbox):
    repo = signoff_commits(sandbox.governed(hooks=False), 15)

    def assert_alike(landed, *in_flight):
        items = repo.json("status")["items"]
        assert [item["id"] for item in items if not item["landed"]] == [*in_flight]
        assert len(items) == landed + len(in_flight)
        text = repo.gitloop("status").out
        assert f"landed: {landed} items" in text
        assert all(name in text for name in in_flight)

    assert_alike(16)
    repo.designed("login")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "work/login")
    assert_alike(16, "login")
    repo.write("src/app.py", "edited = True\n")
    repo.signoff()
    assert_alike(17, "login")
    repo.remove("docs/specs/item-3")
    assert_alike(16, "login")
    repo.write("docs/specs/item-4/pr-loops/pr-7/notes.md", "# Notes\n")
    assert_alike(16, "item-4/pr-loops/pr-7", "login")
    repo.git("clean", "-qfd")
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert_alike(16, "login")
    repo.remove(next(repo.path.glob("docs/specs/item-5/records/*.yaml")))
    repo.commit()
    assert_alike(15, "item-5", "login")


def test_status_and_inbox_read_no_landed_item_twice(sandbox):
    repo = signoff_commits(sandbox.governed(hooks=False), 15)
    repo.gitloop("status")
    repo.write("src/app.py", "edited = True\n")
    repo.signoff()
    repo.git("-c", "pack.compression=0", "repack", "-qad")
    for command in ("status", "inbox"):
        log = sandbox.root / f"{command}.reads"
        repo.gitloop(command, env={"GIT_TRACE_PACK_ACCESS": str(log)})
        assert len({row.split()[-1] for row in log.read_text().splitlines()}) < 30
