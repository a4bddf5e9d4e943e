"""What Task Master and beads have in common: tasks as JSON objects, each with a status and the ids that it needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

from gitloop.batch.sources.plan_files.entries import Dialect, too_many_tasks
from gitloop.batch.sources.plan_files.labels import Label, Statement, statements
from gitloop.batch.sources.plan_files.located_json import refusal
from gitloop.batch.sources.plan_files.locator import Locator
from gitloop.batch.sources.plan_files.paths import TaskText, paths_in, read_scope
from gitloop.batch.sources.plan_files.slices import Slice, WrittenPlan, described
from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.limits import BATCH_TASKS
from gitloop.markdown.parser import parse_blocks
from gitloop.markdown.path_resolver import PathResolver


class Row:
    """One JSON object. Keys that gitloop has no use for are passed over, as both tools keep adding some."""

    def __init__(self, field: Field) -> None:
        if not field.is_mapping:
            raise refusal(field, "a task is not a JSON object", 'write it as {"id": …, "title": …}')
        self.field = field
        self._fields = {key.casefold(): value for key, value in field.mapping().items() if not value.is_null}

    def text(self, key: str) -> str:
        """Empty if it is missing. A list of text is one line for each."""
        field = self._fields.get(key.casefold())
        if field is None:
            return ""
        return "\n".join(text_of(one) for one in (field.items() if field.is_list else [field]))

    def required(self, key: str) -> str:
        text = " ".join(self.text(key).split())
        if not text:
            raise refusal(self.field, f"a task has no `{key}`", f'add "{key}" with its value')
        return text

    def items(self, key: str) -> list[Field]:
        field = self._fields.get(key.casefold())
        if field is not None and not field.is_list:
            raise refusal(field, f"`{key}` needs a list", "put its entries in square brackets")
        return field.items() if field else []

    @property
    def status(self) -> str:
        return normalize("NFKC", self.text("status")).rstrip(".").casefold()

    def sections(self, *keys: str) -> str:
        return "\n\n".join(filter(None, map(self.text, keys)))


def text_of(field: Field) -> str:
    """JSON can spell a NUL or half a character, which no file or command can take."""
    if not field.is_text:
        raise refusal(field, f"`{field.key}` needs text or a number", "write the value in double quotes")
    return field.text().replace("\0", "").encode(errors="replace").decode().strip()


@dataclass(frozen=True)
class TrackedTask:
    key: str
    line: int
    title: str
    text: str
    """Markdown."""
    depends_on: tuple[str, ...]
    done: bool
    left_out: str
    notes: tuple[str, ...] = ()
    tag: str = ""


def require_distinct(rows: Iterable[Row]) -> None:
    seen: dict[str, Row] = {}
    for row in rows:
        first = seen.setdefault(row.required("id").casefold(), row)
        if first is not row:
            message = f"task {row.required('id')[:80]} has the same id as the task on line {first.field.line}"
            raise refusal(row.field, message, "keep one of the two, or give each an id of its own")


def tracked_plan(
    dialect: Dialect, tasks: Sequence[TrackedTask], path: str, resolver: PathResolver, notes: Sequence[str]
) -> WrittenPlan:
    """Only stated dependencies order these tasks: their place in the file means nothing."""
    to_do = [task for task in tasks if not (task.done or task.left_out)]
    if len(to_do) > BATCH_TASKS:
        raise too_many_tasks(len(to_do), path, to_do[BATCH_TASKS].line)
    texts = {task.key: _task_text(task, path) for task in to_do}
    locator = Locator(resolver, path, (named for text in texts.values() for named in paths_in(text.said)))
    keys = {task.key.casefold(): task.key for task in tasks}
    slices = []
    for task in tasks:
        piece = Slice(task.key, task.key, task.line, task.title, f"# {task.title}\n\n{task.text}\n")
        if task.key in texts:
            piece = described(piece, texts[task.key], read_scope(texts[task.key], locator))
        needed = dict.fromkeys(keys.get(key.casefold(), key) for key in task.depends_on)
        unknown = [f"it depends on {key[:80]}, which is not in {path}" for key in needed if key.casefold() not in keys]
        slices.append(
            replace(
                piece,
                depends_on=tuple(key for key in needed if key.casefold() in keys and key != task.key),
                done=task.done,
                left_out=task.left_out,
                notes=(*task.notes, *unknown),
                tag=task.tag,
            )
        )
    return WrittenPlan(dialect, "", tuple(slices), tuple(notes))


def _task_text(task: TrackedTask, path: str) -> TaskText:
    """Every statement is on the task's own line, as a JSON string has no lines of its own in the file."""
    try:
        blocks = parse_blocks(task.text.replace("\r\n", "\n").replace("\r", "\n") + "\n", path, task.line)
    except InputError as error:
        rule, message, _, _, hint = error.finding
        raise InputError(rule, message, path=path, line=task.line, hint=hint) from None
    said = [one._replace(line=task.line) for one in statements(blocks)]
    return TaskText(task.title, [Statement(Label.NONE, task.title, task.line, False), *said], is_box=True)
