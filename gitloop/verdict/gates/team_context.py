"""What a team's hook is given. `gitloop.hooks` exports it, so each public name here is a promise."""

import json
from typing import Any

from gitloop.errors import InputError
from gitloop.formats.text import decode
from gitloop.git.changes import Delta
from gitloop.limits import ARTIFACT_BYTES
from gitloop.trust.policy import Policy, is_document, is_inside
from gitloop.verdict.gates import context


class HookContext:
    """One work item, as the snapshot under judgement has it: the working tree, the index or a commit."""

    def __init__(self, whole: context.GateContext) -> None:
        self._item, self._change = whole.item, whole.evaluation.judge.change
        self.work_item: str = whole.item.address.item
        """The item's id."""
        self.folder: str = whole.item.folder
        """The item's folder, from the repository's root."""
        self.loop: str = whole.item.loop
        self.node: str = whole.node.id
        self.boundary: str = whole.boundary.value
        """`entry` or `exit`."""
        # A copy for this call alone, with lists as lists whether or not the policy came from the cache.
        self.params: dict[str, Any] = json.loads(json.dumps(dict(whole.params)))
        """What the hook was given under `with`: text, lists, mappings and None."""

    def artifact(self, name: str) -> str | None:
        """The text of one of the item's artifacts, or None if it is not there."""
        return self.read(self._item.path(_inside(name)))

    def read(self, path: str) -> str | None:
        """The text of a file, by its path from the repository's root, or None if it is not there."""
        data = self._item.snapshot.read_stored(_inside(path), ARTIFACT_BYTES)
        return None if data is None else decode(data, path, ARTIFACT_BYTES)

    def changed_paths(self) -> list[str]:
        """What the change adds, edits or deletes since it left the base, apart from work items' own documents."""
        named, policy = self._item.snapshot.untracked(), self._item.policy
        return sorted(delta.path for delta in self._change.deltas(named) if not _is_document(policy, delta))


def _is_document(policy: Policy, delta: Delta) -> bool:
    modes = [entry.mode for entry in (delta.old, delta.new) if entry]
    as_document = all(is_document(delta.path, mode) for mode in modes) or policy.is_exempt(delta.path)
    return policy.item_of(delta.path) is not None and as_document


def _inside(path: str) -> str:
    if not isinstance(path, str):
        raise TypeError(f"a path is text, not {type(path).__name__}")
    if not is_inside(path):
        hint = "a hook reads relative paths with forward slashes, and without `.`, `..` or `.git`"
        raise InputError("path-escapes", f"a hook asked for `{path}`, which is outside its reach", hint=hint)
    return path
