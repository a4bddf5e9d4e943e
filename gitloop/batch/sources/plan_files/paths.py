"""The paths that a task says it writes. A name that could stand for several paths is never made into one."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from posixpath import basename, splitext

from gitloop.batch.sources.plan_files.entries import PlanEntry
from gitloop.batch.sources.plan_files.labels import SPAN, Label, Statement, without_remarks

_TOKEN = re.compile(r"`([^`]+)`|((?:[\w./~$*@<>\\\[\]:+-]|\{[^{}\s]*\})+)", re.A)
_PLACE = re.compile(r"(?::~?L?\d[\d,\u2013~+ L:-]*|#L\d[\dL-]*|::[\w:.]+)$")
_SHAPE = re.compile(r"[\w./~$*?@<>{},()\[\]:+…-]+")
_EXTENSION = re.compile(r"\.(?:[a-z][a-z0-9]{0,11}|[A-Z]{1,3}|\{[\w.,]+\})$")
_FILE_NAME = re.compile(
    r".+\.(?:md|mdx|rst|txt|jsonc?|ya?ml|toml|lock|cfg|ini|xml|html|s?css|sql|sh|ps1|py|rb|go|rs|[cm]?[jt]sx?|vue|java"
    r"|kt|swift|c|h|cpp|hpp|[cf]s|[cf]sproj|sln|a?xaml|resx|php)|\.(?:git|env|editor|docker)[\w.]*|(?:Make|Docker)file"
)
_READS = re.compile(r"(?:verify|read|review|reference|keep|inspect|see|check|consult|do not|don't|no change)\b", re.I)
_READ_NOTE = re.compile(r"\s*[(—\u2013-]\s*(?:read[- ]only|unchanged|no changes?|reference(?: only)?)\s*(?:\)|$)", re.I)
_WRITES = re.compile(r"\b(?:modify|update|edit|fix|rewrite|append|delete|remove|extend|изменить)\b", re.I)
_MAKES = re.compile(r"\b(?:create|generate|создать)\b|^(?:add|new|tests?|тесты?)\b|创建|新建", re.I)
_MAKES_IN_PROSE = re.compile(r"(?:create|scaffold|generate|write|add (?:a )?new)\b|.{0,40}(?:创建|新建)", re.I)
_NEW = re.compile(r"\s*[(\uff08](?:new\b|create[):,;]|新建)", re.I)
_OLD = re.compile(r"\s*\((?:existing|modify|extend|append|delete)", re.I)
_CITES = re.compile(r"\b(?:per|see|like|against|mirroring|(?:pattern|defined|described) (?:from|in))\s+$", re.I)
_MOVES_TO = re.compile(r"(?:→|->|\bto)\s*$")
_NOTHING = re.compile(r"\W*(?:none|n/a|no files?|нет|无)\b", re.I)
_OPEN_ENDED = re.compile(
    r"\b(?:various|etc|as needed|wherever|tbd|(?:any|all|every|other|related|affected) (?:\w+ ){0,2}"
    r"(?:files?|callers?|call sites?|tests?))\b",
    re.I,
)
_KEPT_AT_ROOT = {"", ".md", ".txt", ".json", ".yml", ".yaml", ".toml", ".lock", ".cfg", ".ini", ".sln"}
_ONLY_PATHS = re.compile(r"\((`[^` ]+`(?:, `[^` ]+`)*)\)(?=\.?$|\. )")
_GIT_ADD = re.compile(r"^ *git add ([^\n&;#]+)", re.M)


@dataclass
class Scope:
    files: dict[str, bool] = field(default_factory=dict)
    """Whether the task makes each."""
    names: list[str] = field(default_factory=list)
    untrusted: list[str] = field(default_factory=list)

    def problem(self, line: int, why: str) -> None:
        self.untrusted.append(f"line {line}: {why}")

    def add(self, path: str, makes: bool, line: int) -> None:
        parts = re.split(r"[/{},]", path.casefold())
        if path[0] in "/~$" or ":" in path or ".." in parts or ".git" in parts:
            self.problem(line, f"`{path}` is outside the repository's files")
        elif re.search(r"[<>…]|\(\+|\.\.\.|\$\{|\{[^,{}]*\}", path.replace("[...", "[")):
            self.problem(line, f"`{path}` has a placeholder")
        elif path := re.sub(r"(?<![^/])\./|(?<=/)/", "", path):
            self.files[path] = self.files.get(path, False) or makes


class PathIndex:
    """What the whole plan shows of the repository's layout."""

    def __init__(self, said: Sequence[Statement]) -> None:
        texts = (one.text for one in said if one.label is not Label.FENCE)
        paths = {path for text in texts for path, _ in _tokens(text) if "/" in path and _EXTENSION.search(path)}
        self.tops = {path.partition("/")[0] for path in paths}
        self.nested_names = {basename(path) for path in paths}
        self.nested_code = {splitext(path)[1] for path in paths} - _KEPT_AT_ROOT

    def may_be_nested(self, name: str, follows_a_path: bool) -> bool:
        return (follows_a_path and name in self.nested_names) or splitext(name)[1] in self.nested_code


def listed_scope(said: Sequence[Statement], layout: PathIndex) -> Scope | None:
    """What the `Files:` labels give, if there is one."""
    scope = Scope()
    labelled = in_list = False
    for one in said:
        if one.label is Label.FILES:
            labelled, in_list = True, not one.text
            _read_listed(one, scope, layout)
        elif in_list and one.listed and not one.label:
            _read_listed(one, scope, layout)
        else:
            in_list = False
    return scope if labelled else None


def read_scope(entry: PlanEntry, said: Sequence[Statement], layout: PathIndex, of_group: Scope | None) -> Scope:
    """A task with no list of its own has that of the heading above it."""
    listed = listed_scope(said, layout) or deepcopy(of_group)
    scope, labelled = listed or Scope(), listed is not None
    if entry.is_box or not labelled:
        _read_sentence(entry, scope, layout, labelled)
    if scope.files:
        for line, path in _mentioned(said, details=entry.is_box and not labelled):
            if not _is_listed(path, scope):
                scope.problem(line, f"the task names `{path}`, which is not in its file list")
    return scope


def is_file_name(word: str) -> bool:
    return "/" not in word and bool(_FILE_NAME.fullmatch(word))


def _tokens(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The words and code spans that have a path's shape, without their line numbers."""
    for found in _TOKEN.finditer(text):
        word = found[1] or found[2].rstrip(".:")
        if len(word) < 400 and "://" not in word:
            word = _PLACE.sub("", word.strip()).replace("\\", "/")
            if _SHAPE.fullmatch(word) and re.search(r"\w", word):
                yield word, found


def _is_path(word: str, quoted: bool, layout: PathIndex) -> bool:
    if "/" not in word or word[0] == "@":
        return False
    top = word.partition("/")[0]
    if is_file_name(top) and top[0] != ".":  # `a.py/b.py` is a choice of two
        return False
    if word.endswith("/"):
        return quoted or top in layout.tops or word.count("/") > 1
    if quoted:
        return bool(_EXTENSION.search(word)) or is_file_name(basename(word)) or (bool(top) and top in layout.tops)
    return is_file_name(basename(word)) or (bool(_EXTENSION.search(word)) and word.count("/") > 1)


def _read_listed(one: Statement, scope: Scope, layout: PathIndex) -> None:
    """One entry of a file list: verbs, paths, and remarks in brackets or after a dash."""
    if not one.text or _NOTHING.match(one.text):
        return
    text = without_remarks(one.text)
    dash = re.compile(r" (?:[—\u2013]|--?) ").search(text, text.find("`") + 1)
    text = text[: dash.start()] if dash else text
    reads, makes, end, previous = False, False, 0, ""
    for word, found in _tokens(text):
        lead, quoted = text[end : found.start()], bool(found[1])
        bare = "/" not in word
        if bare and not is_file_name(word):
            stands_alone = not previous and len(lead) < 20 and (not lead or lead.rstrip().endswith(":"))
            if not (quoted and stands_alone) or "(" in word:
                continue
        elif not bare and not quoted and not _is_path(word, quoted, layout):
            continue
        verb = lead.strip(" ,;+.、")
        if _WRITES.search(verb) and not verb.casefold().startswith("do"):
            reads, makes = False, bool(re.search(r"\bcreate\b", verb, re.I))
        elif _READS.match(verb):
            reads = True
        elif _MAKES.search(verb):
            reads, makes = False, True
        end = found.end()
        if reads or _READ_NOTE.match(one.text, end) or _CITES.search(lead[-30:]):
            pass
        elif bare and (layout.may_be_nested(word, "/" in previous) or _is_sibling(word, previous)):
            scope.names.append(word)
            scope.problem(one.line, f"`{word}` is given without its folder")
        else:
            new = _NEW.match(one.text, end) or (previous and _MOVES_TO.search(lead[-8:]))
            scope.add(word, bool(new) or (makes and not _OLD.match(one.text, end)), one.line)
        if not bare or not previous:
            previous = word
    open_ended = _OPEN_ENDED.search(SPAN.sub("", text))
    abbreviated = re.search(r"\(\+ ?\.\w[\w.]*\)", one.text)
    if not previous and not _READS.match(text):
        scope.problem(one.line, "an entry of the file list names no path")
    elif open_ended and not reads:
        scope.problem(one.line, f'the file list is open-ended ("{open_ended[0]}")')
    elif abbreviated and "`" in text:
        scope.problem(one.line, f"`{abbreviated[0]}` stands for a file that is not spelled out")


def _is_sibling(name: str, previous: str) -> bool:
    """Whether `b.py` in `src/a.py, b.py` may be meant to share the folder."""
    return "/" in previous and (previous.endswith("/") or splitext(name)[1] == splitext(previous)[1])


def _read_sentence(entry: PlanEntry, scope: Scope, layout: PathIndex, labelled: bool) -> None:
    """A task's own sentence, which does not say whether a path is read or written."""
    text, folder, bare = without_remarks(_ONLY_PATHS.sub(r" \1", entry.title)), "", []
    makes = bool(_MAKES_IN_PROSE.match(text))
    for word, found in _tokens(text):
        if _CITES.search(text[max(0, found.start() - 30) : found.start()]):
            continue
        if is_file_name(word):
            bare.append(word)
        elif _is_path(word, bool(found[1]), layout):
            if folder and word.partition("/")[0] != folder.partition("/")[0]:
                scope.problem(entry.line, f"`{word}` may be meant to be inside `{folder}`")
            elif not entry.is_box:
                scope.names.append(basename(word.rstrip("/")))
            else:
                scope.add(word, makes and word not in scope.files, entry.line)
                folder = folder or (word if word.endswith("/") else "")
    known = {basename(path) for path in scope.files}
    for name in bare:
        if name not in known:
            scope.names.append(name)
            if scope.files and not labelled and not folder:
                scope.problem(entry.line, f"`{name}` is given without its folder")
    if scope.files and not labelled:
        if re.match(r"(?:run|verify|validate|confirm|review|check|audit)\b", text, re.I):
            scope.problem(entry.line, "the task checks its paths, and does not say what it changes")
        elif more := _OPEN_ENDED.search(SPAN.sub("", text)):
            scope.problem(entry.line, f'the task is open-ended ("{more[0]}")')


def _mentioned(said: Sequence[Statement], details: bool) -> Iterator[tuple[int, str]]:
    """The files that the task's own `git add` stages, and those in the details below a box."""
    for one in said[1:]:
        if one.label is Label.FENCE:
            for staged in _GIT_ADD.findall(one.text.replace("\\\n", " ")):
                words = (word.strip("'\"").removeprefix("./") for word in staged.split())
                yield from ((one.line, word) for word in words if is_file_name(basename(word)) and "*" not in word)
        elif details and not one.label:
            yield from (
                (one.line, word) for word, _ in _tokens(one.text) if "/" in word and is_file_name(basename(word))
            )


def _is_listed(path: str, scope: Scope) -> bool:
    folders = (path[: slash.end()] for slash in re.finditer("/", path[:400]))
    return path in scope.files or any(f + end in scope.files for f in folders for end in ("", "*", "**"))
