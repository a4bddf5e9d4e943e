"""Which approvals count. The gates and the merge rule both ask here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.trust.path_rules import Owners
from gitloop.trust.policy import GateRule, Policy
from gitloop.trust.records import Binding, Kind, Record, unsuperseded
from gitloop.trust.unsigned_files import is_own_file


class Delegations(NamedTuple):
    valid: Sequence[Record] = ()
    faults: Sequence[Finding] = ()
    """What is wrong with the others."""


_NO_DELEGATIONS = Delegations()


@dataclass(frozen=True)
class Tally:
    policy: Policy
    rule: GateRule
    approvals: Sequence[Record]
    """Those that stand, and fit things as they are."""
    delegations: Delegations = _NO_DELEGATIONS
    """What stands in for a quorum, under `afk`."""

    @property
    def people(self) -> list[Record]:
        """The approvals that count towards the gate's own quorum."""
        return self._of_people(self.approvals)

    @property
    def has_robot(self) -> bool:
        return any(self.policy.is_robot(record.signer) for record in self.approvals)

    @cached_property
    def has_quorum(self) -> bool:
        """Whether people have approved: as many as the gate asks for, and the owners of every path."""
        return has_quorum(self._of_people(self._with_their_owners), self.rule.quorum)

    @cached_property
    def is_approved(self) -> bool:
        """A robot's approval takes the place of the gate's quorum, and of no owner."""
        return self.has_quorum or any(self.policy.is_robot(record.signer) for record in self._with_their_owners)

    @property
    def passing(self) -> Sequence[Record]:
        """The records by which the gate passes. Short of a quorum, an approval counts for nothing."""
        return self._with_their_owners if self.is_approved else self.delegations.valid

    def only(self, wanted: Callable[[Record], bool]) -> "Tally":
        delegations = self.delegations._replace(valid=list(filter(wanted, self.delegations.valid)))
        return Tally(self.policy, self.rule, list(filter(wanted, self.approvals)), delegations)

    def _of_people(self, records: Sequence[Record]) -> list[Record]:
        return [one for one in records if self.rule.admits(one.signer) and not self.policy.is_robot(one.signer)]

    @cached_property
    def _with_their_owners(self) -> Sequence[Record]:
        """The most approvals among which are the owners of every path that any of them binds.

        One of an earlier version may bind a path that has left the change since, and must not hold the others back.
        """
        if not self.policy.has_owners:
            return self.approvals
        kept = [(record, owned_paths(self.policy, _paths_of(self.policy, record))) for record in self.approvals]
        while True:
            records = [record for record, _ in kept]
            kept = [(one, needed) for one, needed in kept if all(is_met(self.policy, its, records) for its in needed)]
            if len(kept) == len(records):
                return records


def tally(policy: Policy, rule: GateRule, approvals: Sequence[Record], delegations: Callable[[], Delegations]) -> Tally:
    """Signatures come first: the delegations are read only if too few have approved."""
    signed = Tally(policy, rule, approvals)
    return signed if signed.is_approved else Tally(policy, rule, approvals, delegations())


def bound_paths(policy: Policy, item: str, binding: Binding) -> list[str]:
    """Those for which a closing approval answers: the change's, and the item's documents. No one owns gitloop's own."""
    documents = (f"{policy.spec_dir}/{item}/{name}" for name in binding.documents if not is_own_file(name))
    return [*(step.path for step in binding.change or ()), *documents]


def _paths_of(policy: Policy, record: Record) -> list[str]:
    return bound_paths(policy, record.item, record.binding) if record.closes else []


def owned_paths(policy: Policy, paths: Iterable[str]) -> dict[Owners, list[str]]:
    """Whose approval some paths need, and which of them for each."""
    found = defaultdict(list)
    for path in paths:
        for owners in policy.owners_of(path):
            found[owners].append(path)
    return found


def given_by(policy: Policy, owners: Owners, approvals: Sequence[Record]) -> list[Record]:
    return [record for record in approvals if owners.admits(record.signer) and not policy.is_robot(record.signer)]


def is_met(policy: Policy, owners: Owners, approvals: Sequence[Record]) -> bool:
    return has_quorum(given_by(policy, owners, approvals), owners.quorum)


def has_quorum(records: Sequence[Record], quorum: int) -> bool:
    return count_signers(records) >= quorum


def count_signers(records: Iterable[Record]) -> int:
    return count_people((record.signer, record.key) for record in records)


def standing_approvals(decisions: Sequence[Record]) -> list[Record]:
    """Of one gate's decisions, the approvals that count.

    Every decision lists all the rejections that its signer had. Of two that do not know each other the stricter
    wins, so an approval counts only if it supersedes every rejection.
    """
    rejections = {record.id for record in decisions if record.kind is Kind.REJECT}
    return [r for r in unsuperseded(decisions) if r.kind is Kind.APPROVE and rejections.issubset(r.supersedes)]


def count_people(signers: Iterable[tuple[str, str]]) -> int:
    """How many people some (name, key) pairs prove. One name with two keys is one person; so is one key with two."""
    people: list[set[str]] = []
    for name, key in signers:
        marks = {f"name {name.casefold()}", f"key {key}"}
        same = [person for person in people if person & marks]
        people = [person for person in people if not person & marks] + [marks.union(*same)]
    return len(people)
