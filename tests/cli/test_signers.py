import shutil

import pytest

from gitloop.errors import GitloopError
from gitloop.keys.signers_file import with_signer, without_signer

SIGNERS = ".gitloop/allowed_signers"
ALICE, BOB = "alice@example.com", "bob@example.com"


def states(repo):
    return {signer["name"]: signer["state"] for signer in repo.json("signers", "list", code=0)["signers"]}


def test_an_edit_counts_once_it_has_landed(repo, sandbox):
    private = shutil.copy(sandbox.key("bob"), sandbox.root / "private")
    assert "signed off and has landed" in repo.gitloop("signers", "add", BOB, private).out
    assert repo.read(SIGNERS) == sandbox.signer_line("alice") + sandbox.signer_line("bob")
    for key in (f"{sandbox.key('bob')}.pub", sandbox.key("bob").with_suffix(".pub").read_text()):
        assert not repo.json("signers", "add", BOB, key, code=0)["changed"]
    repo.gitloop("signers", "remove", ALICE)
    assert states(repo) == {ALICE: "leaving", BOB: "pending"}
    repo.signoff()
    assert states(repo) == {BOB: "active"}


def test_refusals_leave_the_file_alone(sandbox):
    repo = sandbox.governed(config="gates: {design-approval: {quorum: 2}}", signers=("alice", "bob"), hooks=False)
    reply = repo.json("signers", "add", "alias@example.com", sandbox.key("alice"), code=0)
    assert "shared-key" in {notice["rule"] for notice in reply["notices"]}
    before, secret = repo.read(SIGNERS), sandbox.key("carol").read_text()
    assert repo.json("signers", "remove", BOB, code=1)["error"] == "quorum-unreachable"
    assert BOB in repo.gitloop("signers", "remove", "bob@example.org", code=2).err
    for key in (secret, "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "absent.pub", "src/app.py"):
        said = repo.gitloop("signers", "add", "--", "carol", key, code=2).text
        assert "[bad-key]" in said and secret.splitlines()[1] not in said
    assert repo.read(SIGNERS) == before


@pytest.mark.parametrize(
    "name", ["", "a b", "a\nb", "a\n", "a,b", "*", "a?", "!a", "#a", 'a"', "-a", "a\x1b", "a\xa0b"]
)
def test_a_name_cannot_change_the_meaning_of_the_line(name):
    with pytest.raises(GitloopError, match="cannot be a signer's name"):
        with_signer(b"", name, "ssh-ed25519 AAAA")


def test_edits_keep_comments_line_ends_and_other_names():
    original = b'\xef\xbb\xbf# bob\r\n"ann,Bob" ssh-ed25519 AAAAa bob\r\n\r\nbob ssh-rsa AAAAb\r\n# end'
    added = with_signer(original, "zoë", "ssh-ed25519 AAAAc")
    assert added == original + '\r\nzoë namespaces="gitloop" ssh-ed25519 AAAAc\r\n'.encode()
    assert without_signer(original, "bob") == b'\xef\xbb\xbf# bob\r\n"ann" ssh-ed25519 AAAAa bob\r\n\r\n# end'


def test_a_quorum_is_suggested_for_the_second_person_alone(sandbox):
    def suggests(repo, name, key):
        notices = repo.json("signers", "add", name, sandbox.key(key), code=0)["notices"]
        return any(one["rule"] == "quorum-of-one" and "`approval: {quorum: 2}`" in one["hint"] for one in notices)

    repo = sandbox.governed(config="robots: {bot: [uv.lock]}", hooks=False)
    assert not suggests(repo, ALICE, "carol")
    assert not suggests(repo, "alias@example.com", "alice")
    assert not suggests(repo, "bot", "mallory")
    assert suggests(repo, BOB, "bob")
    repo.git("restore", SIGNERS)
    assert suggests(repo, BOB, "bob")
    assert not suggests(repo, "carol@example.com", "carol")
    repo.git("restore", SIGNERS)
    repo.replace(".gitloop/config.yaml", "robots:", "approval: {quorum: 2}\nrobots:")
    assert not suggests(repo, BOB, "bob")


def test_robots_are_marked_with_their_paths(sandbox):
    repo = sandbox.governed(config=f"robots: {{{BOB}: [uv.lock, 'deps/**']}}", signers=("alice", "bob"), hooks=False)
    repo.replace(".gitloop/config.yaml", "robots: {", "robots: {new-bot: [VERSION], ")
    repo.gitloop("signers", "add", "new-bot", sandbox.key("carol"))
    assert [one["robot"] for one in repo.json("signers", "list")["signers"]] == [
        None,
        ["uv.lock", "deps/**"],
        ["VERSION"],
    ]
    assert "  counts now, a robot for uv.lock, deps/**\n" in repo.gitloop("signers", "list").out
