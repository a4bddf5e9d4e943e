"""A team's repository in mid-week, with something of everything that the report shows."""

import json

from tests.support.batches import PHRASE, BatchRepo, task
from tests.support.flows import definitions

SKIPS = ("--skip=review-chain", "--skip=explainer")


def busy_team(sandbox, extra=""):
    """Ends on main, with each item on its branch. `extra` is added to every text and to some paths."""
    tasks = [
        task("limiter", "src/limits.py", title=f"Add a token bucket{extra}"),
        task("headers", "src/limits.py", "src/http.py", title="Send Retry-After", declaredBlockers=["limiter"]),
        task("metrics", "src/metrics.py", title="Count throttled requests", goal=["false"]),
    ]
    files = definitions()
    repo = BatchRepo.of(sandbox, *tasks, name="storefront", signers=("alice", "bob"), files=files)
    repo.write("src/app.py", "rounded = True\n")
    repo.signoff(f"Round prices to whole cents{extra}")

    def begin(item, goal, *options):
        repo.git("switch", "-q", "main")
        repo.gitloop("start", item, "--goal", goal + extra, *options)

    def specify(item, goal):
        begin(item, goal)
        repo.gitloop("select", "--yes", *SKIPS)
        repo.draft(item, "requirements.md", "design.md", "testing-plan.md")
        repo.gitloop("approve", "--yes")

    specify("login-lockout", "Lock an account after five failed sign-ins")
    repo.be("bob").gitloop("approve", "--yes", "-m", f"Keep the counter out of the session.{extra}")
    repo.be("alice").write(
        "docs/specs/login-lockout/design.md",
        repo.read("docs/specs/login-lockout/design.md") + "\n## Expiry\n\nA day.\n",
    )
    repo.commit()

    specify("saved-carts", "Keep a shopper's cart across devices")
    repo.gitloop("approve", "--yes")
    repo.draft("saved-carts", "tasks.md")
    repo.gitloop("complete")
    repo.commit()

    begin("gift-cards", "Sell and redeem gift cards")
    repo.commit()

    begin("release-poem", "A verse for the release notes", "--flow", "poem", "--yes")
    poem = f"poems/fog{extra.replace('/', '')}.md"
    repo.write(poem, "one\ntwo\nthree\n")
    for _ in range(2):
        repo.gitloop("complete")
    raised = [
        repo.json("feedback", "add", "--file", poem, "--tag", "law:vivid", "--text", text + extra, code=0)["id"]
        for text in ("The second line tells, and does not show.", "The ending is abrupt.")
    ]
    repo.gitloop("complete")
    repo.gitloop("feedback", "wontfix", raised[1], "-m", f"The law allows three lines.{extra}")
    repo.commit()

    repo.git("switch", "-q", "main")
    repo.batch("start", *repo.source, "--confirm", PHRASE, code=1)
    return repo


def content(html):
    """The data in a report."""
    return json.loads(html.partition('type="application/json">')[2].partition("</script>")[0])
