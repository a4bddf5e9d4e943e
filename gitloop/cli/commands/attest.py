"""`attest`."""

from gitloop.actions.approve import propose_attestation
from gitloop.cli.signing import gate_options, sign
from gitloop.cli.terminal import Reply, Terminal, command


@command("attest", "gitloop attest login")
@gate_options()
def attest(
    terminal: Terminal,
    item: str | None,
    pr: int | None,
    pr_repo: str | None,
    message: str,
    node: str | None,
    base: str | None,
    yes: bool,
) -> Reply:
    """Sign that you understood the spec, or the change."""
    workspace = terminal.signing_workspace(base, yes)
    address = workspace.find(item, pr, pr_repo)
    return sign(terminal, propose_attestation(workspace, address, node, message), yes)
