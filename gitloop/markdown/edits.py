"""The two edits that an approval makes to an artifact. Each keeps every other byte, and is read back to be sure."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.formatter_edits import without_formatting
from gitloop.formats.text import fence_for
from gitloop.formats.yaml_writing import dump_entry, dump_inline
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.digest import REVIEW_COMMENTS, document_digest
from gitloop.markdown.document import Document, Section, parse_markdown
from gitloop.markdown.prose import PieceKind, pieces

_LINE_END = re.compile(rb"\r\n?|\n")
_MARKUP = re.compile(r"[\\*`<\[\]]")
_HTML = re.compile(r"<[!?/a-zA-Z]")


def set_front_matter(data: bytes, path: str, values: Mapping[str, str | Sequence[str]]) -> bytes:
    """The file with these keys set, under the spelling it already has for them. Adds front matter if it has none."""
    doc = parse_markdown(data, path)
    for key, given in values.items():
        value = given if isinstance(given, str) else list(given)
        field = doc.value(key)
        if field is not None and field.plain() == value:
            continue
        spelling = field.key if field and field.key else key
        expected = {**_plain(doc), spelling: value}
        edited = _splice(data, doc, *_entry_edit(doc, key, field, value))
        if edited is None or _plain(edited[1]) != expected:
            hint = "write the front matter as one `key: value` a line, and try again"
            raise InputError(
                "front-matter", f"`{key}` cannot be set in this front matter", path=path, line=1, hint=hint
            )
        data, doc = edited
    return data


def append_comment(data: bytes, path: str, author: str, body: str, section: str = REVIEW_COMMENTS) -> bytes:
    """The file with an attributed comment at the end of `section`, unless that very comment is already there."""
    doc = parse_markdown(data, path)
    comment = _comment(author, body)
    target = _target(doc, section)
    if target is None:
        offset, addition = len(doc.text), f"\n## {section}\n\n{comment}"
    elif _holds(doc, target, comment):
        return data
    else:
        offset = len(doc.source(1, target.end))
        before = "" if doc.text.endswith("\n\n", 0, offset) else "\n"
        behind = "\n" if offset < len(doc.text) else ""
        addition = before + comment + behind

    if edited := _splice(data, doc, offset, offset, addition):
        data, after = edited
        written = _target(after, section)
        # Only the usual section can be created without a trace in the digest.
        traceless = target is not None or section == REVIEW_COMMENTS
        if (
            written is not None
            and _holds(after, written, comment)
            and (not traceless or document_digest(after, [section], True) == document_digest(doc, [section], True))
        ):
            return data
    raise InputError(
        "comment-not-recorded",
        f"the comment cannot be added under `{section}`",
        path=path,
        line=doc.text.count("\n", 0, offset) or 1,
        hint="close any code fence or HTML comment left open here; the comment must be plain text and fit in the file",
    )


def _plain(doc: Document) -> dict[str, object]:
    return {key: field.plain() for key, field in doc.front_matter.items()}


def _entry_edit(doc: Document, key: str, field: Field | None, value: str | list[str]) -> tuple[int, int, str]:
    """The span of `doc.text` to replace, and what with."""
    opening, source, _, fields = doc.front
    if not opening:
        blank_line = "\n" if doc.lines and doc.lines[0] else ""
        return 0, 0, f"---\n{dump_entry(key, value)}\n---\n{blank_line}"
    if field is None:
        indent = " " * _column(source, next(iter(fields.values())).key_start) if fields else ""
        end = len(opening) + len(source)
        return end, end, f"{indent}{dump_entry(key, value, indent)}\n"

    end = len(opening) + len(source[: field.end].rstrip())
    if field.is_list and source[field.start] != "[" and isinstance(value, list):
        # A list of one item a line grows in place, which keeps the comments between its items.
        held = field.plain()
        if value[: len(held)] == held:
            indent = " " * _column(source, source.index("-", max(field.start - 1, 0)))
            return end, end, "".join(f"\n{indent}- {dump_inline(item)}" for item in value[len(held) :])
    indent = " " * _column(source, field.key_start)
    return len(opening) + field.key_start, end, dump_entry(field.key or key, value, indent)


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def _target(doc: Document, name: str) -> Section | None:
    section = doc.section(name)
    return section if section and not section.heading.nested else None


def _comment(author: str, body: str) -> str:
    name = _MARKUP.sub(r"\\\g<0>", " ".join(author.split()).removeprefix("@"))
    if not body.strip():
        return f"**@{name}** left no comment text.\n"
    lines = re.split(r"\r\n?|\n", body.strip("\r\n"))
    shown = "".join(f"> {line}\n" if line else ">\n" for line in lines)
    if not _is_inert(shown):
        fence = fence_for(body)
        shown = "\n".join([f"{fence}text", *lines, fence, ""])
    return f"**@{name}** wrote:\n\n{shown}"


def _is_inert(quote: str) -> bool:
    """Headings, boxes, link definitions, diagrams and HTML all still work inside a quote."""
    try:
        doc = parse_markdown(quote.encode(), "")
    except (InputError, UnicodeEncodeError):
        return False
    return not doc.boxes and not any(
        block.kind in (BlockKind.HEADING, BlockKind.DEFINITION, BlockKind.HTML)
        or block.is_unclosed_fence
        or "mermaid" in block.info.lower()
        or any(kind is not PieceKind.CODE and _HTML.search(text) for kind, text in pieces(block))
        for block in doc.blocks
    )


def _holds(doc: Document, section: Section, comment: str) -> bool:
    """Whether the section has this comment whole, as it was written or as a formatter has left it."""
    wanted = without_formatting(comment, markdown=True)
    blocks = doc.blocks[section.body]
    for index, block in enumerate(blocks):
        if block.kind is not BlockKind.PARAGRAPH or block.nested or not block.text.startswith("**@"):
            continue
        written = doc.source(block.line, _comment_end(doc, block, blocks[index + 1 : index + 2]))
        if without_formatting(written, markdown=True) == wanted:
            return True
    return False


def _comment_end(doc: Document, attribution: Block, following: Sequence[Block]) -> int:
    """Its text is the fence or the quote that comes after one blank line."""
    start = attribution.end + 1
    if not attribution.text.endswith("wrote:"):
        return attribution.end
    if following and following[0].kind is BlockKind.FENCE and not following[0].nested:
        return following[0].end
    lines = (doc.lines[index] for index in range(start - 1, len(doc.lines)))
    return start + sum(1 for _ in takewhile(lambda line: line.startswith(">"), lines))


def _splice(data: bytes, doc: Document, start: int, end: int, new: str) -> tuple[bytes, Document] | None:
    """`data` with `doc.text[start:end]` replaced, in the file's own line ends; None if it does not read back so."""
    ends = list(_LINE_END.finditer(data))
    newline = ends[0][0] if ends else b"\n"
    starts = [len(data) - len(data.removeprefix("\ufeff".encode())), *(found.end() for found in ends)]

    def position(offset: int) -> int:
        before = doc.text[offset - _column(doc.text, offset) : offset]
        return starts[doc.text.count("\n", 0, offset)] + len(before.encode())

    if end == len(doc.text) and len(ends) < len(doc.lines):
        data += newline
        starts.append(len(data))
    try:
        edited = data[: position(start)] + new.encode().replace(b"\n", newline) + data[position(end) :]
        after = parse_markdown(edited, doc.path)
    except (InputError, UnicodeEncodeError):
        return None
    return (edited, after) if after.text == doc.text[:start] + new + doc.text[end:] else None
