"""Edits `allowed_signers`, and says what is amiss with the list."""

import re
from codecs import BOM_UTF8

from gitloop.errors import Finding, GitloopError, nearest
from gitloop.trust.approvals import count_people
from gitloop.trust.policy import SIGNERS_PATH, Policy, Signatures
from gitloop.trust.signatures import NAMESPACE
from gitloop.trust.signers import Signer, parse_signers


def is_pattern(name: str) -> bool:
    return bool(set(name) & set("*?!"))


def check_name(name: str) -> None:
    """A name is one word of the line, and stands for one person."""
    if not name.isprintable() or is_pattern(name) or not re.fullmatch(r'[^\s,"\\#-][^\s,"\\]{0,253}', name):
        hint = 'use an email address: no spaces, none of , " \\ * ? ! and no # or - at the start'
        raise GitloopError("bad-name", f"`{name}` cannot be a signer's name", hint=hint)


def with_signer(data: bytes, name: str, key: str) -> bytes:
    """The file with one more line, unless it has that signer already."""
    check_name(name)
    if any(name in signer.names and signer.key == key for signer in parse_signers(data)[0]):
        return data
    end = b"\r\n" if b"\r\n" in data else b"\n"
    unfinished = data.removeprefix(BOM_UTF8) and not data.endswith(b"\n")
    return data + (end if unfinished else b"") + f'{name} namespaces="{NAMESPACE}" {key}'.encode() + end


def without_signer(data: bytes, name: str) -> bytes:
    """The file without a name, in any letter case. A line that also lists other names keeps them."""
    signers, _ = parse_signers(data)
    lines = data.removeprefix(BOM_UTF8).splitlines(keepends=True)
    named = [signer for signer in signers if name.casefold() in map(str.casefold, signer.names)]
    if not named:
        known = list(dict.fromkeys(listed for signer in signers for listed in signer.names))
        raise GitloopError("unknown-signer", f"`{name}` is not in {SIGNERS_PATH}", hint=nearest(name, known))
    for signer in named:
        others = ",".join(other for other in signer.names if other.casefold() != name.casefold()).encode()
        line = lines[signer.line - 1]
        lines[signer.line - 1] = line.replace(",".join(signer.names).encode(), others, 1) if others else b""
    return (BOM_UTF8 if data.startswith(BOM_UTF8) else b"") + b"".join(lines)


def short_of_quorum(signers: list[Signer], policy: Policy) -> list[Finding]:
    """The gates that too few of these people could approve. A certificate authority stands for any number."""
    if policy.signatures is Signatures.OFF or any(signer.is_authority for signer in signers):
        return []
    findings = []
    for gate, rule in (("approval", policy.approval), *policy.gates):
        able = count_people(
            (signer.key if is_pattern(name) else name, signer.key)
            for signer in signers
            for name in signer.names
            if rule.admits(name) or any(map(signer.is_named, rule.signers))
        )
        if able < rule.quorum:
            message = f"`{gate}` needs {rule.quorum} of the listed people, and can use {able}"
            hint = "add a person with `gitloop signers add NAME KEY`, or lower the quorum"
            findings.append(Finding("bad-signer", message, SIGNERS_PATH, hint=hint))
    return findings


def doubtful_signers(signers: list[Signer]) -> list[Finding]:
    """Lines that verify, but blur who signed."""
    findings = []
    owners: dict[str, str] = {}
    for signer in signers:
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
