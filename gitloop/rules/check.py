"""`check`: the rule that the options ask for."""

from collections.abc import Sequence
from enum import StrEnum

from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError
from gitloop.git.ancestry import commits, is_ancestor
from gitloop.git.branches import Tip
from gitloop.git.index import staged_files
from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.snapshot import Tree
from gitloop.loops.team_hooks import HOOKS_FOLDER
from gitloop.rules.ruling import RuleKind, Ruling
from gitloop.trust.base import Base, branch_tip, has_policy
from gitloop.trust.layout import Address, is_record_path
from gitloop.verdict import parallel
from gitloop.verdict.find_base import base_branch, find_base, named_tip, protected_tips
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, Status


class FailOn(StrEnum):
    """What fails an item: any unmet gate, or only a blocked one that the pointer is past."""

    UNMET = "unmet"
    BLOCK = "block"


def check_items(judge: Judge, addresses: Sequence[Address], fail_on: FailOn, *, recompute: bool) -> Ruling:
    if not addresses:
        hint = "start one with `gitloop start ITEM`, or set `specDir`"
        raise GitloopError("nothing-judged", f"there is no work item in {judge.policy.spec_dir}/ to check", hint=hint)
    verdicts = parallel.verdicts(judge, addresses)
    findings = []
    for verdict in verdicts:
        why = _why_unmet(verdict, fail_on)
        if why:
            hint = f"see `gitloop next {verdict.address.arguments}`"
            findings.append(Finding("item-unmet", f"{verdict.id} {why}", verdict.folder, hint=hint))
    if not recompute:
        # An archived item is reported by its outcome. Its gates are history, for those who ask.
        verdicts = [verdict._replace(nodes=()) if verdict.archived_unfinished else verdict for verdict in verdicts]
    return Ruling(RuleKind.ITEMS, judge.base, tuple(findings), items=tuple(verdicts))


def check_merge(
    repo: Repository, revision: str | None, tip: Oid | None, *, tests_run: bool, runs_its_hooks: bool = True
) -> Ruling:
    """The merge rule against a base. With none named and nothing ahead of the base, on its last stretch.

    Without `runs_its_hooks`, a team's hooks that the change adds or edits are not run, and what needs them is refused.
    """
    # Checking items, which is the usual case, should not wait for these.
    from gitloop.rules.branch_moves import judge_latest, judge_merge
    from gitloop.rules.branch_tips import BranchTips
    from gitloop.rules.merge import Terms
    from gitloop.rules.new_branches import judge_new_branch

    if tip is None:
        raise GitloopError("nothing-judged", "there is no commit to check", hint="commit first, or use --staged")
    tree = Tree.of(repo, tip)
    name = base_branch(repo, tree, Cache(None))
    terms = Terms(name, BranchTips(repo, name), reads_receipts=not tests_run)
    if not runs_its_hooks:
        terms = terms._replace(only_hooks=_landed_hooks(repo, name, revision, tip))
    if revision is None:
        against = _own_base(repo, find_base(repo, tree, Cache(None)))
        is_on_the_base = against.commit is not None and is_ancestor(repo, tip, against.commit)
        latest = judge_latest(repo, tip, terms) if is_on_the_base else None
        return latest or judge_merge(repo, against, tip, terms)
    against = named_tip(repo, revision)
    if against.commit is None and _starts_another_branch(repo, tip, name):
        base = find_base(repo, tree, Cache(None))
        others = [other for other in protected_tips(base).values() if other.commit != tip]
        return judge_new_branch(repo, base, others, tip, terms)
    return judge_merge(repo, against, tip, terms)


def naming_staged_records(repo: Repository, refusal: Ruling) -> Ruling:
    """Only commits are judged, so the findings' own hints would ask for a signature that has been given."""
    if not any(is_record_path(refusal.base.policy, path) for path in staged_files(repo)):
        return refusal
    hint = "a signed record is staged, and only commits are judged: commit it, and check again"
    return refusal._replace(findings=tuple(finding._replace(hint=hint) for finding in refusal.findings))


def _landed_hooks(repo: Repository, branch: str, revision: str | None, tip: Oid) -> frozenset[str | None]:
    """The fingerprint of each state that the team's hooks have had on the base's own line.

    The base branch stands in for a base with no history, and where it holds the change already, as after a push.
    """
    landed = named_tip(repo, revision).commit if revision is not None else None
    trunk = branch_tip(repo, branch)
    if trunk and trunk.commit and (landed is None or is_ancestor(repo, tip, trunk.commit)):
        landed = trunk.commit
    edits = commits(repo, "--first-parent", landed, "--", literal(HOOKS_FOLDER)) if landed else []
    return frozenset([None, *(Tree.of(repo, commit).fingerprint(HOOKS_FOLDER) for commit in edits)])


def _own_base(repo: Repository, base: Base) -> Tip:
    """A protected branch that is checked out answers to its own upstream."""
    branch = repo.branch()
    if branch and base.protects(branch):
        return branch_tip(repo, branch) or base.tip
    return base.tip


def _starts_another_branch(repo: Repository, tip: Oid, branch: str) -> bool:
    """With no previous tip, a commit that the base branch has left behind is the start of another branch."""
    trunk = branch_tip(repo, branch)
    if trunk is None or trunk.commit is None or not has_policy(Tree.of(repo, trunk.commit)):
        return False
    return not is_ancestor(repo, trunk.commit, tip)


def _why_unmet(verdict: ItemVerdict, fail_on: FailOn) -> str | None:
    if verdict.findings:
        return "cannot be read"
    if fail_on is FailOn.UNMET:
        if verdict.complete:
            return None
        return f"was archived as {verdict.archived}" if verdict.archived else f"has not passed {verdict.current}"
    if verdict.state_found:
        blocked = verdict.blocked_behind(forces=False)
    else:
        blocked = [node for node in verdict.nodes if node.status is Status.BLOCK]
    return f"is blocked at {blocked[0].id}" if blocked else None
