"""Whose approval some paths still lack."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.trust.approvals import Tally, count_signers, given_by, owned_paths
from gitloop.trust.path_rules import Owners, is_among
from gitloop.trust.policy import Policy
from gitloop.trust.records import Record

_PATHS_SHOWN = 3


class MissingOwners(NamedTuple):
    owners: Owners
    paths: list[str]
    more: int
    """How many more of them must approve."""
    signed: tuple[str, ...]

    @property
    def candidates(self) -> list[str]:
        """Empty if anyone else will do."""
        return [name for name in self.owners.signers if not is_among(name, self.signed)]

    def __str__(self) -> str:
        paths = ", ".join(self.paths[:_PATHS_SHOWN])
        if len(self.paths) > _PATHS_SHOWN:
            paths += f" and {len(self.paths) - _PATHS_SHOWN:,} more"
        verb = "needs" if len(self.paths) == 1 else "need"
        return f"{paths} {verb} the approval of {self._who} ({self.owners.file}:{self.owners.line})"

    def finding(self, command: str) -> Finding:
        return Finding("awaiting-owner", str(self), self.paths[0], hint=f"each owner who is missing runs {command}")

    @property
    def _who(self) -> str:
        if not self.owners.signers:
            more = " more" if self.signed else ""
            return f"{self.more}{more} {'person' if self.more == 1 else 'people'}"
        if self.more == 1:
            return " or ".join(self.candidates)
        if self.more == len(self.candidates):
            return " and ".join(self.candidates)
        return f"{self.more} of {', '.join(self.candidates)}"


def missing_owners(policy: Policy, paths: Iterable[str], approvals: Sequence[Record]) -> list[MissingOwners]:
    missing = []
    for owners, own in owned_paths(policy, paths).items():
        given = given_by(policy, owners, approvals)
        more = owners.quorum - count_signers(given)
        if more > 0:
            missing.append(MissingOwners(owners, own, more, tuple(record.signer for record in given)))
    return missing


def needs_others(tally: Tally, missing: Sequence[MissingOwners]) -> bool:
    """Whether the gate's own quorum may still be short once the missing owners have approved."""
    if tally.has_robot:
        return False
    counting = [one.more for one in missing if all(map(tally.rule.admits, one.candidates))]
    return count_signers(tally.people) + max(counting, default=0) < tally.rule.quorum
