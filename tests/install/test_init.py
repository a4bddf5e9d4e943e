import os
import pty
import subprocess
from pathlib import Path

from gitloop.trust.config import parse_policy
from gitloop.trust.policy import CommandForTests, Policy
from tests.support.sandbox import BIN

CONFIG, SIGNERS = ".gitloop/config.yaml", ".gitloop/allowed_signers"


def policy(repo):
    return parse_policy(repo.read(CONFIG).encode())


def setting(repo, name):
    return repo.git("config", name).out.strip()


def test_from_an_unborn_branch_to_a_signed_change(sandbox):
    repo = sandbox.empty("repo", "-b", "1.0").be("alice", key=False)
    repo.write("src/app.py", "x = 1\n")
    tests = ("true # a: [b], 'c'", ": $HOME")
    key = os.path.relpath(sandbox.key("alice"), repo.path / "src")
    reply = repo.json(
        "init", "--unattended-key", "--key", key, *(f"--test={test}" for test in tests), cwd="src", code=0
    )
    assert len(policy(repo).id) == 26
    assert policy(repo) == Policy(id=policy(repo).id, base="1.0", test_commands=tuple(map(CommandForTests, tests)))
    assert repo.read(SIGNERS).endswith(sandbox.signer_line("alice"))
    assert (setting(repo, "gitloop.signingKey"), setting(repo, "gitloop.base")) == (str(sandbox.key("alice")), "1.0")
    assert repo.git("ls-files").out == ""

    repo.run("sh", "-c", reply["next"][0], cwd="src")
    assert "no-work-item" in repo.commit(code=1).text
    repo.signoff()


def test_the_base_is_the_default_branch_and_not_the_current_one(sandbox):
    source = sandbox.empty("source", "-b", "stable")
    source.git("commit", "--allow-empty", "-m", "First")
    clone = source.clone("clone", hooks=False)
    clone.git("switch", "-qc", "main")
    assert clone.json("init", "--no-hooks", "--unattended-key", code=0)["base"] == policy(clone).base == "stable"
    assert not (clone.path / ".git/hooks/pre-commit").exists()

    source.git("switch", "-qc", "adopt")
    source.gitloop("init", "--unsigned", "--base", "stable")
    assert policy(source)[1:] == Policy(base="stable", signatures="off")[1:]
    source.commit()


def test_bad_input_writes_nothing(sandbox):
    repo = sandbox.empty().be("alice", key=False)
    key = str(sandbox.key("alice"))
    junk = repo.write("../junk.pub", "ssh-ed25519 AAAAnonsense\n")

    def fails(rule, *args):
        before = sorted(sandbox.root.rglob("*")), repo.read(".git/config")
        result = repo.gitloop("init", *args, "--format", "json", code=2)
        assert result.rules == {rule}
        assert (sorted(sandbox.root.rglob("*")), repo.read(".git/config")) == before
        return result.json["findings"][0]["hint"]

    hint = fails("no-signing-key")
    assert all(option in hint for option in ("--key", "--new-key", "--unsigned"))
    fails("usage", "--new-key", "--unsigned")
    fails("usage", "--new-key", "--test", " ")
    fails("bad-key", "--key", "absent")
    fails("bad-key", "--key", junk)
    fails("missing-base", "--new-key", "--base", "absent")
    repo.write(".gitignore", ".gitloop/\n")
    fails("ignored-file", "--new-key")
    repo.write(".gitloop", "")
    fails("io-error", "--new-key")
    repo.git("config", "user.email", "a b")
    fails("bad-name", "--key", key)
    repo.git("config", "--unset", "user.email")
    fails("no-identity", "--new-key")


def test_a_clone_keeps_the_policy_and_gets_a_new_key(sandbox):
    clone = sandbox.governed(hooks=False).clone("clone", "bob", hooks=False)
    taken = clone.write("../home/.ssh/gitloop_ed25519", "someone's key").resolve()
    reply = clone.json("init", "--unattended-key", "--new-key", "--test", "true", code=0)
    assert (reply["created"], clone.git("status", "--porcelain").out) == (False, "")
    rules = {notice["rule"] for notice in reply["notices"]}
    assert rules == {"policy-kept", "unprompted-key", "unlisted-key", "no-gate"}
    assert taken.read_text() == "someone's key"
    assert setting(clone, "gitloop.signingKey") == f"{taken}_2"
    assert Path(f"{taken}_2.pub").read_text().startswith("ssh-ed25519 ")
    assert setting(clone, "gitloop.base") == "main"
    assert {hook["state"] for hook in reply["hooks"]} == {"installed"}


def test_a_new_key_gets_a_passphrase_on_a_terminal(sandbox):
    repo = sandbox.empty()
    askpass = repo.write("../askpass", "#!/bin/sh\necho open sesame\n")
    askpass.chmod(0o755)
    env = {**sandbox.env, "SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    master, terminal = pty.openpty()
    with open(master), open(terminal) as stdin:
        command = [BIN / "gitloop", "init", "--new-key"]
        done = subprocess.run(command, cwd=repo.path, env=env, stdin=stdin, capture_output=True, timeout=120)
    assert (done.returncode, b"unprompted-key" in done.stdout) == (0, False)
    repo.run("ssh-keygen", "-y", "-P", "open sesame", "-f", setting(repo, "gitloop.signingKey"))
