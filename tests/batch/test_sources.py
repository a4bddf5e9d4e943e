"""From work sources to tasks, with a scripted agent for a scout."""

import json
import os

import pytest

from gitloop.actions.workspace import Workspace
from gitloop.batch.model import NEEDS_SCOUT, Options, Question, Sources
from gitloop.batch.sources.gather import gather
from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.limits import BATCH_TASKS
from tests.support.flows import AGENT
from tests.support.sandbox import Repo

PLAN = "docs/superpowers/plans/2026-08-21-auth.md"
SCRIPT = r"""
cat > "$HOME/prompt-$GITLOOP_ITEM"
echo "$GITLOOP_STAGE:$GITLOOP_ITEM" >> "$HOME/calls"
. "$HOME/$GITLOOP_STAGE.sh"
"""
FOUND = {"id": "x", "filesToTouch": ["src/found.py"], "difficulty": "low", "prompt": "Edit found()."}


def step(title, *files, text=""):
    listed = "**Files:**\n" + "".join(f"- {line}\n" for line in files) if files else ""
    return title, f"{listed}\n{text}\n\n- [ ] **Step 1: Do it**\n\nRun: `pytest -q`\nExpected: PASS\n"


def plan(*steps, head=""):
    tasks = "\n".join(f"### Task {n}: {title}\n\n{body}" for n, (title, body) in enumerate(steps, 1))
    return f"# Auth Implementation Plan\n\n**Goal:** Let people in.\n\n{head}\n\n{tasks}"


APP, LIB = step("App", "Modify: `src/app.py`"), step("Lib", "Modify: `src/lib.py`")


class Project(Repo):
    @property
    def home(self):
        return self.sandbox.root / "home"

    @property
    def calls(self):
        path = self.home / "calls"
        return sorted(path.read_text().split()) if path.exists() else []

    def answers(self, *tasks, stage="scout", first=":"):
        (self.home / f"{stage}.sh").write_text(f"{first}\ncat <<'END'\n{json.dumps({'tasks': tasks})}\nEND\n")

    def item(self, name, front="", body="# A title\n\nDo the thing.\n"):
        self.write(f"docs/specs/{name}/requirements.md", f"---\n{front}\n---\n{body}")

    def listing(self, *tasks):
        (self.home / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
        return [str(self.home / "tasks.yaml")]

    def gather(self, **given):
        options = Options(**{key: given.pop(key) for key in [*given] if key in Options.__dataclass_fields__})
        with Repository.discover() as repo:
            self.got = gather(Workspace(repo), Sources(**{key: tuple(value) for key, value in given.items()}), options)
        self.notes = "\n".join(self.got.notes)
        return {task.id: task for task in self.got.tasks}

    def refusal(self, **given):
        with pytest.raises(GitloopError) as caught:
            self.gather(**given)
        return caught.value.finding


@pytest.fixture
def project(sandbox, monkeypatch):
    files = {"src/lib.py": "def parse_header(): ...\n"}
    made = Project(sandbox, sandbox.governed(config=f"agent: {json.dumps(AGENT)}", files=files, hooks=False).path)
    (made.home / "agent.sh").write_text(SCRIPT)
    made.answers(FOUND)
    for name in {*os.environ} - {*sandbox.env, "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(made.path)
    return made


def test_a_task_file_is_read_as_written(project):
    text = (
        'tasks:\n  - {id: "#42", Title: Parser, kind: Fix, filesToTouch: [src/, "app/[id]/*.ts"], symbols: head,\n'
        "     declaredBlockers: [7], difficulty: HIGH, blastRadius: unsure, goal: npm test, prompt: no,\n"
        "     questions: [{text: Which, recommended: This}]}\n  - id: 1.10\n"
    )
    project.write("t.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    full, bare = project.gather(task_files=["t.yaml", "./t.yaml"]).values()
    assert (full.id, full.title, full.kind, full.files) == ("42", "Parser", "fix", ("src/", "app/[id]/*.ts"))
    assert (full.symbols, full.blockers, full.difficulty, full.blast_radius) == (("head",), ("7",), "high", "unsure")
    assert (full.goal, full.imported_goal, full.prompt) == (("npm test",), False, "no")
    assert full.questions == (Question("Which", "This"),)
    assert (bare.id, bare.files, bare.goal, bare.notes) == ("1.10", (), (), (NEEDS_SCOUT,))


def test_a_bad_task_file_is_refused_at_its_line(project):
    paths = ("../x", "/etc/x", "./x", "a//b", "a\\b", ".git/config", "")
    for row, rule in {
        **{json.dumps({"id": "b", "filesToTouch": [path]}): "bad-value" for path in paths},
        json.dumps({"id": "b", "filesToTouch": ["{a,b}" * 10]}): "too-large",
        "{id: A}": "bad-value",
        "{id: a b}": "bad-item-id",
        "{title: x}": "missing-key",
        "{id: b, files: [x]}": "unknown-key",
        "{id: b, goal: ['']}": "bad-value",
        "{id: b, questions: [{text: x}]}": "missing-key",
    }.items():
        project.write("t.yaml", f"tasks:\n- id: a\n- {row}\n")
        finding = project.refusal(task_files=["t.yaml"])
        assert (finding.rule, finding.path, finding.line) == (rule, "t.yaml", 3), row
    assert project.refusal(task_files=["absent.yaml"]).rule == project.refusal(task_files=["src"]).rule == "unreadable"
    many = project.listing(*({"id": f"t{n}"} for n in range(BATCH_TASKS + 1)))
    assert project.refusal(task_files=many).rule == "too-large"


def test_items_and_a_plan_keep_their_routes_and_a_dry_run_writes_nothing(project):
    project.item("42")
    project.item("43", "filesToTouch: [src/x.py]\ngoal: make x")
    project.write(PLAN, plan(step("App, for #42", "Modify: `src/app.py`"), LIB))
    before = {path for path in project.path.rglob("*") if "cache" not in path.parts and path.name != "gitloop"}
    tasks = project.gather(items=["#42", "43"], plans=[PLAN])
    assert [(name, task.source) for name, task in tasks.items()] == [
        ("42", "refs"), ("43", "refs"), ("T1", "plan"), ("T2", "plan"),
    ]  # fmt: skip
    assert [task.route for task in tasks.values()] == ["scout", "refs", "plan", "plan"]
    assert f"may be the same work as {tasks['T1'].origin}" in tasks["42"].notes[0]
    assert (tasks["42"].title, tasks["43"].imported_goal) == ("A title", True)
    assert "Do the thing." in tasks["42"].prompt
    assert project.calls == []
    assert before == {path for path in project.path.rglob("*") if "cache" not in path.parts and path.name != "gitloop"}


def test_containers_expand_and_one_item_is_one_task(project):
    project.item("a", "Labels: [Bug, ui]\nmilestone: 1.10\ndeclaredBlockers: b")
    project.item("b", "label: bug\nepic: AUTH")
    project.item("c", "milestone: 1.1")
    project.item("torn", "labels: [bug")
    listed = project.listing({"id": "A", "filesToTouch": ["x"], "prompt": "Mind the gap."})
    tasks = project.gather(items=["B"], labels=["BUG"], milestones=["1.10"], epics=["auth"], task_files=listed)
    assert [*tasks] == ["b", "a"]
    assert (tasks["a"].files, tasks["a"].blockers, tasks["a"].title) == (("x",), ("b",), "A title")
    assert "Mind the gap." in tasks["a"].prompt and "Do the thing." in tasks["a"].prompt
    assert "--epic auth has one item" in project.notes and "torn is not searched" in project.notes


def test_a_source_that_gives_nothing_stops_the_batch_and_is_named(project):
    project.item("a", "milestone: three")
    project.write(PLAN, plan(APP))
    project.answers(stage="split")
    for named, source in {
        "--milestone tree": {"milestones": ["tree"]},
        "--label x": {"labels": ["x"]},
        "--epic x": {"epics": ["x"]},
        "--plan no/*.md": {"plans": ["no/*.md"]},
        f"--plan {PLAN}#no": {"plans": [f"{PLAN}#no"]},
        "--tasks": {"task_files": project.listing()},
        "an empty --goal": {"goals": [" "]},
        "--goal hello": {"goals": ["hello"]},
    }.items():
        finding = project.refusal(items=["a"], scout=True, **source)
        assert finding.rule == "empty-source" and finding.message.startswith(named)
    assert project.calls == ["split:goal-1"]
    assert (project.refusal().rule, project.refusal(items=["b"]).rule) == ("usage", "unknown-item")


def test_a_landed_item_is_left_out_and_met_and_a_started_one_restarts(project):
    project.git("switch", "-qc", "fix")
    project.write("src/lib.py", "mended\n")
    landed = project.signoff()
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "fix")
    project.gitloop("start", "login")
    project.git("switch", "-q", "main")
    project.git("branch", "-qd", "work/login")
    listed = project.listing({"id": "a", "declaredBlockers": [landed, "elsewhere"]})
    tasks = project.gather(items=[landed, "login"], task_files=listed)
    assert [*tasks] == ["login", "a"] and tasks["a"].blockers == ("elsewhere",)
    assert f"{landed} is left out: it has landed on main" in project.notes
    assert "it is on pdlc-work-item-loop, and restarts as a task" in tasks["login"].notes
    assert project.refusal(items=[landed]).rule == "empty-source"


def test_a_fresh_plan_needs_no_scout(project):
    new, later = step("New", "Create: `src/new/a.py`"), step("Later", "Modify: `src/new/a.py`")
    project.write(PLAN, plan(new, later, head=f"Base: {project.head()}"))
    tasks = project.gather(plans=["docs/**/*.md", PLAN], task_files=project.listing({**FOUND, "id": "t2"}), scout=True)
    assert [*tasks] == ["t2", "T1", "T3"] and project.calls == []
    task = tasks["T3"]
    assert (task.route, task.files, task.stale, task.notes) == ("plan", ("src/new/a.py",), "", ())
    assert (task.follows, task.synthetic, task.origin) == (("T1",), "declined-filing", f"{PLAN}#task-2-later")
    assert (task.goal, task.imported_goal) == (("pytest -q",), True)
    assert "Let people in." in task.prompt and "Step 1: Do it" in task.prompt


def test_only_the_task_whose_path_is_gone_is_stale_and_scouted(project):
    project.write(PLAN, plan(step("Old", "Modify: `src/lib.py`"), step("New", "Modify: `src/never.py`")))
    project.commit()
    gone = f"src/lib.py has gone since {project.head()[:12]}"
    project.git("rm", "-q", "src/lib.py")
    project.commit()
    stale, fresh = project.gather(plans=[PLAN], scout=True).values()
    assert (stale.stale, stale.route, stale.files) == (gone, "scout", ("src/found.py",))
    assert (fresh.route, fresh.files, fresh.notes) == ("plan", ("src/never.py",), ("new: src/never.py",))
    assert project.calls == ["scout:T1"] and gone in (project.home / "prompt-T1").read_text()


@pytest.mark.parametrize("stamp", ["stated", "committed", "unknown"])
def test_a_path_that_changed_since_the_stamp_is_stale(project, stamp):
    head = {"stated": f"Base: {project.head()}", "committed": "", "unknown": f"Base: {'ab12' * 10}"}[stamp]
    project.write(PLAN, plan(APP, LIB, head=head))
    if stamp != "stated":
        project.commit()
    project.write("src/app.py", "moved on\n")
    project.commit()
    stale, fresh = project.gather(plans=[PLAN]).values()
    assert stale.stale.startswith("src/app.py has changed since") and not stale.files and NEEDS_SCOUT in stale.notes
    assert (fresh.stale, fresh.files, len(fresh.notes)) == ("", ("src/lib.py",), stamp == "unknown")


def test_each_gap_in_a_slice_degrades_in_its_own_way(project):
    searched, unfound = step("Search", text="Mend `parse_header`."), step("Lost", text="Mend `no_such_name`.")
    vague = step("Wide", "Modify: `src/app.py`", "Modify: various files as needed")
    project.write(PLAN, plan(searched, unfound, vague, ("No goal", "**Files:**\n- Modify: `src/app.py`\n")))
    tasks = project.gather(plans=[PLAN], scout=True)
    assert (tasks["T1"].route, tasks["T1"].files) == ("scout", ("src/found.py",))
    assert project.calls == ["scout:T1", "scout:T2", "scout:T3"]
    assert ["src/lib.py" in (project.home / f"prompt-T{n}").read_text() for n in (1, 2)] == [True, False]
    assert (tasks["T4"].route, tasks["T4"].goal) == ("plan", ())


def test_ticked_and_unchosen_slices_are_left_out_and_the_order_holds(project):
    ticked = ("Done", APP[1].replace("[ ]", "[x]"))
    project.write(PLAN, plan(APP, ticked, ("Last", APP[1])))
    tasks = project.gather(plans=[PLAN])
    assert [(task.origin.partition("#")[2], task.follows) for task in tasks.values()] == [
        ("task-1-app", ()), ("task-3-last", ("T1",)),
    ]  # fmt: skip
    assert f"ticked in {PLAN}: task-2-done" in project.notes
    project.write(PLAN, plan(APP, ("Last", APP[1])))
    (last,) = project.gather(plans=[f"{PLAN}#Task-2-Last"]).values()
    assert last.follows == () and f"comes after {PLAN}#task-1-app, which is not in this run" in last.notes


def test_a_prompt_holds_the_specs_that_a_worktree_would_lack(project):
    project.write("specs/1/spec.md", "Committed words.\n")
    project.commit()
    project.write("specs/1/plan.md", "Fresh words.\n")
    project.write("specs/1/tasks.md", "# Tasks\n\n## Phase 1: Setup\n\n- [ ] T001 Update src/app.py\n")
    prompt = project.gather(plans=["specs/1/tasks.md"])["T1"].prompt
    assert "Fresh words." in prompt and "Read specs/1/spec.md too." in prompt and "Committed" not in prompt


def test_an_items_plan_is_looked_for_in_order(project):
    project.item("42")
    project.write("AGENTS.md", "Plans are in `notes/`, and older plans in `attic/`.\n")
    assert project.gather(items=["42"])["42"].notes == (NEEDS_SCOUT,)
    assert "AGENTS.md puts plans at attic/, where there is nothing" in project.notes
    for number, path in enumerate(["notes/a.md", "docs/superpowers/specs/a-design.md", PLAN]):
        project.write(
            path, plan(step("Other 42", "Create: `src/no.py`"), step("Fix #42", f"Create: `src/{number}.py`"))
        )
        task = project.gather(items=["42"])["42"]
        assert (task.route, task.files, task.origin) == ("plan", (f"src/{number}.py",), f"{path}#task-2-fix-42")
    project.write("docs/specs/42/tasks.md", "# Tasks: 42\n\n## Task list\n\n- [ ] Edit `src/lib.py`\n")
    task = project.gather(items=["42"])["42"]
    assert (task.route, task.files) == ("refs", ("src/lib.py",))


def test_several_plans_are_a_question_and_under_automode_an_assumption_or_a_scout(project):
    other = "docs/superpowers/plans/2026-09-01-login.md"
    project.item("login")
    project.write(PLAN, plan(step("Add a login form", "Modify: `src/app.py`")))
    project.write(other, plan(APP, LIB))
    task = project.gather(items=["login"])["login"]
    assert not task.files and f"{other}, {PLAN}" in task.questions[0].text
    task = project.gather(items=["login"], automode=True)["login"]
    assert task.files == ("src/app.py", "src/lib.py") and task.notes[-1].startswith("assumption")
    assert [task.prompt.count(words) for words in ("Let people in.", "Task 1: App", "Task 2: Lib")] == [1, 1, 1]
    project.write(PLAN, plan(step("Mend #login", "Modify: `src/app.py`")))
    task = project.gather(items=["login"], automode=True, scout=True)["login"]
    assert (task.route, task.questions) == ("scout", ())


@pytest.mark.parametrize("automode", [False, True])
def test_a_goal_is_split_by_the_agent(project, automode):
    goal, question = "add auth, fix the parser", {"text": "One task or two?", "recommended": "One"}
    (whole,) = project.gather(goals=[goal]).values()
    assert (whole.id, whole.origin, whole.notes, project.calls) == ("T1", goal, (NEEDS_SCOUT,), [])
    auth = {"id": "T2", "title": "Auth", "fragment": "add auth", "filesToTouch": ["a.py"], "questions": [question]}
    project.answers(auth, {"id": "b", "title": "Parser", "declaredBlockers": ["T2"]}, stage="split")
    first, second = project.gather(goals=[goal], scout=True, automode=automode).values()
    assert (first.origin, first.questions) == ("add auth", (Question(**question),))
    assert (second.blockers, second.files) == (("T1",), ("src/found.py",)) and goal in second.prompt
    assert first.synthetic == ("automode-freeform" if automode else "declined-filing")
    assert ("assumption" in project.notes) == automode
    assert (project.calls, project.got.tokens, project.got.goals) == (["scout:T2", "split:goal-1"], 100_000, (goal,))


def test_rescout_supersedes_a_plan_and_shows_where_they_disagree(project):
    project.write(PLAN, plan(APP))
    assert NEEDS_SCOUT in project.gather(plans=[PLAN], rescout=True)["T1"].notes
    task = project.gather(plans=[PLAN], rescout=True, scout=True)["T1"]
    assert (task.route, task.files) == ("scout", ("src/found.py",)) and "Edit found()." in task.prompt
    assert {"the scout disagrees: it adds src/found.py", "the scout disagrees: it leaves out src/app.py"} <= {
        *task.notes
    }
    assert "Let people in." in (project.home / "prompt-T1").read_text()


def test_scouts_keep_to_the_width_and_their_tokens_are_counted(project):
    envelope = {"result": json.dumps({"tasks": [{**FOUND, "goal": ["make"]}]}), "usage": {"output_tokens": 7}}
    (project.home / "scout.sh").write_text(
        'cd; touch "in-$GITLOOP_ITEM"; ls in-* | wc -l >> crowd\n'
        'until [ "$(wc -l < crowd)" -ge 2 ]; do sleep 0.01; done\n'
        f"rm \"in-$GITLOOP_ITEM\"; printf '%s' '{json.dumps(envelope)}'\n"
    )
    listed = project.listing({"id": "a", "goal": "mine", "difficulty": "high"}, *({"id": name} for name in "bcde"))
    tasks = project.gather(task_files=listed, scout=True, width=2)
    assert max(map(int, (project.home / "crowd").read_text().split())) == 2 and project.got.tokens == 35
    assert (tasks["a"].goal, tasks["a"].imported_goal, tasks["a"].difficulty) == (("mine",), False, "high")
    assert (tasks["b"].goal, tasks["b"].imported_goal, tasks["b"].difficulty) == (("make",), True, "low")


@pytest.mark.parametrize(
    ("first", "found", "rule", "calls"),
    [
        ("exit 3", [FOUND], "agent-unavailable", 1),
        ("echo x >> src/app.py", [FOUND], "scout-wrote", 1),
        ("echo x >> draft.txt", [FOUND], "scout-wrote", 1),
        ("git commit -q --allow-empty -m x", [FOUND], "scout-wrote", 1),
        (":", [{"id": "x"}], "bad-answer", 2),
        (":", [{"id": "x", "filesToTouch": ["../x"]}], "bad-answer", 2),
        (":", [], "bad-answer", 2),
    ],
)
def test_a_scout_that_goes_wrong_stops_the_batch(project, first, found, rule, calls):
    project.write("draft.txt", "mine\n")
    project.answers(*found, first=first)
    finding = project.refusal(task_files=project.listing({"id": "alpha"}, {"id": "beta"}), scout=True, width=1)
    assert finding.rule == rule and "the scout of alpha" in finding.message
    assert project.calls == ["scout:alpha"] * calls and project.read("draft.txt").startswith("mine\n")


def test_the_battle_plan_takes_a_plan_from_a_subfolder(project):
    project.write(PLAN, plan(APP, step("Unknown")))
    first, second = project.json("batch", "plan", "--plan", f"../{PLAN}", cwd="src", code=0)["tasks"]
    assert (first["id"], first["files"]) == ("T1", ["src/app.py"]) and NEEDS_SCOUT in second["notes"]


def test_a_plan_in_a_monorepos_project_starts_its_paths_there(project):
    project.write("apps/web/package.json", "{}")
    project.write("apps/web/src/app.py", "")
    project.commit()
    project.write("apps/web/specs/1/tasks.md", "- [ ] T001 Edit src/app.py, src/new.py, src/lib.py and package.json\n")
    [task] = project.gather(plans=["apps/web/specs/1/tasks.md"]).values()
    assert task.files == ("apps/web/src/app.py", "apps/web/src/new.py", "src/lib.py", "apps/web/package.json")


def test_a_task_master_file_plans_one_tag_and_names_the_rest(project):
    main = [
        {"id": 1, "title": "Frame", "status": "done"},
        {"id": 2, "title": "Latch", "dependencies": [1, 3, 4], "details": "Edit src/lib.py"},
        {"id": 3, "title": "Door", "status": "in-progress"},
        {"id": 4, "title": "Paint", "status": "deferred"},
    ]
    path = ".taskmaster/tasks/tasks.json"
    project.write(path, json.dumps({"master": {"tasks": main}, "next": {"tasks": [{"id": 1, "title": "Roof"}]}}))
    latch, door = project.gather(plans=[path]).values()
    assert (latch.files, latch.blockers, latch.follows) == (("src/lib.py",), (door.id,), ())
    assert f"comes after {path}#4, which is not in this run" in latch.notes
    assert "its status is in-progress" in door.notes
    for words in (f"closed in {path}: 1", f"deferred in {path}: 4", f"--plan {path}#next"):
        assert words in project.notes
    assert [task.title for task in project.gather(plans=[f"{path}#next"]).values()] == ["Roof"]
    assert project.refusal(task_files=[path]).hint == f"give it as `--plan {path}`"


def test_closed_issues_do_not_count_towards_a_batchs_limit(project):
    rows = [{"id": f"a-{n}", "title": "x", "status": "closed" if n else "open"} for n in range(BATCH_TASKS + 2)]
    project.write(".beads/issues.jsonl", "\n".join(map(json.dumps, rows)))
    assert [*project.gather(plans=[".beads/issues.jsonl"])] == ["T1"]
    assert project.notes.endswith(f"a-20 and {BATCH_TASKS + 1 - 20} more")


def test_a_glob_past_a_limit_sends_its_task_to_a_scout(project):
    project.write("tasks.md", f"\n- [ ] T001 Edit src/{'{a,b}' * 11}.py\n")
    [task] = project.gather(plans=["tasks.md"]).values()
    assert not task.files and "line 2: `src/{a,b}" in task.notes[1] and "past the limit" in task.notes[1]
