"""ssh-keygen accepts every signature here. gitloop asks for the touch itself."""

import pickle
import sys
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import pytest

from gitloop.actions.workspace import Workspace
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address
from gitloop.trust.records import Kind, dump_record, parse_record
from gitloop.trust.touch import lacks_touch, method_of
from tests.support.authenticator import ECDSA, ED25519, PRESENT, VERIFIED, Authenticator, strings
from tests.support.proof import edit
from tests.support.tools import need

SIGNERS, ALICE = ".gitloop/allowed_signers", "alice@example.com"
BOTH = PRESENT | VERIFIED
ROOT = Path(__file__).parents[2]
# A signing program, for a security key that needs no touch.
UNTOUCHED = """#!{python}
import pathlib, pickle, sys
sys.path.insert(0, "{root}")
device = pickle.loads(pathlib.Path("{folder}/device.pickle").read_bytes())
pathlib.Path(sys.argv[-1] + ".sig").write_bytes(device.sign(pathlib.Path(sys.argv[-1]).read_bytes(), 0))
"""


def certified(sandbox, device):
    (sandbox.root / "device.pub").write_text(device.public)
    repo = sandbox.empty("issuing")
    repo.run(need("ssh-keygen"), "-qs", sandbox.key("carol"), "-I", "alice", "-n", ALICE, sandbox.root / "device.pub")
    return b64decode((sandbox.root / "device-cert.pub").read_text().split()[1])


def listing(sandbox, device):
    authority = sandbox.key("carol").with_suffix(".pub").read_text()
    return f"{sandbox.signer_line('alice')}{ALICE} {device.public}\n{ALICE} cert-authority {authority}"


def stock_accepts(repo, message, signature):
    file = repo.write("../signature", signature)
    command = ("ssh-keygen", "-Y", "verify", "-n", "gitloop", "-f", SIGNERS, "-I", ALICE, "-s", file)
    return repo.run(*command, stdin=message.decode(), code=None).code == 0


@pytest.mark.parametrize(
    ("kind", "application", "method", "enough"),
    [
        (ED25519, b"ssh:", "security key", {PRESENT, BOTH}),
        (ECDSA, b"ssh:work", "security key", {PRESENT, BOTH}),
        (ECDSA, b"localhost", "passkey", {BOTH}),
    ],
)
def test_the_key_decides_which_flags_are_needed_whatever_the_signatures_type(
    sandbox, kind, application, method, enough
):
    device = Authenticator(sandbox.root / "device", kind, application)
    repo = sandbox.empty()
    repo.write(SIGNERS, listing(sandbox, device))
    for key in (device.key, certified(sandbox, device)):
        for webauthn in {False, kind == ECDSA}:
            for flags in (0, PRESENT, VERIFIED, BOTH):
                signature = device.sign(b"record", flags, webauthn=webauthn, key=key)
                assert stock_accepts(repo, b"record", signature)
                assert (method_of(signature), lacks_touch(signature)) == (method, flags not in enough)


def test_no_other_spelling_of_a_signature_hides_its_flags(sandbox):
    device = Authenticator(sandbox.root / "device", ED25519)
    repo = sandbox.empty()
    repo.write(SIGNERS, listing(sandbox, device))
    untouched, touched = device.sign(b"record", 0), device.sign(b"record", PRESENT)
    renamed = [
        device.sign(b"record", 0, key=strings(name, *device.fields)) for name in (b"ED25519-SK", ED25519 + b"\0")
    ]
    for signature in (*renamed, untouched + touched, untouched.replace(b"\nU1NI", b"\n U1\n\tNI")):
        assert stock_accepts(repo, b"record", signature) or signature in renamed  # OpenSSH's versions differ on those
        assert lacks_touch(signature)
    assert [method_of(junk) for junk in (b"", b"\xff" * 99, touched[:90])] == [None] * 3


def signed_again(repo, path, device, flags, **changes):
    record = replace(parse_record(path.read_bytes(), str(path)), **changes)
    target = path.parent.parent / record.file_name
    target.write_bytes(dump_record(record))
    target.with_name(f"{target.name}.sig").write_bytes(device.sign(dump_record(record), flags))
    repo.commit("Sign", "--no-verify")
    return record


@pytest.fixture
def device(sandbox):
    return Authenticator(sandbox.root / "device", ECDSA, b"localhost")


@pytest.fixture
def signed_off(sandbox, device):
    """A branch that may land, its item and its approval's file."""
    repo = sandbox.governed(files={SIGNERS: listing(sandbox, device)}, hooks=False)
    repo.git("switch", "-qc", "fix")
    edit(repo, 1)
    item = repo.signoff()
    return repo, item, next(repo.path.glob(f"docs/specs/{item}/records/*-approve.yaml"))


def test_an_approval_with_no_touch_does_not_land(signed_off, device):
    repo, item, approval = signed_off
    signed_again(repo, approval, device, PRESENT)
    assert "it was signed without a touch" in repo.gitloop("check", "--merge", code=1).text
    assert "passkey" not in repo.gitloop("log", item).out
    signed_again(repo, approval, device, BOTH)
    repo.gitloop("check", "--merge")
    assert f"by {ALICE}, with a passkey" in repo.gitloop("log", item).out


def test_an_objection_with_no_touch_holds_work_back_and_gains_nothing(signed_off, device):
    repo, item, approval = signed_off

    def is_trusted(record):
        return next(one["trusted"] for one in repo.json("log", item)["entries"] if one.get("id") == record.id)

    acceptance = {"action": "accept", "state": "open", "time": "2026-01-01T00:00:00Z"}
    assert not is_trusted(
        signed_again(repo, approval, device, 0, id="7" * 26, kind=Kind.CYCLE, closes=False, data=acceptance)
    )
    repo.git("reset", "-q", "--hard", "HEAD~")

    approved = parse_record(approval.read_bytes(), "").id
    changes = {"id": "7" * 26, "closes": False, "supersedes": (approved,)}
    assert is_trusted(signed_again(repo, approval, device, 0, kind=Kind.REJECT, **changes))
    repo.gitloop("check", "--merge", code=1)
    with Repository.discover(str(repo.path)) as opened:
        believed = Workspace(opened).judge().item(Address(item)).trusted
    assert [record.supersedes for record in believed if record.kind is Kind.REJECT] == [()]


def test_a_command_writes_nothing_that_was_signed_with_no_touch(sandbox):
    device = Authenticator(sandbox.root / "device", ED25519)
    repo = sandbox.governed(files={SIGNERS: listing(sandbox, device)}, hooks=False)
    (sandbox.root / "device.pickle").write_bytes(pickle.dumps(device))
    program = repo.write("../sign", UNTOUCHED.format(python=sys.executable, root=ROOT, folder=sandbox.root))
    program.chmod(0o755)
    repo.git("config", "gpg.ssh.program", program)
    repo.git("config", "gitloop.signingKey", device.public)
    edit(repo, 1)
    repo.git("add", "-A")
    said = repo.gitloop("signoff", "-m", "Fix", "--yes", code=1).err
    assert "touch your security key" in said and "[no-touch]" in said
    assert not list(repo.path.glob("docs/specs/*/records/*"))
