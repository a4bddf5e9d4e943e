"""Has a key sign, through ssh-keygen or the program that git signs with. That program never verifies."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.keys.key_files import is_in_agent
from gitloop.keys.own_key import KEY_HINT, KEY_SETTING, key_of_git, last_words, private_path, public_key
from gitloop.trust.signatures import NAMESPACE

PROGRAM_SETTING = "gpg.ssh.program"


class SigningProgram(NamedTuple):
    name: str = "ssh-keygen"
    options: tuple[str, ...] = ()
    folder: str | None = None


def signing_program(repo: Repository, key: str) -> SigningProgram:
    """A vault's program knows only the vault's keys, so a key that is gitloop's alone stays with ssh-keygen."""
    program = repo.settings.get(PROGRAM_SETTING)
    if not program:
        return SigningProgram()
    is_gitloops_alone = repo.settings.get(KEY_SETTING.lower()) and key != key_of_git(repo)
    if is_gitloops_alone and (_has_private_half(key) or is_in_agent(public_key(key))):
        return SigningProgram()
    is_given_as_text = os.path.dirname(key) == repo.scratch_dir
    return SigningProgram(os.path.expanduser(program), ("-U",) if is_given_as_text else (), repo.root)


def sign(key: str, message: bytes, program: SigningProgram | None = None) -> bytes:
    """With git's arguments, which are all that such a program may know: it reads FILE, and writes FILE.sig."""
    name, options, folder = program or SigningProgram()
    # ssh-keygen asks for a passphrase on the terminal only if that is its input. Else it tries ssh-askpass.
    stdin = None if os.isatty(0) else subprocess.DEVNULL
    with TemporaryDirectory() as scratch:
        file, signature = Path(scratch, "message"), Path(scratch, "message.sig")
        file.write_bytes(message)
        command = [name, "-Y", "sign", "-n", NAMESPACE, "-f", key, *options, str(file)]
        try:
            result = subprocess.run(command, cwd=folder, stdin=stdin, capture_output=True)
        except OSError as error:
            raise cannot_run(name, error.strerror) from None
        if result.returncode == 0 and signature.is_file():
            return signature.read_bytes().replace(b"\r", b"")
    through = "" if name == SigningProgram().name else f" through {name}"
    why, hint = last_words(result), KEY_HINT
    if "incorrect passphrase" in why:
        hint = "run it again at a terminal, and give the key's passphrase"
    raise GitloopError("bad-key", f"cannot sign with {key}{through}: {why}", hint=hint)


def cannot_run(program: str, why: str | None) -> GitloopError:
    hint = f"install it, or mend `git config {PROGRAM_SETTING}`"
    return GitloopError("missing-program", f"{program}, which signs for you, cannot be run: {why}", hint=hint)


def _has_private_half(key: str) -> bool:
    path = Path(private_path(key))
    return path.is_file() and b"PRIVATE KEY-----" in path.read_bytes()
