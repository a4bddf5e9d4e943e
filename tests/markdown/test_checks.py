import pytest

from gitloop.markdown.checks import check_boxes, check_front_matter, check_sections, find_marker, lint
from gitloop.markdown.document import parse_markdown


def parse(text):
    return parse_markdown(text.encode(), "a.md")


def places(findings):
    assert all(finding.hint and finding.path == "a.md" for finding in findings)
    return [(finding.rule, finding.line) for finding in findings]


TEMPLATE = parse("## Plan\n\nName each abuse case\nand its answer.\n\n- [ ] First step\n")


@pytest.mark.parametrize(
    "body",
    [
        *["", "<!-- a\n\nb -->", "### Sub", "***", "```\n\n```", "| a | b |\n|---|---|\n| | TBD |", "[a]: b"],
        *["\u200b\u3164&nbsp;", "<br>", "**TODO:**", "> _Not yet executed._", "- [x] tbd", "Pending <!-- x -->"],
        *["NAME each\nabuse case and its answer.", "and its answer.\nTODO", "- [x] First step"],
    ],
)
def test_empty_sections(body):
    doc = parse(f"## Plan\n\n{body}\n\n## Other\n\ntext\n")
    assert places(check_sections(doc, ["Plan"], TEMPLATE)) == [("section-empty", 1)]
    assert check_sections(doc, ["Plan"], TEMPLATE, may_be_placeholder=["Plan"]) == []


@pytest.mark.parametrize(
    "body",
    [
        *["None.", "无", "✅", "### Sub\n\ntext", "```\n<!-- x -->\n```", "| a |\n|---|\n| 1 |", "<!-- a --> b"],
        *["`<div>`", "<https://example.org>", '<img src="a.png">', "Pending orders expire."],
        *["Name each abuse case\nand its answer.\nMine.", "## Plan (more)\n\ntext"],
    ],
)
def test_sections_with_content(body):
    assert check_sections(parse(f"## Plan\n\n{body}\n"), ["Plan"], TEMPLATE) == []


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("## Tset plan", "line 1 has `Tset plan`"),
        ("## The full and final test plan", "line 1 has `The full"),
        ("# Test plan", "title"),
        ("##Test plan", "line 1 is not a heading"),
        ("## Risks", "add `## Test plan`"),
    ],
)
def test_a_missing_section_names_the_near_miss(text, hint):
    findings = check_sections(parse(text), ["Test plan"], may_be_placeholder=["Test plan"])
    assert places(findings) == [("section-missing", None)]
    assert hint in findings[0].hint


def test_boxes():
    assert places(check_boxes(parse("- [ ] a\n- [x] b\n- [~] c"), True)) == [("task-open", 1), ("task-open", 3)]
    assert places(check_boxes(parse("text"), need_one=True)) == [("task-open", None)]
    assert check_boxes(parse("text"), need_one=False) == []


def test_front_matter():
    doc = parse("---\nVERDICT: Pass\nb: no\nc: [x]\n---\n")
    findings = check_front_matter(doc, {"verdict": "pass", "b": "yes", "c": "x", "d": "x"})
    assert places(findings) == [("front-matter", 3), ("front-matter", 4), ("front-matter", 1)]


@pytest.mark.parametrize(
    ("text", "marker", "line"),
    [
        ("a\nTRUST BOUNDARIES", "trust boundary", 2),
        ("a trust-boundary check", "trust boundaries", 1),
        ("> a\n> one abuse\n> case", "abuse case", 2),
        ("a <!-- abuse case\n--> abuse cases", "abuse case", 2),
        ("`<!--` abuse case `-->`", "abuse case", 1),
        ("```\nabuse case\n```", "abuse case", 2),
        ("<!--\n\nabuse case", "abuse case", None),
        ("abuse\n\ncase", "abuse case", None),
        ("distrust boundary", "trust boundary", None),
        ("Name each abuse case\nand its answer.", "abuse case", None),
        ("Name each abuse case\nand its answer.\nAbuse case: replay", "abuse case", 3),
    ],
)
def test_markers(text, marker, line):
    assert find_marker(parse(text), marker, TEMPLATE) == line


@pytest.mark.parametrize(
    ("text", "answered"),
    [
        ("| Boundary / abuse case | Defence |\n|---|---|\n| a | b |", [True, True]),
        ("## Abuse cases and boundaries", [True, True]),
        ("Each trust boundary/case", [True, True]),
        ("The abuse case at a word boundary", [False, True]),
        ("| Trust boundary | Case |\n|---|---|", [True, False]),
        ("| Boundary / case |\n|---|", [False, False]),
    ],
)
def test_a_marker_that_is_joined_to_another_may_be_cut_short(text, answered):
    markers = ["trust boundary", "abuse case"]
    assert [bool(find_marker(parse(text), marker, beside=markers)) for marker in markers] == answered


def test_an_optional_task_may_stay_open():
    assert places(check_boxes(parse("- [ ]* a\n- [ ]\\* b\n- [-] c\n"), need_one=True)) == [("task-open", 3)]


def test_a_forms_label_answers_a_marker_but_does_not_raise_one():
    form = parse("- **Trust boundaries & data:** none")
    assert (find_marker(form, "trust boundary"), find_marker(form, "trust boundary", upstream=True)) == (1, None)
    for caption in ("**Trust boundaries.**\n\n- none", "**Trust boundary**", "**Data & trust boundary:** none"):
        assert find_marker(parse(caption), "trust boundary", upstream=True) is None
    for raised in ("**Trust boundary:** the API", "**Trust boundaries:** two trust boundaries", "## Trust boundaries"):
        assert find_marker(parse(raised), "trust boundary", upstream=True) == 1


@pytest.mark.parametrize(
    "label", ["**Abuse cases:**", "**Abuse cases**:", "- **Abuse cases (EARS):**", "**Abuse cases.**"]
)
def test_a_lead_in_that_lists_the_things_themselves_raises_the_marker(label):
    assert find_marker(parse(f"{label} forged token"), "abuse case", upstream=True) == 1


@pytest.mark.parametrize(
    "diagram",
    [
        '%% note\nflowchart LR\n A["a ( b"] -->|x (| B>flag]\n subgraph s\n C{{c}}\n end',
        "---\ntitle: x\n---\n%%{init: {\n'theme': 'dark'}}%%\ngraph TD; A-->B",
        'flowchart LR\n A["two\nlines"]',
        "sequenceDiagram\n loop daily\n A-)B: smile :); break it\n end",
        *["erDiagram\n A ||--o{ B : has", "stateDiagram-v2\n [*] --> A", "gitGraph:", "C4Context", "novel-beta"],
    ],
)
def test_sound_diagrams(diagram):
    assert lint(parse(f"```mermaid\n{diagram}\n```\n\n```text\nA[\n```\n")) == []


@pytest.mark.parametrize(
    ("diagram", "line"),
    [
        ("%% nothing\n```", 1),
        ("flowchat LR\n```", 2),
        ("---\ntitle: x\ngraph TD\n```", 2),
        ("graph TD\nA[a --> B\n```", 3),
        ("graph TD\nA[a) --> B\n```", 3),
        ("graph TD\nA --> B]\n```", 3),
        ('graph TD\nA["a] --> B\n```', 3),
        ("graph TD\nsubgraph s\nA\n```", 3),
        ("sequenceDiagram\nA->>B: x\nend\n```", 4),
        ("graph TD", 1),
    ],
)
def test_broken_diagrams(diagram, line):
    assert places(lint(parse(f"```mermaid\n{diagram}\n"))) == [("diagram", line)]
