import pytest

from gitloop.git.file_merges import FileMerger, Hunk
from gitloop.git.repository import Repository


@pytest.fixture(params=["sha1", "sha256"])
def merger(request, sandbox):
    repo = sandbox.empty("repo", f"--object-format={request.param}")
    with Repository.discover(str(repo.path), sandbox.env) as opened:
        yield FileMerger(opened)


def test_git_merges_the_objects_that_are_made_for_it(merger):
    assert list(merger.merges(b"A\nb\nc\n", b"a\nb\nc\n", b"a\nb\nC\n")) == [b"A\nb\nC\n"]
    assert list(merger.merges(b"x\n", b"a\n", b"y\n")) == []
    # merge-file takes no binary file, so this result can only come from the commits.
    assert list(merger.merges(b"\0a", b"\0a", b"\0b")) == [b"\0b"]


def test_hunks_count_lines_from_zero(merger):
    assert merger.hunks(b"", b"a\n") == [Hunk(range(0), range(1))]
    assert merger.hunks(b"a\n", b"") == [Hunk(range(1), range(0))]
    assert merger.hunks(b"a\nb\nc\nd\n", b"a\nb\nx\ny\nd\n") == [Hunk(range(2, 3), range(2, 4))]
