"""Which removed line became which added one, and the words in which the two differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from gitloop.git.file_merges import Hunk

_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_LINE = 1000
_LOOK_AHEAD = 8
_LEAST_LIKENESS = 0.5

Span = tuple[int, int]


class Pair(NamedTuple):
    """Two lines by their indexes, and what differs in each, in code points."""

    old: int
    new: int
    removed: list[Span]
    added: list[Span]


def pairs(edit: Hunk, old_lines: Sequence[str], new_lines: Sequence[str]) -> Iterator[Pair]:
    """In order on both sides. A line that is like none on the other side is in no pair."""
    first_free = edit.new.start
    for old in edit.old:
        candidates = range(first_free, min(first_free + _LOOK_AHEAD, edit.new.stop))
        likeness = {new: _likeness(old_lines[old], new_lines[new]) for new in candidates}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] >= _LEAST_LIKENESS:
            yield Pair(old, best, *_differences(old_lines[old], new_lines[best]))
            first_free = best + 1


def _likeness(old: str, new: str) -> float:
    if max(len(old), len(new)) > _LONGEST_LINE:
        return 0
    old_words, new_words = ({word for word in _WORD.findall(line) if not word.isspace()} for line in (old, new))
    if old_words == new_words:
        return 1
    return 2 * len("".join(old_words & new_words)) / len("".join([*old_words, *new_words]))


def _differences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    changes = [one for one in SequenceMatcher(None, old_words, new_words, False).get_opcodes() if one[0] != "equal"]
    return _spans(old_words, [one[1:3] for one in changes]), _spans(new_words, [one[3:5] for one in changes])


def _spans(words: Sequence[str], runs: Sequence[Span]) -> list[Span]:
    """Runs of words as runs of code points. Two with only one character between them are one."""
    offsets = [0, *accumulate(map(len, words))]
    spans: list[Span] = []
    for first, stop in runs:
        if first == stop:
            continue
        start = offsets[first]
        if spans and spans[-1][1] == start - 1:
            start = spans.pop()[0]
        spans.append((start, offsets[stop]))
    return spans
