"""A fixture for the tests of loops, verdicts and actions."""

import pytest


@pytest.fixture
def repo(sandbox):
    """No git hooks: these tests are about the graph alone."""
    return sandbox.governed(hooks=False)
