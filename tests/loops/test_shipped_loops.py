"""What the shipped loops declare."""

import pytest

from gitloop.loops.compiler import compile_graph
from gitloop.loops.model import PHASES, alternatives
from gitloop.resources import shipped

LOOPS = {
    path.stem.removeprefix("pdlc-").removesuffix("-loop"): compile_graph(path.read_bytes(), path.name, path.stem)
    for path in shipped("graphs").glob("*.yaml")
}
REVIEWS = "self-review critic-review security-review reviewer-briefing"


def having(graph, trait):
    return [name for name, node in graph.nodes.items() if getattr(node, trait)]


@pytest.mark.parametrize(
    ("loop", "walk", "required", "guest"),
    [
        ("adhoc", "work review complete", "", False),
        ("review", "review-brief review follow-up complete", "review-brief", True),
        ("pr", f"implementation verification {REVIEWS} pr-approval complete", "security-review pr-approval", False),
    ],
)
def test_a_loop_with_no_selection_has_nothing_to_skip_or_produce(loop, walk, required, guest):
    graph = LOOPS[loop]
    assert (graph.main_walk, having(graph, "required"), graph.guest) == (walk.split(), required.split(), guest)
    assert (having(graph, "skippable"), having(graph, "produces"), graph.skip_sets) == ([], [], {})


@pytest.mark.parametrize(
    ("loop", "required", "sets", "opt_in"),
    [
        ("work-item", "phase-selection", "spec-chain review-chain explainer", "design-critic-review"),
        ("contribution", "goal-definition phase-selection", "plan review-chain", ""),
    ],
)
def test_everything_after_the_selection_is_skippable(loop, required, sets, opt_in):
    graph = LOOPS[loop]
    assert having(graph, "required") + having(graph, "skippable") == graph.main_walk[:-1]
    assert having(graph, "required") == required.split()
    assert (list(graph.skip_sets), having(graph, "opt_in")) == (sets.split(), opt_in.split())


def test_a_contribution_is_a_guest_with_one_artifact():
    graph = LOOPS["contribution"]
    assert graph.guest
    assert {slot for node in graph.nodes.values() for slot in node.produces} == {"contribution.md"}
    publishing = [name for name, node in graph.nodes.items() if "publish-artifact" in (c.hook for c in node.entry)]
    assert publishing == ["plan-approval", "human-approval"]


@pytest.mark.parametrize("loop", sorted(LOOPS))
def test_cleanup_is_off_the_walk_and_every_gate_has_a_subject_with_a_template(loop):
    graph = LOOPS[loop]
    ends = [
        (node.id, node.phase, node.actor) for node in graph.nodes.values() if node.id == "cleanup" and node.terminal
    ]
    assert ends == ([] if loop == "pr" else [("cleanup", "cleanup", "code")])
    assert "cleanup" not in graph.edges.values()
    for node in graph.nodes.values():
        assert node.phase in ("", *PHASES)
        for call in (call for call in node.exit if call.hook == "validate-artifacts"):
            names = [name for slot in call.params.get("validates") or node.produces for name in alternatives(slot)]
            assert names and "locked" not in call.params
            if not graph.layout:  # its tool has the templates
                assert [name for name in names if not (shipped("templates") / name).is_file()] == []
