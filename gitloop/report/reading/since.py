"""What has changed since a person last decided, which is the first thing that they read."""

import contextlib
from collections.abc import Iterator

from gitloop.errors import InputError
from gitloop.formats.text import exact_digest
from gitloop.git import ancestry, changes
from gitloop.git.blobs import small_blob
from gitloop.git.file_merges import file_merger
from gitloop.git.repository import Repository, literal
from gitloop.git.snapshot import TreeEntry
from gitloop.git.tree_objects import FILE
from gitloop.markdown.digest import REVIEW_COMMENTS, fits_digest
from gitloop.markdown.document import parse_markdown
from gitloop.report.reading.files import FileChange, Version
from gitloop.report.reading.model import Since
from gitloop.trust.approvals import standing_approvals
from gitloop.trust.layout import is_managed
from gitloop.trust.records import Kind, Record
from gitloop.trust.steps import Step
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.record_data import Premises, Seen

_VERSIONS_TRIED = 50


def since_last_decision(judge: Judge, item: Item, record: Record, documents: dict[str, Version]) -> Since | None:
    """`documents` are those that the record binds or rests on, by name."""
    earlier = _last_decision(item, record)
    if earlier is None:
        return None
    files = list(_documents(judge, item, earlier, record, documents)) if earlier.node == record.node else []
    if earlier.binding.change is not None and record.binding.change is not None:
        files += _code(judge, earlier, record)
    return Since(earlier, list({file.path: file for file in files}.values()))  # a layout's spec is among the code too


def digests_of(record: Record) -> dict[str, str]:
    return {**Premises.of(record).documents, **record.binding.documents}


def has_digest(item: Item, name: str, data: bytes, digest: str) -> bool:
    """In any of the ways in which a record binds a document."""
    if exact_digest(data) == digest:
        return True
    with contextlib.suppress(InputError):
        document = parse_markdown(data, name)
        at_the_last_gate = fits_digest(document, digest, [REVIEW_COMMENTS], keep_ticks=True)
        return at_the_last_gate or fits_digest(document, digest, item.graph.mutable_sections)
    return False


def _last_decision(item: Item, record: Record) -> Record | None:
    """The signer's own on the same thing. Without one, someone else's approval that no longer fits."""
    if not (record.binding.documents or record.binding.change is not None):
        return None

    def is_comparable(other: Record) -> bool:
        if other.node == record.node:
            return bool(other.binding.documents) or other.binding.change is not None
        is_about_code = record.binding.change is not None and other.binding.change is not None
        return is_about_code and Kind.CYCLE not in (record.kind, other.kind) and other.kind is Kind.REJECT

    own = [other for other in item.records if other.signer == record.signer and is_comparable(other)]
    if own:
        return own[-1]
    standing = standing_approvals(item.decisions(record.node, Kind.APPROVE, Kind.REJECT))
    return next((other for other in reversed(standing) if _terms(other) != _terms(record)), None)


def _terms(record: Record) -> tuple[object, ...]:
    return record.binding, Premises.of(record)


def _documents(
    judge: Judge, item: Item, earlier: Record, record: Record, documents: dict[str, Version]
) -> Iterator[FileChange]:
    then, now = earlier.binding.documents, record.binding.documents
    if Premises.of(earlier).documents and Premises.of(record).documents:
        then, now = digests_of(earlier), digests_of(record)
    for name in sorted({*then, *now}):
        path = item.path(name)
        if then.get(name) == now.get(name) or is_managed(item.policy, path):
            continue
        old = _version_seen(judge, item, earlier, name) if name in then else None
        note = "the version that was decided on is not in this clone" if name in then and old is None else ""
        yield FileChange(path, old, documents.get(name), note)


def _version_seen(judge: Judge, item: Item, record: Record, name: str) -> Version | None:
    """The newest committed version with the signed digest, which has the status as it was written; else the blob."""
    repo, heads, path = judge.change.repo, judge.change.heads, item.path(name)
    commits = ancestry.commits(repo, f"--max-count={_VERSIONS_TRIED}", *heads, "--", literal(path)) if heads else []
    committed = [delta.new.oid for _, delta in changes.commit_deltas(repo, commits, path) if delta.new]
    for oid in filter(None, [*committed, Seen.of(record).blobs.get(name)]):
        data = small_blob(repo, oid)
        if data is not None and has_digest(item, name, data, digests_of(record)[name]):
            return Version(FILE, oid)
    return None


def _code(judge: Judge, earlier: Record, record: Record) -> Iterator[FileChange]:
    tree = judge.snapshot.code([step.path for step in record.steps])
    then, now = ({step.path: step for step in one.steps} for one in (earlier, record))
    for path in sorted({*then, *now}):
        if path not in then:
            change = FileChange.of(now[path])
        elif path not in now:
            note = "this edit was dropped from the change"
            change = FileChange(path, Version.of(then[path].new), Version.of(tree.entry(path)), note)
        else:
            change = _rework(tree.repo, then[path], now[path])
        if _identity(change.old) != _identity(change.new):
            yield change


def _rework(repo: Repository, then: Step, now: Step) -> FileChange:
    """What the base has done to the file meanwhile is left out, where git can tell the two apart."""
    change = FileChange(now.path, Version.of(then.new), Version.of(now.new))
    if then.old == now.old:
        return change
    ours, base, theirs = (small_blob(repo, entry.oid) if entry else None for entry in (then.new, then.old, now.old))
    if then.new and ours is not None and base is not None and theirs is not None:
        for merged in file_merger(repo).merges(ours, base, theirs):
            return change._replace(old=Version.of_bytes(repo, merged)._replace(mode=then.new.mode))
    return change._replace(note="the base has changed this file too, and its edits are among these")


def _identity(version: Version | None) -> TreeEntry | None:
    return TreeEntry(version.mode, version.oid) if version else None
