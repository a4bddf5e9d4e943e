"""The checks of a finished task, before a person is asked. A failure becomes feedback, so it cannot be approved."""

from collections.abc import Collection
from dataclasses import replace

from gitloop.actions.cycle_writer import CycleWriter
from gitloop.actions.cycles.validators import Results, validate
from gitloop.actions.workspace import Workspace
from gitloop.batch.running.put_back import putting_back
from gitloop.errors import Refusal
from gitloop.loops.cycles.model import ArtefactType, Law, Validator
from gitloop.loops.task_loop import GOAL
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.gates.tests import tests_due


def goal_results(workspace: Workspace, item: str) -> list[tuple[CycleStatus, Results]]:
    """Runs the goal of each of an item's tasks."""
    return [(status, _validate(workspace, status, status.cycle.output)) for status in _cycles(workspace, item)]


def reopen_if_goal_fails(workspace: Workspace, item: str) -> bool:
    """After a rebase: tasks with no file in common can still clash."""
    return any(_reopen(workspace, status, results) for status, results in goal_results(workspace, item))


def reopen_if_tests_fail(workspace: Workspace, item: str, red_anyway: Collection[str]) -> bool:
    """`land` will run the policy's tests. Those that are the last task's goal have just passed."""
    if not workspace.policy.tests:
        return False
    *_, last = _cycles(workspace, item)
    goal = [validator.command for validator in last.cycle.output.validators]
    due = [command for command in tests_due(last.change) if command not in (*goal, *red_anyway)]
    if not (goal and due):  # with no goal, it was signed as one that ends red
        return False
    tests = tuple(Validator("goal", f"tests-{n}", command, output="text") for n, command in enumerate(due, start=1))
    kind = replace(last.cycle.output, laws=(Law("goal", "The policy's tests pass.", tests),))
    with putting_back(workspace, item):
        results = _validate(workspace, last, kind)
    return _reopen(workspace, last, results)


def _cycles(workspace: Workspace, item: str) -> list[CycleStatus]:
    judge = workspace.judge()
    own = judge.item(Address(item))
    return [CycleStatus(judge.change, own, node) for node in own.graph.nodes.values() if node.cycle]


def _validate(workspace: Workspace, status: CycleStatus, kind: ArtefactType) -> Results:
    return validate(kind, status.outputs, workspace.repo.root, workspace.policy.timeout, workspace.progress)


def _reopen(workspace: Workspace, status: CycleStatus, results: Results) -> bool:
    if results.faults:
        raise Refusal("stage-unfinished", f"{GOAL} is not finished", causes=tuple(results.faults))
    if results.remarks:
        with workspace.lock(status.item.address):
            writer = CycleWriter(workspace, status)
            for remark in results.remarks:
                writer.raised(remark, GOAL)
            writer.save()
    return bool(results.remarks)
