"""`batch logs`: what a task's agents have printed, call by call."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitloop.agents.calls import logs_folder
from gitloop.agents.transcripts import readable
from gitloop.batch.runs import BatchRun, read_run
from gitloop.batch.states import AT_WORK, TaskState

_POLL = 0.2


class LogLine(NamedTuple):
    call: str
    """The log's name, which is its time and its stage."""
    text: str


def log_lines(run: BatchRun, name: str, *, follow: bool) -> Iterator[LogLine]:
    """With `follow`, it goes on for as long as a live run may still start an agent for the task without a person."""
    folder = Path(logs_folder(run.repo, run.task(name).item))
    read_to: dict[Path, int] = {}
    while True:
        more_may_come = follow and _may_print_more(run, name)
        paths = [*folder.glob("*.out"), *folder.glob("*.err")]
        latest = max((path.stem for path in paths), default="")
        for path in sorted(paths, key=lambda path: (path.stem, path.suffix == ".err")):
            with path.open("rb") as file:
                file.seek(read_to.get(path, 0))
                new = file.read()
            if more_may_come and path.stem == latest:  # its last line may be half written
                new = new[: new.rfind(b"\n") + 1]
            read_to[path] = read_to.get(path, 0) + len(new)
            for line in new.splitlines():
                yield from (LogLine(path.stem, text) for text in readable(line.decode(errors="replace")))
        if not more_may_come:
            return
        time.sleep(_POLL)


def _may_print_more(run: BatchRun, name: str) -> bool:
    task = read_run(run.repo, run.id).task(name)
    is_to_come = task.state in (TaskState.PLANNED, TaskState.PARKED) and not (task.awaits_merge or task.held)
    return run.is_live and (task.state in AT_WORK or is_to_come)
