"""The files that may land with no approval. This is the whole list."""

import re
from collections.abc import Callable
from functools import cached_property

from gitloop.git.changes import Delta
from gitloop.git.tree_objects import FILE
from gitloop.trust.change import Change
from gitloop.trust.layout import (
    CHARTER,
    FEEDBACK,
    HISTORY,
    RECEIPTS,
    RECORDS,
    STATE,
    WORK,
    Address,
    is_artifact_name,
    owner_of,
)
from gitloop.trust.policy import MEMORY
from gitloop.trust.records import Kind

_OWN_FILES = re.compile(
    "|".join(map(re.escape, (STATE, WORK, FEEDBACK, HISTORY, CHARTER)))
    + rf"|{RECORDS}/[0-9A-Z]{{26}}-(?:{'|'.join(Kind)})\.yaml(?:\.sig)?"
    + rf"|{RECEIPTS}/(?:tests|scope|promotions)\.yaml"
    + rf"|{MEMORY}/[^./][^/]*\.ndjson"
)
_NODE_RECEIPT = re.compile(rf"{RECEIPTS}/[a-z][a-z0-9-]*\.yaml")


def is_own_file(name: str) -> bool:
    """Whether a file of an item is one that gitloop keeps there."""
    return _OWN_FILES.fullmatch(name) is not None


def any_loop_could_name(name: str) -> bool:
    """A Markdown document, or a node's receipt."""
    return is_artifact_name(name) or _NODE_RECEIPT.fullmatch(name) is not None


class UnsignedFiles:
    """`is_draft` says which other files of an item may land ahead of its approval, by their names in its folder."""

    def __init__(self, change: Change, is_draft: Callable[[str], bool] = any_loop_could_name) -> None:
        self._change, self._policy, self._is_draft = change, change.policy, is_draft

    def allows(self, delta: Delta) -> bool:
        """Exempt paths; and gitloop's own files and the drafts that no one owns, in an item that has not landed."""
        if self._policy.is_policy(delta.path):
            return False
        owner = owner_of(self._policy, delta.path)
        if owner is None:
            return self._policy.is_exempt(delta.path)
        address, name = owner
        if self.is_landed(address):
            return False
        if self._policy.is_exempt(delta.path):
            return True
        if any(entry and entry.mode != FILE for entry in (delta.old, delta.new)):
            return False
        if is_own_file(name):
            return True
        return self._is_draft(name) and not (is_artifact_name(name) and self._policy.owners_of(delta.path))

    def allows_under_a_skip(self, path: str) -> bool:
        """A skipped approval stands for the item's own work: not the policy, an owner's path or a landed item."""
        owner = owner_of(self._policy, path)
        is_of_a_landed_item = owner is not None and self.is_landed(owner[0])
        return not (self._policy.is_policy(path) or self._policy.owners_of(path) or is_of_a_landed_item)

    def is_landed(self, address: Address) -> bool:
        """On a disk that ignores letter case, `LOGIN/` would be checked out over `login/`."""
        spellings = {address.item, *self._spellings.get(address.item.lower(), ())}
        return any(self._change.has_landed_over(address._replace(item=item)) for item in spellings)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for item in self._change.base.tree.names_in_any_case(self._policy.spec_dir, self._change.touched_items):
            found.setdefault(item.lower(), []).append(item)
        return found
