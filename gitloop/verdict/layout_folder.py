"""Where a layout's tool has an item's documents."""

import re

from gitloop.git.snapshot import Snapshot
from gitloop.trust.layout import Address
from gitloop.trust.policy import ARCHIVE, Layout, Policy


def current_layout_folder(address: Address, policy: Policy, snapshot: Snapshot, base: Snapshot) -> str | None:
    """It follows a change that OpenSpec has archived since the base. An older archive may only share the name."""
    folder = address.layout_folder(policy)
    if folder is None or policy.layout is not Layout.OPENSPEC or snapshot.files(folder):
        return folder
    archive = f"{policy.layout_dir}/{ARCHIVE}"
    dated = re.compile(rf"(?:\d{{4}}-\d\d-\d\d-)?{re.escape(address.item)}")
    archived = [f"{archive}/{name}" for name in snapshot.folders(archive) if dated.fullmatch(name)]
    return max((one for one in archived if not base.files(one)), default=folder)
