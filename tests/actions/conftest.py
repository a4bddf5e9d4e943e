from tests.support.hookless import repo  # noqa: F401
