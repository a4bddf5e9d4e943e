"""Everyday commands where many items have landed, against a hundredth as many."""

from tests.benchmarks.importing import signoff_commits
from tests.benchmarks.timing import Trial

MANY, FEW, COMMITS = 10_000, 100, 20


def status(sandbox):
    def said(count):
        return f"landed: {count + 1:,} items"

    return Trial(*(_reading(_with_one_waiting(sandbox, count), "status", said(count)) for count in (MANY, FEW)))


def inbox(sandbox):
    return Trial(*(_reading(_with_one_waiting(sandbox, count), "inbox", "design-approval") for count in (MANY, FEW)))


def commit(sandbox):
    repos = [_with_landed(sandbox, count) for count in (MANY, FEW)]

    def sign_off(number):
        for repo in repos:
            repo.write("src/app.py", f"edit = {number}\n")
            repo.git("add", "src/app.py")
            repo.gitloop("signoff", "-m", "A small change", "--yes")

    def committing(repo):
        return lambda: repo.git("commit", "-q", "-m", "A small change")

    return Trial(*map(committing, repos), sign_off)


def _with_landed(sandbox, count):
    repo = signoff_commits(sandbox.governed(f"landed-{count}", hooks=False), count, together=count // COMMITS)
    repo.gitloop("hooks", "install")
    return repo


def _with_one_waiting(sandbox, count):
    repo = _with_landed(sandbox, count).designed()
    for node in ("design", "test-planning"):
        repo.gitloop("complete", "--node", node)
    repo.commit("Ask for the design's approval")
    return repo


def _reading(repo, command, said):
    def read():
        assert said in repo.run("gitloop", command).out

    return read
