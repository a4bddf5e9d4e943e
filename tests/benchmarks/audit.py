"""`audit` on a long history, against git's own check of its signatures and against one a tenth as long."""

from tests.benchmarks.importing import landed_items, signoff_commits
from tests.benchmarks.timing import Trial
from tests.support.ssh_keys import BareKey

LONG, SHORT = 1000, 100


def against_git_log(sandbox):
    key = BareKey(sandbox.key("alice"))
    repo = signoff_commits(sandbox.governed(hooks=False), LONG, key=key)
    (listing := sandbox.root / "committers").write_text(f"alice@example.com {key.public}\n")
    repo.git("config", "gpg.ssh.allowedSignersFile", listing)

    def log():
        assert repo.git("log", "--format=%G?").out.count("G") == LONG

    return Trial(audit_of(repo, LONG + 1), log)


def audit_growth(sandbox):
    return Trial(*(audit_of(landed_items(sandbox.governed(f"items-{n}", hooks=False), n), n) for n in (LONG, SHORT)))


def audit_of(repo, items):
    def audit():
        reply = repo.run("gitloop", "audit", "--format", "json").json
        # An audit that judged nothing would be quick too.
        assert (reply["landed"], reply["breaches"]) == (items, [])

    return audit
