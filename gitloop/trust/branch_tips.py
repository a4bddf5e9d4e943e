"""What the tips of a repository's branches hold of each work item."""

from collections.abc import Sequence
from functools import cached_property

from gitloop.git.branches import Tip, every_branch
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree


class BranchTips:
    """Local and fetched branches, and `also` those that a push is about to make. Read once, for a whole audit."""

    def __init__(self, repo: Repository, also: Sequence[Tip] = ()) -> None:
        self._repo, self._also = repo, also
        self._by_spec_dir: dict[str, dict[str, dict[Oid, Tip]]] = {}

    def holding(self, spec_dir: str, item: str) -> list[Tip]:
        """One tip for each version of an item's folder."""
        if spec_dir not in self._by_spec_dir:
            self._by_spec_dir[spec_dir] = self._index(spec_dir)
        return list(self._by_spec_dir[spec_dir].get(item, {}).values())

    @cached_property
    def _tips(self) -> list[Tip]:
        return [*(branch.tip for branch in every_branch(self._repo)), *self._also]

    def _index(self, spec_dir: str) -> dict[str, dict[Oid, Tip]]:
        items: dict[str, dict[Oid, Tip]] = {}
        seen: set[str | None] = set()
        for tip in self._tips:
            tree = Tree.of(self._repo, tip.commit)
            if (version := tree.fingerprint(spec_dir)) not in seen:
                seen.add(version)
                for item, folder in tree.folder_ids(spec_dir).items():
                    items.setdefault(item, {}).setdefault(folder, tip)
        return items
