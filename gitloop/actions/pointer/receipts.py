"""Brings an item's receipts up to date before a claim or a decision. The gates only read them."""

from collections.abc import Callable

from gitloop.actions.pointer.context import EffectContext
from gitloop.actions.pointer.failed_tests import forget_failure, keep_failure
from gitloop.actions.run_tests import first_failure, run_tests
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding
from gitloop.loops.hook_specs import EXPLAINER_POSTDATES_SPEC, TESTS_FAIL_FIRST, VERIFY_TESTS
from gitloop.trust.layout import Address
from gitloop.trust.records import dump_steps
from gitloop.verdict.evaluation import run_hook
from gitloop.verdict.gates.context import Evaluation
from gitloop.verdict.gates.failing_tests import HOW_TO_SHOW_IT, SeenFailure, tests_fail_first
from gitloop.verdict.gates.quiz import explainer_digests, is_outdated
from gitloop.verdict.gates.receipts import dump_receipt, receipt_path
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.gates.tests import TESTS_RECEIPT, has_tests, tested_change, tests_due
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, Status


def refresh(workspace: Workspace, address: Address, before: int, judge: Judge) -> tuple[Judge, ItemVerdict]:
    """Of the first few nodes, as far as the gates before each are met. Gives a judge that has seen the new receipts."""
    verdict = judge.verdict(address)
    for node in list(judge.item(address).graph.nodes.values())[:before]:
        for call in node.exit:
            now = verdict.node(node.id)
            is_reached = now.status is Status.PASS or now.hook == call.hook
            if call.hook not in _REFRESHERS or not is_reached:
                continue
            context = EffectContext(Evaluation(judge, judge.item(address)), node, call.params, workspace=workspace)
            result = run_hook(call, _REFRESHERS[call.hook], context, writes=True)
            if result.objects:
                failed = now._replace(status=Status.BLOCK, findings=result.findings, forced=False)
                return judge, verdict.with_node(failed)
            if result.data.get("written"):
                judge = workspace.judge()
                verdict = judge.verdict(address)
        if not (verdict.node(node.id).met or verdict.node(node.id).forced):
            break
    return judge, verdict


def _note_explainer(context: EffectContext) -> HookResult:
    if is_outdated(context):
        return HookResult.ok()
    path = receipt_path(context.item, context.node.id)
    return HookResult.ok(written=context.workspace.write(path, dump_receipt(explainer_digests(context))))


def _rerun_tests(context: EffectContext) -> HookResult:
    item, workspace = context.item, context.workspace
    if not has_tests(item):
        return HookResult.skip()
    tested = tested_change(item)
    if tested is not None and not context.evaluation.judge.closings.unexplained(item.address, tested):
        return HookResult.ok()
    tests = tests_due(context.evaluation.judge.change)
    if tests:
        workspace.before_running(tests)
    failures = run_tests(item.policy, tests, workspace.repo.root, workspace.progress)
    if failures:
        keep_failure(workspace.judge_on_disk().change, item.address, failures[0])
        return HookResult.block(*failures)
    # Bound after the run, so that files which the tests themselves write do not make the receipt stale at once.
    judge = workspace.judge()
    forget_failure(judge.change, item.address)
    steps = judge.closings.bind(item.address, judge.item(item.address).new_files)
    receipt = dump_receipt({"commands": list(tests), "change": dump_steps(steps)})
    return HookResult.ok(written=workspace.write(receipt_path(item, TESTS_RECEIPT), receipt))


def _see_tests_fail(context: EffectContext) -> HookResult:
    item, workspace = context.item, context.workspace
    if not item.policy.tests or not tests_fail_first(context).objects:
        return HookResult.ok()
    tests = tests_due(context.evaluation.judge.change)
    if tests:
        workspace.before_running(tests)
    failure = first_failure(item.policy, tests, workspace.repo.root, workspace.progress)
    if failure is None:
        hint = HOW_TO_SHOW_IT.format(complete=context.command("complete"))
        return HookResult.block(Finding("no-failing-test", "the tests pass, so none shows the bug", hint=hint))
    if not failure.ran_to_its_end:
        hint = "a command that cannot run, or is cut short, shows no bug; mend that first"
        return HookResult.block(Finding("no-failing-test", failure.message, hint=hint))
    workspace.progress(failure.message)
    judge = workspace.judge()
    seen = SeenFailure(failure.command, judge.closings.bind(item.address, judge.item(item.address).new_files))
    return HookResult.ok(written=workspace.write(receipt_path(item, context.node.id), seen.receipt()))


_REFRESHERS: dict[str, Callable[[EffectContext], HookResult]] = {
    EXPLAINER_POSTDATES_SPEC: _note_explainer,
    VERIFY_TESTS: _rerun_tests,
    TESTS_FAIL_FIRST: _see_tests_fail,
}
