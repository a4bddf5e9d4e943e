"""The commit rule. The merge rule is all of this, with forces ignored, and more."""

from collections.abc import Sequence

from gitloop.errors import Finding, as_command
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid
from gitloop.rules.ruling import RuleKind, Ruling, per_path
from gitloop.trust.base import THIS_CHANGE
from gitloop.trust.layout import Address, branch_item, is_append_only, is_record_path, owner_of
from gitloop.trust.set_up import beyond_set_up
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict

SIGNOFF_HINT = 'for a small change, a person runs `gitloop signoff -m "why"`; for more, `gitloop start ITEM`'


def commit_rule(judge: Judge, own: list[Delta], branch: str | None) -> Ruling:
    """`own` is what the commit brings that none of its parents had."""
    policy = judge.policy
    verdicts = verdicts_in_hand(judge, branch)
    paths = beyond_set_up(judge.change, [delta.path for delta in own if is_code(judge, delta)])
    code = code_findings(judge, paths, verdicts, branch)
    free = policy.free_branches.match(branch or "") and all(finding.rule == "no-work-item" for finding in code)
    ruling = Ruling(RuleKind.COMMIT, judge.base, items=tuple(verdicts)).adding(*(([], code) if free else (code, [])))
    touched = {policy.item_of(delta.path) for delta in own}
    edited = [verdict for verdict in verdicts if verdict.address.item in touched]
    stale = [f for v in edited for node in v.nodes for f in node.findings if f.rule == "stale-approval"]
    notices = [*(notice for v in edited for notice in v.notices), *stale, *set_up_notice(judge)]
    ruling = ruling.adding(integrity_findings(judge, verdicts, own, forces=True, committed=not judge.change.pending))
    return ruling.adding(notices=[notice for notice in notices if notice not in ruling.findings])


def is_code(judge: Judge, delta: Delta) -> bool:
    """Whether an edit needs a work item. One to an item's own folder is a draft, until that item has landed."""
    owner = owner_of(judge.policy, delta.path)
    if owner is None:
        return judge.policy.guards(delta.path)
    is_altered_record = delta.old and is_record_path(judge.policy, delta.path)  # which nothing can approve
    return (
        judge.change.has_landed_over(owner[0])
        and not is_altered_record
        and delta.new != judge.base.tree.entry(delta.path)
    )


def verdicts_in_hand(judge: Judge, branch: str | None) -> list[ItemVerdict]:
    named = Address(item) if (item := branch_item(branch)) else None
    own = [named] if named and named not in judge.change.carried and judge.change.exists(named) else []
    return [judge.verdict_without_code(address) for address in (*own, *judge.change.carried)]


def responsible(verdicts: Sequence[ItemVerdict], branch: str | None) -> list[ItemVerdict]:
    """The items that could answer for code: the branch's own, else any that the change carries."""
    live = [v for v in verdicts if not (v.landed or v.guest or v.archived_unfinished or v.address.pr)]
    return [v for v in live if v.id == branch_item(branch)] or live


def set_up_notice(judge: Judge) -> list[Finding]:
    message = "this change adds the policy, and is judged by it; check the signers that it lists"
    return [Finding("set-up", message)] if judge.base.policy_from == THIS_CHANGE else []


def code_findings(
    judge: Judge, paths: list[str], verdicts: Sequence[ItemVerdict], branch: str | None, *, forces: bool = True
) -> list[Finding]:
    items = responsible(verdicts, branch)
    if not paths or any(item.opens_code(forces=forces) for item in items):
        return []
    cycling = [item for item in items if any(node.has_cycle for node in item.nodes)]
    paths = [p for p in paths if judge.policy.is_policy(p) or not any(v.opens_path(p, forces=forces) for v in cycling)]
    if not paths:
        return []
    if not items:
        why, hint = _why_no_item(verdicts)
        return per_path("no-work-item", paths, lambda path: f"{path} changes with no work item{why}", hint)
    item = items[0]
    if item.findings:
        said = f"changes code, but {item.id} cannot be read"
        return [*per_path("code-before-gate", paths, lambda path: f"{path} {said}", None), *item.findings]
    gate = item.unmet(item.code_position, forces=forces)[0]
    if gate.has_cycle or (cycling and gate.id == item.closing_gate):
        said = f"is not a path of any cycle that {item.id} has reached"
        hint = "leave it out of this commit; a cycle writes only the `file-patterns` of its artefact type"
        return per_path("code-before-gate", paths, lambda path: f"{path} {said}", hint)
    said = f"changes code, but {item.id} has not passed {gate.id}"
    return [*per_path("code-before-gate", paths, lambda path: f"{path} {said}", None), *gate.findings]


def _why_no_item(verdicts: Sequence[ItemVerdict]) -> tuple[str, str]:
    """A remark on the item in hand that cannot answer for code, if there is one, and the way out."""
    for verdict in verdicts:
        if verdict.landed:
            return f" ({verdict.address.key} has landed, and covers nothing more)", SIGNOFF_HINT
        if verdict.archived_unfinished:
            force = f"gitloop force {verdict.address.arguments} --to NODE --reason TEXT"
            hint = f"a person takes {verdict.id} up again with `{force}`; or, {SIGNOFF_HINT}"
            return f" ({verdict.id} was archived as {verdict.archived}, and covers no code)", hint
    return "", SIGNOFF_HINT


def integrity_findings(
    judge: Judge,
    verdicts: Sequence[ItemVerdict],
    deltas: Sequence[Delta],
    *,
    forces: bool,
    committed: bool,
    earlier: Sequence[Delta] = (),
) -> list[Finding]:
    """What no change may do, whether or not it has code. `earlier` has what its own commits held, each as `old`."""
    findings: list[Finding] = []
    for verdict in verdicts:
        findings += verdict.findings
        for node in verdict.blocked_behind(forces=forces):
            message = f"{verdict.id} is past {node.id}, but that gate is blocked"
            findings += [Finding("gate-blocked", message), *node.findings]
    findings += _altered_records(judge)
    if grown := [d for d in (*deltas, *earlier) if is_append_only(judge.policy, d.path)]:
        from gitloop.rules.append_only import growth_findings

        findings += growth_findings(judge, grown, committed=committed)
    if any(judge.policy.is_policy(delta.path) for delta in deltas):
        from gitloop.loops.lint import lint_policy

        # A policy that does not load would, once it is the base's, stop every command.
        findings += lint_policy(judge.snapshot)
    return findings


def _altered_records(judge: Judge) -> list[Finding]:
    altered = [delta for delta in judge.change.deltas() if delta.old and is_record_path(judge.policy, delta.path)]
    if not (altered and judge.change.fork_commit):
        return []
    folders = sorted({delta.path.rpartition("/")[0] for delta in altered})
    hint = f"put it back with {restoring(judge.change.fork_commit, folders)}"
    if any(delta.new is None for delta in altered):
        hint += '; after a revert, `gitloop signoff -m "why"` does that'
    said = f"is a record on {judge.base.name}, and cannot be edited or deleted"
    return per_path("record-altered", [delta.path for delta in altered], lambda path: f"{path} {said}", hint)


def restoring(commit: Oid, paths: Sequence[str], *, exactly: bool = False) -> str:
    """The command, from any folder, that brings back a commit's files under some paths. Only `exactly` removes any."""
    options = (f"--source={commit[:12]}", *([] if exactly else ["--overlay"]), "--staged", "--worktree")
    return as_command("git", "restore", *options, *(f":/{path}" for path in paths))
