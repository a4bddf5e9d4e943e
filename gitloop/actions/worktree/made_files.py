"""Keeps a list of the files that `copy`, `setup` and the tests made in a batch's worktree, each as it was left.

`batch clean` removes those. A file that is not on the list, or has changed since, is someone's work.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gitloop.git import local_files
from gitloop.git.local_files import read_stamps, same_inode, stamp
from gitloop.git.repository import Repository
from gitloop.system.atomic_write import write_atomic
from gitloop.system.process import clean_environment

Stamps = dict[str, str]


def untracked_files(repo: Repository) -> Stamps:
    """Ignored ones too, and every file of a repository inside this one."""
    found: Stamps = {}
    pending = repo.fields("ls-files", "-z", "--others", "--directory")
    while pending:
        path = pending.pop()
        if not path.endswith("/"):
            found[path] = stamp(f"{repo.root}/{path}")
            continue
        try:
            with os.scandir(f"{repo.root}/{path}") as entries:
                pending += [path + one.name + "/" * one.is_dir(follow_symlinks=False) for one in entries]
        except FileNotFoundError:
            continue
        except OSError:
            found[path] = ""  # no one can tell what it holds, so it is never listed as made
    return found


def made_files(repo: Repository) -> Stamps:
    return read_stamps(_list_path(repo))


def begin_list(repo: Repository) -> None:
    """For a worktree that git has just added. Whatever is untracked there, its post-checkout hook made."""
    made = {path: now for path, now in untracked_files(repo).items() if now}
    _write(_list_path(repo), made)
    keep_local(repo, {path: made[path] for path in not_ignored(repo) if path in made})


@contextlib.contextmanager
def recording_set_up(repo: Repository) -> Iterator[None]:
    with _recording(repo, is_set_up=True):
        yield


@contextlib.contextmanager
def recording_tests(folder: str) -> Iterator[None]:
    """For commands that run in any folder. Only a batch's worktree has a list."""
    with contextlib.ExitStack() as stack:
        if os.path.isfile(f"{folder}/.git"):
            repo = stack.enter_context(Repository.discover(folder, clean_environment()))
            if _list_path(repo).exists():
                stack.enter_context(_recording(repo, is_set_up=False))
        yield


def keep_local(repo: Repository, stamps: Mapping[str, str]) -> None:
    """Leaves files out of the worktree's change."""
    if stamps:
        path = local_files.list_path(repo)
        _write(
            path, {**read_stamps(path), **stamps, **dict.fromkeys(local_files.copied_files(repo), local_files.COPIED)}
        )


@contextlib.contextmanager
def _recording(repo: Repository, *, is_set_up: bool) -> Iterator[None]:
    before = untracked_files(repo)
    try:
        yield
    finally:
        after = untracked_files(repo)
        if after != before:
            _record(repo, before, after, is_set_up=is_set_up)


def _record(repo: Repository, before: Stamps, after: Stamps, *, is_set_up: bool) -> None:
    known, copies = made_files(repo), local_files.copied_files(repo)

    def holds_an_edit(path: str) -> bool:
        """A command that writes into someone's file does not make it its own. An install that replaces it does."""
        if path not in before or known.get(path) == before[path]:
            return False
        return not is_set_up or path in copies or same_inode(before[path], after[path])

    new = {path: now for path, now in after.items() if now not in ("", before.get(path)) and not holds_an_edit(path)}
    visible = {path: new[path] for path in not_ignored(repo) if path in new}
    if is_set_up:
        keep_local(repo, visible)
    else:
        # A person may save a new source file while the tests run.
        new = {path: now for path, now in new.items() if path not in visible}
    _write(_list_path(repo), {path: was for path, was in known.items() if path in after} | new)


def not_ignored(repo: Repository) -> list[str]:
    """Of the untracked files."""
    return repo.fields("ls-files", "-z", "--others", "--exclude-standard")


def _list_path(repo: Repository) -> Path:
    return Path(repo.git_dir, "gitloop", "made-files.json")


def _write(path: Path, stamps: Mapping[str, str]) -> None:
    write_atomic(path, json.dumps(stamps).encode())
