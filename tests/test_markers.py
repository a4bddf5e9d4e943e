"""`make quick` is chosen by a list, which must not go stale."""

import pytest

from tests import conftest


@pytest.mark.parametrize("entry", ["gone", "trust/test_gone.py", "trust/test_coverage.py::test_a_chain"])
def test_an_entry_that_names_nothing_is_an_error(monkeypatch, entry):
    monkeypatch.setattr(conftest, "QUICK", (entry,))
    with pytest.raises(pytest.UsageError, match=entry):
        conftest.pytest_configure()


def test_every_folder_of_tests_has_a_quick_one():
    folders = {path.parent.name for path in conftest.TESTS.glob("*/test_*.py")}
    assert folders - {entry.partition("/")[0] for entry in conftest.QUICK} == set()
