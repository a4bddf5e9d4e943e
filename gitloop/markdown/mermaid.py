"""A structural lint of Mermaid diagrams: mistakes that stop any renderer, found without running one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitloop.errors import Finding, nearest
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.document import Document

_TYPES = (
    *("flowchart", "sequenceDiagram", "classDiagram", "stateDiagram", "erDiagram", "gantt", "pie", "journey"),
    *("graph", "gitGraph", "mindmap", "timeline", "quadrantChart", "requirementDiagram", "requirement", "zenuml"),
    *("C4Context", "C4Container", "C4Component", "C4Dynamic", "C4Deployment", "sankey", "xychart", "block"),
    *("packet", "kanban", "architecture", "radar", "treemap", "treeView", "venn", "ishikawa", "wardley"),
    *("eventmodeling", "swimlane", "cynefin", "railroad", "info"),
)
_KNOWN = frozenset(name.lower() for name in _TYPES)
_SEQUENCE_GROUPS = frozenset({"loop", "alt", "opt", "par", "par_over", "critical", "break", "rect", "box"})
_KEYWORD = re.compile(r"[\w-]*")
# What a flowchart takes as free text: a string, an edge's label, an accessible title.
_FREE_TEXT = re.compile(r'"[^"]*+"|\|[^|"\n]*+\||^acc(?:title|descr) *:.*', re.IGNORECASE | re.MULTILINE)
_SHAPE = re.compile(r'[\[\](){}"]|(?<=\w)>')
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


class Line(NamedTuple):
    number: int
    text: str


class Problem(NamedTuple):
    line: int
    message: str
    hint: str


def lint(doc: Document) -> list[Finding]:
    return [
        Finding("diagram", message, doc.path, line, hint)
        for block in doc.blocks
        if block.kind is BlockKind.FENCE and block.info.lower().split()[:1] == ["mermaid"]
        for line, message, hint in _problems(block)
    ]


def _problems(fence: Block) -> Iterator[Problem]:
    if fence.is_unclosed_fence and not fence.nested:
        yield Problem(fence.line, "the diagram's code fence is never closed", "close it after the diagram's last line")
        return
    lines = list(_statements(fence))
    if lines and lines[0].text == "---":
        close = next((index for index, (_, text) in enumerate(lines) if index and text == "---"), None)
        if close is None:
            yield Problem(lines[0].number, "the diagram's title block is never closed", "end it with a `---` line")
            return
        lines = lines[close + 1 :]
    if not lines:
        yield Problem(
            fence.line, "the diagram is empty", "draw it, starting with a type such as `flowchart LR`, or delete it"
        )
        return

    line, header = lines[0]
    name = _keyword(header)
    kind, _, variant = name.lower().partition("-")
    # Mermaid brings in a new type under `-beta`, so those pass without being listed.
    if kind not in _KNOWN and not variant.endswith("beta"):
        yield Problem(
            line, f"the diagram starts with `{header[:40]}`, which is no diagram type", nearest(name[:40], _TYPES)
        )
    elif kind in ("flowchart", "graph"):
        source = _FREE_TEXT.sub(lambda text: "\n" * text[0].count("\n"), "\n".join(text for _, text in lines))
        bare = [Line(line, text) for (line, _), text in zip(lines, source.split("\n"), strict=True)]
        yield from _brackets(bare)
        yield from _groups(bare, frozenset({"subgraph"}))
    elif kind == "sequencediagram":
        yield from _groups(lines, _SEQUENCE_GROUPS)


def _statements(fence: Block) -> Iterator[Line]:
    """The lines that are not blank, a `%%` comment or part of a `%%{ … }%%` directive."""
    in_directive = False
    for line, text in enumerate(fence.text.split("\n"), fence.line + 1):
        text = text.strip()
        if in_directive or text.startswith("%%{"):
            _, closed, text = text.partition("}%%")
            in_directive, text = not closed, text.strip()
        if text and not text.startswith("%%"):
            yield Line(line, text)


def _brackets(lines: list[Line]) -> Iterator[Problem]:
    hint = 'balance it, or put the label in quotes: A["text (more)"]'
    unclosed: list[Line] = []
    for line, text in lines:
        flag = False  # the shape `A>text]` closes a bracket that it never opened
        for mark in _SHAPE.findall(text.partition("%%")[0]):
            if mark == '"':
                yield Problem(
                    line, "a quote in the diagram is never closed", "close it, or write `#quot;` for a literal one"
                )
                return
            if mark == ">":
                flag = flag or not unclosed
            elif mark in _CLOSERS:
                unclosed.append(Line(line, mark))
            elif unclosed and _CLOSERS[unclosed[-1].text] == mark:
                unclosed.pop()
            elif unclosed:
                yield Problem(line, f"`{unclosed[-1].text}` in the diagram is closed by `{mark}`", hint)
                return
            elif not (flag and mark == "]"):
                yield Problem(line, f"`{mark}` in the diagram closes nothing", hint)
                return
    if unclosed:
        yield Problem(unclosed[0].number, f"`{unclosed[0].text}` in the diagram is never closed", hint)


def _groups(lines: list[Line], openers: frozenset[str]) -> Iterator[Problem]:
    unclosed: list[Line] = []
    for line, text in lines:
        for index, statement in enumerate(text.partition("%%")[0].split(";")):
            statement = statement.strip()
            first = statement.split(maxsplit=1)[0].lower() if statement else ""
            # After a semicolon in a message, `loop` or `break` is more likely prose than a statement.
            if first in openers and (not index or ":" not in text):
                unclosed.append(Line(line, first))
            elif statement.lower() == "end" and unclosed:
                unclosed.pop()
            elif statement == "end":
                yield Problem(line, "`end` in the diagram closes nothing", "delete it, or open its group above")
    for line, first in unclosed:
        yield Problem(line, f"`{first}` in the diagram has no `end`", "add `end` after the group's last line")


def _keyword(header: str) -> str:
    found = _KEYWORD.match(header)
    return found[0] if found else ""
