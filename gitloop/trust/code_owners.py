"""The CODEOWNERS beside a policy: as which host it is read, and whom its owners stand for."""

from collections.abc import Callable
from functools import lru_cache

from gitloop.formats.codeowners import CodeOwners, Entry, has_sections, read_as_github, read_as_gitlab
from gitloop.formats.text import decode
from gitloop.limits import DATA_BYTES
from gitloop.trust.path_rules import Owners, OwnersEntry, Section
from gitloop.trust.policy import CODEOWNERS_PLACES, CodeOwnersFile, CodeOwnersStyle, Policy


def host_of(file: CodeOwnersFile, style: CodeOwnersStyle) -> CodeOwnersStyle | None:
    """None if neither the setting nor the file tells. It is then read as GitHub does."""
    if style in CODEOWNERS_PLACES:
        return style
    looking_there = [host for host, places in CODEOWNERS_PLACES.items() if file.path in places]
    if len(looking_there) == 1:
        return looking_there[0]
    return CodeOwnersStyle.GITLAB if has_sections(decode(file.data, file.path, DATA_BYTES)) else None


@lru_cache(maxsize=8)  # an audit reads the policy anew for each stretch
def parse_code_owners(file: CodeOwnersFile, style: CodeOwnersStyle) -> CodeOwners:
    read = read_as_gitlab if host_of(file, style) is CodeOwnersStyle.GITLAB else read_as_github
    return read(decode(file.data, file.path, DATA_BYTES), file.path)


def sections_of(file: CodeOwnersFile, policy: Policy) -> tuple[Section, ...]:
    people_of = people_by_handle(policy)

    def mapped(entry: Entry) -> OwnersEntry:
        signers = tuple(dict.fromkeys(person for owner in entry.owners for person in people_of(owner)))
        owners = Owners(signers, entry.quorum, file.path, entry.line) if signers else None
        return OwnersEntry(entry.literal, entry.expression, entry.line, owners)

    sections = parse_code_owners(file, policy.codeowners).sections
    return tuple(Section(tuple(map(mapped, entries))) for entries in sections if entries)


def people_by_handle(policy: Policy) -> Callable[[str], tuple[str, ...]]:
    """An owner whom `handles` lacks stands for the signer of that name, as an email address does."""
    handles = {_bare(handle): people for handle, people in policy.handles}
    return lambda owner: handles.get(_bare(owner), (owner,))


def _bare(handle: str) -> str:
    """YAML wants quotes round a key that starts with `@`, so `handles` may leave it out."""
    return handle.casefold() if handle.startswith("@@") else handle.removeprefix("@").casefold()
