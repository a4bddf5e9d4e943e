"""Judges one tool call of an agent before it runs: a shell command, or an edit of a file."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitloop.agent_hooks.bypasses import bypass, objections, starting_on
from gitloop.agent_hooks.events import FileCall, ShellCall
from gitloop.agent_hooks.invocations import invocations, resolve
from gitloop.agent_hooks.shell import ParseBudget
from gitloop.agent_hooks.writes import Write, command_writes
from gitloop.agents.own_hooks import HOOK_FILES, calls_gitloop
from gitloop.errors import Finding, GitloopError

if TYPE_CHECKING:
    from gitloop.actions.workspace import Workspace
    from gitloop.trust.policy import Policy

_GIT_FILES = ("hooks", "hooks.gitloop", "gitloop/hooks", "config", "config.worktree")


class Intent(NamedTuple):
    """What a call would do, as far as can be told without the repository."""

    findings: list[Finding]
    writes: list[Write]


def intent_of(call: ShellCall | FileCall) -> Intent:
    if isinstance(call, ShellCall):
        return command_intent(call.line, call.folder)
    return Intent(
        [], [write._replace(path=os.path.normpath(os.path.join(call.folder, write.path))) for write in call.writes]
    )


def command_intent(line: str, folder: str) -> Intent:
    try:
        calls = list(invocations(line, folder, ParseBudget()))
        findings = [finding for call in calls for finding in objections(call)]
    except GitloopError as error:
        return Intent([error.finding], [])
    writes = []
    for call in calls:
        for write in command_writes(call):
            path = resolve(call.folder, write.path)
            if path != os.devnull:
                writes.append(write._replace(path=path))
    return Intent(findings, writes)


def refusals(intent: Intent, workspace: "Workspace") -> list[Finding]:
    free_starts = _free_starts(workspace) if intent.findings else []
    found = [finding for finding in intent.findings if finding not in free_starts]
    found += [finding for write in intent.writes for finding in _judge_write(write, workspace)]
    return list(dict.fromkeys(found))


def _free_starts(workspace: "Workspace") -> list[Finding]:
    """Those of each free loop but the default, by its full name and by its short one."""
    from gitloop.loops.catalog import short_name

    with contextlib.suppress(GitloopError):  # a policy that does not load frees nothing
        catalog = workspace.catalog
        names = [name for loop in catalog.other_free_loops for name in (loop, short_name(loop))]
        return [starting_on(name) for name in names if catalog.resolve(name) in catalog.other_free_loops]
    return []


def _judge_write(write: Write, workspace: "Workspace") -> Iterator[Finding]:
    for path in _real_paths(write):
        root = _worktree_of(path, workspace)
        for name, git_file in _git_files(workspace, root):
            if _is_within(path, os.path.realpath(git_file)):
                yield bypass(f"a change to {name} can switch the git hooks off")
        yield from _judge_hook_files(write._replace(path=path), root)
        inside = os.path.relpath(path, root)
        if _is_gitloops_alone(workspace.policy, write._replace(path=inside)):
            hint = "use `gitloop complete` and `gitloop feedback`; a record comes from a person's own command"
            yield Finding("managed-file", f"only gitloop writes {inside}", inside, hint=hint)


def _git_files(workspace: "Workspace", root: str) -> Iterator[tuple[str, str]]:
    """Those that say which hooks git runs: each as a message names it, and its path."""
    for git_dir in (workspace.repo.common_dir, workspace.repo.git_dir, os.path.join(root, ".git")):
        yield from ((f".git/{name}", os.path.join(git_dir, name)) for name in _GIT_FILES)
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    for name in ("~/.gitconfig", f"{config_home}/git/config"):
        yield name, os.path.expanduser(name)


def _judge_hook_files(write: Write, root: str) -> Iterator[Finding]:
    """An agent's settings are guarded only while they hold gitloop's hooks."""
    removed = os.path.relpath(write.path.removesuffix("/*"), root) if write.removes else None
    for file in HOOK_FILES.values():
        is_changed = write.path in _real_paths(Write(os.path.join(root, file.path)))
        goes_with_its_folder = removed is not None and _is_within(file.path, removed)
        if (is_changed or goes_with_its_folder) and calls_gitloop(root, file):
            hint = "tell the user what you want changed there, and let them do it"
            yield Finding("hook-bypass", f"{file.path} holds gitloop's hooks for an agent", file.path, hint=hint)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def _real_paths(write: Write) -> list[str]:
    """A link counts as itself and, unless it is only removed, as the file that it leads to."""
    folder, name = os.path.split(write.path)
    itself = os.path.join(os.path.realpath(folder), name)
    target = os.path.realpath(itself)
    if write.removes or target == itself:
        return [itself]
    return [itself, target]


def _is_gitloops_alone(policy: "Policy", write: Write) -> bool:
    """The write's path is from the worktree's root."""
    from gitloop.trust.layout import RECORDS, is_managed, is_record_path

    if not write.removes:
        return is_managed(policy, write.path)
    # State is a cache, and deleting it is the mend for a broken one. Records are people's decisions.
    names_all_records = write.path.removesuffix("/*").endswith(f"/{RECORDS}")
    if names_all_records and policy.item_of(write.path):
        return True
    return is_record_path(policy, write.path)


def _worktree_of(path: str, workspace: "Workspace") -> str:
    """An agent may reach into another worktree than the one that it stands in."""
    while path != os.path.dirname(path):
        path = os.path.dirname(path)
        if os.path.lexists(f"{path}/.git"):
            return path if os.path.isdir(f"{path}/.gitloop") else workspace.repo.root
    return workspace.repo.root
