"""gitloop's own check of a signature, against `ssh-keygen -Y verify`."""

import os
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

from gitloop.cache import Cache
from gitloop.git.repository import Repository
from gitloop.trust.signatures import Keyring, key_by_ssh_keygen
from gitloop.trust.ssh.sshsig import key_in_process
from gitloop.trust.ssh.wire import strings as split
from tests.support.authenticator import ECDSA, ED25519, PRESENT, strings
from tests.support.ssh_keys import BareKey, DeviceKey, FileKey, armoured, envelope, to_be_signed, unarmoured
from tests.support.tools import need

ALICE, MESSAGE = "alice@example.com", b"kind: approve\n"
NOON = int(datetime(2030, 6, 15, 12, tzinfo=UTC).timestamp())
ROUNDS = int(os.environ.get("GITLOOP_THOROUGH", "1"))
KINDS = {
    "ed25519": lambda path: FileKey(path, "-t", "ed25519"),
    "ecdsa-256": lambda path: FileKey(path, "-t", "ecdsa", "-b", "256"),
    "ecdsa-384": lambda path: FileKey(path, "-t", "ecdsa", "-b", "384"),
    "ecdsa-521": lambda path: FileKey(path, "-t", "ecdsa", "-b", "521"),
    "rsa": lambda path: FileKey(path, "-t", "rsa", "-b", "2048"),
    "sk-ed25519": lambda path: DeviceKey(path, ED25519),
    "sk-ecdsa": lambda path: DeviceKey(path, ECDSA),
    "passkey": lambda path: DeviceKey(path, ECDSA, webauthn=True),
}
AUTHORITIES = ("ed25519", "ecdsa-384", "rsa")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    need("openssl")
    folder = tmp_path_factory.mktemp("kinds")
    return {kind: make(folder / kind) for kind, make in KINDS.items()}


@pytest.fixture
def scratch():
    with Repository("", "", "") as repo:
        yield repo


@pytest.fixture
def both(scratch):
    """Whether each accepts. It fails if gitloop accepts alone, or names another key."""

    def ask(signature, listing, *, message=MESSAGE, signer=ALICE, moment=NOON):
        listing = os.fsencode(listing)
        own = key_in_process(message, signature, signer, listing, "gitloop", moment)
        stock = key_by_ssh_keygen(scratch, message, signature, signer, listing, moment)
        assert own in (None, stock), (signature, listing, signer, moment)
        return bool(own), bool(stock)

    return ask


def signed(made, kind, authority=None):
    """A signature of MESSAGE, and the listing that admits it."""
    key = made[kind]
    if authority is None:
        return key.sign(MESSAGE), f"{ALICE} {key.public}\n"
    certificate = made[authority].certify(key, "-n", f"bob,{ALICE}")
    return key.sign(MESSAGE, certificate=certificate), f"*@example.com cert-authority {made[authority].public}\n"


@pytest.mark.parametrize("kind", KINDS)
def test_every_type_of_key_verifies_in_the_process(made, both, kind):
    for authority in (None, *AUTHORITIES):
        signature, listing = signed(made, kind, authority)
        assert both(signature, listing) == (True, True)
        assert both(signature, listing, message=MESSAGE + b" ") == (False, False)
        assert both(signature, listing, signer="eve@example.com") == (False, False)
        assert both(signature, f"{ALICE} {BareKey().public}\n") == (False, False)
    if isinstance(made[kind], FileKey):
        assert both(made[kind].sign(MESSAGE, "-Ohashalg=sha256"), f"{ALICE} {made[kind].public}") == (True, True)


def respelt(data, depth=3):
    """Each way to change one of the strings in some bytes, or one inside those, with every length put right."""
    parts = list(split(data))
    rest = data[len(strings(*parts)) :]
    yield data + b"\0"
    yield data + strings(b"")
    for index, part in enumerate(parts):
        inner = respelt(part, depth - 1) if depth and len(part) > 8 else ()
        for other in (b"", b"\0" + part, part + b"\0", part[1:], part[:-1], part.upper(), *inner):
            yield strings(*parts[:index], other, *parts[index + 1 :]) + rest


def mutated(data, random, alphabet=bytes(range(256))):
    place, byte = random.randrange(len(data)), bytes([random.choice(alphabet)])
    return data[:place] + random.choice([byte, b"", byte + data[place : place + 1]]) + data[place + 1 :]


@pytest.mark.parametrize("authority", [None, "ed25519"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_changed_signature_is_accepted_that_ssh_keygen_refuses(made, both, kind, authority):
    signature, listing = signed(made, kind, authority)
    blob, random = unarmoured(signature), Random(kind)
    blobs = [blob[:10] + one for one in respelt(blob[10:])]
    blobs += [blob[:at] + bytes([blob[at] ^ 1 << bit]) + blob[at + 1 :] for at in range(len(blob)) for bit in (0, 7)]
    blobs += [mutated(blob, random) for _ in range(200 * ROUNDS)]
    files = [*map(armoured, blobs), *(mutated(signature, random, b"\n\r\0 -=AB+/") for _ in range(200 * ROUNDS))]
    padded = armoured(blob)
    files += [padded.replace(b"\n-----END", tail + b"\n-----END") for tail in (b"=", b"==", b"\n=AAAA", b"\n")]
    files += [b"\n" + signature, signature + b"more", signature.replace(b"\n-----END", b"-----END")]

    # Only an acceptance can be wrong, so ssh-keygen is started for those alone.
    accepted = [one for one in files if key_in_process(MESSAGE, one, ALICE, listing.encode(), "gitloop", NOON)]
    assert 0 < len(accepted) < len(files) / 10
    for one in set(accepted):
        assert both(one, listing) == (True, True)


DATES = '20300615 203006151200 20300615120000 20300615120001 20300615115959Z 20300616Z 19700101 20301315 2030 "'
LINES = [
    *(f"{names} KEY" for names in ("*", "a?ice@*", "bob,alice@example.com", '"alice@example.com"', '"b b,alice*"')),
    *(f"{names} KEY" for names in ("*,!alice@*", "!bob", "ALICE@example.com", "[a]lice@example.com", "#x,*", ",", "")),
    *(f'* namespaces="{spaces}" KEY' for spaces in ("gitloop", "git", "git,gitloop", "git*", "*,!gitloop", "", "a, *")),
    *(f'* {option}="{date}" KEY' for option in ("valid-after", "valid-before") for date in DATES.split()),
    '* valid-after="20300615",valid-before="20300616",namespaces="gitloop" KEY',
    '* valid-after="203006151200",valid-before="203006151200" KEY',
    '* namespaces="git",namespaces="gitloop" KEY',
    '* namespaces="gitloop", KEY',
    "* namespaces=gitloop KEY",
    "* cert-authority KEY",
    '* cert-authority,namespaces="gitloop" KEY',
    "* no-touch-required KEY",
    "*\tKEY\ta comment",
    "* KEY=",
    "bob KEY\nnonsense\n* KEY",
    f"{'x' * 1100},* KEY",
]


@pytest.mark.parametrize("authority", [None, "ecdsa-256"])
def test_no_line_admits_a_signer_whom_ssh_keygen_refuses(made, both, authority):
    signature, key = signed(made, "ed25519", authority)[0], made[authority or "ed25519"].public
    lines = [line.replace("* ", "* cert-authority,", 1).replace(",KEY", " KEY") for line in LINES] if authority else []
    answers = {line: both(signature, line.replace("KEY", key)) for line in (*LINES, *lines)}
    left_to_ssh_keygen = [line for line, answer in answers.items() if answer == (False, True)]
    unusual = ('"a, *"', "x" * 1100, "cert-authority,cert-authority")
    assert all(any(part in line for part in unusual) for line in left_to_ssh_keygen), left_to_ssh_keygen
    good = [line.replace("KEY", key).encode() for line, (own, _) in answers.items() if own]
    assert 10 < len(good) < len(answers) - 20

    random = Random(0)
    for _ in range(3000 * ROUNDS):
        line = random.choice(good)
        cut = line.rindex(b" AAAA") + 2
        line = mutated(line[:cut], random, b'\0\t\r\n\x0b\xa0 !"#*,=?\\[0123459Zz-') + line[cut:]
        if random.random() < 0.3 and key_in_process(MESSAGE, signature, ALICE, line, "gitloop", NOON):
            assert both(signature, line) == (True, True)


def test_a_name_is_matched_by_its_bytes(made, both):
    signature, key = made["ed25519"].sign(MESSAGE), made["ed25519"].public
    assert both(signature, f"zoë {key}", signer="zoë") == (True, True)
    assert both(signature, f"zo? {key}", signer="zoë") == (False, False)
    assert both(signature, f"* {key}", moment=0) == (False, False)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("-n", ALICE, "-V", "20300615120000Z:20300615120001Z"), (True, True)),
        (("-n", ALICE, "-V", "20300615120001Z:20310101Z"), (False, False)),
        (("-n", ALICE, "-V", "20300101Z:20300615120000Z"), (False, False)),
        (("-n", ALICE, "-h"), (False, False)),
        (("-n", "*@example.com"), (False, False)),
        (("-n", ALICE, "-O", "force-command=true"), (False, True)),
    ],
)
def test_a_certificate_counts_only_for_its_user_and_its_time(made, both, options, expected):
    key, authority = made["ed25519"], made["ecdsa-256"]
    signature = key.sign(MESSAGE, certificate=authority.certify(key, *options))
    assert both(signature, f"* cert-authority {authority.public}") == expected


def test_a_signature_that_is_good_but_for_its_form_is_left_to_ssh_keygen(made, both):
    key, authority, name = BareKey(), BareKey(), ALICE.encode()
    good, listing = key.signature(to_be_signed(MESSAGE)), f"* {key.public}\n* cert-authority {authority.public}\n"
    assert both(envelope(key.key, good), listing) == (True, True)
    assert both(envelope(authority.certificate(key, [name]), good), listing) == (True, True)
    refused = [
        envelope(key.key, good, namespace=b"git"),
        envelope(key.key, key.signature(to_be_signed(MESSAGE, b"sha384")), digest=b"sha384"),
        envelope(authority.certificate(key, []), good),
        envelope(authority.certificate(key, [name] * 257), good),
        envelope(authority.certificate(key, [name, b"a\0b"]), good),
        envelope(authority.certificate(key, [name], name=b"a\0b"), good),
        envelope(authority.certificate(key, [name], critical=b"\0"), good),
        envelope(authority.certificate(key, [name], extensions=strings(b"alone")), good),
        envelope(key.certificate(key, [name], authority=authority.key), good),
    ]
    for signature in refused:
        assert both(signature, listing) == (False, False)
    longer = key.key + b"\0"
    assert both(envelope(longer, good), f"* ssh-ed25519 {b64encode(longer).decode()}") == (False, False)

    passkey = made["passkey"]
    for flags, more, expected in [
        (PRESENT | 0x80, {"extensions": b"\xa0"}, True),
        (PRESENT | 0x80, {}, False),
        (PRESENT, {"extensions": b"\xa0"}, False),
        (PRESENT | 0x40, {}, False),
        (PRESENT, {"origin": b'a","b":"c'}, False),
        (PRESENT, {"origin": b"a\0b"}, False),
    ]:
        signature = passkey.device.sign(MESSAGE, flags, webauthn=True, **more)
        assert both(signature, f"* {passkey.public}") == (expected, expected)
    as_a_passkey = made["sk-ed25519"].device.sign(MESSAGE, PRESENT, webauthn=True)
    assert both(as_a_passkey, f"* {made['sk-ed25519'].public}") == (False, False)

    rsa = made["rsa"]
    private = load_ssh_private_key(rsa.path.read_bytes(), None)
    for algorithm, digest, expected in [(b"rsa-sha2-256", hashes.SHA256(), True), (b"ssh-rsa", hashes.SHA1(), False)]:
        number = private.sign(to_be_signed(MESSAGE), PKCS1v15(), digest)
        signature = envelope(b64decode(rsa.public.split()[1]), strings(algorithm, number))
        assert both(signature, f"* {rsa.public}") == (expected, expected)

    # A key on one curve, under the name of another.
    key_bytes, *_, numbers = split(unarmoured(made["ecdsa-256"].sign(MESSAGE))[10:])
    key_bytes, numbers = (one.replace(b"sha2-nistp256", b"sha2-nistp384") for one in (key_bytes, numbers))
    listing = f"* ecdsa-sha2-nistp384 {b64encode(key_bytes).decode()}"
    assert both(envelope(key_bytes, numbers), listing) == (False, False)


def test_a_compressed_point_and_an_unknown_curve_are_refused(made, both):
    key, *_, numbers = split(unarmoured(made["ecdsa-256"].sign(MESSAGE))[10:])
    kind, curve, point = split(key)
    compressed = strings(kind, curve, bytes([2 + point[-1] % 2]) + point[1:33])
    unknown = [one.replace(b"nistp256", b"nistp224") for one in (key, numbers)]
    for own_key, own_numbers in [(compressed, numbers), unknown]:
        listing = f"* {next(iter(split(own_key))).decode()} {b64encode(own_key).decode()}"
        assert both(envelope(own_key, own_numbers), listing) == (False, False)


def test_what_only_ssh_keygen_reads_still_verifies(made, both, scratch, tmp_path):
    short, usual = FileKey(tmp_path / "short", "-t", "rsa", "-b", "1024"), made["ed25519"]
    for key, line in [(short, "* KEY"), (usual, " * KEY"), (usual, '* NAMESPACES="gitloop" KEY')]:
        signature, listing = key.sign(MESSAGE), line.replace("KEY", key.public)
        assert both(signature, listing) == (False, True)
        keyring = Keyring(scratch, listing.encode(), Cache(None))
        assert keyring.verify(MESSAGE, signature, ALICE)
        assert not keyring.verify(MESSAGE + b" ", signature, ALICE)
