"""The colours of source code. They hold lengths and no text, so no lexer can change or drop what a person reads."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename, get_all_lexers
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from gitloop.system.time_limit import OutOfTime, time_limit

_SECONDS = 1.5
_CHARACTERS = 400_000
_PLAIN = "_"
# The first that fits. Each letter has a colour in files.css.
_COLOURS = (
    ("k", (Token.Comment.Preproc, Token.Operator.Word)),
    ("c", (Token.Comment,)),
    ("n", (Token.Number, Token.Keyword.Constant, Token.Name.Constant, Token.String.Escape, Token.String.Interpol)),
    ("s", (Token.String,)),
    ("t", (Token.Keyword.Type, Token.Name.Class, Token.Name.Builtin, Token.Name.Exception, Token.Name.Attribute)),
    ("k", (Token.Keyword,)),
    ("f", (Token.Name.Function, Token.Name.Decorator, Token.Name.Tag, Token.Generic.Heading, Token.Generic.Subheading)),
)


def file_colours(path: str, lines: Sequence[str]) -> list[str]:
    """For each line, its runs of code points: `3k1_4f` is a keyword of three, one plain, and a function's name.

    The lines have no ends. A text with no lexer, or one that is too long or too slow, has no colours.
    """
    name = PurePosixPath(path)
    if name.suffix and name.name not in _whole_names():
        return _colours(_lexer_of_file(f"file{name.suffix}"), lines)
    return _colours(_lexer_of_file(name.name), lines)


def language_colours(language: str, lines: Sequence[str]) -> list[str]:
    return _colours(_lexer_of_language(language), lines)


def _colours(lexer: Lexer | None, lines: Sequence[str]) -> list[str]:
    text = "".join(f"{line}\n" for line in lines)
    if lexer is None or len(text) > _CHARACTERS:
        return []
    try:
        with time_limit(_SECONDS):
            tokens = [(_colour(kind), value) for _, kind, value in lexer.get_tokens_unprocessed(text)]
    except (OutOfTime, Exception):  # there are hundreds of lexers, and the text is anyone's
        return []
    if "".join(value for _, value in tokens) != text:
        return []
    runs = [""]
    for colour, group in groupby(tokens, key=lambda token: token[0]):
        for number, part in enumerate("".join(value for _, value in group).split("\n")):
            if number:
                runs.append("")
            if part:
                runs[-1] += f"{len(part)}{colour}"
    return runs[:-1]


@cache
def _colour(kind: _TokenType) -> str:
    return next((colour for colour, kinds in _COLOURS if any(kind[: len(one)] == one for one in kinds)), _PLAIN)


@cache
def _whole_names() -> set[str]:
    """Such as `CMakeLists.txt`. Other files share a lexer by their suffix, because finding one is slow."""
    return {pattern for _, _, patterns, _ in get_all_lexers(plugins=False) for pattern in patterns}


@cache
def _lexer_of_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@cache
def _lexer_of_language(language: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return None
