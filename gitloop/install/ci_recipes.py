"""The CI recipes that `init --ci` writes, and where they get gitloop from."""

import json
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitloop.errors import Finding, GitloopError
from gitloop.formats.placeholders import fill
from gitloop.git.repository import Repository
from gitloop.git.working_tree import WorkingTree
from gitloop.install.makefile import PlannedFile
from gitloop.limits import DATA_BYTES
from gitloop.resources import shipped
from gitloop.trust.set_up import GITHUB_RECIPE, GITLAB_INCLUDE, GITLAB_RECIPE

HOSTS = ("github", "gitlab")
_DISTRIBUTION = "gitloop-workflow"
# Both go into YAML strings in which the hosts expand `$`, and the branch into a pattern as well.
_URL = re.compile(r"(?:git\+(?:https|ssh|file)|https|file)://[\w.~:/@%+=#&?-]+", re.ASCII)
_BRANCH = re.compile(r"[\w./-]+")
_SOURCE_HINT = "name one with --ci-source git+https://HOST/PATH@COMMIT, or the https URL of a wheel"


def plan_recipe(repo: Repository, host: str, source: str | None, base: str) -> tuple[list[PlannedFile], list[Finding]]:
    """The file to write, unless it is there, and what is left for the user to do."""
    tree, path, notices = WorkingTree(repo), GITHUB_RECIPE if host == "github" else GITLAB_RECIPE, []
    pipeline = tree.read(GITLAB_RECIPE, DATA_BYTES) if host == "gitlab" else None
    if pipeline is not None and not re.search(rb"(?m)^(?:\xef\xbb\xbf)?gitloop:", pipeline):
        path = GITLAB_INCLUDE
        if path.encode() not in pipeline:
            message = f"{GITLAB_RECIPE} is yours, and does not run the job in {path} yet"
            notices.append(Finding("ci-include", message, hint=f"add `- local: {path}` under its `include:`"))
    if tree.read(path, DATA_BYTES) is not None:
        hint = f"for a fresh one, move it away and run `gitloop init --ci {host}` again"
        return [], [Finding("ci-kept", f"{path} is there already, and stays as it is", hint=hint), *notices]
    if not _BRANCH.fullmatch(base):
        hint = "rename it with only letters, digits and `._/-`, or write the job by hand"
        raise GitloopError("usage", f"a recipe cannot name the branch `{base}`", hint=hint)
    values = {"base": base, "source": _checked(repo, source if source is not None else _installed_from())}
    template = (shipped("templates") / "ci" / f"{host}.yml").read_text(encoding="utf-8")
    return [PlannedFile(path, fill(template, values).encode())], notices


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
    elif (url := urlsplit(source)).password or (url.username and url.scheme != "git+ssh"):
        why = "holds a credential, which would be committed"
    elif url.scheme.endswith("file") and Path(unquote(url.path.split("@")[0])).resolve().is_relative_to(repo.root):
        why = "is in this repository, so a change would supply its own judge"
    else:
        return source
    raise GitloopError("ci-source", f"the source of gitloop {why}", hint=_SOURCE_HINT)
