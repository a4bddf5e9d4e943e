"""`inbox` over many fetched branches, against a tenth as many."""

from tests.benchmarks.timing import Trial
from tests.support.sandbox import Repo

MANY_BRANCHES, FEW_BRANCHES = 200, 20


def inbox_growth(sandbox):
    repos = {count: with_branches(sandbox, count) for count in (MANY_BRANCHES, FEW_BRANCHES)}

    def listing(count):
        def run():
            assert len(repos[count].run("gitloop", "inbox", "--format", "json").json["items"]) == count

        return run

    def empty_the_caches(number):
        for repo in repos.values():
            repo.remove(".git/gitloop/cache")

    return Trial(listing(MANY_BRANCHES), listing(FEW_BRANCHES), empty_the_caches)


def with_branches(sandbox, count) -> Repo:
    """Each has an ad-hoc item with a signed start, and a file of code that waits for its approval."""
    repo = sandbox.governed(f"branches-{count}", hooks=False)
    repo.publish(f"origin-{count}.git")
    for number in range(count):
        repo.gitloop("start", f"item-{number}", "--loop=adhoc", "--yes")
        repo.write(f"src/module_{number}.py", "value = 1\n")
        repo.gitloop("complete")
        repo.commit()
        repo.git("update-ref", f"refs/remotes/origin/work/item-{number}", "HEAD")
        repo.git("switch", "-q", "main")
        repo.git("branch", "-qD", f"work/item-{number}")
    return repo
