"""The repository's own commit hook, run before a person signs. `tests/install/test_prettier.py` has a real one."""

import pytest

UNTIDY, TIDY = "x = 'a'\n", 'x = "a"\n'
NOTE = 'echo "ran${SSH_AUTH_SOCK-}" >> ~/runs'
REWRITE = 'sed -i "s/\'/\\"/g" src/new.py'
FORMAT = f"{NOTE}; {REWRITE}; git add src/new.py"


def hooked(sandbox, script):
    repo = sandbox.governed(hooks=False)
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)
    repo.gitloop("hooks", "install")
    repo.write("src/new.py", UNTIDY)
    repo.git("add", "src/new.py")
    return repo


def runs(repo):
    path = repo.sandbox.root / "home/runs"
    return path.read_text().split() if path.exists() else []


def test_a_signing_command_asks_before_it_runs_the_commit_hook(sandbox):
    repo = hooked(sandbox, FORMAT)
    said = repo.gitloop("signoff", "-m", "Add x", stdin="n\nn\n", code=1).err
    assert ".git/hooks.gitloop/pre-commit" in said and "Sign it?" in said
    assert (runs(repo), repo.read("src/new.py")) == ([], UNTIDY)

    said = repo.gitloop("signoff", "-m", "Add x", stdin="y\ny\n", env={"SSH_AUTH_SOCK": "/absent"}).err
    assert TIDY in said and set(runs(repo)) == {"ran"}
    repo.git("commit", "-qm", "Add x")
    repo.gitloop("audit")


def test_a_reviewer_runs_no_commit_hook(sandbox):
    repo = hooked(sandbox, NOTE)
    repo.git("rm", "-qf", "src/new.py")
    repo.designed()
    before = runs(repo)
    repo.gitloop("approve", "--yes")
    assert runs(repo) == before


def test_a_hook_that_only_calls_gitloop_raises_no_question(sandbox):
    repo = hooked(sandbox, 'gitloop hook pre-commit "$@" || exit')
    assert "commit hook" not in repo.gitloop("signoff", "-m", "Add x", stdin="y\n").err


def test_a_hook_that_rewrites_and_fails_without_staging_is_followed(sandbox):
    repo = hooked(sandbox, f"{REWRITE}; git diff --quiet")
    assert repo.json("signoff", "-m", "Add x", "--yes")["notices"] == []
    repo.git("commit", "-qm", "Add x")
    assert repo.git("show", "HEAD:src/new.py").out == TIDY


def test_edits_that_are_not_staged_stay_so(sandbox):
    repo = hooked(sandbox, "true")
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes")
    repo.draft("login", "requirements.md")
    repo.write("src/new.py", "mine = 1\n")
    repo.gitloop("approve", "--yes")
    assert (repo.git("show", ":src/new.py").out, repo.read("src/new.py")) == (UNTIDY, "mine = 1\n")


@pytest.mark.parametrize(
    ("script", "said"), [("echo no-$(echo lint); exit 3", "no-lint"), ("echo >> src/new.py", "each time")]
)
def test_the_signer_hears_of_a_hook_that_fails_or_never_settles(sandbox, script, said):
    (notice,) = hooked(sandbox, script).json("signoff", "-m", "Add x", "--yes", code=0)["notices"]
    assert notice["rule"] == "commit-hook" and said in notice["message"]


def test_the_variable_gets_no_commit_past_gitloop(sandbox):
    repo = hooked(sandbox, "true")
    assert "no-work-item" in repo.git("commit", "-m", "Add x", env={"GITLOOP_BEFORE_SIGNING": "1"}, code=1).err


@pytest.mark.parametrize(("edit", "is_layout"), [(TIDY, True), ("x = 'b'\n", False), ("x = -'a'\n", False)])
def test_a_formatters_edit_after_signing_is_refused_and_named(sandbox, edit, is_layout):
    repo = sandbox.governed()
    repo.write("src/new.py", UNTIDY)
    repo.git("add", "-A")
    item = repo.json("signoff", "-m", "Add x", "--yes")["item"]
    repo.write("src/new.py", edit)
    said = repo.commit(code=1).err
    assert ("as by a formatter" in said) == is_layout and f"`gitloop approve {item}`" in said
    repo.gitloop("approve", item, "--yes")
    repo.commit()


def test_a_record_that_a_formatter_rewrote_is_named(sandbox):
    repo = sandbox.governed()
    repo.write("src/new.py", UNTIDY)
    repo.git("add", "-A")
    record = repo.json("signoff", "-m", "Add x", "--yes")["record"]
    repo.write(record, repo.read(record).replace("'", '"'))
    assert "as by a formatter" in repo.commit(code=1).err
