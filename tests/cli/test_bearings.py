"""What a person is told when they ask where things stand."""

import pytest

from gitloop.errors import Refusal
from gitloop.report.text import error_rows
from tests.support.planning import plan, task
from tests.support.sandbox import Repo


def test_status_and_next_on_the_base_branch_point_to_the_items_on_other_branches(repo):
    repo.gitloop("start", "login")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("branch", "work/no-item")
    assert repo.gitloop("status").out.splitlines()[1] == "  login  work/login"
    assert repo.json("status")["otherBranches"] == ["work/login"]
    assert "`git switch work/login`" in repo.gitloop("next", code=2).err
    repo.git("merge", "-q", "work/login")
    assert repo.json("status")["otherBranches"] == []


def test_an_archived_item_is_not_in_flight(repo):
    repo.git("switch", "-qc", "topic")
    for item in ("login", "search"):
        repo.gitloop("start", item)
    assert repo.json("next", code=2)["error"] == "unknown-item"
    repo.gitloop("cleanup", "login", "--yes")
    assert repo.json("next", code=0)["item"] == "search"
    assert repo.gitloop("check", "--all", "--fail-on=block").out.endswith("2 checked, 0 unmet, 1 in progress\n")


def test_check_marks_every_gate_that_was_forced_past(repo):
    repo.gitloop("start", "login")
    repo.gitloop("force", "--to=design", "--reason=A spike", "--yes")
    rows = [" ".join(row.split()) for row in repo.gitloop("check", code=1).out.splitlines() if "forced past" in row]
    assert rows == [
        "wait phase-selection forced past",
        "block requirements-definition forced past; no requirements.md yet",
        "wait requirements-approval forced past; needs a person",
    ]


def test_a_command_given_as_the_agents_name_is_told_where_it_goes(repo):
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    assert "write `agent: [program, argument, …]` in " in repo.gitloop("run", "--agent=./mine.sh", code=2).err
    assert repo.gitloop("run", "--agent=claud", code=2).err.endswith("hint: did you mean `claude`?\n")


def test_quoted_output_does_not_repeat_the_label():
    rows = error_rows(Refusal("base-busy", "main was not moved\nerror: a file is in the way"))
    assert rows == ["gitloop: main was not moved  [base-busy]", "  | error: a file is in the way"]


@pytest.mark.parametrize(("radius", "said"), [("High", "is high"), ("", "is unknown, which counts as high")])
def test_the_depth_floor_calls_no_missing_grade_high(radius, said):
    with pytest.raises(Refusal, match=f"its blast radius {said}"):
        plan(task("1", blast_radius=radius), sets=("1.depth=lite",))


@pytest.mark.parametrize(
    "group", ["", "hooks", "signers", "flow", "agent", "feedback", "memory", "cycle", "batch", "graph"]
)
def test_help_cuts_no_summary_short(sandbox, group):
    text = Repo(sandbox, sandbox.root).gitloop(*group.split(), "--help").out
    assert [row for row in text.splitlines()[1:] if row.endswith("...")] == []
