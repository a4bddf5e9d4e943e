"""Finds a command's writes with an audit hook, and ends the command or fills its disk at one of them."""

import contextlib
import errno
import io
import json
import os
import re
import resource
import shutil
import signal
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple
from unittest.mock import patch

from gitloop.cli import main
from tests.support import forking

KILL, FULL = "kill", "full"
_CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "os.symlink", "os.truncate")
# Any other git command counts as a write.
_READS = re.compile(
    r" (rev-parse|rev-list|cat-file|ls-\w+|diff\S*|check-\S+|for-each-ref|show-ref|merge-base|version|status|log"
    r"|symbolic-ref -q|worktree list|config --(list|type|get)\S*)( |$)"
)
_ULID = r"(?<![0-9A-Z])[0-9A-HJKMNP-TV-Z]{26}(?![0-9A-Z])"
_BY_CHANCE = re.compile(
    r"(?<=econds\": )[\d.]+|"
    rf"{_ULID}|\d{{4}}-\d\d-\d\d(T[\d:.]+(Z|\+00:00)|-[0-9a-f]{{4}})?|[0-9a-f]{{16,}}|(?<=typo-)\w{{6}}|(?<=cache/)\w\w"
)
_NOT_STORED = ("index", "events.jsonl", "ORIG_HEAD", "COMMIT_EDITMSG", "seen")


class Write(NamedTuple):
    name: str
    whole: tuple[str, bool] | None
    """For a rename, the version that takes its place."""


def steady(text):
    """Without the ids and times that differ from one run to the next."""
    return _BY_CHANCE.sub("*", text)


def _write_of(event, args, root):
    """The name of the write in the sandbox that an audit event announces, if it announces one."""
    if event == "subprocess.Popen":
        line, in_scratch = " ".join(map(str, args[1])), "GIT_OBJECT_DIRECTORY" in (args[3] or ())
        if line.startswith("git ") and not (in_scratch or _READS.search(line)):
            return "git " + next(word for word in args[1][1:] if word[0] != "-" and "=" not in word)
        return "ssh-keygen" if line.startswith("ssh-keygen -q -t") else None
    if event in _CHANGES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        path = str(args[1] if event == "os.rename" else args[0])
        idle = os.path.lexists(path) if event == "os.mkdir" else event == "os.remove" and not os.path.lexists(path)
        if path.startswith(f"{root}/") and not idle:
            return f"{event.removeprefix('os.')} {steady(os.path.relpath(path, root))}"
    return None


def _no_space(path):
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


@contextlib.contextmanager
def watching(sandbox, fault=None, at=None):
    """Gives a list, which ends up with each `Write` of the command run inside. `fault` strikes at the write `at`.

    A full disk stays full until the command ends. It takes a file's first few bytes, from git as from gitloop.
    """
    writes = []

    def audit(event, args):
        if not (write := _write_of(event, args, sandbox.root)):
            return
        if write.startswith("mkdir") and write.endswith("/cache/*"):
            # Two of the cache's keys may share a shard. Counted, this would shift the later writes from run to run.
            if fault == FULL and len(writes) > at:
                raise _no_space(args[0])
            return
        writes.append(write)
        if not fault:
            whole = _version(Path(args[0])) if event == "os.rename" and not os.path.isdir(args[0]) else None
            os.write(told.fileno(), json.dumps([write, whole]).encode() + b"\n")
        if fault == KILL and len(writes) > at:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == FULL and len(writes) > at:
            resource.setrlimit(resource.RLIMIT_FSIZE, (16, limit[1]))
            if event == "os.mkdir" or (event == "os.rename" and len(writes) == at + 1):
                raise _no_space(args[0])

    def watched():
        # Children inherit the mask, and so get an error where the signal would end them.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
        streams = sys.stdout, sys.stderr
        held = sys.stdout, sys.stderr = [io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in streams]
        sys.addaudithook(audit)
        try:
            return main()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
            sys.stdout, sys.stderr = streams
            for stream, said in zip(streams, held, strict=True):
                said.flush()
                stream.buffer.write(said.buffer.getvalue())

    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    with patch.object(forking, "main", watched), TemporaryFile() as told:
        yield writes
        told.seek(0)
        writes += [Write(name, whole and tuple(whole)) for name, whole in map(json.loads, told)]


class Rewind:
    """Puts a sandbox back as it was."""

    def __init__(self, sandbox):
        self._root, self._copy = sandbox.root, Path(f"{sandbox.root}-copy")
        shutil.copytree(self._root, self._copy, symlinks=True, ignore=shutil.ignore_patterns("*.sample", "cache"))

    def __call__(self):
        shutil.rmtree(self._root)
        shutil.copytree(self._copy, self._root, symlinks=True)


def stored(sandbox):
    """The versions of each file that a command may write. git's own files, the cache and the logs are left out."""
    files = {}
    for parent, folders, names in os.walk(sandbox.root):
        folders[:] = {*folders} - {"home", "objects", "logs", "cache", "steps", "worktrees"}
        for path in (Path(parent, name) for name in names):
            if path.name not in _NOT_STORED and path.suffix != ".sample":
                files.setdefault(steady(str(path.relative_to(sandbox.root))), set()).add(_version(path))
    return files


def _version(path):
    """A file's text, and whether it runs. What a signature says differs each time, and so does what is superseded."""
    text = re.sub(r"(?s)(?<=BEGIN SSH SIGNATURE-).*(?=-END SSH)", "", path.read_bytes().decode(errors="replace"))
    return steady(re.sub(r"(?m)^supersedes:.*\n( *- .*\n)*", "", text)), os.access(path, os.X_OK)
