"""Task Master's `tasks.json`. A task there is one task here, with its subtasks as steps."""

from gitloop.batch.sources.plan_files.entries import Dialect
from gitloop.batch.sources.plan_files.located_json import load_located, refusal
from gitloop.batch.sources.plan_files.slices import WrittenPlan
from gitloop.batch.sources.plan_files.tracked import Row, TrackedTask, require_distinct, text_of, tracked_plan
from gitloop.formats.fields import Field
from gitloop.formats.text import decode
from gitloop.limits import DATA_BYTES
from gitloop.markdown.path_resolver import PathResolver

_MAIN_TAG = "master"
_OVER = ("done", "completed", "cancelled", "canceled")
_UNTOUCHED = ("", "pending")
_TEXTS = ("description", "details", "testStrategy")


def parse_task_master(data: bytes, path: str, resolver: PathResolver) -> WrittenPlan:
    root = load_located(decode(data, path, DATA_BYTES), path, 1)
    tags = _tags(root)
    if not tags:
        hint = 'a Task Master file has the form {"master": {"tasks": [{"id": 1, "title": …}]}}'
        raise refusal(root, "the plan has no tasks", hint)
    main = _MAIN_TAG if _MAIN_TAG in tags else next(iter(tags))
    tasks: list[TrackedTask] = []
    notes = []
    for tag, rows in tags.items():
        require_distinct(rows)
        ids = {row.required("id") for row in rows}
        its = [_task(row, "" if tag == main else tag, ids) for row in rows]
        tasks += its
        if tag != main and (count := sum(not task.done for task in its)):
            notes.append(f"{path} also has the tag {tag}, with {count} open; `--plan {path}#{tag}` plans those")
        unfinished = [task.key for task, row in zip(its, rows, strict=True) if task.done and _open_subtasks(row)]
        if unfinished:
            notes.append(f"{path}: left out with their open subtasks, as they are closed: {', '.join(unfinished)}")
    if len({task.key.casefold() for task in tasks}) < len(tasks):
        raise refusal(root, "two tags give a task the same name", "rename one of the tags")
    return tracked_plan(Dialect.TASK_MASTER, tasks, path, resolver, notes)


def _tags(root: Field) -> dict[str, list[Row]]:
    """Those with tasks. A file from before there were tags is one tag."""
    top = root.mapping() if root.is_mapping else {}
    has_no_tags = root.is_list or ("tasks" in top and top["tasks"].is_list)
    tags = {}
    for tag, field in ({_MAIN_TAG: root} if has_no_tags else top).items():
        if field.is_list or field.is_mapping:
            listed = field.items() if field.is_list else Row(field).items("tasks")
            if listed:
                tags["".join(filter(str.isprintable, tag)) or "_"] = [Row(one) for one in listed]
    return tags


def _task(row: Row, tag: str, ids: set[str]) -> TrackedTask:
    prefix = f"{tag}/" if tag else ""
    subtasks = _open_subtasks(row)
    needed = [text_of(one) for one in row.items("dependencies")]
    # A subtask names its siblings by their own ids, and another task's subtask as `3.2`.
    needed += [text_of(one) for subtask in subtasks for one in subtask.items("dependencies") if "." in text_of(one)]
    steps = [f"## {subtask.text('title')}\n\n{subtask.sections(*_TEXTS)}" for subtask in subtasks]
    return TrackedTask(
        key=prefix + row.required("id"),
        line=row.field.line,
        title=row.required("title"),
        text="\n\n".join([row.sections(*_TEXTS), *steps]),
        depends_on=tuple(prefix + (key if key in ids else key.partition(".")[0]) for key in needed),
        done=row.status in _OVER,
        left_out="deferred" if row.status == "deferred" else "",
        notes=() if row.status in _UNTOUCHED else (f"its status is {row.status[:40]}",),
        tag=tag,
    )


def _open_subtasks(row: Row) -> list[Row]:
    return [subtask for subtask in map(Row, row.items("subtasks")) if subtask.status not in (*_OVER, "deferred")]
