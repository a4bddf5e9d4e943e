"""A batch of four tasks runs in two waves."""

import shutil

from demo import scripted_worker
from demo.stage import Stage

TASKS = """
    tasks:
      - {id: tax, title: Add tax, kind: feature, filesToTouch: [tax.py], difficulty: low, blastRadius: high,
         goal: ["python -c 'import tax; assert tax.taxed(100) == 120'"]}
      - {id: total, title: Total a basket, filesToTouch: [total.py], declaredBlockers: [tax], difficulty: medium,
         blastRadius: medium, goal: ["python -c 'import total; assert total.total([40, 60]) == 120'"]}
      - {id: hours, title: Opening hours, kind: feature, filesToTouch: [hours.py], symbols: [OPEN], difficulty: low,
         blastRadius: medium, goal: ["python -c 'from hours import OPEN'"]}
      - {id: sundays, title: Close on Sundays, kind: fix, filesToTouch: [hours.py], symbols: [SUNDAYS],
         difficulty: low, blastRadius: low, goal: ["python -c 'from hours import OPEN, SUNDAYS'"]}
"""


def play(stage: Stage) -> None:
    stage.say("The agents are scripted (demo/scripted_worker.py). Each task gets a worktree and a branch.")
    shutil.copy(scripted_worker.__file__, stage.home)
    stage.write(".git/gitloop/local.yaml", "agent: [sh, -c, 'python ~/scripted_worker.py']\n")
    stage.write("../home/tasks.yaml", TASKS)
    stage.alice("gitloop batch start --tasks ~/tasks.yaml --confirm 'yes, forge them'", says="4 tasks, 2 waves")
    stage.say("The second wave waits until the first is on main, and nothing gets there without Alice.")
    stage.agent("gitloop land tax", status=1, says="[unapproved-change]")
    land(stage, "tax", "hours")
    stage.alice("gitloop batch resume", says="2 pr-open")
    land(stage, "total", "sundays")
    stage.alice("gitloop batch resume && gitloop batch clean", says="4 done")


def land(stage: Stage, *tasks: str) -> None:
    for task in tasks:
        stage.alice(f"cd ../shop-batch-*/wt-{task} && gitloop approve --yes && git commit -qm Approve && gitloop land")
