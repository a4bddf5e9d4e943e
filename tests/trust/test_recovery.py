"""An approved file is found again in its clean merge with other work."""

from difflib import SequenceMatcher

from hypothesis import given
from hypothesis import strategies as st

from gitloop.git.file_merges import Hunk
from gitloop.trust.edits.recovery import guesses

OURS, THEIRS, BOTH = "ours", "theirs", "both"
edits = st.lists(st.tuples(st.sampled_from([OURS, THEIRS, BOTH, None]), st.integers(0, 2)), max_size=9)


def differ(old, new):
    matcher = SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), autojunk=False)
    return [Hunk(range(a, b), range(c, d)) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]


def text(edits, *sides):
    """Each edit puts some lines in the place of one, and has lines that no one touches around it."""
    lines = []
    for number, (side, count) in enumerate(edits):
        own = [f"new {number}.{n}\r\n" for n in range(count)] if side in sides else [f"old\r{number}\n"]
        lines += [f"before {number}\n", *own, f"after {number}\n"]
    return "".join([*lines, "no line end"]).encode()


@given(edits)
def test_the_approved_text_is_among_the_guesses(edits):
    old, onto, result = text(edits), text(edits, THEIRS, BOTH), text(edits, OURS, THEIRS, BOTH)
    assert text(edits, OURS, BOTH) in guesses(old, onto, result, differ)


@given(edits)
def test_with_no_shared_edit_it_is_the_first(edits):
    assert next(guesses(text(edits), text(edits, THEIRS), text(edits, OURS, THEIRS), differ)) == text(edits, OURS)
