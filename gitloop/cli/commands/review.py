"""`review`."""

from collections.abc import Sequence

import click

from gitloop.actions.review import subjects
from gitloop.actions.review.comments import comments_for, parse_comment
from gitloop.actions.review.conclude import Outcome
from gitloop.actions.review.delivery import Delivery, push_unpushed
from gitloop.actions.review.reviews import Decision
from gitloop.cli.review_questions import decide_at_terminal
from gitloop.cli.signing import comma_separated
from gitloop.cli.terminal import Reply, Terminal, base_option, command, fetch_option, yes_option
from gitloop.errors import Finding, GitloopError, Refusal
from gitloop.git import branches
from gitloop.report.data import findings_json
from gitloop.report.inbox import outcome_json, outcome_rows, pushed_earlier_rows, unpushed_notice
from gitloop.report.text import hint_rows, notice_rows


@command("review", "gitloop review --fetch --push")
@click.argument("names", nargs=-1, metavar="[ITEM|BRANCH]...")
@click.option("--approve", is_flag=True, help="Approve each, or answer its gate.")
@click.option("--reject", is_flag=True, help="Send each back, with -m or --comment.")
@click.option("--message", "-m", default="", metavar="TEXT", help="Your comment.")
@click.option("--comment", "comments", multiple=True, metavar="FILE:LINE=TEXT", help="On one line. May be repeated.")
@click.option("--skip", multiple=True, metavar="NODE|SET", help="At a selection, leave this out. May be repeated.")
@click.option("--web", is_flag=True, help="Read and decide in a browser.")
@click.option("--push", is_flag=True, help="Push each commit to its branch's remote.")
@fetch_option
@base_option
@yes_option
def review(
    terminal: Terminal,
    names: Sequence[str],
    approve: bool,
    reject: bool,
    message: str,
    comments: Sequence[str],
    skip: Sequence[str],
    web: bool,
    push: bool,
    fetch: bool,
    base: str | None,
    yes: bool,
) -> Reply:
    """Read what waits for you, and decide it. No checkout is needed.

    With no argument it takes your whole inbox. A branch that has no item gets a sign-off.
    """
    if approve and reject:
        raise GitloopError("usage", "--approve and --reject cannot be given together", hint="choose one")
    if web and (approve or reject or message or comments or skip or yes):
        raise GitloopError("usage", "with --web, you decide in the page", hint="leave out --web, or the decision")
    if yes and not (approve or reject):
        raise GitloopError("usage", "--yes does not say what you decide", hint="add --approve or --reject")
    if push and not branches.remotes(terminal.repo):
        raise GitloopError("usage", "there is no remote to push to", hint="leave out --push, or run `git remote add`")
    given = list(map(parse_comment, comments))
    notices = terminal.fetch() if fetch else []
    workspace = terminal.workspace(base)
    reviews, left_out, unpushed = subjects.named(workspace, names) if names else subjects.whole_inbox(workspace)
    notices += left_out
    if push and not reject:
        reviews = [one for one in reviews if not (one.is_signed and one.place in unpushed)]

    outcomes: Sequence[Outcome] = []
    if reviews and web:
        from gitloop.web.review import review_in_browser

        outcomes = review_in_browser(reviews, push=push, progress=terminal.progress)
    elif reviews:
        by_review = comments_for(reviews, given)
        drafts = [Decision(one, not reject, message, by_review[one], comma_separated(skip)) for one in reviews]
        outcomes = decide_at_terminal(terminal, drafts, is_decided=approve or reject, yes=yes, push=push)
    if reviews and not outcomes:
        raise Refusal("declined", "nothing was signed or changed")
    decided = {outcome.decision.review.place for outcome in outcomes}
    unpushed = [place for place in unpushed if place not in decided]
    earlier = list(map(push_unpushed, unpushed)) if push else []
    if not push:
        notices += map(unpushed_notice, unpushed)
    return _reply(outcomes, earlier, notices)


def _reply(outcomes: Sequence[Outcome], earlier: Sequence[Delivery], notices: Sequence[Finding]) -> Reply:
    rows = [row for outcome in outcomes for row in outcome_rows(outcome)]
    rows += [row for delivery in earlier for row in pushed_earlier_rows(delivery)]
    failures = [delivery.problem for delivery in earlier if delivery.problem]
    data = {
        "items": list(map(outcome_json, outcomes)),
        "pushedEarlier": [delivery.pushed_to for delivery in earlier if delivery.pushed_to],
        "notices": findings_json([*failures, *notices]),
    }
    is_delivered = not (failures or any(outcome.delivery.problem for outcome in outcomes))
    return Reply(data, [*(rows or ["nothing to review"]), *notice_rows(notices), *hint_rows(notices)], ok=is_delivered)
