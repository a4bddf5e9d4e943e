"""A decision that asks for more cannot be left behind, and only one that verifies counts."""

import time

import pytest

from tests.support import flows
from tests.support.doors import NO, Doors
from tests.support.proof import (
    APP,
    branch,
    edit,
    every_door_refuses,
    every_door_takes,
    follow_hint,
    on_main,
    rules,
    slip,
)

RECORDS = "docs/specs/fix/records"


def rejection(repo):
    return str(next((repo.path / RECORDS).glob("*-reject.yaml")).relative_to(repo.path))


def test_a_rejection_on_another_branch_holds_at_every_door_until_it_is_answered(rejected):
    repo = rejected
    branch(repo, "again", "work/fix~")
    every_door_refuses(repo, "rejection-dropped")

    said = repo.gitloop("approve", "--yes").err
    assert "answers bob@example.com's request for changes: This loses data" in said
    repo.commit("Answer it")
    every_door_takes(repo)


def test_a_revert_on_its_branch_does_not_free_the_rejected_commit(rejected):
    repo = rejected
    repo.git("revert", "--no-edit", "HEAD")
    branch(repo, "again", "work/fix~2")
    doors = Doors(repo)
    assert doors.ask(way="fast-forward") == NO
    # The commit may be a second older than the rejection, and then the audit only points that out.
    assert doors.said.count("[rejection-dropped]") + doors.said.count("[decision-late]") >= 5


@pytest.mark.parametrize("leaves", [False, True])
def test_a_rejection_outlives_its_key_for_as_long_as_its_signer_is_listed(sandbox, rejected, leaves):
    repo = rejected
    new_key = "" if leaves else sandbox.signer_line("mallory").replace("mallory@", "bob@")
    on_main(repo, lambda: repo.replace(".gitloop/allowed_signers", sandbox.signer_line("bob"), new_key))
    for revision in ("work/fix", "work/fix~"):
        repo.gitloop("check", "--base=main", f"--rev={revision}", code=0 if leaves else 1)


@pytest.mark.parametrize("main_moves_again", [False, True])
def test_an_approval_that_was_given_again_after_a_merge_of_main_replaces_the_first(repo, main_moves_again):
    branch(repo, "work/fix")
    edit(repo, 1, "'buggy'")
    repo.signoff()
    first = repo.head()
    on_main(repo, lambda: edit(repo, 20))
    repo.git("merge", "-q", "main")
    repo.replace(APP, "buggy", "mended")
    repo.signoff()
    if main_moves_again:
        on_main(repo, lambda: edit(repo, 28))
    branch(repo, "again", first)
    assert rules(repo) == {"decision-dropped"}


def test_a_fetched_branch_holds_it_and_the_hint_brings_it_back_from_any_folder(rejected):
    clone = rejected.clone("clone", "alice", "--origin=upstream", "--branch=main")
    branch(clone, "again", "upstream/work/fix~")
    follow_hint(clone, clone.gitloop("check", "--base", "main", code=1).text, cwd="src")
    clone.commit()
    assert "changes-requested" in rules(clone)


def test_a_push_can_neither_delete_its_branch_nor_bring_it_alongside(rejected):
    repo = rejected
    server = Doors(repo).server
    assert "[rejection-dropped]" in repo.git("push", "--no-verify", server.path, ":work/fix", "HEAD~:main", code=1).err
    server.git("branch", "-D", "work/fix")
    assert "[rejection-dropped]" in repo.git("push", "--no-verify", server.path, "work/fix", "HEAD~:main", code=1).err


def test_a_rejection_counts_under_any_name(rejected):
    repo, path = rejected, rejection(rejected)
    for suffix in ("", ".sig"):
        repo.git("mv", path + suffix, f"{RECORDS}/{'0' * 26}-start.yaml{suffix}")
    repo.commit("Reject", "--amend")
    every_door_refuses(repo, "rejection-dropped", "squash")
    branch(repo, "again", "work/fix~")
    assert rules(repo) == {"rejection-dropped"}
    assert "This loses data" in repo.gitloop("approve", "--yes").err


def test_a_rejection_is_not_dropped_with_its_item_or_after_its_item_has_landed(rejected):
    repo = rejected
    branch(repo, "topic", "work/fix")
    repo.git("branch", "-D", "work/fix")
    repo.git("revert", "--no-edit", "HEAD")
    every_door_refuses(repo, "rejection-dropped", "merge", "fast-forward")
    repo.remove("docs/specs/fix")
    slip(repo)
    repo.git("add", "-A")
    assert "This loses data" in repo.gitloop("signoff", "-m", "Anew", "--yes").err
    slip(repo)
    assert rules(repo) == {"rejection-dropped"}


@pytest.mark.parametrize("forgery", ["no signature", "another text", "an unlisted key"])
def test_a_rejection_that_does_not_verify_holds_nothing(sandbox, rejected, forgery):
    repo, path = rejected, rejection(rejected)
    if forgery == "another text":
        repo.replace(path, "loses", "keeps")
    else:
        repo.remove(f"{path}.sig")
    if forgery == "an unlisted key":
        repo.run("ssh-keygen", "-Y", "sign", "-n", "gitloop", "-f", sandbox.key("mallory"), path)
    repo.commit("Forge", "--amend")
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("branch", "forged", "HEAD~")
    every_door_takes(repo, "merge")


def test_everyone_who_signs_after_a_rejection_is_shown_it(rejected):
    repo = rejected
    repo.gitloop("approve", "--yes")
    repo.commit("Over it")
    repo.be("carol")
    for command in (("approve", "--node=review"), ("force", "--to=work", "--reason=Again")):
        assert "This loses data" in repo.gitloop(*command, stdin="n\n", code=1).err
    branch(repo, "stacked", "work/fix")
    repo.write("src/more.py", "")
    repo.git("add", "-A")
    assert "bob@example.com asked for changes at review of fix" in repo.gitloop("signoff", "-m", "More", "--yes").err


def test_a_rejection_from_after_the_landing_is_pointed_out_and_is_no_breach(rejected):
    repo = rejected
    earlier = {"GIT_COMMITTER_DATE": f"{int(time.time()) - 3600} +0000"}
    root = repo.git("commit-tree", "-mRoot", "main^{tree}", env=earlier).out.strip()
    landing = repo.git("commit-tree", "-mLand", "-p", root, "work/fix~^{tree}", env=earlier).out.strip()
    assert [notice["rule"] for notice in repo.json("audit", "--base", landing, code=0)["notices"]] == ["decision-late"]


@pytest.mark.parametrize(("spec_landed", "is_breach"), [(-3600, False), (1800, True)])
def test_a_spec_that_landed_early_is_dated_by_its_own_commit_and_not_by_the_next_landing(
    sandbox, spec_landed, is_breach
):
    repo = sandbox.governed(signers=("alice", "bob")).designed()
    repo.be("bob").gitloop("reject", "-m", "This loses data", "--yes")
    repo.commit("Reject")
    branch(repo, "other", "work/login~")
    edit(repo, 1)
    repo.git("add", "-A")
    repo.gitloop("signoff", "-m", "Other work", "--base=HEAD", "--yes")
    slip(repo)

    parents = []
    for revision, seconds in (("main", -7200), ("work/login~", spec_landed), ("other", 3600)):
        dated = {"GIT_COMMITTER_DATE": f"{int(time.time()) + seconds} +0000"}
        parents = ["-p", repo.git("commit-tree", "-mLand", *parents, f"{revision}^{{tree}}", env=dated).out.strip()]
    audit = repo.json("audit", "--base", parents[1], code=int(is_breach))
    assert [notice["rule"] for notice in audit["notices"]] == ([] if is_breach else ["decision-late"])


def finished(sandbox):
    repo = sandbox.governed(signers=("alice", "bob")).open_for_code()
    edit(repo, 1)
    return repo.finish()


def reapprove(repo):
    edit(repo, 10, "'a missing check'")
    repo.git("add", "-A")
    repo.gitloop("approve", "--yes")


LATER = {
    "a selection that wants a review": (lambda r: r.gitloop("select", "--skip=explainer", "--yes"), True),
    "an approval of more": (reapprove, True),
    "a selection that wants the same": (
        lambda r: r.gitloop("select", "--skip=explainer", "--skip=review-chain", "--yes"),
        False,
    ),
    "another person's approval": (lambda r: r.be("bob").gitloop("approve", "--node=human-approval", "--yes"), False),
}


@pytest.mark.parametrize("decision", LATER)
def test_a_later_record_holds_only_if_it_asks_for_more(sandbox, decision):
    repo, (decide, holds) = finished(sandbox), LATER[decision]
    decide(repo)
    slip(repo)
    branch(repo, "again", "work/login~")
    if holds:
        every_door_refuses(repo, "decision-dropped", "merge")
    else:
        every_door_takes(repo, "merge")


def test_another_loop_cannot_be_left_behind(repo):
    branch(repo, "work/fix")
    edit(repo, 1)
    repo.signoff()
    repo.gitloop("start", "fix", "--loop=work-item", "--yes")
    slip(repo)
    branch(repo, "again", "work/fix~")
    assert rules(repo) == {"decision-dropped"}


def test_a_cycles_stop_cannot_be_left_behind(sandbox):
    repo = sandbox.governed(files=flows.definitions())
    repo.gitloop("start", "fog", "--flow=poem", "--yes")
    repo.commit()
    repo.gitloop("cycle", "stop", "--yes")
    repo.commit()
    branch(repo, "again", "work/fog~")
    assert rules(repo) == {"decision-dropped"}


def test_a_branch_that_is_made_anew_under_a_rejected_name_answers_the_rejection(rejected):
    clone = rejected.clone("clone", "alice", "--branch=main")
    branch(clone, "work/fix")
    edit(clone, 2)
    clone.git("add", "-A")
    assert "This loses data" in clone.gitloop("signoff", "-m", "Anew", "--yes").err
    clone.commit()
    clone.gitloop("check", "--base", "main")
