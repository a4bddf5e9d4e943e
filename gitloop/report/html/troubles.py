"""What is wrong with an item in flight, as apart from work that is only not done yet."""

from enum import StrEnum

from gitloop.loops.model import ESCALATED
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status

_NOT_DONE_YET = frozenset(
    {"artifact-missing", "section-empty", "task-open", "review-reopened", "cycle-open", "inner-loop-open"}
)
_NO_AGENT_CAN_GO_ON = frozenset({"cycle-limit", "cycle-failed", "cycle-stopped", "input-missing"})


class Trouble(StrEnum):
    """parts.js has the words for each."""

    REJECTED = "rejected"
    TESTS_FAILED = "tests-failed"
    BLOCKED = "blocked"


def is_in_progress(verdict: ItemVerdict, node: NodeVerdict) -> bool:
    """Whether a node's gate objects only that its work is unfinished. Behind the pointer, that is a fault."""
    is_unfinished = node.status is Status.BLOCK and all(finding.rule in _NOT_DONE_YET for finding in node.findings)
    return is_unfinished and node not in verdict.blocked_behind()


def is_blocked(verdict: ItemVerdict) -> bool:
    due = assignment(verdict).node
    if due is None:
        return False
    if verdict.pointer == ESCALATED or any(finding.rule in _NO_AGENT_CAN_GO_ON for finding in due.findings):
        return True
    return due.status is Status.BLOCK and not is_in_progress(verdict, due)
