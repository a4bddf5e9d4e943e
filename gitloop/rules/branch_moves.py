"""The two ways in which a protected branch moves: a merge into it, and a push to it. Both end in the merge rule."""

from gitloop.cache import Cache
from gitloop.errors import Finding, as_command
from gitloop.git import ancestry
from gitloop.git.branches import Tip
from gitloop.git.merging import merge_trees
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.rules.merge import Terms, merge_rule
from gitloop.rules.ranges.checker import RangeChecker, adoption_in, changes_policy_on_the_way, merged
from gitloop.rules.ranges.line import Line
from gitloop.rules.ruling import RuleKind, Ruling, per_path
from gitloop.trust.base import base_at, branch_tip, has_policy, last_with_policy

_RECENT = 500


def judge_merge(repo: Repository, base: Tip, tip: Oid, terms: Terms) -> Ruling:
    """What merging `tip` into the base would land."""
    repo = repo.overlay
    if base.commit is None or ancestry.is_ancestor(repo, base.commit, tip):
        return _ahead(repo, base, Line.between(repo, base.commit, tip), tip, tip, terms)
    fork = ancestry.merge_base(repo, base.commit, [tip])  # says so if the clone is too shallow to merge in
    result = merged(repo, base.commit, tip)
    if result is None:
        return _conflicting(repo, base, tip, terms)
    ruling = _ahead(repo, base, Line(repo, base.commit, [result], {result: [tip]}), tip, result, terms)
    return _with_merge_first(ruling, base, Tree.of(repo, fork), Tree.of(repo, tip))


def judge_advance(repo: Repository, old: Tip, new: Oid, terms: Terms, *, is_base: bool) -> Ruling:
    """What moving a branch from `old` to its descendant `new` would land, cut as `audit` will cut it."""
    repo = repo.overlay
    line = Line.between(repo, old.commit, new)
    if not last_with_policy(repo, old.commit):
        return _before_the_policy(repo, old, line, new, terms, first_push=is_base)
    ruling = RangeChecker(repo, terms, base=old).ruling(line) or merge_rule(repo, old, new, terms)
    if ruling.ok:
        passes_only_as_a_whole = _would_confuse_an_audit(repo, line, terms)
    else:
        passes_only_as_a_whole = len(line) > 1 and judge_merge(repo, old, new, terms).ok
    if not passes_only_as_a_whole:
        return ruling
    message = "the change passes as a whole, but `gitloop audit` would find a breach among these commits"
    hint = "land it as one commit: `gitloop land`, from a branch; or use `git pull --rebase` in place of a merge"
    return ruling._replace(findings=(Finding("history-unclear", message, hint=hint), *ruling.findings))


def judge_latest(repo: Repository, tip: Oid, terms: Terms) -> Ruling | None:
    """The ruling on the last stretch of a branch, which is what there is to check on the base itself."""
    line = Line.between(repo.overlay, None, tip, f"--max-count={_RECENT}")
    landings = [index for index in range(len(line) - 1) if line.closings[index]]
    if len(landings) >= 3:
        line = line.part(landings[-3] + 1)
    stretches = list(RangeChecker(line.repo, terms, dated=True).stretches(line))
    return stretches[-1].ruling if stretches else None


def _ahead(repo: Repository, base: Tip, line: Line, tip: Oid, result: Oid, terms: Terms) -> Ruling:
    """As one change, unless the policy changes on the way. A history that fails as one may pass step by step."""
    if not last_with_policy(repo, base.commit):
        return _before_the_policy(repo, base, line, result, terms, first_push=False)
    whole = merge_rule(repo, base, result, terms)
    changes_policy = changes_policy_on_the_way(whole.base, tip)
    if not (changes_policy or (whole.findings and _has_steps(line))):
        return whole
    stepwise = RangeChecker(repo, terms, as_merge=True, base=base).ruling(line)
    assert stepwise
    stepwise = stepwise._replace(base=stepwise.base._replace(name=base.name))
    if not stepwise.findings:
        return stepwise if whole.findings else whole

    if not whole.findings:
        # The whole passes. That is outweighed only if the steps fail because the policy changed.
        unchanged = RangeChecker(repo, terms.under(base.commit), as_merge=True).ruling(line)
        if unchanged is None or unchanged.findings:
            return whole
    if terms.pending:
        return stepwise  # on a protected branch the earlier commits have landed, if only in this clone
    is_under_a_later_policy = stepwise.base.policy_id != whole.base.policy_id
    if whole.findings and not is_under_a_later_policy:
        return whole
    return _with_policy_first(stepwise, base, tip)


def _has_steps(line: Line) -> bool:
    return len(line) > 0 and (any(line.closings[:-1]) or any(line.sides.values()))


def _with_policy_first(ruling: Ruling, base: Tip, tip: Oid) -> Ruling:
    """People sign under the base's policy, so what fails under the branch's own is mended once that has landed."""
    repo, passed = ruling.base.tree.repo, ruling.base.commit
    if passed is None or passed == base.commit:
        return ruling  # no part of it passes by itself
    if not ancestry.is_ancestor(repo, passed, tip):
        passed = ancestry.parents(repo, passed)[-1]  # it is a trial merge of that commit
    hint = f"the commits up to {passed[:12]} pass, and change the policy: land them first, as with "
    hint += f"`gitloop land {passed[:12]}`, and then mend the rest"
    return ruling._replace(findings=tuple(finding._replace(hint=hint) for finding in ruling.findings))


def _before_the_policy(repo: Repository, base: Tip, line: Line, tip: Oid, terms: Terms, *, first_push: bool) -> Ruling:
    """The base has never had a policy. If the line brings one, each later part answers to the policy there by then."""
    adoption = adoption_in(line)
    if adoption is None:
        return merge_rule(repo, base, tip, terms)
    commit, trunk = line.commits[adoption], branch_tip(repo, terms.branch)
    # Only the base branch's own line counts: a side commit of a landed change can hold any policy.
    on_trunk = first_push
    if not first_push and trunk and trunk.commit:
        on_trunk = ancestry.meeting_point(repo, commit, trunk.commit) == commit
    if not on_trunk and trunk and last_with_policy(repo, trunk.commit):
        # A branch from before the policy answers to the base branch's, not to one that the line brings.
        return merge_rule(repo, base, tip, terms)
    ruling = RangeChecker(repo, terms, base=base).ruling(line, forgive_before_policy=on_trunk or base.commit is None)
    assert ruling
    return ruling


def _would_confuse_an_audit(repo: Repository, line: Line, terms: Terms) -> bool:
    """After `git pull`, the old tip is a second parent, and the pusher's own commits become the branch's history."""
    if line.start is None or not line.commits:
        return False
    old, new = line.start, line.commits[-1]
    if ancestry.parents(repo, line.commits[0])[0] == old:
        return False
    fork = ancestry.meeting_point(repo, new, old)
    if fork is None or not has_policy(Tree.of(repo, fork)):
        return True

    def passes(tip: Oid) -> bool:
        ruling = RangeChecker(repo, terms, dated=True).ruling(Line.along(repo, fork, tip))
        return ruling is None or ruling.ok

    return not passes(new) and passes(old)


def _conflicting(repo: Repository, base: Tip, tip: Oid, terms: Terms) -> Ruling:
    assert base.commit
    found = base_at(repo, terms.branch, base, Tree.of(repo, tip), Cache(None))
    hint = f"run {as_command('git', 'merge', base.name)} on the branch, resolve it, and have the result approved"
    paths = merge_trees(repo, base.commit, tip).conflicts
    findings = per_path("merge-conflict", paths, lambda path: f"{path} conflicts with {base.name}", hint)
    return Ruling(RuleKind.MERGE, found, tuple(findings))


def _with_merge_first(ruling: Ruling, base: Tip, fork: Tree, tip: Tree) -> Ruling:
    """A person signs the branch's own files. Where the base has moved on, signing them again may change nothing."""
    result, merge = ruling.result, as_command("git", "merge", base.name)
    now = Tree.of(fork.repo, base.commit)

    def hinted(finding: Finding) -> Finding:
        path = finding.path or ""
        if result and finding.hint and (result.entry(path), now.entry(path)) != (tip.entry(path), fork.entry(path)):
            return finding._replace(hint=f"{base.name} has moved on, so run {merge} first; then {finding.hint}")
        return finding

    return ruling._replace(findings=tuple(map(hinted, ruling.findings)))
