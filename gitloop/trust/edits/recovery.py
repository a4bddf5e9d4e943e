"""Finds an approved file again after a squash or a rebase has left it in no commit. Pure.

A record names the file by its hash alone. What landed is that file with other work merged in, so taking the right hunks
out gives it back. These are guesses: only one with the signed hash is used, and a wrong one costs nothing but time.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from gitloop.git.file_merges import Hunk
from gitloop.limits import MIB

_MOST_GUESSES = 40_000
_MOST_BYTES = 1024 * MIB  # about a second of hashing

Differ = Callable[[bytes, bytes], list[Hunk]]


class _Choice(NamedTuple):
    """Some lines of a text, and what the approved file may have in their place."""

    lines: range
    likely: bytes
    unlikely: bytes


def guesses(old: bytes, onto: bytes, result: bytes, differ: Differ) -> Iterator[bytes]:
    """What an edit of `old` may have been, given that merging it with `onto` gave `result`. Likeliest first."""
    old_lines, onto_lines, result_lines = _lines(old), _lines(onto), _lines(result)
    other_work = differ(old, onto)
    limit = max(2, min(_MOST_GUESSES, _MOST_BYTES // (len(old) + len(result) + 1)) // 2)

    # The other work is likely to be absent from the approved file, unless both sides made the same edit.
    undone = [_Choice(h.new, _text(old_lines, h.old), _text(onto_lines, h.new)) for h in other_work]
    kept = [_Choice(h.old, _text(result_lines, h.new), _text(onto_lines, h.old)) for h in differ(onto, result)]
    yield from islice(_texts(onto_lines, [*undone, *kept]), limit)

    # Among repeated lines, the two diffs above can claim the same ones. A single diff cannot.
    theirs = {(hunk.old.start, hunk.old.stop, _text(onto_lines, hunk.new)) for hunk in other_work}
    choices = []
    for hunk in differ(old, result):
        before, after = _text(old_lines, hunk.old), _text(result_lines, hunk.new)
        if (hunk.old.start, hunk.old.stop, after) in theirs:
            choices.append(_Choice(hunk.old, before, after))
        else:
            choices.append(_Choice(hunk.old, after, before))
    yield from islice(_texts(old_lines, choices), limit)


def _texts(lines: Sequence[bytes], choices: Sequence[_Choice]) -> Iterator[bytes]:
    """The text with every choice made, by how many of them are made the unlikely way."""
    parts: list[bytes] = []
    unlikely: dict[int, bytes] = {}
    done = 0
    for choice in sorted(choices, key=lambda choice: (choice.lines.start, choice.lines.stop)):
        if choice.lines.start >= done:
            parts += [_text(lines, range(done, choice.lines.start)), choice.likely]
            unlikely[len(parts) - 1] = choice.unlikely
            done = choice.lines.stop
    parts.append(_text(lines, range(done, len(lines))))
    for places in _subsets(list(unlikely)):
        guess = parts.copy()
        for place in places:
            guess[place] = unlikely[place]
        yield b"".join(guess)


def _subsets(places: list[int]) -> Iterator[Sequence[int]]:
    """Small ones first. Edits that belong together are often neighbours, so those come before the scattered ones."""
    yield ()
    for size in range(1, len(places) + 1):
        for start in range(len(places) - size + 1):
            yield places[start : start + size]
    for size in range(2, len(places)):
        yield from combinations(places, size)


def _lines(text: bytes) -> list[bytes]:
    """As git counts them: a lone carriage return ends none."""
    return re.findall(rb"[^\n]*\n|[^\n]+", text)


def _text(lines: Sequence[bytes], some: range) -> bytes:
    return b"".join(lines[some.start : some.stop])
