"""`next` on a cycle with much feedback, against one with a tenth as much."""

import shutil

from tests.benchmarks.timing import Trial
from tests.support.flows import SHORT, Poem

MANY, FEW = 2000, 200
REPORT = """seq {count} | sed 's|.*|{{"file": "poems/fog.md", "text": "word & is dull"}}|'"""


def feedback_growth(sandbox):
    many, few = (reviewed(sandbox, count) for count in (MANY, FEW))

    def forget(number):
        for repo in (many, few):
            shutil.rmtree(repo.path / ".git/gitloop/cache", ignore_errors=True)

    return Trial(next_of(many, MANY), next_of(few, FEW), forget)


def reviewed(sandbox, count):
    repo = Poem.started(sandbox, name=f"items-{count}", validator=REPORT.format(count=count))
    repo.forge(SHORT)
    repo.complete()
    return repo


def next_of(repo, count):
    def ask():
        # A `next` that read no feedback would be quick too.
        assert f"{count} feedback items are open" in repo.run("gitloop", "next").out

    return ask
