"""A cycle's feedback and history only grow."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gitloop.errors import Finding, InputError, as_command
from gitloop.git.changes import Delta
from gitloop.limits import DATA_BYTES
from gitloop.trust.layout import FEEDBACK
from gitloop.verdict.cycles.feedback import Feedback, why_illegal
from gitloop.verdict.cycles.work_files import parse_feedback, parse_history
from gitloop.verdict.judge import Judge


def growth_findings(judge: Judge, versions: Sequence[Delta], *, committed: bool) -> list[Finding]:
    """Feedback and history only grow. Each delta has an earlier version of such a file as its `old`."""
    repo, findings = judge.snapshot.code().repo, []
    for path, old in dict.fromkeys((delta.path, delta.old) for delta in versions):
        if not judge.snapshot.files(path.rpartition("/")[0]):
            continue  # the whole item is gone, and covers nothing
        try:
            now = judge.snapshot.read(path, DATA_BYTES) or b""
            faults = shrinkage(path, repo.read(old.oid) if old else b"", now)
            findings += [fault._replace(hint=_mend(path, committed=committed)) for fault in faults]
        except InputError as error:
            findings.append(error.finding)
    return findings


def shrinkage(path: str, before: bytes, now: bytes) -> list[Finding]:
    """An earlier version that was itself broken binds no one, or it could never be mended."""
    if path.endswith(FEEDBACK):
        earlier: Sequence[Feedback] = ()
        with contextlib.suppress(InputError):
            earlier = [item for item in parse_feedback(before, path) if not why_illegal(item)]
        return list(_feedback_faults(path, earlier, parse_feedback(now, path)))
    entries = parse_history(now, path)
    with contextlib.suppress(InputError):
        if (kept := parse_history(before, path)) != entries[: len(kept)]:
            return [Finding("illegal-history", f"{path} has an entry changed or removed", path)]
    return []


def _mend(path: str, *, committed: bool) -> str:
    if committed:
        log = as_command("git", "log", "-p", "--", f":/{path}")
        return f"{log} shows the commit that did it; redo the branch from before that commit"
    restore = as_command("git", "restore", "--source=HEAD", "--staged", "--worktree", f":/{path}")
    return f"put it back with {restore}; only gitloop writes it"


def _feedback_faults(path: str, earlier: Sequence[Feedback], items: Sequence[Feedback]) -> Iterator[Finding]:
    known = {item.id: item for item in earlier}
    for item in items:
        old = known.pop(item.id, None)
        depth = len(old.history) if old else 0
        if old and replace(item, history=item.history[-depth:]) != old:
            yield Finding("illegal-feedback", f"{item.id} was rewritten", path, item.line)
        elif why := why_illegal(item, depth):
            yield Finding("illegal-feedback", f"{item.id}: {why}", path, item.line)
    for name in known:
        yield Finding("illegal-feedback", f"the feedback item {name} was removed from {path}", path)
