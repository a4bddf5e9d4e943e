"""The settings that name people, or the paths that they answer for."""

from collections.abc import Iterator, Mapping

from gitloop.formats.fields import Field
from gitloop.formats.globs import read_globs, read_regions
from gitloop.trust.path_rules import Globs, OwnerRule, Owners, SignoffBounds, is_among
from gitloop.trust.policy import CONFIG_PATH, GateRule, Policy

People = tuple[tuple[str, tuple[str, ...]], ...]
"""Names, each with the people whom it stands for."""


def globs(field: Field) -> Globs:
    return Globs(field.texts(), tuple(read_globs(field)))


def regions(field: Field) -> Globs:
    """For a setting that asks more of the paths that it matches."""
    return Globs(field.texts(), tuple(read_regions(field)))


def guard(field: Field) -> Globs:
    _require_some(field, "write [services/pay/], or take `guard` out to guard everything")
    return regions(field)


def teams(field: Field) -> People:
    entries = _entries(field)
    for members in entries.values():
        _require_some(members, "list its people, or take the team out")
        for member in _names(members):
            if is_among(member.text(), entries):
                raise member.error(f"`{member.text()}` is a team, and a team lists people", "list that team's people")
    return tuple((name, members.texts()) for name, members in entries.items())


def handles(field: Field) -> People:
    entries = _entries(field)
    for people in entries.values():
        _require_some(people, "give the person or the team that it stands for")
    return tuple((name, people.texts()) for name, people in entries.items())


def robots(field: Field) -> tuple[tuple[str, Globs], ...]:
    entries = _entries(field)
    for paths in entries.values():
        _require_some(paths, "list the paths that it may approve, such as [package-lock.json]")
    return tuple((name, globs(paths)) for name, paths in entries.items())


def owners(field: Field) -> tuple[OwnerRule, ...]:
    return tuple(map(_owner_rule, field.items()))


def signoff(field: Field) -> SignoffBounds:
    fields = field.mapping(known=("maxLines", "exclude"))
    return SignoffBounds(
        max_lines=fields["maxLines"].integer() if "maxLines" in fields else None,
        exclude=regions(fields["exclude"]) if "exclude" in fields else Globs(),
    )


def with_teams_spelt_out(policy: Policy, fields: Mapping[str, Field]) -> Policy:
    """Every list of signers as people, so that nothing else has to know of teams."""
    members = {name.casefold(): people for name, people in policy.teams}
    for name in people_named(fields):
        if policy.is_robot(name.text()):
            message = f"{name.text()} is a robot, and a robot is no person in a quorum"
            raise name.error(message, "take it out here: `robots` alone says what it may approve")

    def spelt_out(names: tuple[str, ...]) -> tuple[str, ...]:
        people = (person for name in names for person in members.get(name.casefold(), (name,)))
        return tuple(dict.fromkeys(people))

    def enough(signers: tuple[str, ...], quorum: int, field: Field) -> tuple[str, ...]:
        if 0 < len(set(signers)) < quorum:
            raise field.error(f"a quorum of {quorum} needs as many signers", "list more signers, or lower the quorum")
        return signers

    def gate(rule: GateRule, field: Field) -> GateRule:
        return rule._replace(signers=enough(spelt_out(rule.signers), rule.quorum, field))

    def owned(rule: OwnerRule, field: Field) -> OwnerRule:
        signers = enough(spelt_out(rule.owners.signers) or approval.signers, rule.owners.quorum, field)
        return rule._replace(owners=rule.owners._replace(signers=signers))

    approval = gate(policy.approval, fields["approval"]) if "approval" in fields else policy.approval
    return policy._replace(
        approval=approval,
        gates=tuple((node, gate(rule, fields["gates"].mapping()[node])) for node, rule in policy.gates),
        owners=tuple(map(owned, policy.owners, fields["owners"].items())) if policy.owners else (),
        handles=tuple((handle, spelt_out(people)) for handle, people in policy.handles),
    )


def people_named(fields: Mapping[str, Field]) -> Iterator[Field]:
    """Each name of a person or a team that the settings give."""
    gates = fields["gates"].mapping().values() if "gates" in fields else ()
    for rule in (*([fields["approval"]] if "approval" in fields else ()), *gates):
        yield from _signers_of(rule)
    yield from owners_named(fields)


def owners_named(fields: Mapping[str, Field]) -> Iterator[Field]:
    """Those of them that `teams`, `handles` and `owners` give."""
    for setting in ("teams", "handles"):
        for people in fields[setting].mapping().values() if setting in fields else ():
            yield from _names(people)
    for rule in fields["owners"].items() if "owners" in fields else ():
        yield from _signers_of(rule)


def _signers_of(rule: Field) -> list[Field]:
    return [name for key, names in rule.mapping().items() if key.casefold() == "signers" for name in _names(names)]


def _owner_rule(field: Field) -> OwnerRule:
    fields = field.mapping(known=("paths", "signers", "quorum"), required=("paths",))
    _require_some(fields["paths"], "list the paths that this rule is for, such as [src/auth/]")
    if "signers" in fields:
        _require_some(fields["signers"], "list the people or teams that own these paths")
    elif "quorum" not in fields:
        raise field.error("this rule has no `signers` and no `quorum`", "add `signers: [NAME]`, or `quorum: 2`")
    signers = fields["signers"].texts() if "signers" in fields else ()
    quorum = fields["quorum"].integer(minimum=1) if "quorum" in fields else 1
    return OwnerRule(regions(fields["paths"]), Owners(signers, quorum, CONFIG_PATH, field.line))


def _entries(field: Field) -> dict[str, Field]:
    """A mapping by names, which are compared in any letter case."""
    entries, seen = field.mapping(), set()
    for name, value in entries.items():
        if name.casefold() in seen:
            raise value.error(f"`{name}` is given twice, as letter case does not count", "keep one of the two")
        seen.add(name.casefold())
    return entries


def _names(field: Field) -> list[Field]:
    return [field] if field.is_text else field.items()


def _require_some(field: Field, hint: str) -> None:
    if not field.texts():
        raise field.error(f"`{field.key}` is empty", hint)
