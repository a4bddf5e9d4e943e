"""No sequence of moves lands what no one approved, every door gives the same answer, and a person can always finish."""

import os
import shutil
from random import Random

import pytest

from tests.support.actors import Team, team_repository
from tests.support.owned_actors import OwnedTeam, owned_repository
from tests.support.sandbox import Repo, Sandbox

HISTORIES = int(os.environ.get("GITLOOP_HISTORIES", 6 * int(os.environ.get("GITLOOP_THOROUGH", "1"))))
MOVES = 8
RARE = {1882}
"""Seeds that reach what the first few do not: a merge whose side fails at its first step, under its own policy."""


def by_quorum(make, tmp_path_factory, keys):
    """For each, a folder with a repository and its server."""
    folders = {quorum: tmp_path_factory.mktemp("team") for quorum in (1, 2)}
    for quorum, folder in folders.items():
        make(Sandbox(folder, keys), quorum)
    return folders


@pytest.fixture(scope="module")
def templates(tmp_path_factory, keys):
    return by_quorum(team_repository, tmp_path_factory, keys)


@pytest.fixture(scope="module")
def owned_templates(tmp_path_factory, keys):
    return by_quorum(owned_repository, tmp_path_factory, keys)


@pytest.mark.parametrize("seed", sorted({*range(HISTORIES), *RARE}))
def test_random_moves(sandbox, templates, seed):
    quorum = 1 + seed % 2
    shutil.copytree(templates[quorum], sandbox.root, dirs_exist_ok=True)
    play(Team(Repo(sandbox, sandbox.root / "repo"), quorum, Random(seed)))


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_random_moves_among_owners_and_a_robot(sandbox, owned_templates, seed):
    quorum = 2 if seed % 3 == 2 else 1
    shutil.copytree(owned_templates[quorum], sandbox.root, dirs_exist_ok=True)
    play(OwnedTeam(Repo(sandbox, sandbox.root / "repo"), quorum, Random(seed)))


def play(team):
    for _ in range(MOVES):
        team.step()
    team.finish()
    print("tally:", dict(team.tally))
