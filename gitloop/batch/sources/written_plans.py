"""Tasks from written plans. One that is not ready for dispatch has no files, which is what calls a scout."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from wcmatch import glob

from gitloop.actions.workspace import Workspace
from gitloop.batch.model import Source, Task
from gitloop.batch.sources.freshness import Freshness
from gitloop.batch.sources.plan_files.slices import Slice, parse_plan
from gitloop.batch.sources.task_file import read_named
from gitloop.errors import GitloopError, nearest
from gitloop.formats.globs import translate
from gitloop.formats.text import decode, normalise
from gitloop.git.changes import all_paths
from gitloop.git.searching import files_naming
from gitloop.limits import ARTIFACT_BYTES
from gitloop.trust.policy import is_inside

_MOST_FILES_FROM_SEARCH = 12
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

    def __init__(self, workspace: Workspace, full: str) -> None:
        self._workspace, self._full = workspace, full
        self.path = shown_path(workspace, full)
        self.plan = parse_plan(read_named(full, ARTIFACT_BYTES), self.path)

    def origin(self, piece: Slice) -> str:
        return f"{self.path}#{piece.slug}"

    def tasks(self, keys: Collection[str]) -> list[Task]:
        """Those of the slices that are not ticked. The plan's order holds across a slice that is left out."""
        freshness = Freshness(self._workspace, self.path, self.plan.base)
        slices = {piece.key: piece for piece in self.plan.slices}
        ids = {key: f"{self.path}#{key}" for key, piece in slices.items() if key in keys and not piece.done}
        before: dict[str, tuple[str, ...]] = {}
        tasks = []
        for key, piece in slices.items():
            freshness.will_create(piece.creates)
            earlier = (name for one in piece.follows for name in ([ids[one]] if one in ids else before.get(one, ())))
            before[key] = tuple(dict.fromkeys(earlier))
            if key not in ids:
                continue
            needed = [one for one in dict.fromkeys([*piece.depends_on, *piece.follows]) if one in slices]
            absent = [self.origin(slices[one]) for one in needed if one not in ids and not slices[one].done]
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
                prompt=piece.text.strip() or piece.title,
                notes=(*freshness.notes, *(f"comes after {name}, which is not in this run" for name in absent)),
            )
            tasks.append(self._scoped(task, piece, freshness))
        return tasks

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

    def _scoped(self, task: Task, piece: Slice, freshness: Freshness) -> Task:
        files = piece.files
        if stray := next((path for path in files if not is_inside(path.removesuffix("/"))), None):
            return noted(task, f"its plan names {stray}, which is not a path inside the repository")
        if stale := freshness.divergence(files):
            task = replace(task, stale=stale)
        if piece.vague:
            return noted(task, f"its scope is ambiguous: {piece.vague}")
        if files:
            return task if stale else replace(task, files=files)
        named = [path for name in piece.names for path in self._by_name.get(name, ())]
        held = [
            path for path in files_naming(self._workspace.base.tree, piece.names) if not path.lower().endswith(".md")
        ]
        policy = self._workspace.policy
        found = sorted(path for path in {*named, *held} if not (policy.is_policy(path) or policy.item_of(path)))
        if not found or found[_MOST_FILES_FROM_SEARCH:] or not all(map(is_inside, found)):
            return noted(task, "its plan names no file" + (f", and a search finds {len(found)}" if found else ""))
        return noted(replace(task, files=tuple(found)), f"its files come from a search for {', '.join(piece.names)}")

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in all_paths(self._workspace.base.tree):
            paths[path.rpartition("/")[2]].append(path)
        return paths


class PlanFiles:
    """Reads each plan once, and remembers which slices `--plan` asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.chosen: dict[PlanFile, set[str]] = {}
        self._read: dict[str, PlanFile] = {}

    def open(self, full: str) -> PlanFile:
        if full not in self._read:
            self._read[full] = PlanFile(self.workspace, full)
        return self._read[full]

    def choose(self, argument: str) -> bool:
        """Takes `PATH|GLOB[#slug]`, and says whether it names any task."""
        pattern, slug = argument, ""
        if "#" in argument and not matching(argument, os.curdir):
            pattern, _, slug = argument.rpartition("#")
        files = [self.open(full) for full in matching(pattern, os.curdir)] if pattern else []
        wanted = {}
        for file in files:
            if keys := {piece.key for piece in file.plan.slices if slug.casefold() in ("", piece.slug.casefold())}:
                wanted[file] = keys
        if slug and files and not wanted:
            hint = nearest(slug, [piece.slug for file in files for piece in file.plan.slices])
            raise GitloopError("empty-source", f"--plan {argument} gives no task: none has that slug", hint=hint)
        for file, keys in wanted.items():
            self.chosen.setdefault(file, set()).update(keys)
        return bool(wanted)

    def tasks(self, notes: list[str]) -> list[Task]:
        tasks = []
        for file, keys in self.chosen.items():
            notes += file.plan.notes
            if ticked := [piece.slug for piece in file.plan.slices if piece.done and piece.key in keys]:
                notes.append(f"left out, as they are ticked in {file.path}: {', '.join(ticked)}")
            tasks += [replace(task, prompt=task.prompt + file.context) for task in file.tasks(keys)]
        return tasks


def shown_path(workspace: Workspace, full: str) -> str:
    return full.removeprefix(f"{os.path.realpath(workspace.repo.root)}/")


def noted(task: Task, *notes: str) -> Task:
    return replace(task, notes=(*task.notes, *notes))
