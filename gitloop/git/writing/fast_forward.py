"""Moves a branch forward with its worktree, or leaves both as they were."""

import contextlib
import os
import shutil
from pathlib import Path

from gitloop.git import changes
from gitloop.git.repository import GitError, Oid, Repository, nul_separated
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import holding

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def fast_forward(repo: Repository, branch: str, old: Oid | None, new: Oid, reason: str, *, hooks: bool = True) -> None:
    """For a branch that is still at `old`. git refuses to overwrite any file that has an edit, or is not tracked."""
    worktree, settings = holding(repo, branch), () if hooks else NO_HOOKS
    if worktree is None:
        repo.git(*settings, "update-ref", "-m", reason, f"refs/heads/{branch}", new, old or "", detached=True)
        return
    # merge writes the files before it finds that the ref is locked, and does not care where the branch was.
    repo.git(*settings, "update-ref", "--stdin", stdin=os.fsencode(f"verify refs/heads/{branch} {old or ''}\n"))
    paths = [delta.path for delta in changes.diff(Tree.of(repo, old), Tree.of(repo, new))]
    before = _WorktreeBackup(worktree, paths)
    options = ("--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    try:
        before.keep()
        no_options = (*settings, "-c", f"branch.{branch}.mergeOptions=")
        worktree.git(*no_options, "merge", *options, new, env={"GIT_REFLOG_ACTION": reason}, detached=True)
    except GitError:
        if repo.commit(f"refs/heads/{branch}") != new:
            before.put_back()
        raise
    finally:
        before.forget()


class _WorktreeBackup:
    """The index and some files of a worktree. git stops where a write fails, and undoes nothing.

    It replaces a file and never writes into one, so a second link to each keeps it, and putting it back needs no space.
    """

    def __init__(self, worktree: Repository, paths: list[str]) -> None:
        self._worktree, self._root = worktree, Path(worktree.root).resolve()
        self._index = Path(worktree.git_dir).resolve() / "index"
        self._store = Path(worktree.git_dir, "gitloop", "before-landing")
        self._files = [self._root / path for path in paths]
        self._stamps = {file: _stamp(file) for file in (*self._files, self._index)}
        self._folders = {folder: _is_folder(folder) for file in self._files for folder in (file, *file.parents)}
        self._links: dict[Path, Path] = {}

    def keep(self) -> None:
        self.forget()  # a landing that was killed leaves its links
        self._store.mkdir(parents=True)
        for number, (file, stamp) in enumerate(self._stamps.items()):
            if stamp:
                with contextlib.suppress(OSError):  # a worktree on another disk, or one that has no links
                    os.link(file, self._store / str(number), follow_symlinks=False)
                    self._links[file] = self._store / str(number)

    def put_back(self) -> None:
        changed = [file for file in self._files if _stamp(file) != self._stamps[file]]
        for file in filter(_stamp, changed):
            file.unlink()
        for folder in sorted((folder for folder, was in self._folders.items() if not was), reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()
        if self._index in self._links and _stamp(self._index) != self._stamps[self._index]:
            self._put_back_index()
        unlinked = []
        for file in filter(self._stamps.get, changed):
            if file in self._links:
                file.parent.mkdir(parents=True, exist_ok=True)
                self._links[file].rename(file)
            else:
                unlinked.append(str(file.relative_to(self._root)))
        if unlinked:
            self._worktree.git("checkout-index", "-z", "--stdin", stdin=nul_separated(unlinked), detached=True)

    def forget(self) -> None:
        shutil.rmtree(self._store, ignore_errors=True)

    def _put_back_index(self) -> None:
        """Under git's lock. If someone else holds it, the new index is theirs."""
        lock = self._index.with_suffix(".lock")
        with contextlib.suppress(FileExistsError):
            os.link(self._links[self._index], lock)
            lock.rename(self._index)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _stamp(file: Path) -> tuple[int, int, int] | None:
    """None unless a file or a link is there. What lies beyond a link to a folder is not the worktree's."""
    if not os.path.lexists(file) or _is_folder(file) or file.parent.resolve() != file.parent:
        return None
    status = file.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns
