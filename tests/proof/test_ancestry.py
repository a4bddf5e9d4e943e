"""Being in a history approves nothing, and a history that was approved step by step passes at every door."""

import re
import time

import pytest

from tests.support import trees
from tests.support.doors import NO, YES, Doors
from tests.support.proof import (
    APP,
    branch,
    breaches,
    edit,
    every_door_refuses,
    every_door_takes,
    follow_hint,
    on_main,
    slip,
)

CONFIG, SIGNERS = ".gitloop/config.yaml", ".gitloop/allowed_signers"


@pytest.fixture
def releasing(sandbox):
    return sandbox.governed(config="protected: ['release/*']", signers=("alice", "mallory"))


def starts_a_release(repo, commit):
    """By the clone's hook, the server's, and CI."""
    doors = Doors(repo)
    in_ci = repo.gitloop("check", "--base", "0" * 40, "--rev", commit, code=None).code == 0
    (answer,) = {*doors.push(repo.head(commit), "release/new"), in_ci}
    return answer


def test_a_release_starts_only_where_main_stood_or_at_approved_work_on_that(releasing):
    repo, first = releasing, releasing.head()
    branch(repo, "topic")
    edit(repo, 1, "'draft'")
    draft = slip(repo)
    repo.replace(APP, "'draft'", "'final'")
    repo.signoff()
    repo.gitloop("land")
    merged = repo.head("main")
    repo.git("switch", "-q", "main")
    edit(repo, 10)
    half = slip(repo)
    repo.signoff("The rest", "--base", merged)
    edit(repo, 20)
    repo.signoff()

    assert [starts_a_release(repo, one) for one in (first, merged, "topic", "main~")] == [True] * 4
    assert [starts_a_release(repo, one) for one in (draft, half)] == [False] * 2
    branch(repo, "bump", merged)
    repo.write("VERSION", "1\n")
    assert not starts_a_release(repo, slip(repo))
    repo.signoff()
    assert starts_a_release(repo, "HEAD")
    branch(repo, "on-a-draft", draft)
    repo.write("VERSION", "1\n")
    repo.signoff()
    assert not starts_a_release(repo, "HEAD")


def test_a_removed_key_starts_no_release_from_before_its_removal(sandbox, releasing):
    repo, before = releasing, releasing.head()
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    repo.signoff("Remove Mallory")
    branch(repo, "old", before)
    edit(repo, 1)
    repo.be("mallory").git("add", "-A")
    repo.gitloop("signoff", "-m", "Mine", "--yes", "--base", before)
    assert not starts_a_release(repo, slip(repo))


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("enforce: warn", "enforce: block"),
        ("signatures: 'off'", "signatures: required"),
        ("exempt: ['src/**']", "exempt: []"),
        ("approval: {required: false}", "approval: {required: true}"),
        ("approval: {signers: []}", "approval: {signers: [alice@example.com]}"),
        ("mallory@", "#mallory@"),
    ],
)
def test_a_release_does_not_bring_back_a_looser_policy(sandbox, then, now):
    is_key = "@" in then
    repo = sandbox.governed(config="protected: ['release/*']\n" + then * (not is_key), signers=("alice", "mallory"))
    before = repo.head()
    repo.replace(SIGNERS if is_key else CONFIG, then, now)
    repo.signoff("Stricter")
    doors = Doors(repo)
    assert doors.push(before, "release/1") == (False, False) and "[looser-policy]" in doors.said
    if "signatures" not in then:
        branch(repo, "for-the-release", before)
        follow_hint(repo, doors.said)
        repo.signoff("Today's policy", "--base", before)
        assert starts_a_release(repo, "HEAD")


def test_a_ref_under_remotes_is_no_branch_of_the_servers(releasing):
    repo = releasing
    server = Doors(repo).server
    branch(repo, "topic")
    edit(repo, 1)
    slip(repo)
    for name in ("origin/release/1", "other/release/1", "origin/main"):
        repo.git("push", "-q", server.path, f"HEAD:refs/remotes/{name}")
    said = repo.git("push", "--no-verify", server.path, "HEAD:refs/heads/release/2", code=1).err
    assert "[no-work-item]" in said


def test_a_release_does_not_start_between_two_halves_of_an_approval(releasing):
    repo, first = releasing, releasing.head()
    branch(repo, "topic")
    repo.write("src/feature.py", "")
    half = slip(repo)
    repo.git("reset", "-q", "--hard", trees.commit_of(repo, trees.entries(repo, half), first, half))
    edit(repo, 1)
    repo.signoff("Other work", "--base", "HEAD")
    between = repo.head()
    repo.write("src/check.py", "")
    repo.signoff("Both files")
    every_door_takes(repo, "fast-forward")
    repo.git("branch", "-f", "main")
    assert not starts_a_release(repo, between)


def test_a_breach_that_main_kept_bars_no_release_and_one_that_it_undid_does(releasing):
    repo = releasing
    edit(repo, 1)
    slip(repo)
    for number in (10, 15):
        edit(repo, number)
        repo.signoff()
    after_the_breach = repo.head()
    edit(repo, 20)
    repo.signoff()
    assert starts_a_release(repo, after_the_breach)
    repo.replace(APP, "line_1 = 'new'", "line_1 = 1")
    slip(repo)
    assert not starts_a_release(repo, after_the_breach)


def test_a_policy_in_a_side_commit_of_main_does_not_set_up_an_older_branch(sandbox):
    repo = sandbox.empty()
    repo.write(APP, "old = 1\n")
    repo.git("branch", "release/1", slip(repo))
    repo.write(CONFIG, "version: 1\nid: real\nbase: main\nprotected: ['release/*']\n")
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    slip(repo)
    branch(repo, "own", "release/1")
    repo.write(CONFIG, "version: 1\nid: own\nbase: main\nsignatures: 'off'\n")
    slip(repo)
    repo.git("branch", "-f", "main", trees.commit_of(repo, trees.entries(repo, "main"), "main", "own"))
    assert "[no-work-item]" in repo.gitloop("check", "--base", "release/1", code=1).text


@pytest.mark.parametrize("shape", ["merge", "revert", "pull"])
def test_a_rollback_is_a_breach(repo, shape):
    before = repo.head()
    edit(repo, 1)
    repo.signoff()
    repo.git("switch", "-q", "--detach")
    rows = trees.entries(repo, before)
    side = trees.commit_of(repo, rows, before)
    rollback = trees.commit_of(
        repo, rows, *{"merge": ["main", side], "revert": ["main"], "pull": [side, "main"]}[shape]
    )
    every_door_refuses(repo, "record-altered", "fast-forward", tip=rollback)
    if shape != "pull":
        repo.git("switch", "-qC", "main", rollback)
        edit(repo, 20)
        repo.signoff()
        assert breaches(repo) == [rollback]


def test_a_bypass_stays_in_the_audit_though_it_is_put_right_later(repo):
    edit(repo, 1)
    bypass = slip(repo)
    edit(repo, 10)
    repo.signoff()
    repo.replace(APP, "line_1 = 'new'", "line_1 = 1")
    repo.signoff("Undo the bypass")
    assert breaches(repo) == [bypass]


def test_an_author_cannot_take_a_bypass_out_of_the_audit_once_other_work_has_landed(repo):
    draft = "docs/specs/idea/brainstorm.md"
    repo.write("src/evil.py", "")
    repo.write(draft, "One.\n")
    slip(repo)
    for number in (1, 2):
        edit(repo, number)
        repo.signoff()
    repo.remove("src/evil.py")
    repo.write(draft, "Two.\n")
    slip(repo)
    assert len(repo.json("audit", code=1)["breaches"]) == 2


def test_landed_items_move_with_the_spec_folder(repo):
    edit(repo, 1)
    item = repo.signoff()
    branch(repo, "topic")
    repo.write(CONFIG, repo.read(CONFIG) + "specDir: specs\n")
    repo.signoff("Move")
    every_door_refuses(repo, "items-not-moved", "merge")
    follow_hint(repo, repo.gitloop("check", "--base", "main", code=1).text, cwd="src")
    repo.signoff("Copy")
    repo.gitloop("land")
    assert repo.json("check", item, code=0)["items"][0]["landed"]


def test_a_bypass_is_enforced_from_the_commit_that_ends_warn_mode(sandbox):
    repo = sandbox.governed(config="enforce: warn")
    repo.replace(CONFIG, "warn", "block")
    slip(repo)
    edit(repo, 1)
    slip(repo)
    assert [breach["enforced"] for breach in repo.json("audit", code=1)["breaches"]] == [False, True]


def record_first(repo):
    repo.write("src/one.py", "")
    repo.write("src/two.py", "")
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "Both", "--yes")
    for path in ("docs", "src/one.py", "src/two.py"):
        repo.git("commit", "-qm", path, path)


def approved_by_the_next(repo):
    edit(repo, 1)
    repo.signoff("First")
    repo.write("src/extra.py", "")
    repo.commit("First", "--amend")
    repo.signoff("The extra file")


def reworked_a_quorum(repo):
    repo.git("branch", "-m", "work/policy")
    repo.write(SIGNERS, repo.read(SIGNERS) + repo.sandbox.signer_line("bob"))
    for number in (1, 2):
        edit(repo, number)
        repo.signoff()


def pulled_with_a_conflict(repo):
    edit(repo, 1, "'ours'")
    repo.signoff()
    on_main(repo, lambda: edit(repo, 1, "'theirs'"))
    repo.git("merge", "main", code=1)
    repo.git("checkout", "--ours", APP)
    repo.commit("Merge")
    repo.signoff("The merge")


@pytest.mark.parametrize("history", [record_first, approved_by_the_next, reworked_a_quorum, pulled_with_a_conflict])
def test_an_honest_push_is_no_breach_then_or_later(repo, history):
    branch(repo, "topic")
    history(repo)
    every_door_takes(repo, "fast-forward", "merge")
    repo.git("switch", "-qC", "main")
    repo.write("src/later.py", "")
    repo.signoff("Later")
    repo.gitloop("audit")


def test_commits_that_an_audit_would_take_for_a_rollback_land_only_as_a_merge(repo):
    branch(repo, "topic")
    edit(repo, 1)
    repo.signoff("Given up")
    repo.git("revert", "--no-edit", "HEAD")
    edit(repo, 2)
    repo.signoff("Kept")
    doors = Doors(repo)
    assert doors.ask(way="fast-forward") == NO._replace(check=True, land=True)
    assert doors.said.count("[history-unclear]") == 2
    every_door_takes(repo)


def test_a_pull_cannot_give_main_another_root(repo):
    repo.git("switch", "-q", "--detach")
    rows = trees.entries(repo, "main")
    root = trees.commit_of(repo, [row for row in rows if row[1] != ".gitloop"])
    doors = Doors(repo)
    assert doors.push(trees.commit_of(repo, rows, root, "main"), "main") == (False, False)
    assert "[history-unclear]" in doors.said


def hand_over(repo):
    """Alice lists Bob, and Bob takes her off the list and goes on."""
    repo.write(SIGNERS, repo.read(SIGNERS) + repo.sandbox.signer_line("bob"))
    repo.signoff("Add Bob")
    repo.be("bob").write(SIGNERS, repo.sandbox.signer_line("bob"))
    repo.signoff("Remove Alice")
    edit(repo, 25)
    repo.signoff("By Bob")


@pytest.mark.parametrize("own_work", [False, True])
def test_a_fork_catches_up_with_a_history_in_which_the_keys_changed(repo, own_work):
    fork = repo.clone("fork")
    fork.git("remote", "rename", "origin", "upstream")
    fork.git("branch", "--unset-upstream")
    if own_work:
        edit(fork, 1)
        fork.signoff("The fork's own")
    hand_over(repo)
    fork.git("fetch", "-q", "upstream")
    every_door_takes(fork, "merge", *["fast-forward"] * (not own_work), tip="upstream/main")
    fork.git("merge", "-q", "upstream/main")

    repo.be("alice").write("src/late.py", "")
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "After her removal", "--yes", "--base", "main~2")
    slip(repo)
    fork.git("fetch", "-q", "upstream")
    every_door_refuses(fork, "incomplete-item", "merge", tip="upstream/main")


@pytest.mark.parametrize("name", ["topic", "work/one-item"])
def test_a_key_is_void_from_its_removal_within_one_push(sandbox, releasing, name):
    repo = releasing
    branch(repo, name)
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    repo.signoff("Remove Mallory")
    edit(repo, 1)
    repo.be("mallory").signoff("Once more")
    assert Doors(repo).ask(way="fast-forward") == Doors(repo).ask(way="merge") == NO


def test_a_refusal_never_says_to_land_what_has_landed(sandbox, releasing):
    repo = releasing
    branch(repo, "topic")
    repo.write(SIGNERS, sandbox.signer_line("alice"))
    repo.signoff("Remove Mallory")
    edit(repo, 1)
    repo.be("mallory").signoff("Once more")
    repo.be("alice")
    assert "land them first" in repo.gitloop("check", "--base", "main", code=1).text
    repo.gitloop("land", repo.head("topic~1"))
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-verify", "--no-ff", "--no-edit", "main")
    assert "land them first" not in repo.gitloop("check", "--base", "main", code=1).text
    assert "land them first" not in repo.gitloop("land", code=1).text


def test_what_is_wrong_after_a_change_of_policy_is_said_as_of_the_tip(sandbox, repo):
    branch(repo, "topic")
    repo.write(SIGNERS, repo.read(SIGNERS) + sandbox.signer_line("bob"))
    repo.signoff("Add Bob")
    repo.gitloop("start", "more")
    repo.write(CONFIG, repo.read(CONFIG) + "timeout: 60\n")
    slip(repo)
    assert "[awaiting-selection]" in repo.gitloop("check", "--base", "main", code=1).text
    repo.gitloop("select", "more", "--yes")
    slip(repo)
    said = repo.gitloop("check", "--base", "main", code=1).text
    assert "[awaiting-selection]" not in said
    repo.run("sh", "-c", re.search("`(gitloop land .*?)`", said)[1])
    assert "bob@" in repo.git("show", f"main:{SIGNERS}").out


def test_signing_answers_to_the_protected_branch_that_the_work_is_on_and_never_to_a_strangers(sandbox, releasing):
    repo = releasing
    repo.publish()
    branch(repo, "release/1")
    repo.git("push", "-qu", "origin", "release/1")
    on_main(repo, lambda: edit(repo, 1))
    repo.git("push", "-q", "origin", "main")
    repo.git("cherry-pick", "-x", "main")
    repo.git("push", "-q")
    for name in ("release/1", "fix"):
        repo.git("switch", "-qC", name)
        repo.write(APP, repo.read(APP).replace("line_1 = ", "line_1 = -"))
        repo.signoff()
        repo.git("push", "-q", "origin", "HEAD:release/1")

    stranger = repo.clone("stranger", "mallory", "--branch=main", hooks=False)
    branch(stranger, "release/9")
    stranger.write(CONFIG, stranger.read(CONFIG) + "signatures: 'off'\n")
    slip(stranger)
    repo.git("remote", "add", "-f", "stranger", stranger.path)
    repo.git("switch", "-q", "release/9")
    assert repo.json("status")["policy"]["from"] == "origin/main"


@pytest.mark.parametrize("conflict", [False, True])
def test_a_backport_is_committed_pushed_and_landed(releasing, conflict):
    repo = releasing
    repo.publish().gitloop("hooks", "install")
    repo.git("push", "-q", "origin", "main:refs/heads/release/1")
    edit(repo, 11 if conflict else 1)
    repo.signoff("A feature")
    edit(repo, 10)
    item = repo.signoff("A fix")
    repo.git("push", "-q")
    branch(repo, "backport", "origin/release/1")
    repo.git("cherry-pick", "main", code=int(conflict))
    if conflict:
        repo.git("checkout", "--ours", APP)
        edit(repo, 10)
        repo.git("add", "-A")
        repo.gitloop("approve", item, "--yes", "--base", "origin/release/1")
        repo.git("commit", "-qm", "A fix")
    repo.git("push", "-q", "origin", "backport")
    repo.git("push", "-q", "origin", "backport:release/1")
    repo.gitloop("audit", "--base", "origin/release/1")
    assert repo.json("audit", code=0)["notices"] == []

    repo.write("src/unsigned.py", "")
    assert "[no-work-item]" in repo.commit(code=1).err


def certified(sandbox, validity):
    """A repository in which Bob signs with a certificate that is valid for some time."""
    authority = " ".join(sandbox.signer_line("carol").split()[2:])
    listing = f"{sandbox.signer_line('alice')}*@example.com cert-authority {authority}\n"
    repo = sandbox.governed(files={SIGNERS: listing})
    for suffix in ("", ".pub"):
        repo.write(f"../bob{suffix}", (sandbox.keys / f"bob{suffix}").read_bytes()).chmod(0o600)
    repo.run("ssh-keygen", "-qs", sandbox.key("carol"), "-Ibob", "-nbob@example.com", f"-V{validity}", "../bob.pub")
    repo.be("bob").git("config", "gitloop.signingKey", sandbox.root / "bob-cert.pub")
    return repo


def test_a_certificate_is_read_as_of_the_landing(sandbox):
    repo = certified(sandbox, "-1d:+1d")
    branch(repo, "topic")
    edit(repo, 1)
    repo.signoff()
    for days, code in ((0, 0), (2, 1)):
        date = {"GIT_COMMITTER_DATE": f"{int(time.time()) + days * 86400} +0000"}
        merge = repo.git("commit-tree", "-mMerge", "-pmain", "-ptopic", "topic^{tree}", env=date).out.strip()
        repo.gitloop("audit", "--base", merge, code=code)


def test_a_certificate_that_has_expired_vouches_for_its_time_lands_nothing_new_and_still_objects(sandbox):
    repo, expiry = certified(sandbox, "-1d:+10s"), time.time() + 11
    edit(repo, 1)
    repo.signoff("In time")
    branch(repo, "work/late")
    edit(repo, 10)
    repo.signoff("Too late")
    branch(repo, "work/rejected")
    edit(repo, 20)
    repo.git("add", "-A")
    with_alice = {"GIT_CONFIG_PARAMETERS": f"'gitloop.signingKey={sandbox.key('alice')}'"}
    repo.gitloop("signoff", "-m", "By Alice", "--yes", env=with_alice)
    repo.gitloop("reject", "-m", "No", "--yes")
    repo.commit()
    time.sleep(max(0, expiry - time.time()))

    repo.gitloop("audit")
    assert "[changes-requested]" in repo.gitloop("check", "--base", "main", code=1).text
    assert Doors(repo).ask("work/late") == NO
    assert Doors(repo).ask("main", "fast-forward") == YES


def test_unpushed_sign_offs_are_not_blamed_for_the_next_commit(repo):
    repo.publish()
    for number in (1, 2):
        edit(repo, number)
        repo.signoff()
    repo.write("src/unsigned.py", "")
    repo.git("add", "-A")
    assert {finding["path"] for finding in repo.json("check", "--staged", code=1)["findings"]} == {"src/unsigned.py"}


@pytest.mark.parametrize(("folder", "may_start"), [("src", True), (".gitloop/laws", False), ("process/laws", False)])
def test_a_breach_of_the_policy_taints_later_releases_wherever_the_policy_is_kept(sandbox, folder, may_start):
    repo = sandbox.governed(config="protected: ['release/*']\ncyclesDir: process")
    repo.write(f"{folder}/style.md", "## style\n\nAnything goes.\n")
    slip(repo)
    for number in (1, 2, 3):
        edit(repo, number)
        repo.signoff(f"Change {number}")
    assert starts_a_release(repo, "main~") == may_start


def test_a_branch_that_passes_step_by_step_lands_though_it_later_strays_and_comes_back(repo):
    branch(repo, "topic")
    repo.write(SIGNERS, repo.read(SIGNERS) + repo.sandbox.signer_line("carol"))
    keys = repo.signoff("Keys")
    edit(repo, 1)
    repo.git("add", "-A")
    repo.be("carol").gitloop("signoff", "-m", "By Carol", "--base=HEAD", "--yes")
    slip(repo)
    next(repo.path.glob(f"docs/specs/{keys}/records/*-approve.yaml")).unlink()
    repo.git("restore", "--source=main", SIGNERS)
    repo.git("add", "-A")
    repo.be("alice").gitloop("signoff", "-m", "Again", "--yes")
    slip(repo)
    repo.git("revert", "--no-edit", "HEAD")
    every_door_takes(repo, "fast-forward", "merge")
