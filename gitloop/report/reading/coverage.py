"""How far a change bears out its spec and its ticks. It informs the approver, and blocks nothing."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from gitloop.errors import InputError
from gitloop.limits import ARTIFACT_BYTES
from gitloop.loops.hook_specs import TICKED_FILES_EXIST
from gitloop.markdown.requirements import numbered_requirements, unnamed
from gitloop.markdown.tasks import tasks_of
from gitloop.report.reading.model import Result
from gitloop.trust.change import Change
from gitloop.trust.steps import Step
from gitloop.verdict.gates.ticks import absent_files
from gitloop.verdict.item import Item
from gitloop.verdict.result import Status

_TEST_PATH = re.compile(r"(?:^|[/._-])(?i:tests?|specs?|e2e)(?:[/._-])|(?:Tests?|Spec)[./]|\.feature$")
_CITES = re.compile(r"(?i)req")
_BARE_NUMBER = re.compile(r"(?<![\w.-])[0-9]+\.[0-9]+")
_OWN_NUMBER = re.compile(r"\A\W*[0-9.]+")
_SHOWN = 20


def absent_file_results(change: Change, item: Item) -> Iterator[Result]:
    """Those that the gate lets pass, as it cannot be sure of them, and those that were forced past it."""
    slots = [slot for node, call in item.graph.calls(TICKED_FILES_EXIST) for slot in node.judged_by(call.params)]
    with contextlib.suppress(InputError):
        absent = [one.path for one in absent_files(change, item, item.present(*slots))]
        if absent:
            yield Result("ticks", Status.WAIT, f"ticked tasks name files that are not here: {_listed(absent)}")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (", …" if len(names) > _SHOWN else "")


def coverage_results(item: Item, gate: str, change: Sequence[Step]) -> Iterator[Result]:
    """At the last gate. The requirements are those of the first approved document that has any."""
    with contextlib.suppress(InputError):  # the verdict says why a document cannot be read
        for name in item.present(*item.graph.approved_before(gate)):
            requirements = numbered_requirements(item.document(name))
            if not requirements:
                continue
            left = [one.id for one in unnamed(requirements, [*_task_texts(item), *_test_lines(item, change)])]
            if left:
                text = f"no task or test names {_listed(left)} ({len(left)} of the {len(requirements)} in {name})"
                yield Result("requirements", Status.WAIT, text)
            else:
                yield Result("requirements", Status.PASS, f"a task or a test names each one in {name}")
            return


def _task_texts(item: Item) -> Iterator[str]:
    """Without a task's own number, which may look like a requirement's."""
    for name in item.present(*item.graph.task_lists()):
        yield from (_OWN_NUMBER.sub("", task.text) for task in tasks_of(item.document(name)))


def _test_lines(item: Item, change: Sequence[Step]) -> Iterator[str]:
    """In code `1.2` is only a number, unless its line speaks of a requirement."""
    for step in change:
        if not (step.new and _TEST_PATH.search(step.path)) or _is_a_spec(item, step.path):
            continue
        with contextlib.suppress(InputError):  # a link, or too large to be written by hand
            for line in (item.snapshot.read(step.path, ARTIFACT_BYTES) or b"").decode(errors="replace").split("\n"):
                yield line if _CITES.search(line) else _BARE_NUMBER.sub("", line)


def _is_a_spec(item: Item, path: str) -> bool:
    return path.endswith(".md") or item.policy.any_item_of(path) is not None
