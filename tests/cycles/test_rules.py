"""The commit rule, the merge rule and `check --run`, as they bear on cycles."""

from dataclasses import replace

import pytest

from gitloop.rules.append_only import shrinkage
from gitloop.verdict.cycles.feedback import Feedback, FeedbackMove
from gitloop.verdict.cycles.work_files import HistoryEntry, dump_feedback, dump_history
from tests.support.flows import COUNT_LINES, FOLDER, LONG, SHORT, Poem

FEEDBACK, HISTORY, TIME = f"{FOLDER}/WORK.feedback.yaml", f"{FOLDER}/WORK.history.yaml", "2026-05-24T10:00:00.000Z"


def item(*moves, name="A", text="too long"):
    history = [FeedbackMove(state, f"{stage}:draft", "draft", TIME) for stage, state in (("quench", "open"), *moves)]
    return Feedback(name, "poems/fog.md", "law:short", text, "quench:draft", tuple(reversed(history)))


ACTIONED = ("forge", "actioned")


@pytest.mark.parametrize(
    ("now", "fault"),
    [
        ([item(ACTIONED)], None),
        ([item(ACTIONED, ("quench", "resolved")), item(name="B")], None),
        ([], "was removed"),
        ([item()], "was rewritten"),
        ([item(ACTIONED, text="fine")], "was rewritten"),
        ([item(ACTIONED, ("forge", "resolved"))], "forge only actions"),
        ([item(ACTIONED, ("appraise", "resolved"))], "which raised it"),
        ([item(ACTIONED, ("quench", "deadlocked"))], "cannot mark an item deadlocked"),
        ([item(ACTIONED), item(("quench", "resolved"), name="B")], "forge answers it first"),
    ],
)
def test_feedback_grows_only_by_legal_moves(now, fault):
    findings = shrinkage(FEEDBACK, dump_feedback([item(ACTIONED)]), dump_feedback(now))
    assert [fault in finding.message for finding in findings] == ([True] if fault else [])


def test_history_is_only_added_to():
    one, two = (HistoryEntry("draft", stage, 1, "Done", TIME, 0, 0) for stage in ("forge:draft", "quench:draft"))
    before = dump_history([one, two])
    assert not shrinkage(HISTORY, before, b"\xef\xbb\xbf" + dump_history([one, two, one]).replace(b"\n", b"\r\n"))
    for now in ([], [one], [two, one], [one, replace(two, comment="Edited")]):
        assert [finding.rule for finding in shrinkage(HISTORY, before, dump_history(now))] == ["illegal-history"]


def test_a_commit_cannot_lose_feedback_and_a_merge_sees_one_that_did(sandbox):
    poem = Poem.started(sandbox, hooks=True)
    poem.commit("Start")
    poem.forge(LONG)
    poem.complete()
    poem.commit("One pass")
    poem.write("src/app.py", "x = 1\n")
    poem.remove(HISTORY)
    poem.write(FEEDBACK, "items: []\n")
    refusal = poem.commit("Forget", code=1).text
    assert all(f"[{rule}]" in refusal for rule in ("code-before-gate", "illegal-feedback", "illegal-history"))

    poem.git("restore", "--source=HEAD", "--staged", "--worktree", "src")
    poem.commit("Forget", "--no-verify")
    poem.forge(SHORT)
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit("Fog", "--no-verify")
    merge = poem.gitloop("check", "--base=main", "--format=json", code=1)
    assert merge.rules == {"illegal-feedback", "illegal-history"}
    assert not any("--source=HEAD " in finding["hint"] for finding in merge.json["findings"])


def test_check_run_takes_no_ones_word_for_the_validators(sandbox):
    poem = Poem.started(sandbox, files={".gitloop/lines.sh": f'[ "$LENIENT" ] && exit 0\n{COUNT_LINES}'})
    poem.forge(LONG)
    poem.gitloop("complete", env={"LENIENT": "1"})
    assert poem.complete() is None
    poem.git("add", "-A")
    poem.gitloop("approve", "--yes")
    poem.commit("Fog")
    poem.gitloop("check", "--base", "main")
    assert "too long" in poem.gitloop("check", "fog", "--run", code=1).text
    poem.write("poems/fog.md", SHORT)
    assert poem.gitloop("check", "--base=main", "--run", "--format=json", code=1).rules == {"validator-failed"}
    poem.write("poems/fog.md", LONG)
    main = poem.head("main")
    assert "too long" in poem.gitloop("land", code=1).text
    assert poem.head("main") == main
