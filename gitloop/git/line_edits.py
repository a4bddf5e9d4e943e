"""Which lines differ, in many pairs of texts at once. No setting or attribute of any repository applies."""

import re
from collections.abc import Sequence
from pathlib import Path

from gitloop.git.file_merges import Hunk
from gitloop.git.repository import Repository, failure
from gitloop.git.scratch import throwaway_repository

# With no context, every line of a text comes after a `+` or a `-`, so none can pass for one of these.
_HEADER = re.compile(rb"(?m)^(?:diff --git a/old/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)")


def line_edits(repo: Repository, pairs: Sequence[tuple[bytes, bytes]]) -> list[list[Hunk]]:
    """For each old and new text, the runs of lines that stand for each other. A line ends at `\\n`."""
    edits: list[list[Hunk]] = [[] for _ in pairs]
    if not pairs:
        return edits
    with throwaway_repository(repo) as scratch:
        for place, side in enumerate(("old", "new")):
            folder = Path(scratch.root, side)
            folder.mkdir()
            for number, pair in enumerate(pairs):
                (folder / str(number)).write_bytes(pair[place])
        result = scratch.run("diff", "--no-index", "--no-renames", "--text", "--unified=0", "old", "new")
    if result.returncode > 1 or (result.returncode and not result.stdout):
        raise failure("diff", result.stderr)
    number = 0
    for header in _HEADER.finditer(result.stdout):
        if header[1]:
            number = int(header[1])
        else:
            edits[number].append(Hunk(_lines(header[2], header[3]), _lines(header[4], header[5])))
    return edits


def _lines(first: bytes, count: bytes | None) -> range:
    """git counts from 1, but gives an empty side by the line before it."""
    if count == b"0":
        return range(int(first), int(first))
    return range(int(first) - 1, int(first) - 1 + int(count or 1))
