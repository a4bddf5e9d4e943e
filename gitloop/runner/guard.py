"""Keeps an agent out of gitloop's own files.

They are not the user's work, and a forged history would pass for a review. So, unlike any other stray edit, one made
here is undone. The agent's version is kept among the logs.
"""

import contextlib
import os
from collections.abc import Iterator

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import log_path
from gitloop.errors import Finding, InputError, Refusal, as_command
from gitloop.git.working_tree import WorkingTree
from gitloop.limits import MEMORY_BYTES
from gitloop.rules.append_only import shrinkage
from gitloop.runner.journal import drop_note, read_note, write_note
from gitloop.system.atomic_write import drop_unfinished, write_atomic
from gitloop.trust.layout import FEEDBACK, Address, is_managed, is_record_path
from gitloop.verdict.cycles.feedback import FeedbackMove
from gitloop.verdict.cycles.work_files import parse_feedback

# Every byte is one character, so a note in JSON holds any file exactly.
_BYTES_AS_TEXT = "latin-1"


class ManagedFileGuard:
    """`branch` is the one that the run began on."""

    def __init__(self, workspace: Workspace, address: Address, branch: str | None) -> None:
        self._workspace, self._address, self._branch = workspace, address, branch
        self._note_path = workspace.note_path(address, "guard")
        self._folder = address.folder(workspace.policy)

    @contextlib.contextmanager
    def watching(self, stage: str) -> Iterator[list[Finding]]:
        """The list has the findings once the agent has ended."""
        findings: list[Finding] = []
        files = self._files()
        head = self._workspace.repo.commit("HEAD")
        write_note(self._note_path, {"branch": self._branch, "head": head, "stage": stage, "files": files})
        try:
            yield findings
        finally:
            self.require_branch()  # another branch's files are not ours to put back, so the note waits
            findings += self._restore(files, stage)
            drop_note(self._note_path)

    def require_branch(self) -> None:
        now = self._workspace.repo.branch()
        if now != self._branch:
            message = f"the run began on {self._branch or 'no branch'}, and the worktree is on {now or 'no branch'}"
            hint = f"run {as_command('git', 'switch', self._branch or '--detach')}, then run it again"
            raise Refusal("branch-changed", message, hint=hint)

    def recover(self) -> list[Finding]:
        """After a run that was killed. A person's verb since then has dropped the note of what its agent found."""
        note = read_note(self._note_path)
        findings = []
        if isinstance(note, dict):
            if note.get("branch") != self._branch:
                return []
            if note.get("head", "") == self._workspace.repo.commit("HEAD"):
                findings = self._restore(note["files"], note["stage"])
        drop_note(self._note_path)
        with self._workspace.lock(self._address):
            drop_unfinished(WorkingTree(self._workspace.repo).locate(self._folder))
        return findings

    def _files(self) -> dict[str, str | None]:
        """None for one that cannot be read. Records are not here: a person may add one at any time."""
        tree, policy = WorkingTree(self._workspace.repo), self._workspace.policy
        files: dict[str, str | None] = {}
        for path in (f"{self._folder}/{name}" for name in tree.files(self._folder)):
            if is_managed(policy, path) and not is_record_path(policy, path):
                try:
                    files[path] = (tree.read(path, MEMORY_BYTES) or b"").decode(_BYTES_AS_TEXT)
                except InputError:
                    files[path] = None
        return files

    def _restore(self, before: dict[str, str | None], stage: str) -> list[Finding]:
        now, findings = self._files(), []
        for path in sorted(before.keys() | now.keys()):
            old, new = before.get(path), now.get(path)
            was_unreadable = path in before and old is None
            is_unchanged = path in before and old == new
            if was_unreadable or is_unchanged or _answers_feedback(path, old, new, stage):
                continue
            self._put_back(path, old, new)
            message = f"the agent changed {path}, which only gitloop writes; it is put back"
            findings.append(Finding("work-file-edited", message, path, hint="use `gitloop feedback`, and no editor"))
        return findings

    def _put_back(self, path: str, old: str | None, new: str | None) -> None:
        """With no `old`, the agent made the file."""
        folder, name = os.path.split(path)
        full = os.path.join(WorkingTree(self._workspace.repo).locate(folder), name)
        copy = log_path(self._workspace.repo, self._address.key, f"refused-{name}")
        write_atomic(copy, (new or "").encode(_BYTES_AS_TEXT))
        if old is None:
            os.unlink(full)
        else:
            write_atomic(full, old.encode(_BYTES_AS_TEXT))


def _answers_feedback(path: str, old: str | None, new: str | None, stage: str) -> bool:
    """Whether the file changed only as `gitloop feedback` would change it in this stage."""
    if not path.endswith(FEEDBACK) or old is None or new is None:
        return False
    before, now = old.encode(_BYTES_AS_TEXT), new.encode(_BYTES_AS_TEXT)
    try:
        depths = {item.id: len(item.history) for item in parse_feedback(before, path)}
        added: list[FeedbackMove] = []
        for item in parse_feedback(now, path):
            oldest_first = item.history[::-1]
            added.extend(oldest_first[depths.get(item.id, 0) :])
        if not added or shrinkage(path, before, now):
            return False
        return all(move.stage == stage for move in added)
    except InputError:
        return False
