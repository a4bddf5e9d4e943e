"""`approve`."""

from gitloop.actions.approve import propose_approval
from gitloop.cli.signing import decision

approve = decision("approve", "Sign an approval of the gate that waits.", "gitloop approve login", propose_approval)
