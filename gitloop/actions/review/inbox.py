"""What waits for a person, over all of a clone's worktrees and branches."""

import contextlib
import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from gitloop.actions.branch_items import BranchItems, Place
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError
from gitloop.git.ancestry import commit_time
from gitloop.keys.identity import signing_identity
from gitloop.loops.model import ESCALATED
from gitloop.loops.terms import Actor, Verb
from gitloop.system.clock import now, timestamp
from gitloop.trust.layout import Address
from gitloop.trust.policy import Signatures
from gitloop.trust.records import Record
from gitloop.trust.signers import read_signers
from gitloop.verdict.gates.approval import current_tally, owners_awaited
from gitloop.verdict.gates.context import Evaluation, GateContext
from gitloop.verdict.gates.quiz import current_attestations
from gitloop.verdict.judge import Judge
from gitloop.verdict.missing_owners import MissingOwners, needs_others
from gitloop.verdict.next_step import assignment, awaits_appraisal
from gitloop.verdict.result import ItemVerdict, NodeVerdict


class Waiting(NamedTuple):
    verdict: ItemVerdict
    place: Place
    node: NodeVerdict
    since: str
    command: str
    is_reviewable: bool
    """Whether `review` can answer it. It needs a gate that a commit has reached."""
    missing_owners: Sequence[MissingOwners]
    is_for_owners_alone: bool
    """No one else's approval would bring it nearer to landing."""

    @property
    def address(self) -> Address:
        return self.verdict.address


def waiting_items(found: BranchItems) -> list[Waiting]:
    """Everyone's, oldest first. An item that cannot be judged is added to those that are unreadable."""
    copies = Counter(address for address, _ in found.items)
    waiting = []
    for address, place in found.items:
        try:
            one = waiting_item(address, place, is_only_copy=copies[address] == 1)
        except GitloopError as error:
            found.unreadable[place] = error.finding
            continue
        if one:
            waiting.append(one)
    return sorted(waiting, key=lambda one: one.since)


def waiting_item(address: Address, place: Place, *, is_only_copy: bool = True) -> Waiting | None:
    verdict = place.judge.verdict(address)
    node = waiting_node(place.judge, verdict)
    if node is None:
        return None
    is_reviewable, due = _is_reviewable(place, verdict, node), assignment(verdict)
    if is_reviewable:
        command = shlex.join(["gitloop", "review", address.key if is_only_copy else place.name])
    else:
        in_place = due.command if due.actor is Actor.HUMAN else f"gitloop approve {address.arguments}"
        command = " && ".join(filter(None, [place.command_there, in_place]))
    since = _since(place.judge, verdict, node)
    return Waiting(verdict, place, node, since, command, is_reviewable, *_owners(place.judge, address, node.id))


def _owners(judge: Judge, address: Address, node: str) -> tuple[list[MissingOwners], bool]:
    if not judge.policy.has_owners or node != judge.item(address).graph.closing_gate:
        return [], False
    context = _at_gate(judge, address, node)
    tally = current_tally(context)
    missing = owners_awaited(context, tally)
    return missing, bool(missing) and not needs_others(tally, missing)


def waiting_node(judge: Judge, verdict: ItemVerdict) -> NodeVerdict | None:
    """The node at which an item waits for a person, if it does."""
    node, actor, _ = assignment(verdict)
    if node and actor is Actor.HUMAN:
        return node
    if verdict.pending and not verdict.state_found and _is_reworked(judge, verdict.address, verdict.closing_gate):
        return verdict.node(verdict.closing_gate)
    return None


def _is_reworked(judge: Judge, address: Address, gate: str) -> bool:
    """Whoever made a branch with no item may not use gitloop, so a new commit is their only answer to a rejection."""
    item = judge.item(address)
    rejections = item.rejections(gate) if gate else []
    return bool(rejections) and judge.closings.bind(address) not in [record.steps for record in rejections]


def _is_reviewable(place: Place, verdict: ItemVerdict, node: NodeVerdict) -> bool:
    is_gate = (bool(node.verb) or awaits_appraisal(verdict)) and verdict.pointer != ESCALATED
    if not (is_gate and place.branch):
        return False
    if not place.is_on_disk:
        return True
    at_tip, address = place.judge_at_tip, verdict.address
    committed = waiting_node(at_tip, at_tip.verdict(address)) if at_tip.change.exists(address) else None
    return committed is not None and committed.id == node.id


def _since(judge: Judge, verdict: ItemVerdict, node: NodeVerdict) -> str:
    """When the pointer came to the gate. Where an edit has made it wait again, when that was committed."""
    state = judge.item(verdict.address).state
    moves = [*(state.transitions if state else ()), *verdict.pending]
    is_first_wait = not any(finding.rule.startswith("stale-") for finding in node.findings) and not node.stage
    if moves and moves[-1].target in (node.id, ESCALATED) and is_first_wait:
        with contextlib.suppress(ValueError, OverflowError):
            return timestamp(datetime.fromisoformat(moves[-1].at).astimezone(UTC))
    heads = judge.change.heads
    return timestamp(datetime.fromtimestamp(commit_time(judge.change.repo, heads[0]), UTC)) if heads else now()


def own_name(workspace: Workspace) -> str:
    """The name under which this person signs. Without a key here, their address."""
    with contextlib.suppress(GitloopError):
        return signing_identity(workspace.repo, workspace.base, guest=False).name
    return workspace.repo.settings.get("user.email", "")


def is_listed(judge: Judge, name: str) -> bool:
    if judge.policy.signatures is Signatures.OFF:
        return True
    return any(signer.is_named(name) for signer in read_signers(judge.base.policy_files))


def unlisted_notices(workspace: Workspace, name: str) -> list[Finding]:
    """Why a newcomer's inbox is empty."""
    if not workspace.base.adopted or is_listed(workspace.judge(), name):
        return []
    message = f"{workspace.base.policy_from} lists no key for {name or 'you'}, so no gate waits for you"
    return [Finding("unlisted-key", message, hint="`gitloop doctor` says how to be listed")]


def waits_for(name: str, waiting: Waiting) -> bool:
    judge, address, node = waiting.place.judge, waiting.address, waiting.node.id
    item = judge.item(address)
    if not (item.graph.guest or is_listed(judge, name)) or judge.policy.is_robot(name):
        return False
    is_an_owner = any(missing.owners.admits(name) for missing in waiting.missing_owners)
    is_needed = is_an_owner or (item.rule(node).admits(name) and not waiting.is_for_owners_alone)
    return is_needed and not has_decided(judge, address, node, name)


def has_decided(judge: Judge, address: Address, node: str, name: str) -> bool:
    """Whether a person's approval or attestation stands, and fits the item as it is."""
    context = _at_gate(judge, address, node)
    standing: list[Record] = []
    if context.node.verb is Verb.APPROVE:
        standing += current_tally(context).approvals
    elif context.node.verb is Verb.ATTEST:
        standing += current_attestations(context)
    return any(record.signer.casefold() == name.casefold() for record in standing)


def _at_gate(judge: Judge, address: Address, node: str) -> GateContext:
    item = judge.item(address)
    gate = item.graph.nodes[node]
    return GateContext(Evaluation(judge, item), gate, gate.decider.params if gate.decider else {})
