"""Which repository on which host a URL or a ref means. A wrong answer is worse than none."""

import re
from typing import NamedTuple

_NAME = r"(?P<name>[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
_FORMS = (
    rf"https://(?:[^/@]+@)?{_NAME}(?::443)?/(?P<path>.+)",
    rf"(?:ssh|git\+ssh)://(?:[^/@]+@)?{_NAME}(?::[0-9]+)?/(?P<path>.+)",
    rf"(?:[^/@:]+@)?{_NAME}:/?(?P<path>.+)",
)
_ALIASES = {"ssh.github.com": "github.com", "www.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_PATH = re.compile(r"[\w.][\w.-]*(?:/[\w.-]+)+", re.ASCII)
_NUMBER = "(?P<number>[1-9][0-9]{0,8})"
_TYPED = re.compile(rf"(?:#|issue-|(?P<repository>(?:github|gitlab):[^#\s]+)#)?{_NUMBER}", re.IGNORECASE)


class HostedRepository(NamedTuple):
    hostname: str
    path: str
    """`OWNER/REPO`, which on GitLab may have subgroups."""


class Ref(NamedTuple):
    repository: str
    """`github:OWNER/REPO`, or nothing for origin's."""
    number: int


def hosted_repository(url: str) -> HostedRepository | None:
    forms = (re.fullmatch(form, url.strip(), re.IGNORECASE | re.ASCII) for form in _FORMS)
    found = next(filter(None, forms), None)
    if found is None:
        return None
    hostname, path = found["name"].lower(), found["path"].rstrip("/").removesuffix(".git")
    if not _PATH.fullmatch(path) or {".", ".."} & {*path.split("/")}:
        return None
    return HostedRepository(_ALIASES.get(hostname, hostname), path)


def ref_of(typed: str) -> Ref | None:
    found = _TYPED.fullmatch(typed.strip())
    return Ref(found["repository"] or "", int(found["number"])) if found else None


def item_of(number: int) -> str:
    return f"issue-{number}"


def issue_of(item: str) -> int | None:
    """The inverse of `item_of`. No other id stands for an issue."""
    found = re.fullmatch(f"issue-{_NUMBER}", item)
    return int(found["number"]) if found else None
