"""What git's hooks run. A pass prints nothing."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitloop.cli import GitEvent
from gitloop.errors import GitloopError
from gitloop.git.repository import Repository
from gitloop.system import BEFORE_SIGNING

if TYPE_CHECKING:
    from gitloop.rules.ruling import Ruling

_COMMITS = (GitEvent.PRE_COMMIT, GitEvent.PRE_MERGE_COMMIT)


def run_git_hook(event: GitEvent, arguments: Sequence[str]) -> int:
    """The rules are imported only once git is at work, and the wording only if there is something to say."""
    if event is GitEvent.PRE_COMMIT and _is_run_before_signing():
        return 0
    try:
        with Repository.discover() as repo:
            if event in _COMMITS:
                repo.begin("write-tree")
                repo.warm_up()
            rulings = judge_event(repo, event, arguments)
    except (GitloopError, OSError) as error:
        from gitloop.cli.output import as_failure, show
        from gitloop.report.text import error_rows

        show(error_rows(as_failure(error)), error=True)
        return as_failure(error).exit_code
    except KeyboardInterrupt:
        return 130
    if any(ruling.findings or ruling.notices for _, ruling in rulings):
        from gitloop.cli.output import show

        show(hook_rows(rulings), error=True)
    return 0 if all(ruling.ok for _, ruling in rulings) else 1


def _is_run_before_signing() -> bool:
    """git names the index to the hook of a real commit, so the variable cannot get a commit past gitloop."""
    return BEFORE_SIGNING in os.environ and "GIT_INDEX_FILE" not in os.environ


def judge_event(repo: Repository, event: GitEvent, arguments: Sequence[str]) -> "list[tuple[str, Ruling]]":
    """Each ruling, with what it is about."""
    if event in _COMMITS:
        from gitloop.cache import Cache
        from gitloop.git.index import staged_tree
        from gitloop.rules.staged import judge_staged

        return [("commit", judge_staged(repo, staged_tree(repo, committing=True), Cache(repo.common_dir)))]
    from gitloop.rules.push import judge_push
    from gitloop.rules.push_input import parse_updates

    refs = sys.stdin.buffer.read()
    updates = parse_updates(event, os.fsdecode(refs))
    if event is GitEvent.PRE_PUSH and not updates:
        from gitloop.rules.push_input import relayed_updates

        updates = relayed_updates(repo, os.environ)
    rulings = list(judge_push(repo, updates, receiving=event is GitEvent.PRE_RECEIVE))
    if event is GitEvent.PRE_PUSH and all(ruling.ok for _, ruling in rulings):
        from gitloop.install.lfs import upload_objects

        upload_objects(repo, arguments, refs)
    return [(f"push to {name}", ruling) for name, ruling in rulings]


def hook_rows(rulings: "list[tuple[str, Ruling]]") -> list[str]:
    from gitloop.report.text import refusal_rows

    return [row for subject, ruling in rulings for row in refusal_rows(ruling, subject)]
