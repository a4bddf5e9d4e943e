"""Whether an agent may end its turn."""

from gitloop.actions.find_item import find_item
from gitloop.cache import Cache
from gitloop.errors import GitloopError
from gitloop.loops.terms import Actor
from gitloop.trust.layout import Address, is_own_branch
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, Status

BLOCKS_IN_A_ROW = 3


def items_in_hand(judge: Judge) -> list[Address]:
    """The branch's item, else those that the change carries. One that is merely in flight is someone else's."""
    try:
        address = find_item(judge, None)
    except GitloopError:
        return judge.change.carried
    is_the_branchs = is_own_branch(judge.policy, address, judge.snapshot.repo.branch())
    return [address] if is_the_branchs else judge.change.carried


def blocks_stopping(verdict: ItemVerdict) -> bool:
    """Whether the first unmet node at or before the pointer is blocked by something that an agent can mend."""
    node, actor, _ = assignment(verdict)
    if node is None or actor is not Actor.AGENT or not verdict.pointer:
        return False
    unmet = verdict.unmet(verdict.position + 1)
    is_first_unmet = bool(unmet) and unmet[0] == node
    return is_first_unmet and node.status is Status.BLOCK and node.retriable and not node.has_only_questions


def count_block(cache: Cache, session: str, *, first: bool) -> bool:
    """Whether one more block is allowed. Where the count cannot be kept, only the `first` of a turn is."""
    count = 1 if first else (cache.get("stop-gate", session) or 0) + 1
    if count > BLOCKS_IN_A_ROW:
        return False
    cache.put(count, "stop-gate", session)
    return first or cache.get("stop-gate", session) == count
