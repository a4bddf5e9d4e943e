"""The ways in which people sign their commits already."""

import contextlib
import os
import pty
import shutil
import signal

import pytest

from gitloop.keys.signers_file import is_for_gitloop
from gitloop.trust.signers import parse_signers
from tests.support.proof import edit
from tests.support.sandbox import BIN

SIGNERS, ALICE, BOB = ".gitloop/allowed_signers", "alice@example.com", "bob@example.com"


def public(sandbox, person):
    return " ".join(sandbox.key(person).with_suffix(".pub").read_text().split()[:2])


def script(repo, name, text):
    path = repo.write(f"../{name}", f"#!/bin/sh\n{text}\n").resolve()
    path.chmod(0o755)
    return path


def refusal(repo, code):
    edit(repo, 9)
    repo.git("add", "-A")
    [finding] = repo.json("signoff", "-m", "Fix", "--yes", code=code)["findings"]
    repo.git("reset", "-q", "--hard")
    return f"{finding['rule']}: {finding['message']}; {finding['hint']}"


def doctor(repo, code=0):
    return repo.gitloop("doctor", code=code).out


@pytest.fixture
def vault(repo, sandbox):
    """A program that alone can reach Alice's private key, and notes its arguments."""
    text = f'echo "$@" >> "$HOME/calls"; for last; do :; done; ssh-keygen $1 $2 $3 $4 -f {sandbox.key("alice")} "$last"'
    repo.git("config", "--unset", "gitloop.signingKey")
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "gpg.ssh.program", script(repo, "vault", text))
    return sandbox.root / "home/calls"


@pytest.mark.parametrize("setting", ["user.signingkey", "gpg.ssh.defaultKeyCommand"])
def test_gits_signing_program_signs_with_gits_arguments_and_never_verifies(repo, sandbox, vault, setting):
    key = f"key::{public(sandbox, 'alice')}"
    repo.git("config", setting, key if setting == "user.signingkey" else f"echo '{key}'")
    edit(repo, 1)
    repo.signoff()
    assert "vault signs for you" in doctor(repo)
    calls = [line.split() for line in vault.read_text().splitlines()]
    assert {(*call[:5], call[6], len(call)) for call in calls} == {("-Y", "sign", "-n", "gitloop", "-f", "-U", 8)}


def test_a_key_that_is_gitloops_alone_does_not_go_to_gits_program(repo, sandbox, vault):
    repo.git("config", "user.signingkey", public(sandbox, "bob"))
    repo.be("alice")
    edit(repo, 1)
    repo.signoff()
    assert not vault.exists()


def test_a_program_that_fails_or_is_missing_is_named(repo, sandbox, vault):
    repo.git("config", "gpg.ssh.defaultKeyCommand", "absent-program")
    assert refusal(repo, 2).startswith("no-signing-key")
    repo.git("config", "user.signingkey", public(sandbox, "alice"))
    program = script(repo, "vault", "echo the vault is locked >&2")
    assert f"through {program}: the vault is locked" in refusal(repo, 2)
    program.unlink()
    assert refusal(repo, 2).startswith("missing-program") and "[missing-program]" in doctor(repo, 1)


def certify(repo, sandbox, principal=BOB, validity="-1m:+1h", kind="ed25519"):
    """Gives Bob a new key, with a certificate from Carol's."""
    key = sandbox.root / f"bob-{len(list(sandbox.root.glob('bob-*')))}"
    repo.run("ssh-keygen", "-qt", kind, "-N", "", "-f", key)
    repo.run("ssh-keygen", "-qs", sandbox.key("carol"), "-I", "bob", "-n", principal, "-V", validity, f"{key}.pub")
    repo.be("bob").git("config", "gitloop.signingKey", f"{key}-cert.pub")
    return f"{key}-cert.pub"


def test_init_lists_a_certificates_authority_for_that_one_name(sandbox):
    repo = sandbox.empty()
    repo.write("app.py", "x = 1\n")
    assert "has expired" in repo.gitloop("init", "--key", certify(repo, sandbox, validity="-2h:-1h"), code=2).err
    assert "[unattended-key]" in repo.gitloop("init", "--key", certify(repo, sandbox), code=2).err
    repo.gitloop("init", "--unattended-key")
    assert repo.read(SIGNERS).endswith(f'{BOB} cert-authority,namespaces="gitloop" {public(sandbox, "carol")}\n')
    repo.commit()
    for kind in ("ecdsa", "rsa"):
        certify(repo, sandbox, kind=kind)
        assert f"your certificate is listed for {BOB}" in doctor(repo)
    repo.write("app.py", "x = 2\n")
    assert f"by {BOB}, with a certificate" in repo.gitloop("log", repo.signoff()).out


def test_a_certificate_that_does_not_count_is_told_why(repo, sandbox):
    certificate = certify(repo, sandbox)
    line = f'{BOB} cert-authority,namespaces="gitloop" {public(sandbox, "carol")}'
    assert line in refusal(repo, 1) and line in doctor(repo) and line in repo.gitloop("init", "--unattended-key").out
    assert "cert-authority" in repo.gitloop("signers", "add", BOB, certificate, code=2).err
    repo.write(SIGNERS, f"{repo.read(SIGNERS)}{line}\n")
    repo.be("alice").signoff()
    for why, options in {"has expired": {"validity": "-2h:-1h"}, "is for eve": {"principal": "eve"}}.items():
        certify(repo, sandbox, **options)
        assert why in refusal(repo, 1) and why in doctor(repo)


def test_a_passphrase_is_asked_for_once_on_the_terminal_of_a_desktop(repo, sandbox):
    locked = shutil.copy(sandbox.key("alice"), sandbox.root / "locked")
    repo.run("ssh-keygen", "-p", "-P", "", "-N", "open sesame", "-a", "1", "-f", locked)
    repo.git("config", "gitloop.signingKey", locked)
    edit(repo, 1)
    repo.git("add", "-A")
    env = {**sandbox.env, "DISPLAY": ":99", "SSH_ASKPASS": str(sandbox.root / "absent"), "GIT_PAGER": "cat"}
    child, terminal = pty.fork()
    if child == 0:
        signal.alarm(120)
        os.execve(BIN / "gitloop", ["gitloop", "-C", repo.path, "signoff", "-m", "Fix", "--yes"], env)
    said, answered = b"", 0
    with contextlib.suppress(OSError), open(terminal, "r+b", buffering=0) as screen:
        while more := screen.read(4096):
            said += more
            if said.count(b"Enter passphrase") > answered:
                answered += 1
                screen.write(b"open sesame\n")
    assert (os.waitpid(child, 0)[1], answered) == (0, 1), said


def test_a_line_for_gits_namespace_lists_no_one_until_it_is_mended(sandbox):
    copied = f'{BOB} namespaces="git" {public(sandbox, "bob")}\n'
    repo = sandbox.governed(files={SIGNERS: sandbox.signer_line("alice") + copied}).be("bob")
    listed = repo.json("signers", "list")
    assert [signer["name"] for signer in listed["signers"]] == [ALICE]
    assert [(notice["rule"], notice["line"]) for notice in listed["notices"]] == [("bad-signer", 2)]
    for said in (refusal(repo, 1), doctor(repo)):
        assert "not for the namespace `gitloop`" in said and f"gitloop signers add {BOB}" in said
    assert repo.json("signers", "remove", ALICE, code=1)["error"] == "quorum-unreachable"

    repo.gitloop("signers", "add", BOB, sandbox.key("bob"))
    assert repo.read(SIGNERS).endswith(copied + sandbox.signer_line("bob"))
    repo.be("alice").signoff()
    edit(repo, 1)
    repo.be("bob").signoff()
    assert repo.json("signers", "list")["notices"] == []


@pytest.mark.parametrize(
    "options",
    [
        'namespaces="git,gitloop"',
        'NameSpaces="git"',
        'namespaces="git*"',
        'namespaces="*,!gitloop"',
        'namespaces="!git"',
    ],
)
def test_namespaces_are_read_as_ssh_keygen_reads_them(sandbox, options):
    repo = sandbox.empty()
    line = f"{ALICE} {options} {public(sandbox, 'alice')}\n"
    signed = repo.write("sig", repo.run("ssh-keygen", "-Y", "sign", "-n", "gitloop", "-f", sandbox.key("alice")).out)
    verify = ("ssh-keygen", "-Y", "verify", "-n", "gitloop", "-f", repo.write("list", line), "-I", ALICE, "-s", signed)
    assert is_for_gitloop(parse_signers(line.encode())[0][0]) == (repo.run(*verify, code=None).code == 0)
