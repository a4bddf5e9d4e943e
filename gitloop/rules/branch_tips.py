"""What a repository's branches hold of each work item."""

from collections.abc import Sequence
from functools import cached_property

from gitloop.git import ancestry, changes
from gitloop.git.branches import Tip, every_branch
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.base import branch_tip
from gitloop.trust.layout import RECORDS, is_rename
from gitloop.trust.policy import Policy


class BranchTips:
    """Local and fetched branches, and `also` those that a push is about to make. Read once, for a whole audit."""

    def __init__(self, repo: Repository, base_branch: str, also: Sequence[Tip] = ()) -> None:
        self._repo, self._base_branch, self._also = repo, base_branch, also
        self._by_spec_dir: dict[str, dict[str, dict[str | None, Tip]]] = {}
        self._added: dict[str, list[tuple[Oid, Delta]]] = {}
        self._renames: dict[str, list[tuple[str, Tip]]] = {}

    def holding(self, policy: Policy, item: str) -> list[Tip]:
        """One commit for each version of an item's folder: a branch's tip, or one of its own that added a record.

        So a commit that takes a record off a branch again, which needs no force-push, hides nothing.
        """
        if policy.spec_dir not in self._by_spec_dir:
            self._by_spec_dir[policy.spec_dir] = self._index(policy)
        return list(self._by_spec_dir[policy.spec_dir].get(item, {}).values())

    def renames(self, policy: Policy) -> list[tuple[str, Tip]]:
        """The path and the holder of each file that is named as a `rename` record, the base branch's too."""
        if policy.spec_dir not in self._renames:
            added = self._added_records(policy)
            on_branches = [(delta.path, _of_a_branch(commit)) for commit, delta in added if is_rename(delta.path)]
            self._renames[policy.spec_dir] = [*self._renames_on_base(policy), *on_branches]
        return self._renames[policy.spec_dir]

    def _renames_on_base(self, policy: Policy) -> list[tuple[str, Tip]]:
        specs = Tree.of(self._repo, self._base.commit).fingerprint(policy.spec_dir) if self._base else None
        if not (self._base and specs):
            return []
        listing = ("diff-tree", "-r", "-z", "--name-only", self._repo.empty_tree, specs)
        names = self._repo.fields(*listing, "--", ":(top)*-rename.yaml")
        return [(f"{policy.spec_dir}/{name}", self._base) for name in names]

    @cached_property
    def _base(self) -> Tip | None:
        return branch_tip(self._repo, self._base_branch)

    @cached_property
    def _tips(self) -> list[Tip]:
        return [*(branch.tip for branch in every_branch(self._repo)), *self._also]

    @cached_property
    def _own_commits(self) -> list[Oid]:
        """Those of the base branch were looked at as they landed."""
        base = self._base
        revisions = ancestry.span(base.commit if base else None, [tip.commit for tip in self._tips if tip.commit])
        return [Oid(row) for row in self._repo.git("rev-list", "--stdin", stdin="\n".join(revisions).encode()).split()]

    def _index(self, policy: Policy) -> dict[str, dict[str | None, Tip]]:
        items: dict[str, dict[str | None, Tip]] = {}
        seen: set[str | None] = set()
        for tip in self._tips:
            tree = Tree.of(self._repo, tip.commit)
            if (version := tree.fingerprint(policy.spec_dir)) not in seen:
                seen.add(version)
                for item, folder in tree.folder_ids(policy.spec_dir).items():
                    items.setdefault(item, {}).setdefault(folder, tip)
        recorded = ((commit, policy.item_of(delta.path)) for commit, delta in self._added_records(policy))
        for commit, owner in dict.fromkeys(recorded):
            if owner:
                version = Tree.of(self._repo, commit).fingerprint(f"{policy.spec_dir}/{owner}")
                items.setdefault(owner, {}).setdefault(version, _of_a_branch(commit))
        return items

    def _added_records(self, policy: Policy) -> list[tuple[Oid, Delta]]:
        """What the branches' own commits wrote in folders of records."""
        if policy.spec_dir not in self._added:
            edits = changes.folder_deltas(self._repo, self._own_commits if self._tips else [], policy.spec_dir)
            self._added[policy.spec_dir] = [(commit, d) for commit, d in edits if d.new and f"/{RECORDS}/" in d.path]
        return self._added[policy.spec_dir]


def _of_a_branch(commit: Oid) -> Tip:
    return Tip(f"the commit {commit[:12]} of a branch", commit)
