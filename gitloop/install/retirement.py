"""What is left of gitloop in a repository's own files, and the order in which a team takes it out.

The merge rule holds a base that loses its policy to the last one that it had, so every check has to stop first.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.git.repository import Repository
from gitloop.git.snapshot import Snapshot
from gitloop.install import hook_managers
from gitloop.install.coding_agents import files as agent_files
from gitloop.install.git_hooks import current_files, events
from gitloop.install.makefile import makefiles_with_block
from gitloop.install.outside_check import ci_checks
from gitloop.trust.policy import POLICY_DIR, Policy
from gitloop.trust.set_up import GITHUB_RECIPE, GITLAB_INCLUDE, GITLAB_RECIPE

STEPS = (
    "if your host requires gitloop's CI job, stop requiring it",
    "run `gitloop uninstall` in every other clone, and in the server's bare repository if it has gitloop's hook",
    "make these edits in one commit, and push it",
)


class Remaining(NamedTuple):
    path: str
    edit: str
    """What a person does to it."""


def remaining_files(repo: Repository, policy: Policy) -> list[Remaining]:
    """The items' folders are not among them: they are the record of what was approved, and need no gitloop."""
    files = current_files(repo)
    found = [*_policy_folders(files, policy), *_makefiles(files), *_recipes(files)]
    if not repo.bare:
        found += [*_manager_entries(repo), *_agents_files(repo)]
    return list(dict.fromkeys(found))


def _policy_folders(files: Snapshot, policy: Policy) -> Iterator[Remaining]:
    if files.files(POLICY_DIR):
        yield Remaining(f"{POLICY_DIR}/", "delete it")
    if files.files(policy.cycles_dir) and not f"{policy.cycles_dir}/".startswith(f"{POLICY_DIR}/"):
        yield Remaining(f"{policy.cycles_dir}/", "delete the flows and cycles, unless another tool reads them")


def _makefiles(files: Snapshot) -> Iterator[Remaining]:
    for name, has_more in makefiles_with_block(files).items():
        block = "delete the lines from `# >>> gitloop >>>` to `# <<< gitloop <<<`"
        yield Remaining(name, block if has_more else "delete it")


def _recipes(files: Snapshot) -> Iterator[Remaining]:
    for path in ci_checks(files):
        is_all_gitloops = path in (GITHUB_RECIPE, GITLAB_INCLUDE)
        yield Remaining(path, "delete it" if is_all_gitloops else "delete the job that runs gitloop")
        if path == GITLAB_INCLUDE:
            yield Remaining(GITLAB_RECIPE, f"delete the line that includes {GITLAB_INCLUDE}")


def _manager_entries(repo: Repository) -> Iterator[Remaining]:
    for event in events(repo):
        for config in hook_managers.configs(repo, event):
            if config.has_entry:
                yield Remaining(os.path.relpath(config.path, repo.root), "delete what calls gitloop")


def _agents_files(repo: Repository) -> Iterator[Remaining]:
    for path, agents in agent_files.installed(repo).items():
        commands = " and ".join(f"`gitloop agent uninstall {agent}`" for agent in agents)
        yield Remaining(path, f"run {commands}")
