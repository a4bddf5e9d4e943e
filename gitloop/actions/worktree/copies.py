"""The policy's `copy`: files that git does not track, taken from the main checkout to wherever `setup` runs."""

import contextlib
import os
import re
import shutil
import stat
from pathlib import PurePosixPath

from gitloop.actions.worktree.made_files import keep_local, made_files
from gitloop.errors import Refusal
from gitloop.git.local_files import COPIED, copied_files, stamp
from gitloop.git.main_checkout import main_checkout
from gitloop.git.repository import Repository, nul_separated
from gitloop.git.writing.staging import run_retrying_lock
from gitloop.system.process import clean_environment
from gitloop.trust.policy import Policy

_BEFORE_ANY_WILDCARD = re.compile(r"[^*?\[{(+@!]*")


def copy_to_worktree(repo: Repository, policy: Policy) -> None:
    """An earlier copy that no one has edited is made afresh, so that a file which was mended since arrives."""
    main = main_checkout(repo)
    wanted = _matching_files(repo, policy) if main != repo.root else []
    if not wanted:
        return
    made = made_files(repo)
    for path in copied_files(repo).intersection(wanted):
        if made.get(path) == stamp(f"{repo.root}/{path}"):
            os.unlink(f"{repo.root}/{path}")
    absent = [path for path in wanted if _has_room(repo.root, path)]
    keep_local(repo, dict.fromkeys(absent, COPIED))
    for path in absent:
        _copy(main, repo.root, path)


def copy_to_export(repo: Repository, policy: Policy, folder: str) -> None:
    for path in _matching_files(repo, policy):
        if _has_room(folder, path):
            _copy(main_checkout(repo), folder, path)


def unstage_copies(repo: Repository) -> None:
    """An agent's `git add -A` takes a copy that git does not ignore."""
    copies = copied_files(repo)
    if not copies:
        return
    added = repo.fields("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z")
    if staged := sorted(copies.intersection(added)):
        run_retrying_lock(repo, "update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(staged))


def _matching_files(repo: Repository, policy: Policy) -> list[str]:
    """git lists them, so none is tracked, behind a link, or in another repository."""
    if repo.bare or not policy.copy.written:
        return []
    # With these, git does not walk a node_modules to find `.env*`.
    starts = [_BEFORE_ANY_WILDCARD.findall(glob.removeprefix("./"))[0] for glob in policy.copy.written]
    with Repository.discover(main_checkout(repo), clean_environment()) as main:
        listed = main.fields("ls-files", "-z", "--others", "--", *(f":(top){start}*" for start in starts))

    def is_wanted(path: str) -> bool:
        if path.endswith("/") or policy.is_policy(path) or policy.item_of(path):
            return False
        return any(map(policy.copy.match, (path, *_folders_above(path))))

    return list(filter(is_wanted, listed))


def _folders_above(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _has_room(root: str, path: str) -> bool:
    """Nothing is there, and no link or file is where one of its folders belongs."""
    for folder in (f"{root}/{name}" for name in _folders_above(path)):
        if os.path.islink(folder) or os.path.isfile(folder):
            return False
    return not os.path.lexists(f"{root}/{path}")


def _copy(main: str, root: str, path: str) -> None:
    source, target = f"{main}/{path}", f"{root}/{path}"
    try:
        for folder in reversed(_folders_above(path)):
            with contextlib.suppress(FileExistsError):
                os.mkdir(f"{root}/{folder}", stat.S_IMODE(os.stat(f"{main}/{folder}").st_mode) | stat.S_IRWXU)
        if os.path.islink(source):
            os.symlink(_link_text(main, path), target)
        else:
            _copy_file(source, target)
    except OSError as error:
        message = f"{path} cannot be copied from the main checkout: {error.strerror}"
        raise Refusal("setup-failed", message, hint="mend that, or take it out of the policy's `copy`") from None


def _link_text(main: str, path: str) -> str:
    """A link stays a link. One that climbs out of the repository would miss its target from another place."""
    text = os.readlink(f"{main}/{path}")
    from_root = os.path.normpath(os.path.join(os.path.dirname(path), text))
    leaves = from_root.partition("/")[0] == os.pardir
    return os.path.normpath(os.path.join(main, from_root)) if leaves else text


def _copy_file(source: str, target: str) -> None:
    """It may hold secrets, so no one else can read it until it has the source's mode."""
    os.close(os.open(target, os.O_CREAT | os.O_EXCL, 0o600))
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(os.unlink, target)
        shutil.copy(source, target)
        on_failure.pop_all()
