"""`uninstall`: a clone is left as it was before gitloop, but for what is someone's work."""

import fcntl
import os

import pytest

from tests.support.batches import BatchRepo, task

OWN_HOOK = "#!/bin/sh\necho ours\n"
GITS_OWN = {"objects", "refs", "logs", "index", "HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "packed-refs", "FETCH_HEAD"}


def git_files(repo):
    """Every file and folder in the git directory, but for those that git's own commands change."""
    root = repo.path / ".git"
    paths = [path for path in root.rglob("*") if GITS_OWN.isdisjoint(path.relative_to(root).parts[:1])]
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}


def kept(reply, repo):
    return {one["what"].removeprefix(f"{repo.path}/"): one["why"] for one in reply["kept"]}


def adopt(sandbox, repo, *options):
    repo.gitloop("init", "--unattended-key", "--key", sandbox.key("alice"), *options)
    repo.commit("Adopt gitloop")
    return repo


@pytest.fixture
def plain(sandbox):
    repo = sandbox.empty().be("alice", key=False)
    repo.write("src/app.py", "start = True\n")
    repo.commit()
    return repo


def test_a_used_clone_is_left_as_it_was(sandbox, plain):
    plain.write(".git/hooks/pre-commit", OWN_HOOK).chmod(0o755)
    before = git_files(plain)
    adopt(sandbox, plain).open_for_code().finish().gitloop("land")
    plain.gitloop("report")
    plain.write("AGENTS.md", "# Ours\n")
    for agent in ("claude", "gemini"):
        plain.gitloop("agent", "install", agent)

    reply = plain.json("uninstall", cwd="src", code=0)
    assert git_files(plain) == before
    assert plain.git("status", "--porcelain", "--ignored").out == "?? AGENTS.md\n"
    assert plain.read("AGENTS.md") == "# Ours\n" and not (plain.path / ".claude").exists()
    assert kept(reply, plain) == {str(sandbox.key("alice")): "it is your key, and other repositories may list it"}
    assert reply["remaining"] == [{"path": ".gitloop/", "edit": "delete it"}, {"path": "Makefile", "edit": "delete it"}]

    again = plain.json("uninstall", code=0)
    assert (again["removed"], again["kept"], again["remaining"]) == ([], [], reply["remaining"])
    assert git_files(plain) == before


def test_the_steps_retire_the_policy_and_no_other_order_does(sandbox, plain):
    plain.write("Makefile", "all:\n\ttrue\n")
    plain.commit()
    adopt(sandbox, plain, "--ci=github", "--ci-source=https://example.com/g.git")
    plain.gitloop("agent", "install", "codex")
    plain.signoff()
    server = plain.publish()
    server.gitloop("hooks", "install")

    assert plain.gitloop("uninstall").out.partition("push it\n")[2] == (
        "       .gitloop/                        delete it\n"
        "       Makefile                         delete the lines from `# >>> gitloop >>>` to `# <<< gitloop <<<`\n"
        "       .github/workflows/gitloop.yml    delete it\n"
        "       AGENTS.md                        run `gitloop agent uninstall codex`\n"
        "       .agents/skills/gitloop/SKILL.md  run `gitloop agent uninstall codex`\n"
        "       .codex/hooks.json                run `gitloop agent uninstall codex`\n"
        "docs/specs/ can stay, as the record of what was approved.\n"
    )
    assert plain.git("status", "--porcelain").out == ""
    plain.gitloop("agent", "uninstall", "codex")
    plain.git("rm", "-rq", ".gitloop", ".github")
    plain.write("Makefile", "all:\n\ttrue\n")
    plain.commit("Retire gitloop")
    plain.git("push", "-q", "origin", "main", code=1)
    assert "pre-receive hook: removed\n" in server.gitloop("uninstall").out
    plain.git("push", "-q", "origin", "main")
    assert "gitloop" not in server.read("config") and not (plain.path / ".git/gitloop").exists()
    assert plain.json("uninstall", code=0)["steps"] == []


def test_what_a_person_made_is_kept(sandbox, repo):
    repo.git("config", "--global", "gitloop.host", "false")
    repo.write(".git/info/exclude", "*.log\n")
    for item in ("look", "gone"):
        repo.gitloop("start", item, "--loop=pdlc-review-loop", "--yes")
    repo.remove("docs/specs/gone")
    for name in ("local.yaml", "review-drafts/0a.json", "review-drafts/layout", "notes.txt"):
        repo.write(f".git/gitloop/{name}", "{}\n")
    reply = repo.json("uninstall", code=0)
    assert list(kept(reply, repo)) == [
        "docs/specs/look", ".git/gitloop/local.yaml", ".git/gitloop/notes.txt", ".git/gitloop/review-drafts",
        str(sandbox.key("alice")), "the setting gitloop.host",
    ]  # fmt: skip
    left = {name.removeprefix("gitloop/") for name in git_files(repo) if name.startswith("gitloop/")}
    assert left == {"local.yaml", "notes.txt", "review-drafts", "review-drafts/0a.json"}
    assert repo.read(".git/info/exclude") == "*.log\n/docs/specs/look/\n"
    assert sandbox.key("alice").exists() and (repo.path / "docs/specs/look/work-item-state.json").exists()


def test_linked_worktrees_are_cleared_too(sandbox, repo):
    second = sandbox.root / "second"
    repo.git("worktree", "add", "-q", "-b", "work/login", second)
    for command in (("start", "login"), ("select", "--yes"), ("agent", "install", "codex")):
        repo.gitloop("-C", second, *command)
    assert (repo.path / ".git/worktrees/second/gitloop").is_dir()
    repo.gitloop("uninstall")
    assert [name for name in git_files(repo) if "gitloop" in name] == []
    assert sorted(os.listdir(second)) == [".git", ".gitloop", "docs", "src"]


def test_a_batch_is_forgotten_only_when_it_is_over_and_its_worktrees_hold_nothing(sandbox):
    project = BatchRepo.of(sandbox, task("a"))
    project.start()
    [run] = project.json("batch", "status")["runs"]
    [row] = run["tasks"]
    worktree, scrap = row["worktree"], os.path.join(row["worktree"], "scrap.txt")
    reasons = list(kept(project.json("uninstall", code=0), project).values())
    assert reasons[0].startswith("it has not landed") and reasons[1].startswith("this batch is unfinished")

    project.be("alice").gitloop("-C", worktree, "approve", "--yes")
    project.git("-C", worktree, "commit", "-qm", "Approve")
    project.gitloop("land", row["branch"])
    project.gitloop("batch", "resume")
    project.write(scrap, "Mine\n")
    assert kept(project.json("uninstall", code=0), project)[worktree] == "scrap.txt is not committed"
    os.unlink(scrap)
    assert project.json("uninstall", code=0)["kept"] == []
    assert not os.path.exists(worktree) and not (project.path / ".git/gitloop").exists()
    assert project.head(row["branch"])


def test_a_hook_that_is_the_users_and_calls_gitloop_is_left_to_them(repo):
    repo.git("config", "core.hooksPath", ".husky")
    repo.write(".husky/pre-commit", 'gitloop hook pre-commit "$@" || exit\n')
    reply = repo.json("uninstall", code=1)
    assert [finding["rule"] for finding in reply["findings"]] == ["hook-manual"]
    assert {"path": ".husky/pre-commit", "edit": "delete what calls gitloop"} in reply["remaining"]
    assert repo.git("config", "core.hooksPath").out == ".husky\n"


def test_nothing_is_taken_from_under_a_run(repo):
    steps = repo.path / ".git/gitloop/steps"
    steps.mkdir(parents=True)
    before, handle = git_files(repo), os.open(steps, os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    assert repo.json("uninstall", code=2)["error"] == "busy"
    os.close(handle)
    assert git_files(repo) == before


def test_a_broken_policy_or_agents_file_keeps_no_one_from_leaving(repo):
    repo.write(".gitloop/config.yaml", "version: [\n")
    repo.write(".claude/settings.json", "{ not json")
    repo.commit("Break it", "--no-verify")
    assert {hook["state"] for hook in repo.json("uninstall", code=0)["hooks"]} == {"removed"}


def test_a_repository_that_never_had_gitloop_is_left_alone(sandbox):
    repo = sandbox.empty().be("alice", key=False)
    before = git_files(repo)
    assert repo.gitloop("uninstall").out == "".join(
        f"{event} hook: absent\n" for event in ("pre-commit", "pre-merge-commit", "pre-push")
    )
    assert git_files(repo) == before
