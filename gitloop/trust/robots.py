"""What a robot's key may sign: the sign-off of a change within its paths, and nothing else."""

from gitloop.trust.policy import ADHOC_LOOP, Policy
from gitloop.trust.records import Kind, Record


def why_not_for_a_robot(policy: Policy, record: Record) -> str | None:
    """None for a person's record too."""
    paths = policy.robot_paths(record.signer)
    if paths is None:
        return None
    robot = f"{record.signer} is a robot"
    if not (record.kind is Kind.APPROVE and record.closes and record.loop == ADHOC_LOOP):
        return f"{robot}, which may only sign off a change"
    for step in record.steps:
        if policy.is_policy(step.path):
            return f"{robot}, and {step.path} is part of the policy"
        if policy.item_of(step.path) or not paths.match(step.path):
            return f"{robot} for {', '.join(paths.written)}, and the change has {step.path}"
    return None
