"""The lines of an `allowed_signers` file that are in the plain form, and whom they admit.

To ssh-keygen any one line that admits a signer is enough, whatever the others hold. So a line can be left out here.
"""

import contextlib
import re
from collections import defaultdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from gitloop.trust.ssh.wire import require

_OPTION = rb'cert-authority|(?:namespaces|valid-after|valid-before)="[^\0- "\\]{1,1000}"'
_LINE = re.compile(
    rb'(?P<names>"[^\0-\x1f"]{1,1000}"|(?!#)[^\0- "]{1,1000})[ \t]+'
    rb"(?:(?P<options>(?:%s)(?:,(?:%s)){0,3})[ \t]+)?"
    rb"(?P<type>[a-z0-9@.-]+)[ \t]+(?P<key>[A-Za-z0-9+/]+=*)(?:[ \t].*)?" % (_OPTION, _OPTION)
)
_DATE = re.compile(rb"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?Z?")


class _Line(NamedTuple):
    names: bytes
    is_authority: bool
    namespaces: bytes
    valid_after: float
    valid_before: float


def admits(listing: bytes, key: str, signer: str, namespace: bytes, moment: int, *, as_authority: bool) -> bool:
    """`key` is `type base64`."""
    return any(
        line.is_authority == as_authority
        and _matches(signer.encode(), line.names)
        and _matches(namespace, line.namespaces)
        and line.valid_after <= moment <= line.valid_before
        for line in _lines_by_key(listing).get(key, ())
    )


@lru_cache(maxsize=8)
def _lines_by_key(listing: bytes) -> dict[str, list[_Line]]:
    lines = defaultdict(list)
    for found in filter(None, map(_LINE.fullmatch, listing.split(b"\n"))):
        with contextlib.suppress(ValueError):
            line = _line(found["names"].strip(b'"'), re.findall(_OPTION, found["options"] or b""))
            lines[f"{found['type'].decode()} {found['key'].decode()}"].append(line)
    return lines


def _line(names: bytes, options: list[bytes]) -> _Line:
    values = {name: value.strip(b'"') for name, _, value in (option.partition(b"=") for option in options)}
    require(len(values) == len(options))
    after = _seconds(values[b"valid-after"]) if b"valid-after" in values else float("-inf")
    before = _seconds(values[b"valid-before"]) if b"valid-before" in values else float("inf")
    require(after < before)
    return _Line(names, b"cert-authority" in values, values.get(b"namespaces", b"*"), after, before)


def _seconds(date: bytes) -> float:
    """In UTC, which is the zone that gitloop gives ssh-keygen."""
    found = _DATE.fullmatch(date)
    if found is None:
        raise ValueError("not a date")
    year, month, day, hour, minute, second = map(int, found.groups(b"0"))
    seconds = datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    require(seconds > 0)
    return seconds


def _matches(name: bytes, patterns: bytes) -> bool:
    """As in ssh_config: `*` and `?` are the only wildcards, and a match of one that starts with `!` refuses."""
    matching = [one for one in patterns.split(b",") if fnmatchcase(name, one.removeprefix(b"!").replace(b"[", b"[[]"))]
    return bool(matching) and not any(one.startswith(b"!") for one in matching)
