"""`review --web`, as a real process, in Chromium with a virtual authenticator."""

import json
import re
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from tests.support.batches import BatchRepo, task
from tests.support.passkeys import PasskeyBrowser, Serving
from tests.support.tools import need
from tests.web.review_scene import ATTEMPTS, BRANCH, ITEM, NEW_LOGIN, Team

LOGIN, COUNTER = "[aria-label='shop/login.py']", "[aria-label='shop/attempts.py']"


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with PasskeyBrowser() as started:
        yield started


@pytest.fixture
def team(sandbox, browser):
    """Bob's key is a passkey."""
    browser.withhold()
    browser.give_passkey(sandbox, "bob")
    team = Team(sandbox)
    team.propose_limit()
    return team


def click(browser, selector):
    browser.until(selector)
    element = browser.driver.find_element(By.CSS_SELECTOR, selector)
    browser.run("arguments[0].scrollIntoView({block: 'center'})", element)
    browser.settle()
    element.click()
    browser.settle()


def comment(browser, file, line, text, side="new"):
    browser.until(file)
    browser.run("document.querySelector(arguments[0]).scrollIntoView()", file)
    click(browser, f"{file} [data-side={side}][data-line='{line}']")
    browser.press(text, Keys.ESCAPE)


def decide(browser, choice, message=""):
    click(browser, "#open-finish")
    click(browser, f"#finish input[value={choice}]")
    browser.driver.find_element(By.CSS_SELECTOR, "#finish textarea").send_keys(message)
    click(browser, "#sign")


def comments_for_the_author(team):
    team.alice.git("pull", "-q", "--ff-only")
    return team.alice.gitloop("next", ITEM, code=None).out


def test_from_enrolling_to_a_merge_that_passes(sandbox, browser):
    team = Team(sandbox, signers=("alice",))
    alice, bob = team.alice, team.bob.be("bob", key=False)
    with Serving(bob, "signers", "add", "bob@example.com", "--passkey") as command:
        browser.visit(command.address)
        click(browser, "#go")
        command.wait()
    alice.write(".gitloop/allowed_signers", bob.read(".gitloop/allowed_signers"))
    bob.git("checkout", "--", ".")
    alice.signoff("List Bob")
    alice.git("push", "-q")
    bob.git("pull", "-q")
    team.propose_limit()

    with Serving(bob, "review", "--web", "--push") as command:
        browser.visit(command.address)
        assert browser.until(".goal") == "After five wrong passwords, lock the address for 15 minutes."
        browser.until(f"{LOGIN} .hue-k", "def")
        comment(browser, COUNTER, 12, "Fold the case of the address.")
        comment(browser, LOGIN, 3, "Why was this line replaced?", side="old")
        decide(browser, "reject", "Nearly there.")
        assert "Asked for changes at review of limit-sign-ins: pushed to" in browser.until(".outcomes")
        assert f"pushed to origin/{BRANCH}" in command.wait().out
    told = comments_for_the_author(team)
    assert "shop/attempts.py:12: Fold the case of the address." in told
    assert "shop/login.py:3 (a removed line): Why was this line replaced?" in told
    assert "[unapproved-change]" in alice.gitloop("check", "--base", "main", code=1).text

    alice.replace("shop/attempts.py", 'increment(f"login:{email}"', 'increment(f"login:{email.lower()}"')
    alice.git("add", "-A")
    alice.gitloop("complete", ITEM)
    team.push("Fold the case")
    with Serving(bob, "review", "--web", "--push") as command:
        browser.visit(command.address)
        assert browser.until(".since h2") == "Since you asked for changes 1"
        assert browser.until(".since .changed-word") == ".lower()"
        assert "Fold the case of the address." in browser.until(".since .diff-row:has(del) + .line-notes")
        assert "Nearly there." in browser.until(".objection.is-open")
        shown = "return [...document.querySelectorAll('.file')].filter((one) => one.checkVisibility()).length"
        assert browser.run(shown) == 1
        click(browser, ".whole > summary")
        browser.until(f".whole {LOGIN} ins", "attempts.record")
        decide(browser, "approve")
        assert "It is complete, and can land." in browser.until(".outcomes")
        command.wait()
    assert browser.complaints() == []
    assert bob.git("status", "--porcelain", "--branch").out == "## main...origin/main\n"
    alice.git("pull", "-q", "--ff-only")
    alice.gitloop("check", "--base", "main")


def test_a_signature_with_no_touch_is_refused_and_can_be_tried_again(team, browser):
    before = team.origin.head(BRANCH)
    with Serving(team.bob, "review", "--web", "--push") as command:
        browser.visit(command.address)
        comment(browser, LOGIN, 8, "Good.")
        browser.withhold(presence=True)
        decide(browser, "approve")
        assert "touch" in browser.until("#finish .callout")
        assert team.origin.head(BRANCH) == before
        browser.withhold()
        click(browser, "#sign")
        browser.until(".outcomes")
        command.wait()
    assert "Good." in team.origin.git("show", BRANCH).out


def test_a_branch_that_moved_is_refused_and_the_draft_follows_its_lines(team, browser):
    with Serving(team.bob, "review", "--web", "--push") as command:
        browser.visit(command.address)
        comment(browser, LOGIN, 12, "Count it first.")
        comment(browser, LOGIN, 9, "Say how long.")
        click(browser, f"{COUNTER} .seen")
        click(browser, f"{LOGIN} .seen")
        team.alice.write("shop/login.py", "import os\n" + NEW_LOGIN.replace("too many", "enough"))
        team.push()
        decide(browser, "approve", "Fine.")
        assert f"origin/{BRANCH} has moved since it was read" in browser.until("#finish .callout")
        click(browser, "#leave")
        browser.until("h1", "You left without deciding")
        assert "nothing was signed" in command.wait(1).err
    assert team.origin.head(BRANCH) == team.alice.head()

    with Serving(team.bob, "review", "--web") as command:
        browser.visit(command.address)
        assert "on line 13" in browser.until(f"{LOGIN} .comment", "Count it first.")
        assert browser.texts(".is-seen .file-row-name") == ["attempts.py"]
        browser.press("f")
        assert browser.run("return document.querySelector('#finish textarea').value") == (
            "Fine.\nshop/login.py, on a line that has gone "
            '("raise LoginFailed("too many attempts; try again later")"): Say how long.'
        )
        assert browser.texts("#finish :checked") == []


def test_an_approval_is_not_pushed_onto_work_that_was_not_fetched(team, browser):
    with Serving(team.bob, "review", "--web", "--push") as command:
        browser.visit(command.address)
        comment(browser, LOGIN, 8, "Good.")
        team.alice.write("shop/login.py", "import os\n" + NEW_LOGIN)
        team.alice.commit()
        team.alice.git("push", "-q")
        decide(browser, "approve")
        browser.until("h1", "signed, but not pushed")
        assert "has moved since it was read" in browser.until(".outcomes")
        command.wait(1)
    assert team.origin.head(BRANCH) == team.alice.head()
    with Serving(team.bob, "review", f"origin/{BRANCH}", "--web") as command:
        assert "on line 9" in browser.visit(command.address).until(".comment", "Good.")


def post(address, name, body, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection("127.0.0.1", parts.port)
    headers = {"Host": parts.netloc, "Origin": f"http://{parts.netloc}", **headers}
    connection.request("POST", parts.path + name, json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


class EmptyPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


def test_only_the_page_itself_is_answered(team, browser):
    approval = {"drafts": [{"choice": "approve"}]}
    with Serving(team.bob, "review", "--web") as command, ThreadingHTTPServer(("127.0.0.1", 0), EmptyPage) as other:
        address = command.address
        Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        browser.visit(f"http://localhost:{other.server_port}/")
        script = "fetch(arguments[0], {method: 'POST', mode: 'no-cors', body: '{}'}).catch(() => {}).then(arguments[1])"
        browser.driver.execute_async_script(script, f"{address}leave")
        assert f"{address}leave" in browser.requests()
        other.shutdown()

        assert post(address, "prepare", approval, Origin=f"http://localhost:{other.server_port}")[0] == 403
        assert post(address, "prepare", approval, Host="shop.example")[0] == 403
        assert post(re.sub(r"[^/]+/$", "guess/", address), "prepare", approval)[0] == 403
        for name, body in (("lines", {"files": ["../x"]}), ("keep", {"drafts": []}), ("prepare", {"drafts": [7]})):
            assert post(address, name, body)[1]["error"] == "usage"
        first, second = (post(address, "prepare", approval)[1]["ticket"] for _ in range(2))
        assert post(address, "conclude", {"ticket": first})[1]["error"] == "usage"
        assert post(address, "conclude", {"ticket": second})[1]["error"] == "bad-key"
        assert post(address, "leave", {}) == (200, {})
        command.wait(1)


def test_keys_and_a_reload(team, browser):
    with Serving(team.bob, "review", "--web") as command:
        browser.visit(command.address).until(f"{LOGIN} ins")
        browser.press("?")
        assert "Mark the file as seen" in browser.until("#keys")
        browser.press(Keys.ESCAPE, "/", "attem", Keys.ENTER, "x")
        browser.press("s", "n", "n", Keys.ARROW_DOWN, "c", "jk half a thou")
        browser.driver.refresh()
        assert browser.until(f"{LOGIN} .split .comment").endswith("on line 9EditDeletejk half a thou")
        assert browser.texts(".is-seen .file-row-name") == ["attempts.py"]

        click(browser, ".comment-buttons button:first-child")
        browser.press("ght")
        webdriver.ActionChains(browser.driver).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(
            Keys.CONTROL
        ).perform()
        assert browser.texts(".comment .text") == ["jk half a thought"]
        click(browser, ".comment-buttons button:last-child")
        assert browser.texts(".comment") == []
        assert browser.complaints() == []


def test_a_comment_on_a_line_that_only_the_last_round_had_quotes_it(team, browser):
    team.bob.be("alice").gitloop("review", ITEM, "--reject", "-m", "Shorter.", "--yes", "--push")
    team.alice.git("pull", "-q", "--ff-only")
    team.alice.write("shop/attempts.py", ATTEMPTS.replace("LIMIT = 5\n", ""))
    team.push()
    with Serving(team.bob, "review", ITEM, "--web", "--push") as command:
        browser.visit(command.address)
        comment(browser, ".since .file", 7, "This is still used.", side="old")
        decide(browser, "reject")
        command.wait()
    assert 'shop/attempts.py:7: On the removed line "LIMIT = 5": This is still used.' in comments_for_the_author(team)


def test_several_items_take_one_signature_and_one_may_wait(sandbox, browser):
    team = Team(sandbox)
    team.alice.designed("login").git("push", "-q", "-u", "origin", "HEAD")
    team.propose("bump", {"requirements.txt": "flask==3.1\n"})
    team.alice.git("switch", "-q", "main")
    team.alice.gitloop("start", "search")
    team.push()
    team.propose("later", {"notes.txt": "Later.\n"})
    with Serving(team.bob, "review", "login", "bump", "search", "later", "--web") as command:
        browser.visit(command.address)
        comment(browser, "[aria-label$='/design.md']", 10, "Which hash?")
        assert browser.texts(".document p:has(+ .line-notes)") == ["One function compares a hash."]
        click(browser, ".ask-for-changes")
        assert "the terminal asks" in browser.until(".signing")
        click(browser, "#next-item")
        browser.until("ins", "flask")
        click(browser, ".approve")
        click(browser, "#next-item")
        click(browser, ".phases [value=brainstorming]")
        click(browser, ".approve")
        assert browser.until(".skips") == "It skips brainstorming."
        assert browser.until("#sign") == "Sign (3 of 4)"
        click(browser, "#sign")
        assert "git push origin bump" in browser.until(".outcomes")
        browser.until(".last", "1 item still waits for you.")
        command.wait()
    assert "Which hash?" in team.bob.git("show", "work/login").out
    assert re.search(r"skip:\W+brainstorming", team.bob.git("show", "work/search").out)
    signatures = [
        re.search(r"(?s)BEGIN SSH SIGNATURE.*END SSH", team.bob.git("show", branch).out)[0]
        for branch in ("work/login", "bump")
    ]
    assert signatures[0] == signatures[1]


def test_the_repositorys_text_stays_text_and_a_large_file_opens_on_request(sandbox, browser):
    markup = "</script><img src=x onerror=alert(1)>\u202e"
    team = Team(sandbox)
    path = "<b>\u200b\udcff.md"
    files = {path: f"# {markup}\n\n![a](http://shop.example/a.png)\n", "large.txt": "0123456789\n" * 100_000}
    team.propose("<i>x</i>", files)
    team.bob.gitloop("review", "<i>x</i>", "--reject", "-m", markup, f"--comment={path}:1={markup}", "--yes", "--push")
    with Serving(team.bob, "review", "<i>x</i>", "--web", "--push") as command:
        browser.visit(command.address)
        shown = markup.replace("\u202e", "<U+202E>")
        browser.until("ins", shown)
        browser.until(".objection", shown)
        assert browser.texts(".file-row-name") == ["<b><U+200B><0xFF>.md", "large.txt"]
        click(browser, "[data-rendered=true]")
        comment(browser, ".file", 3, "No pictures.")
        assert browser.until(".file-fold") == "Not shown: large, 1.0 MiBShow it"
        click(browser, ".file-fold button")
        comment(browser, "[aria-label='large.txt']", 2, "Generated?")
        assert browser.texts("img, i, a") == []
        decide(browser, "reject")
        browser.until(".outcomes")
        assert [one for one in browser.requests() if not one.startswith(command.address)] == []
        assert browser.complaints() == []
        command.wait()
    record = team.origin.git("show", "<i>x</i>").out
    assert "No pictures." in record
    assert "Generated?" in record


def test_a_task_shows_its_goal_its_flag_and_its_agents_words_as_text(sandbox, browser):
    does = "echo a > a.txt; echo x > extra.txt; printf 'I added a.\\n<b>Trust me</b>'"
    project = BatchRepo.of(sandbox, task("a", does=does))
    project.start()
    with Serving(project, "review", "a", "--web") as command:
        browser.visit(command.address)
        browser.until(".task-title")
        said = browser.driver.find_element(By.CSS_SELECTOR, ".reviewed").text
    assert "Task a: Task a" in said and "<b>Trust me</b>" in said and "(unverified)" in said
    assert "grep -q a a.txt" in said and "extra.txt is changed, and is not in the signed list" in said


def test_a_batchs_chain_is_read_task_by_task_and_lands_for_one_signature(sandbox, browser):
    project = BatchRepo.of(sandbox, task("a"), task("b", declaredBlockers=["a"]))
    project.start("--ahead")
    with Serving(project, "batch", "review", "--web", "--land") as command:
        browser.visit(command.address)
        click(browser, ".approve")
        click(browser, "#next-item")
        browser.until(".task-title", "Task b")
        assert "a.txt" not in browser.driver.find_element(By.CSS_SELECTOR, "body").text
        click(browser, ".approve")
        click(browser, "#sign")
        command.wait()
    assert (project.read("a.txt"), project.read("b.txt")) == ("a\n", "b\n")
