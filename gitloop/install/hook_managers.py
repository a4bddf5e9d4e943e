"""Hook managers: which ones a repository uses, the entry that each needs, and whether it has it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.git.repository import Repository
from gitloop.install import shims

PRE_COMMIT, LEFTHOOK, HUSKY = "pre-commit", "lefthook", "husky"
_LEFTHOOK_FILES = [
    f"{stem}.{kind}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for kind in ("yml", "yaml", "toml", "json", "jsonc")
]
_WITHOUT_AN_ENTRY = {
    PRE_COMMIT: "only clones that ran `gitloop hooks install` check {event}",
    LEFTHOOK: "`lefthook install` would stop gitloop from checking {event}",
    HUSKY: "installing husky would stop gitloop from checking {event}",
}


class ManagerConfig(NamedTuple):
    """`config` is the file that has, or would have, the entry for one event."""

    name: str
    event: str
    config: Path

    @property
    def entry(self) -> str:
        call = f"gitloop hook {self.event}"
        if self.name == HUSKY:
            return shell_line(self.event)
        if self.name == PRE_COMMIT:
            always = "always_run: true, pass_filenames: false, verbose: true"
            hook = f"id: gitloop-{self.event}, name: gitloop, entry: {call}, language: system, stages: [{self.event}]"
            return f"- {{repo: local, hooks: [{{{hook}, {always}}}]}}"
        # lefthook skips a push job when HEAD has nothing to push, whatever is pushed, unless it is given a file.
        own = f".config/{self.config.name}" if self.config.parent.name == ".config" else self.config.name
        push = f'run: "{call} {{files}}", files: echo {own}, use_stdin: true'
        return f"- {{name: gitloop, {push if self.event == 'pre-push' else f'run: {call}'}}}"

    @property
    def has_entry(self) -> bool:
        text = re.sub(r"(?m)(^|\s)#.*", "", os.fsdecode(shims.read_script(self.config)))
        by_id = self.name == PRE_COMMIT and re.search(rf"id:\s*['\"]?gitloop-{self.event}\b", text)
        fed = re.search(r"use_stdin\W+true", text) and "gitloop hook pre-push {files}" in text
        starved = self.name == LEFTHOOK and self.event == "pre-push" and not fed
        return bool(by_id or re.search(rf"gitloop['\"]? hook {self.event}\b", text)) and not starved

    def runs_gitloop(self, hook: Path) -> bool:
        """Whether `hook` is this manager's, and reaches gitloop through the entry."""
        mark = {PRE_COMMIT: shims.PRE_COMMIT_MARK, LEFTHOOK: b"call_lefthook"}.get(self.name)
        return mark is not None and mark in shims.read_script(hook) and os.access(hook, os.X_OK) and self.has_entry

    def advice(self) -> Finding:
        why = _WITHOUT_AN_ENTRY[self.name].format(event=self.event)
        under = {PRE_COMMIT: " under `repos:`", LEFTHOOK: f" under `{self.event}:`, `jobs:`"}.get(self.name, "")
        hint = f"add `{self.entry}` to {self.config}{under}"
        return Finding("hook-manager", f"{self.name} lacks gitloop's entry, so {why}", hint=hint)


def shell_line(event: str) -> str:
    return f'gitloop hook {event} "$@" || exit'


def configs(repo: Repository, event: str) -> Iterator[ManagerConfig]:
    if repo.bare:
        return
    root = Path(repo.root)
    if (config := root / ".pre-commit-config.yaml").is_file():
        yield ManagerConfig(PRE_COMMIT, event, config)
    if name := next((name for name in _LEFTHOOK_FILES if (root / name).is_file()), None):
        yield ManagerConfig(LEFTHOOK, event, root / name)
    if (root / ".husky").is_dir():
        yield ManagerConfig(HUSKY, event, root / ".husky" / event)


def calling(repo: Repository, event: str, hook: Path) -> str | None:
    """The manager through which a hook file runs gitloop."""
    return next((manager.name for manager in configs(repo, event) if manager.runs_gitloop(hook)), None)


def lacking(repo: Repository, event: str) -> list[ManagerConfig]:
    return [manager for manager in configs(repo, event) if not manager.has_entry]
