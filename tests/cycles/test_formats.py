"""`WORK.md`, `WORK.feedback.yaml` and `WORK.history.yaml`, byte for byte."""

import re
from dataclasses import replace

import pytest
import yaml

from gitloop.errors import InputError
from gitloop.loops.cycles.model import ArtefactType, Cycle, Settings
from gitloop.trust.path_rules import Globs
from gitloop.verdict.cycles.work_files import (
    dump_feedback,
    dump_history,
    dump_work,
    parse_failure,
    parse_feedback,
    parse_history,
)
from tests.support.flows import FOLDER, LONG, SHORT, Poem

HEADER = "# prettier-ignore\n---\n"
FEEDBACK = """\
items:
- id: 01KSCP3Z80ABCDEFGHJKMNPQRS
  file: poems/fog.md
  tag: law:vivid
  text: '[note] poems/fog.md:2 — flat'
  source: appraise:draft
  history:
  - state: wont-fix
    stage: forge:draft
    cycle: draft
    timestamp: '2020-05-24T10:01:00.000Z'
    reason: Fog is flat
  - state: open
    stage: appraise:draft
    cycle: draft
    timestamp: '2020-05-24T10:00:00.000Z'
  ticket: T-1
"""
HISTORY = """\
- cycle: draft
  stage: sort
  iteration: 0
  comment: route forge:draft
  timestamp: '2020-05-24T10:00:05.000Z'
  seq: 0
  open_feedback: 0
  route: forge:draft
- cycle: draft
  stage: forge:draft
  iteration: 0
  comment: the clock went back
  timestamp: '2020-05-24T10:00:00.000Z'
  seq: 1
  open_feedback: 0
  changed_files: []
  host: laptop
"""
WORK = """\
---
flow: poem
cycle: draft
stages:
  - forge:draft
  - appraise:draft
max-iterations: 3
always-human-appraise: false
deadlock-human-appraise: true
---
# Goal

Fog

| a table |

## and a heading
"""
CYCLE = Cycle("draft", "", ArtefactType("poem", Globs()), ("forge:draft", "appraise:draft"), Settings("draft"))
SPELLINGS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare times": lambda text: re.sub(r"'(2020[^']*)\.000Z'", r"\1Z", text).encode(),
}


@pytest.mark.parametrize("spelt", SPELLINGS.values(), ids=SPELLINGS)
def test_a_rewrite_keeps_order_and_unknown_keys(spelt):
    (item,) = items = parse_feedback(spelt(FEEDBACK), "f")
    assert (item.state, item.cycle, item.line) == ("wont-fix", "draft", 2)
    assert dump_feedback(items).decode() == HEADER + FEEDBACK
    assert dump_history(parse_history(spelt(HISTORY), "h")).decode() == HEADER + HISTORY
    work = WORK.replace("true\n---", "true\nowner: docs\n---")
    assert dump_work(spelt(work), "w", "poem", CYCLE, "Another goal").decode() == work


@pytest.mark.parametrize("data", [b"", b"\n", b"null\n", b"\xef\xbb\xbf\r\n"])
def test_a_blank_file_has_no_rows(data):
    assert (parse_feedback(data, "f"), parse_history(data, "h")) == ((), ())
    assert dump_feedback(parse_feedback(data, "f")).decode() == HEADER + "items: []\n"


@pytest.mark.parametrize(
    "text", ["no", "1:30", "010", "null", "a: b # c", "x\n---\n<<<<<<< y", "\0\x1b[1m\r\u2028", "é 🌫", "word " * 40]
)
def test_text_stays_text_for_any_reader(text):
    items = (replace(parse_feedback(FEEDBACK.encode(), "f")[0], text=text),)
    assert parse_feedback(dump_feedback(items), "f") == items
    assert yaml.safe_load(dump_feedback(items))["items"][0]["text"] == text
    assert parse_failure(dump_work(b"", "w", "poem", CYCLE, "Fog", text), "w") == text


@pytest.mark.parametrize(
    ("parse", "text", "line", "said"),
    [
        (parse_feedback, FEEDBACK.replace("wont-fix", "wontfix"), 8, "wont-fix"),
        (parse_feedback, FEEDBACK.replace("05-24T10:01", "13-24T10:01"), 11, "not a time"),
        (parse_feedback, FEEDBACK.replace("  source: appraise:draft\n", ""), 2, "source"),
        (parse_feedback, FEEDBACK + FEEDBACK.removeprefix("items:\n"), 18, "twice"),
        (parse_feedback, FEEDBACK.partition("history:")[0] + "history: []\n", 2, "no history"),
        (parse_feedback, "- a\n", 1, "mapping"),
        (parse_history, "entries: []\n", 1, "list"),
        (parse_history, HISTORY.replace("host:", "route:"), 17, "only a `sort` entry"),
        (parse_history, HISTORY.replace("seq: 1", "seq: one"), 14, "seq"),
        (parse_history, f"{HISTORY}<<<<<<< HEAD\n", 18, "merge conflict"),
    ],
    ids=range(10),
)
def test_a_fault_has_its_file_line_and_mend(parse, text, line, said):
    with pytest.raises(InputError) as caught:
        parse(text.encode(), "the.yaml")
    finding = caught.value.finding
    assert (finding.path, finding.line, bool(finding.hint)) == ("the.yaml", line, True)
    assert said in finding.message + finding.hint


def test_a_misspelt_state_is_refused_at_its_line():
    with pytest.raises(InputError, match="`opne`") as caught:
        parse_feedback(FEEDBACK.replace("state: open", "state: opne").encode(), "f")
    assert "state: open" in FEEDBACK.split("\n")[caught.value.finding.line - 1]


def test_the_failed_mark_is_cut_to_length_and_comes_off_cleanly():
    work = dump_work(b"", "w", "poem", CYCLE, WORK.partition("# Goal")[2])
    assert (work.decode(), parse_failure(work, "w")) == (WORK.replace("---\n# Goal", "---\n\n# Goal"), None)
    assert dump_work(WORK.encode(), "w", "poem", CYCLE, "").decode() == WORK
    failed = dump_work(work, "w", "poem", CYCLE, "", "x" * 501)
    assert parse_failure(failed, "w") == "x" * 500 + "..."
    assert dump_work(failed, "w", "poem", CYCLE, "") == work
    assert parse_failure(b"\xef\xbb\xbf---\r\nStatus: FAILED\r\n---\r\n", "w") == "no reason is given"
    assert parse_failure(dump_work(work, "w", "poem", CYCLE, "", "half \ud83c"), "w") == "half ?"


def test_each_stage_adds_a_sort_entry_and_its_own(sandbox):
    poem = Poem.started(sandbox)
    poem.forge(LONG)
    poem.complete()
    poem.forge(SHORT)
    rows = yaml.safe_load(poem.read(f"{FOLDER}/WORK.history.yaml"))
    assert [(row["seq"], row["stage"], row.get("route"), row["iteration"], row["open_feedback"]) for row in rows] == [
        (0, "sort", "forge:draft", 0, 0),
        (1, "forge:draft", None, 0, 0),
        (2, "sort", "quench:draft", 1, 1),
        (3, "quench:draft", None, 1, 1),
        (4, "sort", "forge:draft", 1, 1),
        (5, "forge:draft", None, 1, 1),
    ]
    assert [row["changed_files"] for row in rows[1::2]] == [["poems/fog.md"], [], ["poems/fog.md"]]
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", row["timestamp"]) for row in rows)
    (item,) = yaml.safe_load(poem.read(f"{FOLDER}/WORK.feedback.yaml"))["items"]
    assert re.fullmatch("[0-9A-HJKMNP-TV-Z]{26}", item["id"])
    assert [move["state"] for move in item["history"]] == ["actioned", "open"]


def test_a_deadlocked_item_from_another_platform_is_a_persons_to_settle(sandbox):
    poem = Poem.started(sandbox, stages=["forge", "appraise"])
    old = FEEDBACK.replace("wont-fix\n    stage: forge:draft", "deadlocked\n    stage: sort")
    poem.write(f"{FOLDER}/WORK.feedback.yaml", SPELLINGS["BOM and CRLF"](old))
    assert poem.forge(SHORT) == "appraise:draft"
    assert "a person decides" in poem.gitloop("feedback", "resolve", "PQRS", code=1).text
    assert poem.complete() == "human-appraise:draft"
    assert "is not settled" in poem.gitloop("approve", "--yes", code=1).text
    poem.gitloop("feedback", "resolve", "PQRS", "--yes")
    poem.gitloop("approve", "--yes")
    assert poem.node("fog", "draft")["status"] == "pass"
