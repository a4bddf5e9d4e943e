"""What tools leave behind is neither out of scope nor committed."""

import pytest

from gitloop.verdict.litter import is_litter
from tests.runner.test_flows import WRITES, scripted
from tests.runner.test_loops import CODES, governed
from tests.support.batches import BatchRepo, task
from tests.support.flows import Poem, page

LITTERS = (
    "mkdir -p src/__pycache__ node_modules/x; date +%N | tee src/__pycache__/a.pyc node_modules/x/i.js .coverage .env"
)


@pytest.mark.parametrize(
    "path",
    ["a/__pycache__/b.pyc", "web/node_modules/x/y.js", "src/app.egg-info/PKG-INFO", ".coverage.host.1", "a/.b.py.swp",
     ".claude/settings.local.json", "api/.env.local", ".venv/bin/python", "a.py~"],
)  # fmt: skip
def test_litter(path):
    assert is_litter(path)


@pytest.mark.parametrize(
    "path",
    ["build/a.py", "dist/a.js", "coverage/a.py", ".coveragerc", "movie.swf", ".claude/settings.json", "env/a.py",
     "src/node_modules.py", ".github/workflows/ci.yml", "app.env.ts"],
)  # fmt: skip
def test_what_may_be_source_is_no_litter(path):
    assert not is_litter(path)


def test_a_task_that_may_change_anything_commits_only_the_litter_that_it_names_or_git_tracks(sandbox):
    does = f"echo a > a.txt; echo KEY= | tee .env.example >> .env.test; {LITTERS}"
    one = task("a", "a.txt", "**", ".env.example", does=does, goal=[LITTERS], difficulty="medium")
    project = BatchRepo.of(sandbox, one, files={".env.test": ""}, hooks=True)
    assert project.start()["a"]["promoted"] == ""
    assert "untracked" not in project.worktree("a").gitloop("approve", "--yes").text
    project.worktree("a").git("commit", "-qm", "Approve")
    project.gitloop("land", "a")
    landed = project.git("diff", "--name-only", "main^", "main", "--", ":!docs").out.split()
    assert landed == [".env.example", ".env.test", "a.txt"]


def test_a_node_commits_no_litter_and_its_signer_hears_only_of_a_template(sandbox):
    repo = governed(sandbox, f"{CODES}; {LITTERS}; touch .env.example", "tests: ['date +%N > .coverage']", hooks=False)
    repo.gitloop("start", "login", "--loop", "adhoc", "--yes")
    repo.gitloop("run", code=0)
    assert repo.git("diff", "--name-only", "main", "--", ":!docs").out == "src/app.py\n"
    assert not repo.git("grep", "-F", "node_modules", code=None).out
    said = repo.gitloop("approve", "--yes").text
    assert ".env.example is untracked" in said and said.count("is untracked") == 1


def test_a_refusal_says_why_a_wildcard_does_not_cover_a_path(sandbox):
    anything = {".gitloop/artefacts/poem/definition.md": page(name="poem", file_patterns=["**"])}
    agent = scripted(f"{WRITES}date +%N | tee .editorconfig >> .gitloop/lines.sh")
    said = Poem.started(sandbox, files=anything, agent=agent).gitloop("run", code=1).text
    assert "leaves out hidden paths" in said and "may not change the policy" in said and "only **" not in said
