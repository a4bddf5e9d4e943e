"""`reject`."""

from gitloop.actions.approve import propose_rejection
from gitloop.cli.signing import decision

reject = decision(
    "reject",
    "Send the work back, with a reason.",
    'gitloop reject login -m "Cover expired tokens"',
    propose_rejection,
)
