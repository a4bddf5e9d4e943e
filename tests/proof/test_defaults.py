"""`init` lists no key that an agent could use, and says when nothing but local hooks would judge a change."""

import contextlib
import pty
import subprocess
from tempfile import TemporaryDirectory

import pytest

from tests.support.sandbox import BIN


def notices(reply):
    return {notice["rule"] for notice in reply["notices"]}


def untouched(repo):
    return not (repo.path / ".gitloop").exists() and not list(repo.sandbox.root.glob("home/.ssh/*"))


@pytest.mark.parametrize("how", ["new", "named", "public half", "configured"])
def test_a_key_with_no_passphrase_takes_the_flag(sandbox, how):
    repo, key = sandbox.empty(), sandbox.key("alice")
    options = {"new": ["--new-key"], "named": ["--key", key], "public half": ["--key", f"{key}.pub"], "configured": []}
    assert repo.gitloop("init", *options[how], "--format=json", code=2).rules == {"unattended-key"}
    assert untouched(repo)
    repo.gitloop("init", *options[how], "--unattended-key")


def test_a_new_key_that_is_given_an_empty_passphrase_is_not_kept(sandbox):
    repo = sandbox.empty()
    (askpass := repo.write("../askpass", "#!/bin/sh\necho\n")).chmod(0o755)
    env = {**sandbox.env, "SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    master, terminal = pty.openpty()
    with open(master), open(terminal) as stdin:
        command = [BIN / "gitloop", "init", "--new-key"]
        done = subprocess.run(command, cwd=repo.path, env=env, stdin=stdin, capture_output=True, timeout=120)
    assert done.returncode == 2 and b"[unattended-key]" in done.stderr and untouched(repo)


@contextlib.contextmanager
def ssh_agent(sandbox):
    """One whose every question is answered with no."""
    with TemporaryDirectory() as folder:  # a socket's path must be short
        env = {"SSH_AUTH_SOCK": f"{folder}/agent"}
        own = {**sandbox.env, "SSH_ASKPASS": "/bin/false", "SSH_ASKPASS_REQUIRE": "force"}
        command = ["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]]
        with subprocess.Popen(command, env=own, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as agent:
            try:
                agent.stdout.readline()
                yield env
            finally:
                agent.terminate()


@pytest.mark.parametrize(("loaded", "code"), [(None, 0), ([], 2), (["-c"], 0)])
def test_a_key_with_a_passphrase_is_taken_unless_ssh_agent_signs_with_it_unasked(sandbox, loaded, code):
    repo, locked = sandbox.empty(), sandbox.root / "locked"
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", locked)
    with ssh_agent(sandbox) as env:
        if loaded is not None:
            repo.run("ssh-add", *loaded, locked, env=env)
        repo.run("ssh-keygen", "-p", "-P", "", "-N", "open sesame", "-a", "1", "-f", locked)
        repo.gitloop("init", "--key", locked, env=env, code=code)


def test_a_clone_takes_a_listed_key_and_does_not_offer_an_unlisted_one(sandbox):
    clone = sandbox.governed(hooks=False).clone("clone", hooks=False)
    assert notices(clone.json("init", "--key", sandbox.key("alice"), code=0)) == {"no-gate"}
    reply = clone.json("init", "--key", sandbox.key("bob"), code=0)
    assert notices(reply) == {"no-gate", "unattended-key"} and "signers add" not in str(reply)
    assert "signers add" in clone.gitloop("init", "--key", sandbox.key("bob"), "--unattended-key").out
    assert clone.gitloop("init", "--new-key", "--format=json", code=2).rules == {"unattended-key"}


def test_init_and_doctor_say_when_there_is_no_gate(sandbox):
    repo = sandbox.empty()
    repo.write(".github/workflows/test.yml", "# gitloop check, some day\n")
    assert "no-gate" in notices(repo.json("init", "--unsigned", code=0)) & notices(repo.json("doctor"))
    repo.commit()

    repo.publish().gitloop("hooks", "install")
    assert "no-gate" not in notices(repo.json("doctor"))
    repo.git("remote", "remove", "origin")
    assert "no-gate" not in notices(repo.json("init", "--ci=github", "--ci-source=https://example.com/g.whl", code=0))
    assert "no-gate" not in notices(repo.json("doctor"))
