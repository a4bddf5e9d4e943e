"""All that a person reads for one decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.loops.task_notes import Exchange
from gitloop.report.reading.files import FileChange
from gitloop.trust.records import Record
from gitloop.verdict.record_data import LineComment
from gitloop.verdict.result import BriefLine, Status


class Result(NamedTuple):
    """Of the tests, or of an agent's review."""

    name: str
    status: Status
    text: str


class Objection(NamedTuple):
    """A rejection, or a cycle's feedback. It is open until a person's approval, or a review, has answered it."""

    who: str
    where: str
    text: str
    is_open: bool
    comments: Sequence[LineComment] = ()
    is_answered_by_this: bool = False
    """It is open, and the approval that is about to be signed answers it."""


class TaskReading(NamedTuple):
    """One task of a batch's item. Only its id, its title and its goal's commands were signed."""

    id: str
    title: str
    goal: Sequence[Result]
    changed_nothing: bool
    summary: str
    """The agent's own words, which nothing has checked."""
    exchanges: Sequence[Exchange]
    promotion: str


class Since(NamedTuple):
    """What differs from what an earlier decision saw."""

    record: Record
    files: Sequence[FileChange]


@dataclass(frozen=True)
class Reading:
    brief: Sequence[BriefLine] = ()
    """The goal, and whatever else people asked for."""
    tasks: Sequence[TaskReading] = ()
    since: Since | None = None
    objections: Sequence[Objection] = ()
    results: Sequence[Result] = ()
    documents: Sequence[FileChange] = ()
    """Each is whole: it has no old version."""
    code: Sequence[FileChange] | None = None
    """None for a decision that is not about code."""
    bookkeeping: Sequence[str] = ()
    """gitloop's own files that are bound too."""
    details: Sequence[str] = ()
    """What else the record says, such as the phases that it skips."""
    notices: Sequence[Finding] = ()
