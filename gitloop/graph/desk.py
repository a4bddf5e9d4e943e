"""Where a command works: one worktree, its base, and the writes that a transition makes."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gitloop.cache import Cache
from gitloop.errors import GitloopError, nearest
from gitloop.git import branches
from gitloop.git.ancestry import next_parents
from gitloop.git.index import staged_tree
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.git.staging import stage
from gitloop.git.working_tree import WorkingTree
from gitloop.graph.find_base import base_for_head, find_base
from gitloop.graph.judge import Judge
from gitloop.limits import DATA_BYTES, RECORD_BYTES
from gitloop.system.atomic_write import drop_unfinished, write_atomic
from gitloop.system.locks import locked
from gitloop.system.process import UNDER_RUN
from gitloop.trust.base import Base
from gitloop.trust.layout import STATE, Address, branch_item, parse_address
from gitloop.trust.policy import Policy

if TYPE_CHECKING:
    from gitloop.graph.catalog import Catalog
    from gitloop.graph.events import Events


class Workspace:
    def __init__(
        self,
        repo: Repository,
        base: str | None = None,
        *,
        recompute: bool = False,
        progress: Callable[[str], None] = lambda message: None,
        before_running: Callable[[Sequence[str]], None] = lambda commands: None,
    ) -> None:
        if repo.bare:
            raise GitloopError("bare-repository", "this command needs a working tree", hint="run it in a clone")
        self.repo, self.progress = repo, progress
        self.before_running = before_running
        """Told of commands that are about to run the change's code. In a signing command, it asks the person."""
        self.cache = Cache(None if recompute else repo.common_dir)
        self.on_index = False
        """Human verbs sign the staged state: with this on, verdicts are on the index and writes are staged."""
        self._revision = base
        self._unstaged: list[str] = []

    @cached_property
    def base(self) -> Base:
        files = WorkingTree(self.repo)
        base = find_base(self.repo, files, self.cache, self._revision)
        return base if self._revision is not None else base_for_head(self.repo, base, files, self.cache)

    @property
    def policy(self) -> Policy:
        return self.base.policy

    @cached_property
    def events(self) -> "Events":
        from gitloop.graph.events import Events

        return Events(self.repo, self.policy)

    def judge(self, *, tests_run: bool = False, on_disk: bool = False) -> Judge:
        """A judge of things as they are at this moment."""
        self.stage_writes()
        snapshot = staged_tree(self.repo) if self.on_index and not on_disk else WorkingTree(self.repo)
        # A committed policy cannot change under a command, so its graphs are compiled once.
        catalog = (lambda: self._catalog) if isinstance(self.base.policy_files, Tree) else None
        return Judge(self.base, snapshot, next_parents(self.repo), self.cache, tests_run=tests_run, catalog=catalog)

    @cached_property
    def _catalog(self) -> "Catalog":
        from gitloop.graph.catalog import Catalog

        return Catalog(self.policy, self.base.policy_files)

    def find(self, item: str | None, pr: int | None = None, pr_repo: str | None = None) -> Address:
        """An item that exists."""
        return find_item(self.judge(), item, pr, pr_repo)

    def read(self, path: str) -> bytes:
        return WorkingTree(self.repo).read(path, DATA_BYTES) or b""

    def write(self, path: str, data: bytes) -> bool:
        """Whether the file had to change."""
        files = WorkingTree(self.repo)
        if files.read(path, RECORD_BYTES) == data:
            return False
        write_atomic(files.locate(path), data)
        self._unstaged.append(path)
        return True

    def stage_writes(self) -> None:
        if self.on_index:
            stage(self.repo, self._unstaged, even_ignored=True)
        self._unstaged = []

    def note_path(self, address: Address, name: str) -> str:
        """Where `run` keeps what it has to remember across a crash."""
        return f"{self.repo.git_dir}/gitloop/steps/{address.key.replace('/', '+')}.{name}.json"

    @contextlib.contextmanager
    def hold(self, address: Address) -> Iterator[None]:
        """The lock is on the item's folder itself, so it leaves no file and needs no writable git directory."""
        folder = WorkingTree(self.repo).locate(address.outer.folder(self.policy))
        os.makedirs(folder, exist_ok=True)
        with locked(folder, address.item):
            drop_unfinished(folder)
            yield

    @contextlib.contextmanager
    def lock(self, address: Address) -> Iterator[None]:
        """Holds the item in order to write its files."""
        with self.hold(address):
            if UNDER_RUN not in os.environ:
                # What a killed run noted of these files is out of date once someone else writes them.
                with contextlib.suppress(OSError):
                    os.unlink(self.note_path(address, "guard"))
            yield


def setting_up(repo: Repository) -> contextlib.AbstractContextManager[int]:
    """The lock on what belongs to no item: hooks, git's settings, the list of signers, and agents' guides."""
    return locked(repo.common_dir, "this clone's set-up")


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
