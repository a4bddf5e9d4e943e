"""What the report says of items that were rejected, failed their tests, went stale or landed."""

from pathlib import Path

import pytest

from tests.report.browser import Browser
from tests.report.scene import team_in_review
from tests.report.test_report_page import CONTRAST
from tests.support.batches import BatchRepo, task
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture(scope="module")
def team(tmp_path_factory, keys):
    return team_in_review(Sandbox(tmp_path_factory.mktemp("team"), keys))


@pytest.fixture(scope="module")
def page(team):
    return report(team)


def report(repo, *options):
    return Path(repo.json("report", *options, code=0)["path"])


def test_each_card_is_in_its_column_and_says_what_is_wrong(browser, page):
    cards = """return Object.fromEntries([...document.querySelectorAll(".column .card")].map((card) => [
        card.querySelector(".name").textContent,
        [card.closest(".column").querySelector("h3").firstChild, ...card.querySelectorAll(".chip, .reason:not(:empty)")]
          .map((one) => one.textContent)]))"""
    assert browser.open(page).run(cards) == {
        "search": ["Requirements definition", "Agent's turn"],
        "sizes": ["Requirements definition", "Blocked", "there is no section Security considerations"],
        "invoices": [
            "Implementation",
            "Changes requested",
            "bob@example.com: The order's name comes from the shopper.",
        ],
        "refunds": ["Implementation", "Tests failed", "sh check.sh exited with status 1"],
        "wishlist": ["Needs review", "Needs a person", "Stale approval"],
        "reviews": ["Complete", "Complete"],
        "typo": ["Complete", "Complete"],
    }


def test_a_stale_approval_is_red_only_until_the_gate_is_approved_again(browser, page):
    assert browser.open(page, "item/wishlist").texts(".approval .chip.block") == ["Stale"]
    browser.go("item/reviews")
    assert browser.texts(".approval .chip:is(.pass, .skip)") == ["Current", "Stale"]


def test_a_rejection_comes_first(browser, page):
    browser.open(page, "item/invoices")
    assert browser.texts("main h2")[0] == "bob@example.com asked for changes at human-approval"
    assert browser.texts(".callout.back :is(blockquote, .line-comment > *)") == [
        *("The order's name comes from the shopper.", "src/invoices.py:2"),
        *("return open(order.name).read()", "This opens any file."),
    ]
    assert browser.texts(".approval .how") == ["signed with a key"]
    browser.click(".jumps button")
    browser.settle()
    assert browser.texts("#changes .line-notes .text") == ["This opens any file."]


def test_a_sign_off_is_one_decision_and_its_diff(browser, page):
    browser.open(page, "item/typo")
    assert browser.texts(".goal, .approval .spread > *") == [
        "Mend a docstring",
        "alice@example.com signed it off",
        "Current",
    ]
    assert browser.texts("#changes .file-name, #spec") == ["src/prices.py"]


def test_failed_tests_have_their_output(browser, page):
    browser.open(page, "item/refunds")
    assert browser.texts(".callout.block .output") == ["FAILED test_refund: 90 != 100"]
    assert browser.texts("[aria-current=step] summary :is(.id, .verdict)") == ["implementation", "Tests failed"]


def test_a_landed_item_has_its_commit_the_approval_that_counted_its_diff_and_its_spec(browser, team, page):
    browser.open(page, "item/coupons", height=4000).settle()
    assert browser.texts(".landing :is(code, b), .grounds") == [
        *(team.head()[:10], "Take coupons at the till", "Approved by carol@example.com.")
    ]
    assert browser.texts(".approval .chip") == ["Counted", "Stale", "Answered", "Counted", "Counted"]
    assert browser.texts(".approval .chip.pass") == ["Counted"] * 3
    assert "Never less than nothing." in browser.texts("#changes .diff-line.new")[0]
    assert browser.texts("#spec .document [role=heading]")[:2] == ["Sign-in", "Requirements"]
    assert browser.complaints() == []


def test_without_source_a_page_says_what_was_left_out_and_what_shows_it(browser, team):
    bare = report(team, "--no-source", "-o", "../bare.html")
    assert [
        text for text in ("cart.coupon", "compares a hash", "90 != 100", "open(order") if text in bare.read_text()
    ] == []
    browser.open(bare, "item/coupons")
    assert [text.partition(",")[0] for text in browser.texts(".left-out > p")] == [
        *("Left out: 1 file", "Left out: 4 documents")
    ]
    diff, spec = (team.run("sh", "-c", line, cwd="src").out for line in browser.texts(".left-out .command code"))
    assert "cart.coupon" in diff and "compares a hash" in spec


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_these_pages_fit_a_phone_and_have_contrast(browser, page, scheme):
    browser.open(page, width=360, height=4000, scheme=scheme)
    for view in ("", "item/coupons", "item/invoices", "item/refunds", "item/sizes", "search/prices.py"):
        browser.go(view)
        browser.unfold()
        assert browser.run("const all = document.documentElement; return all.scrollWidth - all.clientWidth") == 0, view
        assert browser.run(CONTRAST) >= 4.5, view


def test_a_batchs_page_follows_what_people_did_after_its_run(browser, sandbox):
    project = BatchRepo.of(sandbox, task("a"), task("b", "a.txt", declaredBlockers=["a"]), task("c"))
    project.start(code=None)
    run = project.reply["runId"]
    project.land("a")
    project.worktree("c").gitloop("reject", "--yes", "-m", "Not this way")
    browser.open(report(project), f"batch/{run}")
    assert browser.texts(".waves .card :is(.name, .chip, p.muted)") == [
        *("a", "Landed", f"on main, as {project.head()[:10]}"),
        *("c", "Changes requested", "alice@example.com: Not this way"),
        *("b", "Parked", "what it waited for has landed"),
    ]
    assert "1 merged" in browser.texts(".facts dd")[0]
