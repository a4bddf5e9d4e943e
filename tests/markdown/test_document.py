import pytest

from gitloop.errors import InputError
from gitloop.markdown.document import parse_markdown


def parse(text):
    return parse_markdown(text.encode(), "a.md")


@pytest.mark.parametrize("convert", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_outline(convert):
    doc = parse(convert("---\nk: v\n...\n# Title\n\n## *One*\n\ntext\n\n### Sub\n\n> ## Quoted\n\nTwo\n---\n- [x] a"))
    assert doc.front_matter["k"].line == 2
    assert doc.title.title == "Title"
    assert [(s.title, s.level, s.line) for s in doc.sections] == [
        ("One", 2, 6),
        ("Sub", 3, 10),
        ("Quoted", 2, 12),
        ("Two", 2, 14),
    ]
    assert doc.section_text("one") == "text\n\n### Sub\n\n> ## Quoted"
    assert doc.section_text("absent") == ""
    assert doc.boxes == [(16, True, "a", False)]


@pytest.mark.parametrize(
    "heading",
    [
        "## TEST  PLAN ##",
        "#### 2.1 Test plan:",
        "## 3) `Test` [plan](x) (draft (two)) [old]",
        "## Test&nbsp;plan\u200b <!-- c -->",
        "Test\nplan\n---",
        "# Title\n# Test plan",
        *["## 🧪 Test plan", "## 👩🏽‍🔬Test plan ⚠️", "## 2. ✅ Test plan", "## ℹ️ 2. Test plan (draft) 🚧"],
        *["## 1️⃣ Test plan", "## ② Test plan", "## :test_tube: Test plan", "## 🇯🇵 **Test plan:** 🧪"],
        *["## Test plan {#tests}", "## Test plan {: #tests .wide }", '## <a id="t"></a>Test plan [¶](#t)'],
        *["## [#](#t) Test plan", "## Test plan [🔗](#t)", "## Test plan\uff1a", "## Test plan\uff08草案\uff09"],
        *[
            "## 【Test plan】",
            "## 「Test plan」",
            "## \uff12\uff0eTest plan。",
            "## 2、Test plan",
            "## Test plan【必須】",
        ],
        *["##\u00a0Test\u202fplan", "##\u3000Test\u3000plan\u3000"],
    ],
)
def test_headings_that_name_the_section(heading):
    assert parse(heading).section("Test plan (gate)")


@pytest.mark.parametrize(
    "text",
    ["# Plan", "##Plan", "    ## Plan", "~~~\n## Plan\n~~~", "<!--\n\n## Plan\n\n-->", "## Plan B", "**Plan**"],
)
def test_text_that_does_not(text):
    assert parse(text).section("Plan") is None


def test_of_several_matches_the_outermost_and_exact_one_is_the_section():
    assert parse("### Plan\n## Plan (old)\n## Plan\n").section("Plan").line == 3


def test_boxes_under_any_marker():
    doc = parse("- [x] a\n  * [ ] b\n\n1. [X] c\n2) [] d\n\n> + [~] e\n\n-\n  [-]\n- [ ] f\n  ---\n")
    assert [(box.line, box.done) for box in doc.boxes] == [
        *[(1, True), (2, False), (4, True), (5, False)],
        *[(7, False), (10, False), (11, False)],
    ]


@pytest.mark.parametrize(
    "box",
    [
        *["[?] b", "[/] b", "[!] b", "[✓] b", "[✔️] b", "[o] b", "[\u0445] b", "[ ]b", "[ ]**b**"],
        *["[\u00a0] b", "[\u3000] b", "[\t] b", "[\u200b] b", "[ ]\u00a0b", "\u00a0[ ] b", "\uff3b \uff3d b"],
    ],
)
def test_a_box_with_any_mark_but_x_is_open(box):
    assert [(one.done, one.optional) for one in parse(f"- [ x] a\n- {box}\n").boxes] == [(True, False), (False, False)]


def test_any_space_may_follow_a_bullet():
    assert [box.line for box in parse("-\u00a0[ ] a\n\u00a0\u00a0-\u2009[ ] b\n1.\u3000[ ] c\n").boxes] == [1, 2, 3]


def test_a_star_makes_a_task_optional():
    assert parse("- [ ]* a\n- [x]\\* b\n").boxes == [(1, False, "a", True), (2, True, "b", True)]


@pytest.mark.parametrize("item", ["[a](url)", "[a][b] c", "[1] Knuth", "[]byte", "[ ](url)", "[US1] a", "[a]s"])
def test_what_is_no_box_even_among_boxes(item):
    assert len(parse(f"- [x] a\n- {item}\n").boxes) == 1


def test_a_letter_is_a_label_in_a_list_without_boxes():
    assert len(parse("- [x] a\n\n## Notes\n\n- [P] tasks may run at once\n- Commit often\n").boxes) == 1


def test_headings_that_differ_in_more_than_ornament_stay_apart():
    titles = ["C", "C++", "C#", "🧪", "📋", "A → B", "A ← B", "कि", "की"]
    doc = parse("".join(f"## {title}\n" for title in titles))
    assert [[section.title for section in doc.sections_named(title)] for title in titles] == [[one] for one in titles]


@pytest.mark.parametrize(
    "text",
    ["[ ] a", "- [x](url)", "- `[ ]` a", "- a\n\n  [ ] b", "```\n- [ ] a\n```", "<!--\n- [ ] a\n-->", "- # [ ] a"],
)
def test_what_is_no_box(text):
    assert parse(text).boxes == []


def test_a_table_ends_at_the_next_block():
    doc = parse("a | b\n--|--\n1 | 2\nrow\n## Next\n")
    assert [(block.kind, block.line, block.end) for block in doc.blocks] == [("table", 1, 5), ("heading", 5, 6)]


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("---\na: 1\n", "front-matter", 1),
        ("---\na: b: c\n---\n", "front-matter", 2),
        ("---\nstatus:approved\n---\n", "front-matter", 2),
        ("---\na: 1\na: 2\n---\n", "front-matter", 3),
        ("---\na: 1\nA: 2\n---\n", "front-matter", 3),
        ("---\n<<<<<<< HEAD\n---\n", "conflict-markers", 2),
        ("```\n```\n<<<<<<< HEAD\na\n=======\n", "conflict-markers", 3),
        ("a\n\n>>>>>>> theirs\n", "conflict-markers", 3),
        pytest.param("a\n\n" + "- " * 101 + "x", "too-large", 3, id="deep lists"),
        pytest.param("> " * 5000, "too-large", 1, id="deep quotes"),
        pytest.param("x" * (2 * 1024 * 1024 + 1), "too-large", None, id="large"),
    ],
)
def test_refusals(text, rule, line):
    with pytest.raises(InputError) as caught:
        parse(text)
    finding = caught.value.finding
    assert (finding.rule, finding.path, finding.line) == (rule, "a.md", line)
    assert finding.hint


def test_quotes_that_would_take_quadratic_time_are_refused():
    with pytest.raises(InputError, match="block quotes overlap"):
        parse("> # h\nx\n" * 1000)


@pytest.mark.parametrize(
    "text", ["---\n---\n", "Title\n=======\n", "```\n<<<<<<< HEAD\n>>>>>>> x\n```\n", "- " * 100 + "x\n"]
)
def test_what_only_looks_wrong_is_read_to_the_end(text):
    assert parse(text + "\n## Last\n").section("Last")
