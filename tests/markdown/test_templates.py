from pathlib import Path

import pytest

from gitloop.markdown.checks import check_sections, find_marker, lint
from gitloop.markdown.document import parse_markdown

TEMPLATES = Path(__file__).parents[2] / "templates"
SPEC = {"status": "draft", "approvedBy": []}
REVIEW = {"verdict": "pending"}
GATED = {
    "brainstorm.md": ({}, ["Problem / opportunity", "Open questions"]),
    "requirements.md": (SPEC, ["Requirements", "Security considerations"]),
    "bugfix.md": (SPEC, ["Requirements", "Security considerations"]),
    "design.md": (SPEC, ["Architecture", "Security design", "Testing strategy"]),
    "testing-plan.md": (SPEC, ["Test matrix", "Verification environment", "Evidence plan", "Verification results"]),
    "tasks.md": ({}, ["Task list"]),
    "contribution.md": (
        SPEC,
        ["Goal", "Success criteria", "Context", "Approach", "Verification plan", "Verification results"],
    ),
    "evidence/design-critic-review.md": ({}, ["Design critic review"]),
    "evidence/spec-explainer.md": ({}, ["Location", "Depth"]),
    "evidence/code-explainer.md": ({}, ["Location", "Depth"]),
    "evidence/verification.md": ({}, ["Verification results"]),
    "evidence/self-review.md": (REVIEW, ["Review cycles"]),
    "evidence/critic-review.md": (REVIEW, ["Review cycles"]),
    "evidence/security-review.md": (REVIEW, ["Security review (gate)"]),
    "evidence/final-validation.md": ({}, ["Final validation evidence"]),
    "evidence/capability-docs.md": ({}, ["Capability docs", "Documentation"]),
    "evidence/reviewer-briefing.md": ({}, ["Pull requests"]),
}


@pytest.mark.parametrize("name", GATED)
def test_an_untouched_template_offers_every_section_and_passes_nothing(name):
    front_matter, sections = GATED[name]
    doc = parse_markdown((TEMPLATES / name).read_bytes(), name)

    fields = parse_markdown(b"{{goal}}\n{{criteria}}\n", "what draft fills in")
    assert [finding.rule for finding in check_sections(doc, sections, fields)] == ["section-empty"] * len(sections)
    assert {key: field.plain() for key, field in doc.front_matter.items()} == front_matter
    assert (doc.boxes, lint(doc)) == ([], [])
    assert (find_marker(doc, "trust boundary"), find_marker(doc, "abuse case")) == (None, None)
    assert doc.text.count("{{") == (3 if name == "contribution.md" else 1)
    assert doc.title.title.endswith("{{item}}")
