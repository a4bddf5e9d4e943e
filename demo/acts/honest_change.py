"""An honest change passes, and lands."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.say("Without those two commits the design is what Alice saw, so her approval holds again.")
    stage.agent("git reset -q --hard HEAD~2")
    stage.edit("docs/specs/lockout/tasks.md", "[ ]", "[x]")
    stage.agent("gitloop complete", says="is at verification")
    stage.edit("docs/specs/lockout/testing-plan.md", "Not yet executed.", "Both rows passed.")
    stage.agent("gitloop complete", says="is at human-approval")
    stage.alice("gitloop approve --yes", says="lockout: complete")
    stage.alice("git commit -q -m 'Approve the lockout'")
    stage.agent("make check", says="the merge rule passes")
    stage.alice("git switch -q main && git merge -q --no-ff --no-edit work/lockout")
    stage.alice("gitloop status", says="landed")
