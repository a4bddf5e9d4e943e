"""`--file-issues`: an issue for each task with a synthetic id. A mark in each keeps it from being filed twice."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256

from gitloop.batch.model import Placed, Plan, SyntheticReason, Task
from gitloop.errors import Refusal
from gitloop.hosts.addresses import issue_of, item_of
from gitloop.hosts.host import Host

LABEL = "gitloop-task"
_TITLE, _TEXT = 250, 50_000
_MARK = re.compile(r"<!-- gitloop-task [0-9a-f]{16} -->")


def draft_rows(plan: Plan) -> list[str]:
    rows = []
    for task in _unfiled(plan):
        body = _body(task, [plan.by_id[name].task for name in _blockers(plan, task)], lambda other: other.id)
        rows += ["", f"  issue draft for {task.id}: {_title(task)}", *(f"    | {line}" for line in body.splitlines())]
    if guessed := [
        placed.task.id for placed in plan.tasks if placed.task.synthetic is SyntheticReason.AUTOMODE_FREEFORM
    ]:
        rows += ["", f"  not filed: {', '.join(guessed)}, since no one has reviewed the split"]
    return rows


def file_issues(host: Host, plan: Plan, say: Callable[[str], None]) -> Plan:
    """The same plan, with the issues' items in place of those ids. A blocker is filed before the tasks that name it."""
    tasks = _unfiled(plan)
    if not tasks:
        return plan
    filed = {mark: one for one in reversed(host.labelled(LABEL, closed_too=True)) for mark in _MARK.findall(one.body)}
    for task in tasks:
        issue = filed.get(_mark(task))
        if issue and not issue.is_open:
            message = f"{task.id} was filed as #{issue.number}, which is closed"
            raise Refusal("issue-closed", message, hint=f"reopen the issue, or give --drop {task.id}")
    items: dict[str, str] = {}

    def mention(other: Task) -> str:
        number = issue_of(items.get(other.id, other.id))
        return f"#{number}" if number else f'"{_title(other)}"'

    for task in tasks:
        if issue := filed.get(_mark(task)):
            say(f"{task.id} is already filed as #{issue.number}")
        else:
            body = _body(task, [plan.by_id[name].task for name in _blockers(plan, task)], mention)
            issue = host.file_issue(_title(task), f"{body}\n\n{_mark(task)}", LABEL)
            say(f"{task.id} is filed as #{issue.number}")
        items[task.id] = item_of(issue.number)
    return _renamed(plan, items)


def _unfiled(plan: Plan) -> list[Task]:
    return [placed.task for placed in plan.tasks if placed.task.synthetic is SyntheticReason.DECLINED_FILING]


def _blockers(plan: Plan, task: Task) -> list[str]:
    return [name for name in dict.fromkeys([*task.blockers, *task.follows]) if name in plan.by_id]


def _title(task: Task) -> str:
    return " ".join(task.title.split())[:_TITLE]


def _body(task: Task, blockers: list[Task], mention: Callable[[Task], str]) -> str:
    parts = [
        (task.prompt or task.title)[:_TEXT],
        f"Files: {', '.join(f'`{path}`' for path in task.files[:100])}" if task.files else "",
        f"Blocked by {', '.join(map(mention, blockers))}" if blockers else "",
    ]
    return "\n\n".join(filter(None, parts))


def _mark(task: Task) -> str:
    digest = sha256(f"{task.origin}\0{task.title}".encode(errors="replace")).hexdigest()
    return f"<!-- gitloop-task {digest[:16]} -->"


def _renamed(plan: Plan, items: Mapping[str, str]) -> Plan:
    def new(name: str) -> str:
        return items.get(name, name)

    if len({*map(new, plan.by_id)}) < len(plan.tasks):
        raise Refusal("issue-twice", "two of the tasks are one issue", hint="give --drop for one of them")

    def placed(old: Placed) -> Placed:
        task = replace(old.task, id=new(old.task.id), synthetic=None if old.task.id in items else old.task.synthetic)
        return replace(
            old,
            task=replace(task, blockers=(*map(new, task.blockers),), follows=(*map(new, task.follows),)),
            worktree=f"wt-{new(old.worktree.removeprefix('wt-'))}",
            waits_for=(*map(new, old.waits_for),),
            stacked_on=new(old.stacked_on),
        )

    return replace(
        plan,
        tasks=(*map(placed, plan.tasks),),
        edges=tuple(edge._replace(blocker=new(edge.blocker), dependent=new(edge.dependent)) for edge in plan.edges),
        groups=tuple(group._replace(tasks=(*map(new, group.tasks),)) for group in plan.groups),
        notes=(*plan.notes, f"filed: {', '.join(f'{old} as {item}' for old, item in items.items())}"),
    )
