"""A run for a reader: its tasks as they stand, and the close-out."""

import shlex
from collections.abc import Mapping

from gitloop.batch.ledger import FAILED, Ledger, LedgerTask, ledger_json
from gitloop.batch.runs import tally
from gitloop.hosts.host import OPEN
from gitloop.report.data import Json
from gitloop.report.text import columns, padded, printable

_TITLE = 32


def run_json(ledger: Ledger) -> Json:
    content = {key: value for key, value in ledger_json(ledger).items() if key != "version"}
    return {**content, "finished": ledger.finished, "spent": ledger.spent}


def status_rows(ledger: Ledger, steps: Mapping[str, str] | None = None) -> list[str]:
    return [f"run {ledger.run_id}: {tally(ledger)}", *task_rows(ledger, ledger.tasks, steps or {})]


def task_rows(ledger: Ledger, tasks: list[LedgerTask], steps: Mapping[str, str], room: int = _TITLE) -> list[str]:
    """`steps` has what each task that is at work last said. `room` is the most that a title may take."""
    titles, room = [printable(row.title) for row in tasks], min(room, _TITLE)
    titles = [title if len(title) <= room else f"{title[: room - 1]}…" for title in titles]
    ids, width = max((len(row.id) for row in tasks), default=0), max(map(columns, titles), default=0)
    return [
        f"  {row.id:<{ids}}  {padded(title, width)}  {row.state:<11}  {steps.get(row.id) or task_summary(ledger, row)}"
        for row, title in zip(tasks, titles, strict=True)
    ]


def close_out_rows(ledger: Ledger) -> list[str]:
    """Nothing that was deferred, downgraded, promoted or left uncommitted goes unnamed."""
    firsts, run = [rows[0] for rows in ledger.by_item.values()], ledger.run_id
    ready, failed = [row for row in firsts if row.awaits_merge], [row for row in firsts if row.state == FAILED]
    sections = {
        "waiting for a person": [line for row in ready for line in _how_to_land(ledger, row)],
        "failed": [line for row in failed for line in _failure(row, run)],
        "promoted": [f"{r.id}  to {r.tier} \u00d7 {r.depth}, {r.promoted}" for r in ledger.tasks if r.promoted],
        "deferred by the budget": [f"{row.id}  {row.deferred}" for row in ledger.tasks if row.deferred],
        "downgraded by the budget": [f"{row.id}  {row.downgraded}" for row in ledger.tasks if row.downgraded],
        "not committed (--automode without --afk)": [
            f"{row.id}  {row.worktree}" for row in firsts if row.over and not row.head
        ],
        "decided on the way": [one["note"] for one in ledger.decisions if one["at"] not in ("plan", "promotion")],
    }
    rows = status_rows(ledger)
    for title, lines in sections.items():
        rows += ["", title, *(f"  {line}" for line in lines)] if lines else []
    rows.append("")
    if synthetic := [row.id for row in ledger.tasks if row.synthetic_id_reason]:
        rows.append(f"tracker: nothing was written for {', '.join(synthetic)}, whose ids are this run's own")
    if ledger.budget is not None:
        rows.append(f"budget: {ledger.spent:,} of {ledger.budget:,} tokens")
    if ledger.finished:
        return [*rows, f"next: `gitloop batch clean {run}` removes the worktrees that have landed"]
    more = " --budget TOKENS" if any(row.deferred for row in firsts) else ""
    if failed and not ready and not more:
        return [*rows, "next: mend the cause, by hand if need be, and run the `gitloop batch retry` above"]
    return [*rows, f"next: `gitloop batch resume {run}{more}`" + (", once one of those has landed" if ready else "")]


def task_summary(ledger: Ledger, row: LedgerTask) -> str:
    if row.awaits_merge and row.host_note and (row.pr_state != OPEN or not row.note):
        return row.host_note.partition("\n")[0]
    if row.note or row.deferred:
        return row.note.partition("\n")[0] or f"deferred ({row.deferred})"
    if row.awaits_merge:
        blocked = dict.fromkeys(other.id for other in ledger.dependents[row.item])
        return "ready for review" + (f"; it blocks {', '.join(blocked)}" if blocked else "")
    return f"on {ledger.base}" if row.over else ""


def _how_to_land(ledger: Ledger, row: LedgerTask) -> list[str]:
    after = f", after {row.stacked_on}" if row.stacked_on and not ledger.by_id[row.stacked_on].over else ""
    command = f"cd {shlex.quote(row.worktree)} && gitloop approve && git commit -m Approve && "
    hosted = row.pr_state == OPEN
    command += f"git push origin {row.branch}  # then merge it on the host" if hosted else "gitloop land"
    said = [f"  | {line}" for line in [*row.host_note.splitlines(), *row.note.splitlines()]]
    return [f"{row.id}  {row.branch}{after}  {row.pr_url}".rstrip(), *said, f"  {command}"]


def retry_command(row: LedgerTask, run: str) -> str:
    return shlex.join(["gitloop", "batch", "retry", row.at_fault or row.id, "--run", run])


def _failure(row: LedgerTask, run: str) -> list[str]:
    task = row.at_fault or row.id
    said = [f"  | {line}" for line in row.note.splitlines()[:30]]
    return [f"{task}  in {row.worktree}", *said, f"  {retry_command(row, run)}"]
