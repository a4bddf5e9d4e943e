"""Git LFS uploads from a pre-push hook, and does not install its own where it finds gitloop's."""

import os
import re
import subprocess
from collections.abc import Sequence

from gitloop.errors import GitloopError
from gitloop.git.commit_hook import kept_folder
from gitloop.git.repository import Repository
from gitloop.install import shims
from gitloop.install.git_hooks import own_folder


def upload_objects(repo: Repository, arguments: Sequence[str], refs: bytes) -> None:
    """Does what its hook would. `arguments` and `refs` are what git gave pre-push."""
    storage = os.path.join(repo.common_dir, repo.settings.get("lfs.storage", "lfs"), "objects")
    if not (refs.strip() and arguments):
        return
    has_objects = os.path.isdir(storage) and os.listdir(storage)
    if not has_objects or _has_own_hook(repo):
        return
    # Its progress and its questions go to the person who pushes.
    if subprocess.run(["git", "lfs", "pre-push", *arguments], cwd=repo.root, input=refs, stdout=2).returncode:
        hint = "see what Git LFS said above; if it is not installed, install it"
        raise GitloopError("lfs-failed", "Git LFS could not upload this push's files", hint=hint)


def _has_own_hook(repo: Repository) -> bool:
    """One that was there before gitloop's, and has run by now."""
    kept = kept_folder(own_folder(repo)) / "pre-push"
    return os.access(kept, os.X_OK) and re.search(rb"git[ -]lfs pre-push", shims.read_script(kept)) is not None
