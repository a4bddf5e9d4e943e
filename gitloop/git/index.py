"""The index: the staged tree, and staging."""

import os
import time
from collections.abc import Callable, Mapping, Sequence

from gitloop.errors import GitloopError, as_command
from gitloop.git.repository import GitError, Oid, Repository, literal, nul_separated
from gitloop.git.snapshot import Tree
from gitloop.git.sparse import is_left_out

_LOCK_PATIENCE = 20.0
PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def staged_tree(repo: Repository, *, committing: bool = False) -> Tree:
    """What `git commit` would record.

    `write-tree` locks the index and writes objects. During a commit, git waits for us and is about to write the
    same objects; at any other time the work is done on a copy.
    """
    if committing and (result := repo.run("write-tree")).returncode == 0:
        return Tree(repo, Oid(result.stdout.decode().strip()))
    return tree_from_copy(repo)


def tree_from_copy(repo: Repository, *, with_edits: bool = False, also: Sequence[str] = ()) -> Tree:
    """The tree of a copy of the index, after staging there the tracked files' edits and some untracked files."""
    import shutil

    overlay = repo.overlay
    index = os.path.join(repo.root, repo.env.get("GIT_INDEX_FILE", f"{repo.git_dir}/index"))
    copy = os.path.join(repo.scratch_dir, f"index-{os.urandom(6).hex()}")
    env = {"GIT_INDEX_FILE": copy}
    # A split index would write its shared half into the git directory.
    alone = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
    if os.path.exists(index):
        shutil.copy2(index, copy)  # git compares the index's own time with the files', so the copy keeps it
        if with_edits:
            overlay.git(*alone, "add", "--update", "--sparse", env=env)
    if also:
        overlay.git(
            *alone, "update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated([*also]), env=env
        )
    try:
        return Tree(overlay, Oid(overlay.git(*alone, "write-tree", env=env)))
    except GitError:
        if conflicted := conflicts(repo):
            hint = f"resolve the conflict, then run {as_command('git', 'add', f':/{conflicted[0]}')}"
            raise GitloopError("unmerged", "the file has an open conflict", path=conflicted[0], hint=hint) from None
        raise


def conflicts(repo: Repository) -> list[str]:
    return list(dict.fromkeys(repo.fields("diff", "--name-only", "--diff-filter=U", "-z")))


def stage(repo: Repository, paths: Sequence[str], *, even_ignored: bool = False) -> None:
    # git refuses a path that a sparse checkout leaves out, though there is nothing to stage.
    if paths := [path for path in paths if not is_left_out(repo, path)]:
        force = ("--force",) if even_ignored else ()
        _write_index(repo, "add", "--all", "--sparse", *force, *PATHS_ON_STDIN, paths=paths)


def stage_folder(repo: Repository, folder: str, wanted: Callable[[str], bool]) -> None:
    """Every edit under a folder, and those of its new files that are `wanted`, by their names from that folder."""
    listing = ("ls-files", "-z", "--exclude-standard")
    edited = repo.fields(*listing, "--modified", "--deleted", "--", literal(folder))
    new = repo.fields(*listing, "--others", "--", literal(folder))
    stage(repo, [*dict.fromkeys(edited), *(path for path in new if wanted(path.removeprefix(f"{folder}/")))])


def restore(repo: Repository, commit: Oid, paths: Sequence[str]) -> None:
    """Put a commit's version of some files in the index and the working tree."""
    if paths:
        options = (f"--source={commit}", "--staged", "--worktree", "--ignore-skip-worktree-bits")
        _write_index(repo, "restore", *options, *PATHS_ON_STDIN, paths=paths)


def unstaged(repo: Repository) -> list[str]:
    """Tracked files whose working copy differs from the staged one."""
    return repo.fields("diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty", "-z")


def patiently(repo: Repository, *args: str, stdin: bytes, env: Mapping[str, str] | None = None) -> None:
    """Runs a command that locks the index. It waits its turn, and would outlive gitloop to release the lock."""
    deadline = time.monotonic() + _LOCK_PATIENCE
    while (result := repo.run(*args, stdin=stdin, env=env, apart=True)).returncode:
        error = GitError(args[0], result.stderr or result.stdout)
        held = "index.lock" in error.detail and not error.cannot_write
        if not held or time.monotonic() > deadline or not os.access(repo.git_dir, os.W_OK):
            raise error
        time.sleep(0.05)


def _write_index(repo: Repository, *args: str, paths: Sequence[str]) -> None:
    patiently(repo, *args, stdin=nul_separated([literal(path) for path in paths]))
