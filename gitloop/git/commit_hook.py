"""The repository's own commit hook: whatever git runs before a commit, other than gitloop."""

import os
import re
from pathlib import Path

from gitloop.git.repository import Repository
from gitloop.git.settings import hooks_folder

_SHIM_MARK = b"# Written by `gitloop hooks install`"

_EVENT = "pre-commit"
# A comment, the start of an older husky script, or a line that only calls gitloop.
_NOT_THE_TEAMS = re.compile(rb"""\s*(#.*|\. .*/husky\.sh"|(exec )?gitloop hook pre-commit( "\$@")?( \|\| exit)?)?\s*""")


def own_commit_hooks(repo: Repository) -> list[str]:
    """Each as its file, or as its command in git's configuration."""
    configured = [
        repo.settings.get(f"{key.removesuffix('.event')}.command", key)
        for key, event in repo.settings.items()
        if re.fullmatch(r"hook\.(?!gitloop-).+\.event", key) and event == _EVENT
    ]
    script = _script(Path(hooks_folder(repo)))
    if script is None or all(map(_NOT_THE_TEAMS.fullmatch, script.read_bytes().splitlines())):
        return configured
    return [*configured, os.path.relpath(script, repo.root)]


def is_shim_script(script: bytes) -> bool:
    return script.partition(b"\n")[2].startswith(_SHIM_MARK)


def kept_folder(folder: Path) -> Path:
    """Where gitloop's shim finds the hooks that were there before it.

    At the same depth, and under their own names, hooks keep their relative links and still know their event.
    """
    return folder.with_name(f"{folder.name}.gitloop")


def _script(folder: Path) -> Path | None:
    hook = folder / _EVENT
    if not _is_runnable(hook):
        return None
    is_huskys = folder.name == "_"
    if is_huskys:
        users = folder.parent / _EVENT
        return users if users.is_file() else None
    if is_shim_script(hook.read_bytes()):
        kept = kept_folder(folder) / _EVENT
        return kept if _is_runnable(kept) else None
    return hook


def _is_runnable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK | os.X_OK)
