"""What a person is shown at a terminal before they sign."""

from collections.abc import Sequence

from gitloop.actions.signing.session import Proposal
from gitloop.report.reading.files import FileDiff, compare
from gitloop.report.reading.hidden import remarks
from gitloop.report.reading.model import Objection, Reading, Result, Since, TaskReading
from gitloop.report.reading.of_proposal import reading_of
from gitloop.report.reading.rows import diff_rows, document_rows, size_text
from gitloop.report.reading.tasks import task_remarks
from gitloop.report.text import VerdictRow, finding_rows, hint_rows, text_rows
from gitloop.trust.policy import Signatures
from gitloop.trust.records import Kind, Record
from gitloop.verdict.record_data import line_comments, with_line_comments

_DEEDS = {Kind.APPROVE: "approved", Kind.REJECT: "asked for changes", Kind.ATTEST: "attested", Kind.CYCLE: "reviewed"}


def proposal_rows(proposal: Proposal) -> list[str]:
    record = proposal.records[-1]
    heading = f"{record.signer} is about to {proposal.title}"
    if proposal.session.workspace.policy.signatures is Signatures.OFF:
        heading += " (signatures are off: attributed, not signed)"
    said = [record.comment, *map(str, line_comments(record))]
    comments = [row for text in said if text for row in text_rows(f"comment: {text}")]
    return [heading, *comments, *reading_rows(proposal)]


def reading_rows(proposal: Proposal) -> list[str]:
    """A summary, and then the files. Every bound path is listed, however many there are."""
    reading, record = reading_of(proposal), proposal.records[-1]
    repo = proposal.session.judge.snapshot.code().repo if record.steps else proposal.session.judge.snapshot.repo
    documents, code = compare(repo, reading.documents), compare(repo, reading.code or ())
    rows = _summary_rows(reading, record, documents, code)
    if reading.since:
        rows += _since_rows(reading.since, record.signer, compare(repo, reading.since.files))
        rows += ["", "all of it:"] if documents or code else []
    rows += [row for diff in code for row in diff_rows(diff)]
    rows += [row for diff in documents for row in document_rows(diff)]
    if documents or code:
        rows.append("")
    return [*rows, *finding_rows(reading.notices, "warning: "), *hint_rows(reading.notices)]


def rejection_rows(rejections: Sequence[Record]) -> list[str]:
    said = (
        f"{one.signer} asked for changes at {one.node} of {one.item}: {with_line_comments(one)}" for one in rejections
    )
    return [row for text in said for row in text_rows(text)]


def _summary_rows(reading: Reading, record: Record, documents: list[FileDiff], code: list[FileDiff]) -> list[str]:
    rows = []
    if record.kind not in (Kind.GOAL, Kind.BRIEF, Kind.START):
        rows += [row for topic, text in reading.brief for row in text_rows(f"{topic}: {text}")]
    rows += [row for task in reading.tasks for row in _task_rows(task)]
    for diff in documents:
        rows.append(f"  {'document' if diff.change.new else 'deleted':<8}  {diff.change.path}")
    for diff in code:
        rows.append(f"  {diff.change.verb:<8}  {diff.change.path}  ({'; '.join([size_text(diff), *remarks(diff)])})")
    if reading.code is not None and not code:
        rows.append("  no code changes")
    if reading.bookkeeping:
        rows.append(f"  gitloop's own: {', '.join(path.rpartition('/')[2] for path in reading.bookkeeping)}")
    rows += map(_result_row, reading.results)
    rows += [row for objection in reading.objections for row in text_rows(_objection_text(objection))]
    return rows + [row for detail in reading.details for row in text_rows(detail)]


def _result_row(result: Result) -> str:
    name, status, text = result
    return VerdictRow("  ", status, f"{'':<{10 - len(status)}}{name}: {text}", status)


def _task_rows(task: TaskReading) -> list[str]:
    rows = [*text_rows(f"task {task.id}: {task.title}"), *map(_result_row, task.goal)]
    return rows + [row for label, text in task_remarks(task) for row in text_rows(f"{label}: {text}")]


def _objection_text(objection: Objection) -> str:
    said = "\n".join(filter(None, [objection.text, *map(str, objection.comments)]))
    if objection.is_answered_by_this:
        return f"an approval answers {objection.who}'s request for changes: {said}"
    state = "" if objection.is_open else "answered: "
    return f"{state}{objection.who} asked for changes at {objection.where}: {said}"


def _since_rows(since: Since, signer: str, diffs: Sequence[FileDiff]) -> list[str]:
    who = "you" if since.record.signer == signer else since.record.signer
    when = f"since {who} {_DEEDS[since.record.kind]}"
    if not diffs:
        return ["", f"nothing has changed {when}"]
    return ["", f"{when}:", *(row for diff in diffs for row in diff_rows(diff))]
