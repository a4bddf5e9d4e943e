"""`audit` on a long history, against one a tenth as long."""

from tests.benchmarks.importing import landed_items
from tests.benchmarks.timing import Trial

LONG, SHORT = 1000, 100


def audit_growth(sandbox):
    return Trial(audit_of(sandbox, LONG), audit_of(sandbox, SHORT))


def audit_of(sandbox, items):
    repo = landed_items(sandbox.governed(f"items-{items}", hooks=False), items)

    def audit():
        reply = repo.run("gitloop", "audit", "--format", "json").json
        # An audit that judged nothing would be quick too.
        assert (reply["landed"], reply["breaches"]) == (items, [])

    return audit
