"""Turns work sources into one list of tasks.

Each source gives tasks. Then come, for all alike: what has landed, synthetic ids, and scouts for those with no files.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from gitloop.actions.workspace import Workspace
from gitloop.batch.model import NEEDS_SCOUT, Claim, Gathered, Options, Source, Sources, SyntheticReason, Task
from gitloop.batch.sources.detection import Detector
from gitloop.batch.sources.issues import Issues
from gitloop.batch.sources.items import Items
from gitloop.batch.sources.scouts import Scouts
from gitloop.batch.sources.task_file import TOO_MANY_HINT, read_task_files
from gitloop.batch.sources.written_plans import PlanFiles, noted
from gitloop.errors import GitloopError, nearest
from gitloop.hosts.addresses import item_of, ref_of
from gitloop.hosts.connection import Connection
from gitloop.limits import BATCH_TASKS
from gitloop.trackers.connection import Trackers
from gitloop.trackers.refs import unlisted_project
from gitloop.trackers.tracker import Container


def gather(
    workspace: Workspace,
    sources: Sources,
    options: Options,
    trackers: Trackers | None = None,
    started: Sequence[Claim] = (),
) -> Gathered:
    """Every source that needs no agent is read first, so a mistake in one costs no tokens.

    None of the tasks that are `started` is planned again.
    """
    if sources == Sources():
        hint = "name work items, or give --label, --milestone, --epic, --sprint, --plan, --tasks or --goal"
        raise GitloopError("usage", "no work source is given", hint=hint)
    notes: list[str] = []
    items = Items(workspace.judge(), notes)
    plan_files = PlanFiles(workspace)
    scouts = Scouts(workspace, options)
    issues = Issues(trackers or Trackers(workspace.repo, None, Connection()))
    refs = dict.fromkeys(_refs(items, issues, sources, notes))
    for argument in sources.plans:
        if not plan_files.choose(argument):
            raise _nothing(
                f"--plan {argument}", "no plan file is there: check the path, which starts at the current folder"
            )
    listed = {task.id: task for task in _listed(items, sources.task_files)}
    goals = tuple(dict.fromkeys(goal.strip() for goal in sources.goals))
    if "" in goals:
        raise _nothing("an empty --goal", "say what is to be done")
    planned = sum(len(file.to_do(keys)) for file, keys in plan_files.chosen.items())
    _within_limit(len(refs | listed) + planned + len(goals))

    detector, tasks = Detector(plan_files, options.automode, notes), []
    for name in refs | listed:
        if items.landed(name):
            notes.append(f"{name} is left out: it has landed on {workspace.base.name}")
            continue
        if (ticket := issues.ticket(name)) and not ticket.is_open:
            notes.append(f"{name} is left out: its issue is closed")
            continue
        if name in refs:
            task = detector.scoped(_described(issues.described(items.task(name)), listed.get(name)))
        else:
            task = listed[name]
        tasks.append(noted(task, *items.restart_notes(name)))
    tasks += plan_files.tasks(notes)
    tasks = _without_started(tasks, started, notes)
    tasks += _from_goals(scouts, goals, options, notes)
    _within_limit(len(tasks))
    if not tasks:
        raise GitloopError("empty-source", "\n".join(["no task is left to do", *notes]), hint="name other work")

    tasks = _numbered(tasks, options, started)
    wanted = [task for task in tasks if not task.files or (options.rescout and task.source is not Source.FREE_FORM)]
    if options.scout:
        scouted = scouts.scout(wanted, tasks)
    else:
        scouted = {task.id: noted(replace(task, files=(), route=Source.SCOUT), NEEDS_SCOUT) for task in wanted}
    tasks = _with_open_blockers([scouted.get(task.id, task) for task in tasks], items)
    return Gathered(
        tuple(tasks),
        tuple(dict.fromkeys(notes)),
        scouts.tokens,
        goals,
        tuple(one for one in started if not one.is_over),
    )


def _refs(items: Items, issues: Issues, sources: Sources, notes: list[str]) -> Iterator[str]:
    setting = issues.trackers.setting
    for typed in sources.items:
        if not items.has(typed) and (refusal := unlisted_project(typed, setting)):
            raise refusal
        is_local = typed.removeprefix("#").isdigit() and items.has(typed.removeprefix("#"))
        key = None if is_local else issues.resolve(typed)
        yield items.spelled(key) if key and issues.ticket(key) else items.resolve(key or typed)
    asked = {
        Container.LABEL: sources.labels,
        Container.MILESTONE: sources.milestones,
        Container.EPIC: sources.epics,
        Container.SPRINT: sources.sprints,
    }
    for kind, values in asked.items():
        for value in values:
            members = [*dict.fromkeys([*items.members(kind, value), *map(items.spelled, issues.members(kind, value))])]
            if not members:
                known = items.containers(kind)
                hint = nearest(value, known) if known else f"write `{kind}: {value}` in the front matter of an item"
                if setting and issues.trackers.of_policy:
                    hint = f"no open ticket of {' or '.join(setting.projects)} has it; check the name on {setting.site}"
                raise _nothing(f"--{kind} {value}", "; ".join([hint, *notes]))
            if not members[1:] and items.has(members[0]):
                notes.append(f"--{kind} {value} has one item; `gitloop run {members[0]}` works on it without a batch")
            yield from members


def _listed(items: Items, paths: tuple[str, ...]) -> Iterator[Task]:
    for path, tasks in read_task_files(paths).items():
        if not tasks:
            raise _nothing(f"--tasks {path}", "list a task under `tasks:`")
        for task in tasks:
            name = items.spelled(task.id)
            yield replace(task, id=name, title=name if task.title == task.id else task.title)


def _described(item: Task, listed: Task | None) -> Task:
    """One id is one task. What a task file says of an item comes before what the item says."""
    if listed is None:
        return item
    said = {name: value for name, value in vars(listed).items() if value and (name, value) != ("title", listed.id)}
    return replace(
        replace(item, **said),
        route=listed.route if listed.files else item.route,
        imported_goal=item.imported_goal and not listed.goal,
        blockers=(*listed.blockers, *item.blockers),
        prompt=f"{listed.prompt}\n\n{item.prompt}".strip(),
    )


def _from_goals(scouts: Scouts, goals: Sequence[str], options: Options, notes: list[str]) -> Iterator[Task]:
    if not options.scout:
        for number, goal in enumerate(goals):
            yield Task(f"#{number}", goal.splitlines()[0], Source.FREE_FORM, Source.SCOUT, origin=goal, prompt=goal)
        return
    for number, (goal, parts) in enumerate(zip(goals, scouts.split(goals), strict=True)):
        if not parts:
            raise _nothing(f"--goal {goal[:200]}", "the agent found nothing to do in it; say what should change")
        if options.automode:
            notes.append(f"assumption: `{goal}` splits into {len(parts)}, as an agent read it; no one has reviewed it")
        ids = {part.id: f"#{number}#{part.id}" for part in parts}
        for part in parts:
            yield replace(
                part,
                id=ids[part.id],
                origin=part.origin or goal,
                blockers=tuple(ids.get(name, name) for name in part.blockers),
                prompt=f"{part.prompt or part.title}\n\n## The goal that this task is a part of\n\n{goal}",
            )


def _without_started(tasks: Sequence[Task], started: Sequence[Claim], notes: list[str]) -> list[Task]:
    """A task that named one of those by its place in a plan now names it by its id."""
    known = {one.plan_slice or one.name: one for one in started}
    ids = {
        task.id: known[key]
        for task in tasks
        if (key := task.origin if task.source is Source.PLAN else task.id) in known
    }
    notes += [f"{one.plan_slice or one.name} is left out: it has been started as {one.name}" for one in ids.values()]
    over = {one.name for one in started if one.is_over}

    def unmet(names: Sequence[str]) -> tuple[str, ...]:
        renamed = (ids[name].name if name in ids else name for name in names)
        return tuple(name for name in renamed if name not in over)

    return [
        replace(one, blockers=unmet(one.blockers), follows=unmet(one.follows)) for one in tasks if one.id not in ids
    ]


def _numbered(tasks: Sequence[Task], options: Options, started: Sequence[Claim]) -> list[Task]:
    """A task with no item has a `#` in its id until here. A number that a real id has taken is passed over."""
    taken = {name.casefold() for name in (*(task.id for task in tasks), *(one.name for one in started))}
    free = (f"T{number}" for number in count(1) if f"t{number}" not in taken)
    ids = {task.id: next(free) for task in tasks if task.source in (Source.PLAN, Source.FREE_FORM)}

    def renamed(task: Task) -> Task:
        unseen = task.source is Source.FREE_FORM and options.automode
        return replace(
            task,
            id=ids[task.id],
            synthetic=SyntheticReason.AUTOMODE_FREEFORM if unseen else SyntheticReason.DECLINED_FILING,
            blockers=tuple(ids.get(name, name) for name in task.blockers),
            follows=tuple(ids.get(name, name) for name in task.follows),
        )

    return [renamed(task) if task.id in ids else task for task in tasks]


def _with_open_blockers(tasks: Sequence[Task], items: Items) -> list[Task]:
    """A blocker that has landed is met."""
    ids = {task.id.casefold(): task.id for task in tasks}

    # `41` and `#41` mean that issue's task, unless a task has that very id.
    for name, ref in ((name, ref_of(name)) for task in tasks for name in task.blockers):
        if ref and not ref.repository and item_of(ref.number) in ids:
            ids.setdefault(name.casefold(), item_of(ref.number))

    def still_open(task: Task) -> tuple[str, ...]:
        names = dict.fromkeys(ids.get(name.casefold()) or items.spelled(name) for name in task.blockers)
        return tuple(name for name in names if name.casefold() in ids or not items.landed(name))

    return [replace(task, blockers=still_open(task)) if task.blockers else task for task in tasks]


def _within_limit(tasks: int) -> None:
    if tasks > BATCH_TASKS:
        raise GitloopError("too-large", f"{tasks} tasks are past the limit of {BATCH_TASKS}", hint=TOO_MANY_HINT)


def _nothing(route: str, hint: str) -> GitloopError:
    return GitloopError("empty-source", f"{route} gives no task", hint=hint)
