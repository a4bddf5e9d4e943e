"""Tiers, depths, goals, the budget ladder and amendments."""

import pytest

from gitloop.batch.model import Question
from gitloop.errors import GitloopError, Refusal
from gitloop.trust.policy import CommandForTests
from tests.support.planning import POLICY, each, grades, plan, shown, task

TESTED = POLICY._replace(test_commands=(CommandForTests("make test"),))


@pytest.mark.parametrize(
    ("difficulty", "radius", "tier", "depth"),
    [
        ("low", "high", "haiku", "full"),
        ("high", "high", "opus", "full"),
        ("low", "low", "haiku", "patch"),
        ("Medium", "LOW", "sonnet", "lite"),
        ("low", "medium", "haiku", "lite"),
        ("", "tiny", "opus", "full"),
    ],
)
def test_difficulty_picks_the_tier_and_blast_radius_the_depth(difficulty, radius, tier, depth):
    one = task("1", difficulty=difficulty, blast_radius=radius)
    (placed,) = plan(one).tasks
    assert (placed.tier, placed.depth) == (tier, depth)
    assert placed.notes == (() if difficulty else ("difficulty undeterminable: 1", "blastRadius undeterminable: 1"))
    assert plan(one, strict=True).tasks[0].depth == "full"


def test_a_doubtful_grade_is_flagged_and_not_corrected():
    (placed,) = plan(task("1", "AUTHORS", "src/auth.py", *(f"f{n}" for n in range(22)))).tasks
    assert (placed.tier, placed.depth) == ("haiku", "patch")
    assert placed.notes == (
        "difficulty flagged: low vs 24 files touched",
        "blastRadius flagged: low vs the sensitive path src/auth.py",
    )


def test_every_task_that_starts_has_a_goal():
    assert plan(task("1", goal=()), policy=TESTED).tasks[0].task.goal == ("make test",)
    assert "no goal, so it cannot start" in shown(plan(task("1", goal=()), dry=True))
    with pytest.raises(Refusal, match="nothing would verify 1"):
        plan(task("1", goal=()))


def test_automode_runs_no_imported_goal():
    imported = task("1", goal=("./unseen.sh",), imported_goal=True)
    assert plan(imported, policy=TESTED).tasks[0].task.goal == ("./unseen.sh",)
    assert plan(imported, policy=TESTED, automode=True).tasks[0].task.goal == ("make test",)
    assert plan(imported, automode=True, sets=("1.goal=A=1 make",)).tasks[0].task.goal == ("A=1 make",)
    with pytest.raises(Refusal, match="runs no imported goal"):
        plan(imported, automode=True)


def deferred(made):
    return [name for name, why in each(made, "deferred").items() if why]


def test_a_budget_narrows_the_pool_and_defers_the_last_tasks_with_their_dependents():
    tasks = task("1", blast_radius="high"), task("2"), task("3"), task("4", blockers=("3",), blast_radius="medium")
    roomy = plan(*tasks, budget=800)
    assert (roomy.options.width, deferred(roomy)) == (4, [])
    assert deferred(plan(*tasks, budget=800, tokens=1)) == ["4"]
    tight = plan(*tasks, budget=500)
    assert (tight.options.width, deferred(tight)) == (1, ["3", "4"])
    assert "defers #3, #4, until `gitloop batch resume --budget N`" in shown(tight)
    assert "branch for #1, #2, #3, #4" in shown(tight)


def test_a_budget_downgrades_last_and_never_under_strict_or_past_a_floor():
    made = plan(task("1"), task("2"), sets=("1.depth=full",), budget=200)
    assert (made.by_id["1"].depth, deferred(made)) == ("lite", ["2"])
    assert "downgraded: rung 3" in shown(made)
    for made in (plan(task("1"), strict=True, budget=200), plan(task("1", blast_radius="high"), budget=200)):
        assert (made.by_id["1"].depth, deferred(made)) == ("full", ["1"])


def test_dry_makes_afk_and_budget_inert_and_says_so():
    made = plan(task("1"), task("2", blockers=("1",)), dry=True, afk=True, budget=1, automode=True)
    assert (deferred(made), made.options.width, made.by_id["1"].delegated) == ([], 4, False)
    assert "--afk is inert" in shown(made) and "--budget is inert" in shown(made)


def test_afk_needs_the_policy():
    made = plan(task("1"), task("2", blockers=("1",)), afk=True, policy=POLICY._replace(afk=False))
    assert (made.by_id["1"].delegated, made.notes) == (False, ("the policy does not allow --afk",))


def test_amendments_change_a_task_and_the_graph_follows():
    vague = task("T1.2", files=(), notes=("needs scout",), blast_radius="", questions=(Question("Why?", "no"),))
    sets = "files=./f, src/{a,b}.py", "blastradius=Low", "difficulty=medium", "tier=opus", "title=New", "answer=yes"
    made = plan(vague, task("2", "src/a.py"), sets=tuple(f"t1.2.{one}" for one in sets))
    placed = made.by_id["T1.2"]
    assert (placed.task.files, placed.task.title) == (("f", "src/{a,b}.py"), "New")
    assert (placed.tier, placed.depth, placed.notes) == ("opus", "lite", ())
    assert grades(made) == {("T1.2", "2"): "hard"}
    assert "Why?  (Answered: yes)" in shown(made)


def test_a_dropped_task_leaves_the_plan_and_its_chain_keeps_its_order():
    made = plan(task("3"), task("2", follows=("3",)), task("1", follows=("2",)), drops=("#2",), edges=("3:2",))
    assert grades(made) == {("3", "1"): "hard"}
    assert "branch for #3, #1\n" in shown(made)


def test_an_edge_can_be_forced_or_hardened():
    assert grades(plan(task("1"), task("2"), edges=("2:1",))) == {("2", "1"): "hard"}
    soft = [task(name, "f", symbols=(name,)) for name in "12"]
    assert each(plan(*soft, stack=True, edges=("1:2=hard",)), "wave") == {"1": 1, "2": 2}


def test_tasks_can_be_regrouped():
    chain = [task(name, "f", kind="fix") for name in "123"]
    assert set(each(plan(*chain, sets=("2.group=unified",)), "worktree").values()) == {"wt-1"}
    assert plan(*chain[:2], sets=("2.group=split",)).by_id["2"].worktree == "wt-2"
    made = plan(*chain, sets=("2.group=1",), afk=True)
    assert each(made, "worktree") == {"1": "wt-1", "2": "wt-1", "3": "wt-3"}
    assert each(made, "delegated") == {"1": True, "2": True, "3": False}


@pytest.mark.parametrize(
    ("given", "rule", "message"),
    [
        ({"sets": ("1.depth=lite",)}, "depth-floor", "blast radius is high"),
        ({"sets": ("2.depth=patch", "2.blastRadius=high")}, "depth-floor", "blast radius is high"),
        ({"sets": ("2.depth=lite",), "strict": True}, "depth-floor", "--strict"),
        ({"sets": ("1.goal= ",)}, "bad-amendment", "is not ID.FIELD=VALUE"),
        ({"sets": ("depth=full",)}, "bad-amendment", "is not ID.FIELD=VALUE"),
        ({"sets": ("9.tier=opus",)}, "bad-amendment", "no task `9`"),
        ({"sets": ("1.teir=opus",)}, "bad-amendment", "no field `teir`"),
        ({"sets": ("1.tier=large",)}, "bad-amendment", "`large` is not a value"),
        ({"sets": ("1.files=../x",)}, "bad-amendment", "not a path"),
        ({"sets": ("1.files=,",)}, "bad-amendment", "not a path"),
        ({"sets": ("1.files=" + "{a,b}" * 10,)}, "bad-amendment", "1,000 globs"),
        ({"sets": ("1.answer=yes",)}, "bad-amendment", "no question"),
        ({"sets": ("2.answer=yes",)}, "bad-amendment", "does not name one question"),
        ({"sets": ("2.answer3=yes",)}, "bad-amendment", "does not name one question"),
        ({"sets": ("3.group=1",)}, "bad-amendment", "1\\+3 and 2 would wait for each other"),
        ({"edges": ("1",)}, "bad-amendment", "not an edge"),
        ({"edges": ("1:1",)}, "bad-amendment", "itself"),
        ({"edges": ("3:1",)}, "bad-amendment", "makes a cycle"),
        ({"edges": ("1:2=soft",)}, "bad-amendment", "it is stated"),
        ({"edges": ("1:3=soft",)}, "bad-amendment", "share no file"),
        ({"drops": ("1", "2", "3")}, "bad-amendment", "every task"),
    ],
)
def test_a_bad_amendment_says_what_is_wrong(given, rule, message):
    asking = task("2", blockers=("1",), questions=(Question("A?", "a"), Question("B?", "b")))
    with pytest.raises(GitloopError, match=message) as caught:
        plan(task("1", blast_radius="high"), asking, task("3", blockers=("2",)), **given)
    assert caught.value.finding.rule == rule and caught.value.finding.hint
