import pytest

from tests.support import specs

LOGIN = "src/auth/login.py"


@pytest.fixture
def team(sandbox):
    """Makes a repository of three people and a fourth key, and leaves it on a branch."""

    def make(config, files=None, **options):
        files = {LOGIN: specs.CODE.replace("line_", "auth_"), "deps.lock": "click 8\n", **(files or {})}
        repo = sandbox.governed(config=config, signers=("alice", "bob", "carol", "mallory"), files=files, **options)
        repo.git("switch", "-qc", "topic")
        return repo

    return make
