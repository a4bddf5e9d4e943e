"""Read-only agent runs: one splits a goal, and one finds out a task's scope."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import replace
from threading import Event, Lock
from typing import NamedTuple, TypeVar

from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import call_agent, log_path
from gitloop.agents.selector import AgentSelector
from gitloop.batch.model import Options, Source, Task
from gitloop.batch.sources.task_file import TASK_KEYS, read_id, read_task, task_of, task_rows
from gitloop.errors import InputError, Refusal
from gitloop.formats.fields import Field
from gitloop.formats.yaml_writing import dump_yaml
from gitloop.git.changes import diff
from gitloop.git.index import staged_tree
from gitloop.git.searching import files_naming
from gitloop.git.snapshot import Tree
from gitloop.git.working_tree import WorkingTree
from gitloop.runner.answers import yaml_answer
from gitloop.runner.availability import why_unavailable
from gitloop.runner.prompts import scout_prompt, split_prompt
from gitloop.verdict.litter import untracked_work

SPLITTING, SCOUTING = "split", "scout"
_LOGS = "_scouts"  # no item's id starts so
_MOST_LEADS = 12
Found = TypeVar("Found")


class _Request(NamedTuple):
    id: str
    name: str
    prompt: str


class _Checkout(NamedTuple):
    head: tuple[str | None, str | None]
    staged: Tree
    working: Tree


class Scouts:
    def __init__(self, workspace: Workspace, options: Options) -> None:
        self._workspace, self._options = workspace, options
        self.tokens = 0

    def split(self, goals: Sequence[str]) -> list[list[Task]]:
        """Each goal's tasks, under the ids that the agent gave them."""
        catalog = self._workspace.judge().catalog
        requests = [
            _Request(f"goal-{number}", f"--goal {goal[:200]}", split_prompt(catalog, goal))
            for number, goal in enumerate(goals, 1)
        ]
        return self._send(SPLITTING, requests, _parts)

    def scout(self, wanted: Sequence[Task], everyone: Sequence[Task]) -> dict[str, Task]:
        catalog, others = self._workspace.judge().catalog, [f"{task.id}: {task.title}" for task in everyone]
        requests = [
            _Request(
                task.id,
                task.id if task.title == task.id else f"{task.id} ({task.title})",
                scout_prompt(
                    catalog, task.id, f"{task.title}\n\n{task.prompt}{self._leads(task)}", _known(task), others
                ),
            )
            for task in wanted
        ]
        found = self._send(SCOUTING, requests, _proposal)
        return {task.id: _with_findings(task, proposal) for task, proposal in zip(wanted, found, strict=True)}

    def _leads(self, task: Task) -> str:
        """The files that hold the task's identifiers. A word can be anywhere, so they are only a place to start."""
        if task.files:
            return ""
        policy, holders = self._workspace.policy, files_naming(self._workspace.base.tree, task.symbols)
        code = [path for path in holders if not (path.lower().endswith(".md") or policy.is_policy(path))]
        leads = [path for path in code if not policy.item_of(path)]
        if not leads or len(leads) > _MOST_LEADS:
            return ""
        return (
            f"\n\nA search for the task's words finds these, which may have nothing to do with it: {', '.join(leads)}"
        )

    def _send(self, stage: str, requests: Sequence[_Request], read: Callable[[list[Field]], Found]) -> list[Found]:
        """The first that goes wrong stops the rest. Nothing is put back: the change might be a person's."""
        if not requests:
            return []
        repo, policy = self._workspace.repo, self._workspace.policy
        agent = AgentSelector.load(repo, policy, self._options.agent).agent(stage, read_only=True)
        self._workspace.progress(f"{stage}: asking the agent about {', '.join(request.id for request in requests)}")
        before, cancel, lock = self._checkout(), Event(), Lock()
        under_way: dict[str, str] = {}
        faults: list[Refusal] = []

        def run(request: _Request) -> Found | None:
            prompt, facts = request.prompt, {"item": request.id, "node": f"task-{request.id}", "stage": stage}
            for last in (False, True):
                with lock:
                    if cancel.is_set():
                        return None
                    under_way[request.id] = request.name
                answer = call_agent(agent, repo, prompt, log_path(repo, _LOGS, f"{stage}-{request.id}"), facts, cancel)
                with lock:
                    self.tokens += policy.tokens_per_run if answer.tokens is None else answer.tokens
                    who, hint = f"the {stage} of {request.name}", f"its output is in {answer.log}.out and .err"
                    if changed := _changes(before, self._checkout()):
                        message = f"{changed} changed during the {stage} of {' or '.join(under_way.values())}"
                        hint = "a scout only reads: look at `git status`, and give the agent a `readOnly` command"
                        faults.append(Refusal("scout-wrote", message, hint=hint))
                    elif unavailable := why_unavailable(answer):
                        said = unavailable.finding
                        faults.append(Refusal(said.rule, f"{who}: {said.message}", hint=said.hint))
                    elif answer.failure:
                        faults.append(Refusal("agent-failed", f"{who}: {answer.failure.message}", hint=hint))
                    else:
                        del under_way[request.id]
                        try:
                            return read(task_rows(yaml_answer(answer.text)))
                        except InputError as error:
                            why = error.finding.message
                        prompt += f"\nYour last answer could not be used ({why}). Answer with the YAML alone.\n"
                        if last:
                            faults.append(Refusal("bad-answer", f"{who} twice gave no usable answer: {why}", hint=hint))
                    if faults:
                        cancel.set()
            return None

        with ThreadPoolExecutor(self._options.width) as pool:
            try:
                runs = [pool.submit(copy_context().run, run, request) for request in requests]
                for done in as_completed(runs):
                    done.result()
            finally:
                cancel.set()
        if faults:
            raise next((fault for fault in faults if fault.finding.rule == "scout-wrote"), faults[0])
        results = [done.result() for done in runs]
        return [found for found in results if found is not None]

    def _checkout(self) -> _Checkout:
        repo, disk = self._workspace.repo, WorkingTree(self._workspace.repo)
        return _Checkout((repo.branch(), repo.commit("HEAD")), staged_tree(repo), disk.code(untracked_work(disk)))


def _changes(before: _Checkout, after: _Checkout) -> str:
    deltas = [*diff(before.working, after.working), *diff(before.staged, after.staged)]
    names = sorted({delta.path for delta in deltas})
    if before.head != after.head:
        names.insert(0, "HEAD")
    return ", ".join(names[:8]) + (", …" if names[8:] else "")


def _parts(rows: list[Field]) -> list[Task]:
    tasks: dict[str, Task] = {}
    for row in rows:
        fields = row.mapping((*TASK_KEYS, "fragment"), required=("id", "title"))
        task = task_of(read_id(fields["id"]), fields)
        if task.id in tasks:
            raise row.error(f"the id `{task.id}` is given twice")
        origin = fields["fragment"].text() if "fragment" in fields else ""
        tasks[task.id] = replace(
            task, source=Source.FREE_FORM, route=Source.SCOUT, origin=origin, imported_goal=bool(task.goal)
        )
    return [*tasks.values()]


def _proposal(rows: list[Field]) -> Task:
    if len(rows) != 1:
        raise InputError("bad-answer", f"the answer has {len(rows)} tasks, not one")
    task = read_task(rows[0])
    if not task.files:
        raise InputError("bad-answer", "the answer names no file in `filesToTouch`")
    return task


def _known(task: Task) -> str:
    known = {"filesToTouch": task.files, "declaredBlockers": task.blockers, "goal": task.goal, "stale": task.stale}
    given = {key: value for key, value in known.items() if value}
    return dump_yaml(given) if given else ""


def _with_findings(task: Task, found: Task) -> Task:
    """A scout's files supersede any others. For the rest, it supersedes a plan, but not a person's task file."""
    first, second = (task, found) if task.source is Source.TASK_FILE else (found, task)
    goal, notes = first.goal or second.goal, [*task.notes]
    more = [path for path in found.files if path not in task.files]
    if task.files and more:
        notes.append(f"the scout disagrees: it adds {', '.join(more)}")
    if fewer := [path for path in task.files if path not in found.files]:
        notes.append(f"the scout disagrees: it leaves out {', '.join(fewer)}")
    for what, was, said in (
        ("difficulty", task.difficulty, found.difficulty),
        ("blast radius", task.blast_radius, found.blast_radius),
        ("goal", "; ".join(task.goal), "; ".join(found.goal)),
    ):
        if was and said and was != said:
            notes.append(f"the scout disagrees: its {what} is `{said}`, not `{was}`")
    proposal = f"\n\n## What a scout found in the code\n\n{found.prompt}" if found.prompt else ""
    return replace(
        task,
        title=found.title if task.title == task.id and found.title != found.id else task.title,
        route=Source.SCOUT,
        kind=first.kind or second.kind,
        files=found.files,
        symbols=found.symbols,
        blockers=tuple(dict.fromkeys([*task.blockers, *(name for name in found.blockers if name != task.id)])),
        difficulty=first.difficulty or second.difficulty,
        blast_radius=first.blast_radius or second.blast_radius,
        goal=goal,
        imported_goal=task.imported_goal if goal == task.goal else True,
        prompt=(task.prompt or task.title) + proposal,
        questions=tuple(dict.fromkeys([*task.questions, *found.questions])),
        notes=tuple(notes),
    )
