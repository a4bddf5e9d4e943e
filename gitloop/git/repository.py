"""Runs git in one repository, and reads its refs, its configuration and its objects."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, NewType

from gitloop.errors import CANNOT_WRITE, GitloopError
from gitloop.git.history_reader import HistoryReader

Oid = NewType("Oid", str)
_LOCKS_FOR_GIT: list[int] = []
_CANNOT_WRITE = ("No space left", "quota exceeded", "File too large", "write error", " to write ", "couldn't write")
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")
# `--no-replace-objects` leaves grafts in force, and they give a commit other parents too.
_AS_STORED = {"GIT_GRAFT_FILE": ""}
_SETTINGS, _BRANCH = ("config", "--list", "-z"), ("symbolic-ref", "-q", "HEAD")
_OBJECTS_HELD, _BYTES_OF_ONE_HELD = 512, 16_384


class ObjectInfo(NamedTuple):
    oid: Oid
    kind: str
    size: int


class GitError(GitloopError):
    def __init__(self, command: str, stderr: bytes) -> None:
        self.detail = stderr.decode(errors="replace").strip()
        self.cannot_write = any(words in self.detail for words in _CANNOT_WRITE)
        hint = CANNOT_WRITE if self.cannot_write else None
        super().__init__("git-failed", f"git {command} failed: {self.detail}", hint=hint)


class Repository:
    """A repository as seen from one worktree. For a bare one, `root` is the git directory."""

    def __init__(
        self, root: str, git_dir: str, common_dir: str, *, bare: bool = False, env: Mapping[str, str] | None = None
    ) -> None:
        self.root, self.git_dir, self.common_dir, self.bare = root, git_dir, common_dir, bare
        self.env = dict(os.environ if env is None else env)
        self.cleanups = contextlib.ExitStack()
        self.is_warm = False
        self._begun: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        # What an object's id stands for never changes.
        self._infos: dict[str, ObjectInfo] = {}
        self._contents: dict[Oid, bytes] = {}
        self.brought: dict[Oid, tuple[Oid, list[Oid]]] = {}
        """For some commits, the first parent and the commits that it lacks. `ancestry` fills and reads this."""

    @classmethod
    def discover(cls, start: str = ".", env: Mapping[str, str] | None = None) -> "Repository":
        if not os.path.isdir(start):
            raise GitloopError("no-repository", f"{start} is not a directory", hint="check the path given to -C")
        query = "--is-bare-repository --path-format=absolute --git-dir --git-common-dir --show-toplevel"
        result = cls(start, "", "", env=env).run("rev-parse", *query.split())
        # In a bare repository the last question fails, after the others were answered.
        lines = os.fsdecode(result.stdout).splitlines()
        if lines[:1] == ["true"]:
            return cls(lines[1], lines[1], lines[2], bare=True, env=env)
        if result.returncode:
            raise GitloopError(
                "no-repository",
                result.stderr.decode(errors="replace").strip().removeprefix("fatal: "),
                hint="run gitloop in a git worktree, name one with -C DIR, or make one with `git init`",
            )
        return cls(lines[3], lines[1], lines[2], env=env)

    def __enter__(self) -> "Repository":
        return self

    def __exit__(self, *error: object) -> None:
        self.cleanups.close()

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, detached: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        """With `detached`, a signal to gitloop's process group does not reach git."""
        if begun := self._begun.pop(args, None):
            out, err = begun.communicate()
            return subprocess.CompletedProcess(args, begun.returncode, out, err)
        try:
            return subprocess.run(
                ["git", "--no-replace-objects", *args],
                cwd=self.root,
                env={**self.env, "GIT_OPTIONAL_LOCKS": "0", **_AS_STORED, **(env or {})},
                input=stdin,
                capture_output=True,
                start_new_session=detached,
                pass_fds=_LOCKS_FOR_GIT if detached else (),
            )
        except FileNotFoundError:
            raise GitloopError("missing-program", "git is not on PATH", hint="install git 2.38 or later") from None

    def begin(self, *args: str) -> None:
        """Starts a command whose answer `run` will be asked for, so that git works while Python does."""
        if args not in self._begun:
            self._begun[args] = self._start(*args, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def warm_up(self) -> None:
        """Starts what every verdict needs. Only for a command that changes neither the settings nor the branch."""
        self.is_warm = True
        self.begin(*_SETTINGS)
        self.begin(*_BRANCH)
        self._reader, self.history  # noqa: B018 (asking for them starts them)

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        accept: Container[int] = (0,),
        detached: bool = False,
    ) -> str:
        """What the command printed, without the last line end."""
        result = self.run(*args, stdin=stdin, env=env, detached=detached)
        if result.returncode not in accept:
            raise failure(_verb(args), result.stderr)
        return os.fsdecode(result.stdout).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"", accept: Container[int] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.git(*args, stdin=stdin, accept=accept).split("\0")[:-1]

    @cached_property
    def settings(self) -> dict[str, str]:
        """git's configuration. Section and key names are in lower case."""
        return dict(entry.partition("\n")[::2] for entry in self.fields(*_SETTINGS))

    def configure(self, key: str, value: str) -> None:
        self.git("config", "--local", "--", key, value)
        vars(self).pop("settings", None)

    def branch(self) -> str | None:
        """The branch that is checked out, born or not."""
        return self.git(*_BRANCH, accept=(0, 1)).removeprefix("refs/heads/") or None

    def commit(self, revision: str) -> Oid | None:
        """The commit that a revision names, tags peeled."""
        info = self.info(f"{revision}^{{commit}}")
        return info.oid if info else None

    def info(self, name: str) -> ObjectInfo | None:
        if name in self._infos:
            return self._infos[name]
        found = None if "\n" in name else self._ask("info", name)
        if found and _is_object_id(name.removesuffix("^{tree}")):
            _hold(self._infos, name, found)
        return found

    def read(self, oid: Oid) -> bytes:
        data = self.read_up_to(oid, sys.maxsize)
        assert data is not None
        return data

    def read_up_to(self, oid: Oid, limit: int) -> bytes | None:
        """None for an object that is larger, which is not read."""
        if oid in self._contents and len(self._contents[oid]) <= limit:
            return self._contents[oid]
        info = self._ask("contents", oid)
        if info is None:
            raise missing_object(f"object {oid}")
        if info.size > limit:
            vars(self).pop("_reader").kill()
            return None
        assert self._reader.stdout
        data: bytes = self._reader.stdout.read(info.size + 1)[:-1]
        if info.oid == oid and len(data) == info.size <= _BYTES_OF_ONE_HELD:
            _hold(self._contents, oid, data)
            _hold(self._infos, oid, info)
        return data

    @cached_property
    def history(self) -> HistoryReader:
        return HistoryReader(self._start)

    def converts(self, path: str) -> bool:
        """Whether git stores other bytes for a file than the disk has, line ends apart."""
        reader = self._attribute_reader
        assert reader.stdin and reader.stdout
        os.write(reader.stdin.fileno(), os.fsencode(path) + b"\0")
        answer = b""
        while answer.count(b"\0") < 3 * len(_CONVERSIONS):  # the path, the attribute and its value
            more = os.read(reader.stdout.fileno(), 65536)
            if not more:
                raise GitError("check-attr", b"it ended before it had answered")
            answer += more
        return any(value not in (b"unspecified", b"unset") for value in answer.split(b"\0")[2::3])

    @cached_property
    def empty_tree(self) -> Oid:
        return self.hash(b"", "tree")

    def hash(self, data: bytes, kind: str = "blob") -> Oid:
        import hashlib

        algorithm = self.settings.get("extensions.objectformat", "sha1")
        return Oid(hashlib.new(algorithm, b"%s %d\0" % (kind.encode(), len(data)) + data).hexdigest())

    @cached_property
    def scratch_dir(self) -> str:
        """A folder outside the repository that goes away with this object."""
        from tempfile import TemporaryDirectory

        return self.cleanups.enter_context(TemporaryDirectory(prefix="gitloop-"))

    @cached_property
    def overlay(self) -> "Repository":
        """The same repository with new objects going to a scratch folder, so that reading writes nothing."""
        objects = os.path.join(self.scratch_dir, "objects")
        os.mkdir(objects)
        os.mkdir(f"{objects}/info")
        with open(f"{objects}/info/alternates", "wb") as alternates:
            alternates.write(os.fsencode(self.env.get("GIT_OBJECT_DIRECTORY", f"{self.common_dir}/objects")))
        env = {**self.env, "GIT_OBJECT_DIRECTORY": objects}
        overlay = Repository(self.root, self.git_dir, self.common_dir, bare=self.bare, env=env)
        if self.is_warm:
            overlay.is_warm, overlay.settings = True, self.settings
        return self.cleanups.enter_context(overlay)

    def _ask(self, verb: str, name: str) -> ObjectInfo | None:
        reader = self._reader
        assert reader.stdin and reader.stdout
        with contextlib.suppress(BrokenPipeError):
            os.write(reader.stdin.fileno(), os.fsencode(f"{verb} {name}\n"))
        header = reader.stdout.readline().split()
        if not header:
            # cat-file dies on some names (`x@{upstream}`), and on an object that a partial clone cannot fetch.
            del self._reader
            if _is_object_id(name):
                raise missing_object(f"object {name}")
            return None
        if header[-1] in (b"missing", b"ambiguous", b"submodule"):
            return None
        return ObjectInfo(Oid(header[0].decode()), header[1].decode(), int(header[2]))

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        return self._start("cat-file", "--batch-command")

    @cached_property
    def _attribute_reader(self) -> subprocess.Popen[bytes]:
        return self._start("check-attr", "--stdin", "-z", *_CONVERSIONS)

    def _start(
        self, *args: str, stdin: int = subprocess.PIPE, stderr: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        command, env = ["git", "--no-replace-objects", *args], {**self.env, "GIT_FLUSH": "1", **_AS_STORED}
        child = subprocess.Popen(command, cwd=self.root, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr)
        return self.cleanups.enter_context(child)


@contextlib.contextmanager
def pass_lock_to_git(lock: int) -> Iterator[None]:
    """A git command that runs `detached` shares this lock, so it is held for as long as one outlives gitloop."""
    _LOCKS_FOR_GIT.append(lock)
    try:
        yield
    finally:
        _LOCKS_FOR_GIT.remove(lock)


def failure(verb: str, stderr: bytes) -> GitloopError:
    if b"promisor remote" in stderr:
        return missing_object(f"an object that git {verb} needs")
    return GitError(verb, stderr)


def missing_object(what: str) -> GitloopError:
    hint = "a partial clone fetches it when its remote can be reached; `git fetch --refetch --no-filter` fetches all"
    return GitloopError("missing-object", f"{what} is not in this clone", hint=hint)


def _is_object_id(name: str) -> bool:
    return len(name) in (40, 64) and not name.strip("0123456789abcdef")


def _hold(held: dict[Any, Any], key: str, value: object) -> None:
    if len(held) >= _OBJECTS_HELD:
        held.clear()
    held[key] = value


def _verb(args: tuple[str, ...]) -> str:
    return next(arg for arg in args if arg[0] not in "-/" and "=" not in arg)


def literal(path: str) -> str:
    """A pathspec that matches this path from the root, whatever characters it has."""
    return f":(top,literal){path}"


def nul_separated(paths: "list[str] | tuple[str, ...]") -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
