"""`approve`, `reject` and `attest`: which gate a person is deciding, and what their record is bound to."""

import contextlib
from collections.abc import Iterable

from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.complete import known_node
from gitloop.actions.pointer.move import require_open, save_pending_moves
from gitloop.actions.pointer.receipts import refresh
from gitloop.actions.signing.session import Proposal, SigningSession, open_session
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, InputError, Refusal
from gitloop.git.snapshot import Tree
from gitloop.loops.hook_specs import NO_CODE_CHANGE, VALIDATE_ARTIFACTS, VERIFY_TESTS
from gitloop.loops.model import TASK_LOOP
from gitloop.loops.terms import Verb
from gitloop.trust.layout import CHARTER, Address
from gitloop.trust.records import Binding, Kind, Record
from gitloop.verdict.edited_documents import premises
from gitloop.verdict.gates.guest import edits_on
from gitloop.verdict.item import Item
from gitloop.verdict.record_data import Premises, Rejection, ReviewRound, Seen, opens_round
from gitloop.verdict.result import ItemVerdict, NodeVerdict, Status
from gitloop.verdict.signoff_bounds import beyond_one_signoff


def propose_approval(workspace: Workspace, address: Address, node: str | None, comment: str) -> Proposal:
    session = open_session(workspace, address)
    gate = _waiting_gate(session, Verb.APPROVE, node)
    if gate == session.graph.closing_gate and _has_unnoted_approvals(session):
        save_pending_moves(workspace, address)  # or the documents would land marked as drafts
        session = open_session(workspace, address)
    if session.item.loop == TASK_LOOP:
        _require_no_task_beneath(session)
    notices = _reach(session, gate, binds_change=gate == session.graph.closing_gate)
    record = approval_record(session, gate, comment)
    require_within_bounds(session, record)
    details = _unsigned_choice(session.item)
    return Proposal(f"approve {gate} of {address.key}", session, (record,), details=details, notices=notices)


def _require_no_task_beneath(session: SigningSession) -> None:
    """Where the branch has merged the base since it began, its own change cannot be told from another task's."""
    judge = session.judge
    for other in judge.change.in_flight:
        if other != session.address and CHARTER in judge.item(other).files and not judge.closings.counted(other):
            message = f"this change holds the task {other.key} too, which no one has approved"
            raise Refusal("task-beneath", message, hint=f"approve and land {other.key} first")


def _unsigned_choice(item: Item) -> tuple[str, ...]:
    """Whoever started it chose among the free loops, and the first record fixes that choice."""
    is_usual = item.loop in (item.catalog.default_loop, item.catalog.layout_loop)
    return () if item.trusted or is_usual else (f"it is on {item.loop}, and not on the default loop",)


def _has_unnoted_approvals(session: SigningSession) -> bool:
    """Of earlier gates, in a worktree. Two people who note the same approvals write the same bytes."""
    verdict = session.judge.verdict(session.address)
    if verdict.closed or isinstance(session.workspace, CommitWorkspace):
        return False
    left = [verdict.node(move.source) for move in verdict.pending if not move.record]
    return any(node.verb is Verb.APPROVE and node.status is Status.PASS for node in left)


def approval_record(session: SigningSession, gate: str, comment: str) -> Record:
    item = session.item
    closes, documents = gate == session.graph.closing_gate, item.binding(gate)
    # Never another person's approval: that would undo a quorum.
    decisions = item.decisions(gate, Kind.APPROVE, Kind.REJECT)
    known = [one for one in decisions if one.kind is Kind.REJECT or one.signer == session.identity.name]
    binding = Binding(documents, session.judge.closings.bind(item.address) if closes else None)
    rests_on = premises(item, gate)
    data = _seen(session, [*documents, *rests_on]).data() | Premises(rests_on).data()
    return session.record(Kind.APPROVE, gate, comment, binding=binding, supersedes=known, closes=closes, data=data)


def require_within_bounds(session: SigningSession, record: Record) -> None:
    by_robot = session.item.policy.is_robot(record.signer)
    if beyond := beyond_one_signoff(session.judge.change, session.item, record.steps, by_robot=by_robot):
        raise Refusal(beyond[0].rule, "this is more than the policy lets a sign-off land", causes=tuple(beyond))


def _seen(session: SigningSession, documents: Iterable[str]) -> Seen:
    snapshot = session.judge.snapshot
    if not isinstance(snapshot, Tree):
        return Seen({})
    entries = {name: snapshot.entry(session.item.path(name)) for name in documents}
    return Seen({name: entry.oid for name, entry in entries.items() if entry})


def propose_rejection(workspace: Workspace, address: Address, node: str | None, comment: str) -> Proposal:
    session = open_session(workspace, address)
    return rejection(session, _rejectable_gate(session, node), comment)


def rejection(session: SigningSession, gate: str, comment: str) -> Proposal:
    """It is bound to what its signer saw, so that their next review can begin with what has changed since."""
    item = session.item
    session.require_admitted(gate)
    documents = {}
    with contextlib.suppress(InputError):  # a document that cannot be read can still be rejected
        documents = item.binding(gate)
    change = session.judge.closings.bind(item.address) if gate == session.graph.closing_gate else None
    data = Rejection({name: item.exact_digest(name) for name in _reviews(item)}).data()
    data |= _seen(session, documents).data()
    known = item.decisions(gate, Kind.APPROVE, Kind.REJECT)
    if session.graph.calls(NO_CODE_CHANGE):
        data |= new_round(session).data()
        known += [record for record in item.records if opens_round(record) and record not in known]
    binding = Binding(documents, change)
    record = session.record(Kind.REJECT, gate, comment, binding=binding, supersedes=known, data=data)
    return Proposal(f"ask for changes at {gate} of {item.address.key}", session, (record,))


def _reviews(item: Item) -> list[str]:
    """The artifacts that a rejection reopens."""
    calls = [(node, call) for node, call in item.graph.calls(VALIDATE_ARTIFACTS) if call.params.get("review")]
    return [name for node, call in calls for name in item.present(*node.judged_by(call.params))]


def propose_attestation(workspace: Workspace, address: Address, node: str | None, comment: str) -> Proposal:
    session = open_session(workspace, address)
    gate = _waiting_gate(session, Verb.ATTEST, node)
    decider = session.graph.nodes[gate].decider
    on_change = bool(decider and decider.params.get("change"))
    notices = _reach(session, gate, binds_change=on_change)
    item = session.item
    binding = Binding(item.binding(gate), session.judge.closings.bind(address) if on_change else None)
    own = [record for record in item.decisions(gate, Kind.ATTEST) if record.signer == session.identity.name]
    record = session.record(
        Kind.ATTEST, gate, comment, binding=binding, supersedes=own, data=_seen(session, binding.documents).data()
    )
    title = f"attest that you understood the {'change' if on_change else 'spec'} of {address.key}"
    return Proposal(title, session, (record,), notices=notices)


def new_round(session: SigningSession) -> ReviewRound:
    repo, snapshot = session.workspace.repo, session.judge.snapshot
    tree = Tree.of(repo, repo.commit("HEAD"))
    edited = edits_on(tree, snapshot.code(), session.workspace.policy)
    return ReviewRound(tree.oid, tuple(edited), tuple(sorted(snapshot.untracked())))


def _reach(session: SigningSession, gate: str, *, binds_change: bool) -> tuple[Finding, ...]:
    """Refuses unless every gate before this one is met, after rerunning the tests if their receipt is stale."""
    session.require_admitted(gate)
    notices = session.settle_staged(with_code=binds_change and not session.address.pr_repo)
    position = session.graph.position(gate)
    judge, verdict = refresh(session.workspace, session.address, position, session.judge)
    session.reload(judge)
    unmet = verdict.unmet(position)
    if unmet:
        causes = unmet[0].findings
        if unmet[0].has_cycle:
            causes += tuple(notices)  # an untracked file may be what the cycle lacks
        raise Refusal("gate-not-reached", f"{verdict.id} has not reached {gate}: {unmet[0].id} is unmet", causes=causes)
    forced = verdict.unmet(position, forces=False)
    return (*notices, *(Finding("forced", f"{node.id} was forced past, and is still unmet") for node in forced))


def _waiting_gate(session: SigningSession, verb: Verb, named: str | None) -> str:
    judge = session.judge
    verdict = judge.verdict(session.address)
    gates = _gates(session, verdict, verb, named)
    waiting = [gate for gate in gates if named or gate.status is Status.WAIT]
    if waiting:
        return waiting[0].id
    if gates and gates[-1].id == verdict.closing_gate and judge.closings.uncovered():
        return gates[-1].id
    hint = f"see `gitloop next {session.address.arguments}`; to add your name to a gate that has passed, give --node"
    raise Refusal("nothing-to-sign", f"no gate of {verdict.id} is waiting for `{verb}`", hint=hint)


def _rejectable_gate(session: SigningSession, named: str | None) -> str:
    """The earliest waiting gate that has been reached, else the last one passed."""
    verdict = session.judge.verdict(session.address)
    unmet = next((node for node in verdict.unmet(len(verdict.nodes)) if node.hook != VERIFY_TESTS), None)
    limit = max(verdict.position, session.graph.position(unmet.id) if unmet else len(verdict.nodes))
    gates = _gates(session, verdict, Verb.APPROVE, named)
    reached = [gate for gate in gates if session.graph.position(gate.id) <= limit]
    if reached:
        return next((gate for gate in reached if gate.status is Status.WAIT), reached[-1]).id
    message = f"{verdict.id} has not reached {named or 'a gate to reject'}"
    raise Refusal("gate-not-reached", message, causes=unmet.findings if unmet else ())


def _gates(session: SigningSession, verdict: ItemVerdict, verb: Verb, named: str | None) -> list[NodeVerdict]:
    require_open(verdict)
    gates = [node for node in verdict.nodes if node.verb == verb and node.status is not Status.SKIP]
    if named is None:
        return gates
    node = verdict.node(known_node(session.graph, named))
    if node not in gates:
        why = node.note if node.verb == verb else f"it takes `gitloop {node.verb or 'complete'}`"
        raise Refusal("wrong-node", f"{named} is not a gate for this decision: {why}")
    return [node]
