"""An install script may point `core.hooksPath` into the worktree in which it runs, and all worktrees share that.

The main checkout would lose its hooks, and have none at all once the worktree is removed.
"""

import contextlib
import os
from collections.abc import Iterator

from gitloop.batch.ledger import Topic
from gitloop.batch.runs import BatchRun
from gitloop.git.repository import Repository
from gitloop.system.atomic_write import write_atomic
from gitloop.system.locks import locked

_SETTING = "core.hooksPath"


@contextlib.contextmanager
def keeping_hooks_path(run: BatchRun, repo: Repository) -> Iterator[None]:
    """Set-ups overlap, so the clone's own value is kept with the run."""
    kept, home = run.folder / "hooks-path", os.path.dirname(os.path.realpath(repo.root))

    def is_a_worktrees(value: str) -> bool:
        return os.path.isabs(value) and os.path.realpath(value).startswith(f"{home}/")

    before = _value(repo)
    if not is_a_worktrees(before):
        write_atomic(kept, os.fsencode(before))
    try:
        yield
    finally:
        with locked(repo.common_dir, "this clone's settings"):
            if kept.exists() and is_a_worktrees(_value(repo)) and home.endswith(f"-batch-{run.id}"):
                own = os.fsdecode(kept.read_bytes())
                repo.git("config", "--local", *((_SETTING, own) if own else ("--unset", _SETTING)))
                run.decide(Topic.WORKTREE, f"`setup` pointed {_SETTING} into a worktree, and it was put back")


def _value(repo: Repository) -> str:
    return repo.git("config", "--local", "--default=", "--get", _SETTING)
