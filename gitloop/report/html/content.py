"""What a report has: every item that is in flight or has landed, and this clone's batches."""

import os
import shlex
from collections.abc import Iterator

from gitloop import __version__
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError
from gitloop.git import branches
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import worktrees
from gitloop.limits import SHOWN_FILES
from gitloop.loops.model import PHASES
from gitloop.loops.terms import Actor
from gitloop.report.data import Json, policy_json
from gitloop.report.html.batch_details import batches_json
from gitloop.report.html.item_details import ItemDetails, in_flight_details, landed_details, unreadable
from gitloop.report.html.landings import Landings
from gitloop.report.html.source_budget import REPORT_BYTES, sources_json
from gitloop.report.items import group_order
from gitloop.system.clock import now
from gitloop.system.process import clean_environment
from gitloop.trust.change import Change
from gitloop.trust.layout import Address, branch_item
from gitloop.verdict.judge import Judge


def report_json(workspace: Workspace, base: str | None, *, with_source: bool = True) -> Json:
    """Without source, it has no line of any file, and nothing that a test printed."""
    repo = workspace.repo
    in_flight, landed = list(_in_flight(workspace, base)), _landed(workspace)
    in_flight.sort(key=lambda one: (one.content["waitsFor"] != Actor.HUMAN, one.content["archived"] is not None))
    landed.sort(key=lambda one: one.content.get("landing", {}).get("at", ""), reverse=True)
    everything = [*in_flight, *landed]
    sources = sources_json(repo, [one.sources for one in everything], with_source=with_source)
    items = [one.content | shown for one, shown in zip(everything, sources, strict=True)]
    if not with_source:
        for item in items:
            _drop_quotes(item)
    return {
        "repository": os.path.basename(repo.root),
        "branch": repo.branch(),
        "commit": repo.commit("HEAD"),
        "base": workspace.base.name,
        "at": now(),
        "version": __version__,
        "policy": {**policy_json(workspace.base), "adopted": workspace.base.adopted},
        "budget": {"bytes": REPORT_BYTES, "files": SHOWN_FILES} if with_source else None,
        "groups": list(group_order(PHASES)),
        "items": sorted(items, key=lambda item: item["id"]),
        "batches": batches_json(repo, {one.content["id"] for one in landed}),
    }


def _landed(workspace: Workspace) -> list[ItemDetails]:
    """From the base itself: this worktree may have an older copy, or none."""
    base = workspace.base
    if base.commit is None:
        return []
    judge = Judge(Change(base, base.tree, [base.commit]), workspace.cache, catalog=lambda: workspace.catalog)
    landings = Landings(base, workspace.cache)
    return [
        landed_details(judge, address, landings) for address in filter(judge.change.landed, judge.change.addresses())
    ]


def _drop_quotes(item: Json) -> None:
    if item.get("failedTests"):
        item["failedTests"]["output"] = ""
    for decision in item["approvals"]:
        for comment in decision["comments"]:
            comment["quote"] = ""


def _at_tip(judge: Judge, workspace: Workspace) -> Judge:
    heads = judge.change.heads[:1]
    tree = Tree.of(judge.snapshot.repo, next(iter(heads), None))
    return Judge(Change(judge.base, tree, heads), workspace.cache, catalog=lambda: judge.catalog)


def _in_flight(workspace: Workspace, base: str | None) -> Iterator[ItemDetails]:
    repo, here = workspace.repo, workspace.judge()
    known = here.change.addresses()
    committed = _at_tip(here, workspace)
    yield from (in_flight_details(here, address, committed) for address in known if not here.change.landed(address))
    folders = {worktree.branch: worktree.path for worktree in worktrees(repo)}
    for branch in sorted(branches.names(repo) - {repo.branch() or ""}):
        name = branch_item(branch)
        if name is None or Address(name) in known or here.change.landed(Address(name)):
            continue
        folder = folders.get(branch)
        command_there = f"cd {shlex.quote(os.path.relpath(folder, repo.root))}" if folder else f"git switch {branch}"
        try:
            if folder:
                there = repo.cleanups.enter_context(Repository.discover(folder, clean_environment()))
                judge = Workspace(there, base).judge()
            else:
                tip = branches.local(repo, branch)
                assert tip and tip.commit
                tree = Tree.of(repo, tip.commit)
                judge = Judge(Change(workspace.base, tree, [tip.commit]), workspace.cache, catalog=lambda: here.catalog)
            family = filter(judge.change.exists, judge.change.family(name))
            found = [in_flight_details(judge, address, _at_tip(judge, workspace)) for address in family]
        except (GitloopError, OSError) as error:
            found = [unreadable(Address(name), error)]
        for details in found:
            command = details.content["command"]
            details.content |= {"branch": branch, "command": command and f"{command_there} && {command}"}
            yield details
