"""Tells the landed items from the rest without reading each, so that a long past slows no everyday command."""

from collections.abc import Collection

from gitloop.cache import Cache
from gitloop.git.changes import diff
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.git.working_tree import WorkingTree
from gitloop.trust.base import Base
from gitloop.trust.change import Change
from gitloop.trust.layout import INNER_LOOPS, Address, has_closing_record, inner_loops
from gitloop.trust.policy import is_item_id


def split_off_landed(change: Change, cache: Cache) -> tuple[list[Address], int]:
    """`change.addresses()` without the items that have plainly landed, and how many those are.

    Such an item has its closing record on the base, and no inner loop. Others that are given may have landed too.
    """
    specs, snapshot = change.policy.spec_dir, change.snapshot
    on_base = change.base.tree.folder_ids(specs)
    stored = snapshot if isinstance(snapshot, Tree) else Tree.of(change.repo, next(iter(change.heads), None))
    plain = {name for name, _ in on_base.items() & stored.folder_ids(specs).items()}
    plain -= _not_plainly_landed(change.base, cache, on_base.keys())
    present = snapshot.folders(specs)
    plain.intersection_update(present)
    if isinstance(snapshot, WorkingTree):
        plain -= snapshot.folders_with(specs, plain, INNER_LOOPS)
    return change.addresses_of([name for name in present if name not in plain], but=plain), len(plain)


def _not_plainly_landed(base: Base, cache: Cache, names: Collection[str]) -> set[str]:
    """Of the base's folders. The last answer is kept with its tree, and only what differs from that is read."""
    repo, specs = base.tree.repo, base.policy.spec_dir
    now = base.tree.fingerprint(specs)
    if now is None:
        return set()
    earlier, found = cache.get("not landed", specs) or (None, [])
    if earlier == now:
        return set(found)
    if earlier and repo.info(earlier):
        edited = {delta.path.partition("/")[0] for delta in diff(Tree(repo, earlier), Tree(repo, Oid(now)))}
        names = [name for name in edited.union(found) if name in names]

    def is_plain(name: str) -> bool:
        has_landed = is_item_id(name) and has_closing_record(base.tree, f"{specs}/{name}")
        return has_landed and not inner_loops(base.tree, base.policy, name)

    found = [name for name in names if not is_plain(name)]
    cache.put((now, found), "not landed", specs)
    return set(found)
