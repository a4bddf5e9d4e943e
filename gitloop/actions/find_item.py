"""Which item a command is about, from its arguments, the branch or the change."""

import re

from gitloop.errors import GitloopError, nearest
from gitloop.git import branches
from gitloop.git.snapshot import Tree
from gitloop.trust.layout import STATE, Address, branch_item, parse_address
from gitloop.verdict.judge import Judge


def find_item(judge: Judge, item: str | None, pr: int | None = None, pr_repo: str | None = None) -> Address:
    if item is None and pr is None and pr_repo is None:
        named = branch_item(judge.snapshot.repo.branch())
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
    if address.item not in names and (guess := nearest(address.item, names)).startswith("did"):
        hint = f"{guess} Otherwise {hint}"
    tip = branches.local(repo, address.branch) if repo.branch() != address.branch else None
    if tip and Tree.of(repo, tip.commit).files(folder):
        hint = f"it is on another branch: run `git switch {address.branch}`, or land that branch first"
    raise GitloopError("unknown-item", f"there is no {what} in {folder}/", hint=hint)


def branches_elsewhere(judge: Judge) -> list[str]:
    """The local `work/<id>` branches that hold an item which this worktree lacks."""
    repo, here = judge.snapshot.repo, set(judge.snapshot.folders(judge.policy.spec_dir))
    found = []
    for branch in sorted(branches.names(repo) - {repo.branch() or ""}):
        item = branch_item(branch)
        tip = branches.local(repo, branch) if item and item not in here else None
        if item and tip and Tree.of(repo, tip.commit).files(Address(item).folder(judge.policy)):
            found.append(branch)
    return found


def branch_pull_request(judge: Judge) -> Address | None:
    """The loop that a `work/<id>-pr-<n>` branch names, started or not. An item of that very name comes first."""
    name = branch_item(judge.snapshot.repo.branch()) or ""
    found = re.fullmatch(r"(.+)-pr-([1-9][0-9]{0,8})", name)
    if found and not judge.change.exists(Address(name)) and judge.change.exists(Address(found[1])):
        return Address(found[1], int(found[2]))
    return None


def _implied_pull_request(judge: Judge) -> Address | None:
    """The branch's pull request, else the only one that the change carries."""
    if (loop := branch_pull_request(judge)) and judge.change.exists(loop):
        return None if judge.change.landed(loop) else loop
    live = [address for address in judge.change.carried if not judge.change.landed(address)]
    loops = [address for address in live if address.pr and not address.pr_repo]
    alone = len(loops) == 1 and all(address.item == loops[0].item for address in live)
    return loops[0] if alone else None


def _implied_item(judge: Judge) -> str:
    """The branch's item, else the one that the change carries, else the only one in flight."""
    if (named := branch_item(judge.snapshot.repo.branch())) and judge.change.exists(Address(named)):
        return named
    if loop := branch_pull_request(judge):
        return loop.item
    items = [address for address in judge.change.carried if not address.pr and not judge.change.landed(address)]
    items = items or [
        address
        for address in judge.change.addresses()
        if not address.pr
        and STATE in judge.snapshot.files(address.folder(judge.policy))
        and not judge.change.landed(address)
    ]
    if len(items) > 1:
        verdicts = [(address, judge.verdict_without_code(address)) for address in items]
        unarchived = [(address, verdict) for address, verdict in verdicts if not verdict.archived] or verdicts
        items = [address for address, verdict in unarchived if not verdict.complete]
        items = items or [address for address, _ in unarchived]
    if len(items) == 1:
        return items[0].item
    hint = nearest("", [address.item for address in items]) if items else "start one with `gitloop start ITEM`"
    if not items and (others := branches_elsewhere(judge)):
        hint = f"switch to an item's branch, as in `git switch {others[0]}`, or {hint}"
    raise GitloopError("unknown-item", "neither the branch nor the change names one work item", hint=hint)
