"""A log that several processes add lines to at once."""

import os

from gitloop.system.locks import lock_file


def append_line(path: str, line: bytes, limit: int) -> None:
    """`line` has its line end. A file that grows past `limit` bytes becomes `path`.1, in place of the last that did."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b") as file:
        size = file.tell()
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":  # noqa: TID251
            line = b"\n" + line  # a line that a crash cut short must not take this one with it
        file.write(line)
        if file.tell() > limit:
            # Of several processes that find it full, only the first moves it.
            lock_file(file.fileno())
            if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                os.replace(path, f"{path}.1")
