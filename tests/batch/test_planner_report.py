"""The battle plan as a person and a program read it."""

import re
from pathlib import Path

from gitloop.batch.model import Question, Source, SyntheticReason
from gitloop.report.battle_plan import battle_plan_json
from gitloop.report.text import lines
from tests.support.planning import plan, shown, task

PARSER = {"symbols": ("parseHeader",), "blast_radius": "high", "goal": ("npm test",)}
SLICE = {"route": Source.PLAN, "origin": "docs/plan.md#task-2"}
FLAG = Question("Keep the old BOM behaviour behind a flag?", "no")
TASKS = (
    task(
        "42", "src/parser.ts", "src/lexer.ts", title="parser rewrite", difficulty="high", route=Source.SCOUT, **PARSER
    ),
    task("43", "src/parser.ts", title="BOM fix", difficulty="medium", questions=(FLAG,), **SLICE, **PARSER),
    task("51", "README.md", title="docs typo", goal=("npm run lint",)),
)


def test_the_plan_is_the_one_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/reference/batch-planning.md").read_text()
    assert shown(plan(*TASKS)) == re.findall(r"(?ms)^```\n(BATTLE PLAN.*?)\n```", page)[0]


def test_columns_line_up_as_the_titles_are_shown():
    titles = {"a": "red \x1b[31m", "b": "a\ttab", "c": "plain", "d": "日本語", "e": "cafe\u0301"}
    text = lines(shown(plan(*(task(name, title=title) for name, title in titles.items()))).split("\n"))
    rows = text.replace("日本語", "123456").replace("\u0301", "").splitlines()
    assert [row.index("Haiku") for row in rows if "Haiku" in row] == [len(r"    #a red \x1b[31m   ")] * 5


def test_the_json_has_tasks_edges_groups_and_notes():
    data = battle_plan_json(plan(*TASKS))
    assert data.pop("tasks")[2] == {
        "id": "43",
        "title": "BOM fix",
        "route": "plan",
        "files": ["src/parser.ts"],
        "tier": "sonnet",
        "depth": "full",
        "wave": 2,
        "worktree": "wt-43",
        "notes": [],
    }
    assert data == {
        "ahead": False,
        "reviews": {"withAhead": 1, "withoutAhead": 2},
        "edges": [{"from": "42", "to": "43", "grade": "hard", "reason": "hard overlap, src/parser.ts:parseHeader"}],
        "groups": [{"topology": "split", "tasks": ["42", "43"]}, {"topology": "split", "tasks": ["51"]}],
        "notes": [],
    }


def test_a_free_form_split_is_always_shown_and_is_an_assumption_under_automode():
    one = task(
        "T1", title="add auth", source=Source.FREE_FORM, origin="auth", synthetic=SyntheticReason.DECLINED_FILING
    )
    assert '  free-form split — "do auth"\n    T1  add auth   ← "auth"\n' in shown(plan(one, goals=("do auth",)))
    record = shown(plan(one, goals=("do auth",), automode=True))
    assert "  assumptions\n    free-form split assumed (automode, unreviewed) — 1 task from 1 goal:\n" in record


def test_automode_is_a_record_and_commits_only_with_afk():
    record = shown(plan(*TASKS, automode=True))
    assert "commit: nothing" in record and "recommended answers are taken" in record
    assert "yes, forge them" not in record
    record = shown(plan(*TASKS, automode=True, afk=True))
    assert "`afk` may land #42, after" in record and "commits on a branch for #42, #51, #43" in record


def test_no_file_goal_or_stale_slice_is_cut_short():
    files, goal = [f"src/module_{n}.py" for n in range(300)], "make " + "target " * 300 + "end"
    text = shown(plan(task("1", *files, goal=("true", goal), stale="src/old.py is gone")))
    assert all(part in text for part in (*files, goal, "stale:  #1 — src/old.py is gone"))
