"""The gate on the policy's tests. A verdict reads a receipt; only a claim or a decision runs anything."""

from gitloop.errors import Finding, InputError
from gitloop.git.changes import diff
from gitloop.git.snapshot import Tree
from gitloop.trust.change import Change
from gitloop.trust.records import parse_steps
from gitloop.trust.steps import Step
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.receipts import read_receipt
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item

TESTS_RECEIPT = "tests"


def verify_tests(context: GateContext) -> HookResult:
    if not has_tests(context.item) or context.evaluation.judge.tests_run:
        return HookResult.skip("there are no tests for this hook to answer for")
    hint = f"{context.command('complete')} runs them"
    tested = tested_change(context.item)
    if tested is None:
        return HookResult.wait(Finding("stale-tests", "the policy's tests have not passed for this item", hint=hint))
    paths = context.paths_changed_since(tested)
    if paths:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        message = f"{paths[0]}{more} changed after the tests last passed"
        return HookResult.wait(Finding("stale-tests", message, paths[0], hint=hint))
    return HookResult.ok(by_receipt=True)


def tests_due(change: Change, start: Tree | None = None) -> tuple[str, ...]:
    """The policy's commands that a change calls for, from `start` if it is only the last part of a longer one.

    They will see its untracked files, so those count.
    """
    policy = change.policy
    if not (policy.guard.written or any(command.paths.written for command in policy.test_commands)):
        return policy.tests
    deltas = diff(start, change.snapshot.code()) if start else change.deltas()
    return policy.tests_for([*(delta.path for delta in deltas), *change.snapshot.untracked()])


def has_tests(item: Item) -> bool:
    """A pull request in another repository has its code, and its tests, there."""
    return bool(item.policy.tests) and not item.address.pr_repo


def tested_change(item: Item) -> tuple[Step, ...] | None:
    """The change on which today's commands passed. A receipt that cannot be read is none: a rerun replaces it."""
    try:
        receipt = read_receipt(item, TESTS_RECEIPT, "commands", "change")
        if receipt is None:
            return None
        steps = parse_steps(receipt["change"])
        due = item.policy.tests_for([step.path for step in steps])
        return steps if set(due) <= set(receipt["commands"].texts()) else None
    except InputError:
        return None
