"""A lost key: `signers recover`, what each door says of its change, and the work that comes after."""

import pytest

from tests.support.doors import NO, YES, Doors
from tests.support.team import on_disk
from tests.support.transcripts import DOCS
from tests.support.transcripts import follow as follow_page

SIGNERS = ".gitloop/allowed_signers"
ALICE, BOB, CAROL = "alice@example.com", "bob@example.com", "carol@example.com"
RELEASES = "protected: ['release/*']"


def new_key(sandbox, name="new"):
    path = sandbox.root / name
    if not path.exists():
        sandbox.empty(f"{name}-maker").run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path)
    return path


def fingerprint(repo, key):
    return repo.run("ssh-keygen", "-lf", f"{key}.pub").out.split()[1]


def recover(repo, name=ALICE, key="new", reason="Laptop stolen"):
    """Gives the printed commands, by step."""
    reply = repo.json("signers", "recover", name, new_key(repo.sandbox, key), "-m", reason, "--yes", code=0)
    return {step["id"]: step["commands"] for step in reply["landing"]}


def follow(repo, steps, *ids):
    for command in (command for step in ids for command in steps[step]):
        repo.run("sh", "-c", command)


def recovered(repo, **options):
    follow(repo, recover(repo, **options), "commit", "key")
    return repo.head()


def work(repo, name="later"):
    repo.write(f"src/{name}.py", "done = True\n")
    repo.signoff(name)
    return repo.head()


def sign_off_past_the_hooks(repo, *options):
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "Signed", "--yes", *options)
    repo.commit("Signed", "--no-verify")


def rules(reply):
    return [finding["rule"] for finding in reply["findings"]]


def check(repo):
    return repo.json("check", "--base=main", code=1)


def test_every_door_refuses_a_recovery_with_one_finding(repo, sandbox):
    doors = Doors(repo)
    repo.git("switch", "-qc", "recover-key")
    recovered(repo, reason="Laptop stolen\nalso signed off by bob")
    [finding] = check(repo)["findings"]
    assert (finding["rule"], finding["path"]) == ("key-recovery", SIGNERS)
    assert finding["message"].split("\n") == [
        f"{SIGNERS} gives {ALICE} a new key, and nothing proves who made it",
        f"old key: {fingerprint(repo, sandbox.key('alice'))}",
        f"new key: {fingerprint(repo, new_key(sandbox))}",
        "reason: Laptop stolen also signed off by bob",
    ]
    for way in ("merge", "squash", "fast-forward"):
        assert doors.ask(way=way) == NO
        assert doors.said.count("[key-recovery]") == 5, doors.said


def test_a_sole_signer_goes_on_and_the_audit_shows_it(repo):
    before, steps = work(repo, "earlier"), recover(repo)
    assert list(steps) == ["commit", "key"]
    assert "[key-recovery]" in repo.commit(code=1).err
    follow(repo, steps, "commit", "key")
    recovery, doors = repo.head(), Doors(repo)
    repo.git("switch", "-qc", "later")
    work(repo)
    assert doors.ask() == YES
    repo.gitloop("land")
    [breach] = repo.json("audit", code=1)["breaches"]
    assert (breach["from"], breach["to"], rules(breach)) == (before, recovery, ["key-recovery"])
    assert {row["verdict"] for row in repo.json("audit")["changes"] if row["commit"] == recovery} == {"key-recovery"}
    repo.gitloop("audit", "--since", recovery)
    repo.write("src/app.py", "by_the_old_key = True\n")
    repo.git("add", "-A")
    assert repo.be("alice").json("signoff", "-m", "Old", "--yes", code=1)["error"] == "unlisted-key"


def test_with_no_remote_the_printed_steps_move_the_base(repo):
    repo.git("switch", "-qc", "recover-key")
    follow(repo, recover(repo), "commit", "local", "key")
    assert repo.head("main") == repo.head()


def test_the_printed_steps_get_past_a_server_with_no_hook(repo):
    origin = repo.publish()
    follow(repo, recover(repo), "commit", "ci", "push", "key")
    assert origin.head("main") == origin.head("recover-key") == repo.head()


def test_a_server_names_the_recovery_in_a_push_and_takes_the_rest_after_it(repo):
    origin = repo.publish()
    origin.gitloop("hooks", "install")
    steps = recover(repo)
    follow(repo, steps, "commit", "bundle", "key")
    (repo.path / "recovery.bundle").rename(origin.path / "recovery.bundle")
    recovery = repo.head()
    repo.write("src/later.py", "done = True\n")
    sign_off_past_the_hooks(repo, "--base=HEAD")
    for options in ((), ("--no-verify",)):
        said = repo.git("push", *options, code=1).err
        assert "[key-recovery]" in said and "src/later.py" not in said
    first = repo.json("check", "--base=origin/main", code=1)["findings"][0]
    assert (first["rule"], first["message"][:12]) == ("recovery-not-alone", recovery[:12])
    assert rules(repo.json(*first["hint"].split("`")[1].split()[1:], code=1)) == ["key-recovery"]

    follow(origin, steps, "server")
    repo.git("fetch", "-q")
    repo.git("push", "-q")
    assert origin.head("main") == repo.head() != recovery


def test_with_a_quorum_of_two_the_other_person_is_named_and_it_still_does_not_pass(sandbox):
    repo = sandbox.governed(config="approval: {quorum: 2}", signers=("alice", "bob"), hooks=False)
    assert repo.json("signers", "remove", ALICE, code=1)["error"] == "quorum-unreachable"
    repo.git("switch", "-qc", "recover-key")
    recovered(repo)
    assert rules(check(repo)) == ["key-recovery"]
    repo.be("bob").gitloop("signoff", "-m", "Alice read me the fingerprint", "--yes")
    repo.git("commit", "-q", "--amend", "--no-edit", "--no-verify")
    [finding] = check(repo)["findings"]
    assert f"\nalso signed off by {BOB}, with a listed key\n" in finding["message"]

    repo.git("fetch", "-q", ".", "HEAD:main")
    assert [rules(breach) for breach in repo.json("audit", code=1)["breaches"]] == [["key-recovery"]]
    repo.git("switch", "-qc", "later")
    work(repo)
    check(repo)
    repo.be("alice").git("config", "gitloop.signingKey", new_key(sandbox))
    repo.signoff("Me too")
    assert Doors(repo).ask() == YES


def test_it_says_when_others_could_sign_instead(sandbox):
    for name, config, wanted in (("one", "", True), ("two", "approval: {quorum: 2}", False)):
        repo = sandbox.governed(name, config=config, signers=("alice", "bob"), hooks=False)
        asked = repo.gitloop("signers", "recover", ALICE, new_key(sandbox), "-m", "Lost", stdin="n\n", code=1).err
        assert ("[others-can-sign]" in asked) == wanted
        assert repo.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("path", ["src/app.py", ".gitloop/config.yaml", SIGNERS, "docs/specs/other/design.md"])
def test_a_change_with_anything_more_is_no_recovery(repo, path):
    repo.git("switch", "-qc", "recover-key")
    recover(repo)
    repo.write(path, (repo.read(path) if (repo.path / path).exists() else "") + "# more\n")
    repo.commit("Recover", "--no-verify")
    found = rules(check(repo))
    assert "unapproved-change" in found and "key-recovery" not in found


@pytest.mark.parametrize(
    ("dropped", "name", "key"),
    [
        pytest.param("alice", "alice", "mallory", id="a recovery"),
        pytest.param(None, "mallory", "mallory", id="a stranger"),
        pytest.param(None, "alice", "mallory", id="the old key stays"),
        pytest.param("bob", "alice", "mallory", id="another person goes"),
        pytest.param("carol", "carol", "mallory", id="a robot"),
        pytest.param("alice", "alice", "carol", id="a robot's key"),
    ],
)
def test_only_a_listed_persons_new_key_is_a_recovery(sandbox, dropped, name, key):
    """Each is signed by hand, on a base that lists the key and has no robot."""
    people = ("alice", "bob", "carol")
    repo = sandbox.governed(config=f"robots: {{{CAROL}: ['**']}}", signers=people, hooks=False)
    line = sandbox.signer_line(key).replace(f"{key}@", f"{name}@")
    repo.git("switch", "-qc", "recover-key")
    repo.write(SIGNERS, "".join(sandbox.signer_line(one) for one in people if one != dropped) + line)
    item = repo.be("bob").signoff()
    [record] = (repo.path / "docs/specs" / item / "records").glob("*.yaml")
    record.write_text(record.read_text().replace(BOB, f"{name}@example.com"))
    record.with_suffix(".yaml.sig").unlink()
    repo.run("ssh-keygen", "-Y", "sign", "-n", "gitloop", "-f", sandbox.key(key), record)
    repo.commit("Recover", "--amend")
    assert ("key-recovery" in rules(check(repo))) == ((dropped, key) == ("alice", "mallory"))


def test_bad_input_changes_nothing(sandbox):
    repo = sandbox.governed(config=f"robots: {{{CAROL}: ['**']}}", signers=("alice", "carol"), hooks=False)
    key, secret = new_key(sandbox), new_key(sandbox).read_text()
    public_half = repo.write("../alone.pub", key.with_suffix(".pub").read_text())

    def refused(*args, **options):
        before = on_disk(repo)
        reply = repo.gitloop("signers", "recover", "--format=json", "-ym", "Lost", "--", *args, code=None, **options)
        assert on_disk(repo) == before and secret.splitlines()[1] not in reply.text
        assert reply.json["findings"][0]["hint"]
        return reply.json["error"]

    assert refused(ALICE) == "usage"
    assert refused(BOB, key) == "unknown-signer"
    assert refused(CAROL, key) == "not-recoverable"
    assert [refused(ALICE, sandbox.key(person)) for person in ("alice", "carol")] == ["not-recoverable"] * 2
    assert [refused(ALICE, bad) for bad in (secret, "absent", "src/app.py", public_half)] == ["bad-key"] * 4
    assert refused(ALICE, key, env={"GITLOOP_UNDER_RUN": str(repo.path)}) == "under-run"
    repo.write("docs", "a file in the folder's place\n")
    assert refused(ALICE, key) == "io-error"
    repo.git("add", "docs")
    assert refused(ALICE, key) == "recovery-not-alone"
    repo.git("switch", "-qc", "other-work")
    repo.commit()
    assert refused(ALICE, key) == "recovery-not-alone"
    repo.git("switch", "-q", "main")
    repo.gitloop("signers", "add", ALICE, key)
    assert refused(ALICE, key) == "recovery-not-alone"
    repo = sandbox.governed("unsigned", config="signatures: off", hooks=False)
    assert refused(ALICE, key) == "not-recoverable"


def test_files_are_put_back_if_they_cannot_be_staged(repo, sandbox):
    repo.write(".git/info/attributes", "*.sig filter=broken\n")
    repo.git("config", "filter.broken.clean", "false")
    repo.git("config", "filter.broken.required", "true")
    before = on_disk(repo)
    repo.gitloop("signers", "recover", ALICE, new_key(sandbox), "-ym", "Lost", code=2)
    assert on_disk(repo) == before and not (repo.path / "docs").exists()


def test_a_list_with_other_line_ends_and_mode_is_recovered(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.write(SIGNERS, f"# People\n{sandbox.signer_line('alice')}".replace("\n", "\r\n")).chmod(0o755)
    repo.signoff()
    repo.git("switch", "-qc", "recover-key")
    recovered(repo)
    assert rules(check(repo)) == ["key-recovery"]


def test_a_release_branch_starts_at_a_recovery_or_after_it(sandbox):
    repo = sandbox.governed(config=RELEASES)
    before, recovery, after, _ = work(repo, "earlier"), recovered(repo), work(repo), work(repo, "newest")
    doors = Doors(repo)
    assert doors.push(recovery, "release/1") == doors.push(after, "release/2") == (True, True)
    assert doors.push(before, "release/0") == (False, False)
    assert doors.said.count("[looser-policy]") == 2


def test_a_release_branch_cannot_bring_back_a_recovered_key_that_has_gone(sandbox):
    repo = sandbox.governed(config=RELEASES)
    recovered(repo)
    with_the_first, _ = work(repo), recovered(repo, key="newer")
    with_the_second, _ = work(repo, "more"), work(repo, "newest")
    doors = Doors(repo)
    assert doors.push(with_the_first, "release/1") == (False, False)
    assert doors.push(with_the_second, "release/2") == (True, True)


def test_a_release_branch_cannot_start_at_what_an_undone_recovery_signed(sandbox):
    repo = sandbox.governed(config=RELEASES)
    start = repo.head()
    recovered(repo)
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    undone = work(repo)
    repo.git("restore", "--source", start, "--staged", "--worktree", ".")
    repo.commit("Undo it all", "--no-verify")
    doors = Doors(repo)
    assert doors.push(undone, "release/1") == (False, False)
    assert doors.said.count("[unjudged-start]") == 2


def test_an_older_release_branch_takes_the_same_recovery(sandbox):
    repo = sandbox.governed(config=RELEASES)
    repo.git("branch", "release/1")
    work(repo)
    recovery = recovered(repo)
    repo.git("switch", "-qc", "backport", "release/1")
    repo.git("cherry-pick", recovery)
    assert rules(repo.json("check", "--base=release/1", code=1)) == ["key-recovery"]


def test_a_recovery_on_a_release_branch_is_pushed_to_that(sandbox):
    repo = sandbox.governed(config=RELEASES)
    repo.git("branch", "release/1")
    work(repo)
    origin = repo.publish()
    repo.git("switch", "-q", "release/1")
    follow(repo, recover(repo), "commit", "push")
    assert origin.head("release/1") == repo.head() != origin.head("main")
    assert [rules(breach) for breach in repo.json("audit", "--base=release/1")["breaches"]] == [["key-recovery"]]


def test_the_guide_prints_what_it_shows(sandbox):
    repo = sandbox.governed("shop", signers=("alice", "bob")).be("bob").designed("login", skip=["code-quiz"])
    repo.be("alice").git("switch", "-q", "main")
    repo.publish()
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "../new_key")
    page = (DOCS / "guides/keys.md").read_text()
    follow_page(page.partition("## Remove a key or a person")[2].partition("## What a touch proves")[0], repo)
