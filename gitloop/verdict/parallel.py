"""Verdicts on many items. Those that the cache lacks are shared among the cores."""

import os
from collections.abc import Sequence
from itertools import filterfalse, islice

from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address
from gitloop.verdict.judge import Judge
from gitloop.verdict.result import ItemVerdict, NodeVerdict

_ITEMS_WORTH_A_PROCESS, _MOST_PROCESSES, _CHUNKS = 16, 8, 200
_worker_judge: list[Judge] = []


def verdicts(judge: Judge, addresses: Sequence[Address]) -> list[ItemVerdict]:
    found = {address: judge.cached_verdict(address) for address in addresses}
    missing = [address for address, verdict in found.items() if verdict is None]
    cores = min(os.cpu_count() or 1, _MOST_PROCESSES)
    costly = list(islice(filterfalse(judge.change.landed, missing), cores * _ITEMS_WORTH_A_PROCESS))
    processes = len(costly) // _ITEMS_WORTH_A_PROCESS
    if processes > 1:
        # One is judged here, so that the others inherit what it imports and compiles.
        found[costly[0]] = judge.verdict(costly[0])
        missing.remove(costly[0])
        found.update(zip(missing, _in_parallel(judge, missing, processes), strict=True))
    return [found[address] or judge.verdict(address) for address in addresses]


def _in_parallel(judge: Judge, addresses: Sequence[Address], processes: int) -> list[ItemVerdict | None]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    shared: dict[NodeVerdict, NodeVerdict] = {}  # most nodes stand alike in most items, and are kept once
    try:
        with ProcessPoolExecutor(
            processes, get_context("fork"), _start_worker, (judge, judge.snapshot.repo.scratch_dir)
        ) as pool:
            judged = pool.map(_verdict, addresses, chunksize=1 + len(addresses) // _CHUNKS)
            return [v and v._replace(nodes=tuple(shared.setdefault(n, n) for n in v.nodes)) for v in judged]
    except (BrokenExecutor, OSError):
        return [None] * len(addresses)  # an agent's sandbox may allow no semaphore


def _start_worker(judge: Judge, scratch: str) -> None:
    """A process needs pipes to git of its own. Its scratch files go where its parent will remove them."""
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
    tempfile.tempdir, repo = scratch, judge.snapshot.repo
    _worker_judge.append(
        judge.through(Repository(repo.root, repo.git_dir, repo.common_dir, bare=repo.bare, env=repo.env))
    )


def _verdict(address: Address) -> ItemVerdict | None:
    """None leaves an item to the parent, which will meet the same error and say it."""
    try:
        return _worker_judge[0].verdict(address)
    except (GitloopError, OSError):
        return None
