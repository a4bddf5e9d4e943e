"""`batch review`."""

from collections.abc import Sequence

import click

from gitloop.actions.review.conclude import Outcome
from gitloop.actions.review.reviews import Decision
from gitloop.batch import runs
from gitloop.batch.landing.ready import land_approved, open_reviews
from gitloop.batch.running.standing import seen_afresh
from gitloop.batch.runs import BatchRun
from gitloop.batch.steering import requests
from gitloop.batch.steering.changes import apply_pending
from gitloop.cli.batch.driving import batch_workspace, drive, host_of
from gitloop.cli.batch.options import no_host_option, run_argument
from gitloop.cli.review_questions import decide_at_terminal
from gitloop.cli.terminal import Reply, Terminal, command, yes_option
from gitloop.errors import GitloopError, Refusal
from gitloop.git import branches
from gitloop.hosts.host import Host
from gitloop.report.batch import close_out_rows, landing_json, landing_rows, run_json
from gitloop.report.data import findings_json
from gitloop.report.inbox import decided_rows, outcome_json
from gitloop.report.text import hint_rows, notice_rows


@command("review", "gitloop batch review --land")
@run_argument
@click.option("--approve", is_flag=True, help="Approve every ready task.")
@click.option("--message", "-m", default="", metavar="TEXT", help="Your comment.")
@click.option("--web", is_flag=True, help="Read and decide in a browser.")
@click.option("--land", is_flag=True, help="Then land the tasks that are approved, in order.")
@yes_option
@no_host_option
def review(
    terminal: Terminal, run_id: str | None, approve: bool, message: str, web: bool, land: bool, yes: bool, no_host: bool
) -> Reply:
    """Read a run's ready tasks, and decide them with one signature."""
    if web and (approve or message or yes):
        raise GitloopError("usage", "with --web, you decide in the page", hint="leave out --web, or the decision")
    if yes and not approve:
        raise GitloopError("usage", "--yes does not say what you decide", hint="add --approve")
    run = runs.find_run(batch_workspace(terminal).repo, run_id)
    host = host_of(terminal, run, no_host)
    run = _checked_against_git(terminal, run, host, rebases=True)
    reviews, left_out = open_reviews(terminal.workspace(), run)
    outcomes: Sequence[Outcome] = []
    if reviews and web:
        from gitloop.web.review import review_in_browser

        outcomes = review_in_browser(reviews, push=False, progress=terminal.progress)
    elif reviews:
        drafts = [Decision(one, approves=True, message=message) for one in reviews]
        outcomes = decide_at_terminal(terminal, drafts, is_decided=approve, yes=yes, push=False)
    landings = land_approved(terminal.workspace(), run) if land else []
    if reviews and not outcomes and all(landing.waits_for for landing in landings):
        raise Refusal("declined", "nothing was signed or landed")
    _recheck(run, [landing.task.item for landing in landings if landing.may_be_mended])
    ledger = _checked_against_git(terminal, run, host, rebases=False).ledger

    rows = [decided_rows(outcome)[0] for outcome in outcomes] or [
        "nothing was signed" if reviews else "nothing to review"
    ]
    rows += [*notice_rows(left_out), *hint_rows(left_out)]
    rows += [row for landing in landings for row in landing_rows(landing, ledger.base)]
    if any(landing.commit for landing in landings) and branches.upstream(terminal.repo, ledger.base):
        rows.append(f"{ledger.base} is not pushed yet")
    data = {
        "items": list(map(outcome_json, outcomes)),
        "landings": list(map(landing_json, landings)),
        "notices": findings_json(left_out),
    }
    is_done = not any(landing.failure for landing in landings)
    return Reply({**run_json(ledger), **data}, [*rows, "", *close_out_rows(ledger)], is_done)


def _recheck(run: BatchRun, items: list[str]) -> None:
    if items:
        with requests.handed_over(run, requests.Recheck(items=items)) as held:
            if held:
                apply_pending(held)


def _checked_against_git(terminal: Terminal, run: BatchRun, host: Host | None, *, rebases: bool) -> BatchRun:
    """With `rebases`, finished tasks that the base has moved against are made ready again, as a live run does."""
    if run.is_live:
        return seen_afresh(terminal.workspace(), run)
    with runs.holding_run(run) as held:
        finished = [task.item for task in held.ledger.first_tasks if task.awaits_merge or task.built]
        drive(terminal.workspace(), held, host, only=finished if rebases else ())
    return held
