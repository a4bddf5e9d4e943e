import pytest

from tests.support.team import Team


@pytest.fixture
def team(sandbox):
    return Team(sandbox)
