"""A quick look for items that this worktree lacks. It reads folder names, and judges nothing."""

from typing import NamedTuple

from gitloop.git.branches import Branch, every_branch
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import command_to_reach
from gitloop.trust.layout import Address, is_own_branch
from gitloop.trust.policy import is_item_id
from gitloop.verdict.judge import Judge


class Elsewhere(NamedTuple):
    item: str
    branch: Branch

    def hint(self, repo: Repository) -> str:
        switch = command_to_reach(repo, self.branch.name)
        return f"it is on {self.branch.tip.name}: `gitloop review {self.item}` reads it, and {switch} takes it up"


def items_elsewhere(judge: Judge) -> list[Elsewhere]:
    """Each once: on the branch that is named for it if there is one, and on a local branch before a fetched one."""
    repo, specs, base = judge.change.repo, judge.policy.spec_dir, judge.base
    branches = every_branch(repo, f"--no-merged={base.commit}") if base.commit else []
    known = {*judge.snapshot.folders(specs), *base.tree.folders(specs)} if branches else set()
    copies = [
        Elsewhere(item, branch)
        for branch in branches
        if not base.protects(branch.name)
        for item in Tree.of(repo, branch.tip.commit).folder_ids(specs).keys() - known
        if is_item_id(item)
    ]

    def rank(one: Elsewhere) -> tuple[str, bool, bool]:
        return one.item, not is_own_branch(judge.policy, Address(one.item), one.branch.name), one.branch.is_fetched

    copies.sort(key=rank)
    return list({one.item: one for one in reversed(copies)}.values())[::-1]
