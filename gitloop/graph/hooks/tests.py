"""The gate on the policy's tests. A verdict reads a receipt; only a claim or a decision runs anything."""

from gitloop.errors import Finding, InputError
from gitloop.graph.context import GateContext
from gitloop.graph.contract import HookResult, shipped_hook
from gitloop.graph.receipts import read_receipt, write_receipt
from gitloop.graph.testing import run_tests
from gitloop.trust.coverage import Step
from gitloop.trust.records import dump_steps, parse_steps

_RECEIPT = "tests"


def _rerun(context: GateContext) -> HookResult:
    item, workspace = context.item, context.workspace
    if not _applies(context):
        return HookResult.skip()
    tested = _tested(context)
    if tested is not None and not context.evaluation.judge.closings.unexplained(item.address, tested):
        return HookResult.ok()
    workspace.before_running(item.policy.tests)
    if failures := run_tests(item.policy, workspace.repo.root, workspace.progress):
        return HookResult.block(*failures)
    # Bound after the run, so that files which the tests themselves write do not make the receipt stale at once.
    judge = workspace.judge()
    steps = judge.closings.bind(item.address, judge.snapshot.untracked())
    write_receipt(context, _RECEIPT, {"commands": list(item.policy.tests), "change": dump_steps(steps)})
    return HookResult.ok()


@shipped_hook("verify-tests", refresh=_rerun)
def verify_tests(context: GateContext) -> HookResult:
    if not _applies(context) or context.evaluation.judge.tests_run:
        return HookResult.skip("there are no tests for this hook to answer for")
    hint = f"{context.command('complete')} runs them"
    if (tested := _tested(context)) is None:
        return HookResult.wait(Finding("stale-tests", "the policy's tests have not passed for this item", hint=hint))
    if paths := context.paths_changed_since(tested):
        message = (
            paths[0] + (f" and {len(paths) - 1} more" if paths[1:] else "") + " changed after the tests last passed"
        )
        return HookResult.wait(Finding("stale-tests", message, paths[0], hint=hint))
    return HookResult.ok()


def _applies(context: GateContext) -> bool:
    """A pull request in another repository has its code, and its tests, there."""
    return bool(context.item.policy.tests) and not context.item.address.pr_repo


def _tested(context: GateContext) -> tuple[Step, ...] | None:
    """The change on which today's commands passed. A receipt that cannot be read is none: a rerun replaces it."""
    try:
        receipt = read_receipt(context, _RECEIPT, "commands", "change")
        current = receipt and receipt["commands"].texts() == context.item.policy.tests
        return parse_steps(receipt["change"]) if receipt and current else None
    except InputError:
        return None
