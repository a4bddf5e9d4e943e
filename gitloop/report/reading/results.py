"""What tests and agents have found, before a person reads."""

from collections.abc import Iterator, Sequence

from gitloop.actions.pointer.failed_tests import last_failure
from gitloop.loops.hook_specs import TESTS_FAIL_FIRST, VALIDATE_ARTIFACTS
from gitloop.loops.terms import Verb
from gitloop.report.reading.model import Result
from gitloop.report.text import counted
from gitloop.trust.records import Record
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.feedback import FeedbackState
from gitloop.verdict.cycles.status import all_feedback
from gitloop.verdict.gates.failing_tests import seen_failure
from gitloop.verdict.gates.tests import has_tests, tested_change, tests_due
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import NodeVerdict, Status


def test_result(judge: Judge, item: Item) -> list[Result]:
    tests = tests_due(judge.change) if has_tests(item) else ()
    if not tests:
        return []
    if failed := last_failure(judge.change, item.address):
        headline = failed.message.partition("\n")[0]
        return [Result("tests", Status.BLOCK, f"in this clone, {headline}")]
    tested = tested_change(item)
    if tested is None or judge.closings.unexplained(item.address, tested):
        return [Result("tests", Status.WAIT, "not run on this code; `land` and CI run them")]
    commands = ", ".join(f"`{command}`" for command in tests)
    return [Result("tests", Status.PASS, f"{commands} passed, by an unsigned receipt; `land` and CI run them again")]


def failing_test_results(item: Item, change: Sequence[Step]) -> Iterator[Result]:
    """A failure says something only if the test has stayed as it was, and something else has changed."""
    now = {step.path: step.new for step in change}
    for node, _ in item.graph.calls(TESTS_FAIL_FIRST):
        failure = seen_failure(item, node.id)
        if failure is None:
            continue
        then = {step.path: step.new for step in failure.change}
        changed = f"only {', '.join(then)}" if then else "nothing"
        text = f"`{failure.command}` failed with {changed} changed, by an unsigned receipt"
        edited = [path for path in then if now.get(path) != then[path]]
        if edited:
            yield Result("before the fix", Status.WAIT, f"{text}; edited since: {', '.join(edited)}")
        elif now == then:
            yield Result("before the fix", Status.WAIT, f"{text}; nothing has changed since")
        else:
            yield Result("before the fix", Status.PASS, text)


def approved_spec_results(judge: Judge, item: Item, record: Record) -> Iterator[Result]:
    """A layout's spec is among the code at the last gate. This spares a person from reading it twice."""
    if not (record.closes and item.graph.layout):
        return
    for verdict in judge.verdict(item.address).nodes[: item.graph.position(record.node)]:
        names = item.present(*item.graph.nodes[verdict.id].approves)
        if verdict.verb is Verb.APPROVE and verdict.status is Status.PASS and names:
            yield Result(verdict.id, Status.PASS, f"{verdict.note}, and unchanged since: {', '.join(names)}")


def review_results(judge: Judge, item: Item, gate: str) -> Iterator[Result]:
    """Of the reviews and the cycles that come before a gate."""
    so_far = judge.verdict(item.address) if judge.change.exists(item.address) else None
    if so_far is None or so_far.loop != item.loop:
        return  # this decision begins the item
    for verdict in so_far.nodes[: item.graph.position(gate)]:
        node = item.graph.nodes[verdict.id]
        reviews = [call for call in node.calls(VALIDATE_ARTIFACTS) if call.params.get("review")]
        if verdict.status is Status.SKIP or not (reviews or node.cycle):
            continue
        if not verdict.met:
            text = verdict.findings[0].headline if verdict.findings else verdict.note
        elif node.cycle:
            text = _cycle_result(item, verdict)
        else:
            names = [name for call in reviews for name in item.present(*node.judged_by(call.params))]
            text = f"passed; see {', '.join(names)}"
        yield Result(node.id, verdict.status, text)


def _cycle_result(item: Item, verdict: NodeVerdict) -> str:
    raised = [one for one in all_feedback(item)[0] if one.cycle == item.graph.nodes[verdict.id].cycle]
    if not raised:
        return f"{verdict.note}; no feedback was raised"
    declined = sum(any(move.state is FeedbackState.WONT_FIX for move in one.history) for one in raised)
    return f"{verdict.note}; {counted(len(raised), 'finding', 'findings')}, of which the agent declined {declined}"
