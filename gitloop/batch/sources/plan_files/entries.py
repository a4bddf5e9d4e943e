"""Which dialect a plan is in, and where each of its tasks begins and ends."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest

from gitloop.errors import InputError
from gitloop.limits import BATCH_TASKS
from gitloop.markdown.blocks import Block
from gitloop.markdown.boxes import BOX, Box
from gitloop.markdown.document import Document

TASK_WORD = r"(?:task|задача|任务|任務|タスク|tarea|tâche|aufgabe)"
NUMBER = r"[a-z]?\d{1,6}(?:\.\d{1,6}){0,4}[a-z]?"
T_NUMBER = r"t-?\d{1,6}(?:\.\d{1,6}){0,4}[a-z]?(?:-(?!t\d)[a-z]{2,12})?"
_AFTER_ID = r"(?![\w'\u2019]|[-\u2013.]\d)[*`\]]*[\s:\uff1a.)—\u2013-]*"
_HEADING = re.compile(rf"[^\w]{{0,4}}{TASK_WORD} ?#?({NUMBER}|(?<= )[a-z](?=:)){_AFTER_ID}", re.I)
_T_ID = re.compile(rf"[*`\[]{{0,3}}({T_NUMBER}){_AFTER_ID}", re.I)
_DOTTED_ID = re.compile(rf"\*{{0,2}}(\d{{1,6}}[a-z]?(?:\.\d{{1,6}}){{1,4}}[a-z]?){_AFTER_ID}", re.I)
_WHOLE_ID = re.compile(r"\*{0,2}(\d{1,6}[a-z]?)\\?[.\uff0e](?!\d)\**\s*")
_TAG = re.compile(r"(?:\[([\w ,+/-]{1,30})\]|\((P)\))\**(?:\s+|$)")
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")


class Dialect(StrEnum):
    SUPERPOWERS = "superpowers"
    SPEC_KIT = "spec-kit"
    OPENSPEC = "openspec"
    KIRO = "kiro"
    GITLOOP = "gitloop"
    TASK_MASTER = "task-master"
    BEADS = "beads"


@dataclass
class PlanEntry:
    key: str
    line: int
    title: str
    group: list[Block]
    """The heading that it stands under, and the text between that and the heading's first task."""
    parallel: bool
    """Whether it is marked `[P]`."""
    is_box: bool
    level: int
    """A heading's level, or a box's indentation."""
    blocks: list[Block] = field(default_factory=list)
    ticks: list[bool] = field(default_factory=list)
    optional: bool = False
    parents: tuple["PlanEntry", ...] = ()
    """The boxes that only group it with others, outermost first: Kiro's `1.` above `1.2`."""

    @property
    def group_line(self) -> int:
        return self.group[0].line if self.group else 0


def find_entries(document: Document) -> tuple[Dialect, list[PlanEntry]]:
    for block in document.blocks:
        if block.is_unclosed_fence:
            hint = "close the fence; to show a fence inside a fence, give the outer one more backticks"
            raise _refusal(document, "this code fence is never closed, so it may hide tasks", block.line, hint)
    dialect = _dialect(document)
    entries = _cut(document, dialect) if dialect else []
    if dialect is None or not entries:
        hint = "begin each task with a heading such as `### Task 1: Title`, or a box such as `- [ ] T001 Title`"
        raise _refusal(document, "the plan has no tasks", 1, hint)
    if len(entries) > BATCH_TASKS:
        raise too_many_tasks(len(entries), document.path, entries[BATCH_TASKS].line)
    seen: dict[str, PlanEntry] = {}
    for entry in entries:
        first = seen.setdefault(entry.key.casefold(), entry)
        if first is not entry:
            message = f"task {entry.key} has the same number as the task on line {first.line}"
            raise _refusal(document, message, entry.line, "give each task a number of its own, or split the plan")
    return dialect, _without_groups(entries) if dialect is Dialect.KIRO else entries


def too_many_tasks(count: int, path: str, line: int) -> InputError:
    message = f"the plan has {count} tasks, past the limit of {BATCH_TASKS}"
    return InputError("too-large", message, path=path, line=line, hint="split it")


def _without_groups(entries: list[PlanEntry]) -> list[PlanEntry]:
    """`1.` groups the `1.1` that comes next, indented or not. If it has steps of its own too, it is a task."""
    tasks = []
    groups: list[PlanEntry] = []
    for entry, following in zip_longest(entries, entries[1:]):
        groups = [group for group in groups if entry.key.startswith(f"{group.key}.")]
        if following and following.key.startswith(f"{entry.key}.") and len(entry.ticks) == 1:
            groups.append(entry)
        else:
            entry.parents = tuple(groups)
            tasks.append(entry)
    return tasks


def _refusal(document: Document, message: str, line: int, hint: str) -> InputError:
    return InputError("bad-plan", message, path=document.path, line=line, hint=hint)


def _dialect(document: Document) -> Dialect | None:
    titles = [section.title for section in (document.title, *document.sections) if section]
    if any(map(_HEADING.match, titles)):
        return Dialect.SUPERPOWERS
    texts = [box.text for box in document.boxes]
    numbered, dotted = (sum(bool(form.match(text)) for text in texts) for form in (_T_ID, _DOTTED_ID))
    whole = [found[1] for found in map(_WHOLE_ID.match, texts) if found]
    # Numbers that start again under each heading are only a list's.
    is_counted_through = bool(whole) and len(set(whole)) == len(whole)
    if len(whole) + dotted > numbered and (is_counted_through or ".kiro/" in document.path):
        return Dialect.KIRO
    if dotted > numbered:
        return Dialect.OPENSPEC
    if numbered or any(map(_T_ID.match, titles)):
        return Dialect.SPEC_KIT
    return Dialect.GITLOOP if document.section("Task list") or document.path.casefold().endswith("tasks.md") else None


def _cut(document: Document, dialect: Dialect) -> list[PlanEntry]:
    boxes = {box.line: box for box in document.boxes}
    headings = {s.line: s for s in (document.title, *document.sections) if s and not s.heading.nested}
    heading_form = {Dialect.SUPERPOWERS: _HEADING, Dialect.SPEC_KIT: _T_ID}.get(dialect)
    entries: list[PlanEntry] = []
    current: PlanEntry | None = None
    group: list[Block] = []
    around: list[PlanEntry] = []  # the Kiro boxes that `current` is indented under

    def begin(key: str, line: int, title: str, level: int, is_box: bool) -> PlanEntry:
        tags, start = set(), 0
        while tag := _TAG.match(title, start):
            tags.add((tag[1] or tag[2]).casefold())
            start = tag.end()
        parallel = "p" in tags or title.casefold().endswith("[p]")
        entries.append(PlanEntry(key, line, title[start:] or key, group, parallel, is_box, level))
        return entries[-1]

    for block in document.blocks:
        source = document.lines[block.line - 1].expandtabs(4)
        indent = len(source) - len(source.lstrip())
        box = boxes.get(block.line)
        if section := headings.get(block.line):
            found = heading_form.match(section.title) if heading_form else None
            if found:
                current = begin(found[1], block.line, section.title[found.end() :], section.level, False)
            elif not current or current.is_box or section.level <= current.level:
                current, group, around = None, [], []
        else:
            while current and current.is_box and (not block.nested or indent <= current.level):
                current = around.pop() if around else None
            opened = _opens_task(box, dialect, current, len(entries)) if box else None
            if box and opened:
                if current and dialect is Dialect.KIRO:
                    around.append(current)
                current = begin(opened[0], block.line, opened[1], indent, True)
                current.optional = box.optional
        if current:
            current.blocks.append(block)
            if box:
                current.ticks.append(box.done)
        elif not entries or entries[-1].group is not group:
            group.append(block)
    return entries


def _opens_task(box: Box, dialect: Dialect, within: PlanEntry | None, count: int) -> tuple[str, str] | None:
    """The key and title of the task that a box begins. Any other box is a step or a checklist."""
    if dialect is Dialect.SPEC_KIT:
        found = _T_ID.match(box.text)
        return (found[1], box.text[found.end() :]) if found else None
    if dialect is Dialect.KIRO:
        found = _DOTTED_ID.match(box.text) or (None if within else _WHOLE_ID.match(box.text))
        if found:
            return found[1], box.text[found.end() :]
    if dialect is Dialect.SUPERPOWERS or within or not box.text:
        return None
    if dialect is Dialect.GITLOOP:
        return str(count + 1), box.text
    found = _DOTTED_ID.match(box.text)
    return (found[1], box.text[found.end() :]) if found else (f"L{box.line}", box.text)


def plain(block: Block) -> str:
    """A paragraph without its box and its bold marks."""
    box = BOX.match(block.text)
    parts = block.text[box.end() if box else 0 :].split("`")
    return "`".join(part if index % 2 else _BOLD.sub("", part) for index, part in enumerate(parts)).strip()
