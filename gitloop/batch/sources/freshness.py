"""Whether a plan still describes the base, on which its tasks will run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from posixpath import basename

from gitloop.actions.workspace import Workspace
from gitloop.git import branches
from gitloop.git.changes import diff
from gitloop.git.searching import last_commit
from gitloop.git.snapshot import Tree
from gitloop.loops.task_files import EVERYTHING, covering
from gitloop.markdown.path_resolver import folders_of
from gitloop.trust.charter import is_literal
from gitloop.trust.policy import is_inside

UNVERIFIED = "freshness unverified: plan not yet committed"


class Freshness:
    """`stated` is the commit that the plan says it was written for. `finished` has the files of its finished tasks."""

    def __init__(self, workspace: Workspace, path: str, stated: str | None, finished: Collection[str]) -> None:
        repo, self._base = workspace.repo, workspace.base
        self.notes: list[str] = []
        stamp = branches.resolve(repo, stated) if stated else None
        if stated and not stamp:
            self.notes.append(f"the plan's base {stated} is not in this clone")
        if not stamp and is_inside(path):
            head = repo.commit("HEAD")
            if head and Tree.of(repo, head).entry(path):
                stamp = last_commit(repo, head, path)
        if not stamp:
            self.notes.append(UNVERIFIED)
        self._stamp = (stamp or "")[:12]
        changed = [delta.path for delta in diff(Tree.of(repo, stamp), self._base.tree)] if stamp else []
        # What the plan's own tasks did is no surprise to it.
        expected = {path, *finished}
        self._changed: dict[str, list[str]] = defaultdict(list)
        """By name, as most globs in a plan end in one."""
        self._changed_within: set[str] = set()
        for one in changed:
            anywhere = (f"{folder}{EVERYTHING}/{basename(one)}" for folder in ("", *folders_of(one)))
            if one not in expected and expected.isdisjoint(anywhere):
                self._changed[basename(one)].append(one)
                self._changed_within.update((one, *(folder.removesuffix("/") for folder in folders_of(one))))

    def divergence(self, entries: Sequence[str]) -> str:
        """Empty if the entries are as the plan found them. One that was never there is a new file."""
        return "; ".join(f"{entry} {how}" for entry in entries if (how := self._diverged(entry)))

    def _diverged(self, entry: str) -> str:
        path, tree = entry.removesuffix("/"), self._base.tree
        if not is_literal(path):
            name = basename(path)
            candidates = self._changed.get(name, []) if is_literal(name) else chain(*self._changed.values())
            return f"has changed since {self._stamp}" if any(map(covering([entry]).match, candidates)) else ""
        if path not in self._changed_within:
            return ""
        is_there = tree.entry(path) or tree.fingerprint(path)
        return f"has changed since {self._stamp}" if is_there else f"has gone since {self._stamp}"
