"""What a task may change beyond its list. That depends on the other tasks of its run."""

from collections.abc import Collection, Sequence

from gitloop.actions.task_notes import note_unlisted
from gitloop.actions.workspace import Workspace
from gitloop.batch.running.own_tick import drop_own_tick
from gitloop.batch.running.promotion import may_be_promoted, promote
from gitloop.batch.runs import BatchRun
from gitloop.errors import Finding
from gitloop.git.changes import all_paths
from gitloop.limits import UNLISTED_FILES
from gitloop.loops.lock_files import is_lock_file, lock_files_of
from gitloop.loops.promotions import Promotion
from gitloop.loops.task_files import EVERYTHING, covering
from gitloop.trust.change import Change
from gitloop.trust.charter import CharterTask
from gitloop.trust.layout import Address
from gitloop.verdict.cycles.feedback import storable
from gitloop.verdict.cycles.scope import printable_path, violation


class TaskScope:
    """The runner's `BatchScope`, for one worktree."""

    def __init__(self, run: BatchRun, workspace: Workspace) -> None:
        self._run, self._workspace = run, workspace

    def drop_own_tick(self, task: CharterTask, changed: Collection[str]) -> bool:
        plan, _, slug = self._run.ledger.by_id[task.id].plan_slice.rpartition("#")
        return plan in changed and drop_own_tick(self._workspace, plan, slug)

    def admit(self, task: CharterTask, paths: Sequence[str]) -> list[Finding]:
        if len(paths) > UNLISTED_FILES:
            why = f"with {len(paths) - 1:,} more, it is past the limit of {UNLISTED_FILES} files beyond the task's list"
            return [violation(paths[0], why)]
        judge, address = self._workspace.judge(), Address(self._run.ledger.by_id[task.id].item)
        claims = self._claims(task, judge.change, paths)
        reasons = {path: self._why_never(judge.change, path) or claims.get(path) for path in paths}
        if refused := [violation(path, why) for path, why in reasons.items() if why]:
            return refused
        item = judge.item(address)
        if may_be_promoted(item, task):
            why = storable(f"it changed files that its list does not name: {', '.join(paths)}")
            promote(self._run, self._workspace, item, task, Promotion(stronger=False, failure=why))
        note_unlisted(self._workspace, address, task.id, paths)
        return []

    def _why_never(self, change: Change, path: str) -> str | None:
        policy = change.policy
        if policy.is_policy(path):
            return "a task may not change the policy"
        if any(other.plan_slice.rpartition("#")[0] == path for other in self._run.ledger.tasks):
            return "a task may do no more to a plan than tick its own box"
        owner = policy.any_item_of(path)
        if policy.item_of(path) or (owner and not change.was_never_started(Address(owner))):
            return f"it is in the folder of the item {owner}"
        if printable_path(path) != path:
            return "its name is not UTF-8"
        return None

    def _claims(self, task: CharterTask, change: Change, paths: Sequence[str]) -> dict[str, str]:
        """Why each path that another task claims is refused. A task whose scope is unknown claims nothing."""
        repository = {*all_paths(change.fork), *paths} if any(map(is_lock_file, paths)) else set()
        claims: dict[str, str] = {}
        ledger = self._run.ledger
        group = [one.id for one in ledger.by_item[ledger.by_id[task.id].item]]
        has_had_its_turn = group[: group.index(task.id) + 1]  # a rejection of a group goes to its last task alone
        for other in ledger.tasks:
            if other.id in has_had_its_turn or other.over:
                continue
            listed = covering([entry for entry in other.files if entry != EVERYTHING])
            locks = lock_files_of(listed.match, repository)
            for path in paths:
                if listed.match(path) or path in locks:
                    claims.setdefault(path, f"it belongs to the task {other.id}")
        return claims
