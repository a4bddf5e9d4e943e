"""Whether an edit that voided an approval looks like a formatter's. It only words the finding."""

import contextlib

from gitloop.errors import GitloopError
from gitloop.formats.formatter_edits import without_formatting
from gitloop.formats.text import decode
from gitloop.git.blobs import small_blob
from gitloop.limits import ARTIFACT_BYTES
from gitloop.markdown.digest import REVIEW_COMMENTS, signed_text
from gitloop.markdown.document import parse_markdown
from gitloop.trust.records import Record
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import Seen


def reformatted_since(item: Item, record: Record, paths: list[str]) -> set[str]:
    """Those of `paths` that differ from what the record's signer saw only in spacing and punctuation."""
    documents = {item.path(name): oid for name, oid in Seen.of(record).blobs.items()}
    code = {step.path: step.new.oid for step in record.steps if step.new}
    seen = documents | code
    mutable = [REVIEW_COMMENTS] if record.closes else item.graph.mutable_sections

    def wording(data: bytes, path: str) -> str:
        is_markdown = path.endswith(".md")
        if is_markdown and path in documents:
            text = signed_text(parse_markdown(data, path), mutable, keep_ticks=record.closes)
        else:
            text = decode(data, path, ARTIFACT_BYTES)
        return without_formatting(text, markdown=is_markdown)

    found = set()
    for path in filter(seen.__contains__, paths):
        with contextlib.suppress(GitloopError):  # too large, not text, or not in this clone
            then, now = small_blob(item.snapshot.repo, seen[path]), item.snapshot.read(path, ARTIFACT_BYTES)
            if then and now and then != now and wording(then, path) == wording(now, path):
                found.add(path)
    return found
