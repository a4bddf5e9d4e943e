"""Twenty commands at once, over several worktrees, lose no update."""

import json
import multiprocessing
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import pytest

from gitloop.cli import main
from gitloop.limits import DATA_BYTES
from tests.support import forking
from tests.support.batches import PHRASE, BatchRepo, task
from tests.support.flows import SHORT, Poem
from tests.support.sandbox import Repo

CROWD = 20
pytestmark = pytest.mark.parametrize("round_", range(int(os.environ.get("GITLOOP_THOROUGH", "1"))))


def _dawdle(event, _):
    if event == "os.rename":
        time.sleep(0.02)


def _join(barrier):
    def with_the_others():
        # A pause between a command's reads and its write makes a lost update all but certain where nothing stops it.
        sys.addaudithook(_dawdle)
        barrier.wait(120)
        return main()

    forking.main = with_the_others


def _call(call):
    repo, *args = call
    return repo.gitloop(*args, code=None)


def together(calls, codes=(0,)):
    """Lets all of the `(repo, argument, …)` begin at the same moment."""
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(len(calls), context, _join, (context.Barrier(len(calls)),)) as pool:
        results = list(pool.map(_call, calls))
    assert not [result.text for result in results if result.code not in codes]
    return results


def worktrees(repo, count, kind=Repo):
    made = [kind(repo.sandbox, repo.sandbox.root / f"tree{number}") for number in range(count)]
    for tree in made:
        repo.git("worktree", "add", "-q", "-b", tree.path.name, tree.path)
    return made


def events(repo, name):
    return [event for event in repo.json("log", "--events")["events"] if event["event"] == name]


def test_items_started_in_four_worktrees_are_all_logged_across_a_rotation(sandbox, round_):
    repo = sandbox.governed(hooks=False)
    old = json.dumps({"schema": 1, "event": "old", "at": "", "item": "old", "loop": "", "pad": "x" * (DATA_BYTES - 99)})
    repo.write(".git/gitloop/events.jsonl", old + "\n")
    trees = worktrees(repo, 4)
    together([(trees[number % 4], "start", f"item{number}") for number in range(CROWD)])
    assert sorted(event["item"] for event in events(repo, "graph.started")) == sorted(f"item{n}" for n in range(CROWD))
    assert len(events(repo, "old")) == 1 and (repo.path / ".git/gitloop/events.jsonl.1").exists()
    for tree in trees:
        cached = tree.json("check", "--all")
        assert len(cached["items"]) == 5 and cached == tree.json("check", "--all", "--recompute")


def test_guests_are_all_kept_out_of_git(sandbox, round_):
    trees = worktrees(sandbox.governed(hooks=False), 2)
    together([(trees[n % 2], "start", f"look{n}", "--loop=review", "--yes") for n in range(CROWD)])
    assert [tree.git("status", "--porcelain").out for tree in trees] == ["", ""]


def test_every_record_and_move_is_kept_and_staged(sandbox, round_):
    repo = sandbox.governed(hooks=False)
    trees = worktrees(repo, 2)
    for tree in trees:
        tree.gitloop("start", "login")
        tree.gitloop("select", "--yes", "--skip=explainer")
    forces = [
        (tree, "force", "--to", to, "--reason", f"Spike {number}", "--yes")
        for tree in trees
        for number, to in enumerate(["design", "implementation", "verification", "test-planning"] * 2)
    ]
    together([*forces, *((tree, *other) for tree in trees for other in (("repos", "acme/web"), ("status",)))])
    for tree in trees:
        state = json.loads(tree.read("docs/specs/login/work-item-state.json"))
        records = {path.name[:26] for path in tree.path.glob("docs/specs/login/records/*-force.yaml")}
        assert len(records) == 8 and records <= {move.get("record") for move in state["transitions"]}
        assert [move["from"] for move in state["transitions"][1:]] == [move["to"] for move in state["transitions"][:-1]]
        assert state["repos"] == ["acme/web"]
        assert {row[:3] for row in tree.git("status", "--porcelain", "docs/specs/login/records").out.splitlines()} == {
            "A  "
        }
    assert len(events(repo, "graph.forced")) == 16


def test_one_claim_of_a_stage_wins_and_all_feedback_is_kept(sandbox, round_):
    poem = Poem.started(sandbox)
    poem.write("poems/fog.md", SHORT)
    together([(poem, "complete", "--stage", "forge")] * CROWD, codes=(0, 1))
    assert poem.complete() == "appraise:draft"
    assert Counter(event["stage"] for event in events(poem, "cycle.stage_finished")) == {
        "forge:draft": 1,
        "quench:draft": 1,
    }
    texts = [f"Remark {number % 16}" for number in range(CROWD)]
    together([(poem, "feedback", "add", "--file=poems/fog.md", "--tag=law:vivid", "--text", text) for text in texts])
    assert sorted(item["text"] for item in poem.feedback) == sorted({*texts})


def test_a_persons_signed_feedback_is_all_kept(sandbox, round_):
    poem = Poem.started(sandbox, always_human_appraise=True)
    poem.write("poems/fog.md", SHORT)
    for _ in range(3):
        poem.complete()
    texts = [f"Remark {number}" for number in range(CROWD)]
    together([(poem, "feedback", "add", "--file=poems/fog.md", "--text", text, "--yes") for text in texts])
    assert sorted(item["text"] for item in poem.feedback) == sorted(texts)
    assert all(f"{text}\n" in poem.read("docs/specs/fog/WORK.feedback.yaml") for text in texts)


def test_set_up_commands_keep_each_others_edits(sandbox, round_):
    repo = sandbox.governed(hooks=False, files={"AGENTS.md": "# Ours\n"})
    own = repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho our hook ran\n")
    own.chmod(0o755)
    names = [f"person{number}@example.com" for number in range(8)]
    for name in names:
        repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", sandbox.root / name)
    agents = ("claude", "codex", "gemini", "opencode")
    together(
        [(repo, "signers", "add", name, sandbox.root / f"{name}.pub") for name in names]
        + [(repo, "agent", "install", agent) for agent in agents]
        + [(tree, "hooks", "install") for tree in worktrees(repo, 2) * 4]
    )
    assert {row["name"] for row in repo.json("signers", "list")["signers"]} == {*names, "alice@example.com"}
    edited = repo.git("diff").out
    for agent in agents:
        repo.gitloop("agent", "install", agent)
    assert repo.git("diff").out == edited
    assert repo.git("hook", "run", "pre-commit", code=None).text.count("our hook ran") == 1


def test_batches_started_together_each_keep_their_ledger_and_run_a_task_once(sandbox, round_):
    project = BatchRepo.of(sandbox, *map(task, "abc"))
    starts = []
    for name in "abc":
        listed = [
            one for one in json.loads(project.home.joinpath("tasks.yaml").read_text())["tasks"] if one["id"] == name
        ]
        project.home.joinpath(f"{name}.yaml").write_text(json.dumps({"tasks": listed}))
        starts += [(project, "batch", "start", "--tasks", project.home / f"{name}.yaml", "--confirm", PHRASE)] * 2
    results = together(starts + [(project, "status")] * (CROWD - len(starts)), codes=(0, 1))
    refused = [result.text for result in results if result.code]
    assert len(refused) == 3 and all("branch" in text for text in refused), refused
    runs = [path.stem.removeprefix("run-") for path in project.path.glob(".git/gitloop/runs/*.json")]
    ledgers = [project.json("batch", "status", run)["runs"][0] for run in runs]
    rows = [(row["id"], row["state"]) for ledger in ledgers for row in ledger["tasks"]]
    assert sorted(row for row in rows if row[1] != "failed") == [(name, "pr-open") for name in "abc"]
    assert sorted(call[0] for call in project.calls) == [*"abc"]


def test_landings_and_sign_offs_all_reach_the_base(sandbox, round_):
    repo = sandbox.governed(hooks=False)
    trees = worktrees(repo, 5)
    for tree in trees:
        tree.write(f"src/{tree.path.name}.py", "mended = True\n")
        tree.git("add", "-A")
    together([(tree, "signoff", "-m", tree.path.name, "--yes") for tree in trees])
    for tree in trees:
        tree.git("commit", "-qm", "Mend")
    together([(tree, "land") for tree in trees] * 2 + [(one, "status") for one in [repo] * 5 + trees])
    assert len([*repo.path.glob("src/tree*.py")]) == 5 and not repo.git("status", "--porcelain").out
    repo.gitloop("audit")
