"""Each writing command, in a repository where it has work to do. A function gives the repository and the arguments."""

from tests.support.batches import PHRASE, BatchRepo, task
from tests.support.flows import HONEST, LONG, SHORT, Poem, page

ERRANDS = {}
OWN_HOOK = "#!/bin/sh\n# The hook of a team.\n"


def errand(function):
    ERRANDS[function.__name__] = function
    return function


def _plain(sandbox, **options):
    return sandbox.governed(hooks=False, **options)


def _selected(sandbox):
    repo = _plain(sandbox)
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    return repo


def _at_a_persons_stage(sandbox):
    repo = Poem.started(sandbox, always_human_appraise=True)
    repo.write("poems/fog.md", SHORT)
    for _ in range(3):
        repo.complete()
    return repo


def _with_feedback(sandbox):
    repo = Poem.started(sandbox)
    repo.write("poems/fog.md", LONG)
    repo.complete()
    repo.complete()
    return repo


@errand
def init(sandbox):
    repo = sandbox.empty()
    repo.write("Makefile", "all:\n\ttrue\n")
    return repo, (
        "init",
        "--unattended-key",
        "--key",
        sandbox.key("alice"),
        "--ci",
        "github",
        "--ci-source",
        "https://example.com/g.git",
    )


@errand
def hooks_install(sandbox):
    repo = _plain(sandbox)
    repo.write(".git/hooks/pre-commit", OWN_HOOK).chmod(0o755)
    return repo, ("hooks", "install")


@errand
def hooks_uninstall(sandbox):
    repo, args = hooks_install(sandbox)
    repo.gitloop(*args)
    return repo, ("hooks", "uninstall")


@errand
def signers_add(sandbox):
    return _plain(sandbox), ("signers", "add", "bob@example.com", f"{sandbox.key('bob')}.pub")


@errand
def flow_add(sandbox):
    return _plain(sandbox), ("flow", "add", "--test", "true")


@errand
def agent_install(sandbox):
    return _plain(sandbox, files={"AGENTS.md": "# Ours\n"}), ("agent", "install", "claude")


@errand
def agent_uninstall(sandbox):
    repo, args = agent_install(sandbox)
    repo.gitloop(*args)
    return repo, ("agent", "uninstall", "claude")


@errand
def report(sandbox):
    return _plain(sandbox), ("report", "-o", "report.html")


@errand
def start(sandbox):
    return _plain(sandbox), ("start", "login", "--goal", "Let users sign in")


@errand
def start_guest(sandbox):
    return _plain(sandbox), ("start", "look", "--loop", "pdlc-review-loop", "--yes")


@errand
def start_flow(sandbox):
    repo = Poem.started(sandbox)
    repo.remove("docs")
    repo.git("reset", "-q")
    repo.git("switch", "-q", "main")
    return repo, ("start", "mist", "--flow", "poem", "--goal", "A poem about mist", "--yes")


@errand
def select(sandbox):
    repo = _plain(sandbox)
    repo.gitloop("start", "login")
    return repo, ("select", "--yes", "--skip=review-chain")


@errand
def draft(sandbox):
    return _selected(sandbox), ("draft", "design")


@errand
def complete(sandbox):
    repo = _selected(sandbox)
    repo.draft("login", "requirements.md")
    return repo, ("complete", "--node", "requirements-definition")


@errand
def approve(sandbox):
    repo = _selected(sandbox)
    repo.draft("login", "requirements.md", "design.md", "testing-plan.md")
    return repo, ("approve", "-m", "Clear enough", "--yes")


@errand
def complete_after_approval(sandbox):
    repo, approval = approve(sandbox)
    repo.gitloop(*approval)
    return repo, ("complete", "--node", "design")


@errand
def reject(sandbox):
    return _plain(sandbox).designed(), ("reject", "-m", "Cover expired tokens", "--yes")


@errand
def signoff(sandbox):
    repo = _plain(sandbox, config="tests: ['true']")
    repo.write("src/app.py", "mended = True\n")
    repo.git("add", "-A")
    return repo, ("signoff", "-m", "typo", "--yes")


@errand
def land(sandbox):
    repo = _plain(sandbox)
    repo.git("switch", "-qc", "mend")
    repo.write("src/app.py", "mended = True\n" * 9)
    repo.signoff("typo")
    repo.git("switch", "-q", "main")
    return repo, ("land", "mend")


@errand
def complete_stage(sandbox):
    repo = Poem.started(sandbox)
    repo.write("poems/fog.md", LONG)
    repo.complete()
    return repo, ("complete", "--stage", "quench")


@errand
def complete_cycle(sandbox):
    repo = Poem.started(sandbox, titled=True)
    repo.write("poems/fog.md", SHORT)
    repo.complete()
    repo.complete()
    return repo, ("complete", "--stage", "appraise")


@errand
def feedback_action(sandbox):
    repo = _with_feedback(sandbox)
    return repo, ("feedback", "action", repo.feedback[0]["id"])


@errand
def feedback_add(sandbox):
    return _at_a_persons_stage(sandbox), ("feedback", "add", "--file", "poems/fog.md", "--text", "Too dry", "--yes")


@errand
def appraisal(sandbox):
    return _at_a_persons_stage(sandbox), ("approve", "--yes")


@errand
def cycle_extend(sandbox):
    return _with_feedback(sandbox), ("cycle", "extend", "--yes")


@errand
def cycle_stop(sandbox):
    return _with_feedback(sandbox), ("cycle", "stop", "--yes")


@errand
def cycle_accept(sandbox):
    return _at_a_persons_stage(sandbox), ("cycle", "accept", "--reason", "Good enough", "--yes")


@errand
def cycle_retry(sandbox):
    files = {
        ".gitloop/memory/entities/word.md": page("A word.", type="word"),
        ".gitloop/memory/extractors/words.md": page("Lists them.", command="false", memory={"write": ["word"]}),
    }
    repo = Poem.started(sandbox, files=files, assay={"extractors": ["words"]}, memory={"write": ["word"]})
    repo.gitloop("complete", code=1)
    return repo, ("cycle", "retry")


@errand
def signers_remove(sandbox):
    return _plain(sandbox, signers=("alice", "bob")), ("signers", "remove", "bob@example.com")


@errand
def repos(sandbox):
    return _selected(sandbox), ("repos", "acme/web")


@errand
def skip(sandbox):
    return _selected(sandbox), ("skip", "--node=design", "--reason=Small", "--yes")


@errand
def force(sandbox):
    return _selected(sandbox), ("force", "--to=design", "--reason=A spike", "--yes")


@errand
def cleanup(sandbox):
    return _selected(sandbox), ("cleanup", "--outcome=cancelled", "--yes")


@errand
def attest(sandbox):
    repo = _plain(sandbox).designed(skip=("review-chain",))
    repo.gitloop("approve", "--yes")
    repo.draft("login", "evidence/spec-explainer.md")
    return repo, ("attest", "--yes")


@errand
def goal(sandbox):
    repo = _plain(sandbox)
    repo.gitloop("start", "fix", "--loop=contribution", "--yes")
    return repo, ("goal", "-m", "Read a BOM", "--criterion=It opens", "--yes")


@errand
def brief(sandbox):
    repo, args = start_guest(sandbox)
    repo.gitloop(*args)
    return repo, ("brief", "--question=Is it safe?", "--yes")


@errand
def run(sandbox):
    return Poem.started(sandbox, agent=HONEST.replace("four\\n", "")), ("run",)


@errand
def batch_start(sandbox):
    project = BatchRepo.of(sandbox, task("a", does="echo a > a.txt"))
    return project, ("batch", "start", *project.source, "--confirm", PHRASE)


@errand
def batch_retry(sandbox):
    project = BatchRepo.of(sandbox, task("a", does="echo z > a.txt"))
    project.start(code=1)
    project.script("a", "echo a > a.txt")
    return project, ("batch", "retry", "a", "--yes")
