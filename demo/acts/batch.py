"""A batch of four tasks runs through a usage limit and a question, and lands for one review."""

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
    (stage.home / scripted_worker.LIMIT).touch()
    stage.say("With --ahead, a task starts on its blocker's branch. But the agent is at its usage limit.")
    start = "gitloop batch start --tasks ~/tasks.yaml --ahead --confirm 'yes, forge them'"
    stage.alice(start, status=1, says="(paused)")
    stage.say("That cost no attempt. With --watch the run would have waited; here Alice resumes it.")
    (stage.home / scripted_worker.LIMIT).unlink()
    stage.alice("gitloop batch resume", says="Is the shop open on Sundays?")
    stage.alice("gitloop batch retry sundays -m 'It is closed.'", says="next: `gitloop batch review")
    stage.say("All four are ready, and nothing gets to main without Alice. One signature lands them in order.")
    stage.agent("gitloop land total", status=1, says="[unapproved-change]")
    stage.alice("gitloop batch review --land --approve --yes", says="4 done")
    stage.alice("gitloop batch clean", says="removed")
