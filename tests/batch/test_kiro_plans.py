"""Kiro's task lists: groups, optional tasks and waves."""

import json
import random

import pytest

from gitloop.batch.sources.plan_files.slices import parse_plan
from gitloop.errors import InputError
from gitloop.markdown.path_resolver import PathResolver

PATH = ".kiro/specs/door/tasks.md"
NESTED = """\
# Door

- [ ] 1. Hang the door
  - Keep it level
  - [x] 1.1 Hinge
    - Create `src/hinge.py`
  - [ ]* 1.2 Test the hinge
    - [ ] in `tests/test_hinge.py`
- [ ] 2. Checkpoint
- [ ] 3. Fit the latch in `src/latch.py`
  - [ ] 3.1 Bolt
  - [ ] 3.2 Plate in `src/plate.py`
"""


def parse(text, path=PATH):
    return parse_plan(text.encode(), path, PathResolver([], path))


def with_waves(text, *waves):
    graph = json.dumps({"waves": [{"id": number, "tasks": wave} for number, wave in enumerate(waves)]})
    return f"{text}\n## 依存関係\n\n```json\n{graph}\n```\n"


def follows(plan):
    return {one.key: " ".join(one.follows) for one in plan.slices}


@pytest.mark.parametrize("path", [PATH, "plan.md"])
@pytest.mark.parametrize("text", [NESTED, NESTED.replace("\n  - [", "\n- [").replace("\n    -", "\n  -")])
def test_a_box_with_numbered_boxes_after_it_only_groups_them(text, path):
    plan = parse(text, path)
    assert plan.dialect == "kiro"
    assert [(one.key, one.done, *one.files) for one in plan.slices] == [
        ("1.1", True, "src/hinge.py"),
        ("1.2", False, "tests/test_hinge.py"),
        ("2", False),
        ("3.1", False, "src/latch.py"),
        ("3.2", False, "src/plate.py"),
    ]
    assert follows(plan) == {"1.1": "", "1.2": "1.1", "2": "1.2", "3.1": "2", "3.2": "3.1"}
    assert [one.key for one in plan.slices if "optional" in "".join(one.notes)] == ["1.2"]
    assert [one.key for one in plan.slices if "Keep it level" in one.text] == ["1.1", "1.2"]
    assert "Plate" not in plan.slices[3].text
    assert plan.notes == (f"{path}: these only group the tasks under them: 1, 3",)


def test_a_groups_own_files_and_steps_are_not_lost():
    plan = parse("- [ ] 1. Wire `a/x.py`\n- [ ] 1.1 `a/y.py`\n- [ ] 2. Two\n  - [ ] A step\n  - [ ] 2.1 A part\n")
    assert [(one.key, *one.files) for one in plan.slices] == [("1.1", "a/y.py", "a/x.py"), ("2",), ("2.1",)]


def test_to_depend_on_a_group_is_to_depend_on_its_last_task():
    assert parse(NESTED + "- [ ] 4. Oil\n  - Depends on: 1\n").slices[-1].depends_on == ("1.2",)


def test_a_p_in_round_brackets_marks_parallel_tasks_of_one_group():
    text = "- [ ] 1. A\n- [ ] 1.1 (P) x\n- [ ] 1.2 (P) y\n- [ ] 2. B\n- [ ] 2.1 (P) z\n"
    assert follows(parse(text)) == {"1.1": "", "1.2": "", "2.1": "1.1 1.2"}


def test_numbers_that_start_again_are_only_a_lists():
    text = "## A\n- [ ] 1. One\n## B\n- [ ] 1. Two\n"
    assert parse(text, "tasks.md").dialect == "gitloop"
    with pytest.raises(InputError, match="same number as the task on line 2"):
        parse(text)


def test_waves_replace_the_order_and_a_task_in_none_waits_for_those_above_it():
    plan = parse(with_waves(NESTED, ["1.1", "3.2"], ["1.2", "9.9"], ["3.1"]))
    assert follows(plan) == {"1.1": "", "3.2": "", "1.2": "1.1 3.2", "2": "1.2", "3.1": "2"}
    assert plan.notes[0] == f"{PATH}, line 17: the graph names task 9.9, which is not in the plan"


def test_a_number_in_the_graph_keeps_its_spelling():
    text = '- [ ] 1. A\n- [ ] 1.1 x\n- [ ] 1.10 y\n\nGraph:\n\n```\n{"waves": [[1.10], [1.1]]}\n```\n'
    assert follows(parse(text)) == {"1.10": "", "1.1": "1.10"}


def test_a_wave_is_as_wide_as_its_files_allow():
    chance = random.Random(3)
    for _ in range(30):
        files = {str(key): f"src/{chance.randrange(12)}.py" for key in range(1, 31)}
        keys = chance.sample(list(files), len(files))
        waves = [keys[:10], keys[10:20], keys[20:]]
        plan = parse(with_waves("".join(f"- [ ] {key}. Edit {path}\n" for key, path in files.items()), *waves))
        after = {one.key: set(one.follows) for one in plan.slices}
        for earlier, wave in zip([[], *waves], waves, strict=False):
            for key in wave:
                sharers = [other for other in wave if files[other] == files[key] and int(other) < int(key)]
                assert after[key] == {*earlier, *sorted(sharers, key=int)[-1:]}


@pytest.mark.parametrize(
    ("graph", "rule"),
    [('{\n"waves": [,]}', "bad-json"), ('{\n"waves": 3}', "bad-plan"), ('{"waves": [\n{"tasks": [{}]}]}', "bad-plan")],
)
def test_a_graph_that_cannot_be_read_is_refused_at_its_line(graph, rule):
    with pytest.raises(InputError) as caught:
        parse(f"- [ ] 1. A\n\n```json\n{graph}\n```\n")
    finding = caught.value.finding
    assert (finding.rule, finding.path, finding.line, bool(finding.hint)) == (rule, PATH, 5, True)
