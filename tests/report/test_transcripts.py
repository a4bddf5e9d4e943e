"""Whole outputs, as a person reads them."""

import re

import pytest

from gitloop.markdown.checks import lint
from gitloop.markdown.document import parse_markdown
from tests.support import specs


@pytest.fixture
def repo(sandbox):
    return sandbox.governed(hooks=False)


def transcript(repo, *commands):
    results = [(command, repo.gitloop(*command.split(), code=None)) for command in commands]
    text = "".join(f"$ {name}\n{r.err}{r.out}" + (f"[exit {r.code}]\n" if r.code else "") for name, r in results)
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME", re.sub(r"\b[0-9A-Z]{26}\b", "ID", text))


def test_the_first_steps_of_an_item(repo):
    assert (
        transcript(repo, "status", "start login", "draft")
        == """\
$ status
no work items yet; start one with `gitloop start ITEM`
policy: from main
$ start login
switched to a new branch, work/login
started login
login is at phase-selection
  A person chooses which phases this item walks.
  no one has chosen which phases this item walks  [awaiting-selection]
next: a person runs `gitloop select login`
$ draft
gitloop: phase-selection has no artifact to write  [nothing-to-draft]
hint: see `gitloop next login`, or name one, as in `gitloop draft login brainstorm.md`
[exit 1]
"""
    )
    repo.gitloop("select", "--yes")
    assert (
        transcript(repo, "next", "complete", "complete --node design")
        == """\
$ next
login is at brainstorming
  Think the problem through before committing to requirements. Leave it out if it is clear.
  write docs/specs/login/brainstorm.md: Problem / opportunity, Open questions
hint: `gitloop draft login` writes the template; this step is optional, so to leave it out just go on
next: `gitloop complete login --node brainstorming`
$ complete
brainstorming is left out
login is at requirements-definition
  Say what must be true when the work is done.
  write docs/specs/login/requirements.md: Requirements, Security considerations
hint: `gitloop draft login` writes the template
next: `gitloop complete login --node requirements-definition`
$ complete --node design
login: the claim is refused
  login is at requirements-definition, and has not reached design  [wrong-node]
hint: see `gitloop next login`
[exit 1]
"""
    )
    repo.write("docs/specs/login/Requirements.md", specs.ARTIFACTS["requirements.md"])
    assert "hint: rename Requirements.md to requirements.md: letter case" in repo.gitloop("next").out


def test_an_adhoc_item_from_review_to_its_end(repo):
    repo.gitloop("start", "typo", "--loop=adhoc", "--yes")
    repo.gitloop("complete")
    assert (
        transcript(repo, "check", "status", "approve -y -m Good", "log")
        == """\
$ check
typo: waiting at review  (pdlc-adhoc-loop)
  state: docs/specs/typo/work-item-state.json, pointer at review
  pass   work
  wait   review
         review needs a person  [awaiting-approval]
  wait   complete  earlier gates are unmet

policy: from main
1 checked, 1 unmet
hint: a person runs `gitloop approve typo`
[exit 1]
$ status
implementation
  typo  review: waits for a person (`gitloop approve typo`)
policy: from main
$ approve -y -m Good
alice@example.com is about to approve review of typo
  comment: Good
  no code changes
staged docs/specs/typo/records/ID-approve.yaml
typo: complete
next: once all is committed, merge its branch or run `gitloop land`
$ log
TIME  start at work by alice@example.com, with a key
TIME  work (started)
TIME  work -> review (pass)
TIME  approve at review by alice@example.com, with a key
    | Good
TIME  review -> complete (done)
policy: from main
"""
    )


def test_graph_show(repo):
    assert (
        transcript(repo, "graph show adhoc --format mermaid")
        == """\
$ graph show adhoc --format mermaid
flowchart TD
  n0["work"]
  n1{{"review"}}
  n2(["complete"])
  n3(["cleanup"])
  n4(["escalated"])
  n0 --> n1
  n1 -->|"done"| n2
  n1 -.->|"more-work"| n0
"""
    )
    assert repo.gitloop("graph", "show").out.startswith("pdlc-work-item-loop: ")
    repo.gitloop("start", "login")
    text = repo.gitloop("graph", "show").out
    assert (
        """
phase-selection  (human, phase phase-selection, required)  [wait]
  A person chooses which phases this item walks.
  entry: post-phase-selection
  exit: classify-phase-selection
  on selected -> brainstorming
"""
        in text
    )
    assert (
        "(validates: evidence/self-review.md; sections: Review cycles; frontMatter: verdict: pass; review: true)"
        in text
    )
    assert text.endswith("skip set explainer: spec-explainer, spec-quiz, code-explainer, code-quiz\n")
    diagram = repo.gitloop("graph", "show", "--format=mermaid").out
    assert diagram.count("  style n") == 25
    assert lint(parse_markdown(f"```mermaid\n{diagram}```\n".encode(), "graph.md")) == []


def test_peoples_text_stays_text(repo):
    odd = "é \x1b[2J\x07\u202e\rgone\n::error::forged ##[error]"
    shown = [repo.gitloop("start", "login", "--goal", odd), repo.gitloop("select", "--yes", "--skip=brainstorming")]
    repo.draft("login", "requirements.md")
    repo.write("docs/specs/login/tasks.md", "# T\x1b[2J\n\n## Task list\x1b[2J\n\n- [ ] a\x1b[2J\x9b\n")
    shown += [repo.gitloop("reject", "--yes", "-m", odd), repo.gitloop("approve", "--yes", "-m", odd)]
    shown += [repo.gitloop(*command, code=None) for command in (["next"], ["check"], ["log"], ["next", odd])]

    rows = [row for result in shown for row in result.text.split("\n")]
    assert [row for row in rows if not row.isprintable() or row.lstrip().startswith("::") or "##[" in row] == []
    assert "  goal: é \\x1b[2J\\x07\\u202e\\rgone" in rows
    assert any("open task: a\\x1b[2J" in row for row in rows)
    assert repo.json("next")["brief"][0] == {"label": "goal", "text": odd}
    assert odd in [entry.get("comment") for entry in repo.json("log")["entries"]]
