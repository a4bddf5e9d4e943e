"""A plan is planned again after a batch has landed some of it."""

from tests.support.batches import PHRASE, BatchRepo
from tests.support.sandbox import Repo

PLAN = """\
- [ ] Add a line to `notes.txt`
- [ ] Sign `notes.txt`
- [ ] Sign `notes.txt`
"""


def test_every_clone_leaves_out_what_has_landed_and_only_that(sandbox):
    files = {"tasks.md": PLAN, "other/tasks.md": PLAN, "notes.txt": "first\n"}
    project = BatchRepo.of(sandbox, config="tests: ['true']", files=files)
    for name in ("T1", "T2"):
        project.script(name, f"echo {name} >> notes.txt")
    project.batch("start", "--plan", "tasks.md", "--drop", "T3", "--split", "--confirm", PHRASE)

    def planned(repo, path="tasks.md"):
        reply = repo.json("batch", "plan", "--plan", path, code=0)
        return [(task["title"].split()[0], task["files"]) for task in reply["tasks"]], "\n".join(reply["notes"])

    notes = planned(project)[1]
    assert "has been started as" in notes and "has landed" not in notes, "it only waits for approval"
    project.land("T1", "--squash")
    project.batch("resume")
    project.land("T2")
    project.git("clone", "-q", ".", sandbox.root / "clone")
    clone = Repo(sandbox, sandbox.root / "clone")
    tasks, notes = planned(clone)
    assert tasks == [("Sign", ["notes.txt"])], "and the plan's own changes do not make it stale"
    assert notes.count("is left out: it has landed on") == 2 and project.tasks["T1"]["item"] in notes
    assert len(planned(clone, "other/tasks.md")[0]) == 3

    clone.write("tasks.md", "- [ ] Write `new.txt`\n- [ ] Add a line to `notes.txt`\n")
    assert planned(clone)[0] == [("Write", ["**/new.txt"])]


def test_a_task_that_waits_for_an_answer_is_not_planned_again(sandbox):
    files = {"tasks.md": "- [ ] Add a line to `notes.txt`\n- [ ] Write `new.txt`\n", "notes.txt": "first\n"}
    project = BatchRepo.of(sandbox, config="tests: ['true']", files=files)
    project.script("T1", "echo 'QUESTION: Which line?'")
    tasks = project.batch("start", "--plan", "tasks.md", "--drop", "T2", "--confirm", PHRASE)
    assert tasks["T1"]["held"] == "question"
    again = project.json("batch", "plan", "--plan", "tasks.md", code=0)
    assert [task["title"].split()[0] for task in again["tasks"]] == ["Write"]
    assert "has been started as" in "".join(again["notes"])
