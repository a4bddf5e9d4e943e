"""Which paths a piece of text names, in any language. Nothing here looks at a repository; `path_resolver` does."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from gitloop.markdown.file_names import has_another_meaning, is_file_name


class PathKind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    """Its path ends in `/`."""
    GLOB = "glob"
    PLACEHOLDER = "placeholder"
    """`src/<name>.py`"""
    OUTSIDE = "outside"
    """It starts at `/`, `~` or a drive, or goes through `..` or `.git`."""
    UNSURE = "unsure"
    """`bin/setup`, but also `and/or`: a path only if a repository has it."""


class Mention(StrEnum):
    """What the words before a path make of it."""

    PLAIN = "plain"
    SOURCE = "source"
    """It is there to be read: `see docs/api.md`."""
    EXAMPLE = "example"
    """Another name would do: `e.g. src/cache.py`."""


class NamedPath(NamedTuple):
    path: str
    """With `/` between its parts, and without `./` or line numbers."""
    kind: PathKind
    is_code: bool
    """Whether it stands in backticks."""
    start: int
    end: int
    mention: Mention = Mention.PLAIN

    @property
    def has_slash(self) -> bool:
        """Without one it is a bare name, and the file may be in any folder."""
        return "/" in self.path


_LONGEST = 400
_NEARBY = 40
USUAL_DOCUMENTS = ("README", "CHANGELOG", "CONTRIBUTING", "LICENSE")
# Thai, Chinese, Japanese and Korean put no space between a path and the next word.
_UNSPACED = "\u0e00-\u0e7f\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff10-\uff9f"
# It is compiled when first used: its ranges take longer than a whole verdict.
_TOKEN = rf"""(?x)
      `+ (?P<code> [^`]* ) `+
    | \]\( <? (?P<link> [^\s()<>]{{1,{_LONGEST}}} ) >? \)
    | (?P<word> (?:
          :// [^\s`()<>{_UNSPACED}]*
        | / (?: [a-zA-Z0-9_-]{{0,30}}+ [{_UNSPACED}]{{1,30}}+ ){{1,3}} (?= / | \.[a-z] )
        | / \( [\w.-]{{1,40}} \) (?= / )
        | (?<= / ) \[{{1,2}} [\w.-]{{1,40}} \]{{1,2}}
        | (?<= [/_.-] ) < [\w-]{{1,40}} >
        | < [\w-]{{1,40}} > (?= [/_.-] \w )
        | \{{ [\w.,/-]{{1,200}} \}}
        | (?<= \b[A-Z] ) : (?= [\\/] )
        | (?<= / ) \u2026
        | [^\W{_UNSPACED}]
        | \+ (?= \w )
        | [\u0300-\u036f./\\~$*@-]
      )++ )
"""
_PLACE = re.compile(r"(?::~?L?\d[\d,\u2013~+ L:-]*|#[\w-]+|::?[A-Za-z_][\w:.]*(?:\(\))?)$")
_SHAPE = re.compile(r"(?:[A-Za-z]:/)?[\w\u0300-\u036f./~$*?@<>{},()\[\]+\u2026-]+")
_ANY_EXTENSION = re.compile(r"[^/]\.(?:[a-z][a-z0-9]{0,11}|[A-Z]{1,3}|\{[\w.,]+\}|\*)$")
_HOST = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|dev|gov|edu|ai|co|jp|cn|de|uk)|localhost")
_PLACEHOLDER = re.compile(r"[<>\u2026]|\(\+|(?<!\[)\.\.\.|\$\{|\{[^,{}]*\}|(?:^|/)path/to/|\[\w{1,30}\]_|XXX|YYYY")
_USUAL_FOLDER = re.compile(r"(?:src|lib|apps?|tests?|docs|scripts|packages|pkg|cmd|internal|backend|frontend)/")

_CUE = re.compile(
    r"(?:(?P<source>\b(?:per|see|cf\.|like|against|mirroring|according to|based on|similar to|refer to|siehe|voir|según"
    r"|conforme|см\.|(?:patterns?|defined|described|specified) (?:from|in)|as in)(?!\w)"
    r"|参见|参考|參考|参照|按照|根[据據])"
    r"|(?P<example>\b(?:e\.g\.?|such as|for example|z\. ?B\.|p\. ?ej\.|par exemple|например)(?!\w)|例如|例えば"
    r"|[例예](?=[:\uff1a])))[\s,:\uff1a\[*]*",
    re.I,
)
_LIST_GAP = re.compile(r"[\s*]*[,、\uff0c+&/]?\s*(?:and|or|und|et|y|e|и|と|や|和|与|與|及|및)?[\s*]*")
_IN = r"(?:in|into|inside|under|within|en|dans|sous|em|na|no|nel|nella|im|unter|в|w|di|trong)"
_NAME_THEN_FOLDER = re.compile(
    rf"[\s*]*(?:\w+ )?\(?{_IN}\s(?:(?:the|a|la|el|le|o)\s)?(?:(?:new|folder|directory|carpeta|dossier|pasta|ordner"
    r"|папке)\s)*[\s*]*|\s*を\s*",
    re.I,
)
_FOLDER_THEN_NAME = re.compile(
    r"[\s*]*(?:directory|folder)?\s*(?:[(\uff08:\uff1a]|with|containing|con|avec|mit|com)[\s*]*"
    rf"|\s*(?:目录|目錄|文件夹|ディレクトリ|フォルダ|폴더)?(?:[中下里内內にの에]|配下|以下)[{_UNSPACED}\s\uff0c、]{{0,6}}",
    re.I,
)
_OPENS_WITH_IN = re.compile(rf"(?:^|[.;:] ){_IN} $", re.I)
_THEN_A_VERB = re.compile(r",? \w+ ")


def named_paths(text: str) -> list[NamedPath]:
    """The paths in a sentence or a paragraph, in order. `x.py in dir/` is the one file `dir/x.py`."""
    return [named for named in possible_paths(text) if named.kind is not PathKind.UNSURE]


def possible_paths(text: str) -> list[NamedPath]:
    """The named paths, and the `UNSURE` words too."""
    return _with_folders_joined(text, list(_with_mentions(text, list(_paths(text)))))


def has_placeholder(path: str) -> bool:
    return bool(_PLACEHOLDER.search(path))


def _paths(text: str) -> Iterator[NamedPath]:
    last_end = -1
    for token in re.finditer(_TOKEN, text):
        form = token.lastgroup or ""
        word, is_code = token[form].strip(), form == "code"
        repeats_its_label = form == "link" and token.start() == last_end
        if len(word) > _LONGEST or "://" in word or repeats_its_label:
            continue
        if form == "word":
            if word.isalpha() and word.islower():
                continue
            word = _without_punctuation(word)
        word = _PLACE.sub("", word).replace("\\", "/")
        if not _SHAPE.fullmatch(word):
            continue
        following = "" if is_code else text[token.end() : token.end() + 2]
        for choice in _choices(word):
            kind = _kind(choice, is_code, following)
            if kind:
                path = re.sub(r"(?<![^/])\./|(?<=/)/", "", choice)
                yield NamedPath(path, kind, is_code, token.start(), token.end())
                if kind is not PathKind.UNSURE:
                    last_end = token.end()


def _without_punctuation(word: str) -> str:
    """A word of prose without its full stop, its escapes, and the marks of bold or italic text."""
    word = re.sub(r"\\(?=[_*])", "", word).rstrip(".-")
    word = re.sub(r"^(?:\*+(?![*./])|-+|~~)", "", word)
    unmarked = word.rstrip("*_~.")
    if word.endswith("_") and word.startswith("_"):
        unmarked = unmarked.removeprefix(word[len(word.rstrip("_")) :])
    is_file = is_file_name(unmarked.rpartition("/")[2])
    return unmarked if is_file else word


def _choices(word: str) -> list[str]:
    """`setup.cfg/pyproject.toml` is two names, not a path."""
    parts = word.split("/")
    starts_with_a_file = is_file_name(parts[0]) or parts[0] in USUAL_DOCUMENTS
    return parts if starts_with_a_file and not word.endswith("/") else [word]


def _kind(word: str, is_code: bool, following: str) -> PathKind | None:
    """`following` is what stands directly after a word of prose."""
    if not any(map(str.isalpha, word)) or word.startswith(("@", "-")):
        return None
    if "/" in word:
        kind = _kind_with_slash(word, is_code, following)
    else:
        kind = _kind_of_name(word, is_code, following)
    if kind is None:
        return None
    parts = re.split(r"[/{},]", word.casefold())
    if word[0] in "/~$" or ":" in word or ".." in parts or ".git" in parts:
        is_route = word[0] == "/" and not is_file_name(parts[-1]) and not _USUAL_FOLDER.match(word, 1)
        is_a_word = kind is PathKind.UNSURE and not (is_code and ".git" in parts[1:])
        return None if is_route or is_a_word else PathKind.OUTSIDE
    if kind is PathKind.UNSURE:
        return kind
    if has_placeholder(word):
        return PathKind.PLACEHOLDER
    return PathKind.GLOB if re.search(r"[*?{]", word) else kind


def _kind_of_name(name: str, is_code: bool, following: str) -> PathKind | None:
    is_call = "(" in name or (following.startswith("(") and following.isascii())
    if is_call or has_another_meaning(name, is_code):
        return None
    if is_file_name(name):
        return PathKind.FILE
    if is_code or "." in name or name in USUAL_DOCUMENTS:
        return PathKind.UNSURE
    return None


def _kind_with_slash(word: str, is_code: bool, following: str) -> PathKind | None:
    first, name = word.partition("/")[0], word.rpartition("/")[2]
    if _HOST.fullmatch(first) or "(" in first:
        return None
    is_deep = word.rstrip("/").count("/") > 1
    is_surely_a_path = is_code or bool(_USUAL_FOLDER.match(word))
    if not name.strip("*"):
        # `GET/POST/削除` and `pass/ fail` are choices of words.
        is_one_of_several = first.isupper() or (word.count("/") == 1 and (following[:1].isalpha() or first.istitle()))
        return PathKind.UNSURE if is_one_of_several and not is_surely_a_path else PathKind.FOLDER
    if is_file_name(name):
        is_product = not is_surely_a_path and not first.islower() and has_another_meaning(name, is_code)
        return PathKind.UNSURE if is_product else PathKind.FILE
    if _ANY_EXTENSION.search(name) and (is_surely_a_path or is_deep):
        return PathKind.FILE
    return PathKind.UNSURE


def _with_mentions(text: str, paths: list[NamedPath]) -> Iterator[NamedPath]:
    """What is said of the first of a list is said of all of it."""
    cues = {cue.end(): Mention(cue.lastgroup or "") for cue in _CUE.finditer(text)} if paths else {}
    previous = None
    for named in paths:
        # The stars of a bold path may be part of both.
        mention = cues.get(named.start) or cues.get(named.start + 2 * text.startswith("**", named.start))
        if mention:
            named = named._replace(mention=mention)
        elif previous and previous.mention is not Mention.PLAIN and _between(_LIST_GAP, text, previous, named):
            named = named._replace(mention=previous.mention)
        yield named
        previous = named


def _with_folders_joined(text: str, paths: list[NamedPath]) -> list[NamedPath]:
    """Puts each list of bare names into the folder that stands beside it, which is then no path of its own."""
    joined: list[NamedPath | None] = list(paths)
    for first, last in _lists_of_names(text, paths):
        if last + 1 < len(paths) and _follows_its_files(text, paths[last], paths[last + 1]):
            at = last + 1
        elif first and _leads_its_files(text, paths[first - 1], paths[first]):
            at = first - 1
        else:
            continue
        folder, joined[at] = paths[at], None
        kind = PathKind.FILE if folder.kind in (PathKind.FOLDER, PathKind.UNSURE) else folder.kind
        for index in range(first, last + 1):
            joined[index] = paths[index]._replace(path=f"{folder.path.rstrip('/')}/{paths[index].path}", kind=kind)
    return [named for named in joined if named]


def _lists_of_names(text: str, paths: list[NamedPath]) -> list[tuple[int, int]]:
    """The first and last index of each run such as `a.py, b.py and c.py`."""
    runs: list[tuple[int, int]] = []
    for index, named in enumerate(paths):
        if named.kind is not PathKind.FILE or named.has_slash or named.mention is Mention.SOURCE:
            continue
        if runs and runs[-1][1] == index - 1 and _between(_LIST_GAP, text, paths[index - 1], named):
            runs[-1] = (runs[-1][0], index)
        else:
            runs.append((index, index))
    return runs


def _follows_its_files(text: str, name: NamedPath, folder: NamedPath) -> bool:
    return _may_hold_files(folder) and _between(_NAME_THEN_FOLDER, text, name, folder)


def _leads_its_files(text: str, folder: NamedPath, name: NamedPath) -> bool:
    if not _may_hold_files(folder):
        return False
    if _OPENS_WITH_IN.search(text[max(0, folder.start - _NEARBY) : folder.start]):
        return _between(_THEN_A_VERB, text, folder, name) or _between(_FOLDER_THEN_NAME, text, folder, name)
    return _between(_FOLDER_THEN_NAME, text, folder, name)


def _may_hold_files(named: NamedPath) -> bool:
    if named.kind is PathKind.UNSURE:
        is_plain = not re.search(r"[*?{<]", named.path)
        return is_plain and named.has_slash and (named.is_code or bool(_USUAL_FOLDER.match(named.path)))
    return named.path.endswith("/")


def _between(gap: re.Pattern[str], text: str, left: NamedPath, right: NamedPath) -> bool:
    """Whether the words between two paths are these. Two choices in one word have none."""
    return right.start - left.end <= _NEARBY and bool(gap.fullmatch(text[left.end : right.start]))
