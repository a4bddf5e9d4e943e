"""Which item a command is about, from its arguments, the branch or the change."""

import re

from gitloop.actions.items_elsewhere import items_elsewhere
from gitloop.errors import GitloopError, closest, nearest
from gitloop.git import branches
from gitloop.git.snapshot import Tree
from gitloop.git.writing.worktrees import command_to_reach
from gitloop.trust.layout import STATE, Address, branch_item, parse_address
from gitloop.verdict.judge import Judge
from gitloop.verdict.landed import split_off_landed


def find_item(judge: Judge, item: str | None, pr: int | None = None, pr_repo: str | None = None) -> Address:
    if item is None and pr is None and pr_repo is None:
        named = branch_item(judge.policy, judge.snapshot.repo.branch())
        if named and judge.change.exists(Address(named)):
            return Address(named)
        if loop := _implied_pull_request(judge):
            return loop
    address = parse_address(item if item is not None else _implied_item(judge), pr, pr_repo)
    if judge.change.exists(address):
        return address
    folder, repo = address.folder(judge.policy), judge.snapshot.repo
    what = "pull request loop" if address.pr else "work item"
    names = judge.snapshot.folders(judge.policy.spec_dir)
    hint = f"`gitloop start {address.arguments}` starts it"
    meant = closest(address.item, names) if address.item not in names else None
    if meant:
        hint = f"did you mean `{meant}`? Otherwise {hint}"
    tip = branches.local(repo, address.branch) if repo.branch() != address.branch else None
    if tip and Tree.of(repo, tip.commit).files(folder):
        hint = f"it is on another branch: run {command_to_reach(repo, address.branch)}"
    else:
        hint = next((other.hint(repo) for other in items_elsewhere(judge) if other.item == address.item), hint)
    raise GitloopError("unknown-item", f"there is no {what} in {folder}/", hint=hint)


def branch_pull_request(judge: Judge) -> Address | None:
    """The loop that a `work/<id>-pr-<n>` branch names, started or not. An item of that very name comes first."""
    name = branch_item(judge.policy, judge.snapshot.repo.branch()) or ""
    found = re.fullmatch(r"(.+)-pr-([1-9][0-9]{0,8})", name)
    if found and not judge.change.exists(Address(name)) and judge.change.exists(Address(found[1])):
        return Address(found[1], int(found[2]))
    return None


def _implied_pull_request(judge: Judge) -> Address | None:
    """The branch's pull request, else the only one that the change carries."""
    loop = branch_pull_request(judge)
    if loop and judge.change.exists(loop):
        return None if judge.change.landed(loop) else loop
    in_flight = judge.change.in_flight
    loops = [address for address in in_flight if address.pr and not address.pr_repo]
    if len(loops) == 1 and all(address.item == loops[0].item for address in in_flight):
        return loops[0]
    return None


def _implied_item(judge: Judge) -> str:
    """The branch's item, else the one that the change carries, else the only one in flight."""
    named = branch_item(judge.policy, judge.snapshot.repo.branch())
    if named and judge.change.exists(Address(named)):
        return named
    loop = branch_pull_request(judge)
    if loop:
        return loop.item
    items = [address for address in judge.change.in_flight if not address.pr] or _started(judge)
    if len(items) > 1:
        items = _least_finished(judge, items)
    if len(items) == 1:
        return items[0].item
    if items:
        hint = nearest("", [address.item for address in items])
    else:
        hint = "start one with `gitloop start ITEM`"
        others = items_elsewhere(judge)
        if others:
            switch = command_to_reach(judge.snapshot.repo, others[0].branch.name)
            hint = f"`gitloop inbox` lists what waits on other branches; go to one, as with {switch}, or {hint}"
    raise GitloopError("unknown-item", "neither the branch nor the change names one work item", hint=hint)


def _started(judge: Judge) -> list[Address]:
    """Every item that has a state, and has not landed."""
    items = [address for address in split_off_landed(judge.change, judge.cache)[0] if not address.pr]
    with_state = [address for address in items if STATE in judge.snapshot.files(address.folder(judge.policy))]
    return [address for address in with_state if not judge.change.landed(address)]


def _least_finished(judge: Judge, items: list[Address]) -> list[Address]:
    """Without the archived ones, and then without the complete ones, as long as some are left."""
    verdicts = [judge.verdict_without_code(address) for address in items]
    verdicts = [verdict for verdict in verdicts if not verdict.archived] or verdicts
    verdicts = [verdict for verdict in verdicts if not verdict.complete] or verdicts
    return [verdict.address for verdict in verdicts]
