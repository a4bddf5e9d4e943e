"""Makes git call gitloop, by whichever way is safe in this clone, and pins the base branch."""

import os
import re
import shlex
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError
from gitloop.git import settings
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.git.working_tree import WorkingTree
from gitloop.install import hook_managers, shims
from gitloop.install.hook_managers import HookManager
from gitloop.trust.base import branch_tip, has_policy, read_policy
from gitloop.verdict.find_base import PINNED_BRANCH, base_branch

CONFIG_HOOKS_SINCE = (2, 54)


class HookState(StrEnum):
    INSTALLED = "installed"
    UNCHANGED = "unchanged"
    REMOVED = "removed"
    ABSENT = "absent"
    MANUAL = "manual"
    """A person has to add the call, or take it out."""


class GitHookStatus(NamedTuple):
    event: str
    state: HookState
    path: str


class Installation(NamedTuple):
    hooks: list[GitHookStatus]
    findings: list[Finding]
    notices: list[Finding]


def events(repo: Repository) -> tuple[str, ...]:
    return ("pre-receive",) if repo.bare else ("pre-commit", "pre-merge-commit", "pre-push")


def install(repo: Repository) -> Installation:
    done = Installation([], [], [])
    folder, foreign = own_folder(repo), foreign_folder(repo)
    for event in events(repo):
        is_configured = f"{_config_section(event)}.command" in repo.settings
        hook = (foreign or folder) / event
        if (foreign or is_configured) and has_config_hooks(repo):
            done.hooks.append(_configure(repo, event))
        elif hook_managers.calling(repo, event, hook) is HookManager.LEFTHOOK:
            done.hooks.append(GitHookStatus(event, HookState.UNCHANGED, str(hook)))
        elif foreign is None:
            changed, notices = shims.install(folder, event)
            done.notices.extend(notices)
            done.notices.extend(config.advice() for config in hook_managers.lacking(repo, event))
            state = HookState.INSTALLED if changed else HookState.UNCHANGED
            done.hooks.append(GitHookStatus(event, state, str(shims.shim_path(folder, event))))
        else:
            path = users_hook(foreign, event)
            if calls_gitloop(path, event):
                done.hooks.append(GitHookStatus(event, HookState.UNCHANGED, str(path)))
                done.findings.extend(husky_absent(foreign, event))
            else:
                done.hooks.append(GitHookStatus(event, HookState.MANUAL, str(path)))
                done.findings.append(line_to_add(repo, path, event))
        done.findings.extend(switched_off(repo, event))
    return done


def uninstall(repo: Repository) -> Installation:
    done = Installation([], [], [])
    folder, foreign = own_folder(repo), foreign_folder(repo)
    for event in events(repo):
        changed = False
        if not folder.is_symlink():
            changed, notices = shims.remove(folder, event)
            done.notices.extend(notices)
        changed |= settings.remove_section(repo, _config_section(event))
        _config_shim(repo, event).unlink(missing_ok=True)
        path = users_hook(foreign, event) if foreign else None
        if path and calls_gitloop(path, event):
            done.hooks.append(GitHookStatus(event, HookState.MANUAL, str(path)))
            message = f"{path} is yours, and still calls gitloop"
            done.findings.append(Finding("hook-manual", message, hint=f"delete its line `gitloop hook {event}`"))
        elif manager := hook_managers.calling(repo, event, folder / event):
            done.hooks.append(GitHookStatus(event, HookState.MANUAL, str(folder / event)))
            message = f"{manager} still calls gitloop at {event}"
            done.findings.append(Finding("hook-manual", message, hint="delete gitloop's entry from its configuration"))
        else:
            state = HookState.REMOVED if changed else HookState.ABSENT
            done.hooks.append(GitHookStatus(event, state, str(folder / event)))
    shims.clear_kept_folder(folder)
    return done


def pin_base(repo: Repository) -> list[Finding]:
    """Pins the branch that the policy names. A pin that is there stays: a change must not be able to move it."""
    pinned, cache = repo.settings.get(PINNED_BRANCH), Cache(None)
    try:
        branch = base_branch(repo, current_files(repo), cache)
        files = files_with_policy(repo, branch)
        named = read_policy(files, cache).base if files else None
    except InputError as error:
        return [error.finding._replace(hint="mend the policy, then run `gitloop hooks install` again")]
    if named is None:
        hint = "once one is pushed, run `gitloop hooks install` again" if repo.bare else "run `gitloop init`"
        return [Finding("no-policy", "this repository has no policy yet, so no base branch is pinned", hint=hint)]
    if not pinned:
        repo.configure(PINNED_BRANCH, branch)
    return pin_findings(pinned or branch, named)


def pin_findings(pinned: str, named: str) -> list[Finding]:
    message = f"this clone's base stays pinned to `{pinned}`, but the policy names `{named}`"
    hint = f"if the base has moved, run `git config {PINNED_BRANCH} {shlex.quote(named)}`"
    return [] if pinned == named else [Finding("base-pin", message, hint=hint)]


def current_files(repo: Repository) -> Snapshot:
    return Tree.of(repo, repo.commit("HEAD")) if repo.bare else WorkingTree(repo)


def files_with_policy(repo: Repository, base: str | None) -> Snapshot | None:
    """The base branch's files if they hold a policy, else the current ones if they do."""
    tip = branch_tip(repo, base) if base else None
    on_base = Tree.of(repo, tip.commit if tip else None)
    return next(filter(has_policy, (on_base, current_files(repo))), None)


def own_folder(repo: Repository) -> Path:
    """Every linked worktree shares it."""
    return Path(repo.common_dir).resolve() / "hooks"


def foreign_folder(repo: Repository) -> Path | None:
    """Where git looks for hooks, if not in its own folder. Such a place may be tracked, or serve other repositories."""
    folder = Path(settings.hooks_folder(repo)).resolve()
    return None if folder == own_folder(repo) else folder


def has_config_hooks(repo: Repository) -> bool:
    return settings.version(repo) >= CONFIG_HOOKS_SINCE


def configured_shim(repo: Repository, event: str) -> Path | None:
    """The file that git's configuration runs for an event."""
    section = _config_section(event)
    enabled = not settings.is_false(repo, f"{section}.enabled")
    path = _config_shim(repo, event)
    named = repo.settings.get(f"{section}.command") == shlex.quote(str(path))
    at_this_event = repo.settings.get(f"{section}.event") == event
    return path if enabled and named and at_this_event else None


def switched_off(repo: Repository, event: str) -> list[Finding]:
    """The settings with which git runs no hook at an event, or not the one that gitloop has configured."""
    keys, section = [f"hook.{event}.enabled"], _config_section(event)
    if f"{section}.command" in repo.settings:
        keys.append(f"{section}.enabled")
    return [
        Finding("hook-missing", f"{key} is false, so git skips the {event} hook", hint=f"run `git config {key} true`")
        for key in keys
        if settings.is_false(repo, key) and has_config_hooks(repo)
    ]


def users_hook(folder: Path, event: str) -> Path:
    """husky rewrites the folder `_` that git runs, and calls the user's file one level up."""
    return (folder.parent if folder.name == "_" else folder) / event


def husky_absent(folder: Path, event: str) -> list[Finding]:
    """husky's own folder is ignored and its path is relative, so a new worktree has no hooks at all."""
    message = f"{folder / event} is missing, so git runs no {event} hook in this worktree"
    absent = folder.name == "_" and not (folder / event).is_file()
    return [Finding("hook-missing", message, hint="run `npx husky` here")] if absent else []


def calls_gitloop(path: Path, event: str) -> bool:
    is_run_by_husky = path.parent.name == ".husky" or (path.parent / "_" / event).is_file()
    if not (os.access(path, os.X_OK) or is_run_by_husky):
        return False
    call = rb"(?m)^[^#\n]*gitloop['\"]? hook %b\b" % event.encode()
    return re.search(call, shims.read_script(path)) is not None


def line_to_add(repo: Repository, path: Path, event: str) -> Finding:
    line = hook_managers.shell_line(event)
    setting = repo.settings.get("core.hookspath")
    why = f"core.hooksPath is {setting}" if setting is not None else "the hooks folder is a link"
    message = f"{why}, and gitloop does not write there, so {event} is not checked"
    hint = f"add the line `{line}` to {path}"
    if path.parent.exists() and not path.parent.is_dir():
        hint = "run `git config --unset core.hooksPath` and `gitloop hooks install`"
    elif not path.exists() and path.parent.name != ".husky":
        hint += " (a new executable file that starts with `#!/bin/sh`)"
    elif path.exists() and event in ("pre-push", "pre-receive"):
        hint += "; it reads the refs on stdin, so if the file does too, save them and pipe them to each"
    return Finding("hook-manual", message, hint=hint)


def _configure(repo: Repository, event: str) -> GitHookStatus:
    path, section = _config_shim(repo, event), _config_section(event)
    changed = shims.write_shim(path, event)
    if configured_shim(repo, event) is None:
        settings.remove_section(repo, section)
        repo.configure(f"{section}.command", shlex.quote(str(path)))
        repo.configure(f"{section}.event", event)
        changed = True
    return GitHookStatus(event, HookState.INSTALLED if changed else HookState.UNCHANGED, str(path))


def _config_section(event: str) -> str:
    return f"hook.gitloop-{event}"


def _config_shim(repo: Repository, event: str) -> Path:
    return Path(repo.common_dir).resolve() / "gitloop" / "hooks" / event
