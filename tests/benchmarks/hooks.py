"""The installed pre-commit hook, against hook managers that run one hook which does nothing."""

from functools import partial
from random import Random

from tests.benchmarks.checking import REAL_SIZE, add_items
from tests.benchmarks.importing import Importer
from tests.benchmarks.prose import spec_files
from tests.benchmarks.timing import Trial
from tests.support import specs

FILES, MANY_FILES, MANY_ITEMS = 2000, 100_000, 5000
MANAGERS = {
    ".pre-commit-config.yaml": """\
repos:
  - repo: local
    hooks:
      - {id: nothing, name: nothing, entry: "true", language: system}
""",
    "lefthook.yml": 'pre-commit:\n  commands:\n    nothing:\n      run: "true"\n',
}


def code_commit(sandbox):
    return _trial(_open_for_code(sandbox, FILES), "src/app.py")


def spec_commit(sandbox):
    return _trial(_open_for_code(sandbox, FILES), "docs/specs/login/tasks.md")


def large_commit(sandbox):
    return _trial(_open_for_code(sandbox, MANY_FILES, MANY_ITEMS), "src/app.py")


def signoff_on_base(sandbox):
    repo = _with_hooks(sandbox, FILES)

    def sign_off(number):
        repo.git("commit", "-q", "--allow-empty", "-m", "The last sign-off")
        _stage_edit(repo, "src/app.py", specs.CODE, number)
        repo.gitloop("signoff", "-m", "A small change", "--yes")

    return _against_managers(repo, sign_off)


def _with_hooks(sandbox, files, items=0):
    repo = sandbox.governed(files=MANAGERS, hooks=False)
    history = Importer(repo)
    history.commit("Add code", {f"src/package_{n // 50}/module_{n}.py": b"number = %d\n" % n for n in range(files)})
    history.finish()
    if items:
        add_items(repo, items, 4000)
    repo.gitloop("hooks", "install")
    # A hook that judged nothing would be quick too.
    repo.write("src/app.py", specs.CODE * 2)
    repo.git("add", "src/app.py")
    assert "[no-work-item]" in repo.run(repo.path / ".git/hooks/pre-commit", code=1).err
    repo.git("restore", "--staged", "--worktree", "src/app.py")
    return repo


def _open_for_code(sandbox, files, items=0):
    """On the branch of an item whose specs are of real size."""
    repo = _with_hooks(sandbox, files, items)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    for name, text in spec_files(Random(0), REAL_SIZE).items():
        repo.write(f"docs/specs/login/{name}", text)
    for verb in (("approve", "--yes"), ("approve", "--yes"), ("complete",)):
        repo.gitloop(*verb)
    repo.commit("Specify login")
    return repo


def _trial(repo, path):
    return _against_managers(repo, partial(_stage_edit, repo, path, repo.read(path)))


def _stage_edit(repo, path, text, number):
    repo.write(path, f"{text}\nedit = {number}\n")
    repo.git("add", path)


def _against_managers(repo, before):
    def running(*command, says):
        def run():
            assert says in repo.run(*command).out

        return run

    others = {
        "lefthook": running("lefthook", "run", "pre-commit", "--no-auto-install", says="nothing"),
        "prek": running("prek", "run", says="Passed"),
    }
    hook = running(repo.path / ".git/hooks/pre-commit", says="")
    return Trial(hook, running("pre-commit", "run", says="Passed"), before, others)
