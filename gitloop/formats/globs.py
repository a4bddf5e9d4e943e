"""The one glob dialect: whole paths from the root, `**` for any depth, braces, and no negation."""

import re
from collections.abc import Callable
from functools import partial

from gitloop.errors import GitloopError
from gitloop.formats.fields import Field
from gitloop.limits import GLOB_CHARACTERS, GLOB_EXPANSIONS, GLOB_GROUPS

_GROUP = re.compile(r"\{|[?*+@!]\(")


class GlobTooLarge(GitloopError):
    """A caller that knows where the glob was written gives it that place."""

    def __init__(self, pattern: str, why: str) -> None:
        shown = pattern if len(pattern) <= 200 else f"{pattern[:200]}…"
        super().__init__("too-large", f"`{shown}` {why}", hint="use a wildcard")


def translate(pattern: str, *, hidden: bool = True) -> list[str]:
    """Regular expressions for a glob. With `hidden`, a wildcard also matches a name that starts with a dot."""
    # These are slow to import, and a cached policy has its globs translated already.
    import bracex
    from wcmatch import glob

    if len(pattern) > GLOB_CHARACTERS:
        raise GlobTooLarge(pattern, f"is past the limit of {GLOB_CHARACTERS:,} characters")
    # The library recurses into each group, and reads an unclosed one twice.
    if len(_GROUP.findall(pattern)) > GLOB_GROUPS:
        raise GlobTooLarge(pattern, f"is past the limit of {GLOB_GROUPS} groups")
    dialect = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX | glob.CASE
    bare = pattern.removeprefix("./").removeprefix("/")
    whole = f"{bare}**" if bare.endswith("/") else bare
    if hidden:
        dialect |= glob.DOTGLOB
    # wcmatch expands braces with bracex, and has no public name for its own error at the limit.
    try:
        bracex.expand(whole, keep_escapes=True, limit=GLOB_EXPANSIONS)
    except bracex.ExpansionLimitException:
        raise GlobTooLarge(pattern, f"expands to more than {GLOB_EXPANSIONS:,} globs") from None
    return list(glob.translate(whole, flags=dialect, limit=0)[0])


def translate_plain(*patterns: str) -> str:
    """One regular expression for another tool's globs, in which braces and parentheses group nothing."""
    from wcmatch import glob

    dialect = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE
    return "|".join(glob.translate(patterns, flags=dialect)[0])


def read_globs(field: Field, *, hidden: bool = True) -> list[str]:
    """Regular expressions for a list of globs in a user's file."""
    return _read(field, partial(translate, hidden=hidden))


def _read(field: Field, translator: Callable[[str], list[str]]) -> list[str]:
    expressions = []
    for pattern in field.texts():
        if not pattern or (pattern.startswith("!") and not pattern.startswith("!(")):
            raise field.error(
                f"`{pattern}` is not a glob that gitloop takes", "list what should match; `!` is not read"
            )
        try:
            expressions += translator(pattern)
        except GlobTooLarge as error:
            raise field.error(str(error), error.finding.hint, "too-large") from None
    return expressions


def read_regions(field: Field) -> list[str]:
    """The same for globs that ask more of what they match, and so must not miss a file that their author meant."""
    return _read(field, translate_region)


def translate_region(pattern: str) -> list[str]:
    """It matches in any letter case, as some disks do. A plain name at its end is a file, a link or a folder."""
    expressions = translate(pattern)
    stem = pattern.removesuffix("/**").removesuffix("/")
    if stem and not re.search(r"[*?\[(]", stem.rpartition("/")[2]):
        expressions += [*translate(stem), *translate(f"{stem}/")]
    return [f"(?i){expression}" for expression in dict.fromkeys(expressions)]
