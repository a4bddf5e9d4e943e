"""Whether a plan still describes the base, on which its tasks will run."""

from collections.abc import Iterable, Iterator, Sequence

from gitloop.actions.workspace import Workspace
from gitloop.git import branches
from gitloop.git.changes import diff
from gitloop.git.searching import last_commit
from gitloop.git.snapshot import Tree
from gitloop.loops.task_files import covering
from gitloop.trust.charter import is_literal
from gitloop.trust.policy import is_inside

UNVERIFIED = "freshness unverified: plan not yet committed"


class Freshness:
    """Is told of a plan's tasks in their order. `stated` is the commit that the plan says it was written for."""

    def __init__(self, workspace: Workspace, path: str, stated: str | None) -> None:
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
        self._changed = [d.path for d in diff(Tree.of(repo, stamp), self._base.tree) if d.path != path] if stamp else []
        self._changed_within = {part for path in self._changed for part in _with_folders(path)}
        self._created: set[str] = set()
        self._created_within: set[str] = set()

    def will_create(self, entries: Iterable[str]) -> None:
        for entry in entries:
            self._created.add(entry.removesuffix("/"))
            self._created_within.update(_with_folders(entry))

    def divergence(self, entries: Sequence[str]) -> str:
        """Empty if the entries are as the plan found them."""
        return "; ".join(f"{entry} {how}" for entry in entries if (how := self._diverged(entry)))

    def _diverged(self, entry: str) -> str:
        path, tree, changed = entry.removesuffix("/"), self._base.tree, f"has changed since {self._stamp}"
        if path in self._created:
            return ""
        if not is_literal(path):
            return changed if any(map(covering([entry]).match, self._changed)) else ""
        if tree.entry(path) or tree.fingerprint(path):
            return changed if path in self._changed_within else ""
        to_come = path in self._created_within or not self._created.isdisjoint(_with_folders(path))
        return "" if to_come else f"is not on {self._base.name}"


def _with_folders(path: str) -> Iterator[str]:
    """A path, and each folder that holds it."""
    path = path.removesuffix("/")
    while path:
        yield path
        path = path.rpartition("/")[0]
