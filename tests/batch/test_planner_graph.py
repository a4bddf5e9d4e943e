"""Edges, their grades and direction, worktrees and waves."""

from dataclasses import replace

import pytest

from gitloop.batch.model import Topology
from tests.support.planning import each, grades, plan, shown, task

HEADER = task("1", "src/parser.ts", symbols=("parseHeader",))
BOM = task("2", "src/parser.ts", symbols=("stripBom",))


@pytest.mark.parametrize("stack", [False, True])
def test_a_shared_symbol_is_one_hard_edge_and_the_dependent_parks(stack):
    made = plan(HEADER, task("2", "src/parser.ts", symbols=("parseHeader", "other")), stack=stack)
    assert made.edges == (("1", "2", "hard", "hard overlap, src/parser.ts:parseHeader"),)
    assert (made.by_id["2"].wave, made.by_id["2"].waits_for, made.by_id["2"].stacked_on) == (2, ("1",), "")


def test_disjoint_symbols_are_soft_and_still_wait():
    made = plan(HEADER, BOM)
    assert (grades(made), each(made, "waits_for")) == ({("1", "2"): "soft"}, {"1": (), "2": ("1",)})


def test_a_soft_pair_shares_a_wave_under_stack():
    made = plan(HEADER, BOM, stack=True)
    assert (made.by_id["2"].wave, made.by_id["2"].waits_for, made.by_id["2"].stacked_on) == (1, (), "1")
    assert "stacked on #1 — soft overlap, src/parser.ts" in shown(made)


@pytest.mark.parametrize("field", ["blockers", "follows"])
def test_a_stated_edge_is_hard_with_no_shared_file_and_beats_priority(field):
    made = plan(task("1", blast_radius="high", **{field: ("2",)}), task("2"), stack=True)
    assert (grades(made), each(made, "wave")) == ({("2", "1"): "hard"}, {"2": 1, "1": 2})


def test_missing_symbols_are_hard_until_a_person_says_otherwise():
    tasks = HEADER, task("2", "src/parser.ts"), task("3", "src/parser.ts")
    made = plan(*tasks, stack=True)
    assert each(made, "wave") == {"1": 1, "2": 2, "3": 3}
    assert "symbols undeterminable" in shown(made)
    assert each(plan(*tasks, stack=True, edges=("1:2=soft",)), "wave") == {"1": 1, "2": 1, "3": 2}
    assert plan(*tasks, stack=True, edges=("2:3=soft",)).by_id["3"].wave == 2
    assert grades(plan(*tasks, edges=("1:2=soft", "2:3=soft")))["1", "3"] == "hard"


def test_many_shared_files_are_one_edge_and_not_hard_for_that():
    made = plan(task("1", "a", "b", "c", symbols=("x",)), task("2", "a", "b", "c", symbols=("y",)))
    assert [edge.grade for edge in made.edges] == ["soft"]


def test_priority_is_blast_radius_then_files_then_the_number():
    made = plan(task("10", "f"), task("9", "f"), task("11", "f", "g"), task("12", "f", blast_radius="medium"))
    assert list(made.by_id) == ["12", "11", "9", "10"]
    assert len(made.edges) == 3


def test_an_overlap_follows_stated_order_and_says_that_priority_lost():
    made = plan(task("1", "f", blockers=("3",)), task("2", "f"), task("3"))
    assert "blocked on #2 — hard overlap, f, symbols undeterminable; stated order overrules priority" in shown(made)


def test_a_stated_cycle_falls_back_to_priority_and_is_flagged():
    ring = task("1", blockers=("3",)), task("2", follows=("1",)), task("3", blockers=("2",))
    made = plan(*ring, task("0", blockers=("3",)))
    assert list(made.by_id) == ["1", "2", "3", "0"]
    assert made.notes == (
        "stated cycle, ordered by priority instead: "
        "1 before 2 (plan predecessor), 2 before 3 (declared blocker), 3 before 1 (declared blocker)",
    )
    assert grades(plan(task("1", blockers=("2",)), task("2", blockers=("1",)))) == {("1", "2"): "hard"}


def test_a_blocker_outside_the_run_is_named_and_not_waited_for():
    (placed,) = plan(task("1", blockers=("7", "1"), follows=("T0",))).tasks
    assert placed.waits_for == ()
    assert {"declared blocker outside this run: 7", "plan predecessor outside this run: T0"} < set(placed.notes)


@pytest.mark.parametrize(
    ("one", "other", "collide"),
    [
        ("src/", "src/a/b.py", True),
        ("src", "src/a/b.py", True),
        ("src/", "src/a/", True),
        ("src/", "src2/b.py", False),
        ("README.md", "readme.md", True),
        ("src/*.py", "src/b.py", True),
        ("src/*.py", "src/a/b.py", False),
        ("src/*.py", "src/*.md", False),
        ("src/*.py", "src/test_*", True),
        ("src/*.py", "src/", True),
        ("src/*.py", "src/a/", False),
        ("**/*.py", "src/a/", True),
        ("**/*.py", "src/a", True),
        ("**/*.py", "docs/*.md", False),
        ("src/*/", "src/a/b.py", True),
        ("{src,lib}/*.py", "lib/**", True),
        ("{src/a,lib}/*.py", "src/a/", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
    ],
)
def test_folders_and_globs_collide_with_what_they_cover(one, other, collide):
    assert bool(plan(task("1", one), task("2", other)).edges) == collide
    assert bool(plan(task("1", other), task("2", one)).edges) == collide


def test_files_in_one_folder_do_not_collide_through_it():
    made = plan(task("1", "src/"), task("2", "src/a.py"), task("3", "src/b.py"))
    assert each(made, "wave") == {"1": 1, "2": 2, "3": 2}


def test_a_task_of_unknown_scope_runs_beside_no_other():
    tasks = task("1", files=()), task("2"), task("3", blockers=("1",)), task("4", files=()), task("5")
    made = plan(*tasks, afk=True)
    assert each(made, "wave") == {"2": 1, "5": 1, "1": 2, "3": 3, "4": 4}
    assert each(made, "waits_for") == {"2": (), "5": (), "1": ("2", "5"), "3": ("1",), "4": ("1", "3")}
    assert "needs scout" in made.by_id["1"].notes
    assert not made.by_id["1"].delegated


def test_four_tasks_with_one_hard_edge_take_three_worktrees_and_two_waves():
    made = plan(task("1", "f", kind="fix"), task("2", "f", kind="fix"), task("3"), task("4"))
    assert made.groups == (("unified", ("1", "2")), ("split", ("3",)), ("split", ("4",)))
    assert each(made, "worktree") == {"1": "wt-1", "2": "wt-1", "3": "wt-3", "4": "wt-4"}
    assert each(made, "wave") == {"1": 1, "2": 2, "3": 1, "4": 1}
    assert made.by_id["2"].waits_for == ()


@pytest.mark.parametrize(
    ("tasks", "topology"),
    [
        ([task(name, "f", kind="fix") for name in "12"], Topology.SPLIT),
        ([task(name, "f", kind="fix") for name in "123"], None),
        ([task(name, "f", kind="fix", symbols=(name,)) for name in "12"], None),
        ([task(name, "f") for name in "12"], None),
        ([task(name, "f", kind="") for name in "12"], None),
        ([task("1", kind="fix"), task("2", kind="fix", blockers=("1",))], None),
    ],
)
def test_anything_but_a_tightly_coupled_pair_is_split(tasks, topology):
    assert each(plan(*tasks, topology=topology), "worktree") == {one.id: f"wt-{one.id}" for one in tasks}


def test_unified_is_forced_on_mixed_kinds_and_says_so():
    made = plan(task("1", "f"), task("2", "f"), task("3", "f"), task("4"), topology=Topology.UNIFIED)
    assert set(each(made, "worktree").values()) == {"wt-1", "wt-4"}
    assert (made.by_id["2"].notes, made.by_id["4"].notes) == (("unified (mixed kind)",), ())


def test_max_does_not_make_waves():
    made = plan(task("0"), *(task(name, blockers=("0",)) for name in "12345"), width=2)
    assert [placed.wave for placed in made.tasks] == [1, 2, 2, 2, 2, 2]


def test_a_stack_inherits_what_its_lower_tasks_wait_for():
    made = plan(task("0"), task("1", "f", symbols=("x",), blockers=("0",)), task("2", "f", symbols=("y",)), stack=True)
    assert (made.by_id["2"].stacked_on, made.by_id["2"].waits_for, made.by_id["2"].wave) == ("1", ("0",), 2)


def test_a_task_is_stacked_on_one_soft_blocker_and_waits_for_the_other():
    lower = [task(name, name, symbols=(name,), blast_radius="high") for name in "12"]
    placed = plan(*lower, task("3", "1", "2", symbols=("3",)), stack=True).by_id["3"]
    assert (placed.stacked_on, placed.waits_for, placed.wave) == ("2", ("1",), 2)


def test_a_task_is_not_stacked_on_a_branch_that_lacks_its_hard_blocker():
    placed = plan(task("0"), HEADER, replace(BOM, blockers=("0",)), stack=True).by_id["2"]
    assert (placed.stacked_on, placed.waits_for) == ("", ("0", "1"))


def test_afk_is_for_blockers_only_stacked_on_or_waited_for():
    tasks = HEADER, BOM, task("3"), task("4", blockers=("3",))
    assert each(plan(*tasks, afk=True, stack=True), "delegated") == {"1": True, "2": False, "3": True, "4": False}
    for made in (plan(*tasks), plan(*tasks, automode=True), plan(*tasks, afk=True, topology=Topology.UNIFIED)):
        assert not any(each(made, "delegated").values())
