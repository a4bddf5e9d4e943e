"""A task's files: those of its file list, or else the paths that it and its sub-items name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement, without_remarks
from gitloop.batch.sources.plan_files.locator import Locator, nearest_folders
from gitloop.loops.task_files import EVERYTHING
from gitloop.markdown.file_names import is_file_name
from gitloop.markdown.named_paths import Mention, NamedPath, PathKind, has_placeholder, named_paths, possible_paths

_READS = re.compile(r"(?:verify|read|review|reference|keep|inspect|see|check|consult|do not|don't|no change)\b", re.I)
_READ_NOTE = re.compile(r"\s*[(—\u2013-]\s*(?:read[- ]only|unchanged|no changes?|reference(?: only)?)\s*(?:\)|$)", re.I)
_WRITES = re.compile(r"\b(?:create|add|test|modify|update|edit|fix|rewrite|append|delete|remove|extend)\b", re.I)
_CHECKS = re.compile(r"(?:run|verify|validate|confirm|review|check|audit)\b", re.I)
_NOTHING = re.compile(r"\W*(?:none|n/a|no files?|нет|无)\b", re.I)
_OPEN_ENDED = re.compile(
    r"\b(?:various|etc|as needed|wherever|tbd|(?:any|all|every|other|related|affected) (?:\w+ ){0,2}"
    r"(?:files?|callers?|call sites?|tests?))\b",
    re.I,
)
_REMARK_DASH = re.compile(r" (?:[—\u2013]|--?) ")
# `View.xaml(+.cs)` and `View.xaml` + `.xaml.cs` name a second file by its ending alone.
_ENDING_INSIDE = re.compile(r"\(\+\.[\w.]+\)$")
_ENDING_AFTER = re.compile(r" ?(?:\(\+|[+/]) ?`?(\.\w+(?:\.\w+)?)(?![\w/-])")
_SETTINGS_OR_TEXT = re.compile(r"^\.|^[^.]*$|\.(?:md|txt|jsonl?|ya?ml|toml|lock|cfg|ini|sln|xml|csv)$")
_FUNCTION = re.compile(r"\w\(\)|`[\w.]{1,80}\(")
_GIT_ADD = re.compile(r"^ *git add ([^\n&;#]+)", re.M)
_MOST_FOLDERS_TRIED = 32


class TaskText(NamedTuple):
    title: str
    said: Sequence[Statement]
    """The title's own statement is the first."""
    is_box: bool


@dataclass
class Scope:
    files: dict[str, None] = field(default_factory=dict)
    untrusted: list[str] = field(default_factory=list)

    def problem(self, line: int, why: str) -> None:
        self.untrusted.append(f"line {line}: {why}")

    def add(self, path: str) -> None:
        self.files[path] = None


def paths_in(said: Sequence[Statement]) -> Iterator[NamedPath]:
    for one in said:
        if one.label is not Label.FENCE and "/" in one.text:
            yield from named_paths(one.text)


def listed_scope(said: Sequence[Statement], locator: Locator) -> Scope | None:
    """What the `Files:` labels give, if there is one."""
    scope = Scope()
    labelled = in_list = False
    for one in said:
        if one.label is Label.FILES:
            labelled, in_list = True, not one.text
            _read_listed(one, scope, locator)
        elif in_list and one.listed and not one.label:
            _read_listed(one, scope, locator)
        else:
            in_list = False
    return scope if labelled else None


def read_scope(task: TaskText, locator: Locator, of_group: Scope | None = None) -> Scope:
    """A task with no list of its own has that of the heading above it."""
    scope = listed_scope(task.said, locator)
    if scope is None and of_group is not None:
        scope = Scope(dict(of_group.files), of_group.untrusted[:1])
    if scope is None:
        scope = Scope()
        prose = [one for one in task.said if one.label in (Label.NONE, Label.PRODUCES)]
        named = _read_prose(prose, scope, locator)
        doubt = _why_incomplete(task, named, scope, locator) if scope.files else None
        if doubt:
            scope.problem(task.said[0].line, doubt)
    elif task.is_box and not task.said[0].label:
        _read_prose(task.said[:1], scope, locator)
    if scope.files:
        _read_prose(list(_staged(task.said)), scope, locator)
        for path in [path for path in scope.files if EVERYTHING not in path]:
            scope.files.pop(locator.anywhere(basename(path)), None)
    return scope


def _read_listed(one: Statement, scope: Scope, locator: Locator) -> None:
    """One entry of a file list: verbs, paths, and remarks in brackets or after a dash."""
    if not one.text or _NOTHING.match(one.text):
        return
    text = without_remarks(one.text)
    dash = _REMARK_DASH.search(text, text.find("`") + 1)
    text = text[: dash.start()] if dash else text
    reads, end, previous = False, 0, None
    for named in possible_paths(text):
        lead = text[end : named.start]
        if named.kind is PathKind.UNSURE and not _is_listed_as_a_path(named, lead, is_first=previous is None):
            continue
        verb = lead.strip(" ,;+.、")
        if _WRITES.search(verb) and not verb.casefold().startswith("do"):
            reads = False
        elif _READS.match(verb):
            reads = True
        end = named.end
        if not (reads or named.mention is Mention.SOURCE or _READ_NOTE.match(one.text, end)):
            _add_listed(_with_other_endings(named, one.text), previous, one.line, scope, locator)
        if named.has_slash or previous is None:
            previous = named
    open_ended = _OPEN_ENDED.search(SPAN.sub("", text))
    if previous is None and not _READS.match(text):
        scope.problem(one.line, "an entry of the file list names no path")
    elif open_ended and not reads:
        scope.problem(one.line, f'the file list is open-ended ("{open_ended[0]}")')


def _with_other_endings(named: NamedPath, text: str) -> NamedPath:
    """A path that is followed by more endings stands for its name with any ending."""
    path = _ENDING_INSIDE.sub("", named.path)
    after = _ENDING_AFTER.match(text, named.end)
    if path == named.path and (after is None or is_file_name(after[1])):
        return named
    name = basename(path)
    stem = name.partition(".")[0]
    return named._replace(path=f"{path.removesuffix(name)}{stem}.*") if stem else named


def _is_listed_as_a_path(word: NamedPath, lead: str, is_first: bool) -> bool:
    """In a file list, code is a path if it has a slash, or stands alone after the entry's label."""
    stands_alone = is_first and len(lead) < 20 and (not lead or lead.rstrip().endswith(":"))
    return word.is_code and (word.has_slash or stands_alone)


def _add_listed(named: NamedPath, previous: NamedPath | None, line: int, scope: Scope, locator: Locator) -> None:
    if named.kind is PathKind.OUTSIDE:
        scope.problem(line, f"`{named.path}` is outside the repository's files")
    elif has_placeholder(named.path):
        scope.problem(line, f"`{named.path}` has a placeholder")
    elif named.has_slash:
        scope.add(locator.placed(named.path))
    else:
        beside = nearest_folders([locator.placed(previous.path)]) if previous and previous.has_slash else []
        if beside or (locator.nests_files_like(named.path) and not _SETTINGS_OR_TEXT.search(named.path)):
            scope.add(locator.found(named.path, beside) or locator.anywhere(named.path))
        else:
            scope.add(locator.at_the_top(named.path))


def _read_prose(said: Sequence[Statement], scope: Scope, locator: Locator) -> list[NamedPath]:
    """Prose does not say whether a path is read or written, so each counts. Returns those that did."""
    counted, names = [], []
    for one in said:
        for named in possible_paths(one.text):
            if named.mention is Mention.SOURCE or locator.is_part_of_the_spec(named.path):
                continue
            if named.kind is PathKind.FILE and not named.has_slash:
                if named.mention is Mention.PLAIN:
                    names.append(named)
            elif named.kind is PathKind.PLACEHOLDER:
                if locator.starts_in_a_known_folder(named.path):
                    scope.problem(one.line, f"`{named.path}` has a placeholder")
            elif path := _path_in_prose(named, locator):
                scope.add(path)
                counted.append(named)
    spelled_out = {basename(path) for path in scope.files}
    folders = nearest_folders(scope.files)[:_MOST_FOLDERS_TRIED] if names else []
    for named in names:
        if named.path not in spelled_out:
            scope.add(locator.found(named.path, folders) or locator.anywhere(named.path))
            counted.append(named)
    return counted


def _path_in_prose(named: NamedPath, locator: Locator) -> str | None:
    """None for what only the running program knows, such as `~/.cache/a.json`, and for a kind of file: `*.log`."""
    if named.kind is PathKind.UNSURE:
        return None if has_placeholder(named.path) else locator.confirmed(named)
    if named.kind is PathKind.OUTSIDE:
        from_the_root = named_paths(f"`{named.path.removeprefix('/')}`")
        is_inside = bool(from_the_root) and from_the_root[0].kind is PathKind.FILE and from_the_root[0].has_slash
        if is_inside and locator.starts_in_a_known_folder(from_the_root[0].path):
            return locator.placed(from_the_root[0].path)
        return None
    return locator.placed(named.path) if named.has_slash else None


def _why_incomplete(task: TaskText, named: Sequence[NamedPath], scope: Scope, locator: Locator) -> str | None:
    """Why the paths in a task's prose are unlikely to be what it changes."""
    if _CHECKS.match(task.title) and all(map(locator.has, scope.files)):
        return "the task checks its paths, and does not say what it changes"
    if more := _OPEN_ENDED.search(SPAN.sub("", without_remarks(task.title))):
        return f'the task is open-ended ("{more[0]}")'
    if all(not one.has_slash and _SETTINGS_OR_TEXT.search(one.path) for one in named):
        if _FUNCTION.search(task.title):
            return "the task names a function, and no file for it"
        if not any(one.path in task.title for one in named):
            return f"the task names only `{named[0].path}`, and in passing"
    return None


def _staged(said: Sequence[Statement]) -> Iterator[Statement]:
    """Each file that the task's own `git add` stages, which its list may have missed."""
    for one in said:
        if one.label is Label.FENCE:
            for staged in _GIT_ADD.findall(one.text.replace("\\\n", " ")):
                files = (named for named in named_paths(staged) if named.kind is PathKind.FILE)
                yield from (Statement(Label.NONE, f"`{named.path}`", one.line, False) for named in files)
