"""What each request does to the ledger. After a crash one may be applied twice, to the same end."""

from gitloop.batch.ledger import LedgerTask, Topic
from gitloop.batch.runs import BatchRun
from gitloop.batch.states import DROPPED_BY_A_PERSON, Hold, TaskState
from gitloop.batch.steering import requests
from gitloop.batch.steering.requests import Request
from gitloop.loops.task_files import EVERYTHING


def apply_pending(run: BatchRun) -> None:
    """For a run that is held, and has no task at work."""
    for path, request in requests.pending(run):
        apply(run, request)
        path.unlink()


def apply(run: BatchRun, request: Request) -> None:
    tasks = [task for task in run.ledger.first_tasks if task.item in request.items]
    with run.editing():
        match request:
            case requests.Stop():
                for task in tasks:
                    if not (task.over or task.awaits_merge or task.may_be_retried):
                        run.move(task.item, TaskState.PARKED, head="", held=Hold.STOPPED, note="stopped by a person")
            case requests.Drop():
                for task in tasks:
                    if not task.over:
                        drop(run, task, DROPPED_BY_A_PERSON)
            case requests.GoOn():
                for task in tasks:
                    _go_on(run, task)
            case requests.Recheck():
                for task in tasks:
                    if task.awaits_merge:
                        why = "it could not land, so it is to be rebased and checked again"
                        run.move(task.item, TaskState.PLANNED, head="", built=True, recheck=True, note=why)
            case requests.Add():
                _add(run, request)
        if request.note:
            run.decide(Topic.RETRY if isinstance(request, requests.GoOn) else Topic.STEERING, request.note)


def drop(run: BatchRun, task: LedgerTask, why: str) -> None:
    """Its branch and its worktree stay. Those that waited for it wait for what it waited for."""
    ledger = run.ledger
    gone = {one.id for one in ledger.by_item[task.item]}
    inherited = [one.id for one in ledger.blockers(task)]
    below = ledger.stacked_on(task)
    with run.editing():
        for other in ledger.dependents[task.item]:
            blockers = [name for name in other.blockers if name not in gone] + inherited
            if other.stacked_on in gone:
                other.stacked_on = below.id if below else ""
            elif below:
                blockers.append(below.id)
            other.blockers = list(dict.fromkeys(blockers))
        run.move(task.item, TaskState.DROPPED, head="", built=False, deferred="", note=why)
        ledger.reindex()


def _go_on(run: BatchRun, task: LedgerTask) -> None:
    if not task.may_be_retried:
        return
    for signed in run.charter(task.item).tasks:
        run.ledger.by_id[signed.id].files = [] if signed.files == (EVERYTHING,) else list(signed.files)
    run.move(task.item, TaskState.PLANNED, note="", failed_from="")


def _add(run: BatchRun, request: requests.Add) -> None:
    ledger = run.ledger
    if any(task.id in ledger.by_id for task in request.tasks):
        return
    ledger.tasks += request.tasks
    ledger.edges += request.edges
    ledger.planning_tokens += request.planning_tokens
    ledger.reindex()
