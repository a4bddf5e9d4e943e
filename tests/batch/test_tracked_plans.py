"""Task Master's tasks.json and the issues.jsonl of beads."""

import json

import pytest

from gitloop.batch.sources.plan_files.beads import parse_beads
from gitloop.batch.sources.plan_files.task_master import parse_task_master
from gitloop.errors import InputError
from gitloop.limits import BATCH_TASKS, DATA_BYTES
from gitloop.markdown.path_resolver import PathResolver

TASKS = [
    {"id": 1, "title": "Frame", "status": "Ｄone.", "subtasks": [{"id": 1, "title": "Sand", "status": "pending"}]},
    {
        "id": 2,
        "title": "Door",
        "details": "Write `src/door.py`.\n\n```py\nopen('data/in.csv')\n```",
        "testStrategy": None,
        "dependencies": ["1", 7],
        "subtasks": [
            {"id": 1, "title": "Hinge in src/hinge.py", "status": "done"},
            {"id": 2, "title": "Latch", "description": "In src/latch.py", "dependencies": [1, "3.1"]},
        ],
    },
    {"id": 3, "title": "Paint", "status": "cancelled"},
]


def read(parse, text):
    return parse(text.encode(), "p", PathResolver([], "p"))


def issue(key, *links, **more):
    dependencies = [{"depends_on_id": other, "type": kind} for kind, other in links]
    return json.dumps({"id": key, "title": key, "status": "open", "dependencies": dependencies, **more}) + "\n"


def needs(*issues):
    plan = read(parse_beads, "".join(issues))
    return {one.key: set(one.depends_on) for one in plan.slices if not (one.done or one.left_out)}


@pytest.mark.parametrize("whole", [{"master": {"tasks": TASKS}}, {"a": TASKS}, {"tasks": TASKS, "meta": {}}, TASKS])
def test_task_master_in_each_of_its_forms(whole):
    plan = read(parse_task_master, json.dumps(whole, indent=2))
    frame, door, paint = plan.slices
    assert (frame.done, door.done, paint.done) == (True, False, True)
    assert (door.files, door.depends_on, door.follows) == (("src/door.py", "src/latch.py"), ("1", "3"), ())
    assert door.notes == ("it depends on 7, which is not in p",)
    assert "In src/latch.py" in door.text and "Hinge" not in door.text
    assert plan.notes == ("p: left out with their open subtasks, as they are closed: 1",)


def test_a_tags_ids_are_its_own():
    rows = [{"id": 1, "title": "a"}, {"id": 2, "title": "b", "dependencies": [1]}]
    plan = read(parse_task_master, json.dumps({"next": {"tasks": rows}, "master": {"tasks": rows}}))
    assert {one.key: one.depends_on for one in plan.slices if one.depends_on} == {"next/2": ("next/1",), "2": ("1",)}


def test_only_blocking_links_order_issues():
    links = [("blocks", "b"), ("related", "c"), ("discovered-from", "c"), ("blocks", "d")]
    found = needs(issue("a", *links), issue("b"), issue("c"), issue("d", status="closed"), '{"_type": "memory"}\n')
    assert found == {"a": {"b"}, "b": set(), "c": set()}


def test_an_epic_passes_its_order_on_to_its_children():
    found = needs(
        issue("first", ("blocks", "a"), issue_type="epic"),
        issue("a", ("parent-child", "first")),
        issue("b", ("parent-child", "first")),
        issue("second", ("blocks", "first"), issue_type="epic"),
        issue("c", ("parent-child", "second")),
        issue("d", ("parent-child", "c")),
        issue("alone", issue_type="epic"),
    )
    assert found == {"a": set(), "b": set(), "c": {"a", "b", "d"}, "d": {"a", "b"}, "alone": set()}


def test_epics_in_a_cycle_end():
    epics = [issue(one, ("blocks", other), ("parent-child", other), issue_type="epic") for one, other in ("xy", "yx")]
    assert needs(*epics, issue("a", ("parent-child", "x")), issue("b", ("blocks", "y"))) == {"a": set(), "b": {"a"}}


def test_text_that_no_file_could_hold_is_mended():
    [one] = read(parse_beads, issue("a", title="x\ud800\0y\nz")).slices
    assert one.title == "x?y z"


WIDE = issue("x", issue_type="epic") + "".join(issue(f"a{n}", ("parent-child", "x")) for n in range(800))


@pytest.mark.parametrize(
    ("parse", "text", "rule", "line"),
    [
        (parse_task_master, "", "bad-plan", 1),
        (parse_task_master, '{"name": "a package"}', "bad-plan", 1),
        (parse_task_master, '{"tasks": [\n{"id": 1,,}]}', "bad-json", 2),
        (parse_task_master, '{"tasks": [\n{"id": "{[\\"", "title": "a"},\n{"title": "b"}]}', "bad-plan", 3),
        (parse_task_master, '[{"id": 1, "title": "a"},\n\n{"id": "1", "title": "b"}]', "bad-plan", 3),
        (parse_task_master, '[{"id": 1, "title": "a",\n"dependencies": 2}]', "bad-plan", 2),
        (parse_task_master, '[{"id": 1,\n"title":\n{}}]', "bad-plan", 3),
        (parse_task_master, " " * (DATA_BYTES + 1), "too-large", None),
        (parse_beads, "\n", "bad-plan", 1),
        (parse_beads, "[\n" + issue("a") + "]", "bad-plan", 1),
        (parse_beads, issue("a") + "\n{oops\n", "bad-json", 3),
        (parse_beads, issue("a") + "<<<<<<< HEAD\n", "conflict-markers", 2),
        (parse_beads, issue("a") + "[]\n", "bad-plan", 2),
        (parse_beads, issue("a") + issue("A"), "bad-plan", 2),
        (parse_beads, issue("a") + issue("b", dependencies=[{}]), "bad-plan", 2),
        (parse_beads, "".join(issue(f"a{n}") for n in range(BATCH_TASKS + 1)), "too-large", BATCH_TASKS + 1),
        (parse_beads, WIDE + "".join(issue(f"b{n}", ("blocks", "x")) for n in range(800)), "too-large", 1425),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_refusals(parse, text, rule, line):
    with pytest.raises(InputError) as caught:
        read(parse, text)
    finding = caught.value.finding
    assert (finding.rule, finding.path, finding.line, bool(finding.hint)) == (rule, "p", line, True)
