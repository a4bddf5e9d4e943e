"""Hook managers: which ones a repository uses, the entry that each needs, and whether it has it."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.repository import Repository
from gitloop.install import shims


class HookManager(StrEnum):
    PRE_COMMIT = "pre-commit"
    LEFTHOOK = "lefthook"
    HUSKY = "husky"


_LEFTHOOK_FILES = [
    f"{stem}.{kind}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for kind in ("yml", "yaml", "toml", "json", "jsonc")
]
_HOOK_MARKS = {HookManager.PRE_COMMIT: shims.PRE_COMMIT_MARK, HookManager.LEFTHOOK: b"call_lefthook"}
_WITHOUT_AN_ENTRY = {
    HookManager.PRE_COMMIT: "only clones that ran `gitloop hooks install` check {event}",
    HookManager.LEFTHOOK: "`lefthook install` would stop gitloop from checking {event}",
    HookManager.HUSKY: "installing husky would stop gitloop from checking {event}",
}


class ManagerConfig(NamedTuple):
    """The file that has, or would have, a manager's entry for one event."""

    manager: HookManager
    event: str
    path: Path

    @property
    def entry(self) -> str:
        call = f"gitloop hook {self.event}"
        if self.manager is HookManager.HUSKY:
            return shell_line(self.event)
        if self.manager is HookManager.PRE_COMMIT:
            always = "always_run: true, pass_filenames: false, verbose: true"
            hook = f"id: gitloop-{self.event}, name: gitloop, entry: {call}, language: system, stages: [{self.event}]"
            return f"- {{repo: local, hooks: [{{{hook}, {always}}}]}}"
        if self.event != "pre-push":
            return f"- {{name: gitloop, run: {call}}}"
        # lefthook skips a push job when HEAD has nothing to push, whatever is pushed, unless it is given a file.
        own = f".config/{self.path.name}" if self.path.parent.name == ".config" else self.path.name
        return f'- {{name: gitloop, run: "{call} {{files}}", files: echo {own}, use_stdin: true}}'

    @property
    def has_entry(self) -> bool:
        text = re.sub(r"(?m)(^|\s)#.*", "", os.fsdecode(shims.read_script(self.path)))
        if self.manager is HookManager.PRE_COMMIT and re.search(rf"id:\s*['\"]?gitloop-{self.event}\b", text):
            return True
        if self.manager is HookManager.LEFTHOOK and self.event == "pre-push":
            passes_the_refs = re.search(r"use_stdin\W+true", text)
            runs_at_every_push = "gitloop hook pre-push {files}" in text
            if not (passes_the_refs and runs_at_every_push):
                return False
        return re.search(rf"gitloop['\"]? hook {self.event}\b", text) is not None

    def runs_gitloop(self, hook: Path) -> bool:
        """Whether `hook` is this manager's, and reaches gitloop through the entry."""
        mark = _HOOK_MARKS.get(self.manager)
        is_the_managers = mark is not None and mark in shims.read_script(hook)
        return is_the_managers and os.access(hook, os.X_OK) and self.has_entry

    def advice(self) -> Finding:
        why = _WITHOUT_AN_ENTRY[self.manager].format(event=self.event)
        hint = f"add `{self.entry}` to {self.path}"
        if self.manager is HookManager.PRE_COMMIT:
            hint += " under `repos:`"
        elif self.manager is HookManager.LEFTHOOK:
            hint += f" under `{self.event}:`, `jobs:`"
        return Finding("hook-manager", f"{self.manager} lacks gitloop's entry, so {why}", hint=hint)


def shell_line(event: str) -> str:
    return f'gitloop hook {event} "$@" || exit'


def configs(repo: Repository, event: str) -> Iterator[ManagerConfig]:
    if repo.bare:
        return
    root = Path(repo.root)
    config = root / ".pre-commit-config.yaml"
    if config.is_file():
        yield ManagerConfig(HookManager.PRE_COMMIT, event, config)
    if name := next((name for name in _LEFTHOOK_FILES if (root / name).is_file()), None):
        yield ManagerConfig(HookManager.LEFTHOOK, event, root / name)
    if (root / ".husky").is_dir():
        yield ManagerConfig(HookManager.HUSKY, event, root / ".husky" / event)


def calling(repo: Repository, event: str, hook: Path) -> HookManager | None:
    """The manager through which a hook file runs gitloop."""
    return next((config.manager for config in configs(repo, event) if config.runs_gitloop(hook)), None)


def lacking(repo: Repository, event: str) -> list[ManagerConfig]:
    return [config for config in configs(repo, event) if not config.has_entry]
