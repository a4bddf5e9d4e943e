"""Where agents work on one item: it starts them, sees what they changed, and commits a step that has passed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from threading import Event
from typing import NamedTuple

from gitloop.actions.commit_judged import commit_judged
from gitloop.actions.workspace import Workspace
from gitloop.actions.worktree.copies import unstage_copies
from gitloop.agents.calls import Answer, call_agent, log_path
from gitloop.agents.selector import Agent, AgentSelector
from gitloop.git.changes import diff
from gitloop.git.snapshot import Tree
from gitloop.runner.guard import ManagedFileGuard
from gitloop.runner.journal import Journal, drop_note, read_journal, write_note
from gitloop.trust.change import Change
from gitloop.trust.layout import HISTORY, Address
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.scope import changed_since
from gitloop.verdict.cycles.work_files import parse_history
from gitloop.verdict.judge import Judge
from gitloop.verdict.litter import untracked_work


class Listeners(NamedTuple):
    """Who hears of a run as it goes on. Appraisers call them from threads of their own."""

    on_stage: Callable[[str], None] = lambda stage: None
    on_call: Callable[[Agent], None] = lambda agent: None
    on_answer: Callable[[Answer], None] = lambda answer: None


NO_LISTENERS = Listeners()


class StepTracker:
    def __init__(
        self,
        workspace: Workspace,
        address: Address,
        selector: AgentSelector,
        guard: ManagedFileGuard,
        listeners: Listeners,
        *,
        patterns: Sequence[str],
        commits: bool,
    ) -> None:
        """`patterns` are those of the item's cycles, which may name a file that would else be litter."""
        self.listeners, self._patterns = listeners, patterns
        self.workspace, self.address, self.selector, self.guard = workspace, address, selector, guard
        self.answers: list[Answer] = []
        self.commits: list[str] = []
        self._makes_commits = commits
        self._note_path = workspace.note_path(address, "step")
        self._journal: Journal | None = None

    def resume(self) -> None:
        """Takes up the step that an earlier run left, if there is one."""
        self._journal = read_journal(self._note_path)

    def begin(self, judge: Judge, node: str, stage: str, message: str) -> None:
        """A step that was cut short goes on from where it first began. Edits between two runs are the user's."""
        earlier, before = self._journal, self.whole_change(judge.change)
        if earlier and self._goes_on(judge, earlier, node, stage):
            own = self._own_paths(earlier, judge)
            from_the_first_run = [step for step in earlier.before if step.path in own]
            from_now = [step for step in before if step.path not in own]
            before = (*from_the_first_run, *from_now)
        head = self.workspace.repo.commit("HEAD")
        self._journal = Journal(node, stage, self._times_ended(judge, node, stage), message, head, before)
        write_note(self._note_path, self._journal)

    def note_stop(self) -> None:
        """The run stops in the middle of a step."""
        if self._journal and self._journal.own is None:
            judge = self.workspace.judge()
            unfinished = not self._has_ended(judge, self._journal)
            write_note(self._note_path, self._journal._replace(own=self.changed(judge.change), unfinished=unfinished))

    def uncommitted(self, judge: Judge) -> Journal | None:
        """A step that passed in an earlier run, which did not get to commit it."""
        journal = self._journal
        if not journal or journal.unfinished or journal.head != self.workspace.repo.commit("HEAD"):
            return None
        if not journal.stage:
            met = [node.id for node in judge.verdict(self.address).nodes if node.met]
            if journal.node not in met:
                return None
        return journal if self._has_ended(judge, journal) else None

    def changed(self, change: Change) -> list[str]:
        """The paths that differ from when the step began."""
        assert self._journal
        return changed_since(self._journal.before, self.whole_change(change))

    def whole_change(self, change: Change) -> tuple[Step, ...]:
        return tuple(Step(*delta) for delta in change.deltas(untracked_work(change.snapshot, self._patterns)))

    def commit(self, judge: Judge, message: str, also: Collection[str]) -> None:
        """Commits the step's own changes, the item's folder and `also`. The user's other edits stay as they are."""
        if self._makes_commits:
            assert self._journal
            self.guard.require_branch()
            self._commit(judge, message, {*self._own_paths(self._journal, judge), *also})
        self.forget()

    def forget(self) -> None:
        self._journal = None
        drop_note(self._note_path)

    def ask(
        self, agent: Agent, prompt: str, name: str, facts: Mapping[str, str], cancel: Event | None = None
    ) -> Answer:
        log = log_path(self.workspace.repo, self.address.key, name)
        told = {"item": self.address.item, "folder": self.address.folder(self.workspace.policy), **facts}
        self.listeners.on_call(agent)
        answer = call_agent(agent, self.workspace.repo, prompt, log, told, cancel)
        self.answers.append(answer)
        self.listeners.on_answer(answer)
        unstage_copies(self.workspace.repo)
        return answer

    def _commit(self, judge: Judge, message: str, wanted: set[str]) -> None:
        repo, folder = self.workspace.repo, self.address.folder(self.workspace.policy)
        files = judge.snapshot.code(untracked_work(judge.snapshot, self._patterns))
        dirty = (delta.path for delta in diff(Tree.of(repo, repo.commit("HEAD")), files))
        paths = {path for path in dirty if path in wanted or path.startswith(f"{folder}/")}
        if commit := commit_judged(self.workspace, files, paths, message):
            self.commits.append(commit)

    def _goes_on(self, judge: Judge, earlier: Journal, node: str, stage: str) -> bool:
        """Whether this is the earlier step once more. A stage that has ended since is due as a new one."""
        if (earlier.node, earlier.stage) != (node, stage):
            return False
        return not stage or not self._has_ended(judge, earlier)

    def _own_paths(self, journal: Journal, judge: Judge) -> set[str]:
        if journal.own is not None:
            return set(journal.own)
        return set(changed_since(journal.before, self.whole_change(judge.change)))

    def _has_ended(self, judge: Judge, journal: Journal) -> bool:
        return self._times_ended(judge, journal.node, journal.stage) > journal.ended

    def _times_ended(self, judge: Judge, node: str, stage: str) -> int:
        """How often a stage has ended, or a node has been claimed."""
        item = judge.item(self.address)
        if stage:
            return sum(entry.stage == stage for entry in item.parsed(HISTORY, parse_history))
        return sum(claim.node == node for claim in item.state.completions) if item.state else 0
