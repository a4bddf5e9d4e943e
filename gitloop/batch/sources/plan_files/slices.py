"""A plan file as slices, each with what a batch needs to schedule it and an agent needs to do it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import basename, splitext

from gitloop.batch.sources.plan_files.entries import Dialect, PlanEntry, find_entries
from gitloop.batch.sources.plan_files.goals import read_goal
from gitloop.batch.sources.plan_files.grading import grade
from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement, statements
from gitloop.batch.sources.plan_files.order import Numbering, PlanPosition, is_independent, plan_order, stated
from gitloop.batch.sources.plan_files.paths import PathIndex, is_file_name, listed_scope, read_scope
from gitloop.markdown.document import Document, parse_markdown
from gitloop.markdown.parser import Block, BlockKind

# Every slice repeats the text above the first task, and that under its own group's heading.
_CONTEXT_CHARS = 12_000
_GROUP_CHARS = 4_000
_BASE = re.compile(
    r"^[ >*-]{0,8}base(?: sha| commit)?[* ]{0,3}:[*` ]{0,6}(?:\S{1,80} ?@ ?`?)?([0-9a-f]{7,64})\b", re.I | re.M
)
_ALL_INDEPENDENT = re.compile(
    r"(?:^|[.:*] )(?:all |the |these )*tasks (?:below )?are (?:all )?independent(?: of each other)?(?:[.:;]|$| and)",
    re.I | re.M,
)
_INTERFACE = re.compile(
    r"\b(?:interfaces?|shared?|shares|import\w*|export\w*|consum\w+|use[sd]|calls?|called|depend\w*|contracts?|api"
    r"|types?|wir\w+|implement\w*)\b",
    re.I,
)
_IDENTIFIER = re.compile(r"[A-Za-z_][\w.:]{2,80}(?=\(|<|$)")
_CODE_WORD = re.compile(r"\b(?:[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+|[a-z][a-z0-9]*(?:_[a-z0-9]+)+)\b")


@dataclass(frozen=True)
class Slice:
    key: str
    """Unique in the plan, as the plan numbers it."""
    slug: str
    line: int
    title: str
    text: str
    """All that an agent needs: the plan's shared context, then the task."""
    done: bool = False
    kind: str = ""
    files: tuple[str, ...] = ()
    """All that it may write."""
    creates: tuple[str, ...] = ()
    """Those of `files` that it makes."""
    symbols: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    """The keys that it names."""
    follows: tuple[str, ...] = ()
    """The keys that plan order puts directly before it, ticked or not."""
    goal: tuple[str, ...] = ()
    difficulty: str = ""
    blast_radius: str = ""
    vague: str = ""
    """Why its scope boundary is ambiguous."""
    names: tuple[str, ...] = ()
    """Identifiers and bare file names to search for, when it has no file list."""


@dataclass(frozen=True)
class WrittenPlan:
    dialect: Dialect
    base: str
    """The base commit that the plan states, if any."""
    slices: tuple[Slice, ...]
    notes: tuple[str, ...] = ()


def parse_plan(data: bytes, path: str) -> WrittenPlan:
    document = parse_markdown(data, path)
    dialect, entries = find_entries(document)
    said = [
        list(statements(entry.blocks)) or [Statement(Label.NONE, entry.title, entry.line, False)] for entry in entries
    ]
    layout, numbering = PathIndex([one for its in said for one in its]), Numbering(entries)
    above = [block for block in document.blocks if block.line < entries[0].line]
    head = "\n".join(block.text for block in above if block.kind is BlockKind.PARAGRAPH)
    context = _shown(document, _excerpt(document, above, _CONTEXT_CHARS), above)
    standalone = _standalone_files(document)
    all_independent = bool(_ALL_INDEPENDENT.search(head))

    slices, places, notes = [], [], []
    slugs: Counter[str] = Counter()
    for at, (entry, its) in enumerate(zip(entries, said, strict=True)):
        if not at or entry.group is not entries[at - 1].group:
            shared = _excerpt(document, entry.group, _GROUP_CHARS)
            of_group = listed_scope(list(statements(shared)), layout) if shared == entry.group else None
            heading = _shown(document, shared, entry.group) if entry.group_line > entries[0].line else ""
        scope = read_scope(entry, its, layout, of_group)
        files, symbols = tuple(scope.files), _symbols(entry, its)
        depends_on, unknown = stated(at, its, numbering)
        kind, difficulty, blast_radius = grade(entry.title, files, its)
        slug = _slug(f"{entry.key} {entry.title}"[:60] if entry.is_box else entry.blocks[0].text)
        slugs[slug] += 1
        slices.append(
            Slice(
                key=entry.key,
                slug=slug if slugs[slug] == 1 else f"{slug}-{slugs[slug] - 1}",
                line=entry.line,
                title=entry.title,
                text=context + heading + document.source(entry.line, entry.blocks[-1].end),
                done=bool(entry.ticks) and all(entry.ticks),
                kind=kind,
                files=files,
                creates=tuple(file for file in files if scope.files[file]),
                symbols=symbols,
                depends_on=depends_on,
                goal=read_goal(its),
                difficulty=difficulty,
                blast_radius=blast_radius,
                vague=scope.untrusted[0] if scope.untrusted else "",
                names=() if files else tuple(dict.fromkeys([*scope.names, *symbols])),
            )
        )
        consumes = any(one.label is Label.CONSUMES for one in its)
        detached = bool(files) and standalone.issuperset(files) and not (scope.untrusted or consumes or depends_on)
        places.append(PlanPosition(entry, files, all_independent or is_independent(its), detached))
        notes += [f"{path}, {note}" for note in unknown]

    owned = {block.line for entry in entries for block in entry.blocks}
    if loose := [box.line for box in document.boxes if not box.done and box.line not in owned]:
        notes.append(f"{path}, line {loose[0]}: open boxes outside every numbered task are left out ({len(loose)})")
    follows = plan_order(places)
    field = document.value("base")
    base = _BASE.search(f"{document.lines[field.line - 1] if field else ''}\n{head}")
    ordered = tuple(replace(one, follows=follows[one.key]) for one in slices)
    return WrittenPlan(dialect, base[1].lower() if base else "", ordered, tuple(notes))


def _slug(heading: str) -> str:
    """As a Markdown host makes a heading's anchor."""
    return re.sub(r"[^\w -]", "", heading.casefold()).strip().replace(" ", "-")


def _excerpt(document: Document, blocks: list[Block], size: int) -> list[Block]:
    for count, block in enumerate(blocks):
        size -= len(document.source(blocks[count - 1].end if count else block.line, block.end))
        if size < 0:
            return blocks[:count]
    return blocks


def _shown(document: Document, excerpt: list[Block], blocks: list[Block]) -> str:
    text = f"{document.source(excerpt[0].line, excerpt[-1].end)}\n" if excerpt else ""
    rest = blocks[len(excerpt) :]
    return f"{text}(Read on in {document.path}, line {rest[0].line}.)\n\n" if rest else text


def _standalone_files(document: Document) -> set[str]:
    """The files of the File Structure section, provided that it shows no interface between any of them."""
    text = document.section_text("File Structure") or document.section_text("File Map")
    files = {span for span in SPAN.findall(text) if "/" in span or is_file_name(span)}
    remarks = SPAN.sub(lambda span: "" if span[1] in files else span[0], text)
    stems = {splitext(basename(file))[0] for file in files}
    named = any(word in stems for span in SPAN.findall(remarks) for word in re.findall(r"\w+", span))
    return set() if named or _INTERFACE.search(remarks) else files


def _symbols(entry: PlanEntry, said: Sequence[Statement]) -> tuple[str, ...]:
    """The identifiers in the task's title, and in its prose those that are set as code."""
    spans = [span for one in said if one.label is not Label.FENCE for span in SPAN.findall(one.text)]
    names = filter(None, map(_IDENTIFIER.match, spans))
    found = [name[0] for name in names if not is_file_name(name[0])]
    words = (word for word in entry.title.split() if "/" not in word and len(word) < 100)
    found += [name for word in words if not is_file_name(word.strip("`.,")) for name in _CODE_WORD.findall(word)]
    return tuple(dict.fromkeys(found))
