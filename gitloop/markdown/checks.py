"""The questions that gates ask of a document. Each is pure, and reports every finding."""

import re
from collections.abc import Collection, Mapping, Sequence

from gitloop.errors import Finding
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.boxes import BOX
from gitloop.markdown.document import Document, Section
from gitloop.markdown.headings import heading_key
from gitloop.markdown.mermaid import lint
from gitloop.markdown.prose import visible, words

__all__ = ["check_boxes", "check_front_matter", "check_sections", "find_marker", "lint", "says_something"]

_PLACEHOLDERS = re.compile("(?:todo|tbd|pending|notyetexecuted)*+")
_WORD_GAP = r"[\s*_`\-\u2010\u2011\u2013]++"
_JOINED = r"[\s*_`]*+(?:[/&\uff0f]|and\b|or\b)[\s*_`]*+"
_LABEL = re.compile(r"\*\*[^*\n]{1,40}\*\*")
_SHOWN = 80


def check_sections(
    doc: Document, names: Sequence[str], template: Document | None = None, may_be_placeholder: Collection[str] = ()
) -> list[Finding]:
    """Each of `names` is a section that says something; for those in `may_be_placeholder` the heading is enough."""
    findings = []
    heading_only = {heading_key(name) for name in may_be_placeholder}
    for name in names:
        section = doc.section(name)
        if section is None:
            hint = _missing_hint(doc, name, names)
            findings.append(Finding("section-missing", f"there is no section `{name}`", doc.path, None, hint))
        elif heading_key(name) not in heading_only and not any(
            _has_content(doc, candidate, template) for candidate in doc.sections_named(name)
        ):
            hint = "write its content; comments, subheadings, the template's text and placeholders do not count"
            findings.append(Finding("section-empty", f"section `{name}` is empty", doc.path, section.line, hint))
    return findings


def check_boxes(doc: Document, need_one: bool) -> list[Finding]:
    """Every task box is ticked, but those marked optional, and with `need_one` there is at least one."""
    if need_one and not doc.boxes:
        hint = "list the work as `- [ ] task`, and tick each box when its task is done"
        return [Finding("task-open", "there is no task box", doc.path, None, hint)]
    hint = "finish the task, then tick it: `[x]`"
    return [
        Finding("task-open", f"open task: {_shortened(box.text) or '(no text)'}", doc.path, box.line, hint)
        for box in doc.boxes
        if not (box.done or box.optional)
    ]


def check_front_matter(doc: Document, expected: Mapping[str, str]) -> list[Finding]:
    """The front matter has each of these values, in any letter case."""
    findings = []
    for key, value in expected.items():
        field = doc.value(key)
        if field is None:
            hint = f"once it is true, add `{key}: {value}` between `---` lines at the top of the file"
            findings.append(Finding("front-matter", f"the front matter has no `{key}`", doc.path, 1, hint))
        elif not field.is_text or field.text().casefold() != value.casefold():
            found = f"`{_shortened(field.text())}`, " if field.is_text else ""
            hint = f"once it is true, write `{key}: {value}`"
            findings.append(Finding("front-matter", f"`{key}` is {found}not `{value}`", doc.path, field.key_line, hint))
    return findings


def find_marker(
    doc: Document,
    marker: str,
    template: Document | None = None,
    *,
    upstream: bool = False,
    beside: Collection[str] = (),
) -> int | None:
    """The line where the author first mentions `marker`: singular, plural or hyphenated, wrapped or not.

    Joined to one of the markers `beside` it, its last word is enough, as in `Boundary / abuse case`.
    In an `upstream` document a caption is no mention.
    """
    terms = _terms(marker)
    if not terms:
        return None
    forms = [_phrase(terms)]
    for other in filter(None, map(_terms, beside)):
        if other != terms:
            forms += [_phrase(terms[-1:]) + _JOINED + _phrase(other), _phrase(other) + _JOINED + _phrase(terms[-1:])]
    mention = re.compile(rf"(?<![^\W_])(?:{'|'.join(forms)})(?![^\W_])", re.IGNORECASE)
    clue = terms[-1][:-3]
    for block in doc.blocks:
        if clue not in block.text.lower():
            continue
        text = visible(block)
        if not mention.search(text):
            continue
        text = "\n".join(_authored_lines(text, template))
        start = _caption_end(text) if upstream and block.kind is BlockKind.PARAGRAPH else 0
        if found := mention.search(text, start):
            first_line = block.line + 1 if block.kind is BlockKind.FENCE else block.line
            return first_line + text.count("\n", 0, found.start())
    return None


def _caption_end(paragraph: str) -> int:
    """A caption is a bold label that joins topics with `&`, or that stands alone with no colon.

    It is a field of the form that the spec was written on, and is there whatever the author raises.
    """
    label = _LABEL.match(paragraph)
    if label is None:
        return 0
    stands_alone = not paragraph[label.end() :].strip() and ":" not in label[0]
    return label.end() if stands_alone or "&" in label[0] else 0


def _terms(marker: str) -> list[str]:
    return re.sub(_WORD_GAP, " ", marker.lower()).split()


def _phrase(terms: Sequence[str]) -> str:
    return _WORD_GAP.join([*map(re.escape, terms[:-1]), _either_number(terms[-1])])


def _either_number(noun: str) -> str:
    if noun.endswith(("ies", "y")):
        return re.escape(noun[:-3] if noun.endswith("ies") else noun[:-1]) + "(?:y|ys|ie|ies)"
    if noun.endswith(("sses", "xes", "ches", "shes")):
        return re.escape(noun[:-2]) + "(?:e|es)?"
    return re.escape(noun if noun.endswith("ss") else noun.removesuffix("s")) + "(?:s|es|ses)?"


def _has_content(doc: Document, section: Section, template: Document | None) -> bool:
    return any(
        says_something(block, template) for block in doc.blocks[section.body] if block.kind is not BlockKind.HEADING
    )


def says_something(block: Block, template: Document | None) -> bool:
    lines = _authored_lines(visible(block), template)
    rows = lines[2:] if block.kind is BlockKind.TABLE else lines
    return not _PLACEHOLDERS.fullmatch(words("".join(rows)))


def _authored_lines(text: str, template: Document | None) -> list[str]:
    """The lines of `text` without task boxes, and blank where they are the template's."""
    text = BOX.sub("", text)
    if template is None:
        return text.split("\n")
    if words(text) in template.phrases:
        return []
    return ["" if words(line) in template.phrases else line for line in text.split("\n")]


def _missing_hint(doc: Document, name: str, required: Sequence[str]) -> str:
    from difflib import get_close_matches

    wanted = heading_key(name)
    if doc.title and heading_key(doc.title.title) == wanted:
        return f"line {doc.title.line} is the document's title, not a section; add `## {name}` below it"
    taken = {heading_key(other) for other in required}
    by_key = {heading_key(section.title): section for section in reversed(doc.sections)}
    spare = {key: section for key, section in by_key.items() if key not in taken}
    close = get_close_matches(wanted, spare, n=1, cutoff=0.7) or [key for key in spare if wanted in key]
    if close:
        near = spare[close[-1]]
        return f"line {near.line} has `{_shortened(near.title)}`; rename it to `{name}`, or add `## {name}`"
    for line, text in enumerate(doc.lines, 1):
        if text.startswith(("#", "**")) and heading_key(text.strip("#* ")) == wanted:
            return f"line {line} is not a heading; write `## {name}`, outside code and comments"
    return f"add `## {name}` and write its content"


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN - 1]}…"
