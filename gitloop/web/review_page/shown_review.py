"""A review with its files compared, and the places of comments in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitloop.actions.review.reviews import Review
from gitloop.git.repository import Repository
from gitloop.limits import MIB
from gitloop.report.reading.files import FileChange, FileDiff, Fold, compare
from gitloop.report.reading.of_proposal import reading_of

UNFOLDED_BYTES = 32 * MIB


class Line(NamedTuple):
    """Counted from 1. A removed line is counted in the old version of its file."""

    number: int
    removed: bool


@dataclass(eq=False)
class ShownFile:
    id: str
    diff: FileDiff
    repo: Repository

    @property
    def path(self) -> str:
        return self.diff.change.path

    @property
    def can_unfold(self) -> bool:
        is_folded_for_size = self.diff.fold in (Fold.LARGE, Fold.PAST_THE_LIMIT)
        return is_folded_for_size and max(self.diff.old_size, self.diff.new_size) <= UNFOLDED_BYTES

    def unfold(self) -> None:
        if self.can_unfold:
            [self.diff] = compare(self.repo, [self.diff.change], file_bytes=UNFOLDED_BYTES, total=2 * UNFOLDED_BYTES)

    def version(self, *, old: bool) -> str:
        version = self.diff.change.old if old else self.diff.change.new
        return version.oid if version else ""

    def text(self, line: Line) -> str:
        lines = self.diff.old_lines if line.removed else self.diff.new_lines
        return lines[line.number - 1].strip() if 0 < line.number <= len(lines) else ""

    def find(self, quote: str, near: Line) -> Line | None:
        """The nearest line that starts with a quote, of those that the page can show."""
        found = (line for line in self._lines() if quote and self.text(line).startswith(quote))
        return min(found, key=lambda line: (abs(line.number - near.number), line.removed != near.removed), default=None)

    def _lines(self) -> Iterator[Line]:
        yield from (Line(index + 1, removed=False) for index in range(len(self.diff.new_lines)))
        yield from (Line(index + 1, removed=True) for edit in self.diff.edits for index in edit.old)


class ShownReview:
    """A file may be in `since` and also in `documents` or `code`, with the same new version and another old one."""

    def __init__(self, review: Review, number: int) -> None:
        self.review, self.reading = review, reading_of(review.proposal)
        repo = review.workspace.repo

        def compared(part: str, changes: Sequence[FileChange]) -> list[ShownFile]:
            diffs = enumerate(compare(repo, changes))
            return [ShownFile(f"{number}-{part}-{place}", diff, repo) for place, diff in diffs]

        self.since = compared("since", self.reading.since.files if self.reading.since else ())
        self.documents = compared("document", self.reading.documents)
        self.code = compared("code", self.reading.code or ())
        self.files = [*self.documents, *self.code, *self.since]

    def file_with(self, path: str, version: str, *, old: bool) -> ShownFile | None:
        return next((file for file in self.files if (file.path, file.version(old=old)) == (path, version)), None)
