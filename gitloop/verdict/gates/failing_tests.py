"""The gate that a bug's test was seen to fail. A verdict reads a receipt; only a claim or a decision runs anything."""

from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.trust.policy import CONFIG_PATH
from gitloop.trust.records import dump_steps, parse_steps
from gitloop.trust.steps import Step
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.receipts import dump_receipt, read_receipt
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.item import Item

HOW_TO_SHOW_IT = "write a test that shows the bug, and leave the fix out until {complete} has seen it fail"


class SeenFailure(NamedTuple):
    command: str
    change: tuple[Step, ...]
    """What differed from the base at the time. Nothing, if a test of the base's own showed the bug."""

    def receipt(self) -> bytes:
        return dump_receipt({"command": self.command, "change": dump_steps(self.change)})


def seen_failure(item: Item, node: str) -> SeenFailure | None:
    """A receipt that cannot be read is none: a rerun replaces it."""
    try:
        receipt = read_receipt(item, node, "command", "change")
        return SeenFailure(receipt["command"].text(), parse_steps(receipt["change"])) if receipt else None
    except InputError:
        return None


def tests_fail_first(context: GateContext) -> HookResult:
    item = context.item
    if not item.policy.tests:
        message = "the policy has no tests, so none can be seen to fail"
        finding = Finding("no-failing-test", message, CONFIG_PATH, hint="set `tests`, and have that signed off")
        return HookResult.block(finding, retriable=False)
    hint = HOW_TO_SHOW_IT.format(complete=context.command("complete"))
    failure = seen_failure(item, context.node.id)
    if failure is None:
        return HookResult.wait(Finding("no-failing-test", "the tests have not been seen to fail", hint=hint))
    added = {step.path for step in failure.change if step.new}
    change = context.code() if added else None
    if change and not any(delta.new and delta.path in added for delta in change.deltas(added)):
        message = f"the tests failed with {min(added)}, which the change no longer has"
        return HookResult.wait(Finding("no-failing-test", message, min(added), hint=hint))
    return HookResult.ok(f"`{failure.command}` failed")
