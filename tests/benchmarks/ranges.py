"""The merge rule on a branch with many sign-offs, against one with a tenth as many."""

from tests.benchmarks.importing import signoff_commits
from tests.benchmarks.timing import Trial

MANY, FEW = 1000, 100


def on_many_files(sandbox):
    return Trial(*(_check(sandbox, count, paths=count) for count in (MANY, FEW)))


def on_one_file(sandbox):
    return Trial(*(_check(sandbox, count, paths=1) for count in (MANY, FEW)))


def _check(sandbox, count, paths):
    repo = signoff_commits(sandbox.governed(f"signoffs-{count}", hooks=False), count, paths=paths, branch="many")

    def check():
        assert len(repo.run("gitloop", "check", "--base", "main", "--format", "json").json["items"]) == count

    return check
