"""Which approvals count. The gates and the merge rule both ask here."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitloop.errors import Finding
from gitloop.trust.records import Kind, Record, unsuperseded


class Delegations(NamedTuple):
    valid: Sequence[Record] = ()
    faults: Sequence[Finding] = ()
    """What is wrong with the others."""


class Tally(NamedTuple):
    approvals: Sequence[Record]
    """People's approvals that stand, and fit things as they are."""
    quorum: int
    delegations: Delegations = Delegations()
    """What stands in for a quorum, under `afk`."""

    @property
    def has_quorum(self) -> bool:
        return has_quorum(self.approvals, self.quorum)

    @property
    def passing(self) -> Sequence[Record]:
        """The records by which the gate passes. Short of a quorum, an approval counts for nothing."""
        return self.approvals if self.has_quorum else self.delegations.valid

    def only(self, wanted: Callable[[Record], bool]) -> "Tally":
        delegations = self.delegations._replace(valid=list(filter(wanted, self.delegations.valid)))
        return Tally(list(filter(wanted, self.approvals)), self.quorum, delegations)


def tally(approvals: Sequence[Record], quorum: int, delegations: Callable[[], Delegations]) -> Tally:
    """People come first: the delegations are read only if too few have approved."""
    if has_quorum(approvals, quorum):
        return Tally(approvals, quorum)
    return Tally(approvals, quorum, delegations())


def has_quorum(records: Sequence[Record], quorum: int) -> bool:
    return count_people((record.signer, record.key) for record in records) >= quorum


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
