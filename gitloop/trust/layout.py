"""Where an item keeps its files."""

import contextlib
import re
from typing import NamedTuple

from gitloop.errors import GitloopError, InputError
from gitloop.git.snapshot import Snapshot
from gitloop.limits import RECORD_BYTES
from gitloop.trust.policy import ARCHIVE, MEMORY, Layout, Policy, is_document, is_inside, is_item_id

STATE, RECORDS, RECEIPTS, INNER_LOOPS = "work-item-state.json", "records", "receipts", "pr-loops"
WORK, FEEDBACK, HISTORY = "WORK.md", "WORK.feedback.yaml", "WORK.history.yaml"
CHARTER = "WORK.task.yaml"
BRANCH_PREFIX = "work/"
FEATURE_NUMBER = "[0-9]{3,}-"
"""How the name of a spec-kit feature starts."""
_LITTER = (
    r".*~|#.*#|~\$.*|.*\.(sw[a-p]|bak|orig|rej|tmp|save|autosave|kate-swp)|.*___jb_\w+|4913|thumbs\.db|desktop\.ini"
)


class Address(NamedTuple):
    """A work item, or the inner loop of one of its pull requests."""

    item: str
    pr: int | None = None
    pr_repo: str = ""

    @property
    def key(self) -> str:
        """Its folder's path from the spec folder. Records and reports name it so."""
        if self.pr is None:
            return self.item
        repository = f"{self.pr_repo.replace('/', '__')}/" if self.pr_repo else ""
        return f"{self.item}/{INNER_LOOPS}/{repository}pr-{self.pr}"

    @property
    def arguments(self) -> str:
        """How a command names it."""
        pr = f" --pr {self.pr}" if self.pr else ""
        return self.item + pr + (f" --pr-repo {self.pr_repo}" if self.pr_repo else "")

    @property
    def outer(self) -> "Address":
        return Address(self.item)

    @property
    def branch(self) -> str:
        """The branch that is named for it in any repository."""
        return BRANCH_PREFIX + self.item + (f"-pr-{self.pr}" if self.pr else "")

    def folder(self, policy: Policy) -> str:
        return f"{policy.spec_dir}/{self.key}"

    def layout_folder(self, policy: Policy) -> str | None:
        """Where the layout's tool keeps its documents while it is open."""
        has_one = policy.layout and not self.pr and self.item != ARCHIVE
        return f"{policy.layout_dir}/{self.item}" if has_one else None


def parse_address(item: str, pr: int | None = None, pr_repo: str | None = None) -> Address:
    """What a user typed. `github:OWNER/REPO#7` is the item `issue-7`."""
    if ref := re.fullmatch(r"(?:github|gitlab):[\w./-]+#([0-9]+)", item):
        item = f"issue-{ref[1]}"
    if not is_item_id(item):
        raise GitloopError("bad-item-id", f"`{item}` is not an item id", hint=ITEM_ID_HINT)
    if pr_repo is not None and pr is None:
        raise GitloopError("usage", "--pr-repo names a repository, not a loop", hint="add --pr N")
    if pr_repo is not None and not is_repository_name(pr_repo):
        raise GitloopError("bad-repository", f"`{pr_repo}` is not a repository name", hint="write it as OWNER/REPO")
    return Address(item, pr, pr_repo or "")


ITEM_ID_HINT = "use up to 100 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit: fix-login"


def is_repository_name(name: str) -> bool:
    """`OWNER/REPO`, such that its folder name `OWNER__REPO` reads back as it."""
    shaped = re.fullmatch(r"[A-Za-z0-9._-]{1,100}/[A-Za-z0-9._-]{1,100}", name) and not {".", ".."} & {*name.split("/")}
    return bool(shaped) and name.replace("/", "__").replace("__", "/", 1) == name


def inner_loops(snapshot: Snapshot, policy: Policy, item: str) -> list[Address]:
    root = f"{policy.spec_dir}/{item}/{INNER_LOOPS}"
    found = []
    for name in snapshot.folders(root):
        repository = name.replace("__", "/", 1) if "__" in name else ""
        for loop in snapshot.folders(f"{root}/{name}") if repository else [name]:
            if number := re.fullmatch(r"pr-([1-9][0-9]{0,8})", loop):
                found.append(Address(item, int(number[1]), repository))
    return sorted(found)


def branch_item(policy: Policy, branch: str | None) -> str | None:
    """The item that a `work/<id>` branch names, or one of spec-kit's, such as `004-login` or `alice/004-login`."""
    if not branch:
        return None
    item = branch.rpartition("/")[2]
    is_named = branch == BRANCH_PREFIX + item or _is_numbered_feature(policy, item)
    return item if is_named and is_item_id(item) else None


def is_own_branch(policy: Policy, address: Address, branch: str | None) -> bool:
    return branch == address.branch or (not address.pr and branch_item(policy, branch) == address.item)


def branch_to_start(policy: Policy, address: Address) -> str:
    """spec-kit's older scripts refuse a branch that does not begin with the feature's number."""
    return address.item if _is_numbered_feature(policy, address.item) and not address.pr else address.branch


def _is_numbered_feature(policy: Policy, name: str) -> bool:
    return policy.layout is Layout.SPEC_KIT and re.match(FEATURE_NUMBER, name) is not None


def is_record_path(policy: Policy, path: str) -> bool:
    return policy.item_of(path) is not None and bool(re.search(rf"/{RECORDS}/[^/]+\.yaml(\.sig)?\Z", path))


def is_delegation(name: str) -> bool:
    """Whether a file of an item is the one kind of record that no one signs."""
    return name.startswith(f"{RECORDS}/") and name.endswith("-delegation.yaml")


def is_rename(path: str) -> bool:
    """Whether a file of an item is named as a `rename` record."""
    return path.endswith("-rename.yaml")


def is_append_only(policy: Policy, path: str) -> bool:
    """Whether a file is a cycle's feedback or history, which only grow."""
    return path.endswith((f"/{FEEDBACK}", f"/{HISTORY}")) and policy.item_of(path) is not None


def is_managed(policy: Policy, path: str) -> bool:
    """Whether gitloop alone writes a file."""
    folder, _, name = path.rpartition("/")
    ours = name in (STATE, WORK, FEEDBACK, HISTORY, CHARTER) or folder.rpartition("/")[2] in (RECORDS, RECEIPTS, MEMORY)
    return ours and policy.item_of(path) is not None


def owner_of(policy: Policy, path: str) -> tuple[Address, str] | None:
    """The item or the inner loop whose folder holds a path, and the file's name from that folder."""
    if (item := policy.item_of(path)) is None:
        return None
    name = path[len(policy.spec_dir) + len(item) + 2 :]
    inner = re.fullmatch(rf"(?s){INNER_LOOPS}/(?:([^/]+__[^/]+)/)?pr-([1-9][0-9]{{0,8}})/(.+)", name)
    if inner and (not inner[1] or is_repository_name(inner[1].replace("__", "/", 1))):
        return Address(item, int(inner[2]), (inner[1] or "").replace("__", "/", 1)), inner[3]
    return Address(item), name


def is_bound_by_digest(name: str, mode: str) -> bool:
    """Whether an item's closing record binds one of its files in `documents`."""
    return is_document(name, mode) and not _is_bookkeeping(name)


def is_artifact_name(name: str) -> bool:
    """Whether a loop may name a file of an item as one of its documents."""
    is_hidden = "/." in f"/{name}"
    return name.endswith(".md") and is_inside(name) and not is_hidden and not _is_bookkeeping(name)


def _is_bookkeeping(name: str) -> bool:
    return name.partition("/")[0] in (STATE, RECORDS, RECEIPTS, INNER_LOOPS)


def is_litter(name: str) -> bool:
    """Whether a file of an item is of the kind that an editor, a merge tool or a file manager leaves."""
    hidden = any(part.startswith(".") or part == "__pycache__" for part in name.split("/"))
    return hidden or re.fullmatch(_LITTER, name.rpartition("/")[2], re.IGNORECASE) is not None


def claims_to_close(record: bytes) -> bool:
    """Read without YAML and without keys: a landed item stays landed whoever may sign today."""
    return re.search(rb"(?m)^closes: true\r?$", record) is not None


def claimed_loop(record: bytes) -> str:
    found = re.search(rb"(?m)^loop: ['\"]?([\w:./-]+)", record)
    return found[1].decode() if found else ""


def has_closing_record(snapshot: Snapshot, folder: str) -> bool:
    return closing_record(snapshot, folder) is not None


def closing_record(snapshot: Snapshot, folder: str) -> bytes | None:
    for name in snapshot.files(f"{folder}/{RECORDS}"):
        if not name.endswith(".yaml"):
            continue
        with contextlib.suppress(InputError):
            record = snapshot.read(f"{folder}/{RECORDS}/{name}", RECORD_BYTES) or b""
            if claims_to_close(record):
                return record
    return None
