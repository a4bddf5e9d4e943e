"""A critic's `changes-requested` is met by new code, and never by asking again."""

from tests.runner.test_loops import FOLDER, governed, rescript, subjects

SKIPS = "--skip=spec-chain,explainer,verification,security-review,evidence,capability-docs,reviewer-briefing"
AGENT = r"""echo $GITLOOP_NODE >> ~/calls; echo "$prompt" > ~/prompt-$GITLOOP_NODE; mkdir -p $GITLOOP_FOLDER/evidence
review() {{
  printf -- '---\nverdict: %s\n---\n\n# Review\n\n## Review cycles\n\n%s\n' "$1" "$2" \
    > $GITLOOP_FOLDER/evidence/$GITLOOP_NODE.md
}}
case $GITLOOP_NODE in
implementation) case $prompt in *'The lock is never freed.'*) {rework} ;; *) echo 'a = 1' >> src/app.py ;; esac ;;
self-review) review pass 'I read it all.' ;;
critic-review) grep -q freed src/app.py && review pass 'It is mended.' ||
  review changes-requested 'The lock is never freed.' ;;
esac"""
ROUND = ["implementation", "self-review", "critic-review"]
MENDS = "echo 'freed = True' >> src/app.py"


def started(sandbox, rework, **options):
    repo = governed(sandbox, AGENT.format(rework=rework), **options)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", SKIPS)
    return repo


def calls(sandbox):
    return (sandbox.root / "home/calls").read_text().split()


def test_the_findings_go_to_the_author_and_each_review_sees_the_new_code(sandbox):
    repo = started(sandbox, MENDS)
    assert repo.json("run", code=0)["pointer"] == "human-approval"
    assert calls(sandbox) == ROUND * 2
    assert "[login] critic-review: changes requested" in subjects(repo)
    repo.gitloop("approve", "--yes")
    repo.git("commit", "-qm", "Approve")
    repo.gitloop("land", "login")


def test_an_author_who_edits_the_verdict_in_place_of_the_code_gets_nowhere(sandbox):
    repo = started(sandbox, f"sed -i s/changes-requested/pass/ {FOLDER}/evidence/critic-review.md", hooks=False)
    assert {"escalated", "agent-idle"} <= repo.gitloop("run", "--format", "json", code=1).rules
    assert calls(sandbox) == [*ROUND, *["implementation"] * 3]
    repo.gitloop("force", "--to", "critic-review", "--reason", "Ask again", "--yes")
    rescript(sandbox, AGENT.format(rework=MENDS))
    assert repo.json("run", code=0)["pointer"] == "human-approval"
    assert calls(sandbox)[6:] == ROUND


def test_the_rounds_are_bounded(sandbox):
    repo = started(sandbox, "echo 'b = 2' >> src/app.py", hooks=False)
    reply = repo.json("run", code=1)
    assert reply["pointer"] == "escalated" and "--to implementation" in reply["findings"][0]["hint"]
    assert calls(sandbox) == ROUND * 4
