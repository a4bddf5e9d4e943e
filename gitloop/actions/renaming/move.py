"""Gives an item its new name. The folder moves in one step, and the same command finishes what a crash left undone."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gitloop.actions.renaming.plan import RenamePlan
from gitloop.actions.workspace import Workspace
from gitloop.git import branches
from gitloop.git.repository import literal
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.branch_names import rename_branch
from gitloop.git.writing.staging import stage, stage_folder
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.layout import STATE, is_litter
from gitloop.verdict.cycles import scope
from gitloop.verdict.state import dump_state


def move_item(workspace: Workspace, plan: RenamePlan, signed: Mapping[str, bytes]) -> None:
    """`signed` has the files of the plan's record. No document is written, so every digest still fits."""
    repo, policy = workspace.repo, workspace.policy
    old, new = plan.old.folder(policy), plan.new.folder(policy)
    files = WorkingTree(repo)
    has_moved = not files.files(old)
    no_run = workspace.hold_for_run() if os.path.isdir(workspace.notes_folder) else contextlib.nullcontext()
    with no_run, workspace.lock(plan.new if has_moved else plan.old):
        if repo.branch() == plan.old.branch and not branches.local(repo, plan.new.branch):
            rename_branch(repo, plan.old.branch, plan.new.branch)
        if not has_moved:
            os.rename(files.locate(old), files.locate(new))
        for name, data in {**plan.brought, **signed}.items():
            workspace.write(f"{new}/{name}", data)
        for record in plan.dropped:
            for suffix in ("", ".sig"):
                Path(files.locate(f"{new}/{record.file_name}{suffix}")).unlink(missing_ok=True)
        _rewrite_baseline(workspace, plan)
        _move_notes(workspace, plan)
        state = workspace.judge().item(plan.new).state
        if state:
            workspace.write(f"{new}/{STATE}", dump_state(replace(state, item=plan.new.key)))
        _stage(workspace, plan, [*plan.brought, *signed])
    item = workspace.judge().item(plan.new)
    workspace.events.log("graph.renamed", item, former=plan.old.item)


def _rewrite_baseline(workspace: Workspace, plan: RenamePlan) -> None:
    """So that a cycle's next stage does not answer for the move."""
    judge = workspace.judge()
    item = judge.item(plan.new)
    if scope.BASELINE not in item.files:
        return

    def has_moved(path: str) -> bool:
        return judge.policy.item_of(path) in (plan.old.item, plan.new.item)

    baseline = scope.read_baseline(item)
    steps = [step for step in baseline.change if not has_moved(step.path)]
    steps += [step for step in scope.current_change(judge.change, item) if has_moved(step.path)]
    workspace.write(item.path(scope.BASELINE), scope.dump_baseline(baseline._replace(change=tuple(steps))))


def _move_notes(workspace: Workspace, plan: RenamePlan) -> None:
    """What the git directory keeps under the item's name. No verdict rests on it, so a failure stops nothing."""
    old, new = (os.fsencode(f"{address.folder(workspace.policy)}/") for address in (plan.old, plan.new))
    for name in ("step", "unsaved"):
        note = Path(workspace.note_path(plan.old, name))
        with contextlib.suppress(OSError):
            write_atomic(workspace.note_path(plan.new, name), note.read_bytes().replace(old, new))
            note.unlink()
    kept = Path(workspace.repo.common_dir, "gitloop")
    for pattern in ("logs/{}", "failed-tests/{}.json"):
        with contextlib.suppress(OSError):
            (kept / pattern.format(plan.old.item)).rename(kept / pattern.format(plan.new.item))


def _stage(workspace: Workspace, plan: RenamePlan, written: list[str]) -> None:
    """What git tracked stays tracked, even if hidden or ignored. The old paths show what that is, so they go last."""
    repo, policy = workspace.repo, workspace.policy
    old, new = plan.old.folder(policy), plan.new.folder(policy)
    tracked = repo.fields("ls-files", "-z", "--", literal(old))
    moved = [f"{new}/{name}" for name in (*(path.removeprefix(f"{old}/") for path in tracked), *written)]
    stage(repo, [path for path in moved if os.path.lexists(os.path.join(repo.root, path))], even_ignored=True)
    stage_folder(repo, new, lambda name: not is_litter(name))
    stage(repo, tracked)
