"""The shipped graphs and the shipped templates agree."""

import pytest

from gitloop.loops.compiler import compile_graph
from gitloop.loops.model import alternatives
from gitloop.markdown.document import parse_markdown
from gitloop.resources import shipped


def gated(loop):
    """Each node, with an artifact that it validates and what it asks of it."""
    graph = compile_graph((shipped("graphs") / f"{loop}.yaml").read_bytes(), loop, loop)
    return [
        (node.id, name, call.params)
        for node in graph.nodes.values()
        for call in node.exit
        if call.hook == "validate-artifacts"
        for slot in call.params.get("validates") or node.produces
        for name in alternatives(slot)
    ]


GATED = gated("pdlc-work-item-loop")


def test_each_template_offers_every_gated_section_and_key():
    assert len({name for _, name, _ in GATED}) == 16
    for _, name, asked in GATED:
        template = parse_markdown((shipped("templates") / name).read_bytes(), name)
        assert [section for section in asked.get("sections", ()) if not template.section(section)] == [], name
        assert set(asked.get("frontMatter", ())) <= set(template.front_matter), name


@pytest.mark.parametrize(
    ("choice", "absent"),
    [("--with=design-critic-review", "bugfix.md"), ("--skip=test-planning", "requirements.md testing-plan.md")],
)
def test_no_untouched_template_passes_a_gate(sandbox, choice, absent):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", choice)
    for name in {name for _, name, _ in GATED} - set(absent.split()):
        template = (shipped("templates") / name).read_text()
        repo.write(f"docs/specs/login/{name}", template.replace("{{item}}", "login"))

    nodes = repo.json("check")["items"][0]["nodes"]
    judged = [node for node in nodes if node["id"] in {node for node, _, _ in GATED} and node["status"] != "skip"]
    assert len(judged) >= 14
    for node in judged:
        rules = {finding["rule"] for finding in node["findings"]}
        assert node["status"] == "block" and rules <= {"section-empty", "task-open", "front-matter"}, node
