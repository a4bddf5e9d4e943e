"""A work branch that was cut from another protected branch than the base answers to that one."""

from collections.abc import Callable, Sequence

from gitloop.cache import Cache
from gitloop.git import ancestry
from gitloop.git.repository import Oid
from gitloop.rules.ruling import Ruling
from gitloop.trust.base import Base, base_at
from gitloop.verdict.find_base import protected_tips


def on_some_base(base: Base, heads: Sequence[Oid], rule: Callable[[Base], Ruling]) -> Ruling:
    """The commit rule against the base; if that refuses, against each protected branch that the work could be for.

    An item that has landed on the base covers nothing more there, and is new to a release branch.
    """
    ruling = rule(base)
    if not (ruling.findings and base.policy.protected.written and base.commit and heads):
        return ruling
    repo = base.tree.repo
    fork = ancestry.merge_base(repo, base.commit, heads)
    for tip in protected_tips(base).values():
        if fork and tip.commit and ancestry.is_ancestor(repo, fork, tip.commit):
            other = rule(base_at(repo, base.branch, tip, base.policy_files, Cache(None)))
            if not other.findings:
                return other
    return ruling
