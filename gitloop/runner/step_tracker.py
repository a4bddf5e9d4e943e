"""Where agents work on one item: it starts them, sees what they changed, and commits a step that has passed."""

from collections.abc import Callable, Mapping, Sequence
from threading import Event

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import Answer, call_agent, log_path
from gitloop.agents.selector import Agent, AgentSelector
from gitloop.git.changes import diff
from gitloop.git.snapshot import Tree
from gitloop.git.writing.committing import commit_paths
from gitloop.rules.staged import judge_staged
from gitloop.runner.guard import ManagedFileGuard
from gitloop.runner.journal import Journal, drop_note, read_journal, write_note
from gitloop.trust.change import Change
from gitloop.trust.layout import HISTORY, Address
from gitloop.trust.steps import Step
from gitloop.verdict.cycles.scope import changed_since
from gitloop.verdict.cycles.work_files import parse_history
from gitloop.verdict.judge import Judge


class StepTracker:
    def __init__(
        self, workspace: Workspace, address: Address, selector: AgentSelector, guard: ManagedFileGuard, *, commits: bool
    ) -> None:
        self.workspace, self.address, self.selector, self.guard = workspace, address, selector, guard
        self.answers: list[Answer] = []
        self.commits: list[str] = []
        self._makes_commits = commits
        self._note_path = workspace.note_path(address, "step")
        self.journal = read_journal(self._note_path)

    def begin(self, judge: Judge, node: str, stage: str, message: str) -> None:
        """A step that was cut short goes on from where it first began. Edits between two runs are the user's."""
        earlier, now = self.journal, whole_change(judge.change)
        self.journal = Journal(
            node, stage, self._times_ended(judge, node, stage), message, self.workspace.repo.commit("HEAD"), now
        )
        if (
            earlier
            and (earlier.node, earlier.stage) == (node, stage)
            and not (stage and self._has_ended(judge, earlier))
        ):
            own = {*(self._since(earlier, judge.change) if earlier.own is None else earlier.own)}
            before = [step for step in earlier.before if step.path in own] + [s for s in now if s.path not in own]
            self.journal = self.journal._replace(before=tuple(before))
        write_note(self._note_path, self.journal)

    def note_stop(self) -> None:
        """The run stops in the middle of a step."""
        if self.journal and self.journal.own is None:
            judge = self.workspace.judge()
            unfinished = not self._has_ended(judge, self.journal)
            write_note(self._note_path, self.journal._replace(own=self.changed(judge.change), unfinished=unfinished))

    def uncommitted(self, judge: Judge) -> Journal | None:
        """A step that passed in an earlier run, which did not get to commit it."""
        journal = self.journal
        if not journal or journal.unfinished or journal.head != self.workspace.repo.commit("HEAD"):
            return None
        passed = journal.stage or any(n.id == journal.node and n.met for n in judge.verdict(self.address).nodes)
        return journal if passed and self._has_ended(judge, journal) else None

    def changed(self, change: Change) -> list[str]:
        """The paths that differ from when the step began."""
        assert self.journal
        return self._since(self.journal, change)

    def commit(self, judge: Judge, message: str, also: Callable[[str], bool] = lambda path: False) -> None:
        """Commits the step's own changes and the item's folder. Whatever else the user has lying about stays."""
        repo, folder = self.workspace.repo, self.address.folder(self.workspace.policy)
        if self._makes_commits:
            assert self.journal
            self.guard.require_branch()
            changed = {*(self.changed(judge.change) if self.journal.own is None else self.journal.own)}
            tree = judge.snapshot.code(judge.snapshot.untracked())
            dirty = diff(Tree.of(repo, repo.commit("HEAD")), tree)
            paths = [path for path, *_ in dirty if path in changed or path.startswith(f"{folder}/") or also(path)]
            # The hook would start Python afresh, and load all that is loaded here.
            allowed = paths and len(paths) == len(dirty) and judge_staged(repo, tree, self.workspace.cache).ok
            if commit := commit_paths(repo, paths, message, judged=tree.oid if allowed else None):
                self.commits.append(commit)
        self.forget()

    def forget(self) -> None:
        self.journal = None
        drop_note(self._note_path)

    def ask(
        self, agent: Agent, prompt: str, name: str, facts: Mapping[str, str], cancel: Event | None = None
    ) -> Answer:
        log = log_path(self.workspace.repo, self.address.key, name)
        told = {"item": self.address.item, "folder": self.address.folder(self.workspace.policy), **facts}
        self.answers.append(answer := call_agent(agent, self.workspace.repo, prompt, log, told, cancel))
        return answer

    def _since(self, journal: Journal, change: Change) -> list[str]:
        return changed_since(journal.before, whole_change(change))

    def _has_ended(self, judge: Judge, journal: Journal) -> bool:
        return self._times_ended(judge, journal.node, journal.stage) > journal.ended

    def _times_ended(self, judge: Judge, node: str, stage: str) -> int:
        item = judge.item(self.address)
        if stage:
            return sum(entry.stage == stage for entry in item.parsed(HISTORY, parse_history))
        return sum(claim.node == node for claim in item.state.completions) if item.state else 0


def whole_change(change: Change) -> tuple[Step, ...]:
    return tuple(Step(*delta) for delta in change.deltas(change.snapshot.untracked()))


def chosen_models(brief: Sequence[tuple[str, str]]) -> list[str]:
    """The model that a person gave at `select`."""
    return [text for label, text in brief if label == "model"]
