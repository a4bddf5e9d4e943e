"""The CI recipes that `init --ci` writes, and where they get gitloop from."""

import json
import re
from enum import StrEnum
from importlib import metadata
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from gitloop.errors import Finding, GitloopError
from gitloop.formats.placeholders import fill
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.install.makefile import PlannedFile
from gitloop.limits import DATA_BYTES
from gitloop.resources import shipped
from gitloop.trust.set_up import GITHUB_RECIPE, GITLAB_INCLUDE, GITLAB_RECIPE

_DISTRIBUTION = "gitloop-workflow"
# Both go into YAML strings in which the hosts expand `$`, and the branch into a pattern as well.
_URL = re.compile(r"(?:git\+(?:https|ssh|file)|https|file)://[\w.~:/@%+=#&?-]+", re.ASCII)
_BRANCH = re.compile(r"[\w./-]+")
_SOURCE_HINT = "name one with --ci-source git+https://HOST/PATH@COMMIT, or the https URL of a wheel"


class CiHost(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"


def plan_recipe(
    repo: Repository, host: CiHost, source: str | None, base: str
) -> tuple[list[PlannedFile], list[Finding]]:
    """The file to write, unless it is there, and what is left for the user to do."""
    tree = WorkingTree(repo)
    path, notices = _recipe_path(tree, host)
    if tree.read(path, DATA_BYTES) is not None:
        hint = f"for a fresh one, move it away and run `gitloop init --ci {host}` again"
        return [], [Finding("ci-kept", f"{path} is there already, and stays as it is", hint=hint), *notices]
    if not _BRANCH.fullmatch(base):
        hint = "rename it with only letters, digits and `._/-`, or write the job by hand"
        raise GitloopError("usage", f"a recipe cannot name the branch `{base}`", hint=hint)
    if source is None:
        source = _installed_from()
    values = {"base": base, "source": _checked(repo, source)}
    template = (shipped("templates") / "ci" / f"{host}.yml").read_text(encoding="utf-8")
    return [PlannedFile(path, fill(template, values).encode())], notices


def _recipe_path(tree: WorkingTree, host: CiHost) -> tuple[str, list[Finding]]:
    """GitLab reads one file. If that is the user's own, the job goes into another, for them to include."""
    if host is CiHost.GITHUB:
        return GITHUB_RECIPE, []
    pipeline = tree.read(GITLAB_RECIPE, DATA_BYTES)
    if pipeline is None or re.search(rb"(?m)^(?:\xef\xbb\xbf)?gitloop:", pipeline):
        return GITLAB_RECIPE, []
    if GITLAB_INCLUDE.encode() in pipeline:
        return GITLAB_INCLUDE, []
    message = f"{GITLAB_RECIPE} is yours, and does not run the job in {GITLAB_INCLUDE} yet"
    hint = f"add `- local: {GITLAB_INCLUDE}` under its `include:`"
    return GITLAB_INCLUDE, [Finding("ci-include", message, hint=hint)]


def _installed_from() -> str:
    """The URL that pip noted for this installation, pinned to what it fetched."""
    try:
        noted = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        noted = {}
    url = str(noted.get("url", ""))
    if not url or url.startswith("file:"):
        message = "CI has to install gitloop, and this copy did not come from a URL that CI could reach"
        raise GitloopError("ci-source", message, hint=_SOURCE_HINT)
    if vcs := noted.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    known = {
        "sha256": noted.get("archive_info", {}).get("hashes", {}).get("sha256"),
        "subdirectory": noted.get("subdirectory"),
    }
    fragment = "&".join(f"{key}={value}" for key, value in known.items() if value)
    return f"{url}#{fragment}" if fragment else url


def _checked(repo: Repository, source: str) -> str:
    # The source is not quoted back, as it may hold a token.
    if not _URL.fullmatch(source):
        why = "is not a plain URL: a path would be read from the change, and a name from anyone who registers it"
    elif _holds_credential(urlsplit(source)):
        why = "holds a credential, which would be committed"
    elif _is_inside(repo, urlsplit(source)):
        why = "is in this repository, so a change would supply its own judge"
    else:
        return source
    raise GitloopError("ci-source", f"the source of gitloop {why}", hint=_SOURCE_HINT)


def _holds_credential(url: SplitResult) -> bool:
    return bool(url.password or (url.username and url.scheme != "git+ssh"))


def _is_inside(repo: Repository, url: SplitResult) -> bool:
    path = unquote(url.path.partition("@")[0])
    return url.scheme.endswith("file") and Path(path).resolve().is_relative_to(repo.root)
