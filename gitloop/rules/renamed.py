"""A copy of an item from before its rename. It would escape what is decided under the new name, or land twice."""

from collections.abc import Iterator
from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.git.branches import Tip
from gitloop.git.snapshot import Tree
from gitloop.limits import RECORD_BYTES
from gitloop.rules.branch_tips import BranchTips
from gitloop.trust.layout import Address
from gitloop.trust.records import Kind, Record, parse_record
from gitloop.trust.renames import Rename
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge


class Renamed(NamedTuple):
    item: Item
    """The copy."""
    record: Record
    """The rename, whose `item` is the new name."""
    holder: Tip
    in_change: bool

    @property
    def finding(self) -> Finding:
        old, new = self.item.address.key, self.record.item
        message = f"{self.record.signer} renamed {old} to {new}, which {self.holder.name} holds"
        hint = (
            f"go on with {new}, and drop this copy; to have the old name back, run `gitloop rename {new} {old}` there"
        )
        return Finding("item-renamed", message, self.item.folder, hint=hint)


def renamed_elsewhere(judge: Judge, tips: BranchTips, item: Item) -> Renamed | None:
    """The rename that makes this item a stale copy. Another item of the same name shares at most an objection."""
    own = {record.id for record in item.trusted if not record.objects}
    for renamed in _renames_from(judge, tips, item) if own else ():
        if own.intersection([*Rename.of(renamed.record).carries, *renamed.record.supersedes]):
            return renamed
    return None


def carried_away(judge: Judge, tips: BranchTips, item: Item) -> set[str]:
    """The ids of the records that are another item's now, though they were made under a name of this one."""
    return {one for renamed in _renames_from(judge, tips, item) for one in Rename.of(renamed.record).carries}


def _renames_from(judge: Judge, tips: BranchTips, item: Item) -> Iterator[Renamed]:
    """Those that verify, lead away from one of the item's names, and are not its own."""
    names, own = {item.address.key, *item.former_names}, {record.id for record in item.trusted}
    for path, holder, in_change in _rename_files(judge, tips):
        tree, address = Tree.of(judge.change.repo, holder.commit), Address(judge.policy.item_of(path) or "")
        if address == item.address or names.isdisjoint(_claimed_names(tree, path)):
            continue
        record, problem = judge.verifier.examine(tree, address, path)
        if record and not problem and record.id not in own:
            yield Renamed(item, record, holder, in_change)


def _rename_files(judge: Judge, tips: BranchTips) -> Iterator[tuple[str, Tip, bool]]:
    """Each one's path and holder, and whether that is a commit of the change."""
    for commit, (path, _, held) in judge.change.renames_in_history:
        if held:
            yield path, Tip(commit[:12], commit), True
    for path, holder in tips.renames(judge.policy):
        yield path, holder, False


def _claimed_names(tree: Tree, path: str) -> tuple[str, ...]:
    """Read before the signature is checked, as the base has the renames of every item that has landed."""
    try:
        record = parse_record(tree.read(path, RECORD_BYTES) or b"", path)
    except InputError:
        return ()
    return Rename.of(record).former if record.kind is Kind.RENAME else ()
