"""Chains of approved steps on one path, where nothing can be merged."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import EXECUTABLE, FILE
from gitloop.trust.steps import Step, covering_step, covers

VERSIONS = [None, TreeEntry(EXECUTABLE, "0" * 40), *(TreeEntry(FILE, str(number) * 40) for number in range(6))]
UNSEEN = TreeEntry(FILE, "f" * 40)
versions = st.sampled_from(VERSIONS)
walks = st.lists(versions, min_size=2, max_size=7).filter(lambda walk: all(a != b for a, b in pairwise(walk)))
straight_walks = st.lists(versions, min_size=3, max_size=6, unique=True)


def conflict(old, new, onto, end):
    return []


def chain(walk):
    return [Step("a", old, new) for old, new in pairwise(walk)]


@given(walks, st.data())
def test_a_chain_covers_in_any_order_and_one_more_edit_does_not(walk, data):
    steps = data.draw(st.permutations(chain(walk)))
    assert covers(steps, walk[0], walk[-1], conflict)
    assert not covers(steps, walk[0], UNSEEN, conflict)


@given(straight_walks, st.data())
def test_a_step_that_is_left_out_is_missed(walk, data):
    steps = chain(walk)
    gap = data.draw(st.integers(0, len(steps) - 1))
    assert not covers(steps[:gap] + steps[gap + 1 :], walk[0], walk[-1], conflict)
    assert not covers(steps, walk[0], walk[gap], conflict)


@given(straight_walks, st.data())
def test_steps_that_are_on_the_base_drop_out(walk, data):
    assert covers(chain(walk), data.draw(st.sampled_from(walk)), walk[-1], conflict)


@given(st.lists(st.tuples(versions, versions), max_size=5), st.lists(st.tuples(versions, versions), max_size=4))
def test_the_next_step_always_covers(earlier, rounds):
    steps = [Step("a", old, new) for old, new in earlier]
    for start, end in rounds:
        steps.append(covering_step(steps, "a", start, end))
        assert covers(steps, start, end, conflict)
        assert not covers(steps, start, UNSEEN, conflict)
