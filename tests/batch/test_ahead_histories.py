"""`--ahead` under random people, and under `kill -9`. The checks ask git and the test's own notes, never gitloop."""

import json
import os
import random
import signal
from collections import Counter, defaultdict
from hashlib import sha256

import pytest

from gitloop.git.repository import Repository
from tests.support.batches import PHRASE, BatchRepo, task

HISTORIES = int(os.environ.get("GITLOOP_HISTORIES", "3"))
ONE_POINT_IN = 1 if int(os.environ.get("GITLOOP_THOROUGH", "1")) > 1 else 5
NAMES = "abcd"


class People:
    """Each task appends to a file of its own, and some to one that they share. Every pass writes another line."""

    def __init__(self, sandbox, seed):
        self.random = random.Random(seed)
        tasks = []
        for number, name in enumerate(NAMES):
            blockers = self.random.sample(NAMES[:number], min(number, self.random.choice((1, 1, 2))))
            files = [f"{name}.txt", *(["shared.txt"] if self.random.random() < 0.5 else [])]
            line = f"line=\"{name} $(grep -c '^{name}/forge' $HOME/calls)\""
            does = "; ".join([line, *(f"echo $line >> {file}" for file in files)])
            tasks.append(task(name, *files, does=does, declaredBlockers=blockers))
        self.project = BatchRepo.of(sandbox, *tasks, hooks=True)
        self.project.script("rebase", "sed -i '/^[<=>|]/d' shared.txt", stage="conflict")
        self.seen = defaultdict(set)
        self.log = []

    def lines(self, revision):
        found = self.project.git("grep", "-h", "^[a-d] ", revision, "--", "*.txt", code=None)
        return set(found.out.splitlines())

    def note_approval(self, name):
        self.seen[name] |= {line for line in self.lines(f"work/{name}") if line.startswith(name)}

    def approve_in_its_worktree(self, name):
        work = self.project.worktree(name)
        if not work.gitloop("approve", "--yes", code=None).code:
            self.note_approval(name)
            work.git("commit", "-qm", "Approve", "--no-verify")

    def approve_by_review(self, name):
        if not self.project.gitloop("review", name, "--approve", "--yes", code=None).code:
            self.note_approval(name)

    def reject(self, name):
        self.project.gitloop("review", name, "--reject", "-m", "Once more", "--yes", code=None)

    def land(self, name):
        self.project.gitloop("land", f"work/{name}", *self.random.choice(((), ("--squash",))), code=None)

    def merge_by_hand(self, name):
        if self.project.git("merge", "--no-ff", "--no-edit", f"work/{name}", code=None).code:
            self.project.git("merge", "--abort", code=None)

    def take_in_main(self, name):
        work = self.project.worktree(name)
        if work.git("merge", "--no-edit", "--no-verify", "main", code=None).code:
            work.git("merge", "--abort", code=None)

    def move_main(self, _):
        self.project.write("mine.md", f"{self.random.random()}\n")
        self.project.signoff()

    def resume(self, _):
        self.project.batch("resume", code=None)

    def review_some(self, _):
        answers = "".join(self.random.choice(("approve\n", "approve\n", "skip\n", "reject\nNo\n")) for _ in NAMES)
        self.review(stdin=answers)

    def review(self, *options, stdin=""):
        reply = self.project.gitloop("batch", "review", "--land", *options, "--format=json", stdin=stdin, code=None)
        for outcome in reply.json.get("items", ()):
            if outcome["decision"] == "approve":
                self.note_approval(outcome["id"])

    def act(self, deed=None):
        deeds = [self.approve_in_its_worktree, self.approve_by_review, self.land, self.land, self.merge_by_hand]
        deeds += [self.reject, self.take_in_main, self.move_main, self.resume, self.review_some]
        deed, name = deed or self.random.choice(deeds), self.random.choice(NAMES + NAMES[1:])
        self.log.append(f"{deed.__name__} {name}")
        deed(name)
        if deed in (self.approve_in_its_worktree, self.approve_by_review) and self.random.random() < 0.8:
            self.land(name)
        self.check()

    def check(self):
        on_main = self.project.git("ls-tree", "-r", "--name-only", "main").out.split()
        for line in self.lines("main"):
            has_approval = any(f"/{line[0]}/" in path and path.endswith("-approve.yaml") for path in on_main)
            assert line in self.seen[line[0]] and has_approval, (line, self.log)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_no_task_lands_without_its_own_approval_and_every_task_can_still_land(sandbox, seed):
    people = People(sandbox, seed)
    project = people.project
    project.start("--ahead", "--split")
    people.act(people.random.choice((people.approve_in_its_worktree, people.approve_by_review)))
    for _ in range(9):
        people.act()
    for _ in range(4):
        project.batch("resume", code=None)
        if project.reply["finished"]:
            break
        people.review("--approve", "--yes")
        people.check()
    assert set(project.states.values()) == {"done"}, (people.log, project.gitloop("batch", "report").out)
    assert {line[0] for line in people.lines("main")} == set(NAMES) and project.json("audit")["ok"], people.log


def test_kill_9_while_working_ahead_reworking_and_landing_loses_nothing(sandbox, monkeypatch):
    a = task("a", does="if grep -q Twice $HOME/prompt-a; then echo a a; else echo a; fi > a.txt")
    c = task("c", declaredBlockers=["a", "b"], does="cat a.txt b.txt > c.txt", goal=["cat a.txt b.txt | cmp - c.txt"])
    project = BatchRepo.of(sandbox, a, task("b", does="echo b > b.txt"), c)
    (deaths := sandbox.root / "deaths").mkdir()
    tester, replace, run = os.getpid(), os.replace, Repository.run
    writes = Counter()

    def die_once(point):
        """A point is a kind of write, and how many of that kind this process has made before it."""
        writes[point] += 1
        mark = deaths / sha256(f"{phase} {point} {writes[point]}".encode()).hexdigest()
        if os.getpid() != tester and int(mark.name, 16) % ONE_POINT_IN == 0 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    def dying_replace(source, target):
        name = os.path.basename(target)
        if name.startswith("run-"):
            with open(source) as file:
                die_once(str([(row["state"], row["built"]) for row in json.load(file)["tasks"]]))
        elif "/wt-" in str(target) and "/records/" not in str(target):
            die_once(str(target).rpartition("/wt-")[2])
        replace(source, target)

    def dying_after_git(repo, *args, **options):
        result = run(repo, *args, **options)
        verbs = {"worktree", "commit", "commit-tree", "rebase", "merge", "update-ref"}.intersection(args)
        if verbs and "list" not in args:
            die_once(f"{os.path.basename(repo.root)} {verbs}")
        return result

    def until_it_ends(*command):
        while (ending := project.gitloop("batch", *command, code=None)).code == -signal.SIGKILL:
            if command[0] == "start" and [*project.path.glob(".git/gitloop/runs/*.json")]:
                command = ("resume",)
        assert ending.code == 0, ending.text

    monkeypatch.setattr(os, "replace", dying_replace)
    monkeypatch.setattr(Repository, "run", dying_after_git)
    phase = "work"
    until_it_ends("start", *project.source, "--confirm", PHRASE, "--ahead")
    while project.gitloop("review", "a", "--reject", "-m", "Twice", "--yes", code=None).code == -signal.SIGKILL:
        pass
    phase = "rework"
    until_it_ends("resume")
    phase = "land"
    until_it_ends("review", "--approve", "--yes", "--land")
    monkeypatch.undo()
    assert len([*deaths.iterdir()]) >= 50 // ONE_POINT_IN
    project.batch("report")
    assert set(project.states.values()) == {"done"} and project.read("c.txt") == "a a\nb\n"
    assert project.git("worktree", "list").out.count("\n") == 4 and project.json("audit")["ok"]
    forges = Counter(project.git("log", "--format=%s", "--grep=forge").out.splitlines())
    assert max(forges.values()) == 1 and len(forges) == 5
