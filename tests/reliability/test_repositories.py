"""One journey through real hooks in each kind of repository, on the system's git and on a current one.

The suite puts several traits in one repository. With GITLOOP_THOROUGH=2 each trait also gets a repository of its own,
and every journey goes on to agents, a batch and the report.
"""

import json
import os

import pytest

from tests.support import specs
from tests.support.batches import MODELS, BatchRepo, task
from tests.support.flows import AGENT, HONEST, definitions
from tests.support.sandbox import Repo
from tests.support.tools import need_current_git

THOROUGH = int(os.environ.get("GITLOOP_THOROUGH", "1")) > 1
GITS = ("system", "current")
DESIGN = "docs/specs/login/design.md"
LOCAL = ("-c", "protocol.file.allow=always")
CONES = {
    "sparse": ("src", "poems", "docs", ".gitloop"),
    "no-specs": ("src", "poems", ".gitloop"),
    "no-policy": ("src", "poems", "docs"),
    "code-only": ("src", "poems"),
}
FILTERS = {"blobless": "blob:none", "treeless": "tree:0"}

# git has no index that is both split and sparse.
COMBINED = [
    ("system", "split sha256 autocrlf submodules apart"),
    ("system", "code-only blobless inside"),
    ("current", "split sha256 autocrlf submodules reftable"),
    ("current", "code-only blobless inside reftable"),
]
ALONE = ["split", "sha256", "autocrlf", "submodules", "inside", "apart", "blobless offline", *CONES, *FILTERS]
APART = [("current", "reftable"), *((git, traits) for traits in ALONE for git in GITS)]


def use(sandbox, git, traits):
    """Chooses the git, and its settings. One that has no reftable ignores that setting."""
    if git == "current":
        sandbox.env["PATH"] = f"{need_current_git()}{os.pathsep}{sandbox.env['PATH']}"
    settings = {"split": "[core]\nsplitIndex = true", "autocrlf": "[core]\nautocrlf = true"}
    settings["reftable"] = "[init]\ndefaultRefFormat = reftable"
    with (sandbox.root / "home/.gitconfig").open("a") as config:
        config.writelines(f"{settings.get(trait, '')}\n" for trait in traits)
        config.write("[uploadpack]\nallowFilter = true\n")


def make(sandbox, git, traits, tests="test -f src/app.py"):
    """A clone with the hooks, of a repository in which one sign-off has landed."""
    traits = traits.split()
    use(sandbox, git, traits)
    options = ["--object-format=sha256"] * ("sha256" in traits)
    policy = f"tests: [{json.dumps(tests)}]\nagent: {json.dumps({'command': AGENT, 'models': MODELS})}"
    files = {"far/away.txt": "away\n", **definitions(validator="test -n {files}")}
    origin = sandbox.governed("origin", config=policy, files=files, options=options, hooks=False)
    if "submodules" in traits:
        library = sandbox.empty("library", *options)
        for text in ("one\n", "two\n"):
            library.write("lib.txt", text)
            library.commit()
        origin.git(*LOCAL, "submodule", "add", "-q", library.path, "lib")
    origin.write("far/away.txt", "far away\n")
    earlier = origin.signoff()

    cone = next((CONES[trait] for trait in traits if trait in CONES), None)
    how = [f"--filter={FILTERS[trait]}" for trait in traits if trait in FILTERS] + ["--no-checkout"] * bool(cone)
    how += [f"--separate-git-dir={sandbox.root / 'apart.git'}"] * ("apart" in traits)
    name = "repo"
    if "inside" in traits:
        outer, name = sandbox.empty("outer", *options), "outer/repo"
    repo = BatchRepo(sandbox, origin.clone(name, "alice", *how, hooks=False).path)
    if "inside" in traits:
        outer.git("submodule", "add", "-q", origin.path.as_uri(), "repo")
        outer.git("submodule", "absorbgitdirs")
    if cone:
        repo.git("sparse-checkout", "set", "--cone", "--sparse-index", *cone)
        repo.git("checkout", "-q", "main")
    if "submodules" in traits:
        repo.git(*LOCAL, "submodule", "update", "-q", "--init")
    repo.gitloop("hooks", "install")
    if "offline" in traits:
        origin.path.rename(sandbox.root / "gone")
    repo.traits, repo.earlier = traits, earlier
    assert_traits(repo)
    return repo


def assert_traits(repo):
    """The repository is what it is said to be, and gitloop has left it so."""

    def ask(*question):
        return repo.git("rev-parse", *question).out.strip()

    proofs = {
        "split": lambda: ask("--shared-index-path"),
        "sha256": lambda: len(repo.head()) == 64,
        "reftable": lambda: ask("--show-ref-format") == "reftable",
        "autocrlf": lambda: "\r\n" in repo.read(".gitloop/allowed_signers"),
        "submodules": lambda: (repo.path / "lib/lib.txt").exists(),
        "inside": lambda: ask("--show-superproject-working-tree") and (repo.path / ".git").is_file(),
        "apart": lambda: ask("--git-dir").endswith("apart.git"),
        "offline": lambda: repo.git("fetch", code=128),
        **dict.fromkeys(CONES, lambda: "far/" in repo.git("ls-files", "--sparse").out.split()),
        **dict.fromkeys(FILTERS, lambda: repo.git("config", "remote.origin.promisor")),
    }
    assert [trait for trait in repo.traits if not proofs[trait]()] == []


def commit(repo, code=0):
    repo.git("add", "-A", "--sparse")
    return repo.git("commit", "-qm", "Work", code=code).text


def check_out_afresh(repo):
    """Has git write the branch's files, with its line ends and only those in the cone."""
    repo.git("switch", "-q", "main")
    repo.git("switch", "-q", "-")


def rewrite(repo, path, old, new):
    """Edits a committed file, which may be outside the cone."""
    text = repo.git("cat-file", "--filters", f"HEAD:{path}").out
    assert old in text
    repo.write(path, text.replace(old, new, 1))


def a_work_item(repo):
    repo.gitloop("start", "login")
    repo.gitloop("select", "--yes", "--skip=review-chain", "--skip=explainer")
    repo.draft("login", "requirements.md", "design.md", "testing-plan.md", "tasks.md")
    repo.gitloop("approve", "--yes")
    commit(repo)
    check_out_afresh(repo)
    repo.replace("src/app.py", "line_1 = 1", "line_1 = 'login'")
    assert "[code-before-gate]" in commit(repo, code=1)
    assert repo.node("login", "design-approval")["status"] == "wait"
    repo.gitloop("approve", "--yes")
    commit(repo)

    check_out_afresh(repo)
    rewrite(repo, DESIGN, "a hash", "a salted hash")
    repo.replace("src/app.py", "line_2 = 2", "line_2 = 'salt'")
    assert "[stale-approval]" in commit(repo, code=1)
    assert "+One function compares a salted hash" in repo.gitloop("approve", "--yes").text
    repo.write("docs/specs/login/tasks.md", specs.TASKS_DONE)
    rewrite(repo, "docs/specs/login/testing-plan.md", "Not yet executed.", "Every row passed.")
    commit(repo)
    assert "unapproved-change" in repo.gitloop("check", "--merge", "--format=json", code=1).rules
    assert repo.json("approve", "--yes", code=0)["pointer"] == "complete"
    repo.git("commit", "-qm", "Finish")

    check_out_afresh(repo)
    on_disk, committed = (repo.json("check", "--all", *how, code=0)["items"] for how in ((), ("--rev=HEAD",)))
    assert on_disk == committed and {item["id"] for item in on_disk} == {"login", repo.earlier}
    assert repo.git("status", "--porcelain").out == ""


def a_sign_off_on_main(repo):
    """It is in the file that the item changes, so the item's approval has to carry over it."""
    repo.git("switch", "-q", "main")
    repo.replace("src/app.py", "line_30 = 30", "line_30 = 'fixed'")
    assert "[no-work-item]" in commit(repo, code=1)
    repo.signoff()


def a_landing(repo):
    assert repo.json("landed", "work/login", "--base=main", code=1)["landed"] is False
    repo.gitloop("land", "login")
    assert repo.json("landed", "work/login", "--base=main", code=0)["verdict"] == "intact"
    assert all(word in repo.read("src/app.py") for word in ("login", "salt", "fixed"))
    assert repo.git("status", "--porcelain").out == ""


def an_audit(repo):
    repo.write("src/app.py", "unseen = True\n")
    repo.git("commit", "-qam", "Around the hook", "--no-verify")
    since = ["--since=origin/main"] * ("offline" in repo.traits)
    repo.gitloop("audit", "--base=main~", *since)
    assert "src/app.py" in repo.gitloop("audit", "--base=main", *since, code=1).text
    repo.git("reset", "-q", "--hard", "HEAD~")


def a_moved_submodule(repo):
    repo.git("config", "submodule.lib.ignore", "all")
    repo.git("-C", "lib", "checkout", "-q", "HEAD~")
    repo.git("add", "--force", "lib")
    assert "lib " in repo.git("commit", "-qm", "Move it", code=1).text
    assert "lib" in repo.gitloop("signoff", "-m", "Move it", "--yes").text
    repo.git("commit", "-qm", "Move it")


def agents_and_a_report(repo):
    repo.git("branch", "--unset-upstream", "main")
    repo.home.joinpath("agent.sh").write_text(HONEST)
    repo.gitloop("start", "fog", "--flow=poem", "--goal=Fog", "--yes")
    repo.gitloop("run", code=None)
    check_out_afresh(repo)
    repo.gitloop("reject", "-m", "Shorter", "--yes")
    repo.gitloop("run", code=None)
    assert repo.calls == ["forge:draft", "appraise:draft"] * 2
    repo.gitloop("approve", "--yes")
    repo.git("commit", "-qm", "Approve")
    repo.gitloop("land")
    repo.git("switch", "-q", "main")

    repo.assign(task("a", "src/a.txt"), task("b", "src/app.py", declaredBlockers=["a"]))
    repo.start()
    for name in "ab":
        assert repo.tasks[name]["head"], repo.reply
        repo.land(name)
        repo.batch("resume")
    assert repo.states == {"a": "done", "b": "done"}
    repo.gitloop("batch", "clean")
    assert not any(repo.worktree(name).path.exists() for name in "ab")
    page = repo.gitloop("report", "-o", "-").out
    assert all(text in page for text in ('"login"', '"fog"', "Task b"))


@pytest.mark.parametrize(("git", "traits"), COMBINED + APART * THOROUGH)
def test_the_journey(sandbox, git, traits):
    # A landing's tests run in a copy, which must have the submodule's files too.
    repo = make(sandbox, git, traits, "test -f lib/lib.txt" if "submodules" in traits else "test -f src/app.py")
    a_work_item(repo)
    a_sign_off_on_main(repo)
    a_landing(repo)
    if "submodules" in traits:
        a_moved_submodule(repo)
    an_audit(repo)
    if THOROUGH:
        agents_and_a_report(repo)
    assert_traits(repo)


@pytest.mark.parametrize("git", GITS)
def test_init_adopts_a_repository(sandbox, git):
    use(sandbox, git, ["split", "autocrlf", "reftable"])
    repo = sandbox.empty("repo", "--object-format=sha256")
    repo.gitloop("init", "--unattended-key", "--key", sandbox.key("alice"))
    repo.commit("Set up")
    repo.write("app.py", "one = 1\r\n")
    assert "[no-work-item]" in repo.commit(code=1).text
    repo.signoff()
    assert repo.json("audit", code=0)["landed"] == 1


@pytest.mark.parametrize("git", GITS[: 1 + THOROUGH])
def test_a_clone_that_cannot_fetch_says_so_and_gives_no_verdict(sandbox, git):
    repo = make(sandbox, git, "treeless offline")
    assert repo.json("check", "--all", code=0)["items"][0]["landed"]
    for command in ("audit", "check --merge", "check --base=HEAD~"):
        reply = repo.json(*command.split(), code=2)
        assert reply["error"] == "missing-object"

    (sandbox.root / "gone").rename(sandbox.root / "origin")
    repo.run(*reply["findings"][0]["hint"].split("`")[1].split())
    (sandbox.root / "origin").rename(sandbox.root / "gone")
    repo.gitloop("audit")


@pytest.mark.parametrize("git", GITS[: 1 + THOROUGH])
def test_a_blob_that_cannot_be_fetched_is_not_a_breach(sandbox, git):
    """The second sign-off carries over the first, which takes blobs that the tip does not have."""
    use(sandbox, git, [])
    origin = sandbox.governed("origin", hooks=False)
    origin.git("branch", "side")
    for branch, line in (("side", "line_1 = 1"), ("main", "line_30 = 30")):
        origin.git("switch", "-q", branch)
        origin.replace("src/app.py", line, f"{line}0")
        origin.signoff()
    origin.gitloop("land", "side")
    repo = origin.clone("repo", "alice", "--filter=blob:none", hooks=False)
    origin.path.rename(sandbox.root / "gone")
    assert repo.json("check", "--merge", code=2)["error"] == "missing-object"


@pytest.mark.parametrize("git", GITS[: 1 + THOROUGH])
def test_a_sparse_checkout_hides_no_test_and_no_edit(sandbox, git):
    repo = make(sandbox, git, "code-only", tests="test ! -e far/away.txt")
    repo.git("switch", "-qc", "fix")
    repo.write("src/app.py", "fixed = True\n")
    item = repo.signoff()
    assert "tests-failed" in repo.gitloop("check", "--merge", "--run", "--format=json", code=1).rules

    assert repo.node(item, "review")["status"] == "pass"
    repo.write("far/away.txt", "edited outside the cone\n")
    assert repo.node(item, "review")["status"] == "wait"


def test_a_landing_has_the_submodule_that_the_branchs_worktree_lacks(sandbox):
    repo = make(sandbox, "system", "submodules", tests="test -f lib/lib.txt")
    linked = Repo(sandbox, sandbox.root / "linked")
    repo.git("worktree", "add", "-qb", "fix", linked.path)
    linked.write("src/app.py", "fixed = True\n")
    linked.git("add", "-A")
    linked.gitloop("signoff", "-m", "Fix", "--yes")
    linked.git("commit", "-qm", "Fix")
    repo.gitloop("land", "fix")
    assert repo.read("src/app.py") == "fixed = True\n" and not any((linked.path / "lib").iterdir())


def test_setup_gives_a_task_its_submodule_and_does_no_harm_in_a_copy(sandbox):
    repo = make(sandbox, "system", "submodules", tests="test -f lib/lib.txt")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("branch", "--unset-upstream", "main")
    repo.replace(".gitloop/config.yaml", "tests:", 'setup: ["test ! -e .git || git submodule update --init"]\ntests:')
    repo.signoff()
    repo.assign(task("a", "src/a.txt", goal=["test -f lib/lib.txt"]))
    repo.start()
    repo.write("src/app.py", "moved_on = True\n")
    repo.signoff()
    repo.land("a")
    repo.batch("resume")
    assert repo.states == {"a": "done"}
    assert "submodule" in repo.gitloop("batch", "clean", code=None).text
    assert (repo.worktree("a").path / "lib/lib.txt").exists()


def test_a_file_outside_the_cone_is_not_written_over(sandbox):
    files = {".claude/settings.json": '{"model": "mine"}\n', ".gitloop/flows/code-change.md": "Mine.\n"}
    repo = sandbox.governed(config="tests: ['true']", files=files, hooks=False)
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    assert repo.json("flow", "add", code=1)["error"] == "flow-exists"
    refusal = repo.json("agent", "install", "claude", code=2)
    assert refusal["error"] == "left-out" and repo.git("status", "--porcelain").out == ""

    repo.run(*refusal["findings"][0]["hint"].split("`")[1].split())
    repo.gitloop("agent", "install", "claude")
    assert json.loads(repo.read(".claude/settings.json")).keys() == {"model", "hooks"}
