"""Approved steps on one file, which land by three-way merges over work that the base did meanwhile.

A file is a row of lines, and a merge takes each line from the side that changed it. The wanted results are worked out
from the edits alone, with no merge.
"""

from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE
from gitloop.trust.steps import Step, covers

LINES = 7
ORIGINAL = TreeEntry(FILE, "." * LINES)


def edited(file, lines, text):
    return TreeEntry(FILE, "".join(text if number in lines else old for number, old in enumerate(file.oid)))


def merge(old, new, onto, end):
    merged = []
    for before, ours, theirs in zip(old.oid, new.oid, onto.oid, strict=True):
        if ours != before and theirs not in (before, ours):
            return []
        merged.append(theirs if ours == before else ours)
    return [TreeEntry(FILE, "".join(merged))]


def conflict(old, new, onto, end):
    return []


def applied(file, edits):
    return reduce(lambda file, edit: edited(file, *edit), edits, file)


@st.composite
def histories(draw):
    """The base's file, and two or three edits with their steps. No two touch one line, and none touches the base's.

    Each step starts from the original, from the base's file, or from what an earlier step made.
    """
    count = draw(st.integers(2, 3))
    owners = ["base", *"abc"[:count]]
    spare = draw(st.lists(st.sampled_from([*owners, None]), min_size=LINES - len(owners), max_size=LINES - len(owners)))
    owner_of_line = draw(st.permutations(owners + spare))
    lines = {owner: {number for number, own in enumerate(owner_of_line) if own == owner} for owner in owners}
    start = edited(ORIGINAL, lines["base"], "B")
    edits = [(lines[owner], owner) for owner in owners[1:]]
    steps = [Step("a", ORIGINAL, edited(ORIGINAL, *edits[0]))]
    for edit in edits[1:]:
        old = draw(st.sampled_from([ORIGINAL, start, *(step.new for step in steps)]))
        steps.append(Step("a", old, edited(old, *edit)))
    return start, edits, draw(st.permutations(steps))


@given(histories())
def test_steps_cover_their_merge_with_the_base(history):
    start, edits, steps = history
    assert covers(steps, start, applied(start, edits), merge)
    assert not covers(steps, start, applied(start, edits), conflict)


@given(histories())
def test_they_cover_no_result_that_differs_in_a_line(history):
    start, edits, steps = history
    end = applied(start, edits)
    for line in range(LINES):
        for text in sorted(set(".Babc!") - {end.oid[line]}):
            assert not covers(steps, start, edited(end, {line}, text), merge)


@given(histories())
def test_no_edit_may_be_left_out_and_the_bases_work_may_not_be_undone(history):
    start, edits, steps = history
    for left_out in edits:
        assert not covers(steps, start, applied(start, [edit for edit in edits if edit != left_out]), merge)
    assert not covers(steps, start, applied(ORIGINAL, edits), merge)


@given(histories())
def test_every_step_is_needed(history):
    start, edits, steps = history
    for left_out in steps:
        assert not covers([step for step in steps if step != left_out], start, applied(start, edits), merge)


@given(histories())
def test_a_step_that_takes_another_back_cannot_be_passed_over(history):
    start, (edit, other, *_), _ = history
    made = edited(ORIGINAL, *edit)
    steps = [Step("a", made, edited(ORIGINAL, *other)), Step("a", ORIGINAL, made)]
    assert covers(steps, start, applied(start, [other]), merge)
    assert not covers(steps, start, applied(start, [edit, other]), merge)


@given(histories())
def test_no_side_of_a_conflict_is_covered(history):
    start, edits, steps = history
    lines, _ = edits[0]
    clashing = edited(start, lines, "B")
    for end in (applied(clashing, edits), applied(clashing, edits[1:])):
        assert not covers(steps, clashing, end, merge)
