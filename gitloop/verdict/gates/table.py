"""The code of each gate, by its name in `loops/hook_specs.py`."""

from collections.abc import Callable
from functools import cache, partial

from gitloop.loops.hook_specs import (
    ANSWERS_BRIEF,
    CYCLE_DONE,
    EXPLAINER_POSTDATES_SPEC,
    NO_CODE_CHANGE,
    TESTS_FAIL_FIRST,
    TICKED_FILES_EXIST,
    VALIDATE_ARTIFACTS,
    VERIFY_TESTS,
)
from gitloop.loops.model import Call
from gitloop.verdict.gates import approval, failing_tests, pull_requests, quiz, tests
from gitloop.verdict.gates.context import GateContext
from gitloop.verdict.gates.result import HookResult
from gitloop.verdict.gates.team import run_team_hook

Gate = Callable[[GateContext], HookResult]


def _cycle_done(context: GateContext) -> HookResult:
    from gitloop.verdict.gates.cycle import cycle_done  # slow to import, and most loops have no cycle

    return cycle_done(context)


def _ticked_files_exist(context: GateContext) -> HookResult:
    change = context.code()
    if change is None:  # the commit hook should not wait for the reader of paths
        return HookResult.ok()
    from gitloop.verdict.gates.ticks import ticked_files_exist

    return ticked_files_exist(context, change)


GATES: dict[str, Gate] = {
    TICKED_FILES_EXIST: _ticked_files_exist,
    "classify-phase-selection": approval.classify_phase_selection,
    "classify-feedback": approval.classify_feedback,
    "classify-adhoc-reply": approval.classify_adhoc_reply,
    EXPLAINER_POSTDATES_SPEC: quiz.explainer_postdates_spec,
    "quiz-attested": quiz.quiz_attested,
    VERIFY_TESTS: tests.verify_tests,
    TESTS_FAIL_FIRST: failing_tests.tests_fail_first,
    "await-inner-loops": pull_requests.await_inner_loops,
    CYCLE_DONE: _cycle_done,
}


@cache
def document_gates() -> dict[str, Gate]:
    """The rest. A sign-off has no document, and its commit should not wait for what reads one."""
    from gitloop.verdict.gates import artifacts, guest

    return {
        VALIDATE_ARTIFACTS: artifacts.validate_artifacts,
        "lint-artifacts": artifacts.lint_artifacts,
        "written-out": artifacts.written_out,
        "enforces-boundaries-from": artifacts.enforces_boundaries_from,
        "classify-goal": guest.classify_goal,
        "classify-review-brief": guest.classify_review_brief,
        "lists-criteria": guest.lists_criteria,
        ANSWERS_BRIEF: guest.answers_brief,
        NO_CODE_CHANGE: guest.no_code_change,
    }


def gate_for(call: Call) -> Gate:
    if call.is_teams:
        return partial(run_team_hook, call.hook)
    return GATES.get(call.hook) or document_gates()[call.hook]
