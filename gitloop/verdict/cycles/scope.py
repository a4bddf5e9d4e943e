"""Which paths a cycle may write, and what has changed since its last stage."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.formats.versioning import versioned
from gitloop.formats.yaml import load_yaml
from gitloop.formats.yaml_writing import dump_file
from gitloop.git.changes import all_paths
from gitloop.loops.cycles.model import Cycle
from gitloop.loops.lock_files import is_lock_file, lock_files_of
from gitloop.loops.task_files import covering
from gitloop.trust.change import Change
from gitloop.trust.charter import CharterTask
from gitloop.trust.layout import RECEIPTS, is_managed
from gitloop.trust.records import dump_steps, parse_steps
from gitloop.trust.steps import Step
from gitloop.verdict.item import Item

VERSION = 1
BASELINE = f"{RECEIPTS}/scope.yaml"


class Baseline(NamedTuple):
    """The change as the last stage left it."""

    change: tuple[Step, ...] = ()
    bystanders: frozenset[str] = frozenset()
    """Untracked files that were there before the work began, as digests: even their names are the user's."""


def read_baseline(item: Item) -> Baseline:
    """With none, the whole change is the next stage's to answer for."""
    try:
        return item.parsed(BASELINE, _parse_baseline) if BASELINE in item.files else Baseline()
    except InputError as error:
        error.finding = error.finding._replace(hint="restore the file with git")
        raise


def dump_baseline(baseline: Baseline) -> bytes:
    content = {"version": VERSION, "change": dump_steps(baseline.change), "bystanders": sorted(baseline.bystanders)}
    return dump_file(content).encode()


def take_baseline(change: Change, item: Item, outputs: Sequence[Step]) -> Baseline:
    """Everything as it is. An untracked file is part of the change if a cycle made it so, or it is an artefact."""
    untracked, ours = change.snapshot.untracked(), {step.path for step in (*read_baseline(item).change, *outputs)}
    steps = _steps(change, item)
    aside = {step for step in steps if step.path in untracked and step.path not in ours}
    return Baseline(tuple(step for step in steps if step not in aside), frozenset(map(_name, aside)))


def current_change(change: Change, item: Item) -> list[Step]:
    """What differs from the base, new files too, but for gitloop's own files and the bystanders."""
    untracked, aside = change.snapshot.untracked(), read_baseline(item).bystanders
    return [step for step in _steps(change, item) if step.path not in untracked or _name(step) not in aside]


def is_off_limits(item: Item, path: str) -> bool:
    """No pattern, however broad, gives forge the laws that judge it, or any item's bookkeeping."""
    return item.policy.is_policy(path) or is_managed(item.policy, path)


def lock_files(change: Change, may_change: Callable[[str], bool], changed: Iterable[str]) -> list[str]:
    """Those that follow a manifest which `may_change`. Both may be new, among the `changed` paths."""
    return lock_files_of(may_change, {*all_paths(change.fork), *changed})


def unlisted(change: Change, tasks: Sequence[CharterTask], changed: Sequence[str]) -> list[str]:
    """The changed paths that the signed lists of some tasks do not cover."""
    listed = covering([entry for task in tasks for entry in task.files])
    beyond = [path for path in changed if not listed.match(path)]
    locks = lock_files(change, listed.match, changed) if any(map(is_lock_file, beyond)) else []
    return [path for path in beyond if path not in locks]


def digest(outputs: Iterable[Step]) -> str:
    return sha256(ascii(sorted((step.path, tuple(step.new or ())) for step in outputs)).encode()).hexdigest()


def changed_since(before: Sequence[Step], now: Sequence[Step]) -> list[str]:
    """A path on which the base itself has moved is left out: a merge or a rebase changed that, and no stage."""
    then, here = _by_path(before), _by_path(now)
    rebased = {path for path in then.keys() & here.keys() if then[path].old != here[path].old}
    return sorted({step.path for step in {*before} ^ {*now}} - rebased)


def violations(stage: str, paths: Iterable[str], allowed: Sequence[str] = ()) -> list[Finding]:
    may = f"only {', '.join(allowed)}" if allowed else "nothing"
    return [violation(path, f"{stage} may change {may}") for path in paths]


def forge_violations(item: Item, cycle: Cycle, stage: str, paths: Iterable[str]) -> list[Finding]:
    """A path that the patterns seem to cover is told why they do not."""
    findings = []
    for path in paths:
        if item.policy.is_policy(path):
            findings.append(violation(path, f"{stage} may not change the policy"))
        elif is_managed(item.policy, path):
            findings.append(violation(path, "only gitloop writes it"))
        elif cycle.output.patterns.match(re.sub(r"(^|/)\.+", r"\1_", path)):
            why = f"a wildcard leaves out hidden paths: {stage} may change one only if `file-patterns` names it"
            findings.append(violation(path, why))
        else:
            findings += violations(stage, [path], cycle.output.patterns.written)
    return findings


def violation(path: str, why: str) -> Finding:
    hint = "nothing was reverted: put it back, or list build output in .git/info/exclude"
    return Finding("out-of-scope", f"{path} changed, and {why}", path, hint=hint)


def printable_path(path: str) -> str:
    """For a file that is read by people. A name that is not UTF-8 cannot be YAML text."""
    return re.sub("[\udc80-\udcff]", "\ufffd", path)


def _steps(change: Change, item: Item) -> list[Step]:
    deltas = change.deltas([path for path in item.new_files if not is_managed(item.policy, path)])
    return [Step(*delta) for delta in deltas if not is_managed(item.policy, delta.path)]


def _by_path(steps: Iterable[Step]) -> Mapping[str, Step]:
    return {step.path: step for step in steps}


def _name(step: Step) -> str:
    return digest([step])[:16]


def _parse_baseline(data: bytes, path: str) -> Baseline:
    fields = versioned(load_yaml(data, path), VERSION, Baseline._fields, ("version", *Baseline._fields))
    return Baseline(parse_steps(fields["change"]), frozenset(fields["bystanders"].texts()))
