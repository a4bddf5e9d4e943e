"""Where a review's commit goes, when branches move and reviewers race."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.team import Team, on_disk, waiting

APPROVE, REJECT = ("--approve", "--yes"), ("--reject", "-m", "No", "--yes")


def test_reviewers_who_push_at_once_all_get_there(sandbox):
    team = Team(sandbox, "approval: {quorum: 3}").offer()
    clones = [team.reviewer(person, f"clone-{person}") for person in ("alice", "bob", "carol")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda clone: clone.run("gitloop", "review", *APPROVE, "--push"), clones))
    assert team.records() == ["start", "approve", "approve", "approve"] and team.can_land()
    assert team.origin.git("rev-list", "--merges", "work/fix").out == ""


def test_an_approval_that_arrives_after_a_rejection_does_not_count_and_says_so(team):
    bob, carol = team.offer().reviewer(), team.reviewer("carol")
    carol.gitloop("review", *REJECT, "--push")
    said = bob.gitloop("review", *APPROVE, "--push").out
    assert "it does not count: carol@example.com asked for changes" in said
    assert team.records() == ["start", "reject", "approve"] and not team.can_land()
    team.author.git("pull", "-q")
    assert team.author.json("next")["node"] == "work" and waiting(carol, "--fetch") == []


@pytest.mark.parametrize("again", [(), ("fix", *APPROVE)])
@pytest.mark.parametrize("carol_comes_first", [False, True])
def test_a_decision_that_was_not_pushed_is_pointed_out_and_pushed_with_no_new_signature(
    sandbox, again, carol_comes_first
):
    team = Team(sandbox, "approval: {quorum: 2}").offer()
    bob, carol = team.reviewer(), team.reviewer("carol")
    bob.git("remote", "set-url", "origin", sandbox.root / "nowhere")
    said = bob.gitloop("review", *APPROVE, "--push", code=1).out
    assert "kept on work/fix, and not pushed" in said and "`gitloop review --push` tries again" in said
    assert "still not pushed" in bob.gitloop("review", "--push", code=1).out
    bob.git("remote", "set-url", "origin", team.origin.path)
    if carol_comes_first:
        carol.gitloop("review", *APPROVE, "--push")
    assert [notice["rule"] for notice in bob.json("inbox", "--fetch")["notices"]] == ["not-pushed"]
    assert bob.json("review", *again, "--push", code=0)["pushedEarlier"] == ["origin/work/fix"]
    assert team.records().count("approve") == 1 + carol_comes_first and bob.json("inbox")["notices"] == []


def test_an_author_who_has_fetched_the_approval_is_not_told_to_ask_for_another(team):
    team.offer().reviewer().gitloop("review", *APPROVE, "--push")
    team.author.git("fetch", "-q")
    said = team.author.gitloop("land", "fix", code=1).err
    assert "`gitloop land origin/work/fix`" in said and "gitloop approve" not in said


@pytest.mark.parametrize(("decision", "is_pushed"), [(APPROVE, False), (REJECT, True)])
def test_of_code_that_has_moved_on_only_a_rejection_is_pushed(team, decision, is_pushed):
    bob = team.offer().reviewer()
    team.rework({"src/fix.py": "unseen = 1\n"})
    (item,) = bob.json("review", *decision, "--push", code=0 if is_pushed else 1)["items"]
    assert item["pushed"] == is_pushed and not team.can_land()
    if not is_pushed:
        assert item["findings"][0]["rule"] == "branch-moved" and bob.head("work/fix") == item["commit"]
        shown = bob.gitloop("review", *APPROVE, "--push").err
        assert "    1 +unseen = 1" in shown.partition("since you approved")[2].partition("all of it")[0]
        assert team.can_land() and bob.head("work/fix") == team.origin.head("work/fix")


def test_a_branch_that_was_deleted_is_not_made_again(team):
    bob = team.offer().reviewer()
    team.origin.git("branch", "-D", "work/fix")
    (item,) = bob.json("review", *APPROVE, "--push", code=1)["items"]
    assert (item["findings"][0]["rule"], item["localBranch"]) == ("push-failed", "work/fix")
    assert item["findings"][0]["message"] == "work/fix has been deleted on origin"
    assert "work/fix" not in team.origin.git("branch").out


def test_a_rejection_that_was_never_pushed_goes_with_the_next_decision_after_a_rebase_too(team):
    bob = team.offer().reviewer()
    assert "`git push origin work/fix`" in bob.gitloop("review", *REJECT).out
    team.author.write("src/fix.py", "three = 3\n")
    team.author.commit("Again", "--amend")
    team.author.git("push", "-qf")
    bob.git("fetch", "-q")
    assert "since you asked for changes" in bob.gitloop("review", "fix", *APPROVE).err
    bob.git("push", "-q", "origin", "work/fix")
    assert team.records() == ["start", "reject", "approve"] and team.can_land()


def test_a_checked_out_branch_gets_the_record_and_keeps_every_edit(team):
    author = team.offer().author
    author.write("notes.txt", "staged\n")
    author.git("add", "notes.txt")
    author.write("docs/specs/fix/scratch.md~", "mine\n")
    status = author.git("status", "--short").out
    (item,) = author.json("review", *APPROVE, code=0)["items"]
    assert author.head() == item["commit"] and (author.path / item["record"]).exists()
    assert author.git("status", "--short").out == status


def test_a_checkout_that_is_behind_is_left_alone_and_the_record_is_kept(team):
    bob = team.offer().reviewer()
    bob.git("switch", "-q", "work/fix")
    team.rework({"src/fix.py": "three = 3\n"})
    bob.git("fetch", "-q")
    before = on_disk(bob)
    (item,) = bob.json("review", *APPROVE, code=0)["items"]
    assert on_disk(bob) == before and waiting(bob) == []
    bob.git("push", "-q", "origin", f"{item['localBranch']}:work/fix")
    assert team.can_land()


def test_a_local_branch_s_own_commits_survive_someone_s_force_push(team):
    mine = team.offer().author
    other = team.reviewer()
    other.git("switch", "-q", "work/fix")
    other.write("src/fix.py", "theirs = 1\n")
    other.commit("Theirs", "--amend")
    other.git("push", "-qf")
    tip = mine.head()
    mine.git("switch", "-q", "main")
    mine.gitloop("review", "--fetch", *APPROVE, "--push")
    assert mine.head("work/fix") == tip and team.can_land()


@pytest.mark.parametrize(
    "decisions",
    [
        (("approve", "-m", "Fine"), ("approve", "-m", "Good")),
        (("approve",), ("reject", "-m", "No")),
        (("reject", "-m", "No"), ("reject", "-m", "Never")),
    ],
)
def test_two_decisions_on_one_commit_merge_in_git(team, decisions):
    team.author.designed()
    team.author.git("push", "-qu", "origin", "HEAD")
    for clone, decision in zip([team.reviewer(), team.reviewer("carol")], decisions, strict=True):
        clone.git("switch", "-q", "work/login")
        clone.gitloop(*decision, "--yes")
        clone.commit()
        clone.git("pull", "-q", "--no-rebase")
        clone.git("push", "-q")
    is_approved = all(decision[0] == "approve" for decision in decisions)
    assert clone.json("next")["node"] == ("tasks-breakdown" if is_approved else "design")
