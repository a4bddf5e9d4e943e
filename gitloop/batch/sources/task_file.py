"""The `--tasks` form, in which people write tasks and scouts answer."""

import os
from collections.abc import Mapping

from gitloop.batch.model import Question, Task
from gitloop.errors import InputError, as_command
from gitloop.formats.fields import Field
from gitloop.formats.globs import GlobTooLarge
from gitloop.formats.yaml import load_yaml
from gitloop.limits import BATCH_TASKS, DATA_BYTES
from gitloop.loops.task_files import covering
from gitloop.trust.charter import is_literal
from gitloop.trust.layout import ITEM_ID_HINT
from gitloop.trust.policy import is_inside, is_item_id

_TEXTS = ("title", "kind", "difficulty", "blastRadius", "prompt")
_LISTS = ("filesToTouch", "symbols", "declaredBlockers", "goal", "questions")
TASK_KEYS = (*_TEXTS, *_LISTS, "expectRed")
_PATH_HINT = "write it from the repository's root, with no `.`, `..` or backslash: src/app.py"
TOO_MANY_HINT = "split the work into several batches"


def read_named(path: str, limit: int) -> bytes:
    """A file that the command line names. It may lie outside the repository."""
    try:
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        hint = f"check the path; a relative one starts at {os.getcwd()}"
        raise InputError("unreadable", f"the file cannot be read: {error.strerror}", path=path, hint=hint) from None


def read_task_files(paths: tuple[str, ...]) -> dict[str, list[Task]]:
    """The tasks of each file. An id is given once in all of them, whatever its letter case."""
    seen: dict[str, Field] = {}
    found: dict[str, list[Task]] = {}
    for path in {os.path.realpath(path): path for path in paths}.values():
        if os.path.realpath(path).endswith(("issues.jsonl", "/.taskmaster/tasks/tasks.json")):
            hint = f"give it as {as_command('--plan', path)}"
            raise InputError("usage", "this is another tool's plan, not a task file", path=path, hint=hint)
        found[path] = []
        for row in task_rows(load_yaml(read_named(path, DATA_BYTES), path)):
            task = read_task(row)
            first = seen.setdefault(task.id.casefold(), row)
            if first is not row:
                message = f"the id `{task.id}` is given twice, first at {first.path}:{first.line}"
                raise row.error(message, "give each task an id of its own")
            found[path].append(task)
    return found


def task_rows(root: Field) -> list[Field]:
    rows = root.mapping((), required=("tasks",))["tasks"].items()
    if rows[BATCH_TASKS:]:
        raise rows[BATCH_TASKS].error(f"there are more than {BATCH_TASKS} tasks", TOO_MANY_HINT, "too-large")
    return rows


def read_task(row: Field) -> Task:
    fields = row.mapping(TASK_KEYS, required=("id",))
    return task_of(read_id(fields["id"]), fields)


def task_of(name: str, fields: Mapping[str, Field]) -> Task:
    said = {key: fields[key].text().strip() if key in fields and not fields[key].is_null else "" for key in _TEXTS}
    lists = {key: _entries(fields[key]) if key in fields else [] for key in _LISTS}
    return Task(
        name,
        said["title"] or name,
        kind=said["kind"].lower(),
        files=tuple(dict.fromkeys(map(_path, lists["filesToTouch"]))),
        symbols=tuple(dict.fromkeys(map(_filled, lists["symbols"]))),
        blockers=tuple(dict.fromkeys(map(read_id, lists["declaredBlockers"]))),
        difficulty=said["difficulty"].lower(),
        blast_radius=said["blastRadius"].lower(),
        goal=tuple(map(_filled, lists["goal"])),
        red="expectRed" in fields and fields["expectRed"].flag(),
        prompt=said["prompt"],
        questions=tuple(map(_question, lists["questions"])),
    )


def read_id(field: Field) -> str:
    name = field.text().removeprefix("#")
    if not is_item_id(name):
        raise field.error(f"`{field.text()[:120]}` is not an id", ITEM_ID_HINT, "bad-item-id")
    return name


def _entries(field: Field) -> list[Field]:
    return [field] if field.is_text else field.items()


def _filled(field: Field) -> str:
    text = field.text().strip()
    if not text or "\0" in text:
        raise field.error(f"`{field.key}` has an entry that is empty or holds a NUL", "write it out, or delete it")
    return text


def _path(field: Field) -> str:
    path = field.text()
    if not is_inside(path.removesuffix("/")):
        raise field.error(f"`{path[:200]}` is not a path inside the repository", _PATH_HINT)
    try:
        if not is_literal(path):
            covering([path])
    except GlobTooLarge as error:
        raise field.error(str(error), error.finding.hint, "too-large") from None
    return path


def _question(field: Field) -> Question:
    fields = field.mapping((), required=("text", "recommended"))
    return Question(_filled(fields["text"]), _filled(fields["recommended"]))
