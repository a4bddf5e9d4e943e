"""Judges what is about to be committed. This is the path of every commit, so it imports little."""

from gitloop.cache import Cache
from gitloop.enforce.commit import commit_rule
from gitloop.enforce.ruling import Ruling
from gitloop.errors import Finding
from gitloop.git.changes import begin_merge_bases, next_parents, own_changes
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.graph.judge import Judge
from gitloop.trust.base import base_at, branch_tip, find_base

NO_POLICY = Finding("no-policy", "no policy is committed yet, so nothing is enforced", hint="commit .gitloop/")


def judge_staged(repo: Repository, tree: Tree, cache: Cache, revision: str | None = None) -> Ruling:
    """The commit rule; on a protected branch, the merge rule."""
    base, branch = find_base(repo, tree, cache, revision), repo.branch()
    if not base.adopted:
        return Ruling("commit", base, notices=(NO_POLICY,))
    heads = next_parents(repo)
    if branch and base.protects(branch):
        from gitloop.enforce.merge import merge_rule

        own = branch_tip(repo, branch) if branch != base.branch and revision is None else None
        base = base_at(repo, base.branch, own or base.tip, tree, Cache(None))
        return merge_rule(Judge(base, tree, heads, Cache(None), pending=True))
    judge = Judge(base, tree, heads, cache, pending=True)
    if base.commit and repo.is_warm:
        begin_merge_bases(repo, base.commit, heads)
    return commit_rule(judge, own_changes(tree, [Tree.of(repo, commit) for commit in heads]), branch)
