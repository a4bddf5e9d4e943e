"""Where a cycle goes next. Pure, and it gives the reason for the branch that it took."""

from collections.abc import Sequence
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.loops.cycles.model import APPRAISE, ASSAY, FORGE, HUMAN, QUENCH, Settings, base_of
from gitloop.verdict.cycles.feedback import ANSWERED, NEEDS_FORGE, FeedbackState

DONE, BLOCKED = "done", "blocked"


class Route(NamedTuple):
    stage: str
    """A stage, DONE or BLOCKED."""
    reason: str
    at_cap: bool = False
    """Only a person's extend, accept or stop leads on."""


class FinishedStage(NamedTuple):
    """A finished stage, and the digest of the artefacts that it left."""

    stage: str
    digest: str = ""


class FeedbackSummary(NamedTuple):
    """A feedback item, as far as routing goes."""

    state: FeedbackState
    source: str


def route(
    stages: Sequence[str],
    history: Sequence[FinishedStage],
    feedback: Sequence[FeedbackSummary],
    settings: Settings,
    digest: str = "",
) -> Route:
    """`history` and `feedback` are this cycle's alone. `digest` is that of the artefacts as they are now."""
    _require_listed(stages, history)
    human = next((stage for stage in stages if base_of(stage) == HUMAN), f"{HUMAN}:{settings.cycle}")
    done = passes(stages, history)
    if not done:
        ran = {entry.stage for entry in history}
        assays = [stage for stage in stages if base_of(stage) == ASSAY and stage not in ran]
        if assays:
            return Route(assays[0], "assay runs once, before the first forge")
        return Route(first_forge(stages), f"pass 1 of {settings.max_iterations}")

    last = base_of(history[-1].stage)
    listed = [*stages, human] if settings.always_human and human not in stages else stages
    due = _due(listed, history, digest)
    if last == FORGE and due:
        return due
    unanswered = sum(item.state in NEEDS_FORGE for item in feedback)
    if unanswered:
        said = "1 feedback item is open" if unanswered == 1 else f"{unanswered} feedback items are open"
        if settings.always_human and last == APPRAISE:
            return Route(human, f"{said}, and a person sees each appraised pass")
        if done < settings.max_iterations:
            return Route(first_forge(stages), f"pass {done + 1} of {settings.max_iterations}: {said}")
        said += f" after {done} pass{'es' if done > 1 else ''}, which is the limit"
        return Route(human if settings.deadlock_human else BLOCKED, said, at_cap=True)
    if due:
        return due

    answered = [item for item in feedback if item.state in ANSWERED]
    if answered:
        # Another tool's file may give forge as a source, and forge settles nothing.
        source = answered[0].source
        settles = source in stages and base_of(source) not in (ASSAY, FORGE)
        return Route(source if settles else human, "its feedback has an answer to settle")
    if any(item.state is FeedbackState.DEADLOCKED for item in feedback):
        return Route(human, "a deadlocked item needs a person")
    return Route(DONE, "every stage has run, and no feedback is live")


def first_forge(stages: Sequence[str]) -> str:
    return next(stage for stage in stages if base_of(stage) == FORGE)


def passes(stages: Sequence[str], history: Sequence[FinishedStage]) -> int:
    """A pass is one round of the list, however many forges that has."""
    forge = first_forge(stages)
    return sum(entry.stage == forge for entry in history)


def _due(stages: Sequence[str], history: Sequence[FinishedStage], digest: str) -> Route | None:
    """The next stage of this pass that has not seen the artefacts as they are."""
    order = _from([stage for stage in stages if base_of(stage) != ASSAY], first_forge(stages))
    this_pass = {entry.stage for entry in _since(history, order[0])} | {order[0]}
    forges = [stage for stage in order if base_of(stage) == FORGE]
    if not this_pass.issuperset(forges):
        return Route(next(stage for stage in order if stage not in this_pass), "it is next on the list")
    reviews = _since(history, forges[-1])
    fresh = {entry.stage for entry in reviews if entry.digest == digest}
    waiting = [stage for stage in _from(order, forges[-1]) if stage not in fresh and stage not in forges]
    if waiting and reviews and reviews[-1].digest != digest:
        return Route(min(waiting, key=lambda stage: base_of(stage) != QUENCH), "the artefacts changed after review")
    return Route(waiting[0], "it is next on the list") if waiting else None


def _from(stages: list[str], first: str) -> list[str]:
    return stages[stages.index(first) :] + stages[: stages.index(first)]


def _since(history: Sequence[FinishedStage], stage: str) -> Sequence[FinishedStage]:
    return history[max(index for index, entry in enumerate(history) if entry.stage == stage) + 1 :]


def _require_listed(stages: Sequence[str], history: Sequence[FinishedStage]) -> None:
    for entry in history:
        if entry.stage not in stages and base_of(entry.stage) != HUMAN:
            hint = "list the stage in the cycle again, or a person ends it with `gitloop cycle accept --reason TEXT`"
            raise InputError(
                "bad-history", f"the history has `{entry.stage}`, which the cycle does not list", hint=hint
            )
