"""What a rename will do: which decisions it carries and drops, and the record that a person signs for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitloop.actions.renaming.obstacles import require_free, require_renamable, require_settled_branch
from gitloop.actions.signing.objections import decisions_elsewhere
from gitloop.actions.signing.session import SigningSession
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError, Refusal
from gitloop.git.index import staged_tree
from gitloop.keys.identity import refuse_under_run, signing_identity
from gitloop.rules.left_behind import LeftBehind, is_binding
from gitloop.rules.renamed import renamed_elsewhere
from gitloop.trust.layout import Address, parse_address
from gitloop.trust.records import Kind, Record
from gitloop.trust.renames import Rename, is_on_base
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge


class RenamePlan(NamedTuple):
    old: Address
    new: Address
    carried: Sequence[Record]
    dropped: Sequence[Record]
    """The closing approvals, which are asked for again."""
    brought: Mapping[str, bytes]
    """The files of the decisions that only a commit or another branch holds, by their names in the folder."""
    session: SigningSession | None = None
    record: Record | None = None
    """None if there is nothing to sign."""


def plan_rename(workspace: Workspace, old_name: str, new_name: str) -> RenamePlan:
    """Writes nothing. For an item that has moved already, it is the plan for what is left to do."""
    refuse_under_run(workspace.repo, "rename an item")
    old, new, judge = parse_address(old_name), parse_address(new_name), workspace.judge()
    if old == new:
        raise GitloopError("usage", "the two names are the same", hint="write it as `gitloop rename OLD NEW`")
    has_moved = _has_moved(judge, old, new)
    item = judge.item(new if has_moved else workspace.find(old.item))
    require_renamable(workspace, judge, item)
    if not has_moved:
        require_settled_branch(workspace, old)
        require_free(workspace, judge, item, new)
        if renamed := renamed_elsewhere(judge, workspace.branch_tips, item):
            raise Refusal("item-renamed", renamed.finding.message, hint=renamed.finding.hint)
    item.state  # noqa: B018 (one that cannot be read is refused here, and not half-way)

    under_old_name = judge.verifier.records_in(judge.snapshot, old, item.folder)
    believed = [record for record, problem in under_old_name if record and not problem]
    dropped = [record for record in believed if record.closes]
    elsewhere = [one for one in decisions_elsewhere(workspace, judge, item) if _belongs(item, one)]
    found = [*item.trusted, *believed, *(decision.record for decision in elsewhere)]
    by_id = {record.id: record for record in found if not (record.closes or is_on_base(judge.base, record))}
    carried = sorted(by_id.values(), key=lambda record: record.id)
    brought = {name: data for decision in elsewhere for name, data in decision.files(judge.snapshot).items()}
    plan = RenamePlan(old, new, carried, dropped, brought)

    counts_already = {record.id for record in item.trusted} if has_moved else set()
    if not dropped and counts_already.issuperset(by_id):
        return plan
    return _with_record(workspace, judge, item, plan)


def _has_moved(judge: Judge, old: Address, new: Address) -> bool:
    """Whether the old name's folder is gone, and the new name's shows that it was that item."""
    if judge.change.exists(old) or not judge.change.exists(new):
        return False
    item = judge.item(new)
    names = {*item.former_names, *(record.item for record, _ in item.record_files if record)}
    if old.item in names or (item.state and item.state.item == old.item):
        return True
    staged = staged_tree(judge.snapshot.repo)
    return bool(staged.files(old.folder(judge.policy))) and not staged.files(item.folder)


def _belongs(item: Item, decision: LeftBehind) -> bool:
    return decision.address == item.address and is_binding(item, decision) and not decision.record.closes


def _with_record(workspace: Workspace, judge: Judge, item: Item, plan: RenamePlan) -> RenamePlan:
    records = [*plan.carried, *plan.dropped]
    names = {plan.old.item, *item.former_names, *(record.item for record in records)}
    earlier = (Rename.of(record) for record in plan.carried if record.kind is Kind.RENAME)
    names.update(name for rename in earlier for name in rename.former)
    rename = Rename(tuple(sorted(names - {plan.new.item})), tuple(record.id for record in plan.carried))

    # A folder that has moved with no record is on no loop but the default until its records count again.
    is_on_its_loop = item.address == plan.old or bool(item.trusted)
    loop = item.loop if is_on_its_loop else records[-1].loop
    graph = judge.catalog.graph(loop)
    identity = signing_identity(workspace.repo, workspace.base, guest=False)
    session = SigningSession(workspace, plan.new, loop, graph, identity, judge)
    comment = f"Renamed from {plan.old.item}"
    record = session.record(Kind.RENAME, graph.start, comment, supersedes=plan.dropped, data=rename.data())
    return plan._replace(session=session, record=record)
