"""Other people's programs, which some tests run. `.ci/run` installs them all."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.sandbox import BIN

_FOLDERS = (BIN, Path(BIN).parent / "tools/bin")


def need(program):
    """Its path. Without it a test is skipped, except in CI, where that would hide a check."""
    if path := shutil.which(program, path=os.pathsep.join([*map(str, _FOLDERS), os.environ["PATH"]])):
        return path
    return _missing(program)


def need_npm_file(name):
    """The same, for a file in a package that `.ci/run` takes from npm."""
    path = Path(BIN).parent / "tools/lib/node_modules" / name
    return path if path.is_file() else _missing(name)


def need_agent_file(pattern):
    """The same, for a coding agent's program. Only `real_agents.py` may start it."""
    found = sorted((Path(BIN).parent / "agents/lib/node_modules").glob(pattern))
    return found[0] if found else _missing(pattern)


def need_current_git():
    """The folder that holds the git from conda-forge, to put first on a sandbox's PATH."""
    folder = Path(BIN).parent / "tools/git/bin"
    return folder if (folder / "git").is_file() else _missing("a current git")


def _missing(program):
    give_up = pytest.fail if os.environ.get("GITLOOP_REQUIRE_TOOLS") else pytest.skip
    return give_up(f"{program} is not installed; .ci/run installs it")
