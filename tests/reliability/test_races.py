"""A file that changes between two reads of a command ends no wrong stage, and leaves no wrong verdict cached."""

from contextlib import contextmanager

import pytest

from gitloop.actions.cycles import complete
from gitloop.actions.workspace import Workspace
from gitloop.git.repository import Repository
from gitloop.trust.layout import Address
from tests.support.flows import SHORT, Poem

FOG = Address("fog")


@pytest.fixture
def poem(sandbox):
    poem = Poem.started(sandbox)
    poem.write("poems/fog.md", SHORT)
    return poem


@pytest.fixture
def reviewed(poem):
    for _ in range(3):
        poem.complete()
    poem.commit()
    return poem


@contextmanager
def judging(repo):
    """With an empty cache."""
    repo.remove(".git/gitloop/cache")
    with Repository.discover(str(repo.path), repo.sandbox.env) as opened:
        yield Workspace(opened).judge()


def assert_the_cache_is_true(repo):
    assert repo.json("check", "--all") == repo.json("check", "--all", "--recompute")


def test_a_late_claim_of_the_forge_does_not_end_the_quench(poem, monkeypatch):
    at_cycle = complete.at_cycle

    def after_a_rival(*arguments):
        poem.run("gitloop", "complete", "--stage=forge")
        return at_cycle(*arguments)

    assert poem.stage == "forge:draft"
    with monkeypatch.context() as patch:
        patch.setattr(complete, "at_cycle", after_a_rival)
        reply = poem.json("complete", "--stage=forge")
    assert poem.stage == "quench:draft"
    assert [finding["rule"] for finding in reply["findings"]] == ["wrong-stage"]


def test_an_item_that_changes_after_it_is_read(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    with judging(repo) as judge:
        judge.verdict(Address("login"))
        repo.gitloop("select", "--yes", "--skip=explainer")
        repo.remove(".git/gitloop/cache")
        judge.verdict(Address("login"))
    assert_the_cache_is_true(repo)


def test_code_that_changes_after_it_is_read(reviewed):
    with judging(reviewed) as judge:
        judge.snapshot.code()
        reviewed.write("poems/fog.md", "Another poem\n")
        judge.verdict(FOG)
    assert_the_cache_is_true(reviewed)


def test_code_that_changes_before_it_is_read_and_then_changes_back(reviewed):
    with judging(reviewed) as judge:
        judge.verdict_without_code(FOG)
        assert judge.cached_verdict(FOG) is None
        reviewed.write("poems/fog.md", "Another poem\n")
        judge.verdict(FOG)
    reviewed.write("poems/fog.md", SHORT)
    assert_the_cache_is_true(reviewed)
