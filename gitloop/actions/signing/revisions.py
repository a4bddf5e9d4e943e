"""What changed since an approval, for the person who is asked to approve again."""

import contextlib
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from gitloop.errors import GitloopError, InputError
from gitloop.formats.text import normalise
from gitloop.git import ancestry, changes
from gitloop.git.repository import Oid, literal
from gitloop.git.snapshot import TreeEntry
from gitloop.limits import ARTIFACT_BYTES
from gitloop.markdown.digest import document_digest
from gitloop.markdown.document import parse_markdown
from gitloop.trust.records import Record
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.record_data import Seen

_LINES_SHOWN = 200


def edits_since(judge: Judge, item: Item, earlier: Record, record: Record) -> list[str]:
    then, now = earlier.binding.documents, record.binding.documents
    lines = []
    for name in sorted(name for name in {*then, *now} if then.get(name) != now.get(name)):
        old = _approved_text(judge, item, earlier, name) if name in then else b""
        if old is None or not name.endswith(".md"):
            lines.append(f"{item.path(name)} differs from the version that was approved")
        else:
            lines += _diff(item.path(name), old, item.read(name))
    bound = {step.path: step.new for step in earlier.steps}
    for step in record.steps:
        approved = bound.get(step.path, step.old)
        if approved != step.new:
            lines += _code_diff(judge, step.path, approved, step.new)
    return [f"since {earlier.signer} approved:", *lines] if lines else []


def _code_diff(judge: Judge, path: str, before: TreeEntry | None, after: TreeEntry | None) -> list[str]:
    old, new = (_blob(judge, entry.oid) if entry else b"" for entry in (before, after))
    if old is None or new is None or b"\0" in old + new or old == new:
        return [f"{path} changed"]
    return _diff(path, old, new)


def _approved_text(judge: Judge, item: Item, record: Record, name: str) -> bytes | None:
    """The committed version with the approved digest, which has the status as it was written; else the signed blob."""
    for data in _versions(judge, item.path(name)):
        with contextlib.suppress(InputError):
            if (
                document_digest(parse_markdown(data, name), item.graph.mutable_sections)
                == record.binding.documents[name]
            ):
                return data
    return _blob(judge, Seen.of(record).blobs.get(name))


def _versions(judge: Judge, path: str) -> Iterator[bytes]:
    repo, heads = judge.change.repo, judge.change.heads
    commits = ancestry.commits(repo, "--max-count=50", *heads, "--", literal(path)) if heads else []
    for _, delta in changes.commit_deltas(repo, commits, path):
        if delta.new and (data := _blob(judge, delta.new.oid)) is not None:
            yield data


def _blob(judge: Judge, oid: Oid | None) -> bytes | None:
    info = None
    with contextlib.suppress(GitloopError):  # a partial clone that is offline; the person reads the whole file
        info = judge.snapshot.repo.info(oid) if oid else None
    return judge.snapshot.repo.read(info.oid) if info and info.kind == "blob" and info.size <= ARTIFACT_BYTES else None


def _diff(path: str, old: bytes, new: bytes) -> list[str]:
    before, after = (normalise(data).decode(errors="replace").split("\n") for data in (old, new))
    lines = list(islice(unified_diff(before, after, path, path, n=2, lineterm=""), 1, _LINES_SHOWN + 2))
    return lines if len(lines) <= _LINES_SHOWN else [*lines[:-1], "… and more; see `git diff --cached`"]
