"""What becomes of a task whose run has stopped: it is promoted, once, or it fails."""

from collections.abc import Sequence

from gitloop.actions.workspace import Workspace
from gitloop.batch.ledger import Topic
from gitloop.batch.runs import BatchRun
from gitloop.errors import Finding, Refusal
from gitloop.loops.promotions import PROMOTIONS, Promotion, dump_promotions, promoted
from gitloop.loops.task_loop import GOAL
from gitloop.runner.run import AgentRun
from gitloop.trust.charter import CharterTask, Depth
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.item import Item
from gitloop.verdict.next_step import assignment

_PROMOTED_FOR = ("cycle-limit", "escalated")


def promote_or_fail(run: BatchRun, name: str, workspace: Workspace, ending: AgentRun) -> None:
    """Returns if the item `name` may be run again. Otherwise the refusal's rule says whether it fails or only waits."""
    first, *causes = ending.findings
    judge = workspace.judge()
    item = judge.item(Address(name))
    node = assignment(ending.verdict).node
    stopped = next((task for task in run.charter(name).tasks if node and task.cycle == node.id), None)
    if stopped is None:
        run.mark(name, at_fault="")
        raise Refusal(first.rule, first.message, causes=tuple(causes))
    feedback = CycleStatus(judge.change, item, item.graph.nodes[stopped.cycle]).unresolved
    causes += [Finding("feedback-open", one.text) for one in feedback]
    if not may_be_promoted(item, stopped) or first.rule not in _PROMOTED_FOR:
        run.mark(name, at_fault=stopped.id)
        raise Refusal(first.rule, first.message, causes=tuple(causes))
    goal_failed = any(one.source == GOAL for one in feedback)
    promote(run, workspace, item, stopped, Promotion(goal_failed, _messages(causes or [first])))


def may_be_promoted(item: Item, task: CharterTask) -> bool:
    return task.depth is not Depth.FULL and task.id not in item.promotions


def promote(run: BatchRun, workspace: Workspace, item: Item, old: CharterTask, promotion: Promotion) -> None:
    with workspace.lock(item.address):
        workspace.write(item.path(PROMOTIONS), dump_promotions({**item.promotions, old.id: promotion}))
    new = promoted(old, promotion)
    task = run.ledger.by_id[old.id]
    task.tier, task.depth = new.tier, new.depth
    task.promoted = f"from {old.tier} \u00d7 {old.depth}"
    message = f"promoted to {new.tier} \u00d7 {new.depth}"
    workspace.progress(message)
    run.decide(Topic.PROMOTION, f"{old.id} was {message}: {promotion.failure.splitlines()[0]}")


def _messages(findings: Sequence[Finding]) -> str:
    return storable("\n".join(finding.message for finding in findings))
