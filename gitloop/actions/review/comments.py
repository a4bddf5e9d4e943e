"""Line comments, checked against the files that a review shows."""

import re
from collections.abc import Sequence

from gitloop.actions.review.reviews import Review
from gitloop.errors import GitloopError, nearest
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import SUBMODULE
from gitloop.limits import FEEDBACK_CHARACTERS
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.cycles.scope import printable_path
from gitloop.verdict.record_data import LineComment

_QUOTED = 120


def parse_comment(given: str) -> LineComment:
    found = re.fullmatch(r"(?s)(?:\./)?(.+?):([0-9]{1,9})=(.*\S.*)", given)
    if found is None:
        hint = "write FILE:LINE=TEXT, as in src/app.py:12=Name the error"
        raise GitloopError("bad-comment", f"`{given}` is not a line comment", hint=hint)
    return LineComment(found[1], int(found[2]), found[3])


def comments_for(reviews: Sequence[Review], comments: Sequence[LineComment]) -> dict[Review, list[LineComment]]:
    """Each goes to the one review that shows its file."""
    given: dict[Review, list[LineComment]] = {review: [] for review in reviews}
    for comment in comments:
        owners = [review for review in reviews if len(reviews) == 1 or _in_full(review, comment.path) in _shown(review)]
        if len(owners) != 1:
            message = f"{comment.path} is in {len(owners) or 'none'} of the changes under review"
            raise GitloopError("bad-comment", message, hint="review that item by itself")
        given[owners[0]].append(comment)
    return given


def checked(review: Review, comment: LineComment) -> LineComment:
    """With its path from the repository's root, and the line that it is about."""
    if not 0 < len(comment.text.strip()) <= FEEDBACK_CHARACTERS:
        message = f"a comment has from 1 to {FEEDBACK_CHARACTERS:,} characters"
        raise GitloopError("bad-comment", message, path=comment.path, line=comment.line, hint="shorten it, or drop it")
    path, session = _in_full(review, comment.path), review.proposal.session
    step = next((step for step in review.proposal.records[-1].steps if step.path == path), None)
    old = step.old if step else session.judge.change.fork.entry(path)
    new = session.judge.snapshot.code().entry(path)
    if not (old or new or comment.removed):
        message = f"{review.branch} has no file {path}"
        raise GitloopError("bad-comment", message, hint=nearest(path, _shown(review)))
    is_removed = comment.removed or new is None
    lines = _lines(review, old if is_removed else new)
    if 0 < comment.line <= len(lines):
        quote = lines[comment.line - 1].decode(errors="replace").strip()[:_QUOTED]
    elif comment.removed and comment.line > 0:
        quote = ""  # it is in a version that an earlier review saw
    else:
        message = f"{path} has {len(lines):,} lines on {review.branch}, and no line {comment.line}"
        raise GitloopError("bad-comment", message, hint="give the line's number in the new file")
    return LineComment(printable_path(path), comment.line, storable(comment.text.strip()), is_removed, storable(quote))


def _in_full(review: Review, path: str) -> str:
    """A document may be named from its item's folder."""
    is_document = path in review.proposal.records[-1].binding.documents and path not in _shown(review)
    return review.proposal.session.item.path(path) if is_document else path


def _shown(review: Review) -> list[str]:
    record, item = review.proposal.records[-1], review.proposal.session.item
    return [*(step.path for step in record.steps), *map(item.path, record.binding.documents)]


def _lines(review: Review, entry: TreeEntry | None) -> list[bytes]:
    if entry is None:
        return []
    if entry.mode == SUBMODULE:
        return [entry.oid.encode()]
    return review.proposal.session.judge.snapshot.repo.read(entry.oid).removesuffix(b"\n").split(b"\n")
