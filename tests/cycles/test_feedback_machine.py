"""The feedback state machine, against the table that specifies it."""

from itertools import product

import pytest

from gitloop.verdict.cycles.feedback import (
    Feedback,
    FeedbackMove,
    NewFeedback,
    duplicate_of,
    reconcile,
    why_illegal,
    why_not_moved,
    why_not_raised,
)
from gitloop.verdict.cycles.feedback import FeedbackState as State
from tests.support.flows import SHORT, Poem

SOURCES = ("quench:c", "appraise:c", "human-appraise:c")
CALLERS = (*SOURCES, "forge:c", "forge:x", "quench:x", "appraise:x", "human-appraise:x", "assay:c", "sort", "")
SETTLE = {"resolved", "rejected"}
# What each column may do: forge, forge on an appraiser's item, the stage that raised the item, and any person.
TABLE = {
    "open": ({"actioned"}, {"wont-fix"}, set(), set()),
    "actioned": (set(), set(), SETTLE, SETTLE),
    "wont-fix": (set(), set(), SETTLE, SETTLE),
    "rejected": ({"actioned"}, {"wont-fix"}, set(), set()),
    "resolved": (set(), set(), set(), set()),
    "deadlocked": (set(), set(), set(), SETTLE),
}


def allowed(state, caller, source):
    forge = caller.startswith("forge:")
    columns = (forge, forge and source == "appraise:c", caller == source, caller.startswith("human-appraise:"))
    return {target for applies, targets in zip(columns, TABLE[state], strict=True) if applies for target in targets}


def item(*moves, source="appraise:c", tag="law:vivid", file="a.md", text="dull"):
    """The moves are oldest first, each `STATE STAGE [REASON]`."""
    parts = [move.split() for move in (f"open {source}", *moves)]
    history = [
        FeedbackMove(State(state), stage, "c", "2026-05-24T10:00:00.000Z", *reason) for state, stage, *reason in parts
    ]
    return Feedback(text, file, tag, text, source, tuple(reversed(history)))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("state", TABLE)
def test_every_caller_has_the_moves_of_the_table(state, source):
    for caller, reason in product(CALLERS, ("Because", "", " \n")):
        wanted = allowed(state, caller, source) - (set() if reason.strip() else {"rejected", "wont-fix"})
        moves = {target for target in State if why_not_moved(source, State(state), caller, target, reason) is None}
        assert moves == wanted, (caller, reason)


def test_each_stage_raises_only_its_own_tags():
    tags = ("law:short", "law:short:lines", "human", "law:", "law: ", "law", "validation", "system:x", "")
    laws = {"law:short", "law:short:lines"}
    gates = {"forge": set(), "assay": set(), "sort": set(), "quench": laws, "appraise": laws}
    for base, wanted in {**gates, "human-appraise": {"human"}}.items():
        assert {tag for tag in tags if why_not_raised(f"{base}:c", tag) is None} == wanted, base


@pytest.mark.parametrize(
    ("moves", "fault"),
    [
        (["wont-fix forge:c Style", "rejected appraise:c No", "actioned forge:c", "resolved appraise:c"], None),
        (["deadlocked sort Stuck", "resolved human-appraise:c"], None),
        (["deadlocked sort Stuck", "resolved appraise:c"], "a person decides"),
        (["resolved appraise:c"], "forge answers it first"),
        (["wont-fix forge:c"], "needs a reason"),
        (["actioned forge:c", "resolved quench:c"], "only appraise:c"),
        (["actioned forge:c", "resolved appraise:c", "rejected human-appraise:c No"], "final"),
    ],
)
def test_a_stored_history_is_held_to_the_same_table(moves, fault):
    why = why_illegal(item(*moves))
    assert fault in why if fault else why is None


def test_an_item_starts_open_with_no_reason_and_a_tag_of_its_stage():
    for first in (FeedbackMove("open", "appraise:c", "c", "", "Why"), FeedbackMove("actioned", "appraise:c", "c", "")):
        assert "starts open" in why_illegal(Feedback("1", "a.md", "law:vivid", "dull", "appraise:c", (first,)))
    assert "needs a tag" in why_illegal(item(tag="human"))


def test_a_duplicate_has_the_very_file_tag_and_text_whatever_its_source():
    live = [item(text="other"), item("actioned forge:c", source="quench:c"), item()]
    assert duplicate_of(NewFeedback("a.md", "law:vivid", "dull"), live) is live[1]
    for near in (("b.md", "law:vivid", "dull"), ("a.md", "law:short", "dull"), ("a.md", "law:vivid", "Dull")):
        assert duplicate_of(NewFeedback(*near), live) is None


def test_a_review_settles_its_own_answered_items_and_files_only_what_is_new():
    same, moved, gone = (item("actioned forge:c", file=name, text=name) for name in ("same", "moved", "gone"))
    foreign, waiting = item("actioned forge:c", source="quench:c", text="foreign"), item(text="waiting")
    found = [("same", "same"), ("moved", "a line lower"), ("moved", "more"), ("moved", "more"), ("a.md", "waiting")]
    remarks = [NewFeedback(file, "law:vivid", text) for file, text in found]

    verdicts, new = reconcile(remarks, [same, moved, gone, foreign, waiting], "appraise:c")

    assert verdicts == [
        (same, "rejected", "it is still reported"),
        (moved, "rejected", "a line lower"),
        (gone, "resolved", ""),
    ]
    assert new == [NewFeedback("moved", "law:vivid", "more")]


def test_a_repeat_leaves_a_live_item_alone_and_follows_a_resolved_one(sandbox):
    poem = Poem.started(sandbox, stages=["forge", "appraise"])
    add = ("feedback", "add", "--file", "poems/fog.md", "--tag", "law:vivid", "--text", "Dull")
    assert "forge cannot add feedback" in poem.gitloop(*add, code=1).text
    poem.forge(SHORT)
    first = poem.json(*add)["id"]
    poem.complete()
    poem.forge("grey\n")
    assert poem.json(*add)["id"] == first
    poem.gitloop("feedback", "resolve", first)
    assert poem.json(*add)["id"] != first
    assert [one["state"] for one in poem.feedback] == ["resolved", "open"]
