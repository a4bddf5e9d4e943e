"""Lifting a plan's order, tasks that end red, and how often a person is needed."""

import pytest

from gitloop.batch.model import Claim, Order
from gitloop.batch.sources.plan_files.slices import parse_plan
from gitloop.errors import GitloopError
from gitloop.markdown.path_resolver import PathResolver
from gitloop.trust.policy import CommandForTests, Policy
from tests.support.planning import each, plan, shown, task

SUITE = Policy(test_commands=(CommandForTests("suite"),))
IN_TURN = [task("a"), task("b", follows=("a",)), task("c", follows=("b",)), task("d", follows=("c",))]


def test_order_files_keeps_what_is_declared_or_shared_in_the_plans_direction():
    risky = task("c", "a.txt", follows=("b",), blast_radius="high")
    made = plan(*IN_TURN[:2], risky, task("d", blockers=("b",), follows=("c",)), order=Order.FILES)
    assert each(made, "waits_for") == {"a": (), "b": (), "c": ("a",), "d": ("b",)}


def test_a_lifted_edge_leaves_the_rest_in_order():
    assert each(plan(*IN_TURN, no_edges=["b:c"]), "wave") == {"a": 1, "b": 2, "c": 2, "d": 3}
    assert each(plan(*IN_TURN, no_edges=["a:c", "b:c"]), "wave") == {"a": 1, "b": 2, "c": 1, "d": 3}


def test_lifting_an_edge_does_not_part_tasks_that_share_a_file():
    made = plan(task("a"), task("b", "a.txt", follows=("a",)), no_edges=["a:b"])
    assert made.by_id["b"].waits_for == ("a",) and "does not part them" in shown(made)


@pytest.mark.parametrize(("edge", "said"), [("a:d", "nothing states"), ("a", "is not an edge"), ("a:z", "no task `z`")])
def test_an_edge_that_is_not_there_is_refused(edge, said):
    with pytest.raises(GitloopError, match=said):
        plan(*IN_TURN, no_edges=[edge])


def test_the_plan_says_how_often_a_person_is_needed():
    assert "needed 4 times, to land what the next tasks wait for; with --ahead, once" in shown(plan(*IN_TURN))
    assert "needed once, at the end, with or without" in shown(plan(*IN_TURN, order=Order.FILES))
    assert plan(*IN_TURN, afk=True).rounds == 1


def test_afk_is_not_promised_for_a_folder():
    assert "may land no task" in shown(plan(task("a", "lib/"), IN_TURN[1], afk=True))
    assert "but not a change to a file that only" in shown(plan(task("a", "lib/", "a.txt"), IN_TURN[1], afk=True))


def test_a_task_of_unknown_scope_waits_for_every_claim():
    claims = (Claim("run/x", ("lib/",)), Claim("run/y", ("y.txt",)))
    made = plan(task("a", "lib/a.py"), task("b"), task("c", files=()), claims=claims)
    assert {name: [*dict(behind)] for name, behind in each(made, "behind").items()} == {
        "a": ["run/x"],
        "b": [],
        "c": ["run/x", "run/y"],
    }


def test_a_red_task_shares_a_gate_with_its_dependents_and_whatever_lies_between():
    tasks = [task("a", red=True, goal=("own",)), task("b", follows=("a",), goal=()), task("c", follows=("b",))]
    last = task("d", blockers=("a", "c"), goal=("last",))
    made = plan(*tasks, last, task("e", follows=("d",)), policy=SUITE)
    assert each(made, "worktree") == {**dict.fromkeys("abcd", "wt-a"), "e": "wt-e"}
    assert [made.by_id[name].task.goal for name in "abcd"] == [(), (), ("true",), ("last", "own", "suite")]


@pytest.mark.parametrize(
    ("text", "red"),
    [
        ("### Task 1: Test tax\n\nRun: `pytest`\nExpected: FAIL\n\n### Task 2: Tax\n\nRun: `pytest`\n", [True, False]),
        ("### Task 1: Tax\n\nRun: `pytest`\nExpected: FAIL\n\nRun: `pytest`\nExpected: PASS\n", [False]),
        ("- [ ] 1. Write the failing tests for tax\n- [ ] 2. Mend the failing tests\n", [True, False]),
        ("- [ ] 1. Write a failing test and implement tax\n", [False]),
        (
            "## Tests for tax\n\n> These tests must FAIL before any code is written\n\n- [ ] T001 Test tax\n\n"
            "## Code\n\n- [ ] T002 Model\n- [ ] T003 Service\n\n## Polish\n\n- [ ] T004 Docs\n",
            [True, True, False, False],
        ),
    ],
)
def test_a_plan_says_which_tasks_end_red(text, red):
    assert [one.red for one in parse_plan(text.encode(), "plan.md", PathResolver([], "")).slices] == red
