"""Turns an approved plan into a run: charters, one signed record for them all, and the ledger."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from ulid import ULID

from gitloop.actions.signing.objections import rejections_to_show
from gitloop.actions.signing.session import require_within_reach
from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import Decision, Ledger, LedgerTask, Topic
from gitloop.batch.model import Options, Placed, Plan, Source, Topology
from gitloop.batch.runs import BatchRun, branch_taken, run_ids
from gitloop.batch.states import TaskState
from gitloop.errors import GitloopError, Refusal, nearest
from gitloop.formats.text import exact_digest
from gitloop.git import branches
from gitloop.git.snapshot import Tree
from gitloop.keys.identity import SigningIdentity
from gitloop.limits import DATA_BYTES
from gitloop.loops.model import TASK_LOOP
from gitloop.loops.task_files import EVERYTHING
from gitloop.system.atomic_write import write_atomic
from gitloop.system.clock import now
from gitloop.trust.change import Change
from gitloop.trust.charter import Charter, CharterTask, dump_charter
from gitloop.trust.layout import CHARTER, ITEM_ID_HINT, RECORDS, Address
from gitloop.trust.policy import is_inside, is_item_id
from gitloop.trust.records import Binding, Kind, Record
from gitloop.verdict.judge import Judge

BATTLE_PLAN = "battle-plan.txt"


def new_run_id(workspace: Workspace) -> str:
    taken = run_ids(workspace.repo)
    while True:
        name = f"{date.today()}-{os.urandom(2).hex()}"
        if name not in taken:
            return name


def tasks_by_item(workspace: Workspace, plan: Plan, run_id: str) -> dict[str, list[Placed]]:
    """The tasks by the item that each will be. Refuses a plan that would take over a branch."""
    by_worktree = defaultdict(list)
    for placed in plan.tasks:
        by_worktree[placed.worktree].append(placed)
    by_item = {}
    existing_branches = branches.names(workspace.repo)
    for first, *others in by_worktree.values():
        item = f"{run_id}-{first.task.id}" if first.task.synthetic else first.task.id
        if others:
            item += "-group"
        if not is_item_id(item) or item in by_item:
            raise GitloopError("bad-item-id", f"`{item}` cannot be the id of a task's item", hint=ITEM_ID_HINT)
        refusal = branch_taken(workspace.judge(), item) if Address(item).branch in existing_branches else None
        if refusal:
            raise refusal
        by_item[item] = [first, *others]
    return by_item


def launch(
    workspace: Workspace, identity: SigningIdentity, plan: Plan, run_id: str, shown: str, invocation: str
) -> BatchRun:
    """`shown` is the battle plan as the person saw it. The ledger is written last: without it there is no run."""
    by_item, options = tasks_by_item(workspace, plan, run_id), plan.options
    home = Path(f"{workspace.repo.root}-batch-{run_id}")
    item_of = {placed.task.id: item for item, tasks in by_item.items() for placed in tasks}
    ledger = Ledger(
        run_id=run_id,
        invocation=invocation,
        flags=_flags(options),
        grouping=Topology.UNIFIED if len(by_item) < len(plan.tasks) else Topology.SPLIT,
        base=workspace.base.branch,
        max=options.width,
        budget=options.budget,
        quiet_time=options.quiet_time,
        agent=options.agent,
        host=options.host,
        planning_tokens=plan.tokens,
        tasks=[_ledger_task(placed, item_of[placed.task.id], home) for placed in plan.tasks],
        decisions=[Decision(at=Topic.PLAN, note=note) for note in plan.notes],
        edges=[edge.as_json() for edge in plan.edges],
    )
    run = BatchRun(workspace.repo, ledger)
    charters = {item: dump_charter(_charter(run_id, tasks)) for item, tasks in by_item.items()}
    judge = workspace.judge()
    starts = [r.id for item in by_item for r in judge.item(Address(item)).trusted if r.kind in (Kind.START, Kind.BATCH)]
    said = "unreviewed (--automode)" if options.automode else "yes, forge them"
    text = shown.encode(errors="replace")
    for name, data in _signed(workspace, identity, run_id, charters, {BATTLE_PLAN: text}, said, starts).items():
        write_atomic(run.folder / name, data)
    write_atomic(run.folder / BATTLE_PLAN, text)
    for item, data in charters.items():
        write_atomic(run.charter_path(item), data)
    run.save()
    return run


def failed_task(run: BatchRun, name: str) -> LedgerTask:
    task = run.ledger.by_id.get(name)
    if task is None:
        hint = nearest(name, [*run.ledger.by_id])
        raise GitloopError("unknown-task", f"the run {run.id} has no task `{name}`", hint=hint)
    if task.state is not TaskState.FAILED:
        raise Refusal("not-failed", f"{name} has not failed: it is {task.state}", hint="run `gitloop batch resume`")
    if task.at_fault not in ("", name):
        message = f"{name} has not failed: {task.at_fault}, of the same group, has"
        raise Refusal("not-failed", message, hint=f"run `gitloop batch retry {task.at_fault}`")
    return task


def rejections(workspace: Workspace, task: LedgerTask) -> list[Record]:
    """Those on a task's branch, for the person who is asked to sign for it again."""
    tip = branches.at_ref(workspace.repo, f"refs/heads/{task.branch}")
    if tip is None:
        return []
    return rejections_to_show(
        Judge(Change(workspace.base, Tree.of(workspace.repo, tip), [tip]), workspace.cache), Address(task.item)
    )


def retry(
    workspace: Workspace, identity: SigningIdentity, run: BatchRun, task: LedgerTask, more_files: Sequence[str]
) -> None:
    """Signs an item's charter again, with one more pass for a task, and perhaps more files."""
    if stray := next((path for path in more_files if not is_inside(path.removesuffix("/"))), None):
        raise GitloopError("usage", f"`{stray}` is not a path from the repository's root", hint="write src/app.py")
    path, charter = run.charter_path(task.item), run.charter(task.item)
    tasks = tuple(_widened(one, more_files) if one.id == task.id else one for one in charter.tasks)
    data = dump_charter(replace(charter, tasks=tasks))
    known = re.findall(rf"(?m)^{RECORDS}/(\w+)-batch\.yaml$", "\n".join(run.signed_files(task.item)))
    for name, content in _signed(workspace, identity, run.id, {task.item: data}, {}, f"retry {task.id}", known).items():
        write_atomic(path.parent / name, content)
    write_atomic(path, data)
    task.files = list(dict.fromkeys([*task.files, *more_files]))
    run.move(task.item, TaskState.PLANNED, note="", failed_from="")
    run.decide(
        Topic.RETRY, f"{identity.name} gave {task.id} another pass" + "".join(f", and {path}" for path in more_files)
    )


def _widened(task: CharterTask, more_files: Sequence[str]) -> CharterTask:
    return replace(task, files=tuple(dict.fromkeys([*task.files, *more_files])), retries=task.retries + 1)


def _signed(
    workspace: Workspace,
    identity: SigningIdentity,
    run_id: str,
    charters: Mapping[str, bytes],
    more: Mapping[str, bytes],
    comment: str,
    supersedes: Sequence[str],
) -> dict[str, bytes]:
    if large := next((item for item, data in charters.items() if len(data) > DATA_BYTES), None):
        raise GitloopError("too-large", f"the task of {large} is past the limit of 4 MiB", hint="shorten its prompt")
    documents = {**{f"{item}/{CHARTER}": data for item, data in charters.items()}, **more}
    binding = Binding({name: exact_digest(data) for name, data in documents.items()})
    record = Record(
        str(ULID()), Kind.BATCH, workspace.policy.id, run_id, TASK_LOOP, "task", identity.name, now(), comment
    )
    record = replace(record, binding=binding, supersedes=tuple(supersedes))
    require_within_reach(workspace.policy, record)
    return identity.files([record], workspace.judge().verifier)[0]


def _flags(options: Options) -> dict[str, list[str]]:
    switches = {"afk": options.afk, "stack": options.stack, "strict": options.strict, "rescout": options.rescout}
    given = [name for name, is_given in switches.items() if is_given]
    if options.topology:
        given.append(options.topology)
    return {"orchestrator": given, "forge": ["automode"] if options.automode else []}


def _charter(run_id: str, tasks: Sequence[Placed]) -> Charter:
    return Charter(run_id, all(placed.delegated for placed in tasks), tuple(map(_charter_task, tasks)))


def _charter_task(placed: Placed) -> CharterTask:
    task = placed.task
    answers = [f"{one.text} The answer is: {one.answer or one.recommended}" for one in task.questions]
    prompt = "\n\n".join([task.prompt or task.title, *answers])
    return CharterTask(task.id, task.title, placed.tier, placed.depth, task.files or (EVERYTHING,), task.goal, prompt)


def _ledger_task(placed: Placed, item: str, home: Path) -> LedgerTask:
    task = placed.task
    return LedgerTask(
        id=task.id,
        route=task.route,
        plan_slice=task.origin if task.source is Source.PLAN else "",
        synthetic_id_reason=task.synthetic,
        title=task.title,
        tier=placed.tier,
        depth=placed.depth,
        worktree=str(home / placed.worktree),
        branch=Address(item).branch,
        files=list(task.files),
        blockers=list(placed.waits_for),
        pr=None,
        state=TaskState.PLANNED,
        item=item,
        wave=placed.wave,
        stacked_on=placed.stacked_on,
        delegated=placed.delegated,
        deferred=placed.deferred,
        downgraded=placed.downgraded,
        promoted="",
        note="",
        failed_from="",
        built=False,
        recheck=False,
        head="",
        ready_at=0,
        tokens=0,
    )
