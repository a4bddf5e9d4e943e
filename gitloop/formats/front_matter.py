"""The YAML block at the top of a Markdown file."""

import re
from typing import NamedTuple

from gitloop.errors import InputError
from gitloop.formats.fields import Field
from gitloop.formats.yaml import parse_yaml

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*\n", re.MULTILINE)


class FrontMatter(NamedTuple):
    """The block at the top of a file, as written. The offsets of `fields` count from the start of `source`."""

    opening: str
    source: str
    closing: str
    fields: dict[str, Field]


def split_front_matter(text: str, path: str) -> tuple[FrontMatter, str]:
    """The block, and the text after it."""
    if text and not text.endswith("\n"):
        text += "\n"
    front = _front_matter(text, path)
    return front, text[len(front.opening) + len(front.source) + len(front.closing) :]


def _front_matter(text: str, path: str) -> FrontMatter:
    opening = _OPENING.match(text)
    if opening is None:
        return FrontMatter("", "", "", {})
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        hint = "end it with a line that holds only `---`"
        raise InputError("front-matter", "the front matter is never closed", path=path, line=1, hint=hint)
    source = text[opening.end() : closing.start()]
    try:
        root = parse_yaml(source, path, first_line=2)
    except InputError as error:
        rule, message, _, line, mend = error.finding
        if rule != "bad-yaml":
            raise
        raise InputError("front-matter", f"front matter: {message}", path=path, line=line, hint=mend) from None
    if not (root.is_mapping or root.is_null):
        hint = "write one `key: value` a line, with a space after the colon"
        raise root.error("the front matter is not a mapping", hint, "front-matter")
    fields = root.mapping()
    seen: dict[str, Field] = {}
    for key, field in fields.items():
        first = seen.setdefault(key.casefold(), field)
        if first is not field:
            message = f"front matter: `{key}` is given twice, first on line {first.key_line}"
            raise InputError("front-matter", message, path=path, line=field.key_line, hint="keep one of the two")
    return FrontMatter(opening[0], source, closing[0], fields)
