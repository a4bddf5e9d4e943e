"""Which tasks may touch one file, found through an index by path. Letter case is ignored, as some disks ignore it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from gitloop.batch.model import Task
from gitloop.loops.task_files import EVERYTHING, covering
from gitloop.trust.charter import is_literal

_BRACES_WITH_A_SLASH = re.compile(r"[^/]*\{[^}]*/.*")


def overlapping_sets(tasks: Sequence[Task]) -> Iterator[tuple[str, list[int]]]:
    """Places, each with the positions of tasks that all meet there. Any two tasks that overlap are in some set."""
    holders: dict[str, list[int]] = defaultdict(list)
    spelling: dict[str, str] = {}
    for position, task in enumerate(tasks):
        for entry in task.files:
            key = entry.casefold()
            holders[key].append(position)
            spelling.setdefault(key, entry)
    roots = {key: _roots(key) for key in sorted(holders)}
    folders: dict[str, list[str]] = defaultdict(list)
    globs: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key, chain in roots.items():
        if is_literal(key.removesuffix("/")):
            folders[chain[-1]].append(key)
        else:
            globs[chain[-1]][_file_name(key)].append(key)
    for key, chain in roots.items():
        whole = [key, *(other for root in chain for other in folders.get(root, ()))]
        nearby = (other for root in chain for other in _ending_alike(key, globs.get(root, {})))
        partial = [other for other in nearby if other != key and _may_meet(key, other)]
        # Two globs that each meet a third entry need not meet each other, so each has a set of its own.
        for keys in [whole, *([key, other] for other in partial)]:
            sharers = {position for one in set(keys) for position in holders[one]}
            if len(sharers) > 1:
                yield spelling[key], sorted(sharers)


def _file_name(entry: str) -> str:
    """The one name that all its files have, as those of `**/a.py` do. Otherwise it is empty."""
    name = _names(entry)[-1]
    return name if "." in name and is_literal(name) else ""


def _ending_alike(entry: str, globs: Mapping[str, list[str]]) -> list[str]:
    """Of some globs, by their file names, all but those that end in another name than the entry."""
    name = _file_name(entry)
    if name:
        return [*globs.get(name, ()), *globs.get("", ())]
    return [glob for same_name in globs.values() for glob in same_name]


def _roots(entry: str) -> list[str]:
    """The root, and each longer start of the entry that has no wildcard."""
    roots = [""]
    for name in takewhile(is_literal, _names(entry.removesuffix("/"))):
        roots.append(f"{roots[-1]}/{name}")
    return roots


def _names(entry: str) -> list[str]:
    whole = _BRACES_WITH_A_SLASH.sub(EVERYTHING, entry) if "{" in entry else entry
    return (f"{whole}{EVERYTHING}" if whole.endswith("/") else whole).split("/")


def _may_meet(entry: str, glob: str) -> bool:
    """Errs towards yes. A path whose last name has no dot may be a folder."""
    if is_literal(entry):
        may_be_folder = "." not in entry.rpartition("/")[2]
        return covering([glob]).match(entry) or (may_be_folder and _may_meet(f"{entry}/", glob))
    ours, theirs = _names(entry), _names(glob)
    for one, other in zip(ours, theirs, strict=False):
        if EVERYTHING in (one, other):
            return _names_may_meet(ours[-1], theirs[-1])
        if not _names_may_meet(one, other):
            return False
    return len(ours) == len(theirs)


def _names_may_meet(one: str, other: str) -> bool:
    if is_literal(one) or is_literal(other):
        return covering([one]).match(other) or covering([other]).match(one)
    (start, *_, end), (other_start, *_, other_end) = (re.split(r"[*?{}]", name) for name in (one, other))
    starts_agree = start.startswith(other_start) or other_start.startswith(start)
    return starts_agree and (end.endswith(other_end) or other_end.endswith(end))
