"""The merge rule: what may reach a protected branch."""

from gitloop.documents.text import normalise
from gitloop.enforce.commit import (
    SIGNOFF_HINT,
    code_findings,
    integrity_findings,
    needing_an_item,
    responsible,
    set_up_notice,
)
from gitloop.enforce.ruling import Ruling, per_path
from gitloop.errors import Finding
from gitloop.git.changes import Delta, history
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Entry
from gitloop.graph.judge import Judge
from gitloop.graph.verdict import ItemVerdict
from gitloop.trust.layout import RECORDS, is_record_path, record_owner


def merge_rule(judge: Judge) -> Ruling:
    """Give it a judge with no cache: it believes nothing that it has not recomputed."""
    ruling = Ruling("merge", judge.base)
    if len(judge.change.fork_commits) > 1:
        # git would merge from a blend of them all, so the difference from any one can hide a dropped change.
        message = f"this change left {judge.base.name} at more than one commit, so what it would land is unclear"
        return ruling.adding([Finding("crossed-merges", message, hint=f"run `git merge {judge.base.name}`")])
    deltas = judge.change.deltas()
    if not deltas:
        return ruling.adding(notices=[Finding("empty-change", f"nothing differs from {judge.base.name}")])
    verdicts = [judge.verdict(address) for address in judge.carried]
    closed = [verdict for verdict in verdicts if verdict.closed and not verdict.landed]
    guarded = needing_an_item(judge, [delta.path for delta in judge.change.guarded()])
    uncovered = needing_an_item(judge, judge.closings.uncovered()) if closed else guarded
    notices = [notice for verdict in verdicts for notice in verdict.notices] + set_up_notice(judge)
    if unseen := [v for v in closed if v.complete and v.closing_gate and v.node(v.closing_gate).declared]:
        uncovered = [path for path in uncovered if judge.policy.is_policy(path)]
        notices += [
            Finding("approval-skipped", f"{v.id} lands with no approval of its change: {v.node(v.closing_gate).note}")
            for v in unseen
        ]
    items = responsible(verdicts, None)
    findings = code_findings(judge, uncovered, verdicts, None, forces=False)
    owners = [v for v in verdicts if v.address.pr and not (v.address.pr_repo or v.landed)] or items
    hint = f"a person reviews it with `gitloop approve {owners[-1].address.arguments}`" if owners else SIGNOFF_HINT
    findings += per_path(
        "unapproved-change", uncovered, lambda path: _unapproved(path, guarded), None if findings else hint
    )
    edits = list(history(judge.change.repo, judge.change.commits, judge.policy.spec_dir))
    earlier = [Delta(path, held, None) for _, (path, _, held) in edits]
    findings += integrity_findings(judge, verdicts, deltas, forces=False, earlier=earlier)
    findings += [finding for verdict in closed for finding in _unfinished(verdict, verdicts)]
    findings += _dropped_rejections(judge, edits) + _unseen_rejections(judge, closed)
    return ruling._replace(items=tuple(verdicts)).adding(findings, [n for n in notices if n not in findings])


def _unapproved(path: str, changed: list[str]) -> str:
    return f"{path} has a change that no approval covers" if path in changed else f"{path} lacks its approved change"


def _unfinished(verdict: ItemVerdict, verdicts: list[ItemVerdict]) -> list[Finding]:
    """An item lands with its closing record and is never judged again, so it must be complete by then."""
    if not verdict.complete:
        causes = verdict.findings or verdict.node(verdict.current).findings
        message = f"{verdict.id} has a closing record, but {verdict.current or 'it'} is unmet"
        return [Finding("incomplete-item", message, verdict.folder), *causes]
    outer = next(other for other in verdicts if other.address == verdict.address.outer)
    if verdict is outer or outer.opens_code(forces=False):
        return []
    unmet = outer.unmet(outer.code_position, forces=False)
    why = f"has not passed {unmet[0].id}" if unmet else "is not open for code"
    finding = Finding("code-before-gate", f"{verdict.id} cannot land: {outer.id} {why}", verdict.folder)
    return [finding, *(unmet[0].findings if unmet else ())]


def _dropped_rejections(judge: Judge, edits: list[tuple[Oid, Delta]]) -> list[Finding]:
    """Every version of a rejection is compared, as a merge can put a spoilt copy ahead of the real one."""
    tip = judge.snapshot.code()
    lost: dict[str, str] = {}
    for commit, (path, _, held) in edits:
        is_rejection = path.removesuffix(".sig").endswith("-reject.yaml") and is_record_path(judge.policy, path)
        if held and is_rejection and not _same_text(judge, held, tip.entry(path)):
            lost.setdefault(path, commit[:12])
    return [
        Finding(
            "rejection-dropped",
            f"{path} is a rejection that {commit} held, and the change has lost it",
            path,
            hint=f"put it back with `git restore --source={commit} --staged --worktree PATH`, and answer it",
        )
        for path, commit in lost.items()
        if not _still_signed(judge, path.removesuffix(".sig"))
    ]


def _unseen_rejections(judge: Judge, closed: list[ItemVerdict]) -> list[Finding]:
    """Staying behind the base is no way round a rejection that has reached it."""
    base, tip = judge.base, judge.snapshot.code()
    folders = [f"{verdict.folder}/{RECORDS}" for verdict in closed]
    paths = [f"{folder}/{name}" for folder in folders for name in base.tree.files(folder)]
    unseen = [p for p in paths if p.endswith("-reject.yaml") and not (tip.entry(p) or judge.change.fork.entry(p))]
    said = f"is a rejection on {base.name} that the change does not have"
    hint = f"run `git merge {base.name}`, and answer it"
    return per_path("rejection-dropped", unseen, lambda path: f"{path} {said}", hint)


def _still_signed(judge: Judge, path: str) -> bool:
    """A record that verifies is the real one, whatever was at its path on the way."""
    items = [judge.item(address) for address in judge.carried if address.key == record_owner(judge.policy, path)]
    signed = [f"{item.folder}/{record.file_name}" for item in items for record in item.trusted]
    return judge.policy.signatures != "off" and path in signed


def _same_text(judge: Judge, then: Entry, now: Entry | None) -> bool:
    read = judge.snapshot.code().repo.read
    return now == then or (
        now is not None and now.mode == then.mode and normalise(read(now.oid)) == normalise(read(then.oid))
    )
