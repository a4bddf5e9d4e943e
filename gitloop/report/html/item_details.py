"""All that the report shows of one item. A part that cannot be read is a finding, and costs only that part."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from gitloop.actions.branch_items import Place
from gitloop.actions.pointer.failed_tests import last_failure
from gitloop.actions.review.inbox import Waiting
from gitloop.cache import Cache
from gitloop.errors import Finding, GitloopError, InputError
from gitloop.git import ancestry
from gitloop.git.repository import Oid, Repository
from gitloop.limits import RECORD_BYTES
from gitloop.loops.hook_specs import VERIFY_TESTS
from gitloop.loops.terms import Actor
from gitloop.report.data import Json, item_json
from gitloop.report.html.decisions import (
    DecisionState,
    decisions_json,
    tallies_at_landing,
    tallies_now,
    unjudged_json,
)
from gitloop.report.html.landings import Landings
from gitloop.report.html.sources import Sources, SourcesInFlight, sources_at_landing
from gitloop.report.html.threads import threads_json
from gitloop.report.html.troubles import Trouble, is_blocked, is_in_progress
from gitloop.report.item_log import history_json
from gitloop.report.items import group_name
from gitloop.report.text import status_text
from gitloop.system.clock import timestamp
from gitloop.trust.charter import parse_charter
from gitloop.trust.layout import CHARTER, HISTORY, RECORDS, Address
from gitloop.trust.records import Record, parse_record
from gitloop.trust.verification import RecordFile
from gitloop.verdict.brief import signoff_goal
from gitloop.verdict.cycles.work_files import SORT, parse_history
from gitloop.verdict.item import Item
from gitloop.verdict.judge import Judge
from gitloop.verdict.next_step import assignment
from gitloop.verdict.result import ItemVerdict, Topic, Transition

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CACHED_FORM = "1"
"""In a checkout the cache's own key does not cover this package, so this changes with what a landed item holds."""


@dataclass
class ItemDetails:
    content: Json
    sources: Sources = field(default_factory=Sources)

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        try:
            yield
        except (GitloopError, OSError) as error:
            fault = failure(error)._asdict()
            if fault not in (*self.content["findings"], *self.content["faults"]):
                self.content["faults"].append(fault)


def in_flight_details(address: Address, place: Place, waiting: Waiting | None, sources: SourcesInFlight) -> ItemDetails:
    judge = place.judge
    verdict = judge.verdict(address)
    details = ItemDetails(_outline(verdict))
    if not verdict.nodes:
        return details
    item, content = judge.item(address), details.content
    content["edges"] = [[*start, end] for start, end in item.graph.edges.items()]
    if waiting:
        content |= {"waitsFor": Actor.HUMAN, "due": waiting.node.id, "command": waiting.command, "since": waiting.since}
    elif content["command"] and place.command_there:
        content["command"] = f"{place.command_there} && {content['command']}"
    if verdict.phase and content["due"] not in (None, verdict.pointer):
        # The state's phase is where the pointer got to. An edit since may have reopened an earlier gate.
        content["phase"] = content["group"] = item.graph.phase_at(content["due"]) or verdict.phase
    _add_history(details, item, item.record_files, verdict.pending)
    with details.part():
        content["approvals"] = decisions_json(item, tallies_now(judge, item), landed=False)
    with details.part():
        content["failedTests"] = _failed_tests(judge, verdict)
    with details.part():
        details.sources = sources.of(item)
    content["troubles"] = _troubles(verdict, content)
    return details


def landed_details(on_base: Judge, address: Address, landings: Landings, cache: Cache) -> ItemDetails:
    """They rest on two commits alone, so they are worked out once."""
    try:
        key = ("landed item", _CACHED_FORM, address.key, *landings.of(address))
    except GitloopError:
        return _judge_landed(on_base, address, landings)
    cached = cache.get(*key)
    if cached:
        return ItemDetails(cached[0], Sources.from_plain(cached[1]))
    details = _judge_landed(on_base, address, landings)
    if not (details.content["faults"] or details.content["findings"]):
        cache.put([details.content, details.sources], *key)
    return details


def _judge_landed(on_base: Judge, address: Address, landings: Landings) -> ItemDetails:
    """Its records are judged as of the day that it landed. Without that history they are shown as they read."""
    try:
        verdict = on_base.verdict(address)
    except (GitloopError, OSError) as error:
        return unreadable(address, error)
    details, item = ItemDetails(_outline(verdict)), on_base.item(address)
    content, record_files = details.content, []
    with details.part():
        record_files = list(_as_they_read(item))
        content["approvals"] = unjudged_json(record_files)
        landing = landings.of(address)
        content["landing"] = _commit_json(item.snapshot.repo, landing.commit)
        judge = landings.judge(landing, [record for record, _ in record_files if record])
        item = judge.item(address)
        record_files = item.record_files
        tallies = tallies_at_landing(item, lambda: landings.judge_of_code(landing, judge))
        content["approvals"] = decisions_json(item, tallies, landed=True)
        gate = item.graph.closing_gate or ""
        content |= {"loop": item.loop, "closingGate": gate, "skipped": item.skips.get(gate, "")}
        counted = tallies[gate].passing if gate in tallies else ()
        closing = counted or _closing_records(record_files)
        bound = closing[-1].steps if closing else ()
        details.sources = sources_at_landing(item, bound, landings.start(landing), landing.commit)
    _add_history(details, item, record_files)
    return details


def unreadable(address: Address, error: GitloopError | OSError) -> ItemDetails:
    return ItemDetails(_outline(ItemVerdict(address, "", "", findings=(failure(error),))))


def failure(error: GitloopError | OSError) -> Finding:
    if isinstance(error, GitloopError):
        return error.finding
    return Finding("io-error", error.strerror or str(error), error.filename, hint="check its kind and its permissions")


def _outline(verdict: ItemVerdict) -> Json:
    content, (due, _, command) = item_json(verdict), assignment(verdict)
    for shown, node in zip(content["nodes"], verdict.nodes, strict=True):
        shown |= {"walked": node.walked, "terminal": node.terminal, "actor": node.actor, "about": node.description}
        if is_in_progress(verdict, node):
            shown["inProgress"] = True
    return {
        **content,
        "key": verdict.id,
        "group": group_name(verdict),
        "standing": status_text(verdict),
        "branch": "",
        "due": due.id if due else None,
        "command": command,
        "closingGate": verdict.closing_gate,
        "goal": next((line.text for line in verdict.brief if line.topic is Topic.GOAL), ""),
        "brief": [line for line in verdict.brief if line.topic not in (Topic.GOAL, Topic.FEEDBACK)],
        **{name: [] for name in ("edges", "approvals", "feedback", "history", "stages", "troubles", "faults")},
    }


def _add_history(
    details: ItemDetails, item: Item, record_files: list[RecordFile], pending: Sequence[Transition] = ()
) -> None:
    content = details.content
    with details.part():
        content["goal"] = content["goal"] or _goal(item, record_files)
    with details.part():
        content["history"] = history_json(item, record_files, pending)
    with details.part():
        content["feedback"] = threads_json(item)
    with details.part():
        content["stages"] = [
            {"type": "stage", "at": entry.timestamp, "stage": entry.stage, "comment": entry.comment}
            for entry in item.parsed(HISTORY, parse_history)
            if entry.stage != SORT
        ]


def _failed_tests(judge: Judge, verdict: ItemVerdict) -> Json | None:
    failed = None if verdict.archived or verdict.complete else last_failure(judge.change, verdict.address)
    if failed is None:
        return None
    summary, _, output = _COLOUR.sub("", failed.message).partition("\n")
    gate = next((node.id for node in verdict.nodes if node.hook == VERIFY_TESTS), None)
    return {"at": failed.at, "summary": summary, "output": output, "node": gate}


def _troubles(verdict: ItemVerdict, content: Json) -> list[Trouble]:
    """A rejection stays unanswered after the rework, but then it is the reviewer's turn."""
    is_rejected = any(decision["state"] is DecisionState.UNANSWERED for decision in content["approvals"])
    found = {
        Trouble.REJECTED: is_rejected and content["waitsFor"] is Actor.AGENT,
        Trouble.TESTS_FAILED: bool(content.get("failedTests")),
        Trouble.BLOCKED: is_blocked(verdict),
    }
    return [trouble for trouble, is_so in found.items() if is_so]


def _commit_json(repo: Repository, commit: Oid) -> Json:
    at = timestamp(datetime.fromtimestamp(ancestry.commit_time(repo, commit), UTC))
    return {"commit": commit, "subject": ancestry.subjects(repo, [commit])[commit], "at": at}


def _as_they_read(item: Item) -> Iterator[RecordFile]:
    folder = f"{item.folder}/{RECORDS}"
    for path in sorted(f"{folder}/{name}" for name in item.snapshot.files(folder) if name.endswith(".yaml")):
        try:
            yield RecordFile(parse_record(item.snapshot.read(path, RECORD_BYTES) or b"", path), None)
        except InputError as error:
            yield RecordFile(None, error.finding)


def _closing_records(record_files: list[RecordFile]) -> list[Record]:
    return [record for record, problem in record_files if record and record.closes and not problem]


def _goal(item: Item, record_files: list[RecordFile]) -> str:
    """With no goal in its brief: the titles of its tasks, its state's goal, or its sign-off's message."""
    if CHARTER in item.files:
        return "; ".join(task.title for task in item.parsed(CHARTER, parse_charter).tasks)
    with contextlib.suppress(InputError):  # the verdict reports the state
        if item.state and item.state.goal:
            return item.state.goal
    return signoff_goal(_closing_records(record_files))
