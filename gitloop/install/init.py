"""`init`: the policy, the key, the Makefile, the hooks and the pin. All is checked before anything is written."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from ulid import ULID

from gitloop.errors import Finding, GitloopError
from gitloop.formats.placeholders import fill
from gitloop.formats.yaml_writing import dump_entry, dump_inline
from gitloop.git import branches
from gitloop.git.repository import Repository
from gitloop.git.snapshot import Snapshot
from gitloop.git.working_tree import WorkingTree
from gitloop.install.ci_recipes import CiHost, plan_recipe
from gitloop.install.first_key import (
    KeyRequest,
    has_listed_key,
    key_path,
    own_name,
    passkey_of,
    set_up_key,
    sign_with_passkey,
    why_unattended,
)
from gitloop.install.first_loops import FoundLayout, found_layouts, loop_settings
from gitloop.install.git_hooks import Installation, files_with_policy, install, pin_base
from gitloop.install.makefile import PlannedFile, plan_makefile
from gitloop.install.outside_check import missing_outside_check
from gitloop.install.project_setup import Proposal, propose
from gitloop.keys import key_files
from gitloop.keys.certificates import read_certificate
from gitloop.keys.listing import lines_for, why_not_theirs, why_unlisted
from gitloop.keys.own_key import signing_key
from gitloop.keys.signers_file import with_signer
from gitloop.limits import DATA_BYTES
from gitloop.loops.catalog import Catalog
from gitloop.loops.hook_specs import TESTS_FAIL_FIRST
from gitloop.loops.team_notices import unread_code_owners
from gitloop.system.atomic_write import write_atomic
from gitloop.trust.base import branch_tip
from gitloop.trust.config import parse_policy
from gitloop.trust.policy import CONFIG_PATH, POLICY_DIR, SIGNERS_PATH, Layout, Policy, Signatures
from gitloop.trust.signers import Signer, parse_signers, read_signers
from gitloop.verdict.find_base import PINNED_BRANCH

_CONFIG = """\
# The policy. It is read from the base branch, so an edit counts once it is signed off and has landed.
version: 1
# Records name this id, and are void in any other repository. Never change it.
id: {{id}}
# The branch that changes land on.
base: {{base}}
# More branches under the merge rule, such as release/*.
protected: []
# Branches where code with no work item only warns, such as dependabot/**.
freeBranches: []
# Each work item has a folder here.
specDir: {{specDir}}
{{layout}}\
# The loop that `gitloop start` uses; `gitloop graph list` shows the others.
defaultLoop: {{defaultLoop}}
# More loops that anyone may start, such as [bugfix]. For any other, a person signs.
{{freeLoops}}
# required, or "off": records then name a person and prove nothing.
signatures: {{signatures}}
# block, or warn while the team tries it out.
enforce: block
# Paths that need no work item, as globs.
exempt: []
# Shell commands that must pass, such as [pytest -q].
{{tests}}
# Shell commands that prepare a fresh worktree for the tests.
{{setup}}
# Files that git does not track and a fresh worktree needs.
{{copy}}
# Whether a batch may delegate approvals.
afk: false
# The last human gate of every loop. With no signers, anyone in allowed_signers may approve.
# Git's author field proves nothing, so a second pair of eyes is `quorum: 2`.
approval: { quorum: 1, signers: [], required: true }
# The same three settings for any other human node, by its id.
gates: {}
"""
_SIGNERS = b"# Who may sign, in the format of `ssh-keygen -Y verify`. `gitloop signers` edits it.\n"


class Request(NamedTuple):
    key: KeyRequest
    unsigned: bool = False
    tests: tuple[str, ...] = ()
    base: str | None = None
    hooks: bool = True
    ci: CiHost | None = None
    ci_source: str | None = None
    loops: tuple[str, ...] = ()
    layout: Layout | None = None


class SetUp(NamedTuple):
    """`created` is false in a clone that had a policy."""

    created: bool
    base: str
    key: str | None
    written: list[str]
    installation: Installation
    proposal: Proposal | None = None
    """What a new policy got for `setup` and `copy`."""


def has_key_to_choose(repo: Repository, request: Request) -> bool:
    """Whether the request needs a key and names none, and the person has none that counts here."""
    if repo.bare or request.unsigned or request.key.names_a_key or request.key.unattended:
        return False
    files = files_with_policy(repo, _base_branch(repo, request.base))
    if not files:
        return True
    policy, signers = _policy_and_signers(files)
    return not (request.ci or policy.signatures is Signatures.OFF or has_listed_key(repo, signers))


def layouts_to_propose(repo: Repository, request: Request) -> list[FoundLayout]:
    """For a first policy whose request names none."""
    if repo.bare or request.layout or files_with_policy(repo, _base_branch(repo, request.base)):
        return []
    return found_layouts(WorkingTree(repo))


def set_up(repo: Repository, request: Request) -> SetUp:
    if repo.bare:
        hint = "run `gitloop init` in a clone, and `gitloop hooks install` here"
        raise GitloopError("no-worktree", "a bare repository has no files to hold a policy", hint=hint)
    tree, base = WorkingTree(repo), _base_branch(repo, request.base)
    if existing := files_with_policy(repo, base):
        done = _set_up_clone(repo, request, existing)
    else:
        done = _create_policy(repo, request, tree, base)
    hooks = install(repo) if request.hooks else Installation([], [], [])
    notices = [*done.installation.notices, *hooks.notices, *pin_base(repo), *missing_outside_check(repo, tree)]
    notices += unread_code_owners(existing or tree)
    return done._replace(base=repo.settings.get(PINNED_BRANCH, done.base), installation=hooks._replace(notices=notices))


def _create_policy(repo: Repository, request: Request, tree: WorkingTree, base: str | None) -> SetUp:
    if base is None:
        raise GitloopError("missing-base", "there is no branch to take as the base", hint="name it with --base BRANCH")
    proposal = propose(repo, request.tests)
    config = _first_config(request, tree, base, proposal)
    signers = tree.read(SIGNERS_PATH, DATA_BYTES) or _SIGNERS
    key = None if request.unsigned else key_path(repo, request.key)
    name = own_name(repo) if key else ""
    makefile = plan_makefile(tree)
    files = [makefile] if isinstance(makefile, PlannedFile) else []
    _check_writable(tree, [CONFIG_PATH, SIGNERS_PATH, *(file.path for file in files)])
    _check_not_ignored(tree)
    recipe, notices = _recipe(repo, request, parse_policy(config))
    notices += proposal.notices
    if isinstance(makefile, Finding):
        notices.append(makefile)
    if key:
        _require_usable(request.key, key, name, parse_signers(signers)[0])
        notices += set_up_key(repo, request.key, key)
        signers = with_signer(signers, name, key_files.read_key(key, or_certificate=True))

    # The policy is last: until it is there, running `init` again finishes the job.
    files += [*recipe, PlannedFile(SIGNERS_PATH, signers), PlannedFile(CONFIG_PATH, config)]
    for file in files:
        write_atomic(tree.locate(file.path), file.data)
    pinned = repo.settings.get(PINNED_BRANCH, base)
    if pinned != base:
        notices.append(Finding("base-pin", f"the base was pinned to `{pinned}`, and is now `{base}`"))
    repo.configure(PINNED_BRANCH, base)
    return SetUp(True, base, key, sorted(file.path for file in files), Installation([], [], notices), proposal)


def _first_config(request: Request, tree: WorkingTree, base: str, proposal: Proposal) -> bytes:
    if not all(test.strip() and test.isprintable() for test in request.tests):
        raise GitloopError("usage", "--test takes one line of text", hint="write it as --test 'pytest -q'")
    values = {
        "id": dump_inline(str(ULID())),
        "base": dump_inline(base),
        "signatures": '"off"' if request.unsigned else "required",
        "tests": dump_entry("tests", list(request.tests)),
        "setup": dump_entry("setup", proposal.setup) if proposal.setup else "# setup: [npm ci]",
        "copy": dump_entry("copy", proposal.copy) if proposal.copy else "# copy: [.env]",
        **loop_settings(tree, request.loops, request.layout),
    }
    config = fill(_CONFIG, values).encode(errors="replace")
    catalog = Catalog(parse_policy(config), tree)
    for loop in catalog.free_loops:
        if catalog.declaration(loop).calls(TESTS_FAIL_FIRST) and not request.tests:
            raise GitloopError("usage", f"{loop} needs tests that can be seen to fail", hint="add --test CMD")
    return config


def _require_usable(request: KeyRequest, key: str, name: str, signers: list[Signer]) -> None:
    """A new key is checked when it has been made, and one that is listed was accepted before."""
    if request.new or request.enrol:
        return
    public = key_files.read_key(key, or_certificate=True)
    certificate = read_certificate(public)
    if certificate and (fault := certificate.fault(name, time.time())):
        raise GitloopError("bad-key", f"your certificate {fault}", hint="have a new one issued, for your user.email")
    if lines_for(signers, public, name):
        return
    if why := why_unattended(request, key):
        raise GitloopError("unattended-key", why.message, hint=why.hint)


def _set_up_clone(repo: Repository, request: Request, files: Snapshot) -> SetUp:
    policy, signers = _policy_and_signers(files)
    signed = policy.signatures is not Signatures.OFF
    needs_key = signed and not (request.unsigned or request.ci)
    key = key_path(repo, request.key) if request.key.names_a_key or needs_key else None
    recipe, notices = _recipe(repo, request, policy)
    asks_for_another_policy = request.tests or (request.unsigned and signed) or request.base not in (None, policy.base)
    if asks_for_another_policy or request.loops or request.layout not in (None, policy.layout):
        message = "the policy that is here stays as it is, whatever --test, --loop, --layout, --unsigned and --base say"
        notices.append(Finding("policy-kept", message, hint=f"edit {CONFIG_PATH}, and sign that change off"))
    if request.key.enrol and signed:
        notices += sign_with_passkey(repo, passkey_of(own_name(repo), request.key.enrol))
    elif key:
        notices += set_up_key(repo, request.key, key)
        public = key_files.read_key(key, or_certificate=True)
        email = repo.settings.get("user.email", "")
        if signed and (unlisted := why_unlisted(signers, public, email)):
            # A key that an agent could use is not offered for listing.
            notices.append(why_unattended(request.key, key) or unlisted)
        elif signed and (of_another := why_not_theirs(signers, public, email)):
            notices.append(of_another)
    for file in recipe:
        write_atomic(WorkingTree(repo).locate(file.path), file.data)
    written = [file.path for file in recipe]
    return SetUp(False, policy.base, signing_key(repo), written, Installation([], [], notices))


def _policy_and_signers(files: Snapshot) -> tuple[Policy, list[Signer]]:
    signers = read_signers(files)
    return parse_policy(files.read(CONFIG_PATH, DATA_BYTES) or b""), signers


def _recipe(repo: Repository, request: Request, policy: Policy) -> tuple[list[PlannedFile], list[Finding]]:
    if not request.ci:
        return [], []
    files, notices = plan_recipe(repo, request.ci, request.ci_source, policy)
    _check_writable(WorkingTree(repo), [file.path for file in files])
    return files, notices


def _base_branch(repo: Repository, named: str | None) -> str | None:
    """The branch that was asked for, else the repository's default one, which need not be checked out."""
    current = repo.branch()
    if named is not None:
        is_a_branch = branches.is_valid_name(repo, named) and (named == current or branch_tip(repo, named))
        if not is_a_branch:
            hint = "name a branch of this clone, with no remote's name in front; `git branch -m NAME` renames this one"
            raise GitloopError("missing-base", f"`{named}` is not a branch here", hint=hint)
        return named
    usual = [current if current in ("main", "master") else None, "main", "master"]
    known = [repo.settings.get(PINNED_BRANCH), branches.remote_default(repo)]
    guesses = [*known, *usual, repo.settings.get("init.defaultbranch"), "trunk", "develop"]
    return next((name for name in guesses if name and branch_tip(repo, name)), current)


def _check_writable(tree: WorkingTree, paths: list[str]) -> None:
    for path in paths:
        full = Path(tree.locate(path))
        nearest = next(place for place in (full, *full.parents) if place.exists())
        is_in_the_way = nearest.is_dir() if nearest == full else not nearest.is_dir()
        if is_in_the_way or not os.access(nearest, os.W_OK):
            hint = f"make {nearest} writable, or move it away"
            raise GitloopError("io-error", f"{path} cannot be written", hint=hint)


def _check_not_ignored(tree: WorkingTree) -> None:
    if ignored := sorted(tree.ignored([CONFIG_PATH, SIGNERS_PATH])):
        hint = f"add the lines `!{POLICY_DIR}/` and `!{POLICY_DIR}/**` to .gitignore"
        raise GitloopError("ignored-file", f"git ignores {ignored[0]}, so the policy could not be committed", hint=hint)
