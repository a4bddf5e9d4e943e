import shutil
import subprocess
from tempfile import TemporaryDirectory

CONFIG = ".gitloop/config.yaml"


def examined(repo, **options):
    """The rules of the faults, and of the warnings."""
    result = repo.gitloop("doctor", "--format", "json", code=None, **options)
    reply = result.json
    assert result.code == (1 if reply["findings"] else 0)
    assert all(check["hint"] for check in reply["checks"] if check["status"] != "ok")
    return result.rules, {notice["rule"] for notice in reply["notices"]}


def test_a_key_that_signs_with_no_prompt_is_a_warning(sandbox):
    repo = sandbox.governed(config="tests: [make]", files={"Jenkinsfile": "sh 'gitloop check --base origin/main'"})
    assert examined(repo) == (set(), {"unprompted-key"})
    locked = shutil.copy(sandbox.key("alice"), sandbox.root / "locked")
    repo.run("ssh-keygen", "-p", "-P", "", "-N", "open sesame", "-a", "1", "-f", locked)
    shutil.copy(f"{sandbox.key('alice')}.pub", f"{locked}.pub")
    repo.git("config", "gitloop.signingKey", locked)
    assert examined(repo) == (set(), set())

    # A socket's path must be short.
    with TemporaryDirectory() as folder:
        env = {"SSH_AUTH_SOCK": f"{folder}/agent"}
        with subprocess.Popen(["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]], stdout=subprocess.PIPE) as agent:
            try:
                agent.stdout.readline()
                repo.run("ssh-add", sandbox.key("alice"), env=env)
                assert examined(repo, env=env) == (set(), {"unprompted-key"})
            finally:
                agent.terminate()


def test_weak_settings_are_warnings(sandbox):
    alice = sandbox.signer_line("alice")
    listing = alice + alice.replace("alice@", "twin@") + sandbox.signer_line("bob").replace("bob@", "*@")
    source = sandbox.governed(config="enforce: warn", files={".gitloop/allowed_signers": listing}, hooks=False)
    source.git("commit", "--allow-empty", "-m", "More")
    clone = source.clone("clone", "carol", "--depth=1")
    clone.git("config", "--unset", "gitloop.base")
    expected = "shallow-clone base-pin enforce-warn no-tests shared-key wildcard-signer unlisted-key unprompted-key"
    assert examined(clone) == (set(), {*expected.split(), "no-gate"})
    off = sandbox.governed("off", config='signatures: "off"')
    assert examined(off) == (set(), {"signatures-off", "no-tests", "no-gate"})


def test_every_fault_is_named_and_none_hides_another(repo, sandbox):
    repo.remove(".git/hooks/pre-push")
    (repo.path / ".git/hooks/pre-commit").chmod(0o644)
    repo.write(".gitignore", "*.sig\n")
    repo.write(CONFIG, repo.read(CONFIG) + "tests: [\n")
    repo.git("config", "gitloop.signingKey", "/absent")
    assert examined(repo)[0] == {"hook-missing", "hook-not-executable", "ignored-specs", "bad-yaml", "bad-key"}
    repo.gitloop("hooks", "install")
    repo.git("config", "gitloop.base", "gone")
    assert examined(repo)[0] == {"bad-yaml", "missing-base"}
    assert examined(sandbox.empty("empty"))[0] == {"no-policy", "hook-missing"}


def test_a_missing_ssh_keygen_is_a_fault(repo, sandbox):
    (folder := sandbox.root / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    assert examined(repo, env={"PATH": str(folder)})[0] == {"missing-program"}
