"""One tree has one verdict: from the working tree, the index and a commit, whatever state the cache is in."""

import json
import os
from random import Random

import pytest

from gitloop.actions.workspace import IndexWorkspace, Workspace
from gitloop.git.repository import Repository
from gitloop.report.data import item_json
from tests.support import flows, specs
from tests.support.random_edits import DAMAGE, Editor, entries
from tests.support.sandbox import Repo
from tests.support.tools import need

RUNS, ROUNDS = 3 * int(os.environ.get("GITLOOP_THOROUGH", "1")), 4
FOLDER = "docs/specs/login"


def with_a_receipt(sandbox):
    repo = sandbox.governed(config="tests: ['true']", hooks=False).open_for_code()
    repo.replace("src/app.py", "= 1\n", "= 2\n")
    return repo.finish(), "login", "src/app.py"


def after_a_cycle(sandbox):
    repo = flows.Poem.started(sandbox)
    repo.gitloop("run", code=None)
    assert repo.node("fog", "draft")["status"] == "pass"
    return repo, "fog", "poems/fog.md"


def with_a_pull_request_on_a_signoff(sandbox):
    repo = sandbox.governed(hooks=False).open_for_code()
    repo.git("switch", "-qc", "fix")
    repo.replace("src/app.py", "= 30\n", "= 0\n")
    repo.signoff()
    repo.gitloop("start", "login", "--pr=1", "--yes")
    repo.replace("src/app.py", "= 1\n", "= 2\n")
    for name in (name for name in specs.ARTIFACTS if name.startswith("evidence/")):
        repo.write(f"{FOLDER}/pr-loops/pr-1/{name}", specs.ARTIFACTS[name])
    repo.git("add", "-A")
    repo.gitloop("approve", "login", "--pr=1", "--yes")
    repo.commit()
    return repo, "login", "src/app.py"


SCENES = (with_a_receipt, after_a_cycle, with_a_pull_request_on_a_signoff)


def check(repo, *options):
    return repo.json("check", "--all", *options)


def on_the_index(repo):
    """What a person's verbs judge. `check --staged` takes code to be as it was bound, so it says less."""
    with Repository.discover(str(repo.path), repo.sandbox.env) as opened:
        judge = IndexWorkspace(Workspace(opened)).judge()
        return json.loads(json.dumps([item_json(judge.verdict(address)) for address in judge.change.addresses()]))


def one_verdict(repo):
    """Commits whatever is there, asking at each stage. Returns the verdict."""
    unstaged, all_tracked = check(repo), not repo.git("ls-files", "--others").out
    assert unstaged == check(repo, "--recompute")
    repo.git("add", "-A")
    repo.git("clean", "-fdqX")
    verdict = unstaged if all_tracked else check(repo, "--recompute")
    assert check(repo) == verdict
    assert on_the_index(repo) == verdict["items"]
    assert check(repo, "--staged") == check(repo, "--staged", "--recompute")
    repo.commit("Edit", "--allow-empty")
    assert check(repo, "--rev", "HEAD") == verdict
    return verdict


@pytest.mark.parametrize("seed", range(RUNS))
def test_random_edits(sandbox, seed):
    random = Random(seed)
    repo, item, code = SCENES[seed % len(SCENES)](sandbox)
    repo.git("worktree", "add", "-q", sandbox.root / "base", "main")
    base, cache = Repo(sandbox, sandbox.root / "base"), repo.path / ".git/gitloop/cache"
    starts, editor = {repo: repo.head(), base: base.head()}, Editor(repo, base, item, random)
    untouched = check(repo)
    repo.write(code, "Something else.\n")
    assert check(repo) != untouched
    repo.git("restore", code)
    for turn in range(ROUNDS):
        for _ in range(random.randint(1, 3)):
            check(repo)  # an entry that the edit must not be answered from
            print(editor.edit())
        verdict = one_verdict(repo)
        damage, view = DAMAGE[(seed + turn) % len(DAMAGE)], random.choice([(), ("--rev", "HEAD")])
        print(damage.__name__, view)
        damage(cache, Random(seed))
        assert check(repo, *view) == verdict
        repo.remove(cache)
        if random.random() < 0.7:
            print("back to the start")
            for worktree, commit in starts.items():
                worktree.git("reset", "-q", "--hard", commit)


def test_a_read_only_cache(sandbox):
    repo, *_ = with_a_receipt(sandbox)
    cache = repo.path / ".git/gitloop/cache"
    # Modes do not stop root until it gives up the capability to override them.
    plainly = [need("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    assert check(repo)["ok"]
    before = entries(cache)
    repo.run("chmod", "-R", "a-w", cache)
    repo.run(*plainly, "touch", cache / "entry", code=1)
    repo.replace("src/app.py", "= 2\n", "= 3\n")
    repo.commit()
    for view, code in [((), 1), (("--rev", "HEAD"), 1), (("--rev", "HEAD~"), 0), (("--staged",), 0)]:
        reply = repo.run(*plainly, "gitloop", "check", "--all", "--format=json", *view, code=code)
        assert reply.json == check(repo, *view, "--recompute")
    assert entries(cache) == before
    repo.run("chmod", "-R", "u+w", cache)


def test_hidden_files_are_neither_items_nor_records(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    before = check(repo)
    for path in ("docs/specs/other/.gitkeep", f"{FOLDER}/records/.a.yaml", f"{FOLDER}/pr-loops/pr-1/.gitkeep"):
        repo.write(path, "closes: true\n")
    assert one_verdict(repo) == before


@pytest.mark.parametrize("name", ["records", "receipts", "pr-loops"])
def test_a_link_in_place_of_a_folder_stops_no_other_item(sandbox, name):
    repo = sandbox.governed(hooks=False)
    repo.gitloop("start", "login")
    repo.gitloop("start", "other")
    (repo.path / FOLDER / name).symlink_to("../../../src")
    assert [item["id"] for item in one_verdict(repo)["items"]] == ["login", "other"]


def test_ignoring_a_stray_document_restores_the_approval(sandbox):
    repo = sandbox.governed(hooks=False)
    repo.git("switch", "-qc", "work/login")
    repo.write("src/new.py", "new = 1\n")
    repo.signoff()
    repo.write(f"{FOLDER}/notes.md", "Mine.\n")
    assert not check(repo)["ok"]
    repo.write(".git/info/exclude", "notes.md\n")
    assert check(repo)["ok"]
    repo.git("add", "--force", f"{FOLDER}/notes.md")
    assert not check(repo)["ok"]
