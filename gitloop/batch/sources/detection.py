"""Finds the written plan, if there is one, that gives an item its scope."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from gitloop.batch.model import GRADES, Grade, Question, Source, Task
from gitloop.batch.sources.task_file import read_named
from gitloop.batch.sources.written_plans import PlanFile, PlanFiles, matching, noted, shown_path
from gitloop.errors import InputError
from gitloop.hosts.addresses import issue_of
from gitloop.limits import ARTIFACT_BYTES
from gitloop.trust.layout import Address
from gitloop.trust.policy import is_inside

_USUAL = ("docs/superpowers/plans/*.md", "docs/superpowers/specs/*-design.md")
_GUIDES = ("CLAUDE.md", "AGENTS.md")
_SPEAKS_OF_PLANS = re.compile(r"(?i)(?<![\w/.-])plans?(?![\w/-]|\.\w)")
_WORD = re.compile(r"[\w.*/-]+")
_CANDIDATES_SHOWN = 8


class Detector:
    def __init__(self, plan_files: PlanFiles, automode: bool, notes: list[str]) -> None:
        self._plan_files = plan_files
        self._workspace = plan_files.workspace
        self._automode = automode
        self._notes = notes
        self._unread: set[str] = set()

    def scoped(self, task: Task) -> Task:
        """The first hit wins: `--plan`, the item's own task list, the usual folders, and what a guide names."""
        own = os.path.realpath(
            f"{self._workspace.repo.root}/{Address(task.id).folder(self._workspace.policy)}/tasks.md"
        )
        for file, keys in self._plan_files.chosen.items():
            is_own = file.path == shown_path(self._workspace, own)
            same = keys if is_own else keys & _slices_for(task.id, file)
            if same:
                origins = ", ".join(file.origin(piece) for piece in file.plan.slices if piece.key in same)
                return noted(task, f"may be the same work as {origins}; if it is, --drop one")
        if task.files:
            return task
        listed = self._open(own) if os.path.isfile(own) else None
        if listed:
            task = _merged(task, listed, {piece.key for piece in listed.plan.slices}, Source.REFS)
            if task.files or task.stale:
                return task
        for paths in self._places():
            files = filter(None, map(self._open, paths))
            hits = [(file, keys) for file in files if (keys := _slices_for(task.id, file))]
            if len(paths) > 1:
                return self._among_several(task, paths, hits)
            if hits:
                return _merged(task, *hits[0], Source.PLAN)
        return task

    def _places(self) -> Iterator[list[str]]:
        """The guides are read only if the usual folders give nothing."""
        yield from self._usual
        yield self._guided

    def _among_several(self, task: Task, paths: list[str], hits: list[tuple[PlanFile, set[str]]]) -> Task:
        if self._automode and len(hits) == 1:
            assumption = f"assumption: of {len(paths)} plans {hits[0][0].path} applies, as it alone names {task.id}"
            return noted(_merged(task, *hits[0], Source.PLAN), assumption)
        if self._automode:
            return noted(task, f"{len(hits)} of {len(paths)} plans name it, so none is used")
        names = [
            *dict.fromkeys([*(file.path for file, _ in hits), *(shown_path(self._workspace, path) for path in paths)])
        ]
        listed = ", ".join(names[:_CANDIDATES_SHOWN]) + (", …" if names[_CANDIDATES_SHOWN:] else "")
        question = Question(f"Which plan applies, of {listed}? (--plan runs one.)", "None: go by the scout's findings.")
        return replace(task, questions=(*task.questions, question))

    @cached_property
    def _usual(self) -> list[list[str]]:
        return [matching(pattern, self._workspace.repo.root) for pattern in _USUAL]

    @cached_property
    def _guided(self) -> list[str]:
        """The Markdown files at the places that a guide names, on a line that speaks of plans."""
        root, found = self._workspace.repo.root, []
        for guide in (name for name in _GUIDES if os.path.isfile(f"{root}/{name}")):
            lines = read_named(f"{root}/{guide}", ARTIFACT_BYTES).decode(errors="replace").splitlines()
            words = (word for line in lines if _SPEAKS_OF_PLANS.search(line) for word in _WORD.findall(line))
            for place in dict.fromkeys(word.rstrip(".").removeprefix("./") for word in words):
                shaped = place.endswith(("/", ".md")) or ("/" in place and "plan" in place.lower())
                if shaped and place not in _GUIDES and is_inside(place.removesuffix("/")):
                    paths = matching(place, root)
                    found += [path for path in paths if path.lower().endswith(".md")]
                    if not (paths or os.path.isdir(f"{root}/{place}")):
                        self._notes.append(f"{guide} puts plans at {place}, where there is nothing")
        return sorted({*found})

    def _open(self, full: str) -> PlanFile | None:
        """No one asked for this plan, so one that cannot be read stops nothing."""
        if full not in self._unread:
            try:
                return self._plan_files.open(full)
            except InputError as error:
                self._unread.add(full)
                self._notes.append(
                    f"{shown_path(self._workspace, full)} is not used as a plan: {error.finding.message}"
                )
        return None


def _slices_for(item: str, file: PlanFile) -> set[str]:
    """All of a plan that is named for the item, else those whose titles refer to it. A plain word is no reference."""
    stem = re.sub(r"^\d{4}-\d\d-\d\d-|(?:-design)?\.md$", "", os.path.basename(file.path).lower())
    marks = r"#|\bissue |\bitem " + (r"|(?<![\w.-])" if re.fullmatch(r"[A-Za-z]+-\d+", item) else "")
    named = f"(?:{marks}){re.escape(item)}"
    if number := issue_of(item):
        named += rf"|(?:#|\bissue ){number}"
    reference = re.compile(rf"(?i)(?:{named})(?![\w-]|\.\w)")
    return {piece.key for piece in file.plan.slices if stem == item.lower() or reference.search(piece.title)}


def _merged(task: Task, file: PlanFile, keys: set[str], route: Source) -> Task:
    """An item is one task, however many slices it has. Its scope is known only if that of each is."""
    parts = file.tasks(keys)
    if not parts:
        return task
    ready = all(part.files for part in parts)
    goal = tuple(dict.fromkeys(command for part in parts for command in part.goal))
    symbols = tuple(dict.fromkeys(symbol for part in parts for symbol in part.symbols))
    opening = os.path.commonprefix([part.prompt for part in parts]).rpartition("\n\n")[0]  # noqa: RUF071
    texts = [opening, *(part.prompt.removeprefix(opening).strip() for part in parts)]
    text = "" if route is Source.REFS else "".join(f"\n\n{text}" for text in texts if text) + file.context
    return replace(
        task,
        route=route,
        origin=file.path if parts[1:] else parts[0].origin,
        kind=task.kind or parts[0].kind,
        files=tuple(dict.fromkeys(path for part in parts for path in part.files)) if ready else (),
        symbols=symbols if all(part.symbols for part in parts) else (),
        difficulty=task.difficulty or _highest([part.difficulty for part in parts]),
        blast_radius=task.blast_radius or _highest([part.blast_radius for part in parts]),
        goal=task.goal or goal,
        imported_goal=task.imported_goal if task.goal else bool(goal),
        prompt=task.prompt + text,
        stale="; ".join(dict.fromkeys(part.stale for part in parts if part.stale)),
        notes=tuple(dict.fromkeys([*task.notes, *(note for part in parts for note in part.notes)])),
    )


def _highest(grades: list[str]) -> str:
    return min(map(Grade, grades), key=GRADES.index) if {*grades} <= {*GRADES} else ""
