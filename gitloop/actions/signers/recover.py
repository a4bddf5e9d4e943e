"""`signers recover`: a person's keys are replaced, and the new key signs off that edit alone."""

import contextlib
import os
from collections.abc import Mapping

from ulid import ULID

from gitloop.actions.approve import approval_record
from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.signing.session import Proposal, SigningSession
from gitloop.actions.signoff import address_for
from gitloop.actions.workspace import Workspace, setting_up
from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError, Refusal, as_command
from gitloop.git.index import staged_tree, unstaged
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.staging import stage
from gitloop.keys.identity import SigningIdentity, identity_with_key, refuse_under_run
from gitloop.keys.key_files import read_key
from gitloop.keys.signers_file import people_able, with_only_key, without_signer
from gitloop.rules.recovery import why_not_new, why_not_recoverable
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.base import Base
from gitloop.trust.path_rules import Owners
from gitloop.trust.policy import ADHOC_LOOP, SIGNERS_PATH, GateRule
from gitloop.trust.signers import listing_in, parse_signers
from gitloop.trust.verification import Verifier


def require_recoverable(workspace: Workspace, name: str) -> None:
    """All that can be known before there is a new key."""
    refuse_under_run(workspace.repo, "recover a key")
    _require_no(why_not_recoverable(workspace.base, name))
    _require_nothing_else(workspace)


def propose_recovery(workspace: Workspace, name: str, key_path: str, reason: str) -> Proposal:
    """It is made in memory, on the base. No gate is asked, since none could let it pass."""
    base, key = workspace.base, read_key(key_path)
    _require_no(why_not_new(base, key))
    assert base.commit
    on_base = CommitWorkspace(workspace, base.commit, workspace.repo.branch() or "")
    on_base.base = base
    on_base.write(SIGNERS_PATH, with_only_key(listing_in(base.policy_files), name, key))
    judge, graph = on_base.judge(), on_base.catalog.graph(ADHOC_LOOP)
    address = address_for("key recovery", str(ULID())[-6:].lower())
    identity = identity_with_key(workspace.repo, name, key_path)
    session = SigningSession(on_base, address, ADHOC_LOOP, graph, identity, judge)
    assert graph.closing_gate
    record = approval_record(session, graph.closing_gate, reason)
    return Proposal(f"sign off {address.key}", session, (record,), notices=tuple(_others_can_sign(base, name)))


def sign_and_stage(workspace: Workspace, proposal: Proposal, identity: SigningIdentity) -> None:
    """Signs, and only then writes: a key that fails leaves nothing behind."""
    session = proposal.session
    under_the_new_list = Verifier(workspace.base._replace(signer_files=session.judge.snapshot), Cache(None))
    [signed] = identity.files(proposal.records, under_the_new_list)
    files = {f"{session.item.folder}/{name}": data for name, data in signed.items()}
    with setting_up(workspace.repo):
        _require_nothing_else(workspace)
        _stage_all_or_none(workspace.repo, {**files, SIGNERS_PATH: listing_in(session.judge.snapshot)})


def _require_no(obstacle: Finding | None) -> None:
    if obstacle:
        raise GitloopError(obstacle.rule, obstacle.message, hint=obstacle.hint)


def _require_nothing_else(workspace: Workspace) -> None:
    """Whatever is committed with a recovery would get past the check with it."""
    repo, base = workspace.repo, workspace.base
    if repo.commit("HEAD") != base.commit:
        hint = f"start from it, as with {as_command('git', 'switch', '--no-track', '-c', 'recover-key', base.name)}"
        raise Refusal("recovery-not-alone", f"a recovery lands alone, and HEAD is not at {base.name}", hint=hint)
    if staged_tree(repo).oid != base.tree.oid or SIGNERS_PATH in unstaged(repo):
        message = "a recovery lands alone, and something is staged or the list of signers is edited"
        raise Refusal("recovery-not-alone", message, hint="put that aside with `git stash`")


def _others_can_sign(base: Base, name: str) -> list[Finding]:
    """Not a refusal: their keys may be lost too."""
    others, _ = parse_signers(without_signer(listing_in(base.policy_files), name))
    rules: list[GateRule | Owners] = [base.policy.approval, *base.policy.owners_of(SIGNERS_PATH)]
    for rule in rules:
        able = people_able(others, base.policy, rule.signers)
        if able is not None and able < rule.quorum:
            return []
    message = "enough other people are listed to sign off a new key, which needs no way past the check"
    hint = f"one of them runs {as_command('gitloop', 'signers', 'add', name, 'KEY.pub')}, "
    hint += f"{as_command('gitloop', 'signers', 'remove', name, '--key', 'OLD')} and signs that off"
    return [Finding("others-can-sign", message, hint=hint)]


def _stage_all_or_none(repo: Repository, files: Mapping[str, bytes]) -> None:
    tree = WorkingTree(repo)
    listing, written = listing_in(tree), []
    try:
        for path, data in files.items():
            write_atomic(tree.locate(path), data)
            written.append(path)
        stage(repo, written, even_ignored=True)
    except (OSError, GitloopError, KeyboardInterrupt):
        for path in written:
            with contextlib.suppress(OSError):
                if path == SIGNERS_PATH:
                    write_atomic(tree.locate(path), listing)
                else:
                    os.unlink(tree.locate(path))
                    os.removedirs(os.path.dirname(tree.locate(path)))
        raise
