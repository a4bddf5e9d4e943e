"""Tasks from written plans. One that is not ready for dispatch has no files, which is what calls a scout."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from wcmatch import glob

from gitloop.actions.workspace import Workspace
from gitloop.batch.model import Source, Task
from gitloop.batch.sources.freshness import Freshness
from gitloop.batch.sources.landed_slices import landed_slices, mark
from gitloop.batch.sources.plan_files.beads import parse_beads
from gitloop.batch.sources.plan_files.slices import Slice, parse_plan
from gitloop.batch.sources.plan_files.task_master import parse_task_master
from gitloop.batch.sources.task_file import read_named
from gitloop.errors import GitloopError, Refusal, nearest
from gitloop.formats.globs import GlobTooLarge, translate
from gitloop.formats.text import decode, normalise
from gitloop.git.changes import all_paths
from gitloop.limits import ARTIFACT_BYTES, DATA_BYTES
from gitloop.loops.task_files import covering
from gitloop.markdown.path_resolver import PathResolver
from gitloop.trust.charter import WILDCARD
from gitloop.trust.layout import Address
from gitloop.trust.policy import is_inside

_PARSERS = {".json": parse_task_master, ".jsonl": parse_beads}
_CLOSED_SHOWN = 20
_CONTEXT_CHARACTERS = 30_000
_COMPANIONS = ("spec.md", "proposal.md", "requirements.md", "bugfix.md", "plan.md", "design.md")


def matching(pattern: str, folder: str) -> list[str]:
    """The files that a path or a glob names from a folder. A folder names its Markdown files."""
    full = os.path.join(folder, pattern)
    if os.path.isdir(full):
        pattern, folder = "*.md", full
    elif os.path.exists(full):
        return [os.path.realpath(full)]
    translate(pattern)  # refuses one that is past a limit
    found = glob.glob(pattern, flags=glob.GLOBSTAR | glob.BRACE | glob.NODIR, root_dir=folder)
    return sorted({os.path.realpath(os.path.join(folder, path)) for path in found})


class PlanFile:
    """`path` is from the repository's root, unless the plan lies outside. A task's id is `path#key`."""

    def __init__(self, workspace: Workspace, full: str, resolver: PathResolver) -> None:
        self._workspace, self._full = workspace, full
        self.path = shown_path(workspace, full)
        self._resolver = resolver.for_document(self.path)
        parse = _PARSERS.get(os.path.splitext(full)[1].lower(), parse_plan)
        self._is_markdown = parse is parse_plan
        data = read_named(full, ARTIFACT_BYTES if self._is_markdown else DATA_BYTES)
        self.plan = parse(data, self.path, self._resolver)

    def origin(self, piece: Slice) -> str:
        return f"{self.path}#{piece.slug}"

    def tasks(self, keys: Collection[str]) -> list[Task]:
        """Those of the slices that are still to do. The plan's order holds across a slice that is left out."""
        slices = {piece.key: piece for piece in self.plan.slices}
        finished = {key for key, piece in slices.items() if piece.done or key in self._landed}
        their_files = {path for key in finished for path in slices[key].files}
        freshness = Freshness(self._workspace, self.path, self.plan.base, their_files)
        ids = {key: f"{self.path}#{key}" for key in self.to_do(keys)}
        named_before: set[str] = set()
        before: dict[str, tuple[str, ...]] = {}
        tasks = []
        for key, piece in slices.items():
            earlier = (name for one in piece.follows for name in ([ids[one]] if one in ids else before.get(one, ())))
            before[key] = tuple(dict.fromkeys(earlier))
            if key not in ids:
                continue
            needed = [one for one in dict.fromkeys([*piece.depends_on, *piece.follows]) if one in slices]
            absent = [self.origin(slices[one]) for one in needed if one not in ids and one not in finished]
            task = Task(
                ids[key],
                piece.title,
                source=Source.PLAN,
                route=Source.PLAN,
                origin=self.origin(piece),
                kind=piece.kind,
                symbols=tuple(piece.symbols),
                blockers=tuple(ids[one] for one in piece.depends_on if one in ids),
                follows=before[key],
                difficulty=piece.difficulty,
                blast_radius=piece.blast_radius,
                goal=tuple(piece.goal),
                imported_goal=bool(piece.goal),
                red=piece.red,
                prompt=f"{piece.text.strip() or piece.title}\n\n{mark(self.path, piece)}",
                notes=(*piece.notes, *freshness.notes),
            )
            task = noted(task, *(f"comes after {name}, which is not in this run" for name in absent))
            task = _scoped(task, piece, freshness)
            new = [path for path in task.files if path not in named_before and self._is_new(path)]
            named_before.update(new)
            tasks.append(noted(task, f"new: {', '.join(new)}") if new else task)
        return tasks

    def to_do(self, keys: Collection[str]) -> list[str]:
        asked = (piece for piece in self.plan.slices if piece.key in keys)
        return [piece.key for piece in asked if not (piece.done or piece.left_out or piece.key in self._landed)]

    def left_out(self, keys: Collection[str]) -> Iterator[str]:
        """A note on each of the slices that is no task."""
        closed, set_aside = [], defaultdict(list)
        for piece in (piece for piece in self.plan.slices if piece.key in keys):
            if piece.done:
                closed.append(piece.slug)
            elif piece.key in self._landed:
                base, item = self._workspace.base.name, self._landed[piece.key]
                yield f"{self.origin(piece)} is left out: it has landed on {base}, as {item}"
            elif piece.left_out:
                set_aside[piece.left_out].append(piece.slug)
        if closed:
            more = f" and {len(closed) - _CLOSED_SHOWN} more" if closed[_CLOSED_SHOWN:] else ""
            state = "ticked" if self._is_markdown else "closed"
            yield f"left out, as they are {state} in {self.path}: {', '.join(closed[:_CLOSED_SHOWN])}{more}"
        for state, slugs in set_aside.items():
            yield f"left out, as they are {state} in {self.path}: {', '.join(slugs)}"

    @cached_property
    def _landed(self) -> dict[str, str]:
        return landed_slices(self._workspace, self.path, self.plan.slices)

    def _is_new(self, path: str) -> bool:
        return not (WILDCARD.search(path) or self._resolver.has(path) or self._resolver.has(f"{path}/"))

    @cached_property
    def context(self) -> str:
        """The documents beside a task list. Those that a worktree would lack are written out."""
        if os.path.basename(self.path).lower() != "tasks.md":
            return ""
        parts = []
        for name in _COMPANIONS:
            full = os.path.join(os.path.dirname(self._full), name)
            if os.path.isfile(full):
                path, data = shown_path(self._workspace, full), normalise(read_named(full, ARTIFACT_BYTES))
                entry = self._workspace.base.tree.entry(path)
                same = entry and entry.oid == self._workspace.repo.hash(data)
                parts.append(f"Read {path} too." if same else f"### {path}\n\n{decode(data, path, ARTIFACT_BYTES)}")
        text = "\n\n".join(parts)
        if len(text) > _CONTEXT_CHARACTERS:
            text = f"{text[:_CONTEXT_CHARACTERS]}\n\nThe rest is left out here: read the files beside {self._full}."
        return text and f"\n\n## Beside {self.path}, as context and not as more to do\n\n{text}"


def _scoped(task: Task, piece: Slice, freshness: Freshness) -> Task:
    if stray := next((path for path in piece.files if not is_inside(path.removesuffix("/"))), None):
        return noted(task, f"its plan names {stray}, which is not a path inside the repository")
    try:
        covering([path for path in piece.files if "{" in path])
    except GlobTooLarge as error:
        return noted(task, f"its scope is ambiguous: line {piece.line}: {error.finding.message}")
    task = replace(task, stale=freshness.divergence(piece.files))
    if piece.vague:
        return noted(task, f"its scope is ambiguous: {piece.vague}")
    if not piece.files:
        return noted(task, "its plan names no file")
    return task if task.stale else replace(task, files=piece.files)


class PlanFiles:
    """Reads each plan once, and remembers which slices `--plan` asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.chosen: dict[PlanFile, set[str]] = {}
        self._read: dict[str, PlanFile] = {}

    def open(self, full: str) -> PlanFile:
        if full not in self._read:
            self._read[full] = PlanFile(self.workspace, full, self._resolver)
        return self._read[full]

    @cached_property
    def _resolver(self) -> PathResolver:
        return PathResolver(all_paths(self.workspace.base.tree), "")

    def choose(self, argument: str) -> bool:
        """Takes `PATH|GLOB[#slug]`, and says whether it names any task."""
        pattern, slug = argument, ""
        if "#" in argument and not matching(argument, os.curdir):
            pattern, _, slug = argument.rpartition("#")
        files = [self.open(full) for full in matching(pattern, os.curdir)] if pattern else []
        wanted = {}
        for file in files:
            if keys := {piece.key for piece in file.plan.slices if _is_chosen(piece, slug.casefold())}:
                wanted[file] = keys
        if slug and files and not wanted:
            hint = nearest(slug, [*dict.fromkeys(one.tag or one.slug for file in files for one in file.plan.slices)])
            raise GitloopError("empty-source", f"--plan {argument} gives no task: none has that slug", hint=hint)
        for file, keys in wanted.items():
            self.chosen.setdefault(file, set()).update(keys)
        return bool(wanted)

    def tasks(self, notes: list[str]) -> list[Task]:
        tasks = []
        for file, keys in self.chosen.items():
            _require_approved_spec(self.workspace, file.path)
            notes += [*file.plan.notes, *file.left_out(keys)]
            tasks += [replace(task, prompt=task.prompt + file.context) for task in file.tasks(keys)]
        return tasks


def _require_approved_spec(workspace: Workspace, path: str) -> None:
    """A batch's tasks have no spec gate of their own, so they must not be a way round their feature's."""
    item = workspace.policy.layout_item_of(path)
    if item is None:
        return
    judge, address = workspace.judge(), Address(item)
    if not judge.change.exists(address) or judge.change.was_never_started(address):
        return
    verdict = judge.verdict_without_code(address)
    unmet = verdict.unmet(verdict.code_position)
    if unmet:
        message = f"{path} is the plan of {item}, which has not passed {unmet[0].id}"
        raise Refusal("code-before-gate", message, causes=unmet[0].findings)


def _is_chosen(piece: Slice, slug: str) -> bool:
    """With no slug, it is all of the plan but the parts that have a tag."""
    return slug in (piece.tag.casefold(), piece.slug.casefold())


def shown_path(workspace: Workspace, full: str) -> str:
    return full.removeprefix(f"{os.path.realpath(workspace.repo.root)}/")


def noted(task: Task, *notes: str) -> Task:
    return replace(task, notes=(*task.notes, *notes))
