"""What whoever takes a stage needs to know. `next` shows it, and the runner puts it in a prompt."""

from typing import NamedTuple

from gitloop.loops.cycles.model import APPRAISE, FORGE, HUMAN, Law, base_of
from gitloop.verdict.cycles.feedback import ANSWERED, Feedback
from gitloop.verdict.cycles.status import CycleStatus


class Briefing(NamedTuple):
    cycle: str
    stage: str
    reason: str
    passes: int
    limit: int
    patterns: tuple[str, ...]
    artefacts: list[str]
    laws: tuple[Law, ...]
    feedback: list[Feedback]
    """The items that this stage has to answer, to settle or to decide on."""


def briefing(status: CycleStatus) -> Briefing:
    stage, reason, at_cap = status.route
    base, kind = base_of(stage), status.cycle.output
    if base == FORGE:
        feedback = status.awaiting_forge
    elif base == HUMAN or at_cap:
        feedback = status.unresolved
    else:
        feedback = [item for item in status.unresolved if item.source == stage and item.state in ANSWERED]
    return Briefing(
        cycle=status.cycle.id,
        stage=stage,
        reason=reason,
        passes=status.passes,
        limit=status.limit,
        patterns=kind.patterns.written,
        artefacts=[step.path for step in status.outputs],
        laws=kind.laws if base in (FORGE, APPRAISE, HUMAN) else (),
        feedback=feedback,
    )
