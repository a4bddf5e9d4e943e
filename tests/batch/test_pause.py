"""An agent that is unavailable, or has a question, costs its task nothing."""

from tests.support.batches import PHRASE, BatchRepo, task

LIMITED = "if [ -e $HOME/limit ]; then echo 'Usage limit reached' >&2; exit 1; fi; echo {0} > {0}.txt"


def limited(sandbox, **options):
    project = BatchRepo.of(sandbox, *(task(name, does=LIMITED.format(name)) for name in "abc"), **options)
    project.home.joinpath("limit").touch()
    return project


def test_a_limit_pauses_the_run_and_a_plain_resume_goes_on(sandbox):
    project = limited(sandbox, config="notify: ['cat >> $HOME/told']")
    project.start("--max", "1", code=1)
    assert project.calls == ["a/forge/haiku"] and project.reply["spent"] == 0
    assert "Usage limit reached" in project.gitloop("batch", "status").out
    assert project.home.joinpath("told").read_text().count("batch.paused") == 1
    project.home.joinpath("limit").unlink()
    project.be("alice", key=False).batch("resume")
    assert set(project.states.values()) == {"pr-open"} and "paused" not in project.reply
    assert not any(row["promoted"] for row in project.tasks.values())


def test_under_watch_one_task_tries_again_and_the_run_goes_on_by_itself(sandbox):
    project = limited(sandbox)
    with project.live("start", *project.source, "--confirm", PHRASE, "--watch", "--max", "1"):
        project.wait_until(lambda tasks: tasks["b"].get("refusals"))
        project.home.joinpath("limit").unlink()
        project.wait_until(lambda tasks: all(row["head"] for row in tasks.values()))
    said = project.home.joinpath("live.log").read_text()
    assert said.index("trying again in 5 s") < said.index("trying again in 10 s")
    assert project.calls[:2] == ["a/forge/haiku", "b/forge/haiku"]


def test_a_conflict_waits_for_the_agent_too(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    project.write("a.txt", "mine\n")
    project.signoff()
    project.script("rebase", "exit 1", stage="conflict")
    assert project.batch("resume", code=1)["a"]["state"] == "parked"
    project.script("rebase", "echo mine a > a.txt", stage="conflict")
    project.batch("resume")
    assert project.review("--land")["a"]["state"] == "done"


def test_a_question_parks_its_task_until_an_answer_that_needs_no_key(sandbox):
    asks = "if grep -q Blue $HOME/prompt-b; then echo b blue > b.txt; else echo 'QUESTION: Which colour?'; fi"
    project = BatchRepo.of(sandbox, task("a", "a.txt"), task("b", does=asks, declaredBlockers=["a"]), task("c"))
    project.start("--unified")
    said = project.gitloop("batch", "status").out
    assert "| Which colour?" in said and f"gitloop batch retry b --run {project.reply['runId']} -m ANSWER" in said
    assert project.batch("resume")["b"]["held"] == "question" and project.calls.count("b/forge/haiku") == 1
    assert "give it with -m" in project.gitloop("batch", "retry", "b", code=2).err
    project.be("alice", key=False).batch("retry", "b", "-m", "Blue")
    shown = project.be("alice").gitloop("batch", "review", "--approve", "--yes", "--land").err
    assert "Which colour?" in shown and "Blue" in shown and project.read("b.txt") == "b blue\n"
