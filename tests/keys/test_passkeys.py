"""Passkeys, through Chromium and its virtual authenticator."""

import pty
import sys
from pathlib import Path

import pytest

from tests.support.batches import PHRASE, BatchRepo, task
from tests.support.passkeys import PasskeyBrowser, Serving
from tests.support.proof import edit
from tests.support.tools import need

SIGNERS, ALICE, BOB = ".gitloop/allowed_signers", "alice@example.com", "bob@example.com"


@pytest.fixture(scope="module")
def chromium():
    with PasskeyBrowser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.withhold()
    chromium.devtools("WebAuthn.clearCredentials", chromium.authenticator)
    return chromium


@pytest.fixture
def repo(sandbox, browser):
    """Only Alice's passkey is listed, and a change is staged on a branch."""
    browser.give_passkey(sandbox)
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "fix")
    edit(repo, 1)
    repo.git("add", "-A")
    return repo


def touched(browser, repo, *args, code=0, **options):
    """Runs a command, and presses its page's first button."""
    with Serving(repo, *args, **options) as command:
        browser.visit(command.address).click("#go")
        browser.until("#outcome .pass")
        # Chromium advises offering RSA too, but OpenSSH takes only ECDSA from a browser.
        assert [said for said in browser.complaints() if "pubKeyCredParams" not in said] == []
        return command.wait(code)


def signing_key(repo):
    return repo.git("config", "gitloop.signingKey").out.strip()


def records(repo):
    return list(repo.path.glob("docs/specs/*/records/*"))


def test_a_passkey_is_enrolled_once_and_signs_what_stock_ssh_keygen_verifies(sandbox, browser):
    repo = sandbox.empty().be("alice", key=False)
    repo.write("app.py", "x = 1\n")
    reply = touched(browser, repo, "init", "--passkey", "--no-hooks", "--format", "json").json
    assert reply["key"] == signing_key(repo)
    repo.commit("Adopt gitloop")
    assert [signer["how"] for signer in repo.json("signers", "list")["signers"]] == ["passkey"]
    assert f"your passkey is listed for {ALICE}" in repo.gitloop("doctor", code=None).out

    repo.git("switch", "-qc", "fix")
    repo.write("app.py", "x = 2\n")
    repo.git("add", "-A")
    item = touched(browser, repo, "signoff", "-m", "Two", "--yes", "--format", "json").json["item"]
    repo.commit()
    repo.gitloop("check", "--merge")
    [record] = repo.path.glob("docs/specs/*/records/*-approve.yaml")
    verify = (need("ssh-keygen"), "-Y", "verify", "-n", "gitloop", "-f", SIGNERS, "-I", ALICE, "-s", f"{record}.sig")
    signed = record.with_suffix(".yaml.sig").read_text().partition("-----END SSH SIGNATURE-----\n")[2]
    repo.run(*verify, stdin=signed or record.read_text())
    repo.gitloop("land")
    assert {entry["how"] for entry in repo.json("log", item)["entries"] if "how" in entry} == {"passkey"}
    assert [one["how"] for one in repo.json("audit")["changes"][-1]["approvers"]] == ["passkey"]

    second = sandbox.empty("second")
    second.gitloop("init", "--passkey", "--no-hooks")
    assert (second.read(SIGNERS), signing_key(second)) == (repo.read(SIGNERS), signing_key(repo))


def test_init_at_a_terminal_offers_a_passkey_first_and_asks_no_one_who_is_listed(sandbox, browser):
    repo = sandbox.empty()
    master, terminal = pty.openpty()
    with open(master, "w") as keyboard, open(terminal) as stdin:
        print("9\n", file=keyboard, flush=True)
        said = touched(browser, repo, "init", "--no-hooks", stdin=stdin).err
        assert "1. a passkey" in said and str(sandbox.key("alice")) in said
        assert "sk-ecdsa" in repo.read(SIGNERS) and "ssh-ed25519" not in repo.read(SIGNERS)
        assert "not started at a terminal" not in browser.until("main")
        with Serving(repo, "init", "--no-hooks", stdin=stdin) as again:
            assert again.wait().err == ""


def test_a_passkey_that_cannot_sign_is_not_enrolled(sandbox, browser):
    repo = sandbox.empty()
    with Serving(repo, "init", "--passkey") as command:
        browser.visit(command.address).run("navigator.credentials.get = () => Promise.reject(new Error('No answer'))")
        browser.click("#go")
        browser.until("#outcome .block", "No answer")
        browser.click("#cancel")
        assert "[declined]" in command.wait(1).err
    assert not (repo.path / ".gitloop").exists() and not list(sandbox.root.glob("home/.ssh/*"))


def test_a_newcomer_is_told_the_command_that_lists_their_passkey(sandbox, browser):
    origin = sandbox.governed(hooks=False)
    clone = origin.clone("clone", "bob", hooks=False).be("bob", key=False)
    notices = touched(browser, clone, "init", "--passkey", "--no-hooks", "--format", "json").json["notices"]
    [hint] = (notice["hint"] for notice in notices if notice["rule"] == "unlisted-key")
    origin.run("sh", "-c", hint.split("`")[1])
    origin.signoff()
    clone.git("pull", "-q")
    assert f"your passkey is listed for {BOB}" in clone.gitloop("doctor", code=None).out


def test_a_listed_person_keeps_their_key_until_their_passkey_counts(sandbox, browser):
    repo = sandbox.governed(hooks=False)
    assert "gitloop init --passkey" in touched(browser, repo, "signers", "add", ALICE, "--passkey").out
    touched(browser, repo, "signers", "add", BOB, "--passkey")
    repo.gitloop("init", "--passkey", "--no-hooks")
    assert signing_key(repo) == str(sandbox.key("alice"))
    assert len({signer["key"] for signer in repo.json("signers", "list")["signers"]}) == 3
    repo.signoff()
    repo.gitloop("init", "--passkey", "--no-hooks")
    assert Path(signing_key(repo)).name == f"gitloop_passkey_{ALICE}.pub"
    assert f"{SIGNERS}:1: this key of yours is listed too" in repo.gitloop("doctor", code=None).out


def test_a_lost_key_is_recovered_with_a_passkey(sandbox, browser):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "recover-key")
    repo.write(f"../home/.ssh/gitloop_passkey_{ALICE}.pub", browser.give_passkey(sandbox).read_bytes())
    touched(browser, repo, "signers", "recover", ALICE, "--passkey", "-ym", "Laptop stolen")
    repo.commit()
    assert [finding["rule"] for finding in repo.json("check", "--base=main", code=1)["findings"]] == ["key-recovery"]


def test_bad_input_opens_no_page_and_overwrites_nothing(sandbox):
    repo = sandbox.governed(hooks=False)
    taken = repo.write(f"../home/.ssh/gitloop_passkey_{BOB}.pub", "someone's notes")
    for rule, args in {
        "usage": ("signers", "add", BOB),
        "bad-name": ("signers", "add", "b b", "--passkey"),
        "bad-key": ("signers", "add", BOB, "--passkey"),
    }.items():
        assert repo.json(*args, code=2)["error"] == rule
    assert repo.json("signers", "add", BOB, sandbox.key("bob"), "--passkey", code=2)["error"] == "usage"
    assert repo.json("init", "--passkey", "--new-key", code=2)["error"] == "usage"
    assert taken.read_text() == "someone's notes"


def test_the_page_shows_what_is_signed_as_text_and_cancel_signs_nothing(repo, browser):
    message = "</script><img src=x> \u202e"
    with Serving(repo, "signoff", "-m", message, "--yes") as command:
        page = browser.visit(command.address).until("main")
        assert "</script><img src=x> \\u202e" in page and "src/app.py" in page
        assert str(repo.path) in page and "not started at a terminal" in page
        assert browser.requests() == [command.address]
        browser.click("#cancel")
        assert "[declined]" in command.wait(1).err
    assert records(repo) == []


def test_an_answer_with_no_touch_is_refused_and_the_person_may_try_again(repo, browser):
    with Serving(repo, "signoff", "-m", "Fix", "--yes") as command:
        browser.visit(command.address)
        browser.withhold(verification=True)
        browser.click("#go")
        browser.until("#outcome .block", "without a touch")
        assert records(repo) == []
        browser.withhold()
        browser.click("#go")
        command.wait()
    assert records(repo)


def test_another_passkeys_answer_is_refused(repo, sandbox, browser):
    other = browser.give_passkey(sandbox, "mallory").read_text().split()[2]
    sandbox.key("alice").write_text(" ".join([*sandbox.key("alice").read_text().split()[:2], other]))
    with Serving(repo, "signoff", "-m", "Fix", "--yes") as command:
        browser.visit(command.address).click("#go")
        browser.until("#outcome .block", "another passkey's")
        assert command.interrupt().code == 130
    assert records(repo) == []


def test_with_only_a_passkey_listed_nothing_is_signed_without_the_browser(repo, sandbox):
    impatient = (
        "import sys, gitloop.cli, gitloop.web.passkey_pages as pages;"
        "pages.SECONDS_WITH_NO_TERMINAL = 0; sys.exit(gitloop.cli.main())"
    )
    with Serving(repo, "signoff", "-m", "Fix", "--yes", program=(sys.executable, "-c", impatient)) as command:
        assert "[needs-confirmation]" in command.wait(2).err
    repo.git("config", "gitloop.signingKey", sandbox.key("mallory"))
    assert repo.json("signoff", "-m", "Fix", "--yes", code=1)["error"] == "unlisted-key"
    assert records(repo) == []


def test_a_batch_and_its_retry_are_signed_with_a_passkey(sandbox, browser):
    browser.give_passkey(sandbox)
    project = BatchRepo.of(sandbox, task("a", does="echo wrong > a.txt"))
    touched(browser, project, "batch", "start", *project.source, "--confirm", PHRASE, code=1)
    assert "Task a" in browser.until("#shown", "about to start the batch")
    project.script("a", "echo a > a.txt")
    touched(browser, project, "batch", "retry", "a", "--yes")
    browser.until("#shown", "one more pass")
