import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.errors import InputError
from gitloop.loops.compiler import compile_graph
from gitloop.loops.model import RETURNING

GRAPH = """\
version: 1
name: mine
start: write
skipSets: {quick: [polish]}
nodes:
  - {id: write, produces: [notes.md], exit: [lint-artifacts]}
  - {id: polish, skippable: true}
  - {id: review, actor: human, exit: [classify-feedback]}
  - {id: done, terminal: true}
edges:
  - {from: write, to: polish}
  - {from: polish, to: review}
  - {from: polish, to: review, on: skipped}
  - {from: review, to: done, on: approved}
  - {from: review, to: write, on: changes-requested}
"""
WRITE, LINT, LAST = "id: write", "exit: [lint-artifacts]", "on: changes-requested}\n"

FAULTS = [
    ("version: 1", "version: 2", 1, "newer than this gitloop"),
    ("name: mine", "name: other", 2, "must be `mine`"),
    ("start: write", "start: writ", 3, "did you mean `write`"),
    ("start: write", "strat: write", 3, "did you mean `start`"),
    ("[polish]", "[polsh]", 4, "unknown node `polsh`"),
    ("[polish]", "[write]", 4, "is not skippable"),
    ("skippable: true", "optIn: true", 4, "is opt-in"),
    ("quick:", "write:", 4, "cannot name a skip set"),
    ("quick:", "Quick:", 4, "cannot name a skip set"),
    (WRITE, "id: Write", 6, "not a node id"),
    (f"{WRITE}, ", "", 6, "has no `id`"),
    (WRITE, f"{WRITE}, skipable: true", 6, "did you mean `skippable`"),
    (WRITE, f"{WRITE}, phase: desing", 6, "did you mean `design`"),
    (WRITE, f"{WRITE}, actor: robot", 6, "one of agent, human, code"),
    (WRITE, f"{WRITE}, session: old", 6, "one of inherit, new"),
    (WRITE, f"{WRITE}, command: rm -rf", 6, "not a command name"),
    (WRITE, f'{WRITE}, description: "a\\nb"', 6, "several lines"),
    (WRITE, f"{WRITE}, maxAttempts: 0", 6, "1 or more"),
    *[
        (WRITE, f"{WRITE}, required: true, {flag}: true", 6, f"and {flag}")
        for flag in ("skippable", "optIn", "optional")
    ],
    *[("notes.md", slot, 6, "empty alternative") for slot in ("a.md||b.md", "'|a.md'", "a.md|")],
    *[("notes.md", name, 6, "item's own") for name in ("../a.md", "/a.md", "a.py", "records/a.md", ".a.md")],
    (LINT, "exit: [lint-artifact]", 6, "did you mean `lint-artifacts`"),
    (LINT, "entry: [lint-artifacts]", 6, "move it to `exit`"),
    (LINT, "exit: [classify-feedback]", 6, "is not human"),
    (LINT, "exit: [lock-artifacts]", 6, "needs `artifacts`"),
    (LINT, "exit: [{hook: validate-artifacts, with: {section: [A]}}]", 6, "did you mean `sections`"),
    (LINT, "exit: [{hook: validate-artifacts, with: {checkmarks: some}}]", 6, "one of complete, none-open"),
    (LINT, "exit: [{hook: validate-artifacts, with: {validates: a.md|}}]", 6, "empty alternative"),
    ("id: polish", "id: write", 7, "declared twice, first on line 6"),
    ("skippable: true", "skippable: true, optional: true", 7, "cannot be optional"),
    ("  - {from: polish, to: review, on: skipped}\n", "", 7, "no `on: skipped` edge"),
    ("  - {from: polish, to: review}\n", "", 7, "no edge leaves node `polish`"),
    ("from: write, to: polish", "from: write, to: review", 7, "no edge leads to node `polish`"),
    ("to: review, on: skipped", "to: polish, on: skipped", 7, "from `polish` back to itself"),
    ("[classify-feedback]", "[]", 8, "exactly one hook"),
    ("[classify-feedback]", "[classify-feedback, quiz-attested]", 8, "exactly one hook"),
    ("to: review, on: skipped", "to: done, on: skipped", 8, "is the last human gate, but a route goes round it"),
    ("terminal: true", f"terminal: true, {LINT}", 9, "nothing leaves it"),
    ("terminal: true", "terminal: true, skippable: true", 9, "nothing leaves it"),
    ("done", "cleanup", 9, "with no edge to it"),
    ("edges:", "  - {id: escalated}\nedges:", 10, "must be terminal"),
    ("to: polish", "to: nowhere", 11, "unknown node `nowhere`"),
    ("to: polish", "to: polish, on: skipped", 11, "never has the outcome `skipped`"),
    ("on: approved", "on: aproved", 14, "did you mean `approved`"),
    (LAST, f"{LAST}  - {{from: done, to: write}}\n", 16, "leaves the terminal node"),
    (LAST, f"{LAST}  - {{from: write, to: review}}\n", 16, "two edges on `pass`"),
]


def compiled(text):
    return compile_graph(text.encode(), "mine.yaml", "mine")


def assert_fault(text, line, words):
    with pytest.raises(InputError) as caught:
        compiled(text)
    finding = caught.value.finding
    assert words in f"{finding.message} {finding.hint}"
    assert (finding.path, finding.line, bool(finding.hint)) == ("mine.yaml", line, True)


def test_a_sound_graph_compiles_however_it_was_saved():
    graph = compiled(GRAPH)
    assert (graph.main_walk, graph.closing_gate) == (["write", "polish", "review", "done"], "review")
    assert compiled("\ufeff" + GRAPH.replace("\n", "\r\n").replace("skippable: true", "Skippable: TRUE")) == graph


@pytest.mark.parametrize(("old", "new", "line", "words"), FAULTS)
def test_a_fault_is_named_with_its_line_and_its_mend(old, new, line, words):
    assert old in GRAPH
    assert_fault(GRAPH.replace(old, new), line, words)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("nodes: [{id: a}]", 1, "has no `edges`"),
        ("edges: []\nnodes: []", 2, "has no nodes"),
        ("edges: []\nnodes: [{id: a, terminal: true}]", 2, "the start node is terminal"),
        ("edges: []\nnodes:\n" + "".join(f"- id: n{number}\n" for number in range(501)), 3, "limit of 500 nodes"),
        (
            "start: a\nnodes:\n- {id: end, terminal: true}\n- {id: a, skippable: true}\n- {id: b}\n"
            "edges: [{from: a, to: b}, {from: b, to: a}, {from: a, to: end, on: skipped}]",
            4,
            "from `a` back to itself",
        ),
        (
            "nodes:\n- {id: a, skippable: true}\n- {id: b, required: true}\n- {id: end, terminal: true}\n"
            "edges: [{from: a, to: b}, {from: b, to: end}, {from: a, to: end, on: skipped}]",
            3,
            "is required, but a route goes round it",
        ),
    ],
    ids=["no-edges", "no-nodes", "terminal-start", "too-many", "loop-before-a-node", "round-a-required-node"],
)
def test_faults_of_a_whole_graph(text, line, words):
    assert_fault(text, line, words)


KINDS = [
    ({}, ["pass"]),
    ({"required": True}, ["pass"]),
    ({"skippable": True}, ["pass", "skipped"]),
    ({"actor": "human", "exit": ["classify-feedback"]}, ["approved", "approved-with-comments", "changes-requested"]),
    ({"actor": "human", "exit": ["quiz-attested"]}, ["attested", "stale"]),
]


@st.composite
def graphs(draw):
    """Mostly a chain, so that many compile; any edge may be missing or lead anywhere."""
    count = draw(st.integers(1, 5))
    nodes, edges = [{"id": f"n{count}", "terminal": True}], []
    for number in range(count):
        traits, outcomes = draw(st.sampled_from(KINDS))
        nodes.append({"id": f"n{number}", **traits})
        for outcome in outcomes:
            if (target := draw(st.sampled_from([number + 1] * 12 + [*range(count + 1), None]))) is not None:
                edges.append({"from": f"n{number}", "to": f"n{target}", "on": outcome})
    return json.dumps({"start": "n0", "nodes": draw(st.permutations(nodes)), "edges": edges})


def test_every_walk_of_a_graph_that_compiles_ends_and_passes_the_gates_that_it_must():
    results = set()

    @settings(max_examples=200)
    @given(graphs())
    def check(text):
        try:
            graph = compiled(text)
        except InputError as error:
            assert error.finding.line and error.finding.hint
            results.add("refused")
            return
        results.add("compiled")
        musts = {name for name, node in graph.nodes.items() if node.required or name == graph.closing_gate}
        walks = [[graph.start]]
        while walks:
            *before, last = walk = walks.pop()
            assert last not in before
            if graph.nodes[last].terminal:
                assert musts <= set(walk)
                continue
            outcomes = ["", *(on for source, on in graph.edges if source == last and on not in RETURNING)]
            for target in {graph.after(last, outcome) for outcome in outcomes}:
                assert graph.position(target) > graph.position(last)
                walks.append([*walk, target])

    check()
    assert results == {"compiled", "refused"}
