"""What a reviewer has written and not yet signed. It outlives the command, and follows its lines to a new commit."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from gitloop.actions.review.reviews import Decision
from gitloop.errors import CANNOT_WRITE, GitloopError
from gitloop.git.repository import Repository
from gitloop.system.atomic_write import write_atomic
from gitloop.verdict.record_data import LineComment
from gitloop.web.review_page.shown_review import Line, ShownReview

_QUOTED = 120


class DraftComment(msgspec.Struct):
    path: str
    line: int
    removed: bool
    version: str
    """The blob in which `line` is counted."""
    text: str
    quote: str = ""

    @property
    def place(self) -> Line:
        return Line(self.line, self.removed)


class Draft(msgspec.Struct):
    choice: Literal["", "approve", "reject"] = ""
    message: str = ""
    comments: list[DraftComment] = []
    seen: list[str] = []
    """Each names a file's two versions, so a file that changes again is no longer seen."""
    skip: list[str] = []


def decision_of(review: ShownReview, draft: Draft) -> Decision:
    comments = [_line_comment(review, comment) for comment in draft.comments if comment.text.strip()]
    return Decision(review.review, draft.choice == "approve", draft.message, comments, draft.skip)


def _line_comment(review: ShownReview, comment: DraftComment) -> LineComment:
    """A record counts a removed line in the base. One that only an earlier round had is quoted, where it stood."""
    file = review.file_with(comment.path, comment.version, old=comment.removed)
    if not (comment.removed and file and file in review.since):
        return LineComment(comment.path, comment.line, comment.text, comment.removed)
    text = f'On the removed line "{file.text(comment.place)[:_QUOTED]}": {comment.text}'
    if not file.diff.new_lines:
        return LineComment(comment.path, comment.line, text, removed=True)
    in_its_place = next((edit.new.start + 1 for edit in file.diff.edits if comment.line - 1 in edit.old), 1)
    return LineComment(comment.path, min(in_its_place, len(file.diff.new_lines)), text)


class DraftStore:
    """A file for each item and gate, in git's own folder. A choice is never kept: it is made anew for each commit."""

    def __init__(self, repo: Repository) -> None:
        self._folder = Path(repo.common_dir, "gitloop", "review-drafts")

    @property
    def prefers_split(self) -> bool:
        with suppress(OSError):
            return (self._folder / "layout").read_bytes() == b"side-by-side\n"
        return False

    def prefer_split(self, split: bool) -> None:
        _write(self._folder / "layout", b"side-by-side\n" if split else b"unified\n")

    def load(self, review: ShownReview) -> Draft:
        try:
            kept = msgspec.convert(json.loads(self._path(review).read_bytes()), Draft)
        except (OSError, ValueError, RecursionError):  # there is none, or it is damaged
            return Draft()
        offered = [node.id for node in review.review.choices]
        draft = Draft("", kept.message, [], kept.seen, [name for name in kept.skip if name in offered])
        for comment in kept.comments:
            if moved := _in_this_commit(review, comment):
                draft.comments.append(moved)
            else:
                said = f'{comment.path}, on a line that has gone ("{comment.quote}"): {comment.text}'
                draft.message = f"{draft.message}\n{said}".strip()
        return draft

    def save(self, review: ShownReview, draft: Draft) -> None:
        comments = [_with_quote(review, comment) for comment in draft.comments if comment.text.strip()]
        kept = replace(draft, choice="", comments=comments)
        if kept == Draft():
            self.drop(review)
        else:
            _write(self._path(review), json.dumps(msgspec.to_builtins(kept)).encode())

    def drop(self, review: ShownReview) -> None:
        with suppress(OSError):
            self._path(review).unlink()

    def _path(self, shown: ShownReview) -> Path:
        review = shown.review
        assert review.place.branch
        # The item that a sign-off would make is named after the commit.
        subject = review.place.branch.name if review.is_signoff else review.address.key
        name = json.dumps([review.identity.name, subject, review.node])
        return self._folder / f"{sha256(name.encode()).hexdigest()[:32]}.json"


def _with_quote(review: ShownReview, comment: DraftComment) -> DraftComment:
    file = review.file_with(comment.path, comment.version, old=comment.removed)
    text = file.text(comment.place) if file else ""
    return replace(comment, quote=text[:_QUOTED] or comment.quote)


def _in_this_commit(review: ShownReview, comment: DraftComment) -> DraftComment | None:
    if review.file_with(comment.path, comment.version, old=comment.removed):
        return comment
    for file in review.files:
        found = file.find(comment.quote, comment.place) if file.path == comment.path else None
        if found and found.removed == comment.removed:
            return replace(comment, line=found.number, version=file.version(old=found.removed))
    return None


def _write(path: Path, data: bytes) -> None:
    try:
        write_atomic(path, data)
    except OSError as error:
        message = f"your draft is only in this tab, since {path.parent} cannot be written: {error.strerror}"
        raise GitloopError("io-error", message, hint=CANNOT_WRITE) from None
