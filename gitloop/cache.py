"""A bounded store of plain data, keyed by content. Safe to delete, corrupt or make read-only."""

import contextlib
import marshal
import os
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from gitloop import __version__

# 256 shards of at most 128 entries of at most 128 KiB.
_SHARD_ENTRIES = 128
_ENTRY_BYTES = 128 * 1024
# By the import contracts, no verdict can rest on these packages. They are most of the files of a checkout.
_ABOVE_VERDICTS = (
    *("actions", "agent_hooks", "agents", "batch", "cli", "hosts"),
    *("install", "mcp_server", "report", "runner", "trackers", "web"),
)


class Cache(NamedTuple):
    """`Cache(None)` holds nothing, for the rules that must recompute everything."""

    common_dir: str | None

    @property
    def enabled(self) -> bool:
        return bool(self.common_dir)

    def get(self, *key: str | None) -> Any:
        if not self.enabled:
            return None
        path = self._path(key)
        try:
            with open(path, "rb") as file:
                checksum, body = file.readline(80), file.read(_ENTRY_BYTES)
        except OSError:
            return None
        return marshal.loads(body) if checksum == _checksum(path, body) else None

    def put(self, value: Any, *key: str | None) -> None:
        if not self.enabled:
            return
        import json

        # JSON makes plain lists and text of records and enums. marshal reads them back with no import to pay for.
        body = marshal.dumps(json.loads(json.dumps(value)))
        if len(body) > _ENTRY_BYTES:
            return
        path = self._path(key)
        with contextlib.suppress(OSError):
            shard = os.path.dirname(path)
            os.makedirs(shard, exist_ok=True)
            entries = list(os.scandir(shard))
            if len(entries) >= _SHARD_ENTRIES:
                os.unlink(min(entries, key=lambda entry: entry.stat().st_mtime_ns))
            # A torn write fails its checksum, so this needs no lock and no rename.
            with open(path, "wb") as file:
                file.write(_checksum(path, body) + body)

    def _path(self, key: tuple[str | None, ...]) -> str:
        name = sha256(ascii((_build_id(), key)).encode()).hexdigest()
        return f"{self.common_dir}/gitloop/cache/{name[:2]}/{name[2:40]}"


@cache
def _build_id() -> str:
    """Changes with the code that judges, and with the graphs and templates that gitloop ships."""
    package = os.path.dirname(__file__)
    if os.path.isdir(f"{package}/shipped"):
        # A wheel is installed as a whole. Two from a git URL can share a version number, but not an installation time.
        return f"{__version__} {os.stat(__file__).st_mtime_ns}"
    checkout = os.path.dirname(package)
    left_out = {f"{package}/{name}" for name in _ABOVE_VERDICTS}
    stamps = _file_stamps([package, f"{checkout}/graphs", f"{checkout}/templates"], left_out)
    return sha256(os.fsencode("\0".join(sorted(stamps)))).hexdigest()


def _file_stamps(folders: list[str], left_out: set[str]) -> Iterator[str]:
    """The path, time and size of each file, by which Python too knows that a module has changed."""
    pending = list(folders)
    while pending:
        # An editor's own files come and go.
        with contextlib.suppress(FileNotFoundError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name.startswith((".", "__pycache__")) or entry.path in left_out:
                    continue
                if entry.is_dir():
                    pending.append(entry.path)
                elif entry.is_file():
                    status = entry.stat()
                    yield f"{entry.path} {status.st_mtime_ns} {status.st_size}"


def _checksum(path: str, body: bytes) -> bytes:
    return sha256(os.path.basename(path).encode() + body).hexdigest().encode() + b"\n"
