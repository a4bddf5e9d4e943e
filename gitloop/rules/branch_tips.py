"""What a repository's branches hold of each work item."""

from collections.abc import Sequence
from functools import cached_property

from gitloop.git import ancestry, changes
from gitloop.git.branches import Tip, every_branch
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.base import branch_tip
from gitloop.trust.layout import RECORDS
from gitloop.trust.policy import Policy


class BranchTips:
    """Local and fetched branches, and `also` those that a push is about to make. Read once, for a whole audit."""

    def __init__(self, repo: Repository, base_branch: str, also: Sequence[Tip] = ()) -> None:
        self._repo, self._base_branch, self._also = repo, base_branch, also
        self._by_spec_dir: dict[str, dict[str, dict[str | None, Tip]]] = {}

    def holding(self, policy: Policy, item: str) -> list[Tip]:
        """One commit for each version of an item's folder: a branch's tip, or one of its own that added a record.

        So a commit that takes a record off a branch again, which needs no force-push, hides nothing.
        """
        if policy.spec_dir not in self._by_spec_dir:
            self._by_spec_dir[policy.spec_dir] = self._index(policy)
        return list(self._by_spec_dir[policy.spec_dir].get(item, {}).values())

    @cached_property
    def _tips(self) -> list[Tip]:
        return [*(branch.tip for branch in every_branch(self._repo)), *self._also]

    @cached_property
    def _own_commits(self) -> list[Oid]:
        """Those of the base branch were looked at as they landed."""
        base = branch_tip(self._repo, self._base_branch)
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
        edits = changes.commit_deltas(self._repo, self._own_commits if self._tips else [], policy.spec_dir)
        recorded = ((commit, policy.item_of(d.path)) for commit, d in edits if d.new and f"/{RECORDS}/" in d.path)
        for commit, owner in dict.fromkeys(recorded):
            if owner:
                version = Tree.of(self._repo, commit).fingerprint(f"{policy.spec_dir}/{owner}")
                items.setdefault(owner, {}).setdefault(version, Tip(f"the commit {commit[:12]} of a branch", commit))
        return items
