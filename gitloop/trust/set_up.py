"""The one change that needs no approval because no one could give it: the one that adds the policy."""

from gitloop.trust.base import THIS_CHANGE
from gitloop.trust.change import Change

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")

GITHUB_RECIPE, GITLAB_RECIPE, GITLAB_INCLUDE = ".github/workflows/gitloop.yml", ".gitlab-ci.yml", ".gitlab/gitloop.yml"

_WRITTEN_BY_INIT = (*MAKEFILES, GITHUB_RECIPE, GITLAB_RECIPE, GITLAB_INCLUDE)


def beyond_set_up(change: Change, paths: list[str]) -> list[str]:
    """The change that adds the policy needs no item for what `init` writes. Nor does a repository's first commit."""
    if change.base.policy_from != THIS_CHANGE:
        return paths
    if change.base.commit is None and _is_one_commit(change):
        return []
    return [path for path in paths if not (change.policy.is_policy(path) or path in _WRITTEN_BY_INIT)]


def _is_one_commit(change: Change) -> bool:
    return not change.commits if change.pending else len(change.commits) <= 1
