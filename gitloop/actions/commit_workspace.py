"""A workspace on a commit that is not checked out. It touches no file, and runs nothing of that commit."""

import contextlib
from collections.abc import Iterator, Sequence

from gitloop.actions.workspace import Workspace
from gitloop.errors import Refusal
from gitloop.git.repository import Oid
from gitloop.git.snapshot import Tree
from gitloop.git.writing.trees import with_files
from gitloop.limits import DATA_BYTES, RECORD_BYTES
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge


class CommitWorkspace(Workspace):
    """What it writes is in `written`, for the caller to commit."""

    is_what_lands = True
    tells_people = False

    def __init__(self, workspace: Workspace, commit: Oid, branch: str) -> None:
        super().__init__(workspace.repo, before_running=_refuse_to_run)
        self.base, self.cache = workspace.base_for(commit, branch), workspace.cache
        if self.base.policy_id == workspace.base.policy_id:
            self.catalog = workspace.catalog
        self.commit, self.branch_tips = commit, workspace.branch_tips
        self.written: dict[str, bytes] = {}
        self._tree = Tree.of(self.repo, commit)
        self._not_in_tree: dict[str, bytes] = {}

    def judge(self, *, tests_run: bool = False) -> Judge:
        if self._not_in_tree:
            self._tree = with_files(self.repo.overlay, self._tree.oid, self._not_in_tree)
            self._not_in_tree = {}
        return self._judge(self._tree, tests_run, [self.commit])

    def judge_on_disk(self) -> Judge:
        return self.judge()

    def read(self, path: str) -> bytes:
        return self.written.get(path) or self._tree.read(path, DATA_BYTES) or b""

    def write(self, path: str, data: bytes) -> bool:
        if data == (self.written.get(path) or self._tree.read(path, RECORD_BYTES)):
            return False
        self.written[path] = self._not_in_tree[path] = data
        return True

    def require_absent(self, paths: Sequence[str]) -> None:
        """There is no file that `restore` could overwrite."""

    def restore(self, commit: Oid, paths: Sequence[str]) -> None:
        source = Tree.of(self.repo, commit)
        for path in paths:
            self.write(path, source.read(path, RECORD_BYTES) or b"")

    @contextlib.contextmanager
    def hold(self, address: Address) -> Iterator[None]:
        """No one else writes here. The branch is moved only from the commit that it was seen at."""
        yield

    lock = hold


def _refuse_to_run(commands: Sequence[str]) -> None:
    hint = "its author runs `gitloop complete` and commits; or check the branch out, where `gitloop approve` runs them"
    raise Refusal("stale-tests", "the tests have not passed on this code, and a review runs none of it", hint=hint)
