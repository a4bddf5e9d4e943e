import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitloop.errors import InputError
from gitloop.markdown.checks import lint
from gitloop.markdown.digest import document_digest, fits_digest
from gitloop.markdown.document import parse_markdown
from gitloop.markdown.edits import append_comment, set_front_matter

APPROVAL = {"status": "approved", "approvedBy": ["ana", "bo"]}
SET = "status: approved\napprovedBy: [ana, bo]\n"
MUTABLE = ["Review comments", "Verification results"]


def windows(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode()


def keeps_its_approval(before, after):
    signed = document_digest(parse_markdown(before, "a.md"), MUTABLE)
    return fits_digest(parse_markdown(after, "a.md"), signed, MUTABLE)


@pytest.mark.parametrize("encode", [str.encode, windows])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# T\n", f"---\n{SET}---\n\n# T\n"),
        ("---\n# c\n---\n", f"---\n# c\n{SET}---\n"),
        ("---\n  v: 1.10\n...\n", "---\n  v: 1.10\n  status: approved\n  approvedBy: [ana, bo]\n...\n"),
        (
            "---\nt: é😀\nStatus: 'draft'  # é\napprovedBy:  # who\n---\ntext",
            "---\nt: é😀\nStatus: approved  # é\napprovedBy: [ana, bo]  # who\n---\ntext",
        ),
        (
            "---\nstatus: |\n  draft\n\napprovedBy: # who\n  - ana\n# end\n---\n",
            "---\nstatus: approved\n\napprovedBy: # who\n  - ana\n  - bo\n# end\n---\n",
        ),
        ("---\napprovedBy:\n- ana\n---\n", "---\napprovedBy:\n- ana\n- bo\nstatus: approved\n---\n"),
        ("---\nstatus: x\napprovedBy:\n- cy\n---\n", f"---\n{SET}---\n"),
    ],
)
def test_front_matter_is_spliced(before, after, encode):
    assert set_front_matter(encode(before), "a.md", APPROVAL) == encode(after)
    assert keeps_its_approval(encode(before), encode(after))


def test_a_long_list_has_a_line_for_each_item():
    names = [f"{name}@a-rather-long-domain.example.com" for name in ("ana", "bo")]
    after = set_front_matter(b"---\napprovedBy: []\n---\n", "a.md", {"approvedBy": names})
    assert after.decode() == f"---\napprovedBy:\n  - {names[0]}\n  - {names[1]}\n---\n"


def test_a_comment_that_a_formatter_rewrote_is_not_added_again():
    formatted = b"## Review comments\n\n**@ana** wrote:\n\n> - _one_\n>\n> two\n"
    assert append_comment(formatted, "a.md", "ana", "* *one*\n\n\ntwo") == formatted
    assert append_comment(formatted, "a.md", "ana", "* *one*").count(b"wrote:") == 2


def test_mixed_line_ends_stay_as_they_are():
    assert set_front_matter(b"---\r\na: b\n---\rx\n", "a.md", {"a": "c"}) == b"---\r\na: c\n---\rx\n"


def test_a_write_that_would_not_land_is_refused():
    with pytest.raises(InputError, match="`status` cannot be set"):
        set_front_matter(b"---\n{a: b}\n---\n", "a.md", APPROVAL)


@pytest.mark.parametrize("encode", [str.encode, windows])
@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        ("# T\na", "one\r\n\r\n*two*\n", "# T\na\n\n## Review comments\n\n**@ana** wrote:\n\n> one\n>\n> *two*\n"),
        ("## Review comments\n## Z\n", "a", "## Review comments\n\n**@ana** wrote:\n\n> a\n\n## Z\n"),
        ("## Review comments\n\n", " ", "## Review comments\n\n**@ana** left no comment text.\n"),
        ("## Review comments\n", "# a\n```", "## Review comments\n\n**@ana** wrote:\n\n````text\n# a\n```\n````\n"),
    ],
)
def test_a_comment_is_appended(before, body, after, encode):
    assert append_comment(encode(before), "a.md", "ana", body) == encode(after)


def test_a_comment_inside_another_is_not_taken_for_a_repeat():
    data = append_comment(b"# T\n", "a.md", "ana", "yes\nbut")
    data = append_comment(data, "a.md", "bo", "# x\n\n**@ana** wrote:\n\n> yes\n\nend")
    assert append_comment(data, "a.md", "ana", "yes") == data + b"\n**@ana** wrote:\n\n> yes\n"


def test_another_section_can_be_named():
    assert append_comment(b"a\n", "a.md", "@bo", "b", "Notes") == b"a\n\n## Notes\n\n**@bo** wrote:\n\n> b\n"


@pytest.mark.parametrize("text", [b"a\n\n```\n", b"## Review comments\n\n<!--\n"])
def test_a_comment_that_would_be_swallowed_is_refused(text):
    with pytest.raises(InputError, match="cannot be added"):
        append_comment(text, "a.md", "ana", "hello")


DOCUMENTS = [
    "",
    "# T\n\n- [ ] see [a]\n\n\n",
    "---\nstatus: draft # c\n---\n## Verification results\n\n</details>",
    "## Verification results",
    "## Review comments\n\n> old\n## Last\n\n- [x] a\n",
]
FRAGMENTS = [
    *["\n", "\n\n", "\r", "a", "    ", "## Last", "- [ ] x", "```", "~~~", "```mermaid", "<!--", "-->", "---"],
    *["<<<<<<< HEAD", "=======", ">>>>>>> x", "<details>", "[a]: /b", "> " * 100, "`", "\\", "|", "😀", "\x85"],
]
HOSTILE = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(DOCUMENTS), st.sampled_from([str.encode, windows]), HOSTILE, HOSTILE)
def test_an_approval_changes_nothing_that_gates_read(text, encode, author, body):
    data = encode(text)
    edited = set_front_matter(data, "a.md", {"status": "approved", "approvedBy": [author]})
    edited = append_comment(edited, "a.md", author, body)
    before, after = parse_markdown(data, "a.md"), parse_markdown(edited, "a.md")

    assert keeps_its_approval(data, edited)
    assert after.front_matter["approvedBy"].texts() == (author,)
    assert {s.title for s in after.sections} == {s.title for s in before.sections} | {"Review comments"}
    assert [box.text for box in after.boxes] == [box.text for box in before.boxes]
    assert lint(after) == []
    assert append_comment(edited, "a.md", author, body) == edited
