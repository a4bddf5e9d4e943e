"""What a task's worktree gets, the trial before any agent, and what `batch clean` may remove."""

import os
import stat

from tests.support.batches import BatchRepo, task

IGNORED = {".gitignore": ".env\ndeps/\nout/\n"}


def notes(project, topic):
    return [one["note"] for one in project.reply["decisions"] if one["at"] == topic]


def test_copies_reach_the_worktree_and_a_landing_and_no_commit(sandbox):
    does = 'test "$GITLOOP_MAIN_CHECKOUT" -ef "$HOME/../repo" && echo a > a.txt; echo more >> keys/a.pem; git add keys'
    config = """
copy: [.env, keys, "**/*.local", absent, link, src/app.py]
setup: ['cp .env seen', 'test -d "$GITLOOP_MAIN_CHECKOUT/.git"']
tests: ['grep -q secret seen && test -e keys/a.pem']
"""
    project = BatchRepo.of(sandbox, task("a", "a.txt", "keys/", does=does), config=config, files=IGNORED)
    project.write(".env", "secret").chmod(0o640)
    for path in ("keys/a.pem", "src/db.local", "notes.txt", "../outside/x.local"):
        project.write(path, path)
    (project.path / "keys").chmod(0o700)
    os.symlink("../outside", project.path / "link")
    project.start()
    worktree = project.worktree("a")
    assert [stat.S_IMODE((worktree.path / name).stat().st_mode) for name in (".env", "keys")] == [0o640, 0o700]
    assert worktree.read("src/db.local") == "src/db.local" and not (worktree.path / "notes.txt").exists()
    assert (worktree.path / "link").readlink() == sandbox.root / "outside"
    assert project.git("diff", "--name-only", "main", "work/a", "--", ":!docs").out == "a.txt\n"
    project.write("src/app.py", "moved_on = True\n")
    project.git("add", "src/app.py")
    project.gitloop("signoff", "-m", "Move on", "--yes")
    project.git("commit", "-qm", "Move on")
    project.land("a")  # it is behind, so the tests run in a temporary copy


def test_copy_takes_no_path_outside_the_repository(sandbox):
    repo = sandbox.governed(config="copy:\n  - .env\n  - ../secrets", hooks=False)
    assert "config.yaml:6: `../secrets` is not a path inside" in repo.gitloop("status", code=2).text


def test_an_unfit_worktree_pays_no_agent_and_resume_tries_again(sandbox):
    tests = 'echo run >> "$HOME/trials"; echo x > report.xml; echo x >> log.txt; sh t.sh'
    files = {**IGNORED, "t.sh": "cat .env\n", "log.txt": ""}
    project = BatchRepo.of(sandbox, task("a"), task("b"), config=f"tests: ['{tests}']", files=files)
    project.write(".env", "secret")
    told = sorted((row["note"] for row in project.start(code=1).values()), key=len)
    assert project.calls == [] and all(note.startswith("[worktree-unfit]") for note in told)
    assert "passes in the main checkout" in told[1] and "cat: .env" in told[1] and "`copy: [.env]`" in told[1]
    assert "batch retry" not in project.gitloop("batch", "report").out

    project.replace(".gitloop/config.yaml", "tests:", "copy: [.env]\ntests:")
    project.write("t.sh", "cat .env && touch $HOME/mended\n")
    project.signoff()
    project.batch("resume")
    assert project.states == {"a": "pr-open", "b": "pr-open"} and (project.home / "mended").exists()
    assert {path.name for path in project.path.glob(".git/gitloop/logs/*/*put-back/*")} == {"log.txt", "report.xml"}
    # The trials were there, in the main checkout, and there. Each task then runs the tests before it is ready.
    assert project.home.joinpath("trials").read_text().count("run") == 3 + 2
    assert [project.worktree(name).git("status", "--porcelain").out for name in "ab"] == ["", ""]


def test_a_red_base_goes_on_and_a_missing_program_does_not(sandbox):
    config = "tests: [grep -q a a.txt, {run: absent-program, paths: [other/]}]"
    project = BatchRepo.of(sandbox, task("a"), config=config)
    project.start()
    assert notes(project, "worktree") == [
        "the tests were red before any task began, in the main checkout too: `grep -q a a.txt`"
    ]
    project.assign(task("b", "other/b.txt"))
    assert "status 127" in project.start(code=1)["b"]["note"]
    assert project.calls == ["a/forge/haiku"]


def test_a_rebase_that_changes_a_lock_file_sets_up_again(sandbox):
    does = "echo a > a.txt; cd $GITLOOP_MAIN_CHECKOUT; echo 2 > uv.lock; git commit -qam Bump"
    config = """setup: ['cat uv.lock >> "$HOME/installed"; cp uv.lock unignored']"""
    project = BatchRepo.of(sandbox, task("a", does=does), config=config, files={"uv.lock": "1\n"})
    project.start()
    assert project.home.joinpath("installed").read_text() == "1\n2\n"
    assert notes(project, "stray-edit") == []


def test_retry_runs_set_up_and_the_goal_before_it_spends_a_pass(sandbox):
    goal = ["grep -q up .env"]
    tasks = task("a", goal=goal), task("b", goal=goal), task("c", does="exit 0", goal=["true"])
    project = BatchRepo.of(sandbox, *tasks, config="copy: [.env]", files=IGNORED, hooks=True)
    project.write(".env", "down")
    project.start(code=1)
    project.write(".env", "up")
    project.worktree("b").write(".env", "down, and mine")
    before = len(project.calls)
    assert project.batch("retry", "a", "--yes", code=1)["a"]["state"] == "pr-open"
    assert project.calls[before:] == ["a/appraise/sonnet"]
    project.land("a")
    assert project.json("audit")["ok"]

    project.batch("retry", "b", "--yes", code=1)
    assert project.calls[-1].startswith("b/forge") and project.worktree("b").read(".env") == "down, and mine"
    assert project.batch("retry", "c", "--yes", code=1)["c"]["state"] == "failed"  # its goal passed with no work done


def test_stray_edits_and_a_failed_hook_are_notices(sandbox):
    stray = "echo x >> src/app.py; touch new.txt .coverage; rm draft.txt; echo x >> .env"
    does = f"echo a > a.txt; cd $GITLOOP_MAIN_CHECKOUT; {stray}"
    project = BatchRepo.of(sandbox, task("a", does=does), task("b"), config="copy: [.env]", files=IGNORED)
    for path in ("draft.txt", "untouched.txt", ".env"):
        project.write(path, "mine")
    project.write(".git/hooks/post-checkout", "#!/bin/sh\necho no helper; exit 2\n").chmod(0o755)
    project.start()
    assert [note.split()[0] for note in notes(project, "stray-edit")] == [".env", "draft.txt", "new.txt", "src/app.py"]
    assert [note.rpartition(": ")[2] for note in notes(project, "worktree")] == ["no helper"]
    assert project.read("src/app.py").endswith("x\n")


def test_clean_removes_what_commands_made_and_keeps_every_edit(sandbox):
    config = """
copy: [.env, local.ini]
setup: ['mkdir -p deps/pkg && echo 1 > deps/pkg/index.js && git init -q deps/clone && touch unignored']
tests: ['mkdir -p out && echo run >> out/log']
"""
    project = BatchRepo.of(sandbox, task("a"), config=config, files=IGNORED)
    project.write(".env", "secret")
    project.write("local.ini", "")
    project.start()
    worktree = project.worktree("a")
    project.land("a")
    worktree.git("update-index", "--assume-unchanged", "src/app.py")
    worktree.git("update-index", "--skip-worktree", "a.txt")

    def why_kept():
        return project.json("batch", "clean")["kept"][0]["reason"]

    for path in ("src/app.py", "a.txt", ".env", "deps/pkg/index.js", "deps/clone/.git/HEAD"):
        file = worktree.path / path
        content, status = file.read_bytes(), file.stat()
        file.write_bytes(b"X" + content[1:])
        assert why_kept().startswith(path)
        file.write_bytes(content)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    worktree.write("out/notes.txt", "mine")
    assert why_kept() == "out/notes.txt is not committed"
    worktree.remove("out/notes.txt")
    worktree.git("init", "-q", "src")
    assert why_kept() == "src/.git is not committed"
    worktree.remove("src/.git")
    worktree.write("src/__pycache__/app.cpython-311.pyc", "")
    assert project.json("batch", "clean")["removed"] == [str(worktree.path)]
    assert not worktree.path.parent.exists()


def test_tests_that_write_to_a_persons_file_do_not_make_it_theirs(sandbox):
    project = BatchRepo.of(sandbox, task("a"), config="tests: ['mkdir -p out; echo run >> out/db']", files=IGNORED)
    project.start()
    project.worktree("a").write("out/db", "my rows")
    project.land("a")
    assert project.json("batch", "clean")["kept"][0]["reason"] == "out/db was changed after set-up"


def test_a_fix_by_hand_is_reviewed_and_committed_with_no_forge(sandbox):
    does = "echo wrong >> a.txt"
    project = BatchRepo.of(sandbox, task("a", does=does, goal=["grep -q right a.txt"]), hooks=True)
    project.start(code=1)
    project.worktree("a").write("a.txt", "right\n")
    before = len(project.calls)
    project.batch("retry", "a", "--yes")
    assert project.calls[before:] == ["a/appraise/sonnet"]
    project.land("a")
    assert project.read("a.txt") == "right\n"


def test_set_up_does_not_take_the_clones_hooks_into_a_worktree(sandbox):
    project = BatchRepo.of(
        sandbox, task("a"), task("b"), config="setup: ['git config core.hooksPath $PWD/hooks || true']"
    )
    project.git("config", "core.hooksPath", ".own-hooks")
    project.start()
    assert project.git("config", "core.hooksPath").out == ".own-hooks\n"
    assert "was put back" in project.gitloop("batch", "report").out
