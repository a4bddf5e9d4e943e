"""A team's repository in mid-week, with something of everything that the report shows."""

import json

from tests.support import specs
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


PRICES = """\
def total(cart):
    \"\"\"What the shopper pays, in cents.\"\"\"
    return sum(line.price * line.count for line in cart)
"""
CHECK = "grep -q BROKEN src/*.py || exit 0; printf '\\033[31mFAILED\\033[0m test_refund: 90 != 100'; exit 1"


def team_in_review(sandbox):
    """Ends on main. Each item has had its own luck with its reviewers and its tests."""
    files = {"check.sh": CHECK, "src/prices.py": PRICES}
    config = "tests: [sh check.sh]"
    repo = sandbox.governed("storefront", config=config, signers=("alice", "bob", "carol"), files=files, hooks=False)

    def decide(person, *command):
        repo.git("add", "-A")
        repo.be(person).gitloop(*command, "--yes")
        repo.be("alice").commit(command[0].title(), "--allow-empty")

    def begin(item, goal):
        repo.git("switch", "-q", "main")
        repo.gitloop("start", item, "--goal", goal)
        repo.gitloop("select", "--yes", "--skip=spec-chain", "--skip=verification", *SKIPS)

    def write_code(item, path, text, code=0):
        repo.write(path, text)
        repo.write(f"docs/specs/{item}/tasks.md", specs.TASKS_DONE)
        repo.git("add", "-A")
        repo.gitloop("complete", code=code)
        repo.commit(f"Write {item}")

    repo.gitloop("start", "coupons", "--goal", "Take a coupon off the total")
    repo.open_for_code("coupons")
    repo.replace("docs/specs/coupons/testing-plan.md", "Not yet executed.", "Every row passed.")
    write_code("coupons", "src/prices.py", PRICES.replace("in cart)", "in cart) - cart.coupon"))
    decide("bob", "reject", "-m", "A coupon can make the total negative.")
    repo.write("src/prices.py", PRICES.replace("sum(", "max(0, sum(").replace("in cart)", "in cart) - cart.coupon)"))
    decide("bob", "approve")
    repo.replace("src/prices.py", "in cents.", "in cents. Never less than nothing.")
    decide("carol", "approve", "-m", "Good to go.")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Take coupons at the till", "work/coupons")

    begin("refunds", "Refund a single line of an order")
    write_code("refunds", "src/refunds.py", "BROKEN = True\n", code=1)

    begin("invoices", "Send an invoice as a PDF")
    write_code("invoices", "src/invoices.py", "def invoice(order):\n    return open(order.name).read()\n")
    repo.git("switch", "-q", "main")
    said = ("-m", "The order's name comes from the shopper.", "--comment", "src/invoices.py:2=This opens any file.")
    repo.be("bob").gitloop("review", "invoices", "--reject", *said, "--yes")
    repo.be("alice")

    for item, goal in (("wishlist", "Save a product for later"), ("reviews", "Let shoppers rate a product")):
        begin(item, goal)
        write_code(item, f"src/{item}.py", "LIMIT = 10\n")
        decide("bob", "approve")
        # A stored state may have its pointer past the last gate.
        state = f"docs/specs/{item}/work-item-state.json"
        repo.write(state, json.dumps(json.loads(repo.read(state)) | {"pointer": "complete", "phase": "complete"}))
        repo.write(f"src/{item}.py", "LIMIT = 100\n")
        repo.gitloop("complete", code=None)
        repo.commit("Raise the limit")
    decide("carol", "approve")

    for item, goal in (("search", "Search by colour"), ("sizes", "Show a size chart")):
        repo.git("switch", "-q", "main")
        repo.gitloop("start", item, "--goal", goal)
        repo.gitloop("select", "--yes", "--skip=brainstorming", *SKIPS)
        if item == "sizes":
            repo.write("docs/specs/sizes/requirements.md", "# Sizes\n\n## Requirements\n\nA chart for each product.\n")
        repo.commit()

    repo.git("switch", "-qc", "work/typo", "main")
    repo.replace("src/prices.py", "the shopper", "a shopper")
    repo.signoff("Mend a docstring")
    repo.git("switch", "-q", "main")
    return repo


def content(html):
    """The data in a report."""
    return json.loads(html.partition('type="application/json">')[2].partition("</script>")[0])


def items(repo):
    return {item["key"]: item for item in content(repo.gitloop("report", "-o", "-").out)["items"]}


def marks(repo, item="login"):
    return [(one["signer"].partition("@")[0], one["state"]) for one in items(repo)[item]["approvals"]]
