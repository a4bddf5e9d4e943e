"""A plan file as slices, each with what a batch needs to schedule it and an agent needs to do it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from posixpath import basename, splitext
from textwrap import dedent

from gitloop.batch.sources.plan_files.entries import Dialect, PlanEntry, find_entries
from gitloop.batch.sources.plan_files.goals import asks_for_failing_tests, ends_red, read_goal
from gitloop.batch.sources.plan_files.grading import grade
from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement, statements
from gitloop.batch.sources.plan_files.locator import Locator
from gitloop.batch.sources.plan_files.order import Numbering, PlanPosition, is_independent, plan_order, stated
from gitloop.batch.sources.plan_files.paths import Scope, TaskText, listed_scope, paths_in, read_scope
from gitloop.batch.sources.plan_files.strays import stray_notes
from gitloop.batch.sources.plan_files.waves import read_waves, stages
from gitloop.markdown.blocks import Block, BlockKind
from gitloop.markdown.document import Document, parse_markdown
from gitloop.markdown.file_names import is_file_name
from gitloop.markdown.path_resolver import PathResolver

# Every slice repeats the text above the first task, and that under its own group's heading.
_CONTEXT_CHARS = 12_000
_GROUP_CHARS = 4_000
_MOST_FILES_SHARED = 32
_OPTIONAL = "optional in its plan: --drop leaves it out"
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
    symbols: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    """The keys that it names."""
    follows: tuple[str, ...] = ()
    """The keys that plan order puts directly before it, ticked or not."""
    goal: tuple[str, ...] = ()
    red: bool = False
    difficulty: str = ""
    blast_radius: str = ""
    vague: str = ""
    """Why its scope boundary is ambiguous."""
    left_out: str = ""
    """What it is, if that makes it no task to run though it is not done: `deferred`."""
    tag: str = ""
    """The part of the file that it is in, if that is planned only when asked for."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class WrittenPlan:
    dialect: Dialect
    base: str
    """The base commit that the plan states, if any."""
    slices: tuple[Slice, ...]
    """Each after all that it `follows`."""
    notes: tuple[str, ...] = ()


def parse_plan(data: bytes, path: str, resolver: PathResolver) -> WrittenPlan:
    """A plan in Markdown."""
    document = parse_markdown(data, path)
    dialect, entries = find_entries(document)
    with_groups = {one.key: one for entry in entries for one in (*entry.parents, entry)}
    texts = {key: _task_text(one) for key, one in with_groups.items()}
    locator = Locator(resolver, path, (named for text in texts.values() for named in paths_in(text.said)))
    numbering = Numbering(entries)
    first_line = (*entries[0].parents, entries[0])[0].line
    above = [block for block in document.blocks if block.line < first_line]
    head = "\n".join(block.text for block in above if block.kind is BlockKind.PARAGRAPH)
    standalone = {locator.placed(file) for file in _standalone_files(document)}
    all_independent = bool(_ALL_INDEPENDENT.search(head))
    scopes = _scopes(document, entries, texts, locator)
    prompts = _prompts(document, entries, above, first_line)
    before_green = _red_by_heading(entries)

    slices, places, notes = [], [], []
    for at, (entry, slug, prompt, scope) in enumerate(zip(entries, _slugs(entries), prompts, scopes, strict=True)):
        said = texts[entry.key].said
        depends_on, unknown = stated(at, said, numbering)
        piece = Slice(
            key=entry.key,
            slug=slug,
            line=entry.line,
            title=entry.title,
            text=prompt,
            done=bool(entry.ticks) and all(entry.ticks),
            depends_on=depends_on,
            red=at in before_green,
            notes=(_OPTIONAL,) if any(one.optional for one in (entry, *entry.parents)) else (),
        )
        slices.append(described(piece, texts[entry.key], scope))
        files = tuple(scope.files)
        consumes = any(one.label is Label.CONSUMES for one in said)
        detached = bool(files) and standalone.issuperset(files) and not (scope.untrusted or consumes or depends_on)
        group = entry.parents[-1].line if entry.parents else entry.group_line
        independent = all_independent or is_independent(said)
        places.append(PlanPosition(entry, files, group, entry.parallel, independent, detached))
        notes += unknown

    waves = read_waves(document, entries) if dialect in (Dialect.KIRO, Dialect.OPENSPEC) else []
    if waves:
        together, unknown = stages(entries, waves)
        notes += unknown
        slices = [slices[at] for stage in together for at in stage]
        places = [
            PlanPosition(entries[at], places[at].files, number, parallel=True, independent=False, detached=False)
            for number, stage in enumerate(together)
            for at in stage
        ]
    follows = plan_order(places)
    field = document.value("base")
    base = _BASE.search(f"{document.lines[field.line - 1] if field else ''}\n{head}")
    return WrittenPlan(
        dialect,
        base[1].lower() if base else "",
        tuple(replace(one, follows=follows[one.key]) for one in slices),
        (*(f"{path}, {note}" for note in notes), *stray_notes(document, entries, numbering)),
    )


def described(piece: Slice, task: TaskText, scope: Scope) -> Slice:
    """With all that the task's own text says of it."""
    files = tuple(scope.files)
    kind, difficulty, blast_radius = grade(task.title, files, task.said)
    return replace(
        piece,
        kind=kind,
        files=files,
        symbols=_symbols(task),
        goal=read_goal(task.said),
        red=piece.red or ends_red(task.title, task.said),
        difficulty=difficulty,
        blast_radius=blast_radius,
        vague=scope.untrusted[0] if scope.untrusted else "",
    )


def _red_by_heading(entries: list[PlanEntry]) -> set[int]:
    """The positions of the tasks under a heading that wants failing tests, and of all but the last under the next."""
    groups = [list(run) for _, run in groupby(range(len(entries)), lambda at: entries[at].group_line)]
    red: set[int] = set()
    for tests, code in pairwise(groups):
        heading = entries[tests[0]].group
        is_of_tests = bool(heading) and "test" in heading[0].text.casefold()
        if is_of_tests and asks_for_failing_tests("\n".join(block.text for block in heading)):
            red.update(tests, code[:-1])
    return red


def _task_text(entry: PlanEntry) -> TaskText:
    said = list(statements(entry.blocks)) or [Statement(Label.NONE, entry.title, entry.line, False)]
    return TaskText(entry.title, said, entry.is_box)


def _scopes(document: Document, entries: list[PlanEntry], texts: dict[str, TaskText], locator: Locator) -> list[Scope]:
    scopes = []
    under: dict[str, list[Scope]] = {}
    for at, entry in enumerate(entries):
        if not at or entry.group is not entries[at - 1].group:
            is_short = _excerpt(document, entry.group, _GROUP_CHARS) == entry.group
            of_group = listed_scope(list(statements(entry.group)), locator) if is_short else None
        scopes.append(read_scope(texts[entry.key], locator, of_group))
        for parent in reversed(entry.parents):
            under.setdefault(parent.key, []).append(scopes[-1])
    for key in sorted(under, key=len, reverse=True):
        _share_out(read_scope(texts[key], locator), under[key])
    return scopes


def _share_out(of_parent: Scope, children: list[Scope]) -> None:
    """A group's files go to its tasks that name none. Any that are still no task's go to the last."""
    if of_parent.untrusted:
        return
    if len(of_parent.files) <= _MOST_FILES_SHARED:
        for child in children:
            child.files = child.files or dict(of_parent.files)
    taken = {path for child in children for path in child.files}
    children[-1].files |= {path: None for path in of_parent.files if path not in taken}


def _prompts(document: Document, entries: list[PlanEntry], above: list[Block], first_line: int) -> Iterator[str]:
    context = _shown(document, above, _CONTEXT_CHARS)
    groups: dict[str, str] = {}
    for at, entry in enumerate(entries):
        if not at or entry.group is not entries[at - 1].group:
            heading = _shown(document, entry.group, _GROUP_CHARS) if entry.group_line > first_line else ""
        for parent in entry.parents:
            if parent.key not in groups:
                own = (document.source(block.line, block.end) for block in parent.blocks)
                groups[parent.key] = f"It is a part of this, whose other parts are not yours:\n\n{''.join(own)}\n"
        part_of = "".join(groups[parent.key][:_GROUP_CHARS] for parent in entry.parents)
        own_text = document.source(entry.line, entry.blocks[-1].end)
        yield context + heading + (f"{dedent(own_text)}\n{part_of}" if part_of else own_text)


def _slugs(entries: list[PlanEntry]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for entry in entries:
        slug = _slug(f"{entry.key} {entry.title}"[:60] if entry.is_box else entry.blocks[0].text)
        seen[slug] += 1
        yield slug if seen[slug] == 1 else f"{slug}-{seen[slug] - 1}"


def _slug(heading: str) -> str:
    """As a Markdown host makes a heading's anchor."""
    return re.sub(r"[^\w -]", "", heading.casefold()).strip().replace(" ", "-")


def _excerpt(document: Document, blocks: list[Block], size: int) -> list[Block]:
    for count, block in enumerate(blocks):
        size -= len(document.source(blocks[count - 1].end if count else block.line, block.end))
        if size < 0:
            return blocks[:count]
    return blocks


def _shown(document: Document, blocks: list[Block], size: int) -> str:
    excerpt = _excerpt(document, blocks, size)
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


def _symbols(task: TaskText) -> tuple[str, ...]:
    """The identifiers in the task's title, and in its prose those that are set as code."""
    spans = [span for one in task.said if one.label is not Label.FENCE for span in SPAN.findall(one.text)]
    names = filter(None, map(_IDENTIFIER.match, spans))
    found = [name[0] for name in names if not is_file_name(name[0])]
    words = (word for word in task.title.split() if "/" not in word and len(word) < 100)
    found += [name for word in words if not is_file_name(word.strip("`.,")) for name in _CODE_WORD.findall(word)]
    return tuple(dict.fromkeys(found))
