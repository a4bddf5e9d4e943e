"""Reads a CODEOWNERS as GitHub or GitLab documents it. Owners stay as they are written."""

import re
from collections import defaultdict
from typing import NamedTuple

from gitloop.errors import Finding, InputError
from gitloop.formats.globs import translate_plain
from gitloop.limits import CODEOWNERS_ENTRIES, GLOB_CHARACTERS

_ENTRY = re.compile(r"(?P<pattern>(?:\\.|\S)+)(?P<rest>.*)")
_OWNER = re.compile(r"(?<![\w@.+-])(?:@@?\w[\w./-]*|[\w.+-]+@\w[\w.-]*)(?<!\.)")
_HEADING = re.compile(r"(?P<optional>\^)?\[(?P<name>[^\]]+)\](?:\[(?P<quorum>[^\]]*)\])?(?P<rest>.*)")
_HEADING_ALONE = re.compile(r"(?m)^[^\S\n]*\^?\[[^\]\n]+\](?:\[[^\]\n]*\])?(?:\s|$)")


class Entry(NamedTuple):
    """With no `owners`, the paths that it matches have none."""

    pattern: str
    expression: str
    owners: tuple[str, ...]
    quorum: int
    line: int

    @property
    def literal(self) -> str:
        """Some text that is in every path which it matches."""
        return max(re.split(r"[*?/\\]", self.pattern.partition("[")[0]), key=len)


class CodeOwners(NamedTuple):
    sections: list[list[Entry]]
    """Every section applies. In each, the first entry that matches a path decides."""
    skipped: list[Finding]
    """The lines that the host passes over."""


def has_sections(text: str) -> bool:
    """Only GitLab knows them."""
    return _HEADING_ALONE.search(text) is not None


def read_as_github(text: str, path: str) -> CodeOwners:
    entries, skipped = [], []
    for number, line in _lines(text, path):
        pattern, rest = _split(line)
        owners = tuple(rest.partition("#")[0].split())
        malformed = [owner for owner in owners if not _OWNER.fullmatch(owner)]
        if pattern.startswith(("!", "\\#")) or re.search(r"(?<!\\)[\[\]]", pattern):
            hint = "use only `*`, `?` and `**`; a later line with no owners frees a path"
            skipped.append(_skipped("GitHub", f"it does not read the pattern `{pattern}`", path, number, hint))
        elif malformed:
            hint = "write @name or an email address, and `\\ ` for a space in a path"
            skipped.append(_skipped("GitHub", f"`{malformed[0]}` is no owner", path, number, hint))
        else:
            entries.append(Entry(pattern, _github_expression(pattern), owners, 1, number))
    return CodeOwners([entries[::-1]], skipped)


def read_as_gitlab(text: str, path: str) -> CodeOwners:
    entries: dict[str, list[Entry]] = defaultdict(list)
    exclusions: dict[str, list[Entry]] = defaultdict(list)
    section, quorum, required, skipped = "", 1, {""}, []
    default: tuple[str, ...] = ()
    for number, line in _lines(text, path):
        if heading := _HEADING.match(line):
            section, default = heading["name"].casefold(), tuple(_OWNER.findall(heading["rest"]))
            quorum = _quorum(heading["quorum"] or "")
            if not heading["optional"]:
                required.add(section)
        elif line.startswith(("[", "^[")):
            skipped.append(_skipped("GitLab", "it is no section's heading", path, number, "write `[Name]`"))
        elif line.startswith("!") and line[1:2].strip():
            pattern, _ = _split(line[1:])
            exclusions[section].append(Entry(pattern, _gitlab_expression(pattern), (), 1, number))
        else:
            pattern, rest = _split(line)
            owners = tuple(_OWNER.findall(rest)) or default
            entries[section].append(Entry(pattern, _gitlab_expression(pattern), owners, quorum, number))
    return CodeOwners([exclusions[name] + own[::-1] for name, own in entries.items() if name in required], skipped)


def _lines(text: str, path: str) -> list[tuple[int, str]]:
    stripped = enumerate(map(str.strip, text.split("\n")), start=1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("#")]
    if len(lines) > CODEOWNERS_ENTRIES:
        message = f"the file is past the limit of {CODEOWNERS_ENTRIES:,} entries"
        raise InputError("too-large", message, path=path, hint="use wildcards")
    for number, line in lines:
        if len(_split(line)[0]) > GLOB_CHARACTERS:
            message = f"this pattern is past the limit of {GLOB_CHARACTERS:,} characters"
            raise InputError("too-large", message, path=path, line=number, hint="use a wildcard")
    return lines


def _split(line: str) -> tuple[str, str]:
    found = _ENTRY.match(line)
    assert found
    return found["pattern"], found["rest"]


def _quorum(text: str) -> int:
    """GitLab takes anything but a positive number for 1."""
    digits = re.fullmatch(r"\s*([0-9]{1,9})\s*", text)
    return max(1, int(digits[1])) if digits else 1


def _github_expression(pattern: str) -> str:
    """As in a .gitignore, but `docs/*` stops at the folder's own files."""
    is_anchored = "/" in pattern.rstrip("/")
    glob = pattern.lstrip("/") if is_anchored else f"**/{pattern}"
    if f"/{pattern}".endswith("/**/"):
        return translate_plain(f"{glob}*/**/*")
    if pattern.endswith("/"):
        return translate_plain(f"{glob}**/*")
    if pattern.endswith("/**"):
        return translate_plain(f"{glob}/*")
    if pattern.endswith("/*"):
        return translate_plain(glob)
    return translate_plain(glob, f"{glob}/**/*")


def _gitlab_expression(pattern: str) -> str:
    """A pattern that does not start with `/` matches at any depth, and only one that ends with `/` is a folder."""
    glob = pattern.lstrip("/") if pattern.startswith("/") else f"**/{pattern}"
    if pattern.endswith("/"):
        return translate_plain(f"{glob}**/*")
    return translate_plain(re.sub(r"\*\*+\Z", "*", glob))  # `**` crosses folders only before a `/`


def _skipped(host: str, why: str, path: str, line: int, hint: str) -> Finding:
    return Finding("bad-codeowners", f"{host} skips this line: {why}", path, line, hint)
