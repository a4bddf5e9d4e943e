"""Where a batch's task began, and the base from which its change is its own."""

from gitloop.git import ancestry, searching
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.trust.base import Base
from gitloop.trust.layout import CHARTER, Address, branch_item, has_closing_record
from gitloop.trust.policy import Policy


def task_fork(repo: Repository, policy: Policy, item: str, tip: Oid) -> Oid | None:
    """What the item's first commit rests on. None until it has one."""
    first = searching.added_by(repo, tip, f"{policy.spec_dir}/{item}/{CHARTER}")
    return next(iter(ancestry.parents(repo, first)), None) if first else None


def base_for_task(base: Base, tip: Oid | None, branch: str | None) -> Base:
    """A task that rests on other tasks' branches is read, and signed, without their changes.

    The policy is still the base's. The merge rule never asks this: it compares with the base itself, so what lies
    beneath the task needs an approval of its own.
    """
    repo, item = base.tree.repo, branch_item(base.policy, branch)
    if not (item and tip and base.commit):
        return base
    folder = Address(item).folder(base.policy)
    if not Tree.of(repo, tip).entry(f"{folder}/{CHARTER}") or has_closing_record(base.tree, folder):
        return base
    fork = task_fork(repo, base.policy, item, tip)
    if fork is None or fork == base.commit:
        return base
    shared = ancestry.merge_bases(repo, base.commit, [tip])
    has_nothing_newer_of_the_base = all(one != fork and ancestry.is_ancestor(repo, one, fork) for one in shared)
    return starting_at(base, fork) if has_nothing_newer_of_the_base else base


def starting_at(base: Base, fork: Oid) -> Base:
    return base._replace(commit=fork, tree=Tree.of(base.tree.repo, fork))
