"""The policy of any commit, as far as it tells where that policy's files are. Nothing here is judged by it."""

from gitloop.errors import InputError
from gitloop.git.repository import Oid, Repository
from gitloop.git.snapshot import Tree
from gitloop.limits import DATA_BYTES
from gitloop.trust.base import policy_fingerprint
from gitloop.trust.config import parse_policy
from gitloop.trust.policy import CONFIG_PATH, Policy


def policy_at(repo: Repository, commit: Oid | None) -> Policy:
    """The defaults, for a commit that has none that loads."""
    try:
        data = Tree.of(repo, commit).read(CONFIG_PATH, DATA_BYTES)
        return Policy() if data is None else parse_policy(data)
    except InputError:
        return Policy()


def policy_id_at(repo: Repository, commit: Oid | None) -> str:
    return policy_fingerprint(Tree.of(repo, commit), policy_at(repo, commit))
