"""The merge rule: whether one tree may follow another on a protected branch."""

from collections.abc import Mapping
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.errors import Finding, InputError, Refusal, as_command
from gitloop.git.ancestry import is_shallow, shallow_clone
from gitloop.git.branches import Tip
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.loops.team_hooks import HOOKS_FOLDER
from gitloop.rules.branch_tips import BranchTips
from gitloop.rules.commit import (
    SIGNOFF_HINT,
    code_findings,
    integrity_findings,
    is_code,
    responsible,
    restoring,
    set_up_notice,
)
from gitloop.rules.left_behind import left_behind_findings
from gitloop.rules.ruling import RuleKind, Ruling, per_path
from gitloop.trust.base import THIS_CHANGE, Base, base_at, has_policy, last_with_policy, read_policy
from gitloop.trust.layout import is_record_path
from gitloop.trust.policy import CONFIG_PATH, POLICY_DIR
from gitloop.trust.set_up import beyond_set_up
from gitloop.trust.signed_change import find_unsigned, landing
from gitloop.verdict.judge import Judge, JudgeOptions
from gitloop.verdict.missing_owners import missing_owners
from gitloop.verdict.result import ItemVerdict
from gitloop.verdict.signoff_bounds import beyond_signoffs

_RULES = (
    "signatures", "enforce", "exempt", "guard", "afk", "approval", "gates", "owners", "codeowners",
    "codeowners_path", "codeowners_sections", "robots", "signoff",
)  # fmt: skip


class Terms(NamedTuple):
    """The circumstances of a ruling. None of them is a verdict, or anything that was computed earlier."""

    branch: str
    """The name of the base branch."""
    tips: BranchTips
    reads_receipts: bool = False
    """For a `check` that runs no tests. A receipt proves nothing, so nothing that moves a branch asks for one."""
    runs_team_code: bool = True
    only_hooks: frozenset[str | None] | None = None
    """If given, a team's hooks run only where their folder has one of these fingerprints."""
    pending: bool = False
    """The result is a commit that is being made."""
    past: bool = False
    """The base is a step in some history, on which today's base branch has no say."""
    landed_at: int | None = None
    """When the result landed, if not now. Keys must have been valid then, and later decisions are only reported."""
    signers_of: Oid | None = None
    """A commit whose list of signers is used in place of the base's."""
    rules_of: Oid | None = None
    """The same, for the settings that say what needs whose approval. Nothing of that commit is run."""

    def under(self, commit: Oid | None) -> "Terms":
        return self._replace(signers_of=commit, rules_of=commit)


def merge_rule(repo: Repository, base: Tip, result: Oid, terms: Terms) -> Ruling:
    """`result` is a commit with the tree that would land. Its ancestry explains nothing: it is compared with `base`.

    The rule reads the policy and makes its judge itself, so no caller can hand it anything from a cache.
    """
    tree = Tree.of(repo, result)
    found = _base(repo, base, tree, terms)
    ruling = Ruling(RuleKind.MERGE, found, result=tree)
    unsigned = find_unsigned(found, result, terms.landed_at)
    if unsigned.malformed:
        return ruling.adding(_bad_trees(unsigned.malformed))

    withholds_hooks = (
        terms.only_hooks is not None and found.policy_files.fingerprint(HOOKS_FOLDER) not in terms.only_hooks
    )
    runs_team_code = terms.runs_team_code and not withholds_hooks
    options = JudgeOptions(
        tests_run=not terms.reads_receipts, runs_team_code=runs_team_code, own_key=False, moment=terms.landed_at
    )
    judge = Judge(landing(found, result), Cache(None), options)
    if terms.landed_at is not None:
        ruling = ruling._replace(judges=(judge,))
    ruling = ruling.adding(*left_behind_findings(judge, terms.tips, terms.landed_at))
    if not judge.change.deltas():
        return ruling.adding(notices=[Finding("empty-change", f"nothing differs from {base.name}")])

    verdicts = [judge.verdict(address) for address in judge.change.carried]
    closed = [verdict for verdict in verdicts if verdict.closed and not verdict.landed]
    unseen = [verdict for verdict in closed if _skips_its_approval(verdict)]
    uncovered = sorted({*unsigned.paths, *_uncovered_by_loops(judge, skipped=bool(unseen))})
    earlier = [Delta(path, held, None) for _, (path, _, held) in judge.change.item_history]

    findings = [*_lost_policy(found, tree), *_forgotten_items(found, tree), *_unapproved(judge, uncovered, verdicts)]
    findings += integrity_findings(
        judge, verdicts, judge.change.deltas(), forces=False, earlier=earlier, committed=not terms.pending
    )
    for verdict in closed:
        findings += _unfinished(verdict, verdicts)
    findings += beyond_signoffs(judge.change, judge.closings, {one.address: one.loop for one in closed}, judge.item)
    if all(verdict.complete for verdict in closed):
        findings += _owners_to_ask(judge, uncovered, verdicts)

    notices = [notice for verdict in verdicts for notice in verdict.notices]
    notices += [*set_up_notice(judge), *map(_skip_notice, unseen)]
    reported = set(findings)
    ruling = ruling._replace(items=tuple(verdicts)).adding(findings, [one for one in notices if one not in reported])
    if withholds_hooks:
        _refuse_if_it_needed_hooks(ruling)
    if not ruling.findings:
        return ruling
    from gitloop.rules.recovery import naming_a_recovery  # a commit on the base should not wait for it

    return naming_a_recovery(ruling, result)


def _refuse_if_it_needed_hooks(ruling: Ruling) -> None:
    """This ends the check. As a finding it would let another cut of the history pass, which the hooks might not."""
    if not ruling.ok and any((one.rule, one.path) == ("bad-hook", HOOKS_FOLDER) for one in ruling.findings):
        message = (
            "work in this change answers to hooks that the change itself brings, and this check does not run those"
        )
        hint = f"land the commits that change {HOOKS_FOLDER}/ first, in a pull request of their own"
        raise Refusal("hook-not-landed", message, hint=hint)


def _base(repo: Repository, tip: Tip, result: Tree, terms: Terms) -> Base:
    base = base_at(repo, terms.branch, tip, result, Cache(None), past=terms.past)
    if base.policy_from == THIS_CHANGE and tip.commit and is_shallow(repo) and not terms.pending:
        raise shallow_clone(f"the history that shows whether {tip.name} had a policy before")
    if terms.rules_of:
        rules = read_policy(Tree.of(repo, terms.rules_of), Cache(None))
        base = base._replace(policy=base.policy._replace(**{name: getattr(rules, name) for name in _RULES}))
    if other := terms.signers_of:
        base = base._replace(signer_files=Tree.of(repo, other), policy_from=other[:12])
    return base


def _bad_trees(faults: Mapping[str, str]) -> list[Finding]:
    hint = "no git command writes such a tree; make the commit again from its files"
    return [Finding("bad-tree", f"the folder {path} {fault}", path, hint=hint) for path, fault in faults.items()]


def _lost_policy(base: Base, tree: Tree) -> list[Finding]:
    last = last_with_policy(tree.repo, base.commit) if base.lost_policy and not has_policy(tree) else None
    if last is None:
        return []
    message = f"{base.name} had a policy until {last[:12]}, and has no {CONFIG_PATH} now"
    hint = f"put it back with {restoring(last, [POLICY_DIR])}, and have that signed off; "
    hint += "to retire gitloop, run `gitloop uninstall`, which says how"
    return [Finding("policy-missing", message, CONFIG_PATH, hint=hint)]


def _forgotten_items(base: Base, tree: Tree) -> list[Finding]:
    """An item is known to have landed by its folder. With none in a new `specDir`, its approval would count again."""
    if not has_policy(base.tree) or not has_policy(tree) or tree.entry(CONFIG_PATH) == base.tree.entry(CONFIG_PATH):
        return []
    try:
        old, new = base.policy.spec_dir, read_policy(tree, Cache(None)).spec_dir
    except InputError:
        return []  # a policy that does not load is refused for that
    names = base.tree.files(old) if old != new else {}
    records = [name for name in names if is_record_path(base.policy, f"{old}/{name}")]
    if all(tree.entry(f"{new}/{name}") == base.tree.entry(f"{old}/{name}") for name in records):
        return []
    copy = as_command("git", "read-tree", "-u", f"--prefix={new}/", f"{base.commit}:{old}")
    message = f"`specDir` moves to {new}, which lacks the records that {old} has"
    return [Finding("items-not-moved", message, CONFIG_PATH, hint=f"copy the items with {copy}, and sign that off too")]


def _skips_its_approval(verdict: ItemVerdict) -> bool:
    return verdict.complete and bool(verdict.closing_gate) and verdict.node(verdict.closing_gate).declared


def _skip_notice(verdict: ItemVerdict) -> Finding:
    why = verdict.node(verdict.closing_gate).note
    return Finding("approval-skipped", f"{verdict.id} lands with no approval of its change: {why}")


def _uncovered_by_loops(judge: Judge, *, skipped: bool) -> list[str]:
    paths = beyond_set_up(judge.change, judge.closings.uncovered())
    if skipped:
        return [path for path in paths if not judge.closings.unsigned.allows_under_a_skip(path)]
    return paths


def _unapproved(judge: Judge, uncovered: list[str], verdicts: list[ItemVerdict]) -> list[Finding]:
    """A finding for every path, after whatever says that its item is not yet open for code."""
    changed = {delta.path: delta for delta in judge.change.deltas()}
    code = [path for path in uncovered if path not in changed or is_code(judge, changed[path])]
    findings = code_findings(judge, code, verdicts, None, forces=False)
    hint = None if findings else _how_to_approve(verdicts, has_code=bool(code))

    def say(path: str) -> str:
        if path in changed:
            return f"{path} has a change that no approval covers"
        return f"{path} lacks its approved change"

    return findings + per_path("unapproved-change", uncovered, say, hint)


def _owners_to_ask(judge: Judge, uncovered: list[str], verdicts: list[ItemVerdict]) -> list[Finding]:
    """Where no item's last gate has said so."""
    items = responsible(verdicts, None)
    command = f"`gitloop approve {items[-1].address.arguments}`" if items else '`gitloop signoff -m "why"`'
    return [owners.finding(command) for owners in missing_owners(judge.policy, uncovered, ())]


def _how_to_approve(verdicts: list[ItemVerdict], *, has_code: bool) -> str:
    pull_requests = [one for one in verdicts if one.address.pr and not one.address.pr_repo and not one.landed]
    owners = pull_requests or responsible(verdicts, None)
    if not has_code and not any(owner.closed for owner in owners):
        return 'it lands with its item\'s last approval; to land it now, a person runs `gitloop signoff -m "why"`'
    if owners:
        return f"a person reviews it with `gitloop approve {owners[-1].address.arguments}`"
    return SIGNOFF_HINT


def _unfinished(verdict: ItemVerdict, verdicts: list[ItemVerdict]) -> list[Finding]:
    """An item lands with its closing record and is never judged again, so it must be complete by then."""
    untrusted = [notice for notice in verdict.notices if notice.rule == "untrusted-record"]
    if untrusted and not verdict.pointer:
        hint = f"take it out with {as_command('git', 'rm', '-r', f':/{verdict.folder}')}; then, {SIGNOFF_HINT}"
        message = f"{verdict.id} is a sign-off that does not count"
        return [Finding("incomplete-item", message, verdict.folder, hint=hint), *untrusted]
    if not verdict.complete:
        causes = verdict.findings or verdict.node(verdict.current).findings
        message = f"{verdict.id} has a closing record, but {verdict.current or 'it'} is unmet"
        return [Finding("incomplete-item", message, verdict.folder), *causes]
    if not verdict.address.pr:
        return []
    outer = next(other for other in verdicts if other.address == verdict.address.outer)
    if outer.opens_code(forces=False):
        return []
    unmet = outer.unmet(outer.code_position, forces=False)
    why = f"has not passed {unmet[0].id}" if unmet else "is not open for code"
    finding = Finding("code-before-gate", f"{verdict.id} cannot land: {outer.id} {why}", verdict.folder)
    return [finding, *(unmet[0].findings if unmet else ())]
