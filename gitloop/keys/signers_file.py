"""Edits `allowed_signers`, and says what is amiss with the list."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gitloop.errors import Finding, GitloopError, nearest
from gitloop.keys.certificates import read_certificate
from gitloop.trust.approvals import count_people
from gitloop.trust.path_rules import is_among
from gitloop.trust.policy import CONFIG_PATH, SIGNERS_PATH, Policy, Signatures
from gitloop.trust.signatures import NAMESPACE
from gitloop.trust.signers import Signer, parse_signers


def is_pattern(name: str) -> bool:
    return bool(set(name) & set("*?!"))


def is_for_gitloop(signer: Signer) -> bool:
    """A line that was copied from git's own list is often for the namespace `git` alone."""
    found = re.search(r'(?i)(?:^|,)namespaces="([^"]*)"', signer.options)
    if not found:
        return True
    matching = [one for one in found[1].split(",") if fnmatchcase(NAMESPACE, one.removeprefix("!").replace("[", "[[]"))]
    return bool(matching) and not any(one.startswith("!") for one in matching)


def is_name(name: str) -> bool:
    """A name is one word of the line, and stands for one person."""
    return name.isprintable() and not is_pattern(name) and bool(re.fullmatch(r'[^\s,"\\#-][^\s,"\\]{0,253}', name))


def check_name(name: str) -> None:
    if not is_name(name):
        hint = 'use an email address: no spaces, none of , " \\ * ? ! and no # or - at the start'
        raise GitloopError("bad-name", f"`{name}` cannot be a signer's name", hint=hint)


def with_signer(data: bytes, name: str, key: str) -> bytes:
    """The file with one more line, unless it has that signer already. A certificate is listed by its authority."""
    check_name(name)
    certificate = read_certificate(key)
    line = authority_line(name, certificate.authority) if certificate else f'{name} namespaces="{NAMESPACE}" {key}'
    [new], _ = parse_signers(line.encode())
    for signer in filter(is_for_gitloop, parse_signers(data)[0]):
        if name in signer.names and (signer.key, signer.is_authority) == (new.key, new.is_authority):
            return data
    end = b"\r\n" if b"\r\n" in data else b"\n"
    unfinished = data.removeprefix(BOM_UTF8) and not data.endswith(b"\n")
    return data + (end if unfinished else b"") + line.encode() + end


def authority_line(name: str, key: str) -> str:
    return f'{name} cert-authority,namespaces="{NAMESPACE}" {key}'


def lines_of(signers: Sequence[Signer], name: str) -> list[Signer]:
    """Those that list a name, in any letter case. It is an error if there is none."""
    named = [signer for signer in signers if name.casefold() in map(str.casefold, signer.names)]
    if not named:
        known = list(dict.fromkeys(listed for signer in signers for listed in signer.names))
        raise GitloopError("unknown-signer", f"`{name}` is not in {SIGNERS_PATH}", hint=nearest(name, known))
    return named


def keys_of(signers: Sequence[Signer], name: str) -> list[str]:
    return list(dict.fromkeys(signer.key for signer in lines_of(signers, name)))


def without_signer(data: bytes, name: str, key: str | None = None) -> bytes:
    """The file without one key of a name's, or without all. A line that also lists other names keeps them."""
    lines = data.removeprefix(BOM_UTF8).splitlines(keepends=True)
    for signer in lines_of(parse_signers(data)[0], name):
        if key not in (None, signer.key):
            continue
        others = ",".join(other for other in signer.names if other.casefold() != name.casefold()).encode()
        line = lines[signer.line - 1]
        lines[signer.line - 1] = line.replace(",".join(signer.names).encode(), others, 1) if others else b""
    return (BOM_UTF8 if data.startswith(BOM_UTF8) else b"") + b"".join(lines)


def with_only_key(data: bytes, name: str, key: str) -> bytes:
    """The file with one key, on its last line, in place of all that a name has."""
    return with_signer(without_signer(data, name), name, key)


def short_of_quorum(signers: list[Signer], policy: Policy) -> list[Finding]:
    """The gates that too few of these people could approve."""
    if policy.signatures is Signatures.OFF:
        return []
    findings = []
    for gate, rule in (("approval", policy.approval), *policy.gates):
        able = people_able(signers, policy, rule.signers)
        if able is not None and able < rule.quorum:
            message = f"`{gate}` needs {rule.quorum} of the listed people, and can use {able}"
            hint = "add a person with `gitloop signers add NAME KEY`, or lower the quorum"
            findings.append(Finding("bad-signer", message, SIGNERS_PATH, hint=hint))
    return findings


def people_able(signers: list[Signer], policy: Policy, wanted: tuple[str, ...]) -> int | None:
    """How many of the `wanted` people, or of all, could sign. None for any number, as under a certificate authority."""
    signers = list(filter(is_for_gitloop, signers))
    if any(signer.is_authority for signer in signers):
        return None
    return count_people(
        (signer.key if is_pattern(name) else name, signer.key)
        for signer in signers
        for name in signer.names
        if not policy.is_robot(name)
        if not wanted or is_among(name, wanted) or any(map(signer.is_named, wanted))
    )


def doubtful_signers(signers: list[Signer]) -> list[Finding]:
    """Lines that blur who signed, and those that look as if they listed a key for gitloop and do not."""
    findings = []
    owners: dict[str, str] = {}
    usable = list(filter(is_for_gitloop, signers))
    for signer in signers:
        if not is_for_gitloop(signer) and all(other.key != signer.key for other in usable):
            message = (
                f"the line of {', '.join(signer.names)} is not for the namespace `{NAMESPACE}`, so it signs nothing"
            )
            hint = f'add {NAMESPACE} to its namespaces, as in namespaces="git,{NAMESPACE}"'
            findings.append(Finding("bad-signer", message, SIGNERS_PATH, signer.line, hint))
    for signer in usable:
        if signer.is_authority:
            continue
        for name in signer.names:
            if is_pattern(name):
                message, hint = f"`{name}` lets its key sign under many names", "list each person by name"
                findings.append(Finding("wildcard-signer", message, SIGNERS_PATH, signer.line, hint))
            elif (owner := owners.setdefault(signer.key, name)).casefold() != name.casefold():
                message = f"{owner} and {name} have the same key, and count as one person"
                hint = "give each person a key of their own"
                findings.append(Finding("shared-key", message, SIGNERS_PATH, signer.line, hint))
    return findings


def still_signing(signers: Sequence[Signer], removed: Sequence[str]) -> list[Finding]:
    """The lines by which keys that one name has given up still sign. An authority's key is no one's own."""
    findings = []
    for signer in filter(is_for_gitloop, signers):
        if signer.key in removed and not signer.is_authority:
            message = f"a key that was removed still signs as {', '.join(signer.names)}"
            hint = "if the key is lost, remove it from those names too"
            findings.append(Finding("shared-key", message, SIGNERS_PATH, signer.line, hint))
    return findings


def quorum_advice(before: Sequence[Signer], after: Sequence[Signer], policy: Policy) -> list[Finding]:
    """For the edit that lists the second person."""

    def people(signers: Sequence[Signer]) -> int:
        listed = [(name, signer.key) for signer in filter(is_for_gitloop, signers) for name in signer.names]
        return count_people((name, key) for name, key in listed if not policy.is_robot(name))

    if policy.signatures is Signatures.OFF or policy.approval.quorum > 1 or (people(before), people(after)) != (1, 2):
        return []
    message = "two people are listed now, and each can approve their own work: git's author field proves nothing"
    hint = f"for a second pair of eyes, set `approval: {{quorum: 2}}` in {CONFIG_PATH}"
    return [Finding("quorum-of-one", message, hint=hint)]
