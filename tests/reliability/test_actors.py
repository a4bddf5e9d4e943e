"""No sequence of moves lands what no one approved, and none leaves a person without a way to finish."""

import os
from random import Random

import pytest

from tests.support.actors import Team

RUNS = 2 * int(os.environ.get("GITLOOP_THOROUGH", "1"))


@pytest.mark.parametrize("seed", range(RUNS))
def test_random_moves(sandbox, seed):
    team = Team(sandbox, Random(seed))
    for _ in range(25):
        team.step()
    team.finish()
    print(team.tally)
