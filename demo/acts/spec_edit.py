"""An edit to the spec voids its approval."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.say("The agent loosens the design. That commits, with a notice, so that a reviewer can fetch it.")
    stage.edit("docs/specs/lockout/design.md", "a limit of 5", "a limit of 500")
    stage.agent("git commit -q -am 'Tidy the design'", says="[stale-approval]")
    stage.say("Code is closed again.")
    stage.edit("auth.py", "failures >= 5", "failures >= 500")
    stage.edit("auth.py", "is_locked(5)", "is_locked(500)")
    stage.agent("git commit -q -am 'Follow the design'", status=1, says="[stale-approval]")
