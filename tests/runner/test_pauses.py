"""A run that stops at no cost: the agent is unavailable, or has a question."""

import pytest

from gitloop.actions.task_notes import note_answer
from gitloop.actions.workspace import Workspace
from gitloop.agents.calls import Answer
from gitloop.git.repository import Repository
from gitloop.runner.availability import why_unavailable
from gitloop.runner.questions import question_in
from gitloop.trust.layout import Address
from tests.runner.test_flows import WRITES, finished, scripted
from tests.runner.test_loops import CODES, governed, rescript
from tests.support.batches import BatchRepo, task
from tests.support.flows import SHORT, Poem, page


def test_an_agent_that_says_it_is_at_a_limit_is_unavailable_whatever_it_changed():
    refusal = why_unavailable(Answer("", None, "log", None, unavailable="the weekly limit"), changed=True)
    assert refusal.finding.rule == "agent-unavailable" and "the weekly limit" in refusal.finding.message


def test_an_exit_with_no_work_done_costs_no_attempt_however_often(sandbox):
    repo = governed(sandbox, "echo x > .coverage; echo Signed out >&2; exit 1", hooks=False)
    repo.gitloop("start", "login", "--loop", "adhoc", "--yes")
    for _ in range(4):
        reply = repo.json("run", code=1)
        assert (reply["findings"][0]["rule"], reply["agentRuns"], reply["pointer"]) == ("agent-unavailable", 1, "work")
    assert "Signed out" in reply["findings"][0]["message"]
    rescript(sandbox, CODES)
    assert repo.json("run", code=0)["pointer"] == "review"


def test_work_from_before_a_limit_is_kept_and_an_agent_that_adds_nothing_is_not_idle(sandbox):
    repo = Poem.started(sandbox, agent=scripted(f"{WRITES}exit 1"))
    assert repo.json("run", code=1)["findings"][0]["rule"] == "agent-unavailable"
    repo.script(scripted("true", "exit 1"))
    assert repo.json("run", code=1)["findings"][0]["rule"] == "agent-unavailable"
    assert finished(repo) == ["forge:draft", "quench:draft"] and repo.git("show", "HEAD:poems/fog.md").out == SHORT
    repo.script(scripted("exit 1"))
    assert repo.json("run", code=0)["pointer"] == "human-approval"


def test_an_appraiser_that_is_unavailable_ends_the_other_seats(sandbox, children):
    second_fails = "[ $GITLOOP_SEAT = 1 ] || { until [ -s ~/alive ]; do sleep 0.05; done; echo Overloaded; exit 1; }"
    two = {".gitloop/artefacts/poem/definition.md": page(name="p", file_patterns=["poems/**"], appraisers={"count": 2})}
    repo = Poem.started(sandbox, files=two, agent=scripted(appraise=f"{second_fails}\n{children.HANG}"))
    (finding,) = repo.json("run", code=1)["findings"]
    assert finding["rule"] == "agent-unavailable" and "Overloaded" in finding["message"]
    children.await_end()


@pytest.mark.parametrize(
    ("text", "changed", "question"),
    [
        ("Half is done.\nQUESTION: Gross or net?", True, "Gross or net?"),
        ("**QUESTION:** Which?\n\n- Gross\n- Net\n", True, "Which?\n\n- Gross\n- Net"),
        ("I read it.\n\nGross\nor net?\n", False, "Gross\nor net?"),
        ("Done. Shall I add tests too?", True, ""),
        ("QUESTION: Gross or net?\n\nIt was answered, and all is done.", True, ""),
        ("Done.\nQUESTION: none", True, ""),
        ("Is it there?\n\nIt is.", False, ""),
    ],
)
def test_a_question_ends_the_answer(text, changed, question):
    assert question_in(text, changed=changed) == question


def test_a_question_keeps_the_edits_and_its_answer_reaches_both_agents_and_the_signer(sandbox):
    asks = 'grep -q "Always net" ~/prompt-a || { echo a > a.txt; echo "QUESTION: Gross or net?"; }'
    project = BatchRepo.of(sandbox, task("a", does=asks, difficulty="medium", blastRadius="medium"), hooks=True)
    row = project.start(code=None)["a"]
    assert "Gross or net?" in row["note"] and row["promoted"] == ""
    assert "`QUESTION: ...`" in project.home.joinpath("prompt-a").read_text()
    worktree = project.worktree("a")
    with Repository.discover(str(worktree.path), sandbox.env) as repo:
        note_answer(Workspace(repo), Address("a"), "a", "Always net.")
    assert worktree.json("run", code=0)["pointer"] == "human-approval"
    assert [call.split("/")[1] for call in project.calls] == ["forge", "forge", "appraise"]
    assert "Gross or net?\n  The answer: Always net." in project.home.joinpath("prompt-a").read_text()
    assert worktree.git("show", "HEAD:a.txt").out == "a\n" and not worktree.git("status", "--porcelain").out
    said = worktree.gitloop("approve", "--yes").text
    assert "the agent asked: Gross or net?\n  answer (unsigned): Always net." in said
