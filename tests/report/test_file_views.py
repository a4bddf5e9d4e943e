"""The views of a file that the report and the review page share, in a browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.git.repository import Repository
from gitloop.report.html import highlighting, rendering
from gitloop.report.html.document import document, shipped
from gitloop.report.html.file_views import FILE_SCRIPTS, FILE_STYLES, file_views
from gitloop.report.reading.files import FileChange, Version, compare
from tests.report.browser import Browser

SCRIPT = """
themeSwitch();
const views = JSON.parse(byId("data").textContent).files.map((file) => new FileView(file));
byId("view").append(layoutSwitch(), ...views.map((view) => view.element));
for (const view of views) view.draw();
"""
NUMBERED = "".join(f"value_{number} = {number}\n" for number in range(1, 101))


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def show(browser, sandbox):
    """Opens a page of files, each given as its path and its old and new text."""
    folder = sandbox.empty().path
    repo = Repository.discover(str(folder), sandbox.env)

    def version(text):
        if text is None:
            return None
        return Version.of_bytes(repo, text if isinstance(text, bytes) else text.encode())

    def opened(*files, documents=False, **window):
        diffs = compare(repo, [FileChange(path, version(old), version(new)) for path, old, new in files])
        style, script = (shipped("gitloop.report.html", *names) for names in (FILE_STYLES, FILE_SCRIPTS))
        data = {"files": file_views(diffs, documents=documents)}
        page = folder / "page.html"
        page.write_text(document("files", '<main id="view"></main>', data, style=style, script=script + SCRIPT))
        browser.open(page, **window).settle()
        assert browser.complaints() == []
        assert [address for address in browser.requests() if not address.startswith(page.as_uri())] == []
        return browser

    return opened


def test_a_diff_has_colours_changed_words_and_context_that_expands(show):
    edited = NUMBERED.replace("value_50 = 50\n", "import os\nvalue_50 = '😀' + fifty\n")
    page = show(("src/app.py", NUMBERED, edited))
    assert page.texts("del") == ["value_50 = 50"]
    assert page.texts("ins") == ["import os", "value_50 = '😀' + fifty"]
    assert page.texts(".hue-k") == ["import"]
    assert (page.texts("del .changed-word"), page.texts("ins .changed-word")) == (["50"], ["'😀'", " + fifty"])
    assert len(page.texts(".diff-line")) == 9

    page.click("[data-split=true]")
    assert page.texts(".diff-row:has(del)") == ["value_50 = 50value_50 = '😀' + fifty"]
    page.click("[data-split=false]")
    page.click("[title='Show the 20 lines before']")
    assert page.texts(".line-text")[0] == "value_27 = 27"
    page.click("[title='Show 26 unchanged lines']")
    page.click("[title='Show 47 unchanged lines']")
    assert page.texts(".line-text:not(del)") == edited.splitlines()


def test_what_would_not_be_seen_is_spelled_out_and_a_folded_file_has_its_size(show):
    page = show(
        ("a\u202egnp.sh", None, "ok = 1 # \u200b</script><img src=x>\rrm\n".encode() + b"\xff"),
        ("logo.png", b"\0\1\2" * 100, b"\0\1\2" * 1000),
        ("big.txt", None, "x\n" * 600_000),
    )
    assert page.texts(".file-name")[0] == "a<U+202E>gnp.sh"
    assert page.texts("ins") == ["ok = 1 # <U+200B></script><img src=x><CR>rm", "<0xFF>no line end"]
    assert page.texts(".file-remarks p") == ["hidden characters in 2 lines, from line 1"]
    assert page.texts(".file-fold") == ["Not shown: binary, 300 bytes → 2.9 KiB", "Not shown: large, 1.1 MiB"]


def test_right_to_left_letters_leave_the_code_in_its_order(show):
    page = show(("notes.txt", None, "copy אב 1 - 2 גד end\n"))
    lefts = page.run("""
        const nodes = document.createTreeWalker(document.querySelector("ins"), NodeFilter.SHOW_TEXT);
        const lefts = {};
        while (nodes.nextNode()) [...nodes.currentNode.data].forEach((letter, place) => {
          const range = new Range();
          range.setStart(nodes.currentNode, place);
          range.setEnd(nodes.currentNode, place + 1);
          lefts[letter] = range.getBoundingClientRect().left;
        });
        return lefts;
    """)
    assert sorted("yאב1-2גדe", key=lefts.get) == [*"yבא1-2דגe"]


def test_a_long_change_says_how_much_is_still_to_be_shown(show):
    page = show(("long.txt", None, "line\n" * 2500))
    assert page.texts(".unread") == ["500 more rows of this change are not shown yet. Show more"]
    page.run("document.querySelector('.unread button').click()")
    assert len(page.texts("ins")) == 2500


SPEC = """\
---
owner: secret01
---
# Title <span hidden>secret02</span>

<!-- secret03 -->

A [link](http://secret04.example "secret05"), ![secret06](http://secret07.example/a.png), [](secret08), [a][secret09],
&#x202e; `co\u200bde` and **bold**.

[secret09]: javascript:secret10
[secret09]: secret11

| a | b |
|---|---|
| 1 | 2 |

| c | d |
|---|---|
| 1 | 2 | secret12 |

7. [x] seven
99. ninety-nine

```python secret13
return 1
```

<script>secret14</script>
"""


def test_a_rendered_document_hides_nothing_and_loads_nothing(show):
    page = show(("design.md", None, SPEC + "> " * 40 + "secret15\n"), documents=True)
    [text] = page.texts(".document")
    assert [number for number in range(1, 16) if f"secret{number:02}" not in text] == []
    assert "&#x202e; co<U+200B>de" in text
    assert page.texts(".document :is(a, img, script, [hidden])") == []
    assert (page.texts("strong"), page.texts("td"), page.texts(".marker")) == (["bold"], ["1", "2"], ["7.", "99."])
    assert page.texts(".document .hue-k") == ["return"]
    page.click("[data-rendered=false]")
    assert page.texts(".line-text")[:3] == ["---", "owner: secret01", "---"]


MARKS = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|-|",
    "```",
    "`",
    "*",
    "[",
    "](",
    ")",
    "]: ",
    '"',
    "<",
]
MARKS += [">", "<!--", "![", "\\", "---", "\r", "&amp;", "WORD", "WORD", "WORD"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKS), max_size=25))
def test_every_word_of_any_document_is_drawn(marks):
    lines = "".join(marks).split("\n")

    def words(node):
        if isinstance(node, dict) and node["tag"] == "source":
            return words(lines[slice(*node["lines"])])
        if isinstance(node, dict):
            return words([*node.values()])
        return sum(map(words, node)) if isinstance(node, list) else str(node).count("WORD")

    blocks = rendering.rendered("any.md", lines)
    assert blocks is None or words(blocks) >= marks.count("WORD")


# The limit may first strike while Python collects garbage, which pytest reports.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_text_that_a_library_is_slow_on_is_left_plain(monkeypatch):
    code, prose = ["import os"] * 30_000, ["*a* b", ""] * 30_000
    assert highlighting.file_colours("a.py", code[:1]) == ["6k3_"]
    monkeypatch.setattr(highlighting, "_SECONDS", 0.001)
    monkeypatch.setattr(rendering, "_SECONDS", 0.001)
    assert highlighting.file_colours("a.py", code) == []
    assert rendering.rendered("a.md", prose) is None
