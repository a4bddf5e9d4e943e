"""A review at a terminal: each item is shown, and the person says what becomes of it."""

from collections.abc import Sequence

from gitloop.actions.review.comments import checked, parse_comment
from gitloop.actions.review.conclude import Outcome, conclude, prepare
from gitloop.actions.review.reviews import Decision, Review
from gitloop.cli.output import show
from gitloop.cli.pager import page
from gitloop.cli.signer import ready_to_sign
from gitloop.cli.signing import comma_separated
from gitloop.cli.terminal import Terminal
from gitloop.errors import GitloopError
from gitloop.loops.terms import Verb
from gitloop.report.proposals import proposal_rows, reading_rows
from gitloop.report.text import counted, error_rows
from gitloop.verdict.record_data import LineComment

_INSTEAD = "--approve or --reject, and --yes"
_NEEDED = {Verb.GOAL: "How can one tell that the goal is met?", Verb.BRIEF: "What should the review answer?"}


def decide_at_terminal(
    terminal: Terminal, drafts: Sequence[Decision], *, is_decided: bool, yes: bool, push: bool
) -> list[Outcome]:
    decisions = drafts if is_decided else _ask_for_decisions(terminal, drafts)
    if not decisions:
        return []
    prepared = prepare(decisions)
    rows = [row for proposal in prepared.proposals for row in proposal_rows(proposal)]
    if is_decided:
        terminal.confirm(rows, "Sign it?" if len(decisions) == 1 else f"Sign all {len(decisions)}?", yes)
    return conclude(prepared, ready_to_sign(terminal, decisions[0].review.identity, rows), push=push)


def _ask_for_decisions(terminal: Terminal, drafts: Sequence[Decision]) -> list[Decision]:
    """`drafts` have what the options gave. A person who quits is asked about what they have decided."""
    decisions: list[Decision] = []
    for number, draft in enumerate(drafts, start=1):
        review = draft.review
        heading = f"{review.address.key} at {review.node}, on {review.branch} ({review.commit[:12]})"
        if len(drafts) > 1:
            heading += f"  [{number} of {len(drafts)}]"
        rows = [heading, *reading_rows(review.proposal)]
        page(terminal.repo, rows)
        answer = _ask(terminal, draft, rows)
        if answer == "quit":
            names = ", ".join(decision.review.address.key for decision in decisions)
            return decisions if decisions and _agrees(terminal, f"Sign what you decided on {names}?") else []
        if isinstance(answer, Decision):
            decisions.append(answer)
    return decisions


def _ask(terminal: Terminal, draft: Decision, rows: Sequence[str]) -> Decision | str:
    """A slip is said, and asked again: it costs no comment."""
    review, choices = draft.review, _choices(draft.review)
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices).capitalize()
    while True:
        typed = terminal.ask(f"{question}?", _INSTEAD).lower()
        typed = {"y": "approve", "yes": "approve", "n": "skip", "no": "skip"}.get(typed, typed)
        answer = next((choice for choice in choices if typed and choice.startswith(typed)), None)
        try:
            if answer is None:
                show([f"answer with one of {', '.join(choice[0] for choice in choices)}"], error=True)
            elif answer in ("skip", "quit"):
                if not draft.comments or _agrees(terminal, "Drop your line comments?"):
                    return answer
            elif answer == "view again":
                page(terminal.repo, rows)
            elif answer == "comment on a line":
                draft = draft._replace(comments=[*draft.comments, _comment(terminal, review)])
                comments = counted(len(draft.comments), "comment goes", "comments go")
                show([f"noted; {comments} with your decision"], error=True)
            else:
                decision = _completed(terminal, draft._replace(approves=answer == "approve"))
                review.propose(decision)
                return decision
        except GitloopError as error:
            if error.finding.rule == "needs-confirmation":
                raise
            show(error_rows(error), error=True)


def _agrees(terminal: Terminal, question: str) -> bool:
    """Either answer may lose something, so there is no default."""
    while (typed := terminal.ask(f"{question} [y/n]", _INSTEAD).lower()) not in ("y", "yes", "n", "no"):
        pass
    return typed.startswith("y")


def _choices(review: Review) -> list[str]:
    approving = [] if review.refusal else ["approve"]
    rejecting = ["reject", "comment on a line"] if review.can_reject else []
    return [*approving, *rejecting, "view again", "skip", "quit"]


def _comment(terminal: Terminal, review: Review) -> LineComment:
    return checked(review, parse_comment(terminal.ask("FILE:LINE=TEXT:", _INSTEAD)))


def _completed(terminal: Terminal, decision: Decision) -> Decision:
    review = decision.review
    if review.choices and not decision.skip:
        sets = ", ".join(review.proposal.session.graph.skip_sets)
        answer = terminal.ask(f"Phases to skip{f' (sets: {sets})' if sets else ''}; Enter for none:", _INSTEAD)
        return decision._replace(skip=comma_separated(answer.split()))
    question = _NEEDED.get(review.verb) if decision.approves else "What should change?"
    if question and not decision.message:
        return decision._replace(message=terminal.ask(question, _INSTEAD))
    return decision
