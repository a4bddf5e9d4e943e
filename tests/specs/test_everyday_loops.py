"""The `spec` and `bugfix` loops, and who may start which loop."""

import json

import pytest

from tests.support.flows import AGENT
from tests.support.proof import every_door_refuses, every_door_takes, slip

SPEC = "docs/specs/door/spec.md"
TEXT = "# Door\n\nR1. It opens.\n\n- [ ] Write `src/door.py` (R1)\n"
TESTS = """tests: ['for t in tests/*.sh; do [ ! -f "$t" ] || sh "$t" || exit; done']"""


def rules_at(repo, item, node):
    return [finding["rule"] for finding in repo.node(item, node)["findings"]]


def test_a_feature_costs_a_person_two_commands_and_leaves_one_document(sandbox):
    repo = sandbox.governed(config=f"defaultLoop: spec\n{TESTS}").be("alice", key=False)
    repo.gitloop("start", "door")
    repo.gitloop("draft")
    assert rules_at(repo, "door", "spec") == ["template-untouched"]
    repo.write(SPEC, TEXT)
    repo.gitloop("complete")
    repo.commit()
    repo.write("src/door.py", "OPEN = True\n")
    assert "[code-before-gate]" in repo.commit(code=1).text

    repo.be("alice").gitloop("approve", "--yes", "-m", "Use oak")
    assert "Use oak" in repo.be("alice", key=False).gitloop("next").out
    assert repo.read(SPEC) == TEXT
    assert repo.json("complete")["result"] == "blocked"
    repo.replace(SPEC, "[ ]", "[x]")
    repo.gitloop("complete")
    slip(repo)
    every_door_refuses(repo, "unapproved-change", "merge")

    repo.be("alice").gitloop("approve", "--yes")
    repo.commit()
    every_door_takes(repo)
    files = repo.git("ls-files", "docs").out.split()
    assert [name for name in files if name.endswith(".md")] == [SPEC]
    assert sum(name.endswith(".sig") for name in files) == 2


def test_run_asks_for_code_even_if_the_spec_has_no_task(sandbox):
    script = 'cat >/dev/null\ncase $GITLOOP_NODE in spec) echo "$SAID" > $GITLOOP_FOLDER/spec.md ;;\n'
    (sandbox.root / "home/agent.sh").write_text(f"{script}*) echo 'x = 1' >> src/app.py ;; esac\n")
    repo = sandbox.governed(config=f"defaultLoop: spec\nagent: {json.dumps(AGENT)}", hooks=False)
    repo.gitloop("start", "door")
    repo.write(SPEC, "It opens [NEEDS CLARIFICATION: which way?]\n")
    assert "[needs-person]" in repo.gitloop("run", code=1).text
    repo.write(SPEC, "It opens inwards.\n")
    assert repo.json("run", code=0)["pointer"] == "spec-approval"
    repo.gitloop("approve", "--yes")
    reply = repo.json("run", code=0)
    assert (reply["pointer"], reply["agentRuns"]) == ("human-approval", 1)


@pytest.fixture
def bug(sandbox):
    repo = sandbox.governed(config=f"defaultLoop: spec\nfreeLoops: [bugfix]\n{TESTS}")
    repo.be("alice", key=False).gitloop("start", "typo", "--loop", "bugfix")
    repo.write("docs/specs/typo/bug.md", "Two letters were swapped.\n")
    repo.write("tests/word.sh", "grep -q world src/app.py\n")
    return repo.be("alice")


def fix(repo):
    repo.write("src/app.py", "WORD = 'world'\n")
    repo.git("add", "-A")


def test_a_failing_test_is_committed_first_and_the_approver_is_told(bug):
    bug.commit("Show the bug")
    assert "exited with status 1" in bug.gitloop("complete").err
    assert "tests-failed" in bug.gitloop("complete", code=1).text
    fix(bug)
    shown = bug.gitloop("approve", "--yes").err
    assert "pass      before the fix" in shown and "failed with only tests/word.sh changed" in shown
    assert "it is on pdlc-bugfix-loop, and not on the default loop" in shown
    bug.commit()
    every_door_takes(bug)


def test_a_test_that_was_never_seen_to_fail_blocks(bug):
    fix(bug)
    for command in (["complete"], ["approve", "--yes"]):
        assert "the tests pass, so none shows the bug" in bug.gitloop(*command, code=1).text


def test_a_missing_program_is_no_failing_test(bug):
    bug.write("tests/word.sh", "no-such-program\n")
    assert "status 127" in bug.gitloop("complete", code=1).text
    assert rules_at(bug, "typo", "failing-test") == ["no-failing-test"]


def test_a_failing_test_that_is_taken_away_or_rewritten_shows(bug):
    bug.gitloop("complete")
    bug.remove("tests")
    fix(bug)
    assert "[no-failing-test]" in bug.gitloop("approve", "--yes", code=1).text
    bug.write("tests/word.sh", "true\n")
    bug.git("add", "-A")
    assert "edited since: tests/word.sh" in bug.gitloop("approve", "--yes").err


def test_the_state_chooses_only_a_free_loop_and_only_until_someone_signs(bug):
    state = "docs/specs/typo/work-item-state.json"
    bug.replace(state, "pdlc-bugfix-loop", "pdlc-adhoc-loop")
    assert "[loop-unsigned]" in bug.gitloop("check", "typo", code=1).text
    bug.remove(state)
    bug.gitloop("start", "typo")
    bug.write("docs/specs/typo/spec.md", "It spells.\n")
    bug.gitloop("reject", "-m", "No", "--yes")
    bug.replace(state, "pdlc-spec-loop", "pdlc-bugfix-loop")
    assert "[loop-unsigned]" in bug.gitloop("check", "typo", code=1).text


def test_a_loop_that_is_not_free_needs_a_key(sandbox):
    repo = sandbox.governed(config="defaultLoop: spec").be("alice", key=False)
    assert repo.json("start", "typo", "--loop", "bugfix", "--yes")["ok"] is False
    assert not (repo.path / "docs/specs/typo").exists()


def test_a_teams_graph_keeps_a_name_that_a_shipped_loop_has_too(sandbox):
    graph = "version: 1\nnodes: [{id: mend}, {id: done, terminal: true}]\nedges: [{from: mend, to: done}]\n"
    repo = sandbox.governed(config="defaultLoop: bugfix", files={".gitloop/graphs/bugfix.yaml": graph})
    repo.gitloop("graph", "lint")
    assert repo.json("start", "typo", code=0)["loop"] == "bugfix"


def test_init_writes_the_default_and_the_free_loops(sandbox):
    repo = sandbox.empty()
    assert "add --test" in repo.gitloop("init", "--unsigned", "--loop=bugfix", code=2).text
    assert "did you mean `spec`" in repo.gitloop("init", "--unsigned", "--loop=spek", code=2).text
    assert "give --layout kiro" in repo.gitloop("init", "--unsigned", "--loop=kiro", code=2).text
    assert not (repo.path / ".gitloop").exists()
    repo.gitloop("init", "--unsigned", "--loop=spec", "--loop=bugfix", "--test=true")
    assert "defaultLoop: pdlc-spec-loop\n" in repo.read(".gitloop/config.yaml")
    assert "freeLoops: [pdlc-bugfix-loop]\n" in repo.read(".gitloop/config.yaml")


def test_a_rejection_is_not_escaped_by_starting_again_on_another_free_loop(bug):
    bug.remove("docs/specs/typo")
    bug.gitloop("start", "typo")
    bug.write("docs/specs/typo/spec.md", "It spells.\n")
    bug.gitloop("reject", "-m", "No", "--yes")
    slip(bug)
    bug.remove("docs/specs/typo")
    slip(bug)
    bug.gitloop("start", "typo", "--loop", "bugfix")
    assert "[loop-unsigned]" in bug.gitloop("approve", "--yes", code=1).text


def test_a_rejection_moves_the_item_no_earlier_than_it_was_signed(sandbox):
    repo = sandbox.governed(config="defaultLoop: spec")
    repo.gitloop("start", "door")
    repo.write(SPEC, "It opens.\n")
    repo.gitloop("approve", "--yes")
    repo.gitloop("complete")
    repo.gitloop("reject", "-m", "Wider", "--yes")
    told = repo.gitloop("log").out
    assert told.index("reject at human-approval") < told.index("human-approval -> implementation")
