"""A batch of independent tasks whose agents only sleep, against the sleeping alone."""

import time

from tests.benchmarks.timing import Trial
from tests.support.batches import PHRASE, BatchRepo, task

TASKS, AT_ONCE, SECONDS = 8, 4, 5


def batch_overhead(sandbox):
    names = [f"t{number}" for number in range(TASKS)]
    tasks = [task(name, does=f"sleep {SECONDS}; echo {name} > {name}.txt") for name in names]
    project = BatchRepo.of(sandbox, *tasks, hooks=True)

    def set_last_run_aside(number):
        for branch in project.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/work").out.split():
            project.git("branch", "-m", branch, f"run-{number}/{branch}")

    def run():
        said = project.run("gitloop", "batch", "start", *project.source, "--confirm", PHRASE, "--max", AT_ONCE).out
        assert f"{TASKS} pr-open" in said

    return Trial(run, lambda: time.sleep(SECONDS * TASKS / AT_ONCE), set_last_run_aside)
