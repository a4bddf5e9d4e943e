"""What a report has: the items of this worktree and of the `work/` branches, and this clone's batches."""

import os
import shlex
from collections.abc import Iterator

from gitloop import __version__
from gitloop.actions.workspace import Workspace
from gitloop.batch.runs import read_run, run_ids, tally
from gitloop.batch.states import TaskState
from gitloop.errors import GitloopError
from gitloop.git import branches
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import worktrees
from gitloop.loops.model import PHASES
from gitloop.report.batch import retry_command, task_summary
from gitloop.report.data import Json, findings_json, policy_json
from gitloop.report.html.item_details import OtherBranch, failure, item_details, unreadable
from gitloop.report.items import group_order
from gitloop.system.clock import now
from gitloop.system.process import clean_environment
from gitloop.trust.change import Change
from gitloop.trust.layout import Address, branch_item
from gitloop.verdict.judge import Judge


def report_json(workspace: Workspace, base: str | None) -> Json:
    repo, judge = workspace.repo, workspace.judge()
    items = [item_details(judge, address, OtherBranch()) for address in judge.change.addresses()]
    items += _on_branches(workspace, base, judge, {item["id"] for item in items})
    return {
        "repository": os.path.basename(repo.root),
        "branch": repo.branch(),
        "commit": repo.commit("HEAD"),
        "at": now(),
        "version": __version__,
        "policy": {**policy_json(judge.base), "adopted": judge.base.adopted},
        "groups": list(group_order(PHASES)),
        "items": sorted(items, key=lambda item: item["id"]),
        "batches": _batches(repo),
    }


def _on_branches(workspace: Workspace, base: str | None, here: Judge, known: set[str]) -> Iterator[Json]:
    """Most items in flight are on a branch of their own. Each is judged in its worktree, else at its tip."""
    repo = workspace.repo
    folders = {worktree.branch: worktree.path for worktree in worktrees(repo)}
    for branch in sorted(branches.names(repo) - {repo.branch() or ""}):
        name = branch_item(branch)
        if name is None or name in known:
            continue
        folder = folders.get(branch)
        command_there = f"cd {shlex.quote(os.path.relpath(folder, repo.root))}" if folder else f"git switch {branch}"
        other_branch = OtherBranch(branch, command_there)
        try:
            if folder:
                with Repository.discover(folder, clean_environment()) as there:
                    yield from _family(Workspace(there, base).judge(), name, other_branch)
                continue
            tip = branches.local(repo, branch)
            if tip and tip.commit:
                tree = Tree.of(repo, tip.commit)
                judge = Judge(Change(workspace.base, tree, [tip.commit]), workspace.cache, catalog=lambda: here.catalog)
                yield from _family(judge, name, other_branch)
        except (GitloopError, OSError) as error:
            yield unreadable(Address(name), other_branch, error)


def _family(judge: Judge, name: str, other_branch: OtherBranch) -> list[Json]:
    return [
        item_details(judge, address, other_branch)
        for address in judge.change.family(name)
        if judge.change.exists(address)
    ]


def _batches(repo: Repository) -> list[Json]:
    """Newest first."""
    try:
        return [_batch(repo, name) for name in reversed(run_ids(repo))]
    except OSError as error:
        return [_unreadable_batch(repo, "ledgers", error)]


def _unreadable_batch(repo: Repository, name: str, error: GitloopError | OSError) -> Json:
    finding = failure(error)
    finding = finding._replace(path=finding.path and os.path.relpath(finding.path, repo.root))
    return {"id": name, "findings": findings_json([finding])}


def _batch(repo: Repository, name: str) -> Json:
    try:
        ledger = read_run(repo, name).ledger
    except (GitloopError, OSError) as error:
        return _unreadable_batch(repo, name, error)
    shown = ("id", "item", "title", "state", "wave", "tier", "depth", "files", "note")
    return {
        "id": name,
        "findings": [],
        "tally": tally(ledger),
        "command": f"gitloop batch {'clean' if ledger.finished else 'resume'} {shlex.quote(name)}",
        "finished": ledger.finished,
        "base": ledger.base,
        "spent": ledger.spent,
        "budget": ledger.budget,
        "tasks": [
            {
                **{key: getattr(row, key) for key in shown},
                "standing": task_summary(ledger, row),
                "command": retry_command(row, name) if row.state is TaskState.FAILED else "",
            }
            for row in ledger.tasks
        ],
        "edges": ledger.edges,
        "decisions": ledger.decisions,
    }
