"""Where one cycle of one item stands, from its files, its records and its artefacts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from gitloop.errors import Finding, InputError
from gitloop.git.changes import all_paths
from gitloop.git.snapshot import Tree
from gitloop.loops.cycles.model import FORGE, HUMAN, ArtefactType, Cycle, base_of
from gitloop.loops.lock_files import is_lock_file
from gitloop.loops.model import TO, Node
from gitloop.loops.task_notes import TaskNotes
from gitloop.trust.change import Change
from gitloop.trust.charter import CharterTask
from gitloop.trust.layout import FEEDBACK, HISTORY, WORK
from gitloop.trust.records import Record, unsuperseded
from gitloop.trust.steps import Step
from gitloop.verdict.cycles import scope, signed
from gitloop.verdict.cycles.feedback import NEEDS_FORGE, Feedback, FeedbackState, why_illegal
from gitloop.verdict.cycles.router import DONE, FeedbackSummary, FinishedStage, Route, first_forge, passes, route
from gitloop.verdict.cycles.signed import Action, CycleDecision, Review, cycle_records
from gitloop.verdict.cycles.work_files import SORT, HistoryEntry, parse_failure, parse_feedback, parse_history
from gitloop.verdict.item import Item

STOPPED = "stopped"


def all_feedback(item: Item) -> tuple[list[Feedback], list[Feedback]]:
    """Every cycle's items, and those among them that show a person's move with no record behind it."""
    return signed.with_signed_moves(item.parsed(FEEDBACK, parse_feedback), cycle_records(item, Action.FEEDBACK))


def waived_ids(item: Item) -> set[str]:
    return {name for record in cycle_records(item, Action.ACCEPT) for name in CycleDecision.of(record).waived}


class CycleStatus:
    """Without `with_code`, the artefacts are taken to be as the last stage left them."""

    def __init__(self, change: Change, item: Item, node: Node, *, with_code: bool = True) -> None:
        self.change, self.item, self.node, self._with_code = change, item, node, with_code
        self.cycle: Cycle = item.graph.cycles[node.cycle]

    # The files.

    @cached_property
    def task(self) -> CharterTask | None:
        """The batch's task that this cycle is for."""
        return next((task for task in self.item.tasks if task.cycle == self.cycle.id), None)

    @property
    def notes(self) -> TaskNotes:
        return self.item.task_notes.get(self.task.id, TaskNotes()) if self.task else TaskNotes()

    @cached_property
    def entries(self) -> tuple[HistoryEntry, ...]:
        """Of every cycle."""
        return self.item.parsed(HISTORY, parse_history)

    @cached_property
    def history(self) -> list[HistoryEntry]:
        """This cycle's finished stages. A person's stage counts only with their record."""
        reviews = {record.id: Review.of(record) for record in self._records(Action.REVIEWED)}

        def counts(entry: HistoryEntry) -> bool:
            if base_of(entry.stage) != HUMAN:
                return entry.stage != SORT
            shown = (entry.stage, entry.digest, entry.seq)
            return any(reviews.get(record) == shown for record in entry.records or ())

        return [entry for entry in self.entries if entry.cycle == self.cycle.id and counts(entry)]

    @cached_property
    def _feedback(self) -> tuple[list[Feedback], list[Feedback]]:
        return all_feedback(self.item)

    @property
    def feedback(self) -> list[Feedback]:
        """Of every cycle."""
        return self._feedback[0]

    @cached_property
    def unwaived(self) -> list[Feedback]:
        """This cycle's items that no person has waived."""
        waived = waived_ids(self.item)
        return [item for item in self.feedback if item.cycle == self.cycle.id and item.id not in waived]

    @cached_property
    def unresolved(self) -> list[Feedback]:
        return [item for item in self.unwaived if item.state is not FeedbackState.RESOLVED]

    @property
    def awaiting_forge(self) -> list[Feedback]:
        return [item for item in self.unresolved if item.state in NEEDS_FORGE]

    @property
    def failure(self) -> str | None:
        return self.item.parsed(WORK, parse_failure)

    def tampering(self) -> list[Finding]:
        """Items that were settled by an edit of the file."""
        path, hint = self.item.path(FEEDBACK), "restore the file with git, and use `gitloop feedback`"
        unsigned = {item.id for item in self._feedback[1]}
        findings = []
        for item in self.unwaived:
            if item.id in unsigned:
                message = f"{item.id} does not show what a person signed"
                findings.append(Finding("feedback-unsigned", message, path, item.line or None, hint))
                continue
            why = why_illegal(item) if item.state is FeedbackState.RESOLVED else None
            if why:
                findings.append(Finding("illegal-feedback", f"{item.id}: {why}", path, item.line, hint))
        return findings

    # The artefacts.

    def may_write(self, path: str) -> bool:
        if scope.is_off_limits(self.item, path):
            return False
        return self.cycle.output.patterns.match(path) or (is_lock_file(path) and path in self._lock_files)

    @cached_property
    def _lock_files(self) -> list[str]:
        return scope.lock_files(self.change, self.cycle.output.patterns.match, (step.path for step in self.steps))

    @cached_property
    def steps(self) -> list[Step]:
        return scope.current_change(self.change, self.item)

    def as_approved(self, approved: Sequence[Step]) -> "CycleStatus":
        """The same cycle, with the files that an approval binds taken as its signer saw them."""
        seen = CycleStatus(self.change, self.item, self.node)
        seen.steps = list({step.path: step for step in (*self.steps, *approved)}.values())
        return seen

    @property
    def tree(self) -> Tree:
        """The code with that change, its new files too."""
        return self.change.snapshot.code([step.path for step in self.steps])

    @cached_property
    def outputs(self) -> list[Step]:
        return [step for step in self.steps if self.may_write(step.path)]

    @cached_property
    def digest(self) -> str:
        return scope.digest(self.outputs) if self._with_code else self.recorded_digest

    @property
    def recorded_digest(self) -> str:
        if not self.history:
            return ""
        return self.history[-1].digest or ""

    @property
    def recorded_outputs(self) -> Sequence[Step]:
        return next((entry.artefacts for entry in reversed(self.history) if entry.artefacts is not None), ())

    def missing_inputs(self) -> list[ArtefactType]:
        """Inputs are asked for on entry only."""
        if self.history or not self.cycle.inputs or not self._with_code:
            return []
        paths = all_paths(self.tree)
        missing = [kind for kind in self.cycle.inputs if not any(map(kind.patterns.match, paths))]
        has_some = len(missing) < len(self.cycle.inputs)
        return [] if has_some and not self.cycle.all_inputs else missing

    # People.

    def _records(self, action: Action) -> list[Record]:
        return cycle_records(self.item, action, self.cycle.id)

    @cached_property
    def decisions(self) -> list[Record]:
        """The extensions, acceptances and stops. Each supersedes those that its signer knew."""
        return [record for action in (Action.EXTEND, Action.ACCEPT, Action.STOP) for record in self._records(action)]

    @property
    def last_decided(self) -> str:
        """When the newest of those was made."""
        return max((CycleDecision.of(record).time for record in self.decisions), default="")

    def _in_force(self, action: Action) -> list[Record]:
        return [record for record in unsuperseded(self.decisions) if CycleDecision.of(record).action is action]

    @cached_property
    def rejections(self) -> list[Record]:
        return signed.rejections(self.item, self.node, is_last=not self.cycle.targets)

    @cached_property
    def unanswered(self) -> list[Record]:
        """The rejections that no forge has taken up, and no acceptance has set aside."""
        answered = {name for entry in self.history if base_of(entry.stage) == FORGE for name in entry.records or ()}
        answered |= {name for record in self._records(Action.ACCEPT) for name in CycleDecision.of(record).answers}
        return [record for record in self.rejections if record.id not in answered]

    @property
    def limit(self) -> int:
        granted = sum(CycleDecision.of(record).passes for record in self._records(Action.EXTEND))
        return self.cycle.settings.max_iterations + granted + len(self.rejections)

    @property
    def passes(self) -> int:
        return passes(self.cycle.stages, self._finished)

    # The route.

    @cached_property
    def route(self) -> Route:
        stops = self._in_force(Action.STOP)
        if stops:
            return Route(STOPPED, f"{stops[0].signer} stopped it: {stops[0].comment}")
        forge, next_pass = first_forge(self.cycle.stages), f"pass {self.passes + 1} of {self.limit}"
        if self.unanswered and self.passes:
            return Route(forge, f"{next_pass}: {self.unanswered[-1].signer} asked for changes")
        for record in self._in_force(Action.ACCEPT):
            if self._differs_only_onward(record.steps) and not self.unresolved:
                return Route(DONE, _acceptance(record))
        settled = self._route(self.recorded_digest)
        underway = self._underway()
        if underway:
            return Route(underway, next_pass if underway == forge else "it is under way")
        if settled.stage == DONE and self._differs_only_onward(self.recorded_outputs):
            return settled
        return self._route(self.digest)

    @property
    def target(self) -> str | None:
        """The cycle that was chosen to follow, where there is a choice."""
        routes = [entry.route or "" for entry in self.entries if entry.cycle == self.cycle.id]
        chosen = [name.removeprefix(TO) for name in routes if name.startswith(TO)]
        return next((name for name in reversed(chosen) if name in self.cycle.targets), None)

    def onward(self) -> list["CycleStatus"]:
        """The cycles that this item walks after this one, as far as its route is known."""
        graph, later = self.item.graph, []
        name = self._next_node()
        while name:
            node = graph.nodes[name]
            if node.cycle and node.id not in self.item.skips:
                later.append(CycleStatus(self.change, self.item, node))
                name = later[-1]._next_node()
            else:
                name = graph.after(name)
        return later

    def _next_node(self) -> str | None:
        """None while there is a choice of targets that has not been made."""
        if self.target:
            return self.item.graph.after(self.node.id, TO + self.target)
        return None if len(self.cycle.targets) > 1 else self.item.graph.after(self.node.id)

    @cached_property
    def _finished(self) -> list[FinishedStage]:
        return [FinishedStage(entry.stage, entry.digest or "") for entry in self.history]

    def _route(self, digest: str) -> Route:
        summaries = [FeedbackSummary(item.state, item.source) for item in self.unresolved]
        try:
            return route(
                self.cycle.stages,
                self._finished,
                summaries,
                replace(self.cycle.settings, max_iterations=self.limit),
                digest,
            )
        except InputError as error:
            error.finding = error.finding._replace(path=self.item.path(HISTORY))
            raise

    def _underway(self) -> str | None:
        """A stage that has moved feedback stays the current one until it ends, whatever those moves would route to."""
        move = max((item.history[0] for item in self.unwaived), key=lambda move: move.timestamp, default=None)
        if move is None or not self.history or move.timestamp <= max(self.history[-1].timestamp, self.last_decided):
            return None
        if base_of(move.stage) == FORGE:
            return move.stage if move.stage in self.cycle.stages else None
        if base_of(move.stage) == HUMAN and self._route(self.digest).at_cap:
            return None
        listed = move.stage in self.cycle.stages or base_of(move.stage) == HUMAN
        # An edit since the last review voids the one under way. Straight after a forge there is none to void.
        intact = self.digest == self.recorded_digest or base_of(self.history[-1].stage) == FORGE
        return move.stage if listed and intact else None

    def _differs_only_onward(self, reviewed: Sequence[Step]) -> bool:
        """A file that a later cycle may write is that cycle's to review."""
        if not self._with_code:
            return True
        differing = {path for path, _ in {(s.path, s.new) for s in reviewed} ^ {(s.path, s.new) for s in self.outputs}}
        later = self.onward() if differing else []
        return all(any(other.may_write(path) for other in later) for path in differing)


def _acceptance(record: Record) -> str:
    waived = len(CycleDecision.of(record).waived)
    if not waived:
        return f"accepted by {record.signer}: {record.comment}"
    return f"accepted by {record.signer}, waiving {waived} feedback item{'s' if waived > 1 else ''}: {record.comment}"
