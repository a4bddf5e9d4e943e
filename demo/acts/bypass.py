"""A --no-verify commit is caught by `make check`."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.agent("git commit -q --no-verify -am 'Follow the design'")
    stage.say("The hook did not run, and the tests pass. CI recomputes the verdict from the commit.")
    stage.agent("make check", status=2, says="has not passed design-approval")
