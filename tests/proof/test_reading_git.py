"""Trees, filtered files and remotes are read as git reads them, and a lost policy opens nothing."""

import pytest

from tests.support import trees
from tests.support.doors import NO, YES, Doors
from tests.support.proof import APP, branch, edit, every_door_refuses, every_door_takes, follow_hint, slip

CONFIG = ".gitloop/config.yaml"


@pytest.mark.parametrize("mode", ["040000", "40755", "040644", "0040000"])
def test_a_folder_with_an_odd_mode_still_holds_its_policy(repo, mode):
    repo.git("switch", "-q", "--detach")
    odd = trees.commit_of(repo, trees.respelt(trees.entries(repo, "main"), ".gitloop", mode), "main")
    assert Doors(repo).ask(odd, "fast-forward") == YES
    repo.git("branch", "-f", "main", odd)
    branch(repo, "topic")
    edit(repo, 1)
    slip(repo)
    every_door_refuses(repo, "no-work-item", "merge")


def test_a_file_with_an_odd_mode_is_the_file_that_git_sees(repo):
    branch(repo, "topic")
    repo.write("run.sh", "").chmod(0o755)
    repo.write("notes", "")
    repo.signoff()
    rows = trees.respelt(trees.entries(repo, "HEAD"), "run.sh", "100700")
    every_door_takes(repo, "fast-forward", tip=trees.commit_of(repo, trees.respelt(rows, "notes", "100664"), "main"))
    executable = trees.commit_of(repo, trees.respelt(rows, "notes", "100744"), "main")
    every_door_refuses(repo, "unapproved-change", "fast-forward", tip=executable)


MALFORMED = {
    "an empty twin ahead of the policy": lambda r, rows: trees.doubled(
        rows, ".gitloop", trees.tree_of(r, []), first=True
    ),
    "an empty twin behind it": lambda r, rows: trees.doubled(rows, ".gitloop", trees.tree_of(r, []), first=False),
    "out of order": lambda r, rows: rows[::-1],
    "a slash in a name": lambda r, rows: [
        rows[0],
        ("100644", "docs/specs/a/design.md", r.head(f"main:{APP}")),
        rows[1],
    ],
}


@pytest.mark.parametrize("kind", MALFORMED)
def test_a_tree_that_git_would_not_write_is_refused(repo, kind):
    repo.git("switch", "-q", "--detach")
    commit = trees.commit_of(repo, MALFORMED[kind](repo, trees.entries(repo, "main")), "main")
    doors = Doors(repo)
    # git's own merge may write the tree anew, and then `land` has nothing to do.
    assert doors.ask(commit, "fast-forward") == NO._replace(land="has all of" in doors.said)
    assert doors.said.count("[bad-tree]") >= 4


@pytest.mark.parametrize("loss", ["deleted", "a folder", "a submodule"])
def test_a_base_that_has_lost_its_policy_takes_nothing_until_it_is_signed_back(sandbox, repo, loss):
    repo.git("rm", "-rq", ".gitloop")
    if loss == "a folder":
        repo.write(f"{CONFIG}/file", "")
        repo.git("add", "-A")
    elif loss == "a submodule":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head()},.gitloop")
    repo.git("commit", "-qm", "Lose it", "--no-verify")

    branch(repo, "code")
    edit(repo, 1)
    repo.git("commit", "-qm", "Code", "--no-verify", APP)
    every_door_refuses(repo, "policy-missing", "merge")
    said = repo.gitloop("check", "--base", "main", code=1).text

    branch(repo, "takeover")
    repo.git("rm", "-rq", "--ignore-unmatch", ".gitloop")
    repo.write(CONFIG, "version: 1\nid: mine\nbase: main\n")
    repo.write(".gitloop/allowed_signers", sandbox.signer_line("mallory"))
    slip(repo)
    every_door_refuses(repo, "no-work-item", "merge")
    assert "[set-up]" not in repo.gitloop("check", "--base", "main", code=1).text

    branch(repo, "mend")
    repo.git("rm", "-rq", "--ignore-unmatch", ".gitloop")
    follow_hint(repo, said)
    repo.signoff("Put the policy back")
    every_door_takes(repo, "merge")


def test_a_shallow_clone_cannot_tell_that_a_policy_is_the_first(sandbox, repo):
    repo.git("rm", "-rq", ".gitloop")
    slip(repo)
    clone = repo.clone("shallow", "mallory", "--depth=1", hooks=False)
    clone.write(CONFIG, "version: 1\nid: mine\nbase: main\nsignatures: 'off'\n")
    clone.commit()
    assert clone.gitloop("check", "--base", "origin/main", "--format=json", code=2).rules == {"shallow-clone"}


def test_a_server_with_no_pin_does_not_let_a_push_say_which_branch_is_the_base(sandbox):
    server, repo = sandbox.empty("server.git", "--bare"), sandbox.empty("repo", "-b", "trunk")
    server.gitloop("hooks", "install")
    repo.gitloop("init", "--unattended-key", "--key", sandbox.key("alice"), "--no-hooks")
    repo.commit()
    repo.git("push", "-q", server.path, "trunk")
    repo.replace(CONFIG, "base: trunk", "base: elsewhere")
    repo.replace(CONFIG, "enforce: block", "enforce: warn")
    repo.commit()
    assert "[no-work-item]" in repo.git("push", server.path, "trunk", code=1).err


@pytest.mark.parametrize("attribute", ["filter=store", "ident", "working-tree-encoding=UTF-16LE"])
def test_a_file_that_git_converts_is_bound_as_git_stores_it(sandbox, attribute):
    repo = sandbox.governed(
        files={".gitattributes": f"*.json {attribute}\nwork-item-state.json !filter !ident !working-tree-encoding\n"}
    )
    repo.git("config", "filter.store.clean", "base64")
    repo.git("config", "filter.store.smudge", "base64 -d")
    repo.gitloop("start", "ui", "--loop=adhoc", "--yes")
    path, encoding = "docs/specs/ui/evidence/result.json", "utf-16le" if "UTF" in attribute else "utf-8"
    repo.write(path, '{"id": "$Id: old $"}\n'.encode(encoding))
    edit(repo, 1)
    repo.signoff()
    repo.gitloop("check", "ui")
    repo.gitloop("check", "--base", "main")
    repo.write(path, '{"id": "other"}\n'.encode(encoding))
    assert "[stale-approval]" in repo.gitloop("check", "ui", code=1).text


@pytest.mark.parametrize("remote", ["github", "team/main"])
def test_a_remote_may_have_any_name(sandbox, remote):
    source = sandbox.governed(hooks=False)
    branch(source, "work/fix")
    edit(source, 1)
    source.signoff()
    branch(source, "other")
    clone = source.clone("clone", "alice", "--origin", remote)
    assert clone.json("status", code=0)["policy"]["from"] == f"{remote}/main"
    assert f"did you mean `{remote}/main`?" in clone.gitloop("check", "--base", "main", code=2).text

    clone.git("update-ref", "-d", f"refs/remotes/{remote}/main")
    follow_hint(clone, clone.gitloop("status", code=2).text)
    clone.gitloop("land", "fix")
    assert clone.git("config", "branch.main.remote").out.strip() == remote
    clone.git("push", "-q", remote, "main")
