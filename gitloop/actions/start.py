"""`start`: how an item comes to be."""

import os
import re
from dataclasses import replace
from pathlib import Path

from gitloop.actions.find_item import branch_pull_request, find_item
from gitloop.actions.items_elsewhere import items_elsewhere
from gitloop.actions.pointer.move import PointerMove, moving_pointer, require_open, require_usable
from gitloop.actions.signing.session import Proposal, open_session
from gitloop.actions.start_ticket import spelled
from gitloop.actions.steer import require_another_repository, require_pull_requests
from gitloop.actions.workspace import Workspace, setting_up
from gitloop.errors import Finding, GitloopError, Refusal, as_command
from gitloop.git import branches
from gitloop.git.snapshot import Tree
from gitloop.git.writing import worktrees
from gitloop.git.writing.worktrees import command_to_reach
from gitloop.loops.model import PR_LOOP, TASK_LOOP
from gitloop.system.atomic_write import write_atomic
from gitloop.trackers.refs import typed_key
from gitloop.trust.layout import STATE, Address, branch_item, branch_to_start, parse_address
from gitloop.trust.records import Kind
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge


def start(
    workspace: Workspace, address: Address, loop: str | None, goal: str, ticket: str = ""
) -> PointerMove | Proposal:
    """Anyone may start a free loop, such as the default. Any other is a proposal, for a person to sign."""
    judge = workspace.judge()
    if judge.change.landed(address):
        require_usable(judge.verdict(address))
    name = _loop_to_start(workspace, judge, address, loop)
    item = judge.item(address, name)
    graph = item.graph
    _require_free(workspace, judge, item)
    signed_off = any(record.closes for record in item.trusted)
    is_new = STATE not in item.files and not signed_off
    branch, warnings = None, []
    if not is_new:
        require_open(judge.verdict_without_code(address))
    elif not graph.guest:
        _require_not_fetched(judge, address)
        branch = _branch_to_make(judge, address)
        warnings = _start_warnings(judge, address, branch)

    def prepare() -> None:
        if branch:
            worktrees.switch_to_new(workspace.repo, branch)
        if graph.guest:
            _keep_out_of_git(workspace, item.folder)

    def follow(move: PointerMove) -> None:
        move.state = replace(move.state, goal=goal or move.state.goal, ticket=ticket or move.state.ticket)
        move.warnings += warnings
        move.advance()

    if _needs_no_signature(item):
        prepare()
        is_known = judge.item(address).loop == name
        with moving_pointer(workspace, address, loop=None if is_known else name) as move:
            follow(move)
        return move
    session = open_session(workspace, address, name)
    record = session.record(Kind.START, graph.start, goal, supersedes=item.starts)
    return Proposal(f"start {address.key} on {name}", session, (record,), follow, prepare=prepare, moves_pointer=True)


def _require_free(workspace: Workspace, judge: Judge, item: Item) -> None:
    name = item.address.item
    twins = [other for other in judge.snapshot.folders(item.policy.spec_dir) if other.lower() == name.lower()]
    if twins and name not in twins:
        raise Refusal("item-exists", f"`{twins[0]}` differs from it only by letter case", hint="choose another id")
    if STATE in item.files:
        if item.state and item.state.loop != item.loop:
            hint = f"choose another id; to change its loop, delete {item.folder}/{STATE} first"
            raise Refusal("item-exists", f"{item.address.key} is already on {item.state.loop}", hint=hint)
    elif item.graph.guest and Tree.of(workspace.repo, workspace.repo.commit("HEAD")).files(item.folder):
        message = f"git tracks files in {item.folder}/, so a guest cannot keep that folder to itself"
        raise Refusal("item-exists", message, hint="choose another id")


def _require_not_fetched(judge: Judge, address: Address) -> None:
    """A second item of that id could not land beside the first."""
    for other in items_elsewhere(judge):
        if other.item == address.item and other.branch.is_fetched:
            raise Refusal(
                "item-exists", f"{address.item} has been started already", hint=other.hint(judge.snapshot.repo)
            )


def _needs_no_signature(item: Item) -> bool:
    """The loop is free, or the item's records have chosen it already."""
    chosen = {record.loop for record in item.starts or item.trusted}
    if not chosen:
        return item.loop in item.catalog.free_loops
    if item.address.pr and not item.starts:
        return False
    return chosen == {item.loop}


def address_to_start(workspace: Workspace, item: str | None, pr: int | None, pr_repo: str | None) -> Address:
    """On a branch that was named by hand for an item or its pull request, `start` needs no arguments."""
    if item is not None:
        key = typed_key(item, workspace.policy.tracker)
        return parse_address(spelled(workspace.judge(), key) if key else item, pr, pr_repo)
    loop = branch_pull_request(workspace.judge())
    if loop:
        return parse_address(loop.item, pr, pr_repo) if pr or pr_repo else loop
    return parse_address(
        branch_item(workspace.policy, workspace.repo.branch()) or workspace.find(None).item, pr, pr_repo
    )


def _loop_to_start(workspace: Workspace, judge: Judge, address: Address, loop: str | None) -> str:
    name = judge.catalog.resolve(loop) if loop else judge.item(address).loop
    if (name == PR_LOOP) != bool(address.pr):
        raise GitloopError(
            "usage", f"{PR_LOOP} is the loop of a pull request, and only of one", hint="use --pr N alone"
        )
    if loop and name == TASK_LOOP:
        raise GitloopError("usage", f"{TASK_LOOP} is the loop of a batch's task", hint="use `gitloop batch start`")
    if address.pr:
        require_pull_requests(judge.verdict(find_item(judge, address.item)))
        require_another_repository(workspace, address.pr_repo, "leave out --pr-repo")
        for other in judge.change.family(address.item):
            if other.pr_repo != address.pr_repo and other.pr_repo.lower() == address.pr_repo.lower():
                message = f"`{other.pr_repo}` differs from it only by letter case"
                raise Refusal("item-exists", message, hint=f"write --pr-repo {other.pr_repo}")
    return name


def _branch_to_make(judge: Judge, address: Address) -> str | None:
    """On the base branch, and on an item's branch that is merged into it, where `land` leaves a person."""
    repo, base, owner = judge.change.repo, judge.base, _item_of_this_branch(judge)
    is_merged = owner is not None and judge.change.landed(owner) and not judge.change.commits
    if not (repo.branch() == base.branch or is_merged) or base.commit is None or address.pr_repo:
        return None
    branch = branch_to_start(judge.policy, address)
    if branches.local(repo, branch):
        hint = f"run {command_to_reach(repo, branch)}"
        raise Refusal("branch-exists", f"the branch {branch} is already there", hint=hint)
    if having := branches.remotes_having(repo, branch):
        raise Refusal("branch-exists", f"{having[0]} has a branch {branch} already", hint=f"run `git switch {branch}`")
    return branch


def _item_of_this_branch(judge: Judge) -> Address | None:
    name = branch_item(judge.policy, judge.change.repo.branch())
    return Address(name) if name and judge.change.exists(Address(name)) else None


def _start_warnings(judge: Judge, address: Address, new_branch: str | None) -> list[Finding]:
    warnings = []
    if not judge.base.adopted:
        hint = "run `gitloop init` first; in someone else's project, start with `--loop contribution`"
        warnings.append(Finding("no-policy", "there is no policy, so no one can approve this item", hint=hint))
    owner = _item_of_this_branch(judge)
    if owner and owner.item != address.item and new_branch is None:
        start_point = [judge.base.branch] if judge.change.landed(owner) else []
        own = as_command("git", "switch", "-c", branch_to_start(judge.policy, address), *start_point)
        message = f"this is the branch of {owner.item}, which a command that names no item will still mean"
        warnings.append(Finding("shared-branch", message, hint=f"for a branch of its own, run {own}"))
    return warnings


def _keep_out_of_git(workspace: Workspace, folder: str) -> None:
    # A project's own `!*.md` outranks the exclude file, and only a rule inside the folder outranks that.
    workspace.write(f"{folder}/.gitignore", b"*\n")
    path = f"{workspace.repo.common_dir}/info/exclude"
    line = os.fsencode("/" + re.sub(r"([*?\[\\])", r"\\\1", folder) + "/")
    # Not appended: half a line, such as `/docs`, would hide the user's own files.
    with setting_up(workspace.repo):
        content = Path(path).read_bytes() if os.path.exists(path) else b""
        if line not in content.splitlines():
            ended = content if content.endswith(b"\n") or not content else content + b"\n"
            write_atomic(os.path.realpath(path), ended + line + b"\n")
