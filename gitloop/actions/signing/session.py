"""A decision on its way to being a record: shown to its signer, then signed and written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ulid import ULID

from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.pointer.move import PointerMove, moving_pointer, require_usable
from gitloop.actions.signing.formatting import format_staged, hooks_to_run
from gitloop.actions.signing.objections import bring_in, decisions_elsewhere, rejections_to_show
from gitloop.actions.workspace import IndexWorkspace, Workspace
from gitloop.errors import Finding, GitloopError, Refusal, as_command
from gitloop.git.changes import Delta
from gitloop.git.index import unstaged
from gitloop.git.repository import GitError
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.staging import stage, stage_folder
from gitloop.keys.identity import SigningIdentity, signing_identity
from gitloop.loops.model import Graph
from gitloop.system.clock import now
from gitloop.trust.layout import Address, is_litter, owner_of
from gitloop.trust.policy import Policy
from gitloop.trust.records import Binding, Kind, Record
from gitloop.trust.robots import why_not_for_a_robot
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.litter import is_env_template, untracked_work

_SETTINGS_OF_TOOLS = (".openspec.yaml", ".config.kiro")
"""Hidden, and yet part of a spec."""


@dataclass(frozen=True)
class Proposal:
    """`prepare` runs just before the records are written, and `follow` after.

    Unless it `moves_pointer`, it writes its records alone, so two people's decisions never conflict in git.
    """

    title: str
    session: "SigningSession"
    records: tuple[Record, ...]
    follow: Callable[[PointerMove], None] = lambda move: None
    details: tuple[str, ...] = ()
    notices: tuple[Finding, ...] = ()
    prepare: Callable[[], None] = lambda: None
    moves_pointer: bool = False


@dataclass
class SigningSession:
    """A person at an item, with what they will be shown. `open_session` makes one."""

    workspace: Workspace
    address: Address
    new_loop: str | None
    graph: Graph
    identity: SigningIdentity
    judge: Judge
    rejections: Sequence[Record] = ()

    @cached_property
    def item(self) -> Item:
        return self.judge.item(self.address, self.new_loop)

    def reload(self, judge: Judge) -> None:
        """After a write."""
        self.judge, self.item = judge, judge.item(self.address, self.new_loop)

    def record(
        self,
        kind: Kind,
        node: str,
        comment: str = "",
        *,
        binding: Binding | None = None,
        supersedes: Sequence[Record] = (),
        closes: bool = False,
        data: Mapping[str, Any] | None = None,
    ) -> Record:
        record = Record(
            id=str(ULID()),
            kind=kind,
            repository=self.workspace.policy.id,
            item=self.address.key,
            loop=self.graph.name,
            node=node,
            signer=self.identity.name,
            time=now(),
            comment=comment.strip().encode(errors="replace").decode(),
            closes=closes,
            binding=binding or Binding(),
            data=data or {},
            supersedes=tuple(record.id for record in supersedes),
        )
        require_within_reach(self.workspace.policy, record)
        return record

    def require_admitted(self, node: str) -> None:
        if not self.item.may_decide(node, self.identity.name):
            signers = self.item.rule(node).signers
            hint = f"ask one of {', '.join(signers)}" if signers else "ask a person"
            raise Refusal("not-a-signer", f"{self.identity.name} may not decide {node}", hint=hint)

    def settle_staged(self, *, with_code: bool) -> list[Finding]:
        """Makes the index what the person has been looking at, as the commit hook will leave it. Returns notices."""
        notices = self._require_staged_code() if with_code else []
        hooks = hooks_to_run(self.workspace)
        if hooks and self.workspace.may_run_commit_hooks(hooks):
            notices += format_staged(self.workspace)
            self.reload(self.workspace.judge())
        return notices

    def _require_staged_code(self) -> list[Finding]:
        """Refuses while the index is not what the person has been looking at. Returns a notice for untracked files."""
        workspace = self.workspace
        if isinstance(workspace, CommitWorkspace):
            return []
        if edited := [path for path in unstaged(workspace.repo) if self._needs_approval(path)]:
            hint = f"stage what belongs to the change, as with {_adding(edited[0])}, and commit or restore the rest"
            causes = tuple(
                Finding("unstaged-change", f"{path} is edited but not staged", path, hint=hint) for path in edited
            )
            raise Refusal("unstaged-change", "a signature binds the staged change", causes=causes)
        disk = WorkingTree(workspace.repo)
        meant = {*untracked_work(disk, self.graph.cycle_patterns), *filter(is_env_template, disk.untracked())}
        untracked = sorted(filter(self._needs_approval, meant))
        if not untracked:
            return []
        hint = f"first stage what belongs to the change, as with {_adding(untracked[0])}"
        return [
            Finding("untracked", f"{path} is untracked, so it is not signed", path, hint=hint) for path in untracked
        ]

    def _needs_approval(self, path: str) -> bool:
        owner = owner_of(self.workspace.policy, path)
        return not (owner and is_litter(owner[1])) and not self.judge.closings.unsigned.allows(Delta(path, None, None))


def require_within_reach(policy: Policy, record: Record) -> None:
    """A robot is told now that its record would count for nothing."""
    if why := why_not_for_a_robot(policy, record):
        raise Refusal("not-a-signer", why, hint="a person decides this")


def open_session(
    workspace: Workspace, address: Address, new_loop: str | None = None, *, staged: bool = True
) -> SigningSession:
    """Stages the item's folder, and the decisions that it cannot land without. What is shown comes from the index.

    A decision within a cycle is not `staged`: it is about the working tree, as the cycle's stages are.
    """
    judge = workspace.judge()
    if not new_loop:
        require_usable(judge.verdict(address))
    item = judge.item(address, new_loop)
    identity = signing_identity(workspace.repo, workspace.base, guest=item.graph.guest)
    if staged and not (item.graph.guest or workspace.is_what_lands):
        _stage_folders(workspace, item)
        workspace = IndexWorkspace(workspace)
    session = SigningSession(workspace, address, new_loop, item.graph, identity, workspace.judge())
    elsewhere = decisions_elsewhere(workspace, session.judge, session.item) if workspace.is_what_lands else []
    session.rejections = rejections_to_show(session.judge, address, elsewhere)
    if bring_in(workspace, session.judge, session.item, elsewhere, only_rejections=bool(new_loop)):
        session.reload(workspace.judge())
        if not new_loop:
            require_usable(session.judge.verdict(address))  # what came in may have been decided on another loop
    return session


def sign_and_write(proposal: Proposal, identity: SigningIdentity) -> PointerMove:
    """Signs, and only then writes: a key that fails leaves nothing behind."""
    return write_signed(proposal, identity.files(proposal.records, proposal.session.judge.verifier))


def write_signed(proposal: Proposal, signed: Sequence[Mapping[str, bytes]]) -> PointerMove:
    session, workspace = proposal.session, proposal.session.workspace
    files = {name: data for of_one_record in signed for name, data in of_one_record.items()}
    kept = False

    def write() -> None:
        nonlocal kept
        for name, data in files.items():
            workspace.write(f"{session.item.folder}/{name}", data)
        kept = bool(files)

    proposal.prepare()
    try:
        with moving_pointer(workspace, session.address, write, saves=proposal.moves_pointer) as move:
            for record in proposal.records:
                move.log("graph.recorded", kind=record.kind, node=record.node, signer=record.signer, record=record.id)
            proposal.follow(move)
    except (OSError, GitError) as error:
        if not kept or (isinstance(error, GitError) and not error.cannot_write):
            raise
        # The same command again might sign the next gate.
        why = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) else error.detail
        hint = f"check the permissions and the free space, then see `gitloop next {session.address.arguments}`"
        raise GitloopError("io-error", f"the record is signed and kept, but then: {why}", hint=hint) from None
    return move


def _adding(path: str) -> str:
    return as_command("git", "add", f":/{path}")


def _stage_folders(workspace: Workspace, item: Item) -> None:
    _stage_folder(workspace, item, item.folder)
    if item.graph.layout:
        _stage_folder(workspace, item, item.documents_folder)


def _stage_folder(workspace: Workspace, item: Item, folder: str) -> None:
    """Everything but litter. A hidden file that belongs to the item is staged with `git add`, like any other."""
    files = item.snapshot.files(folder)
    if not files:
        return
    ignored = item.snapshot.ignored([f"{folder}/{name}" for name in files])
    names = {path: path.removeprefix(f"{folder}/") for path in ignored}
    if documents := sorted(path for path, name in names.items() if name.endswith(".md") and not is_litter(name)):
        hint = f"see which rule it is with {as_command('git', 'check-ignore', '-v', documents[0])}, and take it out"
        raise Refusal("ignored-artifact", f"git ignores {documents[0]}, so no one else could check it", hint=hint)
    with workspace.hold(item.address):
        stage_folder(workspace.repo, folder, lambda name: name in _SETTINGS_OF_TOOLS or not is_litter(name))
    own = [path for path, name in names.items() if name.startswith(("records/", "receipts/", "work-item-"))]
    stage(workspace.repo, [path for path in own if not is_litter(names[path])], even_ignored=True)
