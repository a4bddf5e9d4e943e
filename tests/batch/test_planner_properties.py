"""What holds for every plan, over seeded random sets of tasks."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from gitloop.batch.model import Topology
from gitloop.loops.task_files import covering
from tests.support.planning import plan, task

PATHS = ("a.py", "b.md", "src/a.py", "src/b.py", "src/c.md", "src/deep/a.py", "lib/a.py", "lib/b.md", "lib/c.md")
ENTRIES = (*PATHS * 3, "src/", "src/deep", "src/*.py", "**/*.md", "{src,lib}/a.*", "**/a.py", "src/**/b.py")
COVERED = {entry: set(filter(covering([entry]).match, PATHS)) for entry in ENTRIES}
GRADES = ("high", "medium", "low", "low", "")


def random_tasks(random, *, cyclic):
    names = random.sample([str(number) for number in range(30)], random.randint(1, 10))
    return [
        task(
            name,
            files=tuple(random.sample(ENTRIES, random.choice([0, *[1, 1, 2, 3] * 4]))),
            symbols=tuple(random.sample("stuvwxyz", random.choice([0, 1, 1, 1, 2]))),
            blockers=tuple(other for other in (names if cyclic else names[:index]) if random.random() < 0.1),
            kind=random.choice(["fix", "feature"]),
            difficulty=random.choice(GRADES),
            blast_radius=random.choice(GRADES),
        )
        for index, name in enumerate(names)
    ]


def relations(made):
    """By worktree, as the dispatcher sees them: those that have landed before it starts, and those under it."""
    landed, under = {}, {}
    for placed in made.tasks:
        # A KeyError here is a task that comes before its blocker, as some task of any cycle must.
        before = landed.setdefault(placed.worktree, set())
        for blocker in (made.by_id[name].worktree for name in placed.waits_for):
            before |= {blocker, *landed[blocker], *under[blocker]}
        below = made.by_id[placed.stacked_on].worktree if placed.stacked_on else None
        under[placed.worktree] = {below, *under[below]} if below else set()
        assert placed.worktree not in before
    return landed, under


@pytest.mark.parametrize("seed", range(4))
def test_every_plan_is_safe_and_the_same_in_any_input_order(seed):
    random = Random(seed)
    for _ in range(250):
        cyclic = random.random() < 0.3
        tasks = random_tasks(random, cyclic=cyclic)
        options = {
            "stack": random.random() < 0.6,
            "topology": random.choice([None, None, Topology.SPLIT, Topology.UNIFIED]),
            "budget": random.choice([None, random.randint(1, 3000)]),
            "afk": True,
        }
        made = plan(*tasks, **options)
        assert made == plan(*random.sample(tasks, len(tasks)), **options)
        assert sorted(made.by_id) == sorted(one.id for one in tasks)
        check_pairs(made)
        for one in tasks:
            placed = made.by_id[one.id]
            assert placed.depth == "full" or one.blast_radius in ("medium", "low")
            assert cyclic or all(made.by_id[name].wave < placed.wave for name in one.blockers)
            assert one.files or not placed.delegated


def check_pairs(made):
    landed, under = relations(made)
    order = list(made.by_id)
    assert all(order.index(edge.blocker) < order.index(edge.dependent) for edge in made.edges)
    held = {}
    for placed in made.tasks:
        below = made.by_id[placed.stacked_on].worktree if placed.stacked_on else None
        held[placed.worktree] = {below, *held[below]} if below else landed[placed.worktree]
    for edge in (edge for edge in made.edges if edge.grade == "hard"):
        blocker, dependent = made.by_id[edge.blocker].worktree, made.by_id[edge.dependent].worktree
        assert blocker in {dependent, *held[dependent]}, "it would start without its blocker's change"
    for first, second in combinations(made.tasks, 2):
        if first.worktree == second.worktree:
            assert first.wave < second.wave
            assert (first.delegated, first.deferred) == (second.delegated, second.deferred)
            continue
        waits, stacked = first.worktree in landed[second.worktree], first.worktree in under[second.worktree]
        assert not waits or first.wave < second.wave
        assert second.deferred or not (first.deferred and (waits or stacked))
        ours, theirs = ({path for entry in one.task.files for path in COVERED[entry]} for one in (first, second))
        if not (ours and theirs):
            assert waits
        elif ours & theirs:
            symbols = set(first.task.symbols), set(second.task.symbols)
            assert waits or (made.options.stack and stacked and all(symbols) and symbols[0].isdisjoint(symbols[1]))


def test_a_long_chain_keeps_one_edge_for_each_task():
    tasks = [task(str(number), "f") for number in range(1500)]
    assert len(plan(*tasks).edges) == 1499
    ring = [replace(one, blockers=(str((int(one.id) + 1) % 1500),)) for one in tasks]
    assert plan(*ring).tasks[-1].wave == 1500
