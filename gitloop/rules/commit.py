"""The commit rule. The merge rule is all of this, with forces ignored, and more."""

from collections.abc import Sequence

from gitloop.errors import Finding, as_command
from gitloop.git.changes import Delta, all_paths
from gitloop.git.repository import Oid
from gitloop.loops.lock_files import is_lock_file, lock_files_of
from gitloop.rules.ruling import RuleKind, Ruling, per_path
from gitloop.trust.base import THIS_CHANGE
from gitloop.trust.change import Change
from gitloop.trust.layout import ITEM_ID_HINT, Address, branch_item, is_append_only, is_record_path, owner_of
from gitloop.trust.policy import is_item_id
from gitloop.trust.set_up import beyond_set_up
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict

SIGNOFF_HINT = 'for a small change, a person runs `gitloop signoff -m "why"`; for more, `gitloop start ITEM`'


def commit_rule(judge: Judge, own: list[Delta], branch: str | None) -> Ruling:
    """`own` is what the commit brings that none of its parents had."""
    verdicts = verdicts_in_hand(judge, branch)
    ruling = Ruling(RuleKind.COMMIT, judge.base, items=tuple(verdicts))

    paths = beyond_set_up(judge.change, [delta.path for delta in own if is_code(judge, delta)])
    code = code_findings(judge, paths, verdicts, branch)
    only_lacks_an_item = all(finding.rule == "no-work-item" for finding in code)
    if only_lacks_an_item and judge.policy.free_branches.match(branch or ""):
        ruling = ruling.adding(notices=code)
    else:
        ruling = ruling.adding(findings=code)
    ruling = ruling.adding(integrity_findings(judge, verdicts, own, forces=True, committed=not judge.change.pending))

    notices = [*_notices_on_edited_items(judge, verdicts, own), *set_up_notice(judge)]
    return ruling.adding(notices=[notice for notice in notices if notice not in ruling.findings])


def _notices_on_edited_items(judge: Judge, verdicts: Sequence[ItemVerdict], own: list[Delta]) -> list[Finding]:
    touched = {judge.policy.any_item_of(delta.path) for delta in own}
    edited = [verdict for verdict in verdicts if verdict.address.item in touched]
    notices = [notice for verdict in edited for notice in verdict.notices]
    still_open = [verdict for verdict in edited if not verdict.archived_unfinished]
    findings = [finding for verdict in still_open for node in verdict.nodes for finding in node.findings]
    return notices + [finding for finding in findings if finding.rule == "stale-approval"]


def is_code(judge: Judge, delta: Delta) -> bool:
    """Whether an edit needs a work item. One to an item's own folder is a draft, until that item has landed."""
    owner = owner_of(judge.policy, delta.path)
    if owner is None:
        return judge.policy.guards(delta.path) and not _is_draft_in_layout(judge.change, delta.path)
    if delta.old and is_record_path(judge.policy, delta.path):
        return False  # an altered record, which nothing can approve
    return judge.change.has_landed_over(owner[0]) and delta.new != judge.base.tree.entry(delta.path)


def _is_draft_in_layout(change: Change, path: str) -> bool:
    item = change.policy.layout_item_of(path)
    return item is not None and not (change.landed(Address(item)) or change.was_never_started(Address(item)))


def verdicts_in_hand(judge: Judge, branch: str | None) -> list[ItemVerdict]:
    """Of the items that the change carries, after the one that the branch is named for."""
    addresses = judge.change.carried
    named = branch_item(judge.policy, branch)
    if named and Address(named) not in addresses and judge.change.exists(Address(named)):
        addresses = [Address(named), *addresses]
    return [judge.verdict_without_code(address) for address in addresses]


def responsible(verdicts: Sequence[ItemVerdict], own: str | None) -> list[ItemVerdict]:
    """The items that could answer for code: the branch's `own`, else any that the change carries."""
    able = [one for one in verdicts if not (one.landed or one.guest or one.archived_unfinished or one.address.pr)]
    named = [verdict for verdict in able if verdict.id == own]
    return named or able


def set_up_notice(judge: Judge) -> list[Finding]:
    message = "this change adds the policy, and is judged by it; check the signers that it lists"
    return [Finding("set-up", message)] if judge.base.policy_from == THIS_CHANGE else []


def code_findings(
    judge: Judge, paths: list[str], verdicts: Sequence[ItemVerdict], branch: str | None, *, forces: bool = True
) -> list[Finding]:
    items = responsible(verdicts, branch_item(judge.policy, branch))
    if not paths or any(item.opens_code(forces=forces) for item in items):
        return []
    cycling = [item for item in items if any(node.has_cycle for node in item.nodes)]

    def a_cycle_writes(path: str) -> bool:
        return not judge.policy.is_policy(path) and any(item.opens_path(path, forces=forces) for item in cycling)

    paths = [path for path in paths if not a_cycle_writes(path)]
    if cycling and any(map(is_lock_file, paths)):
        locks = lock_files_of(a_cycle_writes, {*all_paths(judge.change.fork), *all_paths(judge.snapshot.code())})
        paths = [path for path in paths if path not in locks or judge.policy.is_policy(path)]
    if not paths:
        return []
    if not items:
        why, hint = _why_no_item(verdicts)
        hint = _needs_another_name(judge.change, paths) or hint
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


def _needs_another_name(change: Change, paths: Sequence[str]) -> str | None:
    """The way out for a new folder of the layout's that cannot be an item."""
    root = f"{change.policy.layout_dir}/"
    inside = [path.removeprefix(root) for path in paths if path.startswith(root)]
    for name in dict.fromkeys(path.partition("/")[0] for path in inside if "/" in path):
        if change.fork.files(root + name):
            continue
        if not is_item_id(name):
            return f"rename the folder `{name}`, since its name is its item's id: {ITEM_ID_HINT}"
        if change.landed(Address(name)):
            return f"rename the folder `{name}`, since an item's id is used once"
    return None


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
    grown = [delta for delta in (*deltas, *earlier) if is_append_only(judge.policy, delta.path)]
    if grown:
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
