"""The items in flight, wherever this clone has them: in a worktree, on a local branch, or on a fetched one."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from gitloop.actions.commit_workspace import CommitWorkspace
from gitloop.actions.workspace import Workspace
from gitloop.errors import Finding, GitloopError
from gitloop.git import ancestry
from gitloop.git.changes import Delta
from gitloop.git.repository import Oid, Repository, literal
from gitloop.git.work_branches import WorkBranch, work_branches
from gitloop.git.working_tree import WorkingTree
from gitloop.git.writing.worktrees import worktrees
from gitloop.system.process import clean_environment
from gitloop.trust.layout import INNER_LOOPS, Address, branch_item, is_own_branch, is_record_path
from gitloop.trust.policy import Policy
from gitloop.verdict.judge import Judge
from gitloop.verdict.landed import split_off_landed


@dataclass(eq=False)
class Place:
    """A branch, a worktree, or a branch in its worktree."""

    here: Workspace
    branch: WorkBranch | None
    """None for a worktree that has no commit which the base lacks."""
    folder: str | None = None
    """Of the worktree."""
    name: str = ""
    """Of the branch, as git knows it."""

    @property
    def branch_name(self) -> str:
        """Without a remote's."""
        return self.branch.name if self.branch else self.name

    @property
    def is_here(self) -> bool:
        return self.folder == self.here.repo.root

    @property
    def is_on_disk(self) -> bool:
        """Whether a worktree has the newest of it."""
        return self.folder is not None and (self.branch is None or self.branch.commit == self.branch.local)

    @property
    def command_there(self) -> str:
        """What gets a person to its files."""
        steps = []
        if self.folder and not self.is_here:
            steps.append(f"cd {shlex.quote(os.path.relpath(self.folder))}")
        if self.branch and not self.folder:
            steps.append(f"git switch {shlex.quote(self.branch.name)}")
        if self.branch and self.branch.local not in (None, self.branch.commit):
            steps.append("git pull")
        return " && ".join(steps)

    @cached_property
    def judge(self) -> Judge:
        """Of its newest state, committed or not."""
        if not self.is_on_disk:
            return self.judge_at_tip
        if self.is_here:
            return self.here.judge()
        assert self.folder
        repo = self.here.repo.cleanups.enter_context(Repository.discover(self.folder, clean_environment()))
        return self.here.in_worktree(repo).judge()

    @cached_property
    def judge_at_tip(self) -> Judge:
        return self.workspace_at_tip().judge()

    def workspace_at_tip(self) -> CommitWorkspace:
        """With the records that this person has made and not pushed."""
        assert self.branch
        workspace = CommitWorkspace(self.here, self.branch.commit, self.branch.name)
        for path, _, record in self.branch.carried:
            if record:
                workspace.write(path, self.here.repo.read(record.oid))
        return workspace

    def addresses(self, judge: Judge) -> list[Address]:
        """The items in flight that it carries or is named for, and a worktree's own, which git may not know."""
        change, specs = judge.change, self.here.policy.spec_dir
        named = branch_item(change.policy, self.branch_name)
        others = [Address(named)] if named and not change.was_never_started(Address(named)) else []
        if isinstance(change.snapshot, WorkingTree) and self.is_here:
            others, _ = split_off_landed(change, judge.cache)
        elif isinstance(change.snapshot, WorkingTree):
            new = {*change.snapshot.folders(specs)} - {*change.fork.folders(specs)}
            others += [Address(name) for name in sorted(new) if not name.startswith(".")]
        found = dict.fromkeys([*change.in_flight, *others])
        return [address for address in found if change.exists(address) and not change.has_landed_over(address)]


@dataclass
class BranchItems:
    items: list[tuple[Address, Place]] = field(default_factory=list)
    """An item is in several places only if each has a copy that has gone its own way."""
    places: list[Place] = field(default_factory=list)
    unreadable: dict[Place, Finding] = field(default_factory=dict)

    @property
    def problems(self) -> list[Finding]:
        return [
            finding._replace(message=f"{place.name or place.folder} cannot be read: {finding.message}")
            for place, finding in self.unreadable.items()
        ]

    @property
    def without_items(self) -> list[Place]:
        """The branches that change something which needs an approval, and have no item to answer for it."""
        with_items = {place for _, place in self.items}
        return [
            place
            for place in self.places
            if place.branch and place not in with_items and place not in self.unreadable
            if _lacks_an_item(place.judge_at_tip)
        ]


def branch_items(workspace: Workspace) -> BranchItems:
    found = BranchItems(places=list(places(workspace)))
    copies: dict[Address, list[Place]] = defaultdict(list)
    for place in found.places:
        try:
            for address in place.addresses(place.judge):
                copies[address].append(place)
        except GitloopError as error:
            found.unreadable[place] = error.finding
        except OSError as error:
            found.unreadable[place] = Finding("io-error", error.strerror or str(error), error.filename)
    for address in sorted(copies, key=lambda one: one.key):
        found.items += [(address, place) for place in _newest(address, copies[address])]
    return found


def places(workspace: Workspace) -> Iterator[Place]:
    repo, base = workspace.repo, workspace.base_for(None, None)
    trees = worktrees(repo)
    folders = {tree.branch: tree.path for tree in trees if tree.branch}
    if current := repo.branch():
        folders[current] = repo.root
    taken = set()
    for branch in work_branches(repo, base.commit, partial(is_new_record, base.policy)):
        if not base.protects(branch.name):
            folder = folders.get(branch.name) if branch.local else None
            taken.add(folder)
            yield Place(workspace, branch, folder, branch.shown)
    if repo.root not in taken:
        yield Place(workspace, None, repo.root, current or "")
    for tree in trees:
        if tree.path not in taken and not os.path.samefile(tree.path, repo.root):
            yield Place(workspace, None, tree.path, tree.branch or "")


def is_new_record(policy: Policy, delta: Delta) -> bool:
    """Such an edit can be carried to any other commit, and conflicts with nothing."""
    return delta.old is None and is_record_path(policy, delta.path)


def _lacks_an_item(judge: Judge) -> bool:
    change = judge.change
    if change.fork_commit is None or any(not one.pr for one in change.in_flight):
        return False
    has_landed = any(is_new_record(judge.policy, delta) for delta in change.deltas())
    return not has_landed and bool(judge.policy.guarded(change.deltas()))


def _newest(address: Address, copies: Sequence[Place]) -> list[Place]:
    """The item's own branch, unless another has carried the item further. Copies that are behind are left out."""
    if len(copies) == 1:
        return list(copies)
    repo = copies[0].here.repo
    edited = {place: _last_edit(address, place) for place in copies}

    def is_behind(place: Place, other: Place) -> bool:
        older, newer = edited[place], edited[other]
        return newer is not None and older != newer and (older is None or ancestry.is_ancestor(repo, older, newer))

    own = [place for place in copies if is_own_branch(place.here.policy, address, place.branch_name)]
    further = [place for place in copies if not own or place in own or any(is_behind(one, place) for one in own)]
    # Of copies that are alike, the one with the least other work on top speaks for all.
    ranked = sorted(further, key=lambda place: (place not in own, len(place.judge.change.commits), not place.is_here))
    distinct = {edited[place]: place for place in reversed(ranked)}.values()
    return [place for place in ranked if place in distinct and not any(is_behind(place, one) for one in distinct)]


def _last_edit(address: Address, place: Place) -> Oid | None:
    """The newest commit there that changed the item's own files."""
    change = place.judge.change
    folder = address.folder(change.policy)
    folders = filter(None, (folder, address.layout_folder(change.policy)))
    paths = (*map(literal, folders), f":(top,literal,exclude){folder}/{INNER_LOOPS}")
    found = ancestry.commits(change.repo, "--max-count=1", *change.heads, "--", *paths) if change.heads else []
    return next(iter(found), None)
