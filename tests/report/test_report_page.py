"""The report in a browser."""

import shutil
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from tests.report.browser import Browser
from tests.report.scene import busy_team, content
from tests.support.sandbox import Sandbox

MARKUP = " </script><!--<img src=x onerror=alert(1)> $data \u202e" + "w" * 90
SHOWN = MARKUP.replace("\u202e", "\\u202e")

# The least contrast of any text with the nearest background behind it, by WCAG's formula.
CONTRAST = """
const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
  .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
  .reduce((sum, c, n) => sum + c * [0.2126, 0.7152, 0.0722][n], 0.05);
const behind = (one) => {
  const colour = getComputedStyle(one).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? behind(one.parentElement) : colour;
};
return Math.min(...[...document.querySelectorAll("body :not(script)")]
  .filter((one) => [...one.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim()))
  .map((one) => light(getComputedStyle(one).color) / light(behind(one)))
  .map((ratio) => Math.max(ratio, 1 / ratio)));
"""


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture(scope="module")
def page(tmp_path_factory, keys):
    """A busy team, with markup in every text, and an item, a feedback file and a ledger that cannot be read."""
    repo = busy_team(Sandbox(tmp_path_factory.mktemp("team"), keys), MARKUP)
    repo.write("docs/specs/torn/work-item-state.json", "{")
    repo.write("docs/specs/<img src=x> #1%/design.md", "")
    repo.write("docs/specs/scribbled/WORK.feedback.yaml", "items: [")
    repo.write(".git/gitloop/runs/run-torn.json", "{")
    return report(repo)


def report(repo):
    return Path(repo.json("report", code=0)["path"])


def run_id(page):
    return next(batch["id"] for batch in content(page.read_text())["batches"] if not batch["findings"])


def test_the_board_has_what_waits_on_a_person_first(browser, page):
    browser.open(page)
    assert browser.texts("main h2") == ["Waiting on a person 4", "In flight 9", "Landed 1"]
    first, second, *tasks = browser.texts(".asks .name")
    assert (first, second, sorted(tasks)) == ("login-lockout", "gift-cards", ["limiter", "metrics"])
    assert browser.texts(".asks .command code")[0] == "gitloop review login-lockout"
    assert browser.texts("h3") == [
        *("Unreadable 2", "Not started 1", "Phase selection 1", "Test planning 1"),
        *("Implementation 3", "Needs review 1"),
    ]


def test_an_items_page_and_a_batchs(browser, page):
    browser.open(page, "item/login-lockout")
    assert browser.texts("[aria-current=step] summary :is(.id, .verdict)") == ["design-approval", "Waiting"]
    assert browser.texts("[aria-current=step] :is(.place code, .hint)") == [
        "docs/specs/login-lockout/design.md",
        "Hint: a person reviews the edit with gitloop approve login-lockout",
    ]
    assert browser.texts(".approval :is(b, .chip)") == ["bob@example.com", "Stale", "alice@example.com", "Current"]
    browser.go("item/release-poem")
    assert browser.texts(".thread .history b") == ["Wont-fix"]
    assert len(browser.texts(".arc.back")) == 1
    browser.go(f"batch/{run_id(page)}")
    assert browser.texts(".waves :is(h3, .name)") == ["Wave 1 2", "limiter", "metrics", "Wave 2 1", "headers"]
    assert browser.texts(".waves .command code") == [
        *("gitloop review limiter", f"gitloop batch retry metrics --run {run_id(page)}")
    ]
    assert "src/limits.py" in browser.texts(".collisions li")[0]
    browser.go("item/limiter")
    assert browser.texts(".file-name") == ["src/limits.py", "docs/specs/limiter/WORK.task.yaml"]


def test_a_thread_has_its_author_and_its_id(browser, page):
    (poem,) = (item for item in content(page.read_text())["items"] if item["id"] == "release-poem")
    browser.open(page, "item/release-poem")
    assert browser.texts(".thread .thread-id") == [thread["id"] for thread in poem["feedback"]]
    assert browser.texts(".thread .author") == [thread["source"] for thread in poem["feedback"]]


@pytest.mark.parametrize(
    ("words", "found", "marked"),
    [
        ("allows three lines", ["release-poem"], "allows"),
        ("testing-plan.md lockout", ["login-lockout"], "testing-plan.md"),
        ("src/app.py round", ["round-prices"], "src/app.py"),
        ("src/http.py", ["20"], "src/http.py"),
    ],
)
def test_search_finds_replies_bound_files_and_batches(browser, page, words, found, marked):
    browser.open(page).press("/", words)
    names = dict.fromkeys(browser.texts("main .name"))
    assert [name[: len(start)] for name, start in zip(names, found, strict=True)] == found
    assert browser.texts("mark") == [marked]


def test_what_cannot_be_read_says_so(browser, page):
    browser.open(page)
    for view, rule in (("item/torn", "bad-json"), ("item/scribbled", "bad-yaml"), ("batch/torn", "bad-ledger")):
        browser.go(view)
        assert browser.texts(".callout.block .tag") == [rule]
    browser.go("")
    browser.click(".column .name")
    assert browser.texts("h1, .callout .tag") == ["<img src=x> #1%", "bad-item-id"]
    browser.go("item/%E0gone")
    assert browser.texts("h1") == ["Not in this report"]


def test_markup_stays_text_and_no_request_leaves_the_file(browser, page):
    browser.open(page)
    places = {
        "": (".asks li", ".card", ".over li"),
        "item/login-lockout": (".goal", ".approval blockquote", ".history blockquote"),
        "item/release-poem": (".thread > .text", ".thread blockquote"),
        f"batch/{run_id(page)}": (".waves .text",),
    }
    for view, selectors in places.items():
        browser.go(view)
        browser.unfold()
        assert [one for one in selectors if SHOWN not in "".join(browser.texts(one))] == []
        assert browser.texts("img, main script") == []
    browser.go("item/release-poem")
    assert browser.texts(".thread .place code")[0] == f"poems/fog{SHOWN.replace('/', '')}.md"
    assert (browser.complaints(), browser.requests()) == ([], [page.as_uri()])


def test_the_policy_lets_nothing_else_load(browser, page):
    shutil.copy(Path(__file__).parents[2] / "docs/images/report.png", page.with_name("beside.png"))
    load = """const image = new Image(), done = arguments[0];
        image.onload = () => done("loaded");
        addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
        image.src = "beside.png";"""
    assert browser.open(page).driver.execute_async_script(load) == "img-src"


def test_the_keyboard_alone(browser, page):
    browser.open(page).press(Keys.TAB)
    assert browser.focused == "skip"
    browser.press(Keys.ENTER, Keys.TAB)
    assert browser.focused == "login-lockout"
    assert browser.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"
    browser.press(Keys.TAB, Keys.ENTER)
    assert browser.focused == "Copied" == browser.texts("[role=status]")[0]

    browser.press("/", "BOB counter")
    assert browser.texts("[role=status]") == ["1 of 10 items match “BOB counter”"]
    browser.press(Keys.ENTER, Keys.ENTER)
    assert browser.texts("h1:focus") == ["login-lockout"]
    browser.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.SPACE)
    assert "Selected by alice@example.com" in browser.texts("details[open]:focus-within")[0]

    browser.back()
    assert browser.texts("a:focus") == ["login-lockout"]
    browser.press("/", "nothing says this")
    assert browser.texts(".empty h2") == ["No item matches"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone_and_has_contrast(browser, page, scheme):
    browser.open(page, width=360, scheme=scheme)
    views = ("", "item/login-lockout", "item/metrics", "item/release-poem", "item/torn", "batches")
    for view in (*views, f"batch/{run_id(page)}", f"search/{'w' * 80}"):
        browser.go(view)
        browser.unfold()
        assert browser.run("const all = document.documentElement; return all.scrollWidth - all.clientWidth") == 0, view
        assert browser.run(CONTRAST) >= 4.5, view

    def is_dark():
        return int(browser.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")) < 128

    assert is_dark() == (scheme == "dark")
    browser.click("#theme")
    assert is_dark() != (scheme == "dark")
    browser.driver.refresh()
    assert is_dark() != (scheme == "dark")
    browser.click("#theme")
    assert (is_dark(), browser.run("return localStorage.length")) == (scheme == "dark", 0)


def test_an_empty_report_says_how_to_begin(browser, sandbox):
    browser.open(report(sandbox.empty()))
    assert [text.split()[1] for text in browser.texts(".empty .command code")] == ["init", "start", "signoff"]
    browser.open(report(sandbox.governed("unsigned", config="signatures: off", hooks=False)), "batches")
    assert browser.texts(".empty h2") == ["No batches in this clone"]
    assert browser.texts(".caveat") == ["Signatures are off, so records are attributed and not proved."]


def test_a_thousand_items_are_drawn_on_demand(browser, sandbox):
    repo = sandbox.governed(config="signatures: off", hooks=False)
    repo.write("src/app.py", "fixed = True\n")
    landed = repo.signoff()
    repo.gitloop("start", "pattern")

    def multiply(pattern, names):
        folder = repo.path / "docs/specs" / pattern
        files = {path.relative_to(folder): path.read_text() for path in folder.rglob("*") if path.is_file()}
        for name in names:
            for path, text in files.items():
                repo.write(f"docs/specs/{name}/{path}", text.replace(pattern, name))

    multiply(landed, (f"done-{number:03}" for number in range(849)))
    repo.git("switch", "-q", "main")
    repo.git("add", "docs/specs/done-*")
    repo.git("commit", "-qm", "Land")
    multiply("pattern", (f"open-{number:03}" for number in range(149)))

    browser.open(report(repo))
    assert browser.texts("main h2") == ["Waiting on a person 150", "In flight 150", "Landed 850"]
    assert len(browser.texts("main *")) < 400
    browser.click(".asks + .more")
    assert (len(browser.texts(".asks li")), browser.focused) == (106, "open-006")
    browser.click(".over summary")
    assert len(browser.texts(".over li")) == 50
    browser.click(".over .more")

    def place():
        return browser.run("return scrollY"), len(browser.texts(".asks li")), len(browser.texts(".over[open] li"))

    browser.run("document.querySelector('.over li:nth-child(120)').scrollIntoView({block: 'center'})")
    left, name = place(), browser.texts(".over .name")[119]
    browser.click(".over li:nth-child(120) a")
    assert browser.run("return scrollY") == 0
    browser.back()
    assert (place(), left[0] > 5000, left[1:], browser.focused) == (left, True, (106, 150), name)

    browser.press("/", "done-848", Keys.ENTER, Keys.ENTER)
    assert browser.texts("h1, .title .chip") == ["done-848", "Landed"]
    browser.back()
    assert (browser.run("return search.value"), browser.texts("main .name")) == ("done-848", ["done-848"])
    browser.back()
    assert (browser.run("return search.value"), place()[1:]) == ("", (106, 150))
