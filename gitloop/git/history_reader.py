"""One git process that compares any number of trees, so that a walk of history starts no other."""

import contextlib
import os
from collections.abc import Callable
from subprocess import Popen

RAW_DIFF = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")


class HistoryReader:
    """It is given only trees. Given commits, git would take the second for the first's parent from then on."""

    def __init__(self, start: Callable[..., Popen[bytes]]) -> None:
        self._git = start("diff-tree", "--stdin", *RAW_DIFF)
        # git repeats a line that names no object. No path can be made to end in this one.
        self._end = b"end %s\n" % os.urandom(16).hex().encode()

    def compare(self, old: str, new: str) -> list[str] | None:
        """A status and a path for each difference. None if git could not read a tree, and may have ended."""
        assert self._git.stdin and self._git.stdout
        question, answer = f"{old} {new}\n".encode(), bytearray()
        with contextlib.suppress(BrokenPipeError):
            os.write(self._git.stdin.fileno(), question + self._end)
        while not answer.endswith(self._end):
            more = os.read(self._git.stdout.fileno(), 1 << 16)
            if not more:
                return None
            answer += more
        # Of a tree that it lacks git says nothing, which must not be taken for no difference.
        if not answer.startswith(question):
            return None
        return os.fsdecode(bytes(answer[len(question) : -len(self._end)])).split("\0")[:-1]
