"""`report` on a long history, against one a tenth as long."""

import shutil

from tests.benchmarks.audit import LONG, SHORT
from tests.benchmarks.importing import landed_items
from tests.benchmarks.timing import Trial


def report_growth(sandbox):
    long, short = (landed_items(sandbox.governed(f"items-{items}", hooks=False), items) for items in (LONG, SHORT))

    def empty_the_caches(number):
        for repo in (long, short):
            shutil.rmtree(repo.path / ".git/gitloop/cache", ignore_errors=True)

    return Trial(report_of(long, LONG), report_of(short, SHORT), empty_the_caches)


def report_of(repo, items):
    def report():
        assert repo.run("gitloop", "report", "--format", "json").json["items"] == items

    return report
