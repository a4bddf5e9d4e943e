"""A checkout that is installed in place serves no verdict from before an edit."""

import shutil
import sys
from pathlib import Path

import pytest

from gitloop.cache import Cache
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Tree
from gitloop.loops.catalog import Catalog
from gitloop.trust.policy import Policy

ROOT = Path(__file__).parents[1]
PROBE = "from gitloop.cache import Cache; cache = Cache('.git'); print(cache.get('key')); cache.put('kept', 'key')"


@pytest.fixture
def checkout(sandbox):
    """A copy of gitloop, which the sandbox runs in place of the installed one."""
    copy = sandbox.root / "checkout"
    for folder in ("gitloop", "graphs", "templates", "githooks"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    sandbox.env["PYTHONPATH"] = str(copy)
    return copy


def is_served(repo):
    """Whether a new process finds what the last one put in the cache."""
    return repo.run(sys.executable, "-c", PROBE).out == "kept\n"


def test_a_section_that_a_shipped_graph_now_asks_for_is_missed_at_once(sandbox, checkout):
    repo = sandbox.governed(hooks=False).designed()
    assert "section-missing" not in repo.run("gitloop", "check", code=None).out

    graph = checkout / "graphs/pdlc-work-item-loop.yaml"
    graph.write_text(graph.read_text().replace("Security considerations", "Cost of ownership"))
    assert "there is no section `Cost of ownership`" in repo.run("gitloop", "check", code=1).out


def test_any_edit_of_code_graphs_or_templates_empties_the_cache(sandbox, checkout):
    repo = sandbox.empty()
    assert not is_served(repo)
    for name in ("gitloop/verdict/gates/tests.py", "graphs/pdlc-adhoc-loop.yaml", "templates/evidence/verification.md"):
        assert is_served(repo)
        (checkout / name).write_text((checkout / name).read_text().swapcase())
        assert not is_served(repo), name
    (checkout / "templates/new.md").touch()
    assert not is_served(repo)
    (checkout / "templates/design.md").unlink()
    assert not is_served(repo)


def test_bytecode_and_an_editors_files_are_no_edit(sandbox, checkout):
    repo = sandbox.empty()
    assert not is_served(repo)
    repo.run(sys.executable, "-m", "compileall", "-q", checkout / "gitloop/trust")
    (checkout / "gitloop/.cache.py.swp").touch()
    (checkout / "gitloop/lock").symlink_to("nothing")
    assert is_served(repo)


def test_a_wheel_is_known_by_the_time_of_its_installation(sandbox, checkout):
    repo = sandbox.empty()
    (checkout / "gitloop/shipped").mkdir()
    assert not is_served(repo)
    assert is_served(repo)
    (checkout / "gitloop/cache.py").touch()
    assert not is_served(repo)


def test_a_templates_outline_is_held_once_for_a_repository_and_apart_from_a_judge_with_no_cache(sandbox):
    with Repository.discover(str(sandbox.governed(hooks=False).path), sandbox.env) as repo:
        catalog = Catalog(Policy(), Tree.of(repo, repo.commit("HEAD")))
        first, again, uncached = (
            catalog.template_outline("design.md", "login", Cache(folder))
            for folder in (repo.common_dir, repo.common_dir, None)
        )
    assert again is first
    assert uncached is not first and uncached.blocks == first.blocks
