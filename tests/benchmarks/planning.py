"""How planning grows with the number of tasks. It is timed in the process, so that start-up hides nothing."""

from gitloop.batch.model import GRADES, Amendments, Gathered, Options, Task
from gitloop.batch.planning.planner import make_plan
from gitloop.report.battle_plan import battle_plan_rows
from gitloop.trust.policy import Policy
from tests.benchmarks.timing import Trial

# One small plan fits in a time slice, so a busy machine would slow the large one alone.
REPEATS = 10


def disjoint_growth(sandbox):
    return Trial(_planning(1000, shared=()), _planning(100, shared=()))


def one_file_growth(sandbox):
    return Trial(_planning(1000, shared=("src/app.py",)), _planning(100, shared=("src/app.py",)))


def _planning(count, shared):
    tasks = tuple(
        Task(
            str(n),
            f"Task {n}",
            files=(f"src/package_{n // 10}/module_{n}.py", f"tests/test_{n}.py", *shared),
            symbols=(f"function_{n}",),
            difficulty=GRADES[n % 3],
            blast_radius=GRADES[n // 3 % 3],
            goal=("true",),
        )
        for n in range(count)
    )

    def run():
        for _ in range(REPEATS):
            plan = make_plan(Gathered(tasks), Options(), Amendments(), Policy())
            assert plan.tasks[-1].wave == (count if shared else 1)
            assert len(battle_plan_rows(plan)) > count

    return run
