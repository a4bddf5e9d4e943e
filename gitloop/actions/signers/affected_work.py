"""The work in flight that rests on keys which are being removed, and how each item gets by without them."""

import contextlib
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from gitloop.actions.branch_items import Place, branch_items
from gitloop.actions.workspace import Workspace
from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError, InputError
from gitloop.git.snapshot import Snapshot, Tree
from gitloop.git.writing.trees import with_files
from gitloop.trust.base import Base
from gitloop.trust.change import Change
from gitloop.trust.layout import Address
from gitloop.trust.path_rules import is_among
from gitloop.trust.policy import ADHOC_LOOP, SIGNERS_PATH
from gitloop.trust.records import Kind, Record, unsuperseded
from gitloop.trust.signers import read_signers
from gitloop.verdict.find_base import protected_tips
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.record_data import Selection, Statement

_AT_A_GATE = (Kind.APPROVE, Kind.ATTEST)


class AffectedItem(NamedTuple):
    address: Address
    place: Place
    decisions: Sequence[Record]
    """Those in force that will stop counting."""
    commands: Sequence[str]
    """What a listed person runs there, in order, once the removal has landed. It may need none."""


class AffectedWork(NamedTuple):
    items: Sequence[AffectedItem]
    problems: Sequence[Finding]
    """What could not be read, and may be affected too."""


def affected_work(workspace: Workspace, name: str, listing: bytes) -> AffectedWork:
    """By `listing`, the list of signers that lacks some keys of `name`."""
    found, base = branch_items(workspace), workspace.base
    signer_files = with_files(workspace.repo.overlay, workspace.repo.empty_tree, {SIGNERS_PATH: listing})
    items = []
    for address, place in found.items:
        # Another protected branch has a list of its own.
        if place.judge.base.name != base.name:
            continue
        try:
            affected = _affected(address, place, name, signer_files)
        except GitloopError as error:
            found.unreadable[place] = error.finding
            continue
        if affected:
            items.append(affected)
    return AffectedWork(items, found.problems)


def listed_elsewhere(base: Base, name: str, keys: Sequence[str]) -> list[Finding]:
    """The other protected branches on which some keys of a person will go on counting."""
    notices = []
    for branch, tip in protected_tips(base).items():
        with contextlib.suppress(InputError):  # a list that cannot be read lets no one sign
            signers = read_signers(Tree.of(base.tree.repo, tip.commit))
            if any(signer.key in keys and is_among(name, signer.names) for signer in signers):
                message = f"{tip.name} has a list of its own, by which {name} can still sign there"
                notices.append(Finding("listed-elsewhere", message, hint=f"make the same change on {branch}"))
    return notices


def _affected(address: Address, place: Place, name: str, signer_files: Snapshot) -> AffectedItem | None:
    now = place.judge
    item = now.item(address)
    theirs = [record for record in unsuperseded(item.trusted) if record.signer.casefold() == name.casefold()]
    if not theirs or now.verdict_without_code(address).archived_unfinished:
        return None
    change = Change(now.base._replace(signer_files=signer_files), now.snapshot, now.change.heads)
    then = Judge(change, Cache(None), catalog=lambda: now.catalog)
    lapsing = [record for record in theirs if record not in then.item(address).trusted]
    if not lapsing:
        return None
    if not then.item(address).trusted and item.loop == ADHOC_LOOP and not item.starts:
        return AffectedItem(address, place, lapsing, _signing_off_again(item, lapsing[-1]))
    still_met = {node.id for node in then.verdict_without_code(address).nodes if node.met}
    needed = [record for record in lapsing if record.kind not in _AT_A_GATE or record.node not in still_met]
    commands = [_deciding_again(item, record) for record in needed]
    return AffectedItem(address, place, lapsing, list(dict.fromkeys(commands)))


def _signing_off_again(item: Item, record: Record) -> list[str]:
    """A sign-off that does not count cannot land, even beside one that does."""
    return [
        shlex.join(["git", "rm", "-rqf", f":/{item.folder}"]),
        shlex.join(["gitloop", "signoff", "-m", _first_line(record.comment)]),
    ]


def _deciding_again(item: Item, record: Record) -> str:
    """The command that makes the same decision. What a cycle or a batch needs depends on where it is by then."""

    def gitloop(verb: str, *options: str) -> str:
        return shlex.join(["gitloop", verb, *item.address.arguments.split(), *options])

    def each(option: str, values: Sequence[str]) -> list[str]:
        return [f"{option}={_first_line(value)}" for value in values]

    said = _first_line(record.comment)
    match record.kind:
        case Kind.APPROVE | Kind.ATTEST:
            return gitloop(record.kind, "--node", record.node)
        case Kind.REJECT:
            return gitloop("reject", "--node", record.node, "-m", said or "TEXT")
        case Kind.START if item.address.pr:
            return gitloop("start")
        case Kind.START:
            return gitloop("start", "--loop", record.loop)
        case Kind.SELECT:
            chosen = Selection.of(record)
            return gitloop("select", *each("--skip", chosen.skip), *each("--with", chosen.opt_in))
        case Kind.SKIP:
            return gitloop("skip", *each("--node", Selection.of(record).skip), "--reason", said)
        case Kind.FORCE:
            return gitloop("force", "--to", record.node, "--reason", said)
        case Kind.GOAL:
            return gitloop("goal", "-m", said, *each("--criterion", Statement.of(record).criteria))
        case _:
            return gitloop("next")


def _first_line(text: str) -> str:
    return text.partition("\n")[0]
