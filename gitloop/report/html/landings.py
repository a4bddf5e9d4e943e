"""The commit with which each item landed, and the item as it was then: under that day's policy and keys."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitloop.cache import Cache
from gitloop.git import ancestry, changes
from gitloop.git.branches import Tip
from gitloop.git.repository import Oid, literal
from gitloop.git.snapshot import Tree
from gitloop.git.tree_objects import FILE
from gitloop.loops.catalog import Catalog
from gitloop.trust.base import Base, base_at
from gitloop.trust.change import Change
from gitloop.trust.layout import Address, claims_to_close, is_record_path, owner_of
from gitloop.trust.policy import CONFIG_PATH
from gitloop.trust.records import Record
from gitloop.verdict.judge import Judge, JudgeOptions


class Landing(NamedTuple):
    commit: Oid
    """The newest commit of the base's own line that brought one of the item's closing records."""
    previous: Oid | None
    """The landing before it on that line, of whatever item."""


class Landings:
    def __init__(self, base: Base, cache: Cache) -> None:
        self._base, self._cache, self._repo = base, cache, base.tree.repo
        self._catalogs: dict[str | None, Catalog] = {}

    def of(self, address: Address) -> Landing:
        """Raises GitloopError if this clone lacks the history that would tell."""
        landing = self._by_item.get(address)
        if landing is None:
            raise ancestry.shallow_clone(f"the commit with which {address.key} landed")
        return landing

    def start(self, landing: Landing) -> Oid | None:
        """Where the change that landed began. After a fast-forward its own commits are on the base's line too."""
        parents = ancestry.parents(self._repo, landing.commit)
        if len(parents) != 1:
            return next(iter(parents), None)
        earlier = landing.previous or self._adoption
        return earlier if earlier and earlier != landing.commit else parents[0]

    def judge(self, landing: Landing, records: Sequence[Record]) -> Judge:
        """A judge of the landing commit. `records` are the item's: they tell whether it changed the policy itself."""
        paths = (step.path for record in records for step in record.steps)
        if any(map(self._base.policy.is_policy, paths)):
            before = self.start(landing)
        else:
            before = next(iter(ancestry.parents(self._repo, landing.commit)), None)
        tree = Tree.of(self._repo, landing.commit)
        tip = Tip(before[:10] if before else "the empty tree", before)
        base = base_at(self._repo, self._base.branch, tip, tree, self._cache, past=True, look_back=False)
        return self._judge(base, landing)

    def judge_of_code(self, landing: Landing, judge: Judge) -> Judge:
        """The same judge, with the whole of the change before it."""
        start = self.start(landing)
        return self._judge(judge.base._replace(commit=start, tree=Tree.of(self._repo, start)), landing)

    def _judge(self, base: Base, landing: Landing) -> Judge:
        if base.policy_id not in self._catalogs:
            self._catalogs[base.policy_id] = Catalog(base.policy, base.policy_files, runs_team_code=False)
        heads = [base.commit, landing.commit] if base.commit else [landing.commit]
        change = Change(base, Tree.of(self._repo, landing.commit), heads)
        moment = ancestry.commit_time(self._repo, landing.commit)
        options = JudgeOptions(runs_team_code=False, own_key=False, moment=moment)
        return Judge(change, self._cache, options, lambda: self._catalogs[base.policy_id])

    @cached_property
    def _by_item(self) -> dict[Address, Landing]:
        """One walk of the base's history, for all of them."""
        policy = self._base.policy
        line = self._commits_touching(policy.spec_dir)
        if line and ancestry.is_shallow(self._repo) and not ancestry.commits(self._repo, "-1", f"{line[0]}^@"):
            del line[0]  # where a shallow clone ends, every file seems to be new
        options = ("--diff-merges=first-parent", "--diff-filter=A")
        closed_by: dict[Address, Oid] = {}
        for commit, (path, _, new) in changes.commit_deltas(self._repo, line, policy.spec_dir, *options):
            is_record = path.endswith(".yaml") and is_record_path(policy, path)
            owner = owner_of(policy, path)
            if is_record and owner and new and new.mode == FILE and claims_to_close(self._repo.read(new.oid)):
                closed_by[owner[0]] = commit
        landings = set(closed_by.values())
        in_order = [commit for commit in line if commit in landings]
        previous = {commit: before for before, commit in pairwise([None, *in_order])}
        return {address: Landing(commit, previous[commit]) for address, commit in closed_by.items()}

    @cached_property
    def _adoption(self) -> Oid | None:
        return next(iter(self._commits_touching(CONFIG_PATH)), None)

    def _commits_touching(self, path: str) -> list[Oid]:
        """Oldest first."""
        assert self._base.commit
        return ancestry.commits(self._repo, "--first-parent", "--reverse", self._base.commit, "--", literal(path))
