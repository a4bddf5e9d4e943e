"""A node that says `cycle:`, in a team's own graph."""

import pytest

from tests.support.flows import SHORT, Poem, definitions

GRAPH = """\
version: 1
name: verse
start: draft
nodes:
  - {id: draft, cycle: draft, phase: design}
  - {id: reading, actor: human, exit: [classify-feedback]}
  - {id: build, phase: implementation}
  - {id: review, actor: human, exit: [classify-feedback]}
  - {id: complete, phase: complete, actor: code, terminal: true}
  - {id: cleanup, phase: cleanup, actor: code, terminal: true}
  - {id: escalated, actor: human, terminal: true}
edges:
  - {from: draft, to: reading, on: pass}
  - {from: reading, to: build, on: approved}
  - {from: reading, to: draft, on: changes-requested}
  - {from: build, to: review, on: pass}
  - {from: review, to: complete, on: approved}
  - {from: review, to: build, on: changes-requested}
"""


def team(sandbox, graph=GRAPH):
    files = {**definitions(), ".gitloop/graphs/verse.yaml": graph}
    return Poem(sandbox, sandbox.governed(files=files, hooks=False).path)


def test_a_cycle_opens_its_own_paths_and_a_later_gate_sends_work_back_to_it(sandbox):
    poem = team(sandbox)
    poem.gitloop("start", "fog", "--loop", "verse", "--yes")
    poem.forge(SHORT)
    poem.git("add", "-A")
    poem.gitloop("check", "--staged")
    poem.write("src/new.py", "x = 1\n")
    poem.git("add", "-A")
    assert poem.gitloop("check", "--staged", "--format=json", code=1).rules == {"code-before-gate"}
    poem.git("rm", "-qf", "src/new.py")
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]

    assert poem.json("reject", "-m", "More mist", "--yes", code=0)["next"]["stage"] == "forge:draft"
    poem.forge("mist\n")
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "-A")
    assert poem.json("approve", "--yes", code=0)["pointer"] == "build"

    poem.write("src/new.py", "x = 1\n")
    poem.commit("Build")
    assert poem.json("complete")["pointer"] == "review"
    poem.write("poems/fog.md", "haze\n")
    assert poem.stage == "quench:draft"
    assert [poem.complete(), poem.complete()] == ["appraise:draft", None]
    poem.git("add", "-A")
    assert poem.json("complete", "--node", "build")["pointer"] == "review"
    poem.gitloop("approve", "--yes")
    poem.commit("Finish")
    poem.gitloop("check", "--base", "main", "--run")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("cycle: draft", "cycle: drafts", ("verse.yaml:5", "did you mean `draft`")),
        ("id: build,", "id: build, cycle: draft,", ("verse.yaml:7", "another node has already")),
    ],
)
def test_lint_names_a_node_whose_cycle_is_wrong(sandbox, old, new, said):
    text = team(sandbox, GRAPH.replace(old, new)).gitloop("graph", "lint", code=1).text
    assert all(part in text for part in said), text
