"""Templates, open questions and requirements, none of which is known by a heading's words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitloop.markdown import unfinished
from gitloop.markdown.document import parse_markdown
from gitloop.markdown.requirements import Requirement, numbered_requirements, unnamed
from gitloop.markdown.tasks import tasks_of


def doc(text):
    return parse_markdown(text.encode(), "spec.md")


def rules(text, lists=None):
    return [finding.rule for finding in unfinished.findings(doc(text), None, lists)]


@pytest.mark.parametrize(
    "line",
    [
        "Keep it for [NEEDS CLARIFICATION: how long?] after that.",
        "保存期間は[NEEDS CLARIFICATION\uff1a何日\uff1f]とする",
        "保存期間は【NEEDS CLARIFICATION】",
        "Keep it for [NEEDS CLARIFICATION].",
        "Keep it for [NEEDS CLARIFICATION] days.",
        "Keep it for [needs clarification: how long?]",
        "Keep it for \\[NEEDS CLARIFICATION: how long?\\]",
        "Keep it for [NEEDS\nCLARIFICATION: how long?]",
        "**Storage**: NEEDS CLARIFICATION",
        "**Storage**: **NEEDS\u00a0CLARIFICATION** - ask the owner",
        "| Storage | NEEDS CLARIFICATION |",
        "- [ ] Decide [NEEDS CLARIFICATION: which?]",
        "- [x] Decide [NEEDS CLARIFICATION: which?]",
    ],
)
def test_an_open_question_blocks(line):
    assert rules(f"It opens.\n\n{line}\n") == ["needs-clarification"]


@pytest.mark.parametrize(
    "line",
    [
        "- [x] No [NEEDS CLARIFICATION] markers remain",
        "No [NEEDS CLARIFICATION] markers remain.",
        "Every NEEDS CLARIFICATION is resolved.",
        "There is no NEEDS CLARIFICATION.",
        "Nothing here needs clarification: all is plain.",
        "Write `[NEEDS CLARIFICATION: why]` for a doubt.",
        "<!-- [NEEDS CLARIFICATION: why] -->",
        "```\n[NEEDS CLARIFICATION: why]\n```",
    ],
)
def test_talk_of_the_mark_does_not(line):
    assert rules(f"It opens.\n\n{line}\n") == []


@pytest.mark.parametrize(
    ("text", "is_template"),
    [
        ("", True),
        (
            "# Door\n## Why\n<!-- Say why. -->\n**Goals:**\n\n- [ ] 1.1 <!-- A task -->\n- `<name>`: <what it is>\n",
            True,
        ),
        ("# 仕様: [機能の名前をここに書く]\n" + "\n**理由**: [理由をここに書いてください]\n" * 4, True),
        ("**The door opens inwards.**\n", False),
        ("Buttons: [Save the draft]\n\nState: [IN PROGRESS]\n", False),
        ("- [The first page](a.md)\n" * 9, False),
    ],
)
def test_a_template_is_known_by_its_blanks(text, is_template):
    assert rules(text) == ["template-untouched"] * is_template


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("R1. a\nR2: b\n\nRR3 c\nR2 again\n", "R1 R2"),
        ("- **FR-001**: a\n- **FR-001a**: b\n\n| Id | Text |\n|---|---|\n| NFR-2 | c |\n", "FR-001 FR-001a NFR-2"),
        ("# 3 doors\n1. a\n### 需求 1\n#### 验收标准\n1. a\n   1. b\n2. c\n## 其他\n1. d\n", "1.1 1.2"),
        ("### Requisito 2: Puerta\n2.1 a\n\n2.2 b\n\n3.5 inches wide\n", "2.1 2.2"),
        ("### 要件\u00a01\n1.\u00a0a\n2\uff0eb\n3、c\n", "1.1 1.2 1.3"),
        ("```\nR1. a\n```\n<!--\nR2. b\n-->\n", ""),
    ],
)
def test_numbered_requirements(text, ids):
    assert [one.id for one in numbered_requirements(doc(text))] == ids.split()


def test_a_spec_needs_a_requirement_and_a_plan_a_task():
    assert rules("It would be nice.\n", "requirements") == ["no-requirement"]
    assert rules("Some words.\n### Requirement: <!-- name -->\n", "requirements") == ["no-requirement"]
    assert rules("扉はSHALL開く\n", "requirements") == []
    assert rules("- FROM: `### Requirement: Gate`\n", "requirements") == []
    assert rules("Hang it.\n", "tasks") == ["task-open"]


def test_a_task_owns_what_is_indented_under_it():
    tasks = tasks_of(doc("- [x] One\n  - note\n  - [ ] Two\n    - its note\n- plain\n  - stray\n\nAfter.\n"))
    assert [tuple(task) for task in tasks] == [(1, True, "One\nnote"), (3, False, "Two\nits note")]


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 5)), max_size=8))
def test_a_range_names_all_that_it_spans(ranges):
    requirements = [Requirement(f"FR-{number:03}", number) for number in range(1, 36)]
    lines = [f"see fr{first}\u2013FR-{first + more:03}." if more else f"(FR-{first})" for first, more in ranges]
    named = {number for first, more in ranges for number in range(first, first + more + 1)}
    assert {one.line for one in unnamed(requirements, lines)} == set(range(1, 36)) - named


@pytest.mark.parametrize("box", ["[x]", "\uff3bx\uff3d", "[x]*", "[\u00a0x]"])
def test_a_tasks_text_starts_after_any_kind_of_box(box):
    assert [task.text for task in tasks_of(doc(f"- {box} Write a[0].py\n"))] == ["Write a[0].py"]
