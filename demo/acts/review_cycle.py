"""A review cycle fails, reworks and converges."""

import shutil

from demo import scripted_agent
from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.alice("gitloop flow add code-change --test 'python -B -m doctest prices.py'")
    stage.alice("git add .gitloop && gitloop signoff -m 'Add a flow' --yes && git commit -q -m 'Add a flow'")
    stage.say("The author and the reviewer are scripted (demo/scripted_agent.py). No model runs; the tests do.")
    shutil.copy(scripted_agent.__file__, stage.home)
    stage.write(".git/gitloop/local.yaml", "agent: [python, ../home/scripted_agent.py]\n")
    stage.alice("gitloop start discount --flow code-change --goal 'Discount a price, to the nearest cent' --yes")
    stage.say("The first pass fails the tests, the second fails the review, and the third converges.")
    stage.agent("gitloop run", says="pass 3 of 4")
    stage.agent("gitloop feedback list --state resolved", says=scripted_agent.OBJECTION)
    stage.agent("git log --reverse --format=%s main..", says="quench:code: 1 finding")
    stage.say("The last word is Alice's.")
    stage.alice("gitloop approve --yes", says="discount: complete")
    stage.alice("git commit -q -m 'Approve the discount' && git switch -q main && gitloop land discount")
