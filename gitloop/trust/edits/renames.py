"""Where the base has moved a file since an edit of it was approved."""

from collections.abc import Iterator, Sequence

from gitloop.git import ancestry, changes, searching
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree, TreeEntry
from gitloop.trust.change import Change


def renamed_on_base(change: Change, path: str, versions: Sequence[TreeEntry]) -> Iterator[str]:
    """The names that git's merge would give a file, for a branch that left the base while it held one of `versions`.

    The base's own line decides, and not the place where the branch says that it left: a side commit of a landed change
    can hold any file under any name. So can a commit in the middle of a fast-forward, which then has to move the file
    back. That is why a name that the base had before is not followed.
    """
    repo, tip = change.repo, change.fork_commit
    if tip is None:
        return
    for version in versions:
        for fork in _forks(change, tip, path, version):
            new = changes.renames(repo, fork, tip).get(path)
            if new and not searching.last_commit(repo, fork, new, "--first-parent"):
                yield new


def _forks(change: Change, tip: Oid, path: str, version: TreeEntry) -> Iterator[Oid]:
    """The last and the first commit in which the base held that version."""
    for commit in searching.commits_with_blob(change.repo, [tip], path, version.oid, "-2", "--first-parent"):
        held = Tree.of(change.repo, commit).entry(path)
        yield commit if held and held.oid == version.oid else ancestry.parents(change.repo, commit)[0]
