"""The `issues.jsonl` of beads: one issue a line. An epic is no task, and passes its order on to its children."""

from collections import defaultdict

from gitloop.batch.sources.plan_files.entries import Dialect
from gitloop.batch.sources.plan_files.located_json import load_located
from gitloop.batch.sources.plan_files.slices import WrittenPlan
from gitloop.batch.sources.plan_files.tracked import Row, TrackedTask, require_distinct, tracked_plan
from gitloop.errors import InputError
from gitloop.formats.text import decode
from gitloop.limits import DATA_BYTES, PLAN_DEPENDENCIES
from gitloop.markdown.path_resolver import PathResolver

_FORM = 'a beads file has one issue a line: {"id": "a-1", "title": …}'
_OVER = ("closed", "tombstone")
_SET_ASIDE = ("deferred", "pinned")
_UNTOUCHED = ("", "open")
_BLOCKING = ("", "blocks", "conditional-blocks", "waits-for")
_TEXTS = ("description", "design", "acceptance_criteria", "notes")


def parse_beads(data: bytes, path: str, resolver: PathResolver) -> WrittenPlan:
    text = decode(data, path, DATA_BYTES)
    if text.lstrip().startswith("["):
        raise InputError("bad-plan", "the file is one JSON list", path=path, line=1, hint=_FORM)
    rows = [Row(load_located(one, path, line)) for line, one in enumerate(text.split("\n"), 1) if one.strip()]
    issues = [row for row in rows if row.text("_type") in ("", "issue")]
    if not issues:
        raise InputError("bad-plan", "the plan has no tasks", path=path, line=1, hint=_FORM)
    require_distinct(issues)
    graph = _Graph(issues, path)
    return tracked_plan(Dialect.BEADS, [_task(row, graph) for row in issues], path, resolver, [])


class _Graph:
    """Who waits for whom, among the issues that are not closed."""

    def __init__(self, issues: list[Row], path: str) -> None:
        self._path = path
        self._steps_left = PLAN_DEPENDENCIES
        self._blockers: dict[str, list[str]] = defaultdict(list)
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._closed = {row.required("id") for row in issues if row.status in _OVER}
        for row in issues:
            key = row.required("id")
            for dependency in map(Row, row.items("dependencies")):
                other, kind = dependency.required("depends_on_id"), dependency.text("type").casefold()
                if kind == "parent-child":
                    self._parents[key].append(other)
                    self._children[other].append(key)
                elif kind in _BLOCKING:
                    self._blockers[key].append(other)
        epics = (row.required("id") for row in issues if row.text("issue_type").casefold() == "epic")
        self.groups = {key for key in epics if self._children[key] or self._blockers[key]}
        """The epics whose work is in other issues."""

    def needed(self, key: str, line: int) -> tuple[str, ...]:
        """Its blockers and children, and its ancestors' blockers. An epic stands for all that it waits for."""
        ancestors = self._ancestors(key, line)
        inherited = [blocker for parent in ancestors for blocker in self._blockers[parent]]
        # An epic that is blocked by its own children only lists them.
        listed = {child for parent in ancestors for child in self._children[parent]} if inherited else set()
        self._spend(len(inherited) + len(listed), line)
        waiting = [*self._children[key], *(one for one in inherited if one not in listed), *self._blockers[key]]
        found: dict[str, None] = {}
        while waiting:
            self._spend(1, line)
            other = waiting.pop()
            if other not in found and other not in self._closed and other not in ancestors:
                found[other] = None
                if other in self.groups:
                    waiting += [*self._children[other], *self._blockers[other]]
        return tuple(other for other in reversed(found) if other not in self.groups)

    def _ancestors(self, key: str, line: int) -> dict[str, None]:
        found: dict[str, None] = {}
        waiting = list(self._parents[key])
        while waiting:
            self._spend(1, line)
            other = waiting.pop()
            if other not in found and other not in self._closed:
                found[other] = None
                waiting += self._parents[other]
        return found

    def _spend(self, steps: int, line: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            message = f"the issues' dependencies, through their epics, are past the limit of {PLAN_DEPENDENCIES:,}"
            raise InputError("too-large", message, path=self._path, line=line, hint="plan fewer epics at once")


def _task(row: Row, graph: _Graph) -> TrackedTask:
    key, done = row.required("id"), row.status in _OVER
    left_out = ""
    if key in graph.groups:
        left_out = "epics"
    elif row.status in _SET_ASIDE:
        left_out = row.status
    return TrackedTask(
        key=key,
        line=row.field.line,
        title=row.text("title") if done else row.required("title"),
        text=row.sections(*_TEXTS),
        depends_on=() if done or left_out else graph.needed(key, row.field.line),
        done=done,
        left_out=left_out,
        notes=() if row.status in _UNTOUCHED else (f"its status is {row.status[:40]}",),
    )
