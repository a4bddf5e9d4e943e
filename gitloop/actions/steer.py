"""`select`, `skip`, `force`, `goal`, `brief`, `repos` and `cleanup`: what shapes an item's walk."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gitloop.actions.approve import new_round
from gitloop.actions.complete import known_node
from gitloop.actions.pointer.move import PointerMove, moving_pointer, require_open, require_usable
from gitloop.actions.signing.session import Proposal, SigningSession, open_session
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError, Refusal, nearest
from gitloop.loops.model import CLEANUP, ESCALATED, Node
from gitloop.loops.terms import Verb
from gitloop.trust.layout import Address, is_repository_name
from gitloop.trust.records import Kind
from gitloop.verdict.gates.guest import earlier_answers
from gitloop.verdict.pointer import FORCED
from gitloop.verdict.record_data import Force, Selection, Statement, opens_round
from gitloop.verdict.result import CANCELLED, COMPLETED, ItemVerdict
from gitloop.verdict.selection import why_kept


def choices(session: SigningSession) -> list[Node]:
    """The nodes that this person may switch on or off."""
    policy, graph = session.workspace.policy, session.graph
    return [node for node in graph.nodes.values() if not why_kept(policy, graph, node, session.identity.name)]


def propose_selection(
    session: SigningSession, skip: Sequence[str], opt_in: Sequence[str], settings: Mapping[str, str], comment: str
) -> Proposal:
    graph, item = session.graph, session.item
    gate = _gate_for(session, Verb.SELECT)
    skipped = _skippable(session, skip)
    for name in opt_in:
        if not graph.nodes[known_node(graph, name)].opt_in or name in skipped:
            why = "is also given to --skip" if name in skipped else "is not opt-in: it runs unless it is skipped"
            raise GitloopError("usage", f"`{name}` {why}", hint="leave out --with")
    off = [node.id for node in graph.nodes.values() if node.opt_in and node.id not in opt_in]
    offered = tuple(node.id for node in graph.nodes.values() if not node.terminal)
    walked = tuple(name for name in offered if name not in (*skipped, *off))
    selection = Selection(walked, tuple(skipped), tuple(opt_in), offered, settings)
    earlier = [record for record in item.records if record.kind in (Kind.SELECT, Kind.SKIP)]
    closes = graph.closing_gate in skipped
    record = session.record(Kind.SELECT, gate, comment, supersedes=earlier, closes=closes, data=selection.data())

    details = [f"walks: {', '.join(walked)}", f"skips: {', '.join(skipped) or 'nothing'}"]
    if off:
        details.append(f"not selected: {', '.join(off)}")
    details += [f"{key}: {value}" for key, value in settings.items()]
    if closes:
        details.append(_CLOSES)

    behind = session.judge.verdict(item.address)
    passed_over = [node.id for node in behind.nodes[: behind.position] if node.id in item.skips and node.id in walked]

    def follow(move: PointerMove) -> None:
        if skipped:
            move.publish("graph.skips_declared", nodes=skipped, signer=record.signer, reason=record.comment)
        if opt_in:
            move.log("graph.opt_ins_selected", nodes=list(opt_in), signer=record.signer)
        # A node that was passed over and is now wanted takes the pointer back to it.
        revived = [name for name in passed_over if not move.verdict.node(name).met]
        if revived:
            move.enter(revived[0], "selected")
            move.advance()

    title = f"select the phases of {item.address.key}"
    return Proposal(title, session, (record,), follow, tuple(details), moves_pointer=bool(passed_over))


def propose_skip(workspace: Workspace, address: Address, tokens: Sequence[str], reason: str) -> Proposal:
    session = open_session(workspace, address)
    require_open(session.judge.verdict(address))
    skipped = _skippable(session, tokens)
    if not skipped:
        raise GitloopError("usage", "no node is named", hint="give --node a node or a skip set")
    closes = session.graph.closing_gate in skipped
    record = session.record(Kind.SKIP, skipped[0], reason, closes=closes, data={"skip": skipped})

    def follow(move: PointerMove) -> None:
        move.publish("graph.skips_declared", nodes=skipped, signer=record.signer, reason=record.comment)

    return Proposal(
        f"skip {', '.join(skipped)} in {address.key}", session, (record,), follow, (_CLOSES,) if closes else ()
    )


def propose_force(workspace: Workspace, address: Address, target: str, reason: str) -> Proposal:
    """A force moves the pointer. The gates that it passes keep their verdicts, which the merge rule asks for."""
    session = open_session(workspace, address)
    if known_node(session.graph, target) in (CLEANUP, ESCALATED):
        raise GitloopError("usage", f"`{target}` is not on the walk", hint="close an item with `gitloop cleanup`")
    verdict = session.judge.verdict(address)
    bypassed = [node.id for node in verdict.unmet(session.graph.position(target), forces=False)]
    rejections = [record.id for node in bypassed for record in session.item.rejections(node)]
    data = Force(verdict.pointer, tuple(bypassed), tuple(rejections)).data()
    # It names every gate that is bypassed from here on, so a force back to a gate closes that gate again.
    earlier = [record for record in session.item.records if record.kind is Kind.FORCE]
    record = session.record(Kind.FORCE, target, reason, supersedes=earlier, data=data)
    hint = "a bypassed gate stops no commit, but the change cannot land until it is met"
    notices = tuple(Finding("forced", f"{node} is bypassed, and stays unmet", hint=hint) for node in bypassed)

    def follow(move: PointerMove) -> None:
        facts = {"node": move.state.pointer, "to": target, "bypassed": bypassed, "signer": record.signer}
        move.jump(target, FORCED, record.id)
        move.publish("graph.forced", level="warning", **facts, reason=record.comment)

    return Proposal(f"force {address.key} to {target}", session, (record,), follow, notices=notices, moves_pointer=True)


def propose_goal(workspace: Workspace, address: Address, goal: str, criteria: Sequence[str]) -> Proposal:
    session = open_session(workspace, address)
    goal = goal or (session.item.state.goal if session.item.state else "")
    if not goal.strip() or not criteria:
        hint = 'gitloop goal -m "what is wanted" --criterion "how to tell"'
        raise GitloopError("usage", "a goal needs its text and at least one success criterion", hint=hint)
    return _statement(session, Kind.GOAL, goal, Statement(criteria=tuple(criteria)))


def propose_brief(workspace: Workspace, address: Address, comment: str, parts: Mapping[str, Sequence[str]]) -> Proposal:
    if not any(parts[key] for key in ("questions", "angles", "validations")):
        hint = "give --question, --angle or --validation; pull requests alone are not a brief"
        raise GitloopError("usage", "the brief asks for nothing", hint=hint)
    session = open_session(workspace, address)
    lists = (tuple(parts[key]) for key in ("questions", "angles", "validations", "pullRequests"))
    return _statement(session, Kind.BRIEF, comment, Statement((), *lists))


def declare_repositories(workspace: Workspace, address: Address, names: Sequence[str]) -> PointerMove:
    if bad := [name for name in names if not is_repository_name(name)]:
        raise GitloopError("bad-repository", f"`{bad[0]}` is not a repository name", hint="write it as OWNER/REPO")
    require_pull_requests(workspace.judge().verdict(address))
    spellings: dict[str, str] = {}
    for name in names:
        require_another_repository(workspace, name, "declare only the others")
        spellings.setdefault(name.lower(), name)
    with moving_pointer(workspace, address) as move:
        move.state = replace(move.state, repos=tuple(spellings.values()))
        move.log("graph.repos_declared", repos=list(move.state.repos))
    return move


def require_pull_requests(outer: ItemVerdict) -> None:
    """Refuses an item that cannot be delivered by pull request loops."""
    require_usable(outer)
    if outer.guest:
        hint = f"walk its own loop: see `gitloop next {outer.id}`"
        raise Refusal("guest-loop", f"{outer.id} is a guest, and has no pull request loops", hint=hint)


def require_another_repository(workspace: Workspace, name: str, hint: str) -> None:
    """A loop that is filed under a repository's name runs no tests and covers no code here."""
    origin = workspace.repo.settings.get("remote.origin.url", "")
    if name and re.search(rf"[:/]{re.escape(name)}(\.git)?/?\Z", origin, re.IGNORECASE):
        raise GitloopError("bad-repository", f"{name} is this repository", hint=hint)


def cleanup_outcome(workspace: Workspace, address: Address, outcome: str | None) -> str | None:
    """The outcome with which an item would be archived, or None if there is nothing to do."""
    judge = workspace.judge()
    verdict = judge.verdict(address)
    if verdict.archived or not (verdict.state_found or verdict.pointer):
        return None
    require_usable(verdict)
    if CLEANUP not in judge.item(address).graph.nodes:
        raise Refusal("no-cleanup", f"{verdict.loop} has no cleanup node", hint="clean up the work item itself")
    if outcome == COMPLETED and not verdict.complete:
        hint = "finish it, or close it with --outcome cancelled"
        raise Refusal("incomplete-item", f"{verdict.id} is not complete: {verdict.current} is unmet", hint=hint)
    return outcome or (COMPLETED if verdict.complete else CANCELLED)


def clean_up(workspace: Workspace, address: Address, outcome: str) -> PointerMove:
    """Closes an item as it stands. No gate is bypassed, so nothing is signed."""
    with moving_pointer(workspace, address) as move:
        if move.state.pointer != CLEANUP:  # another command may have got here while this one asked
            move.enter(CLEANUP, "cleanup")
            move.state = replace(move.state, archived=outcome)
            move.log("graph.cleaned", outcome=outcome)
    return move


_CLOSES = "the last gate is skipped, so this record lets the item's change land once, unseen"


def _statement(session: SigningSession, kind: Kind, comment: str, statement: Statement) -> Proposal:
    gate = _gate_for(session, Verb(kind))
    earlier = [record for record in session.item.records if record.kind is kind or opens_round(record)]
    data = statement.data()
    if kind is Kind.BRIEF:
        data = statement._replace(answered=earlier_answers(session.item)).data() | new_round(session).data()
    record = session.record(kind, gate, comment, supersedes=earlier, data=data)
    details = tuple(f"{topic}: {text}" for topic, text in statement.lines())
    return Proposal(f"state the {kind} of {session.address.key}", session, (record,), details=details)


def _gate_for(session: SigningSession, verb: Verb) -> str:
    gate = next((node.id for node in session.graph.nodes.values() if node.verb == verb), None)
    if gate is None:
        hint = f"see `gitloop next {session.address.arguments}`"
        raise Refusal("wrong-loop", f"{session.graph.name} has no gate for `{verb}`", hint=hint)
    verdict = session.judge.verdict(session.address)
    require_open(verdict)
    session.require_admitted(gate)
    if unmet := verdict.unmet(session.graph.position(gate)):
        raise Refusal("gate-not-reached", f"{unmet[0].id} comes before {gate}", causes=unmet[0].findings)
    return gate


def _skippable(session: SigningSession, tokens: Sequence[str]) -> list[str]:
    """The nodes that some names of nodes and sets stand for. A skip is a plan, not an amnesty."""
    graph, item = session.graph, session.item
    names: set[str] = set()
    for token in tokens:
        if token not in graph.skip_sets and token not in graph.nodes:
            hint = nearest(token, [*graph.skip_sets, *(node.id for node in choices(session))])
            raise GitloopError("unknown-node", f"{graph.name} has no node or skip set `{token}`", hint=hint)
        names.update(graph.skip_sets.get(token, (token,)))
    # A node that a selection passed over was never entered, so a new selection may leave it out again.
    entered = item.state.after(session.judge.verdict(item.address).pending).entered if item.state else set()
    causes = []
    for node in (node for node in graph.nodes.values() if node.id in names):
        reason = why_kept(session.workspace.policy, graph, node, session.identity.name)
        if reason is None and node.id in entered and node.id not in item.skips:
            reason = "the item has already reached it"
        elif reason is None and node.id in item.forced and node.id not in item.skips:
            reason = "the item was forced past it"
        if reason:
            causes.append(Finding("not-skippable", f"{node.id} cannot be skipped: {reason}", hint="leave it out"))
    if causes:
        raise Refusal("not-skippable", "nothing was skipped", causes=tuple(causes))
    return [name for name in graph.nodes if name in names]
