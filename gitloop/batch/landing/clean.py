"""`batch clean`: removes a run's worktrees where nothing can be lost. Branches stay."""

import contextlib
import os
import re

from gitloop.actions.worktree.made_files import made_files, not_ignored, untracked_files
from gitloop.batch.landing.relay import Relay
from gitloop.batch.ledger import LedgerTask
from gitloop.batch.runs import BatchRun
from gitloop.errors import GitloopError
from gitloop.git import uncommitted_work
from gitloop.git.repository import Repository
from gitloop.git.writing import worktrees
from gitloop.system.process import clean_environment
from gitloop.trust.policy import Policy

# An agent runs tools too, and these are what they rebuild unasked. Far less than `is_litter`, which takes a person's
# .env, an editor's backup and a patched node_modules.
_CACHES = (
    r"__pycache__/[^/]+\.pyc",
    r"\.(pytest|mypy|ruff)_cache/(\.gitignore|CACHEDIR\.TAG|README\.md|missing_stubs|(v|\d[\d.]*)/.+)",
    r"node_modules/\.(cache|vite|vitest)/.+",
    r"\.coverage|\.eslintcache|[^/]+\.tsbuildinfo|\.DS_Store",
)
_CACHE = re.compile(rf"(?:^|/)(?:{'|'.join(_CACHES)})\Z")


def clean_worktrees(run: BatchRun, policy: Policy) -> dict[str, str | None]:
    """By worktree, why it was kept. None for one that was removed."""
    relay = Relay(run, policy)
    present = [task for task in run.ledger.first_tasks if os.path.isdir(task.worktree)]
    return {task.worktree: clean_worktree(run, relay, task) for task in present}


def clean_worktree(run: BatchRun, relay: Relay, task: LedgerTask) -> str | None:
    """Removes one that is on the disk, or says why it is kept. It uses `run.repo`, which is the main thread's."""
    try:
        with Repository.discover(task.worktree, clean_environment()) as repo:
            if why := _why_needed(run, relay, task, repo):
                return why
            untracked = untracked_files(repo)
            if why := _why_it_holds_work(repo, untracked):
                return why
            run.mark(task.item, head=relay.tip(run.repo, task) or task.head)
            # git removes ignored files itself. It is never forced, so it still stops for any file that comes meanwhile.
            for path in untracked.keys() & not_ignored(repo):
                os.unlink(f"{repo.root}/{path}")
        worktrees.remove(run.repo, task.worktree)
    except GitloopError as error:
        return error.finding.message
    except OSError as error:
        return str(error)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(task.worktree))
    return None


def _why_needed(run: BatchRun, relay: Relay, task: LedgerTask, repo: Repository) -> str | None:
    if not os.path.dirname(task.worktree).endswith(f"-batch-{run.id}"):
        return "gitloop did not put it there"
    if os.path.samefile(task.worktree, run.repo.root):
        return "this command is running in it"
    if repo.branch() != task.branch:
        return f"it is not on {task.branch}"
    if why := relay.why_not_landed(run.repo, task, relay.base(run.repo)):
        return f"it has not landed: {why}"
    return None


def _why_it_holds_work(repo: Repository, untracked: dict[str, str]) -> str | None:
    if submodules := uncommitted_work.used_submodules(repo):
        return f"the submodule {submodules[0]} is not empty, and may hold commits that are nowhere else"
    made = made_files(repo)
    edited = sorted({*worktrees.uncommitted(repo), *uncommitted_work.edited_files(repo)})
    others = sorted(path for path, stamp in untracked.items() if made.get(path) != stamp and not _CACHE.search(path))
    work = [*edited, *others, *uncommitted_work.repositories_in_tracked_folders(repo)]
    if not work:
        return None
    first = f"{work[0]} was changed after set-up" if work[0] in made else f"{work[0]} is not committed"
    return f"{first}, and there are {len(work) - 1} more such files" if work[1:] else first
