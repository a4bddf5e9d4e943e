"""Which lines of one version of a file an earlier version had already, and where."""

from collections.abc import Mapping

from gitloop.git.line_edits import line_edits
from gitloop.git.repository import Repository
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import SUBMODULE

Places = dict[int, int]
"""Where some lines are in one version, counted from 0. The keys are the caller's, and stay with their lines."""


def kept_lines(
    repo: Repository, places: Mapping[int, int], later: TreeEntry | None, earlier: TreeEntry | None
) -> Places:
    """Of some lines of the later version, those that the earlier has, at their places in that."""
    if not (places and later and earlier):
        return {}
    if later.oid == earlier.oid:
        return dict(places)
    if SUBMODULE in (later.mode, earlier.mode):
        return {}
    (hunks,) = line_edits(repo, [(repo.read(earlier.oid), repo.read(later.oid))])
    kept, passed, shift = {}, 0, 0
    for key, place in sorted(places.items(), key=lambda pair: pair[1]):
        while passed < len(hunks) and hunks[passed].new.stop <= place:
            shift = hunks[passed].old.stop - hunks[passed].new.stop
            passed += 1
        if passed == len(hunks) or place not in hunks[passed].new:
            kept[key] = place + shift
    return kept


def kept_whole(
    repo: Repository, places: Mapping[int, int], later: TreeEntry | None, earlier: TreeEntry | None
) -> Places:
    """The same for a file that has no lines, and is kept entirely or not at all."""
    return dict(places) if later and earlier and later.oid == earlier.oid else {}
