"""`check --run`, and the receipts that spare a rerun."""

import fcntl

APP = "src/app.py"


def with_test(sandbox, script, config="", **options):
    return sandbox.governed(config=f"tests: [sh test.sh]\n{config}", files={"test.sh": script}, **options)


def test_a_receipt_goes_stale_is_rerun_and_proves_nothing_to_a_run(sandbox):
    runs, broken = sandbox.root / "runs", sandbox.root / "broken"
    repo = with_test(sandbox, f"echo run >> '{runs}'; test ! -e '{broken}'", hooks=False).open_for_code()
    repo.write(APP, "changed\n")
    repo.finish()
    repo.gitloop("check", "--base", "main")
    assert runs.read_text() == "run\n"

    repo.write(APP, "changed again\n")
    repo.commit()
    assert [finding["rule"] for finding in repo.node("login", "verification")["findings"]] == ["stale-tests"]
    repo.gitloop("approve", "--yes")
    repo.commit()
    assert runs.read_text() == "run\n" * 2

    broken.touch()
    repo.gitloop("check", "--base", "main")
    assert repo.gitloop("check", "--base", "main", "--run", "--format", "json", code=1).rules == {"tests-failed"}
    broken.unlink()
    repo.remove("docs/specs/login/receipts")
    repo.commit()
    assert "[stale-tests]" in repo.gitloop("check", "--base", "main", code=1).text
    repo.gitloop("check", "--base", "main", "--run")


def test_a_run_sees_the_commit_and_none_of_gits_variables(sandbox):
    seen = sandbox.root / "seen"
    repo = with_test(sandbox, f"{{ env; cat {APP}; }} > '{seen}'", hooks=False)
    repo.write(APP, "uncommitted\n")
    variables = {"GIT_DIR": str(repo.path / ".git"), "GIT_INDEX_FILE": str(repo.path / ".git/index")}
    repo.gitloop("check", "--base", "main", "--run", env=variables)
    assert "line_1 = 1" in seen.read_text()
    assert not any(name in seen.read_text() for name in variables)
    assert repo.read(APP) == "uncommitted\n"


def test_a_timeout_ends_the_whole_process_group(sandbox):
    lock = sandbox.root / "lock"
    child = f'import fcntl, time; f = open("{lock}", "wb", 0); fcntl.flock(f, 2); time.sleep(60); f.write(b"alive")'
    repo = with_test(sandbox, f"python -S -c '{child}' & wait", "timeout: 1", hooks=False)
    assert "[tests-failed]" in repo.gitloop("check", "--base", "main", "--run", code=1).text
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # free once the child has ended, one way or the other
        assert file.read() == ""
