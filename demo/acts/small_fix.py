"""A one-line fix costs one gitloop command."""

from demo.stage import Stage


def play(stage: Stage) -> None:
    stage.edit("README.md", "Teh", "The")
    stage.alice("git add README.md && git commit -q -m 'Mend a typo'", status=1, says="[no-work-item]")
    stage.alice("gitloop signoff -m 'Mend a typo' --yes", says="README.md")
    stage.alice("git commit -q -m 'Mend a typo'")
    stage.agent("make check", says="the merge rule passes")
