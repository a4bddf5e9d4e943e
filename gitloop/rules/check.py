"""`check`: the rule that the options ask for."""

from collections.abc import Sequence

from gitloop.errors import Finding, GitloopError
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.layout import Address
from gitloop.verdict import parallel
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, Status


def check_items(judge: Judge, addresses: Sequence[Address], fail_on: str, *, recompute: bool) -> Ruling:
    if not addresses:
        hint = "start one with `gitloop start ITEM`, or set `specDir`"
        raise GitloopError("nothing-judged", f"there is no work item in {judge.policy.spec_dir}/ to check", hint=hint)
    verdicts = parallel.verdicts(judge, addresses)
    findings = [
        Finding(
            "item-unmet", f"{verdict.id} {why}", verdict.folder, hint=f"see `gitloop next {verdict.address.arguments}`"
        )
        for verdict in verdicts
        if (why := _why_unmet(verdict, fail_on))
    ]
    if not recompute:
        # An archived item is reported by its outcome. Its gates are history, for those who ask.
        verdicts = [verdict._replace(nodes=()) if verdict.archived_unfinished else verdict for verdict in verdicts]
    return Ruling(RuleKind.ITEMS, judge.base, tuple(findings), items=tuple(verdicts))


def check_merge(repo: Repository, revision: str | None, tip: Oid | None, *, tests_run: bool) -> Ruling:
    """The merge rule against a base. With none named and nothing ahead of the base, on its last stretch."""
    from gitloop.cache import Cache
    from gitloop.git.ancestry import is_ancestor
    from gitloop.rules.branch_moves import judge_latest, judge_merge
    from gitloop.rules.branch_tips import BranchTips
    from gitloop.rules.merge import Terms
    from gitloop.rules.new_branches import judge_new_branch
    from gitloop.trust.base import branch_tip, has_policy
    from gitloop.verdict.find_base import base_branch, find_base, named_tip, protected_tips

    if tip is None:
        raise GitloopError("nothing-judged", "there is no commit to check", hint="commit first, or use --staged")
    tree = Tree.of(repo, tip)
    name = base_branch(repo, tree, Cache(None))
    terms = Terms(name, BranchTips(repo, name), reads_receipts=not tests_run)
    if revision is None:
        base, branch = find_base(repo, tree, Cache(None)), repo.branch()
        against = (branch_tip(repo, branch) if branch and base.protects(branch) else None) or base.tip
        on_base = against.commit is not None and is_ancestor(repo, tip, against.commit)
        return (judge_latest(repo, tip, terms) if on_base else None) or judge_merge(repo, against, tip, terms)
    against, trunk = named_tip(repo, revision), branch_tip(repo, terms.branch)
    # With no previous tip, a commit that the base branch has left behind is the start of another branch.
    is_governed = trunk and has_policy(Tree.of(repo, trunk.commit))
    if against.commit is None and trunk and trunk.commit and is_governed and not is_ancestor(repo, trunk.commit, tip):
        base = find_base(repo, tree, Cache(None))
        others = [other for other in protected_tips(base).values() if other.commit != tip]
        return judge_new_branch(repo, base, others, tip, terms)
    return judge_merge(repo, against, tip, terms)


def _why_unmet(verdict: ItemVerdict, fail_on: str) -> str | None:
    if verdict.findings:
        return "cannot be read"
    if fail_on == "unmet":
        unfinished = f"was archived as {verdict.archived}" if verdict.archived else f"has not passed {verdict.current}"
        return None if verdict.complete else unfinished
    blocked = (
        verdict.blocked_behind(forces=False)
        if verdict.state_found
        else [n for n in verdict.nodes if n.status is Status.BLOCK]
    )
    return f"is blocked at {blocked[0].id}" if blocked else None
