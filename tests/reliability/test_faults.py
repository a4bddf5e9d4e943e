"""A kill or a full disk, at any write of any command, tears no file, and the work goes on from there.

The suite strikes the usual commands, at a few writes each. With GITLOOP_EVERY_COMMAND=1, as in `.ci/run`, it strikes
each of the others at one write. GITLOOP_THOROUGH=2 strikes every write of every one.
"""

import os
import random
import re
import shlex
import signal

import pytest

from tests.support.errands import ERRANDS
from tests.support.faults import FULL, KILL, Rewind, steady, stored, watching

THOROUGH = int(os.environ.get("GITLOOP_THOROUGH", "1")) > 1
EVERY_COMMAND = THOROUGH or bool(os.environ.get("GITLOOP_EVERY_COMMAND"))
USUAL = ("init", "hooks_install", "start", "reject", "land", "feedback_action", "run", "batch_start")
# These tell how the work went, so `Trial.outcome` asks what they mean and does not compare them.
ACCOUNTS = ("work-item-state.json", "WORK.md", "WORK.feedback.yaml", ".tmp")
# What threads leave in the ledger depends on their order, and a retry that is signed again gives a second pass.
BATCH_ACCOUNTS = ("run-*.json", "WORK.task.yaml", "WORK.history.yaml")
DECISIONS = ("-approve.yaml", "-reject.yaml", "-attest.yaml", "-cycle.yaml")


class Trial:
    """An errand, what it does when nothing goes wrong, and the way back to before it."""

    def __init__(self, sandbox, name):
        self.sandbox, (self.repo, self.args) = sandbox, ERRANDS[name](sandbox)
        self.rewind, self.before = Rewind(sandbox), stored(sandbox)
        self.rewind()
        with watching(sandbox) as self.writes:
            self.repo.gitloop(*self.args)
        self.after = stored(sandbox)
        self.wanted = self.outcome()
        assert self.after != self.before

    def points(self):
        """Each fault at each write, but for those that leave the same files as another. A few stand for the cache's."""
        names = [write.name for write in self.writes]
        found = [
            (fault, at)
            for at, name in enumerate(names)
            for fault in (KILL, FULL)
            if not name.startswith("chmod") and "/cache" not in name and (at == 0 or name != names[at - 1])
        ]
        return found + [(FULL, at) for at, name in enumerate(names) if "/cache" in name][::4]

    def strike(self, fault, at):
        self.rewind()
        with watching(self.sandbox, fault, at):
            struck = self.repo.gitloop(*self.args, code=None)
        left, is_batch = stored(self.sandbox), self.args[0] == "batch"
        if is_batch and not struck.code:
            pass  # it made fewer writes this time, or could do without this one
        elif fault == KILL:
            assert struck.code == -signal.SIGKILL
            left = {name: versions for name, versions in left.items() if not name.endswith(".tmp")}
        elif struck.code:
            assert struck.code == 2 and "free space" in struck.err, struck.text
        else:
            assert left == self.after, "it reported success"
        for name, versions in left.items():
            passed_through = [write.whole for write in self.writes if write.name == f"rename {name}"]
            whole = {*self.before.get(name, ()), *self.after.get(name, ()), *passed_through}
            # `batch status` reads the ledger, and refuses a torn one.
            assert versions <= whole or name.endswith("run-*.json"), name
        if struck.code and left != self.after:
            self.go_on(left)
        assert self.outcome() == self.wanted

    def go_on(self, left):
        """As a user would: repeats the command, unless it has signed already, and then does what `next` says."""
        if self.args[0] == "batch":
            runs = self.repo.json("batch", "status").get("runs", ())
            under_way = any(row["state"] != "failed" for run in runs for row in run["tasks"])
            self.repo.gitloop(*(("batch", "resume") if under_way else self.args))
            return
        decisions = [
            name for name in self.after if name.endswith(DECISIONS) and self.after[name] != self.before.get(name)
        ]
        if not decisions or any(left.get(name) != self.after[name] for name in decisions):
            self.repo.gitloop(*self.args, code=None)
        for _ in range(4):
            if self.outcome() == self.wanted or not (command := self.repo.json("next").get("command")):
                return
            words = shlex.split(command)[1:]
            self.repo.gitloop(*(self.args if words[0] == self.args[0] else words), code=None)

    def outcome(self):
        files = {name: versions for name, versions in stored(self.sandbox).items() if not name.endswith(ACCOUNTS)}
        if self.args[0] == "batch":
            files = {name: versions for name, versions in files.items() if not name.endswith(BATCH_ACCOUNTS)}
            runs = self.repo.json("batch", "status")["runs"]
            return files, [row["state"] for run in runs for row in run["tasks"]]
        items = self.repo.json("check", "--all").get("items", ())
        verdicts = [(one["id"], one["pointer"], one["findings"], one["notices"], one["nodes"]) for one in items]
        feedback = self.repo.json("feedback", "list") if self.args[0] == "feedback" else None
        return files, steady(str((verdicts, feedback)))


@pytest.mark.parametrize("name", ERRANDS if EVERY_COMMAND else USUAL)
def test_a_fault_at_any_write_loses_nothing(sandbox, name):
    trial = Trial(sandbox, name)
    points = trial.points()
    if not THOROUGH:
        count = 3 if name in USUAL else 1
        points = random.Random(name).sample(points, min(count, len(points)))
    assert points
    for fault, at in points:
        print(fault, "at", at, trial.writes[at].name)
        trial.strike(fault, at)


@pytest.mark.parametrize(
    ("name", "fault", "write"),
    [
        ("signoff", KILL, r"rename .*-approve\.yaml$"),
        ("complete_cycle", KILL, "rename .*/work-item-state.json"),
        ("complete_after_approval", FULL, "rename .*/requirements.md"),
    ],
)
def test_a_fault_between_two_files_of_one_step(sandbox, name, fault, write):
    trial = Trial(sandbox, name)
    trial.strike(fault, next(at for at, one in enumerate(trial.writes) if re.match(write, one.name)))


def test_a_disk_that_fills_under_a_verdict_is_not_blamed_on_a_hook_or_the_claim(sandbox):
    trial = Trial(sandbox, "complete_stage")
    trial.strike(FULL, next(at for at, one in enumerate(trial.writes) if one.name.endswith(".tmp")) - 1)
