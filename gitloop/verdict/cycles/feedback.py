"""The feedback state machine. Pure: who may raise an item, and who may move it where."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from gitloop.limits import FEEDBACK_CHARACTERS
from gitloop.loops.cycles.model import APPRAISE, FORGE, HUMAN, QUENCH, base_of


class FeedbackState(StrEnum):
    OPEN = "open"
    ACTIONED = "actioned"
    WONT_FIX = "wont-fix"
    REJECTED = "rejected"
    RESOLVED = "resolved"
    DEADLOCKED = "deadlocked"
    """Older files have it. Nothing writes it, and only a person moves an item out of it."""


HUMAN_TAG = "human"
NEEDS_FORGE = (FeedbackState.OPEN, FeedbackState.REJECTED)
ANSWERED = (FeedbackState.ACTIONED, FeedbackState.WONT_FIX)
STATES = (
    FeedbackState.OPEN,
    FeedbackState.ACTIONED,
    FeedbackState.WONT_FIX,
    FeedbackState.REJECTED,
    FeedbackState.RESOLVED,
)
"""Those that gitloop writes."""


class FeedbackMove(NamedTuple):
    state: FeedbackState
    stage: str
    cycle: str
    timestamp: str
    reason: str = ""


@dataclass(frozen=True)
class Feedback:
    id: str
    file: str
    tag: str
    text: str
    source: str
    history: tuple[FeedbackMove, ...]
    """Newest first."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Keys that another tool wrote. They survive a rewrite."""
    line: int = field(default=0, compare=False)

    @property
    def state(self) -> FeedbackState:
        return self.history[0].state

    @property
    def cycle(self) -> str:
        return self.history[-1].cycle

    def after(self, move: FeedbackMove) -> "Feedback":
        return replace(self, history=(move, *self.history))


class NewFeedback(NamedTuple):
    """What a validator or an appraiser found, before it is filed."""

    file: str
    tag: str
    text: str


def why_not_raised(stage: str, tag: str) -> str | None:
    base = base_of(stage)
    if base == HUMAN:
        return None if tag == HUMAN_TAG else "a person's feedback has the tag `human`"
    if base not in (QUENCH, APPRAISE):
        return f"{base} cannot add feedback"
    if not (tag.startswith("law:") and tag.removeprefix("law:").strip()):
        return f"feedback from {base} needs a tag such as `law:NAME`"
    return None


def why_not_moved(source: str, state: FeedbackState, stage: str, target: FeedbackState, reason: str) -> str | None:
    """Why a stage may not take an item, raised by `source`, from `state` to `target`."""
    if state is FeedbackState.RESOLVED:
        return "it is resolved, and that is final"
    if base_of(stage) == FORGE:
        why = _why_not_answered(source, state, target)
    else:
        why = _why_not_settled(source, state, stage, target)
    if why is None and target in (FeedbackState.REJECTED, FeedbackState.WONT_FIX) and not reason.strip():
        return f"{target} needs a reason"
    return why


def _why_not_answered(source: str, state: FeedbackState, target: FeedbackState) -> str | None:
    if target not in ANSWERED:
        return "forge only actions an item, or declines it"
    if target is FeedbackState.WONT_FIX and base_of(source) != APPRAISE:
        return f"only an appraiser's item can be declined, and this one is from {source}"
    if state not in NEEDS_FORGE:
        return f"it is {state}, and forge answers only open and rejected items"
    return None


def _why_not_settled(source: str, state: FeedbackState, stage: str, target: FeedbackState) -> str | None:
    base = base_of(stage)
    if base not in (QUENCH, APPRAISE, HUMAN) or target not in (FeedbackState.RESOLVED, FeedbackState.REJECTED):
        return f"{base} cannot mark an item {target}"
    if state is FeedbackState.DEADLOCKED:
        return None if base == HUMAN else f"it is {state}, so a person decides it first"
    if state not in ANSWERED:
        return f"it is {state}, so forge answers it first"
    if base != HUMAN and stage != source:
        return f"only {source}, which raised it, or a person settles it"
    return None


def why_illegal(item: Feedback, known: int = 0) -> str | None:
    """What is wrong with an item's history, beyond its oldest `known` moves."""
    moves = item.history[::-1]
    # What led to a deadlock followed older rules. An item that is known already cannot come by one.
    known = known or max(
        (depth for depth, move in enumerate(moves, start=1) if move.state is FeedbackState.DEADLOCKED), default=0
    )
    if not known:
        if (moves[0].state, moves[0].stage, moves[0].reason) != (FeedbackState.OPEN, item.source, ""):
            return "an item starts open, at the stage that raised it, with no reason"
        if why := why_not_raised(item.source, item.tag):
            return why
    for before, move in zip(moves[max(known, 1) - 1 :], moves[max(known, 1) :], strict=False):
        if why := why_not_moved(item.source, before.state, move.stage, move.state, move.reason):
            return f"{move.stage} marked it {move.state}, but {why}"
    return None


def duplicate_of(remark: NewFeedback, unresolved: Iterable[Feedback]) -> Feedback | None:
    return next((item for item in unresolved if (item.file, item.tag, item.text) == remark), None)


def reconcile(
    remarks: Sequence[NewFeedback], unresolved: Sequence[Feedback], stage: str
) -> tuple[list[tuple[Feedback, FeedbackState, str]], list[NewFeedback]]:
    """A review's verdict on each answered item of its own, with the reason, and the remarks that are new.

    An item is still there if it is reported word for word, or else if its file still breaks its law: line numbers
    and timings change from one run to the next.
    """
    known = {NewFeedback(item.file, item.tag, item.text) for item in unresolved}
    reported = dict.fromkeys(remarks)
    fresh: dict[tuple[str, str], list[NewFeedback]] = defaultdict(list)
    for remark in reversed(reported):
        if remark not in known:
            fresh[remark.file, remark.tag].append(remark)
    verdicts = []
    for item in (item for item in unresolved if item.source == stage and item.state in ANSWERED):
        if (item.file, item.tag, item.text) in reported:
            verdicts.append((item, FeedbackState.REJECTED, "it is still reported"))
        elif others := fresh[item.file, item.tag]:
            verdicts.append((item, FeedbackState.REJECTED, others.pop().text))
        else:
            verdicts.append((item, FeedbackState.RESOLVED, ""))
    unpaired = {remark for others in fresh.values() for remark in others}
    return verdicts, [remark for remark in reported if remark in unpaired]


def storable(text: str) -> str:
    """Cut to the limit. Of a long report, the start and the end say most."""
    text = text.strip().replace("\r\n", "\n").encode(errors="replace").decode()
    half = FEEDBACK_CHARACTERS // 2 - 3
    return text if len(text) <= FEEDBACK_CHARACTERS else f"{text[:half]}\n[…]\n{text[-half:]}"
