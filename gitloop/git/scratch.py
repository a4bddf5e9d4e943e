"""A repository for merges whose result must not depend on anyone's settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from gitloop.git.repository import Repository

_SETTINGS = f"""\
[core]
attributesFile = {os.devnull}
fsync = none
ignoreCase = false
[merge]
directoryRenames = false
[user]
name = gitloop
email = gitloop@localhost
"""


@contextmanager
def throwaway_repository(repo: Repository) -> Iterator[Repository]:
    """A bare repository that borrows another's objects, and has none of its settings, drivers or attributes."""
    env = {name: value for name, value in repo.env.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    with (
        TemporaryDirectory(prefix="gitloop-") as folder,
        Repository(folder, folder, folder, bare=True, env={**env, "GIT_DIR": folder}) as scratch,
    ):
        algorithm = repo.settings.get("extensions.objectformat", "sha1")
        scratch.git("init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
        with open(f"{folder}/config", "a") as config:
            config.write(_SETTINGS)
        with open(f"{folder}/objects/info/alternates", "wb") as alternates:
            alternates.write(os.fsencode(repo.env.get("GIT_OBJECT_DIRECTORY", f"{repo.common_dir}/objects")))
        yield scratch
