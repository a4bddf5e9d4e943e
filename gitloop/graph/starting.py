"""`start` and `signoff`: how an item comes to be."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from ulid import ULID

from gitloop.errors import GitloopError, Refusal, as_command
from gitloop.git import branches, worktrees
from gitloop.git.snapshot import Tree
from gitloop.git.staging import restore
from gitloop.graph.context import Evaluation
from gitloop.graph.decisions import approval_record, propose_approval
from gitloop.graph.desk import Workspace, branch_pull_request, find_item, setting_up
from gitloop.graph.evaluation import evaluate
from gitloop.graph.judge import Judge
from gitloop.graph.model import ADHOC_LOOP, PR_LOOP, TASK_LOOP
from gitloop.graph.proposals import Proposal, SigningSession
from gitloop.graph.steering import require_another_repository, require_pull_requests
from gitloop.graph.walk import PointerMove, moving_pointer, require_usable
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.layout import STATE, Address, branch_item, is_record_path, parse_address
from gitloop.trust.records import Record, live


def start(workspace: Workspace, address: Address, loop: str | None, goal: str) -> PointerMove | Proposal:
    """Anyone may start the default loop. Any other is a proposal, for a person to sign."""
    judge = workspace.judge()
    if judge.change.landed(address):
        require_usable(judge.verdict(address))
    name = _loop_to_start(workspace, judge, address, loop)
    item = judge.item(address, name)
    graph, started = item.graph, STATE in item.files
    signed = live([record for record in item.trusted if record.kind in ("start", "batch")])
    twins = [
        other for other in judge.snapshot.folders(workspace.policy.spec_dir) if other.lower() == address.item.lower()
    ]
    if twins and address.item not in twins:
        raise Refusal("item-exists", f"`{twins[0]}` differs from it only by letter case", hint="choose another id")
    if started and item.state and item.state.loop != name:
        hint = f"choose another id; to change its loop, delete {item.folder}/{STATE} first"
        raise Refusal("item-exists", f"{address.key} is already on {item.state.loop}", hint=hint)
    if graph.guest and not started and Tree.of(workspace.repo, workspace.repo.commit("HEAD")).files(item.folder):
        message = f"git tracks files in {item.folder}/, so a guest cannot keep that folder to itself"
        raise Refusal("item-exists", message, hint="choose another id")
    signed_off = any(record.closes for record in item.trusted)  # and cut short before its state was written
    branch = None if graph.guest or started or signed_off else _branch_to_make(workspace, address)

    def prepare() -> None:
        if branch:
            worktrees.switch_to_new(workspace.repo, branch)
        if graph.guest:
            _keep_out_of_git(workspace, item.folder)

    def follow(move: PointerMove) -> None:
        move.state = replace(move.state, goal=goal or move.state.goal)
        move.advance()

    chosen = {record.loop for record in signed or item.trusted}
    settled = chosen == {name} and bool(signed or not address.pr)
    if settled or (not chosen and name == judge.catalog.default_loop):
        prepare()
        with moving_pointer(workspace, address) as move:
            follow(move)
        return move
    session = SigningSession(workspace, address, name)
    record = session.record("start", graph.start, goal, supersedes=signed)
    return Proposal(f"start {address.key} on {name}", session, (record,), follow, prepare=prepare)


def address_to_start(workspace: Workspace, item: str | None, pr: int | None, pr_repo: str | None) -> Address:
    """On a branch that was named by hand for an item or its pull request, `start` needs no arguments."""
    if item is None and (loop := branch_pull_request(workspace.judge())):
        return parse_address(loop.item, pr, pr_repo) if pr or pr_repo else loop
    if item is None:
        item = branch_item(workspace.repo.branch()) or workspace.find(None).item
    return parse_address(item, pr, pr_repo)


def propose_signoff(workspace: Workspace, message: str) -> Proposal:
    """The whole ceremony for a small change: an ad-hoc item, and its approval."""
    address, exists = _signoff_item(workspace, message)
    proposal = (
        propose_approval(workspace, address, None, message)
        if exists
        else _start_and_approve(workspace, address, message)
    )
    change = proposal.session.judge.change
    # A revert deletes the records of what it undoes. They go back, or that item could be used again.
    deleted = [delta.path for delta in change.deltas() if delta.new is None]
    reverted = {workspace.policy.item_of(path) for path in deleted if is_record_path(workspace.policy, path)} - {
        address.item
    }
    lost = [path for path in deleted if workspace.policy.item_of(path) in reverted]
    proposal = replace(proposal, records=tuple(_without(record, set(lost)) for record in proposal.records))
    if not (exists or proposal.records[-1].binding.change or lost):
        hint = "stage the change first; for one that is already on the base branch, give --base REV from before it"
        raise Refusal(
            "nothing-to-sign", f"nothing staged or committed since {workspace.base.name} needs an approval", hint=hint
        )
    if in_the_way := [path for path in lost if os.path.lexists(os.path.join(workspace.repo.root, path))]:
        hint = f"run {as_command('git', 'add', f':/{in_the_way[0]}')}"
        raise Refusal("record-altered", f"{in_the_way[0]} is deleted in the index but is still here", hint=hint)

    def prepare() -> None:
        if change.fork_commit:
            restore(workspace.repo, change.fork_commit, lost)

    details = (f"puts back the records of {item}, which the change deletes" for item in sorted(map(str, reverted)))
    return replace(proposal, details=(*proposal.details, *details), prepare=prepare)


def _without(record: Record, paths: set[str]) -> Record:
    if record.binding.change is None or not paths:
        return record
    change = tuple(step for step in record.binding.change if step.path not in paths)
    return replace(record, binding=replace(record.binding, change=change))


def _start_and_approve(workspace: Workspace, address: Address, message: str) -> Proposal:
    session = SigningSession(workspace, address, ADHOC_LOOP)
    notices = session.require_staged_code()
    gate = session.graph.closing_gate
    assert gate
    session.require_admitted(gate)
    # Only a team's hooks can object here, and they get their say before anything is signed.
    if unmet := evaluate(Evaluation(session.judge, session.item)).unmet(session.graph.position(gate)):
        raise Refusal("gate-not-reached", f"the change does not pass {unmet[0].id}", causes=unmet[0].findings)

    def follow(move: PointerMove) -> None:
        move.state = replace(move.state, goal=message)
        move.advance(gate)

    records = (session.record("start", session.graph.start, message), approval_record(session, gate, message))
    return Proposal(f"sign off {address.key}", session, records, follow, notices=tuple(notices))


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


def _branch_to_make(workspace: Workspace, address: Address) -> str | None:
    if workspace.repo.branch() != workspace.base.branch or workspace.base.commit is None or address.pr_repo:
        return None
    branch = address.branch
    if branches.local(workspace.repo, branch):
        raise Refusal("branch-exists", f"the branch {branch} is already there", hint=f"run `git switch {branch}`")
    return branch


def _keep_out_of_git(workspace: Workspace, folder: str) -> None:
    # A project's own `!*.md` outranks the exclude file, and only a rule inside the folder outranks that.
    workspace.write(f"{folder}/.gitignore", b"*\n")
    path, line = (
        f"{workspace.repo.common_dir}/info/exclude",
        os.fsencode("/" + re.sub(r"([*?\[\\])", r"\\\1", folder) + "/"),
    )
    # Not appended: half a line, such as `/docs`, would hide the user's own files.
    with setting_up(workspace.repo):
        content = Path(path).read_bytes() if os.path.exists(path) else b""
        if line not in content.splitlines():
            ended = content if content.endswith(b"\n") or not content else content + b"\n"
            write_atomic(os.path.realpath(path), ended + line + b"\n")


def _signoff_item(workspace: Workspace, message: str) -> tuple[Address, bool]:
    """The ad-hoc item that is already in hand, or a new one."""
    judge = workspace.judge()
    if (inner := branch_pull_request(judge)) and judge.change.exists(inner) and not judge.change.landed(inner):
        hint = f"approve it with `gitloop approve {inner.arguments}`, or make the small change on another branch"
        raise Refusal("wrong-loop", f"this branch belongs to pull request {inner.pr} of {inner.item}", hint=hint)
    if (named := branch_item(workspace.repo.branch())) and not judge.change.landed(Address(named)):
        if not judge.change.exists(Address(named)):
            return Address(named), False
        own = judge.verdict_without_code(Address(named))
        if own.loop == ADHOC_LOOP:
            return Address(named), True
        # A spec may land ahead of its code, and then the other files in its folder need an approval of their own.
        unapproved = judge.closings.uncovered()
        if own.closed or not unapproved or not all(map(workspace.policy.item_of, unapproved)):
            hint = f"approve it with `gitloop approve {named}`, or make the small change on another branch"
            raise Refusal("wrong-loop", f"this branch belongs to {named}, which is on {own.loop}", hint=hint)
    verdicts_in_hand = [judge.verdict_without_code(address) for address in judge.change.carried]
    unfinished = [
        v.address for v in verdicts_in_hand if v.loop == ADHOC_LOOP and not (v.complete or v.archived or v.findings)
    ]
    if len(unfinished) == 1:
        return unfinished[0], True
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", message).encode("ascii", "ignore").decode().lower())
    stem, specs = "-".join(words)[:32].strip("-") or "signoff", workspace.policy.spec_dir
    for name in judge.snapshot.folders(specs):
        # A sign-off that was cut short before its first record leaves at most a signature.
        if name[:-6] == f"{stem}-" and all(file.endswith(".sig") for file in judge.snapshot.files(f"{specs}/{name}")):
            return Address(name), False
    return Address(f"{stem}-{str(ULID())[-6:].lower()}"), False
