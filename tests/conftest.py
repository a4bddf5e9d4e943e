import subprocess

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support.sandbox import PEOPLE, Sandbox  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for person in PEOPLE:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", person, "-f", folder / person], check=True)
    return folder


@pytest.fixture
def sandbox(tmp_path, keys):
    return Sandbox(tmp_path, keys)


@pytest.fixture
def repo(sandbox):
    """On main, with a policy, the hooks, and Alice's key."""
    return sandbox.governed()
