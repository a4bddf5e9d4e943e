"""Whether the list of signers has a person's own key, and the way to get it there."""

import time
from collections.abc import Sequence

from gitloop.errors import Finding, as_command
from gitloop.keys.certificates import read_certificate
from gitloop.keys.signers_file import authority_line, is_for_gitloop
from gitloop.trust.policy import SIGNERS_PATH
from gitloop.trust.signatures import NAMESPACE
from gitloop.trust.signers import Signer


def lines_for(signers: Sequence[Signer], key: str, email: str) -> list[Signer]:
    """The lines by which a key may sign records. A certificate's are its authority's."""
    certificate = read_certificate(key)

    def lists_it(signer: Signer) -> bool:
        if not signer.is_authority:
            return signer.key == key
        return certificate is not None and signer.key == certificate.authority and signer.is_named(email)

    return [signer for signer in signers if is_for_gitloop(signer) and lists_it(signer)]


def why_unlisted(signers: Sequence[Signer], key: str, email: str) -> Finding | None:
    """`signers` are the base's."""
    certificate, name = read_certificate(key), email or "NAME"
    lines = lines_for(signers, key, email)
    if certificate and all(line.is_authority for line in lines) and (fault := certificate.fault(email, time.time())):
        hint = "have a new one issued, for your user.email"
        return Finding("unlisted-key", f"your certificate {fault}, so you cannot approve", hint=hint)
    if lines:
        return None
    if certificate:
        message = f"your certificate's authority is not in the base's {SIGNERS_PATH} for {name}"
        hint = f"a listed person adds the line `{authority_line(name, certificate.authority)}`, and lands that change"
        return Finding("unlisted-key", f"{message}, so you cannot approve yet", hint=hint)
    message = f"your key is not in the base's {SIGNERS_PATH}"
    if any(signer.key == key and not is_for_gitloop(signer) for signer in signers):
        message = f"your key's line in the base's {SIGNERS_PATH} is not for the namespace `{NAMESPACE}`"
    hint = f"a listed person runs {as_command('gitloop', 'signers', 'add', name, key)}, and lands that change"
    return Finding("unlisted-key", f"{message}, so you cannot approve yet", hint=hint)


def why_not_theirs(signers: Sequence[Signer], key: str, email: str) -> Finding | None:
    """Of a key that is listed. What it signs counts under the listed name, whoever git says the user is."""
    lines = lines_for(signers, key, email)
    if not email or not lines or any(line.is_named(email) for line in lines):
        return None
    message = f"this key is listed for {', '.join(lines[0].names)}, and your user.email is {email}"
    return Finding("key-of-another", message, hint="if that is someone else, give your own key with --key PATH")
