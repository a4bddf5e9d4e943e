"""The one signed record that binds the charters of some items."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ulid import ULID

from gitloop.actions.signing.session import require_within_reach
from gitloop.actions.workspace import Workspace
from gitloop.errors import GitloopError
from gitloop.formats.text import exact_digest
from gitloop.keys.identity import SigningIdentity
from gitloop.limits import DATA_BYTES
from gitloop.loops.model import TASK_LOOP
from gitloop.system.clock import now
from gitloop.trust.layout import CHARTER
from gitloop.trust.records import Binding, Kind, Record


def signed_record(
    workspace: Workspace,
    identity: SigningIdentity,
    run_id: str,
    charters: Mapping[str, bytes],
    more: Mapping[str, bytes],
    comment: str,
    supersedes: Sequence[str],
) -> dict[str, bytes]:
    if large := next((item for item, data in charters.items() if len(data) > DATA_BYTES), None):
        raise GitloopError("too-large", f"the task of {large} is past the limit of 4 MiB", hint="shorten its prompt")
    documents = {**{f"{item}/{CHARTER}": data for item, data in charters.items()}, **more}
    binding = Binding({name: exact_digest(data) for name, data in documents.items()})
    record = Record(
        str(ULID()), Kind.BATCH, workspace.policy.id, run_id, TASK_LOOP, "task", identity.name, now(), comment
    )
    record = replace(record, binding=binding, supersedes=tuple(supersedes))
    require_within_reach(workspace.policy, record)
    return identity.files([record], workspace.judge().verifier)[0]
