"""`review`: every kind of gate, comments, sign-offs and the one signature."""

import json

import pytest

from tests.support import specs
from tests.support.flows import Poem
from tests.support.team import Team, on_disk, waiting

APPROVE, REJECT = ("--approve", "--yes"), ("--reject", "--yes")


def test_a_round_is_one_command_and_touches_no_file(team):
    bob = team.reviewer()
    team.offer()
    bob.write("src/app.py", "my own work\n")
    bob.write("staged.txt", "mine\n")
    bob.git("add", "staged.txt")
    before = on_disk(bob)

    said = bob.gitloop("review", "--fetch", "--push", stdin="a\n").text
    assert "goal: Mend fix" in said and "    2 +two = 2" in said and "work-item-state" not in said
    assert on_disk(bob) == before and bob.git("branch", "--format=%(refname:short)").out == "main\n"
    assert team.records() == ["start", "approve"] and team.can_land()


def test_line_comments_are_signed_and_reach_the_author_and_their_agent(sandbox):
    agent = ["sh", "-c", 'cat > "$HOME/prompt"; echo three = 3 >> src/fix.py']
    team = Team(sandbox, f"agent: {json.dumps(agent)}").offer()
    comments = ("--comment", "src/fix.py:2=Name it: a=b", "--comment", "./src/app.py:1=And here")
    (done,) = team.reviewer().json("review", "fix", *REJECT, *comments, "--push", code=0)["items"]
    assert "quote: two = 2" in team.origin.git("show", f"work/fix:{done['record']}").out

    team.author.git("pull", "-q")
    assert "| src/app.py:1: And here" in team.author.gitloop("next").out
    assert team.author.json("run", code=0)["result"] == "waiting"
    assert "src/fix.py:2: Name it: a=b" in (sandbox.root / "home/prompt").read_text()

    team.author.replace(done["record"], "Name it", "Leave it")
    assert "untrusted-record" in team.author.gitloop("next").out


def test_a_comment_with_an_approval_reaches_the_author_too(team):
    team.offer().reviewer().gitloop("review", *APPROVE, "--comment", "src/fix.py:1=A nit", "--push")
    team.author.git("pull", "-q")
    assert "comment: bob@example.com at src/fix.py:1: A nit" in team.author.gitloop("next").out


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        (("--comment", "src/fix.py=no line"), "bad-comment"),
        (("--comment", "src/fix.py:3=past the end"), "bad-comment"),
        (("--comment", "src/fix.py:0=before the start"), "bad-comment"),
        (("--comment", "src/fox.py:1=no such file"), "bad-comment"),
        (("--comment", "src/fix.py:1=" + "x" * 9000), "bad-comment"),
        ((), "usage"),
        (("--approve",), "usage"),
        (("-m", "No", "nowhere"), "unknown-item"),
    ],
)
def test_bad_input_signs_nothing(team, options, rule):
    bob = team.offer().reviewer()
    assert bob.json("review", "fix", *REJECT, *options, "--push", code=2)["error"] == rule
    assert team.records() == ["start"]


def test_a_slip_at_the_prompt_loses_no_comment_and_quitting_keeps_what_was_decided(team):
    bob = team.offer("first").offer("second").offer("third").reviewer()
    typed = ["c", "src/first.py:1=Why?", "c", "nonsense", "what", "s", "n", "r", "", "s", "q", "", "y"]
    said = bob.gitloop("review", "--push", stdin="\n".join([*typed, ""])).text
    assert "[bad-comment]" in said and "[3 of 3]" in said
    assert [team.records(f"work/{item}")[1:] for item in ("first", "second", "third")] == [["reject"], [], []]
    assert "text: Why?" in team.origin.git("show", "work/first").out
    for answers in ("n\nq\n", "a\nq\nn\n"):
        assert bob.json("review", stdin=answers, code=1)["error"] == "declined"
    assert bob.json("review", code=2)["error"] == "needs-confirmation"


def test_it_answers_each_gate_of_the_whole_loop(team):
    author, bob, folder = team.author, team.reviewer(), "docs/specs/login"

    def decide(node, *options):
        team.push()
        assert waiting(bob, "--fetch") == [("login", "origin/work/login", node)]
        shown = bob.gitloop("review", "--yes", "--push", *(options or ["--approve"])).err
        author.git("pull", "-q")
        return shown

    def write(*names):
        author.draft("login", *names)
        author.git("add", "-A")
        while author.json("next")["actor"] == "agent":
            assert author.json("complete")["ok"]

    author.gitloop("start", "login")
    decide("phase-selection", "--approve", "--skip=review-chain,brainstorming,verification")
    write("requirements.md")
    assert "| A user signs in with a password." in decide("requirements-approval")
    write("design.md", "testing-plan.md")
    decide("design-approval")
    write("evidence/spec-explainer.md")
    assert "A short read." in decide("spec-quiz")
    author.write(f"{folder}/tasks.md", specs.TASKS_DONE)
    author.write("src/login.py", "one = 1\n")
    write("evidence/code-explainer.md")
    decide("code-quiz", "--reject", "--comment", "src/login.py:1=Two")
    assert author.json("next")["node"] == "implementation"
    author.write("src/login.py", "two = 2\n")
    write()
    assert "since you asked for changes" in decide("code-quiz")
    (item,) = bob.json("review", *APPROVE, "--push", code=0)["items"]
    assert item["node"] == "human-approval" and team.can_land("work/login")


def test_it_answers_a_person_s_stage_of_a_cycle(sandbox):
    poem = Poem.started(sandbox, always_human_appraise=True)
    poem.gitloop("run")
    origin = poem.publish()
    reviewer = origin.clone("reviewer", hooks=False)
    reviewer.git("switch", "-q", "main")
    reviewer.git("branch", "-qD", "work/fog")

    said = reviewer.gitloop("review", *REJECT, "-m", "Vaguer", "--comment", "poems/fog.md:2=Not two", "--push").err
    assert "    2 +two" in said
    poem.git("pull", "-q", "origin", "work/fog")
    assert [item["text"] for item in poem.feedback if item["state"] == "open"] == ["Vaguer", "line 2: Not two"]

    poem.script(
        "cat >/dev/null; case $GITLOOP_STAGE in forge*) printf 'one\\nfog\\n' > poems/fog.md;; *) echo '[]';; esac"
    )
    poem.gitloop("run")
    poem.git("push", "-q", "origin", "work/fog")
    assert "since you reviewed" in reviewer.gitloop("review", "--fetch", *APPROVE, "--push").err
    assert waiting(reviewer) == [("fog", "origin/work/fog", "human-approval")]
    reviewer.gitloop("review", *APPROVE, "--push")
    poem.git("pull", "-q", "origin", "work/fog")
    poem.gitloop("check", "--merge")


def test_none_of_the_author_s_code_runs_even_where_it_is_checked_out(sandbox):
    ran = sandbox.root / "ran"
    team = Team(sandbox, "tests: [sh test.sh]\nnotify: [sh test.sh]", {"test.sh": ""})
    team.author.git("switch", "-qc", "topic")
    team.author.gitloop("start", "login")
    team.author.gitloop("select", "--yes", "--skip=spec-chain,review-chain,explainer,verification")
    team.author.gitloop("complete")
    for name in ("test.sh", *(f"hooks/{hook}" for hook in ("pre-push", "post-merge", "reference-transaction"))):
        team.author.write(name, f"#!/bin/sh\necho {name} $1 >> {ran}\n").chmod(0o755)
    bob = team.push().reviewer()
    bob.git("switch", "-q", "topic")
    bob.git("config", "core.hooksPath", "hooks")

    assert bob.json("review", "login", *APPROVE, code=1)["error"] == "stale-tests"
    assert "not run on this code" in bob.gitloop("review", "login", *REJECT, "-m", "Test it", "--push").err
    assert not ran.exists() and team.records("topic") == ["select", "reject"]
    assert bob.head() == team.origin.head("topic") and bob.git("status", "--short").out == ""


def test_a_branch_with_no_item_gets_a_sign_off_towards_one_quorum(sandbox):
    team = Team(sandbox, "approval: {quorum: 2}")
    bot = team.author
    bot.git("switch", "-qc", "bot/bump")
    bot.write("deps.txt", "click==9\n")
    bob, carol = team.push().reviewer(), team.reviewer("carol")
    assert bob.json("inbox")["branchesWithoutItems"] == ["origin/bot/bump"]
    assert bob.json("review", *APPROVE, code=0)["items"] == []

    bob.gitloop("review", "bot/bump", *APPROVE, "--push")
    assert not team.can_land("bot/bump")
    carol.gitloop("review", "origin/bot/bump", *APPROVE, "--push")
    assert team.records("bot/bump") == ["approve", "approve"] and team.can_land("bot/bump")
    assert bob.json("review", "main", code=1)["error"] == "nothing-to-sign"


def test_an_outsider_answers_a_rejection_with_a_commit_alone(team):
    outsider = team.author
    outsider.git("switch", "-qc", "patch-1")
    outsider.write("a.txt", "wrong\n")
    bob = team.push().reviewer()
    bob.gitloop("review", "patch-1", *REJECT, "-m", "Wrong", "--push")
    assert waiting(bob) == []
    outsider.git("pull", "-q")
    outsider.write("a.txt", "right\n")
    team.push()
    assert "an approval answers bob@example.com's" in bob.gitloop("review", "--fetch", *APPROVE, "--push").err
    assert team.can_land("patch-1")


def test_several_items_cost_one_signature(team):
    bob = team.offer("first").offer("second").reviewer()
    calls = team.sandbox.root / "calls"
    program = bob.write("../sign", f'#!/bin/sh\necho >> {calls}\nexec ssh-keygen "$@"\n')
    program.chmod(0o755)
    bob.git("config", "gpg.ssh.program", program)
    bob.git("config", "user.signingkey", team.sandbox.key("bob"))
    bob.gitloop("review", "--push", stdin="a\nr\nNot yet\n")
    assert calls.read_text() == "\n"
    assert (team.can_land("work/first"), team.can_land("work/second")) == (True, False)
    team.author.git("pull", "-q")
    assert "Not yet" in team.author.gitloop("next").out


def test_a_sign_off_is_one_record_and_its_signature_however_often_it_is_looked_at(repo):
    repo.git("switch", "-qc", "topic")
    repo.write("a.txt", "a\n")
    repo.signoff("Add a")
    assert repo.json("complete", code=0)["result"] == "complete"
    files = repo.git("ls-files", "--cached", "--others", "docs").out.split()
    assert [path.rpartition("-")[2] for path in files] == ["approve.yaml", "approve.yaml.sig"]

    repo.gitloop("land")
    (landed,) = repo.json("status")["items"]
    assert (landed["loop"], landed["pointer"], landed["landed"]) == ("pdlc-adhoc-loop", "complete", True)
