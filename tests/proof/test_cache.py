"""The merge rule believes nothing in the cache, however well-formed."""

import inspect
import json
import marshal
from hashlib import sha256

from gitloop.rules.merge import Terms, merge_rule
from tests.support.doors import NO, Doors
from tests.support.proof import branch, edit, slip


def falsify(repo, rewrite):
    """Rewrites entries of the cache, with checksums that hold. Gives how many."""
    count = 0
    for path in repo.path.glob(".git/gitloop/cache/*/*"):
        value = marshal.loads(path.read_bytes().partition(b"\n")[2])
        if (false := rewrite(value)) is not None:
            body = marshal.dumps(false)
            path.write_bytes(sha256(path.name.encode() + body).hexdigest().encode() + b"\n" + body)
            count += 1
    return count


def test_a_false_policy_fools_the_commit_hook_and_no_door(sandbox):
    repo = sandbox.governed(config="exempt: [nothing]")
    branch(repo, "topic")
    edit(repo, 1)
    repo.commit(code=1)

    def exempt_everything(value):
        if not (isinstance(value, list) and "docs/specs" in value):
            return None
        return [[["**"], [".*"]] if isinstance(part, list) and ["nothing"] in part else part for part in value]

    assert falsify(repo, exempt_everything) == 1
    repo.commit("The hook believes it")
    assert Doors(repo).ask() == NO
    repo.git("switch", "-q", "main")
    assert "[no-work-item]" in repo.git("merge", "--no-ff", "topic", code=1).err


def test_a_false_verdict_fools_status_and_no_door(repo):
    repo.gitloop("start", "fix", "--loop=adhoc", "--yes")
    edit(repo, 1)
    repo.signoff()
    repo.gitloop("reject", "-m", "No", "--yes")
    slip(repo)
    repo.gitloop("check", "--rev=HEAD", "fix", code=1)

    def passing(value):
        text = json.dumps(value)
        return json.loads(text.replace('"wait"', '"pass"')) if '"wait"' in text else None

    assert falsify(repo, passing)
    repo.gitloop("check", "--rev=HEAD", "fix")
    assert Doors(repo).ask() == NO


def test_the_rule_takes_no_cache_and_nothing_that_was_read_through_one():
    taken = {*inspect.get_annotations(merge_rule).values(), *inspect.get_annotations(Terms).values()}
    assert not any(name in str(kind) for kind in taken for name in ("Cache", "Judge", "Base", "Policy", "Verdict"))
