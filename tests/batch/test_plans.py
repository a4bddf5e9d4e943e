"""Plans in Markdown."""

import re
from pathlib import Path

import pytest

from gitloop.batch.sources.plan_files import slices as markdown_plans
from gitloop.errors import InputError
from gitloop.limits import BATCH_TASKS
from gitloop.markdown.path_resolver import PathResolver

CORPUS = Path(__file__).parents[3] / "shared/data/plans"
PLAN = """\
# Lockout plan

**Base:** `0a1b2c3d`

Keep the store in memory.

### Task 1: Count failures

**Files:**
- Create: `src/count.py`
- Modify: `src/login.py:12-40` (beside `src/other.py`)
- Read: `src/store.py`

- [x] **Step 1: Run the test**

Run: `pytest -k red`
Expected: FAIL with a missing name

````markdown
### Task 9: An example
```
````

- [x] **Step 2: Write `count_failures()`**

Run: `pytest -k count | tail -3`
Expected: 3 passed, 0 failed

### Task 2b: Describe it

**Files:** `docs/lockout.md` (NEW)

**Interfaces:**
- Consumes: the counter of Task 1

- [ ] Write the page

Run:

```sh
make docs
make links
```

## Task Dependency Graph
"""


def parse_plan(data, path, tree=()):
    return markdown_plans.parse_plan(data, path, PathResolver(tree, path))


def slices(text, path="tasks.md", tree=()):
    return parse_plan(text.encode(), path, tree).slices


def task(body):
    return slices(f"### Task 1: Do it\n\n{body}\n")[0]


def follows(text):
    return {one.key: " ".join(one.follows) for one in slices(text)}


def test_a_superpowers_plan():
    plan = parse_plan(PLAN.encode(), "plan.md")
    first, second = plan.slices
    assert (plan.dialect, plan.base, plan.notes) == ("superpowers", "0a1b2c3d", ())
    assert (first.key, first.slug, first.line, first.done) == ("1", "task-1-count-failures", 7, True)
    assert (first.files, first.vague) == (("src/count.py", "src/login.py"), "")
    assert (first.goal, first.symbols, first.blast_radius) == (("pytest -k count",), ("count_failures",), "high")
    assert (second.key, second.done, second.depends_on, second.follows) == ("2b", False, ("1",), ("1",))
    assert (second.goal, second.files) == (("make docs && make links",), ("docs/lockout.md",))
    assert (second.kind, second.difficulty, second.blast_radius) == ("docs", "low", "low")
    assert "Keep the store in memory." in second.text
    assert "Count failures" not in second.text
    assert "Dependency Graph" not in second.text


def test_a_byte_order_mark_line_ends_and_letter_case_change_nothing():
    assert slices("\ufeff" + PLAN.replace("\n", "\r\n")) == slices(PLAN)
    shouted = PLAN
    for word in ("Task", "Files", "Create", "Read", "Run", "Expected", "Consumes", "[x]"):
        shouted = shouted.replace(word, word.upper())
    facts = [[(s.key, s.done, s.files, s.goal, s.depends_on) for s in slices(t)] for t in (PLAN, shouted)]
    assert facts[0] == facts[1]


@pytest.mark.parametrize(
    ("entry", "files", "vague"),
    [
        ("Modify: `a/b.py:411,419-421`, `c/d.py`", "a/b.py c/d.py", ""),
        ("Modify: `./a/`; Test `t/*.py` — like `x/y.py`", "a/ t/*.py", ""),
        ("Modify: `app/(shop)/[id]/page.tsx`", "app/(shop)/[id]/page.tsx", ""),
        ("Modify: `README.md`", "README.md", ""),
        ("Изменить: a/b.py", "a/b.py", ""),
        ("Modify: `package.json`\n- Read: `web/package.json`", "package.json", ""),
        ("Create: `a/View.xaml(+.cs)`", "a/View.*", ""),
        ("Verify unchanged: `a/b.py`", "", ""),
        ("Modify: `a/b.py`, `c.py`", "a/b.py **/c.py", ""),
        ("Create: `tax.py`", "tax.py", ""),
        ("Modify: `a/View.xaml` + `.xaml.cs`", "a/View.*", ""),
        ("Modify: `a/View.xaml` (+ .cs)", "a/View.*", ""),
        ("Modify: `a/b.py` + `.gitignore`", "a/b.py **/.gitignore", ""),
        ("Modify: `a/b.py` and all callers", "a/b.py", "open-ended"),
        ("Modify: various files", "", "names no path"),
        ("Create: `a/<name>.py`", "", "placeholder"),
        ("Modify: `a/b.py`\n\n```sh\ngit add a/b.py a/c.py\n```", "a/b.py a/c.py", ""),
        ("Modify: `a/b.py`, `c.py`\n\n```sh\ngit add a/b.py d/c.py\n```", "a/b.py d/c.py", ""),
        *[
            (f"Modify: `{path}`", "", "outside")
            for path in ("/etc/a.ini", "~/a.md", "a/../../b.py", "C:\\a\\b.py", "a/.GIT/config", "{..,a}/b.py")
        ],
    ],
)
def test_file_entries(entry, files, vague):
    one = task(f"**Files:**\n- {entry}")
    assert (" ".join(one.files), bool(one.vague)) == (files, bool(vague))
    assert vague in one.vague


TREE = ("README.md", "package.json", "src/door.py", "src/ui/index.ts", "src/api/index.ts", "specs/1/contracts/a.md")


@pytest.mark.parametrize(
    ("text", "files", "vague"),
    [
        ("Test the hinge in tests/test_hinge.py", "tests/test_hinge.py", ""),
        ("蝶番\n  - `src/hinge.py`を作成し、door.pyから呼ぶ", "src/hinge.py src/door.py", ""),
        ("Crear fechas.py en src/util/", "src/util/fechas.py", ""),
        ("Write `hinge.py`", "**/hinge.py", ""),
        ("Export it from index.ts", "**/index.ts", ""),
        ("Add src/ui/door.ts, and export it from index.ts", "src/ui/door.ts src/ui/index.ts", ""),
        ("Update the README and/or src/ui", "README.md src/ui/", ""),
        ("Mend /src/door.py, which serves /face.png from ~/.cache/a.json", "src/door.py", ""),
        ("Put the rules of data-model.md and contracts/a.md into src/door.py", "src/door.py", ""),
        ("Mend src/door.py like src/ui/index.ts, to read a file (e.g. in.csv)", "src/door.py", ""),
        ("Verify the swing in tests/test_door.py", "tests/test_door.py", ""),
        ("Follow quickstart.md", "", ""),
        ("Run the linter on src/", "src/", "checks its paths"),
        ("Mend src/door.py and all callers", "src/door.py", "open-ended"),
        ("Add src/door.py and src/<name>.py", "src/door.py", "placeholder"),
        ("Write `scripts()`, which reads package.json", "package.json", "names a function"),
        ("Build the server\n  - Add express to package.json", "package.json", "in passing"),
        ("Add express to package.json", "package.json", ""),
    ],
)
def test_the_files_of_a_task_in_prose(text, files, vague):
    [one] = slices(f"- [ ] T001 {text}\n", "specs/1/tasks.md", TREE)
    assert (" ".join(one.files), bool(one.vague)) == (files, bool(vague))
    assert vague in one.vague


def test_a_bare_name_is_the_file_that_another_task_places():
    found = slices("- [ ] T001 Add a test to hinge.py\n- [ ] T002 Write src/parts/hinge.py\n", tree=TREE)
    assert [one.files for one in found] == [("src/parts/hinge.py",)] * 2


@pytest.mark.parametrize(
    "line",
    [
        "-[ ] T002 Paint",
        "[ ] T002 Paint",
        "- T002 Paint",
        "| T002 | Paint |",
        "- Task 2: Paint",
        "    - [ ] T002 Paint",
    ],
)
def test_what_looks_like_a_task_and_is_none_is_named(line):
    text = f"- [ ] T001 Hang\n\n## More\n\n{line}\n\n## Order\n\n- T001 comes first\n\n```\n[ ] T009 No\n```\n"
    [note] = parse_plan(text.encode(), "tasks.md").notes
    assert note.startswith("tasks.md, line 5: not read as a task")


def test_a_task_without_a_list_has_its_groups():
    text = "## A\n\nFiles: `a/b.py`\n\n### Task 1: x\n\n## B\n\nBe brief.\n\n### Task 2: y\n\n## C\n\n- [ ] Stray\n"
    plan = parse_plan(text.encode(), "p.md")
    assert [one.files for one in plan.slices] == [("a/b.py",), ()]
    assert ["Be brief." in one.text for one in plan.slices] == [False, True]
    assert plan.notes == ("p.md, line 15: open boxes outside every numbered task are left out (1)",)


@pytest.mark.parametrize(
    "body",
    [
        "Run: `make`\nExpected: a compile error",
        "Run: `make` → FAIL",
        "- [ ] Step 2: Run it to verify it fails\n\nRun: `make`",
        "Run: `grep -r old src`\nExpected: no matches",
        "Run: `git commit -m done`",
        "Run:\n```sh\nfor a in b; do\n  make\ndone\n```",
    ],
)
def test_what_is_no_goal(body):
    assert task(body).goal == ()


def test_stated_dependencies():
    fields = ["None", "Task 1", "None (can run in parallel with Task 1-2)", "Tasks 1\u20133", "2, 4 and 9"]
    text = "".join(f"## Task {n}: x\n\n**Depends on:** {field}\n\n" for n, field in enumerate(fields, 1))
    plan = parse_plan(text.encode(), "p.md")
    assert [" ".join(one.depends_on) for one in plan.slices] == ["", "1", "", "1 2 3", "2 4"]
    assert follows(text) == {"1": "", "2": "1", "3": "", "4": "2 3", "5": "4"}
    assert plan.notes == ("p.md, line 19: task 5 names task 9, which is not in the plan",)


@pytest.mark.parametrize(
    ("head", "before"),
    [
        ("", "1"),
        ("All tasks are independent.", ""),
        ("Not all tasks are independent.", "1"),
        ("## File Structure\n\n- `a/x.py`: a banner\n- `b/y.py`: a footer", ""),
        ("## File Structure\n\n- `a/x.py`: a banner\n- `b/y.py`: imports the banner", "1"),
        ("## File Structure\n\n- `a/x.py`: a banner", "1"),
    ],
)
def test_what_lifts_plan_order(head, before):
    assert follows(f"{head}\n\n## Task 1: x\n\nFiles: `a/x.py`\n\n## Task 2: y\n\nFiles: `b/y.py`\n")["2"] == before


def test_a_spec_kit_list():
    text = """\
# Tasks: Lockout

- [P] tasks = different files

## Phase 1

- [X] T001 [P] [US1] Create the model in src/model.py per docs/model.md
- [ ] T002 [P] Add a view (`src/view.py`).
- [ ] T003 [P] Extend `src/model.py`

## Phase 2

- [ ] T004 [P] Wire up LockoutService and/or Node.js (depends on T002)
- [ ] T-005b Check it
  - **Files**: `tests/test_it.py` (create)
  - **Depends on**: T001, T003
"""
    plan = parse_plan(text.encode(), "tasks.md")
    assert plan.dialect == "spec-kit"
    assert [(one.done, *one.files, *one.depends_on) for one in plan.slices] == [
        (True, "src/model.py"),
        (False, "src/view.py"),
        (False, "src/model.py"),
        (False, "T002"),
        (False, "tests/test_it.py", "T001", "T003"),
    ]
    assert follows(text) == {"T001": "", "T002": "", "T003": "T001", "T004": "T001 T002 T003", "T-005b": "T004"}
    unknown = plan.slices[3]
    assert (unknown.symbols, unknown.difficulty, unknown.blast_radius) == (("LockoutService",), "", "")


def test_two_wide_phases_keep_their_barrier_with_few_edges():
    text = "".join(f"## Phase {p}\n" + "".join(f"- [ ] T{p}{n:03} [P] x\n" for n in range(100)) for p in (1, 2))
    found = slices(text)
    assert sum(len(one.follows) for one in found) < 4000
    assert len(found[100].follows) == 100
    assert {one.follows for one in found[100:]} == {found[100].follows, ("T2000",)}


def test_an_openspec_list():
    text = "## 1. Build\n- [x] 1.1 Edit `a/b.ts`\n  - [ ] 1.1.1 A part\n- [x] 1.2 Send `tools/list`\n- [ ] Tidy\n"
    plan = parse_plan(text.encode(), "tasks.md")
    assert plan.dialect == "openspec"
    assert [(s.key, s.done, *s.files) for s in plan.slices] == [("1.1", False, "a/b.ts"), ("1.2", True), ("L5", False)]


def test_gitloops_own_list():
    text = "# Tasks: a\n\n## Task list\n\n<!--\n- [ ] No\n-->\n- [ ] Fix `a/b.py`; done when `make test` passes\n"
    plan = parse_plan(text.encode(), "tasks.md")
    assert plan.dialect == "gitloop"
    assert [(s.key, s.kind, s.files, s.goal) for s in plan.slices] == [("1", "bug", ("a/b.py",), ("make test",))]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "no tasks"),
        ("# Notes\n\n- [ ] Buy milk\n", 1, "no tasks"),
        ("## Task 1a: x\n\n## Task 1A: y\n", 3, "same number as the task on line 1"),
        ("## Task 1: x\n\n```\n## Task 2: y\n", 3, "never closed"),
        ("".join(f"## Task {n}\n" for n in range(BATCH_TASKS + 1)), BATCH_TASKS + 1, "past the limit"),
    ],
    ids=["empty", "notes", "twice", "fence", "large"],
)
def test_refusals(text, line, message):
    with pytest.raises(InputError, match=message) as caught:
        slices(text, "p.md")
    assert (caught.value.finding.path, caught.value.finding.line) == ("p.md", line)
    assert caught.value.finding.hint


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the real plans in ../shared/data/plans are absent")
@pytest.mark.parametrize(
    ("dialect", "task_line", "share_with_files"),
    [
        ("superpowers", r"#{2,4} (?:Task|Задача) [A-Z]?\d", 0.9),
        ("spec-kit", r"(?: *- \[[ xX]\]|#{3,4}) \W*T-?\d", 0.6),
        ("openspec", r"- \[[ xX]\] ", 0.1),
    ],
    ids=["superpowers", "spec-kit", "openspec"],
)
def test_real_plans_are_cut_at_their_task_lines(dialect, task_line, share_with_files):
    every_slice, refused = [], []
    for path in sorted(CORPUS.glob(f"{dialect}/*.md")):
        text = path.read_text(encoding="utf-8-sig")
        try:
            plan = parse_plan(path.read_bytes(), path.name)
        except InputError as error:
            refused.append(error.finding.message)
            continue
        assert plan.dialect == dialect, path
        assert [one.line for one in plan.slices] == lines_outside_fences(text, task_line), path
        earlier = set()
        for one in plan.slices:
            assert all(Path(file).stem in text for file in one.files), (path, one.key)
            assert earlier.issuperset(one.follows), (path, one.key)
            earlier.add(one.key)
        every_slice += plan.slices
    assert len(refused) <= 1 and all("has the same number as" in message for message in refused)
    assert sum(bool(one.files) for one in every_slice) > share_with_files * len(every_slice)


def lines_outside_fences(text, pattern):
    numbers, fence = [], ""
    for number, line in enumerate(text.split("\n"), start=1):
        if fence:
            if re.fullmatch(f"{fence}`*", line.strip()):
                fence = ""
        elif opening := re.match(r" *(`{3,})[^`]*$", line):
            fence = opening[1]
        elif re.match(pattern, line):
            numbers.append(number)
    return numbers
