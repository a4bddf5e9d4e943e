"""Reads a blob that a record names, and that this clone may lack."""

import contextlib

from gitloop.errors import GitloopError
from gitloop.git.repository import Oid, Repository
from gitloop.limits import ARTIFACT_BYTES


def small_blob(repo: Repository, oid: Oid) -> bytes | None:
    """None also for one that is larger than a document may be."""
    with contextlib.suppress(GitloopError):  # a partial clone that is offline
        info = repo.info(oid)
        if info and info.kind == "blob" and info.size <= ARTIFACT_BYTES:
            return repo.read(info.oid)
    return None
