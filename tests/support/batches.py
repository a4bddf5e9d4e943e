"""Batches with a scripted agent, which does for each task what the task's file in HOME says."""

import contextlib
import json
import subprocess
import time

from gitloop.batch.ledger import Ledger, LedgerTask
from gitloop.batch.model import Source, Topology
from gitloop.batch.states import TaskState
from gitloop.trust.charter import Depth, Tier
from tests.support.flows import AGENT
from tests.support.sandbox import Repo

PHRASE = "yes, forge them"
SCRIPT = r"""
cat > "$HOME/prompt-${GITLOOP_NODE#task-}"
echo "${GITLOOP_NODE#task-}/${GITLOOP_STAGE%%:*}/$GITLOOP_MODEL" >> "$HOME/calls"
script=$HOME/${GITLOOP_STAGE%%:*}-${GITLOOP_NODE#task-}.sh
if [ -e "$script" ]; then . "$script"; elif [ "${GITLOOP_STAGE%%:*}" = appraise ]; then echo '[]'; fi
"""
MODELS = {tier: tier for tier in ("opus", "sonnet", "haiku")}


def task(name, *files, does=None, **fields):
    """A small task. Unless `does` has another shell line, its agent appends its name to each of its files."""
    files = files or (f"{name}.txt",)
    return {
        "id": name,
        "title": f"Task {name}",
        "kind": f"kind-{name}",
        "filesToTouch": files,
        "difficulty": "low",
        "blastRadius": "low",
        "goal": [f"grep -q {name} {files[0]}"],
        "prompt": f"Write {name}.",
        "does": does or "; ".join(f"echo {name} >> {file}" for file in files),
        **fields,
    }


def ledger_task(name, **fields):
    """A task that has not started, as a ledger has it."""
    usual = {"route": Source.TASK_FILE, "tier": Tier.HAIKU, "depth": Depth.PATCH, "state": TaskState.PLANNED}
    usual |= {"item": name, "title": f"Task {name}", "worktree": f"/wt-{name}", "branch": f"work/{name}"}
    usual |= {"files": [], "blockers": [], "pr": None, "wave": 1, "ready_at": 0, "tokens": 0}
    usual |= dict.fromkeys(("stacked_on", "deferred", "downgraded", "promoted", "note", "failed_from", "head"), "")
    usual |= dict.fromkeys(("delegated", "built", "recheck"), False)
    return LedgerTask(id=name, **usual | fields)


def ledger_of(*tasks, **fields):
    usual = {"run_id": "run", "invocation": "gitloop batch start", "grouping": Topology.SPLIT, "base": "main"}
    usual |= {"max": 1, "budget": None, "quiet_time": 0, "agent": "", "planning_tokens": 0}
    usual |= {"flags": {}, "decisions": [], "edges": []}
    return Ledger(tasks=list(tasks), **usual | fields)


class BatchRepo(Repo):
    """A repository on main, with a task file beside it."""

    @classmethod
    def of(cls, sandbox, *tasks, config="", hooks=False, **options):
        config = f"agent: {json.dumps({'command': AGENT, 'models': MODELS})}\n{config}"
        project = cls(sandbox, sandbox.governed(config=config, hooks=hooks, **options).path)
        project.assign(*tasks)
        return project

    def assign(self, *tasks):
        """Writes the task file, and the script of each task's agent."""
        self.home.joinpath("agent.sh").write_text(SCRIPT)
        for one in tasks:
            self.script(one["id"], one["does"])
        listed = [{key: value for key, value in one.items() if key != "does"} for one in tasks]
        self.home.joinpath("tasks.yaml").write_text(json.dumps({"tasks": listed}))

    @property
    def home(self):
        return self.sandbox.root / "home"

    @property
    def source(self):
        return ("--tasks", self.home / "tasks.yaml")

    def script(self, name, text, stage="forge"):
        self.home.joinpath(f"{stage}-{name}.sh").write_text(text + "\n")

    @property
    def calls(self):
        """`task/stage/model` for each start of the agent."""
        path = self.home / "calls"
        return path.read_text().split() if path.exists() else []

    def start(self, *options, code=0):
        """Gives the tasks by id."""
        return self.batch("start", *self.source, "--confirm", PHRASE, *options, code=code)

    def batch(self, *args, code=0):
        self.reply = self.json("batch", *args, code=code)
        self.tasks = {row["id"]: row for row in self.reply.get("tasks", ())}
        return self.tasks

    @contextlib.contextmanager
    def live(self, *args):
        """A `batch` command in a process of its own, which is killed at the end if it has not ended."""
        with (
            self.home.joinpath("live.log").open("w") as log,
            subprocess.Popen(
                ["gitloop", "batch", *args], cwd=self.path, env=self.sandbox.env, stdout=log, stderr=log
            ) as process,
        ):
            try:
                yield process
            finally:
                process.kill()
        assert "Traceback" not in self.home.joinpath("live.log").read_text()

    def wait_until(self, condition):
        """`condition` is given the tasks by id, as `batch status` has them."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            for run in self.json("batch", "status").get("runs", ())[-1:]:
                self.reply, self.tasks = run, {row["id"]: row for row in run["tasks"]}
                if condition(self.tasks):
                    return
            time.sleep(0.2)
        raise AssertionError(self.home.joinpath("live.log").read_text())

    def review(self, *options, code=0):
        """Approves all that is ready."""
        return self.batch("review", "--approve", "--yes", *options, code=code)

    @property
    def states(self):
        return {name: row["state"] for name, row in self.tasks.items()}

    @property
    def ledger_path(self):
        return self.path / f".git/gitloop/runs/run-{self.reply['runId']}.json"

    def worktree(self, name):
        return Repo(self.sandbox, self.sandbox.root / self.tasks[name]["worktree"])

    def approve(self, name):
        self.worktree(name).gitloop("approve", "--yes")
        self.worktree(name).git("commit", "-qm", "Approve")

    def land(self, name, *options):
        self.approve(name)
        self.gitloop("land", self.tasks[name]["branch"], *options)
