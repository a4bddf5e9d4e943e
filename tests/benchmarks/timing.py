"""Times commands in turn, so that a busy machine slows them all alike."""

import resource
import sys
from collections.abc import Callable, Mapping
from statistics import median
from time import perf_counter
from typing import NamedTuple

# A child's peak starts at its parent's size, so a small parent starts the command.
PEAK = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(code)
"""
UNDER_PEAK = (sys.executable, "-S", "-c", PEAK)
"""A command that follows these words ends its stderr with its peak memory, in KiB."""


class Trial(NamedTuple):
    """`before` runs ahead of each round, untimed, and is given its number. A command may return its peak memory."""

    subject: Callable[[], object]
    baseline: Callable[[], object]
    before: Callable[[int], object] = lambda number: None
    beside: Mapping[str, Callable[[], object]] = {}


class Cost(NamedTuple):
    """In seconds and KiB. `cpu` counts child processes too, and changes less than `wall` with the machine's load."""

    wall: float
    cpu: float
    memory: int


def medians(trial, samples, warm_ups):
    """The subject's cost, the baseline's, and those of the commands beside them."""
    commands = [(run, []) for run in (trial.subject, trial.baseline, *trial.beside.values())]
    for number in range(warm_ups + samples):
        trial.before(number)
        # Whichever goes first pays for what `before` left cold, so they take turns.
        first = number % len(commands)
        for run, costs in commands[first:] + commands[:first]:
            wall, cpu = perf_counter(), cpu_time()
            peak = run()
            costs.append(Cost(perf_counter() - wall, cpu_time() - cpu, peak if isinstance(peak, int) else 0))
    return [Cost(*map(median, zip(*costs[warm_ups:], strict=True))) for _, costs in commands]


def cpu_time():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
