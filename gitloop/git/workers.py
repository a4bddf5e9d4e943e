"""Shares work on one repository among the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from gitloop.errors import GitloopError
from gitloop.git.repository import Repository

Job = TypeVar("Job")
Result = TypeVar("Result")
_MOST_PROCESSES, _MOST_CHUNKS = 8, 200
_work: list[Callable[[Any], Any]] = []


def cores() -> int:
    return min(os.cpu_count() or 1, _MOST_PROCESSES)


def in_parallel(
    repo: Repository, prepare: Callable[[Repository], Callable[[Job], Result]], jobs: Sequence[Job], processes: int
) -> Iterator[tuple[Job, Result]]:
    """Each process is a fork, and calls `prepare` with pipes to git of its own.

    A job that fails is left out. The caller then does it, meets the same error, and says it.
    """
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    try:
        with ProcessPoolExecutor(processes, get_context("fork"), _start, (repo, repo.scratch_dir, prepare)) as pool:
            results = pool.map(_do, jobs, chunksize=1 + len(jobs) // _MOST_CHUNKS)
            yield from ((job, result) for job, result in zip(jobs, results, strict=True) if result is not None)
    except (BrokenExecutor, OSError):
        return  # an agent's sandbox may allow no semaphore


def _start(repo: Repository, scratch: str, prepare: Callable[[Repository], Callable[[Any], Any]]) -> None:
    """Its scratch files go where its parent will remove them."""
    import signal
    import tempfile
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch
    _work.append(prepare(Repository(repo.root, repo.git_dir, repo.common_dir, bare=repo.bare, env=repo.env)))


def _do(job: object) -> Any:
    try:
        return _work[0](job)
    except (GitloopError, OSError):
        return None
