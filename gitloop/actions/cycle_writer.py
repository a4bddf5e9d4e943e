"""Writes a cycle's files. The caller holds the item's lock.

Feedback is written first and the history last, so a crash in between repeats an unfinished stage and loses nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ulid import ULID

from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError
from gitloop.limits import DATA_BYTES
from gitloop.loops.cycles.model import FORGE, base_of
from gitloop.loops.model import FLOW, TO, Node
from gitloop.system.clock import now, timestamp
from gitloop.trust.layout import FEEDBACK, HISTORY, WORK, Address
from gitloop.verdict.cycles import scope
from gitloop.verdict.cycles.feedback import Feedback, FeedbackMove, FeedbackState, NewFeedback, storable
from gitloop.verdict.cycles.status import CycleStatus
from gitloop.verdict.cycles.work_files import SORT, HistoryEntry, dump_feedback, dump_history, dump_work, parse_feedback


class CycleWriter:
    def __init__(self, workspace: Workspace, status: CycleStatus) -> None:
        self._workspace, self._status, self._item = workspace, status, status.item
        self._feedback = {item.id: item for item in status.feedback}
        self.time = _later_than_all(status)

    def raised(self, remark: NewFeedback, stage: str) -> Feedback:
        file, tag, text = map(storable, remark)
        item = Feedback(
            str(ULID()),
            file,
            tag,
            text,
            stage,
            (FeedbackMove(FeedbackState.OPEN, stage, self._status.cycle.id, self.time),),
        )
        self._feedback[item.id] = item
        return item

    def moved(self, item: Feedback, state: FeedbackState, stage: str, reason: str = "") -> Feedback:
        self._feedback[item.id] = item.after(
            FeedbackMove(state, stage, self._status.cycle.id, self.time, storable(reason))
        )
        return self._feedback[item.id]

    def save(self) -> None:
        if (
            tuple(self._feedback.values()) != self._item.parsed(FEEDBACK, parse_feedback)
            or FEEDBACK not in self._item.files
        ):
            self._write(FEEDBACK, dump_feedback([*self._feedback.values()]))

    def finish(self, stage: str, comment: str, records: Sequence[str] = ()) -> None:
        """Ends a stage: a `sort` entry and its own, together."""
        status = self._status
        baseline = scope.read_baseline(self._item)
        outside = [step for step in baseline.change if not status.may_write(step.path)]
        changed = scope.changed_since(status.recorded_outputs, status.outputs) if base_of(stage) == FORGE else []
        self.save()
        self.show()
        self._write(scope.BASELINE, scope.dump_baseline(baseline._replace(change=(*outside, *status.outputs))))
        own = replace(
            self._entry(stage, storable(comment) or "(no summary)", 1),
            changed_files=tuple(map(scope.printable_path, changed)),
            digest=status.digest,
            artefacts=tuple(status.outputs) if status.digest != status.recorded_digest else None,
            records=tuple(records) or None,
        )
        self._append(replace(self._entry(SORT, f"route {stage}", 0), route=stage), own)
        self._workspace.events.log("cycle.stage_finished", self._item, cycle=status.cycle.id, stage=stage)

    def choose(self, target: str) -> None:
        self._append(replace(self._entry(SORT, f"route {TO}{target}", 0), route=TO + target))

    def show(self, failure: str | None = None) -> None:
        """`WORK.md` displays the policy's settings, and holds the failed mark."""
        item, path = self._item, self._item.path(WORK)
        goal = item.state.goal if item.state else ""
        flow = item.loop.removeprefix(FLOW).partition("/")[0]
        self._write(WORK, dump_work(self._workspace.read(path), path, flow, self._status.cycle, goal, failure))

    def _entry(self, stage: str, comment: str, offset: int) -> HistoryEntry:
        status = self._status
        forges = sum(base_of(entry.stage) == FORGE for entry in status.history)
        unresolved = sum(item.state is not FeedbackState.RESOLVED for item in self._feedback.values())
        return HistoryEntry(
            status.cycle.id, stage, forges, comment, self.time, len(status.entries) + offset, unresolved
        )

    def _append(self, *entries: HistoryEntry) -> None:
        self._write(HISTORY, dump_history([*self._status.entries, *entries]))

    def _write(self, name: str, data: bytes) -> None:
        path = f"{self._item.folder}/{name}"
        if len(data) > DATA_BYTES:
            hint = "nothing was written; make the validators report less, or go on in a new item"
            raise GitloopError("too-large", "the file would pass the limit of 4 MiB", path=path, hint=hint)
        self._workspace.write(path, data)


def new_baseline(workspace: Workspace, address: Address, node: Node, came_from: str) -> str | None:
    """What the stages will not answer for. From one cycle to the next the baseline stands as it is."""
    judge = workspace.judge_on_disk()
    item = judge.item(address)
    if scope.BASELINE in item.files and came_from in item.graph.nodes and item.graph.nodes[came_from].cycle:
        return None
    status = CycleStatus(judge.change, item, node)
    # A file that has come since the cycle's last stage is what reopens it, and is no bystander.
    baseline = scope.take_baseline(judge.change, item, status.outputs if status.history else ())
    return scope.dump_baseline(baseline).decode()


def begin(workspace: Workspace, address: Address, node: Node) -> None:
    """Writes the files that show a cycle which has been entered."""
    with workspace.lock(address):
        judge = workspace.judge_on_disk()
        status = CycleStatus(judge.change, judge.item(address), node)
        writer = CycleWriter(workspace, status)
        writer.save()
        writer.show(status.failure)
        workspace.stage_writes()


def _later_than_all(status: CycleStatus) -> str:
    """Times order the moves and the stages, so they never run backwards, whatever the clocks of two machines say."""
    times = [entry.timestamp for entry in status.entries] + [status.last_decided]
    latest = max([*times, *(item.history[0].timestamp for item in status.feedback)], default="")
    if (time := now()) > latest:
        return time
    return timestamp(datetime.fromisoformat(latest) + timedelta(milliseconds=1))
