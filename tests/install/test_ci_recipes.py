"""`init --ci`, and the scripts that it writes, run in clones like those that the hosts make."""

import json
import shutil

import pytest
import yaml

from tests.support.sandbox import BIN, Repo
from tests.support.tools import need

SOURCE = "git+https://example.com/tools/gitloop.git@0123abc"
PATHS = {"github": ".github/workflows/gitloop.yml", "gitlab": ".gitlab-ci.yml"}
ZEROS = "0" * 40


def adopt(sandbox, host):
    repo = sandbox.empty()
    repo.write("src/app.py", "x = 1\n")
    repo.commit("Begin")
    repo.gitloop(
        "init", "--unattended-key", "--key", sandbox.key("alice"), "--no-hooks", "--ci", host, "--ci-source", SOURCE
    )
    return repo


def test_the_recipes_pass_their_hosts_linters(sandbox):
    repo = adopt(sandbox, "github")
    repo.gitloop("init", "--ci=gitlab", "--ci-source", SOURCE)
    repo.run(need("actionlint"), PATHS["github"])
    repo.run(need("check-jsonschema"), "--builtin-schema", "vendor.gitlab-ci", PATHS["gitlab"])
    steps = yaml.safe_load(repo.read(PATHS["github"]))["jobs"]["gitloop"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    install, checkout = (next(s for s in steps if word in str(s)) for word in ("pip", "actions/checkout"))
    assert steps.index(install) < steps.index(checkout) and checkout["with"]["fetch-depth"] == 0
    assert yaml.safe_load(repo.read(PATHS["gitlab"]))["gitloop"]["variables"]["GIT_DEPTH"] == "0"


def run_job(repo, host, commit, *, code, target="", before=ZEROS, branch="main", queue=False, fork=None):
    """The recipe's check, on a detached HEAD with no local branch, no key and no pin."""
    root = repo.sandbox.root
    shutil.rmtree(root / "runner", ignore_errors=True)
    (root / "runner/job").mkdir(parents=True)
    (root / "runner/gitloop").symlink_to(BIN.parent)
    job = Repo(repo.sandbox, root / "runner/job")
    job.git("init", "-q")
    job.git("remote", "add", "origin", (fork or repo).path)
    job.git("fetch", "-q", "origin", *([commit] if host == "gitlab" else []))
    job.git("checkout", "-q", "--detach", commit)
    recipe = yaml.safe_load(repo.read(PATHS[host]))
    if host == "github":
        step = recipe["jobs"]["gitloop"]["steps"][-1]
        event = {"github.event.before": before}
        if queue:
            event = {"github.event.merge_group.base_ref": f"refs/heads/{target}"}
        elif target:  # a pull request's `before` is its own previous tip
            event = {"github.event.pull_request.base.ref": target, "github.event.before": commit}
        env = {name: "".join(event.get(word, "") for word in text.split()) for name, text in step["env"].items()}
        env |= {**recipe["jobs"]["gitloop"]["env"], "RUNNER_TEMP": str(root / "runner")}
        script, env["GITHUB_REF"] = step["run"], f"refs/heads/{branch}"
    else:
        env = {**recipe["gitloop"]["variables"], "gitloop_venv": str(BIN.parent), "CI_COMMIT_BEFORE_SHA": before}
        env |= {
            "CI_PROJECT_ID": "2" if fork else "1",
            "CI_PIPELINE_SOURCE": "merge_request_event" if target else "push",
        }
        request = {"TARGET_BRANCH_NAME": target, "PROJECT_ID": "1", "PROJECT_URL": str(root / "parent")}
        env |= {f"CI_MERGE_REQUEST_{k}": v for k, v in request.items()} if target else {"CI_COMMIT_BRANCH": branch}
        script = "\n".join(recipe["gitloop"]["script"])
    return job.run("bash", "-eo", "pipefail", "-c", script, env=env, code=code).out


@pytest.mark.parametrize("host", PATHS)
def test_the_job_judges_each_event_against_the_right_base(sandbox, host):
    repo = adopt(sandbox, host)
    repo.commit("Adopt gitloop")
    adopted = repo.head()
    assert "[set-up]" in run_job(repo, host, adopted, code=0)

    repo.git("switch", "-qc", "topic")
    repo.write("src/app.py", "x = 2\n")
    repo.commit("Unapproved")
    repo.git("commit", "-q", "--allow-empty", "-m", "On top")
    bad = repo.head()
    for event in ({"target": "main"}, {"before": adopted}, {"branch": "release/1"}):
        assert "[no-work-item]" in run_job(repo, host, bad, code=1, **event), event
    if host == "gitlab":
        repo.publish("parent.git")
        fork = repo.clone("fork", hooks=False)
        fork.git("branch", "main", bad)
        assert "[no-work-item]" in run_job(repo, host, bad, code=1, target="main", fork=fork)
    else:
        assert "::error file=src/app.py" in run_job(repo, host, bad, code=1, target="main", queue=True)

    repo.signoff()
    assert "passes against origin/main" in run_job(repo, host, repo.head(), code=0, target="main")


def test_a_repository_with_a_policy_gets_a_recipe_and_nothing_is_overwritten(sandbox):
    repo = sandbox.governed(hooks=False, files={".gitlab-ci.yml": "mine: {script: [make]}\n"}).be("bob", key=False)
    first = repo.json("init", "--ci=gitlab", "--ci-source", SOURCE, code=0)
    assert (first["written"], [n["rule"] for n in first["notices"]]) == (
        [".gitlab/gitloop.yml"],
        ["ci-include", "no-gate"],
    )
    assert repo.read(".gitlab-ci.yml") == "mine: {script: [make]}\n"
    repo.be("alice").run("sh", "-c", first["next"][0], stdin="y\n")
    repo.write(".gitlab/gitloop.yml", "edited\n")
    assert "[ci-kept]" in repo.gitloop("init", "--ci=gitlab").out
    assert repo.read(".gitlab/gitloop.yml") == "edited\n"


def test_an_unsafe_source_is_refused_before_anything_is_written(sandbox):
    repo = sandbox.empty()
    paths = [".", "", "gitloop", "-e.", f"git+{repo.path.as_uri()}@main", f"{repo.path.as_uri()}/vendor"]
    for source in (*paths, "https://u:secret@example.com/a.whl", 'https://example.com/${{x}}"', "http://example.com/a"):
        reply = repo.gitloop("init", "--unsigned", "--ci=github", f"--ci-source={source}", code=2)
        assert "[ci-source]" in reply.err and "secret" not in reply.text
    assert [path.name for path in repo.path.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("noted", "source"),
    [
        ({"url": "https://example.com/tools/gitloop.git", "vcs_info": {"vcs": "git", "commit_id": "0123abc"}}, SOURCE),
        (
            {"url": "https://example.com/g.whl", "archive_info": {"hashes": {"sha256": "ab"}}},
            "https://example.com/g.whl#sha256=ab",
        ),
        ({"url": "file:///home/me/gitloop", "dir_info": {}}, None),
    ],
)
def test_the_source_is_where_this_copy_was_installed_from(sandbox, noted, source):
    repo, site = sandbox.empty(), sandbox.root / "site"
    repo.write("../site/gitloop_workflow-1.dist-info/METADATA", "Name: gitloop-workflow\nVersion: 1\n")
    repo.write("../site/gitloop_workflow-1.dist-info/direct_url.json", json.dumps(noted))
    reply = repo.run(
        "gitloop", "init", "--unsigned", "--ci=github", env={"PYTHONPATH": str(site)}, code=0 if source else 2
    )
    assert f'GITLOOP_SOURCE: "{source}"' in repo.read(PATHS["github"]) if source else "--ci-source" in reply.err


@pytest.mark.parametrize("host", PATHS)
def test_the_job_judges_where_a_new_protected_branch_starts(sandbox, host):
    repo = adopt(sandbox, host)
    repo.commit("Adopt gitloop")
    adopted = repo.head()
    repo.git("switch", "-qc", "topic")
    repo.write("src/app.py", "x = 'draft'\n")
    repo.commit("A draft")
    draft = repo.head()
    repo.write("src/app.py", "x = 2\n")
    repo.signoff()
    repo.gitloop("land")
    assert "[no-work-item]" in run_job(repo, host, draft, code=1, branch="release/1")
    for commit in (adopted, repo.head("main")):
        run_job(repo, host, commit, code=0, branch="release/1")
