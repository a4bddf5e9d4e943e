"""A batch of tasks whose agents only sleep, against the sleeping alone."""

import shutil
import time

from tests.benchmarks.timing import Trial
from tests.support.batches import PHRASE, BatchRepo, task

TASKS, AT_ONCE, SECONDS = 8, 4, 5


def side_by_side(sandbox):
    return _trial(sandbox, [_sleeper(number) for number in range(TASKS)], TASKS / AT_ONCE)


def chain(sandbox):
    tasks = [_sleeper(number, declaredBlockers=[f"t{number - 1}"] if number else []) for number in range(TASKS)]
    return _trial(sandbox, tasks, TASKS, "--ahead")


def _sleeper(number, **fields):
    name = f"t{number}"
    return task(name, does=f"sleep {SECONDS}; echo {name} > {name}.txt", **fields)


def _trial(sandbox, tasks, turns, *options):
    project = BatchRepo.of(sandbox, *tasks, hooks=True)

    def set_last_run_aside(number):
        for branch in project.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/work").out.split():
            project.git("branch", "-m", branch, f"run-{number}/{branch}")
        shutil.rmtree(project.path / ".git/gitloop/runs", ignore_errors=True)

    def run():
        said = project.run(
            "gitloop", "batch", "start", *project.source, "--confirm", PHRASE, "--max", AT_ONCE, *options
        ).out
        assert said.count("ready for review") == TASKS

    return Trial(run, lambda: time.sleep(SECONDS * turns), set_last_run_aside)
