"""A change: a snapshot, seen from the place where it left the base."""

from collections.abc import Collection, Sequence
from functools import cached_property

from gitloop.git import ancestry, changes
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.trust.base import Base
from gitloop.trust.layout import RECORDS, STATE, Address, has_closing_record, inner_loops, is_rename
from gitloop.trust.policy import ARCHIVE, is_item_id


class Change:
    """`heads` are the commits that the snapshot is or rests on: HEAD and any incoming merge heads."""

    def __init__(self, base: Base, snapshot: Snapshot, heads: Sequence[Oid], *, pending: bool = False) -> None:
        self.base, self.snapshot, self.heads = base, snapshot, heads
        self.pending = pending
        """Whether the snapshot is a commit that is yet to be made."""
        self.repo, self.policy = snapshot.repo, base.policy
        self._landed: dict[Address, bool] = {}
        self._never_started: dict[Address, bool] = {}
        self._diffs: dict[Oid, list[Delta]] = {}

    def through(self, repo: Repository) -> "Change":
        """The same change, with pipes of its own to the same repository."""
        tree, policy_files = Tree(repo, self.base.tree.oid), self.base.policy_files.through(repo)
        base = self.base._replace(tree=tree, policy_files=policy_files)
        change = Change(base, self.snapshot.through(repo), self.heads, pending=self.pending)
        change._landed = self._landed
        return change

    @cached_property
    def fork_commit(self) -> Oid | None:
        if not (self.base.commit and self.heads):
            return None
        return ancestry.merge_base(self.repo, self.base.commit, self.heads)

    @cached_property
    def fork(self) -> Tree:
        return Tree.of(self.repo, self.fork_commit)

    @cached_property
    def commits(self) -> list[Oid]:
        """Oldest first."""
        if not self.heads or list(self.heads) == [self.base.commit]:
            return []
        return ancestry.own_commits(self.repo, self.base.commit, self.heads)

    @cached_property
    def item_history(self) -> list[tuple[Oid, Delta]]:
        """What each of those commits did in the items' folders."""
        return list(changes.folder_deltas(self.repo, self.commits, self.policy.spec_dir))

    @cached_property
    def renames_in_history(self) -> list[tuple[Oid, Delta]]:
        """Those of them that are edits of a file named as a `rename` record."""
        return [(commit, delta) for commit, delta in self.item_history if is_rename(delta.path)]

    def deltas(self, named: Collection[str] = ()) -> list[Delta]:
        tip = self.snapshot.code(named)
        if tip.oid not in self._diffs:
            self._diffs[tip.oid] = changes.diff(self.fork, tip)
        return self._diffs[tip.oid]

    @cached_property
    def touched_paths(self) -> list[str]:
        """The paths in items' folders that differ from the fork."""
        paths = [*(delta.path for delta in self.deltas()), *self.snapshot.untracked()]
        return [path for path in paths if self.policy.any_item_of(path)]

    @cached_property
    def touched_items(self) -> list[str]:
        items = {self.policy.any_item_of(path) or "" for path in self.touched_paths}
        return sorted(item for item in items if not self.was_never_started(Address(item)))

    def was_never_started(self, address: Address) -> bool:
        """Of a layout's folder that the change did not make, such as one from before gitloop. It is mere files."""
        if address not in self._never_started:
            folder, own = address.layout_folder(self.policy), address.folder(self.policy)
            is_older = folder is not None and bool(self.fork.files(folder))
            self._never_started[address] = is_older and not (self.snapshot.files(own) or self.fork.files(own))
        return self._never_started[address]

    def addresses(self) -> list[Address]:
        """Every item, each followed by its inner loops. A layout's folder counts if it is new or started."""
        return self.addresses_of(self.snapshot.folders(self.policy.spec_dir))

    def addresses_of(self, folders: Sequence[str], but: Collection[str] = ()) -> list[Address]:
        """The same for some of the items' folders, and for the layout's `but` some."""
        names = [name for name in folders if not name.startswith(".")]
        if self.policy.layout:
            names = sorted({*names, *self.touched_items}.difference(but))
        return [address for name in names for address in self.family(name) if self.exists(address)]

    def family(self, item: str) -> list[Address]:
        return [Address(item), *inner_loops(self.snapshot, self.policy, item)]

    def exists(self, address: Address) -> bool:
        files = self.snapshot.files(address.folder(self.policy))
        if address.key == ARCHIVE:  # it may hold finished folders, and is an item only if it was started as one
            return any(name == STATE or name.startswith(f"{RECORDS}/") for name in files)
        in_layout = address.layout_folder(self.policy)
        return bool(files or (in_layout and self.snapshot.files(in_layout)))

    def has_item(self, word: str) -> bool:
        """For an argument that may be an item's id, or something else."""
        return is_item_id(word) and self.exists(Address(word))

    @cached_property
    def carried(self) -> list[Address]:
        """The items whose folders the change touches, and those of their inner loops that it touches."""

        def is_touched(loop: Address) -> bool:
            return any(path.startswith(f"{loop.folder(self.policy)}/") for path in self.touched_paths)

        found = [address for item in self.touched_items for address in self.family(item) if self.exists(address)]
        return [address for address in found if not address.pr or is_touched(address)]

    @cached_property
    def in_flight(self) -> list[Address]:
        """Those of them that have not landed."""
        return [address for address in self.carried if not self.landed(address)]

    def landed(self, address: Address) -> bool:
        if address not in self._landed:
            self._landed[address] = has_closing_record(self.base.tree, address.folder(self.policy))
        return self._landed[address]

    def has_landed_over(self, address: Address) -> bool:
        """Whether an item's folder is closed for good: it has landed, or is a pull request of an item that has."""
        return self.landed(address) or self.landed(address.outer)
