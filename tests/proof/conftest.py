import pytest

from tests.support.proof import branch, edit


@pytest.fixture
def rejected(sandbox):
    """On work/fix, which Alice approved and then Bob rejected."""
    repo = sandbox.governed(signers=("alice", "bob", "carol"))
    branch(repo, "work/fix")
    edit(repo, 1)
    repo.signoff()
    repo.be("bob").gitloop("reject", "-m", "This loses data", "--yes")
    repo.commit("Reject")
    return repo.be("alice")
