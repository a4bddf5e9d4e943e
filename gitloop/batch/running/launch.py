"""Turns an approved plan into a run: charters, one signed record for them all, and the ledger."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from gitloop.actions.workspace import Workspace
from gitloop.batch.batch_record import signed_record
from gitloop.batch.ledger import Decision, Ledger, LedgerTask, Topic
from gitloop.batch.model import Options, Placed, Plan, Source, Topology
from gitloop.batch.runs import BatchRun, branch_taken, read_run, run_ids
from gitloop.batch.states import TaskState
from gitloop.batch.steering import requests
from gitloop.errors import GitloopError, Refusal
from gitloop.git import branches
from gitloop.keys.identity import SigningIdentity
from gitloop.loops.task_files import EVERYTHING
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.charter import Charter, CharterTask, dump_charter
from gitloop.trust.layout import CHARTER, ITEM_ID_HINT, Address
from gitloop.trust.policy import is_item_id
from gitloop.trust.records import Kind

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
        tasks=_ledger_tasks(workspace, plan, run_id, by_item),
        decisions=[Decision(at=Topic.PLAN, note=note) for note in plan.notes],
        edges=[edge.as_json() for edge in plan.edges],
    )
    run = BatchRun(workspace.repo, ledger)
    charters, signed = _signed_plan(workspace, identity, plan, run_id, by_item, shown)
    for name, data in {**signed, BATTLE_PLAN: shown.encode(errors="replace")}.items():
        write_atomic(run.folder / name, data)
    for item, data in charters.items():
        write_atomic(run.charter_path(item), data)
    run.save()
    return run


def addition(workspace: Workspace, identity: SigningIdentity, run: BatchRun, plan: Plan, shown: str) -> requests.Add:
    """Signs more tasks for a run. Their record is kept beside each one's charter."""
    by_item = tasks_by_item(workspace, plan, run.id)
    _require_new(read_run(run.repo, run.id), plan, by_item)
    charters, signed = _signed_plan(workspace, identity, plan, run.id, by_item, shown)
    for item, data in charters.items():
        for name, content in {**signed, CHARTER: data}.items():
            write_atomic(run.charter_path(item).parent / name, content)
    tasks = _ledger_tasks(workspace, plan, run.id, by_item)
    for task in tasks:
        task.added = True
        waves = (run.ledger.by_id[name].wave for name in task.blockers if name in run.ledger.by_id)
        task.wave += max(waves, default=0)
    note = f"{identity.name} added {', '.join(plan.by_id)}"
    return requests.Add(
        tasks=tasks, edges=[edge.as_json() for edge in plan.edges], planning_tokens=plan.tokens, note=note
    )


def as_in_run(options: Options, ledger: Ledger) -> Options:
    """For tasks that are added. They are always shown to a person, and the run's own budget holds for them."""
    if not ledger.commits:
        raise Refusal("usage", f"the run {ledger.run_id} commits nothing", hint="start another batch for these tasks")
    return replace(
        options,
        afk=ledger.has("afk"),
        stack=ledger.has("stack"),
        ahead=ledger.has("ahead"),
        strict=ledger.has("strict"),
        agent=ledger.agent,
        host=ledger.host,
        quiet_time=ledger.quiet_time,
    )


def _require_new(run: BatchRun, plan: Plan, items: Collection[str]) -> None:
    if taken := sorted({*plan.by_id, *items} & {*run.ledger.by_id, *run.ledger.by_item}):
        message = f"the run {run.id} has a task `{taken[0]}` already"
        raise Refusal("task-exists", message, hint="give the new one another id")


def _signed_plan(
    workspace: Workspace,
    identity: SigningIdentity,
    plan: Plan,
    run_id: str,
    by_item: Mapping[str, Sequence[Placed]],
    shown: str,
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The charters by item, and the files of the record that binds them."""
    charters = {item: dump_charter(_charter(run_id, tasks)) for item, tasks in by_item.items()}
    judge = workspace.judge()
    starts = [r.id for item in by_item for r in judge.item(Address(item)).trusted if r.kind in (Kind.START, Kind.BATCH)]
    said = "unreviewed (--automode)" if plan.options.automode else "yes, forge them"
    battle_plan = {BATTLE_PLAN: shown.encode(errors="replace")}
    return charters, signed_record(workspace, identity, run_id, charters, battle_plan, said, starts)


def _flags(options: Options) -> dict[str, list[str]]:
    switches = {
        "afk": options.afk,
        "stack": options.stack,
        "ahead": options.ahead,
        "strict": options.strict,
        "rescout": options.rescout,
    }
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


def _ledger_tasks(
    workspace: Workspace, plan: Plan, run_id: str, by_item: Mapping[str, Sequence[Placed]]
) -> list[LedgerTask]:
    home = Path(f"{workspace.repo.root}-batch-{run_id}")
    item_of = {placed.task.id: item for item, tasks in by_item.items() for placed in tasks}
    return [_ledger_task(placed, item_of[placed.task.id], home) for placed in plan.tasks]


def _ledger_task(placed: Placed, item: str, home: Path) -> LedgerTask:
    task, claims = placed.task, [name for name, _ in placed.behind]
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
        blockers=[*placed.waits_for, *(name for name in claims if "/" not in name)],
        behind=[name for name in claims if "/" in name],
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
