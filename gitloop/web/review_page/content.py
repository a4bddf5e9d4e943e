"""A review, and what came of it, as JSON for the page. A file's lines are not in it: the page asks for those."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from gitloop.actions.review.conclude import Outcome
from gitloop.actions.review.reviews import Review
from gitloop.errors import Finding
from gitloop.loops.terms import Verb
from gitloop.report.data import Json, findings_json
from gitloop.report.html.file_views import shown, shown_lines, summary
from gitloop.report.inbox import decided_rows
from gitloop.report.reading.hidden import spelled_out
from gitloop.report.reading.model import Objection, Result, TaskReading
from gitloop.report.reading.tasks import task_remarks
from gitloop.trust.records import Kind
from gitloop.verdict.cycles.scope import printable_path
from gitloop.web.review_page.shown_review import Line, ShownFile, ShownReview

_FOR_THE_AUTHOR = "A message for the author"
# For each kind of gate: what its button says, and what its message is for.
_WORDS = {
    Verb.ATTEST: ("Attest", "Your statement"),
    Verb.SELECT: ("Choose these phases", "Why, if you leave any out"),
    Verb.GOAL: ("Set the goal", "The criteria of success, one a line"),
    Verb.BRIEF: ("Give the brief", "Your questions, one a line"),
}


def review_json(shown_review: ShownReview) -> Json:
    review, reading = shown_review.review, shown_review.reading
    verb, prompt = _WORDS.get(review.verb, ("Sign off" if review.is_signoff else "Approve", _FOR_THE_AUTHOR))

    def files(some: Sequence[ShownFile], *, are_documents: bool = False) -> list[Json]:
        return [_file_json(file, reading.objections, are_documents) for file in some]

    return {
        "title": shown(_title(review)),
        "gate": "sign-off" if review.is_signoff else review.node,
        "branch": shown(review.branch),
        "commit": review.commit,
        "verb": verb,
        "prompt": prompt,
        "cannotApprove": review.refusal and spelled_out(review.refusal.finding.message),
        "canReject": review.can_reject,
        "choices": [{"id": node.id, "description": shown(node.description)} for node in review.choices],
        "brief": [{"topic": topic, "text": shown_lines(text)} for topic, text in reading.brief],
        # A selection's details say that it skips nothing, which the person may change in the page.
        "details": [] if review.choices else [shown_lines(detail) for detail in reading.details],
        "notices": _findings_json(reading.notices),
        "tasks": list(map(_task_json, reading.tasks)),
        "results": list(map(_result_json, reading.results)),
        "objections": [_objection_json(objection, number) for number, objection in enumerate(reading.objections)],
        "since": reading.since and {**_since_json(shown_review), "files": files(shown_review.since)},
        "documents": files(shown_review.documents, are_documents=True),
        "code": None if reading.code is None else files(shown_review.code),
        "bookkeeping": [shown(path) for path in reading.bookkeeping],
    }


def outcome_json(outcome: Outcome) -> Json:
    """Its words are those of the terminal, where a failure to push is a finding here."""
    delivery, review = outcome.delivery, outcome.decision.review
    rows = decided_rows(outcome)
    label = "Approved" if outcome.record.kind is Kind.APPROVE else "Answered"
    push = delivery.push_command and not came_too_late(outcome) and delivery.push_command.strip("`")
    return {
        "title": shown(_title(review)),
        "label": label if outcome.decision.approves else "Changes requested",
        "approves": outcome.decision.approves,
        "lines": [spelled_out(row.strip()) for row in rows],
        "push": push,
        "findings": _findings_json([delivery.problem] if delivery.problem else []),
    }


def came_too_late(outcome: Outcome) -> bool:
    """The remote's branch had moved, which only the push could show. The person will review it again."""
    return outcome.delivery.problem is not None and outcome.delivery.problem.rule == "branch-moved"


def _title(review: Review) -> str:
    return review.branch if review.is_signoff else review.address.key


def _result_json(result: Result) -> Json:
    return {"name": shown(result.name), "status": result.status, "text": shown_lines(result.text)}


def _task_json(task: TaskReading) -> Json:
    return {
        "title": shown(f"{task.id}: {task.title}"),
        "goal": list(map(_result_json, task.goal)),
        "remarks": [{"topic": label, "text": shown_lines(text)} for label, text in task_remarks(task)],
    }


def _since_json(shown_review: ShownReview) -> Json:
    """Only a person who has decided this very gate has read the rest."""
    review, since = shown_review.review, shown_review.reading.since
    assert since
    is_own = since.record.signer == review.identity.name
    has_code = shown_review.reading.code is None or since.record.binding.change is not None
    return {
        "who": "you" if is_own else shown(since.record.signer),
        "kind": since.record.kind,
        "time": since.record.time,
        "restWasRead": is_own and has_code and since.record.node == review.node,
    }


def _file_json(file: ShownFile, objections: Sequence[Objection], is_document: bool) -> Json:
    change = file.diff.change
    versions = [version and version[:2] for version in (change.old, change.new)]
    return {
        **summary(file.diff, is_document=is_document),
        "id": file.id,
        "rawPath": file.path,
        "versions": {"old": file.version(old=True), "new": file.version(old=False)},
        "mark": sha256(ascii([file.path, versions]).encode()).hexdigest()[:20],
        "canUnfold": file.can_unfold,
        "earlier": list(_earlier_comments(file, objections)),
    }


def _earlier_comments(file: ShownFile, objections: Sequence[Objection]) -> Iterator[Json]:
    """Those of the open objections, each on the line that it quotes."""
    for number, objection in enumerate(objections):
        for place, comment in enumerate(objection.comments):
            if not objection.is_open or comment.path != printable_path(file.path):
                continue
            if found := file.find(comment.quote, Line(comment.line, comment.removed)):
                said = {"who": shown(objection.who), "text": shown_lines(comment.text)}
                yield {"id": f"{number}-{place}", "line": found.number, "removed": found.removed, **said}


def _objection_json(objection: Objection, number: int) -> Json:
    comments = [
        {
            "id": f"{number}-{place}",
            "path": shown(comment.path),
            "line": comment.line,
            "removed": comment.removed,
            "quote": shown(comment.quote),
            "text": shown_lines(comment.text),
        }
        for place, comment in enumerate(objection.comments)
    ]
    return {
        "who": shown(objection.who),
        "where": shown(objection.where),
        "text": shown_lines(objection.text),
        "isOpen": objection.is_open,
        "isAnsweredByThis": objection.is_answered_by_this,
        "comments": comments,
    }


def _findings_json(findings: Sequence[Finding]) -> list[Json]:
    def spelled(finding: Finding) -> Finding:
        message = "\n".join(map(spelled_out, finding.message.split("\n")))
        return finding._replace(message=message, path=finding.path and spelled_out(finding.path))

    return findings_json(map(spelled, findings))
