"""Who acts at a node, and with which command. The commit hook imports this: keep it light."""

from enum import StrEnum


class Actor(StrEnum):
    """`NOBODY` is no node's actor: it is whom an item waits for once it is over."""

    AGENT = "agent"
    HUMAN = "human"
    CODE = "code"
    NOBODY = "nobody"


class Verb(StrEnum):
    """The command with which a person answers a node."""

    NONE = ""
    SELECT = "select"
    APPROVE = "approve"
    ATTEST = "attest"
    GOAL = "goal"
    BRIEF = "brief"
