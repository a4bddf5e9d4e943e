"""A Markdown document as a tree for documents.js. It hides nothing: what it cannot render whole, it leaves as source.

A node is a `Shown` text, or has a `tag`. One that a comment can be put on has the `lines` that it covers, as indexes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from gitloop.errors import InputError
from gitloop.formats.front_matter import split_front_matter
from gitloop.markdown.boxes import BOX, has_letter
from gitloop.report.html.highlighting import language_colours
from gitloop.report.reading.hidden import pieces
from gitloop.system.time_limit import OutOfTime, time_limit

Node = dict[str, Any]

_SECONDS = 2
_MOST_COLUMNS = 12
_MOST_COLOURED_FENCES = 50
_MARKUP = set(" \t\n#*_`~>|-+=[]()!<\\:.\"'")
"""All that rendering may take out."""
# The parser would drop some hidden characters and break lines at others, so it is given their names, between two
# characters that are hidden themselves and so cannot come from the document.
_NAME = re.compile("\ue000(.*?)\ue001")


class _Parser(MarkdownIt):
    """A link's target is only ever shown, so it stays as it was written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"inline_definitions": True}).enable(["table", "strikethrough"]).disable("entity")
# With no definitions to look up, `[text][label]` keeps its label.
_PARSER.core.ruler.after("block", "forget_definitions", lambda state: state.env.clear())


def rendered(path: str, lines: Sequence[str]) -> list[Node] | None:
    """The lines have no ends. None if the document can only be shown as source."""
    named = [_with_names(line) + "\n" for line in lines]
    try:
        with time_limit(_SECONDS):
            blocks = list(_blocks(path, named))
    except (OutOfTime, InputError, RecursionError):
        return None
    fences = [node for node in _descendants(blocks) if node["tag"] == "fence"]
    for fence in fences[:_MOST_COLOURED_FENCES]:
        plain = [_NAME.sub("?", line) for line in fence["code"]]
        fence["colours"] = language_colours(fence["info"].partition(" ")[0], plain)
    for node in _descendants(blocks):
        _split_at_names(node)
    return blocks


def _blocks(path: str, lines: Sequence[str]) -> Iterator[Node]:
    _, body = split_front_matter("".join(lines), path)
    done = len(lines) - body.count("\n")
    if done:
        yield _source(0, done)
    for block in SyntaxTreeNode(_PARSER.parse("\n" * done + body)).children:
        assert block.map
        start, stop = block.map
        if "".join(lines[done:start]).strip():
            yield _source(done, start)
        node = _node(block)
        lost = Counter("".join(lines[start:stop])) - Counter(_text_of(node, lines))
        yield node if lost.keys() <= _MARKUP else _source(start, stop)
        done = stop
    if "".join(lines[done:]).strip():
        yield _source(done, len(lines))


def _node(node: SyntaxTreeNode) -> Node:
    match node.type:
        case "html_block" | "definition" | "code_block":
            assert node.map
            return _source(*node.map)
        case "table" if node.map and len(node.children[0].children[0].children) > _MOST_COLUMNS:
            return _source(*node.map)
        case "fence":
            return {"tag": "fence", "lines": node.map, "info": node.info.strip(), "code": node.content.split("\n")[:-1]}
        case "paragraph" | "heading" | "hr" | "tr":
            return {"tag": node.tag, "lines": node.map, "children": _children(node)}
        case "list_item":
            number = node.info + node.markup if node.info else ""
            return {"tag": "li", "number": number, "children": _children(node)}
        case "link" | "image":
            target = "" if node.markup == "autolink" else str(node.attrs.get("href", node.attrs.get("src")))
            if "title" in node.attrs:
                target += f' "{node.attrs["title"]}"'
            return {"tag": node.type, "target": target, "children": _children(node)}
        case "code_inline":
            return {"tag": "code", "code": [node.content]}
        case "html_inline":
            return {"tag": "markup", "code": [node.content.replace("\n", " ")]}
        case _:
            return {"tag": node.tag, "children": _children(node)}


def _children(node: SyntaxTreeNode) -> list[Node | str]:
    children: list[Node | str] = []
    for child in node.children:
        if child.type == "inline":
            children += _children(child)
        elif child.type in ("text", "text_special"):
            children.append(child.content)
        elif child.type == "softbreak":
            children.append(" ")
        else:
            children.append(_node(child))
    opens_item = node.type == "paragraph" and node.parent and node.parent.type == "list_item"
    box = BOX.match(children[0]) if opens_item and children and isinstance(children[0], str) else None
    if box and not has_letter(box):
        children[:1] = [{"tag": "box", "code": [box["brackets"]]}, box.string[box.end("brackets") :]]
    return children


def _source(start: int, stop: int) -> Node:
    return {"tag": "source", "lines": [start, stop]}


def _descendants(nodes: Sequence[Any]) -> Iterator[Node]:
    for node in nodes:
        if isinstance(node, dict):
            yield node
            yield from _descendants(node.get("children", ()))


def _text_of(block: Node, lines: Sequence[str]) -> str:
    """All that will be drawn of it, in no order."""
    texts: list[str] = []
    for node in _descendants([block]):
        if node["tag"] == "source":
            texts += lines[slice(*node["lines"])]
        texts += [node.get(key, "") for key in ("info", "target", "number")]
        texts += node.get("code", ())
        texts += [child for child in node.get("children", ()) if isinstance(child, str)]
    return "".join(texts)


def _with_names(line: str) -> str:
    return "".join(f"\ue000{piece[1:-1]}\ue001" if is_name else piece for piece, is_name in pieces(line))


def _split_at_names(node: Node) -> None:
    """Makes each of its texts a `Shown`."""

    def split(text: str) -> str | list[str]:
        parts = _NAME.split(text)
        parts[1::2] = [f"<{name}>" for name in parts[1::2]]
        return parts if len(parts) > 1 else text

    for key in node.keys() & {"info", "target"}:
        node[key] = split(node[key])
    for key in node.keys() & {"code", "children"}:
        node[key] = [split(child) if isinstance(child, str) else child for child in node[key]]
