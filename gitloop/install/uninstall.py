"""`uninstall`: takes gitloop out of one clone. It edits no tracked file, and destroys nothing that a person made."""

import contextlib
import os

from gitloop.cache import Cache
from gitloop.errors import GitloopError, InputError, as_command
from gitloop.git import settings
from gitloop.git.repository import Repository
from gitloop.git.writing.worktrees import worktrees
from gitloop.install import clone_files
from gitloop.install.coding_agents import files as agent_files
from gitloop.install.git_hooks import files_with_policy
from gitloop.install.removal import Kept, Removal
from gitloop.keys.own_key import KEY_SETTING
from gitloop.system.process import clean_environment
from gitloop.trust.base import read_policy
from gitloop.trust.policy import Policy
from gitloop.verdict.find_base import PINNED_BRANCH

_SECTION = "gitloop"


def policy_or_defaults(repo: Repository) -> Policy:
    """A policy that is gone or broken must not keep anyone from leaving."""
    with contextlib.suppress(InputError):
        if files := files_with_policy(repo, repo.settings.get(PINNED_BRANCH)):
            return read_policy(files, Cache(None))
    return Policy()


def clear_clone(repo: Repository, policy: Policy) -> Removal:
    """All but the hooks and the batches. The settings go last, so that a second run still finds the base."""
    done = _clear_agents_files(repo)
    done.add(clone_files.clear_guests(repo, policy.spec_dir))
    done.add(clone_files.clear_own_folders(repo))
    done.add(_clear_settings(repo))
    return done


def _clear_agents_files(repo: Repository) -> Removal:
    done = Removal([], [])
    for worktree in worktrees(repo):
        try:
            with Repository.discover(worktree.path, clean_environment()) as there:
                changes = agent_files.uninstall_untracked(there)
        except GitloopError as error:
            done.kept.append(Kept(f"the coding agents' files in {worktree.path}", error.finding.headline))
            continue
        for name, state in changes:
            path = os.path.join(worktree.path, name)
            done.removed.append(path if state is agent_files.FileState.REMOVED else f"gitloop's part of {path}")
    return done


def _clear_settings(repo: Repository) -> Removal:
    """The clone's own. Those of the user or the machine serve other repositories."""
    done, key = Removal([], []), repo.settings.get(KEY_SETTING.lower())
    own = settings.local_names(repo, _SECTION)
    if settings.remove_section(repo, _SECTION):
        done.removed.extend(f"the setting {name}" for name in own)
    if key and KEY_SETTING.lower() in own:
        done.kept.append(Kept(key, "it is your key, and other repositories may list it"))
    for name in sorted(name for name in repo.settings if name.startswith(f"{_SECTION}.")):
        where = as_command("git", "config", "--show-origin", name)
        done.kept.append(Kept(f"the setting {name}", f"it is not this clone's own; {where} shows its file"))
    return done
